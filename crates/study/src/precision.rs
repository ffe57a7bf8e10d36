//! Tells when enough replications have been made for the `precision` that is asked.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::show_number;
use diorama_compiler::lower::pooling::Basis;
use diorama_engine::{Outcome, ResultPath};
use diorama_ir::{Formula, Model, Precision};

use super::average::Average;
use super::closed::Checkpoint;
use super::measure::Measure;
use super::pool::Pool;

/// How many replications `precision` may use.
pub(super) const FEWEST: u32 = 5;
pub(super) const MOST: u32 = 1000;
/// Replications that all agree may just have missed a rare event. After so many, its chance is below 3 %.
const MIN_ALIKE: u32 = 100;

/// Follows the results that `precision` is asked of.
pub(super) struct Gauge<'a> {
    model: &'a Model,
    precision: &'a Precision,
    /// For each of `precision_of`.
    measures: Vec<Measure>,
    checkpoint: Option<Checkpoint>,
}

/// One of those results, after some replications.
struct Reading {
    name: String,
    value: Option<f64>,
    half_width: Option<f64>,
}

impl<'a> Gauge<'a> {
    pub fn new(model: &'a Model, precision: &'a Precision) -> Gauge<'a> {
        let measures = precision
            .of
            .iter()
            .map(|side| Measure::new(model, side.formula.clone()))
            .collect();
        Gauge {
            model,
            precision,
            measures,
            checkpoint: Checkpoint::of(model),
        }
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.measures.iter().map(|measure| &measure.formula)
    }

    pub fn add(&mut self, replication: &Outcome) {
        for measure in &mut self.measures {
            measure.add(self.model, replication);
        }
    }

    /// A warning about the result that misses the precision by most, if any does.
    pub fn shortfall(&self, pool: &mut Pool) -> Result<Option<Diagnostic>, Diagnostic> {
        let readings = if self.measures.is_empty() {
            self.headline(&mut pool.all)
        } else {
            self.asked(pool)?
        };
        let replications = pool.all.replications;
        let spread = |reading: &Reading| match (reading.half_width, reading.value) {
            (Some(half_width), Some(value)) if half_width > 1e-9 * value.abs() => {
                half_width / value.abs()
            }
            (Some(_), Some(_)) if replications >= MIN_ALIKE || !pool.draws() => 0.0,
            _ => f64::INFINITY,
        };
        let spreads = readings
            .iter()
            .map(|reading| (&reading.name, spread(reading)));
        let worst = spreads
            .filter(|(_, spread)| *spread > self.precision.share)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        Ok(worst.map(|(name, spread)| self.warning(name, spread, replications)))
    }

    fn asked(&self, pool: &mut Pool) -> Result<Vec<Reading>, Diagnostic> {
        let is_pooled = self
            .measures
            .iter()
            .any(|measure| measure.basis > Basis::Replications);
        let outcomes = is_pooled.then(|| pool.outcomes()).transpose()?;
        let mut readings = Vec::new();
        for (side, measure) in self.precision.of.iter().zip(&self.measures) {
            let (value, half_width) = match (measure.over_replications()?, &outcomes) {
                (Some(moments), _) => (moments.mean(), moments.half_width()),
                (None, Some(outcomes)) => {
                    let value = measure.value(self.model, outcomes)?.number();
                    (
                        value,
                        value.and_then(|value| {
                            measure.interval(self.model, outcomes, value).half_width()
                        }),
                    )
                }
                (None, None) => (None, None),
            };
            readings.push(Reading {
                name: side.text.clone(),
                value,
                half_width,
            });
        }
        Ok(readings)
    }

    /// The throughput and the mean lead time, also of the type that is carried most.
    fn headline(&self, all: &mut Average) -> Vec<Reading> {
        let mut paths: Vec<ResultPath> = match &self.checkpoint {
            Some(checkpoint) => vec![(Some(checkpoint.element), vec!["throughput"])],
            None => vec![(None, vec!["lead", "mean"]), (None, vec!["throughput"])],
        };
        if let Some(carried) = self.most_carried(all) {
            paths.push((None, vec!["delivered", carried, "lead", "mean"]));
            paths.push((None, vec!["delivered", carried, "throughput"]));
        }
        let reading = |(element, path): ResultPath| {
            let owner = element.map_or("total", |element| {
                &self.model.elements[element.index()].name
            });
            let moments = all
                .results_of(element)
                .and_then(|results| Some(results.at(&path)?.number()?.moments));
            let moments = moments.unwrap_or_default();
            Reading {
                name: format!("{owner}.{}", path.join(".")),
                value: moments.mean(),
                half_width: moments.half_width(),
            }
        };
        paths.into_iter().map(reading).collect()
    }

    fn most_carried(&self, all: &Average) -> Option<&'a str> {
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

    fn warning(&self, name: &str, spread: f64, replications: u32) -> Diagnostic {
        let percent = |share: f64| show_number(share * 100.0, 2);
        let known = match spread.is_finite() {
            true => format!("is known only to within {} %", percent(spread)),
            false => "has no mean that a share could be taken of".to_owned(),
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
