//! How a vehicle on its way home takes a call.
//!
//! It looks for one at each node, and with an acceleration also at the last moment at which it can
//! stop at the next.

use diorama_ir::{Pace, ShortestPaths};

use super::journey::{Journey, Section};
use super::vehicle::{Errand, Task};
use super::{Berth, Fleet};
use crate::world::World;

/// A way from where a vehicle is to a load that has called.
pub(super) struct Diversion {
    pub journey: Journey,
    pub millimetres: u32,
}

/// The metres per second by which a vehicle may be too fast for a turn, so that rounding does not
/// rule out one that looks at the last moment.
const SPEED_MARGIN: f64 = 1e-6;

impl Fleet<'_> {
    /// The way that leaves the way home at the first node where the vehicle can brake for the turn,
    /// or need not turn.
    pub(super) fn diversion(
        &self,
        number: u32,
        ways: &ShortestPaths,
        pace: &Pace,
        world: &World,
    ) -> Option<Diversion> {
        let vehicle = &self.vehicles[number as usize];
        let speed = vehicle.speed(world.kernel.now);
        let mut ahead = vehicle.journey.sections.iter().rev().copied();
        let mut kept: Vec<Section> = Vec::new();
        if vehicle.is_between_nodes() {
            let section = ahead.next()?;
            let left = section.metres - vehicle.metres_into_section(world.kernel.now);
            kept.push(section.shortened_to(left));
        }
        loop {
            let (node, came_by) = kept.last().map_or((vehicle.node, vehicle.came_by), |last| {
                (last.end, last.segment)
            });
            let turns = ways.segment(node) == Some(came_by);
            if let Some(millimetres) = ways
                .millimetres(node)
                .filter(|_| !turns || may_turn_at(node, world))
            {
                let metres: f64 = kept.iter().map(|section| section.metres).sum();
                let mut journey = Journey {
                    sections: kept.clone(),
                    ..Journey::default()
                };
                if let Some(last) = journey.sections.last_mut() {
                    last.ends_at_rest = turns;
                    last.turning = 0.0;
                }
                let network = &world.plan.roads.network;
                journey.heading = vehicle.heading;
                // On the way home, each section is one segment.
                for section in &kept {
                    let start = network.segments[section.segment as usize].beyond(section.end);
                    pace.turn_onto(&mut journey.heading, start, section.segment, network);
                }
                let charge =
                    vehicle.charge - vehicle.metres_into_section(world.kernel.now) - metres;
                journey.extend(node, ways, charge, Errand::Fetch, pace, world);
                let top_speed = journey.arrange(pace.acceleration);
                let bends = || vehicle.bend_into(&journey, network).is_some();
                let top_speed = if kept.is_empty() && (turns || bends()) {
                    0.0
                } else {
                    top_speed
                };
                if pace.acceleration.is_none() || speed <= top_speed + SPEED_MARGIN {
                    let millimetres = millimetres.saturating_add((metres * 1e3).round() as u32);
                    return Some(Diversion {
                        journey,
                        millimetres,
                    });
                }
            }
            // One that can stop at once need not decide before it gets to the next node.
            pace.acceleration?;
            kept.push(ahead.next()?);
        }
    }

    /// Sends a vehicle that is on its way home to fetch a load.
    pub(super) fn divert(&mut self, number: u32, diversion: Diversion, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let speed = vehicle.speed(world.kernel.now);
        let is_between_nodes = vehicle.is_between_nodes();
        if let Task::Queuing { need, since, .. } = vehicle.task {
            // A call that leads on to the same places does not cost it its turn there.
            let journey = &diversion.journey;
            if journey.first_need(vehicle.node, world) == Some(need)
                && vehicle
                    .bend_into(journey, &world.plan.roads.network)
                    .is_none()
            {
                vehicle.journey = diversion.journey;
                return self.set_task(
                    number,
                    Task::Queuing {
                        errand: Errand::Fetch,
                        need,
                        since,
                    },
                    None,
                    world,
                );
            }
            world.traffic.leave_queue(need, (self.id, number));
        }
        if is_between_nodes {
            vehicle.cut_section(world.kernel.now);
        }
        vehicle.journey = diversion.journey;
        vehicle.motion.exit = speed;
        if is_between_nodes {
            self.drive(number, Errand::Fetch, world)
        } else {
            self.go_on(number, Errand::Fetch, world)
        }
    }

    /// Whether an idle vehicle will set out for home, once it is up and on shift.
    pub fn will_go_home(&self, number: u32, world: &World) -> bool {
        if !self.spec.returns {
            return false;
        }
        let home = self.home_of(number, world);
        match self.travel_to(home, false, world) {
            Some(travel) => travel.seconds() > 0.0,
            None => self.vehicles[number as usize].node != home.node(),
        }
    }

    pub(super) fn home_of(&self, number: u32, world: &World) -> Berth {
        Berth::of_node(self.spec.homes[number as usize], world.plan)
    }

    /// Lets a vehicle that has looked for a call, and found none, drive on.
    pub(super) fn drive_on_home(&mut self, number: u32, world: &mut World) {
        match self.vehicles[number as usize].after_look.take() {
            Some(left) => self.set_task(number, Task::Driving(Errand::Home), Some(left), world),
            None => self.go_on(number, Errand::Home, world),
        }
    }
}

/// Whether a vehicle may turn back at this node. Inside a single lane, it has a place only at the
/// node that it set out for.
fn may_turn_at(node: u32, world: &World) -> bool {
    world
        .plan
        .roads
        .stretches
        .around(node)
        .is_none_or(|stretch| {
            !stretch.is_single_lane
                || stretch
                    .ends
                    .iter()
                    .all(|end| world.traffic.node(*end).is_none())
        })
}
