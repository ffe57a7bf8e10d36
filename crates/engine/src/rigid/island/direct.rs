//! The direct solver, an active-set method. It solves at once all the rows whose impulses are
//! inside their bounds, whatever the ratios of the masses.
//!
//! The unknowns are the changes of the bodies' velocities, from (M + Jᵀ W J) Δv = Jᵀ W e, where e
//! are the errors and W is a very stiff penalty. That matrix is positive definite even where rows
//! repeat each other, as the corners of a box do, so Cholesky can factor it. A step goes as far as
//! the first bound, and the rows that reach theirs are left out of the next.

use super::row::{Bound, Row, clamped, clamped_to_disc};
use super::skyline::Skyline;
use super::solver_body::SolverBody;

/// The compliance of the penalty, as a share of a row's mobility.
const PENALTY_COMPLIANCE: f64 = 1e-11;
/// The most changes of the active set in one call.
const MAX_STEPS: usize = 5;
/// The budget for all the factoring of one system, with [`Effort::Usual`].
const USUAL_BUDGET: Budget = Budget {
    base: 4e4,
    per_row: 200.0,
};
/// The budget for all the factoring of one system, with [`Effort::Great`].
const GREAT_BUDGET: Budget = Budget {
    base: 1e6,
    per_row: 3000.0,
};
/// The budget for one factoring of the joints alone.
const JOINT_BUDGET: Budget = Budget {
    base: 1e6,
    per_row: 20_000.0,
};

/// A limit on the number of multiplications.
struct Budget {
    base: f64,
    per_row: f64,
}

/// Which rows of a system are being solved.
#[derive(Clone, Copy, PartialEq)]
pub enum RowSet {
    All,
    Joints,
}

/// Whether the direct solver has got anywhere.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Made,
    /// The rows contradict each other, as when a body is crushed, or solving them would take too
    /// long.
    Stalled,
}

/// How much work a system is worth.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Usual,
    /// The effort for an island with joints or uneven masses, which sweeps cannot solve.
    Great,
}

/// The direct solver of one system, with its latest factorization.
pub struct DirectSolver {
    /// The number of free bodies, which come first among the solver bodies.
    free: usize,
    effort: Effort,
    /// The indices of the rows that `matrix` is factored for.
    factored: Vec<usize>,
    matrix: Skyline,
    /// The multiplications so far.
    spent: f64,
}

impl DirectSolver {
    pub fn new(free: usize, effort: Effort) -> DirectSolver {
        DirectSolver {
            free,
            effort,
            factored: Vec::new(),
            matrix: Skyline::default(),
            spent: 0.0,
        }
    }

    /// Takes some active-set steps toward the solution of these rows.
    pub fn improve(
        &mut self,
        rows: &mut [Row],
        row_set: RowSet,
        solver_bodies: &mut [SolverBody],
        tolerance: f64,
    ) -> Progress {
        let mut active = inside_bounds(rows);
        for _ in 0..MAX_STEPS {
            if active.is_empty() {
                break;
            }
            if !self.factor(rows, &active, row_set, solver_bodies) {
                return Progress::Stalled;
            }
            let errors: Vec<f64> = active
                .iter()
                .map(|&index| rows[index].error(solver_bodies))
                .collect();
            let first = self.changes(rows, &errors);
            // What the penalty leaves is tiny, unless rows contradict each other. Then their
            // impulses grow without moving anything, by the same in a second solution, and the
            // difference is the least-squares answer.
            let left = self.errors_left(rows, &first);
            let second = self.changes(rows, &left);
            let contradiction = greatest(&self.errors_left(rows, &second));
            let is_contradictory =
                contradiction > tolerance && contradiction > greatest(&left) / 2.0;
            let best: Vec<f64> = first
                .iter()
                .zip(&second)
                .map(|(first, second)| first - second)
                .collect();
            if take_step(rows, &mut active, &best, 1.0, solver_bodies) {
                continue;
            }
            if !is_contradictory {
                break;
            }
            // One of them may yet let go, as the short leg of a table does.
            let first_bound = shares(rows, &active, &second)
                .into_iter()
                .fold(f64::INFINITY, f64::min);
            if first_bound > 0.01 {
                return Progress::Stalled;
            }
            take_step(rows, &mut active, &second, 2.0 * first_bound, solver_bodies);
        }
        Progress::Made
    }

