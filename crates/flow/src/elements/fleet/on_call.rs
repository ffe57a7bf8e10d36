//! The vehicles that could take a call, indexed so that the idle ones cost nothing to keep.

use std::collections::BTreeSet;

use diorama_ir::{Pace, ShortestPaths};
use indexmap::IndexMap;

use crate::plan::roads::Roads;

/// With idle vehicles at no more nodes than this, looking at each is quicker than a search.
const FEW_NODES: usize = 8;

/// Whether and how a vehicle is on call.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Readiness {
    Unavailable,
    /// It is idle at this node, and stays there. Or it has a length, and will pass here on its way home.
    Parked(u32),
    /// It is idle at this node, and goes home unless it is called in this instant.
    Leaving(u32),
    /// It is on its way home, and drives on unless it is called in this instant.
    Looking,
    /// It is on its way home, and queues at a node.
    HeldUp,
    /// It has a length and takes no call, so it goes home to clear the way.
    InTheWay,
}

impl Readiness {
    fn idle_node(self) -> Option<u32> {
        match self {
            Readiness::Parked(node) | Readiness::Leaving(node) => Some(node),
            _ => None,
        }
    }

    fn is_homing(self) -> bool {
        matches!(self, Readiness::Looking | Readiness::HeldUp)
    }

    fn is_due_home(self) -> bool {
        matches!(
            self,
            Readiness::Leaving(_) | Readiness::Looking | Readiness::InTheWay
        )
    }
}

/// The vehicles of a fleet that are idle, or on their way home and where they could take a call.
pub(super) struct OnCall {
    /// That of each vehicle.
    readiness: Vec<Readiness>,
    /// The idle vehicles at each node that has any. The order of the nodes never shows.
    idle: IndexMap<u32, BTreeSet<u32>, foldhash::fast::RandomState>,
    homing: BTreeSet<u32>,
    due_home: BTreeSet<u32>,
}

impl OnCall {
    /// All vehicles, parked at these nodes.
    pub fn new(nodes: impl ExactSizeIterator<Item = u32>) -> OnCall {
        let mut on_call = OnCall {
            readiness: vec![Readiness::Unavailable; nodes.len()],
            idle: IndexMap::default(),
            homing: BTreeSet::new(),
            due_home: BTreeSet::new(),
        };
        for (node, number) in nodes.zip(0..) {
            on_call.set(number, Readiness::Parked(node));
        }
        on_call
    }

    pub fn is_empty(&self) -> bool {
        self.idle.is_empty() && self.homing.is_empty()
    }

    pub fn set(&mut self, number: u32, new: Readiness) {
        let old = std::mem::replace(&mut self.readiness[number as usize], new);
        if old == new {
            return;
        }
        if let Some(node) = old.idle_node()
            && let Some(vehicles) = self.idle.get_mut(&node)
        {
            vehicles.remove(&number);
            if vehicles.is_empty() {
                self.idle.swap_remove(&node);
            }
        }
        if old.is_homing() {
            self.homing.remove(&number);
        }
        if old.is_due_home() {
            self.due_home.remove(&number);
        }
        if let Some(node) = new.idle_node() {
            self.idle.entry(node).or_default().insert(number);
        }
        if new.is_homing() {
            self.homing.insert(number);
        }
        if new.is_due_home() {
            self.due_home.insert(number);
        }
    }

    /// The idle vehicles, at each node no more than `most`, each with its node.
    pub fn idle(&self, most: usize) -> impl Iterator<Item = (u32, u32)> {
        self.idle.iter().flat_map(move |(node, vehicles)| {
            vehicles.iter().take(most).map(|number| (*number, *node))
        })
    }

    /// The vehicles that a call would divert from their way home.
    pub fn homing(&self) -> impl Iterator<Item = u32> {
        self.homing.iter().copied()
    }

    /// The first vehicle from this number on that heads for home if it gets no call.
    pub fn next_due_home(&self, from: u32) -> Option<u32> {
        self.due_home.range(from..).next().copied()
    }

    /// The millimetres from the nearest idle vehicle to `goal`, and its number. The lowest number
    /// wins a tie.
    ///
    /// It searches outward from the goal, which ends soon where vehicles are plenty. Once it has
    /// passed as many nodes as have vehicles, it looks at just those.
    pub fn nearest_idle(
        &self,
        goal: u32,
        pace: &Pace,
        ways: &ShortestPaths,
        roads: &Roads,
    ) -> Option<(u32, u32)> {
        let distance = |node: u32| ways.millimetres(node).unwrap_or(u32::MAX);
        let first_at =
            |(node, vehicles): (&u32, &BTreeSet<u32>)| Some((distance(*node), *vehicles.first()?));
        if self.idle.len() > FEW_NODES
            && let Some(outward) = roads.nodes_by_distance_to(goal, pace, ways)
        {
            let mut nearest = None;
            for node in outward.iter().take(self.idle.len()) {
                if nearest.is_some_and(|(millimetres, _)| millimetres < distance(*node)) {
                    return nearest;
                }
                let here = self.idle.get_key_value(node).and_then(first_at);
                nearest = nearest.into_iter().chain(here).min();
            }
        }
        self.idle.iter().filter_map(first_at).min()
    }
}
