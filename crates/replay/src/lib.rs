//! What a run looks like over time. The replay and every export read a [`Recording`], and know nothing of the engines.
//!
//! A film is sparse: it keeps a key only where a motion bends or a state changes.

mod crowd;
pub mod export;
mod flow;
pub mod layout;
pub mod player;
mod record;
mod scene;
mod soft;
mod state;
#[cfg(test)]
mod tests;
mod track;
mod warp;

use diorama_geometry::{Placement, Shape};
use diorama_ir::ElementId;
use glam::DVec3;

pub use self::record::{Purpose, record};
pub use self::state::State;
pub use self::track::{Steps, Track};
pub use self::warp::VertexAnimation;

/// Metres and seconds, with Z up.
#[derive(Clone, Debug)]
pub struct Recording {
    pub fps: f64,
    /// The clock at frame 0.
    pub start: f64,
    /// At least 1.
    pub frames: u32,
    /// A sentence for the viewer, where this is only a part of the run.
    pub excerpt: Option<String>,
    pub shapes: Vec<Shape>,
    /// A parent comes before its children.
    pub things: Vec<Thing>,
    pub swarms: Vec<InstanceSet>,
    /// In the order of their shapes.
    pub warps: Vec<VertexAnimation>,
}

/// Something that is there from the first frame to the last.
#[derive(Clone, Debug)]
pub struct Thing {
    /// The full name, such as `left.press`. A part of a flow element is named as in `left.press.table`.
    pub name: String,
    /// A place in [`Recording::things`].
    pub parent: Option<usize>,
    /// The flow element that it stands for. The parts below it have none.
    pub element: Option<ElementId>,
    /// For one of several vehicles, servers or units of a resource: their element, and its number there from 0.
    pub member: Option<(ElementId, u32)>,
    /// Inside the parent.
    pub placement: Track,
    pub role: Role,
    /// With no steps, it has no state. With some, the replay shows the state's colour in place of its own.
    pub states: Steps<State>,
    /// How many loads it holds, which may be more than are shown.
    pub content: Steps<u32>,
}

#[derive(Clone, Debug)]
pub enum Role {
    Group,
    Solid(Look),
    /// A sphere of this radius, or with `size` a rectangle in its XY plane that shines along −Z.
    Lamp {
        lumens: f64,
        color: Color,
        radius: f64,
        size: Option<[f64; 2]>,
    },
    /// It looks along its +X, with its +Z up. `fov` is the vertical angle.
    Camera {
        fov: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    /// A place in [`Recording::shapes`].
    pub shape: usize,
    pub color: Color,
}

/// In sRGB.
pub type Color = [u8; 3];

/// The colour of a thing that has none.
pub const PLAIN: Color = [178, 186, 198];

/// Like things that come and go, such as the loads of a flow.
#[derive(Clone, Debug)]
pub struct InstanceSet {
    pub name: String,
    /// With their names, such as those of the load types.
    pub looks: Vec<(String, Look)>,
    /// In the order of their first frames.
    pub members: Vec<Member>,
}

/// It is there from its first key to its last, both included.
#[derive(Clone, Debug)]
pub struct Member {
    /// No two that are there at once share it. A load has its number in the trace.
    pub id: u64,
    /// A place in [`InstanceSet::looks`].
    pub look: usize,
    /// In the world.
    pub track: Track,
    /// At its last frame, where the track cannot tell.
    pub last_velocity: DVec3,
}

/// A member at one frame.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    pub id: u64,
    pub look: usize,
    pub placement: Placement,
    /// On the way to the next frame.
    pub velocity: DVec3,
}

impl Recording {
    /// How the points of a shape move, if they do.
    pub fn warp(&self, shape: usize) -> Option<&VertexAnimation> {
        self.warps
            .binary_search_by_key(&shape, |warp| warp.shape)
            .ok()
            .map(|place| &self.warps[place])
    }

    /// A swarm at each frame at which a member comes, has gone or has a key, from frame 0 on.
    /// Until the next of these, all go on at their velocities.
    pub fn moments<'f>(
        &'f self,
        swarm: &'f InstanceSet,
    ) -> impl Iterator<Item = (u32, Vec<Instance>)> + 'f {
        let keys = swarm
            .members
            .iter()
            .flat_map(|member| member.track.keys().iter().map(|(frame, _)| *frame));
        let gone = swarm
            .members
            .iter()
            .map(|member| member.track.last_frame() + 1);
        let mut frames: Vec<u32> = keys
            .chain(gone)
            .chain([0])
            .filter(|frame| *frame < self.frames)
            .collect();
        frames.sort_unstable();
        frames.dedup();
        let mut coming = swarm.members.iter().peekable();
        let mut present = Vec::<&Member>::new();
        frames.into_iter().map(move |frame| {
            present.extend(std::iter::from_fn(|| {
                coming.next_if(|member| member.track.first_frame() <= frame)
            }));
            present.retain(|member| member.track.last_frame() >= frame);
            let instance = |member: &&Member| {
                let placement = member.track.at(frame);
                let next = member.track.at(frame + 1);
                Instance {
                    id: member.id,
                    look: member.look,
                    placement,
                    velocity: match frame == member.track.last_frame() {
                        true => member.last_velocity,
                        false => (next.position() - placement.position()) * self.fps,
                    },
                }
            };
            (frame, present.iter().map(instance).collect())
        })
    }
}

impl Thing {
    /// One that stands still in the world, and has no state.
    pub fn new(name: String, placement: Placement, role: Role) -> Thing {
        let states = Steps::default();
        let content = Steps::default();
        Thing {
            name,
            parent: None,
            element: None,
            member: None,
            placement: Track::still(placement),
            role,
            states,
            content,
        }
    }
}
