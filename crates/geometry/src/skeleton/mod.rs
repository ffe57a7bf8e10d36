//! Chains of bones, and the poses in which they reach a target.
//!
//! No rule can give a pose for every target without a jump somewhere. So a pose is worked out from the one before, and
//! where the right one lies far from that, the chain swings over to it.

mod hinges;
mod limb;
#[cfg(test)]
mod tests;

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use serde::Serialize;

pub use self::hinges::Hinge;
use self::hinges::{Arm, Search};
use self::limb::{Bearing, Limb};
use super::{Placement, turn_toward};

/// How fast a chain swings over to a pose that lies far from its last, in radians a second.
const SWING: f64 = 1.5 * PI;

#[derive(Clone, Debug, Serialize)]
pub struct Skeleton {
    root: DVec3,
    lengths: Vec<f64>,
    /// Of each bone at rest.
    turns: Vec<DQuat>,
    joints: Joints,
}

#[derive(Clone, Debug, Serialize)]
enum Joints {
    Balls(Limb),
    Hinges(Arm),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Posture {
    /// Each bone lies along its own +X.
    pub turns: Vec<DQuat>,
    /// Of the hinges, if it has any, from the pose at rest.
    pub angles: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    pub target: DVec3,
    /// The point toward which the chain bends.
    pub pole: Option<DVec3>,
}

/// A pose, with what the next one needs to know of it.
#[derive(Clone, Debug)]
pub struct Reached {
    pub posture: Posture,
    /// From the root.
    goal: Goal,
    course: Course,
}

#[derive(Clone, Debug)]
enum Course {
    Balls(Bearing),
    Hinges(Search),
}

/// How far a chain may turn from its last pose.
#[derive(Clone, Copy)]
struct Leeway {
    seconds: f64,
    /// How far its goal has moved, in halves of its length.
    moved: f64,
}

impl Leeway {
    /// A goal that has jumped is followed at once.
    fn is_jump(self) -> bool {
        self.moved > 0.5
    }

    /// The share of a turn that can be made now. Near full stretch, angles go by the root of the distance, and
    /// `agility` times that root is still an ordinary move.
    fn share(self, angle: f64, agility: f64) -> f64 {
        let swing = SWING * self.seconds + 2.0 * self.moved;
        let is_ordinary = self.is_jump() || angle <= swing.max(agility * self.moved.sqrt()) + 1e-7;
        if is_ordinary { 1.0 } else { swing / angle }
    }
}

impl Skeleton {
    /// There are at least two joints, and no bone is without length. With `hinges`, there is one for each bone.
    pub fn new(joints: &[DVec3], hinges: Option<Vec<Hinge>>) -> Skeleton {
        let bones: Vec<DVec3> = joints.windows(2).map(|pair| pair[1] - pair[0]).collect();
        Skeleton {
            root: joints[0],
            lengths: bones.iter().map(|bone| bone.length()).collect(),
            turns: bones.iter().map(|&bone| turn_toward(bone)).collect(),
            joints: hinges.map_or_else(
                || Joints::Balls(Limb::new(&bones)),
                |hinges| Joints::Hinges(Arm::new(&bones, hinges)),
            ),
        }
    }

    pub fn lengths(&self) -> &[f64] {
        &self.lengths
    }

    pub fn is_hinged(&self) -> bool {
        matches!(self.joints, Joints::Hinges(_))
    }

    /// As it was given, but within its limits.
    pub fn rest(&self) -> Posture {
        match &self.joints {
            Joints::Balls(_) => Posture {
                turns: self.turns.clone(),
                angles: Vec::new(),
            },
            Joints::Hinges(arm) => self.hinged(arm, arm.rest()),
        }
    }

    fn hinged(&self, arm: &Arm, angles: Vec<f64>) -> Posture {
        Posture {
            turns: arm
                .turns(&angles)
                .zip(&self.turns)
                .map(|(turn, rest)| turn * *rest)
                .collect(),
            angles,
        }
    }

    fn rooted(&self, goal: Goal) -> Goal {
        Goal {
            target: goal.target - self.root,
            pole: goal.pole.map(|pole| pole - self.root),
        }
    }

    pub fn was_for(&self, reached: &Reached, goal: Goal) -> bool {
        reached.goal == self.rooted(goal)
    }

