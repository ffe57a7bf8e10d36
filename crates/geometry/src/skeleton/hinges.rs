//! A chain with a hinge at each joint, solved by damped least squares within its limits.
//!
//! That finds the pose nearest to where it starts. Where this misses the target, as at a limit or in line with the
//! bones, other starts are tried.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DQuat, DVec3};
use serde::Serialize;

use super::{Goal, Leeway};
use crate::outer;

/// A tip within this share of the arm's length has reached its target.
const CLOSE: f64 = 1e-9;
/// A pose that misses too must miss by this share less to be worth the swing.
const BETTER: f64 = 0.02;
const MAX_ROUNDS: u32 = 150;
/// The most starts that are tried for one target, and of those, in one frame of a smooth move.
const MAX_STARTS: u32 = 200;
const STARTS_A_FRAME: u32 = 3;
/// How often each hinge is tried back where it was. Two that undo each other's turn lose most of it each time.
const MAX_RETURNS: u32 = 12;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Hinge {
    /// A unit vector, with the chain at rest.
    pub axis: DVec3,
    /// They may be endless.
    pub least: f64,
    pub most: f64,
}

/// It is measured in its own length.
#[derive(Clone, Debug, Serialize)]
pub struct Arm {
    bones: Vec<DVec3>,
    hinges: Vec<Hinge>,
    length: f64,
}

/// The best pose that is known for a target. The arm may still be on its way there.
#[derive(Clone, Debug)]
pub struct Search {
    angles: Vec<f64>,
    miss: f64,
    /// How many starts have been tried in all, and for this target.
    starts: u64,
    tried: u32,
}

impl Hinge {
    fn clamp(&self, angle: f64) -> f64 {
        angle.clamp(self.least, self.most)
    }
}

impl Arm {
    pub fn new(bones: &[DVec3], hinges: Vec<Hinge>) -> Arm {
        let length: f64 = bones.iter().map(|bone| bone.length()).sum();
        Arm {
            bones: bones.iter().map(|bone| *bone / length).collect(),
            hinges,
            length,
        }
    }

    pub fn rest(&self) -> Vec<f64> {
        self.hinges.iter().map(|hinge| hinge.clamp(0.0)).collect()
    }

    /// Of each bone, from where it is at rest.
    pub fn turns(&self, angles: &[f64]) -> impl Iterator<Item = DQuat> {
        self.hinges
            .iter()
            .zip(angles)
            .scan(DQuat::IDENTITY, |turn, (hinge, &angle)| {
                *turn *= DQuat::from_axis_angle(hinge.axis, angle);
                Some(*turn)
            })
    }

    /// Gives the tip, and lists each hinge's place and axis.
    fn unfold(&self, angles: &[f64], hinges: &mut Vec<(DVec3, DVec3)>) -> DVec3 {
        hinges.clear();
        self.turns(angles).zip(&self.hinges).zip(&self.bones).fold(
            DVec3::ZERO,
            |joint, ((turn, hinge), bone)| {
                hinges.push((joint, turn * hinge.axis));
                joint + turn * *bone
            },
        )
    }

    /// Also gives the angles that the arm has now.
    pub fn reach(
        &self,
        goal: Goal,
        last: Option<(&[f64], &Search)>,
        leeway: Leeway,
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
        let is_settled = leeway.moved == 0.0 && (search.miss < CLOSE || search.tried >= MAX_STARTS);
        let search = if is_settled {
            search.clone()
        } else {
            self.search(goal, search, leeway)
        };
        let ways = || {
            present
                .iter()
                .zip(&search.angles)
                .map(|(from, to)| (from, to - from))
        };
        let share = leeway.share(ways().fold(0.0, |most, (_, way)| way.abs().max(most)), 2.5);
        let angles = ways()
            .zip(&self.hinges)
            .map(|((from, way), hinge)| hinge.clamp(from + way * share))
            .collect();
        (search, angles)
    }

