//! Which units a request can have: bipartite matching of its wants to pools by augmenting paths
//! (Kuhn's algorithm), since an `any(…)` may have to yield a pool to a want that has no other.

use diorama_ir::ElementId;

use super::Resources;
use super::claim::{Claim, ClaimId, Want};

impl Resources<'_> {
    /// The free units that waiting requests of a strictly better priority do not keep.
    fn available(&self, id: ElementId, priority: u64) -> u32 {
        let pool = &self.pools[id];
        let mut free = pool.free;
        for keeper in pool
            .keepers
            .keys()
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
        claim.wants.iter().filter_map(Want::pool).all(|id| {
            let pool = &self.pools[id];
            pool.off_shift.is_none() && pool.count >= claim.units_of(id)
        })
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
    /// other.
    pub(super) fn match_pools(&self, id: ClaimId, chosen: &mut Vec<ElementId>) -> bool {
        let claim = &self.claims[id];
        chosen.clear();
        if let [Want::Team(team)] = claim.wants[..] {
            let team = &self.teams[team];
            let mut members = team
                .with_free_unit
                .iter()
                .map(|place| team.members[place as usize]);
            chosen.extend(members.find(|pool| self.available(*pool, claim.priority) > 0));
            return !chosen.is_empty();
        }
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
        let mut pools = self.candidates(&claim.wants[want]);
        let with_unit = pools
            .clone()
            .find(|pool| !tried.contains(pool) && has_unit(pool));
        let can_be_vacated = |&pool: &ElementId| {
            if available(pool) == 0 || tried.contains(&pool) {
                return false;
            }
            tried.push(pool);
            (0..chosen.len())
                .any(|other| chosen[other] == pool && self.augment(other, claim, chosen, tried))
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
