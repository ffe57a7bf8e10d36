//! Particles, springs, cloth and forces, and the air that they move in.
//!
//! A formula is worked out once, at the start, unless it says otherwise.

use diorama_geometry::Placement;
use glam::DVec3;
use serde::Serialize;

use super::{Formula, Mask, ThingId};

/// The most points in one cloth.
pub const MAX_CLOTH_POINTS: usize = 200_000;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Soft {
    /// At each step, and for each thing in it if it reads `self`.
    pub wind: Option<Formula>,
    pub viscosity: f64,
    pub air_density: f64,
    pub attraction: bool,
    pub integrator: Integrator,
    pub particles: Vec<Particle>,
    pub cloths: Vec<Cloth>,
    pub springs: Vec<Spring<2>>,
    pub bends: Vec<Spring<3>>,
    pub forces: Vec<Force>,
}

impl Soft {
    /// Whether the air or the other masses act on every body.
    pub fn reaches_all_bodies(&self) -> bool {
        self.viscosity > 0.0 || self.attraction
    }

    pub fn things(&self) -> impl Iterator<Item = ThingId> {
        let points = self
            .particles
            .iter()
            .map(|it| it.thing)
            .chain(self.cloths.iter().map(|it| it.thing));
        let links = self
            .springs
            .iter()
            .map(|it| it.thing)
            .chain(self.bends.iter().map(|it| it.thing));
        points
            .chain(links)
            .chain(self.forces.iter().map(|it| it.thing))
    }

    pub fn has_things(&self) -> bool {
        self.things().next().is_some()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Integrator {
    /// Half a move, the change of velocity, and the other half.
    #[default]
    Verlet,
    /// The change of velocity, and then the move. The other way round, every spring would gain energy.
    Euler,
    Rk4,
    /// Backward Euler.
    Implicit,
}

#[derive(Clone, Debug, Serialize)]
pub struct Particle {
    pub thing: ThingId,
    /// A fixed one may have none.
    pub mass: Option<Formula>,
    pub velocity: Formula,
    pub radius: Formula,
    pub is_fixed: bool,
    pub mask: Mask,
    /// The frame of `velocity`.
    pub base: Placement,
}

/// Its thing has its shape at rest.
#[derive(Clone, Debug, Serialize)]
pub struct Cloth {
    pub thing: ThingId,
    pub mass: Formula,
    pub stiffness: Formula,
    pub damping: Formula,
    pub bending: Bending,
    pub pins: Vec<Anchor>,
    pub mask: Mask,
}

#[derive(Clone, Debug, Serialize)]
pub enum Bending {
    None,
    /// The torque about an edge, for each radian of its fold.
    PerAngle(Formula),
    /// The force on the far corner of a face, for each metre that it is lifted.
    PerLength(Formula),
}

/// With two ends it keeps a length, and with three an angle.
#[derive(Clone, Debug, Serialize)]
#[serde(bound = "[End; N]: Serialize")]
pub struct Spring<const N: usize> {
    pub thing: ThingId,
    pub ends: [End; N],
    pub stiffness: Formula,
    pub damping: Formula,
    /// With none, as at the start.
    pub rest: Option<Formula>,
}

#[derive(Clone, Debug, Serialize)]
pub enum End {
    Particle(ThingId),
    /// By its place among the points of the cloth's shape.
    OfCloth(ThingId, u32),
    /// In the body's own coordinates.
    OnBody(ThingId, DVec3),
    Anchor(Anchor),
}

/// A point that no pull can move.
#[derive(Clone, Debug, Serialize)]
pub struct Anchor {
    /// At each step.
    pub at: Formula,
    /// From the formula's coordinates into the world.
    pub base: Placement,
}

#[derive(Clone, Debug, Serialize)]
pub struct Force {
    pub thing: ThingId,
    /// Particles, bodies and cloth.
    pub on: Vec<ThingId>,
    /// In the world. At each step, for each that it acts on.
    pub value: Formula,
    /// With these, `value` gives desires.
    pub steering: Option<super::SteeringLimits>,
}
