//! What each desire wants: a velocity, or nothing.

use std::f64::consts::TAU;
use std::sync::Arc;

use diorama_geometry::Curve;
use glam::{DVec2, DVec3};

use super::member::{Gait, Member, Traits, left_of};
use super::solid::{Ball, Solid};

/// How far to the side `wander(strength: 1)` aims at most, in radians.
const WANDER_ANGLE: f64 = 0.6;
/// How long a wanderer keeps to about one turn, in seconds.
const WANDER_TIME: f64 = 1.5;
/// How far ahead a member looks for obstacles, in its `response` times.
const FORESIGHT: f64 = 3.0;

#[derive(Clone, Debug)]
pub enum Desire {
    Head(DVec3),
    Wander {
        strength: f64,
    },
    Seek(DVec3),
    Flee(DVec3),
    MothSeek {
        target: DVec3,
        radius: f64,
    },
    Arrive {
        target: DVec3,
        slowing: f64,
    },
    Pursue(DVec3),
    Shadow {
        target: DVec3,
        offset: DVec3,
    },
    FollowCurve {
        curve: Arc<Curve>,
        radius: f64,
    },
    FollowSurface {
        solids: Arc<[Solid]>,
        height: f64,
    },
    Avoid(Arc<[Solid]>),
    Align,
    Cohere,
    /// With no distance, four radii.
    Separate {
        within: Option<f64>,
    },
    KeepDistance(f64),
}

/// What a member keeps of a desire from one step to the next, with the number of the step.
#[derive(Clone, Copy, Debug, Default)]
pub enum Memory {
    #[default]
    Blank,
    Target(u64, DVec3),
    /// The length tells one curve from another.
    Progress {
        step: u64,
        length: f64,
        along: f64,
    },
}

/// What holds for all members in one step.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub gait: Gait,
    /// Steps are counted from 0.
    pub step: u64,
    /// The clock at its start, and how long it lasts.
    pub now: f64,
    pub seconds: f64,
    /// From which each member has its own chance.
    pub seed: u64,
}

/// A member, and what it knows.
pub struct Senses<'s> {
    pub member: &'s Member,
    pub traits: &'s Traits,
    pub moment: &'s Moment,
    pub members: &'s [Member],
    /// The places in `members` of those in sight.
    pub neighbours: &'s [u32],
}

impl Desire {
    /// How far off the neighbours can be that matter to it, if any do.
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

    pub fn has_memory(&self) -> bool {
        matches!(
            self,
            Desire::Pursue(_) | Desire::Shadow { .. } | Desire::FollowCurve { .. }
        )
    }
}

