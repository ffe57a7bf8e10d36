//! The loads on a belt that they enter at its start and leave at its end. Nothing about them
//! changes as they ride.

use std::collections::VecDeque;

use super::drive::{Bounds, FineLength, Line};
use super::{Limits, Rider};

/// The loads of a belt that has no diverts or inductions. A load's position takes constant time to
/// find, however many there are.
#[derive(Default)]
pub struct Lane {
    /// The loads from the front, each with the sum of all pitches so far, its own included.
    riders: VecDeque<(Rider, FineLength)>,
    /// How many have left, and the sum of their pitches.
    pub departed: u64,
    departed_pitches: FineLength,
}

impl Lane {
    pub fn len(&self) -> usize {
        self.riders.len()
    }

    pub fn get(&self, index: usize) -> Option<&Rider> {
        self.riders.get(index).map(|(rider, _)| rider)
    }

    pub fn push(&mut self, rider: Rider) {
        let pitches = self
            .riders
            .back()
            .map_or(self.departed_pitches, |(_, pitches)| *pitches);
        self.riders.push_back((rider, pitches + rider.pitch));
    }

    pub fn pop(&mut self) {
        if let Some((_, pitches)) = self.riders.pop_front() {
            self.departed += 1;
            self.departed_pitches = pitches;
        }
    }

    /// A load's tail is where it would be unhindered, or else its pitches behind what has left or
    /// behind the end.
    pub fn tail(&self, index: usize, ahead: &Limits) -> Option<Bounds> {
        let (rider, pitches) = self.riders.get(index)?;
        let (front, front_pitches) = self.riders.front()?;
        let behind = pitches - self.departed_pitches;
        Some(Bounds([
            ahead
                .belt
                .shifted(rider.coordinate.min(ahead.departed_tail - behind)),
            ahead.leader.shifted(-behind),
            Line::still(ahead.end - front.length - (pitches - front_pitches)),
        ]))
    }

    /// The tail that a load which gets on must stay behind.
    pub fn last_tail(&self, ahead: &Limits) -> Bounds {
        self.tail(self.riders.len().wrapping_sub(1), ahead)
            .unwrap_or_else(|| ahead.departed())
    }
}
