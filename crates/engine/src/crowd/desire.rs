//! The steering behaviours, which the language calls desires. Each asks for a velocity, or for
//! nothing.

use std::f64::consts::TAU;
use std::sync::Arc;

use diorama_geometry::Curve;
use glam::{DVec2, DVec3};

use super::collider::{Collider, MemberSphere};
use super::member::{Locomotion, Member, Traits, left_of};

/// How far to the side `wander(strength: 1)` aims at most, in radians.
const WANDER_ANGLE: f64 = 0.6;
/// How long a wanderer keeps to about one turn, in seconds.
const WANDER_TIME: f64 = 1.5;
/// How far ahead a member looks for obstacles, in multiples of its `response` time.
const LOOK_AHEAD: f64 = 3.0;

/// A steering behaviour, with its arguments evaluated.
#[derive(Clone, Debug)]
pub enum Desire {
    /// Go in a direction, at full speed.
    Head(DVec3),
    /// Turn smoothly and at random.
    Wander { strength: f64 },
    /// Go toward a point, at full speed.
    Seek(DVec3),
    /// Go away from a point, at full speed.
    Flee(DVec3),
    /// Circle round a point.
    MothSeek { target: DVec3, radius: f64 },
    /// Go toward a point, and slow down within `slowing` of it.
    Arrive { target: DVec3, slowing: f64 },
    /// Go toward where a moving point will be.
    Pursue(DVec3),
    /// Keep at an offset from a moving point.
    Shadow { target: DVec3, offset: DVec3 },
    /// Go along a curve, within `radius` of it.
    FollowCurve { curve: Arc<Curve>, radius: f64 },
    /// Keep at a height above the nearest surface.
    FollowSurface {
        colliders: Arc<[Collider]>,
        height: f64,
    },
    /// Steer round obstacles, and never enter them.
    Avoid(Arc<[Collider]>),
    /// Match the mean velocity of the neighbours.
    Align,
    /// Go toward the centre of the neighbours.
    Cohere,
    /// Go away from the neighbours within a distance, which is four radii unless it is given.
    Separate { within: Option<f64> },
    /// Stay at a distance from the nearest neighbours.
    KeepDistance(f64),
}

/// What a member remembers of a desire from one step to the next, with the number of the step.
#[derive(Clone, Copy, Debug, Default)]
pub enum DesireMemory {
    #[default]
    Blank,
    /// Where a moving target was.
    Target(u64, DVec3),
    /// How far `along` a curve the member was. The `length` tells one curve from another.
    Progress { step: u64, length: f64, along: f64 },
}

/// What all the members of a crowd share in one step.
#[derive(Clone, Copy, Debug)]
pub struct StepContext {
    pub locomotion: Locomotion,
    /// The number of the step, from 0.
    pub step: u64,
    /// The clock at the start of the step, in seconds.
    pub now: f64,
    /// The length of the step.
    pub seconds: f64,
    /// The seed from which each member's random numbers are hashed.
    pub seed: u64,
}

/// One member and what it perceives, from which its desires are evaluated.
pub struct Perception<'s> {
    pub member: &'s Member,
    pub traits: &'s Traits,
    pub context: &'s StepContext,
    pub members: &'s [Member],
    /// The indices in `members` of those in sight.
    pub neighbours: &'s [u32],
}

/// An obstacle that lies on a member's course.
#[derive(Clone, Copy)]
struct Threat {
    /// How near it is: 0 at the limit of the look-ahead, and 1 at contact.
    urgency: f64,
    /// The unit vector of the course.
    direction: DVec3,
    /// The obstacle's normal where the course meets it.
    outward: DVec3,
}

impl Desire {
    /// The distance within which neighbours matter to this desire, if any do.
    pub fn reach(&self) -> Option<f64> {
        match *self {
            Desire::Separate {
                within: Some(within),
            } => Some(within),
            Desire::Align | Desire::Cohere | Desire::Separate { .. } | Desire::KeepDistance(_) => {
                Some(f64::INFINITY)
            }
            _ => None,
        }
    }

    /// Whether it needs a [`DesireMemory`].
    pub fn has_memory(&self) -> bool {
        matches!(
            self,
            Desire::Pursue(_) | Desire::Shadow { .. } | Desire::FollowCurve { .. }
        )
    }
}

