//! A fleet, as a snapshot shows it.

use super::vehicle::Task;
use super::{Fleet, SHARES, Vehicle};
use crate::engine::flow::snapshot::{MOST_LISTED, Seat, Viewer, Whereabouts};
use crate::engine::flow::world::World;

impl Fleet<'_> {
    pub fn show(&self, viewer: &mut Viewer, world: &World) {
        for (vehicle, number) in self.vehicles.iter().zip(0..) {
            viewer.unit(number, SHARES[vehicle.clock.state()], vehicle.whereabouts(world));
            viewer.note_motion(matches!(vehicle.task, Task::Driving(_)) && vehicle.timer.is_set());
            for (job, place) in vehicle.jobs.iter().take(vehicle.aboard.min(MOST_LISTED)).zip(0..) {
                viewer.load(job.load, Seat::Unit { number, place });
            }
        }
    }
}

impl Vehicle {
    fn whereabouts(&self, world: &World) -> Whereabouts {
        let Some(section) = self.sections.last() else { return Whereabouts::AtNode(self.node) };
        let mut left = match self.task {
            _ if self.is_between_nodes() => self.metres_before_section + self.metres_into_section(world.now),
            Task::Queuing { .. } if !self.queues_at_node() => return Whereabouts::AtNode(section.end),
            _ => return Whereabouts::AtNode(self.node),
        };
        let (roads, mut node) = (&world.plan.roads, self.node);
        for (_, segment) in roads.follow(&roads.ways_to(section.end), node) {
            let next = segment.beyond(node);
            if left < segment.metres {
                let [from, to] = [node, next].map(|end| roads.network.nodes[end as usize].at);
                let along = [0, 1, 2].map(|axis| (to[axis] - from[axis]) / segment.metres);
                return Whereabouts::OnRoad([0, 1, 2].map(|axis| from[axis] + along[axis] * left), along);
            }
            (node, left) = (next, left - segment.metres);
        }
        Whereabouts::AtNode(section.end)
    }
}
