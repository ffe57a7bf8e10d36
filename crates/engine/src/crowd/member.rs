//! One member: where it is, what it can do, and how it faces.

use diorama_geometry::Placement;
use diorama_ir::EARTH_GRAVITY;
use glam::{DAffine3, DVec2, DVec3};

/// How long a member takes to lean into a turn or a slope, in seconds.
const LEANING_TIME: f64 = 0.15;
/// How sharply a member's heading can turn, in radians for each metre that it goes. So one that all
/// but stands still does not spin.
const MAX_TURN: f64 = 10.0;

/// The state of one member of a crowd.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    pub position: DVec3,
    pub velocity: DVec3,
    /// The unit vector that it faces along, which is level unless it flies.
    pub heading: DVec3,
    /// The unit vector that its +Z leans to.
    pub lean: DVec3,
    /// How the ground under it rises along X and Y.
    pub slope: DVec2,
    /// The index of its point in the crowd's `at`, which identifies it for good.
    pub index: u32,
}

/// What a member can do, in SI units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traits {
    /// Its top speed.
    pub speed: f64,
    pub min_speed: f64,
    /// Its greatest acceleration.
    pub acceleration: f64,
    /// The time constant with which it takes up the velocity that it wants.
    pub response: f64,
    pub radius: f64,
    /// How far it sees its neighbours.
    pub sight: f64,
    /// The cosine of half its field of view.
    pub fov_cosine: f64,
}

/// How the members of a crowd get about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Locomotion {
    pub is_flying: bool,
    /// Whether they lean into turns.
    pub is_banking: bool,
}

impl Locomotion {
    /// The part of a vector that a member can follow: all of it in flight, and else the level part.
    pub fn free(self, vector: DVec3) -> DVec3 {
        if self.is_flying {
            vector
        } else {
            vector.with_z(0.0)
        }
    }

    /// A velocity along the ground, as if the ground were level.
    pub fn levelled(self, velocity: DVec3) -> DVec3 {
        if self.is_flying || velocity.z == 0.0 {
            velocity
        } else {
            velocity.with_z(0.0).normalize_or_zero() * velocity.length()
        }
    }
}

impl Member {
    pub fn new(index: u32, position: DVec3, velocity: DVec3) -> Member {
        let heading = velocity.normalize_or(DVec3::X);
        Member {
            position,
            velocity,
            heading,
            lean: DVec3::Z,
            slope: DVec2::ZERO,
            index,
        }
    }

    /// Tilts a level velocity onto the ground under the member, at the same speed.
    pub fn along_ground(&self, level: DVec3) -> DVec3 {
        if self.slope == DVec2::ZERO {
            return level;
        }
        let tilted = level.with_z(self.slope.dot(level.truncate()));
        tilted.normalize_or_zero() * level.length()
    }

    pub fn ground_normal(&self) -> DVec3 {
        if self.slope == DVec2::ZERO {
            DVec3::Z
        } else {
            (-self.slope).extend(1.0).normalize()
        }
    }

    /// Turns and leans it after a step of `seconds`, in which its velocity has changed by `change`.
    pub fn update_facing(&mut self, locomotion: Locomotion, change: DVec3, seconds: f64) {
        let velocity = locomotion.free(self.velocity);
        let speed = velocity.length();
        if speed > 1e-9 {
            let wanted = velocity * (1.0 / speed);
            let max_turn = MAX_TURN * speed * seconds;
            self.heading = if wanted.distance_squared(self.heading) <= max_turn * max_turn {
                wanted
            } else {
                let aside = wanted.reject_from_normalized(self.heading);
                let aside = if aside.length_squared() > 1e-12 {
                    aside.normalize()
                } else {
                    left_of(self.heading)
                };
                (self.heading + aside * max_turn).normalize()
            };
        }
        let mut upright = self.ground_normal();
        if locomotion.is_banking {
            let left = left_of(self.heading);
            upright = (upright * EARTH_GRAVITY + left * (change.dot(left) / seconds)).normalize();
        }
        if upright != self.lean {
            self.lean = self
                .lean
                .lerp(upright, seconds / (seconds + LEANING_TIME))
                .normalize_or(upright);
        }
    }

    /// Interpolates between this state and the `next`.
    pub fn interpolate(&self, next: &Member, fraction: f64) -> Member {
        if fraction >= 1.0 {
            return *next;
        }
        Member {
            position: self.position + (next.position - self.position) * fraction,
            heading: self
                .heading
                .lerp(next.heading, fraction)
                .normalize_or(next.heading),
            lean: self.lean.lerp(next.lean, fraction).normalize_or(next.lean),
            ..*next
        }
    }

    /// Its placement, with +X forward and +Z along its lean.
    pub fn placement(&self, locomotion: Locomotion) -> Placement {
        let forward = if locomotion.is_flying {
            self.heading
        } else {
            let rise = -self.heading.dot(self.lean) / self.lean.z;
            self.heading.with_z(rise).normalize_or(self.heading)
        };
        let left = self.lean.cross(forward).normalize_or(DVec3::Y);
        // Adding 0 turns a negative zero into a positive one.
        Placement(DAffine3::from_cols(
            forward + 0.0,
            left + 0.0,
            forward.cross(left) + 0.0,
            self.position,
        ))
    }
}

/// The level unit vector to the left of a direction.
pub fn left_of(direction: DVec3) -> DVec3 {
    DVec3::Z.cross(direction).normalize_or(DVec3::Y)
}
