//! Grants. They are made late in an instant and one at a time, by priority, then age, then written
//! order.

use diorama_ir::{ElementId, Time};

use super::allocator::Allocator;
use super::claim::{ClaimId, ClaimState, Request, Requester};
use super::{Queue, Resources};
use crate::kernel::event_queue::Deferred;

impl Allocator<'_, '_, '_> {
    /// Grants the first request that can be met, and gives its requester if that need not wait for
    /// a walk.
    #[inline]
    pub fn grant(&mut self) -> Option<Requester> {
        match self.resources.dirty[..] {
            [Queue::Pool(pool)] if let Some(claim) = self.resources.plain_request(pool) => {
                Some(self.grant_one_unit(pool, claim))
            }
            _ => self.grant_by_matching(),
        }
    }

    /// The usual grant, which needs no matching.
    #[inline(always)]
    fn grant_one_unit(&mut self, id: ElementId, claim: ClaimId) -> Requester {
        self.resources.dirty.clear();
        let pool = &mut self.resources.pools[id];
        pool.is_dirty = false;
        pool.requests.pop_first();
        pool.busy += 1;
        let granted = &mut self.resources.claims[claim];
        pool.wait.record(self.kernel.now - granted.asked);
        granted.state = ClaimState::Held;
        let requester = granted.requester;
        if !matches!(granted.granted[..], [only] if only == id) {
            self.resources.note_granted(claim, &[id]);
        }
        self.note_units(id);
        requester
    }

    #[inline(never)]
    fn grant_by_matching(&mut self) -> Option<Requester> {
        let mut chosen = std::mem::take(&mut self.resources.chosen);
        let request = self.resources.first_to_grant(&mut chosen);
        let requester = request.and_then(|request| self.grant_units(request.claim, &mut chosen));
        self.resources.chosen = chosen;
        requester
    }

    fn grant_units(&mut self, id: ClaimId, chosen: &mut Vec<ElementId>) -> Option<Requester> {
        self.resources.match_pools(id, chosen);
        self.kernel.events.defer(Deferred::Grant);
        self.withdraw(id);
        self.resources.note_granted(id, chosen);
        let mut walk = Time::ZERO;
        for &pool in chosen.iter() {
            if self.resources.pools[pool].walk.is_some() {
                walk = walk.max(self.send_walker(pool, id));
            }
            self.resources.pools[pool].busy += 1;
            self.note_units(pool);
        }
        if walk == Time::ZERO {
            return Some(self.complete_grant(id));
        }
        let claim = &mut self.resources.claims[id];
        claim.state = ClaimState::Walking;
        claim
            .walking
            .set(self.kernel.now + walk, &mut self.kernel.events);
        None
    }

    /// Ends a claim's wait, which counts once in each pool that it has units of.
    pub(super) fn complete_grant(&mut self, id: ClaimId) -> Requester {
        let Resources { pools, claims, .. } = &mut *self.resources;
        let claim = &mut claims[id];
        claim.state = ClaimState::Held;
        for (index, pool) in claim.granted.iter().enumerate() {
            if !claim.granted[..index].contains(pool) {
                pools[*pool].wait.record(self.kernel.now - claim.asked);
            }
        }
        claim.requester
    }
}

impl Resources<'_> {
    /// The first claim that waits for a pool, if it wants just one unit, and can have that at once.
    #[inline(always)]
    fn plain_request(&self, id: ElementId) -> Option<ClaimId> {
        let pool = &self.pools[id];
        let (request, ()) = pool.requests.first()?;
        let claim = &self.claims[request.claim];
        // No keeper has a better priority than the first request.
        let is_plain = claim.only_pool.is_some() && claim.requester.serves.is_none();
        (is_plain && pool.free > 0 && pool.walk.is_none()).then_some(request.claim)
    }

    /// Notes the pools that a claim has been granted, in the claim and in those.
    #[inline(never)]
    fn note_granted(&mut self, id: ClaimId, pools: &[ElementId]) {
        let claim = &mut self.claims[id];
        if claim.granted == pools {
            return;
        }
        for pool in claim.granted.drain(..) {
            self.pools[pool].users.remove(&id);
        }
        for pool in pools {
            self.pools[*pool].users.insert(id);
            claim.granted.push(*pool);
        }
    }

    /// The best request that can be met in the dirty queues. Those that can meet none are clean
    /// again.
    fn first_to_grant(&mut self, chosen: &mut Vec<ElementId>) -> Option<Request> {
        let mut first = None::<Request>;
        let mut dirty = std::mem::take(&mut self.dirty);
        dirty.retain(|&queue| {
            let (requests, has_unit) = match queue {
                Queue::Pool(id) => (&self.pools[id].requests, self.pools[id].free > 0),
                Queue::Team(id) => {
                    let team = &self.teams[id];
                    (&team.requests, !team.with_free_unit.is_empty())
                }
            };
            let can_be_met = |request: &&Request| self.match_pools(request.claim, chosen);
            let found = has_unit.then(|| requests.keys().find(can_be_met).copied());
            let found = found.flatten();
            first = first.into_iter().chain(found).min();
            match queue {
                Queue::Pool(id) => self.pools[id].is_dirty = found.is_some(),
                Queue::Team(id) => self.teams[id].is_dirty = found.is_some(),
            }
            found.is_some()
        });
        self.dirty = dirty;
        first
    }
}
