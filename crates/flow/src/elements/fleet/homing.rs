//! How a vehicle on its way home takes a call.
//!
//! It looks for one at each node, and with an acceleration also at the last moment at which it can
//! stop at the next.

use diorama_ir::ShortestPaths;

use super::Fleet;
use super::journey::{self, Section};
use super::vehicle::{Errand, Task};
use crate::world::World;

/// A way from where a vehicle is to a load that has called.
pub(super) struct Diversion {
    /// The first is last.
    sections: Vec<Section>,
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
        world: &World,
    ) -> Option<Diversion> {
        let vehicle = &self.vehicles[number as usize];
        let speed = vehicle.speed(world.kernel.now);
        let mut ahead = vehicle.sections.iter().rev().copied();
        let mut kept = Vec::new();
        if vehicle.is_between_nodes() {
            let section = ahead.next()?;
            kept.push(Section {
                metres: section.metres - vehicle.metres_into_section(world.kernel.now),
                ..section
            });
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
                let mut sections = kept.clone();
                if let Some(last) = sections.last_mut() {
                    last.ends_at_rest = turns;
                }
                let charge =
                    vehicle.charge - vehicle.metres_into_section(world.kernel.now) - metres;
                sections.extend(journey::sections(
                    node,
                    ways,
                    charge,
                    Errand::Fetch,
                    self.spec,
                    world,
                ));
                let top_speed = journey::arrange(&mut sections, self.spec.acceleration);
                let top_speed = if turns && kept.is_empty() {
                    0.0
                } else {
                    top_speed
                };
                if self.spec.acceleration.is_none() || speed <= top_speed + SPEED_MARGIN {
                    let millimetres = millimetres.saturating_add((metres * 1e3).round() as u32);
                    return Some(Diversion {
                        sections,
                        millimetres,
                    });
                }
            }
            // One that can stop at once need not decide before it gets to the next node.
            self.spec.acceleration?;
            kept.push(ahead.next()?);
        }
    }

    /// Sends a vehicle that is on its way home to fetch a load.
    pub(super) fn divert(&mut self, number: u32, diversion: Diversion, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let speed = vehicle.speed(world.kernel.now);
        let is_between_nodes = vehicle.is_between_nodes();
        if let Task::Queuing { need, since, .. } = vehicle.task {
            // A call that leads over the same stretch does not cost it its turn there.
            if diversion
                .sections
                .last()
                .is_some_and(|first| first.need == Some(need))
            {
                vehicle.sections = diversion.sections;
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
        vehicle.sections = diversion.sections;
        vehicle.motion.exit = speed;
        if is_between_nodes {
            self.drive(number, Errand::Fetch, world)
        } else {
            self.go_on(number, Errand::Fetch, world)
        }
    }

    /// Whether an idle vehicle will set out for home, once it is up and on shift.
    pub fn will_go_home(&self, number: u32, world: &World) -> bool {
        let home = world
            .plan
            .roads
            .network
            .number(self.spec.homes[number as usize]);
        self.spec.returns && self.vehicles[number as usize].node != home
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
