//! Where everything is while a simulation is paused. Looking changes nothing.

use std::sync::Arc;

use diorama_geometry::{Pose, Shape};
use diorama_ir::{ElementId, LoadId, LoadTypeId};
use glam::DVec3;

use crate::elements::Element;
use crate::kernel::loads::Loads;
use crate::observe::unit_state::UnitState;
use crate::simulation::Simulation;

/// The most loads that are listed of one pile, queue, batch or carrier, so that a look takes no
/// longer as they grow.
pub const MAX_LISTED: usize = 400;
/// The most slots of a rack whose loads are listed.
pub const MAX_SLOTS_LISTED: usize = 5000;
/// The most servers of a station, and units of a resource, that are listed.
pub const MAX_UNITS: u32 = 48;

/// The loads, units and loose bodies of one moment.
#[derive(Default)]
pub struct Snapshot {
    /// A carrier comes before its contents.
    pub loads: Vec<LoadView>,
    pub units: Vec<Unit>,
    pub loose_bodies: Vec<LooseBodyView>,
    /// One for each belt with cells, in the order of the elements.
    pub cells: Vec<CellsView>,
    /// Whether a belt with loads runs, a vehicle drives, or an inlet's body is awake. If not, all
    /// stays as it is until the next event.
    pub is_moving: bool,
}

/// A load, and where it is.
#[derive(Clone, Copy)]
pub struct LoadView {
    /// Its number in the trace, which must be on.
    pub serial: u64,
    pub load_type: LoadTypeId,
    pub element: ElementId,
    pub position: LoadPosition,
    load: LoadId,
}

/// Where the cells of a belt are.
#[derive(Clone, Copy)]
pub struct CellsView {
    pub belt: ElementId,
    /// The metres from the belt's start to the tail of cell 0.
    pub first_tail: f64,
    /// Whether they move, which they also do with no loads.
    pub is_moving: bool,
}

/// A loose body from an inlet.
#[derive(Clone)]
pub struct LooseBodyView {
    pub inlet: ElementId,
    /// Among those of its inlet, from 1.
    pub number: u64,
    pub shape: Arc<Shape>,
    pub color: Option<[u8; 3]>,
    pub pose: Pose,
    pub velocity: DVec3,
}

/// Where a load is within its element. Places count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoadPosition {
    /// In a source or a buffer.
    Pile,
    /// In the slot of a rack that has this number.
    Slot(u32),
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
    pub state: UnitState,
    pub position: UnitPosition,
}

/// Where a server, a vehicle or a unit of a resource is.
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

/// What an element lists its loads and units with.
pub struct Viewer<'v> {
    snapshot: &'v mut Snapshot,
    loads: &'v Loads,
    element: ElementId,
}

impl Viewer<'_> {
    pub fn load(&mut self, load: LoadId, position: LoadPosition) {
        let serial = self.loads.details(load).serial;
        let load_type = self.loads[load].load_type;
        self.snapshot.loads.push(LoadView {
            serial,
            load_type,
            element: self.element,
            position,
            load,
        });
    }

    pub fn load_of(&mut self, element: ElementId, load: LoadId, position: LoadPosition) {
        self.element = element;
        self.load(load, position);
    }

    pub fn loose_body(&mut self, loose_body: LooseBodyView) {
        self.snapshot.loose_bodies.push(loose_body);
    }

    pub fn cells(&mut self, first_tail: f64, is_moving: bool) {
        self.snapshot.cells.push(CellsView {
            belt: self.element,
            first_tail,
            is_moving,
        });
    }

    pub fn unit(&mut self, number: u32, state: UnitState, position: UnitPosition) {
        self.snapshot.units.push(Unit {
            element: self.element,
            number,
            state,
            position,
        });
    }

    /// Lists an element that is its own only unit, such as a gate.
    pub fn fixed_unit(&mut self, state: UnitState) {
        self.unit(0, state, UnitPosition::Fixed);
    }

    pub fn note_motion(&mut self, is_moving: bool) {
        self.snapshot.is_moving |= is_moving;
    }

    pub fn pile(&mut self, loads: impl Iterator<Item = LoadId>) {
        for load in loads.take(MAX_LISTED) {
            self.load(load, LoadPosition::Pile);
        }
    }
}

impl Simulation<'_, '_> {
    /// Fills the snapshot with this moment.
    pub fn look(&self, snapshot: &mut Snapshot) {
        snapshot.loads.clear();
        snapshot.units.clear();
        snapshot.loose_bodies.clear();
        snapshot.cells.clear();
        snapshot.is_moving = false;
        let world = &self.world;
        let mut viewer = Viewer {
            snapshot,
            loads: &world.kernel.loads,
            element: ElementId(0),
        };
        for ((id, _), element) in world.plan.elements().zip(&self.elements) {
            viewer.element = id;
            element.show(&mut viewer, self);
        }
        world.bulk.show(&mut viewer);
        // A station has withdrawn its loads that wait for resources to hold.
        let askers = self
            .askers
            .all
            .iter()
            .filter(|(_, asker)| asker.spot < MAX_UNITS);
        for (load, asker) in askers.take(MAX_LISTED) {
            let sender = &self.elements[asker.sender.index()];
            if let Element::Station(_) = sender
                && let Some(position) = sender.position_of_withdrawn(asker.spot)
            {
                viewer.load_of(asker.sender, *load, position);
            }
        }
        for carrier in 0..viewer.snapshot.loads.len() {
            let LoadView { load, element, .. } = viewer.snapshot.loads[carrier];
            viewer.element = element;
            for (inner, place) in world
                .kernel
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

    /// The number of loads in an element.
    pub fn content(&self, element: ElementId) -> u32 {
        self.world.kernel.content(element)
    }
}