impl Perception<'_> {
    /// The velocity that a desire asks for. `avoid` is left to [`Perception::detour`], since it
    /// depends on the other desires.
    #[inline]
    pub fn wanted(&self, desire: &Desire, memory: &mut DesireMemory) -> Option<DVec3> {
        let Traits {
            speed,
            response,
            radius,
            ..
        } = *self.traits;
        match *desire {
            Desire::Head(direction) => self.at_full_speed(direction),
            Desire::Wander { strength } => Some(self.wander(strength)),
            Desire::Seek(target) => self.at_full_speed(self.vector_to(target)),
            Desire::Flee(target) => self
                .at_full_speed(-self.vector_to(target))
                .or_else(|| Some(self.own_direction() * speed)),
            Desire::MothSeek { target, radius } => Some(self.circle(target, radius)),
            Desire::Arrive { target, slowing } => {
                let direction = self.vector_to(target);
                let braking_distance = direction
                    .length()
                    .max(slowing)
                    .max(speed * self.context.seconds)
                    .max(1e-9);
                Some(direction * (speed / braking_distance))
            }
            Desire::Pursue(target) => {
                let seconds_away = self.vector_to(target).length() / speed;
                let lead = self.velocity_of(target, memory) * seconds_away;
                self.at_full_speed(self.vector_to(target + lead))
            }
            Desire::Shadow { target, offset } => {
                let catching_up = self.vector_to(target + offset) / (2.0 * response);
                let matching = self
                    .context
                    .locomotion
                    .free(self.velocity_of(target, memory));
                Some((matching + catching_up).clamp_length_max(speed))
            }
            Desire::FollowCurve { ref curve, radius } => self.follow_curve(curve, radius, memory),
            Desire::FollowSurface {
                ref colliders,
                height,
            } => self.follow_surface(colliders, height),
            Desire::Avoid(_) => None,
            Desire::Align => self.mean_velocity(),
            Desire::Cohere => {
                let offsets = self
                    .neighbours()
                    .map(|other| other.position - self.member.position);
                self.at_full_speed(offsets.sum())
            }
            Desire::Separate { within } => self.separate(within.unwrap_or(4.0 * radius)),
            Desire::KeepDistance(distance) => self.keep_distance(distance),
        }
    }

    /// The member's velocity, as if the ground were level.
    pub fn velocity(&self) -> DVec3 {
        self.context.locomotion.levelled(self.member.velocity)
    }

    fn neighbours(&self) -> impl Iterator<Item = &Member> {
        self.neighbours
            .iter()
            .map(|&rank| &self.members[rank as usize])
    }

    /// The vector to a point, as far as the member can follow it.
    fn vector_to(&self, target: DVec3) -> DVec3 {
        self.context.locomotion.free(target - self.member.position)
    }

    /// The velocity at top speed along a direction, unless the member cannot follow that.
    fn at_full_speed(&self, direction: DVec3) -> Option<DVec3> {
        self.context
            .locomotion
            .free(direction)
            .try_normalize()
            .map(|direction| direction * self.traits.speed)
    }

    /// A random number from 0 up to 1. It is a hash of the member and these keys, so it does not
    /// depend on the order in which members are steered.
    fn random(&self, purpose: u64, key: u64) -> f64 {
        let mix = |hash: u64, word: u64| {
            let word = (hash ^ word)
                .wrapping_add(0x9e37_79b9_7f4a_7c15)
                .wrapping_mul(0xbf58_476d_1ce4_e5b9);
            (word ^ word >> 29)
                .wrapping_mul(0x94d0_49bb_1331_11eb)
                .rotate_left(32)
        };
        let hash = [self.member.index.into(), purpose, key]
            .into_iter()
            .fold(self.context.seed, mix);
        (hash >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// A level unit vector of this member's own, for where all directions are as good.
    fn own_direction(&self) -> DVec3 {
        DVec2::from_angle(TAU * self.random(0, 0)).extend(0.0)
    }

    /// Value noise from −1 to 1, which smoothstep makes smooth in time.
    fn noise(&self, purpose: u64) -> f64 {
        let time = self.context.now / WANDER_TIME + self.random(purpose, u64::MAX);
        let key = time as u64;
        let fraction = time - (time as u64) as f64;
        let from = self.random(purpose, key);
        let to = self.random(purpose, key + 1);
        2.0 * (from + (to - from) * fraction * fraction * (3.0 - 2.0 * fraction)) - 1.0
    }

    /// The velocity at top speed, turned from the current one by smooth noise.
    fn wander(&self, strength: f64) -> DVec3 {
        let max_angle = (strength * WANDER_ANGLE).min(TAU / 4.0);
        let direction = self
            .velocity()
            .try_normalize()
            .unwrap_or_else(|| self.own_direction());
        let level = direction
            .truncate()
            .try_normalize()
            .unwrap_or_else(|| self.own_direction().truncate());
        let level = DVec2::from_angle(max_angle * self.noise(1)).rotate(level);
        // A flyer is drawn back to level flight, or it would in time go straight up.
        let rise = if self.context.locomotion.is_flying {
            (direction.z + max_angle * self.noise(2)) / 2.0
        } else {
            0.0
        };
        level.extend(rise).normalize() * self.traits.speed
    }

    /// The velocity that brings the member onto a level circle, and round it.
    fn circle(&self, target: DVec3, radius: f64) -> DVec3 {
        let Traits {
            speed,
            response,
            acceleration,
            ..
        } = *self.traits;
        let direction = self.vector_to(target);
        let velocity = self.velocity();
        let inward = direction.with_z(0.0).normalize_or(-self.member.heading);
        let distance = direction.truncate().length();
        let anticlockwise = -left_of(inward);
        let round = if anticlockwise.dot(velocity) < -1e-9 {
            -anticlockwise
        } else {
            anticlockwise
        };
        let correction = (inward * (distance - radius) + DVec3::Z * direction.z) / (2.0 * response);
        let cruise = speed.min((0.8 * acceleration * radius).sqrt());
        // It responds late, so it aims inside the circle by what the turn needs.
        let turning = round.dot(velocity) * round.dot(velocity) / distance.max(radius).max(1e-3);
        (round * cruise + correction).clamp_length_max(speed) + inward * turning * response
    }

    /// The velocity of a target, from where it was a step ago. It is zero until that is known.
    fn velocity_of(&self, target: DVec3, memory: &mut DesireMemory) -> DVec3 {
        match std::mem::replace(memory, DesireMemory::Target(self.context.step, target)) {
            DesireMemory::Target(step, last) if step + 1 == self.context.step => {
                (target - last) / self.context.seconds
            }
            _ => DVec3::ZERO,
        }
    }

    /// The velocity along a curve and back toward it. There is none past the end of an open one.
    fn follow_curve(&self, curve: &Curve, radius: f64, memory: &mut DesireMemory) -> Option<DVec3> {
        let StepContext {
            locomotion,
            step,
            seconds,
            ..
        } = *self.context;
        let length = curve.length();
        let Traits {
            speed, response, ..
        } = *self.traits;
        let pace = self.velocity().length();
        // It looks only a little ahead of where it was, so it keeps to its branch where the curve
        // crosses itself.
        let stretch = match *memory {
            DesireMemory::Progress {
                step: last,
                length: known,
                along,
            } if last + 1 == step && known == length => {
                along..along + (pace * (1.5 * response + 2.0 * seconds)).max(1e-3)
            }
            _ => 0.0..length,
        };
        let along = curve.nearest(self.member.position, stretch, locomotion.free(DVec3::ONE));
        *memory = DesireMemory::Progress {
            step,
            length,
            along,
        };
        if along >= length && !curve.is_closed() {
            return None;
        }
        let direction = self.vector_to(curve.at_distance(along).position);
        // The pull starts half way out, so that it holds a member inside.
        let correction =
            direction.normalize_or_zero() * (direction.length() - radius / 2.0).max(0.0);
        let ahead = locomotion
            .free(curve.at_distance(along + pace * response).direction)
            .normalize_or_zero();
        self.at_full_speed(ahead * speed + correction / response)
    }

    /// The current velocity, with its part along the nearest normal set to reach `height`.
    fn follow_surface(&self, colliders: &[Collider], height: f64) -> Option<DVec3> {
        let gaps = colliders
            .iter()
            .filter_map(|collider| collider.gap(self.member.position));
        let gap = gaps.min_by(|one, other| one.distance.total_cmp(&other.distance))?;
        let Traits {
            speed, response, ..
        } = *self.traits;
        let velocity = self.velocity();
        let rising = velocity.dot(gap.outward);
        // Against its own rise too, so that it does not overshoot.
        let wanted = ((height - gap.distance) / response - rising).clamp(-speed, speed);
        Some(
            self.context
                .locomotion
                .free(velocity + gap.outward * (wanted - rising)),
        )
    }

    fn mean_velocity(&self) -> Option<DVec3> {
        let sum: DVec3 = self.neighbours().map(|other| other.velocity).sum();
        (!self.neighbours.is_empty()).then(|| {
            self.context
                .locomotion
                .levelled(sum / self.neighbours.len() as f64)
        })
    }

    /// The velocity away from the neighbours. The nearer one is, the more it counts.
    fn separate(&self, within: f64) -> Option<DVec3> {
        let mut away = DVec3::ZERO;
        let mut is_on_another = false;
        for other in self.neighbours() {
            let offset = self.member.position - other.position;
            let squared = offset.length_squared();
            if squared < within * within {
                is_on_another |= squared < 1e-18;
                away += offset * (1.0 / squared.max(1e-18));
            }
        }
        if is_on_another {
            Some(self.own_direction() * self.traits.speed)
        } else {
            self.at_full_speed(away)
        }
    }

    /// The velocity away from the neighbours that are too near, or else toward the nearest, on top
    /// of their own.
    fn keep_distance(&self, distance: f64) -> Option<DVec3> {
        let gap = |other: &Member| other.position.distance(self.member.position);
        let nearest = self
            .neighbours()
            .min_by(|one, other| gap(one).total_cmp(&gap(other)))?;
        let mut wanted = DVec3::ZERO;
        let mut count = 0.0;
        let counts = |other: &&Member| gap(other) < distance || other.index == nearest.index;
        for other in self.neighbours().filter(counts) {
            let away = (-self.vector_to(other.position))
                .try_normalize()
                .unwrap_or_else(|| self.own_direction());
            wanted +=
                other.velocity + away * (distance - gap(other)) / (2.0 * self.traits.response);
            count += 1.0;
        }
        let mean = self.context.locomotion.free(wanted / count);
        Some(mean.clamp_length_max(self.traits.speed))
    }

    /// The velocity that leads round an obstacle, if one lies where the member is going or where
    /// its other desires (`intent`) would take it. Also returns how closely `intent` is blocked,
    /// from 0 to 1.
    pub fn detour(&self, colliders: &[Collider], intent: DVec3) -> Option<(DVec3, f64)> {
        let Traits {
            radius, response, ..
        } = *self.traits;
        let velocity = self.velocity();
        let sphere = MemberSphere::new(radius, self.context.locomotion.is_flying);
        let margin = (radius / 4.0).max(0.02);
        let [current, intended] = [velocity, intent].map(|course| {
            let direction = course.try_normalize()?;
            let reach = course.length() * LOOK_AHEAD * response;
            let hits = colliders.iter().filter_map(|collider| {
                sphere.cast(collider, self.member.position, direction, reach, margin)
            });
            let (distance, outward) = hits.min_by(|one, other| one.0.total_cmp(&other.0))?;
            let urgency = 1.0 - (distance * distance / (reach * reach)).min(1.0);
            Some(Threat {
                urgency,
                direction,
                outward,
            })
        });
        let threats = current.into_iter().chain(intended);
        let Threat {
            urgency,
            direction,
            outward,
        } = threats.max_by(|one, other| one.urgency.total_cmp(&other.urgency))?;
        // It keeps to the side that it has taken, and so gets round a long wall.
        let sides = [velocity, direction].map(|course| course.reject_from_normalized(outward));
        let aside = sides
            .into_iter()
            .find(|side| side.length() > 1e-6)
            .map_or(left_of(-outward), DVec3::normalize);
        let pace = velocity.length().max(intent.length());
        let detour = direction.lerp(aside, urgency).normalize_or(aside) * pace;
        let blocked = intended.map_or(0.0, |threat| threat.urgency);
        Some((detour, blocked))
    }
}
