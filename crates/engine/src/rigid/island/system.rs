//! The constraints of an island at one moment, and the impulses that meet them.
//!
//! Projected Gauss–Seidel finds out which rows bear. Where it then stalls, as under a heavy load on
//! a light body, the [direct solver](super::direct) finishes those rows. Where no impulses can meet
//! them all, as when a driven body crushes others against a wall, the contacts give way.

use super::direct::{DirectSolver, Progress, RowSet};
use super::row::{Bound, Row, clamped, relax, relax_friction};
use super::solver_body::SolverBody;
use crate::rigid::body::BodyState;

/// The tolerance on speeds, as a share of what forces give in a slice.
const FORCE_TOLERANCE: f64 = 1e-5;
/// The further tolerance on speeds, as a share of a body's speed.
const SPEED_TOLERANCE: f64 = 1e-9;
/// The share of the error that a sweep may leave for sweeps to go on. Otherwise the direct solver
/// takes over.
const FAST_CONVERGENCE: f64 = 0.35;
/// The most times that sweeps and the direct solver take turns.
const MAX_ROUNDS: usize = 24;
/// The most sweeps of a system that the direct solver has not finished.
const MAX_SWEEPS: usize = 8;
/// The most sweeps of such a system while it is far from solved.
const MAX_ROUGH_SWEEPS: usize = 96;
/// How many times the tolerance an error is while a system is far from solved.
const ROUGH: f64 = 300.0;
/// The number of such sweeps after which the joints alone are solved directly.
const SWEEPS_BETWEEN_JOINTS: usize = 4;
/// The impulse at which a contact of an unsolved system is crushed, in multiples of the one that
/// would bring the whole island to the speed of its worst error.
const CRUSHING_IF_UNSOLVED: f64 = 1.5;
/// The same multiple for a solved system. It is higher, since levers and wedges multiply an
/// impulse.
const CRUSHING_IF_SOLVED: f64 = 30.0;
/// A further factor on that multiple, for a test of the squared change of the velocities.
const JOLTING: f64 = 3.0;
/// The softness from which a row counts as a spring, as a share of its mobility.
const SPRINGY: f64 = 1e-3;
/// The shortest lever with which a moment may press on a contact, as a share of the largest radius.
const SHORT_LEVER: f64 = 0.1;
/// The softness of a crushed contact, as a share of its mobility.
const YIELDING: f64 = 0.03;
/// The number of sweeps of a system with crushed contacts.
const YIELDING_SWEEPS: usize = 16;

/// The rows of an island at one moment, and the state of their solution.
pub struct ConstraintSystem {
    /// The rows, those of joints first.
    pub rows: Vec<Row>,
    pub joint_row_count: usize,
    /// The error of a speed that may be left.
    tolerance: f64,
    direct: DirectSolver,
    start: InitialState,
    result: Solution,
}

/// How well a system has been solved.
#[derive(Clone, Copy, PartialEq)]
enum Solution {
    /// It is solved to the tolerance.
    Exact,
    /// The solver has given up before the tolerance.
    Rough,
    /// Its contacts have given way.
    Crushed,
}

/// A system as it was before any guess.
#[derive(Default)]
struct InitialState {
    states: Vec<BodyState>,
    /// The impulses of the rows that there were then.
    impulses: Vec<f64>,
}

impl ConstraintSystem {
    /// An empty system, with a tolerance that suits a slice of some seconds.
    pub fn new(
        solver_bodies: &[SolverBody],
        seconds: f64,
        direct: DirectSolver,
    ) -> ConstraintSystem {
        let mut tolerance = 1e-15_f64;
        for body in solver_bodies {
            let speed = body.state.velocity.length() + body.state.spin.length() * body.radius;
            let of_forces = FORCE_TOLERANCE * body.acceleration().length() * seconds;
            tolerance = tolerance.max(of_forces + SPEED_TOLERANCE * speed);
        }
        ConstraintSystem {
            rows: Vec::new(),
            joint_row_count: 0,
            tolerance,
            direct,
            start: InitialState::default(),
            result: Solution::Exact,
        }
    }

    /// Gives the bodies the impulses that are guessed. It comes before solving.
    pub fn warm_start(&mut self, solver_bodies: &mut [SolverBody]) {
        self.start.states = solver_bodies.iter().map(|body| body.state).collect();
        self.start.impulses = self.rows.iter().map(|row| row.impulse).collect();
        for row in &mut self.rows {
            let guess = row.impulse + std::mem::take(&mut row.guess);
            let impulse = if let Bound::Between(lower, upper) = row.bound {
                clamped(guess, lower, upper)
            } else {
                guess
            };
            row.set_impulse(impulse, solver_bodies);
        }
    }

    /// Finds the impulses. It may be called again, once rows have been added or given new targets.
    pub fn solve(&mut self, solver_bodies: &mut [SolverBody]) {
        if self.result != Solution::Crushed {
            self.result = if self.solve_rigidly(solver_bodies) {
                Solution::Exact
            } else {
                Solution::Rough
            };
            if self.has_crushed_contact(solver_bodies) {
                self.result = Solution::Crushed;
            }
        }
        if self.result == Solution::Crushed {
            self.give_way(solver_bodies);
        }
    }

    pub fn is_solved(&self) -> bool {
        self.result == Solution::Exact
    }