impl Senses<'_> {
    /// `avoid` is left to [`Senses::way_round`], since it depends on the others.
    #[inline]
    pub fn wanted(&self, desire: &Desire, memory: &mut Memory) -> Option<DVec3> {
        let Traits {
            speed,
            response,
            radius,
            ..
        } = *self.traits;
        match *desire {
            Desire::Head(direction) => self.at_full_speed(direction),
            Desire::Wander { strength } => Some(self.wander(strength)),
            Desire::Seek(target) => self.at_full_speed(self.way_to(target)),
            Desire::Flee(target) => self
                .at_full_speed(-self.way_to(target))
                .or_else(|| Some(self.own_way() * speed)),
            Desire::MothSeek { target, radius } => Some(self.circle(target, radius)),
            Desire::Arrive { target, slowing } => {
                let way = self.way_to(target);
                Some(
                    way * (speed
                        / way
                            .length()
                            .max(slowing)
                            .max(speed * self.moment.seconds)
                            .max(1e-9)),
                )
            }
            Desire::Pursue(target) => {
                let lead =
                    self.velocity_of(target, memory) * (self.way_to(target).length() / speed);
                self.at_full_speed(self.way_to(target + lead))
            }
            Desire::Shadow { target, offset } => {
                let catching_up = self.way_to(target + offset) / (2.0 * response);
                Some(
                    (self.moment.gait.free(self.velocity_of(target, memory)) + catching_up)
                        .clamp_length_max(speed),
                )
            }
            Desire::FollowCurve { ref curve, radius } => self.follow_curve(curve, radius, memory),
            Desire::FollowSurface { ref solids, height } => self.follow_surface(solids, height),
            Desire::Avoid(_) => None,
            Desire::Align => self.mean_velocity(),
            Desire::Cohere => self.at_full_speed(
                self.neighbours()
                    .map(|other| other.position - self.member.position)
                    .sum(),
            ),
            Desire::Separate { within } => self.separate(within.unwrap_or(4.0 * radius)),
            Desire::KeepDistance(distance) => self.keep_distance(distance),
        }
    }

    pub fn velocity(&self) -> DVec3 {
        self.moment.gait.levelled(self.member.velocity)
    }

    fn neighbours(&self) -> impl Iterator<Item = &Member> {
        self.neighbours
            .iter()
            .map(|&place| &self.members[place as usize])
    }

    fn way_to(&self, target: DVec3) -> DVec3 {
        self.moment.gait.free(target - self.member.position)
    }

    fn at_full_speed(&self, direction: DVec3) -> Option<DVec3> {
        self.moment
            .gait
            .free(direction)
            .try_normalize()
            .map(|direction| direction * self.traits.speed)
    }

    /// From 0 up to 1, and always the same for this member and these keys.
    fn luck(&self, purpose: u64, key: u64) -> f64 {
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
            .fold(self.moment.seed, mix);
        (hash >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// A level unit vector, for where all ways are as good.
    fn own_way(&self) -> DVec3 {
        DVec2::from_angle(TAU * self.luck(0, 0)).extend(0.0)
    }

    /// Smooth in time, from −1 to 1.
    fn whim(&self, purpose: u64) -> f64 {
        let time = self.moment.now / WANDER_TIME + self.luck(purpose, u64::MAX);
        let key = time as u64;
        let share = time - (time as u64) as f64;
        let from = self.luck(purpose, key);
        let to = self.luck(purpose, key + 1);
        2.0 * (from + (to - from) * share * share * (3.0 - 2.0 * share)) - 1.0
    }

    fn wander(&self, strength: f64) -> DVec3 {
        let most = (strength * WANDER_ANGLE).min(TAU / 4.0);
        let way = self
            .velocity()
            .try_normalize()
            .unwrap_or_else(|| self.own_way());
        let level = way
            .truncate()
            .try_normalize()
            .unwrap_or_else(|| self.own_way().truncate());
        let level = DVec2::from_angle(most * self.whim(1)).rotate(level);
        // A flyer is drawn back to level flight, or it would in time go straight up.
        let rise = if self.moment.gait.is_flying {
            (way.z + most * self.whim(2)) / 2.0
        } else {
            0.0
        };
        level.extend(rise).normalize() * self.traits.speed
    }

    fn circle(&self, target: DVec3, radius: f64) -> DVec3 {
        let Traits {
            speed,
            response,
            acceleration,
            ..
        } = *self.traits;
        let way = self.way_to(target);
        let velocity = self.velocity();
        let inward = way.with_z(0.0).normalize_or(-self.member.heading);
        let distance = way.truncate().length();
        let anticlockwise = -left_of(inward);
        let round = if anticlockwise.dot(velocity) < -1e-9 {
            -anticlockwise
        } else {
            anticlockwise
        };
        let astray = (inward * (distance - radius) + DVec3::Z * way.z) / (2.0 * response);
        let cruise = speed.min((0.8 * acceleration * radius).sqrt());
        // It answers late, so it aims inside the circle by what the turn needs.
        let turning = round.dot(velocity) * round.dot(velocity) / distance.max(radius).max(1e-3);
        (round * cruise + astray).clamp_length_max(speed) + inward * turning * response
    }

    /// By where the target was a step ago; until that is known, it stands.
    fn velocity_of(&self, target: DVec3, memory: &mut Memory) -> DVec3 {
        match std::mem::replace(memory, Memory::Target(self.moment.step, target)) {
            Memory::Target(step, last) if step + 1 == self.moment.step => {
                (target - last) / self.moment.seconds
            }
            _ => DVec3::ZERO,
        }
    }

    fn follow_curve(&self, curve: &Curve, radius: f64, memory: &mut Memory) -> Option<DVec3> {
        let Moment {
            gait,
            step,
            seconds,
            ..
        } = *self.moment;
        let length = curve.length();
        let Traits {
            speed, response, ..
        } = *self.traits;
        let pace = self.velocity().length();
        // It looks only a little ahead of where it was, so it keeps to its branch where the curve crosses itself.
        let stretch = match *memory {
            Memory::Progress {
                step: last,
                length: known,
                along,
            } if last + 1 == step && known == length => {
                along..along + (pace * (1.5 * response + 2.0 * seconds)).max(1e-3)
            }
            _ => 0.0..length,
        };
        let along = curve.nearest(self.member.position, stretch, gait.free(DVec3::ONE));
        *memory = Memory::Progress {
            step,
            length,
            along,
        };
        if along >= length && !curve.is_closed() {
            return None;
        }
        let way = self.way_to(curve.at_distance(along).position);
        // The pull starts half way out, so that it holds a member inside.
        let astray = way.normalize_or_zero() * (way.length() - radius / 2.0).max(0.0);
        let ahead = gait
            .free(curve.at_distance(along + pace * response).direction)
            .normalize_or_zero();
        self.at_full_speed(ahead * speed + astray / response)
    }

    fn follow_surface(&self, solids: &[Solid], height: f64) -> Option<DVec3> {
        let gaps = solids
            .iter()
            .filter_map(|solid| solid.gap(self.member.position));
        let gap = gaps.min_by(|one, other| one.distance.total_cmp(&other.distance))?;
        let Traits {
            speed, response, ..
        } = *self.traits;
        let velocity = self.velocity();
        let rising = velocity.dot(gap.outward);
        // Against its own rise too, so that it does not overshoot.
        let wanted = ((height - gap.distance) / response - rising).clamp(-speed, speed);
        Some(
            self.moment
                .gait
                .free(velocity + gap.outward * (wanted - rising)),
        )
    }

    fn mean_velocity(&self) -> Option<DVec3> {
        let sum: DVec3 = self.neighbours().map(|other| other.velocity).sum();
        (!self.neighbours.is_empty()).then(|| {
            self.moment
                .gait
                .levelled(sum / self.neighbours.len() as f64)
        })
    }

    /// The nearer a neighbour, the more it counts.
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
            Some(self.own_way() * self.traits.speed)
        } else {
            self.at_full_speed(away)
        }
    }

    /// Away from those that are too near, or else toward the nearest, at a pace beside theirs.
    fn keep_distance(&self, distance: f64) -> Option<DVec3> {
        let gap = |other: &Member| other.position.distance(self.member.position);
        let nearest = self
            .neighbours()
            .min_by(|one, other| gap(one).total_cmp(&gap(other)))?;
        let mut wanted = DVec3::ZERO;
        let mut count = 0.0;
        for other in self
            .neighbours()
            .filter(|other| gap(other) < distance || other.index == nearest.index)
        {
            let away = (-self.way_to(other.position))
                .try_normalize()
                .unwrap_or_else(|| self.own_way());
            wanted +=
                other.velocity + away * (distance - gap(other)) / (2.0 * self.traits.response);
            count += 1.0;
        }
        Some(
            self.moment
                .gait
                .free(wanted / count)
                .clamp_length_max(self.traits.speed),
        )
    }

    /// Where to go if an obstacle lies where the member is going, or where its other desires would take it. Also gives
    /// how closely those are blocked, from 0 to 1.
    pub fn way_round(&self, solids: &[Solid], intent: DVec3) -> Option<(DVec3, f64)> {
        let Traits {
            radius, response, ..
        } = *self.traits;
        let velocity = self.velocity();
        let ball = Ball::new(radius, self.moment.gait.is_flying);
        let margin = (radius / 4.0).max(0.02);
        let [going, meant] = [velocity, intent].map(|course| {
            let way = course.try_normalize()?;
            let reach = course.length() * FORESIGHT * response;
            let hits = solids
                .iter()
                .filter_map(|solid| ball.cast(solid, self.member.position, way, reach, margin));
            let (gone, outward) = hits.min_by(|one, other| one.0.total_cmp(&other.0))?;
            Some((1.0 - (gone * gone / (reach * reach)).min(1.0), way, outward))
        });
        let (urgency, way, outward) = going
            .into_iter()
            .chain(meant)
            .max_by(|one, other| one.0.total_cmp(&other.0))?;
        // It keeps to the side that it has taken, and so gets round a long wall.
        let sides = [velocity, way].map(|course| course.reject_from_normalized(outward));
        let aside = sides
            .into_iter()
            .find(|side| side.length() > 1e-6)
            .map_or(left_of(-outward), DVec3::normalize);
        let pace = velocity.length().max(intent.length());
        Some((
            way.lerp(aside, urgency).normalize_or(aside) * pace,
            meant.map_or(0.0, |(urgency, ..)| urgency),
        ))
    }
}
