//! Runs a model: finds its warm-up, makes all its replications, and checks its `expect`s.

use std::borrow::Cow;
use std::num::NonZeroUsize;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{Outcome, max_threads};
use diorama_ir::{Kind, Model, Time, Timing, WhenBlocked};

use super::expect::Verdict;
use super::figure::Figures;
use super::metric::Metric;
use super::monitor::{Monitor, cores, on_threads};
use super::percentiles::Percentiles;
use super::pool::PooledOutcomes;
use super::replicate::{Onlookers, Tracer, replicate};
use super::results::{Results, param_figures};
use super::sample::Sample;
use super::server_shares::ServerShares;
use super::unfinished::Unfinished;
use super::{precision, warmup, warnings};

/// All that one run of a model has found.
#[derive(Clone, Debug)]
pub struct StudyResult {
    pub params: Figures,
    pub results: Results,
    /// The same results in the form that formulas read.
    pub means: Outcome,
    /// The distributions that the model reads.
    pub samples: Vec<Sample>,
    pub servers: ServerShares,
    /// The loads that were left at the end. They are looked for only if the work in process grows.
    pub unfinished: Option<Unfinished>,
    /// The verdict on each `expect`.
    pub verdicts: Vec<Verdict>,
    /// The warnings that arose during the run.
    pub warnings: Vec<Diagnostic>,
    /// Whether loads arrive in their own time, so that the arrivals may be what sets the output.
    pub is_paced: bool,
    /// How many objects, lamps and cameras the scene has.
    pub things: usize,
}

impl StudyResult {
    /// Whether every `expect` holds.
    pub fn passed(&self) -> bool {
        self.verdicts.iter().all(|verdict| verdict.passed)
    }
}

/// Runs a model on `jobs` threads, or on all cores.
pub fn run(
    model: &Model,
    jobs: Option<NonZeroUsize>,
    tracer: Option<Tracer>,
    monitor: &Monitor,
) -> Result<StudyResult, Diagnostic> {
    let onlookers = Onlookers {
        tracer,
        history: None,
    };
    run_observed(model, jobs, onlookers, monitor)
}

/// Does what [`run()`] does, with any onlookers at the first replication.
pub fn run_observed(
    model: &Model,
    jobs: Option<NonZeroUsize>,
    onlookers: Onlookers,
    monitor: &Monitor,
) -> Result<StudyResult, Diagnostic> {
    let threads = (cores(jobs) / max_replications(model)).max(1);
    on_threads(jobs, max_tasks(model), || {
        let PooledRun {
            results,
            outcomes,
            percentiles,
            servers,
            warnings,
        } = run_pooled(model, &mut [], onlookers, threads, monitor)?;
        let means = outcomes.whole;
        let unfinished = match results.growth {
            Some(_) => Unfinished::find(&results.as_run(model), monitor)?,
            None => None,
        };
        let verdicts = model
            .expects
            .iter()
            .map(|expect| Verdict::of(model, &means, expect))
            .collect::<Result<_, _>>()?;
        Ok(StudyResult {
            params: param_figures(model, &model.params),
            samples: Sample::all(model, &results, &percentiles),
            results,
            means,
            servers,
            unfinished,
            verdicts,
            warnings,
            is_paced: is_paced(model),
            things: model.scene.things.len(),
        })
    })?
}

/// Whether timed arrivals set the pace. Beside those, a source that always has a load ready is
/// taken for a supply of parts or pallets, if an element such as a combiner or a gate can hold them
/// back.
fn is_paced(model: &Model) -> bool {
    let mut has_arrivals = false;
    let mut has_supply = false;
    let mut holds_back = false;
    for element in &model.elements {
        holds_back |= element.kind.capabilities().can_hold_back;
        if let Kind::Source(source) = &element.kind {
            match &source.timing {
                Timing::On { .. } => {}
                Timing::Saturated => has_supply = true,
                // Jobs that are all there from the start set no pace.
                Timing::Arrivals(table) if table.times.last() == Some(&Time::ZERO) => {}
                _ if source.when_blocked == WhenBlocked::Wait => has_supply = true,
                _ => has_arrivals = true,
            }
        }
    }
    has_arrivals && (holds_back || !has_supply)
}

/// How many threads a run can keep busy.
pub(super) fn max_tasks(model: &Model) -> usize {
    let pilots = if model.run.finds_warmup {
        warmup::PILOTS as usize
    } else {
        1
    };
    max_replications(model)
        .max(pilots)
        .saturating_mul(max_threads(model))
}

/// How many replications a run may need.
fn max_replications(model: &Model) -> usize {
    let for_precision = if model.run.precision.is_some() {
        precision::MAX_REPLICATIONS
    } else {
        1
    };
    model.run.replications.max(for_precision) as usize
}

/// The pooled replications of a model, which a plain run and a variant of a sweep both start from.
pub(super) struct PooledRun {
    pub results: Results,
    pub outcomes: PooledOutcomes,
    pub percentiles: Percentiles,
    pub servers: ServerShares,
    pub warnings: Vec<Diagnostic>,
}

/// Finds the warm-up, makes all replications and pools them, on the thread pool that it is called
/// in. A replication with many bodies may use `threads` in all.
pub(super) fn run_pooled(
    model: &Model,
    metrics: &mut [&mut Metric],
    onlookers: Onlookers,
    threads: usize,
    monitor: &Monitor,
) -> Result<PooledRun, Diagnostic> {
    let mut model = Cow::Borrowed(model);
    let mut warnings = Vec::new();
    if model.run.finds_warmup {
        warnings.extend(warmup::choose(model.to_mut(), monitor)?);
    }
    let (mut pool, shortfall) = replicate(&model, metrics, onlookers, threads, monitor)?;
    let outcomes = pool.outcomes()?;
    pool.finish(&outcomes);
    let results = Results::new(&model, &pool.all, outcomes.growth.clone());
    warnings.extend(shortfall);
    warnings.extend(warnings::of_run(&model, &pool.all, &results));
    Ok(PooledRun {
        results,
        outcomes,
        percentiles: pool.percentiles,
        servers: pool.servers,
        warnings,
    })
}
