//! Breakdowns: each server, belt or vehicle wears by its own clock, fails, and is repaired.

use std::ops::Range;

use diorama_formula::Bindings;
use diorama_ir::{self as ir, Clock, ElementId, EventKind, Kind, Time};

use super::field::Field;
use super::place::Interruption;
use super::resource::{Asker, ClaimId};
use super::world::{World, owner};
use crate::agenda::{Phase, Timer};
use crate::stats::Level;

#[derive(Default)]
pub struct Wears<'a> {
    /// Sorted by what wears: element, then unit, then breakdown.
    all: Vec<Wear<'a>>,
    /// For each element: where its wears begin, and how many breakdowns cover it.
    places: Vec<(u32, u32)>,
    /// For each element that is a breakdown.
    pub records: Vec<FailureRecord>,
}

#[derive(Clone, Default)]
pub struct FailureRecord {
    pub count: u64,
    pub down: Level,
}

/// One breakdown of one server, belt or vehicle.
struct Wear<'a> {
    breakdown: ElementId,
    spec: &'a ir::Breakdown,
    of: ElementId,
    unit: u32,
    after: Field<'a>,
    repair: Field<'a>,
    condition: Condition,
    /// Until the failure or the end of the repair, while the timer is not set: nanoseconds, or loads.
    left: u64,
    timer: Timer,
    is_busy: bool,
    failures: u64,
    crew: Option<(ClaimId, Field<'a>, Option<Field<'a>>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    Wearing,
    Down,
    /// It has had its `limit` of failures.
    Sound,
}

/// What brings on the next failure, or the end of a repair.
pub enum Failing {
    InTime,
    WithWorkOf(ElementId),
}

impl Wears<'_> {
    /// For each wear of a breakdown, or of an element, that may still fail or is down.
    pub fn failing(&self, id: ElementId) -> impl Iterator<Item = Failing> {
        let wears = self
            .all
            .iter()
            .filter(move |wear| wear.breakdown == id || wear.of == id);
        wears.filter_map(|wear| match wear.condition {
            Condition::Sound => None,
            Condition::Wearing if !wear.timer.is_set() => Some(Failing::WithWorkOf(wear.of)),
            Condition::Wearing | Condition::Down => Some(Failing::InTime),
        })
    }

    pub fn covers(&self, element: ElementId) -> bool {
        self.places[element.index()].1 > 0
    }

    fn of(&self, element: ElementId, unit: u32) -> Range<usize> {
        let (start, count) = self.places[element.index()];
        let first = start as usize + unit as usize * count as usize;
        first..first + count as usize
    }
}

impl Wear<'_> {
    fn hold(&mut self, now: Time) {
        if self.timer.is_set() {
            self.left = (self.timer.due() - now).0;
            self.timer.stop();
        }
    }
}

