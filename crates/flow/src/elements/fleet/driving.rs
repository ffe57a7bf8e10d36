//! How a vehicle drives a trip: section by section, taking the places that it needs on the way.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{Drive, Time};

use super::journey::Section;
use super::traffic::{Need, Spot, SpotRequest, VehicleId};
use super::vehicle::{Errand, Task, Vehicle};
use super::zones::ZoneSet;
use super::{ADMITTED, Berth, Fleet};
use crate::kernel::event_queue::{EventKey, Phase};
use crate::kernel::observers::TraceEvent;
use crate::world::World;

/// The metres by which a battery may fall short, so that rounding does not strand a vehicle that
/// just makes it.
const FLAT_MARGIN: f64 = 1e-6;
/// The metres within which a vehicle counts as having passed a node. Its time is rounded to ticks.
const PASSING_MARGIN: f64 = 1e-6;

impl Vehicle {
    pub(super) fn runs_flat_within(&self, metres: f64) -> bool {
        self.charge < metres - FLAT_MARGIN
    }

    /// The time that its motion over these metres takes, or until its battery is flat.
    #[inline]
    pub(super) fn time_to_drive(&mut self, metres: f64) -> Time {
        let seconds = if self.runs_flat_within(metres) {
            self.motion.seconds_to(self.charge)
        } else {
            self.motion.seconds()
        };
        let time = Time::from_seconds(seconds + self.remainder / 1e9);
        self.remainder = (self.remainder + (seconds * 1e9 - time.0 as f64)).clamp(-0.5, 0.5);
        time
    }

    #[inline]
    pub(super) fn count_driven(&mut self, metres: f64, errand: Errand) {
        self.charge -= metres;
        self.metres[usize::from(errand == Errand::Carry)] += metres;
    }
}

