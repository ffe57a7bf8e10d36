//! A shift switches the elements that keep it on and off.

use diorama_base::source::Span;
use diorama_ir::{self as ir, ElementId, ShiftEnd, State, Time, Value};

use super::protocol::{Behavior, Declared, FollowUp, Liveness, Observable, Profile};
use super::stops::Interruption;
use crate::kernel::event_queue::{EventKey, Phase};
use crate::kernel::stats::Window;
use crate::observe::bottleneck::saturation::{Candidate, Demand};
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::results::{Fields, Others};
use crate::observe::snapshot::Viewer;
use crate::services::calendar::Calendar;
use crate::services::resources::claim::ClaimNews;
use crate::simulation::Simulation;
use crate::world::World;

/// A repeating calendar of working hours.
pub struct Shift<'a> {
    id: ElementId,
    spec: &'a ir::Shift,
    /// The stations, belts, fleets and resources that keep it.
    pub members: Vec<ElementId>,
}

impl Shift<'_> {
    /// Switches, and gives how it has ended if it is off.
    fn switch(&self, world: &mut World) -> Option<ShiftEnd> {
        let calendar = Calendar(self.spec);
        let is_on = calendar.is_on(world.kernel.now);
        world.set_flag(self.id, is_on);
        if let Some(next) = calendar.next_change(world.kernel.now) {
            world
                .kernel
                .events
                .schedule(next, EventKey::new(Phase::SWITCH, self.id.0, 0));
        }
        self.ending(world)
    }

    pub fn ending(&self, world: &World) -> Option<ShiftEnd> {
        (!world.kernel.flag(self.id)).then_some(self.spec.ending)
    }
}

impl<'a> Declared<'a> for Shift<'a> {
    type Spec = ir::Shift;

    fn profile(_: &ir::Shift) -> Profile {
        Profile::OUTSIDE_THE_FLOW
    }

    fn new(id: ElementId, spec: &'a ir::Shift, world: &mut World<'a, '_>) -> Self {
        let shift = Shift {
            id,
            spec,
            members: Vec::new(),
        };
        shift.switch(world);
        shift
    }
}

impl<'a> Behavior<'a> for Shift<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, _: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        let ending = self.switch(world);
        Some(FollowUp::SwitchShift {
            members: self.members.clone(),
            ending,
        })
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

takes_no_loads!(Shift<'_>);

sends_no_loads!(Shift<'a>);

impl Observable for Shift<'_> {
    fn restart_results(&mut self, _: Time) {}

    fn results(&mut self, _: Window, _: Others, _: &mut World) -> Fields {
        Vec::new()
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        simulation.live_record(self.id, &[State::IsOn])
    }

    fn show(&self, _: &mut Viewer, _: &Simulation) {}

    fn note_demand(&self, _: &mut Demand, _: &World) {}

    fn bottleneck_candidate(&self, _: &Demand, _: &World) -> Option<Candidate> {
        None
    }
}

impl<'a> Liveness<'a> for Shift<'a> {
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
