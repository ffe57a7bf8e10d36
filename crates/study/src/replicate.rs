//! Runs replications side by side, and pools them in their order, so that the number of threads
//! changes nothing.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_engine::{Observers, Plan, Replication, Simulation, TraceRow, in_own_pool};
use diorama_ir::{Model, Time};
use rayon::prelude::*;

use super::growth::WipProfile;
use super::history::{History, HistoryRecorder};
use super::metric::Metric;
use super::monitor::Monitor;
use super::pool::ReplicationPool;
use super::precision::{self, PrecisionTracker};

/// The most replications that a batch has for each thread.
const MAX_PER_THREAD: usize = 16;
/// The memory that the observations of a batch may take. It has one replication for each thread
/// even if they take more.
const BATCH_BYTES: usize = 64 << 20;

/// A callback that is told every event of the first replication.
pub type Tracer<'a> = &'a mut (dyn FnMut(TraceRow) + Send);

/// Those who look on at the first replication. They change no result.
#[derive(Default)]
pub struct Onlookers<'a> {
    pub tracer: Option<Tracer<'a>>,
    /// Where its course is to be put, for a report.
    pub history: Option<&'a mut History>,
}

/// Makes all the replications of a run, and follows `metrics` through them. Gives a warning too, if
/// the precision was not reached.
pub(super) fn replicate<'m>(
    model: &'m Model,
    metrics: &mut [&mut Metric],
    onlookers: Onlookers,
    threads: usize,
    monitor: &Monitor,
) -> Result<(ReplicationPool<'m>, Option<Diagnostic>), Diagnostic> {
    let mut tracker = model
        .run
        .precision
        .as_ref()
        .map(|precision| PrecisionTracker::new(model, precision));
    let mut fewest = model.run.replications;
    let mut most = model.run.replications;
    if tracker.is_some() {
        fewest = fewest.max(precision::MIN_REPLICATIONS);
        most = most.max(precision::MAX_REPLICATIONS);
    }
    let formulas = metrics
        .iter()
        .map(|metric| &metric.formula)
        .chain(tracker.iter().flat_map(PrecisionTracker::formulas));
    let mut pool = ReplicationPool::new(model, formulas);
    let mut plan = Plan::new(model);
    plan.threads = threads;
    let runner = Runner {
        model,
        plan,
        reports: pool.plain_reports(),
        onlookers: Mutex::new(onlookers),
        monitor,
    };
    let threads = rayon::current_num_threads();
    let mut shortfall = None;
    // Until the first have come, nobody knows how many fit.
    let mut largest_bytes: Option<usize> = None;
    'batches: while pool.all.replications < most {
        let start = pool.all.replications;
        // A batch bounds the memory, and the work that is thrown away when the precision is reached
        // inside it.
        let fitting = largest_bytes
            .map_or(1, |bytes| BATCH_BYTES / bytes.max(1))
            .clamp(1, MAX_PER_THREAD * threads);
        let wanted = (fewest.saturating_sub(start).max(start / 8) as usize).clamp(1, fitting);
        let size = wanted.next_multiple_of(threads) as u32;
        let end = start.saturating_add(size).min(most);
        for result in runner.run_batch(start..end) {
            let (replication, wip_profile) =
                result.map_err(|stop| name_replication(stop, pool.all.replications))?;
            let observations = replication.observations.iter();
            let bytes = observations.map(|(_, values)| values.bytes()).sum();
            largest_bytes = largest_bytes.max(Some(bytes));
            for metric in metrics.iter_mut() {
                metric.add(model, &replication.outcome);
            }
            if let Some(tracker) = &mut tracker {
                tracker.add(&replication.outcome);
            }
            pool.add(replication, wip_profile);
            if let Some(tracker) = &tracker
                && pool.all.replications >= fewest
            {
                shortfall = tracker.shortfall(&mut pool)?;
                if shortfall.is_none() {
                    break 'batches;
                }
            }
        }
    }
    if tracker.is_some() {
        monitor.advance(1.0);
    }
    Ok((pool, shortfall))
}

