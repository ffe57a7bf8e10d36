//! Records the vehicles of a flow. The engine takes those with no length as points, so those that
//! share a node are parked in rows here.

use std::f64::consts::FRAC_PI_2;

use diorama_engine::{Snapshot, Unit, UnitPosition};
use diorama_geometry::Placement;
use diorama_ir::{ElementId, Kind};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use glam::{DQuat, DVec2, DVec3};
use indexmap::IndexMap;

use super::cranes::Mast;
use super::mesh_builder::MeshBuilder;
use super::scene_builder::{RUBBER, SceneBuilder, color_or};
use super::smoother::{GlideTiming, Smoother};
use super::stance::Stance;
use super::trains::{MAX_WAGONS, Train};
use super::{Plant, Sample, state_of, units_by_element};
use crate::layout::Stacking;
use crate::{State, StepSeries};

/// The glide of a vehicle that parks, pulls out or turns a corner.
const MANOEUVRE: GlideTiming = GlideTiming {
    speed: 2.0,
    min_seconds: 0.6,
    max_seconds: 2.5,
};
/// The height at which a vehicle carries its loads.
const BED_HEIGHT: f64 = 0.42;
/// The size of a vehicle that has a length, as shares of that. It then turns within the room that it takes.
const SHARE_OF_LENGTH: DVec2 = DVec2::new(0.8, 0.6);
/// The most vehicles that park side by side.
const MAX_ABREAST: usize = 7;

/// The recorder of all vehicles.
pub struct VehicleRecorder<'p> {
    plant: &'p Plant<'p>,
    fleets: IndexMap<ElementId, Fleet, RandomState>,
    /// For each node, the fleet and number of each vehicle there, in the order in which they came.
    parked: HashMap<u32, Vec<(ElementId, u32)>>,
}

/// The vehicles of one element.
struct Fleet {
    /// How loads stand on a vehicle.
    cargo: Stacking,
    /// The length and width of a vehicle.
    size: DVec2,
    vehicles: Vec<Vehicle>,
    /// A crane has one.
    mast: Option<Mast>,
    /// Whether they have a `turn_rate`.
    turns: bool,
    /// How many wagons each vehicle pulls. With any, those carry the loads.
    wagons: u32,
}

/// What has been recorded of one vehicle.
struct Vehicle {
    name: String,
    smoother: Smoother,
    states: StepSeries<State>,
    /// Its true heading at the last sample, which it keeps while it stands.
    forward: DVec3,
    parking: Option<Parking>,
    /// Whether the engine turns it bit by bit, as it does with a `turn_rate` after the first move.
    turns_by_itself: bool,
    train: Option<Train>,
}

/// Where a vehicle stands at a node.
#[derive(Clone, Copy, PartialEq)]
struct Parking {
    node: u32,
    /// The number of vehicles there that came before it. The first stands on the node itself.
    rank: usize,
}

