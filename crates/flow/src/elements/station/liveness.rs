//! What a station waits for.

use diorama_ir::{Batch, Formula, LoadId, Role, State};

use super::Station;
use super::server::{Server, ServerState};
use crate::elements::protocol::Liveness;
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::deadlock::{Party, Reason};
use crate::plan::{Link, Plan};
use crate::services::resources::claim::ClaimId;
use crate::services::resources::needs::may_need;
use crate::transfer::offer::Offer;
use crate::world::World;

impl<'a> Liveness<'a> for Station<'a> {
    fn has_more_loads(&self, _: &World) -> bool {
        false
    }

    fn is_working(&self, world: &World) -> bool {
        self.servers
            .iter()
            .any(|server| matches!(server.state, ServerState::Running(_)))
            || self.has_deadline(world.kernel.now)
            || self.has_pending_patience()
    }

    fn uncreated_loads(&self, _: &World) -> u32 {
        0
    }

    fn hindrance(&self, _: &World) -> Option<String> {
        let waits_in_vain = self.cold.queued > 0 && !self.idle.is_empty();
        if waits_in_vain && self.has_range() {
            return Some(", too few for a batch; `max_wait` would let it begin".into());
        }
        if waits_in_vain && self.cold.eligibility.is_some() {
            return Some(", for which `fits` holds on no idle server".into());
        }
        if self
            .cold
            .roster
            .as_ref()
            .is_some_and(|roster| roster.present == 0)
        {
            return Some(", and its roster has no more servers".into());
        }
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
        match question {
            Question::Room { .. } | Question::Drop | Question::Change(State::Content)
                if self.has_pending_patience() =>
            {
                Precondition::Met
            }
            Question::Room { has_calls, .. } => {
                let has_room = world.kernel.occupancies[self.id.index()].has_room();
                let is_starved = self.is_starved(world);
                // A batch or a combiner may get other loads than those that vehicles bring.
                if !has_room && self.has_no_server_to_give(has_calls && !is_starved, world) {
                    Precondition::room(self.offers(), self.end_of_stall(world))
                } else if is_starved {
                    Precondition::room(self.offers(), self.supply(world.plan))
                } else {
                    Precondition::Met
                }
            }
            Question::Arrival => Precondition::ArrivalByRoute,
            Question::Departure => {
                let renewal = if self.is_blocked(false, world) {
                    self.end_of_stall(world)
                } else if self.is_starved(world) {
                    Precondition::Awaits(Party::Room(self.id), Reason::Empty)
                } else if self.has_work_ahead(world) {
                    Precondition::Met
                } else {
                    Precondition::Any(vec![
                        Precondition::next_load(self.id),
                        self.end_of_stall(world),
                    ])
                };
                Precondition::departure(self.offers(), renewal)
            }
            Question::Drop if self.cold.patience.is_some() => {
                Precondition::Happens(Party::Arrival(self.id))
            }
            Question::Drop => Precondition::Impossible,
            Question::Work => {
                if self.has_work_ahead(world) {
                    Precondition::Met
                } else if self.is_blocked(false, world) {
                    let departure = Precondition::Happens(Party::Departure(self.id));
                    Precondition::Any(vec![departure, self.end_of_stall(world)])
                } else {
                    Precondition::move_or(self.id, self.end_of_stall(world))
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

    fn has_pending_patience(&self) -> bool {
        self.cold
            .patience
            .as_ref()
            .is_some_and(|patience| patience.is_pending())
    }

    /// The claim of a server that is *stalled*: it cannot go on until a load gives a resource back.
    fn stall_of(&self, number: usize, world: &World) -> Option<ClaimId> {
        let claim = self.servers[number].work.claim()?;
        let takes_more = self.cold.gatherer.as_ref().is_some_and(|gatherer| {
            gatherer
                .filling
                .iter()
                .any(|filling| filling.server as usize == number)
        });
        let may_be_freed = self.cold.preemption.is_some() || self.has_pending_patience();
        (world.plan.has_takes
            && !takes_more
            && !may_be_freed
            && world.resources.waits_for_loads(claim))
        .then_some(claim)
    }

    /// That a stalled server gets its resources.
    fn end_of_stall(&self, world: &World) -> Precondition<'a> {
        let claims = (0..self.servers.len()).filter_map(|number| self.stall_of(number, world));
        Precondition::Any(
            claims
                .map(|claim| Precondition::Awaits(Party::Request(claim), Reason::Blocked))
                .collect(),
        )
    }

    /// What must come about before a load of its own leaves it, if it can say more than that some load
    /// must.
    pub fn departure_of(&self, load: LoadId, world: &World) -> Option<Precondition<'a>> {
        let has_it = |number: &usize| {
            let server = &self.servers[*number];
            matches!(server.state, ServerState::Due(_) | ServerState::Running(_))
                && (server.load == load || self.batch(*number as u32).contains(&load))
        };
        // Only a station that is not simple notes a load's server.
        let last = (world.kernel.loads[load].server as usize).min(self.servers.len() - 1);
        let mut candidates = if self.is_simple {
            0..self.servers.len()
        } else {
            last..last + 1
        };
        if let Some(number) = candidates.find(has_it) {
            let stall = self.stall_of(number, world);
            return Some(stall.map_or(Precondition::Met, |claim| {
                Precondition::Awaits(Party::Request(claim), Reason::Blocked)
            }));
        }
        let place = self
            .finished
            .iter()
            .position(|(finished, _)| *finished == load)?;
        Some(Precondition::OneLeaves(
            self.finished_offer(place).into_iter().collect(),
        ))
    }

    fn is_gone_for_good(&self, server: &Server, world: &World) -> bool {
        server.stops.is_absent
            && self
                .cold
                .roster
                .as_ref()
                .is_some_and(|roster| !roster.will_change(world))
    }

    /// Whether each server is finished, stalled or gone for good, or else idle and `is_of_no_use`.
    fn are_all_stuck(&self, is_of_no_use: bool, world: &World) -> bool {
        self.servers
            .iter()
            .enumerate()
            .all(|(number, server)| match server.state {
                ServerState::Finished => true,
                ServerState::Due(_) => self.stall_of(number, world).is_some(),
                ServerState::Idle => {
                    is_of_no_use && server.stops.is_available()
                        || self.is_gone_for_good(server, world)
                }
                ServerState::Gathering | ServerState::Running(_) => false,
            })
    }

    /// Whether nothing but a load that leaves, or gives a resource back, can make room in it. With
    /// `is_reserved`, its idle servers are kept for loads that are to come.
    pub(super) fn is_blocked(&self, is_reserved: bool, world: &World) -> bool {
        self.are_all_stuck(
            is_reserved && self.queue.is_empty() && !self.cold.is_unlimited,
            world,
        )
    }

    /// The same for the loads that it has refused, which may fit none of its idle servers.
    pub(super) fn has_no_server_to_give(&self, is_reserved: bool, world: &World) -> bool {
        let is_steady = self
            .cold
            .eligibility
            .as_ref()
            .is_some_and(|fits| fits.is_steady());
        let are_idle_for_good = is_steady && self.cold.takes_singly && !self.cold.may_choose;
        self.is_blocked(is_reserved, world) || are_idle_for_good && self.are_all_stuck(true, world)
    }

    /// Whether `fits` or `batch` may change for a waiting load.
    fn may_choose_later(&self) -> bool {
        let has_watched_fits = self
            .cold
            .eligibility
            .as_ref()
            .is_some_and(|fits| fits.is_watched);
        let has_watched_sizes = self
            .cold
            .gatherer
            .as_ref()
            .is_some_and(|gatherer| gatherer.has_watched_sizes());
        self.cold.queued > 0 && !self.idle.is_empty() && (has_watched_fits || has_watched_sizes)
    }

    /// Whether time alone will bring about a choice, if one is not due already.
    fn has_choice_ahead(&self, world: &World) -> bool {
        let now = world.kernel.now;
        // It has yet to look at what a roster or a drop has changed.
        let is_unsettled = self.cold.is_selective && self.cold.resume.is_set();
        self.has_deadline(now) || self.can_choose(now) || self.may_choose_later() || is_unsettled
    }

    /// Whether it will finish some work even if no load comes or goes.
    fn has_work_ahead(&self, world: &World) -> bool {
        let has_waiting = self.queue_length.get() > 0 || self.cold.queued > 0;
        let has_work = |(number, server): (usize, &Server)| match server.state {
            ServerState::Running(_) => true,
            ServerState::Due(_) => self.stall_of(number, world).is_none(),
            ServerState::Idle | ServerState::Gathering => {
                !server.stops.is_available() && has_waiting && !self.is_gone_for_good(server, world)
            }
            ServerState::Finished => false,
        };
        // A load that gives up may leave a batch that can begin.
        let may_regroup = self.cold.gatherer.is_some() && self.has_pending_patience();
        self.servers.iter().enumerate().any(has_work) || self.has_choice_ahead(world) || may_regroup
    }

    /// Whether nothing will happen in it until it gets loads that it lacks, or a finished one
    /// leaves.
    pub(super) fn is_starved(&self, world: &World) -> bool {
        let stands = |server: &Server| {
            let waits = matches!(
                server.state,
                ServerState::Idle | ServerState::Gathering | ServerState::Finished
            );
            server.stops.is_available() && waits || self.is_gone_for_good(server, world)
        };
        // A falling roster has a server put its loads back.
        let may_regroup = self
            .cold
            .roster
            .as_ref()
            .is_some_and(|roster| roster.will_change(world));
        self.cold.gatherer.is_some()
            && !(self.has_choice_ahead(world) || self.has_pending_patience() || may_regroup)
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
        has_rivals
            && matches!(self.cold.spec.batch, Batch::Fixed(2..))
            && self.servers.len() > 1
            && self.is_gathering()
    }
}