impl Fleet<'_> {
    /// Plans the way to a berth, and sets off from rest.
    pub(super) fn start_trip(
        &mut self,
        number: u32,
        errand: Errand,
        goal: Berth,
        world: &mut World,
    ) {
        if self.first_driver.is_some() {
            return self.start_course(number, errand, goal.node(), world);
        }
        let spec = self.spec;
        let is_loaded = errand == Errand::Carry;
        let pace = match &spec.drive {
            Drive::Crane(crane) => {
                return self.start_travel(number, errand, goal, crane.axes(is_loaded), world);
            }
            Drive::Paths { loaded, .. } if is_loaded => loaded,
            Drive::Paths { empty, .. } => empty,
        };
        let vehicle = &mut self.vehicles[number as usize];
        let roads = &world.plan.roads;
        let ways = roads.ways_to(goal.node(), pace);
        let here = Berth::Node(vehicle.node);
        if ways.millimetres(vehicle.node).is_none() {
            return self.halt_for_lack_of_way(number, goal, world);
        }
        let journey = &mut vehicle.journey;
        journey.clear();
        journey.heading = vehicle.heading;
        journey.extend(vehicle.node, &ways, vehicle.charge, errand, pace, world);
        journey.arrange(pace.acceleration);
        vehicle.motion.exit = 0.0;
        if here != goal {
            self.note_end_of_trip(number, TraceEvent::Depart, here, world);
        }
        self.go_on(number, errand, world);
    }

    #[cold]
    pub(super) fn halt_for_lack_of_way(&self, number: u32, goal: Berth, world: &mut World) {
        let here = Berth::Node(self.vehicles[number as usize].node);
        let [here, goal] = [here, goal].map(|berth| world.name(berth.element(world.plan)));
        let name = self.name_of(number, world);
        let mut message = format!("`{name}` has no way from `{here}` to `{goal}`");
        if self.first_driver.is_some() {
            message += " and on to its home that keeps clear of the homes of others";
        }
        let span = world.plan.element(self.id).span;
        world
            .kernel
            .halt(Diagnostic::error(Code::Unreachable, message).label(span, ""));
    }

    /// Notes that a vehicle departs from a berth, or arrives there.
    pub(super) fn note_end_of_trip(
        &mut self,
        number: u32,
        event: TraceEvent,
        berth: Berth,
        world: &mut World,
    ) {
        let is_under_way = event == TraceEvent::Depart;
        let vehicle = &mut self.vehicles[number as usize];
        if std::mem::replace(&mut vehicle.is_under_way, is_under_way) != is_under_way
            && world.kernel.observers.trace.is_some()
        {
            let place = berth.element(world.plan);
            world.kernel.trace_vehicle(place, event, (self.id, number));
        }
    }

    /// Counts the nodes that its vehicles have passed inside the sections that they are on.
    pub fn count_passes(&mut self, world: &mut World) {
        let segments = &world.plan.roads.network.segments;
        for vehicle in &mut self.vehicles {
            let Some(section) = vehicle.journey.sections.last() else {
                continue;
            };
            if !vehicle.is_between_nodes() {
                continue;
            }
            let driven = vehicle.metres_into_section(world.kernel.now);
            let mut metres = vehicle.metres_before_section + driven + PASSING_MARGIN;
            for index in section.inner() {
                let step = vehicle.journey.inner_steps[index];
                metres -= segments[step.segment as usize].metres;
                if metres >= 0.0 && index >= vehicle.journey.counted {
                    world.traffic.passes.count(step);
                    vehicle.journey.counted = index + 1;
                }
            }
        }
    }

    /// Goes on from a node at which the vehicle has a place.
    pub(super) fn go_on(&mut self, number: u32, errand: Errand, world: &mut World) {
        if let Some(driver) = self.driver(number) {
            return self.steer(number, driver, errand, world);
        }
        let vehicle = &self.vehicles[number as usize];
        let Some(need) = vehicle.journey.first_need(vehicle.node, world) else {
            if vehicle.tour.is_some() {
                return self.continue_tour(number, world);
            }
            if self.is_on_round(errand) {
                return self.reach_on_round(number, world);
            }
            let goal = Berth::Node(vehicle.node);
            self.note_end_of_trip(number, TraceEvent::Arrive, goal, world);
            return self.reach_goal(number, errand, world);
        };
        let may_go_on = vehicle.stops.may_go_on();
        if self.turns && self.starts_turn(number, errand, world) {
            return;
        }
        if !may_go_on {
            world.traffic.set_stopped((self.id, number), true);
            if need.is_nothing() {
                return self.set_task(number, Task::Pausing(errand), None, world);
            }
        }
        if self.gets_places(number, errand, need, world) {
            self.leave_node(number, errand, world);
        }
    }

    /// Takes the places that the vehicle needs, or has it queue for them.
    fn gets_places(&mut self, number: u32, errand: Errand, need: Need, world: &mut World) -> bool {
        if need.is_nothing()
            || world
                .traffic
                .enter(need, (self.id, number), world.kernel.now)
        {
            return true;
        }
        self.set_task(
            number,
            Task::Queuing {
                errand,
                need,
                since: world.kernel.now,
            },
            None,
            world,
        );
        false
    }

    #[inline]
    pub(super) fn give_up_places(
        &self,
        number: u32,
        spot: Option<Spot>,
        zones: ZoneSet,
        world: &mut World,
    ) {
        let places = Need {
            request: spot.map(SpotRequest::only),
            zones,
            is_arrival: false,
        };
        if !places.is_nothing() {
            world
                .traffic
                .leave(places, (self.id, number), world.kernel.now);
            admit_to(places, world);
        }
    }

    /// Goes on with a vehicle that is up and on shift again. Places that came free meanwhile go to
    /// those that have waited longest.
    pub(super) fn resume(&mut self, number: u32, world: &mut World) {
        match self.vehicles[number as usize].task {
            Task::Pausing(errand) => self.go_on(number, errand, world),
            Task::Queuing { need, .. } => admit_to(need, world),
            _ => {}
        }
    }

    /// Goes on with a vehicle that has got the places that it queued for. If it had to stand, it
    /// starts from rest.
    pub(super) fn admit(&mut self, number: u32, world: &mut World) {
        if let Some(driver) = self.driver(number) {
            return self.take_turn(number, driver, world);
        }
        let vehicle = &mut self.vehicles[number as usize];
        let Task::Queuing { errand, .. } = vehicle.task else {
            return;
        };
        vehicle.motion.exit = vehicle.speed(world.kernel.now);
        if vehicle.queues_at_node() {
            self.leave_node(number, errand, world);
        } else {
            self.pull_in(number, errand, world);
        }
    }

    fn leave_node(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &self.vehicles[number as usize];
        let traffic = &world.traffic;
        let zones = match vehicle.journey.sections.last() {
            Some(next) if !traffic.zones.is_empty() => {
                let segment = vehicle.journey.first_segment(next);
                traffic.zones.border(segment, vehicle.node).of_node
            }
            _ => ZoneSet::NONE,
        };
        self.give_up_places(number, traffic.node(vehicle.node), zones, world);
        self.drive(number, errand, world);
    }

    /// Starts the next section, up to its end or to the moment at which something else happens.
    pub(super) fn drive(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let Some(section) = vehicle.journey.sections.last() else {
            return;
        };
        vehicle.motion = section.profile(vehicle.motion.exit, self.acceleration);
        let metres = section.metres;
        let runs_flat = vehicle.runs_flat_within(metres);
        let mut time = vehicle.time_to_drive(metres);
        if let Some(acceleration) = self
            .acceleration
            .filter(|_| errand == Errand::Home && !runs_flat)
        {
            let look =
                Time::from_seconds(vehicle.motion.seconds_to_last_stop(metres, acceleration));
            if Time::ZERO < look && look < time {
                vehicle.after_look = Some(time - look);
                time = look;
            }
        }
        if self.is_on_round(errand) && !runs_flat {
            time = self.time_to_look_ahead(number, time);
        }
        self.set_task(number, Task::Driving(errand), Some(time), world);
    }

    /// Goes on when the time of a section is over.
    pub(super) fn end_drive(&mut self, number: u32, errand: Errand, world: &mut World) {
        if let Some(driver) = self.driver(number) {
            return self.end_hop(number, driver, errand, world);
        }
        let vehicle = &mut self.vehicles[number as usize];
        if vehicle.after_look.is_some() {
            return match errand {
                Errand::Home => self.set_task(number, Task::Looking, None, world),
                _ => self.look_ahead(number, errand, world),
            };
        }
        let Some(section) = vehicle.journey.sections.last() else {
            return self.end_travel(number, errand, world);
        };
        let inner = section.inner();
        let Section {
            end,
            segment,
            metres,
            need,
            ..
        } = *section;
        if vehicle.runs_flat_within(metres) {
            return self.run_flat(number, end, world);
        }
        let journey = &mut vehicle.journey;
        for index in journey.counted.max(inner.start)..inner.end {
            world.traffic.passes.count(journey.inner_steps[index]);
        }
        vehicle.count_driven(metres, errand);
        let has_place = need.is_some_and(|need| need.far_node.is_some());
        let node = world.traffic.node(end).filter(|_| !has_place);
        let need = Need {
            request: node.map(SpotRequest::only),
            zones: world.traffic.zones.border(segment, end).of_node,
            is_arrival: true,
        };
        if self.gets_places(number, errand, need, world) {
            self.pull_in(number, errand, world);
        }
    }

    /// Ends a section at its node, and gives up the places that the node is outside of.
    fn pull_in(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let Some(section) = vehicle.journey.sections.pop() else {
            return;
        };
        world.traffic.passes.count(section.last_step());
        if self.turns {
            vehicle.face_end_of(&section, &world.plan.roads.network);
        }
        vehicle.node = section.end;
        vehicle.came_by = section.segment;
        vehicle.metres_before_section = 0.0;
        let is_passing_homeward = errand == Errand::Home && !vehicle.journey.sections.is_empty();
        let is_outside = || world.plan.roads.stretches.around(section.end).is_none();
        let stretch = section.need.filter(|_| is_outside()).map(|need| need.spot);
        let border = world.traffic.zones.border(section.segment, section.end);
        self.give_up_places(number, stretch, border.of_segment, world);
        if is_passing_homeward {
            self.set_task(number, Task::Looking, None, world);
        } else {
            self.go_on(number, errand, world);
        }
    }

    #[cold]
    pub(super) fn run_flat(&self, number: u32, next: u32, world: &mut World) {
        let vehicle = &self.vehicles[number as usize];
        let [from, to] = [vehicle.node, next]
            .map(|node| world.name(world.plan.roads.network.nodes[node as usize].element));
        let name = self.name_of(number, world);
        let past =
            ((vehicle.metres_before_section + vehicle.charge.max(0.0)) * 100.0).round() / 100.0;
        let message = format!(
            "the battery of `{name}` runs flat {past} m past `{from}`, on the way to `{to}`"
        );
        let stop =
            Diagnostic::error(Code::Battery, message).label(world.plan.element(self.id).span, "");
        world.kernel.halt(stop.help(
            "raise `charge_below` so that the rest covers a delivery and the way to the charger, or raise `range`",
        ));
    }
}

/// Gives those of these places that are free to the vehicles that queue for them.
fn admit_to(places: Need, world: &mut World) {
    while let Some(next) = world.traffic.admit_next(places, world.kernel.now) {
        announce_admission(next, world);
    }
}

pub(super) fn announce_admission((fleet, number): VehicleId, world: &mut World) {
    world.kernel.events.schedule(
        world.kernel.now,
        EventKey::new(Phase::WORK, fleet.0, ADMITTED | number),
    );
}
