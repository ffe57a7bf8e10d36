//! How a vehicle drives a trip: section by section, taking the places that it needs on the way.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{ElementId, Time};

use super::journey::{self, Motion, Section};
use super::traffic::{Spot, SpotRequest, VehicleId};
use super::vehicle::{Errand, Task};
use super::{ADMITTED, Fleet};
use crate::kernel::event_queue::{EventKey, Phase};
use crate::world::World;

/// The metres by which a battery may fall short, so that rounding does not strand a vehicle that
/// just makes it.
const FLAT_MARGIN: f64 = 1e-6;

impl Fleet<'_> {
    /// Plans the shortest way to a node, and sets off from rest.
    pub(super) fn start_trip(
        &mut self,
        number: u32,
        errand: Errand,
        goal: ElementId,
        world: &mut World,
    ) {
        let vehicle = &mut self.vehicles[number as usize];
        let roads = &world.plan.roads;
        let ways = roads.shortest_paths_to(roads.network.number(goal));
        if ways.millimetres(vehicle.node).is_none() {
            let here = world.name(roads.network.nodes[vehicle.node as usize].element);
            let message = format!(
                "`{}` has no way from `{here}` to `{}`",
                self.name_of(number, world),
                world.name(goal)
            );
            return world.kernel.halt(
                Diagnostic::error(Code::Unreachable, message)
                    .label(world.plan.element(self.id).span, ""),
            );
        }
        vehicle.sections = journey::sections(
            vehicle.node,
            &ways,
            vehicle.charge,
            errand,
            self.spec,
            world,
        );
        journey::arrange(&mut vehicle.sections, self.spec.acceleration);
        vehicle.motion.exit = 0.0;
        self.go_on(number, errand, world);
    }

    /// Goes on from a node at which the vehicle has a place.
    pub(super) fn go_on(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &self.vehicles[number as usize];
        let Some(next) = vehicle.sections.last() else {
            return self.reach_goal(number, errand, world);
        };
        let need = next
            .need
            .filter(|_| world.plan.roads.stretches.around(vehicle.node).is_none());
        if !vehicle.stops.may_go_on() {
            world.traffic.set_stopped((self.id, number), true);
            if need.is_none() {
                return self.set_task(number, Task::Pausing(errand), None, world);
            }
        }
        if self.gets_places(number, errand, need, world) {
            self.leave_node(number, errand, world);
        }
    }

    /// Takes the places that the vehicle needs, or has it queue for them.
    fn gets_places(
        &mut self,
        number: u32,
        errand: Errand,
        need: Option<SpotRequest>,
        world: &mut World,
    ) -> bool {
        let Some(need) = need else {
            return true;
        };
        if world.traffic.enter(need, (self.id, number)) {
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

    fn give_up_place(&self, number: u32, spot: Option<Spot>, world: &mut World) {
        if let Some(next) = spot.and_then(|spot| world.traffic.leave(spot, (self.id, number))) {
            announce_admission(next, world);
        }
    }

    /// Goes on with a vehicle that is up and on shift again. Places that came free meanwhile go to
    /// those that have waited longest.
    pub(super) fn resume(&mut self, number: u32, world: &mut World) {
        match self.vehicles[number as usize].task {
            Task::Pausing(errand) => self.go_on(number, errand, world),
            Task::Queuing { need, .. } => {
                for spot in need.far_node.into_iter().chain([need.spot]) {
                    while let Some(next) = world.traffic.admit_next(spot) {
                        announce_admission(next, world);
                    }
                }
            }
            _ => {}
        }
    }

    /// Goes on with a vehicle that has got the places that it queued for. If it had to stand, it
    /// starts from rest.
    pub(super) fn admit(&mut self, number: u32, world: &mut World) {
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
        self.give_up_place(
            number,
            world.traffic.node(self.vehicles[number as usize].node),
            world,
        );
        self.drive(number, errand, world);
    }

    /// Starts the next section, up to its end or to the moment at which something else happens.
    pub(super) fn drive(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let Some(section) = vehicle.sections.last() else {
            return;
        };
        vehicle.motion = Motion::new(section, vehicle.motion.exit, self.spec.acceleration);
        let runs_flat = vehicle.charge < section.metres - FLAT_MARGIN;
        let seconds = if runs_flat {
            vehicle.motion.seconds_to(vehicle.charge)
        } else {
            vehicle.motion.seconds()
        };
        let mut time = Time::from_seconds(seconds + vehicle.remainder / 1e9);
        vehicle.remainder = (vehicle.remainder + (seconds * 1e9 - time.0 as f64)).clamp(-0.5, 0.5);
        if let Some(acceleration) = self
            .spec
            .acceleration
            .filter(|_| errand == Errand::Home && !runs_flat)
        {
            let look = Time::from_seconds(
                vehicle
                    .motion
                    .seconds_to_last_stop(section.metres, acceleration),
            );
            if Time::ZERO < look && look < time {
                vehicle.after_look = Some(time - look);
                time = look;
            }
        }
        self.set_task(number, Task::Driving(errand), Some(time), world);
    }

    /// Goes on when the time of a section is over.
    pub(super) fn end_drive(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        if vehicle.after_look.is_some() {
            return self.set_task(number, Task::Looking, None, world);
        }
        let Some(&Section {
            end, metres, need, ..
        }) = vehicle.sections.last()
        else {
            return;
        };
        if vehicle.charge < metres - FLAT_MARGIN {
            return self.run_flat(number, end, world);
        }
        vehicle.charge -= metres;
        vehicle.metres[usize::from(errand == Errand::Carry)] += metres;
        let has_place = need.is_some_and(|need| need.far_node.is_some());
        let node = world.traffic.node(end).filter(|_| !has_place);
        if self.gets_places(number, errand, node.map(SpotRequest::only), world) {
            self.pull_in(number, errand, world);
        }
    }

    /// Ends a section at its node, and gives up the place on its stretch.
    fn pull_in(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let Some(section) = vehicle.sections.pop() else {
            return;
        };
        vehicle.node = section.end;
        vehicle.came_by = section.segment;
        vehicle.metres_before_section = 0.0;
        let is_passing_homeward = errand == Errand::Home && !vehicle.sections.is_empty();
        if world.plan.roads.stretches.around(section.end).is_none() {
            self.give_up_place(number, section.need.map(|need| need.spot), world);
        }
        if is_passing_homeward {
            self.set_task(number, Task::Looking, None, world);
        } else {
            self.go_on(number, errand, world);
        }
    }

    #[cold]
    fn run_flat(&self, number: u32, next: u32, world: &mut World) {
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

fn announce_admission((fleet, number): VehicleId, world: &mut World) {
    world.kernel.events.schedule(
        world.kernel.now,
        EventKey::new(Phase::WORK, fleet.0, ADMITTED | number),
    );
}
