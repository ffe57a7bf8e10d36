//! Runs replications side by side, and averages them in their order, so that the number of threads changes nothing.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::average::Average;
use super::moments::Moments;
use super::monitor::Monitor;
use crate::diagnostic::Diagnostic;
use crate::engine::{Outcome, Plan, TraceRow, Watch, alone, judge, simulate};
use crate::ir::{Formula, Model, Precision, Side, Time};
use crate::units::show_number;

/// How many replications `precision` may use.
const FEWEST: u32 = 5;
pub(super) const MOST: u32 = 1000;

/// Told every event of the first replication.
pub type Tracer<'a> = &'a mut (dyn FnMut(TraceRow) + Send);

#[derive(Default)]
pub(super) struct Replications {
    pub average: Average,
    /// For each replication, the goal, where one was given and it has a finite value.
    pub goals: Vec<Option<f64>>,
    /// A warning, if the precision was not reached.
    pub shortfall: Option<Diagnostic>,
}

pub(super) fn replicate(
    model: &Model,
    goal: Option<&Formula>,
    tracer: Option<Tracer>,
    threads: usize,
    monitor: &Monitor,
) -> Result<Replications, Diagnostic> {
    let mut gauge = model.run.precision.as_ref().map(Gauge::new);
    let asked = model.run.replications;
    let (fewest, most) = if gauge.is_some() { (asked.max(FEWEST), asked.max(MOST)) } else { (asked, asked) };
    let mut plan = Plan::new(model);
    plan.threads = threads;
    let runner = Runner { model, plan, tracer: Mutex::new(tracer), monitor };
    let threads = rayon::current_num_threads() as u32;
    let mut done = Replications::default();
    while done.average.replications < most {
        let start = done.average.replications;
        // A batch bounds the memory, and the work that is thrown away when the precision is reached inside it.
        let wanted = fewest.saturating_sub(start).max(start / 8).clamp(1, 16 * threads);
        for outcome in runner.batch(start..start.saturating_add(wanted.next_multiple_of(threads)).min(most)) {
            let outcome = outcome.map_err(|stop| name_replication(stop, done.average.replications))?;
            done.average.add(&outcome);
            if let Some(goal) = goal {
                done.goals.push(judge(model, &outcome, goal)?.number().filter(|goal| goal.is_finite()));
            }
            if let Some(gauge) = &mut gauge {
                gauge.add(model, &outcome)?;
                if done.average.replications >= fewest && gauge.worst().is_none() {
                    monitor.advance(1.0);
                    return Ok(done);
                }
            }
        }
    }
    if let Some(gauge) = gauge {
        monitor.advance(1.0);
        done.shortfall = gauge.warning(most);
    }
    Ok(done)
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
    tracer: Mutex<Option<Tracer<'t>>>,
    monitor: &'a Monitor,
}

impl Runner<'_, '_> {
    /// Those after the first that stops are cancelled.
    fn batch(&self, replications: Range<u32>) -> Vec<Result<Outcome, Diagnostic>> {
        let first_stopped = AtomicU32::new(u32::MAX);
        let run = |replication| {
            let is_needed = || !self.monitor.is_interrupted() && replication < first_stopped.load(Relaxed);
            alone(self.model, || self.one(replication, &is_needed)).inspect_err(|_| {
                first_stopped.fetch_min(replication, Relaxed);
            })
        };
        replications.into_par_iter().with_max_len(1).map(run).collect()
    }

    fn one(&self, replication: u32, is_needed: &dyn Fn() -> bool) -> Result<Outcome, Diagnostic> {
        if !is_needed() {
            return Err(cancelled());
        }
        let run = &self.model.run;
        let weight = if run.precision.is_some() { 0.0 } else { 1.0 / f64::from(run.replications) };
        let credited = Cell::new(0.0);
        let credit = |share: f64| self.monitor.advance((share - credited.replace(share)) * weight);
        let progress = |now: Time| {
            self.monitor.hear(now)?;
            if let Some(duration) = run.duration {
                credit(now.seconds() / (run.warmup + duration).seconds());
            }
            if is_needed() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let tracer = (replication == 0).then(|| self.tracer.lock().unwrap_or_else(PoisonError::into_inner).take());
        let trace = tracer.flatten().map(|tracer| tracer as &mut dyn FnMut(TraceRow));
        let outcome = simulate(&self.plan, replication, Watch { trace, progress: Some(&progress) });
        credit(1.0);
        self.monitor.count_replication();
        outcome
    }
}

/// What the engine says too, when it is told to stop.
pub(super) fn cancelled() -> Diagnostic {
    Diagnostic::error("cancelled", "the run was interrupted")
}

/// Follows the results that `precision` is asked of.
struct Gauge<'a> {
    precision: &'a Precision,
    measures: Vec<(&'a Side, Moments)>,
}

impl<'a> Gauge<'a> {
    fn new(precision: &'a Precision) -> Gauge<'a> {
        Gauge { precision, measures: precision.of.iter().map(|side| (side, Moments::default())).collect() }
    }

    fn add(&mut self, model: &Model, outcome: &Outcome) -> Result<(), Diagnostic> {
        for (side, moments) in &mut self.measures {
            if let Some(value) = judge(model, outcome, &side.formula)?.number() {
                moments.add(value);
            }
        }
        Ok(())
    }

    /// The measure that misses the precision by most, and its half-width as a share of its mean.
    fn worst(&self) -> Option<(&'a str, f64)> {
        let spread = |moments: &Moments| match (moments.half_width(), moments.mean()) {
            (Some(0.0), _) => 0.0,
            (Some(half_width), Some(mean)) => half_width / mean.abs(),
            _ => f64::INFINITY,
        };
        let spreads = self.measures.iter().map(|(side, moments)| (side.text.as_str(), spread(moments)));
        spreads.filter(|(_, spread)| *spread > self.precision.share).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn warning(&self, replications: u32) -> Option<Diagnostic> {
        let (name, spread) = self.worst()?;
        let percent = |share: f64| show_number(share * 100.0, 2);
        let known = match spread.is_finite() {
            true => format!("is known only to within {} %", percent(spread)),
            false => "has no mean that a share could be taken of".to_owned(),
        };
        let asked = percent(self.precision.share);
        let message =
            format!("a precision of {asked} % was not reached in {replications} replications: `{name}` {known}");
        let warning = Diagnostic::warning("precision", message).label(self.precision.span, "asked for here");
        Some(warning.help("lengthen the `duration`, or ask for less"))
    }
}
