//! The units of a resource that walk to their work.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{ElementId, Time};

use super::allocator::Allocator;
use super::claim::{ClaimId, Requester};
use super::pool::Walker;
use crate::kernel::event_queue::EventKey;

impl Allocator<'_, '_, '_> {
    /// Sends the nearest free unit of a pool that walks, and gives how long it takes.
    pub(super) fn send_walker(&mut self, id: ElementId, claim: ClaimId) -> Time {
        let roads = self.roads;
        let site = self.resources.claims[claim].requester.site();
        let goal = roads
            .node_near(site, self.kernel.model)
            .or(self.resources.claims[claim].node);
        let pool = &mut self.resources.pools[id];
        let Some((walk, goal)) = pool.walk.zip(goal) else {
            return Time::ZERO;
        };
        let home = roads.network.number(walk.home);
        // A unit that has never worked is still at home, and gets its entry when it first leaves.
        let is_home = |walker: &Walker| walker.node == home && walker.holder.is_none();
        if pool.walkers.len() < pool.count as usize && !pool.walkers.iter().any(is_home) {
            pool.walkers.push(Walker {
                node: home,
                holder: None,
                set_out: (home, self.kernel.now),
            });
        }
        let ways = roads.shortest_paths_to(goal);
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
                self.kernel.name(id),
                self.kernel.name(site)
            );
            let span = self.kernel.model.elements[id.index()].span;
            self.kernel
                .halt(Diagnostic::error(Code::Unreachable, message).label(span, ""));
            return Time::ZERO;
        };
        let from = walker.node;
        *walker = Walker {
            node: goal,
            holder: Some(claim),
            set_out: (from, self.kernel.now),
        };
        let segments = roads.follow(&ways, from);
        let seconds = segments.map(|(_, segment)| segment.metres / segment.speed.min(walk.speed));
        Time::from_seconds(seconds.sum())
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
