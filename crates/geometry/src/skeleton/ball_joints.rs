//! Inverse kinematics for a chain with ball joints. Two bones follow the law of cosines, and more
//! are solved by FABRIK (forward and backward reaching inverse kinematics), which needs no
//! Jacobian.
//!
//! FABRIK alone cannot leave a straight line, crawls near full stretch, and buckles where it likes.
//! So it starts from the shape at rest, straightened or curled up until it spans the distance. That
//! start changes smoothly with the target, and so does the result.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat3, DQuat, DVec2, DVec3};
use serde::Serialize;

use super::{Goal, RateLimit, SWING_RATE, arc_between};
use crate::turn_toward;

/// The number of shapes that are sampled between the one at rest and each extreme.
const CURL_SAMPLES: u32 = 48;
/// The most iterations of FABRIK.
const MAX_PASSES: u32 = 200;
/// The distance, as a fraction of the chain's length, within which a tip has reached its target.
const TOLERANCE: f64 = 1e-10;

/// A chain of bones with ball joints. Its own axes are X from the root to the tip, and Y toward
/// where it bends.
#[derive(Clone, Debug, Serialize)]
pub struct BallChain {
    lengths: Vec<f64>,
    /// The least distance from the root to the tip. It is 0 unless one bone is longer than all the
    /// others together.
    nearest: f64,
    /// The greatest distance from the root to the tip: the chain's length.
    farthest: f64,
    at_rest: Bearing,
    /// For each bone at rest, its angle from X toward Y, and its angle out of that plane.
    rest: Vec<DVec2>,
    /// For each bone, its angle from X toward Y when the tip is nearest to the root.
    folded: Vec<f64>,
    /// A lookup table from [`BallChain::slack`] to curl, by rising slack. A curl of −1 is straight,
    /// 0 at rest and 1 folded.
    curls: Vec<(f64, f64)>,
}

/// The orientation of a chain as a whole: two unit vectors at right angles.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bearing {
    /// The direction from the root to the tip.
    aim: DVec3,
    /// The direction in which the chain bends.
    bend: DVec3,
}

impl Bearing {
    /// The rotation that takes X to `aim` and Y to `bend`.
    fn turn(self) -> DQuat {
        DQuat::from_mat3(&DMat3::from_cols(
            self.aim,
            self.bend,
            self.aim.cross(self.bend),
        ))
        .normalize()
    }

    /// This bearing, rotated to a new aim by the shortest arc.
    fn aimed(self, aim: DVec3) -> Bearing {
        let bend = DQuat::from_scaled_axis(arc_between(self.aim, aim, self.bend)) * self.bend;
        Bearing {
            aim,
            bend: perpendicular_part(aim, bend).unwrap_or_else(|| aim.any_orthonormal_vector()),
        }
    }
}

/// The direction of what a vector has at right angles to `aim`, unless it lies in line.
fn perpendicular_part(aim: DVec3, vector: DVec3) -> Option<DVec3> {
    let part = vector.reject_from_normalized(aim);
    if part.length() > 1e-7 * vector.length() {
        // Rejected a second time, to remove what rounding left along `aim`.
        part.reject_from_normalized(aim).try_normalize()
    } else {
        None
    }
}

/// The unit vector with an azimuth (`x`) and an elevation (`y`).
fn direction(angles: DVec2) -> DVec3 {
    let level = DVec2::from_angle(angles.x);
    let rise = DVec2::from_angle(angles.y);
    (level * rise.x).extend(rise.y)
}

