//! When the next thing happens on a belt.

use diorama_ir::{ElementId, Time};

use super::drive::{Bounds, Line, Reach};
use super::eye::Whereabouts;
use super::joint::Trail;
use super::{Belt, Cargo, DOWN, End, STOPPED};
use crate::agenda::{Alarm, Phase, Timer};
use crate::world::World;

pub struct Timers {
    /// A head reaches the end, or a mark of a sorter.
    pub arrival: Timer,
    /// There is room for a load that waits.
    pub entry: Timer,
    /// There is news for the belts that feed it.
    pub joint: Timer,
    /// A rigid belt's front catches up with a slower load on the next belt.
    contact: Timer,
}

impl Timers {
    pub const FIRST_EYE: u32 = 4;

    pub fn new(belt: ElementId) -> Timers {
        let [arrival, entry, joint, contact] =
            [0, 1, 2, 3].map(|slot| Timer::new(Phase::WORK, belt.0, slot));
        Timers {
            arrival,
            entry,
            joint,
            contact,
        }
    }
}

impl Belt<'_> {
    /// Sets the pace and all timers anew, after any change.
    pub(super) fn refresh(&mut self, world: &mut World) {
        let now = world.now;
        let rate = self.pace(world);
        if rate != self.drive.rate {
            self.note_leader(now);
            self.drive.set_rate(rate, now);
        }
        self.clock.switch(
            now,
            if self.stops.is_down() {
                DOWN
            } else {
                STOPPED * usize::from(rate == 0)
            },
        );
        world.set_wearing(self.id, 0, self.is_powered() && self.len() > 0);

        let ahead = self.ahead(now);
        let arrival = match &self.cargo {
            Cargo::Lane(_) if self.end != End::Clear => None,
            Cargo::Lane(lane) => lane
                .tail(0, &ahead)
                .zip(lane.get(0))
                .map(|(tail, front)| tail.time_to(self.length - front.length)),
            Cargo::Track(track) => track.next_due().map(|due| ahead.belt.time_to(due)),
        };
        self.timers
            .arrival
            .set(now + arrival.unwrap_or(Time::NEVER), &mut world.agenda);
        for eye in &mut self.eyes {
            let tail = match (eye.cover, &self.cargo) {
                (Some((_, Whereabouts::Number(number))), Cargo::Lane(lane)) => {
                    lane.tail((number - lane.departed) as usize, &ahead)
                }
                (Some((_, Whereabouts::Coordinate(coordinate))), _) => {
                    Some(Bounds::of(ahead.belt.shifted(coordinate)))
                }
                (Some(_), _) => self.joints.leader(now).map(Bounds::of),
                (None, _) => None,
            };
            eye.tail.set(
                now + tail.map_or(Time::NEVER, |tail| tail.time_past(eye.distance)),
                &mut world.agenda,
            );
            if let Cargo::Lane(lane) = &self.cargo {
                let place = eye.next.saturating_sub(lane.departed) as usize;
                let next = lane.tail(place, &ahead).zip(lane.get(place));
                let head = next.map_or(Time::NEVER, |(tail, rider)| {
                    tail.time_to(eye.distance - rider.length)
                });
                eye.head.set(now + head, &mut world.agenda);
            }
        }
        if self.joints.has_news(self.is_jammed()) {
            self.timers.joint.set(now, &mut world.agenda);
        }
    }

    /// A rigid belt that pushes against a slower load on the next belt goes at that load's pace.
    fn pace(&mut self, world: &mut World) -> Reach {
        self.timers.contact.stop();
        if !self.is_powered() || self.is_jammed() {
            return 0;
        }
        let slower = self
            .joints
            .leader(world.now)
            .filter(|leader| leader.rate < self.speed && self.is_rigid());
        let Some((leader, front)) = slower.zip(self.front()) else {
            return self.speed;
        };
        let position = self.drive.odometer(world.now) + front.coordinate + front.pitch;
        match (Line {
            position,
            rate: self.speed,
            slack: 0,
        })
        .time_to_meet(leader)
        {
            Time::ZERO => leader.rate,
            wait => {
                self.timers.contact.set(world.now + wait, &mut world.agenda);
                self.speed
            }
        }
    }

    /// Gives its news for the belts that feed it.
    pub fn ring(&mut self, alarm: Alarm, world: &mut World) -> Option<Vec<(ElementId, Trail)>> {
        let now = world.now;
        let agenda = &mut world.agenda;
        match alarm.slot() {
            0 if self.timers.arrival.rings(now, agenda) => self.arrive(world),
            1 if self.timers.entry.rings(now, agenda) => world.offer_room(self.id),
            2 if self.timers.joint.rings(now, agenda) => return Some(self.tell_feeders(world)),
            3 if self.timers.contact.rings(now, agenda) => {
                self.refresh(world);
                world.offer_room(self.id);
            }
            0..Timers::FIRST_EYE => {}
            slot => self.ring_eye((slot - Timers::FIRST_EYE) as usize, alarm.phase(), world),
        }
        None
    }

    fn arrive(&mut self, world: &mut World) {
        match &mut self.cargo {
            Cargo::Lane(lane) => {
                if let Some(front) = lane.get(0) {
                    self.end = End::Offering(front.load);
                    world.make_ready(self.id, front.load);
                }
            }
            Cargo::Track(track) => {
                let has_end_route = !world.plan.exits[self.id.index()].ordinary.is_empty();
                let Some((rider, mark)) =
                    track.keep_appointment(self.drive.odometer(world.now), has_end_route)
                else {
                    return;
                };
                for eye in &track.marks[mark].eyes {
                    self.eyes[*eye].cover(
                        rider.load,
                        Whereabouts::Coordinate(rider.coordinate),
                        world,
                    );
                }
                if mark + 1 == track.marks.len() && !self.spec.closed {
                    self.end = End::Offering(rider.load);
                }
                if track.marks[mark].divert.is_some() || mark + 1 == track.marks.len() {
                    world.loads[rider.load].ready = world.now;
                }
            }
        }
        world.wake(self.id);
        if self.is_rigid() {
            self.refresh(world);
        }
    }

    fn ring_eye(&mut self, number: usize, phase: Phase, world: &mut World) {
        let eye = &mut self.eyes[number];
        match (phase, &self.cargo) {
            (Phase::WORK, Cargo::Lane(lane)) if eye.head.rings(world.now, &mut world.agenda) => {
                let number = eye.next.max(lane.departed);
                eye.next = number + 1;
                if let Some(rider) = lane.get((number - lane.departed) as usize) {
                    eye.cover(rider.load, Whereabouts::Number(number), world);
                }
            }
            (Phase::PASS, _) if eye.tail.rings(world.now, &mut world.agenda) => eye.uncover(world),
            (Phase::EXPIRE, _) => return eye.end_delay(world),
            _ => return,
        }
        self.refresh(world);
    }
}
