//! Particles, springs and cloth as plain numbers: points with masses, and links between them.
//!
//! It is put together for each replication, from what is drawn there. Where nothing is drawn, lowering does the same,
//! so that a step that is too long is found before the run.

mod assembly;
mod link;
mod pace;
mod sheet;

use std::ops::Range;
use std::sync::Arc;

use diorama_geometry::{Mesh, Placement};
use glam::DVec3;

pub use self::assembly::{BodyMass, Start};
pub use self::link::{Link, Measure, Measured};
pub use self::pace::{Demand, StableStep};
use super::{Anchor, Mask, ThingId};

#[derive(Debug, Default)]
pub struct MassSpringSystem<'m> {
    pub points: Vec<Point>,
    /// At the start.
    pub positions: Vec<DVec3>,
    pub velocities: Vec<DVec3>,
    pub springs: Vec<Link<2>>,
    pub bends: Vec<Link<3>>,
    pub folds: Vec<Link<4>>,
    pub sheets: Vec<ClothMesh>,
    pub guides: Vec<Guide<'m>>,
    pub mounts: Vec<Mount>,
    /// By thing.
    pub parts: Vec<Option<Part>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// What attracts, and what a formula reads.
    pub mass: f64,
    /// Its acceleration for each newton. It is 0 if the point is held, and then it keeps its velocity.
    pub mobility: f64,
    pub radius: f64,
    /// Only a point with a mask rests on bodies.
    pub mask: Option<Mask>,
    /// With none, it stands for a body that an inlet has made.
    pub owner: Option<ThingId>,
}

/// What a thing is in the web.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// A place in [`MassSpringSystem::points`], as for a body's centre of mass.
    Particle(usize),
    Body(usize),
    Spring(usize),
    Bend(usize),
    Cloth(usize),
}

#[derive(Debug)]
pub struct ClothMesh {
    pub mesh: Arc<Mesh>,
    pub placement: Placement,
    pub mass: f64,
    pub points: Range<usize>,
    /// The web's point for each of the mesh's. Those at the same place have the same.
    pub of_mesh: Vec<usize>,
    pub faces: Vec<[usize; 3]>,
}

/// A held point that moves.
#[derive(Debug)]
pub struct Guide<'m> {
    pub point: usize,
    pub lead: Lead<'m>,
    /// From what leads it.
    pub offset: DVec3,
}

#[derive(Clone, Copy, Debug)]
pub enum Lead<'m> {
    /// With its owner, and a name for its draws.
    Anchor(&'m Anchor, ThingId, usize),
    /// A fixed particle, which its own `at` places.
    Thing(ThingId),
}

/// A point that stands in for a body during a step. The body then gets the force that the point has had.
#[derive(Clone, Copy, Debug)]
pub struct Mount {
    pub point: usize,
    pub body: ThingId,
    /// In the body's own coordinates. With none, it is the centre of mass.
    pub at: Option<DVec3>,
    /// That of the point while the body is free. It is the most that it can be, with all the body's points pulled.
    pub mobility: f64,
}
