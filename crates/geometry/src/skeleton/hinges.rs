//! Inverse kinematics for a chain with a hinge at each joint, by damped least squares within the
//! joint limits.
//!
//! The damping keeps steps small near singular poses. The method is local: it finds the pose
//! nearest to where it starts. Where that misses the target, as at a limit or in line with the
//! bones, it restarts from other poses.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DQuat, DVec3};
use serde::Serialize;

use super::{Goal, RateLimit};
use crate::outer;

/// The distance, as a fraction of the chain's length, within which a tip has reached its target.
const TOLERANCE: f64 = 1e-9;
/// How much nearer, as a fraction of the chain's length, a pose that also misses must come to be
/// worth the swing.
const MIN_IMPROVEMENT: f64 = 0.02;
/// The most steps of one descent.
const MAX_ITERATIONS: u32 = 150;
/// The most restarts for one target.
const MAX_STARTS: u32 = 200;
/// The most restarts in one frame of a smooth move.
const STARTS_PER_FRAME: u32 = 3;
/// How often each hinge is tried back where it was. Two that undo each other's turn lose most of it
/// each time.
const MAX_UNDO_PASSES: u32 = 12;

/// A revolute joint.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Hinge {
    /// The unit axis, with the chain at rest.
    pub axis: DVec3,
    /// The lower limit of the angle. It may be −∞.
    pub least: f64,
    /// The upper limit of the angle. It may be ∞.
    pub most: f64,
}

/// A chain of bones with a hinge before each.
#[derive(Clone, Debug, Serialize)]
pub struct HingeChain {
    /// Each bone at rest, scaled so that the chain has length 1.
    bones: Vec<DVec3>,
    hinges: Vec<Hinge>,
    /// The true length of the chain.
    length: f64,
}

/// The best pose that is known for a target. The chain may still be on its way there.
#[derive(Clone, Debug)]
pub struct Search {
    angles: Vec<f64>,
    /// The distance by which the tip misses the target, as a fraction of the chain's length.
    miss: f64,
    /// The restarts so far, for all targets: the position in the sequence of starting poses.
    starts: u64,
    /// The restarts since the goal last moved.
    tried: u32,
}

impl Hinge {
    fn clamp(&self, angle: f64) -> f64 {
        angle.clamp(self.least, self.most)
    }
}

impl HingeChain {
    pub fn new(bones: &[DVec3], hinges: Vec<Hinge>) -> HingeChain {
        let length: f64 = bones.iter().map(|bone| bone.length()).sum();
        HingeChain {
            bones: bones.iter().map(|bone| *bone / length).collect(),
            hinges,
            length,
        }
    }

    /// The angles at rest: 0, or the limit nearest to it.
    pub fn rest(&self) -> Vec<f64> {
        self.hinges.iter().map(|hinge| hinge.clamp(0.0)).collect()
    }

    /// The rotation of each bone from where it is at rest.
    pub fn turns(&self, angles: &[f64]) -> impl Iterator<Item = DQuat> {
        self.hinges
            .iter()
            .zip(angles)
            .scan(DQuat::IDENTITY, |turn, (hinge, &angle)| {
                *turn *= DQuat::from_axis_angle(hinge.axis, angle);
                Some(*turn)
            })
    }

    /// The position of the tip. It also fills `hinges` with the position and axis of each.
    fn forward_kinematics(&self, angles: &[f64], hinges: &mut Vec<(DVec3, DVec3)>) -> DVec3 {
        hinges.clear();
        let mut joint = DVec3::ZERO;
        for ((turn, hinge), bone) in self.turns(angles).zip(&self.hinges).zip(&self.bones) {
            hinges.push((joint, turn * hinge.axis));
            joint += turn * *bone;
        }
        joint
    }

    /// The best pose for a goal, and the angles that the chain has now, on its way there. `last` is
    /// the same two from the frame before.
    pub fn reach(
        &self,
        goal: Goal,
        last: Option<(&[f64], &Search)>,
        limit: RateLimit,
    ) -> (Search, Vec<f64>) {
        let goal = Goal {
            target: goal.target / self.length,
            pole: goal.pole.map(|pole| pole / self.length),
        };
        let first = Search {
            angles: self.rest(),
            miss: f64::INFINITY,
            starts: 0,
            tried: 0,
        };
        let (present, search) = last.unwrap_or((&first.angles, &first));
        let is_settled =
            limit.moved == 0.0 && (search.miss < TOLERANCE || search.tried >= MAX_STARTS);
        let search = if is_settled {
            search.clone()
        } else {
            self.search(goal, search, limit)
        };
        let changes = || {
            present
                .iter()
                .zip(&search.angles)
                .map(|(from, to)| (from, to - from))
        };
        let widest = changes().fold(0.0, |most, (_, change)| change.abs().max(most));
        let share = limit.share(widest, 2.5);
        let angles = changes()
            .zip(&self.hinges)
            .map(|((from, change), hinge)| hinge.clamp(from + change * share))
            .collect();
        (search, angles)
    }

