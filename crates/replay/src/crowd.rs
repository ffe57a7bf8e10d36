//! Records each crowd as an instance set, whose ids are the members' indices in the crowd.

use std::collections::HashMap;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{Appearance, Simulation};
use diorama_geometry::{Mesh, Placement, Shape};
use diorama_ir::{self as ir, Expr, Model, Placing, WalkerWay};
use glam::{DQuat, DVec3};

use crate::track::{Tolerance, TrackBuilder};
use crate::window::Window;
use crate::{Color, InstanceSet, Look, Member, Recording};

/// How far a member may stray from its true placement in a replay.
const TOLERANCE: Tolerance = Tolerance {
    metres: 0.01,
    relative: 0.04,
};
/// The colour of a member that the model gives none.
const UNCOLORED: Color = [70, 110, 170];

/// The recorder of all the crowds of a model.
pub struct CrowdRecorder<'m> {
    model: &'m Model,
    crowds: Vec<CrowdTracks>,
    last_frame: Option<u32>,
}

/// What has been recorded of one crowd.
///
/// An instance cannot change its look. So a member that does goes on as a new [`Member`] of the
/// instance set, with the same id.
#[derive(Default)]
struct CrowdTracks {
    /// The shapes and colours seen so far. A member with no shape is shown as a [`dart`].
    looks: Vec<(Option<Arc<Shape>>, Color)>,
    /// The indices into `looks`, by [`shape_key`] and colour.
    look_indices: HashMap<(String, Color), usize>,
    /// For each member, its track since it last changed its look.
    current: Vec<Option<Stint>>,
    finished: Vec<Member>,
    /// For each member, whether another thing moves with it, so that it needs no dart.
    has_stand_in: Vec<bool>,
}

/// A member of a crowd for as long as it keeps one look.
struct Stint {
    look: usize,
    track: TrackBuilder,
    velocity: DVec3,
}

impl<'m> CrowdRecorder<'m> {
    pub fn new(model: &'m Model) -> CrowdRecorder<'m> {
        let has_follower = has_follower(&model.scene);
        let tracks_of = |crowd: &ir::Crowd| {
            let mut has_stand_in = vec![false; crowd.count as usize];
            for &(thing, index) in crowd.named.iter() {
                has_stand_in[index as usize] = has_follower[thing.index()];
            }
            CrowdTracks {
                current: (0..crowd.count).map(|_| None).collect(),
                has_stand_in,
                ..CrowdTracks::default()
            }
        };
        CrowdRecorder {
            model,
            crowds: model.scene.crowds.iter().map(tracks_of).collect(),
            last_frame: None,
        }
    }

    /// Notes where the members are at the frame at which the simulation is paused.
    pub fn sample(
        &mut self,
        simulation: &Simulation,
        frame: u32,
        window: &mut Window,
    ) -> Result<(), Diagnostic> {
        // A run may end within half a frame, so that its last frame is sampled twice.
        let previous = self.last_frame.replace(frame);
        if previous.is_some_and(|previous| previous >= frame) {
            return Ok(());
        }
        for (crowd, appearances) in self.crowds.iter_mut().zip(simulation.crowds()?) {
            window.spent.samples += appearances.len() as u64;
            for (index, appearance) in appearances.into_iter().enumerate() {
                crowd.sample_member(index, &appearance, frame, window);
            }
        }
        Ok(())
    }

    /// Adds an instance set to the recording for each crowd that has something to show.
    pub fn finish(self, recording: &mut Recording) {
        let scene = &self.model.scene;
        for (crowd, tracks) in scene.crowds.iter().zip(self.crowds) {
            if tracks.looks.is_empty() {
                continue;
            }
            let name = &scene.things[crowd.thing.index()].name;
            let mut set = InstanceSet {
                name: name.clone(),
                looks: Vec::new(),
                members: tracks.finished,
            };
            for (index, stint) in tracks.current.into_iter().enumerate() {
                if let Some(stint) = stint {
                    set.members.push(stint.into_member(index));
                }
            }
            set.sort_members();

            let mut shape_indices = HashMap::new();
            for (shape, color) in tracks.looks {
                let shape = shape.as_deref();
                let shape = *shape_indices.entry(shape_key(shape)).or_insert_with(|| {
                    recording.shapes.push(shown_shape(shape, crowd));
                    recording.shapes.len() - 1
                });
                set.looks.push((name.clone(), Look { shape, color }));
            }
            recording.instance_sets.push(set);
        }
    }
}

impl CrowdTracks {
    fn sample_member(
        &mut self,
        index: usize,
        appearance: &Appearance,
        frame: u32,
        window: &mut Window,
    ) {
        let mut placement = appearance.placement;
        if appearance.shape.is_none() {
            if self.has_stand_in[index] {
                return;
            }
            placement.0.matrix3 *= appearance.radius.max(0.02);
        }
        let look = self.look_index(index, appearance);
        if let Some(stint) = &mut self.current[index]
            && stint.look == look
        {
            let tolerance = window.tolerance(TOLERANCE);
            stint.velocity = appearance.velocity;
            window.spent.keys += u64::from(stint.track.push(frame, placement, tolerance));
            return;
        }
        let stint = Stint {
            look,
            track: TrackBuilder::new(frame, placement),
            velocity: appearance.velocity,
        };
        if let Some(earlier) = self.current[index].replace(stint) {
            self.finished.push(earlier.into_member(index));
        }
        window.spent.keys += 2;
    }

