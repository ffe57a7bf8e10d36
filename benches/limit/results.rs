//! The few statistics that the loops keep.

use std::collections::VecDeque;

/// A FIFO queue of entry times, with time-weighted length statistics.
#[derive(Clone, Default)]
pub struct Queue {
    pub loads: VecDeque<f64>,
    pub area: f64,
    changed: f64,
    pub longest: usize,
}

impl Queue {
    #[inline(always)]
    pub fn account(&mut self, now: f64) {
        self.area += self.loads.len() as f64 * (now - self.changed);
        self.changed = now;
    }

    #[inline(always)]
    pub fn push(&mut self, now: f64, entered: f64) {
        self.account(now);
        self.loads.push_back(entered);
        self.longest = self.longest.max(self.loads.len());
    }

    #[inline(always)]
    pub fn pop(&mut self, now: f64) -> Option<f64> {
        self.account(now);
        self.loads.pop_front()
    }
}

#[derive(Default)]
pub struct Sink {
    pub done: u64,
    pub lead_sum: f64,
    /// Further results, by name.
    pub figures: Vec<(&'static str, f64)>,
}

impl Sink {
    #[inline(always)]
    pub fn record(&mut self, lead: f64) {
        self.done += 1;
        self.lead_sum += lead;
    }
}
