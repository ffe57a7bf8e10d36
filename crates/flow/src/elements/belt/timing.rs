//! When the next thing happens on a belt.

use diorama_ir::{ElementId, Time};

use super::drive::{Bounds, FineLength, Line};
use super::joint::JointNews;
use super::photo_eye::{Approach, CoverPosition};
use super::{Belt, Cargo, DOWN, End, STOPPED};
use crate::kernel::event_queue::{EventKey, Phase, Timer};
use crate::world::World;

/// A belt's own timers, whose slots are 0 to 3 in this order.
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
    /// The slot of the first photo-eye's timers.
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
        let now = world.kernel.now;
        let rate = self.target_rate(world);
        if rate != self.drive.rate {
            self.note_leader(now);
            self.drive.set_rate(rate, now);
        }
        let state = if self.stops.is_down() {
            DOWN
        } else if rate == 0 {
            STOPPED
        } else {
            0
        };
        self.clock.switch(now, state);
        world.failures.set_busy(
            self.id,
            0,
            self.is_powered() && self.len() > 0,
            &mut world.kernel,
        );

        let ahead = self.ahead(now);
        let arrival = match &self.cargo {
            Cargo::Lane(_) if self.end != End::Clear => None,
            Cargo::Lane(lane) => lane
                .tail(0, &ahead)
                .zip(lane.get(0))
                .map(|(tail, front)| tail.time_to(self.length - front.length)),
            Cargo::Track(track) => track.next_due().map(|due| ahead.belt.time_to(due)),
        };
        self.timers.arrival.set(
            now + arrival.unwrap_or(Time::NEVER),
            &mut world.kernel.events,
        );
        for eye in &mut self.eyes {
            let tail = match (eye.cover, &self.cargo) {
                (Some((_, CoverPosition::Number(number))), Cargo::Lane(lane)) => {
                    lane.tail((number - lane.departed) as usize, &ahead)
                }
                (Some((_, CoverPosition::Coordinate(coordinate))), _) => {
                    Some(Bounds::of(ahead.belt.shifted(coordinate)))
                }
                (Some(_), _) => self.joints.leader(now).map(Bounds::of),
                (None, _) => None,
            };
            eye.tail.set(
                now + tail.map_or(Time::NEVER, |tail| tail.time_past(eye.distance)),
                &mut world.kernel.events,
            );
            if let Cargo::Lane(lane) = &self.cargo {
                let index = eye.next.saturating_sub(lane.departed) as usize;
                let next = lane.tail(index, &ahead).zip(lane.get(index));
                let head = next.map_or(Time::NEVER, |(tail, rider)| {
                    tail.time_to(eye.distance - rider.length)
                });
                eye.head.set(now + head, &mut world.kernel.events);
            }
        }
        if self.joints.has_news(self.is_jammed()) {
            self.timers.joint.set(now, &mut world.kernel.events);
        }
    }

    /// A rigid belt that pushes against a slower load on the next belt goes at that load's pace.
    fn target_rate(&mut self, world: &mut World) -> FineLength {
        self.timers.contact.stop();
        if !self.is_powered() || self.is_jammed() {
            return 0;
        }
        let slower = self
            .joints
            .leader(world.kernel.now)
            .filter(|leader| leader.rate < self.speed && self.is_rigid());
        let Some((leader, front)) = slower.zip(self.front()) else {
            return self.speed;
        };
        let position = self.drive.odometer(world.kernel.now) + front.coordinate + front.pitch;
        let own = Line {
            position,
            rate: self.speed,
            slack: 0,
        };
        match own.time_to_meet(leader) {
            Time::ZERO => leader.rate,
            wait => {
                self.timers
                    .contact
                    .set(world.kernel.now + wait, &mut world.kernel.events);
                self.speed
            }
        }
    }

    /// Handles an event of the belt or of one of its eyes, and gives its news for the belts that
    /// feed it.
    pub(super) fn on_timer(
        &mut self,
        event: EventKey,
        world: &mut World,
    ) -> Option<Vec<(ElementId, JointNews)>> {
        let now = world.kernel.now;
        let events = &mut world.kernel.events;
        match event.slot() {
            0 if self.timers.arrival.fires(now, events) => self.arrive(world),
            1 if self.timers.entry.fires(now, events) => world.offer_room(self.id),
            2 if self.timers.joint.fires(now, events) => return Some(self.tell_feeders(world)),
            3 if self.timers.contact.fires(now, events) => {
                self.refresh(world);
                world.offer_room(self.id);
            }
            0..Timers::FIRST_EYE => {}
            slot => self.on_eye_event((slot - Timers::FIRST_EYE) as usize, event.phase(), world),
        }
        None
    }

    /// Handles a head that has reached the end, or a mark of a sorter.
    fn arrive(&mut self, world: &mut World) {
        match &mut self.cargo {
            Cargo::Lane(lane) => {
                if let Some(front) = lane.get(0) {
                    self.end = End::Offering(front.load);
                    world.kernel.make_ready(self.id, front.load);
                }
            }
            Cargo::Track(track) => {
                let Some(arrival) = track.take_next_arrival() else {
                    return;
                };
                let load = arrival.rider.load;
                let mark = &track.marks.all[arrival.mark];
                let position = CoverPosition::Coordinate(track.coordinate_on_lap(&arrival));
                for eye in &mark.eyes {
                    self.eyes[*eye].expect(load, position, Approach::HeadFirst, world);
                }
                let is_end = track.marks.is_end(arrival.mark);
                if is_end && !self.spec.closed {
                    self.end = End::Offering(load);
                }
                if mark.divert.is_some() || is_end {
                    world.kernel.loads[load].ready = world.kernel.now;
                }
                let itinerary = self.itineraries.of(load, &world.kernel);
                let odometer = self.drive.odometer(world.kernel.now);
                let has_end_route = !world.plan.exits[self.id.index()].ordinary.is_empty();
                track.go_on(arrival, itinerary, odometer, has_end_route);
            }
        }
        world.wake(self.id);
        if self.is_rigid() {
            self.refresh(world);
        }
    }

    fn on_eye_event(&mut self, number: usize, phase: Phase, world: &mut World) {
        let eye = &mut self.eyes[number];
        match (phase, &self.cargo) {
            (Phase::WORK, Cargo::Lane(lane))
                if eye.head.fires(world.kernel.now, &mut world.kernel.events) =>
            {
                let number = eye.next.max(lane.departed);
                eye.next = number + 1;
                if let Some(rider) = lane.get((number - lane.departed) as usize) {
                    eye.cover(rider.load, CoverPosition::Number(number), world);
                }
            }
            (Phase::WORK, Cargo::Track(_))
                if eye.head.fires(world.kernel.now, &mut world.kernel.events) =>
            {
                eye.see_expected(world)
            }
            (Phase::PASS, _) if eye.tail.fires(world.kernel.now, &mut world.kernel.events) => {
                eye.uncover(world);
                // A rule may have opened a route to the load, whose head may be at a way out.
                if world.plan.listeners.hears(eye.id) {
                    world.wake(self.id);
                    if let Some(next) = self.joints.next {
                        world.wake(next);
                    }
                }
            }
            (Phase::EXPIRE, _) => return eye.end_delay(world),
            _ => return,
        }
        self.refresh(world);
    }
}
