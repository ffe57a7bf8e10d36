//! How often vehicles have driven each segment, and reached each node.

use diorama_ir::{ElementId, Network};

/// A segment of a vehicle's way, and the node that it leads to.
#[derive(Clone, Copy)]
pub struct Step {
    pub segment: u32,
    pub node: u32,
}

/// The traffic counts of a network.
pub struct Passes {
    nodes: Vec<u64>,
    segments: Vec<u64>,
}

impl Passes {
    pub fn new(network: &Network) -> Passes {
        Passes {
            nodes: vec![0; network.nodes.len()],
            segments: vec![0; network.segments.len()],
        }
    }

    #[inline]
    pub fn count(&mut self, step: Step) {
        self.nodes[step.node as usize] += 1;
        self.segments[step.segment as usize] += 1;
    }

    pub fn restart(&mut self) {
        self.nodes.fill(0);
        self.segments.fill(0);
    }

    pub fn of_node(&self, node: u32) -> u64 {
        self.nodes[node as usize]
    }

    /// Those of its busiest segment.
    pub fn of_path(&self, path: ElementId, network: &Network) -> u64 {
        self.segments[network.segments_of(path)]
            .iter()
            .copied()
            .max()
            .unwrap_or(0)
    }
}
