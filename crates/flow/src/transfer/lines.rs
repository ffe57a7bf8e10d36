//! The lines of senders that wait at a merge.
//!
//! A freed place wakes all who wait for it, and all but one lose. So a sender that has lost at a
//! target with many inlets joins that target's line, in the order of the moves. Only the first in a
//! line waits for room, and it passes that on once it has had its turn. Whatever changes a sender's
//! offers wakes it, which takes it out of the line.

use diorama_ir::ElementId;
use foldhash::HashMap;

use super::Precedence;
use crate::kernel::link::Way;
use crate::kernel::sorted_map::SortedMap;
use crate::world::World;

/// The fewest inlets for which a line saves more than it costs.
const MIN_INLETS: usize = 8;

/// The lines of a replication.
#[derive(Default)]
pub struct Lines {
    of_targets: HashMap<ElementId, SortedMap<Precedence, ElementId>>,
    /// The senders that are in a line, with their places.
    pub(super) places: HashMap<ElementId, Precedence>,
}

/// The way of a sender that may stand in a line. A ranked buffer may not, since it can draw each
/// time that it is woken.
fn way_to_merge(sender: ElementId, world: &World) -> Option<Way> {
    let way = world.kernel.occupancies[sender.index()].only_way?;
    let is_merge = world.plan.inlets[way.to.index()].len() >= MIN_INLETS;
    (is_merge && !world.plan.is_ranked_buffer(sender)).then_some(way)
}

impl Lines {
    /// Puts a contender in line if its target has filled up, and says whether it has.
    pub fn join(&mut self, sender: ElementId, precedence: Precedence, world: &mut World) -> bool {
        let is_full = |way: &Way| world.kernel.occupancies[way.to.index()].is_full();
        let Some(way) = way_to_merge(sender, world).filter(is_full) else {
            return false;
        };
        let line = self.of_targets.entry(way.to).or_default();
        line.insert(precedence, sender);
        self.places.insert(sender, precedence);
        self.call_next(sender, world);
        true
    }

    /// Takes a sender out of its line, and gives the place that it had.
    #[inline]
    pub fn leave(&mut self, sender: ElementId, world: &World) -> Option<Precedence> {
        if self.places.is_empty() {
            return None;
        }
        let place = self.places.remove(&sender)?;
        let way = way_to_merge(sender, world)?;
        self.of_targets.get_mut(&way.to)?.remove(place);
        Some(place)
    }

    /// Has the first in the line at this sender's target look for a move, or wait for room.
    #[inline]
    pub fn call_next(&self, sender: ElementId, world: &mut World) {
        if !self.places.is_empty()
            && let Some(way) = way_to_merge(sender, world)
            && let Some((_, first)) = self.of_targets.get(&way.to).and_then(SortedMap::first)
        {
            world.wake_or_wait(first);
        }
    }
}
