//! Resources: pools of units, the claims on them, and the order in which they are granted.

pub mod allocator;
pub mod claim;
mod granting;
mod holdings;
mod matching;
pub mod needs;
mod pool;
mod preemption;
mod teams;
mod units;
mod view;
mod walking;
pub mod wants;

use std::collections::BTreeSet;

use diorama_ir::{ElementId, Kind, Rank, Time};
use foldhash::HashMap;

use self::claim::{Claim, ClaimId, ClaimState, Claims, Requester, Requests, Ticket};
use self::holdings::Holdings;
use self::pool::Pools;
use self::teams::{TeamId, Teams};
use crate::kernel::Kernel;
use crate::kernel::rank::RankKeys;
use crate::kernel::stats::{Durations, TimeWeighted};
use crate::plan::Plan;
use crate::services::watchers::{Watched, Watchers};

/// The pools and the claims of a replication. They are changed through an
/// [`Allocator`](allocator::Allocator).
#[derive(Default)]
pub struct Resources<'a> {
    pub pools: Pools<'a>,
    teams: Teams,
    claims: Claims,
    /// The queues in which something may be granted.
    dirty: Vec<Queue>,
    /// Room for the pools of the request that is being matched.
    chosen: Vec<ElementId>,
    /// For each element that has had a repair wait for its crew, how many do.
    without_crew: HashMap<ElementId, TimeWeighted>,
    holdings: Holdings,
    /// The requests in [`Queue::Borrowers`].
    borrowers: Requests,
    /// The requests of each queue in their turn, if loads ask or a priority has several keys.
    tickets: Option<HashMap<Queue, BTreeSet<Ticket>>>,
    has_long_priorities: bool,
    has_preemption: bool,
    /// How many grants have been made by matching.
    grants: u64,
}

/// Where requests wait.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Queue {
    Pool(ElementId),
    Team(TeamId),
    /// It is for work that needs only units which its load holds, while those are off shift or away.
    Borrowers,
}

/// The priority of an element's requests, and whether those pre-empt.
fn urgency_of(kind: &Kind) -> (Option<&Rank>, bool) {
    match kind {
        Kind::Station(spec) if spec.needs.is_some() || spec.setup_needs.is_some() => {
            (spec.priority.as_ref(), spec.preempts)
        }
        Kind::Breakdown(spec) => (spec.priority.as_ref(), spec.preempts),
        _ => (None, false),
    }
}

impl<'a> Resources<'a> {
    /// Makes the pools. They are empty until their watched `count` is first evaluated.
    pub fn new(plan: &Plan<'a>, watchers: &mut Watchers<'a>, kernel: &mut Kernel) -> Resources<'a> {
        let of_work = || {
            plan.elements()
                .map(|(_, element)| urgency_of(&element.kind))
        };
        let of_loads = plan
            .model
            .routes
            .iter()
            .filter_map(|route| route.take.as_ref()?.priority.as_ref());
        let mut priorities = of_work()
            .filter_map(|(priority, _)| priority)
            .chain(of_loads);
        let has_long_priorities = priorities.any(|priority| priority.keys.len() > 1);
        let mut resources = Resources {
            tickets: (has_long_priorities || plan.has_takes).then(HashMap::default),
            has_long_priorities,
            has_preemption: of_work().any(|(_, preempts)| preempts),
            ..Resources::default()
        };
        for (id, element) in plan.elements() {
            if let Kind::Resource(spec) = &element.kind {
                let pool = resources.pools.provide(id);
                pool.walk = spec.walk.as_ref();
                pool.most = spec.most;
                pool.is_elaborate = resources.tickets.is_some() || resources.has_preemption;
                pool.wait = Durations::of(plan.model, id, "wait");
                watchers.add(Watched::Setting(id, 0), &spec.count, kernel);
            }
        }
        resources
    }

    /// Adds a claim that wants nothing yet.
    pub fn add_claim(&mut self, requester: Requester, preempts: bool) -> ClaimId {
        let id = self.claims.add(requester, preempts);
        self.claims[id].keys = self.tickets.is_some().then(|| Box::new(RankKeys::ZERO));
        id
    }

    #[inline(always)]
    pub fn requester(&self, claim: ClaimId) -> Requester {
        self.claims[claim].requester
    }

    /// Says at which node a claim's work is, for an element that has no `at`.
    pub fn set_node(&mut self, claim: ClaimId, node: u32) {
        self.claims[claim].node = Some(node);
    }

    fn requests_mut(&mut self, queue: Queue) -> &mut Requests {
        match queue {
            Queue::Pool(id) => &mut self.pools[id].requests,
            Queue::Team(id) => &mut self.teams[id].requests,
            Queue::Borrowers => &mut self.borrowers,
        }
    }

    /// The requesters of those of these claims that are for work, and have their units.
    fn work_under_way(&self, claims: impl IntoIterator<Item = ClaimId>) -> Vec<Requester> {
        let claims = claims.into_iter().map(|claim| &self.claims[claim]);
        let work = claims.filter(|claim| claim.has_units() && claim.requester.load.is_none());
        work.map(|claim| claim.requester).collect()
    }

    /// The nanoseconds for which a pool has been on shift while a request waited that it had too
    /// few free units for.
    pub fn time_short(&self, pool: ElementId, now: Time) -> f64 {
        self.pools[pool].shortage.total(&self.teams, now) as f64
    }

    /// The nanoseconds for which repairs of this element have waited for their crew.
    pub fn time_without_crew(&self, element: ElementId, now: Time) -> f64 {
        self.without_crew
            .get(&element)
            .map_or(0.0, |waiting| waiting.area(now))
    }

    pub fn restart_results(&mut self, now: Time) {
        for waiting in self.without_crew.values_mut() {
            waiting.restart(now);
        }
        for pool in self.pools.0.iter_mut().flatten() {
            pool.shortage.restart(&self.teams, now);
            pool.present.restart(now);
            pool.used.restart(now);
            pool.away.restart(now);
            pool.wait.restart();
        }
    }

    pub fn is_anyone_walking(&self) -> bool {
        self.claims.iter().any(|claim| claim.walking.is_set())
    }

    /// A resource that work at this element waits for.
    pub fn awaited_by(&self, element: ElementId) -> Option<ElementId> {
        let is_waiting = |claim: &&Claim| {
            claim.state == ClaimState::Waiting && claim.requester.site() == element
        };
        self.claims
            .iter()
            .find(is_waiting)?
            .wants
            .iter()
            .flat_map(|want| want.options(&self.teams))
            .copied()
            .find(|pool| self.pools[*pool].free == 0)
    }
}
