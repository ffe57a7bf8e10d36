//! Resources: pools of units, the claims on them, and the order in which they are granted.

mod view;

use std::collections::BTreeSet;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::Signal;
use diorama_ir::{ElementId, Kind, ShiftEnd, Time, Value, Walk};
use foldhash::HashMap;

use super::field::sortable;
use super::watchers::Watched;
use super::world::{World, owner};
use crate::agenda::{Alarm, Phase, Timer};
use crate::stats::{Durations, Level, StateClock};

#[derive(Default)]
pub struct Resources<'a> {
    /// For each element that is a resource.
    pub pools: Vec<Option<Box<Pool<'a>>>>,
    claims: Vec<Claim>,
    /// The pools in which something may be granted.
    stirred: Vec<ElementId>,
    is_grant_due: bool,
    /// For each element that has had a repair wait for its crew, how many do.
    without_crew: HashMap<ElementId, Level>,
}

pub struct Pool<'a> {
    count: u32,
    off_shift: Option<ShiftEnd>,
    holders: BTreeSet<ClaimId>,
    busy: u32,
    requests: BTreeSet<Request>,
    /// Those of the requests that keep free units from worse ones, until they can have all that they need.
    keepers: BTreeSet<Request>,
    is_stirred: bool,
    /// The units on shift, and those of them that are busy.
    pub present: Level,
    pub used: Level,
    pub wait: Durations,
    /// In state 1 while it is on shift, and a request waits that it has too few free units for.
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
    /// When it first asked for these wants. After a pause it asks again with that age.
    first_asked: Option<Time>,
    /// When it last asked.
    asked: Time,
    /// A pool for each of `wants`.
    held: Vec<ElementId>,
    walking: Timer,
    /// Where the work is, if its element has no `at`.
    node: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Unasked,
    Asked(Request),
    /// Granted, but someone is still on the way.
    Awaited,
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
        Value::List(items) => {
            for item in items.iter() {
                flatten(item, into);
            }
        }
        Value::Element(_) | Value::Any(_) => into.push(wants.clone()),
        _ => {}
    }
}

