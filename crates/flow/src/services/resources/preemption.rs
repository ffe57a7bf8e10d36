//! Which work must give its units to a request that pre-empts.

use diorama_ir::ElementId;

use super::Resources;
use super::claim::ClaimId;

impl Resources<'_> {
    /// The work whose units would meet a request that the free ones do not, the worst first. `chosen`
    /// is room for matching.
    pub(super) fn victims(&self, id: ClaimId, chosen: &mut Vec<ElementId>) -> Option<Vec<ClaimId>> {
        let worse = self.worse_work(id);
        if worse.is_empty() || !self.match_pools(id, &worse, chosen) {
            return None;
        }
        let enough = (1..worse.len()).find(|count| self.match_pools(id, &worse[..*count], chosen));
        let mut victims = worse[..enough.unwrap_or(worse.len())].to_vec();
        for index in (0..victims.len()).rev() {
            let spared = victims.remove(index);
            if !self.match_pools(id, &victims, chosen) {
                victims.insert(index, spared);
            }
        }
        Some(victims)
    }

    /// The work of a strictly worse priority that has units which a claim could use: the worst first,
    /// and of equals the one that was granted last.
    fn worse_work(&self, id: ClaimId) -> Vec<ClaimId> {
        let claim = &self.claims[id];
        let options = claim
            .wants
            .iter()
            .flat_map(|want| want.options(&self.teams));
        let mut worse = Vec::new();
        for pool in options.map(|id| &self.pools[*id]) {
            if claim.preempts && pool.off_shift.is_none() {
                let work = pool.work.iter().rev();
                worse.extend(work.take_while(|(priority, ..)| *priority > claim.priority));
            }
        }
        worse.sort_unstable();
        worse.dedup();
        worse.into_iter().rev().map(|&(.., claim)| claim).collect()
    }
}
