//! Which zones each node and each segment lies in.

use crate::{Element, ElementId, Kind, Network};

/// The zones of a network, by place. Each list is in written order.
#[derive(Debug, Default)]
pub struct ZoneMap {
    /// Both are empty in a model with no zone.
    nodes: Vec<Vec<ElementId>>,
    segments: Vec<Vec<ElementId>>,
}

impl ZoneMap {
    pub fn new(elements: &[Element], network: &Network) -> ZoneMap {
        let mut map = ZoneMap::default();
        for (element, id) in elements.iter().zip((0..).map(ElementId)) {
            let Kind::Zone(zone) = &element.kind else {
                continue;
            };
            map.nodes.resize(network.nodes.len(), Vec::new());
            map.segments.resize(network.segments.len(), Vec::new());
            let add_to = |zones: &mut Vec<ElementId>| {
                if zones.last() != Some(&id) {
                    zones.push(id);
                }
            };
            for &member in &zone.of {
                if let Kind::Node { .. } = elements[member.index()].kind {
                    add_to(&mut map.nodes[network.number(member) as usize]);
                }
                let segments = network.segments_of(member);
                for number in segments.clone() {
                    add_to(&mut map.segments[number]);
                    if number > segments.start {
                        add_to(&mut map.nodes[network.segments[number].ends[0] as usize]);
                    }
                }
            }
        }
        map
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn at_node(&self, node: u32) -> &[ElementId] {
        self.nodes.get(node as usize).map_or(&[], Vec::as_slice)
    }

    pub fn on_segment(&self, segment: u32) -> &[ElementId] {
        self.segments
            .get(segment as usize)
            .map_or(&[], Vec::as_slice)
    }
}
