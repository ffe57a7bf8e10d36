//! Inverse kinematics (IK): the poses in which a chain of bones reaches a target.
//!
//! No rule can give a pose for every target without a jump somewhere. So each pose is solved from
//! the one before, and where the right one lies far from that, the chain swings over to it at a
//! limited rate.

mod ball_joints;
mod hinges;
#[cfg(test)]
mod tests;

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use serde::Serialize;

use self::ball_joints::{BallChain, Bearing};
pub use self::hinges::Hinge;
use self::hinges::{HingeChain, Search};
use super::{Placement, turn_toward};

/// How fast a chain swings over to a pose that lies far from its last, in radians a second.
const SWING_RATE: f64 = 1.5 * PI;

/// A chain of bones from a fixed root, with ball joints or with hinges.
#[derive(Clone, Debug, Serialize)]
pub struct Skeleton {
    root: DVec3,
    lengths: Vec<f64>,
    /// The rotation of each bone at rest.
    turns: Vec<DQuat>,
    joints: Joints,
}

/// The kind of a skeleton's joints, with the solver for that kind.
#[derive(Clone, Debug, Serialize)]
enum Joints {
    Balls(BallChain),
    Hinges(HingeChain),
}

/// A pose of a skeleton.
#[derive(Clone, Debug, PartialEq)]
pub struct Posture {
    /// The rotation of each bone, which lies along its own +X.
    pub turns: Vec<DQuat>,
    /// The angle of each hinge from the pose at rest. It is empty for ball joints.
    pub angles: Vec<f64>,
}

/// What a chain reaches for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    /// The point for the tip (the end effector).
    pub target: DVec3,
    /// The point toward which the chain bends.
    pub pole: Option<DVec3>,
}

/// A solved pose, with what the next solve needs to know of it.
#[derive(Clone, Debug)]
pub struct SolvedPose {
    pub posture: Posture,
    /// The goal that it was solved for, relative to the root.
    goal: Goal,
    solver: SolverState,
}

/// What a solver carries from one frame to the next.
#[derive(Clone, Debug)]
enum SolverState {
    Balls(Bearing),
    Hinges(Search),
}

/// How far a chain may rotate from its last pose, which grows with the time passed and with the
/// movement of the goal.
#[derive(Clone, Copy)]
struct RateLimit {
    /// The time since the last pose.
    seconds: f64,
    /// How far the target has moved, in halves of the chain's length, plus the change in the pole's
    /// direction.
    moved: f64,
}

impl RateLimit {
    /// Whether the goal has jumped. Then it is followed at once, with no limit.
    fn is_jump(self) -> bool {
        self.moved > 0.5
    }

    /// The fraction of a rotation by `angle` that can be made now. Near full stretch, angles change
    /// as the square root of the distance moved, so `agility` times that root is still an ordinary
    /// move.
    fn share(self, angle: f64, agility: f64) -> f64 {
        let swing = SWING_RATE * self.seconds + 2.0 * self.moved;
        let is_ordinary = self.is_jump() || angle <= swing.max(agility * self.moved.sqrt()) + 1e-7;
        if is_ordinary { 1.0 } else { swing / angle }
    }
}

impl Skeleton {
    /// The chain through `joints`. There must be at least two, and no bone may be without length.
    /// With `hinges`, there must be one for each bone.
    pub fn new(joints: &[DVec3], hinges: Option<Vec<Hinge>>) -> Skeleton {
        let bones: Vec<DVec3> = joints.windows(2).map(|pair| pair[1] - pair[0]).collect();
        Skeleton {
            root: joints[0],
            lengths: bones.iter().map(|bone| bone.length()).collect(),
            turns: bones.iter().map(|&bone| turn_toward(bone)).collect(),
            joints: match hinges {
                None => Joints::Balls(BallChain::new(&bones)),
                Some(hinges) => Joints::Hinges(HingeChain::new(&bones, hinges)),
            },
        }
    }

    /// The length of each bone.
    pub fn lengths(&self) -> &[f64] {
        &self.lengths
    }

    pub fn is_hinged(&self) -> bool {
        matches!(self.joints, Joints::Hinges(_))
    }

    /// The pose in which the chain was given, brought within its limits.
    pub fn rest(&self) -> Posture {
        match &self.joints {
            Joints::Balls(_) => Posture {
                turns: self.turns.clone(),
                angles: Vec::new(),
            },
            Joints::Hinges(chain) => self.hinged_posture(chain, chain.rest()),
        }
    }

    fn hinged_posture(&self, chain: &HingeChain, angles: Vec<f64>) -> Posture {
        Posture {
            turns: chain
                .turns(&angles)
                .zip(&self.turns)
                .map(|(turn, rest)| turn * *rest)
                .collect(),
            angles,
        }
    }

    fn relative_to_root(&self, goal: Goal) -> Goal {
        Goal {
            target: goal.target - self.root,
            pole: goal.pole.map(|pole| pole - self.root),
        }
    }

    /// Whether `reached` was solved for this very goal.
    pub fn was_solved_for(&self, reached: &SolvedPose, goal: Goal) -> bool {
        reached.goal == self.relative_to_root(goal)
    }

