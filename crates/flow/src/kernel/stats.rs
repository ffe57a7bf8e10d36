//! Running statistics over time. They sum whole nanoseconds, so they are exact however long the
//! run.
//!
//! Their 128-bit sums are packed, so that what holds them needs no padding.

use diorama_ir::{Time, Value};

pub use super::durations::Durations;

/// The stretch of a run that results cover.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub start: Time,
    pub end: Time,
}

impl Window {
    pub fn length(self) -> Time {
        self.end - self.start
    }

    /// `nanoseconds` as a share of the window.
    pub fn share(self, nanoseconds: f64) -> Value {
        ratio(nanoseconds, self.length().0 as f64)
    }

    pub fn rate(self, count: u64) -> Value {
        ratio(count as f64, self.length().seconds())
    }
}

pub fn ratio(part: f64, whole: f64) -> Value {
    if whole > 0.0 {
        Value::Number(part / whole)
    } else {
        Value::Missing
    }
}

pub fn count(count: u64) -> Value {
    Value::Number(count as f64)
}

/// A count that goes up and down, with its mean over time and its maximum.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed(8))]
pub struct TimeWeighted {
    /// The times of all falls less those of all rises: the area under the count, once it is back at
    /// 0.
    area: i128,
    changed: Time,
    count: u32,
    max: u32,
}

impl TimeWeighted {
    #[inline(always)]
    pub fn get(&self) -> u32 {
        self.count
    }

    pub fn changed(&self) -> Time {
        self.changed
    }

    #[inline(always)]
    pub fn raise(&mut self, now: Time) {
        self.note_max(now);
        self.area -= i128::from(now.0);
        self.count += 1;
    }

    #[inline(always)]
    pub fn lower(&mut self, now: Time) {
        self.note_max(now);
        self.area += i128::from(now.0);
        self.count -= 1;
    }

    #[inline(always)]
    pub fn set(&mut self, now: Time, count: u32) {
        self.note_max(now);
        self.area +=
            i128::from(now.0 as i64) * i128::from(i64::from(self.count) - i64::from(count));
        self.count = count;
    }

    /// A count that lasts no time is no maximum.
    #[inline(always)]
    fn note_max(&mut self, now: Time) {
        if (self.count > self.max) & (now != self.changed) {
            std::hint::cold_path();
            self.max = self.count;
        }
        self.changed = now;
    }

    pub fn restart(&mut self, now: Time) {
        *self = TimeWeighted {
            area: -i128::from(now.0) * i128::from(self.count),
            changed: now,
            count: self.count,
            max: 0,
        };
    }

    /// The integral of the count over time, in nanoseconds.
    pub fn area(&self, now: Time) -> f64 {
        (self.area + i128::from(now.0) * i128::from(self.count)) as f64
    }

    pub fn max(&self, now: Time) -> u32 {
        if now > self.changed {
            self.max.max(self.count)
        } else {
            self.max
        }
    }

    pub fn results(&self, window: Window) -> Value {
        let max = self.max(window.end);
        Value::record([
            ("mean", window.share(self.area(window.end))),
            ("max", count(max.into())),
        ])
    }
}

/// How long something has been in each of `N` states. It starts in state 0.
#[derive(Clone, Debug)]
pub struct StateClock<const N: usize> {
    /// For each state, the times of leaving it less those of entering it.
    spent: [u64; N],
    state: usize,
}

impl<const N: usize> Default for StateClock<N> {
    fn default() -> Self {
        StateClock {
            spent: [0; N],
            state: 0,
        }
    }
}

impl<const N: usize> StateClock<N> {
    #[inline(always)]
    pub fn switch(&mut self, now: Time, state: usize) {
        self.spent[self.state] = self.spent[self.state].wrapping_add(now.0);
        self.spent[state] = self.spent[state].wrapping_sub(now.0);
        self.state = state;
    }

    pub fn state(&self) -> usize {
        self.state
    }

    pub fn restart(&mut self, now: Time) {
        self.spent = [0; N];
        self.spent[self.state] = now.0.wrapping_neg();
    }

    /// The nanoseconds spent in a state.
    pub fn spent(&self, now: Time, state: usize) -> f64 {
        self.ticks(now, state) as f64
    }

    /// The same as a whole number.
    pub fn ticks(&self, now: Time, state: usize) -> u64 {
        self.spent[state].wrapping_add(if state == self.state { now.0 } else { 0 })
    }
}
