//! Keyframe interpolation, linear or by Kochanek–Bartels splines.
//!
//! Those splines pass through every key, and need no tangents from the user.

use std::ops::{Add, Mul, Sub};
use std::sync::Arc;

use glam::{DQuat, DVec3};
use serde::Serialize;

use super::GeometryError;

/// The tension, continuity and bias of a Kochanek–Bartels spline. All zero is Catmull–Rom.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tcb {
    pub tension: f64,
    pub continuity: f64,
    pub bias: f64,
}

/// The times of keyframes, and how to interpolate between them. The values are not stored but asked
/// for by index, so they may change during a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Keys {
    /// The time of each key. There is at least one, and they rise strictly.
    times: Arc<[f64]>,
    /// The shape of the spline, or `None` for linear interpolation.
    smooth: Option<Tcb>,
    /// Whether time wraps round from the last key to the first.
    repeat: bool,
}

/// An interpolated value as a weighted sum: the value of `key`, plus multiples of three chords. A
/// chord is the difference from one key's value to the next.
struct Weights {
    key: usize,
    /// The chord before the key, its own and the one after: the key at which each starts, and its
    /// weight.
    chords: [(usize, f64); 3],
}

impl Keys {
    pub fn new(times: Vec<f64>, smooth: Option<Tcb>, repeat: bool) -> Result<Keys, GeometryError> {
        if times.is_empty() {
            return Err(GeometryError::NoKeys);
        }
        if !times.iter().all(|time| time.is_finite()) {
            return Err(GeometryError::NotFinite);
        }
        match times.windows(2).position(|pair| pair[1] <= pair[0]) {
            Some(before) => Err(GeometryError::KeysOutOfOrder { key: before + 1 }),
            None => Ok(Keys {
                times: times.into(),
                smooth,
                repeat,
            }),
        }
    }

    /// The interpolated value at a time. `value` gives the value of the key with an index.
    pub fn blend<T>(&self, time: f64, value: impl Fn(usize) -> T) -> T
    where
        T: PartialEq + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
    {
        let weights = self.weights(time, |last| value(0) == value(last));
        weights
            .nonzero()
            .fold(value(weights.key), |sum, (from, share)| {
                sum + (value(from + 1) - value(from)) * share
            })
    }

    /// The interpolated rotation at a time. From each key to the next it takes the shortest arc.
    pub fn turn(&self, time: f64, turn: impl Fn(usize) -> DQuat) -> DQuat {
        let chord = |from: usize| {
            let step = turn(from + 1) * turn(from).conjugate();
            // Half a turn is as short either way, and goes the way in which it is written.
            let step = if step.w < -1e-12 { -step } else { step };
            step.xyz().normalize_or_zero() * 2.0 * libm::atan2(step.xyz().length(), step.w)
        };
        let weights = self.weights(time, |last| turn(0).dot(turn(last)).abs() > 1.0 - 1e-12);
        let swing: DVec3 = weights
            .nonzero()
            .map(|(from, share)| chord(from) * share)
            .sum();
        DQuat::from_scaled_axis(swing) * turn(weights.key)
    }

    /// The weights at a time. `ends_meet` gets the index of the last key, and says whether it has
    /// the value of the first.
    fn weights(&self, time: f64, ends_meet: impl Fn(usize) -> bool) -> Weights {
        let times = &self.times;
        let last = self.times.len() - 1;
        let start = times[0];
        let end = times[last];
        let time = if self.repeat && last > 0 {
            start + (time - start).rem_euclid(end - start)
        } else {
            time
        };
        let key = times
            .partition_point(|&reached| reached <= time)
            .saturating_sub(1);
        if key == last || time <= start {
            return Weights {
                key,
                chords: [(key, 0.0); 3],
            };
        }
        let span = |from: usize| times[from + 1] - times[from];
        let s = (time - times[key]) / span(key);
        let Some(Tcb {
            tension,
            continuity,
            bias,
        }) = self.smooth
        else {
            return Weights {
                key,
                chords: [(key, 0.0), (key, s), (key, 0.0)],
            };
        };
        // An end has one chord, which stands in for the missing one, unless the curve is a loop.
        let is_loop = self.repeat && ends_meet(last);
        let before = key
            .checked_sub(1)
            .unwrap_or(if is_loop { last - 1 } else { key });
        let after = Some(key + 1)
            .filter(|&next| next < last)
            .unwrap_or(if is_loop { 0 } else { key });
        // The Hermite weights of the two tangents, each fitted to uneven times so that the speed
        // does not jump.
        let tangent =
            |neighbour: usize| (1.0 - tension) * span(key) / (span(key) + span(neighbour));
        let outgoing = s * (1.0 - s) * (1.0 - s) * tangent(before);
        let incoming = s * s * (s - 1.0) * tangent(after);
        let own = s * s * (3.0 - 2.0 * s)
            + (1.0 - continuity) * (outgoing * (1.0 - bias) + incoming * (1.0 + bias));
        let outer = 1.0 + continuity;
        Weights {
            key,
            chords: [
                (before, outgoing * outer * (1.0 + bias)),
                (key, own),
                (after, incoming * outer * (1.0 - bias)),
            ],
        }
    }
}

impl Weights {
    /// The chords that contribute. The others may start at the last key, and so not exist.
    fn nonzero(&self) -> impl Iterator<Item = (usize, f64)> {
        self.chords.into_iter().filter(|&(_, share)| share != 0.0)
    }
}
