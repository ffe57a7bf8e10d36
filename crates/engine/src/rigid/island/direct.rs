//! An active-set method: it solves at once all the rows whose impulses are inside their bounds, whatever the masses.
//!
//! The unknowns are the changes of the bodies' velocities, from (M + Jᵀ W J) Δv = Jᵀ W e, where e are the errors and W
//! is a very stiff penalty. That matrix is positive definite even where rows repeat each other, as the corners of a box
//! do. A step goes as far as the first bound, and the rows that reach theirs are left out of the next.

use super::mover::Mover;
use super::row::{Bound, Row, within, within_disc};
use super::skyline::Skyline;

/// The penalty gives by this share of a row's mobility.
const GIVE: f64 = 1e-11;
const MAX_STEPS: usize = 5;
/// The multiplications that all the factoring of one system may take: so many, and so many more for each row.
const USUAL_ALLOWANCE: (f64, f64) = (4e4, 200.0);
const GREAT_ALLOWANCE: (f64, f64) = (1e6, 3000.0);
/// The same for one factoring of the joints alone.
const JOINT_ALLOWANCE: (f64, f64) = (1e6, 20_000.0);

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    All,
    Joints,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Made,
    /// The rows contradict each other, as when a body is crushed, or solving them would take too long.
    Stalled,
}

/// How much work a system is worth.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Usual,
    /// For one that sweeps cannot solve.
    Great,
}

pub struct Direct {
    /// The first so many movers are the free ones.
    free: usize,
    effort: Effort,
    /// The places of the rows that `matrix` is factored for.
    factored: Vec<usize>,
    matrix: Skyline,
    /// The multiplications so far.
    spent: f64,
}

impl Direct {
    pub fn new(free: usize, effort: Effort) -> Direct {
        Direct {
            free,
            effort,
            factored: Vec::new(),
            matrix: Skyline::default(),
            spent: 0.0,
        }
    }

    pub fn improve(
        &mut self,
        rows: &mut [Row],
        scope: Scope,
        movers: &mut [Mover],
        tolerance: f64,
    ) -> Progress {
        let mut active = inside_bounds(rows);
        for _ in 0..MAX_STEPS {
            if active.is_empty() {
                break;
            }
            if !self.factor(rows, &active, scope, movers) {
                return Progress::Stalled;
            }
            let errors: Vec<f64> = active
                .iter()
                .map(|&place| rows[place].error(movers))
                .collect();
            let first = self.changes(rows, &errors);
            // What the penalty leaves is tiny, unless rows contradict each other. Then their impulses grow without
            // moving anything, by the same in a second solution, and the difference is the least-squares answer.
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
            if take_step(rows, &mut active, &best, 1.0, movers) {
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
            take_step(rows, &mut active, &second, 2.0 * first_bound, movers);
        }
        Progress::Made
    }

    /// Says whether that could be done.
    fn factor(&mut self, rows: &[Row], active: &[usize], scope: Scope, movers: &[Mover]) -> bool {
        if self.factored == active {
            return true;
        }
        let mut firsts: Vec<usize> = (0..self.free).collect();
        for &place in active {
            if let [Some(one), Some(other)] = &rows[place].sides {
                let later = one.mover.max(other.mover);
                firsts[later] = firsts[later].min(one.mover.min(other.mover));
            }
        }
        if !self.can_afford(&firsts, active.len(), rows.len(), scope) {
            return false;
        }
        let mut matrix = Skyline::new((0..6 * self.free).map(|row| 6 * firsts[row / 6]));
        for (place, mover) in movers[..self.free].iter().enumerate() {
            let inertia = mover.inertia();
            for axis in 0..3 {
                matrix.add(6 * place + axis, 6 * place + axis, &[mover.mass], 1.0);
                matrix.add(
                    6 * place + 3 + axis,
                    6 * place + 3,
                    &inertia.col(axis).to_array(),
                    1.0,
                );
            }
        }
        for &place in active {
            add_row(&mut matrix, &rows[place]);
        }
        if !matrix.factor() {
            return false;
        }
        self.matrix = matrix;
        self.factored = active.to_vec();
        true
    }

    fn can_afford(&mut self, firsts: &[usize], active: usize, rows: usize, scope: Scope) -> bool {
        // Each block of a row is worked out from those that its row and its column both have.
        let mut work = 150.0 * active as f64;
        for (body, &first) in firsts.iter().enumerate() {
            let blocks = (first..=body).map(|column| column - first.max(firsts[column]) + 1);
            work += 108.0 * blocks.sum::<usize>() as f64;
        }
        let allowed = |(base, each): (f64, f64)| base + each * rows as f64;
        if scope == Scope::Joints {
            return work <= allowed(JOINT_ALLOWANCE);
        }
        self.spent += work;
        self.spent
            <= allowed(if self.effort == Effort::Great {
                GREAT_ALLOWANCE
            } else {
                USUAL_ALLOWANCE
            })
    }

    /// Of the impulses of the factored rows, which undo these errors.
    fn changes(&self, rows: &[Row], errors: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; 6 * self.free];
        for (&place, error) in self.factored.iter().zip(errors) {
            let row = &rows[place];
            for side in row.sides.iter().flatten() {
                side.jacobian
                    .add_to_slice(&mut values[6 * side.mover..], weight(row) * error);
            }
        }
        self.matrix.solve(&mut values);
        let change = |(&place, error): (&usize, &f64)| {
            let row = &rows[place];
            let mut left = *error;
            for side in row.sides.iter().flatten() {
                left -= side.jacobian.dot_slice(&values[6 * side.mover..]);
            }
            weight(row) * left
        };
        self.factored.iter().zip(errors).map(change).collect()
    }

