//! Records the objects, lamps and cameras of a model.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::Simulation;
use diorama_geometry::{Mesh, Placement, Shape};
use diorama_ir::{self as ir, Placing, PrimContent, ThingRole};
use glam::{DQuat, DVec3};

use crate::crowd::shown_as_instances;
use crate::recording::shape_identity;
use crate::soft_body::SoftBodyRecorder;
use crate::track::{Tolerance, TrackBuilder};
use crate::vertex_animation::{VERTEX_TOLERANCE, VertexAnimationBuilder};
use crate::window::Window;
use crate::{Color, DEFAULT_COLOR, Look, Recording, Thing, ThingKind, Track};

/// How far an object may stray from its true placement in a replay.
const TOLERANCE: Tolerance = Tolerance {
    metres: 0.0005,
    relative: 0.002,
};
/// The colour of a lamp that the model gives none.
const WHITE: Color = [255; 3];
/// The radius of the ball that shows a lamp with no size.
const BULB_RADIUS: f64 = 0.05;

/// The recorder of a model's scene. An index here is one into the things of [`ir::Scene`].
pub struct SceneRecorder<'m> {
    scene: &'m ir::Scene,
    /// The index and the track of each thing that may move.
    tracks: Vec<(usize, TrackBuilder)>,
    last_frame: Option<u32>,
    /// For each thing, whether a crowd's instance set shows it, so that it is left out here.
    is_instance: Vec<bool>,
    soft_bodies: SoftBodyRecorder<'m>,
    /// The solids whose points an imported USD stage moves, each with its mesh at the first frame.
    deforming: HashMap<usize, (Arc<Mesh>, VertexAnimationBuilder)>,
    /// The index of each shape in the recording, by its [`shape_identity`].
    shape_indices: HashMap<String, usize>,
}

