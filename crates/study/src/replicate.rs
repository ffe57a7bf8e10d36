//! Runs replications side by side, and pools them in their order, so that the number of threads changes nothing.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_engine::{Observers, Plan, Replication, Simulation, TraceRow, in_own_pool};
use diorama_ir::{Model, Time};
use rayon::prelude::*;

use super::growth::Levels;
use super::measure::Measure;
use super::monitor::Monitor;
use super::pool::Pool;
use super::precision::{self, Gauge};

/// A batch has at most so many replications for each thread,
const MAX_EACH: usize = 16;
/// and no more than one each if their observations would take more memory than this.
const BATCH_BYTES: usize = 64 << 20;

/// Told every event of the first replication.
pub type Tracer<'a> = &'a mut (dyn FnMut(TraceRow) + Send);

/// Makes all the replications of a run, and follows `measures` through them. Gives a warning too, if the precision was
/// not reached.
pub(super) fn replicate<'m>(
    model: &'m Model,
    measures: &mut [&mut Measure],
    tracer: Option<Tracer>,
    threads: usize,
    monitor: &Monitor,
) -> Result<(Pool<'m>, Option<Diagnostic>), Diagnostic> {
    let mut gauge = model
        .run
        .precision
        .as_ref()
        .map(|precision| Gauge::new(model, precision));
    let asked = model.run.replications;
    let fewest = if gauge.is_some() {
        asked.max(precision::FEWEST)
    } else {
        asked
    };
    let most = if gauge.is_some() {
        asked.max(precision::MOST)
    } else {
        asked
    };
    let formulas = measures
        .iter()
        .map(|measure| &measure.formula)
        .chain(gauge.iter().flat_map(Gauge::formulas));
    let mut pool = Pool::new(model, formulas);
    let mut plan = Plan::new(model);
    plan.threads = threads;
    let runner = Runner {
        model,
        plan,
        reports: pool.plain_reports(),
        tracer: Mutex::new(tracer),
        monitor,
    };
    let threads = rayon::current_num_threads();
    let mut shortfall = None;
    // Until the first have come, nobody knows how many fit.
    let mut largest = None::<usize>;
    'batches: while pool.all.replications < most {
        let start = pool.all.replications;
        // A batch bounds the memory, and the work that is thrown away when the precision is reached inside it.
        let fitting = largest
            .map_or(1, |bytes| BATCH_BYTES / bytes.max(1))
            .clamp(1, MAX_EACH * threads);
        let wanted = (fewest.saturating_sub(start).max(start / 8) as usize).clamp(1, fitting);
        for ran in runner.batch(
            start
                ..start
                    .saturating_add(wanted.next_multiple_of(threads) as u32)
                    .min(most),
        ) {
            let (replication, levels) =
                ran.map_err(|stop| name_replication(stop, pool.all.replications))?;
            largest = largest.max(Some(
                replication
                    .observations
                    .iter()
                    .map(|(_, values)| values.bytes())
                    .sum(),
            ));
            for measure in measures.iter_mut() {
                measure.add(model, &replication.outcome);
            }
            if let Some(gauge) = &mut gauge {
                gauge.add(&replication.outcome);
            }
            pool.add(replication, levels);
            if let Some(gauge) = gauge.as_ref().filter(|_| pool.all.replications >= fewest) {
                shortfall = gauge.shortfall(&mut pool)?;
                if shortfall.is_none() {
                    break 'batches;
                }
            }
        }
    }
    if gauge.is_some() {
        monitor.advance(1.0);
    }
    Ok((pool, shortfall))
}

fn name_replication(mut stop: Diagnostic, replication: u32) -> Diagnostic {
    if replication > 0 {
        stop.message += &format!(" (in replication {})", replication + 1);
    }
    stop
}

struct Runner<'a, 't> {
    model: &'a Model,
    plan: Plan<'a>,
    /// The places of the reports that each replication works out.
    reports: Vec<usize>,
    tracer: Mutex<Option<Tracer<'t>>>,
    monitor: &'a Monitor,
}

type Ran = Result<(Replication, Option<Levels>), Diagnostic>;

impl Runner<'_, '_> {
    /// Those after the first that stops are cancelled.
    fn batch(&self, replications: Range<u32>) -> Vec<Ran> {
        let first_stopped = AtomicU32::new(u32::MAX);
        let run = |replication| {
            let is_needed =
                || !self.monitor.is_interrupted() && replication < first_stopped.load(Relaxed);
            in_own_pool(self.model, || self.one(replication, &is_needed)).inspect_err(|_| {
                first_stopped.fetch_min(replication, Relaxed);
            })
        };
        replications
            .into_par_iter()
            .with_max_len(1)
            .map(run)
            .collect()
    }

    fn one(&self, replication: u32, is_needed: &dyn Fn() -> bool) -> Ran {
        if !is_needed() {
            return Err(cancelled());
        }
        let run = &self.model.run;
        let weight = if run.precision.is_some() {
            0.0
        } else {
            1.0 / f64::from(run.replications)
        };
        let credited = Cell::new(0.0);
        let credit = |share: f64| {
            self.monitor
                .advance((share - credited.replace(share)) * weight)
        };
        let progress = |now: Time| {
            self.monitor.hear(now)?;
            if let Some(duration) = run.duration {
                credit(now.seconds() / (run.warmup + duration).seconds());
            }
            if is_needed() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let tracer = (replication == 0).then(|| {
            self.tracer
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .take()
        });
        let trace = tracer
            .flatten()
            .map(|tracer| tracer as &mut dyn FnMut(TraceRow));
        let memory = self.monitor.memory.claim();
        let claim_memory = |bytes| memory.grow_to(bytes);
        let watch = Observers {
            trace,
            progress: Some(&progress),
            claim_memory: Some(&claim_memory),
        };
        let ran = self.simulate(replication, watch);
        credit(1.0);
        self.monitor.count_replication();
        ran
    }

    fn simulate(&self, number: u32, watch: Observers) -> Ran {
        let mut simulation = Simulation::for_results(&self.plan, number, watch);
        let levels = Levels::follow(self.model, &mut simulation)?;
        let mut replication = simulation.finish()?;
        for &report in &self.reports {
            replication
                .outcome
                .eval_report(self.model, report, number)?;
        }
        Ok((replication, levels))
    }
}

/// What the engine says too, when it is told to stop.
pub(super) fn cancelled() -> Diagnostic {
    Diagnostic::error(Code::Cancelled, "the run was interrupted")
}
