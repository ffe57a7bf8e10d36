//! Which units a request can have: bipartite matching of its wants to pools by augmenting paths
//! (Kuhn's algorithm), since an `any(…)` may have to yield a pool to a want that has no other.

use diorama_ir::ElementId;

use super::Resources;
use super::claim::{Claim, ClaimId, Request, Want};

impl Resources<'_> {
    /// The free units that waiting requests of a strictly better priority than the claim's do not keep,
    /// and those that `victims` have.
    fn available(&self, id: ElementId, claim: &Claim, victims: &[ClaimId]) -> u32 {
        let pool = &self.pools[id];
        let mut free = pool.free;
        // Further keys may tell those apart whose first is the same.
        let may_be_better = |request: &&Request| {
            request.priority < claim.priority
                || request.priority == claim.priority && self.has_long_priorities
        };
        for keeper in pool.keepers.keys().take_while(may_be_better) {
            if free == 0 {
                break;
            }
            let keeper = &self.claims[keeper.claim];
            if keeper.outranks(claim) && self.could_ever_meet(keeper) {
                free = free.saturating_sub(keeper.units_of(id));
            }
        }
        if !victims.is_empty() {
            let units = victims
                .iter()
                .flat_map(|victim| &self.claims[*victim].granted);
            free += pool.free_after(units.filter(|pool| **pool == id).count() as u32) - pool.free;
        }
        free
    }

    /// Whether all that a claim asks for is on shift and enough in number, without the units that are
    /// away or that loads hold.
    fn could_ever_meet(&self, claim: &Claim) -> bool {
        let has_enough = |id| {
            let pool = &self.pools[id];
            pool.off_shift.is_none()
                && pool.count >= claim.units_of(id) + pool.held + pool.idle_and_away()
        };
        self.can_borrow(claim) && claim.wants.iter().filter_map(Want::pool).all(has_enough)
    }

    /// Whether work can begin with the units that it needs of its load's.
    pub(super) fn can_borrow(&self, claim: &Claim) -> bool {
        claim.borrowed.iter().all(|unit| self.is_usable(*unit))
    }

    /// The pools that can meet a want, as written. A team leaves out those with no free unit.
    fn candidates<'w>(&'w self, want: &'w Want) -> impl Iterator<Item = ElementId> + Clone {
        let options = want.options(&self.teams);
        let (listed, team) = match want {
            Want::Team(team) => (&[][..], Some(&self.teams[*team])),
            Want::Pool(_) | Want::Any(_) => (options, None),
        };
        let places = team.into_iter().flat_map(|team| team.with_free_unit.iter());
        let members = places.map(|place| options[place as usize]);
        listed.iter().copied().chain(members)
    }

    /// Finds a pool for each want: the first written that has a unit, unless a later want has no
    /// other. The units of `victims` count as free.
    pub(super) fn match_pools(
        &self,
        id: ClaimId,
        victims: &[ClaimId],
        chosen: &mut Vec<ElementId>,
    ) -> bool {
        let claim = &self.claims[id];
        chosen.clear();
        if let [Want::Team(team)] = claim.wants[..] {
            let team = &self.teams[team];
            let mut members = team
                .with_free_unit
                .iter()
                .map(|place| team.members[place as usize]);
            chosen.extend(members.find(|pool| self.available(*pool, claim, victims) > 0));
            return !chosen.is_empty();
        }
        (0..claim.wants.len())
            .all(|want| self.augment(want, claim, victims, chosen, &mut Vec::new()))
    }

    /// Finds a pool for one want, if need be by moving an earlier want to another. `tried` are the
    /// pools on the augmenting path.
    fn augment(
        &self,
        want: usize,
        claim: &Claim,
        victims: &[ClaimId],
        chosen: &mut Vec<ElementId>,
        tried: &mut Vec<ElementId>,
    ) -> bool {
        let available = |pool| self.available(pool, claim, victims);
        let has_unit = |pool: &ElementId| {
            let taken = chosen.iter().filter(|other| *other == pool).count();
            (taken as u32) < available(*pool)
        };
        let mut pools = self.candidates(&claim.wants[want]);
        let with_unit = pools
            .clone()
            .find(|pool| !tried.contains(pool) && has_unit(pool));
        let can_be_vacated = |&pool: &ElementId| {
            if available(pool) == 0 || tried.contains(&pool) {
                return false;
            }
            tried.push(pool);
            (0..chosen.len()).any(|other| {
                chosen[other] == pool && self.augment(other, claim, victims, chosen, tried)
            })
        };
        let Some(pool) = with_unit.or_else(|| pools.find(can_be_vacated)) else {
            return false;
        };
        if want < chosen.len() {
            chosen[want] = pool;
        } else {
            chosen.push(pool);
        }
        true
    }
}
