//! Finds where the start-up transient ends, by MSER-5 on the work in process of a pilot run.

use super::moments::Moments;
use super::monitor::Monitor;
use super::replicate::cancelled;
use crate::diagnostic::Diagnostic;
use crate::engine::{Plan, Simulation, Watch, alone};
use crate::ir::{Model, Time};

/// The pilot is cut into 1,000 equal spans, and MSER-5 takes them in batches of five.
const BATCHES: u64 = 200;
/// The pilot's length in durations. A longer one is tried if the model has not settled.
const PILOT_LENGTHS: [u64; 3] = [1, 3, 9];
/// No measured replication has this number, so the choice does not favour the figures that follow.
const PILOT_REPLICATION: u32 = u32::MAX;

/// Sets the model's warm-up. Gives a warning if the model never settles.
pub(super) fn choose(model: &mut Model, monitor: &Monitor) -> Result<Option<Diagnostic>, Diagnostic> {
    let Some(duration) = model.run.duration else { return Ok(None) };
    let (mut settled, mut longest) = (None, Time::ZERO);
    for durations in PILOT_LENGTHS {
        let batch = Time((duration.0.saturating_mul(durations).min(Time::LIMIT.0) / BATCHES).max(1));
        model.run.duration = Some(Time(batch.0 * BATCHES));
        match alone(model, || pilot(model, batch, monitor)) {
            Ok(means) => settled = truncation(&means).map(|batches| Time(batch.0 * batches as u64)),
            Err(_) if monitor.is_interrupted() => return Err(cancelled()),
            Err(mut stop) if durations == 1 => {
                stop.message += " (in the pilot run that finds the warm-up)";
                return Err(stop);
            }
            // What goes wrong only after the duration, such as too many loads, need not stop the run proper.
            Err(_) => break,
        }
        longest = Time(batch.0 * BATCHES);
        if settled.is_some() {
            break;
        }
    }
    model.run.duration = Some(duration);
    model.run.warmup = settled.unwrap_or(Time(duration.0 / 2)).min(Time::LIMIT - duration);
    Ok(settled.is_none().then(|| {
        let message = format!("the model never settles: its work in process still drifts after {longest}");
        let used = model.run.warmup;
        let help = format!("look for a queue that keeps growing. No warm-up is long enough; {used} was used");
        Diagnostic::warning("warmup", message).help(help)
    }))
}

/// The mean work in process in each batch.
fn pilot(model: &Model, batch: Time, monitor: &Monitor) -> Result<Vec<f64>, Diagnostic> {
    let progress = |now| monitor.hear(now);
    let plan = Plan::new(model);
    let mut simulation = Simulation::new(&plan, PILOT_REPLICATION, Watch { trace: None, progress: Some(&progress) });
    let mut before = 0.0;
    let mean = |number| {
        simulation.run_until(Time(batch.0 * number))?;
        let area = simulation.wip_area();
        Ok((area - std::mem::replace(&mut before, area)) / batch.seconds())
    };
    (1..=BATCHES).map(mean).collect()
}

/// How many batches to drop so that the mean of the rest has the least standard error. If that is more than half of
/// them, the series has not settled.
fn truncation(means: &[f64]) -> Option<usize> {
    // The error of a short tail is itself too noisy to compare.
    let shortest_tail = means.len() / 10;
    // An error this small is rounding, which must not choose among the tails of a steady series.
    let floor = means.iter().fold(0.0_f64, |floor, mean| floor.max(1e-18 * mean * mean));
    let mut tail = Moments::default();
    let mut best = (f64::INFINITY, means.len());
    for (dropped, mean) in means.iter().enumerate().rev() {
        tail.add(*mean);
        let kept = f64::from(tail.count());
        let error = (tail.squared_error() * (kept - 1.0) / kept).max(floor);
        if tail.count() as usize >= shortest_tail && error <= best.0 {
            best = (error, dropped);
        }
    }
    (best.1 <= means.len() / 2).then_some(best.1)
}

#[cfg(test)]
mod tests {
    use super::truncation;

    fn of(level: impl Fn(i32) -> i32) -> Option<usize> {
        truncation(&(0..200).map(|batch| f64::from(level(batch))).collect::<Vec<_>>())
    }

    #[test]
    fn the_transient_is_dropped_and_no_more() {
        assert_eq!(of(|batch| if batch < 30 { 0 } else { 50 + batch % 2 }), Some(30));
        assert_eq!(of(|batch| batch.min(40)), Some(40));
        assert_eq!(of(|_| 7), Some(0));
    }

    #[test]
    fn a_series_that_keeps_rising_has_not_settled() {
        assert_eq!(of(|batch| batch + batch % 7), None);
    }
}
