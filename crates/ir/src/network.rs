//! The nodes and paths of a model as a graph, with its shortest paths.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::{Element, ElementId, Kind, distance};

/// The graph that vehicles and people move on. Nodes are numbered from 0 in written order.
#[derive(Debug, Default)]
pub struct Network {
    pub nodes: Vec<NetworkNode>,
    pub segments: Vec<Segment>,
    /// For each element that is a node, its number.
    numbers: Vec<u32>,
}

/// A node of the network, with its position in the world.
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
    /// The end that is not `node`.
    #[inline]
    pub fn beyond(&self, node: u32) -> u32 {
        self.ends[0] ^ self.ends[1] ^ node
    }
}

/// The shortest paths from every node to one goal.
#[derive(Clone, Debug)]
pub struct ShortestPaths {
    /// The next step from each node.
    steps: Vec<NextStep>,
}

/// The way on from one node. [`NO_WAY`] stands for none, which keeps the table small.
#[derive(Clone, Copy, Debug)]
struct NextStep {
    segment: u32,
    /// The distance that is left to the goal.
    millimetres: u32,
}

/// The stand-in for a segment or a distance that does not exist.
const NO_WAY: u32 = u32::MAX;

impl ShortestPaths {
    /// The distance to the goal, in whole millimetres so that rounding breaks no tie. `None` where
    /// there is no way.
    #[inline]
    pub fn millimetres(&self, from: u32) -> Option<u32> {
        Some(self.steps[from as usize].millimetres).filter(|length| *length != NO_WAY)
    }

    /// The segment to take next. `None` at the goal, and where there is no way.
    #[inline]
    pub fn segment(&self, from: u32) -> Option<u32> {
        Some(self.steps[from as usize].segment).filter(|segment| *segment != NO_WAY)
    }
}

impl Network {
    pub fn new(elements: &[Element]) -> Network {
        let mut network = Network::default();
        for (index, element) in elements.iter().enumerate() {
            network.numbers.push(network.nodes.len() as u32);
            if let Kind::Node { capacity } = element.kind {
                network.nodes.push(NetworkNode {
                    element: ElementId(index as u32),
                    at: element.at.unwrap_or_default(),
                    capacity,
                    inward: Vec::new(),
                });
            }
        }
        for (index, element) in elements.iter().enumerate() {
            let Kind::Path(path) = &element.kind else {
                continue;
            };
            for pair in path.through.windows(2) {
                let ends = [network.number(pair[0]), network.number(pair[1])];
                let reachable_ends = if path.one_way { &ends[1..] } else { &ends[..] };
                for end in reachable_ends {
                    network.nodes[*end as usize]
                        .inward
                        .push(network.segments.len() as u32);
                }
                network.segments.push(Segment {
                    path: ElementId(index as u32),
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

    /// The number of the node that an element is.
    #[inline]
    pub fn number(&self, node: ElementId) -> u32 {
        self.numbers[node.index()]
    }

    /// The node nearest to a point. The first written wins a tie.
    pub fn nearest(&self, at: &[f64; 3]) -> Option<ElementId> {
        self.nodes
            .iter()
            .min_by(|a, b| distance(&a.at, at).total_cmp(&distance(&b.at, at)))
            .map(|node| node.element)
    }

    /// The shortest paths from all nodes to `goal`, by Dijkstra's algorithm run backwards, so that
    /// one search serves every vehicle bound there. Lengths are whole nanometres, so that equal
    /// ways tie exactly; of those, a node takes the segment written first.
    pub fn shortest_paths_to(&self, goal: u32) -> ShortestPaths {
        let unsettled = NextStep {
            segment: NO_WAY,
            millimetres: NO_WAY,
        };
        let mut steps = vec![unsettled; self.nodes.len()];
        // The nanometres and the first segment of the best way so far. They compare in that order.
        let mut best = vec![(u64::MAX, NO_WAY); self.nodes.len()];
        let mut frontier = BinaryHeap::from([Reverse((0_u64, goal))]);
        while let Some(Reverse((length, node))) = frontier.pop() {
            if steps[node as usize].millimetres != NO_WAY {
                continue;
            }
            let millimetres =
                (length.saturating_add(500_000) / 1_000_000).min(u64::from(NO_WAY - 1));
            steps[node as usize] = NextStep {
                segment: best[node as usize].1,
                millimetres: millimetres as u32,
            };
            for &number in &self.nodes[node as usize].inward {
                let segment = &self.segments[number as usize];
                let before = segment.beyond(node);
                let nanometres = (segment.metres * 1e9 + 0.5) as u64;
                let way = (length.saturating_add(nanometres), number);
                if steps[before as usize].millimetres == NO_WAY && way < best[before as usize] {
                    if way.0 < best[before as usize].0 {
                        frontier.push(Reverse((way.0, before)));
                    }
                    best[before as usize] = way;
                }
            }
        }
        ShortestPaths { steps }
    }
}
