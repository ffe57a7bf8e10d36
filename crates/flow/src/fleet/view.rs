//! Where the vehicles of a fleet are, and how a snapshot shows them.

use diorama_ir::Segment;

use super::vehicle::Task;
use super::{Fleet, SHARES, Vehicle};
use crate::snapshot::{LoadPosition, MAX_LISTED, UnitPosition, Viewer};
use crate::world::World;

impl Fleet<'_> {
    pub fn show(&self, viewer: &mut Viewer, world: &World) {
        for (vehicle, number) in self.vehicles.iter().zip(0..) {
            viewer.unit(
                number,
                SHARES[vehicle.clock.state()],
                vehicle.whereabouts(world),
            );
            viewer.note_motion(matches!(vehicle.task, Task::Driving(_)) && vehicle.timer.is_set());
            for (job, place) in vehicle
                .jobs
                .iter()
                .take(vehicle.aboard.min(MAX_LISTED))
                .zip(0..)
            {
                viewer.load(job.load, LoadPosition::Unit { number, place });
            }
        }
    }
}

impl Vehicle {
    /// The node at which it stands or queues, or else the last that it has passed.
    pub fn last_node(&self, world: &World) -> u32 {
        match self.position(world) {
            Position::AtNode(node) | Position::Past { node, .. } => node,
        }
    }

    fn whereabouts(&self, world: &World) -> UnitPosition {
        match self.position(world) {
            Position::AtNode(node) => UnitPosition::AtNode(node),
            Position::Past {
                node,
                segment,
                metres,
            } => {
                let [from, to] = [node, segment.beyond(node)]
                    .map(|end| world.plan.roads.network.nodes[end as usize].at);
                let along = [0, 1, 2].map(|axis| (to[axis] - from[axis]) / segment.metres);
                UnitPosition::OnRoad(
                    [0, 1, 2].map(|axis| from[axis] + along[axis] * metres),
                    along,
                )
            }
        }
    }

    fn position<'a>(&self, world: &World<'a, '_>) -> Position<'a> {
        let Some(section) = self.sections.last() else {
            return Position::AtNode(self.node);
        };
        let mut metres = match self.task {
            _ if self.is_between_nodes() => {
                self.metres_before_section + self.metres_into_section(world.now)
            }
            Task::Queuing { .. } if !self.queues_at_node() => return Position::AtNode(section.end),
            _ => return Position::AtNode(self.node),
        };
        let roads = &world.plan.roads;
        let mut node = self.node;
        for (number, segment) in roads.follow(&roads.ways_to(section.end), node) {
            if metres < segment.metres - ROUNDING {
                return Position::Past {
                    node,
                    segment: &roads.network.segments[number as usize],
                    metres: metres.max(0.0),
                };
            }
            node = segment.beyond(node);
            metres -= segment.metres;
        }
        Position::AtNode(section.end)
    }
}

/// In metres.
const ROUNDING: f64 = 1e-9;

enum Position<'a> {
    AtNode(u32),
    Past {
        node: u32,
        segment: &'a Segment,
        metres: f64,
    },
}
