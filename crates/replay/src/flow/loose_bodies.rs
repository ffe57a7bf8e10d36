//! Records the loose bodies that inlets pour, as an instance set for each inlet.

use std::collections::HashMap;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{LoadPosition, LooseBodyView, Simulation, Snapshot};
use diorama_geometry::{Placement, Shape};
use diorama_ir::ElementId;
use glam::DVec3;
use indexmap::IndexMap;

use super::scene_builder::SceneBuilder;
use super::{Plant, Sample};
use crate::layout::opening_of;
use crate::recording::shape_identity;
use crate::track::TrackBuilder;
use crate::{Color, InstanceSet, Member};

/// The colour of a body that the model gives none.
const GRAVEL: Color = [168, 152, 128];
/// How many metres under all else a body counts as having fallen out of the world. It is then no
/// longer shown, so that the view does not follow it.
const FALL_DEPTH: f64 = 2.0;

/// The recorder of the bodies of all inlets.
pub struct LooseBodyRecorder<'p> {
    plant: &'p Plant<'p>,
    /// For each inlet, its looks and the bodies that are gone.
    sets: IndexMap<ElementId, InstanceSet>,
    /// The index of each look in its set, by inlet, [`shape_identity`] and colour. The shape is
    /// kept alive, so that no other mesh can get its address.
    looks: HashMap<(ElementId, String, Color), (usize, Arc<Shape>)>,
    /// The bodies in sight, by inlet and number.
    present: IndexMap<(ElementId, u64), Body>,
    cutoff_height: f64,
}

/// A body for as long as it is in sight.
struct Body {
    look: usize,
    /// The scale that makes its own shape from that of its look.
    scale: DVec3,
    track: TrackBuilder,
    last_seen: u32,
    velocity: DVec3,
}

impl<'p> LooseBodyRecorder<'p> {
    pub fn new(plant: &'p Plant<'p>) -> LooseBodyRecorder<'p> {
        let openings = plant.model.elements.iter().filter_map(opening_of);
        let lowest = openings
            .map(|opening| opening.frame.position().z - opening.size.length() / 2.0)
            .fold(0.0, f64::min);
        LooseBodyRecorder {
            plant,
            sets: IndexMap::new(),
            looks: HashMap::new(),
            present: IndexMap::new(),
            cutoff_height: lowest - FALL_DEPTH,
        }
    }

    /// Gives the height under which no body is shown. It is lowered to clear the scene's things,
    /// which are measured only when a body is under it.
    pub fn update_cutoff(
        &mut self,
        snapshot: &Snapshot,
        simulation: &mut Simulation,
    ) -> Result<f64, Diagnostic> {
        let loose = snapshot
            .loose_bodies
            .iter()
            .map(|loose_body| loose_body.pose);
        let loads = snapshot
            .loads
            .iter()
            .filter_map(|load| match load.position {
                LoadPosition::Body(pose) => Some(pose),
                _ => None,
            });
        let mut poses = loose.chain(loads);
        if poses.any(|pose| pose.at.z < self.cutoff_height) {
            let things = &self.plant.model.scene.things;
            for (thing, placed) in things.iter().zip(simulation.placements()?) {
                let lowest = match thing.role.shape().map(|shape| &**shape) {
                    // A tilted floor goes on down for ever.
                    Some(Shape::Plane) => Shape::Plane.bounds_at(&placed.world).min.z,
                    Some(shape) => shape.bounds().placed(&placed.world).min.z,
                    None => continue,
                };
                self.cutoff_height = self.cutoff_height.min(lowest - FALL_DEPTH);
            }
        }
        Ok(self.cutoff_height)
    }

    /// Notes where each body is, and ends the tracks of those that are gone.
    pub fn sample(&mut self, snapshot: &Snapshot, scene: &mut SceneBuilder, sample: &mut Sample) {
        for loose_body in &snapshot.loose_bodies {
            if loose_body.pose.at.z >= sample.cutoff_height {
                self.sample_body(loose_body, scene, sample);
            }
        }
        let gone = self
            .present
            .extract_if(.., |_, body| body.last_seen != sample.frame);
        for ((inlet, number), body) in gone {
            self.sets[&inlet].members.push(body.into_member(number));
        }
    }

    fn sample_body(
        &mut self,
        loose_body: &LooseBodyView,
        scene: &mut SceneBuilder,
        sample: &mut Sample,
    ) {
        let frame = sample.frame;
        let key = (loose_body.inlet, loose_body.number);
        let pose = loose_body.pose;
        let placement = |scale: DVec3| Placement::new(pose.at, pose.turn, pose.scale * scale);
        match self.present.get_mut(&key) {
            // A run may end within half a frame, so that its last frame is sampled twice.
            Some(body) if body.last_seen == frame => {}
            Some(body) => {
                let placement = placement(body.scale);
                sample.keys += u64::from(body.track.push(frame, placement, sample.tolerance));
                body.last_seen = frame;
                body.velocity = loose_body.velocity;
            }
            None => {
                let prototype = Prototype::of(&loose_body.shape);
                let scale = prototype.scale;
                let body = Body {
                    look: self.look_index(loose_body, prototype, scene),
                    scale,
                    track: TrackBuilder::new(frame, placement(scale)),
                    last_seen: frame,
                    velocity: loose_body.velocity,
                };
                self.present.insert(key, body);
                sample.keys += 3;
            }
        }
    }

    /// The index of a body's look in its inlet's set. Both are added if they are new.
    fn look_index(
        &mut self,
        loose_body: &LooseBodyView,
        prototype: Prototype,
        scene: &mut SceneBuilder,
    ) -> usize {
        let inlet = &self.plant.element(loose_body.inlet).name;
        let set = self
            .sets
            .entry(loose_body.inlet)
            .or_insert_with(|| InstanceSet {
                name: format!("{inlet}.bodies"),
                looks: Vec::new(),
                members: Vec::new(),
            });
        let color = loose_body.color.unwrap_or(GRAVEL);
        let key = (loose_body.inlet, shape_identity(&prototype.shape), color);
        let (index, _) = self.looks.entry(key).or_insert_with(|| {
            let name = format!("{inlet}.{}", prototype.name);
            set.looks.push((name, scene.look(prototype.shape, color)));
            (set.looks.len() - 1, loose_body.shape.clone())
        });
        *index
    }

    /// The instance sets, in the order of their inlets.
    pub fn finish(mut self) -> impl Iterator<Item = InstanceSet> {
        for ((inlet, number), body) in self.present {
            self.sets[&inlet].members.push(body.into_member(number));
        }
        self.sets.sort_keys();
        for set in self.sets.values_mut() {
            set.sort_members();
        }
        self.sets.into_values()
    }
}