    /// Assembles and factors the matrix for the active rows. Returns whether that could be done.
    fn factor(
        &mut self,
        rows: &[Row],
        active: &[usize],
        row_set: RowSet,
        solver_bodies: &[SolverBody],
    ) -> bool {
        if self.factored == active {
            return true;
        }
        let mut firsts: Vec<usize> = (0..self.free).collect();
        for &index in active {
            if let [Some(one), Some(other)] = &rows[index].sides {
                let later = one.body.max(other.body);
                firsts[later] = firsts[later].min(one.body.min(other.body));
            }
        }
        if !self.can_afford(&firsts, active.len(), rows.len(), row_set) {
            return false;
        }
        let mut matrix = Skyline::new((0..6 * self.free).map(|row| 6 * firsts[row / 6]));
        for (index, body) in solver_bodies[..self.free].iter().enumerate() {
            let inertia = body.inertia();
            let linear = 6 * index;
            let angular = linear + 3;
            for axis in 0..3 {
                matrix.add(linear + axis, linear + axis, &[body.mass], 1.0);
                matrix.add(angular + axis, angular, &inertia.col(axis).to_array(), 1.0);
            }
        }
        for &index in active {
            add_row(&mut matrix, &rows[index]);
        }
        if !matrix.factor() {
            return false;
        }
        self.matrix = matrix;
        self.factored = active.to_vec();
        true
    }

    /// Estimates the work of a factoring, and returns whether the budget covers it. `firsts` has
    /// the first body that each body shares a row with.
    fn can_afford(
        &mut self,
        firsts: &[usize],
        active: usize,
        rows: usize,
        row_set: RowSet,
    ) -> bool {
        // Each block of a row is computed from those that its row and its column both have.
        let mut work = 150.0 * active as f64;
        for (body, &first) in firsts.iter().enumerate() {
            let blocks = (first..=body).map(|column| column - first.max(firsts[column]) + 1);
            work += 108.0 * blocks.sum::<usize>() as f64;
        }
        let allowed = |budget: Budget| budget.base + budget.per_row * rows as f64;
        if row_set == RowSet::Joints {
            return work <= allowed(JOINT_BUDGET);
        }
        self.spent += work;
        let budget = match self.effort {
            Effort::Usual => USUAL_BUDGET,
            Effort::Great => GREAT_BUDGET,
        };
        self.spent <= allowed(budget)
    }

    /// The changes to the impulses of the factored rows that undo these errors.
    fn changes(&self, rows: &[Row], errors: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; 6 * self.free];
        for (&index, error) in self.factored.iter().zip(errors) {
            let row = &rows[index];
            for side in row.sides.iter().flatten() {
                side.jacobian
                    .add_to_slice(&mut values[6 * side.body..], weight(row) * error);
            }
        }
        self.matrix.solve(&mut values);
        let change = |(&index, error): (&usize, &f64)| {
            let row = &rows[index];
            let mut left = *error;
            for side in row.sides.iter().flatten() {
                left -= side.jacobian.dot_slice(&values[6 * side.body..]);
            }
            weight(row) * left
        };
        self.factored.iter().zip(errors).map(change).collect()
    }

    /// The errors that the penalty's compliance leaves after these changes.
    fn errors_left(&self, rows: &[Row], changes: &[f64]) -> Vec<f64> {
        self.factored
            .iter()
            .zip(changes)
            .map(|(&index, change)| PENALTY_COMPLIANCE * rows[index].mobility * change)
            .collect()
    }
}

/// A row's entry in W.
fn weight(row: &Row) -> f64 {
    1.0 / (row.softness + PENALTY_COMPLIANCE * row.mobility)
}

/// The greatest magnitude among some values.
fn greatest(values: &[f64]) -> f64 {
    values
        .iter()
        .fold(0.0, |upper, value| value.abs().max(upper))
}