    /// Solves for the pose that brings the tip nearest to the goal. `last` is the pose before, and
    /// how many seconds ago that was.
    pub fn reach(&self, goal: Goal, last: Option<(&SolvedPose, f64)>) -> SolvedPose {
        let goal = self.relative_to_root(goal);
        let limit = self.rate_limit(goal, last);
        let last = last.map(|(last, _)| (&last.posture, &last.solver));
        match &self.joints {
            Joints::Balls(chain) => {
                let bearing = if let Some((_, SolverState::Balls(bearing))) = last {
                    Some(*bearing)
                } else {
                    None
                };
                let (bearing, moves) = chain.reach(goal, bearing, limit);
                let turns = moves
                    .zip(&self.turns)
                    .map(|(turn, rest)| turn * *rest)
                    .collect();
                let mut posture = Posture {
                    turns,
                    angles: Vec::new(),
                };
                if let Some((before, _)) = last {
                    posture = self.rate_limited(chain, before, posture, limit);
                }
                SolvedPose {
                    posture,
                    goal,
                    solver: SolverState::Balls(bearing),
                }
            }
            Joints::Hinges(chain) => {
                let last = match last {
                    Some((posture, SolverState::Hinges(search))) => {
                        Some((&posture.angles[..], search))
                    }
                    _ => None,
                };
                let (search, angles) = chain.reach(goal, last, limit);
                SolvedPose {
                    posture: self.hinged_posture(chain, angles),
                    goal,
                    solver: SolverState::Hinges(search),
                }
            }
        }
    }

    /// The limit on the move to a goal, which is relative to the root. A first pose is a jump.
    fn rate_limit(&self, goal: Goal, last: Option<(&SolvedPose, f64)>) -> RateLimit {
        let Some((last, seconds)) = last else {
            return RateLimit {
                seconds: 0.0,
                moved: f64::INFINITY,
            };
        };
        let pole = |goal: Goal| goal.pole.map_or(DVec3::ZERO, DVec3::normalize_or_zero);
        let length: f64 = self.lengths.iter().sum();
        let target_moved = 2.0 * goal.target.distance(last.goal.target) / length;
        let pole_moved = pole(goal).distance(pole(last.goal));
        RateLimit {
            seconds,
            moved: target_moved + pole_moved,
        }
    }

    /// The pose of ball joints that is as far toward `wanted` as the bones may twist and swing now.
    fn rate_limited(
        &self,
        chain: &BallChain,
        before: &Posture,
        mut wanted: Posture,
        limit: RateLimit,
    ) -> Posture {
        let half = self.lengths.iter().sum::<f64>() / 2.0;
        let mut widest = 0.0_f64;
        for ((turn, before), length) in wanted
            .turns
            .iter_mut()
            .zip(&before.turns)
            .zip(&self.lengths)
        {
            let (swing, twist) = swing_and_twist(*before, *turn);
            let untwist = twist * (limit.share(twist.abs(), 1.5) - 1.0);
            *turn = (*turn * DQuat::from_rotation_x(untwist)).normalize();
            widest = widest.max(swing.length() * (length / half).min(1.0));
        }
        let share = limit.share(widest, 3.0);
        let mut posture = self.blend(before, &wanted, share);
        // A longer chain has other poses with the same tip, and takes one that is nearby.
        if share < 1.0 && self.lengths.len() > 2 {
            let tip = wanted
                .turns
                .iter()
                .zip(&self.lengths)
                .map(|(turn, length)| *turn * DVec3::X * *length)
                .sum();
            let directions = chain.fabrik(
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

    /// The pose a fraction of the way between two. Each hinge, or else each bone, makes that
    /// fraction of its rotation.
    pub fn blend(&self, from: &Posture, to: &Posture, share: f64) -> Posture {
        match &self.joints {
            _ if share >= 1.0 => to.clone(),
            Joints::Hinges(chain) => self.hinged_posture(
                chain,
                from.angles
                    .iter()
                    .zip(&to.angles)
                    .map(|(a, b)| a + (b - a) * share)
                    .collect(),
            ),
            Joints::Balls(_) => {
                let turn = |(&from, &to): (&DQuat, &DQuat)| {
                    let (swing, twist) = swing_and_twist(from, to);
                    (DQuat::from_scaled_axis(swing * share)
                        * from
                        * DQuat::from_rotation_x(twist * share))
                    .normalize()
                };
                Posture {
                    turns: from.turns.iter().zip(&to.turns).map(turn).collect(),
                    angles: Vec::new(),
                }
            }
        }
    }

    /// The placement of each bone, with its origin at its joint (forward kinematics).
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

/// The shortest rotation from one unit vector to another, as its axis times its angle. Between
/// opposites it is about `axis`.
pub fn arc_between(from: DVec3, to: DVec3, axis: DVec3) -> DVec3 {
    let across = from.cross(to);
    let angle = libm::atan2(across.length(), from.dot(to));
    let is_opposite = angle > PI - 1e-7;
    let axis = if is_opposite {
        axis
    } else {
        across.normalize_or_zero()
    };
    angle * axis
}

/// The swing–twist decomposition: the arc that takes a bone from one direction to another, and the
/// angle about its own axis that then remains.
fn swing_and_twist(from: DQuat, to: DQuat) -> (DVec3, f64) {
    let swing = arc_between(from * DVec3::X, to * DVec3::X, from * DVec3::Z);
    let side = (DQuat::from_scaled_axis(swing) * from).conjugate() * (to * DVec3::Y);
    (swing, libm::atan2(side.z, side.y))
}
