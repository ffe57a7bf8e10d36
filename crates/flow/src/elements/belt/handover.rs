//! How loads get on a belt and off it.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{ElementId, LoadId, Spacing, Time};

use super::drive::{Bounds, FineLength, Line, fine_length};
use super::photo_eye::{Approach, CoverPosition};
use super::{AT_END, Belt, Cargo, End, Rider};
use crate::elements::protocol::{Receiver, Reservation, Sender};
use crate::kernel::link::LinkId;
use crate::observe::snapshot::LoadPosition;
use crate::plan::Link;
use crate::transfer::offer::Offer;
use crate::world::World;

impl Receiver for Belt<'_> {
    fn can_take(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        // A vehicle waits at the belt, and reserves nothing.
        link.calls_vehicle() || !self.is_jammed() && self.has_room(load, link, world)
    }

    fn can_take_back(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        self.len() == 1 && self.spec.cells.is_none() || self.has_room(load, link, world)
    }

    fn reserve(&mut self, _: &Link, _: Reservation) {}

    fn take(&mut self, load: LoadId, link: LinkId, world: &mut World) {
        let link = world.plan.link(link);
        world.enter(self.id, load);
        let mut rider = self.newcomer(load, link, world);
        let belt = self.drive.line(0, world.kernel.now);
        let tail = if self.spec.closed {
            0
        } else {
            rider.coordinate
        };
        if rider.length + tail > self.length {
            self.refuse_length(load, world);
        }
        self.feeding += rider.pitch as f64 / self.speed.max(1) as f64;
        let crossing = world.crossing.take();
        let overrun = crossing.map_or(0, |crossing| {
            crossing.overrun.clamp(-belt.slack, belt.slack)
        });
        let closest = self
            .obstacle(rider.coordinate, world.kernel.now)
            .exact_position()
            - rider.pitch;
        let is_on_heels =
            (closest - rider.coordinate - overrun).abs() <= belt.slack && crossing.is_none();
        let tail = if let Some(cell) = self.next_free_cell(rider.coordinate, world.kernel.now) {
            if matches!(self.spec.spacing, Spacing::Pitch(pitch) if rider.length > fine_length(pitch))
            {
                self.refuse_length(load, world);
            }
            cell.position
        } else if is_on_heels {
            closest
        } else {
            rider.coordinate + overrun
        };
        rider.coordinate = tail - belt.position;
        if link.route.joins_at.is_none() {
            self.joints.note_entry(crossing, rider);
        }
        match &mut self.cargo {
            Cargo::Lane(lane) => lane.push(rider),
            Cargo::Track(track) => {
                world.kernel.make_ready(self.id, load);
                // An eye that is under the load as it is set down sees it at once.
                let tail = belt.position + rider.coordinate;
                let lap = if self.spec.closed { self.length } else { 0 };
                for eye in &mut self.eyes {
                    let lap = if eye.distance + belt.slack < tail {
                        lap
                    } else {
                        0
                    };
                    if (tail - belt.slack..tail + rider.length - belt.slack)
                        .contains(&(eye.distance + lap))
                    {
                        let position = CoverPosition::Coordinate(rider.coordinate - lap);
                        eye.expect(load, position, Approach::SetDown, world);
                    }
                }
                track.board(rider, belt, self.itineraries.of(load, &world.kernel));
            }
        }
        self.refresh(world);
    }

    fn is_full(&self, _: &World) -> bool {
        false
    }

    fn is_shut_to(&mut self, load: LoadId, link: &Link, _: ElementId, world: &mut World) -> bool {
        !link.calls_vehicle() && (self.is_switched_off() || self.is_full_for(load, link, world))
    }
}

impl<'a> Sender<'a> for Belt<'a> {
    fn offer(&mut self, index: usize, world: &mut World) -> Option<Offer> {
        self.nth_offer(index, world)
    }

    fn withdraw(&mut self, offer: Offer, _: &mut World) -> u32 {
        if self.end == End::Offering(offer.load) {
            self.end = End::Withdrawn;
        }
        offer.spot
    }

    fn release(&mut self, load: LoadId, spot: u32, link: LinkId, world: &mut World<'a, '_>) {
        let link = world.plan.link(link);
        let front = self
            .front()
            .filter(|front| front.load == load && self.end == End::Withdrawn);
        let mut runs_on = false;
        if let Some(front) = front {
            let ahead = self.ahead(world.kernel.now);
            let stop = self.length - front.length;
            let lines = match &self.cargo {
                Cargo::Lane(lane) => lane.tail(0, &ahead),
                Cargo::Track(_) => None,
            };
            // One that has only just arrived goes on from where it exactly is, not from the end.
            let free = lines.map_or(ahead.belt.position + front.coordinate, |lines| {
                lines.0[0].position.min(lines.0[1].position)
            });
            let overrun = if (free - stop).abs() <= ahead.belt.slack {
                free - stop
            } else {
                0
            };
            self.departed_tail = stop + overrun - ahead.belt.position;
            self.end = End::Clear;
            runs_on = spot == AT_END && self.hand_on(link, overrun, world);
        }
        match &mut self.cargo {
            Cargo::Lane(lane) => lane.pop(),
            Cargo::Track(track) => {
                track.remove(load);
                self.joints.note_removal(load);
                world.wake(self.id);
            }
        }
        if runs_on {
            for eye in self.eyes.iter_mut().filter(|eye| eye.is_covered_by(load)) {
                eye.cover = Some((load, CoverPosition::Departed));
            }
        } else {
            self.lift_from_eyes(load, world);
        }
        world.leave(self.id, load);
        world
            .failures
            .end_work(self.id, 0, Some(load), &mut world.kernel);
        self.refresh(world);
        world.offer_room(self.id);
    }

    fn position_of_withdrawn(&self, _: u32) -> Option<LoadPosition> {
        None
    }
}

