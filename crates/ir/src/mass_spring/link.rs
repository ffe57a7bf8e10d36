//! Links, each of which keeps one measure of a few points near its rest: a length, an angle, or the
//! fold of two faces.

use std::f64::consts::{PI, TAU};

use glam::DVec3;

use crate::ThingId;

/// A spring and damper on one measure of `N` points.
#[derive(Clone, Copy, Debug)]
pub struct Link<const N: usize> {
    pub points: [usize; N],
    pub stiffness: f64,
    pub damping: f64,
    pub rest: f64,
    /// The most that the squared slopes of a fold may sum to, since they have no bound where a face
    /// is crushed.
    pub(super) max_steepness: f64,
    pub owner: ThingId,
}

/// The length or angle of a link, with its gradient.
#[derive(Clone, Copy, Debug)]
pub struct Measure<const N: usize> {
    pub value: f64,
    /// The gradient: how the value grows as each point moves.
    pub slopes: [DVec3; N],
}

impl<const N: usize> Measure<N> {
    /// The squared length of the gradient.
    pub(super) fn steepness(&self) -> f64 {
        self.slopes.iter().map(|slope| slope.length_squared()).sum()
    }
}

/// A link whose measure follows from the positions of its points.
pub trait Measured<const N: usize> {
    fn measure(&self, positions: &[DVec3]) -> Measure<N>;
}

impl<const N: usize> Link<N> {
    /// A link with no stiffness or damping yet.
    pub fn between(points: [usize; N], owner: ThingId) -> Link<N> {
        Link {
            points,
            stiffness: 0.0,
            damping: 0.0,
            rest: 0.0,
            max_steepness: f64::INFINITY,
            owner,
        }
    }

    /// The force or torque with which it works to lessen its measure.
    pub fn tension(&self, measure: &Measure<N>, velocities: &[DVec3]) -> f64 {
        let mut tension = self.stiffness * (measure.value - self.rest);
        if self.damping > 0.0 {
            for end in 0..N {
                tension += self.damping * measure.slopes[end].dot(velocities[self.points[end]]);
            }
        }
        tension
    }
}

/// The distance between its ends.
impl Measured<2> for Link<2> {
    fn measure(&self, positions: &[DVec3]) -> Measure<2> {
        let span = positions[self.points[1]] - positions[self.points[0]];
        let value = span.length();
        let way = if value > 0.0 {
            span / value
        } else {
            DVec3::ZERO
        };
        Measure {
            value,
            slopes: [-way, way],
        }
    }
}

impl Link<3> {
    /// The two arms from the middle point, and the unit normal of their plane. In a straight line,
    /// any plane will do.
    pub fn arms(&self, positions: &[DVec3]) -> ([DVec3; 2], DVec3) {
        let [one, middle, other] = self.points.map(|point| positions[point]);
        let one = one - middle;
        let other = other - middle;
        let across = one.cross(other);
        let along = one.normalize_or(DVec3::X);
        let is_straight =
            across.length_squared() <= 1e-24 * one.length_squared() * other.length_squared();
        let normal = if is_straight {
            along.any_orthonormal_vector()
        } else {
            across.normalize()
        };
        ([one, other], normal)
    }
}

/// The angle at its middle point, from 0 to π.
impl Measured<3> for Link<3> {
    fn measure(&self, positions: &[DVec3]) -> Measure<3> {
        let ([one, other], normal) = self.arms(positions);
        let value = libm::atan2(one.cross(other).length(), one.dot(other));
        if one == DVec3::ZERO || other == DVec3::ZERO {
            return Measure {
                value,
                slopes: [DVec3::ZERO; 3],
            };
        }
        let first = one.cross(normal) / one.length_squared();
        let last = normal.cross(other) / other.length_squared();
        Measure {
            value,
            slopes: [first, -first - last, last],
        }
    }
}

/// The fold along the edge of its first two points, between the faces that reach to the other two.
/// It is 0 where they lie flat, and within half a turn of `rest`.
impl Measured<4> for Link<4> {
    fn measure(&self, positions: &[DVec3]) -> Measure<4> {
        let start = positions[self.points[0]];
        let edge = positions[self.points[1]] - start;
        let left = positions[self.points[2]] - start;
        let right = positions[self.points[3]] - start;
        let one = edge.cross(left);
        let other = right.cross(edge);
        let length = edge.length();
        let of_left = one * (-length / one.length_squared());
        let of_right = other * (-length / other.length_squared());
        let shifted = (of_left * left.dot(edge) + of_right * right.dot(edge)) / (length * length);
        let angle = libm::atan2(one.cross(other).dot(edge), one.dot(other) * length);
        let value = if (angle - self.rest).abs() > PI {
            angle - TAU.copysign(angle - self.rest)
        } else {
            angle
        };
        let measure = Measure {
            value,
            slopes: [shifted - of_left - of_right, -shifted, of_left, of_right],
        };
        match measure.steepness() {
            steepness if !steepness.is_finite() => Measure {
                value,
                slopes: [DVec3::ZERO; 4],
            },
            steepness if steepness > self.max_steepness => Measure {
                value,
                slopes: measure
                    .slopes
                    .map(|slope| slope * (self.max_steepness / steepness).sqrt()),
            },
            _ => measure,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POINTS: [DVec3; 4] = [
        DVec3::new(0.1, 0.2, -0.3),
        DVec3::new(1.2, 0.1, 0.2),
        DVec3::new(0.4, 0.9, 0.5),
        DVec3::new(0.9, -1.1, 0.4),
    ];

    fn assert_slopes_are_derivatives<const N: usize>()
    where
        Link<N>: Measured<N>,
    {
        let link = Link::between(std::array::from_fn(|point| point), ThingId(0));
        for (point, axis) in (0..N).flat_map(|point| (0..3).map(move |axis| (point, axis))) {
            let moved = |by: f64| {
                let mut points = POINTS;
                points[point][axis] += by;
                link.measure(&points).value
            };
            let derivative = (moved(1e-6) - moved(-1e-6)) / 2e-6;
            assert!(
                (link.measure(&POINTS).slopes[point][axis] - derivative).abs() < 1e-8,
                "{N} {point} {axis}"
            );
        }
    }

    #[test]
    fn slopes_are_the_derivatives_of_the_measures() {
        assert_slopes_are_derivatives::<2>();
        assert_slopes_are_derivatives::<3>();
        assert_slopes_are_derivatives::<4>();
    }
}
