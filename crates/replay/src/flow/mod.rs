//! Records a flow model: draws its elements, and follows its loads, vehicles and people.

mod cranes;
mod drawings;
mod fixtures;
mod loads;
mod loose_bodies;
mod markings;
mod mesh_builder;
mod moves;
mod people;
mod piles;
mod scene_builder;
mod smoother;
mod stance;
mod trains;
mod trays;
mod vehicles;

use diorama_base::diagnostic::Diagnostic;
use diorama_check::needs;
use diorama_engine::{Simulation, Snapshot, Unit, UnitPosition, UnitState};
use diorama_ir::{Element, ElementId, Kind, Model, Network, Time};
use glam::DVec3;
use indexmap::IndexSet;

use self::fixtures::FixtureRecorder;
use self::loads::LoadRecorder;
use self::loose_bodies::LooseBodyRecorder;
pub use self::moves::RecentMoves;
use self::people::PeopleRecorder;
use self::scene_builder::SceneBuilder;
use self::trays::TrayRecorder;
use self::vehicles::VehicleRecorder;
use crate::layout::Layout;
use crate::track::Tolerance;
use crate::window::Window;
use crate::{Recording, State};

/// How far a load, a vehicle or a person may stray from its true placement in a replay.
const TOLERANCE: Tolerance = Tolerance {
    metres: 0.004,
    relative: 0.02,
};

/// A model with its floor plan and its paths, which are the same for every window of its run.
pub struct Plant<'m> {
    pub model: &'m Model,
    layout: Layout,
    network: Network,
    /// The resources that loads take.
    taken: IndexSet<ElementId>,
}

impl<'m> Plant<'m> {
    pub fn new(model: &'m Model) -> Plant<'m> {
        Plant {
            model,
            layout: Layout::new(model),
            network: Network::new(&model.elements),
            taken: needs::taken(model).resources,
        }
    }

    fn elements(&self) -> impl Iterator<Item = (ElementId, &'m Element)> {
        (0..).map(ElementId).zip(&self.model.elements)
    }

    fn element(&self, id: ElementId) -> &'m Element {
        &self.model.elements[id.index()]
    }

    /// The position of the node with this number in the network.
    fn node_position(&self, node: u32) -> DVec3 {
        self.network.nodes[node as usize].at.into()
    }

    /// The name of a vehicle or a person, whose element has `count` of them.
    fn unit_name(&self, unit: &Unit, count: usize) -> String {
        let element = self.element(unit.element);
        if count == 1 {
            element.name.clone()
        } else if let Kind::Vehicle(_) = element.kind {
            format!("{}.each[{}]", element.name, unit.number)
        } else {
            format!("{} {}", element.name, unit.number + 1)
        }
    }
}

/// One sample of the flow: when it is taken, and what the recorders report back.
struct Sample {
    frame: u32,
    /// The time since frame 0.
    seconds: f64,
    tolerance: Tolerance,
    /// The height under which a body has fallen out of the world, and is not shown.
    cutoff_height: f64,
    /// The number of keys that this sample has cost.
    keys: u64,
    /// Whether something is on its way, so that the next frame differs even with no event.
    is_moving: bool,
}

/// The recorder of all that belongs to a model's flow.
pub struct FlowRecorder<'p> {
    plant: &'p Plant<'p>,
    snapshot: Snapshot,
    /// The time from which the snapshot may be out of date.
    snapshot_expiry: Time,
    scene: SceneBuilder,
    fixtures: FixtureRecorder,
    loads: LoadRecorder<'p>,
    vehicles: VehicleRecorder<'p>,
    people: PeopleRecorder<'p>,
    trays: TrayRecorder<'p>,
    loose_bodies: LooseBodyRecorder<'p>,
}