    /// Descends from the last best pose, and restarts from others if that misses or the goal has
    /// jumped.
    fn search(&self, goal: Goal, last: &Search, limit: RateLimit) -> Search {
        // With more hinges than it needs, an arm would drift over the cycles. So it is drawn gently
        // toward rest.
        let pull = if last.miss < TOLERANCE {
            (limit.seconds / 2.0).min(0.02)
        } else {
            0.0
        };
        let relaxed =
            self.map_within_limits(&last.angles, |_, angle| angle - pull * libm::sin(angle));
        let (angles, miss) = self.descend(relaxed, goal.target);
        let tried = if limit.moved == 0.0 { last.tried } else { 0 };
        let mut best = Search {
            angles,
            miss,
            starts: last.starts,
            tried,
        };
        if miss < TOLERANCE && last.miss < TOLERANCE && !limit.is_jump() {
            return best;
        }
        // No restart helps a chain that is already stretched toward a target out of its reach.
        if goal.target.length() >= 1.0 && miss <= goal.target.length() - 1.0 + MIN_IMPROVEMENT {
            return Search {
                tried: MAX_STARTS,
                ..best
            };
        }
        let nearest = best.angles.clone();
        let mut best_cost = self.cost(&best.angles, &last.angles, goal);
        let mut consider = |best: &mut Search, start: Vec<f64>| {
            let (angles, miss) = self.descend(start, goal.target);
            let angles = self.unwound(&angles, &last.angles);
            let cost = self.cost(&angles, &last.angles, goal);
            let margin = if limit.is_jump() {
                1e-6
            } else {
                MIN_IMPROVEMENT
            };
            let is_better = match (miss < TOLERANCE, best.miss < TOLERANCE) {
                (true, true) => cost < best_cost - 1e-6,
                (true, false) => true,
                (false, true) => false,
                (false, false) => miss < best.miss - margin,
            };
            if is_better {
                best.angles = angles;
                best.miss = miss;
                best_cost = cost;
            }
        };
        // An arm that is stretched must be bent before it can draw in, one way or the other.
        for (even, odd) in [(0.2, -0.2), (-0.2, 0.2), (0.2, 0.2), (-0.2, -0.2)] {
            let bent =
                |index: usize, angle| angle + if index.is_multiple_of(2) { even } else { odd };
            consider(&mut best, self.map_within_limits(&last.angles, bent));
        }
        let (min_starts, max_starts) = if limit.is_jump() {
            (12, MAX_STARTS)
        } else {
            (0, STARTS_PER_FRAME)
        };
        for count in 0..max_starts {
            if best.miss < TOLERANCE && count >= min_starts {
                break;
            }
            best.starts += 1;
            best.tried += 1;
            let start = self.quasi_random_pose(best.starts);
            consider(&mut best, start);
        }
        if best.angles != nearest {
            self.undo_needless_turns(&mut best, &last.angles, goal);
        }
        best
    }

    /// Tries each hinge back at its `present` angle, and leaves it there if the pose is as good. A
    /// restart turns every hinge, and the descent does not turn back what does not move the tip.
    fn undo_needless_turns(&self, best: &mut Search, present: &[f64], goal: Goal) {
        let min_alignment = self.pole_alignment(&best.angles, goal) - MIN_IMPROVEMENT;
        for _ in 0..MAX_UNDO_PASSES {
            let before = travel(&best.angles, present);
            for index in (0..self.hinges.len()).rev() {
                let mut start = best.angles.clone();
                start[index] = present[index];
                let (angles, miss) = self.descend(start, goal.target);
                let is_as_near =
                    miss < TOLERANCE || (best.miss >= TOLERANCE && miss < best.miss + TOLERANCE);
                let is_shorter = travel(&angles, present) < travel(&best.angles, present);
                if is_as_near && is_shorter && self.pole_alignment(&angles, goal) >= min_alignment {
                    best.angles = angles;
                    best.miss = miss;
                }
            }
            if travel(&best.angles, present) > before - 1e-9 {
                break;
            }
        }
    }

    /// The angles that `angle` makes of each index and angle, clamped to the limits.
    fn map_within_limits(&self, angles: &[f64], angle: impl Fn(usize, f64) -> f64) -> Vec<f64> {
        self.hinges
            .iter()
            .zip(angles)
            .enumerate()
            .map(|(index, (hinge, own))| hinge.clamp(angle(index, *own)))
            .collect()
    }

