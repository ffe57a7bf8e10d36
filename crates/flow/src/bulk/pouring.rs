//! The loose bodies of an inlet, at its rate and up to its limit.

use diorama_formula::random::Stream;
use diorama_ir::{self as ir, ElementId, Time, Value, nearly_equal};

use super::Freight;
use super::draft::{Dice, find_spot};
use crate::agenda::{Phase, Timer};
use crate::bodies::NewBody;
use crate::watchers::Watched;
use crate::world::World;

/// An inlet that has had no room makes up for at most so many seconds. That keeps its rate through a brief crush, and
/// brings no flood after a jam.
const CATCHING_UP: f64 = 1.0;

pub struct Pouring<'a> {
    id: ElementId,
    inlet: &'a ir::Inlet,
    spec: &'a ir::Pouring,
    dice: Dice,
    spots: Stream,
    /// One that waits for room is not drawn anew, or small ones would get ahead of large ones.
    next: Option<(NewBody, Option<[u8; 3]>)>,
    rate: f64,
    /// That of a rate which is a formula.
    watcher: Option<u32>,
    /// What the rate has asked for by this time, less what has been poured. A body is due when it is not negative.
    owed: (f64, Time),
    /// In bodies, and as the limit counts.
    poured: (u64, f64),
    is_spent: bool,
    pub(super) timer: Timer,
}

impl<'a> Pouring<'a> {
    pub fn new(
        id: ElementId,
        inlet: &'a ir::Inlet,
        spec: &'a ir::Pouring,
        world: &mut World<'a, '_>,
    ) -> Pouring<'a> {
        let rate = spec.rate.0.constant().and_then(Value::number);
        let mut timer = Timer::new(Phase::CREATE, id.0, 0);
        timer.set(world.now, &mut world.agenda);
        Pouring {
            id,
            inlet,
            spec,
            dice: Dice::new(id, "loose"),
            spots: world.stream(&[world.name(id), "loose", "at"]),
            next: None,
            rate: rate.unwrap_or(0.0),
            watcher: rate
                .is_none()
                .then(|| world.add_watcher(Watched::Rate(id), &spec.rate.0)),
            owed: (0.0, world.now),
            poured: (0, 0.0),
            is_spent: false,
            timer,
        }
    }

    pub fn set_rate(&mut self, rate: f64, world: &mut World) {
        self.accrue(world.now);
        self.rate = rate;
        self.timer.set(world.now, &mut world.agenda);
    }

    fn accrue(&mut self, now: Time) {
        let (owed, since) = self.owed;
        let grown = || (owed + self.rate * (now - since).seconds()).min(self.rate * CATCHING_UP);
        self.owed = (if self.rate.is_finite() { grown() } else { 0.0 }, now);
    }

    /// Makes the bodies that are due and have room.
    pub(super) fn pour(&mut self, world: &mut World) {
        self.timer.stop();
        while !self.is_spent && self.rate > 0.0 && world.stop.is_none() {
            self.accrue(world.now);
            let wait = Time::from_seconds(-self.owed.0 / self.rate);
            if wait > Time::ZERO {
                return self.timer.set(world.now + wait, &mut world.agenda);
            }
            let drawn = self
                .next
                .take()
                .map_or_else(|| self.dice.loose(self.inlet, self.spec, world), Ok);
            let Ok((mut body, color)) = drawn.map_err(|stop| world.halt(stop)) else {
                return;
            };
            let mass = body.matter.mass_of(&body.shape, body.pose.scale);
            let (limit, dose) = self.spec.limit.unwrap_or((f64::INFINITY, ir::Dose::Bodies));
            let poured = self.poured.1 + dose.of(mass);
            // Thousands of equal masses do not add up exactly.
            self.is_spent = poured > limit * (1.0 + 1e-9);
            if self.is_spent {
                break;
            }
            if !find_spot(&mut body, &self.inlet.opening, &mut self.spots, world) {
                self.next = Some((body, color));
                return world.note_no_room(self.id);
            }
            self.poured = (self.poured.0 + 1, poured);
            self.owed.0 -= self.spec.rate.1.of(mass);
            self.is_spent = nearly_equal(poured, limit);
            let freight = Freight::Loose {
                number: self.poured.0,
                shape: body.shape.clone(),
                color,
            };
            world.add_body(self.id, body, freight);
        }
        world.could_end();
    }

    /// Whether time alone will bring another body.
    pub fn has_more(&self, world: &World) -> bool {
        let may_start = self.rate == 0.0
            && self
                .watcher
                .is_some_and(|watcher| world.watchers.is_due(watcher));
        !self.is_spent && (self.timer.is_set() || may_start)
    }
}