impl BallChain {
    pub fn new(bones: &[DVec3]) -> BallChain {
        let lengths: Vec<f64> = bones.iter().map(|bone| bone.length()).collect();
        let farthest = lengths.iter().sum::<f64>();
        let longest = lengths.iter().copied().fold(0.0, f64::max);
        let gap = 2.0 * longest - farthest;
        let nearest = if gap > 1e-9 * farthest { gap } else { 0.0 };
        let span: DVec3 = bones.iter().sum();
        let aim = if span.length() > 1e-9 * farthest {
            span.normalize()
        } else {
            turn_toward(bones[0]) * DVec3::NEG_Y
        };
        let mut joint = DVec3::ZERO;
        let mut bulge = turn_toward(aim) * DVec3::Z * 1e-6 * farthest;
        for bone in bones {
            joint += bone.reject_from_normalized(aim);
            if joint.length() > bulge.length() {
                bulge = joint;
            }
        }
        let at_rest = Bearing {
            aim,
            bend: bulge.normalize(),
        };
        let inward = at_rest.turn().conjugate();
        let mut before = 0.0;
        let angles = |bone: &DVec3| {
            let bone = inward * *bone;
            // A bone that points straight back counts as curled, which goes clockwise.
            before +=
                (libm::atan2(bone.y, bone.x) - before + PI + 1e-9).rem_euclid(TAU) - PI - 1e-9;
            DVec2::new(before, libm::atan2(bone.z, bone.truncate().length()))
        };
        let rest = bones.iter().map(angles).collect();
        let folded = folded(&lengths, longest);
        let mut chain = BallChain {
            lengths,
            nearest,
            farthest,
            at_rest,
            rest,
            folded,
            curls: Vec::new(),
        };
        if bones.len() > 2 {
            let straighter = chain.sample_curls(-1.0, 0.0).into_iter().rev();
            chain.curls = straighter
                .chain(chain.sample_curls(1.0, FRAC_PI_2).into_iter().skip(1))
                .collect();
        }
        chain
    }

    /// The rows of the lookup table from rest to one extreme. Shapes that come no nearer to that
    /// extreme are left out, and FABRIK makes up for them.
    fn sample_curls(&self, last_curl: f64, last_slack: f64) -> Vec<(f64, f64)> {
        let slack_at = |curl| self.slack(self.span(curl).length());
        let first = slack_at(0.0);
        let mut curls = Vec::new();
        let mut gained = 0.0;
        curls.push((first, 0.0));
        for sample in 1..CURL_SAMPLES {
            let curl = last_curl * f64::from(sample) / f64::from(CURL_SAMPLES);
            let slack = slack_at(curl);
            let least = 0.1 / f64::from(CURL_SAMPLES);
            let gain = (slack - first) / (last_slack - first);
            if gain > gained + least && gain < 1.0 - least {
                gained = gain;
                curls.push((slack, curl));
            }
        }
        curls.push((last_slack, last_curl));
        curls
    }

    /// A measure of the distance from root to tip: 0 at full stretch, and a quarter turn when
    /// folded. Unlike the distance, it changes about evenly with the joint angles.
    fn slack(&self, distance: f64) -> f64 {
        libm::atan2(
            (self.farthest - distance).max(0.0).sqrt(),
            (distance - self.nearest).max(0.0).sqrt(),
        )
    }

    /// The curl that gives a slack, interpolated in the lookup table.
    fn curl(&self, slack: f64) -> f64 {
        let next = self
            .curls
            .partition_point(|(known, _)| *known < slack)
            .clamp(1, self.curls.len() - 1);
        let (low, from) = self.curls[next - 1];
        let (high, to) = self.curls[next];
        from + (to - from) * ((slack - low) / (high - low).max(1e-12)).clamp(0.0, 1.0)
    }

    /// The direction of each bone at a curl.
    fn shape(&self, curl: f64) -> impl Iterator<Item = DVec3> {
        self.rest
            .iter()
            .zip(&self.folded)
            .map(move |(rest, &folded)| {
                let extreme = if curl < 0.0 {
                    DVec2::ZERO
                } else {
                    DVec2::new(folded, 0.0)
                };
                direction(rest.lerp(extreme, curl.abs()))
            })
    }

    /// The vector from the root to the tip at a curl.
    fn span(&self, curl: f64) -> DVec3 {
        self.shape(curl)
            .zip(&self.lengths)
            .map(|(direction, length)| direction * *length)
            .sum()
    }

