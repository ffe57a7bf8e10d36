//! The two parties to a collision: a point in motion, and the impulse that a body gets from it.

use diorama_ir::Mask;
use glam::DVec3;

use crate::rigid::{BodyId, BodyView, RigidWorld, SurfacePoint};

/// The sum of the impulses that points have given a free body.
#[derive(Clone, Copy, Default)]
pub struct BodyImpulse {
    pub impulse: DVec3,
    /// The angular impulse about its centre of mass.
    pub moment: DVec3,
}

impl BodyImpulse {
    /// Adds an impulse that acts at `lever` from the centre of mass.
    pub fn add(&mut self, impulse: DVec3, lever: DVec3) {
        self.impulse += impulse;
        self.moment += lever.cross(impulse);
    }

    /// The velocity and the spin that it gives a body which nothing holds.
    pub fn effect(&self, rigid: &RigidWorld, body: BodyId) -> (DVec3, DVec3) {
        let (inverse_mass, inverse_inertia) = rigid.mobility(body);
        (self.impulse * inverse_mass, inverse_inertia * self.moment)
    }

    /// Its dot product with a change in velocity and spin.
    pub fn along(&self, (velocity, spin): (DVec3, DVec3)) -> f64 {
        self.impulse.dot(velocity) + self.moment.dot(spin)
    }
}

/// The inverse of the effective mass of a body, at a point and along a unit vector.
pub fn mobility(rigid: &RigidWorld, body: &BodyView, at: DVec3, direction: DVec3) -> f64 {
    let body_impulse = BodyImpulse {
        impulse: direction,
        moment: (at - body.center).cross(direction),
    };
    body_impulse.along(body_impulse.effect(rigid, body.id))
}

/// One point at the end of a step, while its collisions are resolved.
pub struct MovingPoint {
    pub position: DVec3,
    pub velocity: DVec3,
    /// The inverse of its mass.
    pub mobility: f64,
    pub radius: f64,
    /// Its longest edge, if it is a point of cloth.
    pub edge: f64,
    pub mask: Mask,
    pub bounces: bool,
    /// The velocity that it has gained in the step.
    pub gained: DVec3,
    /// The length of the step.
    pub seconds: f64,
    /// How far the step has moved it for each m/s that it has gained.
    pub lead: f64,
}

impl MovingPoint {
    /// How far above a surface it would be and how fast it would be leaving, had it bounced at the
    /// moment that it reached that.
    pub fn rebound(&self, touch: &SurfacePoint, depth: f64, approach: f64) -> (f64, f64) {
        if !self.bounces || touch.bounce == 0.0 || approach <= 3.0 * self.gained.length() {
            return (0.0, 0.0);
        }
        // It has been beyond the surface for a step at most, however deep it is.
        let depth = depth.min(approach * self.seconds);
        let height = touch.bounce * depth;
        let pressing = -self.gained.dot(touch.normal) / self.seconds;
        let landing_squared = approach * approach - 2.0 * pressing * depth;
        let leaving_squared =
            touch.bounce * touch.bounce * landing_squared - 2.0 * pressing * height;
        (height, leaving_squared.max(0.0).sqrt())
    }
}
