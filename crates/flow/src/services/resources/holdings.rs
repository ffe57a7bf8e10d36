//! The units that loads hold from one route to another.
//!
//! A load has a claim only from when it asks until it leaves its sender. The units are then its own,
//! and the claim serves another.

use diorama_ir::{ElementId, LoadId, Time, Value};
use foldhash::HashMap;

use super::Resources;
use super::allocator::Allocator;
use super::claim::{ClaimId, ClaimState, Requester, UnitId};
use super::pool::Holder;
use super::wants::Needs;
use crate::kernel::observers::TraceEvent;
use crate::kernel::rank::RankKeys;

/// What the loads of a replication hold or ask for. The maps are only looked up.
#[derive(Default)]
pub(super) struct Holdings {
    /// The units of each load that has any, in the order in which it took them.
    units: HashMap<LoadId, Vec<UnitId>>,
    claims: HashMap<LoadId, ClaimId>,
    spare_claims: Vec<ClaimId>,
    /// How many loads have asked.
    askers: u64,
}

impl Holdings {
    #[inline]
    pub fn has_any(&self, load: LoadId) -> bool {
        !self.units.is_empty() && self.units.contains_key(&load)
    }

    pub fn of(&self, load: LoadId) -> &[UnitId] {
        self.units.get(&load).map_or(&[], Vec::as_slice)
    }
}

impl Allocator<'_, '_, '_> {
    /// Has a load that waits in `sender` ask for units, and says whether these are any.
    pub fn ask_for_load(
        &mut self,
        load: LoadId,
        sender: ElementId,
        resources: &Value,
        priority: RankKeys,
    ) -> bool {
        let requester = Requester {
            load: Some(load),
            ..Requester::new(sender, 0)
        };
        let spare = self.resources.holdings.spare_claims.pop();
        let id = spare.unwrap_or_else(|| self.resources.add_claim(requester, false));
        let Resources {
            holdings, claims, ..
        } = &mut *self.resources;
        holdings.askers += 1;
        claims[id].requester = requester;
        claims[id].asker = holdings.askers;
        let needs = Needs {
            resources,
            priority,
            load: None,
        };
        self.set_wants(id, needs);
        let wants_nothing = self.acquire(id);
        if wants_nothing {
            self.resources.holdings.spare_claims.push(id);
        } else {
            self.resources.holdings.claims.insert(load, id);
        }
        !wants_nothing
    }

    /// Withdraws a load's request, or gives back what that has been granted.
    pub fn withdraw_for_load(&mut self, load: LoadId) {
        if let Some(id) = self.resources.holdings.claims.remove(&load) {
            self.drop_wants(id);
            self.resources.holdings.spare_claims.push(id);
        }
    }

    /// Takes in that a load moves or calls its vehicle, and so will keep what it has been granted.
    pub fn confirm_for_load(&mut self, load: LoadId) {
        let Some(id) = self.resources.claim_of(load) else {
            return;
        };
        for index in 0..self.resources.claims[id].granted.len() {
            let pool = self.resources.claims[id].granted[index];
            self.resources.pools[pool].provisional -= 1;
            self.note_units(pool);
        }
    }

    /// Makes the units that a load has been granted its own.
    pub fn take_granted(&mut self, load: LoadId) {
        let Resources {
            holdings,
            claims,
            pools,
            ..
        } = &mut *self.resources;
        let Some(id) = holdings.claims.remove(&load) else {
            return;
        };
        holdings.spare_claims.push(id);
        let claim = &mut claims[id];
        claim.state = ClaimState::Idle;
        claim.is_wanting = false;
        for index in 0..claim.granted.len() {
            let unit = claim.unit(index);
            pools[unit.pool].set_holder(unit.number, Some(Holder::Load(load)));
            holdings.units.entry(load).or_default().push(unit);
            self.kernel.trace(unit.pool, TraceEvent::Take, Some(load));
        }
    }

    /// Frees one unit for each resource that is named, as far as the load holds them. It is at `site`.
    pub fn give(&mut self, load: LoadId, resources: &Value, site: ElementId) {
        let options = match resources {
            Value::List(members) => {
                for member in members.iter() {
                    self.give(load, member, site);
                }
                return;
            }
            Value::Element(pool) => std::slice::from_ref(pool),
            Value::Any(pools) => pools,
            _ => return,
        };
        let all = &mut self.resources.holdings.units;
        let Some(held) = all.get_mut(&load) else {
            return;
        };
        let place_of = |pool: &ElementId| held.iter().position(|unit| unit.pool == *pool);
        if let Some(place) = options.iter().find_map(place_of) {
            let unit = held.remove(place);
            if held.is_empty() {
                all.remove(&load);
            }
            self.free_held_unit(unit, load, site);
        }
    }

    /// Frees all that a load at `site` holds, and all that its contents do.
    #[inline(never)]
    pub fn give_all(&mut self, load: LoadId, site: ElementId) {
        let mut inner = Vec::new();
        let mut next = Some(load);
        while let Some(load) = next {
            let held = self.resources.holdings.units.remove(&load);
            for unit in held.into_iter().flatten() {
                self.free_held_unit(unit, load, site);
            }
            inner.extend(self.kernel.loads.details(load).contents.iter().rev());
            next = inner.pop();
        }
    }

    fn free_held_unit(&mut self, unit: UnitId, load: LoadId, site: ElementId) {
        self.kernel.trace(unit.pool, TraceEvent::Give, Some(load));
        self.set_down_walker(unit, site);
        self.count_held(unit.pool, load, false);
        self.free_unit(unit);
    }

    /// Counts a unit that a load has been granted, or has given back.
    pub(super) fn count_held(&mut self, id: ElementId, load: LoadId, is_taken: bool) {
        let pool = &mut self.resources.pools[id];
        let count = pool.loads.entry(load).or_default();
        if is_taken {
            *count += 1;
            pool.held += 1;
            return self.review_keepers(id);
        }
        *count -= 1;
        pool.held -= 1;
        if *count == 0 {
            pool.loads.swap_remove(&load);
        }
    }
}

