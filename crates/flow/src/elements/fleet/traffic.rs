//! Who is on the nodes, stretches and zones that hold only so many vehicles, and who waits for them.

use std::collections::{BTreeSet, VecDeque};

use diorama_ir::{ElementId, Kind, Model, Time};
use indexmap::IndexMap;

use super::crowding::Crowding;
use super::passes::Passes;
use super::zones::{ZoneSet, Zones};
use crate::kernel::quantile_sketch::QuantileSketch;
use crate::kernel::stats::{Durations, TimeWeighted, Window};
use crate::observe::results::Fields;
use crate::plan::roads::Roads;

/// A fleet, and a vehicle of it.
pub type VehicleId = (ElementId, u32);

/// A node or stretch with a capacity, or a zone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spot(u32);

/// The place that a vehicle needs on a stretch or at a node.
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

    fn spots(self) -> impl Iterator<Item = Spot> {
        std::iter::once(self.spot).chain(self.far_node)
    }
}

/// The places that a vehicle needs for one step. It takes them at once.
#[derive(Clone, Copy, PartialEq)]
pub struct Need {
    pub request: Option<SpotRequest>,
    /// Those that it enters.
    pub zones: ZoneSet,
    /// Whether the step is from a segment to a node, and not the other way.
    pub is_arrival: bool,
}

impl Need {
    /// A place on this spot, and no other.
    pub fn of(spot: Spot) -> Need {
        Need {
            request: Some(SpotRequest::only(spot)),
            zones: ZoneSet::NONE,
            is_arrival: false,
        }
    }

    #[inline]
    pub fn is_nothing(self) -> bool {
        self.request.is_none() && self.zones == ZoneSet::NONE
    }

    pub fn spots(self, zones: &Zones) -> impl Iterator<Item = Spot> {
        let own = self.request.into_iter().flat_map(SpotRequest::spots);
        own.chain(zones.spots(self.zones).iter().copied())
    }
}

/// The places on the road network, which all fleets share.
pub struct Traffic {
    /// For each node, its spot if it has a capacity.
    nodes: Vec<Option<Spot>>,
    /// For each of the network's stretches.
    stretches: Vec<Spot>,
    pub zones: Zones,
    spots: Vec<SpotState>,
    /// The vehicles that are down or off shift in a queue. They keep their turn, but take no place.
    stopped: BTreeSet<VehicleId>,
    /// The nodes that have no capacity.
    pub crowding: Crowding,
    pub passes: Passes,
    /// The nodes and paths that have a capacity, and the zones.
    limited: IndexMap<ElementId, Limited, foldhash::fast::RandomState>,
}

/// A node or a path with a capacity, or a zone.
struct Limited {
    spots: Vec<Spot>,
    /// How long vehicles have waited for its places.
    wait: Durations,
}

/// The vehicles on a spot, and those that queue for it.
struct SpotState {
    /// The node, path or zone.
    element: ElementId,
    capacity: usize,
    holders: Vec<VehicleId>,
    /// Each with what it needs, and since when.
    queue: VecDeque<(VehicleId, Need, Time)>,
    /// The place of its element among those that are limited.
    owner: usize,
    /// The places that are held.
    held: TimeWeighted,
    /// The vehicles that make use of it, and are not merely held up there.
    users: TimeWeighted,
}

impl SpotState {
    fn count_holders(&mut self, now: Time) {
        self.held
            .set(now, self.holders.len().min(self.capacity) as u32);
    }
}

