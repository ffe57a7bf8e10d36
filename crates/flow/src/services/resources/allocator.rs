//! Changes to the pools: counts, shifts, requests and releases.

use std::sync::Arc;

use diorama_formula::Signal;
use diorama_ir::{ElementId, ShiftEnd, Time, Value};

use super::claim::{ClaimId, ClaimState, Requester, Want};
use super::teams::TeamId;
use super::{Queue, Resources};
use crate::kernel::Kernel;
use crate::kernel::bound_formula::sort_key;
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
        let was_free = pool.free;
        pool.count_units(self.kernel.now);
        let free = pool.free;
        self.note_requests(id);
        if free != was_free {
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
    fn note_requests(&mut self, id: ElementId) {
        let Resources {
            pools,
            teams,
            dirty,
            ..
        } = &mut *self.resources;
        let pool = &mut pools[id];
        pool.meter_shortage(teams, self.kernel.now);
        pool.note_plainness();
        if pool.free > 0 && !pool.requests.is_empty() {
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

    /// Has the other pools of this pool's keepers looked at again, since those may have lost their
    /// right to them.
    fn review_keepers(&mut self, id: ElementId) {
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
        self.resources.pools[id].off_shift = off_shift;
        self.note_units(id);
        self.review_keepers(id);
        if off_shift != Some(ShiftEnd::Pause) {
            return Vec::new();
        }
        let holders = self.resources.holders(id);
        holders
            .map(|claim| self.resources.claims[claim].requester)
            .collect()
    }

    /// Gives back what the claim holds, and notes what it will ask for.
    pub fn set_wants(&mut self, id: ClaimId, wants: &Value, priority: f64) {
        self.release(id);
        let claim = &mut self.resources.claims[id];
        claim.priority = sort_key(priority);
        if claim.only_pool.is_none() || claim.only_pool != wants.element() {
            self.replace_wants(id, wants);
        }
        self.renew_wants(id);
    }

    /// Has a claim that holds nothing want what it last did, for new work.
    #[inline(always)]
    pub fn renew_wants(&mut self, id: ClaimId) {
        let claim = &mut self.resources.claims[id];
        claim.first_asked = None;
        claim.is_wanting = !claim.wants.is_empty();
    }

    /// Gives back what the claim holds. It then wants nothing.
    #[inline(always)]
    pub fn drop_wants(&mut self, id: ClaimId) {
        if std::mem::replace(&mut self.resources.claims[id].is_wanting, false) {
            self.release(id);
        }
    }

    #[inline(never)]
    fn replace_wants(&mut self, id: ClaimId, value: &Value) {
        let mut wants = std::mem::take(&mut self.resources.claims[id].wants);
        wants.clear();
        self.flatten(value, &mut wants);
        let claim = &mut self.resources.claims[id];
        claim.only_pool = match &wants[..] {
            [only] if claim.requester.serves.is_none() => only.pool(),
            _ => None,
        };
        claim.has_had_only_pool = false;
        claim.queues.clear();
        claim.queues.extend(wants.iter().flat_map(Want::queues));
        claim.queues.sort_unstable();
        claim.queues.dedup();
        claim.wants = wants;
    }

    fn flatten(&mut self, value: &Value, wants: &mut Vec<Want>) {
        match value {
            Value::List(items) => items.iter().for_each(|item| self.flatten(item, wants)),
            Value::Element(pool) => {
                self.resources.pools.provide(*pool);
                wants.push(Want::Pool(*pool));
            }
            Value::Any(pools) => {
                let team = self.resources.teams.find(pools);
                let team = team.or_else(|| self.form_team(pools));
                wants.push(team.map_or_else(|| Want::Any(pools.clone()), Want::Team));
            }
            _ => {}
        }
    }

    fn form_team(&mut self, members: &Arc<[ElementId]>) -> Option<TeamId> {
        for member in members.iter() {
            self.resources.pools.provide(*member);
        }
        let team = self.resources.teams.add(members)?;
        for (&member, place) in members.iter().zip(0..) {
            let Resources { pools, teams, .. } = &mut *self.resources;
            let pool = &mut pools[member];
            pool.teams.push((team, place));
            pool.class = Some(teams.class_on_joining(pool.class, self.kernel.now));
            self.note_requests(member);
        }
        Some(team)
    }

    /// Whether the claim has all that it wants (seize). If not, it has asked, and its requester is
    /// told when it has.
    #[inline(always)]
    pub fn acquire(&mut self, id: ClaimId) -> bool {
        let claim = &self.resources.claims[id];
        if !claim.is_wanting || claim.state == ClaimState::Held {
            return true;
        }
        if claim.state == ClaimState::Idle {
            self.ask(id);
        }
        false
    }

    /// Gives a claim the unit that it is about to ask for, if that is free and nobody waits. The
    /// caller knows that nothing else would come before the grant.
    #[inline(always)]
    pub fn take_at_once(&mut self, id: ClaimId) -> bool {
        let claim = &mut self.resources.claims[id];
        let Some(pool_id) = claim.usual_pool() else {
            return false;
        };
        let pool = &mut self.resources.pools[pool_id];
        if !(claim.is_wanting && pool.is_plain && pool.free > 0 && pool.requests.is_empty()) {
            return false;
        }
        claim.first_asked = Some(self.kernel.now);
        claim.state = ClaimState::Held;
        pool.take_unit(self.kernel.now);
        pool.wait.record(Time::ZERO);
        let free = pool.free;
        self.publish_free(pool_id, free);
        true
    }

    #[inline(always)]
    fn ask(&mut self, id: ClaimId) {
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
        } else {
            self.lend().enter_queues(id);
        }
    }

    /// Puts a request into the queue of each pool and team that it can have a unit of.
    #[inline(never)]
    fn enter_queues(&mut self, id: ClaimId) {
        let claim = &self.resources.claims[id];
        let request = claim.request(id);
        if let Some(served) = claim.requester.serves {
            let waiting = self.resources.without_crew.entry(served).or_default();
            waiting.raise(self.kernel.now);
        }
        self.change_queues(request.claim, |resources, queue| {
            resources.requests_mut(queue).insert(request, ());
            let claim = &resources.claims[request.claim];
            if let Queue::Pool(id) = queue
                && claim.keeps_units()
            {
                let pool = &mut resources.pools[id];
                pool.largest_request = pool.largest_request.max(claim.units_of(id));
                pool.keepers.insert(request, ());
            }
        });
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
            if let Queue::Pool(id) = queue {
                resources.pools[id].keepers.remove(request);
            }
        });
    }

    fn change_queues(&mut self, id: ClaimId, change: impl Fn(&mut Resources, Queue)) {
        for index in 0..self.resources.claims[id].queues.len() {
            let queue = self.resources.claims[id].queues[index];
            change(self.resources, queue);
            match queue {
                Queue::Pool(pool) => self.note_requests(pool),
                Queue::Team(team) => self.note_team(team),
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
        for index in (0..claim.granted.len()).rev() {
            let pool_id = self.resources.claims[id].granted[index];
            let pool = &mut self.resources.pools[pool_id];
            pool.busy -= 1;
            for walker in &mut pool.walkers {
                if walker.holder == Some(id) {
                    walker.holder = None;
                }
            }
            self.note_units(pool_id);
        }
    }
}