impl<'p> VehicleRecorder<'p> {
    pub fn new(plant: &'p Plant<'p>) -> VehicleRecorder<'p> {
        let mut fleets = IndexMap::default();
        for (id, element) in plant.elements() {
            if let Kind::Vehicle(fleet) = &element.kind {
                let load = plant.layout.largest_load(id);
                let wagons = match fleet.round {
                    Some(_) if fleet.capacity > 1 => fleet.capacity.min(MAX_WAGONS),
                    _ => 0,
                };
                let on_each = fleet.capacity.div_ceil(wagons.max(1));
                let cargo = Stacking::new(on_each, load, 0.05, DVec3::new(1.8, 1.0, 1.2));
                let fitting = (cargo.size() + 0.2).max(DVec2::new(1.1, 0.75));
                let fleet = Fleet {
                    cargo,
                    size: match fleet.length {
                        Some(length) => (SHARE_OF_LENGTH * length)
                            .min(DVec2::new(length, fitting.y))
                            .max(DVec2::splat(0.2)),
                        None => fitting,
                    },
                    vehicles: Vec::new(),
                    mast: Mast::of(id, fleet, plant),
                    turns: fleet
                        .pace(false)
                        .is_some_and(|pace| pace.turn_rate.is_some()),
                    wagons,
                };
                fleets.insert(id, fleet);
            }
        }
        VehicleRecorder {
            plant,
            fleets,
            parked: HashMap::default(),
        }
    }

    /// Notes the stance and the state of each vehicle.
    pub fn sample(&mut self, snapshot: &Snapshot, sample: &mut Sample) {
        let is_vehicle = |position: &UnitPosition| {
            matches!(position, UnitPosition::AtNode(_) | UnitPosition::OnRoad(..))
        };
        for units in units_by_element(snapshot, is_vehicle) {
            for unit in units {
                self.sample_vehicle(unit, units.len(), sample);
            }
        }
    }

    /// Records one vehicle of a fleet of `count`.
    fn sample_vehicle(&mut self, unit: &Unit, count: usize, sample: &mut Sample) {
        let Some(fleet) = self.fleets.get_mut(&unit.element) else {
            return;
        };
        let key = (unit.element, unit.number);
        let state = state_of(unit);
        let known = fleet.vehicles.get(unit.number as usize);
        if let Some(old) = known.and_then(|vehicle| vehicle.parking)
            && unit.position != UnitPosition::AtNode(old.node)
        {
            let row = self.parked.entry(old.node).or_default();
            row.retain(|other| *other != key);
            // Those that it leaves behind move up, some only at the next sample.
            sample.is_moving = true;
        }

        let mut parking = None;
        let stance = match unit.position {
            UnitPosition::OnRoad(at, forward) => Stance::new(at.into(), forward.into()),
            UnitPosition::AtNode(node) => {
                let row = self.parked.entry(node).or_default();
                let found = row.iter().position(|other| *other == key);
                let rank = found.unwrap_or(row.len());
                if found.is_none() {
                    row.push(key);
                }
                parking = Some(Parking { node, rank });
                let forward = match known {
                    Some(vehicle) => vehicle.forward,
                    None => first_road_from(self.plant, node).unwrap_or(DVec3::X),
                };
                let on_node = Stance::new(self.plant.node_position(node), forward);
                let offset = parking_offset(rank, state, fleet.size);
                Stance::on(&on_node.placement(), offset)
            }
            UnitPosition::Fixed | UnitPosition::Posted { .. } => return,
        };

        if let Some(mast) = &mut fleet.mast {
            mast.follow(stance, sample);
        }
        if let Some(vehicle) = fleet.vehicles.get_mut(unit.number as usize) {
            vehicle.update(stance, parking, state, sample);
            vehicle.turns_by_itself |= fleet.turns && parking.is_none();
            return;
        }
        let mut states = StepSeries::default();
        states.set(sample.frame, state);
        fleet.vehicles.push(Vehicle {
            name: self.plant.unit_name(unit, count),
            smoother: Smoother::upright(stance, sample),
            states,
            forward: stance.forward,
            parking,
            turns_by_itself: fleet.turns && parking.is_none(),
            train: (fleet.wagons > 0).then(|| Train::new(fleet.wagons, fleet.size, stance, sample)),
        });
    }

    /// The stance of a load of this height in a slot of a vehicle, if there is room to show it.
    pub fn cargo_stance(
        &self,
        fleet: ElementId,
        number: u32,
        slot: u32,
        height: f64,
    ) -> Option<Stance> {
        let fleet = self.fleets.get(&fleet)?;
        let vehicle = fleet.vehicles.get(number as usize)?;
        let (carrier, slot) = match &vehicle.train {
            Some(train) => train.wagon_of(slot)?,
            None => (vehicle.smoother.shown, slot),
        };
        let point = fleet.cargo.position(slot, height)? + DVec3::Z * BED_HEIGHT;
        Some(Stance::on(&carrier.placement(), point))
    }

    /// Draws each vehicle, and adds it to the scene with its track.
    pub fn finish(self, scene: &mut SceneBuilder) {
        for (id, fleet) in self.fleets {
            let body = scene.solid(State::Working.color(), |mesh| {
                mesh.rounded_block(DVec3::Z * 0.1, fleet.size.extend(BED_HEIGHT - 0.14));
            });
            let color = color_or(&self.plant.element(id).color, RUBBER);
            let has_several = fleet.vehicles.len() > 1;
            for (vehicle, number) in fleet.vehicles.into_iter().zip(0..) {
                if let Some(train) = vehicle.train {
                    train.finish(&vehicle.name, id, scene);
                }
                let index = scene.add(vehicle.name, Some(id), Placement::IDENTITY, body.clone());
                let thing = &mut scene.things[index];
                thing.member = has_several.then_some((id, number));
                thing.placement = vehicle.smoother.track.finish_trimmed();
                thing.states = vehicle.states;
                scene.add_part(index, "chassis", color, |mesh| {
                    bed(mesh, fleet.size);
                    if fleet.mast.is_none() {
                        running_gear(mesh, fleet.size);
                    }
                });
            }
            if let Some(mast) = fleet.mast {
                mast.finish(fleet.size, self.plant, scene);
            }
        }
    }
}

