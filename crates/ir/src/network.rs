//! The nodes and paths of a model as a graph, with its shortest paths.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Element, ElementId, Kind, distance};

/// The most steps of ways that are kept for one network, which is 128 MiB. Those to further goals
/// are searched each time, which changes no result.
const KEPT_STEPS: usize = 16 << 20;

/// The graph that vehicles and people move on. Nodes are numbered from 0 in written order.
#[derive(Debug, Default)]
pub struct Network {
    pub nodes: Vec<NetworkNode>,
    pub segments: Vec<Segment>,
    /// For each element that is a node, its number.
    numbers: Vec<u32>,
    /// The steps of ways that are kept.
    kept_steps: AtomicUsize,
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

/// The shortest paths, or the fastest, from every node to one goal.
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

/// The ways to each goal that has been asked for. All replications share them.
#[derive(Debug)]
pub struct WayCache {
    /// With a top speed, the ways are the fastest at that speed. Otherwise they are the shortest.
    pub top_speed: Option<f64>,
    by_goal: Vec<OnceLock<ShortestPaths>>,
}

impl WayCache {
    pub fn new(network: &Network, top_speed: Option<f64>) -> WayCache {
        WayCache {
            top_speed,
            by_goal: network.nodes.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn has(&self, goal: u32) -> bool {
        self.by_goal[goal as usize].get().is_some()
    }

    #[inline]
    pub fn to(&self, goal: u32, network: &Network) -> Cow<'_, ShortestPaths> {
        let search = || network.best_paths_to(goal, self.top_speed);
        if !self.has(goal) && !network.may_keep(network.nodes.len()) {
            return Cow::Owned(search());
        }
        Cow::Borrowed(self.by_goal[goal as usize].get_or_init(search))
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

    /// The numbers of a path's segments, which are in a row. Any other element has none.
    pub fn segments_of(&self, path: ElementId) -> Range<usize> {
        let start = self.segments.partition_point(|one| one.path < path);
        let end = self.segments.partition_point(|one| one.path <= path);
        start..end
    }

    /// The node nearest to a point. The first written wins a tie.
    pub fn nearest(&self, at: &[f64; 3]) -> Option<ElementId> {
        self.nodes
            .iter()
            .min_by(|a, b| distance(&a.at, at).total_cmp(&distance(&b.at, at)))
            .map(|node| node.element)
    }

    /// [`Network::nearest`] for each of many points. The nodes are sorted along the axis on which they
    /// spread most, and a search goes outward from the point until that axis alone is too far.
    pub fn nearest_to_each(&self, points: impl Iterator<Item = [f64; 3]>) -> Vec<ElementId> {
        let spread = |axis: &usize| {
            let places = || self.nodes.iter().map(|node| node.at[*axis]);
            places().fold(f64::MIN, f64::max) - places().fold(f64::MAX, f64::min)
        };
        let widest = (0..3).max_by(|a, b| spread(a).total_cmp(&spread(b)));
        let axis = widest.unwrap_or(0);
        let mut sorted: Vec<_> = self.nodes.iter().collect();
        sorted.sort_by(|a, b| a.at[axis].total_cmp(&b.at[axis]));
        let nearest = |point: [f64; 3]| {
            let middle = sorted.partition_point(|node| node.at[axis] < point[axis]);
            let mut best = None::<(f64, ElementId)>;
            let mut look_at = |node: &&NetworkNode| {
                let found = (distance(&node.at, &point), node.element);
                if best.is_none_or(|best| found < best) {
                    best = Some(found);
                }
                best.is_some_and(|(least, _)| (node.at[axis] - point[axis]).abs() <= least)
            };
            sorted[middle..].iter().all(&mut look_at);
            sorted[..middle].iter().rev().all(&mut look_at);
            best.map(|(_, element)| element)
        };
        points.filter_map(nearest).collect()
    }

    /// Whether so many more steps of ways may be kept. If so, they are counted.
    pub fn may_keep(&self, steps: usize) -> bool {
        let has_room = self.kept_steps.load(Ordering::Relaxed) + steps <= KEPT_STEPS;
        if has_room {
            self.kept_steps.fetch_add(steps, Ordering::Relaxed);
        }
        has_room
    }

    /// The segments from a node to the goal of `ways`, with their numbers.
    #[inline]
    pub fn follow<'n>(
        &'n self,
        ways: &'n ShortestPaths,
        mut node: u32,
    ) -> impl Iterator<Item = (u32, &'n Segment)> {
        std::iter::from_fn(move || {
            let number = ways.segment(node)?;
            let segment = &self.segments[number as usize];
            node = segment.beyond(node);
            Some((number, segment))
        })
    }

    /// The shortest paths from all nodes to `goal`.
    pub fn shortest_paths_to(&self, goal: u32) -> ShortestPaths {
        self.best_paths_to(goal, None)
    }

    /// The shortest paths from all nodes to `goal`, or with a top speed the fastest. It is
    /// Dijkstra's algorithm run backwards, so that one search serves every vehicle bound there.
    /// Costs are whole nanometres or nanoseconds, so that equal ways tie exactly; of those, a node
    /// takes the segment written first.
    pub fn best_paths_to(&self, goal: u32, top_speed: Option<f64>) -> ShortestPaths {
        let billionths = |amount: f64| (amount * 1e9 + 0.5) as u64;
        let cost_of = |segment: &Segment| match top_speed {
            Some(speed) => billionths(segment.metres / speed.min(segment.speed)),
            None => billionths(segment.metres),
        };
        let unsettled = NextStep {
            segment: NO_WAY,
            millimetres: NO_WAY,
        };
        let mut steps = vec![unsettled; self.nodes.len()];
        // The cost and the first segment of the best way so far. They compare in that order.
        let mut best = vec![(u64::MAX, NO_WAY); self.nodes.len()];
        // The nanometres of each settled way, where those are not its cost.
        let mut lengths = vec![0_u64; top_speed.map_or(0, |_| self.nodes.len())];
        let mut frontier = BinaryHeap::from([Reverse((0_u64, goal))]);
        while let Some(Reverse((cost, node))) = frontier.pop() {
            if steps[node as usize].millimetres != NO_WAY {
                continue;
            }
            let first = best[node as usize].1;
            let mut length = cost;
            if top_speed.is_some()
                && let Some(segment) = self.segments.get(first as usize)
            {
                let rest = lengths[segment.beyond(node) as usize];
                length = rest.saturating_add(billionths(segment.metres));
                lengths[node as usize] = length;
            }
            let millimetres =
                (length.saturating_add(500_000) / 1_000_000).min(u64::from(NO_WAY - 1));
            steps[node as usize] = NextStep {
                segment: first,
                millimetres: millimetres as u32,
            };
            for &number in &self.nodes[node as usize].inward {
                let segment = &self.segments[number as usize];
                let before = segment.beyond(node);
                let way = (cost.saturating_add(cost_of(segment)), number);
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
