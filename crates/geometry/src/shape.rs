//! Shapes, and their measures. A solid keeps its exact form, and gives triangles only when asked.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use glam::{DMat3, DVec3};
use serde::Serialize;

use super::{Bounds, Mesh, Placement, tessellation};

/// A primitive solid, the floor or a mesh. The primitives are centred, with their axis along Z.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Shape {
    Box {
        size: DVec3,
    },
    Sphere {
        radius: f64,
    },
    Ellipsoid {
        radii: DVec3,
    },
    Cylinder {
        radius: f64,
        height: f64,
    },
    /// A cylinder with half a sphere at each end. `height` is that of the straight part alone.
    Capsule {
        radius: f64,
        height: f64,
    },
    /// The endless floor, z = 0.
    Plane,
    Mesh(Arc<Mesh>),
}

impl Shape {
    /// The shape as triangles. Those of a plane cover only a square around the origin.
    pub fn mesh(&self) -> Arc<Mesh> {
        Arc::new(match *self {
            Shape::Box { size } => tessellation::cuboid(size),
            Shape::Sphere { radius } => tessellation::ellipsoid(DVec3::splat(radius)),
            Shape::Ellipsoid { radii } => tessellation::ellipsoid(radii),
            Shape::Cylinder { radius, height } => tessellation::cylinder(radius, height),
            Shape::Capsule { radius, height } => tessellation::capsule(radius, height),
            Shape::Plane => tessellation::floor(),
            Shape::Mesh(ref mesh) => return mesh.clone(),
        })
    }

    /// The number of triangles in [`Shape::mesh`].
    pub fn faces(&self) -> usize {
        self.mesh().triangles().len()
    }

    pub fn area(&self) -> f64 {
        match *self {
            Shape::Box { size } => 2.0 * (size.x * size.y + size.y * size.z + size.z * size.x),
            Shape::Sphere { radius } => 4.0 * PI * radius * radius,
            Shape::Ellipsoid { radii } => ellipsoid_area(radii),
            Shape::Cylinder { radius, height } => TAU * radius * (radius + height),
            Shape::Capsule { radius, height } => TAU * radius * (2.0 * radius + height),
            Shape::Plane => f64::INFINITY,
            Shape::Mesh(ref mesh) => mesh.area(),
        }
    }

    /// The enclosed volume, which is 0 for an open surface.
    pub fn volume(&self) -> f64 {
        match *self {
            Shape::Box { size } => size.element_product(),
            Shape::Sphere { radius } => 4.0 / 3.0 * PI * radius * radius * radius,
            Shape::Ellipsoid { radii } => 4.0 / 3.0 * PI * radii.element_product(),
            Shape::Cylinder { radius, height } => PI * radius * radius * height,
            Shape::Capsule { radius, height } => {
                PI * radius * radius * (height + 4.0 / 3.0 * radius)
            }
            Shape::Plane => 0.0,
            Shape::Mesh(ref mesh) => mesh.signed_volume().abs(),
        }
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds_at(&Placement::IDENTITY)
    }

    /// The tightest bounds of the placed shape. Those of a primitive come from its support
    /// function: how far it extends in a direction.
    pub fn bounds_at(&self, placement: &Placement) -> Bounds {
        // Each row of the matrix is a direction of the world, as the shape sees it.
        let DMat3 {
            x_axis,
            y_axis,
            z_axis,
        } = placement.0.matrix3.transpose();
        let from_support = |support: &dyn Fn(DVec3) -> f64| {
            Bounds::around(
                placement.position(),
                [x_axis, y_axis, z_axis].map(support).into(),
            )
        };
        match *self {
            Shape::Box { size } => from_support(&|direction| direction.abs().dot(size) / 2.0),
            Shape::Sphere { radius } => from_support(&|direction| direction.length() * radius),
            Shape::Ellipsoid { radii } => from_support(&|direction| (direction * radii).length()),
            Shape::Cylinder { radius, height } => from_support(&|direction| {
                direction.truncate().length() * radius + direction.z.abs() * height / 2.0
            }),
            Shape::Capsule { radius, height } => from_support(&|direction| {
                direction.length() * radius + direction.z.abs() * height / 2.0
            }),
            Shape::Plane => from_support(&|direction| {
                if direction.x == 0.0 && direction.y == 0.0 {
                    0.0
                } else {
                    f64::INFINITY
                }
            }),
            Shape::Mesh(ref mesh) => mesh.bounds_at(placement),
        }
    }
}

/// The surface area of an ellipsoid: 4π R_G(a²b², b²c², c²a²), with Carlson's symmetric integrals
/// by his duplication rule.
fn ellipsoid_area(radii: DVec3) -> f64 {
    let mut sections = [radii.x * radii.y, radii.y * radii.z, radii.z * radii.x];
    sections.sort_by(f64::total_cmp);
    let [least, middle, most] = sections;
    if middle <= most * 1e-100 {
        return TAU * most;
    }
    // With the middle one last, no term cancels another.
    let start = DVec3::new(least / most, 1.0, middle / most).map(|section| section * section);
    let mut arguments = start;
    let mut weight = 1.0;
    let mut second_kind = 0.0;
    for _ in 0..48 {
        let root = arguments.map(f64::sqrt);
        let lambda = root.x * root.y + root.y * root.z + root.z * root.x;
        second_kind += 3.0 * weight / (root.z * (arguments.z + lambda));
        weight /= 4.0;
        arguments = (arguments + lambda) / 4.0;
    }
    let DVec3 { x, y, z } = start;
    TAU * most
        * (z / arguments.z.sqrt() - (x - z) * (y - z) * second_kind / 3.0 + (x * y / z).sqrt())
}