    /// `last` is the pose before, and how many seconds ago that was.
    pub fn reach(&self, goal: Goal, last: Option<(&Reached, f64)>) -> Reached {
        let goal = self.rooted(goal);
        let leeway = last.map_or(
            Leeway {
                seconds: 0.0,
                moved: f64::INFINITY,
            },
            |(last, seconds)| {
                let pole = |goal: Goal| goal.pole.map_or(DVec3::ZERO, DVec3::normalize_or_zero);
                let moved =
                    2.0 * goal.target.distance(last.goal.target) / self.lengths.iter().sum::<f64>();
                Leeway {
                    seconds,
                    moved: moved + pole(goal).distance(pole(last.goal)),
                }
            },
        );
        let last = last.map(|(last, _)| (&last.posture, &last.course));
        match &self.joints {
            Joints::Balls(limb) => {
                let bearing = if let Some((_, Course::Balls(bearing))) = last {
                    Some(*bearing)
                } else {
                    None
                };
                let (bearing, moves) = limb.reach(goal, bearing, leeway);
                let turns = moves
                    .zip(&self.turns)
                    .map(|(turn, rest)| turn * *rest)
                    .collect();
                let mut posture = Posture {
                    turns,
                    angles: Vec::new(),
                };
                if let Some((before, _)) = last {
                    posture = self.paced(limb, before, posture, leeway);
                }
                Reached {
                    posture,
                    goal,
                    course: Course::Balls(bearing),
                }
            }
            Joints::Hinges(arm) => {
                let last = match last {
                    Some((posture, Course::Hinges(search))) => Some((&posture.angles[..], search)),
                    _ => None,
                };
                let (search, angles) = arm.reach(goal, last, leeway);
                Reached {
                    posture: self.hinged(arm, angles),
                    goal,
                    course: Course::Hinges(search),
                }
            }
        }
    }

    /// As far toward a pose of ball joints as the bones can roll and swing now.
    fn paced(&self, limb: &Limb, before: &Posture, mut wanted: Posture, leeway: Leeway) -> Posture {
        let half = self.lengths.iter().sum::<f64>() / 2.0;
        let mut widest = 0.0_f64;
        for ((turn, before), length) in wanted
            .turns
            .iter_mut()
            .zip(&before.turns)
            .zip(&self.lengths)
        {
            let (swing, roll) = swing_and_roll(*before, *turn);
            *turn = (*turn * DQuat::from_rotation_x(roll * (leeway.share(roll.abs(), 1.5) - 1.0)))
                .normalize();
            widest = widest.max(swing.length() * (length / half).min(1.0));
        }
        let share = leeway.share(widest, 3.0);
        let mut posture = self.blend(before, &wanted, share);
        // A longer chain has other poses with the same tip, and takes one that is nearby.
        if share < 1.0 && self.lengths.len() > 2 {
            let tip = wanted
                .turns
                .iter()
                .zip(&self.lengths)
                .map(|(turn, length)| *turn * DVec3::X * *length)
                .sum();
            let directions = limb.fabrik(
                posture.turns.iter().map(|turn| *turn * DVec3::X).collect(),
                tip,
            );
            for (turn, direction) in posture.turns.iter_mut().zip(directions) {
                let swing = arc_between(*turn * DVec3::X, direction, *turn * DVec3::Z);
                *turn = (DQuat::from_scaled_axis(swing) * *turn).normalize();
            }
        }
        posture
    }

    /// Each hinge, or else each bone, turns by a share of its way.
    pub fn blend(&self, from: &Posture, to: &Posture, share: f64) -> Posture {
        match &self.joints {
            _ if share >= 1.0 => to.clone(),
            Joints::Hinges(arm) => self.hinged(
                arm,
                from.angles
                    .iter()
                    .zip(&to.angles)
                    .map(|(a, b)| a + (b - a) * share)
                    .collect(),
            ),
            Joints::Balls(_) => {
                let turn = |(&from, &to): (&DQuat, &DQuat)| {
                    let (swing, roll) = swing_and_roll(from, to);
                    (DQuat::from_scaled_axis(swing * share)
                        * from
                        * DQuat::from_rotation_x(roll * share))
                    .normalize()
                };
                Posture {
                    turns: from.turns.iter().zip(&to.turns).map(turn).collect(),
                    angles: Vec::new(),
                }
            }
        }
    }

    /// Each bone has its origin at its joint.
    pub fn placements(&self, posture: &Posture) -> impl Iterator<Item = Placement> {
        posture
            .turns
            .iter()
            .zip(&self.lengths)
            .scan(self.root, |joint, (&turn, &length)| {
                let placement = Placement::new(*joint, turn, DVec3::ONE);
                *joint = placement.point(DVec3::X * length);
                Some(placement)
            })
    }
}

/// The shortest turn from one unit vector to another, as its axis times its angle. Between opposites it is about
/// `axis`.
pub fn arc_between(from: DVec3, to: DVec3, axis: DVec3) -> DVec3 {
    let across = from.cross(to);
    let angle = libm::atan2(across.length(), from.dot(to));
    angle
        * if angle > PI - 1e-7 {
            axis
        } else {
            across.normalize_or_zero()
        }
}

/// The arc that takes a bone from one direction to another, and the roll about itself that then remains.
fn swing_and_roll(from: DQuat, to: DQuat) -> (DVec3, f64) {
    let swing = arc_between(from * DVec3::X, to * DVec3::X, from * DVec3::Z);
    let side = (DQuat::from_scaled_axis(swing) * from).conjugate() * (to * DVec3::Y);
    (swing, libm::atan2(side.z, side.y))
}
