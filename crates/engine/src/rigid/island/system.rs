//! The constraints of an island at one moment, and the impulses that meet them.
//!
//! Projected Gauss–Seidel finds out which rows bear. Where it then stalls, as under a heavy load on a light body, the
//! [direct solver](super::direct) finishes those rows. Where no impulses can meet them all, as when a driven body
//! crushes others against a wall, the contacts give way.

use super::direct::{Direct, Progress, Scope};
use super::mover::Mover;
use super::row::{Bound, Row, relax, relax_friction, within};
use crate::rigid::body::Moving;

/// Speeds are solved to these shares of what forces give in a part, and of the highest speed.
const TOLERANCE: (f64, f64) = (1e-5, 1e-9);
/// Sweeps go on while each leaves less than this share of the error.
const BRISK: f64 = 0.35;
const MAX_ROUNDS: usize = 24;
/// Of a system that is too large for the direct solver: so many, or the second while it is far from solved.
const MAX_SWEEPS: (usize, usize) = (8, 96);
/// It is that while an error is so many times the tolerance.
const ROUGH: f64 = 300.0;
/// In such a system, the joints alone are solved directly after so many sweeps.
const SWEEPS_BETWEEN_JOINTS: usize = 4;
/// A contact is crushed at so many times the impulse that would bring the whole island to the speed of its worst error:
/// the first if the system is not solved, and the second if it is, since levers and wedges multiply an impulse.
const CRUSHING: (f64, f64) = (1.5, 30.0);
/// The same if the squared change of the velocities is so many times more again than that impulse would make.
const JOLTING: f64 = 3.0;
/// A row counts as a spring if it gives by this share of its mobility.
const SPRINGY: f64 = 1e-3;
/// A moment may press on a contact from as near as this share of the largest radius.
const SHORT_LEVER: f64 = 0.1;
/// A crushed contact gives by this share of its mobility, and is swept so often.
const YIELDING: f64 = 0.03;
const YIELDING_SWEEPS: usize = 16;

pub struct System {
    /// Those of joints come first.
    pub rows: Vec<Row>,
    pub joint_rows: usize,
    /// The error of a speed that may be left.
    tolerance: f64,
    direct: Direct,
    start: Start,
    result: Solution,
}

#[derive(Clone, Copy, PartialEq)]
enum Solution {
    /// To the tolerance.
    Exact,
    Rough,
    /// With contacts that have given way.
    Crushed,
}

/// A system as it was before any guess.
#[derive(Default)]
struct Start {
    states: Vec<Moving>,
    /// Of the rows that there were.
    impulses: Vec<f64>,
}

impl System {
    /// An empty one, with a tolerance that suits a part of some seconds.
    pub fn new(movers: &[Mover], seconds: f64, direct: Direct) -> System {
        let mut tolerance = 1e-15_f64;
        for mover in movers {
            let speed = mover.state.velocity.length() + mover.state.spin.length() * mover.radius;
            tolerance = tolerance
                .max(TOLERANCE.0 * mover.acceleration().length() * seconds + TOLERANCE.1 * speed);
        }
        System {
            rows: Vec::new(),
            joint_rows: 0,
            tolerance,
            direct,
            start: Start::default(),
            result: Solution::Exact,
        }
    }

    /// Gives the bodies the impulses that are guessed. It comes before solving.
    pub fn warm_start(&mut self, movers: &mut [Mover]) {
        self.start.states = movers.iter().map(|mover| mover.state).collect();
        self.start.impulses = self.rows.iter().map(|row| row.impulse).collect();
        for row in &mut self.rows {
            let guess = row.impulse + std::mem::take(&mut row.guess);
            let impulse = if let Bound::Between(least, most) = row.bound {
                within(guess, least, most)
            } else {
                guess
            };
            row.set_impulse(impulse, movers);
        }
    }

    /// It may be called again, once rows have been added or aimed anew.
    pub fn solve(&mut self, movers: &mut [Mover]) {
        if self.result != Solution::Crushed {
            self.result = if self.solve_rigidly(movers) {
                Solution::Exact
            } else {
                Solution::Rough
            };
            if self.has_crushed_contact(movers) {
                self.result = Solution::Crushed;
            }
        }
        if self.result == Solution::Crushed {
            self.give_way(movers);
        }
    }

    pub fn is_solved(&self) -> bool {
        self.result == Solution::Exact
    }

    /// Says whether that has reached the tolerance.
    fn solve_rigidly(&mut self, movers: &mut [Mover]) -> bool {
        for _ in 0..MAX_ROUNDS {
            let mut before = f64::INFINITY;
            loop {
                let error = self.sweep(movers);
                if error <= self.tolerance {
                    return true;
                }
                if error < BRISK * before {
                    before = error;
                } else {
                    break;
                }
            }
            if self
                .direct
                .improve(&mut self.rows, Scope::All, movers, self.tolerance)
                != Progress::Made
            {
                break;
            }
        }
        self.sweep_on(movers)
    }

