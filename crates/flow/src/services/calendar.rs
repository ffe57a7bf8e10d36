//! Arithmetic with the time that a shift is on.

use diorama_ir::{self as ir, ElementId, Kind, Time};

use crate::world::World;

/// The hours of a shift.
#[derive(Clone, Copy)]
pub struct Calendar<'a>(pub &'a ir::Shift);

impl<'a> Calendar<'a> {
    pub fn of(shift: Option<ElementId>, world: &World<'a, '_>) -> Option<Calendar<'a>> {
        let Kind::Shift(spec) = &world.plan.element(shift?).kind else {
            return None;
        };
        Some(Calendar(spec))
    }

    pub fn is_on(self, time: Time) -> bool {
        self.time_left(time) > Time::ZERO
    }

    /// How long the working period goes on in which this time lies, and 0 off shift.
    fn time_left(self, time: Time) -> Time {
        let within = Time(time.0 % self.0.repeat.0);
        let hours = &self.0.hours;
        match hours.get(hours.partition_point(|(_, to)| *to <= within)) {
            Some(&(from, to)) if from <= within => to - within,
            _ => Time::ZERO,
        }
    }

    pub fn next_change(self, now: Time) -> Option<Time> {
        let start = now - Time(now.0 % self.0.repeat.0);
        let edges = |start: Time| {
            self.0
                .hours
                .iter()
                .flat_map(move |(from, to)| [start + *from, start + *to])
        };
        let is_on = self.is_on(now);
        edges(start)
            .chain(edges(start + self.0.repeat))
            .find(|edge| *edge > now && self.is_on(*edge) != is_on)
    }

    /// How long it has been on by this time.
    pub fn worked_by(self, time: Time) -> Time {
        let within = Time(time.0 % self.0.repeat.0);
        let today = self
            .0
            .hours
            .iter()
            .map(|(from, to)| within.clamp(*from, *to).0 - from.0);
        Time(time.0 / self.0.repeat.0 * self.per_repeat() + today.sum::<u64>())
    }

    /// The time at which a clock that stands still off shift has gone on by `gap`.
    pub fn after(self, now: Time, gap: Time) -> Time {
        if gap < self.time_left(now) {
            return now + gap;
        }
        self.when_worked(self.worked_by(now) + gap)
    }

    /// The time, while it is on, at which it has been on for so long.
    pub fn when_worked(self, worked: Time) -> Time {
        let start = (worked.0 / self.per_repeat())
            .saturating_mul(self.0.repeat.0)
            .min(Time::NEVER.0);
        let mut left = Time(worked.0 % self.per_repeat());
        for &(from, to) in &self.0.hours {
            if left < to - from {
                return (Time(start) + from + left).min(Time::NEVER);
            }
            left = left - (to - from);
        }
        Time::NEVER
    }

    fn per_repeat(self) -> u64 {
        self.0
            .hours
            .iter()
            .map(|(from, to)| to.0 - from.0)
            .sum::<u64>()
            .max(1)
    }
}