    fn search(&self, goal: Goal, last: &Search, leeway: Leeway) -> Search {
        // With more hinges than it needs, an arm would drift over the cycles. So it is drawn gently toward rest.
        let pull = if last.miss < CLOSE {
            (leeway.seconds / 2.0).min(0.02)
        } else {
            0.0
        };
        let drawn = self.each_hinge(&last.angles, |_, angle| angle - pull * libm::sin(angle));
        let (angles, miss) = self.descend(drawn, goal.target);
        let tried = if leeway.moved == 0.0 { last.tried } else { 0 };
        let mut best = Search {
            angles,
            miss,
            starts: last.starts,
            tried,
        };
        if miss < CLOSE && last.miss < CLOSE && !leeway.is_jump() {
            return best;
        }
        if goal.target.length() >= 1.0 && miss <= goal.target.length() - 1.0 + BETTER {
            return Search {
                tried: MAX_STARTS,
                ..best
            };
        }
        let nearest = best.angles.clone();
        let mut least = self.cost(&best.angles, &last.angles, goal);
        let mut consider = |best: &mut Search, start: Vec<f64>| {
            let (angles, miss) = self.descend(start, goal.target);
            let angles = self.unwound(&angles, &last.angles);
            let cost = self.cost(&angles, &last.angles, goal);
            let margin = if leeway.is_jump() { 1e-6 } else { BETTER };
            let is_better = match (miss < CLOSE, best.miss < CLOSE) {
                (true, true) => cost < least - 1e-6,
                (reaches, has_reached) => reaches || (!has_reached && miss < best.miss - margin),
            };
            if is_better {
                best.angles = angles;
                best.miss = miss;
                least = cost;
            }
        };
        // An arm that is stretched must be bent before it can draw in, one way or the other.
        for (even, odd) in [(0.2, -0.2), (-0.2, 0.2), (0.2, 0.2), (-0.2, -0.2)] {
            let bent =
                |place: usize, angle| angle + if place.is_multiple_of(2) { even } else { odd };
            consider(&mut best, self.each_hinge(&last.angles, bent));
        }
        let (enough, most) = if leeway.is_jump() {
            (12, MAX_STARTS)
        } else {
            (0, STARTS_A_FRAME)
        };
        for count in 0..most {
            if best.miss < CLOSE && count >= enough {
                break;
            }
            best.starts += 1;
            best.tried += 1;
            let start = self.scattered(best.starts);
            consider(&mut best, start);
        }
        if best.angles != nearest {
            self.undo_needless_turns(&mut best, &last.angles, goal);
        }
        best
    }

    /// A start turns every hinge, and the descent leaves alone what does not move the tip. So each hinge is tried back
    /// at its `present` angle, and stays there if the pose is as good.
    fn undo_needless_turns(&self, best: &mut Search, present: &[f64], goal: Goal) {
        let least_side = self.side(&best.angles, goal) - BETTER;
        for _ in 0..MAX_RETURNS {
            let before = way(&best.angles, present);
            for place in (0..self.hinges.len()).rev() {
                let mut start = best.angles.clone();
                start[place] = present[place];
                let (angles, miss) = self.descend(start, goal.target);
                let is_as_near = miss < CLOSE || (best.miss >= CLOSE && miss < best.miss + CLOSE);
                let is_shorter = way(&angles, present) < way(&best.angles, present);
                if is_as_near && is_shorter && self.side(&angles, goal) >= least_side {
                    best.angles = angles;
                    best.miss = miss;
                }
            }
            if way(&best.angles, present) > before - 1e-9 {
                break;
            }
        }
    }

    fn each_hinge(&self, angles: &[f64], angle: impl Fn(usize, f64) -> f64) -> Vec<f64> {
        self.hinges
            .iter()
            .zip(angles)
            .enumerate()
            .map(|(place, (hinge, own))| hinge.clamp(angle(place, *own)))
            .collect()
    }