impl<'m> SceneRecorder<'m> {
    pub fn new(model: &'m ir::Model) -> SceneRecorder<'m> {
        SceneRecorder {
            scene: &model.scene,
            tracks: Vec::new(),
            last_frame: None,
            is_instance: shown_as_instances(&model.scene),
            soft_bodies: SoftBodyRecorder::new(model),
            deforming: HashMap::new(),
            shape_indices: HashMap::new(),
        }
    }

    /// Notes where things are at the frame at which the simulation is paused.
    pub fn sample(
        &mut self,
        simulation: &mut Simulation,
        frame: u32,
        window: &mut Window,
    ) -> Result<(), Diagnostic> {
        if self.scene.things.is_empty() {
            return Ok(());
        }
        let removed: HashSet<_> = simulation.removed().map(|thing| thing.index()).collect();
        let placed = simulation.placements()?;
        let tolerance = window.tolerance(TOLERANCE);
        let things = &self.scene.things;
        let now = window.time(frame);
        // A thing is hidden by a scale of zero.
        let placement_of = |index: usize| {
            let local = placed[index].local;
            if things[index].placing.is_shown(now) && !removed.contains(&index) {
                local
            } else {
                Placement::new(local.position(), DQuat::IDENTITY, DVec3::ZERO)
            }
        };

        let previous = self.last_frame.replace(frame);
        // A run may end within half a frame, so that its last frame is sampled twice.
        let is_new_frame = previous.is_none_or(|previous| previous < frame);
        if previous.is_none() {
            self.tracks = (0..placed.len())
                .filter(|&index| !matches!(things[index].placing, Placing::Still(_)))
                .filter(|&index| !self.is_instance[index])
                .map(|index| (index, TrackBuilder::new(frame, placement_of(index))))
                .collect();
        } else if is_new_frame {
            for (index, track) in &mut self.tracks {
                window.spent.keys += u64::from(track.push(frame, placement_of(*index), tolerance));
            }
        }
        // A thing that only rides along with its parent is cheap to place.
        window.spent.samples += (self.tracks.len() + placed.len() / 16) as u64;

        if previous.is_none() {
            self.soft_bodies.start(simulation);
        }
        if is_new_frame {
            self.soft_bodies.sample(simulation, frame, window);
            self.sample_deforming(frame, window);
        }
        Ok(())
    }

    fn sample_deforming(&mut self, frame: u32, window: &mut Window) {
        /// The number of points that count as one key against the budget.
        const POINTS_PER_KEY: usize = 2;
        let tolerance = window.tolerance(VERTEX_TOLERANCE).metres;
        for (thing, contents) in &self.scene.deforming {
            let PrimContent::Solid(shape) = contents.at(window.time(frame).seconds()) else {
                continue;
            };
            let mesh = shape.mesh();
            let (first, animation) = self
                .deforming
                .entry(thing.index())
                .or_insert_with(|| (mesh.clone(), VertexAnimationBuilder::default()));
            if first.points().len() == mesh.points().len() {
                let kept = animation.push(frame, mesh.points(), tolerance);
                window.spent.keys += kept.div_ceil(POINTS_PER_KEY) as u64;
            }
            window.spent.samples += 1 + (mesh.points().len() / 64) as u64;
        }
    }

    /// Adds the scene's things to the recording.
    pub fn finish(mut self, recording: &mut Recording) {
        let scene = self.scene;
        let mut tracks: HashMap<usize, Track> = std::mem::take(&mut self.tracks)
            .into_iter()
            .map(|(index, track)| (index, track.finish_trimmed()))
            .collect();
        self.soft_bodies.choose_shapes(&tracks);
        // For each thing of the scene, its index in the recording.
        let mut recorded_at = vec![0; scene.things.len()];
        for index in scene.order.iter().map(|id| id.index()) {
            if self.is_instance[index] {
                continue;
            }
            let source = &scene.things[index];
            let placement = if let Placing::Still(local) = source.placing {
                local
            } else {
                Placement::IDENTITY
            };
            let kind = self.kind_of(index, recording);
            let mut thing = Thing::new(source.name.clone(), placement, kind);
            // A crowd's own name goes to its instance set.
            let mut crowds = scene.crowds.iter();
            if crowds.any(|crowd| crowd.thing.index() == index) {
                thing.name += ".center";
            }
            thing.parent = source.parent.map(|parent| recorded_at[parent.index()]);
            if let Some(track) = tracks.remove(&index) {
                thing.placement = track;
            }
            recorded_at[index] = recording.things.len();
            recording.things.push(thing);
        }
    }

    /// What a thing is in the recording, to which this adds the shape of a solid.
    fn kind_of(&mut self, index: usize, recording: &mut Recording) -> ThingKind {
        let scene = self.scene;
        match scene.things[index].role {
            ThingRole::Group => ThingKind::Group,
            ThingRole::Solid { ref shape, color } => ThingKind::Solid(Look {
                shape: self.add_shape(index, shape, recording),
                color: color.unwrap_or(DEFAULT_COLOR),
            }),
            ThingRole::Lamp {
                lumens,
                color,
                radius,
                size,
            } => ThingKind::Lamp {
                lumens,
                color: color.unwrap_or(WHITE),
                radius: radius.unwrap_or(BULB_RADIUS),
                size,
            },
            ThingRole::Camera { fov } => ThingKind::Camera { fov },
        }
    }

    /// Adds the shape of a solid and its vertex animation, if any, and gives the shape's index.
    /// Solids with like shapes share one.
    fn add_shape(
        &mut self,
        index: usize,
        declared: &Arc<Shape>,
        recording: &mut Recording,
    ) -> usize {
        let next_index = recording.shapes.len();
        if let Some((first, animation)) = self.deforming.remove(&index) {
            recording.shapes.push(Shape::Mesh(first));
            let animation = animation.finish(next_index);
            recording.vertex_animations.extend(animation);
            return next_index;
        }
        let thing = ir::ThingId(index as u32);
        let shape: &Shape = self.soft_bodies.shape(thing).unwrap_or(declared);
        let entry = self.shape_indices.entry(shape_identity(shape));
        let shape_index = *entry.or_insert_with(|| {
            recording.shapes.push(shape.clone());
            next_index
        });
        let animation = self.soft_bodies.take_animation(thing, shape_index);
        recording.vertex_animations.extend(animation);
        shape_index
    }
}
