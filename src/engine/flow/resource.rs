//! Resources: pools of units, the claims on them, and the order in which they are granted.

mod view;

use std::collections::BTreeSet;

use super::field::sortable;
use super::watchers::Watched;
use super::world::{World, owner};
use crate::diagnostic::Diagnostic;
use crate::engine::agenda::{Alarm, Phase, Timer};
use crate::engine::formula::Signal;
use crate::engine::stats::{Durations, Level};
use crate::ir::{ElementId, Ending, Kind, Time, Value, Walk};

#[derive(Default)]
pub struct Resources<'a> {
    /// For each element that is a resource.
    pub pools: Vec<Option<Box<Pool<'a>>>>,
    claims: Vec<Claim>,
    /// The pools in which something may be granted.
    stirred: Vec<ElementId>,
    is_grant_due: bool,
}

pub struct Pool<'a> {
    count: u32,
    off_shift: Option<Ending>,
    holders: BTreeSet<ClaimId>,
    busy: u32,
    requests: BTreeSet<Request>,
    is_stirred: bool,
    /// The units on shift, and those of them that are busy.
    pub present: Level,
    pub used: Level,
    pub wait: Durations,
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
        if self.off_shift.is_some() { 0 } else { self.count.saturating_sub(self.busy) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClaimId(u32);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asker {
    Server(ElementId, u32),
    /// A breakdown's repair, with what is down and the number of its wear.
    Repair {
        breakdown: ElementId,
        of: ElementId,
        wear: u32,
    },
}

/// By priority, then age, then written order.
type Request = (u64, Time, ElementId, ClaimId);

/// What one server or repair needs, and has.
struct Claim {
    asker: Asker,
    /// Each is a resource, or any of several.
    wants: Vec<Value>,
    priority: u64,
    standing: Standing,
    /// A pool for each of `wants`.
    held: Vec<ElementId>,
    walking: Timer,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Unasked,
    Asked(Request),
    /// Granted at a request of this time, but someone is still on the way.
    Awaited(Time),
    Held,
}

fn options(want: &Value) -> &[ElementId] {
    match want {
        Value::Element(pool) => std::slice::from_ref(pool),
        Value::Any(pools) => pools,
        _ => &[],
    }
}

fn flatten(wants: &Value, into: &mut Vec<Value>) {
    match wants {
        Value::List(items) => items.iter().for_each(|item| flatten(item, into)),
        Value::Element(_) | Value::Any(_) => into.push(wants.clone()),
        _ => {}
    }
}

impl Resources<'_> {
    pub fn add_claim(&mut self, asker: Asker) -> ClaimId {
        let id = self.claims.len() as u32;
        let (wants, held, walking) = (Vec::new(), Vec::new(), Timer::new(Phase::WORK, owner::WALKER, id));
        self.claims.push(Claim { asker, wants, priority: 0, standing: Standing::Unasked, held, walking });
        ClaimId(id)
    }

    fn free(&self, pool: ElementId) -> u32 {
        self.pools[pool.index()].as_ref().map_or(0, |pool| pool.free())
    }

    /// Finds a pool for each want: the first written that has a unit, unless a later want has no other.
    fn allot(&self, wants: &[Value], chosen: &mut Vec<ElementId>) -> bool {
        chosen.clear();
        (0..wants.len()).all(|want| self.seat(want, wants, chosen, &mut Vec::new()))
    }

    /// One augmenting step of a bipartite matching.
    fn seat(&self, want: usize, wants: &[Value], chosen: &mut Vec<ElementId>, tried: &mut Vec<ElementId>) -> bool {
        let has_unit = |pool: &ElementId| (chosen.iter().filter(|one| *one == pool).count() as u32) < self.free(*pool);
        let found = options(&wants[want]).iter().copied().find(|pool| !tried.contains(pool) && has_unit(pool));
        let found = found.or_else(|| {
            options(&wants[want]).iter().copied().find(|&pool| {
                if self.free(pool) == 0 || tried.contains(&pool) {
                    return false;
                }
                tried.push(pool);
                (0..chosen.len()).any(|other| chosen[other] == pool && self.seat(other, wants, chosen, tried))
            })
        });
        found.inspect(|&pool| if want < chosen.len() { chosen[want] = pool } else { chosen.push(pool) }).is_some()
    }

    pub fn is_anyone_walking(&self) -> bool {
        self.claims.iter().any(|claim| claim.walking.is_set())
    }

    /// The resources that an element waits for.
    pub fn awaited_by(&self, element: ElementId) -> Option<ElementId> {
        let is_waiting = |claim: &&Claim| matches!(claim.standing, Standing::Asked(_)) && claim.site() == element;
        self.claims.iter().find(is_waiting)?.wants.iter().flat_map(options).copied().find(|pool| self.free(*pool) == 0)
    }
}