    /// The poses of a sequence that fills the limits evenly: each hinge advances by its own irrational share.
    fn scattered(&self, number: u64) -> Vec<f64> {
        self.each_hinge(&self.rest(), |place, rest| {
            let Hinge { least, most, .. } = self.hinges[place];
            let from = least.max((rest - PI).min(most - TAU));
            from + (most - from).min(TAU)
                * (number as f64 * libm::exp(0.5 + 1.0 / (place as f64 + 1.0)).fract()).fract()
        })
    }

    /// The same pose, by the angles that are nearest to `present`.
    fn unwound(&self, angles: &[f64], present: &[f64]) -> Vec<f64> {
        self.each_hinge(angles, |place, angle| {
            let near = angle - TAU * ((angle - present[place]) / TAU).round();
            if self.hinges[place].clamp(near) == near {
                near
            } else {
                angle
            }
        })
    }

    /// Of two poses that reach, the one that costs less is taken.
    fn cost(&self, angles: &[f64], present: &[f64], goal: Goal) -> f64 {
        way(angles, present) - 1000.0 * self.side(angles, goal)
    }

    /// How far the joints lie toward the pole, in all.
    fn side(&self, angles: &[f64], goal: Goal) -> f64 {
        let Some(pole) = goal.pole else { return 0.0 };
        let mut hinges = Vec::new();
        self.unfold(angles, &mut hinges);
        let side = pole
            .reject_from_normalized(goal.target.normalize_or_zero())
            .normalize_or_zero();
        hinges.iter().map(|(joint, _)| joint.dot(side)).sum()
    }

    /// Levenberg–Marquardt. Also gives by how much the tip still misses.
    fn descend(&self, mut angles: Vec<f64>, target: DVec3) -> (Vec<f64>, f64) {
        let mut hinges = Vec::new();
        let mut tried_hinges = Vec::new();
        let mut tried = angles.clone();
        let mut tip = self.unfold(&angles, &mut hinges);
        let mut damping = 0.3 * tip.distance(target);
        let mut rates = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let error = target - tip;
            if error.length() < CLOSE / 10.0 || damping > 1e6 * error.length() {
                break;
            }
            rates.clear();
            rates.extend(hinges.iter().map(|(joint, axis)| axis.cross(tip - *joint)));
            // A hinge that presses on its limit takes no part.
            let hold = |rates: &mut [DVec3], toward: DVec3| {
                for ((rate, hinge), angle) in rates.iter_mut().zip(&self.hinges).zip(&angles) {
                    let push = rate.dot(toward);
                    if (push > 0.0 && *angle >= hinge.most) || (push < 0.0 && *angle <= hinge.least)
                    {
                        *rate = DVec3::ZERO;
                    }
                }
            };
            let solve = |rates: &[DVec3]| {
                let normal: DMat3 = rates.iter().map(|rate| outer(*rate, *rate)).sum();
                (normal + DMat3::IDENTITY * damping.max(1e-7)).inverse() * error
            };
            hold(&mut rates, error);
            let force = solve(&rates);
            hold(&mut rates, force);
            let force = solve(&rates);
            for (place, hinge) in self.hinges.iter().enumerate() {
                tried[place] =
                    hinge.clamp(angles[place] + rates[place].dot(force).clamp(-0.5, 0.5));
            }
            let tried_tip = self.unfold(&tried, &mut tried_hinges);
            // Not as a difference of distances, which a far target would leave without digits.
            let left = target - tried_tip;
            let gain = (tried_tip - tip).dot(error + left) / (error.length() + left.length());
            if gain > 0.0 {
                std::mem::swap(&mut angles, &mut tried);
                std::mem::swap(&mut hinges, &mut tried_hinges);
                tip = tried_tip;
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

/// How far a pose is from the `present` one, and from rest.
fn way(angles: &[f64], present: &[f64]) -> f64 {
    let of_hinge = |(angle, from): (&f64, &f64)| {
        (angle - from) * (angle - from) + (1.0 - libm::cos(*angle)) / 2.0
    };
    angles.iter().zip(present).map(of_hinge).sum()
}
