//! What a station waits for.

use diorama_ir::{Formula, Role, State, Time};

use super::Station;
use super::server::{Server, ServerState};
use crate::elements::protocol::Liveness;
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::deadlock::{Party, Reason};
use crate::plan::{Link, Plan};
use crate::services::resources::needs::may_need;
use crate::transfer::offer::Offer;
use crate::world::World;

impl<'a> Liveness<'a> for Station<'a> {
    fn has_more_loads(&self, _: &World) -> bool {
        false
    }

    fn is_working(&self, _: &World) -> bool {
        self.servers
            .iter()
            .any(|server| matches!(server.state, ServerState::Running(_)))
            || self.has_deadline()
    }

    fn uncreated_loads(&self, _: &World) -> u32 {
        0
    }

    fn hindrance(&self, _: &World) -> Option<String> {
        if !self.is_gathering() {
            return None;
        }
        let is_combiner = matches!(self.cold.spec.role, Role::Combiner { .. });
        let what = if is_combiner {
            "loads to pack"
        } else {
            "the rest of the batch"
        };
        Some(format!(", waiting for {what}; `max_wait` would close it"))
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn precondition(&mut self, question: Question, world: &mut World<'a, '_>) -> Precondition<'a> {
        let now = world.kernel.now;
        match question {
            Question::Room { has_calls, .. } => {
                let has_room = world.kernel.occupancies[self.id.index()].has_room();
                let is_starved = self.is_starved(now);
                // A batch or a combiner may get other loads than those that vehicles bring.
                if !has_room && self.is_blocked(has_calls && !is_starved) {
                    Precondition::room(self.offers(), Precondition::Impossible)
                } else if is_starved {
                    Precondition::room(self.offers(), self.supply(world.plan))
                } else {
                    Precondition::Met
                }
            }
            Question::Arrival => Precondition::ArrivalByRoute,
            Question::Departure => {
                let renewal = if self.is_blocked(false) {
                    Precondition::Impossible
                } else if self.is_starved(now) {
                    Precondition::Awaits(Party::Room(self.id), Reason::Empty)
                } else if self.has_work_ahead(now) {
                    Precondition::Met
                } else {
                    Precondition::next_load(self.id)
                };
                Precondition::departure(self.offers(), renewal)
            }
            Question::Drop => Precondition::Impossible,
            Question::Work => {
                if self.has_work_ahead(now) {
                    Precondition::Met
                } else if self.is_blocked(false) {
                    Precondition::Happens(Party::Departure(self.id))
                } else {
                    Precondition::any_move(self.id)
                }
            }
            // Packing, unpacking and copying change it too.
            Question::Change(State::Content) => {
                Precondition::move_or(self.id, Precondition::WorkAt(self.id))
            }
            Question::Change(state) => Precondition::usual_change(self.id, state),
            Question::UseOf(resource) => {
                let spec = self.cold.spec;
                if may_need(&spec.needs, resource) || may_need(&spec.setup_needs, resource) {
                    Precondition::WorkAt(self.id)
                } else {
                    Precondition::Impossible
                }
            }
        }
    }
}

impl<'a> Station<'a> {
    /// That a batch or a combiner gets a load that it lacks, or that another batch is opened in its
    /// place.
    fn supply(&self, plan: &Plan) -> Precondition<'a> {
        let inlets = plan.inlets[self.id.index()]
            .iter()
            .map(|link| plan.link(*link));
        let mut ways: Vec<_> = inlets
            .filter(|link| self.lacks_from(link))
            .map(|link| Precondition::sent_by(link, Reason::Lacking))
            .collect();
        if self.may_reopen() {
            ways.push(Precondition::Happens(Party::State(self.id, State::IsDown)));
        }
        Precondition::Any(ways)
    }

    /// Whether it holds a part batch that loads of other keys cannot join.
    pub fn gathers_by_key(&self) -> bool {
        self.cold.spec.batch_key.is_some() && self.is_gathering()
    }

    /// Its key, if a change in that could let a load on this link join a batch or a carrier.
    pub fn changing_key(&self, link: &Link) -> Option<&'a Formula> {
        let gatherer = self.cold.gatherer.as_ref()?;
        gatherer
            .takers(gatherer.route_of(link), &self.servers)
            .next()?;
        gatherer.key_field.as_ref()?.watched()
    }

    fn offers(&self) -> Vec<Offer> {
        (0..)
            .map_while(|index| self.finished_offer(index))
            .collect()
    }

    /// Whether nothing but a load that leaves can make room in it.
    /// With `is_reserved`, its idle servers are kept for loads on vehicles.
    pub(super) fn is_blocked(&self, is_reserved: bool) -> bool {
        let is_reserved = is_reserved && self.queue.is_empty();
        let is_kept = |server: &Server| {
            is_reserved && server.state == ServerState::Idle && server.stops.is_available()
        };
        self.servers
            .iter()
            .all(|server| server.state == ServerState::Finished || is_kept(server))
    }

    /// Whether it will finish some work even if no load comes or goes.
    fn has_work_ahead(&self, now: Time) -> bool {
        let has_work = |server: &Server| match server.state {
            ServerState::Due(_) | ServerState::Running(_) => true,
            ServerState::Idle | ServerState::Gathering => {
                !server.stops.is_available() && self.queue_length.get() > 0
            }
            ServerState::Finished => false,
        };
        self.servers.iter().any(has_work) || self.has_deadline() || self.can_choose(now)
    }

    /// Whether nothing will happen in it until it gets loads that it lacks, or a finished one
    /// leaves.
    pub(super) fn is_starved(&self, now: Time) -> bool {
        let stands = |server: &Server| {
            server.stops.is_available()
                && matches!(
                    server.state,
                    ServerState::Idle | ServerState::Gathering | ServerState::Finished
                )
        };
        self.cold.gatherer.is_some()
            && !self.has_deadline()
            && !self.can_choose(now)
            && self.servers.iter().all(stands)
    }

    /// Whether a load on this link could bring the next start nearer.
    fn lacks_from(&self, link: &Link) -> bool {
        let Some(gatherer) = &self.cold.gatherer else {
            return true;
        };
        let route = gatherer.route_of(link);
        if self.is_gathering() {
            gatherer.takers(route, &self.servers).next().is_some()
        } else {
            route == 0
        }
    }

    /// Whether a failure could lead to a batch of another key: the server that is down puts its
    /// loads back, and a free one opens with the best load.
    fn may_reopen(&self) -> bool {
        let has_rivals = self.is_ranked && !self.queue.is_empty();
        has_rivals && self.cold.spec.batch > 1 && self.servers.len() > 1 && self.is_gathering()
    }
}