    /// The index of a member's look, which is added if it is new.
    fn look_index(&mut self, member: usize, appearance: &Appearance) -> usize {
        let shape = &appearance.shape;
        let color = appearance.color.unwrap_or(UNCOLORED);
        // Most members look as they did, which the shape's address shows without making a key.
        if let Some(stint) = &self.current[member] {
            let (old_shape, old_color) = &self.looks[stint.look];
            let address = |shape: &Option<Arc<Shape>>| shape.as_ref().map(Arc::as_ptr);
            if *old_color == color && address(old_shape) == address(shape) {
                return stint.look;
            }
        }
        let key = (shape_key(shape.as_deref()), color);
        *self.look_indices.entry(key).or_insert_with(|| {
            self.looks.push((shape.clone(), color));
            self.looks.len() - 1
        })
    }
}

impl Stint {
    fn into_member(self, index: usize) -> Member {
        Member {
            id: index as u64,
            look: self.look,
            track: self.track.finish(),
            last_velocity: self.velocity,
        }
    }
}

/// For each thing, whether another moves with it: a child, or a walker that follows it.
fn has_follower(scene: &ir::Scene) -> Vec<bool> {
    let mut has_follower = vec![false; scene.things.len()];
    for thing in &scene.things {
        if let Some(parent) = thing.parent {
            has_follower[parent.index()] = true;
        }
        if let Placing::Walker(walker) = &thing.placing
            && let WalkerWay::Behind(leader) = &walker.way
            && let Expr::Placed(leader) = *leader.node
        {
            has_follower[leader.index()] = true;
        }
    }
    has_follower
}

/// For each thing, whether it is a crowd or a named member with no children, so that an instance
/// set shows all that there is to see of it.
pub fn shown_as_instances(scene: &ir::Scene) -> Vec<bool> {
    let mut is_instance = vec![false; scene.things.len()];
    for crowd in &scene.crowds {
        is_instance[crowd.thing.index()] = true;
        for (member, _) in crowd.named.iter() {
            is_instance[member.index()] = true;
        }
    }
    for parent in scene.things.iter().filter_map(|thing| thing.parent) {
        is_instance[parent.index()] = false;
    }
    is_instance
}

/// A text that tells shapes apart by their measures, so that equal meshes at different addresses
/// share a look.
fn shape_key(shape: Option<&Shape>) -> String {
    format!("{shape:?}")
}

/// The shape that shows a member. Unless the crowd flies, it stands on the member's position.
fn shown_shape(shape: Option<&Shape>, crowd: &ir::Crowd) -> Shape {
    let shape = shape.cloned().unwrap_or_else(dart);
    let lift = -shape.bounds().min.z;
    if crowd.is_flying || lift == 0.0 {
        return shape;
    }
    let raised = Placement::new(DVec3::Z * lift, DQuat::IDENTITY, DVec3::ONE);
    Shape::Mesh(shape.mesh().placed(&raised).into())
}

/// The shape of a member that has none, for a radius of 1. It shows which way is forward and up.
fn dart() -> Shape {
    let points = [
        [1.0, 0.0, 0.0],
        [-0.7, 0.7, 0.0],
        [-0.7, -0.7, 0.0],
        [-0.4, 0.0, 0.5],
        [-0.4, 0.0, -0.1],
    ];
    let triangles = vec![
        [0, 1, 3],
        [0, 3, 2],
        [0, 4, 1],
        [0, 2, 4],
        [1, 4, 3],
        [2, 3, 4],
    ];
    match Mesh::new(points.map(DVec3::from).into(), triangles) {
        Ok(mesh) => Shape::Mesh(mesh.into()),
        Err(_) => Shape::Sphere { radius: 1.0 },
    }
}
