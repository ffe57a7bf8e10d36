//! The nodes and paths of a model as a graph, with its shortest ways.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Element, ElementId, Kind, distance};

/// Nodes are numbered from 0 in written order.
#[derive(Debug, Default)]
pub struct Network {
    pub nodes: Vec<NetworkNode>,
    pub segments: Vec<Segment>,
    /// For each element that is a node, its number.
    numbers: Vec<u32>,
}

#[derive(Debug)]
pub struct NetworkNode {
    pub element: ElementId,
    pub at: [f64; 3],
    pub capacity: Option<u32>,
    /// The segments that can be driven towards it.
    inward: Vec<u32>,
}

/// The part of a path from one node to the next.
#[derive(Debug)]
pub struct Segment {
    pub path: ElementId,
    pub ends: [u32; 2],
    pub metres: f64,
    pub speed: f64,
    pub capacity: Option<u32>,
}

impl Segment {
    pub fn beyond(&self, node: u32) -> u32 {
        self.ends[0] ^ self.ends[1] ^ node
    }
}

/// The shortest ways from every node to one.
#[derive(Clone, Debug)]
pub struct Ways {
    /// For each node: the segment to take, and the millimetres to go.
    steps: Vec<(u32, u32)>,
}

const NO_WAY: u32 = u32::MAX;

impl Ways {
    /// In whole millimetres, so that rounding breaks no tie. `None` where there is no way.
    pub fn millimetres(&self, from: u32) -> Option<u32> {
        Some(self.steps[from as usize].1).filter(|length| *length != NO_WAY)
    }

    /// `None` at the goal, and where there is no way.
    pub fn segment(&self, from: u32) -> Option<u32> {
        Some(self.steps[from as usize].0).filter(|segment| *segment != NO_WAY)
    }
}

impl Network {
    pub fn new(elements: &[Element]) -> Network {
        let mut network = Network::default();
        for (place, element) in elements.iter().enumerate() {
            network.numbers.push(network.nodes.len() as u32);
            if let Kind::Node { capacity } = element.kind {
                let (element, at) = (ElementId(place as u32), element.at.unwrap_or_default());
                network.nodes.push(NetworkNode {
                    element,
                    at,
                    capacity,
                    inward: Vec::new(),
                });
            }
        }
        for (place, element) in elements.iter().enumerate() {
            let Kind::Path(path) = &element.kind else {
                continue;
            };
            for pair in path.through.windows(2) {
                let ends = [network.number(pair[0]), network.number(pair[1])];
                for end in &ends[usize::from(path.one_way)..] {
                    network.nodes[*end as usize]
                        .inward
                        .push(network.segments.len() as u32);
                }
                network.segments.push(Segment {
                    path: ElementId(place as u32),
                    ends,
                    metres: distance(
                        &network.nodes[ends[0] as usize].at,
                        &network.nodes[ends[1] as usize].at,
                    ),
                    speed: path.speed.unwrap_or(f64::INFINITY),
                    capacity: path.capacity,
                });
            }
        }
        network
    }

    pub fn number(&self, node: ElementId) -> u32 {
        self.numbers[node.index()]
    }

    /// The first written wins a tie.
    pub fn nearest(&self, at: &[f64; 3]) -> Option<ElementId> {
        self.nodes
            .iter()
            .min_by(|a, b| distance(&a.at, at).total_cmp(&distance(&b.at, at)))
            .map(|node| node.element)
    }

    /// Dijkstra's search, backwards from the goal. Whole nanometres make like ways exactly alike; of those, a node
    /// takes the segment written first.
    pub fn ways_to(&self, goal: u32) -> Ways {
        let mut steps = vec![(NO_WAY, NO_WAY); self.nodes.len()];
        let mut best = vec![(u64::MAX, NO_WAY); self.nodes.len()];
        let mut frontier = BinaryHeap::from([Reverse((0_u64, goal))]);
        while let Some(Reverse((length, node))) = frontier.pop() {
            if steps[node as usize].1 != NO_WAY {
                continue;
            }
            let millimetres =
                (length.saturating_add(500_000) / 1_000_000).min(u64::from(NO_WAY - 1));
            steps[node as usize] = (best[node as usize].1, millimetres as u32);
            for &number in &self.nodes[node as usize].inward {
                let segment = &self.segments[number as usize];
                let before = segment.beyond(node);
                let way = (
                    length.saturating_add((segment.metres * 1e9 + 0.5) as u64),
                    number,
                );
                if steps[before as usize].1 == NO_WAY && way < best[before as usize] {
                    if way.0 < best[before as usize].0 {
                        frontier.push(Reverse((way.0, before)));
                    }
                    best[before as usize] = way;
                }
            }
        }
        Ways { steps }
    }
}
