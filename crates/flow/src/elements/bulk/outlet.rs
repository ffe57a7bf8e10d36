//! An outlet offers the loads that lie in its box. Each stays a body until it is taken.

use diorama_base::source::Span;
use diorama_ir::{self as ir, ElementId, LoadId, State, Time, Value};

use super::counters::opening_live_state;
use super::exchange::remove_body;
use super::liveness::end_of_jam;
use super::{LoadAsBody, Payload, VisitState};
use crate::elements::protocol::{
    Behavior, Declared, FollowUp, Liveness, Observable, Profile, Selectivity, Sender,
};
use crate::elements::stops::Interruption;
use crate::kernel::event_queue::EventKey;
use crate::kernel::link::LinkId;
use crate::kernel::stats::Window;
use crate::observe::bottleneck::saturation::{Candidate, Demand};
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::deadlock::{Party, Reason};
use crate::observe::results::{Fields, Others, flow_results};
use crate::observe::snapshot::{LoadPosition, Viewer};
use crate::observe::unit_state::UnitState;
use crate::services::resources::claim::ClaimNews;
use crate::simulation::Simulation;
use crate::transfer::offer::Offer;
use crate::world::World;

/// A box in which bodies become loads again.
pub struct Outlet {
    id: ElementId,
    /// The loads in its box, in the order of their coming. The spot of each is the slot of its
    /// body.
    pub(super) offers: Vec<Offer>,
}

impl<'a> Declared<'a> for Outlet {
    type Spec = ir::Outlet;

    fn profile(_: &ir::Outlet) -> Profile {
        Profile {
            units: 1,
            can_fail: false,
            selectivity: Selectivity::None,
            queueing_bytes: 0,
            needs_details: false,
        }
    }

    fn new(id: ElementId, _: &'a ir::Outlet, _: &mut World<'a, '_>) -> Self {
        Outlet {
            id,
            offers: Vec::new(),
        }
    }
}

impl<'a> Behavior<'a> for Outlet {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, _: EventKey, _: &mut World<'a, '_>) -> Option<FollowUp> {
        None
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

// Loads come into it as bodies, not by a route.
takes_no_loads!(Outlet);

impl<'a> Sender<'a> for Outlet {
    fn offer(&mut self, index: usize, _: &mut World) -> Option<Offer> {
        self.offers.get(index).copied()
    }

    fn withdraw(&mut self, offer: Offer, world: &mut World) -> u32 {
        self.offers.retain(|other| other.load != offer.load);
        if let Some(LoadAsBody {
            visit: Some(visit), ..
        }) = world.bulk.body(offer.spot).and_then(|body| body.as_load())
        {
            visit.state = VisitState::SpokenFor;
        }
        if !self.offers.is_empty() {
            world.wake(self.id);
        }
        offer.spot
    }

    fn release(&mut self, load: LoadId, spot: u32, _: LinkId, world: &mut World<'a, '_>) {
        let origin = remove_body(spot, Some(self.id), world).and_then(|body| body.origin);
        let Some((
            inlet,
            Payload::Load(LoadAsBody {
                began,
                visit: Some(visit),
                ..
            }),
        )) = origin
        else {
            return;
        };
        if let Some(counts) = &mut world.kernel.move_counts {
            *counts.as_bodies.entry((inlet, self.id)).or_default() += 1;
        }
        for (element, entered) in [(inlet, began), (self.id, visit.began)] {
            world.kernel.loads[load].entered = entered;
            world.leave(element, load);
        }
    }

    fn position_of_withdrawn(&self, _: u32) -> Option<LoadPosition> {
        None
    }
}

impl Observable for Outlet {
    fn restart_results(&mut self, _: Time) {}

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let mut fields = world.bulk.counters[self.id.index()]
            .counted
            .fields()
            .to_vec();
        fields.extend(flow_results(self.id, window, world));
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        opening_live_state(self.id, simulation)
    }

    fn show(&self, viewer: &mut Viewer, _: &Simulation) {
        viewer.fixed_unit(if self.offers.is_empty() {
            UnitState::Opened
        } else {
            UnitState::Blocked
        });
    }

    fn note_demand(&self, _: &mut Demand, _: &World) {}

    fn bottleneck_candidate(&self, _: &Demand, _: &World) -> Option<Candidate> {
        None
    }
}

impl<'a> Liveness<'a> for Outlet {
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
    fn precondition(&mut self, question: Question, world: &mut World<'a, '_>) -> Precondition<'a> {
        match question {
            Question::Room { is_over, .. } => {
                let passes_on =
                    (!self.offers.is_empty()).then(|| Precondition::OneLeaves(self.offers.clone()));
                end_of_jam(self.id, passes_on, is_over, world)
            }
            Question::Arrival => Precondition::Met,
            Question::Departure => Precondition::Awaits(Party::Room(self.id), Reason::Empty),
            Question::Drop => Precondition::Met,
            Question::Work => Precondition::any_move(self.id),
            // Bodies come and go by themselves.
            Question::Change(State::Content) => Precondition::Met,
            Question::Change(state) => Precondition::usual_change(self.id, state),
            Question::UseOf(_) => Precondition::Impossible,
        }
    }
}
