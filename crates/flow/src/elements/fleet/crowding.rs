//! How many vehicles handle loads or charge at one node at once. They are points, so nothing keeps
//! them apart.

use diorama_ir::{ElementId, Network, Time};

/// The most vehicles that have been busy at once at a node with no `capacity`.
pub struct Crowding {
    /// For each node: how many are busy there, and since when.
    busy: Vec<(u32, Time)>,
    /// The most that have been busy at one node for some time, and the first node that had so many.
    most: (u32, u32),
}

impl Crowding {
    pub fn new(nodes: usize) -> Crowding {
        Crowding {
            busy: vec![(0, Time::ZERO); nodes],
            most: (0, 0),
        }
    }

    /// A vehicle has become busy at a node that has no `capacity`, or ceased to be.
    pub fn count(&mut self, node: u32, is_busy: bool, now: Time) {
        let (count, since) = &mut self.busy[node as usize];
        if now > *since && *count > self.most.0 {
            self.most = (*count, node);
        }
        *count = if is_busy { *count + 1 } else { *count - 1 };
        *since = now;
    }

    /// The most that were busy at one node, and that node, if they were several.
    pub fn most(&self, network: &Network, now: Time) -> Option<(u32, ElementId)> {
        let lasting = self
            .busy
            .iter()
            .zip(0..)
            .filter(|((_, since), _)| now > *since);
        let still_busy = lasting.map(|((count, _), node)| (*count, node));
        let (most, node) = still_busy.fold(
            self.most,
            |most, other| if other.0 > most.0 { other } else { most },
        );
        (most > 1).then(|| (most, network.nodes[node as usize].element))
    }
}