/// Adds Jᵀ W J of one row.
fn add_row(matrix: &mut Skyline, row: &Row) {
    let weight = weight(row);
    for one in row.sides.iter().flatten() {
        let down = one.jacobian.to_array();
        let sides = row.sides.iter().flatten();
        for other in sides.filter(|other| other.body <= one.body) {
            let across = other.jacobian.to_array();
            for (component, value) in down.iter().enumerate().filter(|(_, value)| **value != 0.0) {
                let matrix_row = 6 * one.body + component;
                matrix.add(matrix_row, 6 * other.body, &across, weight * value);
            }
        }
    }
}

/// The active set: the indices of the rows that are not at a bound. The two rows of friction come
/// right after that of their normal.
fn inside_bounds(rows: &[Row]) -> Vec<usize> {
    let mut active = Vec::new();
    let mut index = 0;
    while let Some(row) = rows.get(index) {
        match row.bound {
            Bound::Between(lower, upper) => {
                if lower < row.impulse && row.impulse < upper {
                    active.push(index);
                }
                index += 1;
            }
            Bound::Friction(coefficient) => {
                let rubbing = length([row.impulse, rows[index + 1].impulse]);
                if rubbing < (1.0 - 1e-9) * coefficient * rows[index - 1].impulse {
                    active.extend([index, index + 1]);
                }
                index += 2;
            }
        }
    }
    active
}

fn length([x, y]: [f64; 2]) -> f64 {
    (x * x + y * y).sqrt()
}

/// The share of the changes that brings each active row to its bound. It is infinite for one that
/// stays inside.
fn shares(rows: &[Row], active: &[usize], changes: &[f64]) -> Vec<f64> {
    // The arguments are by how much a row is beyond its bound, before and after.
    let share = |before: f64, after: f64| {
        if after > 0.0 {
            (before / (before - after)).max(0.0)
        } else {
            f64::INFINITY
        }
    };
    let mut shares = Vec::with_capacity(active.len());
    while let Some(&index) = active.get(shares.len()) {
        let row = &rows[index];
        let own = shares.len();
        let after = row.impulse + changes[own];
        match row.bound {
            Bound::Between(lower, upper) => {
                let to_lower = share(lower - row.impulse, lower - after);
                let to_upper = share(row.impulse - upper, after - upper);
                shares.push(to_lower.min(to_upper));
            }
            Bound::Friction(coefficient) => {
                let normal = rows[index - 1].impulse;
                let has_normal = own > 0 && active[own - 1] == index - 1;
                let normal_after = if has_normal {
                    normal + changes[own - 1]
                } else {
                    normal
                };
                let other = rows[index + 1].impulse;
                let before = length([row.impulse, other]) - coefficient * normal;
                let after = length([after, other + changes[own + 1]]) - coefficient * normal_after;
                shares.extend([share(before.min(0.0), after); 2]);
            }
        }
    }
    shares
}

/// Makes the changes as far as the first bound, and returns whether there was one. All rows that
/// would reach theirs within the share `soon` are put on it, since each step costs a factoring.
fn take_step(
    rows: &mut [Row],
    active: &mut Vec<usize>,
    changes: &[f64],
    soon: f64,
    solver_bodies: &mut [SolverBody],
) -> bool {
    let shares = shares(rows, active, changes);
    let taken = shares.iter().copied().fold(1.0, f64::min);
    let mut own = 0;
    while let Some(&index) = active.get(own) {
        let is_stopped = shares[own] <= soon;
        // A little beyond, so that it is the bound that stops it.
        let share = if is_stopped { 1.01 * soon } else { taken };
        let wanted = rows[index].impulse + share * changes[own];
        match rows[index].bound {
            Bound::Between(lower, upper) => {
                rows[index].set_impulse(clamped(wanted, lower, upper), solver_bodies);
                own += 1;
            }
            Bound::Friction(coefficient) => {
                let wanted = [wanted, rows[index + 1].impulse + share * changes[own + 1]];
                let [one, other] = clamped_to_disc(wanted, coefficient * rows[index - 1].impulse);
                rows[index].set_impulse(one, solver_bodies);
                rows[index + 1].set_impulse(other, solver_bodies);
                own += 2;
            }
        }
    }
    let mut shares = shares.into_iter();
    let before = active.len();
    active.retain(|_| shares.next().is_some_and(|share| share > soon));
    active.len() < before
}