    /// The bearing for a goal, and the rotation of each bone from where it is at rest.
    pub fn reach(
        &self,
        goal: Goal,
        last: Option<Bearing>,
        limit: RateLimit,
    ) -> (Bearing, impl Iterator<Item = DQuat>) {
        let bearing = self.bearing(goal, last.unwrap_or(self.at_rest), limit);
        let outward = bearing.turn();
        let inward = self.at_rest.turn().conjugate();
        let distance = goal.target.length().clamp(self.nearest, self.farthest);
        let directions = match self.lengths[..] {
            [_] => vec![DVec3::X],
            [upper, lower] => self.two_bone_directions(upper, lower, distance),
            _ if distance == self.farthest => vec![DVec3::X; self.lengths.len()],
            _ if self.nearest > 0.0 => {
                self.fabrik(self.initial_guess(distance), DVec3::X * distance)
            }
            _ => self.fabrik(
                self.initial_guess(distance),
                outward.conjugate() * goal.target,
            ),
        };
        let turn = move |(now, rest): (DVec3, &DVec2)| {
            outward * turn_toward(now) * turn_toward(direction(*rest)).conjugate() * inward
        };
        (bearing, directions.into_iter().zip(&self.rest).map(turn))
    }

    /// The directions of two bones whose tip is at `distance` on X, by the law of cosines.
    fn two_bone_directions(&self, upper: f64, lower: f64, distance: f64) -> Vec<DVec3> {
        let along = if self.nearest == 0.0 {
            distance / 2.0
        } else {
            (distance + (upper - lower) * (upper + lower) / distance.max(TOLERANCE * upper)) / 2.0
        };
        let is_straight = distance == self.farthest || (distance == self.nearest && distance > 0.0);
        let out = if is_straight {
            0.0
        } else {
            ((upper - along) * (upper + along)).max(0.0).sqrt()
        };
        let elbow = DVec3::new(along, out, 0.0);
        vec![
            elbow.normalize_or(DVec3::Y),
            (DVec3::X * distance - elbow).normalize_or(DVec3::NEG_Y),
        ]
    }

    /// The bearing that aims at the target and bends toward the pole, as far as the chain may
    /// rotate from `last`.
    fn bearing(&self, goal: Goal, last: Bearing, limit: RateLimit) -> Bearing {
        let mut aim = if goal.target.length() > 1e-9 * self.farthest {
            goal.target.normalize()
        } else {
            last.aim
        };
        // A target that passes the root turns the aim over. It may take as long as the target needs
        // to cross this zone.
        let zone = if self.nearest == 0.0 && self.lengths.len() > 2 {
            self.farthest / 3.0
        } else {
            self.nearest
        };
        if zone > 0.0 && !limit.is_jump() {
            let max_angle =
                (SWING_RATE * limit.seconds).max(PI * limit.moved * self.farthest / 2.0 / zone);
            let arc = arc_between(last.aim, aim, last.bend);
            if arc.length() > max_angle + 1e-9 {
                aim = (DQuat::from_scaled_axis(arc.clamp_length_max(max_angle)) * last.aim)
                    .normalize();
            }
        }
        let kept = perpendicular_part(aim, last.bend).unwrap_or_else(|| last.aimed(aim).bend);
        // A target that passes close by the root, on the side of the elbow, is missed by a little
        // and does not throw it.
        let bend_jump = arc_between(last.bend, kept, last.aim);
        let share = limit.share(bend_jump.length(), 2.5);
        if zone == 0.0 && share < 1.0 {
            let bend = (DQuat::from_scaled_axis(bend_jump * share) * last.bend).normalize();
            return Bearing {
                aim: perpendicular_part(bend, aim).unwrap_or_else(|| bend.any_orthonormal_vector()),
                bend,
            };
        }
        // With no pole, an elbow that is up or down stays so, and any other keeps its hand.
        let wanted = match goal.pole {
            Some(pole) => perpendicular_part(aim, pole),
            None if self.at_rest.bend.z.abs() > 0.7 => perpendicular_part(aim, self.at_rest.bend),
            None if aim.dot(self.at_rest.aim) < 1e-12 - 1.0 => None,
            None => Some(self.at_rest.aimed(aim).bend),
        };
        let arc = arc_between(kept, wanted.unwrap_or(kept), aim);
        let bend = DQuat::from_scaled_axis(arc * limit.share(arc.length(), 1.5)) * kept;
        Bearing {
            aim,
            bend: perpendicular_part(aim, bend).unwrap_or(kept),
        }
    }

