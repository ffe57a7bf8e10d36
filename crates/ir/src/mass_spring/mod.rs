//! Particles, springs and cloth as a mass–spring system: points with masses, and links between
//! them.
//!
//! It is assembled for each replication, from what is drawn there. Where nothing is drawn, the
//! checks do the same, so that a step that is too long is found before the run.

mod assembly;
mod cloth;
mod link;
mod stable_step;

use std::ops::Range;
use std::sync::Arc;

use diorama_geometry::{Mesh, Placement};
use glam::DVec3;

pub use self::assembly::{BodyMass, Start};
pub use self::link::{Link, Measure, Measured};
pub use self::stable_step::{StableStep, StepDemand};
use super::{Anchor, Mask, ThingId};

/// The points and links of a model's soft bodies, as they are at the start of a replication.
#[derive(Debug, Default)]
pub struct MassSpringSystem<'m> {
    pub points: Vec<Point>,
    /// The initial position of each point.
    pub positions: Vec<DVec3>,
    /// The initial velocity of each point.
    pub velocities: Vec<DVec3>,
    /// The links that keep a length.
    pub springs: Vec<Link<2>>,
    /// The links that keep an angle.
    pub bends: Vec<Link<3>>,
    /// The links that keep the dihedral angle between two faces of a cloth.
    pub folds: Vec<Link<4>>,
    pub cloth_meshes: Vec<ClothMesh>,
    pub guides: Vec<Guide<'m>>,
    pub mounts: Vec<Mount>,
    /// What each thing of the scene is here, by its [`ThingId`].
    pub parts: Vec<Option<Part>>,
}

/// A point mass.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// The mass that attracts, and that a formula reads.
    pub mass: f64,
    /// Its inverse mass, in m/s² per newton. It is 0 if the point is held, and then it keeps its
    /// velocity.
    pub mobility: f64,
    pub radius: f64,
    /// Its collision mask. Only a point that has one rests on bodies.
    pub mask: Option<Mask>,
    /// The thing that it belongs to. With none, it stands for a body that an inlet has made.
    pub owner: Option<ThingId>,
}

/// What a thing is in the system, as an index into the matching list.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// An index into [`MassSpringSystem::points`].
    Particle(usize),
    /// The same, for a body's centre of mass.
    Body(usize),
    Spring(usize),
    Bend(usize),
    Cloth(usize),
}

/// The mesh of a cloth, and the points that stand for it.
#[derive(Debug)]
pub struct ClothMesh {
    pub mesh: Arc<Mesh>,
    pub placement: Placement,
    pub mass: f64,
    pub points: Range<usize>,
    /// The system's point for each vertex of the mesh. Vertices in one place share a point.
    pub of_mesh: Vec<usize>,
    pub faces: Vec<[usize; 3]>,
}

/// A held point that the model moves.
#[derive(Debug)]
pub struct Guide<'m> {
    pub point: usize,
    pub lead: Lead<'m>,
    /// Its offset from what leads it.
    pub offset: DVec3,
}

/// What moves a [`Guide`].
#[derive(Clone, Copy, Debug)]
pub enum Lead<'m> {
    /// An anchor, with its owner and the number that keys its draws.
    Anchor(&'m Anchor, ThingId, usize),
    /// A fixed particle, which its own `at` places.
    Thing(ThingId),
}

/// A point that stands in for a body during a step. The body then gets the force that the point has
/// had.
#[derive(Clone, Copy, Debug)]
pub struct Mount {
    pub point: usize,
    pub body: ThingId,
    /// Its position in the body's own coordinates. With none, it is the centre of mass.
    pub at: Option<DVec3>,
    /// The point's mobility while the body is free. It is an upper bound, for all the body's points
    /// pulled at once.
    pub mobility: f64,
}
