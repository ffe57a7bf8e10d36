//! The places that vehicles hold at nodes, on stretches and in zones, and who gets one next.

use std::collections::BTreeMap;

use diorama_ir::{ElementId, Kind, Path, Time, Value};

use super::World;
use super::formulas::whole_ticks;
use super::station::UnitId;
use super::usage::Usage;
use super::vehicle::{Progress, Purpose, Task};

/// The part of a path from one node that matters to the next.
#[derive(Clone, Copy, PartialEq)]
pub struct Stretch {
    /// The numbers of its first and last segment.
    segments: [u32; 2],
    ends: [u32; 2],
}

/// What a vehicle can hold, and may have to wait for.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Node(u32),
    Stretch(Stretch),
    Zone(ElementId),
}

impl<'m> World<'m> {
    fn paths(&self) -> impl Iterator<Item = &'m Path> + use<'m> {
        self.elements().filter_map(|(_, kind)| {
            if let Kind::Path(path) = kind {
                Some(&**path)
            } else {
                None
            }
        })
    }

    fn path_of(&self, segment: u32) -> &'m Path {
        let Kind::Path(path) = self.kind(self.network.segments[segment as usize].path) else {
            panic!("no path")
        };
        path
    }

    fn node_matters(&self, number: u32) -> bool {
        let node = &self.network.nodes[number as usize];
        let id = node.element;
        let is_shared = self
            .paths()
            .flat_map(|path| &path.through)
            .filter(|other| **other == id)
            .count()
            > 1;
        let is_on_way =
            |path: &Path| !path.one_way && path.through[1..path.through.len() - 1].contains(&id);
        let is_stop_of_fleet = |(_, kind): (ElementId, &Kind)| {
            let Kind::Vehicle(fleet) = kind else {
                return false;
            };
            fleet.homes.contains(&id)
                || fleet.chargers().contains(&id)
                || fleet.round.iter().any(|round| round.nodes.contains(&id))
        };
        let mut trips = self.model.routes.iter().flat_map(|route| &route.carriage);
        !self.paths().any(is_on_way)
            || node.capacity.is_some()
            || is_shared
            || self.elements().any(is_stop_of_fleet)
            || trips.any(|trip| trip.from.nodes().contains(&id) || trip.to.nodes().contains(&id))
    }

    /// The segments of a path are numbered in a row.
    fn stretch_of(&self, segment: u32) -> Stretch {
        let ends = |segment: u32| self.network.segments[segment as usize].ends;
        let first = (0..=segment)
            .rev()
            .find(|first| self.node_matters(ends(*first)[0]))
            .unwrap();
        let last = (segment..)
            .find(|last| self.node_matters(ends(*last)[1]))
            .unwrap();
        Stretch {
            segments: [first, last],
            ends: [ends(first)[0], ends(last)[1]],
        }
    }

    fn capacity(&self, place: Place) -> Option<u32> {
        match place {
            Place::Node(node) => self.network.nodes[node as usize].capacity,
            Place::Stretch(stretch) => self.path_of(stretch.segments[0]).capacity,
            Place::Zone(id) => match self.kind(id) {
                Kind::Zone(zone) => Some(zone.capacity),
                _ => panic!("no zone"),
            },
        }
    }

    /// The zones that have a member for which this holds.
    fn zones_with(&self, is_it: impl Fn(ElementId) -> bool) -> Vec<Place> {
        let has_it = |kind: &Kind| matches!(kind, Kind::Zone(zone) if zone.of.iter().any(|member| is_it(*member)));
        let zones = self.elements().filter(|(_, kind)| has_it(kind));
        zones.map(|(id, _)| Place::Zone(id)).collect()
    }

    /// A path brings its inner nodes into a zone, but not its ends.
    fn zones_at(&self, node: u32) -> Vec<Place> {
        let id = self.network.nodes[node as usize].element;
        self.zones_with(|member| match self.kind(member) {
            Kind::Path(path) => path.through[1..path.through.len() - 1].contains(&id),
            _ => member == id,
        })
    }

    /// Those of a vehicle that stands at a node that matters.
    pub(super) fn places_at(&self, node: u32) -> Vec<Place> {
        [vec![Place::Node(node)], self.zones_at(node)].concat()
    }

    fn is_single_lane(&self, stretch: Stretch) -> bool {
        let path = self.path_of(stretch.segments[0]);
        !path.one_way && path.capacity == Some(1)
    }

    /// The end of its stretch that a vehicle comes to, if it leaves this node by this segment.
    fn far_node(&self, node: u32, segment: u32) -> u32 {
        let is_forward = self.network.segments[segment as usize].ends[0] == node;
        self.stretch_of(segment).ends[usize::from(is_forward)]
    }

    /// A vehicle does not turn back inside a single lane that has a node with a capacity at either end.
    pub(super) fn may_leave_by(&self, unit: UnitId, segment: Option<u32>) -> bool {
        let vehicle = self.vehicle(unit);
        let turns_inside = segment == vehicle.came_by && !self.node_matters(vehicle.node);
        let Some(stretch) = segment
            .filter(|_| turns_inside)
            .map(|segment| self.stretch_of(segment))
        else {
            return true;
        };
        let has_narrow_end = stretch
            .ends
            .iter()
            .any(|end| self.capacity(Place::Node(*end)).is_some());
        let is_barred = self.is_single_lane(stretch) && has_narrow_end;
        self.note_if(is_barred, Usage::NoTurnInLane);
        !is_barred
    }

    /// The places that a vehicle must hold for the next part of its trip, if it stands before that.
    pub(super) fn places_needed(&self, unit: UnitId) -> Option<Vec<Place>> {
        let vehicle = self.vehicle(unit);
        let Task::Going {
            segment, progress, ..
        } = vehicle.task
        else {
            return None;
        };
        let stretch = self.stretch_of(segment);
        let far_node = Place::Node(self.far_node(vehicle.node, segment));
        let mut on_stretch = vec![Place::Stretch(stretch)];
        if self.is_single_lane(stretch) && self.capacity(far_node).is_some() {
            // One that has turned back inside the lane goes without.
            let enters = progress == Progress::BeforeSegment && self.node_matters(vehicle.node);
            if enters || vehicle.places.contains(&far_node) {
                on_stretch.push(far_node);
            } else {
                self.note_if(!vehicle.tour.is_empty(), Usage::TourTurnsInLane);
            }
        }
        let next_node = self.network.segments[segment as usize].beyond(vehicle.node);
        match progress {
            Progress::BeforeSegment => {
                let path = self.network.segments[segment as usize].path;
                Some([on_stretch, self.zones_with(|member| member == path)].concat())
            }
            Progress::BeforeNode if self.node_matters(next_node) => Some(self.places_at(next_node)),
            Progress::BeforeNode => Some([on_stretch, self.zones_at(next_node)].concat()),
            Progress::AwaitingCall | Progress::Turning | Progress::Driving => None,
        }
    }

    /// Those of them that have a capacity, and that it does not hold yet.
    pub(super) fn places_lacked(&self, unit: UnitId) -> Option<Vec<Place>> {
        let mut places = self.places_needed(unit)?;
        places.retain(|place| {
            self.capacity(*place).is_some() && !self.vehicle(unit).places.contains(place)
        });
        Some(places)
    }

    fn has_place(&self, unit: UnitId, place: Place) -> bool {
        let holders = self
            .all_vehicles()
            .into_iter()
            .filter(|other| self.vehicle(*other).places.contains(&place));
        self.vehicle(unit).places.contains(&place)
            || self
                .capacity(place)
                .is_none_or(|most| holders.count() < most as usize)
    }

    /// The places that a vehicle stands before, if it can have them all and go on.
    fn places_to_take(&self, unit: UnitId) -> Option<Vec<Place>> {
        let places = self.places_needed(unit).filter(|_| self.may_work(unit))?;
        let Some(lacking) = places
            .iter()
            .position(|place| !self.has_place(unit, *place))
        else {
            return Some(places);
        };
        self.note_if(
            matches!(places[lacking], Place::Stretch(_)),
            Usage::VehicleWaitsForStretch,
        );
        match places[lacking] {
            Place::Zone(_) => self.note(Usage::VehicleWaitsForZone),
            _ => self.note_if(lacking > 0, Usage::LaneWaitsForFarNode),
        }
        None
    }

    /// Of the waiting vehicles that can go on, the one that has waited longest is given its places.
    pub(super) fn give_places(&mut self) -> bool {
        let mut waiting = self.all_vehicles();
        waiting.retain(|unit| !self.vehicle(*unit).has_places);
        waiting.sort_by_key(|unit| self.vehicle(*unit).ticket);
        let Some((unit, places)) = waiting
            .into_iter()
            .find_map(|unit| Some((unit, self.places_to_take(unit)?)))
        else {
            return false;
        };
        self.add_places(unit, &places);
        true
    }

    fn add_places(&mut self, unit: UnitId, places: &[Place]) {
        let held = &self.vehicle(unit).places;
        let zones = places
            .iter()
            .filter(|place| matches!(place, Place::Zone(_)));
        let (kept, entered): (Vec<&Place>, Vec<&Place>) =
            zones.partition(|zone| held.contains(zone));
        self.note_if(entered.len() > 1, Usage::StepEntersSeveralZones);
        self.note_if(
            !kept.is_empty() && !self.vehicle(unit).has_places,
            Usage::ZoneIsKeptAtNode,
        );
        for zone in entered {
            self.count_pass(self.owner(*zone).0, 0);
        }
        for &place in places {
            if !self.vehicle(unit).places.contains(&place) {
                let waited = self.now - self.vehicle(unit).since;
                self.observe(Some(self.owner(place).0), "wait", waited.seconds());
                self.vehicle_mut(unit).places.push(place);
            }
        }
        self.vehicle_mut(unit).has_places = true;
    }

    /// The node, path or zone that a place is of, and a number that tells its stretches apart.
    fn owner(&self, place: Place) -> (ElementId, u32) {
        match place {
            Place::Node(node) => (self.network.nodes[node as usize].element, 0),
            Place::Zone(id) => (id, 0),
            Place::Stretch(Stretch {
                segments: [first, _],
                ..
            }) => (self.network.segments[first as usize].path, first),
        }
    }

    /// For each node, stretch and zone that has a capacity and is in use, the share of its places that are held.
    pub(super) fn shares_held(&self) -> BTreeMap<(ElementId, u32), f64> {
        let mut shares = BTreeMap::new();
        for unit in self.all_vehicles() {
            for &place in &self.vehicle(unit).places {
                if let Some(capacity) = self.capacity(place) {
                    let share = shares.entry(self.owner(place)).or_insert(0.0_f64);
                    *share = (*share + 1.0 / f64::from(capacity)).min(1.0);
                }
            }
        }
        shares
    }

    pub(super) fn go_on_or_wait(&mut self, unit: UnitId) {
        if self.places_to_take(unit).is_some() {
            self.take_places(unit);
        }
    }

    /// It leaves the places that it had for those that it needs next.
    pub(super) fn take_places(&mut self, unit: UnitId) {
        let places = self.places_needed(unit).unwrap();
        self.add_places(unit, &places);
        self.vehicle_mut(unit).places = places;
        while self.give_places() {}
        let Task::Going {
            purpose,
            goal,
            segment,
            progress,
        } = self.vehicle(unit).task
        else {
            unreachable!()
        };
        if progress == Progress::BeforeSegment {
            let seconds = self.network.segments[segment as usize].metres
                / self.speed_on(unit, segment, purpose);
            let driving = Task::Going {
                purpose,
                goal,
                segment,
                progress: Progress::Driving,
            };
            self.set_task(unit, driving, whole_ticks(&Value::Number(seconds)));
        } else {
            self.reach_node(unit, purpose, goal, segment);
        }
    }

    fn reach_node(&mut self, unit: UnitId, purpose: Purpose, goal: u32, segment: u32) {
        let node = self.network.segments[segment as usize].beyond(self.vehicle(unit).node);
        self.note_if(
            !self.node_matters(node) && self.path_of(segment).capacity.is_some(),
            Usage::WayPointIsPassed,
        );
        let vehicle = self.vehicle_mut(unit);
        vehicle.node = node;
        vehicle.came_by = Some(segment);
        self.count_pass(self.network.nodes[node as usize].element, 0);
        self.count_pass(self.network.segments[segment as usize].path, segment);
        match self.ways_to(goal, unit.0, false).segment(node) {
            Some(segment) if purpose == Purpose::Home => {
                self.set_task(
                    unit,
                    Task::Going {
                        purpose,
                        goal,
                        segment,
                        progress: Progress::AwaitingCall,
                    },
                    Time::ZERO,
                );
            }
            _ => self.go(unit, purpose, goal),
        }
    }
}