/// Adds to an error which replication it stopped, unless that is the first.
fn name_replication(mut stop: Diagnostic, replication: u32) -> Diagnostic {
    if replication > 0 {
        stop.message += &format!(" (in replication {})", replication + 1);
    }
    stop
}

/// What the replications of a run share.
struct Runner<'a, 't> {
    model: &'a Model,
    plan: Plan<'a>,
    /// The indices of the reports that each replication evaluates.
    reports: Vec<usize>,
    onlookers: Mutex<Onlookers<'t>>,
    monitor: &'a Monitor,
}

/// What one replication gives, or why it stopped.
type ReplicationResult = Result<(Replication, Option<WipProfile>), Diagnostic>;

impl Runner<'_, '_> {
    /// Runs replications side by side. Those after the first that stops are cancelled.
    fn run_batch(&self, replications: Range<u32>) -> Vec<ReplicationResult> {
        let first_stopped = AtomicU32::new(u32::MAX);
        let run = |replication| {
            let is_needed =
                || !self.monitor.is_interrupted() && replication < first_stopped.load(Relaxed);
            in_own_pool(self.model, || self.run_one(replication, &is_needed)).inspect_err(|_| {
                first_stopped.fetch_min(replication, Relaxed);
            })
        };
        replications
            .into_par_iter()
            .with_max_len(1)
            .map(run)
            .collect()
    }

    /// Runs one replication, and reports its progress. It stops once `is_needed` says no.
    fn run_one(&self, replication: u32, is_needed: &dyn Fn() -> bool) -> ReplicationResult {
        if !is_needed() {
            return Err(cancelled());
        }
        let run = &self.model.run;
        // With a precision, nobody knows what share of the run one replication is.
        let weight = if run.precision.is_some() {
            0.0
        } else {
            1.0 / f64::from(run.replications)
        };
        let credited = Cell::new(0.0);
        let credit = |share: f64| {
            let gained = share - credited.replace(share);
            self.monitor.advance(gained * weight);
        };
        let progress = |now: Time| {
            self.monitor.report_clock(now)?;
            if let Some(duration) = run.duration {
                credit(now.seconds() / (run.warmup + duration).seconds());
            }
            if is_needed() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let Onlookers { tracer, history } = if replication == 0 {
            std::mem::take(
                &mut *self
                    .onlookers
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner),
            )
        } else {
            Onlookers::default()
        };
        let trace = tracer.map(|tracer| tracer as &mut dyn FnMut(TraceRow));
        let memory = self.monitor.memory.claim();
        let claim_memory = |bytes| memory.grow_to(bytes);
        let observers = Observers {
            trace,
            progress: Some(&progress),
            claim_memory: Some(&claim_memory),
            defers_trace: false,
        };
        let result = self.simulate(replication, observers, history);
        credit(1.0);
        self.monitor.count_replication();
        result
    }

    fn simulate(
        &self,
        number: u32,
        observers: Observers,
        history: Option<&mut History>,
    ) -> ReplicationResult {
        let mut simulation = Simulation::for_results(&self.plan, number, observers);
        let mut recorder = history
            .is_some()
            .then(|| HistoryRecorder::new(self.model, &mut simulation));
        let mut run_until = |simulation: &mut Simulation, until| match &mut recorder {
            Some(recorder) => recorder.run_until(simulation, until),
            None => simulation.run_until(until),
        };
        let wip_profile = WipProfile::follow(self.model, &mut simulation, &mut run_until)?;
        run_until(&mut simulation, Time::NEVER)?;
        if let Some((history, recorder)) = history.zip(recorder) {
            *history = recorder.finish(&simulation);
        }
        let mut replication = simulation.finish()?;
        for &report in &self.reports {
            replication
                .outcome
                .eval_report(self.model, report, number)?;
        }
        Ok((replication, wip_profile))
    }
}

/// The error of an interrupted run, in the words that the engine has for it too.
pub(super) fn cancelled() -> Diagnostic {
    Diagnostic::error(Code::Cancelled, "the run was interrupted")
}
