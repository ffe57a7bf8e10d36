//! One member: where it is, what it can do, and how it faces.

use diorama_geometry::Placement;
use diorama_ir::EARTH_GRAVITY;
use glam::{DAffine3, DVec2, DVec3};

/// How long a member takes to lean into a turn or a slope, in seconds.
const LEANING_TIME: f64 = 0.15;
/// How sharply a member can face about, in radians for each metre that it goes. So one that all but stands does not spin.
const MAX_TURN: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    pub position: DVec3,
    pub velocity: DVec3,
    /// A unit vector, which is level unless it flies.
    pub heading: DVec3,
    /// The unit vector that its +Z leans to.
    pub lean: DVec3,
    /// How the ground under it rises along X and Y.
    pub slope: DVec2,
    /// Its place in the crowd's `at`.
    pub index: u32,
}

/// In SI.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traits {
    pub speed: f64,
    pub min_speed: f64,
    pub acceleration: f64,
    pub response: f64,
    pub radius: f64,
    pub sight: f64,
    /// The cosine of half its field of view.
    pub view: f64,
}

/// How the members of a crowd get about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gait {
    pub is_flying: bool,
    pub is_banking: bool,
}

impl Gait {
    /// The part of a vector that a member can follow.
    pub fn free(self, vector: DVec3) -> DVec3 {
        if self.is_flying {
            vector
        } else {
            vector.with_z(0.0)
        }
    }

    /// A velocity along the ground, as if the ground were level.
    pub fn levelled(self, velocity: DVec3) -> DVec3 {
        match self.is_flying || velocity.z == 0.0 {
            true => velocity,
            false => velocity.with_z(0.0).normalize_or_zero() * velocity.length(),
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

    /// A level velocity, as it is on the ground under the member.
    pub fn along_ground(&self, level: DVec3) -> DVec3 {
        match self.slope == DVec2::ZERO {
            true => level,
            false => {
                level
                    .with_z(self.slope.dot(level.truncate()))
                    .normalize_or_zero()
                    * level.length()
            }
        }
    }

    pub fn ground_normal(&self) -> DVec3 {
        if self.slope == DVec2::ZERO {
            DVec3::Z
        } else {
            (-self.slope).extend(1.0).normalize()
        }
    }

    /// Turns and leans it after a step of `seconds`, in which its velocity has changed by `change`.
    pub fn face_on(&mut self, gait: Gait, change: DVec3, seconds: f64) {
        let velocity = gait.free(self.velocity);
        let speed = velocity.length();
        if speed > 1e-9 {
            let wanted = velocity * (1.0 / speed);
            let most = MAX_TURN * speed * seconds;
            self.heading = if wanted.distance_squared(self.heading) <= most * most {
                wanted
            } else {
                let aside = wanted.reject_from_normalized(self.heading);
                let aside = if aside.length_squared() > 1e-12 {
                    aside.normalize()
                } else {
                    left_of(self.heading)
                };
                (self.heading + aside * most).normalize()
            };
        }
        let mut upright = self.ground_normal();
        if gait.is_banking {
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

    /// A share of the way through its step to `next`.
    pub fn toward(&self, next: &Member, share: f64) -> Member {
        if share >= 1.0 {
            return *next;
        }
        Member {
            position: self.position + (next.position - self.position) * share,
            heading: self
                .heading
                .lerp(next.heading, share)
                .normalize_or(next.heading),
            lean: self.lean.lerp(next.lean, share).normalize_or(next.lean),
            ..*next
        }
    }

    pub fn placement(&self, gait: Gait) -> Placement {
        let forward = match gait.is_flying {
            true => self.heading,
            false => self
                .heading
                .with_z(-self.heading.dot(self.lean) / self.lean.z)
                .normalize_or(self.heading),
        };
        let left = self.lean.cross(forward).normalize_or(DVec3::Y);
        Placement(DAffine3::from_cols(
            forward + 0.0,
            left + 0.0,
            forward.cross(left) + 0.0,
            self.position,
        ))
    }
}

/// A level unit vector.
pub fn left_of(direction: DVec3) -> DVec3 {
    DVec3::Z.cross(direction).normalize_or(DVec3::Y)
}
