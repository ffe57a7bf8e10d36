//! Asks the elements what they wait for, and turns their answers into the graph of prospects.

use diorama_ir::ElementId;

use super::logic::Prospect;
use super::precondition::{Precondition, Question};
use super::{Analysis, Party, Reason, Wait};

impl<'a> Analysis<'_, 'a, '_> {
    /// When the party may go on. It notes in `wait` what holds it up.
    pub(super) fn analyse(&mut self, party: Party, wait: &mut Wait) -> Prospect {
        match party {
            Party::Room(id) => {
                let question = Question::Room {
                    has_calls: self.carriers.contains_key(&id),
                    is_over: self.is_over,
                };
                self.ask(id, question, wait)
            }
            Party::Vehicle(vehicle) => self.vehicle(vehicle, wait),
            Party::Arrival(id) => self.ask(id, Question::Arrival, wait),
            Party::Departure(id) => self.ask(id, Question::Departure, wait),
            Party::State(id, state) => self.ask(id, Question::Change(state), wait),
            Party::Var(var) => self.var_change(var),
            Party::Request(claim) => self.request(claim, wait),
            Party::Release(pool) => self.release(pool, wait),
            Party::Load(load) => self.load(load, wait),
        }
    }

    fn ask(&mut self, id: ElementId, question: Question, wait: &mut Wait) -> Prospect {
        let simulation = &mut *self.simulation;
        let answer = simulation.elements[id.index()].precondition(question, &mut simulation.world);
        self.prospect_of(answer, id, wait)
    }

    /// That the element gives a load up.
    pub(super) fn drop_at(&mut self, id: ElementId) -> Prospect {
        self.ask(id, Question::Drop, &mut Wait::default())
    }

    /// That the element works on a load, drives it or carries it along.
    pub(super) fn work(&mut self, id: ElementId) -> Prospect {
        self.ask(id, Question::Work, &mut Wait::default())
    }

    /// The prospect of an answer of the element `id`. Parts are taken in their order, which decides
    /// which circle is shown.
    pub(super) fn prospect_of(
        &mut self,
        answer: Precondition<'a>,
        id: ElementId,
        wait: &mut Wait,
    ) -> Prospect {
        match answer {
            Precondition::Met => Prospect::SURE,
            Precondition::Impossible => Prospect::NEVER,
            Precondition::Any(parts) => {
                let parts = self.prospects_of(parts, id, wait);
                self.logic.any(parts)
            }
            Precondition::All(parts) => {
                let parts = self.prospects_of(parts, id, wait);
                self.logic.all(parts)
            }
            Precondition::Happens(party) => self.prospect(party),
            Precondition::Awaits(party, reason) => self.wait_for(party, reason, wait),
            Precondition::DropAt(element) => self.drop_at(element),
            Precondition::WorkAt(element) => self.work(element),
            Precondition::FailureAt(element) => self.failure_or_repair(element),
            Precondition::UseOf(resource) => {
                let elements = self.simulation.world.plan.elements();
                let uses: Vec<_> = elements
                    .map(|(user, _)| {
                        self.ask(user, Question::UseOf(resource), &mut Wait::default())
                    })
                    .collect();
                self.logic.any(uses)
            }
            Precondition::Event(event) => self.event(event),
            Precondition::Changes(formula) => self.formula_change(formula),
            Precondition::Holds(condition) => {
                self.note_causes(condition, None, id, None, wait);
                self.outcomes(Some(condition), None).holds
            }
            Precondition::NonZero(formula) => self.non_zero(formula),
            Precondition::Carriage => self.carriage(id, wait),
            Precondition::OneLeaves(offers) => self.any_offer_leaves(id, &offers, wait),
            Precondition::ArrivalByRoute => self.arrival_by_route(id, wait),
            Precondition::Room(offers, other_way) => {
                let other_way = self.prospect_of(*other_way, id, wait);
                let carriage = self.carriage(id, wait);
                if offers.is_empty() && wait.on.is_empty() {
                    return Prospect::SURE;
                }
                let leaves = self.any_offer_leaves(id, &offers, wait);
                self.logic.any([other_way, carriage, leaves])
            }
            Precondition::Departure(offers, renewal) => {
                let renewal = self.prospect_of(*renewal, id, wait);
                let leaves = self.any_offer_leaves(id, &offers, wait);
                let has_way = if renewal == Prospect::NEVER {
                    renewal
                } else {
                    self.way_for_any_load(id)
                };
                let another_leaves = self.logic.all([renewal, has_way]);
                let is_fetched = self.carriage(id, wait);
                self.logic.any([leaves, another_leaves, is_fetched])
            }
        }
    }

    fn prospects_of(
        &mut self,
        parts: Vec<Precondition<'a>>,
        id: ElementId,
        wait: &mut Wait,
    ) -> Vec<Prospect> {
        parts
            .into_iter()
            .map(|part| self.prospect_of(part, id, wait))
            .collect()
    }

    /// That a vehicle fetches a load from the element or brings one, or that a load gets the resources
    /// with which it leaves or comes.
    fn carriage(&mut self, id: ElementId, wait: &mut Wait) -> Prospect {
        let carriers = self.carriers.get(&id).cloned().unwrap_or_default();
        let prospects: Vec<_> = carriers
            .into_iter()
            .map(|carrier| self.wait_for(carrier, Reason::Blocked, wait))
            .collect();
        self.logic.any(prospects)
    }

    fn arrival_by_route(&mut self, id: ElementId, wait: &mut Wait) -> Prospect {
        let plan = self.simulation.world.plan;
        let inlets = plan.inlets[id.index()].iter();
        let sends = inlets.map(|link| Precondition::sent_by(plan.link(*link), Reason::Empty));
        let is_sent = self.prospect_of(Precondition::Any(sends.collect()), id, wait);
        let is_taken = if plan.is_gate(id) {
            self.passage_through(id)
        } else {
            self.room_for_any_load(id)
        };
        let comes = self.logic.all([is_sent, is_taken]);
        let is_brought = self.carriage(id, &mut Wait::default());
        self.logic.any([comes, is_brought])
    }
}
