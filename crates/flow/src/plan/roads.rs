//! The network that vehicles and walkers share, with the shortest ways that have been asked for.

use std::borrow::Cow;
use std::sync::OnceLock;

use diorama_ir::{
    ElementId, Guideway, Kind, Model, Network, Pace, Segment, ShortestPaths, WayCache, ZoneMap,
    vehicle_spacing,
};

use super::stretches::Stretches;

/// The road network, with a cache of ways.
pub struct Roads {
    pub network: Network,
    pub stretches: Stretches,
    pub zones: ZoneMap,
    /// It is empty unless vehicles have a length.
    pub guideway: Guideway,
    /// That of the shortest ways, and then one of the fastest for each speed that asks for those.
    tables: Vec<WayTable>,
    /// For each element, the node nearest to it.
    sites: Vec<OnceLock<Option<u32>>>,
}

/// The ways of one routing.
struct WayTable {
    ways: WayCache,
    /// For each node, as a goal: all nodes, the nearest to it first.
    outward: Vec<OnceLock<Vec<u32>>>,
}

impl Roads {
    pub fn new(model: &Model) -> Roads {
        let network = Network::new(&model.elements);
        let mut speeds = vec![None];
        for element in &model.elements {
            if let Kind::Vehicle(fleet) = &element.kind {
                let paces = [false, true].map(|is_loaded| fleet.pace(is_loaded));
                for speed in paces.into_iter().flatten().map(Pace::routing_speed) {
                    if !speeds.contains(&speed) {
                        speeds.push(speed);
                    }
                }
            }
        }
        let table = |speed| WayTable {
            ways: WayCache::new(&network, speed),
            outward: network.nodes.iter().map(|_| OnceLock::new()).collect(),
        };
        let zones = ZoneMap::new(&model.elements, &network);
        // The checks refuse a model that is past the guideway's limits.
        let guideway = vehicle_spacing(&model.elements)
            .and_then(|spacing| Guideway::new(&model.elements, &network, &zones, spacing).ok());
        Roads {
            stretches: Stretches::new(model, &network),
            zones,
            guideway: guideway.unwrap_or_default(),
            tables: speeds.into_iter().map(table).collect(),
            network,
            sites: model.elements.iter().map(|_| OnceLock::new()).collect(),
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
        self.tables[0].ways.to(goal, &self.network)
    }

    fn table(&self, pace: &Pace) -> &WayTable {
        let mut tables = self.tables.iter();
        let table = tables.find(|table| table.ways.top_speed == pace.routing_speed());
        table.unwrap_or(&self.tables[0])
    }

    /// The ways that a vehicle takes to a node at this pace.
    pub fn ways_to(&self, goal: u32, pace: &Pace) -> Cow<'_, ShortestPaths> {
        self.table(pace).ways.to(goal, &self.network)
    }

    /// All nodes by their distance along `ways`, which lead to `goal` at this pace. `None` if there
    /// is no room to keep them.
    pub fn nodes_by_distance_to(
        &self,
        goal: u32,
        pace: &Pace,
        ways: &ShortestPaths,
    ) -> Option<&[u32]> {
        let outward = &self.table(pace).outward[goal as usize];
        let count = self.network.nodes.len();
        // A node's number takes half the bytes of a step.
        if outward.get().is_none() && !self.network.may_keep(count / 2) {
            return None;
        }
        Some(outward.get_or_init(|| {
            let mut nodes: Vec<_> = (0..count as u32).collect();
            nodes.sort_by_key(|node| ways.millimetres(*node).unwrap_or(u32::MAX));
            nodes
        }))
    }

    /// The segments from a node to the goal, with their numbers.
    pub fn follow<'r>(
        &'r self,
        ways: &'r ShortestPaths,
        node: u32,
    ) -> impl Iterator<Item = (u32, &'r Segment)> {
        self.network.follow(ways, node)
    }
}
