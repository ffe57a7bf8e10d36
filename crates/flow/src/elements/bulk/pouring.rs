//! The loose bodies of an inlet, at its rate and up to its limit.

use diorama_formula::random::Stream;
use diorama_ir::{self as ir, ElementId, Time, Value, nearly_equal};

use super::Payload;
use super::exchange::{add_body, note_no_room};
use super::new_body::{FieldStreams, find_spot};
use crate::bodies::NewBody;
use crate::kernel::event_queue::{Phase, Timer};
use crate::services::watchers::Watched;
use crate::world::World;

/// An inlet that has had no room makes up for at most so many seconds. That keeps its rate through
/// a brief crush, and brings no flood after a jam.
const CATCHING_UP: f64 = 1.0;

/// The stream of loose bodies from one inlet.
pub struct Pouring<'a> {
    id: ElementId,
    inlet: &'a ir::Inlet,
    spec: &'a ir::Pouring,
    streams: FieldStreams,
    spots: Stream,
    /// The body that waits for room. It is not drawn anew, or small ones would get ahead of large
    /// ones.
    next: Option<(NewBody, Option<[u8; 3]>)>,
    rate: f64,
    /// The watcher of a rate that is a formula.
    watcher: Option<u32>,
    /// What the rate has asked for by `owed_at`, less what has been poured. A body is due when it
    /// is not negative.
    owed: f64,
    owed_at: Time,
    /// What it has poured: in bodies, and in what the limit counts.
    poured_bodies: u64,
    poured: f64,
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
        timer.set(world.kernel.now, &mut world.kernel.events);
        Pouring {
            id,
            inlet,
            spec,
            streams: FieldStreams::new(id, "loose"),
            spots: world.kernel.stream(&[world.name(id), "loose", "at"]),
            next: None,
            rate: rate.unwrap_or(0.0),
            watcher: rate.is_none().then(|| {
                world
                    .watchers
                    .add(Watched::Setting(id, 0), &spec.rate.0, &mut world.kernel)
            }),
            owed: 0.0,
            owed_at: world.kernel.now,
            poured_bodies: 0,
            poured: 0.0,
            is_spent: false,
            timer,
        }
    }

    pub fn set_rate(&mut self, rate: f64, world: &mut World) {
        self.accrue(world.kernel.now);
        self.rate = rate;
        self.timer.set(world.kernel.now, &mut world.kernel.events);
    }

    fn accrue(&mut self, now: Time) {
        let grown = || {
            let asked = self.rate * (now - self.owed_at).seconds();
            (self.owed + asked).min(self.rate * CATCHING_UP)
        };
        self.owed = if self.rate.is_finite() { grown() } else { 0.0 };
        self.owed_at = now;
    }

    /// Makes the bodies that are due and have room.
    pub(super) fn pour(&mut self, world: &mut World) {
        self.timer.stop();
        while !self.is_spent && self.rate > 0.0 && world.kernel.stop.is_none() {
            self.accrue(world.kernel.now);
            let wait = Time::from_seconds(-self.owed / self.rate);
            if wait > Time::ZERO {
                return self
                    .timer
                    .set(world.kernel.now + wait, &mut world.kernel.events);
            }
            let drawn = self
                .next
                .take()
                .map_or_else(|| self.streams.loose(self.inlet, self.spec, world), Ok);
            let (mut body, color) = match drawn {
                Ok(drawn) => drawn,
                Err(stop) => return world.kernel.halt(stop),
            };
            let mass = body.matter.mass_of(&body.shape, body.pose.scale);
            let (limit, dose) = self.spec.limit.unwrap_or((f64::INFINITY, ir::Dose::Bodies));
            let poured = self.poured + dose.of(mass);
            // Thousands of equal masses do not add up exactly.
            self.is_spent = poured > limit * (1.0 + 1e-9);
            if self.is_spent {
                break;
            }
            if !find_spot(&mut body, &self.inlet.opening, &mut self.spots, world) {
                self.next = Some((body, color));
                return note_no_room(self.id, world);
            }
            self.poured_bodies += 1;
            self.poured = poured;
            self.owed -= self.spec.rate.1.of(mass);
            self.is_spent = nearly_equal(poured, limit);
            let payload = Payload::Loose {
                number: self.poured_bodies,
                shape: body.shape.clone(),
                color,
            };
            add_body(self.id, body, payload, world);
        }
        world.kernel.pause_if_open_ended();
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
