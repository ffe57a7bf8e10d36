//! Records cloth, and chooses the shapes that show particles and springs.

use std::collections::HashMap;
use std::sync::Arc;

use diorama_engine::Simulation;
use diorama_geometry::{Bounds, Placement, Shape, coil, rod};
use diorama_ir::{Model, ThingId};

use crate::vertex_animation::{VERTEX_TOLERANCE, VertexAnimationBuilder};
use crate::window::Window;
use crate::{Purpose, Track, VertexAnimation};

/// The most springs that are shown as coils. If there are more, they are shown as rods.
const MAX_COILS: usize = 100;
/// The radius that shows a point particle, as a share of the size of the space that it moves in.
const DOT_SHARE: f64 = 1.0 / 60.0;
/// The least radius, in metres, that [`DOT_SHARE`] gives.
const MIN_DOT_RADIUS: f64 = 0.02;

/// The recorder of the shapes of particles, springs and cloth. The scene's recorder has their
/// tracks.
pub struct SoftBodyRecorder<'m> {
    model: &'m Model,
    /// The shapes that are shown in place of those in the model.
    shapes: HashMap<ThingId, Arc<Shape>>,
    cloths: HashMap<ThingId, VertexAnimationBuilder>,
}

impl<'m> SoftBodyRecorder<'m> {
    pub fn new(model: &'m Model) -> SoftBodyRecorder<'m> {
        SoftBodyRecorder {
            model,
            shapes: HashMap::new(),
            cloths: HashMap::new(),
        }
    }

    /// Notes the shapes that particles and cloths have at the first frame.
    pub fn start(&mut self, simulation: &Simulation) {
        let soft = &self.model.soft;
        let particles = soft.particles.iter().map(|particle| particle.thing);
        let cloths = soft.cloths.iter().map(|cloth| cloth.thing);
        for thing in particles.chain(cloths) {
            if let Some(shape) = simulation.shape(thing) {
                self.shapes.insert(thing, shape);
            }
        }
    }

    /// Notes the points of each cloth, at a frame that is later than the last.
    pub fn sample(&mut self, simulation: &Simulation, frame: u32, window: &mut Window) {
        let tolerance = window.tolerance(VERTEX_TOLERANCE).metres;
        // The number of points that count as one key against the budget.
        let points_per_key = match window.purpose {
            Purpose::Replay => 5,
            Purpose::Export => 2,
        };
        for cloth in &self.model.soft.cloths {
            let Some(shape) = simulation.shape(cloth.thing) else {
                continue;
            };
            let animation = self.cloths.entry(cloth.thing).or_default();
            let kept = animation.push(frame, shape.mesh().points(), tolerance);
            window.spent.keys += kept.div_ceil(points_per_key) as u64;
        }
    }

    /// Chooses the shapes of point particles and of springs, now that it is known where they go.
    pub fn choose_shapes(&mut self, tracks: &HashMap<usize, Track>) {
        let model = self.model;
        let has_shape = |thing: ThingId, shape: &Shape| {
            let declared = model.scene.things[thing.index()].role.shape();
            declared.is_some_and(|declared| **declared == *shape)
        };
        let dot = Arc::new(Shape::Sphere {
            radius: self.dot_radius(tracks),
        });
        for particle in &model.soft.particles {
            if has_shape(particle.thing, &Shape::Sphere { radius: 0.0 }) {
                let entry = self.shapes.entry(particle.thing);
                entry.or_insert_with(|| dot.clone());
            }
        }
        if model.soft.springs.len() > MAX_COILS {
            let coil = Shape::Mesh(coil());
            let rod = Arc::new(Shape::Mesh(rod().into()));
            for spring in &model.soft.springs {
                if has_shape(spring.thing, &coil) {
                    self.shapes.insert(spring.thing, rod.clone());
                }
            }
        }
    }

    /// The radius that shows a point particle. With springs it goes by the shortest of them, so
    /// that beads on a string do not hide the string.
    fn dot_radius(&self, tracks: &HashMap<usize, Track>) -> f64 {
        let soft = &self.model.soft;
        let keys_of = |thing: ThingId| -> &[(u32, Placement)] {
            tracks.get(&thing.index()).map_or(&[], Track::keys)
        };
        let particles = soft.particles.iter().map(|particle| particle.thing);
        let springs = soft.springs.iter().map(|spring| spring.thing);
        let shortest_spring = springs
            .clone()
            .filter_map(|spring| keys_of(spring).first())
            .map(|(_, placement)| placement.0.matrix3.y_axis.length())
            .filter(|length| *length > 0.0)
            .reduce(f64::min);
        if let Some(length) = shortest_spring {
            return length / 10.0;
        }
        let keys = particles.chain(springs).flat_map(keys_of);
        let space = Bounds::of(keys.map(|(_, placement)| placement.position()));
        (DOT_SHARE * space.size().length()).max(MIN_DOT_RADIUS)
    }

    /// The shape that is shown in place of a thing's own, if there is one.
    pub fn shape(&self, thing: ThingId) -> Option<&Arc<Shape>> {
        self.shapes.get(&thing)
    }

    /// The motion of a cloth's points. `shape` is the index of its shape in the recording.
    pub fn take_animation(&mut self, thing: ThingId, shape: usize) -> Option<VertexAnimation> {
        self.cloths.remove(&thing)?.finish(shape)
    }
}
