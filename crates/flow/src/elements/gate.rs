//! A gate opens and closes, by the clock or by a condition. The router takes loads through it.

use diorama_base::source::Span;
use diorama_ir::{self as ir, ElementId, LoadId, State, Time, Value};

use super::protocol::{
    Behavior, Declared, FollowUp, Liveness, Observable, Profile, Receiver, Reservation, Selectivity,
};
use super::stops::Interruption;
use crate::kernel::event_queue::{EventKey, Phase};
use crate::kernel::link::LinkId;
use crate::kernel::stats::{StateClock, Window};
use crate::observe::bottleneck::saturation::{Candidate, Constraint, Demand, share_of};
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::deadlock::{Party, Reason};
use crate::observe::results::{Fields, Others, flow_results};
use crate::observe::snapshot::Viewer;
use crate::observe::unit_state::UnitState;
use crate::plan::Link;
use crate::services::resources::claim::ClaimNews;
use crate::services::watchers::Watched;
use crate::simulation::Simulation;
use crate::world::World;

/// A gate. It holds no loads: they pass it within one move, or stay where they are.
pub struct Gate<'a> {
    id: ElementId,
    spec: &'a ir::Gate,
    /// A clock that is in state 1 while it is open.
    clock: StateClock<2>,
    /// A clock that is in state 1 from when a load that has no other way is stopped here until one
    /// passes.
    pub wanted: StateClock<2>,
}

impl Gate<'_> {
    /// Opens or closes as the cycle says now, and schedules its next switch.
    fn follow_cycle(&mut self, world: &mut World) {
        let ir::Gate::Cycle {
            open,
            closed,
            offset,
        } = *self.spec
        else {
            return;
        };
        let period = open + closed;
        let within = Time((world.kernel.now + period - offset).0 % period.0);
        self.switch(within < open, world);
        if open > Time::ZERO && closed > Time::ZERO {
            let left = if within < open { open } else { period } - within;
            world.kernel.events.schedule(
                world.kernel.now + left,
                EventKey::new(Phase::SWITCH, self.id.0, 0),
            );
        }
    }

    fn switch(&mut self, is_open: bool, world: &mut World) {
        self.clock.switch(world.kernel.now, is_open.into());
        // A load that waits for resources before it must also hear that it has closed.
        if is_open != world.kernel.flag(self.id) && (is_open || world.plan.has_takes) {
            world.offer_room(self.id);
        }
        world.set_flag(self.id, is_open);
    }
}

impl<'a> Declared<'a> for Gate<'a> {
    type Spec = ir::Gate;

    fn profile(_: &ir::Gate) -> Profile {
        Profile {
            units: 1,
            can_fail: false,
            selectivity: Selectivity::ByAnything,
            queueing_bytes: 0,
            needs_details: false,
        }
    }

    fn new(id: ElementId, spec: &'a ir::Gate, world: &mut World<'a, '_>) -> Self {
        let mut gate = Gate {
            id,
            spec,
            clock: StateClock::default(),
            wanted: StateClock::default(),
        };
        match spec {
            ir::Gate::When(condition) => {
                world
                    .watchers
                    .add(Watched::Setting(id, 0), condition, &mut world.kernel);
            }
            ir::Gate::Cycle { .. } => gate.follow_cycle(world),
        }
        gate
    }
}

impl<'a> Behavior<'a> for Gate<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, _: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        self.follow_cycle(world);
        None
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, value: &Value, _: Span, world: &mut World) {
        self.switch(value.is_true(), world);
    }
}

/// The router takes loads through a gate, so it is asked only for a load that a vehicle is to
/// bring.
impl Receiver for Gate<'_> {
    fn can_take(&mut self, _: LoadId, _: &Link, _: &mut World) -> bool {
        true
    }

    fn can_take_back(&mut self, _: LoadId, _: &Link, _: &mut World) -> bool {
        true
    }

    fn reserve(&mut self, _: &Link, _: Reservation) {}

    fn take(&mut self, _: LoadId, _: LinkId, _: &mut World) {}

    fn is_full(&self, _: &World) -> bool {
        false
    }

    fn is_shut_to(&mut self, _: LoadId, _: &Link, _: ElementId, _: &mut World) -> bool {
        false
    }
}

sends_no_loads!(Gate<'a>);

impl Observable for Gate<'_> {
    fn restart_results(&mut self, now: Time) {
        self.clock.restart(now);
        self.wanted.restart(now);
    }

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let mut fields = flow_results(self.id, window, world);
        fields.push(("opened", window.share(self.clock.spent(window.end, 1))));
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        simulation.live_record(self.id, &[State::Content, State::IsOpen])
    }

    fn show(&self, viewer: &mut Viewer, simulation: &Simulation) {
        let is_open = simulation.world.kernel.flag(self.id);
        viewer.fixed_unit(if is_open {
            UnitState::Opened
        } else {
            UnitState::Blocked
        });
    }

    fn note_demand(&self, _: &mut Demand, _: &World) {}

    fn bottleneck_candidate(&self, demand: &Demand, _: &World) -> Option<Candidate> {
        let window = demand.window;
        let length = window.length().0 as f64;
        // One that hardly ever closes holds nothing back.
        let closes = self.clock.spent(window.end, 0) > 0.1 * length;
        let wanted = share_of(self.wanted.spent(window.end, 1), length);
        closes.then(|| Candidate::new(self.id, Constraint::Gate, wanted))
    }
}

impl<'a> Liveness<'a> for Gate<'a> {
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

    #[deny(clippy::wildcard_enum_match_arm)]
    fn precondition(&mut self, question: Question, _: &mut World<'a, '_>) -> Precondition<'a> {
        match question {
            Question::Room { .. } => Precondition::Met,
            Question::Arrival => Precondition::ArrivalByRoute,
            Question::Departure => Precondition::Awaits(Party::Arrival(self.id), Reason::Empty),
            Question::Drop => Precondition::Impossible,
            Question::Work => Precondition::any_move(self.id),
            Question::Change(State::IsOpen) if let ir::Gate::When(condition) = self.spec => {
                Precondition::Changes(condition)
            }
            Question::Change(state) => Precondition::usual_change(self.id, state),
            Question::UseOf(_) => Precondition::Impossible,
        }
    }
}
