//! The sparse, symmetric and positive matrix of an implicit step, and its solution by conjugate gradients.

use diorama_geometry::outer;
use glam::{DMat3, DVec3};

/// Fewer than this leave the momentum of a small model visibly off, and cost next to nothing.
const MIN_ROUNDS: usize = 6;
const MAX_ROUNDS: usize = 2000;

/// A spring resists a move of one end against the other with `across`, and along its way with `further` more.
pub struct Tie {
    pub points: [usize; 2],
    pub way: DVec3,
    pub across: f64,
    pub further: f64,
}

/// It stands for the outer product of its slopes with themselves.
pub struct Hinge {
    pub points: [usize; 4],
    pub slopes: [DVec3; 4],
}

#[derive(Default)]
pub struct Matrix {
    /// Of each point by itself.
    pub blocks: Vec<DMat3>,
    pub ties: Vec<Tie>,
    pub hinges: Vec<Hinge>,
}

impl Matrix {
    /// Points without mobility stay at 0. It stops once no point's residual times its mobility is above `tolerance`.
    pub fn solve(
        &self,
        mut residual: Vec<DVec3>,
        mobilities: &[f64],
        tolerance: f64,
    ) -> Vec<DVec3> {
        let inverses = self.inverse_diagonal(mobilities);
        let mut solution = vec![DVec3::ZERO; residual.len()];
        let mut eased: Vec<DVec3> = inverses
            .iter()
            .zip(&residual)
            .map(|(inverse, left)| *inverse * *left)
            .collect();
        let mut way = eased.clone();
        let mut product = solution.clone();
        let mut size = dot(&eased, &residual);
        let negligible = 1e-24 * size;
        for round in 1..=MAX_ROUNDS {
            self.multiply(&way, &mut product);
            let reach = size / dot(&way, &product);
            if !reach.is_finite() {
                break;
            }
            let mut next_size = 0.0;
            let mut worst = 0.0_f64;
            for point in 0..residual.len() {
                solution[point] += way[point] * reach;
                let left = residual[point] - product[point] * reach;
                residual[point] = left;
                eased[point] = inverses[point] * left;
                next_size += eased[point].dot(left);
                worst = worst.max(left.length_squared() * mobilities[point] * mobilities[point]);
            }
            if next_size <= negligible || (round >= MIN_ROUNDS && worst <= tolerance * tolerance) {
                break;
            }
            let kept = next_size / std::mem::replace(&mut size, next_size);
            for (way, eased) in way.iter_mut().zip(&eased) {
                *way = *eased + *way * kept;
            }
        }
        solution
    }

    fn multiply(&self, vector: &[DVec3], product: &mut [DVec3]) {
        for point in 0..vector.len() {
            product[point] = self.blocks[point] * vector[point];
        }
        // Written out, since a debug build spends most of a cloth's time here.
        for &Tie {
            points: [one, other],
            way,
            across,
            further,
        } in &self.ties
        {
            let from = &vector[one];
            let to = &vector[other];
            let x = to.x - from.x;
            let y = to.y - from.y;
            let z = to.z - from.z;
            let along = further * (way.x * x + way.y * y + way.z * z);
            let x = across * x + along * way.x;
            let y = across * y + along * way.y;
            let z = across * z + along * way.z;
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
        for Hinge { points, slopes } in &self.hinges {
            let turn: f64 = (0..4).map(|end| slopes[end].dot(vector[points[end]])).sum();
            for end in 0..4 {
                product[points[end]] += slopes[end] * turn;
            }
        }
    }

    fn inverse_diagonal(&self, mobilities: &[f64]) -> Vec<DMat3> {
        let mut diagonal = self.blocks.clone();
        for tie in &self.ties {
            let block = DMat3::IDENTITY * tie.across + outer(tie.way, tie.way * tie.further);
            for &point in tie.points.iter() {
                diagonal[point] += block;
            }
        }
        for hinge in &self.hinges {
            for (&point, slope) in hinge.points.iter().zip(hinge.slopes) {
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
