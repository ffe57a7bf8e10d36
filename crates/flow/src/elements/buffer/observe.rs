//! A buffer's results, its look, and what it waits for.

use diorama_ir::{LoadId, State, Time, Value};

use super::Buffer;
use crate::elements::protocol::{Liveness, Observable};
use crate::kernel::loads::Loads;
use crate::kernel::stats::{Window, count};
use crate::observe::bottleneck::saturation::{Candidate, Constraint, Demand, share_of};
use crate::observe::deadlock::Party;
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::results::{Fields, Others, flow_results};
use crate::observe::snapshot::Viewer;
use crate::simulation::Simulation;
use crate::transfer::offer::Offer;
use crate::world::World;

impl Observable for Buffer<'_> {
    fn restart_results(&mut self, _: Time) {
        self.created = 0;
        self.dropped = 0;
        self.dwelling = 0.0;
    }

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let mut fields = flow_results(self.id, window, world);
        fields.push(("created", count(self.created)));
        fields.push(("dropped", count(self.dropped)));
        if let Some(rack) = world.racks.get(self.id) {
            fields.extend(rack.results(window, world.plan, &mut world.kernel));
        }
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        use State::*;
        let states: &[State] = if self.is_rack {
            &[Content, IsDown, Reserved, Free, Stock, Coming]
        } else {
            &[Content, IsDown, Reserved]
        };
        simulation.live_record(self.id, states)
    }

    fn show(&self, viewer: &mut Viewer, simulation: &Simulation) {
        match simulation.world.racks.get(self.id) {
            Some(rack) => rack.show(viewer),
            None => viewer.pile(self.held(&simulation.world.kernel.loads)),
        }
    }

    fn note_demand(&self, demand: &mut Demand, _: &World) {
        demand.note_drops(self.id, self.dropped);
    }

    fn bottleneck_candidate(&self, demand: &Demand, world: &World) -> Option<Candidate> {
        let window = demand.window;
        let time = f64::from(self.spec.capacity?) * window.length().0 as f64;
        let dwelling = self.dwelling.min(
            world.kernel.occupancies[self.id.index()]
                .wip
                .area(window.end),
        );
        Some(Candidate::new(
            self.id,
            Constraint::Way,
            share_of(dwelling, time),
        ))
    }
}

impl<'a> Liveness<'a> for Buffer<'a> {
    fn has_more_loads(&self, _: &World) -> bool {
        false
    }

    fn is_working(&self, _: &World) -> bool {
        self.has_pending_deadline()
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
            Question::Room { .. } => {
                if world.kernel.occupancies[self.id.index()].has_room()
                    || self.has_pending_deadline()
                {
                    return Precondition::Met;
                }
                Precondition::room(self.possible_offers(world), Precondition::Impossible)
            }
            Question::Arrival => Precondition::ArrivalByRoute,
            Question::Departure => {
                let offers = self.possible_offers(world);
                let takes_newcomers = offers.is_empty() || self.may_offer_newcomers(world);
                let renewal = if self.has_pending_deadline()
                    && (takes_newcomers || self.has_older_dweller(world))
                {
                    Precondition::Met
                } else if takes_newcomers {
                    Precondition::next_load(self.id)
                } else {
                    Precondition::Impossible
                };
                Precondition::departure(offers, renewal)
            }
            Question::Drop => {
                if self.patience.is_none() {
                    Precondition::Impossible
                } else if self.has_pending_deadline() {
                    Precondition::Met
                } else {
                    Precondition::Happens(Party::Arrival(self.id))
                }
            }
            Question::Work => Precondition::any_move(self.id),
            Question::Change(state) => Precondition::usual_change(self.id, state),
            Question::UseOf(_) => Precondition::Impossible,
        }
    }
}

impl Buffer<'_> {
    /// Whether a load that is yet to come may be offered while its first load stays.
    fn may_offer_newcomers(&self, world: &World) -> bool {
        self.is_rack
            || self.patience.is_some()
            || world.plan.is_ranked_buffer(self.id)
            || world.plan.exits[self.id.index()].is_searched
    }

    /// Whether a load that still dwells will then go before the first of those that are ready.
    fn has_older_dweller(&self, world: &World) -> bool {
        let turn_of = |load| world.kernel.loads.details(load).turn;
        let first = self
            .queue
            .iter(&world.kernel.loads)
            .next()
            .map(|(load, _)| turn_of(load));
        let mut dwellers = self.dwell.iter().flat_map(|dwell| dwell.loads.iter());
        dwellers.any(|load| first.is_none_or(|first| turn_of(*load) < first))
    }

    /// Every load that may be offered before another comes or goes.
    fn possible_offers(&mut self, world: &mut World) -> Vec<Offer> {
        if !self.is_rack && !self.queue.has_pick() && !world.plan.exits[self.id.index()].is_searched
        {
            return self.first_offer(world).into_iter().collect();
        }
        self.queue
            .iter(&world.kernel.loads)
            .map(|(load, spot)| Offer::ordinary(load, spot))
            .collect()
    }

    /// Its loads, in the order in which they would go.
    fn held(&self, loads: &Loads) -> impl Iterator<Item = LoadId> {
        self.queue.iter(loads).map(|(load, _)| load).chain(
            self.dwell
                .iter()
                .flat_map(|dwell| dwell.loads.iter().copied()),
        )
    }
}
