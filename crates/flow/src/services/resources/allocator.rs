//! Changes to the pools: requests, grants and releases. Grants are made late in an instant and one
//! at a time, by priority, then age, then written order.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::Signal;
use diorama_ir::{ElementId, ShiftEnd, Time, Value};

use super::claim::{ClaimId, ClaimState, Request, Requester, flatten, options};
use super::{Pool, Resources, Walker};
use crate::kernel::Kernel;
use crate::kernel::bound_formula::sort_key;
use crate::kernel::event_queue::{EventKey, Phase, owner};
use crate::plan::roads::Roads;
use crate::services::watchers::Watchers;

/// The resources, lent out with the parts of the world that a change in a pool touches.
pub struct Allocator<'b, 'a, 'w> {
    pub resources: &'b mut Resources<'a>,
    pub watchers: &'b mut Watchers<'a>,
    pub kernel: &'b mut Kernel<'a, 'w>,
    pub roads: &'a Roads,
}

impl<'a> Allocator<'_, 'a, '_> {
    /// Changes a pool, keeps its statistics, and schedules a grant if one may now be possible.
    fn change_pool(&mut self, id: ElementId, change: impl FnOnce(&mut Pool<'a>)) {
        let Some(pool) = self.resources.pools[id.index()].as_deref_mut() else {
            return;
        };
        change(pool);
        let now = self.kernel.now;
        let is_on_shift = pool.off_shift.is_none();
        pool.present
            .set(now, u32::from(is_on_shift) * pool.count.max(pool.busy));
        pool.used.set(now, u32::from(is_on_shift) * pool.busy);
        let free = pool.free();
        let needed = if pool.keepers.is_empty() {
            1
        } else {
            pool.largest_request
        };
        let has_requests = !pool.requests.is_empty();
        pool.lacking
            .switch(now, (is_on_shift && has_requests && free < needed).into());
        if free > 0 && has_requests && !std::mem::replace(&mut pool.is_dirty, true) {
            self.resources.dirty.push(id);
            self.schedule_grant();
        }
        if std::mem::replace(&mut self.kernel.status[id.index()].free, free) != free {
            self.watchers.signal(Signal::Element(id), self.kernel);
        }
    }

    fn change_wanted_pools(&mut self, id: ClaimId, change: impl Fn(&mut Pool)) {
        let wants = std::mem::take(&mut self.resources.claims[id].wants);
        for pool in wants.iter().flat_map(options) {
            self.change_pool(*pool, &change);
        }
        self.resources.claims[id].wants = wants;
    }

    fn schedule_grant(&mut self) {
        if !std::mem::replace(&mut self.resources.is_grant_due, true) {
            self.kernel.events.schedule(
                self.kernel.now,
                EventKey::new(Phase::GRANT, owner::GRANT, 0),
            );
        }
    }

    pub fn set_unit_count(&mut self, id: ElementId, count: u32) {
        self.change_pool(id, |pool| pool.count = count);
        self.review_keepers(id);
    }

    /// Has the other pools of this pool's keepers looked at again, since those may have lost their
    /// right to them.
    fn review_keepers(&mut self, id: ElementId) {
        let Some(pool) = &self.resources.pools[id.index()] else {
            return;
        };
        let keepers: Vec<_> = pool.keepers.iter().map(|request| request.claim).collect();
        for keeper in keepers {
            self.change_wanted_pools(keeper, |_| {});
        }
    }

    /// Puts a pool on or off shift, and gives those whose claims are revoked.
    pub fn set_shift(&mut self, id: ElementId, off_shift: Option<ShiftEnd>) -> Vec<Requester> {
        self.change_pool(id, |pool| pool.off_shift = off_shift);
        self.review_keepers(id);
        let Resources { pools, claims, .. } = &*self.resources;
        match &pools[id.index()] {
            Some(pool) if off_shift == Some(ShiftEnd::Pause) => pool
                .holders
                .iter()
                .map(|claim| claims[*claim].requester)
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Gives back what the claim holds, and notes what it will ask for.
    pub fn set_wants(&mut self, id: ClaimId, wants: Option<&Value>, priority: f64) {
        self.release(id);
        let claim = &mut self.resources.claims[id];
        claim.wants.clear();
        claim.first_asked = None;
        claim.priority = sort_key(priority);
        if let Some(wants) = wants {
            flatten(wants, &mut claim.wants);
        }
    }

    /// Whether the claim has all that it wants (seize). If not, it has asked, and its requester is
    /// told when it has.
    pub fn acquire(&mut self, id: ClaimId) -> bool {
        let now = self.kernel.now;
        let Resources {
            pools,
            claims,
            without_crew,
            ..
        } = &mut *self.resources;
        let claim = &mut claims[id];
        if claim.wants.is_empty() {
            return true;
        }
        if claim.state != ClaimState::Idle {
            return claim.state == ClaimState::Held;
        }
        let request = Request {
            priority: claim.priority,
            since: *claim.first_asked.get_or_insert(now),
            owner: claim.requester.owner,
            claim: id,
        };
        claim.asked = now;
        claim.state = ClaimState::Waiting(request);
        if let Some(served) = claim.requester.serves {
            without_crew.entry(served).or_default().raise(now);
        }
        let keeps_units = claim.keeps_units();
        if keeps_units {
            for wanted in claim.wants.iter().filter_map(Value::element) {
                if let Some(pool) = &mut pools[wanted.index()] {
                    pool.largest_request = pool.largest_request.max(claim.units_of(wanted));
                }
            }
        }
        self.change_wanted_pools(id, |pool| {
            pool.requests.insert(request);
            if keeps_units {
                pool.keepers.insert(request);
            }
        });
        false
    }

    fn withdraw(&mut self, request: Request) {
        if let Some(served) = self.resources.claims[request.claim].requester.serves {
            self.resources
                .without_crew
                .entry(served)
                .or_default()
                .lower(self.kernel.now);
        }
        self.change_wanted_pools(request.claim, |pool| {
            pool.requests.remove(&request);
            pool.keepers.remove(&request);
        });
    }

    /// Gives back the claim's units, or withdraws its request. It keeps its wants and their age.
    pub fn release(&mut self, id: ClaimId) {
        let claim = &mut self.resources.claims[id];
        claim.walking.stop();
        if let ClaimState::Waiting(request) = std::mem::replace(&mut claim.state, ClaimState::Idle)
        {
            self.withdraw(request);
        }
        while let Some(pool) = self.resources.claims[id].held.pop() {
            self.change_pool(pool, |pool| {
                pool.busy -= 1;
                pool.holders.remove(&id);
                for walker in &mut pool.walkers {
                    if walker.holder == Some(id) {
                        walker.holder = None;
                    }
                }
            });
        }
    }

    /// The best request that can be met in the dirty pools. Those that can meet none are clean
    /// again.
    fn first_to_grant(&mut self, chosen: &mut Vec<ElementId>) -> Option<Request> {
        let resources = &mut *self.resources;
        let mut first = None::<Request>;
        let mut dirty = std::mem::take(&mut resources.dirty);
        dirty.retain(|&id| {
            let pool = resources.pools[id.index()]
                .iter()
                .filter(|pool| pool.free() > 0);
            let can_be_met = |request: &&Request| resources.match_pools(request.claim, chosen);
            let found = pool
                .flat_map(|pool| &pool.requests)
                .find(can_be_met)
                .copied();
            first = first.into_iter().chain(found).min();
            if let Some(pool) = &mut resources.pools[id.index()] {
                pool.is_dirty = found.is_some();
            }
            found.is_some()
        });
        resources.dirty = dirty;
        first
    }

    /// Grants the first request that can be met, and gives its requester if that need not wait for
    /// a walk.
    pub fn grant(&mut self) -> Option<Requester> {
        self.resources.is_grant_due = false;
        let mut chosen = Vec::new();
        let request = self.first_to_grant(&mut chosen)?;
        let id = request.claim;
        self.resources.match_pools(id, &mut chosen);
        self.schedule_grant();
        self.withdraw(request);
        let mut walk = Time::ZERO;
        for &pool in &chosen {
            walk = walk.max(self.send_walker(pool, id));
            self.change_pool(pool, |pool| {
                pool.busy += 1;
                pool.holders.insert(id);
            });
        }
        let claim = &mut self.resources.claims[id];
        claim.held = chosen;
        claim.state = ClaimState::Walking;
        if walk > Time::ZERO {
            claim
                .walking
                .set(self.kernel.now + walk, &mut self.kernel.events);
            return None;
        }
        Some(self.complete_grant(id))
    }

    /// Sends the nearest free unit of a pool that walks, and gives how long it takes.
    fn send_walker(&mut self, id: ElementId, claim: ClaimId) -> Time {
        let roads = self.roads;
        let site = self.resources.claims[claim].requester.site();
        let goal = roads
            .node_near(site, self.kernel.model)
            .or(self.resources.claims[claim].node);
        let Some(pool) = self.resources.pools[id.index()].as_deref_mut() else {
            return Time::ZERO;
        };
        let Some((walk, goal)) = pool.walk.zip(goal) else {
            return Time::ZERO;
        };
        let home = roads.network.number(walk.home);
        // A unit that has never worked is still at home, and gets its entry when it first leaves.
        let is_home = |walker: &Walker| walker.node == home && walker.holder.is_none();
        if pool.walkers.len() < pool.count as usize && !pool.walkers.iter().any(is_home) {
            pool.walkers.push(Walker {
                node: home,
                holder: None,
                set_out: (home, self.kernel.now),
            });
        }
        let ways = roads.shortest_paths_to(goal);
        let free = pool
            .walkers
            .iter_mut()
            .filter(|walker| walker.holder.is_none());
        let nearest = free
            .filter_map(|walker| Some((ways.millimetres(walker.node)?, walker)))
            .min_by_key(|(far, _)| *far);
        let Some((_, walker)) = nearest else {
            let message = format!(
                "`{}` has no way to `{}` along the paths",
                self.kernel.name(id),
                self.kernel.name(site)
            );
            let span = self.kernel.model.elements[id.index()].span;
            self.kernel
                .halt(Diagnostic::error(Code::Unreachable, message).label(span, ""));
            return Time::ZERO;
        };
        let from = walker.node;
        *walker = Walker {
            node: goal,
            holder: Some(claim),
            set_out: (from, self.kernel.now),
        };
        let segments = roads.follow(&ways, from);
        let seconds = segments.map(|(_, segment)| segment.metres / segment.speed.min(walk.speed));
        Time::from_seconds(seconds.sum())
    }

    /// Handles the event of a claim's walk, and gives its requester if all its units have arrived.
    pub fn end_walk(&mut self, event: EventKey) -> Option<Requester> {
        let id = ClaimId(event.slot());
        let has_arrived = self.resources.claims[id]
            .walking
            .fires(self.kernel.now, &mut self.kernel.events);
        has_arrived.then(|| self.complete_grant(id))
    }

    /// Ends a claim's wait, which counts once in each pool that it has units of.
    fn complete_grant(&mut self, id: ClaimId) -> Requester {
        let Resources { pools, claims, .. } = &mut *self.resources;
        let claim = &mut claims[id];
        claim.state = ClaimState::Held;
        for (index, pool) in claim.held.iter().enumerate() {
            if !claim.held[..index].contains(pool)
                && let Some(pool) = &mut pools[pool.index()]
            {
                pool.wait.record(self.kernel.now - claim.asked);
            }
        }
        claim.requester
    }
}