impl Body {
    fn into_member(self, id: u64) -> Member {
        Member {
            id,
            look: self.look,
            track: self.track.finish(),
            last_velocity: self.velocity,
        }
    }
}

/// A shape that bodies of many sizes can share, with the scale that makes one body's shape from it.
struct Prototype {
    name: &'static str,
    shape: Shape,
    scale: DVec3,
}

impl Prototype {
    fn of(shape: &Shape) -> Prototype {
        let new = |name, shape, scale| Prototype { name, shape, scale };
        let unit_sphere = Shape::Sphere { radius: 1.0 };
        match *shape {
            Shape::Box { size } => new("box", Shape::Box { size: DVec3::ONE }, size),
            Shape::Sphere { radius } => new("sphere", unit_sphere, DVec3::splat(radius)),
            Shape::Ellipsoid { radii } => new("ellipsoid", unit_sphere, radii),
            Shape::Cylinder { radius, height } => {
                let unit = Shape::Cylinder {
                    radius: 1.0,
                    height: 1.0,
                };
                new("cylinder", unit, DVec3::new(radius, radius, height))
            }
            Shape::Capsule { radius, height } => {
                // Stretching would distort the caps, so there is one for each 2 % of slenderness.
                let length = 2.0 * radius + height;
                let steps = (libm::log(length / radius / 2.0) * 50.0).ceil();
                let slenderness = libm::exp(steps / 50.0);
                let unit = Shape::Capsule {
                    radius: 1.0,
                    height: 2.0 * (slenderness - 1.0),
                };
                let scale = DVec3::new(radius, radius, length / slenderness / 2.0);
                new("capsule", unit, scale)
            }
            Shape::Plane | Shape::Mesh(_) => new("mesh", shape.clone(), DVec3::ONE),
        }
    }
}
