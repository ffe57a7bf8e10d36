//! Grants. They are made late in an instant and one at a time, by priority, then age, then written
//! order.

use diorama_ir::{ElementId, Time};

use super::allocator::Allocator;
use super::claim::{ClaimId, ClaimNews, ClaimState, Request, Requester};
use super::pool::Holder;
use super::{Queue, Resources};
use crate::kernel::event_queue::Deferred;

impl Allocator<'_, '_, '_> {
    /// Makes the next grant if it is the usual one, which needs no matching: a unit of a plain pool, to
    /// work that has had one before.
    #[inline(always)]
    pub fn grant_plainly(&mut self) -> Option<ClaimId> {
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

    /// Grants the first request that can be met. It adds to `news` whom that pre-empts, and then its
    /// own requester, unless that must wait for a walk.
    pub fn grant_by_matching(&mut self, news: &mut Vec<(Requester, ClaimNews)>) {
        let mut chosen = std::mem::take(&mut self.resources.chosen);
        if let Some(Request { claim, .. }) = self.resources.first_to_grant(&mut chosen) {
            if !self.resources.match_pools(claim, &[], &mut chosen) {
                let victims = self
                    .resources
                    .victims(claim, &mut chosen)
                    .unwrap_or_default();
                self.resources.match_pools(claim, &victims, &mut chosen);
                for victim in victims {
                    self.release(victim);
                    news.push((self.resources.requester(victim), ClaimNews::Preempted));
                }
            }
            if self.grant_units(claim, &chosen) {
                news.push((self.resources.requester(claim), ClaimNews::Granted));
            }
        }
        self.resources.chosen = chosen;
    }

    /// Gives a claim a unit of each of these pools, and says whether all are there at once.
    fn grant_units(&mut self, id: ClaimId, chosen: &[ElementId]) -> bool {
        self.kernel.events.defer(Deferred::Grant);
        self.withdraw(id);
        self.resources.note_granted(id, chosen);
        let mut walk = Time::ZERO;
        for &pool in chosen {
            walk = walk.max(self.take_unit(pool, id));
        }
        if walk == Time::ZERO {
            self.complete_grant(id);
            return true;
        }
        let claim = &mut self.resources.claims[id];
        claim.state = ClaimState::Walking;
        claim
            .walking
            .set(self.kernel.now + walk, &mut self.kernel.events);
        false
    }

    /// Gives a claim a free unit of a pool, and says how long that walks to it.
    fn take_unit(&mut self, pool_id: ElementId, id: ClaimId) -> Time {
        let (walker, walk) = self.send_walker(pool_id, id).unzip();
        let pool = &mut self.resources.pools[pool_id];
        let number = walker.or_else(|| pool.units.as_ref()?.free.first());
        pool.busy += 1;
        pool.set_holder(number, Some(Holder::Claim(id)));
        let claim = &mut self.resources.claims[id];
        claim.numbers.push(number);
        if let Some(load) = claim.requester.load {
            pool.provisional += 1;
            self.count_held(pool_id, load, true);
        } else if self.resources.has_preemption {
            pool.work.insert((claim.priority, claim.grant, id));
        }
        self.note_units(pool_id);
        walk.unwrap_or_default()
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
    pub(super) fn note_granted(&mut self, id: ClaimId, pools: &[ElementId]) {
        self.grants += 1;
        let claim = &mut self.claims[id];
        claim.grant = self.grants;
        claim.numbers.clear();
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
            let found = self.first_to_be_met(queue, chosen);
            let rivals = first.into_iter().chain(found);
            first = match self.tickets {
                Some(_) => rivals.min_by_key(|rival| self.claims[rival.claim].ticket(rival.claim)),
                None => rivals.min(),
            };
            match queue {
                Queue::Pool(id) => self.pools[id].is_dirty = found.is_some(),
                Queue::Team(id) => self.teams[id].is_dirty = found.is_some(),
                Queue::Borrowers => {}
            }
            found.is_some()
        });
        self.dirty = dirty;
        first
    }

    /// The best request in one queue that can be met.
    fn first_to_be_met(&self, queue: Queue, chosen: &mut Vec<ElementId>) -> Option<Request> {
        // A request has a chance here only if its priority is better than this.
        let (requests, bound) = match queue {
            Queue::Pool(id) => {
                let pool = &self.pools[id];
                let worst = pool.work.last().filter(|_| pool.preemptors > 0);
                let bound = if pool.free > 0 { u64::MAX } else { worst?.0 };
                (&pool.requests, bound)
            }
            Queue::Team(id) if self.teams[id].with_free_unit.is_empty() => return None,
            Queue::Team(id) => (&self.teams[id].requests, u64::MAX),
            Queue::Borrowers => (&self.borrowers, u64::MAX),
        };
        let has_chance = |request: &Request| request.priority < bound;
        let can_be_met = |request: &Request| {
            let id = request.claim;
            let claim = &self.claims[id];
            self.can_borrow(claim)
                && (self.match_pools(id, &[], chosen)
                    || claim.preempts && self.victims(id, chosen).is_some())
        };
        match &self.tickets {
            Some(tickets) => {
                let requests = tickets.get(&queue)?.iter().map(|ticket| ticket.request);
                requests.take_while(has_chance).find(can_be_met)
            }
            None => requests
                .keys()
                .copied()
                .take_while(has_chance)
                .find(can_be_met),
        }
    }
}