impl Traffic {
    pub fn new(roads: &Roads, model: &Model) -> Traffic {
        let mut spots = Vec::new();
        let mut limited = IndexMap::<ElementId, Limited, _>::default();
        let mut add = |element: ElementId, capacity: u32| {
            let capacity = capacity as usize;
            let spot = Spot(spots.len() as u32);
            let entry = limited.entry(element);
            let owner = entry.index();
            let new = || Limited {
                spots: Vec::new(),
                wait: Durations::of(model, element, "wait"),
            };
            entry.or_insert_with(new).spots.push(spot);
            spots.push(SpotState {
                element,
                capacity,
                holders: Vec::new(),
                queue: VecDeque::new(),
                owner,
                held: TimeWeighted::default(),
                users: TimeWeighted::default(),
            });
            spot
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
        for (element, id) in model.elements.iter().zip((0..).map(ElementId)) {
            if let Kind::Zone(zone) = &element.kind {
                add(id, zone.capacity);
            }
        }
        Traffic {
            zones: Zones::new(roads, |zone| limited[&zone].spots[0]),
            nodes,
            stretches,
            spots,
            stopped: BTreeSet::new(),
            crowding: Crowding::new(roads.network.nodes.len()),
            passes: Passes::new(&roads.network),
            limited,
        }
    }

    pub fn node(&self, node: u32) -> Option<Spot> {
        self.nodes[node as usize]
    }

    /// The stretch that goes on through this node.
    pub fn stretch_around(&self, node: u32, roads: &Roads) -> Option<Spot> {
        Some(self.stretches[roads.stretches.number_around(node)?])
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

    /// The spot of the stretch with this number.
    pub fn stretch(&self, number: usize) -> Spot {
        self.stretches[number]
    }

    pub fn capacity(&self, spot: Spot) -> usize {
        self.spots[spot.0 as usize].capacity
    }

    /// Counts a place that the timetable has given to a vehicle.
    pub fn note_claim(&mut self, spot: Spot, vehicle: VehicleId, since: Time, now: Time) {
        self.take_places(Need::of(spot), vehicle, since, now);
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

    /// At the start, a home and its zones hold all its vehicles whatever their capacity.
    pub fn put(&mut self, home: u32, vehicle: VehicleId) {
        let zones = self.zones.spots(self.zones.at_node(home));
        for spot in self.nodes[home as usize].iter().chain(zones) {
            let state = &mut self.spots[spot.0 as usize];
            state.holders.push(vehicle);
            state.count_holders(Time::ZERO);
        }
    }

    /// Notes that a vehicle makes use of these zones, and no longer of those.
    pub fn change_zones_in_use(&mut self, old: ZoneSet, new: ZoneSet, now: Time) {
        for spot in self.zones.spots(old) {
            self.spots[spot.0 as usize].users.lower(now);
        }
        for spot in self.zones.spots(new) {
            self.spots[spot.0 as usize].users.raise(now);
        }
    }

    pub fn count_user(&mut self, spot: Spot, begins: bool, now: Time) {
        let users = &mut self.spots[spot.0 as usize].users;
        if begins {
            users.raise(now)
        } else {
            users.lower(now)
        }
    }

    /// For each spot, its element and the nanoseconds for which each of its places has
    /// been in use.
    pub fn use_of_places(&self, now: Time) -> impl Iterator<Item = (ElementId, f64)> {
        self.spots
            .iter()
            .map(move |state| (state.element, state.users.area(now) / state.capacity as f64))
    }

    pub fn restart(&mut self, now: Time) {
        for state in &mut self.spots {
            state.users.restart(now);
            state.held.restart(now);
        }
        for limited in self.limited.values_mut() {
            limited.wait.restart();
        }
        self.passes.restart();
    }

    /// How often a vehicle has taken a place in a zone.
    pub fn entries(&self, zone: ElementId) -> u64 {
        self.limited.get(&zone).map_or(0, |zone| zone.wait.count())
    }

    /// The `utilization` and the `wait` of a node, a path or a zone, if it has a capacity.
    pub fn results_of_places(&self, element: ElementId, window: Window) -> Fields {
        let Some(limited) = self.limited.get(&element) else {
            return Vec::new();
        };
        let states = limited
            .spots
            .iter()
            .map(|spot| &self.spots[spot.0 as usize]);
        let held = states.map(|state| state.held.area(window.end) / state.capacity as f64);
        vec![
            ("utilization", window.share(held.fold(0.0, f64::max))),
            ("wait", limited.wait.results()),
        ]
    }

    /// Takes out the distribution of the waits for a node, a path or a zone, if one is kept.
    pub fn take_waits(&mut self, element: ElementId) -> Option<QuantileSketch> {
        self.limited.get_mut(&element)?.wait.take_distribution()
    }

    fn can_meet(&self, need: Need) -> bool {
        !need.spots(&self.zones).any(|spot| self.is_full(spot))
    }

    /// Notes whether a vehicle is stopped, and says whether that is a change.
    pub fn set_stopped(&mut self, vehicle: VehicleId, is_stopped: bool) -> bool {
        if is_stopped {
            self.stopped.insert(vehicle)
        } else {
            self.stopped.remove(&vehicle)
        }
    }

    fn can_go(&self, vehicle: VehicleId, need: Need) -> bool {
        self.can_meet(need) && !self.stopped.contains(&vehicle)
    }

    /// Whether a vehicle that has queued has been given its places.
    pub fn has_met(&self, need: Need, vehicle: VehicleId) -> bool {
        let mut spots = need.spots(&self.zones);
        spots.all(|spot| self.holders(spot).contains(&vehicle))
    }

    /// Takes the places, or else joins the queue for each.
    pub fn enter(&mut self, need: Need, vehicle: VehicleId, now: Time) -> bool {
        if self.can_go(vehicle, need) {
            self.take_places(need, vehicle, now, now);
            return true;
        }
        for spot in need.spots(&self.zones) {
            let queue = &mut self.spots[spot.0 as usize].queue;
            queue.push_back((vehicle, need, now));
        }
        false
    }

    /// Gives a vehicle the places that it has asked for at `since`.
    fn take_places(&mut self, need: Need, vehicle: VehicleId, since: Time, now: Time) {
        for spot in need.spots(&self.zones) {
            let state = &mut self.spots[spot.0 as usize];
            state.holders.push(vehicle);
            state.count_holders(now);
            self.limited[state.owner].wait.record(now - since);
        }
    }

    pub fn leave_queue(&mut self, need: Need, vehicle: VehicleId) {
        for spot in need.spots(&self.zones) {
            let queue = &mut self.spots[spot.0 as usize].queue;
            if let Some(state) = queue.iter().position(|(other, ..)| *other == vehicle) {
                queue.remove(state);
            }
        }
    }

    /// Gives up these places. Others get them by [`Traffic::admit_next`].
    pub fn leave(&mut self, places: Need, vehicle: VehicleId, now: Time) {
        for spot in places.spots(&self.zones) {
            let state = &mut self.spots[spot.0 as usize];
            state.holders.retain(|holder| *holder != vehicle);
            state.count_holders(now);
        }
    }

    /// The first in the queue for a spot who can go on.
    fn first_to_go(&self, spot: Spot) -> Option<(VehicleId, Need, Time)> {
        if self.is_full(spot) {
            return None;
        }
        let mut queue = self.spots[spot.0 as usize].queue.iter().copied();
        queue.find(|(vehicle, need, _)| self.can_go(*vehicle, *need))
    }

    /// Gives its places to a vehicle that queues for one of these, and can go on. One that has
    /// waited longer for any place that it needs goes before it.
    pub fn admit_next(&mut self, places: Need, now: Time) -> Option<VehicleId> {
        let waiting = |need: Need| {
            let spots = need.spots(&self.zones);
            spots.filter_map(|spot| self.first_to_go(spot))
        };
        let mut first = waiting(places).next()?;
        while let Some(older) = waiting(first.1).find(|other| other.0 != first.0) {
            first = older;
        }
        let (vehicle, need, since) = first;
        self.leave_queue(need, vehicle);
        self.take_places(need, vehicle, since, now);
        Some(vehicle)
    }
}