impl Resources<'_> {
    /// How many grants had been made up to that of a load which has yet to leave its sender.
    pub fn turn_of_grant(&self, load: LoadId) -> Option<u64> {
        self.claim_of(load).map(|id| self.claims[id].grant)
    }
}

/// What the search for a deadlock asks.
impl Resources<'_> {
    /// The claim of a load that has asked, and has yet to leave its sender.
    pub fn claim_of(&self, load: LoadId) -> Option<ClaimId> {
        self.holdings.claims.get(&load).copied()
    }

    /// The loads that hold units of a pool, or have been granted some.
    pub fn holding_loads(&self, pool: ElementId) -> impl Iterator<Item = LoadId> {
        self.pools[pool].loads.keys().copied()
    }

    /// For each want of a waiting claim that only a load can meet by giving a unit back, the pools that
    /// would do.
    pub fn awaited_from_loads(&self, id: ClaimId) -> impl Iterator<Item = Vec<ElementId>> {
        let claim = &self.claims[id];
        let wants = claim
            .wants
            .iter()
            .filter(|_| claim.state == ClaimState::Waiting);
        wants.filter_map(move |want| {
            let is_short = |id: &ElementId| {
                let pool = &self.pools[*id];
                pool.most.saturating_sub(pool.held) < claim.units_of(*id).max(1)
            };
            let options = want.options(&self.teams);
            if !options.iter().all(is_short) {
                return None;
            }
            let held = options
                .iter()
                .copied()
                .filter(|id| self.pools[*id].held > 0);
            Some(held.collect()).filter(|held: &Vec<_>| !held.is_empty())
        })
    }

    pub fn waits_for_loads(&self, id: ClaimId) -> bool {
        self.awaited_from_loads(id).next().is_some()
    }

    /// The claims that wait for a load to give a unit back.
    pub fn claims_waiting_for_loads(&self) -> impl Iterator<Item = ClaimId> {
        let any_has_asked = self.holdings.askers > 0;
        let ids = self.claims.ids().take_while(move |_| any_has_asked);
        ids.filter(|id| self.waits_for_loads(*id))
    }

    /// When a claim has last asked.
    pub fn asked_at(&self, id: ClaimId) -> Time {
        self.claims[id].asked
    }
}
