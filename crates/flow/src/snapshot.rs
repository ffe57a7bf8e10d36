//! Where everything is while a simulation is paused. Looking changes nothing.

use std::sync::Arc;

use diorama_geometry::{Pose, Shape};
use diorama_ir::{ElementId, Kind, LoadId, LoadTypeId};
use glam::DVec3;

use super::Simulation;
use super::place::Place;

/// The most loads that are listed of one pile, queue, batch or carrier, so that a look takes no longer as they grow.
pub const MAX_LISTED: usize = 400;
/// The most servers of a station, and units of a resource, that are listed.
pub const MAX_UNITS: u32 = 48;

#[derive(Default)]
pub struct Snapshot {
    /// A carrier comes before its contents.
    pub loads: Vec<LoadView>,
    pub units: Vec<Unit>,
    pub grains: Vec<Grain>,
    /// Whether a belt with loads runs, a vehicle drives, or an inlet's body is awake. If not, all stays as it is until
    /// the next event.
    pub is_moving: bool,
}

#[derive(Clone, Copy)]
pub struct LoadView {
    /// Its number in the trace, which must be on.
    pub serial: u64,
    pub load_type: LoadTypeId,
    pub element: ElementId,
    pub seat: LoadPosition,
    load: LoadId,
}

/// A loose body from an inlet.
#[derive(Clone)]
pub struct Grain {
    pub inlet: ElementId,
    /// Among those of its inlet, from 1.
    pub number: u64,
    pub shape: Arc<Shape>,
    pub color: Option<[u8; 3]>,
    pub pose: Pose,
    pub velocity: DVec3,
}

/// Places count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoadPosition {
    /// In a source or a buffer.
    Pile,
    Queue(u32),
    /// On a server or a vehicle.
    Unit {
        number: u32,
        place: u32,
    },
    /// Its tail is so many metres from the start.
    Belt(f64),
    /// It is a body, with this pose in the world.
    Body(Pose),
    /// The carrier is a place in [`Snapshot::loads`].
    Inside {
        carrier: usize,
        place: u32,
    },
}

/// A server, a vehicle, one of a resource, or a whole belt, gate or sensor.
#[derive(Clone, Copy)]
pub struct Unit {
    pub element: ElementId,
    pub number: u32,
    /// The name of the result that its time counts toward, such as `blocked`.
    pub share: &'static str,
    pub whereabouts: UnitPosition,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UnitPosition {
    Fixed,
    /// A vehicle stands at the node with this number.
    AtNode(u32),
    /// A vehicle is at this point, and faces along this vector.
    OnRoad([f64; 3], [f64; 3]),
    /// One of a resource.
    Posted {
        /// The node that it is at or walks to.
        node: Option<u32>,
        /// The node at which its last walk began, and how many seconds ago.
        set_out: Option<(u32, f64)>,
        /// The element and server that have it.
        job: Option<(ElementId, u32)>,
    },
}

/// Lists the loads and units of one element.
pub(super) struct Viewer<'v> {
    snapshot: &'v mut Snapshot,
    loads: &'v super::loads::Loads,
    element: ElementId,
}

impl Viewer<'_> {
    pub fn load(&mut self, load: LoadId, seat: LoadPosition) {
        let serial = self.loads.details(load).serial;
        let load_type = self.loads[load].load_type;
        self.snapshot.loads.push(LoadView {
            serial,
            load_type,
            element: self.element,
            seat,
            load,
        });
    }

    pub fn load_of(&mut self, element: ElementId, load: LoadId, seat: LoadPosition) {
        self.element = element;
        self.load(load, seat);
    }

    pub fn grain(&mut self, grain: Grain) {
        self.snapshot.grains.push(grain);
    }

    pub fn unit(&mut self, number: u32, share: &'static str, whereabouts: UnitPosition) {
        self.snapshot.units.push(Unit {
            element: self.element,
            number,
            share,
            whereabouts,
        });
    }

    pub fn note_motion(&mut self, is_moving: bool) {
        self.snapshot.is_moving |= is_moving;
    }

    fn pile(&mut self, loads: impl Iterator<Item = LoadId>) {
        for load in loads.take(MAX_LISTED) {
            self.load(load, LoadPosition::Pile);
        }
    }
}

impl Simulation<'_, '_> {
    pub fn look(&self, snapshot: &mut Snapshot) {
        snapshot.loads.clear();
        snapshot.units.clear();
        snapshot.grains.clear();
        snapshot.is_moving = false;
        let world = &self.world;
        let mut viewer = Viewer {
            snapshot,
            loads: &world.loads,
            element: ElementId(0),
        };
        for ((id, element), place) in world.plan.elements().zip(&self.places) {
            viewer.element = id;
            let mut show = |share| viewer.unit(0, share, UnitPosition::Fixed);
            match (place, &element.kind) {
                (Place::Source(source), _) => viewer.pile(source.held()),
                (Place::Buffer(buffer), _) => viewer.pile(buffer.held(&world.loads)),
                (Place::Station(station), _) => station.show(&mut viewer, &world.loads),
                (Place::Belt(belt), _) => belt.show(&mut viewer, world.now),
                (Place::Fleet(fleet), _) => {
                    fleet.show(&mut viewer, world);
                    self.show_callers(fleet, &mut viewer);
                }
                (Place::Gate(_), _) => show(if world.flag(id) { "opened" } else { "blocked" }),
                (Place::Inlet(_), _) => show(if world.bulk.books[id.index()].is_blocked() {
                    "blocked"
                } else {
                    "opened"
                }),
                (Place::Outlet(outlet), _) => show(if outlet.offers().is_empty() {
                    "opened"
                } else {
                    "blocked"
                }),
                (_, Kind::Sensor(_)) if world.status[id.index()].is_blocked => show("blocked"),
                (_, Kind::Sensor(_)) => show(if world.flag(id) { "covered" } else { "idle" }),
                (_, Kind::Resource(_)) => world.resources.show(id, &mut viewer, world.now),
                _ => {}
            }
        }
        world.bulk.show(&mut viewer);
        for carrier in 0..viewer.snapshot.loads.len() {
            let LoadView { load, element, .. } = viewer.snapshot.loads[carrier];
            viewer.element = element;
            for (inner, place) in world
                .loads
                .details(load)
                .contents
                .iter()
                .take(MAX_LISTED)
                .zip(0..)
            {
                viewer.load(*inner, LoadPosition::Inside { carrier, place });
            }
        }
    }

    /// A load that has called a vehicle is off its sender's lists, unless that is a belt, but keeps its place.
    fn show_callers(&self, fleet: &super::fleet::Fleet, viewer: &mut Viewer) {
        for (pickup, ..) in fleet
            .pickups(&self.world.loads)
            .filter(|(.., is_aboard)| !is_aboard)
        {
            viewer.element = pickup.sender;
            match &self.places[pickup.sender.index()] {
                Place::Source(source) if source.is_saturated() => {}
                Place::Source(_) | Place::Buffer(_) => viewer.load(pickup.load, LoadPosition::Pile),
                Place::Station(_) => viewer.load(
                    pickup.load,
                    LoadPosition::Unit {
                        number: pickup.spot,
                        place: 0,
                    },
                ),
                _ => {}
            }
        }
    }

    pub fn content(&self, element: ElementId) -> u32 {
        self.world.passages[element.index()].wip.get()
    }
}
