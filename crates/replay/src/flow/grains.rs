//! The loose bodies of each inlet, as a swarm.

use std::collections::HashMap;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{Grain, LoadPosition, Simulation, Snapshot};
use diorama_geometry::{Placement, Shape};
use diorama_ir::ElementId;
use glam::DVec3;
use indexmap::IndexMap;

use super::props::Props;
use super::{Set, Take};
use crate::layout::opening;
use crate::track::Cutter;
use crate::{Color, InstanceSet, Member};

/// For bodies that have no colour.
const GRAVEL: Color = [168, 152, 128];
/// A body that is so many metres under all else is falling out of the world. The view is not to follow it.
const DEPTH: f64 = 2.0;

pub struct Grains<'g> {
    set: &'g Set<'g>,
    swarms: IndexMap<ElementId, InstanceSet>,
    /// The places among a swarm's looks, by inlet, shape and colour. Each holds on to the shape that it goes by.
    looks: HashMap<(ElementId, String, Color), (usize, Arc<Shape>)>,
    present: IndexMap<(ElementId, u64), Present>,
    bottom: f64,
}

struct Present {
    look: usize,
    /// From the shape of its look to its own.
    stretch: DVec3,
    cutter: Cutter,
    seen: u32,
    velocity: DVec3,
}

impl<'g> Grains<'g> {
    pub fn new(set: &'g Set<'g>) -> Grains<'g> {
        let boxes = set.model.elements.iter().filter_map(opening);
        let lowest = boxes
            .map(|own| own.frame.position().z - own.size.length() / 2.0)
            .fold(0.0, f64::min);
        let (swarms, looks, present) = Default::default();
        Grains {
            set,
            swarms,
            looks,
            present,
            bottom: lowest - DEPTH,
        }
    }

    /// The height under which no body is shown.
    pub fn bottom(
        &mut self,
        snapshot: &Snapshot,
        simulation: &mut Simulation,
    ) -> Result<f64, Diagnostic> {
        let loads = snapshot.loads.iter().filter_map(|load| {
            if let LoadPosition::Body(pose) = load.seat {
                Some(pose)
            } else {
                None
            }
        });
        if snapshot
            .grains
            .iter()
            .map(|grain| grain.pose)
            .chain(loads)
            .any(|pose| pose.at.z < self.bottom)
        {
            for (thing, placed) in self
                .set
                .model
                .scene
                .things
                .iter()
                .zip(simulation.placements()?)
            {
                let lowest = match thing.role.shape().map(|shape| &**shape) {
                    // A tilted floor goes on down for ever.
                    Some(Shape::Plane) => Shape::Plane.bounds_at(&placed.world).min.z,
                    Some(shape) => shape.bounds().placed(&placed.world).min.z,
                    None => continue,
                };
                self.bottom = self.bottom.min(lowest - DEPTH);
            }
        }
        Ok(self.bottom)
    }

    pub fn see(&mut self, snapshot: &Snapshot, props: &mut Props, take: &mut Take) {
        let frame = take.frame;
        let bottom = self.bottom;
        for grain in snapshot
            .grains
            .iter()
            .filter(|grain| grain.pose.at.z >= bottom)
        {
            let placement = |stretch: DVec3| {
                Placement::new(grain.pose.at, grain.pose.turn, grain.pose.scale * stretch)
            };
            match self.present.get_mut(&(grain.inlet, grain.number)) {
                // A run may end within half a frame.
                Some(present) if present.seen == frame => {}
                Some(present) => {
                    take.keys += u64::from(present.cutter.push(
                        frame,
                        placement(present.stretch),
                        take.tolerance,
                    ));
                    present.seen = frame;
                    present.velocity = grain.velocity;
                }
                None => {
                    let (look, stretch) = self.look(grain, props);
                    let cutter = Cutter::new(frame, placement(stretch));
                    self.present.insert(
                        (grain.inlet, grain.number),
                        Present {
                            look,
                            stretch,
                            cutter,
                            seen: frame,
                            velocity: grain.velocity,
                        },
                    );
                    take.keys += 3;
                }
            }
        }
        for (key, gone) in self
            .present
            .extract_if(.., |_, present| present.seen != frame)
        {
            enrol(&mut self.swarms, key, gone);
        }
    }

    fn look(&mut self, grain: &Grain, props: &mut Props) -> (usize, DVec3) {
        let (shape, name, stretch) = pattern(&grain.shape);
        let color = grain.color.unwrap_or(GRAVEL);
        let key = if let Shape::Mesh(mesh) = &shape {
            format!("{:p}", Arc::as_ptr(mesh))
        } else {
            format!("{shape:?}")
        };
        let inlet = &self.set.model.elements[grain.inlet.index()].name;
        let new_swarm = || InstanceSet {
            name: format!("{inlet}.bodies"),
            looks: Vec::new(),
            members: Vec::new(),
        };
        let looks = &mut self
            .swarms
            .entry(grain.inlet)
            .or_insert_with(new_swarm)
            .looks;
        let (look, _) = self
            .looks
            .entry((grain.inlet, key, color))
            .or_insert_with(|| {
                looks.push((format!("{inlet}.{name}"), props.look(shape, color)));
                (looks.len() - 1, grain.shape.clone())
            });
        (*look, stretch)
    }

    pub fn finish(mut self) -> impl Iterator<Item = InstanceSet> {
        for (key, last) in self.present {
            enrol(&mut self.swarms, key, last);
        }
        self.swarms.sort_keys();
        self.swarms.into_values().map(|mut swarm| {
            swarm
                .members
                .sort_by_key(|member| (member.track.first_frame(), member.id));
            swarm
        })
    }
}

fn enrol(
    swarms: &mut IndexMap<ElementId, InstanceSet>,
    (inlet, id): (ElementId, u64),
    present: Present,
) {
    swarms[&inlet].members.push(Member {
        id,
        look: present.look,
        track: present.cutter.finish(),
        last_velocity: present.velocity,
    });
}

/// A shape that bodies of many sizes can share, its name, and the scale that makes this one of it.
fn pattern(shape: &Shape) -> (Shape, &'static str, DVec3) {
    match *shape {
        Shape::Box { size } => (Shape::Box { size: DVec3::ONE }, "box", size),
        Shape::Sphere { radius } => (
            Shape::Sphere { radius: 1.0 },
            "sphere",
            DVec3::splat(radius),
        ),
        Shape::Ellipsoid { radii } => (Shape::Sphere { radius: 1.0 }, "ellipsoid", radii),
        Shape::Cylinder { radius, height } => (
            Shape::Cylinder {
                radius: 1.0,
                height: 1.0,
            },
            "cylinder",
            DVec3::new(radius, radius, height),
        ),
        Shape::Capsule { radius, height } => {
            // Stretching would bend the caps, so there is one pattern for each 2 % of slenderness.
            let length = 2.0 * radius + height;
            let slenderness = libm::exp((libm::log(length / radius / 2.0) * 50.0).ceil() / 50.0);
            let pattern = Shape::Capsule {
                radius: 1.0,
                height: 2.0 * (slenderness - 1.0),
            };
            (
                pattern,
                "capsule",
                DVec3::new(radius, radius, length / slenderness / 2.0),
            )
        }
        Shape::Plane | Shape::Mesh(_) => (shape.clone(), "mesh", DVec3::ONE),
    }
}