    /// Lets sweeps and the direct solver take turns. Returns whether that has reached the
    /// tolerance.
    fn solve_rigidly(&mut self, solver_bodies: &mut [SolverBody]) -> bool {
        for _ in 0..MAX_ROUNDS {
            let mut before = f64::INFINITY;
            loop {
                let error = self.sweep(solver_bodies);
                if error <= self.tolerance {
                    return true;
                }
                if error < FAST_CONVERGENCE * before {
                    before = error;
                } else {
                    break;
                }
            }
            let progress =
                self.direct
                    .improve(&mut self.rows, RowSet::All, solver_bodies, self.tolerance);
            if progress == Progress::Stalled {
                break;
            }
        }
        self.sweep_on(solver_bodies)
    }

    /// Goes on with sweeps where the direct solver has not finished, and returns whether they solve
    /// the system. Nonsmooth nonlinear conjugate gradients speed them up: each sweep is followed by
    /// a step along those before it.
    fn sweep_on(&mut self, solver_bodies: &mut [SolverBody]) -> bool {
        let count = self.rows.len();
        let mut before = vec![0.0; count];
        let mut direction = vec![0.0; count];
        let mut last_size = 0.0;
        for sweep in 1.. {
            for (index, row) in self.rows.iter().enumerate() {
                before[index] = row.impulse;
            }
            let error = self.sweep(solver_bodies);
            if error <= self.tolerance {
                return true;
            }
            let max_sweeps = if error <= ROUGH * self.tolerance {
                MAX_SWEEPS
            } else {
                MAX_ROUGH_SWEEPS
            };
            if sweep >= max_sweeps {
                break;
            }
            if sweep % SWEEPS_BETWEEN_JOINTS == 0 {
                self.solve_joints(solver_bodies);
            }
            let mut size = 0.0;
            for (index, row) in self.rows.iter().enumerate() {
                let change = row.impulse - before[index];
                size += change * change * row.mobility;
            }
            // It starts anew whenever a sweep has changed more than the last.
            let share = if size < last_size {
                size / last_size
            } else {
                0.0
            };
            last_size = size;
            for (index, row) in self.rows.iter_mut().enumerate() {
                let onward = share * direction[index];
                direction[index] = onward + row.impulse - before[index];
                row.set_impulse(row.impulse + onward, solver_bodies);
            }
        }
        self.solve_joints(solver_bodies);
        false
    }

    /// Whether the contacts have taken far more than their errors at the start, and the motors and
    /// springs, account for.
    fn has_crushed_contact(&self, solver_bodies: &[SolverBody]) -> bool {
        let free = || solver_bodies.iter().filter(|body| body.is_free);
        let radius = free().map(|body| body.radius).fold(0.0, f64::max);
        let mut worst_error = self.tolerance / FORCE_TOLERANCE;
        let mut of_sources = 0.0;
        let mut greatest = 0.0_f64;
        for (index, row) in self.rows.iter().enumerate() {
            let Bound::Between(lower, upper) = row.bound else {
                continue;
            };
            let at_start = self.start.impulses.get(index).copied().unwrap_or(0.0);
            let had = clamped(at_start, lower, upper);
            let given = row.impulse - had;
            let error = row.target - row.speed_in(&self.start.states);
            let is_source =
                row.softness > SPRINGY * row.mobility || (lower.is_finite() && upper.is_finite());
            if is_source {
                let lever = if row.is_angular() {
                    SHORT_LEVER * radius
                } else {
                    1.0
                };
                of_sources += given.abs() / lever;
            } else if index < self.joint_row_count {
                let unmet = clamped(error, lower, upper).abs();
                let lever = if row.is_angular() { radius } else { 1.0 };
                worst_error = worst_error.max(unmet * lever);
            } else {
                worst_error = worst_error.max(error);
                greatest = greatest.max(given);
            }
        }
        let mass: f64 = free().map(|body| body.mass).sum();
        let times = if self.result == Solution::Exact {
            CRUSHING_IF_SOLVED
        } else {
            CRUSHING_IF_UNSOLVED
        };
        let jolt: f64 = solver_bodies
            .iter()
            .zip(&self.start.states)
            .filter(|(body, _)| body.is_free)
            .map(jolt)
            .sum();
        let likely = mass * worst_error + of_sources;
        greatest > times * likely
            || (greatest > 0.0 && jolt * mass > JOLTING * times * likely * likely)
    }

    /// Solves the system anew with soft contacts and from no guess, so that their impulses stay
    /// small. Joints hold.
    fn give_way(&mut self, solver_bodies: &mut [SolverBody]) {
        for (body, state) in solver_bodies.iter_mut().zip(&self.start.states) {
            body.state = *state;
        }
        for (index, row) in self.rows.iter_mut().enumerate() {
            row.impulse = self.start.impulses.get(index).copied().unwrap_or(0.0);
            if index >= self.joint_row_count && matches!(row.bound, Bound::Between(..)) {
                row.softness = row.softness.max(YIELDING * row.mobility);
            }
        }
        for sweep in 1..=YIELDING_SWEEPS {
            self.sweep(solver_bodies);
            if sweep % SWEEPS_BETWEEN_JOINTS == 0 {
                self.solve_joints(solver_bodies);
            }
        }
    }

    fn solve_joints(&mut self, solver_bodies: &mut [SolverBody]) {
        self.direct.improve(
            &mut self.rows[..self.joint_row_count],
            RowSet::Joints,
            solver_bodies,
            self.tolerance,
        );
    }

    /// One sweep of projected Gauss–Seidel: meets each row in turn, and returns the greatest change
    /// of a speed.
    fn sweep(&mut self, solver_bodies: &mut [SolverBody]) -> f64 {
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
                    let change = relax(row, solver_bodies);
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
                    relax_friction([one, other], normal, solver_bodies)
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
fn jolt((body, start): (&SolverBody, &BodyState)) -> f64 {
    body.mass * body.state.velocity.distance_squared(start.velocity)
}
