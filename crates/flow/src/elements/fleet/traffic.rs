//! Who is on the nodes and stretches that hold only so many vehicles, and who waits for them.

use std::collections::{BTreeSet, VecDeque};

use diorama_ir::{ElementId, Time};

use super::crowding::Crowding;
use crate::kernel::stats::TimeWeighted;
use crate::plan::roads::Roads;

/// A fleet, and a vehicle of it.
pub type VehicleId = (ElementId, u32);

/// A node or stretch with a capacity.
#[derive(Clone, Copy, PartialEq)]
pub struct Spot(u32);

/// The places that a vehicle needs in order to go on. It takes them at once.
#[derive(Clone, Copy, PartialEq)]
pub struct SpotRequest {
    pub spot: Spot,
    /// The node at the far end of a single lane.
    pub far_node: Option<Spot>,
}

impl SpotRequest {
    pub fn only(spot: Spot) -> SpotRequest {
        SpotRequest {
            spot,
            far_node: None,
        }
    }

    pub fn spots(self) -> impl Iterator<Item = Spot> {
        std::iter::once(self.spot).chain(self.far_node)
    }
}

/// The places on the road network, which all fleets share.
pub struct Traffic {
    /// For each node, its spot if it has a capacity.
    nodes: Vec<Option<Spot>>,
    /// For each of the network's stretches.
    stretches: Vec<Spot>,
    spots: Vec<SpotState>,
    /// The vehicles that are down or off shift in a queue. They keep their turn, but take no place.
    stopped: BTreeSet<VehicleId>,
    /// The nodes that have no capacity.
    pub crowding: Crowding,
}

/// The vehicles on a spot, and those that queue for it.
struct SpotState {
    /// The node or path.
    element: ElementId,
    capacity: usize,
    holders: Vec<VehicleId>,
    queue: VecDeque<(VehicleId, SpotRequest)>,
    /// The vehicles that make use of it, and are not merely held up there.
    users: TimeWeighted,
}

impl Traffic {
    pub fn new(roads: &Roads) -> Traffic {
        let mut spots = Vec::new();
        let mut add = |element, capacity: u32| {
            let capacity = capacity as usize;
            spots.push(SpotState {
                element,
                capacity,
                holders: Vec::new(),
                queue: VecDeque::new(),
                users: TimeWeighted::default(),
            });
            Spot(spots.len() as u32 - 1)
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
            spots,
            stopped: BTreeSet::new(),
            crowding: Crowding::new(roads.network.nodes.len()),
        }
    }

    pub fn node(&self, node: u32) -> Option<Spot> {
        self.nodes[node as usize]
    }

    /// What a vehicle needs to enter the stretch of this segment, on its way to the node `next`.
    pub fn need(&self, segment: u32, next: u32, roads: &Roads) -> Option<SpotRequest> {
        let number = roads.stretches.of_segment(segment)?;
        let stretch = &roads.stretches.all[number];
        let is_forward = roads.network.segments[segment as usize].ends[1] == next;
        let far_node = self
            .node(stretch.ends[usize::from(is_forward)])
            .filter(|_| stretch.is_single_lane);
        Some(SpotRequest {
            spot: self.stretches[number],
            far_node,
        })
    }

    pub fn holders(&self, spot: Spot) -> &[VehicleId] {
        &self.spots[spot.0 as usize].holders
    }

    pub fn element(&self, spot: Spot) -> ElementId {
        self.spots[spot.0 as usize].element
    }

    pub fn is_full(&self, spot: Spot) -> bool {
        let state = &self.spots[spot.0 as usize];
        state.holders.len() >= state.capacity
    }

    /// At the start, a home holds all its vehicles whatever its capacity.
    pub fn put(&mut self, spot: Spot, vehicle: VehicleId) {
        self.spots[spot.0 as usize].holders.push(vehicle);
    }

    pub fn count_user(&mut self, spot: Spot, begins: bool, now: Time) {
        let users = &mut self.spots[spot.0 as usize].users;
        if begins {
            users.raise(now)
        } else {
            users.lower(now)
        }
    }

    /// For each node or stretch, its element and the nanoseconds for which each of its places has
    /// been in use.
    pub fn use_of_places(&self, now: Time) -> impl Iterator<Item = (ElementId, f64)> {
        self.spots
            .iter()
            .map(move |state| (state.element, state.users.area(now) / state.capacity as f64))
    }

    pub fn restart(&mut self, now: Time) {
        for state in &mut self.spots {
            state.users.restart(now);
        }
    }

    fn can_meet(&self, need: SpotRequest) -> bool {
        !need.spots().any(|spot| self.is_full(spot))
    }

    /// Notes whether a vehicle is stopped, and says whether that is a change.
    pub fn set_stopped(&mut self, vehicle: VehicleId, is_stopped: bool) -> bool {
        if is_stopped {
            self.stopped.insert(vehicle)
        } else {
            self.stopped.remove(&vehicle)
        }
    }

    fn can_go(&self, vehicle: VehicleId, need: SpotRequest) -> bool {
        self.can_meet(need) && !self.stopped.contains(&vehicle)
    }

    /// Takes the places, or else joins the queue for each.
    pub fn enter(&mut self, need: SpotRequest, vehicle: VehicleId) -> bool {
        let has_room = self.can_go(vehicle, need);
        for spot in need.spots() {
            let state = &mut self.spots[spot.0 as usize];
            if has_room {
                state.holders.push(vehicle)
            } else {
                state.queue.push_back((vehicle, need))
            }
        }
        has_room
    }

    pub fn leave_queue(&mut self, need: SpotRequest, vehicle: VehicleId) {
        for spot in need.spots() {
            let queue = &mut self.spots[spot.0 as usize].queue;
            if let Some(state) = queue.iter().position(|(other, _)| *other == vehicle) {
                queue.remove(state);
            }
        }
    }

    /// Gives up a place, and gives the vehicle that takes it over.
    pub fn leave(&mut self, spot: Spot, vehicle: VehicleId) -> Option<VehicleId> {
        self.spots[spot.0 as usize]
            .holders
            .retain(|holder| *holder != vehicle);
        self.admit_next(spot)
    }

    /// Gives its places to the first in the queue who can go on.
    pub fn admit_next(&mut self, spot: Spot) -> Option<VehicleId> {
        let queue = &self.spots[spot.0 as usize].queue;
        let &(next, need) = queue
            .iter()
            .find(|(vehicle, need)| self.can_go(*vehicle, *need))?;
        self.leave_queue(need, next);
        self.enter(need, next);
        Some(next)
    }
}
