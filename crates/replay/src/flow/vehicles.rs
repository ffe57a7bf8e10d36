//! The vehicles of a flow. The engine takes them as points, so those that share a node are parked in a row.

use std::collections::HashMap;

use diorama_engine::{Snapshot, Unit, UnitPosition};
use diorama_geometry::Placement;
use diorama_ir::{ElementId, Kind};
use glam::{DQuat, DVec2, DVec3};
use indexmap::IndexMap;

use super::actor::{Actor, Pace, Stance};
use super::props::{Props, RUBBER, paint};
use super::{Set, Take, crews, state_of};
use crate::layout::Stacking;
use crate::{State, Steps};

const MANOEUVRE: Pace = Pace(2.0, [0.6, 2.5]);
const BED: f64 = 0.42;

pub struct Vehicles<'v> {
    set: &'v Set<'v>,
    fleets: IndexMap<ElementId, Fleet>,
    /// For each node, those that stand at it, in the order in which they came.
    parked: HashMap<u32, Vec<(ElementId, u32)>>,
}

struct Fleet {
    cargo: Stacking,
    size: DVec2,
    vehicles: Vec<Vehicle>,
}

struct Vehicle {
    name: String,
    actor: Actor,
    states: Steps<State>,
    forward: DVec3,
    /// Its node, and its place in the row there.
    parking: Option<(u32, usize)>,
}