    /// A pose from a low-discrepancy (Kronecker) sequence, in which each hinge advances by its own
    /// irrational fraction. It fills the limits evenly, and needs no random stream.
    fn quasi_random_pose(&self, number: u64) -> Vec<f64> {
        self.map_within_limits(&self.rest(), |index, rest| {
            let Hinge { least, most, .. } = self.hinges[index];
            let from = least.max((rest - PI).min(most - TAU));
            let range = (most - from).min(TAU);
            let increment = libm::exp(0.5 + 1.0 / (index as f64 + 1.0)).fract();
            from + range * (number as f64 * increment).fract()
        })
    }

    /// The same pose, with whole turns added to bring each angle nearest to `present`, where the
    /// limits allow.
    fn unwound(&self, angles: &[f64], present: &[f64]) -> Vec<f64> {
        self.map_within_limits(angles, |index, angle| {
            let near = angle - TAU * ((angle - present[index]) / TAU).round();
            if self.hinges[index].clamp(near) == near {
                near
            } else {
                angle
            }
        })
    }

    /// The cost that decides between two poses that both reach: bending toward the pole counts
    /// most, and then a short move.
    fn cost(&self, angles: &[f64], present: &[f64], goal: Goal) -> f64 {
        travel(angles, present) - 1000.0 * self.pole_alignment(angles, goal)
    }

    /// How far the joints lie toward the pole, in all.
    fn pole_alignment(&self, angles: &[f64], goal: Goal) -> f64 {
        let Some(pole) = goal.pole else { return 0.0 };
        let mut hinges = Vec::new();
        self.forward_kinematics(angles, &mut hinges);
        let toward_pole = pole
            .reject_from_normalized(goal.target.normalize_or_zero())
            .normalize_or_zero();
        hinges.iter().map(|(joint, _)| joint.dot(toward_pole)).sum()
    }

    /// The local optimum from `angles`, by the Levenberg–Marquardt method, and the distance by
    /// which its tip still misses.
    fn descend(&self, mut angles: Vec<f64>, target: DVec3) -> (Vec<f64>, f64) {
        let mut hinges = Vec::new();
        let mut trial_hinges = Vec::new();
        let mut trial = angles.clone();
        let mut tip = self.forward_kinematics(&angles, &mut hinges);
        let mut damping = 0.3 * tip.distance(target);
        let mut jacobian = Vec::new();
        for _ in 0..MAX_ITERATIONS {
            let error = target - tip;
            if error.length() < TOLERANCE / 10.0 || damping > 1e6 * error.length() {
                break;
            }
            jacobian.clear();
            jacobian.extend(hinges.iter().map(|(joint, axis)| axis.cross(tip - *joint)));
            // A hinge that presses on its limit takes no part.
            let lock_at_limits = |jacobian: &mut [DVec3], toward: DVec3| {
                for ((column, hinge), angle) in jacobian.iter_mut().zip(&self.hinges).zip(&angles) {
                    let push = column.dot(toward);
                    if (push > 0.0 && *angle >= hinge.most) || (push < 0.0 && *angle <= hinge.least)
                    {
                        *column = DVec3::ZERO;
                    }
                }
            };
            let solve = |jacobian: &[DVec3]| {
                let normal: DMat3 = jacobian.iter().map(|column| outer(*column, *column)).sum();
                (normal + DMat3::IDENTITY * damping.max(1e-7)).inverse() * error
            };
            lock_at_limits(&mut jacobian, error);
            let force = solve(&jacobian);
            lock_at_limits(&mut jacobian, force);
            let force = solve(&jacobian);
            for (index, hinge) in self.hinges.iter().enumerate() {
                trial[index] =
                    hinge.clamp(angles[index] + jacobian[index].dot(force).clamp(-0.5, 0.5));
            }
            let trial_tip = self.forward_kinematics(&trial, &mut trial_hinges);
            // Not as a difference of distances, which a far target would leave without digits.
            let trial_error = target - trial_tip;
            let gain = (trial_tip - tip).dot(error + trial_error)
                / (error.length() + trial_error.length());
            if gain > 0.0 {
                std::mem::swap(&mut angles, &mut trial);
                std::mem::swap(&mut hinges, &mut trial_hinges);
                tip = trial_tip;
                damping /= 3.0;
                if gain < 1e-14 * error.length().min(1.0) {
                    break;
                }
            } else {
                damping = damping.max(1e-7) * 4.0;
            }
        }
        (angles, tip.distance(target))
    }
}

/// A measure of how far a pose is from the `present` one, and from rest.
fn travel(angles: &[f64], present: &[f64]) -> f64 {
    let of_hinge = |(angle, from): (&f64, &f64)| {
        (angle - from) * (angle - from) + (1.0 - libm::cos(*angle)) / 2.0
    };
    angles.iter().zip(present).map(of_hinge).sum()
}
