//! Nodes, paths and zones. The traffic keeps their places; as elements, they only give results, and may
//! be a bottleneck.

use diorama_base::source::Span;
use diorama_ir::{ElementId, Kind, Time, Value};

use super::protocol::{Behavior, Declared, FollowUp, Liveness, Observable, Profile};
use super::stops::Interruption;
use crate::kernel::event_queue::EventKey;
use crate::kernel::stats::{Window, count};
use crate::observe::bottleneck::FLAT_OUT;
use crate::observe::bottleneck::saturation::{Candidate, Constraint, Demand, share_of};
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::results::{Fields, Others};
use crate::observe::snapshot::Viewer;
use crate::services::resources::claim::ClaimNews;
use crate::simulation::Simulation;
use crate::world::World;

/// A node, a path or a zone of the network.
pub struct Road {
    id: ElementId,
}

impl<'a> Declared<'a> for Road {
    type Spec = ();

    fn profile(_: &()) -> Profile {
        Profile::OUTSIDE_THE_FLOW
    }

    fn new(id: ElementId, _: &'a (), _: &mut World<'a, '_>) -> Self {
        Road { id }
    }
}

impl<'a> Behavior<'a> for Road {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, _: EventKey, _: &mut World<'a, '_>) -> Option<FollowUp> {
        None
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

takes_no_loads!(Road);

sends_no_loads!(Road);

impl Observable for Road {
    fn restart_results(&mut self, _: Time) {}

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let network = &world.plan.roads.network;
        let passes = &world.traffic.passes;
        let passes = match world.plan.element(self.id).kind {
            Kind::Node { .. } => passes.of_node(network.number(self.id)),
            Kind::Zone(_) => world.traffic.entries(self.id),
            _ => passes.of_path(self.id, network),
        };
        let mut fields = vec![("passes", count(passes))];
        fields.extend(world.traffic.results_of_places(self.id, window));
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        simulation.live_record(self.id, &[])
    }

    fn show(&self, _: &mut Viewer, _: &Simulation) {}

    fn note_demand(&self, _: &mut Demand, _: &World) {}

    fn bottleneck_candidate(&self, demand: &Demand, world: &World) -> Option<Candidate> {
        let saturation = share_of(*demand.road_use.get(&self.id)?, demand.driving_time);
        let is_node = matches!(world.plan.element(self.id).kind, Kind::Node { .. });
        let constraint = if is_node {
            Constraint::Node
        } else {
            Constraint::Way
        };
        let mut candidate = Candidate::new(self.id, constraint, saturation);
        // One that is flat out holds up every fleet.
        if saturation > FLAT_OUT {
            candidate.serves = demand.fetches.values().flatten().copied().collect();
        }
        Some(candidate)
    }
}

impl<'a> Liveness<'a> for Road {
    fn has_more_loads(&self, _: &World) -> bool {
        false
    }

    fn is_working(&self, _: &World) -> bool {
        false
    }

    fn uncreated_loads(&self, _: &World) -> u32 {
        0
    }

    fn hindrance(&self, _: &World) -> Option<String> {
        None
    }

    fn precondition(&mut self, question: Question, _: &mut World<'a, '_>) -> Precondition<'a> {
        Precondition::outside_the_flow(self.id, question)
    }
}
