//! The recording of a run, as data: a tree of things, sets of instances, and their shapes.

use diorama_geometry::{Placement, Shape};
use diorama_ir::ElementId;
use glam::DVec3;

use crate::{State, StepSeries, Track, VertexAnimation};

/// What a run, or a part of it, looks like over time. It is in metres and seconds, with Z up.
#[derive(Clone, Debug)]
pub struct Recording {
    /// The number of frames in a second of simulated time.
    pub fps: f64,
    /// The simulation's clock at frame 0.
    pub start: f64,
    /// The number of frames, which is at least 1.
    pub frames: u32,
    /// A sentence that tells the viewer which part of the run this is, unless it is the whole.
    pub excerpt: Option<String>,
    /// The shapes that [`Look`]s refer to.
    pub shapes: Vec<Shape>,
    /// The things that are always there. A parent comes before its children.
    pub things: Vec<Thing>,
    /// The things that come and go.
    pub instance_sets: Vec<InstanceSet>,
    /// The motion of the meshes that deform, in the order of their shapes.
    pub vertex_animations: Vec<VertexAnimation>,
}

/// A node of the scene graph, which is there from the first frame to the last.
#[derive(Clone, Debug)]
pub struct Thing {
    /// The full name, such as `left.press`, or `left.press.table` for a part of a flow element.
    pub name: String,
    /// The index of its parent in [`Recording::things`].
    pub parent: Option<usize>,
    /// The flow element that it stands for. The parts below it have none.
    pub element: Option<ElementId>,
    /// Its element and its number there, from 0, if it is one of several vehicles, servers or
    /// units of a resource.
    pub member: Option<(ElementId, u32)>,
    /// Its placement in the parent's frame.
    pub placement: Track,
    pub kind: ThingKind,
    /// Its state over time, if it has one. The player then shows the state's colour, not its own.
    pub states: StepSeries<State>,
    /// The number of loads that it holds, which may be more than are shown.
    pub content: StepSeries<u32>,
}

/// What a [`Thing`] is.
#[derive(Clone, Debug)]
pub enum ThingKind {
    /// A frame for its children, with no shape of its own.
    Group,
    Solid(Look),
    /// A sphere of this radius, or with `size` a rectangle in its XY plane that shines along −Z.
    Lamp {
        lumens: f64,
        color: Color,
        radius: f64,
        size: Option<[f64; 2]>,
    },
    /// A camera that looks along its +X, with its +Z up. `fov` is the vertical angle.
    Camera {
        fov: f64,
    },
}

/// A shape and its colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    /// An index into [`Recording::shapes`].
    pub shape: usize,
    pub color: Color,
}

/// A colour as red, green and blue in sRGB.
pub type Color = [u8; 3];

/// The colour of an object that the model gives none.
pub const DEFAULT_COLOR: Color = [178, 186, 198];

/// Many like things that come and go, such as the loads of a flow or the members of a crowd.
#[derive(Clone, Debug)]
pub struct InstanceSet {
    pub name: String,
    /// The looks that its members have, each with a name such as that of a load type.
    pub looks: Vec<(String, Look)>,
    /// Its members, in the order of their first frames.
    pub members: Vec<Member>,
}

/// One of an [`InstanceSet`], which is there from its first key to its last, both included.
#[derive(Clone, Debug)]
pub struct Member {
    /// A number that no other member has at the same time. A load has its number in the trace.
    pub id: u64,
    /// An index into [`InstanceSet::looks`].
    pub look: usize,
    /// Its placement in the world.
    pub track: Track,
    /// Its velocity at its last frame, which the track cannot tell.
    pub last_velocity: DVec3,
}

/// A [`Member`] at one frame.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    pub id: u64,
    pub look: usize,
    pub placement: Placement,
    /// Its velocity on the way to the next frame.
    pub velocity: DVec3,
}

impl Recording {
    /// How the points of a shape move, if they do.
    pub(crate) fn vertex_animation(&self, shape: usize) -> Option<&VertexAnimation> {
        let index = self
            .vertex_animations
            .binary_search_by_key(&shape, |animation| animation.shape)
            .ok()?;
        Some(&self.vertex_animations[index])
    }

    /// The instances of a set at frame 0, and at each frame at which a member comes, has gone or
    /// has a key. Until the next of these frames, all go on at their velocities.
    pub(crate) fn instance_samples<'r>(
        &'r self,
        set: &'r InstanceSet,
    ) -> impl Iterator<Item = (u32, Vec<Instance>)> + 'r {
        let mut frames = vec![0];
        for member in &set.members {
            frames.extend(member.track.keys().iter().map(|(frame, _)| *frame));
            frames.push(member.track.last_frame() + 1);
        }
        frames.retain(|frame| *frame < self.frames);
        frames.sort_unstable();
        frames.dedup();

        let mut coming = set.members.iter().peekable();
        let mut present = Vec::<&Member>::new();
        frames.into_iter().map(move |frame| {
            while let Some(member) = coming.next_if(|next| next.track.first_frame() <= frame) {
                present.push(member);
            }
            present.retain(|member| member.track.last_frame() >= frame);
            let instances = present.iter().map(|member| member.at(frame, self.fps));
            (frame, instances.collect())
        })
    }
}

impl Thing {
    /// A thing that stands still, and has no parent and no state.
    pub(crate) fn new(name: String, placement: Placement, kind: ThingKind) -> Thing {
        Thing {
            name,
            parent: None,
            element: None,
            member: None,
            placement: Track::still(placement),
            kind,
            states: StepSeries::default(),
            content: StepSeries::default(),
        }
    }
}

impl InstanceSet {
    /// Puts the members in the order of their first frames, and then of their ids.
    pub(crate) fn sort_members(&mut self) {
        self.members
            .sort_by_key(|member| (member.track.first_frame(), member.id));
    }
}

impl Member {
    fn at(&self, frame: u32, fps: f64) -> Instance {
        let placement = self.track.at(frame);
        let velocity = if frame == self.track.last_frame() {
            self.last_velocity
        } else {
            (self.track.at(frame + 1).position() - placement.position()) * fps
        };
        Instance {
            id: self.id,
            look: self.look,
            placement,
            velocity,
        }
    }
}

/// A text that tells shapes apart: primitives by their sizes, and meshes by their addresses. It
/// identifies a mesh only for as long as that mesh is kept alive.
pub fn shape_identity(shape: &Shape) -> String {
    if let Shape::Mesh(mesh) = shape {
        format!("{:p}", std::sync::Arc::as_ptr(mesh))
    } else {
        format!("{shape:?}")
    }
}
