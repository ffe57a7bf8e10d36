//! Kochanek–Bartels interpolation between values that are given at certain times.

use std::ops::{Add, Mul, Sub};
use std::sync::Arc;

use glam::{DQuat, DVec3};
use serde::Serialize;

use super::Flaw;

/// How a curve passes through its keys. All zero is Catmull–Rom.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tcb {
    pub tension: f64,
    pub continuity: f64,
    pub bias: f64,
}

/// The times of keys, and the way between them. The values are asked for by their number, so they may change.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Keys {
    times: Arc<[f64]>,
    /// Straight without one.
    smooth: Option<Tcb>,
    repeat: bool,
}

/// A value is that of `key` plus shares of three chords, each named by the key at which it starts: the one before,
/// the key's own and the one after.
struct Recipe {
    key: usize,
    chords: [(usize, f64); 3],
}

impl Keys {
    pub fn new(times: Vec<f64>, smooth: Option<Tcb>, repeat: bool) -> Result<Keys, Flaw> {
        if times.is_empty() {
            return Err(Flaw::NoKeys);
        }
        if !times.iter().all(|time| time.is_finite()) {
            return Err(Flaw::NotFinite);
        }
        match times.windows(2).position(|pair| pair[1] <= pair[0]) {
            Some(before) => Err(Flaw::KeysOutOfOrder { key: before + 1 }),
            None => Ok(Keys {
                times: times.into(),
                smooth,
                repeat,
            }),
        }
    }

    pub fn blend<T>(&self, time: f64, value: impl Fn(usize) -> T) -> T
    where
        T: PartialEq + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
    {
        let recipe = self.recipe(time, |last| value(0) == value(last));
        recipe.used().fold(value(recipe.key), |sum, (from, share)| {
            sum + (value(from + 1) - value(from)) * share
        })
    }

    /// From each key to the next it goes the shortest way.
    pub fn turn(&self, time: f64, turn: impl Fn(usize) -> DQuat) -> DQuat {
        let chord = |from: usize| {
            let step = turn(from + 1) * turn(from).conjugate();
            // Half a turn is as short either way, and goes the way in which it is written.
            let step = if step.w < -1e-12 { -step } else { step };
            step.xyz().normalize_or_zero() * 2.0 * libm::atan2(step.xyz().length(), step.w)
        };
        let recipe = self.recipe(time, |last| turn(0).dot(turn(last)).abs() > 1.0 - 1e-12);
        let swing: DVec3 = recipe.used().map(|(from, share)| chord(from) * share).sum();
        DQuat::from_scaled_axis(swing) * turn(recipe.key)
    }

    /// `ends_meet` says whether the last key, whose number it is given, has the value of the first.
    fn recipe(&self, time: f64, ends_meet: impl Fn(usize) -> bool) -> Recipe {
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
            return Recipe {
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
            return Recipe {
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
        // The Hermite weights of the two tangents, each fitted to uneven times so that the speed does not jump.
        let tangent =
            |neighbour: usize| (1.0 - tension) * span(key) / (span(key) + span(neighbour));
        let leave = s * (1.0 - s) * (1.0 - s) * tangent(before);
        let arrive = s * s * (s - 1.0) * tangent(after);
        let own = s * s * (3.0 - 2.0 * s)
            + (1.0 - continuity) * (leave * (1.0 - bias) + arrive * (1.0 + bias));
        let outer = 1.0 + continuity;
        Recipe {
            key,
            chords: [
                (before, leave * outer * (1.0 + bias)),
                (key, own),
                (after, arrive * outer * (1.0 - bias)),
            ],
        }
    }
}

impl Recipe {
    fn used(&self) -> impl Iterator<Item = (usize, f64)> {
        self.chords.into_iter().filter(|&(_, share)| share != 0.0)
    }
}
