//! A shift, and sums with the time that it is on.

use diorama_ir::{self as ir, ElementId, Kind, ShiftEnd, Time};

use super::world::World;
use crate::agenda::{Alarm, Phase};

pub struct Shift<'a> {
    id: ElementId,
    spec: &'a ir::Shift,
    /// The stations, belts, fleets and resources that keep it.
    pub members: Vec<ElementId>,
}

impl<'a> Shift<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Shift, world: &mut World) -> Shift<'a> {
        let shift = Shift {
            id,
            spec,
            members: Vec::new(),
        };
        shift.ring(world);
        shift
    }

    /// Switches, and gives how it has ended if it is off.
    pub fn ring(&self, world: &mut World) -> Option<ShiftEnd> {
        let calendar = Calendar(self.spec);
        let is_on = calendar.is_on(world.now);
        world.set_flag(self.id, is_on);
        if let Some(next) = calendar.next_change(world.now) {
            world
                .agenda
                .schedule(next, Alarm::new(Phase::SWITCH, self.id.0, 0));
        }
        self.ending(world)
    }

    pub fn ending(&self, world: &World) -> Option<ShiftEnd> {
        (!world.flag(self.id)).then_some(self.spec.ending)
    }
}

#[derive(Clone, Copy)]
pub struct Calendar<'a>(&'a ir::Shift);

impl<'a> Calendar<'a> {
    pub fn of(shift: Option<ElementId>, world: &World<'a, '_>) -> Option<Calendar<'a>> {
        match &world.plan.element(shift?).kind {
            Kind::Shift(spec) => Some(Calendar(spec)),
            _ => None,
        }
    }

    pub fn is_on(self, time: Time) -> bool {
        let within = Time(time.0 % self.0.repeat.0);
        self.0
            .hours
            .iter()
            .any(|(from, to)| (*from..*to).contains(&within))
    }

    fn next_change(self, now: Time) -> Option<Time> {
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