    /// The start for FABRIK: the directions of the bones in a shape that ends on X, about
    /// `distance` from the root.
    fn initial_guess(&self, distance: f64) -> Vec<DVec3> {
        let wanted = self.slack(distance);
        let mut asked = wanted;
        for _ in 0..3 {
            asked += wanted - self.slack(self.span(self.curl(asked)).length());
        }
        // A closed loop has no direction to be turned by.
        let curl = self
            .curl(asked)
            .min(if self.nearest == 0.0 { 1.0 - 1e-6 } else { 1.0 });
        let span = self.span(curl);
        let level = if span.length() > 1e-9 * self.farthest {
            turn_toward(span).conjugate()
        } else {
            DQuat::IDENTITY
        };
        self.shape(curl)
            .map(|direction| level * direction)
            .collect()
    }

    /// Moves the bones from `directions` until the tip is at `target`. Each pass drags the joints
    /// from the target back toward the root, and then from the root forward.
    pub fn fabrik(&self, mut directions: Vec<DVec3>, target: DVec3) -> Vec<DVec3> {
        let mut joints = vec![DVec3::ZERO; directions.len() + 1];
        for (bone, length) in self.lengths.iter().enumerate() {
            joints[bone + 1] = joints[bone] + directions[bone] * *length;
        }
        let tip = self.lengths.len();
        for _ in 0..MAX_PASSES {
            if joints[tip].distance(target) < TOLERANCE * self.farthest {
                break;
            }
            joints[tip] = target;
            for (bone, length) in self.lengths.iter().enumerate().skip(1).rev() {
                let direction = (joints[bone + 1] - joints[bone]).normalize_or(directions[bone]);
                joints[bone] = joints[bone + 1] - direction * *length;
            }
            for (bone, length) in self.lengths.iter().enumerate() {
                directions[bone] = (joints[bone + 1] - joints[bone]).normalize_or(directions[bone]);
                joints[bone + 1] = joints[bone] + directions[bone] * *length;
            }
        }
        directions
    }
}

/// The angles of the bones in the closed loop that has all joints on one circle. Where one bone is
/// too long for any, the others lie back along it.
fn folded(lengths: &[f64], longest: f64) -> Vec<f64> {
    let longest_index = lengths
        .iter()
        .position(|length| *length == longest)
        .unwrap_or(0);
    // The angles at the centre that the other bones take up, if the longest takes `angle`.
    let others = |angle: f64| {
        let sine = libm::sin(angle / 2.0) / longest;
        let taken = move |(bone, length): (usize, &f64)| {
            if bone == longest_index {
                0.0
            } else {
                2.0 * libm::asin((sine * length).min(1.0))
            }
        };
        lengths.iter().enumerate().map(taken)
    };
    // Bisection finds the angle of the longest bone at which the loop closes.
    let mut low = 0.0;
    let mut high = TAU;
    for _ in 0..40 {
        let middle = f64::midpoint(low, high);
        if middle + others(middle).sum::<f64>() < TAU {
            low = middle;
        } else {
            high = middle;
        }
    }
    let mut passed = 0.0;
    let angle = |(bone, taken): (usize, f64)| {
        let taken = if bone == longest_index { high } else { taken };
        passed += taken;
        PI - passed + taken / 2.0
    };
    others(high).enumerate().map(angle).collect()
}
