//! Which units a request can have: bipartite matching of its wants to pools by augmenting paths
//! (Kuhn's algorithm), since an `any(…)` may have to yield a pool to a want that has no other.

use diorama_ir::ElementId;

use super::Resources;
use super::claim::{Claim, ClaimId, options};

impl Resources<'_> {
    /// The free units that waiting requests of a strictly better priority do not keep.
    fn available(&self, id: ElementId, priority: u64) -> u32 {
        let Some(pool) = &self.pools[id.index()] else {
            return 0;
        };
        let mut free = pool.free();
        for keeper in pool
            .keepers
            .iter()
            .take_while(|request| request.priority < priority)
        {
            if free == 0 {
                break;
            }
            let keeper = &self.claims[keeper.claim];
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

    /// Finds a pool for each want: the first written that has a unit, unless a later want has no
    /// other.
    pub(super) fn match_pools(&self, id: ClaimId, chosen: &mut Vec<ElementId>) -> bool {
        let claim = &self.claims[id];
        chosen.clear();
        (0..claim.wants.len()).all(|want| self.augment(want, claim, chosen, &mut Vec::new()))
    }

    /// Finds a pool for one want, if need be by moving an earlier want to another. `tried` are the
    /// pools on the augmenting path.
    fn augment(
        &self,
        want: usize,
        claim: &Claim,
        chosen: &mut Vec<ElementId>,
        tried: &mut Vec<ElementId>,
    ) -> bool {
        let available = |pool| self.available(pool, claim.priority);
        let has_unit = |pool: &ElementId| {
            let taken = chosen.iter().filter(|other| *other == pool).count();
            (taken as u32) < available(*pool)
        };
        let pools = options(&claim.wants[want]);
        let with_unit = pools
            .iter()
            .copied()
            .find(|pool| !tried.contains(pool) && has_unit(pool));
        let can_be_vacated = |&pool: &ElementId| {
            if available(pool) == 0 || tried.contains(&pool) {
                return false;
            }
            tried.push(pool);
            (0..chosen.len())
                .any(|other| chosen[other] == pool && self.augment(other, claim, chosen, tried))
        };
        let Some(pool) = with_unit.or_else(|| pools.iter().copied().find(can_be_vacated)) else {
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
