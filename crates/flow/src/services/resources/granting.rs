//! Grants. They are made late in an instant and one at a time, by priority, then age, then written
//! order.

use diorama_ir::{ElementId, Time};

use super::allocator::Allocator;
use super::claim::{ClaimId, ClaimState, Request};
use super::{Queue, Resources};
use crate::kernel::event_queue::Deferred;

impl Allocator<'_, '_, '_> {
    /// Grants the first request that can be met, and gives its claim if that need not wait for a
    /// walk.
    #[inline(always)]
    pub fn grant(&mut self) -> Option<ClaimId> {
        match self.grant_plainly() {
            Some(claim) => Some(claim),
            None => self.lend().grant_by_matching(),
        }
    }

    /// The usual grant, which needs no matching: a unit of a plain pool, to a claim that has had
    /// one before.
    #[inline(always)]
    fn grant_plainly(&mut self) -> Option<ClaimId> {
        let Resources {
            pools,
            claims,
            dirty,
            ..
        } = &mut *self.resources;
        let [Queue::Pool(id)] = dirty[..] else {
            return None;
        };
        let pool = &mut pools[id];
        let first = pool.requests.first()?.0.claim;
        let claim = &mut claims[first];
        if !(claim.has_had_only_pool && pool.is_plain && pool.free > 0) {
            return None;
        }
        let now = self.kernel.now;
        pool.requests.drop_first();
        pool.take_unit(now);
        pool.wait.record(now - claim.asked);
        claim.state = ClaimState::Held;
        if !pool.requests.is_empty() && pool.free > 0 {
            self.kernel.events.defer(Deferred::Grant);
        } else {
            dirty.clear();
            pool.is_dirty = false;
            pool.shortage.set_running(!pool.requests.is_empty(), now);
        }
        let free = pool.free;
        self.publish_free(id, free);
        Some(first)
    }

    #[inline(never)]
    fn grant_by_matching(&mut self) -> Option<ClaimId> {
        let mut chosen = std::mem::take(&mut self.resources.chosen);
        let request = self.resources.first_to_grant(&mut chosen);
        let granted = request.and_then(|request| self.grant_units(request.claim, &mut chosen));
        self.resources.chosen = chosen;
        granted
    }

    fn grant_units(&mut self, id: ClaimId, chosen: &mut Vec<ElementId>) -> Option<ClaimId> {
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
            self.complete_grant(id);
            return Some(id);
        }
        let claim = &mut self.resources.claims[id];
        claim.state = ClaimState::Walking;
        claim
            .walking
            .set(self.kernel.now + walk, &mut self.kernel.events);
        None
    }

    /// Ends a claim's wait, which counts once in each pool that it has units of.
    pub(super) fn complete_grant(&mut self, id: ClaimId) {
        let Resources { pools, claims, .. } = &mut *self.resources;
        let claim = &mut claims[id];
        claim.state = ClaimState::Held;
        for (index, pool) in claim.granted.iter().enumerate() {
            if !claim.granted[..index].contains(pool) {
                pools[*pool].wait.record(self.kernel.now - claim.asked);
            }
        }
    }
}

impl Resources<'_> {
    /// Notes the pools that a claim has been granted, in the claim and in those.
    fn note_granted(&mut self, id: ClaimId, pools: &[ElementId]) {
        let claim = &mut self.claims[id];
        claim.has_had_only_pool = claim.only_pool.is_some();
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