impl Belt<'_> {
    /// Uncovers the eyes that a load covers, as it is taken off.
    pub fn lift_from_eyes(&mut self, load: LoadId, world: &mut World) {
        for eye in self.eyes.iter_mut().filter(|eye| eye.is_covered_by(load)) {
            eye.tail.stop();
            eye.uncover(world);
        }
    }

    /// A load as it would get on, with the position of its tail in place of a coordinate.
    fn newcomer(&self, load: LoadId, link: &Link, world: &World) -> Rider {
        let length = fine_length(
            world.plan.model.load_types[world.kernel.loads[load].load_type.index()].length,
        );
        let pitch = match self.spec.spacing {
            Spacing::Gap(gap) => length + fine_length(gap),
            Spacing::Pitch(pitch) => fine_length(pitch).max(length),
        };
        let coordinate = link
            .route
            .joins_at
            .map_or(if self.spec.inline { -length } else { 0 }, fine_length);
        Rider {
            load,
            coordinate,
            length,
            pitch,
        }
    }

    fn obstacle(&self, tail: FineLength, now: Time) -> Bounds {
        match &self.cargo {
            Cargo::Lane(lane) => lane.last_tail(&self.ahead(now)),
            Cargo::Track(track) => track.obstacle(tail, &self.ahead(now)),
        }
    }

    /// The tail of the free cell that is at this distance or comes there next, if there is one.
    fn next_free_cell(&mut self, distance: FineLength, now: Time) -> Option<Line> {
        let Cargo::Track(track) = &mut self.cargo else {
            return None;
        };
        let cells = track.cells.as_mut()?;
        cells.next_free(distance, self.drive.line(0, now))
    }

    fn time_to_room(&self, load: LoadId, link: &Link, world: &World) -> Time {
        let Rider {
            coordinate: tail,
            pitch,
            ..
        } = self.newcomer(load, link, world);
        self.obstacle(tail, world.kernel.now).time_to(tail + pitch)
    }

    fn has_room(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        if !(self.is_powered() && self.stops.is_available()) {
            return false;
        }
        let wait = if self.spec.cells.is_some() {
            let distance = link.route.joins_at.map_or(0, fine_length);
            self.next_free_cell(distance, world.kernel.now)
                .map_or(Time::NEVER, |cell| cell.time_to(distance))
        } else {
            self.time_to_room(load, link, world)
        };
        if wait > Time::ZERO {
            self.timers
                .entry
                .set_if_sooner(world.kernel.now + wait, &mut world.kernel.events);
        }
        wait == Time::ZERO
    }

    #[cold]
    fn refuse_length(&self, load: LoadId, world: &mut World) {
        let belt = world.plan.element(self.id);
        let load_type = &world.plan.model.load_types[world.kernel.loads[load].load_type.index()];
        let message = format!(
            "a {} is too long for the belt `{}`",
            load_type.name, belt.name
        );
        let help = match self.spec.cells {
            Some(_) => "make its `pitch` as long as the load",
            None => "lengthen the belt",
        };
        world.kernel.halt(
            Diagnostic::error(Code::LoadTooLongInRun, message)
                .label(belt.span, "")
                .help(help),
        );
    }

    /// Whether it has no room for this load until one leaves, or until the belt that holds it back
    /// runs.
    fn is_full_for(&self, load: LoadId, link: &Link, world: &World) -> bool {
        match &self.cargo {
            Cargo::Track(track) if self.spec.closed => {
                track.is_full_for(self.newcomer(load, link, world).pitch, self.drive.slack)
            }
            _ => {
                self.is_powered()
                    && (self.is_jammed() || self.time_to_room(load, link, world) == Time::NEVER)
            }
        }
    }
}
