//! A sink takes everything, and notes lead times.

use diorama_base::source::Span;
use diorama_ir::{ElementId, EventKind, LoadId, Model, State, Time, Value};

use super::protocol::{
    Behavior, Declared, FollowUp, Liveness, Observable, Profile, Receiver, Reservation, Selectivity,
};
use super::stops::Interruption;
use crate::kernel::event_queue::EventKey;
use crate::kernel::link::LinkId;
use crate::kernel::occupancy::Observed;
use crate::kernel::stats::{Durations, Window};
use crate::observe::bottleneck::saturation::{Candidate, Demand};
use crate::observe::deadlock::precondition::{Precondition, Question, is_shut_by_capacity};
use crate::observe::deadlock::{Party, Reason};
use crate::observe::results::{Fields, Others, deliveries};
use crate::observe::snapshot::Viewer;
use crate::plan::Link;
use crate::quantile_sketch::{NANOSECONDS, QuantileSketch};
use crate::services::resources::claim::ClaimNews;
use crate::simulation::Simulation;
use crate::world::World;

/// The end of the flow, with the lead times of the loads that have reached it.
pub struct Sink {
    id: ElementId,
    /// The lead times in nanoseconds, for each load type up to the last that has come.
    pub leads: Vec<QuantileSketch>,
    /// The same for the loads that came in or on others.
    pub carried: Vec<QuantileSketch>,
}

impl Sink {
    /// Has it look into the loads that come. Only an observed sink does, so a model that packs
    /// nothing pays nothing for that.
    pub fn count_contents(&self, world: &mut World) {
        world.kernel.occupancies[self.id.index()].observe(Observed::CONTENT);
    }

    /// The statistics of its `stay`. That is always 0, so two loads say all that more would.
    pub fn stays(&self, model: &Model) -> Durations {
        let done: u64 = self.leads.iter().map(QuantileSketch::count).sum();
        let mut stays = Durations::of(model, self.id, "stay");
        for _ in 0..done.min(2) {
            stays.record(Time::ZERO);
        }
        stays
    }

    /// Records the lead times of all that a load carries, at any depth.
    #[inline(never)]
    fn record_contents(&mut self, load: LoadId, world: &World) {
        let mut unopened = Vec::new();
        let mut next = Some(load);
        while let Some(carrier) = next {
            for &inner in &world.kernel.loads.details(carrier).contents {
                record_lead(&mut self.carried, inner, world);
                if !world.kernel.loads.details(inner).contents.is_empty() {
                    unopened.push(inner);
                }
            }
            next = unopened.pop();
        }
    }
}

#[inline(always)]
fn record_lead(leads: &mut Vec<QuantileSketch>, load: LoadId, world: &World) {
    let lead = world.kernel.now - world.kernel.loads[load].created;
    let load_type = world.kernel.loads[load].load_type.index();
    if leads.len() <= load_type {
        add_leads(leads, load_type + 1, world.plan.model);
    }
    leads[load_type].record(lead.0 as i64 as f64);
}

/// Adds empty series until there is one for each of `count` load types.
#[cold]
#[inline(never)]
fn add_leads(leads: &mut Vec<QuantileSketch>, count: usize, model: &Model) {
    let limits = model.samples.lead_limits().iter().copied();
    leads.resize(count, QuantileSketch::with_limits(limits, NANOSECONDS));
}

impl<'a> Declared<'a> for Sink {
    type Spec = ();

    fn profile(_: &()) -> Profile {
        Profile {
            units: 1,
            can_fail: false,
            selectivity: Selectivity::None,
            queueing_bytes: 0,
            needs_details: false,
        }
    }

    fn new(id: ElementId, _: &'a (), world: &mut World<'a, '_>) -> Self {
        let occupancy = &mut world.kernel.occupancies[id.index()];
        occupancy.set_capacity(None);
        // Only an observed sink looks for what a load holds.
        if world.plan.has_takes {
            occupancy.observe(Observed::CONTENT);
        }
        Sink {
            id,
            leads: Vec::new(),
            carried: Vec::new(),
        }
    }
}

impl<'a> Behavior<'a> for Sink {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, _: EventKey, _: &mut World<'a, '_>) -> Option<FollowUp> {
        None
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

impl Receiver for Sink {
    fn can_take(&mut self, _: LoadId, _: &Link, _: &mut World) -> bool {
        false
    }

    fn can_take_back(&mut self, _: LoadId, _: &Link, _: &mut World) -> bool {
        false
    }

    fn reserve(&mut self, _: &Link, _: Reservation) {}

    #[inline(always)]
    fn take(&mut self, load: LoadId, _: LinkId, world: &mut World) {
        record_lead(&mut self.leads, load, world);
        if world.kernel.occupancies[self.id.index()].is_observed() {
            self.record_contents(load, world);
            world.emit(self.id, EventKind::Enter, Some(load));
            if world.plan.has_takes {
                world.allocator().give_all(load, self.id);
            }
            world.tell_listeners(self.id, EventKind::Leave, Some(load));
        }
        world.kernel.retire(load);
    }

    fn is_full(&self, world: &World) -> bool {
        world.kernel.occupancies[self.id.index()].is_full()
    }

    fn is_shut_to(&mut self, _: LoadId, link: &Link, sender: ElementId, world: &mut World) -> bool {
        is_shut_by_capacity(link, sender, world)
    }
}

sends_no_loads!(Sink);

impl Observable for Sink {
    fn restart_results(&mut self, _: Time) {
        self.leads.clear();
        self.carried.clear();
    }

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let [done, throughput, lead, by_type] =
            deliveries(Some(self.id), &mut self.leads, window, world.plan);
        let wip = world.kernel.occupancies[self.id.index()]
            .wip
            .results(window);
        vec![
            done,
            throughput,
            ("wip", wip),
            ("stay", self.stays(world.plan.model).results()),
            lead,
            by_type,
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

impl<'a> Liveness<'a> for Sink {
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
            Question::Change(state) => Precondition::usual_change(self.id, state),
            Question::UseOf(_) => Precondition::Impossible,
        }
    }
}
