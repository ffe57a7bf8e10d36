//! Turns what some work or a load needs into the wants of its claim.

use std::sync::Arc;

use diorama_ir::{ElementId, LoadId, Value};

use super::allocator::Allocator;
use super::claim::{ClaimId, Want};
use super::teams::TeamId;
use super::{Queue, Resources};
use crate::kernel::rank::RankKeys;

/// What a claim is to ask for.
pub struct Needs<'v> {
    /// A resource, a [`Value::Any`], or a list of those.
    pub resources: &'v Value,
    pub priority: RankKeys,
    /// The load that is worked on. The units that it holds need not be asked for.
    pub load: Option<LoadId>,
}

impl Allocator<'_, '_, '_> {
    /// Gives back what the claim holds, and notes what it will ask for.
    pub fn set_wants(&mut self, id: ClaimId, needs: Needs) {
        self.release(id);
        let lender = needs
            .load
            .filter(|load| self.resources.holdings.has_any(*load));
        let claim = &mut self.resources.claims[id];
        claim.priority = needs.priority.first();
        if let Some(keys) = &mut claim.keys {
            **keys = needs.priority;
        }
        let is_as_before =
            claim.only_pool.is_some() && claim.only_pool == needs.resources.element();
        if !is_as_before || lender.is_some() {
            self.replace_wants(id, needs.resources, lender);
        }
        self.renew_wants(id);
    }

    /// Has a claim that holds nothing want what it last did, for new work.
    #[inline(always)]
    pub fn renew_wants(&mut self, id: ClaimId) {
        let claim = &mut self.resources.claims[id];
        claim.first_asked = None;
        claim.is_wanting = !claim.queues.is_empty();
    }

    /// Gives back what the claim holds. It then wants nothing.
    #[inline(always)]
    pub fn drop_wants(&mut self, id: ClaimId) {
        if std::mem::replace(&mut self.resources.claims[id].is_wanting, false) {
            self.release(id);
        }
    }

    #[inline(never)]
    fn replace_wants(&mut self, id: ClaimId, value: &Value, lender: Option<LoadId>) {
        let claim = &mut self.resources.claims[id];
        // Each pool keeps track of the work that can be pre-empted, and no team does.
        let may_use_teams = !claim.preempts;
        let mut wants = std::mem::take(&mut claim.wants);
        wants.clear();
        self.flatten(value, may_use_teams, &mut wants);
        self.resources.borrow_from(lender, id, &mut wants);
        let claim = &mut self.resources.claims[id];
        claim.only_pool = match &wants[..] {
            [only] if claim.requester.serves.is_none() && claim.borrowed.is_empty() => only.pool(),
            _ => None,
        };
        claim.has_had_only_pool = false;
        claim.queues.clear();
        claim.queues.extend(wants.iter().flat_map(Want::queues));
        claim.queues.sort_unstable();
        claim.queues.dedup();
        if wants.is_empty() && !claim.borrowed.is_empty() {
            claim.queues.push(Queue::Borrowers);
        }
        claim.wants = wants;
    }

    fn flatten(&mut self, value: &Value, may_use_teams: bool, wants: &mut Vec<Want>) {
        match value {
            Value::List(items) => {
                for item in items.iter() {
                    self.flatten(item, may_use_teams, wants);
                }
            }
            Value::Element(pool) => {
                self.resources.pools.provide(*pool);
                wants.push(Want::Pool(*pool));
            }
            Value::Any(pools) => {
                let team = self.resources.teams.find(pools);
                let team = team.or_else(|| self.form_team(pools));
                let team = team.filter(|_| may_use_teams);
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
}

impl Resources<'_> {
    /// Meets as many wants as it can with the units that a load holds: plain ones first, and then each
    /// choice with the first of its members that is left.
    fn borrow_from(&mut self, lender: Option<LoadId>, id: ClaimId, wants: &mut Vec<Want>) {
        let borrowed = &mut self.claims[id].borrowed;
        for unit in borrowed.drain(..) {
            self.pools[unit.pool].borrowers.remove(&id);
        }
        let Some(load) = lender else {
            return;
        };
        let mut left = self.holdings.of(load).to_vec();
        for is_plain in [true, false] {
            wants.retain(|want| {
                let mut options = want.options(&self.teams).iter();
                let place =
                    options.find_map(|pool| left.iter().position(|unit| unit.pool == *pool));
                let place = place.filter(|_| want.pool().is_some() == is_plain);
                borrowed.extend(place.map(|place| left.remove(place)));
                place.is_none()
            });
        }
        for unit in borrowed {
            self.pools[unit.pool].borrowers.insert(id);
        }
    }
}
