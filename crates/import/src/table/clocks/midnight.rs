//! Finds where the clock times of a column pass midnight, and moves ends to the day on which they follow their starts.

use super::Times;
use crate::table::dates::SECONDS_PER_DAY;

/// A time that is earlier than the filled one above it.
pub struct BackwardStep {
    pub record: usize,
    /// How much earlier it is.
    seconds: f64,
}

impl BackwardStep {
    /// Whether it is more than half a day, and so is taken to pass midnight.
    pub fn is_midnight(&self) -> bool {
        self.seconds > SECONDS_PER_DAY / 2.0
    }
}

pub fn backward_steps(times: &Times) -> impl Iterator<Item = BackwardStep> {
    let filled = times
        .iter()
        .enumerate()
        .filter_map(|(record, time)| Some((record, (*time)?)));
    let pairs = filled.clone().zip(filled.skip(1));
    pairs
        .map(|((_, above), (record, time))| BackwardStep {
            record,
            seconds: above - time,
        })
        .filter(|step| step.seconds > 0.0)
}

/// The first record whose time is more than `margin` before the other one.
pub fn first_earlier(times: &Times, others: &Times, margin: f64) -> Option<usize> {
    times
        .iter()
        .zip(others)
        .position(|pair| matches!(pair, (Some(time), Some(other)) if other - time > margin))
}

/// Moves each end on by as many days as bring it to its start or past it.
///
/// An end with no start stays on its date. If it has no date either, it goes by the latest start above it.
pub fn move_past_starts(ends: &mut Times, starts: &Times, are_dated: bool) {
    const ROUNDING: f64 = 1e-6;
    let mut latest_start: Option<f64> = None;
    for (end, start) in ends.iter_mut().zip(starts) {
        latest_start = start.or(latest_start);
        let earliest = match *start {
            Some(start) => Some(start),
            None if are_dated => None,
            None => latest_start.map(|start| start - SECONDS_PER_DAY / 2.0),
        };

        if let Some(end) = end
            && let Some(earliest) = earliest
        {
            let days = ((earliest - ROUNDING - *end) / SECONDS_PER_DAY)
                .ceil()
                .max(0.0);
            *end += days * SECONDS_PER_DAY;
        }
    }
}
