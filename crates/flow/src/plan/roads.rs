//! The network that vehicles and walkers share, with the shortest ways that have been asked for.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use diorama_ir::{ElementId, Model, Network, Segment, ShortestPaths};

use super::stretches::Stretches;

/// The most steps of ways that are kept, which is 128 MiB. Those to further goals are searched each
/// time, which changes no result.
const KEPT_STEPS: usize = 16 << 20;

/// The road network, with a cache of shortest ways.
pub struct Roads {
    pub network: Network,
    pub stretches: Stretches,
    /// For each node, as a goal.
    ways: Vec<OnceLock<ShortestPaths>>,
    /// For each node, as a goal: all nodes, the nearest to it first.
    outward: Vec<OnceLock<Vec<u32>>>,
    /// The steps of both that are kept.
    kept: AtomicUsize,
    /// For each element, the node nearest to it.
    sites: Vec<OnceLock<Option<u32>>>,
}

impl Roads {
    pub fn new(model: &Model) -> Roads {
        let network = Network::new(&model.elements);
        let ways = network.nodes.iter().map(|_| OnceLock::new()).collect();
        let outward = network.nodes.iter().map(|_| OnceLock::new()).collect();
        let sites = model.elements.iter().map(|_| OnceLock::new()).collect();
        Roads {
            stretches: Stretches::new(model, &network),
            network,
            ways,
            outward,
            kept: AtomicUsize::new(0),
            sites,
        }
    }

    pub fn node_near(&self, element: ElementId, model: &Model) -> Option<u32> {
        let at = &model.elements[element.index()].at;
        *self.sites[element.index()].get_or_init(|| {
            self.network
                .nearest(at.as_ref()?)
                .map(|node| self.network.number(node))
        })
    }

    pub fn shortest_paths_to(&self, goal: u32) -> Cow<'_, ShortestPaths> {
        let ways = &self.ways[goal as usize];
        if ways.get().is_none() && self.is_cache_full() {
            return Cow::Owned(self.network.shortest_paths_to(goal));
        }
        Cow::Borrowed(ways.get_or_init(|| {
            self.kept.fetch_add(self.ways.len(), Ordering::Relaxed);
            self.network.shortest_paths_to(goal)
        }))
    }

    /// All nodes by their distance along `ways`, which lead to `goal`. `None` if there is no room
    /// to keep them.
    pub fn nodes_by_distance_to(&self, goal: u32, ways: &ShortestPaths) -> Option<&[u32]> {
        let outward = &self.outward[goal as usize];
        if outward.get().is_none() && self.is_cache_full() {
            return None;
        }
        Some(outward.get_or_init(|| {
            // A node's number takes half the bytes of a step.
            self.kept.fetch_add(self.ways.len() / 2, Ordering::Relaxed);
            let mut nodes: Vec<_> = (0..self.ways.len() as u32).collect();
            nodes.sort_by_key(|node| ways.millimetres(*node).unwrap_or(u32::MAX));
            nodes
        }))
    }

    fn is_cache_full(&self) -> bool {
        self.kept.load(Ordering::Relaxed) + self.ways.len() > KEPT_STEPS
    }

    /// The segments from a node to the goal, with their numbers.
    pub fn follow<'r>(
        &'r self,
        ways: &'r ShortestPaths,
        mut node: u32,
    ) -> impl Iterator<Item = (u32, &'r Segment)> {
        std::iter::from_fn(move || {
            let number = ways.segment(node)?;
            let segment = &self.network.segments[number as usize];
            node = segment.beyond(node);
            Some((number, segment))
        })
    }
}