impl Claim {
    /// The element at which the work is done.
    fn site(&self) -> ElementId {
        let (Asker::Server(site, _) | Asker::Repair { of: site, .. }) = self.asker;
        site
    }
}

impl<'a> World<'a, '_> {
    pub fn add_resources(&mut self) {
        for (id, element) in self.plan.elements() {
            self.resources.pools.push(None);
            let Kind::Resource(spec) = &element.kind else { continue };
            let (holders, requests, present, used, wait, walkers) = Default::default();
            let (walk, off_shift) = (spec.walk.as_ref(), None);
            let pool = Pool {
                count: 0,
                off_shift,
                holders,
                busy: 0,
                requests,
                is_stirred: false,
                present,
                used,
                wait,
                walk,
                walkers,
            };
            self.resources.pools[id.index()] = Some(Box::new(pool));
            self.add_watcher(Watched::Count(id), &spec.count);
        }
    }

    fn change_pool(&mut self, id: ElementId, change: impl FnOnce(&mut Pool<'a>)) {
        let Some(pool) = self.resources.pools[id.index()].as_deref_mut() else { return };
        change(pool);
        let on_shift = u32::from(pool.off_shift.is_none());
        pool.present.set(self.now, on_shift * pool.count.max(pool.busy));
        pool.used.set(self.now, on_shift * pool.busy);
        let free = pool.free();
        if free > 0 && !pool.requests.is_empty() && !std::mem::replace(&mut pool.is_stirred, true) {
            self.resources.stirred.push(id);
            self.book_grant();
        }
        if std::mem::replace(&mut self.status[id.index()].free, free) != free {
            self.signal(Signal::Element(id));
        }
    }

    fn book_grant(&mut self) {
        if !std::mem::replace(&mut self.resources.is_grant_due, true) {
            self.agenda.schedule(self.now, Alarm::new(Phase::GRANT, owner::GRANT, 0));
        }
    }

    pub fn set_unit_count(&mut self, id: ElementId, count: u32) {
        self.change_pool(id, |pool| pool.count = count);
    }

    /// Gives those whose work is to pause.
    pub fn set_pool_shift(&mut self, id: ElementId, off_shift: Option<Ending>) -> Vec<Asker> {
        self.change_pool(id, |pool| pool.off_shift = off_shift);
        let pool = self.resources.pools[id.index()].iter().filter(|_| off_shift == Some(Ending::Pause));
        pool.flat_map(|pool| &pool.holders).map(|claim| self.resources.claims[claim.0 as usize].asker).collect()
    }

    /// Gives back what the claim holds, and notes what it will ask for.
    pub fn set_wants(&mut self, id: ClaimId, wants: Option<&Value>, priority: f64) {
        self.give_back(id);
        let claim = &mut self.resources.claims[id.0 as usize];
        claim.wants.clear();
        claim.priority = sortable(priority);
        wants.into_iter().for_each(|wants| flatten(wants, &mut claim.wants));
    }

    /// Whether the claim has all that it wants. If not, it has asked, and its asker is told when it has.
    pub fn obtain(&mut self, id: ClaimId) -> bool {
        let claim = &mut self.resources.claims[id.0 as usize];
        if claim.wants.is_empty() || claim.standing != Standing::Unasked {
            return claim.wants.is_empty() || claim.standing == Standing::Held;
        }
        let (Asker::Server(asker, _) | Asker::Repair { breakdown: asker, .. }) = claim.asker;
        let request = (claim.priority, self.now, asker, id);
        claim.standing = Standing::Asked(request);
        self.for_wanted_pools(id, |pool| _ = pool.requests.insert(request));
        false
    }

    fn for_wanted_pools(&mut self, id: ClaimId, change: impl Fn(&mut Pool)) {
        let wants = std::mem::take(&mut self.resources.claims[id.0 as usize].wants);
        wants.iter().flat_map(options).for_each(|pool| self.change_pool(*pool, &change));
        self.resources.claims[id.0 as usize].wants = wants;
    }

    /// Also takes back a request.
    pub fn give_back(&mut self, id: ClaimId) {
        let claim = &mut self.resources.claims[id.0 as usize];
        claim.walking.stop();
        if let Standing::Asked(request) = std::mem::replace(&mut claim.standing, Standing::Unasked) {
            self.for_wanted_pools(id, |pool| _ = pool.requests.remove(&request));
        }
        while let Some(pool) = self.resources.claims[id.0 as usize].held.pop() {
            self.change_pool(pool, |pool| {
                pool.busy -= 1;
                pool.holders.remove(&id);
                pool.walkers.iter_mut().for_each(|walker| _ = walker.holder.take_if(|holder| *holder == id));
            });
        }
    }

    /// Grants the first request that can be met, and gives its asker if that need not wait for a walk.
    pub fn grant(&mut self) -> Option<Asker> {
        let resources = &mut self.resources;
        resources.is_grant_due = false;
        let (mut first, mut stirred, mut chosen) =
            (None::<Request>, std::mem::take(&mut resources.stirred), Vec::new());
        stirred.retain(|&id| {
            let pool = resources.pools[id.index()].iter().filter(|pool| pool.free() > 0);
            let can_be_met =
                |request: &&Request| resources.allot(&resources.claims[request.3.0 as usize].wants, &mut chosen);
            let found = pool.flat_map(|pool| &pool.requests).find(can_be_met).copied();
            first = first.into_iter().chain(found).min();
            resources.pools[id.index()].iter_mut().for_each(|pool| pool.is_stirred = found.is_some());
            found.is_some()
        });
        resources.stirred = stirred;
        let request @ (_, since, _, id) = first?;
        resources.allot(&resources.claims[id.0 as usize].wants, &mut chosen);
        self.book_grant();
        self.for_wanted_pools(id, |pool| _ = pool.requests.remove(&request));
        let mut walk = Time::ZERO;
        for &pool in &chosen {
            walk = walk.max(self.send_walker(pool, id));
            self.change_pool(pool, |pool| {
                pool.busy += 1;
                pool.holders.insert(id);
            });
        }
        let claim = &mut self.resources.claims[id.0 as usize];
        (claim.held, claim.standing) = (chosen, Standing::Awaited(since));
        if walk > Time::ZERO {
            claim.walking.set(self.now + walk, &mut self.agenda);
            return None;
        }
        self.welcome(id)
    }

    /// Sends the nearest free unit of a pool that walks, and gives how long it takes.
    fn send_walker(&mut self, id: ElementId, claim: ClaimId) -> Time {
        let (roads, site) = (&self.plan.roads, self.resources.claims[claim.0 as usize].site());
        let Some(pool) = self.resources.pools[id.index()].as_deref_mut() else { return Time::ZERO };
        let (Some(walk), Some(goal)) = (pool.walk, roads.node_near(site, self.plan.model)) else { return Time::ZERO };
        let home = roads.network.number(walk.home);
        // A unit that has never worked is still at home, and gets its entry when it first leaves.
        let is_home = |walker: &Walker| walker.node == home && walker.holder.is_none();
        if pool.walkers.len() < pool.count as usize && !pool.walkers.iter().any(is_home) {
            pool.walkers.push(Walker { node: home, holder: None, set_out: (home, self.now) });
        }
        let ways = roads.ways_to(goal);
        let free = pool.walkers.iter_mut().filter(|walker| walker.holder.is_none());
        let nearest =
            free.filter_map(|walker| Some((ways.millimetres(walker.node)?, walker))).min_by_key(|(far, _)| *far);
        let Some((_, walker)) = nearest else {
            let message = format!("`{}` has no way to `{}` along the paths", self.name(id), self.name(site));
            self.halt(Diagnostic::error("unreachable", message).label(self.plan.element(id).span, ""));
            return Time::ZERO;
        };
        let from = walker.node;
        *walker = Walker { node: goal, holder: Some(claim), set_out: (from, self.now) };
        Time::from_seconds(
            roads.follow(&ways, from).map(|(_, segment)| segment.metres / segment.speed.min(walk.speed)).sum(),
        )
    }

    pub fn end_walk(&mut self, alarm: Alarm) -> Option<Asker> {
        let has_arrived = self.resources.claims[alarm.slot() as usize].walking.rings(self.now, &mut self.agenda);
        has_arrived.then(|| self.welcome(ClaimId(alarm.slot())))?
    }

    fn welcome(&mut self, id: ClaimId) -> Option<Asker> {
        let Resources { pools, claims, .. } = &mut self.resources;
        let claim = &mut claims[id.0 as usize];
        let Standing::Awaited(since) = std::mem::replace(&mut claim.standing, Standing::Held) else { return None };
        for (place, pool) in claim.held.iter().enumerate() {
            if let (false, Some(pool)) = (claim.held[..place].contains(pool), &mut pools[pool.index()]) {
                pool.wait.record(self.now - since);
            }
        }
        Some(claim.asker)
    }
}