impl<'a> World<'a, '_> {
    pub fn add_wears(&mut self) {
        let mut covering = vec![Vec::new(); self.passages.len()];
        for (id, element) in self.plan.elements() {
            if let Kind::Breakdown(spec) = &element.kind {
                for of in spec.of.iter() {
                    covering[of.index()].push((id, &**spec));
                }
            }
        }
        self.wears.records = vec![FailureRecord::default(); covering.len()];
        for ((of, element), breakdowns) in self.plan.elements().zip(covering) {
            self.wears
                .places
                .push((self.wears.all.len() as u32, breakdowns.len() as u32));
            let units = match &element.kind {
                _ if breakdowns.is_empty() => 0,
                Kind::Station(station) => station.servers,
                Kind::Vehicle(fleet) => fleet.homes.len() as u32,
                _ => 1,
            };
            for unit in 0..units {
                for &(breakdown, spec) in breakdowns.iter() {
                    self.add_wear(breakdown, spec, of, unit);
                }
            }
        }
    }

    fn add_wear(
        &mut self,
        breakdown: ElementId,
        spec: &'a ir::Breakdown,
        of: ElementId,
        unit: u32,
    ) {
        let wear = self.wears.all.len() as u32;
        let unit_name = unit.to_string();
        let claim = spec.by.as_ref().map(|by| {
            (
                self.resources.add_claim(Asker::Repair {
                    breakdown,
                    of,
                    wear,
                }),
                by,
            )
        });
        let field = |name, formula| {
            Field::new(
                formula,
                &[self.name(breakdown), self.name(of), &unit_name, name],
                self,
            )
        };
        let priority = spec
            .priority
            .as_ref()
            .map(|priority| field("priority", priority));
        let crew = claim.map(|(claim, by)| (claim, field("by", by), priority));
        let after = field("after", &spec.after);
        let repair = field("repair", &spec.repair);
        let condition = Condition::Sound;
        let timer = Timer::new(Phase::SWITCH, owner::WEAR, wear);
        self.wears.all.push(Wear {
            breakdown,
            spec,
            of,
            unit,
            after,
            repair,
            condition,
            left: 0,
            timer,
            is_busy: false,
            failures: 0,
            crew,
        });
    }

    pub fn start_wearing(&mut self) {
        for wear in 0..self.wears.all.len() {
            self.with_wear(wear, World::renew);
        }
    }

    /// Lends a wear out of the world, so that its fields can be worked out in it.
    fn with_wear<T>(&mut self, wear: usize, then: impl FnOnce(&mut Self, &mut Wear<'a>) -> T) -> T {
        let mut all = std::mem::take(&mut self.wears.all);
        let result = then(self, &mut all[wear]);
        self.wears.all = all;
        result
    }

    fn renew(&mut self, wear: &mut Wear) {
        if wear.spec.limit.is_some_and(|limit| wear.failures >= limit) {
            wear.condition = Condition::Sound;
            return;
        }
        wear.condition = Condition::Wearing;
        wear.left = match wear.spec.clock {
            Clock::Loads => diorama_ir::snapped(wear.after.number(Bindings::default(), self))
                .ceil()
                .max(1.0) as u64,
            Clock::Busy | Clock::Time => wear.after.time(Bindings::default(), self).0,
        };
        if wear.spec.clock == Clock::Time || wear.spec.clock == Clock::Busy && wear.is_busy {
            wear.timer.set(self.now + Time(wear.left), &mut self.agenda);
        }
    }

    /// Starts or stops the busy clocks of a server, belt or vehicle.
    pub fn set_wearing(&mut self, element: ElementId, unit: u32, is_busy: bool) {
        for wear in self.wears.of(element, unit) {
            let wear = &mut self.wears.all[wear];
            let has_changed = std::mem::replace(&mut wear.is_busy, is_busy) != is_busy;
            // A failure that is due now happens, even if the work has just ended.
            if has_changed
                && wear.spec.clock == Clock::Busy
                && wear.condition == Condition::Wearing
                && wear.timer.due() != self.now
            {
                if is_busy {
                    wear.timer.set(self.now + Time(wear.left), &mut self.agenda)
                } else {
                    wear.hold(self.now)
                }
            }
        }
    }

    pub fn count_wear(&mut self, element: ElementId, unit: u32, loads: u64) {
        for wear in self.wears.of(element, unit) {
            let wear = &mut self.wears.all[wear];
            if wear.spec.clock == Clock::Loads && wear.condition == Condition::Wearing {
                wear.left = wear.left.saturating_sub(loads);
                if wear.left == 0 {
                    wear.timer.set(self.now, &mut self.agenda);
                }
            }
        }
    }

    /// Gives the breakdown, what it strikes and how, if the wear's timer has run out.
    pub fn ring_wear(&mut self, number: u32) -> Option<(ElementId, ElementId, u32, Interruption)> {
        let wear = &mut self.wears.all[number as usize];
        if !wear.timer.rings(self.now, &mut self.agenda) {
            return None;
        }
        let record = &mut self.wears.records[wear.breakdown.index()];
        let fails = wear.condition == Condition::Wearing;
        if fails {
            wear.condition = Condition::Down;
            wear.failures += 1;
            record.count += 1;
            record.down.raise(self.now);
        } else {
            record.down.lower(self.now);
        }
        Some((
            wear.breakdown,
            wear.of,
            wear.unit,
            if fails {
                Interruption::Fails
            } else {
                Interruption::Repaired
            },
        ))
    }

    /// Says at which node a vehicle has failed.
    pub fn place_repair(&mut self, number: u32, node: u32) {
        if let Some((claim, ..)) = self.wears.all[number as usize].crew {
            self.resources.set_node(claim, node);
        }
    }

    /// Goes on from [`World::ring_wear`], once the element has been told.
    pub fn follow_wear(&mut self, number: u32, breakdown: ElementId, change: Interruption) {
        let fails = matches!(change, Interruption::Fails);
        self.set_flag(
            breakdown,
            self.wears.records[breakdown.index()].down.get() > 0,
        );
        self.happen(
            breakdown,
            if fails {
                EventKind::Fail
            } else {
                EventKind::Repaired
            },
            None,
        );
        self.with_wear(number as usize, |world, wear| {
            if let Some((claim, by, priority)) = &mut wear.crew {
                let wants = fails.then(|| by.value(Bindings::default(), world));
                let priority = priority
                    .as_mut()
                    .filter(|_| fails)
                    .map_or(0.0, |one| one.number(Bindings::default(), world));
                world.set_wants(*claim, wants.as_ref(), priority);
            }
            if fails {
                wear.left = wear.repair.time(Bindings::default(), world).0
            } else {
                world.renew(wear)
            }
        });
        if fails {
            self.repair(number);
        }
    }

    /// Goes on with a repair, if its crew is there.
    pub fn repair(&mut self, number: u32) {
        let claim = self.wears.all[number as usize]
            .crew
            .as_ref()
            .map(|(claim, ..)| *claim);
        if claim.is_none_or(|claim| self.obtain(claim)) {
            let wear = &mut self.wears.all[number as usize];
            wear.timer.set(self.now + Time(wear.left), &mut self.agenda);
        }
    }

    /// The crew's shift has ended.
    pub fn pause_repair(&mut self, number: u32) {
        let wear = &mut self.wears.all[number as usize];
        if let (false, Some(&(claim, ..))) = (wear.timer.due() == self.now, wear.crew.as_ref()) {
            wear.hold(self.now);
            self.give_back(claim);
            self.repair(number);
        }
    }
}
