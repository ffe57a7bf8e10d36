//! A sensor reports on a photo-eye, which its belt keeps and switches.

use diorama_base::source::Span;
use diorama_ir::{self as ir, ElementId, State, Time, Value};

use super::Element;
use super::protocol::{Behavior, Declared, FollowUp, Liveness, Observable, Profile};
use super::stops::Interruption;
use crate::kernel::event_queue::EventKey;
use crate::kernel::stats::{Window, count};
use crate::observe::bottleneck::saturation::{Candidate, Demand};
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::results::{Fields, Others};
use crate::observe::snapshot::Viewer;
use crate::observe::unit_state::UnitState;
use crate::services::resources::claim::ClaimNews;
use crate::simulation::Simulation;
use crate::world::World;

/// A photo-eye, as the model names it.
pub struct Sensor<'a> {
    id: ElementId,
    spec: &'a ir::Sensor,
}

impl<'a> Declared<'a> for Sensor<'a> {
    type Spec = ir::Sensor;

    fn profile(_: &ir::Sensor) -> Profile {
        Profile::OUTSIDE_THE_FLOW
    }

    fn new(id: ElementId, spec: &'a ir::Sensor, _: &mut World<'a, '_>) -> Self {
        Sensor { id, spec }
    }
}

impl<'a> Behavior<'a> for Sensor<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, _: EventKey, _: &mut World<'a, '_>) -> Option<FollowUp> {
        None
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

takes_no_loads!(Sensor<'_>);

sends_no_loads!(Sensor<'a>);

impl Observable for Sensor<'_> {
    fn restart_results(&mut self, _: Time) {}

    fn results(&mut self, window: Window, others: Others, _: &mut World) -> Fields {
        let Some(Element::Belt(belt)) = others.get(self.spec.belt) else {
            return Vec::new();
        };
        let Some(eye) = belt.eyes.iter().find(|eye| eye.id == self.id) else {
            return Vec::new();
        };
        vec![
            ("count", count(eye.count)),
            ("covered", window.share(eye.covered.spent(window.end, 1))),
            ("blocked", window.share(eye.blocked.spent(window.end, 1))),
        ]
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        simulation.live_record(self.id, &[State::IsCovered, State::IsBlocked])
    }

    fn show(&self, viewer: &mut Viewer, simulation: &Simulation) {
        let status = &simulation.world.kernel.status[self.id.index()];
        let share = if status.is_blocked {
            UnitState::Blocked
        } else if status.flag {
            UnitState::Covered
        } else {
            UnitState::Idle
        };
        viewer.fixed_unit(share);
    }

    fn note_demand(&self, _: &mut Demand, _: &World) {}

    fn bottleneck_candidate(&self, _: &Demand, _: &World) -> Option<Candidate> {
        None
    }
}

impl<'a> Liveness<'a> for Sensor<'a> {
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
        if let Question::Change(_) = question {
            return Precondition::WorkAt(self.spec.belt);
        }
        Precondition::outside_the_flow(self.id, question)
    }
}
