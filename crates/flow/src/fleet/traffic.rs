//! Who is on the nodes and stretches that hold only so many vehicles, and who waits for them.

use std::collections::{BTreeSet, VecDeque};

use diorama_ir::{ElementId, Time};

use crate::roads::Roads;
use crate::stats::Level;

/// A fleet, and a vehicle of it.
pub type Driver = (ElementId, u32);

/// A node or stretch with a capacity.
#[derive(Clone, Copy, PartialEq)]
pub struct Spot(u32);

/// The places that a vehicle needs in order to go on. It takes them at once.
#[derive(Clone, Copy, PartialEq)]
pub struct Need {
    pub spot: Spot,
    /// With a single lane, the node at its far end.
    pub far_node: Option<Spot>,
}

impl Need {
    pub fn only(spot: Spot) -> Need {
        Need {
            spot,
            far_node: None,
        }
    }

    pub fn spots(self) -> impl Iterator<Item = Spot> {
        std::iter::once(self.spot).chain(self.far_node)
    }
}

pub struct Traffic {
    /// For each node.
    nodes: Vec<Option<Spot>>,
    /// For each of the network's stretches.
    stretches: Vec<Spot>,
    places: Vec<Occupancy>,
    /// Those that are down or off shift in a queue. They keep their turn, but take no place.
    stopped: BTreeSet<Driver>,
}

struct Occupancy {
    /// The node or path.
    element: ElementId,
    capacity: usize,
    holders: Vec<Driver>,
    queue: VecDeque<(Driver, Need)>,
    /// The vehicles that make use of it, and are not merely held up there.
    users: Level,
}

impl Traffic {
    pub fn new(roads: &Roads) -> Traffic {
        let mut places = Vec::new();
        let mut add = |element, capacity: u32| {
            let capacity = capacity as usize;
            places.push(Occupancy {
                element,
                capacity,
                holders: Vec::new(),
                queue: VecDeque::new(),
                users: Level::default(),
            });
            Spot(places.len() as u32 - 1)
        };
        let nodes = roads
            .network
            .nodes
            .iter()
            .map(|node| node.capacity.map(|capacity| add(node.element, capacity)));
        let nodes = nodes.collect();
        let stretches = roads
            .stretches
            .all
            .iter()
            .map(|stretch| add(stretch.path, stretch.capacity))
            .collect();
        Traffic {
            nodes,
            stretches,
            places,
            stopped: BTreeSet::new(),
        }
    }

    pub fn node(&self, node: u32) -> Option<Spot> {
        self.nodes[node as usize]
    }

    /// What a vehicle needs to enter the stretch of this segment, on its way to the node `next`.
    pub fn need(&self, segment: u32, next: u32, roads: &Roads) -> Option<Need> {
        let number = roads.stretches.of_segment(segment)?;
        let stretch = &roads.stretches.all[number];
        let is_forward = roads.network.segments[segment as usize].ends[1] == next;
        let far_node = self
            .node(stretch.ends[usize::from(is_forward)])
            .filter(|_| stretch.is_single_lane);
        Some(Need {
            spot: self.stretches[number],
            far_node,
        })
    }

    pub fn holders(&self, spot: Spot) -> &[Driver] {
        &self.places[spot.0 as usize].holders
    }

    pub fn element(&self, spot: Spot) -> ElementId {
        self.places[spot.0 as usize].element
    }

    pub fn is_full(&self, spot: Spot) -> bool {
        let place = &self.places[spot.0 as usize];
        place.holders.len() >= place.capacity
    }

    /// At the start, a home holds all its vehicles whatever its capacity.
    pub fn put(&mut self, spot: Spot, driver: Driver) {
        self.places[spot.0 as usize].holders.push(driver);
    }

    pub fn count_user(&mut self, spot: Spot, begins: bool, now: Time) {
        let users = &mut self.places[spot.0 as usize].users;
        if begins {
            users.raise(now)
        } else {
            users.lower(now)
        }
    }

    /// For each node or stretch, its element and the nanoseconds for which each of its places has been in use.
    pub fn use_of_places(&self, now: Time) -> impl Iterator<Item = (ElementId, f64)> {
        self.places
            .iter()
            .map(move |place| (place.element, place.users.area(now) / place.capacity as f64))
    }

    pub fn restart(&mut self, now: Time) {
        for place in &mut self.places {
            place.users.restart(now);
        }
    }

    fn can_meet(&self, need: Need) -> bool {
        !need.spots().any(|spot| self.is_full(spot))
    }

    /// Says whether that is news.
    pub fn set_stopped(&mut self, driver: Driver, is_stopped: bool) -> bool {
        if is_stopped {
            self.stopped.insert(driver)
        } else {
            self.stopped.remove(&driver)
        }
    }

    fn can_go(&self, driver: Driver, need: Need) -> bool {
        self.can_meet(need) && !self.stopped.contains(&driver)
    }

    /// Takes the places, or else joins the queue for each.
    pub fn enter(&mut self, need: Need, driver: Driver) -> bool {
        let has_room = self.can_go(driver, need);
        for spot in need.spots() {
            let place = &mut self.places[spot.0 as usize];
            if has_room {
                place.holders.push(driver)
            } else {
                place.queue.push_back((driver, need))
            }
        }
        has_room
    }

    pub fn leave_queue(&mut self, need: Need, driver: Driver) {
        for spot in need.spots() {
            let queue = &mut self.places[spot.0 as usize].queue;
            if let Some(place) = queue.iter().position(|(other, _)| *other == driver) {
                queue.remove(place);
            }
        }
    }

    /// Gives the one who takes over the place.
    pub fn leave(&mut self, spot: Spot, driver: Driver) -> Option<Driver> {
        self.places[spot.0 as usize]
            .holders
            .retain(|holder| *holder != driver);
        self.admit_next(spot)
    }

    /// Gives its places to the first in the queue who can go on.
    pub fn admit_next(&mut self, spot: Spot) -> Option<Driver> {
        let queue = &self.places[spot.0 as usize].queue;
        let &(next, need) = queue
            .iter()
            .find(|(driver, need)| self.can_go(*driver, *need))?;
        self.leave_queue(need, next);
        self.enter(need, next);
        Some(next)
    }
}
