//! Finds what makes loads wait until they are lost. Relieving that raises the output, even if something
//! further on is busier.

use diorama_ir::{ElementId, Kind};
use foldhash::{HashMap, HashSet};

use super::depths::Depths;
use super::saturation::{Candidate, Constraint, Served};
use super::{FLAT_OUT, NEARLY_FULL};
use crate::simulation::Simulation;

/// The share of all loads that an element must drop, for that to decide the limit.
const LOSSY: f64 = 0.03;
/// The share from which it would lose most of any more that came, so that nothing before it is the limit.
const SWAMPED: f64 = 0.1;

impl Simulation<'_, '_> {
    /// The candidates that hold loads up in the element that loses most. `None` if few are lost, or if
    /// some other candidate could take no more anyway.
    pub(super) fn causes_of_loss<'c>(
        &self,
        drops: &[(ElementId, u64)],
        candidates: &'c [Candidate],
    ) -> Option<Vec<&'c Candidate>> {
        let plan = self.world.plan;
        let created = self.world.kernel.total.created as f64;
        // A load that a `dropped` route takes anywhere but to a sink has only overflowed.
        let are_lost = |id: ElementId| {
            let mut links = plan.exits[id.index()].dropped.iter();
            links.all(|link| matches!(plan.element(plan.link(*link).to).kind, Kind::Sink))
        };
        let losses = drops
            .iter()
            .filter(|(id, count)| *count as f64 > LOSSY * created && are_lost(*id));
        let &(loser, lost) = losses.rev().max_by_key(|(_, count)| *count)?;
        let in_the_way = self.in_the_way_of(loser, candidates);
        let (causes, others): (Vec<_>, Vec<_>) = candidates.iter().partition(|candidate| {
            let is_in_the_way = |(Served::At(id) | Served::After(id))| in_the_way.contains(&id);
            candidate.is_road(plan) || candidate.places().any(is_in_the_way)
        });
        let depths = Depths::new(plan);
        let is_swamped = lost as f64 > SWAMPED * created;
        let is_rival = |one: &&Candidate| {
            let is_flat_out = one.is_worked() && one.saturation >= FLAT_OUT;
            is_flat_out && (!is_swamped || depths.is_ahead(one, [Served::At(loser)]))
        };
        // A resource that is taken on the way there may keep out more loads than are lost.
        let keeps_out = |one: &Candidate| {
            one.constraint == Constraint::Held
                && one.saturation >= NEARLY_FULL
                && !depths.is_ahead(one, [Served::After(loser)])
        };
        let is_kept_out = !is_swamped && candidates.iter().any(keeps_out);
        (!is_kept_out && !others.iter().any(is_rival)).then_some(causes)
    }

    /// An element, and those after it whose delays reach back to it: by blocking, or by keeping the
    /// resources that its loads wait to take.
    fn in_the_way_of(&self, start: ElementId, candidates: &[Candidate]) -> HashSet<ElementId> {
        let plan = self.world.plan;
        let is_blocked: HashMap<_, _> = candidates
            .iter()
            .map(|one| (one.element, one.is_often_blocked))
            .collect();
        // Each element, with whether the loads in it may hold what those at the start wait for.
        let mut seen = HashSet::from_iter([(start, false)]);
        let mut pending = vec![(start, false)];
        while let Some((id, is_holding)) = pending.pop() {
            let is_station = matches!(plan.element(id).kind, Kind::Station(_));
            if is_station && !is_holding && is_blocked.get(&id) != Some(&true) {
                continue;
            }
            for link in &plan.exits[id.index()].ordinary {
                let route = plan.link(*link).route;
                let is_holding = is_holding || route.take.is_some();
                let can_block = !plan
                    .element(route.to)
                    .kind
                    .capabilities()
                    .has_unlimited_room;
                if (is_holding || can_block) && seen.insert((route.to, is_holding)) {
                    pending.push((route.to, is_holding));
                }
            }
        }
        seen.into_iter().map(|(id, _)| id).collect()
    }
}
