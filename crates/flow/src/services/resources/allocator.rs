//! Changes to the pools: counts, shifts, requests and releases.

use diorama_formula::Signal;
use diorama_ir::{ElementId, ShiftEnd, Time};

use super::claim::{ClaimId, ClaimState, Requester, UnitId, Want};
use super::teams::TeamId;
use super::{Queue, Resources};
use crate::kernel::Kernel;
use crate::kernel::event_queue::Deferred;
use crate::plan::roads::Roads;
use crate::services::watchers::Watchers;

/// The resources, lent out with the parts of the world that a change in a pool touches.
pub struct Allocator<'b, 'a, 'w> {
    pub resources: &'b mut Resources<'a>,
    pub watchers: &'b mut Watchers<'a>,
    pub kernel: &'b mut Kernel<'a, 'w>,
    pub roads: &'a Roads,
}

impl<'a, 'w> Allocator<'_, 'a, 'w> {
    /// A copy for a call that is not inlined. With it, the inlined paths keep this one in registers.
    #[inline(always)]
    pub(super) fn lend(&mut self) -> Allocator<'_, 'a, 'w> {
        std::hint::cold_path();
        Allocator {
            resources: self.resources,
            watchers: self.watchers,
            kernel: self.kernel,
            roads: self.roads,
        }
    }

    /// Follows a change to a pool's count, shift or busy units.
    #[inline(never)]
    pub(super) fn note_units(&mut self, id: ElementId) {
        let pool = &mut self.resources.pools[id];
        pool.count_units(self.kernel.now);
        if let Some(units) = &mut pool.units {
            units.announce_changes(self.kernel);
        }
        let free = pool.free_to_formulas();
        self.note_requests(id);
        if free != self.kernel.status[id.index()].free {
            self.publish_free(id, free);
        }
    }

    /// Lets formulas read a new number of free units.
    #[inline(always)]
    pub(super) fn publish_free(&mut self, id: ElementId, free: u32) {
        let status = &mut self.kernel.status[id.index()];
        status.free = free;
        if status.is_watched {
            self.watchers.signal(Signal::Element(id), self.kernel);
        }
    }

    /// Follows any change to a pool, and defers a grant if one may now be possible.
    #[inline(never)]
    pub(super) fn note_requests(&mut self, id: ElementId) {
        let Resources {
            pools,
            teams,
            dirty,
            ..
        } = &mut *self.resources;
        let pool = &mut pools[id];
        pool.meter_shortage(teams, self.kernel.now);
        pool.note_plainness();
        if pool.free | pool.preemptors > 0 && !pool.requests.is_empty() {
            pool.defer_grant(id, dirty, self.kernel);
        }
        if !pool.teams.is_empty() {
            self.tell_teams(id);
        }
    }

    #[inline(never)]
    fn tell_teams(&mut self, id: ElementId) {
        for index in 0..self.resources.pools[id].teams.len() {
            let pool = &self.resources.pools[id];
            let (team, place) = pool.teams[index];
            if pool.free > 0 {
                self.resources.teams[team].with_free_unit.insert(place);
                self.note_team(team);
            } else {
                self.resources.teams[team].with_free_unit.remove(place);
            }
        }
    }

    /// Follows a change to a team, and defers a grant if one may now be possible.
    fn note_team(&mut self, id: TeamId) {
        self.resources.teams.note_requests(id, self.kernel.now);
        let team = &mut self.resources.teams[id];
        if !team.with_free_unit.is_empty() && !team.requests.is_empty() && !team.is_dirty {
            team.is_dirty = true;
            self.resources.dirty.push(Queue::Team(id));
            self.kernel.events.defer(Deferred::Grant);
        }
    }

    pub fn set_unit_count(&mut self, id: ElementId, count: u32) {
        self.resources.pools[id].count = count;
        self.note_units(id);
        self.review_keepers(id);
    }

    /// Follows a change to a pool's shift, or to the units that are away.
    pub(super) fn note_availability(&mut self, id: ElementId) {
        self.note_units(id);
        self.review_keepers(id);
        let Resources { pools, claims, .. } = &*self.resources;
        let borrowers = pools[id].borrowers.iter().map(|claim| &claims[*claim]);
        let waiting = borrowers.filter(|claim| claim.state == ClaimState::Waiting);
        for queue in waiting
            .flat_map(|claim| claim.queues.clone())
            .collect::<Vec<_>>()
        {
            self.note_queue(queue);
        }
    }

    fn note_queue(&mut self, queue: Queue) {
        match queue {
            Queue::Pool(pool) => self.note_requests(pool),
            Queue::Team(team) => self.note_team(team),
            Queue::Borrowers if self.resources.dirty.contains(&queue) => {}
            Queue::Borrowers => {
                self.resources.dirty.push(queue);
                self.kernel.events.defer(Deferred::Grant);
            }
        }
    }

    /// Has the other pools of this pool's keepers looked at again, since those may have lost their
    /// right to them.
    pub(super) fn review_keepers(&mut self, id: ElementId) {
        let Resources { pools, claims, .. } = &*self.resources;
        let keepers = pools[id].keepers.keys();
        let wants = keepers.flat_map(|request| &claims[request.claim].wants);
        for pool in wants.filter_map(Want::pool).collect::<Vec<_>>() {
            self.note_requests(pool);
        }
    }

    /// Puts an element on or off shift. If it is a pool, it gives those whose claims are revoked.
    pub fn set_shift(&mut self, id: ElementId, off_shift: Option<ShiftEnd>) -> Vec<Requester> {
        if self.resources.pools.get(id).is_none() {
            return Vec::new();
        }
        let pool = &mut self.resources.pools[id];
        pool.off_shift = off_shift;
        if let Some(units) = &mut pool.units {
            units.note_shift();
        }
        self.note_availability(id);
        if off_shift != Some(ShiftEnd::Pause) {
            return Vec::new();
        }
        let pool = &self.resources.pools[id];
        self.resources
            .work_under_way(pool.users.union(&pool.borrowers).copied())
    }

    /// Whether the claim has all that it wants (seize). If not, it has asked, and its requester is
    /// told when it has.
    #[inline(always)]
    pub fn acquire(&mut self, id: ClaimId) -> bool {
        let claim = &self.resources.claims[id];
        if !claim.is_wanting || claim.state == ClaimState::Held {
            return true;
        }
        claim.state == ClaimState::Idle && self.ask(id)
    }

    /// Gives a claim the unit that it is about to ask for, if that is free and nobody waits. The
    /// caller knows that nothing else would come before the grant. With `renews`, it is for new work
    /// that wants what the last did.
    #[inline(always)]
    pub fn take_at_once(&mut self, id: ClaimId, renews: bool) -> bool {
        let claim = &mut self.resources.claims[id];
        let Some(pool_id) = claim.usual_pool() else {
            return false;
        };
        let pool = &mut self.resources.pools[pool_id];
        let is_wanting = renews || claim.is_wanting;
        if !(is_wanting && pool.is_plain && pool.free > 0 && pool.requests.is_empty()) {
            return false;
        }
        claim.is_wanting = true;
        claim.first_asked = Some(self.kernel.now);
        claim.state = ClaimState::Held;
        pool.take_unit(self.kernel.now);
        pool.wait.record(Time::ZERO);
        let free = pool.free;
        self.publish_free(pool_id, free);
        true
    }

    /// Makes a request, and says whether it is met at once.
    #[inline(always)]
    fn ask(&mut self, id: ClaimId) -> bool {
        let now = self.kernel.now;
        let claim = &mut self.resources.claims[id];
        claim.first_asked.get_or_insert(now);
        claim.asked = now;
        claim.state = ClaimState::Waiting;
        let request = claim.request(id);
        if let Some(id) = claim.only_pool
            && let pool = &mut self.resources.pools[id]
            && pool.is_plain
        {
            pool.requests.insert(request, ());
            match pool.free {
                0 => pool.shortage.set_running(true, now),
                _ => pool.defer_grant(id, &mut self.resources.dirty, self.kernel),
            }
            false
        } else {
            self.lend().enter_queues(id)
        }
    }

    /// Puts a request into the queue of each pool and team that it can have a unit of. One that
    /// needs only what its load holds may be met at once, and it says so.
    #[inline(never)]
    fn enter_queues(&mut self, id: ClaimId) -> bool {
        let claim = &self.resources.claims[id];
        if claim.wants.is_empty() && self.resources.can_borrow(claim) {
            self.resources.note_granted(id, &[]);
            self.complete_grant(id);
            return true;
        }
        let request = claim.request(id);
        if let Some(served) = claim.requester.serves {
            let waiting = self.resources.without_crew.entry(served).or_default();
            waiting.raise(self.kernel.now);
        }
        self.change_queues(request.claim, |resources, queue| {
            resources.requests_mut(queue).insert(request, ());
            let claim = &resources.claims[id];
            if let Some(tickets) = &mut resources.tickets {
                tickets.entry(queue).or_default().insert(claim.ticket(id));
            }
            if let Queue::Pool(id) = queue {
                let pool = &mut resources.pools[id];
                pool.preemptors += u32::from(claim.preempts);
                if claim.keeps_units() {
                    pool.largest_request = pool.largest_request.max(claim.units_of(id));
                    pool.keepers.insert(request, ());
                }
            }
        });
        false
    }

    /// Takes the request of a waiting claim out of all its queues.
    #[inline(never)]
    pub(super) fn withdraw(&mut self, id: ClaimId) {
        let claim = &self.resources.claims[id];
        let request = claim.request(id);
        if let Some(served) = claim.requester.serves {
            let waiting = self.resources.without_crew.entry(served).or_default();
            waiting.lower(self.kernel.now);
        }
        self.change_queues(id, |resources, queue| {
            resources.requests_mut(queue).remove(request);
            let claim = &resources.claims[id];
            if let Some(tickets) = &mut resources.tickets {
                tickets.entry(queue).or_default().remove(&claim.ticket(id));
            }
            if let Queue::Pool(id) = queue {
                resources.pools[id].preemptors -= u32::from(claim.preempts);
                resources.pools[id].keepers.remove(request);
            }
        });
    }

    fn change_queues(&mut self, id: ClaimId, change: impl Fn(&mut Resources, Queue)) {
        for index in 0..self.resources.claims[id].queues.len() {
            let queue = self.resources.claims[id].queues[index];
            change(self.resources, queue);
            // Borrowers do not stand in each other's way.
            if queue != Queue::Borrowers {
                self.note_queue(queue);
            }
        }
    }

    /// Gives back the claim's units, or withdraws its request. It keeps its wants and their age.
    #[inline(always)]
    pub fn release(&mut self, id: ClaimId) {
        let claim = &mut self.resources.claims[id];
        if claim.state == ClaimState::Held
            && let Some(id) = claim.only_pool
            && let pool = &mut self.resources.pools[id]
            && pool.is_plain
        {
            claim.state = ClaimState::Idle;
            pool.give_back_unit(self.kernel.now);
            if !pool.requests.is_empty() {
                pool.defer_grant(id, &mut self.resources.dirty, self.kernel);
            }
            let free = pool.free;
            return self.publish_free(id, free);
        }
        self.lend().release_any(id);
    }

    #[inline(never)]
    fn release_any(&mut self, id: ClaimId) {
        match std::mem::replace(&mut self.resources.claims[id].state, ClaimState::Idle) {
            ClaimState::Idle => {}
            ClaimState::Waiting => self.withdraw(id),
            ClaimState::Walking | ClaimState::Held => self.give_back(id),
        }
    }

    fn give_back(&mut self, id: ClaimId) {
        let claim = &mut self.resources.claims[id];
        claim.walking.stop();
        let load = claim.requester.load;
        let work = (claim.priority, claim.grant, id);
        for index in (0..claim.granted.len()).rev() {
            let unit = self.resources.claims[id].unit(index);
            if let Some(load) = load {
                self.resources.pools[unit.pool].provisional -= 1;
                self.count_held(unit.pool, load, false);
            } else if self.resources.has_preemption {
                self.resources.pools[unit.pool].work.remove(&work);
            }
            self.free_unit(unit);
        }
    }

    pub(super) fn free_unit(&mut self, unit: UnitId) {
        let pool = &mut self.resources.pools[unit.pool];
        pool.busy -= 1;
        pool.set_holder(unit.number, None);
        self.note_units(unit.pool);
    }
}
