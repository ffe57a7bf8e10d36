//! The units of a resource that walk to their work.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{ElementId, Time};

use super::allocator::Allocator;
use super::claim::{ClaimId, Requester, UnitId};
use super::pool::Walker;
use crate::kernel::event_queue::EventKey;

impl Allocator<'_, '_, '_> {
    /// Sends the nearest free unit of a pool, and gives its number and how long it takes. `None` if
    /// nobody need walk.
    pub(super) fn send_walker(&mut self, id: ElementId, claim: ClaimId) -> Option<(u32, Time)> {
        let walk = self.resources.pools[id].walk?;
        let roads = self.roads;
        let site = self.resources.claims[claim].requester.site();
        let goal = roads
            .node_near(site, self.kernel.model)
            .or(self.resources.claims[claim].node)?;
        let pool = &mut self.resources.pools[id];
        let home = roads.network.number(walk.home);
        // A unit that has never worked is still at home, and gets its entry when it first leaves.
        let is_home = |walker: &Walker| walker.node == home && walker.holder.is_none();
        let entries = match &pool.units {
            Some(units) => units.all.len(),
            None if pool.walkers.iter().any(is_home) => 0,
            None => (pool.walkers.len() + 1).min(pool.count as usize),
        };
        while pool.walkers.len() < entries {
            pool.walkers.push(Walker {
                node: home,
                holder: None,
                set_out: (home, self.kernel.now),
            });
        }
        let ways = roads.shortest_paths_to(goal);
        let is_free = |(walker, number): &(&mut Walker, u32)| match &pool.units {
            Some(units) => units.free.contains(*number),
            None => walker.holder.is_none(),
        };
        let free = pool.walkers.iter_mut().zip(0..).filter(is_free);
        let nearest = free
            .filter_map(|(walker, number)| Some((ways.millimetres(walker.node)?, walker, number)))
            .min_by_key(|(far, ..)| *far);
        let Some((_, walker, number)) = nearest else {
            let message = format!(
                "`{}` has no way to `{}` along the paths",
                self.kernel.name(id),
                self.kernel.name(site)
            );
            let span = self.kernel.model.elements[id.index()].span;
            self.kernel
                .halt(Diagnostic::error(Code::Unreachable, message).label(span, ""));
            return None;
        };
        let from = std::mem::replace(&mut walker.node, goal);
        walker.set_out = (from, self.kernel.now);
        let segments = roads.follow(&ways, from);
        let seconds = segments.map(|(_, segment)| segment.metres / segment.speed.min(walk.speed));
        Some((number, Time::from_seconds(seconds.sum())))
    }

    /// Leaves a unit that has gone along with a load at the node of `site`, if it walks and that has
    /// one.
    pub(super) fn set_down_walker(&mut self, unit: UnitId, site: ElementId) {
        let walkers = &mut self.resources.pools[unit.pool].walkers;
        if let Some(walker) = unit
            .number
            .and_then(|number| walkers.get_mut(number as usize))
            && let Some(node) = self.roads.node_near(site, self.kernel.model)
        {
            walker.node = node;
            walker.set_out = (node, self.kernel.now);
        }
    }

    /// Handles the event of a claim's walk, and gives its requester if all its units have arrived.
    pub fn end_walk(&mut self, event: EventKey) -> Option<Requester> {
        let id = ClaimId(event.slot());
        let has_arrived = self.resources.claims[id]
            .walking
            .fires(self.kernel.now, &mut self.kernel.events);
        has_arrived.then(|| {
            self.complete_grant(id);
            self.resources.requester(id)
        })
    }
}