impl<'p> FlowRecorder<'p> {
    pub fn new(plant: &'p Plant<'p>) -> FlowRecorder<'p> {
        let mut scene = SceneBuilder::default();
        let fixtures = FixtureRecorder::new(plant, &mut scene);
        let loads = LoadRecorder::new(plant, &mut scene);
        FlowRecorder {
            plant,
            snapshot: Snapshot::default(),
            snapshot_expiry: Time::ZERO,
            scene,
            fixtures,
            loads,
            vehicles: VehicleRecorder::new(plant),
            people: PeopleRecorder::new(plant),
            trays: TrayRecorder::new(plant),
            loose_bodies: LooseBodyRecorder::new(plant),
        }
    }

    /// Notes where everything is at the frame at which the simulation is paused, and says whether
    /// something is moving. The scene must be sampled first, since its things may hold loads.
    pub fn sample(
        &mut self,
        simulation: &mut Simulation,
        moves: &mut RecentMoves,
        frame: u32,
        window: &mut Window,
    ) -> Result<bool, Diagnostic> {
        self.loads.follow_holders(simulation.placed());
        let is_news = simulation.now() >= self.snapshot_expiry || simulation.has_ended();
        if is_news {
            simulation.look(&mut self.snapshot);
            let has_moving_cells = self.snapshot.cells.iter().any(|cells| cells.is_moving);
            self.snapshot_expiry = if self.snapshot.is_moving || has_moving_cells {
                simulation.now()
            } else {
                simulation.next_instant()
            };
        }
        let snapshot = &self.snapshot;
        let mut sample = Sample {
            frame,
            seconds: f64::from(frame) / window.fps,
            tolerance: window.tolerance(TOLERANCE),
            cutoff_height: self.loose_bodies.update_cutoff(snapshot, simulation)?,
            keys: 0,
            is_moving: snapshot.is_moving,
        };
        let scene = &mut self.scene;
        self.loose_bodies.sample(snapshot, scene, &mut sample);
        self.vehicles.sample(snapshot, &mut sample);
        self.trays.sample(snapshot, &mut sample);
        if is_news {
            self.fixtures
                .sample(snapshot, simulation, scene, &mut sample);
            self.people.sample(snapshot, &mut sample);
        } else {
            self.people.carry_on(&mut sample);
        }
        self.loads
            .sample(snapshot, moves, &self.vehicles, &mut sample);

        let listed = snapshot.loads.len() + snapshot.loose_bodies.len() + snapshot.units.len();
        window.spent.samples += (listed + self.plant.model.elements.len() / 4 + 1) as u64;
        window.spent.samples += self.trays.count() as u64;
        window.spent.keys += sample.keys;
        window.spent.events += moves.restart();
        Ok(sample.is_moving)
    }

    /// Fills an empty recording with the flow's shapes, things and instance sets.
    pub fn finish(mut self, recording: &mut Recording) {
        self.vehicles.finish(&mut self.scene);
        self.people.finish(&mut self.scene);
        self.trays.finish(&mut self.scene);
        markings::paint_floor(self.plant, &mut self.scene);
        recording.shapes = self.scene.shapes;
        recording.things = self.scene.things;
        recording.instance_sets.extend(self.loads.finish());
        recording.instance_sets.extend(self.loose_bodies.finish());
    }
}

/// The state that shows a unit. Several of the engine's look alike.
fn state_of(unit: &Unit) -> State {
    match unit.state {
        UnitState::Working
        | UnitState::Loaded
        | UnitState::Running
        | UnitState::Opened
        | UnitState::Covered => State::Working,
        UnitState::InSetup => State::Setup,
        UnitState::Handling => State::Handling,
        UnitState::Attending => State::Attending,
        UnitState::Empty => State::Travelling,
        UnitState::Charging => State::Charging,
        UnitState::Waiting => State::Waiting,
        UnitState::Blocked | UnitState::Stopped => State::Blocked,
        UnitState::Down => State::Down,
        UnitState::OffShift => State::OffShift,
        UnitState::Idle => State::Idle,
    }
}

/// The units of each element whose first unit has a position that `wanted` accepts.
fn units_by_element(
    snapshot: &Snapshot,
    wanted: fn(&UnitPosition) -> bool,
) -> impl Iterator<Item = &[Unit]> {
    snapshot
        .units
        .chunk_by(|one, other| one.element == other.element)
        .filter(move |units| wanted(&units[0].position))
}