    /// For a system that the direct solver has not finished. Conjugate gradients speed the sweeps up: each is followed
    /// by a step along those before it. Says whether it is solved.
    fn sweep_on(&mut self, movers: &mut [Mover]) -> bool {
        let count = self.rows.len();
        let mut before = vec![0.0; count];
        let mut direction = vec![0.0; count];
        let mut last_size = 0.0;
        for sweep in 1.. {
            for (place, row) in self.rows.iter().enumerate() {
                before[place] = row.impulse;
            }
            let error = self.sweep(movers);
            if error <= self.tolerance {
                return true;
            }
            if sweep
                >= if error <= ROUGH * self.tolerance {
                    MAX_SWEEPS.0
                } else {
                    MAX_SWEEPS.1
                }
            {
                break;
            }
            if sweep % SWEEPS_BETWEEN_JOINTS == 0 {
                self.solve_joints(movers);
            }
            let mut size = 0.0;
            for (place, row) in self.rows.iter().enumerate() {
                let change = row.impulse - before[place];
                size += change * change * row.mobility;
            }
            // It starts anew whenever a sweep has changed more than the last.
            let share = if size < last_size {
                size / last_size
            } else {
                0.0
            };
            last_size = size;
            for (place, row) in self.rows.iter_mut().enumerate() {
                let onward = share * direction[place];
                direction[place] = onward + row.impulse - before[place];
                row.set_impulse(row.impulse + onward, movers);
            }
        }
        self.solve_joints(movers);
        false
    }

    /// Whether the contacts have taken far more than their errors at the start, and the motors and springs, account
    /// for.
    fn has_crushed_contact(&self, movers: &[Mover]) -> bool {
        let free = || movers.iter().filter(|mover| mover.is_free);
        let radius = free().map(|mover| mover.radius).fold(0.0, f64::max);
        let mut worst_error = self.tolerance / TOLERANCE.0;
        let mut of_sources = 0.0;
        let mut greatest = 0.0_f64;
        for (place, row) in self.rows.iter().enumerate() {
            let Bound::Between(least, most) = row.bound else {
                continue;
            };
            let had = within(
                self.start.impulses.get(place).copied().unwrap_or(0.0),
                least,
                most,
            );
            let given = row.impulse - had;
            let error = row.target - row.speed_in(&self.start.states);
            let is_source =
                row.softness > SPRINGY * row.mobility || (least.is_finite() && most.is_finite());
            if is_source {
                of_sources += given.abs()
                    / if row.is_angular() {
                        SHORT_LEVER * radius
                    } else {
                        1.0
                    };
            } else if place < self.joint_rows {
                let unmet = within(error, least, most).abs();
                worst_error = worst_error.max(unmet * if row.is_angular() { radius } else { 1.0 });
            } else {
                worst_error = worst_error.max(error);
                greatest = greatest.max(given);
            }
        }
        let mass: f64 = free().map(|mover| mover.mass).sum();
        let times = if self.result == Solution::Exact {
            CRUSHING.1
        } else {
            CRUSHING.0
        };
        let jolt: f64 = movers
            .iter()
            .zip(&self.start.states)
            .filter(|(mover, _)| mover.is_free)
            .map(jolt)
            .sum();
        let likely = mass * worst_error + of_sources;
        greatest > times * likely
            || (greatest > 0.0 && jolt * mass > JOLTING * times * likely * likely)
    }

    /// Solves it anew with contacts that are soft, and from no guess, so that their impulses stay small. Joints hold.
    fn give_way(&mut self, movers: &mut [Mover]) {
        for (mover, state) in movers.iter_mut().zip(&self.start.states) {
            mover.state = *state;
        }
        for (place, row) in self.rows.iter_mut().enumerate() {
            row.impulse = self.start.impulses.get(place).copied().unwrap_or(0.0);
            if place >= self.joint_rows && matches!(row.bound, Bound::Between(..)) {
                row.softness = row.softness.max(YIELDING * row.mobility);
            }
        }
        for sweep in 1..=YIELDING_SWEEPS {
            self.sweep(movers);
            if sweep % SWEEPS_BETWEEN_JOINTS == 0 {
                self.solve_joints(movers);
            }
        }
    }

    fn solve_joints(&mut self, movers: &mut [Mover]) {
        self.direct.improve(
            &mut self.rows[..self.joint_rows],
            Scope::Joints,
            movers,
            self.tolerance,
        );
    }

    /// Meets each row in turn, and gives the greatest change of a speed.
    fn sweep(&mut self, movers: &mut [Mover]) -> f64 {
        let mut greatest = 0.0;
        let mut rest = &mut self.rows[..];
        let mut normal = 0.0;
        loop {
            let change = match rest {
                [
                    row @ Row {
                        bound: Bound::Between(..),
                        ..
                    },
                    others @ ..,
                ] => {
                    rest = others;
                    let change = relax(row, movers);
                    normal = row.impulse;
                    change
                }
                [
                    one @ Row {
                        bound: Bound::Friction(_),
                        ..
                    },
                    other,
                    others @ ..,
                ] => {
                    rest = others;
                    relax_friction([one, other], normal, movers)
                }
                _ => return greatest,
            };
            if change > greatest {
                greatest = change;
            }
        }
    }
}

/// The mass of a body times the squared change of its velocity.
fn jolt((mover, start): (&Mover, &Moving)) -> f64 {
    mover.mass * mover.state.velocity.distance_squared(start.velocity)
}
