//! The sparse, symmetric and positive definite matrix of an implicit step.
//!
//! It is solved by conjugate gradients with a block-Jacobi preconditioner, which needs only
//! products with the matrix, so that is never assembled.

use diorama_geometry::outer;
use glam::{DMat3, DVec3};

/// The fewest iterations. Fewer leave the momentum of a small model visibly off, and these cost
/// next to nothing.
const MIN_ROUNDS: usize = 6;
/// The most iterations.
const MAX_ROUNDS: usize = 2000;

/// The term of a spring, which resists a move of one end against the other.
pub struct SpringTerm {
    pub points: [usize; 2],
    /// The unit vector along the spring.
    pub direction: DVec3,
    /// The resistance in every direction.
    pub across: f64,
    /// The further resistance along the spring.
    pub further: f64,
}

/// The term of a bend or a fold: the outer product of its `slopes` with themselves.
pub struct AngleTerm {
    pub points: [usize; 4],
    pub slopes: [DVec3; 4],
}

/// The Hessian of the energy, as a sum of terms.
#[derive(Default)]
pub struct Hessian {
    /// The term of each point by itself: its mass, drag and contact.
    pub blocks: Vec<DMat3>,
    pub springs: Vec<SpringTerm>,
    pub angles: Vec<AngleTerm>,
}

impl Hessian {
    /// Solves for the change of the velocities. Points without mobility stay at 0. It stops once no
    /// point's residual times its mobility is above `tolerance`.
    pub fn solve(
        &self,
        mut residual: Vec<DVec3>,
        mobilities: &[f64],
        tolerance: f64,
    ) -> Vec<DVec3> {
        let inverses = self.inverse_diagonal(mobilities);
        let mut solution = vec![DVec3::ZERO; residual.len()];
        let mut preconditioned: Vec<DVec3> = inverses
            .iter()
            .zip(&residual)
            .map(|(inverse, left)| *inverse * *left)
            .collect();
        let mut direction = preconditioned.clone();
        let mut product = solution.clone();
        let mut size = dot(&preconditioned, &residual);
        let negligible = 1e-24 * size;
        for round in 1..=MAX_ROUNDS {
            self.multiply(&direction, &mut product);
            let step_size = size / dot(&direction, &product);
            if !step_size.is_finite() {
                break;
            }
            let mut next_size = 0.0;
            let mut worst = 0.0_f64;
            for point in 0..residual.len() {
                solution[point] += direction[point] * step_size;
                let left = residual[point] - product[point] * step_size;
                residual[point] = left;
                preconditioned[point] = inverses[point] * left;
                next_size += preconditioned[point].dot(left);
                worst = worst.max(left.length_squared() * mobilities[point] * mobilities[point]);
            }
            if next_size <= negligible || (round >= MIN_ROUNDS && worst <= tolerance * tolerance) {
                break;
            }
            let beta = next_size / size;
            size = next_size;
            for (direction, preconditioned) in direction.iter_mut().zip(&preconditioned) {
                *direction = *preconditioned + *direction * beta;
            }
        }
        solution
    }

    fn multiply(&self, vector: &[DVec3], product: &mut [DVec3]) {
        for point in 0..vector.len() {
            product[point] = self.blocks[point] * vector[point];
        }
        // Written out, since a debug build spends most of a cloth's time here.
        for &SpringTerm {
            points: [one, other],
            direction,
            across,
            further,
        } in &self.springs
        {
            let from = &vector[one];
            let to = &vector[other];
            let x = to.x - from.x;
            let y = to.y - from.y;
            let z = to.z - from.z;
            let along = further * (direction.x * x + direction.y * y + direction.z * z);
            let x = across * x + along * direction.x;
            let y = across * y + along * direction.y;
            let z = across * z + along * direction.z;
            let from = &mut product[one];
            *from = DVec3 {
                x: from.x - x,
                y: from.y - y,
                z: from.z - z,
            };
            let to = &mut product[other];
            *to = DVec3 {
                x: to.x + x,
                y: to.y + y,
                z: to.z + z,
            };
        }
        for AngleTerm { points, slopes } in &self.angles {
            let turn: f64 = (0..4).map(|end| slopes[end].dot(vector[points[end]])).sum();
            for end in 0..4 {
                product[points[end]] += slopes[end] * turn;
            }
        }
    }

    /// The preconditioner: the inverse of each 3 × 3 block on the diagonal.
    fn inverse_diagonal(&self, mobilities: &[f64]) -> Vec<DMat3> {
        let mut diagonal = self.blocks.clone();
        for spring in &self.springs {
            let block = DMat3::IDENTITY * spring.across
                + outer(spring.direction, spring.direction * spring.further);
            for &point in spring.points.iter() {
                diagonal[point] += block;
            }
        }
        for angle in &self.angles {
            for (&point, slope) in angle.points.iter().zip(angle.slopes) {
                diagonal[point] += outer(slope, slope);
            }
        }
        for (block, &mobility) in diagonal.iter_mut().zip(mobilities) {
            let trace = block.x_axis.x + block.y_axis.y + block.z_axis.z;
            // Scaled and padded, so that the determinant neither overflows nor is lost in rounding.
            let padded = *block / trace + DMat3::IDENTITY * 1e-7;
            *block = if mobility > 0.0 {
                padded.inverse() / trace
            } else {
                DMat3::ZERO
            };
        }
        diagonal
    }
}

pub fn dot(one: &[DVec3], other: &[DVec3]) -> f64 {
    one.iter()
        .zip(other)
        .map(|(one, other)| one.dot(*other))
        .sum()
}
