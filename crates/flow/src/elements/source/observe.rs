//! A source's results, its look, and what it waits for.

use diorama_ir::{LoadId, State, Time, Timing, Value, WhenBlocked};

use super::Source;
use super::arrivals::ArrivalProcess;
use crate::elements::protocol::{Liveness, Observable};
use crate::kernel::stats::{Window, count};
use crate::observe::bottleneck::saturation::{Candidate, Demand};
use crate::observe::deadlock::Party;
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::results::{Fields, Others, flow_results};
use crate::observe::snapshot::Viewer;
use crate::simulation::Simulation;
use crate::world::World;

impl Observable for Source<'_> {
    fn restart_results(&mut self, _: Time) {
        self.created = 0;
        self.dropped = 0;
    }

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let mut fields = flow_results(self.id, window, world);
        fields.push(("created", count(self.created)));
        fields.push(("dropped", count(self.dropped)));
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        simulation.live_record(self.id, &[State::Content, State::IsDown])
    }

    fn show(&self, viewer: &mut Viewer, _: &Simulation) {
        viewer.pile(self.held());
    }

    fn note_demand(&self, demand: &mut Demand, _: &World) {
        demand.note_drops(self.id, self.dropped);
    }

    fn bottleneck_candidate(&self, _: &Demand, _: &World) -> Option<Candidate> {
        None
    }
}

impl<'a> Liveness<'a> for Source<'a> {
    fn has_more_loads(&self, _: &World) -> bool {
        self.has_next || matches!(self.process, ArrivalProcess::Saturated { uncreated: 1.. })
    }

    fn is_working(&self, _: &World) -> bool {
        self.has_next
    }

    fn uncreated_loads(&self, world: &World) -> u32 {
        if let ArrivalProcess::Saturated { uncreated } = self.process {
            return uncreated;
        }
        let kept = world
            .triggers
            .get(self.id)
            .into_iter()
            .flat_map(|trigger| &trigger.kept);
        kept.map(Vec::len).sum::<usize>() as u32
    }

    fn hindrance(&self, _: &World) -> Option<String> {
        None
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn precondition(&mut self, question: Question, world: &mut World<'a, '_>) -> Precondition<'a> {
        match question {
            Question::Room { .. } => Precondition::Met,
            Question::Arrival => self.next_creation(world),
            Question::Departure => match self.first_offer() {
                Some(_) if self.drops() => Precondition::departure(Vec::new(), Precondition::Met),
                Some(offer) => Precondition::departure(vec![offer], Precondition::Impossible),
                None => Precondition::departure(Vec::new(), Precondition::next_load(self.id)),
            },
            Question::Drop => match self.first_offer() {
                _ if !self.drops() => Precondition::Impossible,
                Some(_) => Precondition::Met,
                None => Precondition::Happens(Party::Arrival(self.id)),
            },
            Question::Work => Precondition::any_move(self.id),
            Question::Change(state) => Precondition::usual_change(self.id, state),
            Question::UseOf(_) => Precondition::Impossible,
        }
    }
}

impl<'a> Source<'a> {
    /// What must happen before it creates another load.
    fn next_creation(&self, world: &World) -> Precondition<'a> {
        if self.is_due(world) {
            return Precondition::Met;
        }
        let mut causes = Vec::new();
        // One that is saturated, or waits, goes on when its load has left.
        if self.waits_for_departure(world) {
            causes.push(Precondition::Happens(Party::Departure(self.id)));
        }
        if let Timing::On { event, .. } = &self.spec.timing
            && world.triggers.may_fire(self.id)
        {
            causes.push(Precondition::Event(event));
        }
        Precondition::Any(causes)
    }

    fn drops(&self) -> bool {
        self.when_blocked == WhenBlocked::Drop
    }

    /// Whether it will create or offer another load, whatever else happens.
    fn is_due(&self, world: &World) -> bool {
        let has_fired = world.triggers.get(self.id).is_some_and(|trigger| {
            !trigger.created.is_empty()
                || !trigger.kept.is_empty() && world.kernel.content(self.id) == 0
        });
        let is_held = self.when_blocked == WhenBlocked::Wait && world.kernel.content(self.id) > 0;
        self.has_next && !is_held || self.is_off_shift || has_fired
    }

    /// Whether it may create when a load has left.
    fn waits_for_departure(&self, world: &World) -> bool {
        self.uncreated_loads(world) > 0 || self.when_blocked == WhenBlocked::Wait && self.left > 0
    }

    /// The loads that have been created and cannot leave yet.
    fn held(&self) -> impl Iterator<Item = LoadId> {
        self.backlog
            .iter()
            .copied()
            .filter(|_| !self.is_saturated())
    }
}
