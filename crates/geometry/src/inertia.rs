//! Mass properties of shapes: volume, centre of mass and inertia tensor.

use std::f64::consts::PI;

use glam::{DMat3, DVec3};

use super::{Mesh, Shape};

/// The mass properties of a shape of uniform density.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solid {
    pub volume: f64,
    /// The centre of mass.
    pub center: DVec3,
    /// The mean of r rᵀ over the volume, with r counted from the centre.
    covariance: DMat3,
}

impl Solid {
    /// The inertia tensor about the centre of mass, in the axes of the shape.
    pub fn inertia(&self, mass: f64) -> DMat3 {
        let DMat3 {
            x_axis,
            y_axis,
            z_axis,
        } = self.covariance;
        let diagonal = DVec3::new(
            y_axis.y + z_axis.z,
            x_axis.x + z_axis.z,
            x_axis.x + y_axis.y,
        );
        let off_diagonal =
            self.covariance - DMat3::from_diagonal(DVec3::new(x_axis.x, y_axis.y, z_axis.z));
        (DMat3::from_diagonal(diagonal) - off_diagonal) * mass
    }
}

impl Shape {
    /// The exact mass properties of the scaled shape, also for a mesh. A plane and an open surface
    /// have no volume and no inertia.
    pub fn solid(&self, scale: DVec3) -> Solid {
        let volume = self.volume();
        let centred = |squares: DVec3| (DVec3::ZERO, DMat3::from_diagonal(squares));
        let (center, covariance) = match *self {
            Shape::Box { size } => centred(size * size / 12.0),
            Shape::Sphere { radius } => centred(DVec3::splat(radius * radius / 5.0)),
            Shape::Ellipsoid { radii } => centred(radii * radii / 5.0),
            Shape::Cylinder { radius, height } => {
                centred(DVec3::splat(radius * radius / 4.0).with_z(height * height / 12.0))
            }
            Shape::Capsule { radius, height } => {
                let tube = PI * radius * radius * height / volume;
                let ball = radius * radius / 5.0;
                // The centre of each cap lies 3/8 of the radius past the end of the tube.
                let caps = ball + height * height / 4.0 + 3.0 / 8.0 * radius * height;
                let across = tube * radius * radius / 4.0 + (1.0 - tube) * ball;
                centred(
                    DVec3::splat(across)
                        .with_z(tube * height * height / 12.0 + (1.0 - tube) * caps),
                )
            }
            Shape::Mesh(ref mesh) if volume > 0.0 => moments(mesh, self.bounds().center()),
            Shape::Mesh(_) | Shape::Plane => centred(DVec3::ZERO),
        };
        let stretch = DMat3::from_diagonal(scale);
        Solid {
            volume: volume * scale.element_product().abs(),
            center: center * scale,
            covariance: stretch * covariance * stretch,
        }
    }
}

/// The centre of mass and the covariance of a closed mesh. It sums the signed tetrahedra between
/// each triangle and `apex`, which should be near the mesh so that few digits cancel.
fn moments(mesh: &Mesh, apex: DVec3) -> (DVec3, DMat3) {
    let square = |point: DVec3| outer(point, point);
    let mut volume = 0.0;
    let mut first = DVec3::ZERO;
    let mut second = DMat3::ZERO;
    for &triangle in mesh.triangles() {
        let [a, b, c] = mesh.corners(triangle).map(|corner| corner - apex);
        let part = a.dot(b.cross(c)) / 6.0;
        volume += part;
        first += (a + b + c) * (part / 4.0);
        second += (square(a) + square(b) + square(c) + square(a + b + c)) * (part / 20.0);
    }
    let center = first / volume;
    (apex + center, second / volume - square(center))
}

/// The outer product: `one` as a column times `other` as a row.
pub fn outer(one: DVec3, other: DVec3) -> DMat3 {
    DMat3::from_cols(one * other.x, one * other.y, one * other.z)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Placement, turn_of_angles};

    #[test]
    fn a_turned_and_moved_mesh_of_a_box_has_the_turned_tensor() {
        let at = DVec3::new(5.0, -2.0, 1.0);
        let turn = turn_of_angles(DVec3::new(0.3, 0.5, 0.7));
        let mesh = Shape::Box {
            size: DVec3::new(1.0, 2.0, 3.0),
        }
        .mesh()
        .placed(&Placement::new(at, turn, DVec3::ONE));
        let solid = Shape::Mesh(Arc::new(mesh)).solid(DVec3::ONE);
        let axes = DMat3::from_quat(turn);
        let expected = axes * DMat3::from_diagonal(DVec3::new(13.0, 10.0, 5.0)) * axes.transpose();
        assert!(
            solid.center.abs_diff_eq(at, 1e-12) && solid.inertia(12.0).abs_diff_eq(expected, 1e-10)
        );
    }

    #[test]
    fn the_round_solids_agree_with_their_triangles() {
        let scale = DVec3::new(2.0, -1.0, 0.5);
        for shape in [
            Shape::Sphere { radius: 0.7 },
            Shape::Ellipsoid {
                radii: DVec3::new(1.0, 2.0, 3.0),
            },
            Shape::Cylinder {
                radius: 1.0,
                height: 6.0,
            },
            Shape::Capsule {
                radius: 1.0,
                height: 6.0,
            },
        ] {
            let [exact, faceted] =
                [&shape, &Shape::Mesh(shape.mesh())].map(|shape| shape.solid(scale).inertia(1.0));
            for axis in 0..3 {
                assert!(
                    (faceted.col(axis)[axis] / exact.col(axis)[axis] - 1.0).abs() < 0.015,
                    "{shape:?}"
                );
            }
        }
    }
}
