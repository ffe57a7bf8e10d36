//! A point against a body, within an implicit step.
//!
//! That step spreads a load through stiff springs at once. Were it blind to what they rest on, they would sink in as
//! one, and only the points that touch would be lifted out again.

use diorama_geometry::outer;
use glam::{DMat3, DVec3};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Hold {
    #[default]
    Clear,
    Stuck,
    /// Along a unit vector at a speed, against an impulse of friction.
    Sliding {
        way: DVec3,
        speed: f64,
        friction: f64,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Grip {
    pub point: usize,
    pub normal: DVec3,
    /// The velocity with which the point would just land on the surface, and not slip.
    pub landing: DVec3,
    /// The mass of the surface, as this point feels it.
    pub mass: f64,
    pub friction: f64,
    pub static_friction: f64,
    pub hold: Hold,
    /// What the point has got from the body in this step.
    pub impulse: DVec3,
}

impl Grip {
    /// The energy, the impulse on the point, and how that falls as its velocity grows.
    pub fn resistance(&self, velocity: DVec3) -> (f64, DVec3, DMat3) {
        let relative = velocity - self.landing;
        let (block, constant) = match self.hold {
            Hold::Clear => (DMat3::ZERO, DVec3::ZERO),
            Hold::Stuck => (DMat3::IDENTITY * self.mass, DVec3::ZERO),
            Hold::Sliding {
                way,
                speed,
                friction,
            } => {
                let side = self.normal.cross(way);
                let steering = outer(side, side * (friction / speed).min(self.mass));
                (
                    outer(self.normal, self.normal * self.mass) + steering,
                    -way * friction,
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

    /// Changes the hold where it does not fit the velocity that it has led to.
    pub fn review(&mut self, velocity: DVec3) {
        let relative = velocity - self.landing;
        let pressure = -self.mass * relative.dot(self.normal);
        let slip = relative.reject_from_normalized(self.normal);
        let sliding = slip
            .try_normalize()
            .map_or(Hold::Stuck, |way| Hold::Sliding {
                way,
                speed: slip.length(),
                friction: self.friction * pressure,
            });
        self.hold = match self.hold {
            _ if pressure <= 0.0 => Hold::Clear,
            // The pressure is not known until the surface has held the point once.
            Hold::Clear => Hold::Stuck,
            Hold::Stuck if self.mass * slip.length() <= self.static_friction * pressure => {
                Hold::Stuck
            }
            Hold::Stuck if let Hold::Sliding { way, friction, .. } = sliding => Hold::Sliding {
                way,
                speed: f64::INFINITY,
                friction,
            },
            Hold::Sliding { way, friction, .. } if friction > 0.0 && slip.dot(way) <= 0.0 => {
                Hold::Stuck
            }
            Hold::Stuck | Hold::Sliding { .. } => sliding,
        };
    }

    pub fn close(&mut self, velocity: DVec3) {
        self.impulse += self.resistance(velocity).1;
    }
}
