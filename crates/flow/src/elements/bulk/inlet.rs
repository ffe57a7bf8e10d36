//! An inlet turns a load into a body when there is room for that.

use diorama_base::source::Span;
use diorama_formula::fault;
use diorama_formula::random::Stream;
use diorama_ir::{self as ir, ElementId, LoadId, State, Time, Value};

use super::counters::opening_live_state;
use super::exchange::{add_body, note_no_room};
use super::liveness::end_of_jam;
use super::new_body::{FieldStreams, find_spot};
use super::pouring::Pouring;
use super::{LoadAsBody, Payload};
use crate::bodies::NewBody;
use crate::elements::protocol::{
    Behavior, Declared, FollowUp, Liveness, Observable, Profile, Receiver, Reservation, Selectivity,
};
use crate::elements::stops::Interruption;
use crate::kernel::event_queue::{EventKey, Phase};
use crate::kernel::link::LinkId;
use crate::kernel::stats::Window;
use crate::observe::bottleneck::saturation::{Candidate, Demand};
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::deadlock::{Party, Reason};
use crate::observe::results::{Fields, Others, flow_results};
use crate::observe::snapshot::Viewer;
use crate::observe::unit_state::UnitState;
use crate::plan::Link;
use crate::services::resources::claim::ClaimNews;
use crate::simulation::Simulation;
use crate::world::World;

/// A box in which loads become bodies, and loose bodies are poured.
pub struct Inlet<'a> {
    id: ElementId,
    spec: &'a ir::Inlet,
    streams: FieldStreams,
    spots: Stream,
    /// The body of the load that it last had room for, and the streams after drawing that. They
    /// move on only when a load comes in, so waiting does not favour the draws that fit.
    admitted: Option<(NewBody, FieldStreams)>,
    /// The epoch in which it last had no room, and the loads that it refused then, with their
    /// numbers.
    refused_epoch: u64,
    refused: Vec<(LoadId, u64)>,
    pouring: Option<Pouring<'a>>,
}

/// The slot of the event that says that there may be new room.
const RETRY: u32 = 1;

impl Inlet<'_> {
    pub(super) fn retry(id: ElementId) -> EventKey {
        EventKey::new(Phase::CREATE, id.0, RETRY)
    }

    /// Whether it has had no room for this load, and no body has moved since.
    fn has_refused(&self, load: LoadId, world: &World) -> bool {
        self.refused_epoch == world.bulk.epoch
            && self
                .refused
                .contains(&(load, world.kernel.loads[load].number))
    }

    /// Whether the load's body fits. If so, it is kept for [`Receiver::take`].
    fn find_room(&mut self, load: LoadId, world: &mut World) -> bool {
        if self.has_refused(load, world) {
            return false;
        }
        let mut streams = self.streams.clone();
        let mut body = match streams.of_load(self.spec, load, world) {
            Ok(body) => body,
            Err(stop) => {
                world.kernel.halt(stop);
                return false;
            }
        };
        if find_spot(&mut body, &self.spec.opening, &mut self.spots, world) {
            self.admitted = Some((body, streams));
            return true;
        }
        // A source that drops its loads offers new ones for as long as the bodies sleep.
        if std::mem::replace(&mut self.refused_epoch, world.bulk.epoch) != world.bulk.epoch
            || self.refused.len() > 1000
        {
            self.refused.clear();
        }
        self.refused.push((load, world.kernel.loads[load].number));
        note_no_room(self.id, world);
        false
    }
}

impl<'a> Declared<'a> for Inlet<'a> {
    type Spec = ir::Inlet;

    fn profile(_: &ir::Inlet) -> Profile {
        Profile {
            units: 1,
            can_fail: false,
            selectivity: Selectivity::ByAnything,
            queueing_bytes: 0,
            needs_details: false,
        }
    }

    fn new(id: ElementId, spec: &'a ir::Inlet, world: &mut World<'a, '_>) -> Self {
        Inlet {
            id,
            spec,
            streams: FieldStreams::new(id, "load"),
            spots: world.kernel.stream(&[world.name(id), "load", "at"]),
            admitted: None,
            refused_epoch: 0,
            refused: Vec::new(),
            pouring: spec
                .pouring
                .as_ref()
                .map(|pouring| Pouring::new(id, spec, pouring, world)),
        }
    }
}

