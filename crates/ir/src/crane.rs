//! Cranes: vehicles whose axes move together, with no paths.

use diorama_geometry::turn_of_angles;
use glam::{DQuat, DVec3};
use serde::Serialize;

use crate::{SpeedProfile, distance};

/// The metres below which an axis has not to move. Turning a point leaves such a remainder.
const STANDSTILL: f64 = 1e-9;

/// How a crane moves without a load, and with one. The two differ only in their speeds, and move
/// the same axes.
#[derive(Clone, Debug, Serialize)]
pub struct Crane {
    pub empty: Axes,
    pub loaded: Axes,
}

impl Crane {
    pub fn axes(&self, is_loaded: bool) -> &Axes {
        if is_loaded { &self.loaded } else { &self.empty }
    }
}

/// The three axes of a crane.
#[derive(Clone, Debug, Serialize)]
pub struct Axes {
    /// The top speed of each, which is finite. It is 0 for one that does not move, but not for all.
    pub speed: [f64; 3],
    /// That of each, which is finite and above 0. With none, a change of speed takes no time.
    pub acceleration: [Option<f64>; 3],
    /// The angles by which the axes are turned about the fixed X, Y, then Z.
    pub turn: [f64; 3],
}

/// One move of a crane. Its axes start together, and each goes from rest to rest.
#[derive(Clone, Debug)]
pub struct CraneTravel {
    start: [f64; 3],
    /// Where it comes to rest. That misses its goal along the axes that do not move.
    pub end: [f64; 3],
    /// For each axis, the way that it moves in the world, and how it does.
    axes: [(DVec3, SpeedProfile); 3],
}

impl Axes {
    pub fn rotation(&self) -> DQuat {
        turn_of_angles(self.turn.into())
    }

    /// The move from one point of the world toward another.
    pub fn travel(&self, start: [f64; 3], goal: [f64; 3]) -> CraneTravel {
        let rotation = self.rotation();
        let offset = DVec3::from(goal) - DVec3::from(start);
        let mut end = DVec3::from(goal);
        let axes = [0, 1, 2].map(|axis| {
            let direction = rotation * DVec3::AXES[axis];
            let along = offset.dot(direction);
            if self.speed[axis] == 0.0 {
                end -= direction * along;
            }
            if self.speed[axis] == 0.0 || along.abs() < STANDSTILL {
                return (direction, SpeedProfile::default());
            }
            let acceleration = self.acceleration[axis];
            let profile = SpeedProfile::new(along.abs(), self.speed[axis], 0.0, 0.0, acceleration);
            (direction * along.signum(), profile)
        });
        CraneTravel {
            start,
            end: end.into(),
            axes,
        }
    }
}

impl CraneTravel {
    /// The time of its slowest axis.
    pub fn seconds(&self) -> f64 {
        let times = self.axes.iter().map(|(_, profile)| profile.seconds());
        times.fold(0.0, f64::max)
    }

    /// The straight line from its start to its end.
    pub fn metres(&self) -> f64 {
        distance(&self.start, &self.end)
    }

    pub fn position_after(&self, seconds: f64) -> [f64; 3] {
        let moved = self
            .axes
            .iter()
            .map(|(direction, profile)| *direction * profile.metres_after(seconds));
        (DVec3::from(self.start) + moved.sum::<DVec3>()).into()
    }
}
