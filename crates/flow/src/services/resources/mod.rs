//! Resources: pools of units, the claims on them, and the order in which they are granted.

pub mod allocator;
pub mod claim;
mod matching;
pub mod needs;
mod view;

use std::collections::BTreeSet;

use diorama_ir::{ElementId, Kind, ShiftEnd, Time, Walk};
use foldhash::HashMap;

use self::claim::{Claim, ClaimId, ClaimState, Claims, Request, Requester, options};
use crate::kernel::Kernel;
use crate::kernel::stats::{Durations, StateClock, TimeWeighted};
use crate::plan::Plan;
use crate::services::watchers::{Watched, Watchers};

/// The pools and the claims of a replication. They are changed through an
/// [`Allocator`](allocator::Allocator).
pub struct Resources<'a> {
    /// For each element that is a resource.
    pub pools: Vec<Option<Box<Pool<'a>>>>,
    claims: Claims,
    /// The pools in which something may be granted.
    dirty: Vec<ElementId>,
    is_grant_due: bool,
    /// For each element that has had a repair wait for its crew, how many do.
    without_crew: HashMap<ElementId, TimeWeighted>,
}

/// The units of one resource, who holds them, and who waits for them.
#[derive(Default)]
pub struct Pool<'a> {
    count: u32,
    off_shift: Option<ShiftEnd>,
    holders: BTreeSet<ClaimId>,
    busy: u32,
    requests: BTreeSet<Request>,
    /// Those of the requests that keep free units from worse ones, until they can have all that
    /// they need.
    keepers: BTreeSet<Request>,
    is_dirty: bool,
    /// The units on shift, and those of them that are busy.
    pub present: TimeWeighted,
    pub used: TimeWeighted,
    pub wait: Durations,
    /// A clock that is in state 1 while it is on shift, and a request waits that it has too few
    /// free units for.
    pub lacking: StateClock<2>,
    /// The most units that one request has asked of it.
    largest_request: u32,
    walk: Option<&'a Walk>,
    walkers: Vec<Walker>,
}

/// A unit that walks.
struct Walker {
    /// Where it is, or is going.
    node: u32,
    holder: Option<ClaimId>,
    /// Where and when its last walk began.
    set_out: (u32, Time),
}

impl Pool<'_> {
    fn free(&self) -> u32 {
        if self.off_shift.is_some() {
            0
        } else {
            self.count.saturating_sub(self.busy)
        }
    }
}

impl<'a> Resources<'a> {
    /// Makes the pools. They are empty until their watched `count` is first evaluated.
    pub fn new(plan: &Plan<'a>, watchers: &mut Watchers<'a>, kernel: &mut Kernel) -> Resources<'a> {
        let mut pools = Vec::new();
        for (id, element) in plan.elements() {
            let Kind::Resource(spec) = &element.kind else {
                pools.push(None);
                continue;
            };
            pools.push(Some(Box::new(Pool {
                largest_request: 1,
                walk: spec.walk.as_ref(),
                ..Pool::default()
            })));
            watchers.add(Watched::Setting(id, 0), &spec.count, kernel);
        }
        Resources {
            pools,
            claims: Claims::default(),
            dirty: Vec::new(),
            is_grant_due: false,
            without_crew: HashMap::default(),
        }
    }

    /// Adds a claim that wants nothing yet.
    pub fn add_claim(&mut self, requester: Requester) -> ClaimId {
        self.claims.add(requester)
    }

    /// Says at which node a claim's work is, for an element that has no `at`.
    pub fn set_node(&mut self, claim: ClaimId, node: u32) {
        self.claims[claim].node = Some(node);
    }

    fn free(&self, pool: ElementId) -> u32 {
        self.pools[pool.index()]
            .as_ref()
            .map_or(0, |pool| pool.free())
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
        for pool in self.pools.iter_mut().flatten() {
            pool.lacking.restart(now);
            pool.present.restart(now);
            pool.used.restart(now);
            pool.wait = Durations::default();
        }
    }

    pub fn is_anyone_walking(&self) -> bool {
        self.claims.iter().any(|claim| claim.walking.is_set())
    }

    /// A resource that work at this element waits for.
    pub fn awaited_by(&self, element: ElementId) -> Option<ElementId> {
        let is_waiting = |claim: &&Claim| {
            matches!(claim.state, ClaimState::Waiting(_)) && claim.requester.site() == element
        };
        self.claims
            .iter()
            .find(is_waiting)?
            .wants
            .iter()
            .flat_map(options)
            .copied()
            .find(|pool| self.free(*pool) == 0)
    }
}
