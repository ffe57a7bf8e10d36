//! The contact of a point with a body, as a penalty term within an implicit step.
//!
//! That step spreads a force through stiff springs at once. If it did not know what they rest on,
//! they would sink in as one, and only the points that touch would be lifted out again.

use diorama_geometry::outer;
use glam::{DMat3, DVec3};

/// How a surface holds a point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ContactMode {
    #[default]
    Separated,
    Sticking,
    /// It slides along a unit vector at a speed, against an impulse of friction.
    Sliding {
        direction: DVec3,
        speed: f64,
        friction: f64,
    },
}

/// The contact of one point with one surface.
#[derive(Clone, Copy, Debug)]
pub struct ImplicitContact {
    pub point: usize,
    pub normal: DVec3,
    /// The velocity with which the point would just land on the surface, and not slip.
    pub landing: DVec3,
    /// The mass of the surface, as this point feels it.
    pub mass: f64,
    pub friction: f64,
    pub static_friction: f64,
    pub mode: ContactMode,
    /// What the point has got from the body in this step.
    pub impulse: DVec3,
}

impl ImplicitContact {
    /// Its term in the objective at a velocity of the point: the energy, the impulse on the point
    /// (the negative gradient), and the Hessian.
    pub fn resistance(&self, velocity: DVec3) -> (f64, DVec3, DMat3) {
        let relative = velocity - self.landing;
        let (block, constant) = match self.mode {
            ContactMode::Separated => (DMat3::ZERO, DVec3::ZERO),
            ContactMode::Sticking => (DMat3::IDENTITY * self.mass, DVec3::ZERO),
            ContactMode::Sliding {
                direction,
                speed,
                friction,
            } => {
                let side = self.normal.cross(direction);
                let steering = outer(side, side * (friction / speed).min(self.mass));
                (
                    outer(self.normal, self.normal * self.mass) + steering,
                    -direction * friction,
                )
            }
        };
        let resisted = block * relative;
        (
            (resisted / 2.0 - constant).dot(relative),
            constant - resisted,
            block,
        )
    }

    /// Changes the mode if it does not fit the velocity that it has led to.
    pub fn update_mode(&mut self, velocity: DVec3) {
        let relative = velocity - self.landing;
        let pressure = -self.mass * relative.dot(self.normal);
        let slip = relative.reject_from_normalized(self.normal);
        let sliding = slip
            .try_normalize()
            .map_or(ContactMode::Sticking, |direction| ContactMode::Sliding {
                direction,
                speed: slip.length(),
                friction: self.friction * pressure,
            });
        self.mode = match self.mode {
            _ if pressure <= 0.0 => ContactMode::Separated,
            // The pressure is not known until the surface has held the point once.
            ContactMode::Separated => ContactMode::Sticking,
            ContactMode::Sticking
                if self.mass * slip.length() <= self.static_friction * pressure =>
            {
                ContactMode::Sticking
            }
            ContactMode::Sticking
                if let ContactMode::Sliding {
                    direction,
                    friction,
                    ..
                } = sliding =>
            {
                ContactMode::Sliding {
                    direction,
                    speed: f64::INFINITY,
                    friction,
                }
            }
            ContactMode::Sliding {
                direction,
                friction,
                ..
            } if friction > 0.0 && slip.dot(direction) <= 0.0 => ContactMode::Sticking,
            ContactMode::Sticking | ContactMode::Sliding { .. } => sliding,
        };
    }

    /// Adds the impulse at the point's final velocity to the total.
    pub fn finish(&mut self, velocity: DVec3) {
        self.impulse += self.resistance(velocity).1;
    }
}