impl Vehicle {
    fn update(
        &mut self,
        stance: Stance,
        parking: Option<Parking>,
        state: State,
        sample: &mut Sample,
    ) {
        let is_off_node = |parking: Option<Parking>| parking.is_some_and(|at| at.rank > 0);
        let is_new_state = self.states.set(sample.frame, state);
        let may_have_jumped = (is_off_node(parking) || is_off_node(self.parking))
            && (parking != self.parking || is_new_state);
        if may_have_jumped {
            self.smoother.glide_to(stance, MANOEUVRE, sample);
        } else if !self.turns_by_itself && self.forward.dot(stance.forward) < 0.9999 {
            self.smoother.turn_to(stance, MANOEUVRE, sample);
        }
        self.forward = stance.forward;
        self.parking = parking;
        self.smoother.show(stance, sample);
        if let Some(train) = &mut self.train {
            train.follow(self.smoother.shown, sample);
        }
        sample.keys += u64::from(is_new_state);
    }
}

/// The direction of the first segment at a node, which a vehicle faces before it has driven.
fn first_road_from(plant: &Plant, node: u32) -> Option<DVec3> {
    let mut segments = plant.network.segments.iter();
    let segment = segments.find(|segment| segment.ends.contains(&node))?;
    (plant.node_position(segment.beyond(node)) - plant.node_position(node)).try_normalize()
}

/// How far a vehicle of this size stands from its node, in its own frame. One that is blocked
/// queues along the road. The others park abreast, left and right in turn.
fn parking_offset(rank: usize, state: State, size: DVec2) -> DVec3 {
    let abreast = if state == State::Blocked {
        1
    } else {
        MAX_ABREAST
    };
    let row = rank / abreast;
    let column = rank % abreast;
    let side = if column.is_multiple_of(2) { -1.0 } else { 1.0 };
    let cell = DVec2::new(-(row as f64), column.div_ceil(2) as f64 * side);
    (cell * (size + 0.3)).extend(0.0)
}

/// Adds the bed of a vehicle of this size.
pub(super) fn bed(mesh: &mut MeshBuilder, size: DVec2) {
    mesh.rounded_block(DVec3::Z * (BED_HEIGHT - 0.05), (size - 0.16).extend(0.05));
}

/// Adds the bumper and the wheels of a vehicle of this size.
pub(super) fn running_gear(mesh: &mut MeshBuilder, size: DVec2) {
    let front = DVec3::new(size.x / 2.0, 0.0, 0.14);
    mesh.rounded_block(front, [0.12, 0.7 * size.y, 0.14]);
    let axle = DQuat::from_rotation_x(FRAC_PI_2);
    for (x, y) in [(0.3, 0.47), (0.3, -0.47), (-0.3, 0.47), (-0.3, -0.47)] {
        let hub = Placement::new(DVec3::new(x * size.x, y * size.y, 0.14), axle, DVec3::ONE);
        mesh.lathe_about(&hub, &[(0.12, -0.05), (0.12, 0.05)]);
    }
}