impl<'v> Vehicles<'v> {
    pub fn new(set: &'v Set<'v>) -> Vehicles<'v> {
        let fleet = |(element, id): (&diorama_ir::Element, ElementId)| {
            let Kind::Vehicle(fleet) = &element.kind else {
                return None;
            };
            let cargo = Stacking::new(
                fleet.capacity,
                set.layout.largest_load(id),
                0.05,
                DVec3::new(1.8, 1.0, 1.2),
            );
            Some((
                id,
                Fleet {
                    cargo,
                    size: (cargo.size() + 0.2).max(DVec2::new(1.1, 0.75)),
                    vehicles: Vec::new(),
                },
            ))
        };
        let fleets = set
            .model
            .elements
            .iter()
            .zip((0..).map(ElementId))
            .filter_map(fleet)
            .collect();
        Vehicles {
            set,
            fleets,
            parked: HashMap::new(),
        }
    }

    pub fn see(&mut self, snapshot: &Snapshot, take: &mut Take) {
        for crew in crews(snapshot, |at| {
            matches!(at, UnitPosition::AtNode(_) | UnitPosition::OnRoad(..))
        }) {
            for unit in crew.iter() {
                self.see_one(unit, crew.len(), take);
            }
        }
    }

    fn see_one(&mut self, unit: &Unit, count: usize, take: &mut Take) {
        let Some(fleet) = self.fleets.get_mut(&unit.element) else {
            return;
        };
        let key = (unit.element, unit.number);
        let network = &self.set.network;
        let known = fleet.vehicles.get(unit.number as usize);
        let node = if let UnitPosition::AtNode(node) = unit.whereabouts {
            Some(node)
        } else {
            None
        };
        if let Some((left, _)) = known
            .and_then(|vehicle| vehicle.parking)
            .filter(|(left, _)| Some(*left) != node)
        {
            self.parked
                .entry(left)
                .or_default()
                .retain(|one| *one != key);
            take.is_moving = true;
        }
        let (stance, parking) = match unit.whereabouts {
            UnitPosition::OnRoad(at, forward) => (Stance::new(at.into(), forward.into()), None),
            UnitPosition::AtNode(node) => {
                let row = self.parked.entry(node).or_default();
                let at = DVec3::from(network.nodes[node as usize].at);
                let place = row
                    .iter()
                    .position(|one| *one == key)
                    .unwrap_or_else(|| (row.len(), row.push(key)).0);
                let forward = known.map(|vehicle| vehicle.forward).or_else(|| {
                    let next = network
                        .segments
                        .iter()
                        .find(|segment| segment.ends.contains(&node))?
                        .beyond(node);
                    (DVec3::from(network.nodes[next as usize].at) - at).try_normalize()
                });
                let forward = forward.unwrap_or(DVec3::X);
                // One that is held up queues along the road. The others park abreast, left and right in turn.
                let (abreast, behind) = if unit.share == "blocked" {
                    (0, place)
                } else {
                    (place % 7, place / 7)
                };
                let side = abreast.div_ceil(2) as f64 * if abreast % 2 == 0 { -1.0 } else { 1.0 };
                let offset = (DVec2::new(-(behind as f64), side) * (fleet.size + 0.3)).extend(0.0);
                (
                    Stance::on(&Stance::new(at, forward).placement(), offset),
                    Some((node, place)),
                )
            }
            _ => return,
        };
        let Some(vehicle) = fleet.vehicles.get_mut(unit.number as usize) else {
            let name = self.set.name_of(unit, count);
            let actor = Actor::new(stance, 0.0, take);
            let mut states = Steps::default();
            states.set(take.frame, state_of(unit));
            return fleet.vehicles.push(Vehicle {
                name,
                actor,
                states,
                forward: stance.forward,
                parking,
            });
        };
        let is_aside = |parking: Option<(u32, usize)>| parking.is_some_and(|(_, place)| place > 0);
        let is_new_state = vehicle.states.set(take.frame, state_of(unit));
        let reparks = (is_aside(parking) || is_aside(vehicle.parking))
            && (parking != vehicle.parking || is_new_state);
        if reparks {
            vehicle.actor.set_out(stance, MANOEUVRE, take);
        } else if vehicle.forward.dot(stance.forward) < 0.9999 {
            vehicle.actor.turn(stance, MANOEUVRE, take);
        }
        vehicle.forward = stance.forward;
        vehicle.parking = parking;
        vehicle.actor.show(stance, take);
        take.keys += u64::from(is_new_state);
    }

    /// Where a load of this height rides.
    pub fn seat(&self, fleet: ElementId, number: u32, place: u32, height: f64) -> Option<Stance> {
        let fleet = self.fleets.get(&fleet)?;
        let vehicle = fleet.vehicles.get(number as usize)?.actor.shown.placement();
        Some(Stance::on(
            &vehicle,
            fleet.cargo.place(place, height)? + DVec3::Z * BED,
        ))
    }

    pub fn finish(self, props: &mut Props) {
        for (id, Fleet { size, vehicles, .. }) in self.fleets {
            let body = props.solid(State::Working.color(), |kit| {
                _ = kit.casing(DVec3::Z * 0.1, size.extend(BED - 0.14))
            });
            let has_several = vehicles.len() > 1;
            for (
                Vehicle {
                    name,
                    actor,
                    states,
                    ..
                },
                number,
            ) in vehicles.into_iter().zip(0..)
            {
                let thing = props.add(name, Some(id), Placement::IDENTITY, body.clone());
                props.things[thing].member = has_several.then_some((id, number));
                props.things[thing].placement = actor.cutter.settle();
                props.things[thing].states = states;
                props.part(
                    thing,
                    "chassis",
                    paint(&self.set.model.elements[id.index()].color, RUBBER),
                    |kit| {
                        kit.casing(DVec3::Z * (BED - 0.05), (size - 0.16).extend(0.05));
                        kit.casing(
                            DVec3::new(size.x / 2.0, 0.0, 0.14),
                            [0.12, 0.7 * size.y, 0.14],
                        );
                        for (x, y) in [(0.3, 0.47), (0.3, -0.47), (-0.3, 0.47), (-0.3, -0.47)] {
                            let axle = DQuat::from_rotation_x(std::f64::consts::FRAC_PI_2);
                            let hub = Placement::new(
                                DVec3::new(x * size.x, y * size.y, 0.14),
                                axle,
                                DVec3::ONE,
                            );
                            kit.turned(&hub, &[(0.12, -0.05), (0.12, 0.05)]);
                        }
                    },
                );
            }
        }
    }
}