impl Resources<'_> {
    pub fn add_claim(&mut self, asker: Asker) -> ClaimId {
        let id = self.claims.len() as u32;
        self.claims.push(Claim {
            asker,
            wants: Vec::new(),
            priority: 0,
            standing: Standing::Unasked,
            first_asked: None,
            asked: Time::ZERO,
            held: Vec::new(),
            walking: Timer::new(Phase::WORK, owner::WALKER, id),
            node: None,
        });
        ClaimId(id)
    }

    pub fn set_node(&mut self, claim: ClaimId, node: u32) {
        self.claims[claim.0 as usize].node = Some(node);
    }

    fn free(&self, pool: ElementId) -> u32 {
        self.pools[pool.index()]
            .as_ref()
            .map_or(0, |pool| pool.free())
    }

    /// The free units that waiting requests of a strictly better priority do not keep.
    fn available(&self, id: ElementId, priority: u64) -> u32 {
        let Some(pool) = &self.pools[id.index()] else {
            return 0;
        };
        let mut free = pool.free();
        for (_, _, _, keeper) in pool
            .keepers
            .iter()
            .take_while(|request| request.0 < priority)
        {
            if free == 0 {
                break;
            }
            let keeper = &self.claims[keeper.0 as usize];
            if self.could_ever_meet(keeper) {
                free = free.saturating_sub(keeper.units_of(id));
            }
        }
        free
    }

    /// Whether all that a claim asks for is on shift, and enough in number.
    fn could_ever_meet(&self, claim: &Claim) -> bool {
        claim.wants.iter().flat_map(options).all(|id| {
            let pool = self.pools[id.index()].as_ref();
            pool.is_some_and(|pool| pool.off_shift.is_none() && pool.count >= claim.units_of(*id))
        })
    }

    /// Finds a pool for each want: the first written that has a unit, unless a later want has no other.
    fn allot(&self, id: ClaimId, chosen: &mut Vec<ElementId>) -> bool {
        let claim = &self.claims[id.0 as usize];
        chosen.clear();
        (0..claim.wants.len()).all(|want| self.seat(want, claim, chosen, &mut Vec::new()))
    }

    /// One augmenting step of a bipartite matching.
    fn seat(
        &self,
        want: usize,
        claim: &Claim,
        chosen: &mut Vec<ElementId>,
        tried: &mut Vec<ElementId>,
    ) -> bool {
        let available = |pool| self.available(pool, claim.priority);
        let has_unit = |pool: &ElementId| {
            (chosen.iter().filter(|one| *one == pool).count() as u32) < available(*pool)
        };
        let pools = options(&claim.wants[want]);
        let found = pools
            .iter()
            .copied()
            .find(|pool| !tried.contains(pool) && has_unit(pool));
        let found = found.or_else(|| {
            pools.iter().copied().find(|&pool| {
                if available(pool) == 0 || tried.contains(&pool) {
                    return false;
                }
                tried.push(pool);
                (0..chosen.len())
                    .any(|other| chosen[other] == pool && self.seat(other, claim, chosen, tried))
            })
        });
        found
            .inspect(|&pool| {
                if want < chosen.len() {
                    chosen[want] = pool
                } else {
                    chosen.push(pool)
                }
            })
            .is_some()
    }

    /// In nanoseconds: how long repairs of this element have waited for their crew.
    pub fn time_without_crew(&self, element: ElementId, now: Time) -> f64 {
        self.without_crew
            .get(&element)
            .map_or(0.0, |waiting| waiting.area(now))
    }

    pub fn restart_contention(&mut self, now: Time) {
        for waiting in self.without_crew.values_mut() {
            waiting.restart(now);
        }
        for pool in self.pools.iter_mut().flatten() {
            pool.lacking.restart(now);
        }
    }

    pub fn is_anyone_walking(&self) -> bool {
        self.claims.iter().any(|claim| claim.walking.is_set())
    }

    /// The resources that an element waits for.
    pub fn awaited_by(&self, element: ElementId) -> Option<ElementId> {
        let is_waiting = |claim: &&Claim| {
            matches!(claim.standing, Standing::Asked(_)) && claim.site() == element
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

impl Claim {
    fn units_of(&self, pool: ElementId) -> u32 {
        self.wants
            .iter()
            .filter(|want| want.element() == Some(pool))
            .count() as u32
    }

    /// A request for one unit need keep none, since it is served first. One with a choice cannot tell which to keep.
    fn keeps_units(&self) -> bool {
        self.wants.len() > 1 && self.wants.iter().all(|want| want.element().is_some())
    }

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
            let Kind::Resource(spec) = &element.kind else {
                continue;
            };
            let (holders, requests, present, used, wait, walkers) = Default::default();
            let walk = spec.walk.as_ref();
            let off_shift = None;
            let pool = Pool {
                count: 0,
                off_shift,
                holders,
                busy: 0,
                requests,
                keepers: BTreeSet::new(),
                is_stirred: false,
                present,
                used,
                wait,
                lacking: StateClock::default(),
                largest_request: 1,
                walk,
                walkers,
            };
            self.resources.pools[id.index()] = Some(Box::new(pool));
            self.add_watcher(Watched::Count(id), &spec.count);
        }
    }

    fn change_pool(&mut self, id: ElementId, change: impl FnOnce(&mut Pool<'a>)) {
        let Some(pool) = self.resources.pools[id.index()].as_deref_mut() else {
            return;
        };
        change(pool);
        let on_shift = u32::from(pool.off_shift.is_none());
        pool.present
            .set(self.now, on_shift * pool.count.max(pool.busy));
        pool.used.set(self.now, on_shift * pool.busy);
        let free = pool.free();
        let needed = if pool.keepers.is_empty() {
            1
        } else {
            pool.largest_request
        };
        pool.lacking.switch(
            self.now,
            (on_shift == 1 && !pool.requests.is_empty() && free < needed).into(),
        );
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
            self.agenda
                .schedule(self.now, Alarm::new(Phase::GRANT, owner::GRANT, 0));
        }
    }

    pub fn set_unit_count(&mut self, id: ElementId, count: u32) {
        self.change_pool(id, |pool| pool.count = count);
        self.review_keepers(id);
    }

    /// Those that keep units of this pool may have lost their right to those of other pools.
    fn review_keepers(&mut self, id: ElementId) {
        let keepers = self.resources.pools[id.index()]
            .iter()
            .flat_map(|pool| &pool.keepers);
        for (.., keeper) in keepers.copied().collect::<Vec<_>>() {
            self.for_wanted_pools(keeper, |_| {});
        }
    }

    /// Gives those whose work is to pause.
    pub fn set_pool_shift(&mut self, id: ElementId, off_shift: Option<ShiftEnd>) -> Vec<Asker> {
        self.change_pool(id, |pool| pool.off_shift = off_shift);
        self.review_keepers(id);
        let pool = self.resources.pools[id.index()]
            .iter()
            .filter(|_| off_shift == Some(ShiftEnd::Pause));
        pool.flat_map(|pool| &pool.holders)
            .map(|claim| self.resources.claims[claim.0 as usize].asker)
            .collect()
    }

    /// Gives back what the claim holds, and notes what it will ask for.
    pub fn set_wants(&mut self, id: ClaimId, wants: Option<&Value>, priority: f64) {
        self.give_back(id);
        let claim = &mut self.resources.claims[id.0 as usize];
        claim.wants.clear();
        claim.first_asked = None;
        claim.priority = sortable(priority);
        if let Some(wants) = wants {
            flatten(wants, &mut claim.wants);
        }
    }

    /// Whether the claim has all that it wants. If not, it has asked, and its asker is told when it has.
    pub fn obtain(&mut self, id: ClaimId) -> bool {
        let claim = &mut self.resources.claims[id.0 as usize];
        if claim.wants.is_empty() || claim.standing != Standing::Unasked {
            return claim.wants.is_empty() || claim.standing == Standing::Held;
        }
        let (Asker::Server(asker, _)
        | Asker::Repair {
            breakdown: asker, ..
        }) = claim.asker;
        let request = (
            claim.priority,
            *claim.first_asked.get_or_insert(self.now),
            asker,
            id,
        );
        claim.asked = self.now;
        claim.standing = Standing::Asked(request);
        let keeps_units = claim.keeps_units();
        let Resources {
            pools,
            claims,
            without_crew,
            ..
        } = &mut self.resources;
        let claim = &claims[id.0 as usize];
        if let Asker::Repair { of, .. } = claim.asker {
            without_crew.entry(of).or_default().raise(self.now);
        }
        for wanted in claim
            .wants
            .iter()
            .filter(|_| keeps_units)
            .filter_map(Value::element)
        {
            if let Some(pool) = &mut pools[wanted.index()] {
                pool.largest_request = pool.largest_request.max(claim.units_of(wanted));
            }
        }
        self.for_wanted_pools(id, |pool| {
            pool.requests.insert(request);
            if keeps_units {
                pool.keepers.insert(request);
            }
        });
        false
    }

    fn withdraw(&mut self, request: Request) {
        if let Asker::Repair { of, .. } = self.resources.claims[request.3.0 as usize].asker {
            self.resources
                .without_crew
                .entry(of)
                .or_default()
                .lower(self.now);
        }
        self.for_wanted_pools(request.3, |pool| {
            pool.requests.remove(&request);
            pool.keepers.remove(&request);
        });
    }

    fn for_wanted_pools(&mut self, id: ClaimId, change: impl Fn(&mut Pool)) {
        let wants = std::mem::take(&mut self.resources.claims[id.0 as usize].wants);
        for pool in wants.iter().flat_map(options) {
            self.change_pool(*pool, &change);
        }
        self.resources.claims[id.0 as usize].wants = wants;
    }

    /// Also takes back a request.
    pub fn give_back(&mut self, id: ClaimId) {
        let claim = &mut self.resources.claims[id.0 as usize];
        claim.walking.stop();
        if let Standing::Asked(request) = std::mem::replace(&mut claim.standing, Standing::Unasked)
        {
            self.withdraw(request);
        }
        while let Some(pool) = self.resources.claims[id.0 as usize].held.pop() {
            self.change_pool(pool, |pool| {
                pool.busy -= 1;
                pool.holders.remove(&id);
                for walker in pool.walkers.iter_mut() {
                    _ = walker.holder.take_if(|holder| *holder == id);
                }
            });
        }
    }

    /// Grants the first request that can be met, and gives its asker if that need not wait for a walk.
    pub fn grant(&mut self) -> Option<Asker> {
        let resources = &mut self.resources;
        resources.is_grant_due = false;
        let mut first = None::<Request>;
        let mut stirred = std::mem::take(&mut resources.stirred);
        let mut chosen = Vec::new();
        stirred.retain(|&id| {
            let pool = resources.pools[id.index()]
                .iter()
                .filter(|pool| pool.free() > 0);
            let can_be_met = |request: &&Request| resources.allot(request.3, &mut chosen);
            let found = pool
                .flat_map(|pool| &pool.requests)
                .find(can_be_met)
                .copied();
            first = first.into_iter().chain(found).min();
            if let Some(pool) = &mut resources.pools[id.index()] {
                pool.is_stirred = found.is_some();
            }
            found.is_some()
        });
        resources.stirred = stirred;
        let request @ (.., id) = first?;
        resources.allot(id, &mut chosen);
        self.book_grant();
        self.withdraw(request);
        let mut walk = Time::ZERO;
        for &pool in &chosen {
            walk = walk.max(self.send_walker(pool, id));
            self.change_pool(pool, |pool| {
                pool.busy += 1;
                pool.holders.insert(id);
            });
        }
        let claim = &mut self.resources.claims[id.0 as usize];
        claim.held = chosen;
        claim.standing = Standing::Awaited;
        if walk > Time::ZERO {
            claim.walking.set(self.now + walk, &mut self.agenda);
            return None;
        }
        self.welcome(id)
    }

    /// Sends the nearest free unit of a pool that walks, and gives how long it takes.
    fn send_walker(&mut self, id: ElementId, claim: ClaimId) -> Time {
        let roads = &self.plan.roads;
        let site = self.resources.claims[claim.0 as usize].site();
        let goal = roads
            .node_near(site, self.plan.model)
            .or(self.resources.claims[claim.0 as usize].node);
        let Some(pool) = self.resources.pools[id.index()].as_deref_mut() else {
            return Time::ZERO;
        };
        let (Some(walk), Some(goal)) = (pool.walk, goal) else {
            return Time::ZERO;
        };
        let home = roads.network.number(walk.home);
        // A unit that has never worked is still at home, and gets its entry when it first leaves.
        let is_home = |walker: &Walker| walker.node == home && walker.holder.is_none();
        if pool.walkers.len() < pool.count as usize && !pool.walkers.iter().any(is_home) {
            pool.walkers.push(Walker {
                node: home,
                holder: None,
                set_out: (home, self.now),
            });
        }
        let ways = roads.ways_to(goal);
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
                self.name(id),
                self.name(site)
            );
            self.halt(
                Diagnostic::error(Code::Unreachable, message).label(self.plan.element(id).span, ""),
            );
            return Time::ZERO;
        };
        let from = walker.node;
        *walker = Walker {
            node: goal,
            holder: Some(claim),
            set_out: (from, self.now),
        };
        Time::from_seconds(
            roads
                .follow(&ways, from)
                .map(|(_, segment)| segment.metres / segment.speed.min(walk.speed))
                .sum(),
        )
    }

    pub fn end_walk(&mut self, alarm: Alarm) -> Option<Asker> {
        let has_arrived = self.resources.claims[alarm.slot() as usize]
            .walking
            .rings(self.now, &mut self.agenda);
        has_arrived.then(|| self.welcome(ClaimId(alarm.slot())))?
    }

    fn welcome(&mut self, id: ClaimId) -> Option<Asker> {
        let Resources { pools, claims, .. } = &mut self.resources;
        let claim = &mut claims[id.0 as usize];
        claim.standing = Standing::Held;
        for (place, pool) in claim.held.iter().enumerate() {
            if let (false, Some(pool)) =
                (claim.held[..place].contains(pool), &mut pools[pool.index()])
            {
                pool.wait.record(self.now - claim.asked);
            }
        }
        Some(claim.asker)
    }
}
