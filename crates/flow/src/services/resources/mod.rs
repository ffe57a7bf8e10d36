//! Resources: pools of units, the claims on them, and the order in which they are granted.

pub mod allocator;
pub mod claim;
mod granting;
mod matching;
pub mod needs;
mod pool;
mod teams;
mod view;
mod walking;

use diorama_ir::{ElementId, Kind, Time};
use foldhash::HashMap;

use self::claim::{Claim, ClaimId, ClaimState, Claims, Requester, Requests};
use self::pool::Pools;
use self::teams::{TeamId, Teams};
use crate::kernel::Kernel;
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
}

/// Where requests wait.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Queue {
    Pool(ElementId),
    Team(TeamId),
}

impl<'a> Resources<'a> {
    /// Makes the pools. They are empty until their watched `count` is first evaluated.
    pub fn new(plan: &Plan<'a>, watchers: &mut Watchers<'a>, kernel: &mut Kernel) -> Resources<'a> {
        let mut resources = Resources::default();
        for (id, element) in plan.elements() {
            if let Kind::Resource(spec) = &element.kind {
                resources.pools.provide(id).walk = spec.walk.as_ref();
                resources.pools[id].wait = Durations::of(plan.model, id, "wait");
                watchers.add(Watched::Setting(id, 0), &spec.count, kernel);
            }
        }
        resources
    }

    /// Adds a claim that wants nothing yet.
    pub fn add_claim(&mut self, requester: Requester) -> ClaimId {
        self.claims.add(requester)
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
        }
    }

    /// The claims that have units of a pool.
    fn holders(&self, pool: ElementId) -> impl Iterator<Item = ClaimId> {
        let has_units = |claim: &ClaimId| {
            matches!(
                self.claims[*claim].state,
                ClaimState::Walking | ClaimState::Held
            )
        };
        self.pools[pool].users.iter().copied().filter(has_units)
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
