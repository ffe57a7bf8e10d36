//! Who is on the nodes and segments that hold only so many vehicles, and who waits for them.

use std::collections::VecDeque;

use crate::ir::{ElementId, Network};

/// A fleet, and a vehicle of it.
pub type Driver = (ElementId, u32);

/// A node or segment with a capacity.
#[derive(Clone, Copy, PartialEq)]
pub struct Spot(u32);

pub struct Traffic {
    /// For each node and then each segment.
    spots: Vec<Option<Spot>>,
    nodes: usize,
    places: Vec<Occupancy>,
}

struct Occupancy {
    /// The node or path.
    element: ElementId,
    capacity: usize,
    holders: Vec<Driver>,
    queue: VecDeque<Driver>,
}

impl Traffic {
    pub fn new(network: &Network) -> Traffic {
        let nodes = network.nodes.iter().map(|node| (node.element, node.capacity));
        let mut places = Vec::new();
        let spot = |(element, capacity): (_, Option<u32>)| {
            places.push(Occupancy {
                element,
                capacity: capacity? as usize,
                holders: Vec::new(),
                queue: VecDeque::new(),
            });
            Some(Spot(places.len() as u32 - 1))
        };
        let spots =
            nodes.chain(network.segments.iter().map(|segment| (segment.path, segment.capacity))).map(spot).collect();
        Traffic { spots, nodes: network.nodes.len(), places }
    }

    pub fn node(&self, node: u32) -> Option<Spot> {
        self.spots[node as usize]
    }

    pub fn segment(&self, segment: u32) -> Option<Spot> {
        self.spots[self.nodes + segment as usize]
    }

    pub fn holders(&self, spot: Spot) -> &[Driver] {
        &self.places[spot.0 as usize].holders
    }

    pub fn element(&self, spot: Spot) -> ElementId {
        self.places[spot.0 as usize].element
    }

    /// At the start, a home holds all its vehicles whatever its capacity.
    pub fn put(&mut self, spot: Spot, driver: Driver) {
        self.places[spot.0 as usize].holders.push(driver);
    }

    /// Takes a place, or else joins the queue for one.
    pub fn enter(&mut self, spot: Spot, driver: Driver) -> bool {
        let place = &mut self.places[spot.0 as usize];
        let has_room = place.holders.len() < place.capacity;
        if has_room {
            place.holders.push(driver)
        } else {
            place.queue.push_back(driver)
        }
        has_room
    }

    /// Gives the one who takes over the place.
    pub fn leave(&mut self, spot: Spot, driver: Driver) -> Option<Driver> {
        let place = &mut self.places[spot.0 as usize];
        place.holders.retain(|holder| *holder != driver);
        let next = (place.holders.len() < place.capacity).then(|| place.queue.pop_front())??;
        place.holders.push(next);
        Some(next)
    }
}
