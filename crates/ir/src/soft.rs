//! Particles, springs, cloth and forces, and the air that they move in.
//!
//! A formula is evaluated once, at the start, unless its field says otherwise.

use diorama_geometry::Placement;
use glam::DVec3;
use serde::Serialize;

use crate::{Formula, Mask, ThingId};

/// The most points in one cloth.
pub const MAX_CLOTH_POINTS: usize = 200_000;

/// The soft bodies and forces of a model, with the settings of the air.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Soft {
    /// The velocity of the air. It is evaluated at each step, and for each thing if it reads
    /// `self`.
    pub wind: Option<Formula>,
    pub viscosity: f64,
    pub air_density: f64,
    /// Whether all masses attract each other.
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

    /// The things of all particles, cloths, springs, bends and forces.
    pub fn things(&self) -> impl Iterator<Item = ThingId> {
        let particles = self.particles.iter().map(|particle| particle.thing);
        let cloths = self.cloths.iter().map(|cloth| cloth.thing);
        let springs = self.springs.iter().map(|spring| spring.thing);
        let bends = self.bends.iter().map(|bend| bend.thing);
        let forces = self.forces.iter().map(|force| force.thing);
        particles
            .chain(cloths)
            .chain(springs)
            .chain(bends)
            .chain(forces)
    }

    pub fn has_things(&self) -> bool {
        self.things().next().is_some()
    }
}

/// The method that steps particles through time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Integrator {
    /// Position Verlet: half a move, the change of velocity, and the other half.
    #[default]
    Verlet,
    /// Semi-implicit Euler: the change of velocity, and then the move. The other way round, every
    /// spring would gain energy.
    Euler,
    /// The classic fourth-order Runge–Kutta method.
    Rk4,
    /// Backward Euler, which is stable for steps of any length.
    Implicit,
}

/// A point mass.
#[derive(Clone, Debug, Serialize)]
pub struct Particle {
    pub thing: ThingId,
    /// Its mass, which a fixed one may lack.
    pub mass: Option<Formula>,
    pub velocity: Formula,
    pub radius: Formula,
    pub is_fixed: bool,
    pub mask: Mask,
    /// The frame of `velocity`.
    pub base: Placement,
}

/// A mesh of masses and springs. Its thing has its shape at rest.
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

/// How a cloth resists folding.
#[derive(Clone, Debug, Serialize)]
pub enum Bending {
    None,
    /// The torque about an edge, for each radian of its fold.
    PerAngle(Formula),
    /// The force on the far corner of a face, for each metre that it is lifted.
    PerLength(Formula),
}

/// A spring. With two ends it keeps a length, and with three an angle.
#[derive(Clone, Debug, Serialize)]
#[serde(bound = "[End; N]: Serialize")]
pub struct Spring<const N: usize> {
    pub thing: ThingId,
    pub ends: [End; N],
    pub stiffness: Formula,
    pub damping: Formula,
    /// The length or angle at rest. With none, it is that at the start.
    pub rest: Option<Formula>,
}

/// What an end of a spring is fixed to.
#[derive(Clone, Debug, Serialize)]
pub enum End {
    Particle(ThingId),
    /// A point of a cloth, by its index in the cloth's shape.
    OfCloth(ThingId, u32),
    /// A point of a body, in the body's own coordinates.
    OnBody(ThingId, DVec3),
    Anchor(Anchor),
}

/// A point that no pull can move.
#[derive(Clone, Debug, Serialize)]
pub struct Anchor {
    /// Its position, which is evaluated at each step.
    pub at: Formula,
    /// The transform from the formula's coordinates into the world.
    pub base: Placement,
}

/// A force that a formula gives.
#[derive(Clone, Debug, Serialize)]
pub struct Force {
    pub thing: ThingId,
    /// The particles, bodies and cloths that it acts on.
    pub on: Vec<ThingId>,
    /// The force in world coordinates. It is evaluated at each step, for each thing that it acts
    /// on.
    pub value: Formula,
    /// The limits of steering, if `value` gives desires and not a force.
    pub steering: Option<crate::SteeringLimits>,
}
