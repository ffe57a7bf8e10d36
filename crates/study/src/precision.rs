//! Tells when enough replications have been made for the `precision` that is asked. This is
//! sequential sampling: the confidence intervals are tested after each replication.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::show_number;
use diorama_compiler::lower::pooling::Basis;
use diorama_engine::{Outcome, ResultPath};
use diorama_ir::{Formula, Model, Precision};

use super::accumulator::Accumulator;
use super::closed_loop::Checkpoint;
use super::metric::Metric;
use super::pool::ReplicationPool;
use super::series::Interval;

/// The fewest replications that `precision` uses.
pub(super) const MIN_REPLICATIONS: u32 = 5;
/// The most replications that `precision` uses.
pub(super) const MAX_REPLICATIONS: u32 = 1000;
/// How many replications must all agree before that is believed. Fewer may just have missed a rare
/// event; after so many, its chance is below 3 %.
const MIN_ALIKE: u32 = 100;

/// Follows the results that `precision` is asked of.
pub(super) struct PrecisionTracker<'a> {
    model: &'a Model,
    precision: &'a Precision,
    /// The results that `precision_of` names. With none, the headline is followed.
    metrics: Vec<Metric>,
    checkpoint: Option<Checkpoint>,
}

/// The estimate of one of those results, after some replications.
struct RunningEstimate {
    name: String,
    value: Option<f64>,
    half_width: Option<f64>,
}

impl<'a> PrecisionTracker<'a> {
    pub fn new(model: &'a Model, precision: &'a Precision) -> PrecisionTracker<'a> {
        let metrics = precision
            .of
            .iter()
            .map(|side| Metric::new(model, side.formula.clone()))
            .collect();
        PrecisionTracker {
            model,
            precision,
            metrics,
            checkpoint: Checkpoint::of(model),
        }
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.metrics.iter().map(|metric| &metric.formula)
    }

    pub fn add(&mut self, replication: &Outcome) {
        for metric in &mut self.metrics {
            metric.add(self.model, replication);
        }
    }

    /// A warning about the result that misses the precision by most, if any does.
    pub fn shortfall(&self, pool: &mut ReplicationPool) -> Result<Option<Diagnostic>, Diagnostic> {
        let estimates = if self.metrics.is_empty() {
            self.headline(&mut pool.all)
        } else {
            self.asked(pool)?
        };
        let replications = pool.all.replications;
        let relative_width =
            |estimate: &RunningEstimate| match (estimate.half_width, estimate.value) {
                (Some(half_width), Some(value)) if half_width > 1e-9 * value.abs() => {
                    half_width / value.abs()
                }
                (Some(_), Some(_)) if replications >= MIN_ALIKE || !pool.is_stochastic() => 0.0,
                _ => f64::INFINITY,
            };
        let worst = estimates
            .iter()
            .map(|estimate| (&estimate.name, relative_width(estimate)))
            .filter(|(_, width)| *width > self.precision.share)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        Ok(worst.map(|(name, width)| self.warning(name, width, replications)))
    }

    /// The estimates of the results that `precision_of` names.
    fn asked(&self, pool: &mut ReplicationPool) -> Result<Vec<RunningEstimate>, Diagnostic> {
        let is_pooled = self
            .metrics
            .iter()
            .any(|metric| metric.basis > Basis::Replications);
        let outcomes = is_pooled.then(|| pool.outcomes()).transpose()?;
        let mut estimates = Vec::new();
        for (side, metric) in self.precision.of.iter().zip(&self.metrics) {
            let (value, half_width) = match (metric.over_replications()?, &outcomes) {
                (Some(moments), _) => (moments.mean(), moments.half_width()),
                (None, Some(outcomes)) => {
                    let value = metric.value(self.model, outcomes)?.number();
                    let interval = value.map(|value| metric.interval(self.model, outcomes, value));
                    (value, interval.and_then(Interval::half_width))
                }
                (None, None) => (None, None),
            };
            estimates.push(RunningEstimate {
                name: side.text.clone(),
                value,
                half_width,
            });
        }
        Ok(estimates)
    }

    /// The estimates of the throughput and the mean lead time, also of the type that is carried
    /// most.
    fn headline(&self, all: &mut Accumulator) -> Vec<RunningEstimate> {
        let mut paths: Vec<ResultPath> = match &self.checkpoint {
            Some(checkpoint) => vec![(Some(checkpoint.element), vec!["throughput"])],
            None => vec![(None, vec!["lead", "mean"]), (None, vec!["throughput"])],
        };
        if let Some(carried) = self.most_carried(all) {
            paths.push((None, vec!["delivered", carried, "lead", "mean"]));
            paths.push((None, vec!["delivered", carried, "throughput"]));
        }
        let estimate = |(element, path): ResultPath| {
            let owner = element.map_or("total", |element| {
                &self.model.elements[element.index()].name
            });
            let moments = all
                .results_of(element)
                .and_then(|results| Some(results.at(&path)?.number()?.moments));
            let moments = moments.unwrap_or_default();
            RunningEstimate {
                name: format!("{owner}.{}", path.join(".")),
                value: moments.mean(),
                half_width: moments.half_width(),
            }
        };
        paths.into_iter().map(estimate).collect()
    }

    /// The load type of which most reach a sink inside other loads.
    fn most_carried(&self, all: &Accumulator) -> Option<&'a str> {
        let done =
            |group: &str, name: &str| all.total.at(&[group, name, "done"])?.number()?.value();
        let carried = self.model.load_types.iter().filter_map(|load_type| {
            let name = load_type.name.as_str();
            Some((name, done("delivered", name)? - done("by_type", name)?))
        });
        carried
            .filter(|(_, count)| *count > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(name, _)| name)
    }

    fn warning(&self, name: &str, relative_width: f64, replications: u32) -> Diagnostic {
        let percent = |share: f64| show_number(share * 100.0, 2);
        let known = if relative_width.is_finite() {
            format!("is known only to within {} %", percent(relative_width))
        } else {
            "has no mean that a share could be taken of".to_owned()
        };
        let asked = percent(self.precision.share);
        let message = format!(
            "a precision of {asked} % was not reached in {replications} replications: `{name}` {known}"
        );
        let warning = Diagnostic::warning(Code::Precision, message)
            .label(self.precision.span, "asked for here");
        warning.help("lengthen the `duration`, or ask for less")
    }
}
