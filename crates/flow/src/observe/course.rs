//! What a report reads of the course of a run: the moves between elements, the deliveries so far,
//! and a trace that starts late.

use std::collections::HashMap;

use diorama_ir::ElementId;

use crate::elements::Element;
use crate::kernel::move_counts::MoveCounts;
use crate::kernel::occupancy::Observed;
use crate::plan::Leg;
use crate::simulation::Simulation;

impl Simulation<'_, '_> {
    /// Starts a trace that has been deferred.
    pub fn start_trace(&mut self) {
        let kernel = &mut self.world.kernel;
        kernel.observers.defers_trace = false;
        for occupancy in &mut kernel.occupancies {
            occupancy.observe(Observed::ALL);
        }
    }

    /// Has the moves counted for [`Simulation::moves_between`]. It comes before the first event.
    pub fn count_moves(&mut self) {
        self.world.kernel.move_counts = Some(Box::new(MoveCounts {
            by_link: vec![0; self.world.plan.links.len()],
            as_bodies: HashMap::new(),
        }));
    }

    /// How many loads have gone from one element to another since the warm-up, by whatever means.
    pub fn moves_between(&self) -> HashMap<(ElementId, ElementId), u64> {
        let kernel = &self.world.kernel;
        let Some(counts) = &kernel.move_counts else {
            return HashMap::new();
        };
        let mut moves = counts.as_bodies.clone();
        for (index, link) in self.world.plan.links.iter().enumerate() {
            // A load that goes by vehicle counts once it is delivered.
            if let Leg::Call { .. } = link.leg {
                continue;
            }
            let count = match kernel.occupancies[link.from.index()].only_way {
                Some(way) if way.link.index() == index => self.departures(link.from),
                _ => counts.by_link[index],
            };
            *moves.entry((link.route.from, link.to)).or_default() += count;
        }
        moves
    }

    /// How many loads of each type have reached these sinks since the warm-up, carried or not.
    pub fn delivered_to(&self, sinks: &[ElementId]) -> Vec<u64> {
        let mut counts = vec![0; self.world.plan.model.load_types.len()];
        for id in sinks {
            let Element::Sink(sink) = &self.elements[id.index()] else {
                continue;
            };
            for sketches in [&sink.leads, &sink.carried] {
                for (count, sketch) in counts.iter_mut().zip(sketches) {
                    *count += sketch.count();
                }
            }
        }
        counts
    }
}