    fn errors_left(&self, rows: &[Row], changes: &[f64]) -> Vec<f64> {
        self.factored
            .iter()
            .zip(changes)
            .map(|(&place, change)| GIVE * rows[place].mobility * change)
            .collect()
    }
}

fn weight(row: &Row) -> f64 {
    1.0 / (row.softness + GIVE * row.mobility)
}

fn greatest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, value| value.abs().max(most))
}

/// Adds Jᵀ W J of one row.
fn add_row(matrix: &mut Skyline, row: &Row) {
    let weight = weight(row);
    for one in row.sides.iter().flatten() {
        let down = one.jacobian.to_array();
        for other in row
            .sides
            .iter()
            .flatten()
            .filter(|other| other.mover <= one.mover)
        {
            let across = other.jacobian.to_array();
            for (part, value) in down.iter().enumerate().filter(|(_, value)| **value != 0.0) {
                matrix.add(
                    6 * one.mover + part,
                    6 * other.mover,
                    &across,
                    weight * value,
                );
            }
        }
    }
}

/// The places of the rows that are not at a bound. The rows of a friction come right after that of their normal.
fn inside_bounds(rows: &[Row]) -> Vec<usize> {
    let mut active = Vec::new();
    let mut place = 0;
    while let Some(row) = rows.get(place) {
        match row.bound {
            Bound::Between(least, most) => {
                if least < row.impulse && row.impulse < most {
                    active.push(place);
                }
                place += 1;
            }
            Bound::Friction(coefficient) => {
                let rubbing = length([row.impulse, rows[place + 1].impulse]);
                if rubbing < (1.0 - 1e-9) * coefficient * rows[place - 1].impulse {
                    active.extend([place, place + 1]);
                }
                place += 2;
            }
        }
    }
    active
}

fn length([x, y]: [f64; 2]) -> f64 {
    (x * x + y * y).sqrt()
}

/// For each active row, the share of the changes that brings it to its bound. It is infinite for one that stays inside.
fn shares(rows: &[Row], active: &[usize], changes: &[f64]) -> Vec<f64> {
    // By how much it is beyond its bound, before and after.
    let share = |before: f64, after: f64| {
        if after > 0.0 {
            (before / (before - after)).max(0.0)
        } else {
            f64::INFINITY
        }
    };
    let mut shares = Vec::with_capacity(active.len());
    while let Some(&place) = active.get(shares.len()) {
        let row = &rows[place];
        let own = shares.len();
        let after = row.impulse + changes[own];
        match row.bound {
            Bound::Between(least, most) => {
                shares.push(
                    share(least - row.impulse, least - after)
                        .min(share(row.impulse - most, after - most)),
                );
            }
            Bound::Friction(coefficient) => {
                let normal = rows[place - 1].impulse;
                let has_normal = own > 0 && active[own - 1] == place - 1;
                let normal_after = if has_normal {
                    normal + changes[own - 1]
                } else {
                    normal
                };
                let other = rows[place + 1].impulse;
                let before = length([row.impulse, other]) - coefficient * normal;
                let after = length([after, other + changes[own + 1]]) - coefficient * normal_after;
                shares.extend([share(before.min(0.0), after); 2]);
            }
        }
    }
    shares
}

/// Makes the changes as far as the first bound, and says whether there was one. All rows that would reach theirs within
/// the share `soon` are put on it, since each step costs a factoring.
fn take_step(
    rows: &mut [Row],
    active: &mut Vec<usize>,
    changes: &[f64],
    soon: f64,
    movers: &mut [Mover],
) -> bool {
    let shares = shares(rows, active, changes);
    let taken = shares.iter().copied().fold(1.0, f64::min);
    let mut own = 0;
    while let Some(&place) = active.get(own) {
        let is_stopped = shares[own] <= soon;
        // A little beyond, so that it is the bound that stops it.
        let share = if is_stopped { 1.01 * soon } else { taken };
        let wanted = rows[place].impulse + share * changes[own];
        match rows[place].bound {
            Bound::Between(least, most) => {
                rows[place].set_impulse(within(wanted, least, most), movers);
                own += 1;
            }
            Bound::Friction(coefficient) => {
                let wanted = [wanted, rows[place + 1].impulse + share * changes[own + 1]];
                let [one, other] = within_disc(wanted, coefficient * rows[place - 1].impulse);
                rows[place].set_impulse(one, movers);
                rows[place + 1].set_impulse(other, movers);
                own += 2;
            }
        }
    }
    let mut shares = shares.into_iter();
    let before = active.len();
    active.retain(|_| shares.next().is_some_and(|share| share > soon));
    active.len() < before
}
