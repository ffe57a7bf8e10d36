//! A breakdown owns the repairs of its failure clocks, which the failures service keeps, and
//! reports on them.

use diorama_base::source::Span;
use diorama_ir::{self as ir, ElementId, State, Time, Value};

use super::protocol::{Behavior, Declared, FollowUp, Liveness, Observable, Profile};
use super::stops::Interruption;
use crate::kernel::event_queue::EventKey;
use crate::kernel::stats::{Window, count};
use crate::observe::bottleneck::saturation::{Candidate, Demand};
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::results::{Fields, Others};
use crate::observe::snapshot::Viewer;
use crate::services::resources::claim::ClaimNews;
use crate::services::resources::needs::may_need;
use crate::simulation::Simulation;
use crate::world::World;

/// A cause of failures, as the model names it.
pub struct Breakdown<'a> {
    id: ElementId,
    spec: &'a ir::Breakdown,
}

impl<'a> Declared<'a> for Breakdown<'a> {
    type Spec = ir::Breakdown;

    fn profile(_: &ir::Breakdown) -> Profile {
        Profile::OUTSIDE_THE_FLOW
    }

    fn new(id: ElementId, spec: &'a ir::Breakdown, _: &mut World<'a, '_>) -> Self {
        Breakdown { id, spec }
    }
}

impl<'a> Behavior<'a> for Breakdown<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, _: EventKey, _: &mut World<'a, '_>) -> Option<FollowUp> {
        None
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, slot: u32, news: ClaimNews, world: &mut World) {
        let (failures, mut allocator) = world.failures_and_allocator();
        failures.on_claim(slot, news, &mut allocator);
    }

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

takes_no_loads!(Breakdown<'_>);

sends_no_loads!(Breakdown<'a>);

impl Observable for Breakdown<'_> {
    fn restart_results(&mut self, _: Time) {}

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let record = &world.failures.records[self.id.index()];
        vec![
            ("count", count(record.count)),
            (
                "downtime",
                Value::Number(record.down.area(window.end) / 1e9),
            ),
        ]
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        simulation.live_record(self.id, &[State::Content, State::IsDown])
    }

    fn show(&self, _: &mut Viewer, _: &Simulation) {}

    fn note_demand(&self, _: &mut Demand, _: &World) {}

    fn bottleneck_candidate(&self, _: &Demand, _: &World) -> Option<Candidate> {
        None
    }
}

impl<'a> Liveness<'a> for Breakdown<'a> {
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
        if let Question::UseOf(resource) = question
            && may_need(&self.spec.by, resource)
        {
            return Precondition::FailureAt(self.id);
        }
        Precondition::outside_the_flow(self.id, question)
    }
}
