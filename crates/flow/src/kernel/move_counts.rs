//! How many loads have gone each way. Only the replication that a report shows counts them.

use std::collections::HashMap;

use diorama_ir::ElementId;

/// The moves since the warm-up.
pub struct MoveCounts {
    /// The moves by each link. The count of a sender's only way is incomplete.
    pub by_link: Vec<u64>,
    /// The loads that have gone as bodies, by inlet and outlet.
    pub as_bodies: HashMap<(ElementId, ElementId), u64>,
}

impl MoveCounts {
    pub fn restart(&mut self) {
        self.by_link.fill(0);
        for count in self.as_bodies.values_mut() {
            *count = 0;
        }
    }
}