impl<'a> Behavior<'a> for Inlet<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        if let Some(pouring) = &mut self.pouring
            && (event.slot() == RETRY
                || pouring
                    .timer
                    .fires(world.kernel.now, &mut world.kernel.events))
        {
            pouring.pour(world);
        }
        None
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, value: &Value, span: Span, world: &mut World) {
        let number = value.number().unwrap_or(f64::NAN);
        if !(0.0..=f64::INFINITY).contains(&number) {
            world.kernel.halt(fault(
                span,
                format!("this gives {number}, but a rate cannot be negative"),
            ));
        } else if let Some(pouring) = &mut self.pouring {
            pouring.set_rate(number, world);
        }
    }
}

impl Receiver for Inlet<'_> {
    fn can_take(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        // A vehicle waits at the inlet, and reserves nothing.
        link.calls_vehicle() || self.find_room(load, world)
    }

    fn can_take_back(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        self.can_take(load, link, world)
    }

    fn reserve(&mut self, _: &Link, _: Reservation) {}

    fn take(&mut self, load: LoadId, _: LinkId, world: &mut World) {
        if let Some((body, streams)) = self.admitted.take() {
            self.streams = streams;
            add_body(
                self.id,
                body,
                Payload::Load(LoadAsBody {
                    load,
                    began: world.kernel.now,
                    visit: None,
                }),
                world,
            );
        }
        world.enter(self.id, load);
    }

    fn is_full(&self, _: &World) -> bool {
        false
    }

    fn is_shut_to(&mut self, load: LoadId, link: &Link, _: ElementId, world: &mut World) -> bool {
        !link.calls_vehicle() && self.has_refused(load, world)
    }
}

sends_no_loads!(Inlet<'a>);

impl Observable for Inlet<'_> {
    fn restart_results(&mut self, _: Time) {}

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let mut fields: Fields = world.bulk.results_of_inlet(self.id, window).collect();
        fields.extend(flow_results(self.id, window, world));
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        opening_live_state(self.id, simulation)
    }

    fn show(&self, viewer: &mut Viewer, simulation: &Simulation) {
        let is_blocked = simulation.world.bulk.counters[self.id.index()].is_blocked();
        viewer.fixed_unit(if is_blocked {
            UnitState::Blocked
        } else {
            UnitState::Opened
        });
    }

    fn note_demand(&self, _: &mut Demand, _: &World) {}

    fn bottleneck_candidate(&self, _: &Demand, _: &World) -> Option<Candidate> {
        None
    }
}

impl<'a> Liveness<'a> for Inlet<'a> {
    fn has_more_loads(&self, world: &World) -> bool {
        self.pouring
            .as_ref()
            .is_some_and(|pouring| pouring.has_more(world))
    }

    fn is_working(&self, world: &World) -> bool {
        self.has_more_loads(world)
    }

    fn uncreated_loads(&self, _: &World) -> u32 {
        0
    }

    fn hindrance(&self, world: &World) -> Option<String> {
        let is_behind_outlet = world
            .bulk
            .outlets()
            .any(|outlet| world.kernel.content(outlet) > 0);
        let reason = if is_behind_outlet {
            ", as bodies that wait in or behind an outlet"
        } else {
            ", as bodies that reach no outlet"
        };
        Some(reason.into())
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn precondition(&mut self, question: Question, world: &mut World<'a, '_>) -> Precondition<'a> {
        match question {
            Question::Room { is_over, .. } => {
                let full = world
                    .bulk
                    .outlets()
                    .filter(|outlet| world.kernel.content(*outlet) > 0);
                let full: Vec<_> = full
                    .map(|outlet| Precondition::Awaits(Party::Room(outlet), Reason::Blocked))
                    .collect();
                let is_jammed =
                    world.bulk.counters[self.id.index()].is_blocked() && !full.is_empty();
                end_of_jam(
                    self.id,
                    is_jammed.then_some(Precondition::Any(full)),
                    is_over,
                    world,
                )
            }
            Question::Arrival if self.pouring.is_some() => Precondition::Met,
            Question::Arrival => Precondition::ArrivalByRoute,
            Question::Departure => Precondition::Met,
            Question::Drop => Precondition::Impossible,
            Question::Work => Precondition::any_move(self.id),
            // Bodies come and go by themselves.
            Question::Change(State::Content) => Precondition::Met,
            Question::Change(state) => Precondition::usual_change(self.id, state),
            Question::UseOf(_) => Precondition::Impossible,
        }
    }
}
