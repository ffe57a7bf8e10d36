//! Reads the basic shapes, such as `Cube` and `Cone`. It knows the defaults of their schemas, which `openusd` does not
//! supply.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use diorama_geometry::{GeometryError, Placement, Shape};
use diorama_ir::{PrimContent, Samples};
use glam::{DAffine3, DMat3, DVec3};

use super::ReadError;
use super::attribute::Attributes;
use super::curve::sample_times;
use super::mesh::{solid, unsound};
use super::transform::CoordinateSpace;

/// How many sides a cone has.
const SEGMENTS: u32 = 64;
/// The least size of a shape that changes, in metres. At 0 it would lose faces, and could not be blended.
const MIN_ANIMATED_SIZE: f64 = 1e-12;

/// The attributes that size a kind of prim, with their defaults.
fn sizes(kind: &str) -> Option<&'static [(&'static str, f64)]> {
    Some(match kind {
        "Cube" => &[("size", 2.0)],
        "Sphere" => &[("radius", 1.0)],
        "Cylinder" | "Cone" => &[("radius", 1.0), ("height", 2.0)],
        "Capsule" => &[("radius", 0.5), ("height", 1.0)],
        "Cylinder_1" => &[("radiusBottom", 1.0), ("radiusTop", 1.0), ("height", 2.0)],
        "Capsule_1" => &[("radiusBottom", 0.5), ("radiusTop", 0.5), ("height", 1.0)],
        "Plane" => &[("width", 2.0), ("length", 2.0)],
        _ => return None,
    })
}

/// The shape over time. Gives `None` if `kind`, the prim's type, is no basic shape.
pub fn read(
    kind: &str,
    attributes: &Attributes,
    space: CoordinateSpace,
) -> Result<Option<Samples<PrimContent>>, ReadError> {
    let Some(sizes) = sizes(kind) else {
        return Ok(None);
    };
    let curves = sizes
        .iter()
        .map(|(name, _)| attributes.amounts(name))
        .collect::<Result<Vec<_>, _>>()?;
    let sample_times = sample_times(&Vec::from_iter(&curves));
    let min_size = if sample_times.len() > 1 {
        MIN_ANIMATED_SIZE
    } else {
        0.0
    };
    let lengths = |when| -> Vec<f64> {
        let numbers = curves
            .iter()
            .zip(sizes)
            .map(|(curve, (_, default))| curve.number(when, *default));
        numbers
            .map(|number| (number * space.metres_per_unit).max(min_size))
            .collect()
    };
    let tapers = sample_times
        .iter()
        .any(|&when| matches!(lengths(when)[..], [bottom, top, _] if bottom != top));
    let axis = axis(attributes)?;
    let shape = |when| {
        let upright = upright(kind, &lengths(when), tapers, axis)
            .map_err(|flaw| unsound(attributes, &flaw))?;
        Ok(PrimContent::Solid(along_axis(upright, axis, space)))
    };
    attributes.sampled(&sample_times, shape).map(Some)
}

/// The shape with its axis along Z. `lengths` are those of [`sizes`], and `tapers` says whether its two radii ever
/// differ.
fn upright(kind: &str, lengths: &[f64], tapers: bool, axis: usize) -> Result<Shape, GeometryError> {
    match (kind, lengths) {
        ("Cube", &[size]) => Ok(Shape::Box {
            size: DVec3::splat(size),
        }),
        ("Sphere", &[radius]) => Ok(Shape::Sphere { radius }),
        ("Cone", &[radius, height]) if radius > 0.0 => {
            revolved(&[(radius, -height / 2.0), (0.0, height / 2.0)])
        }
        ("Cylinder_1", &[bottom, top, height]) if tapers => {
            revolved(&[(bottom, -height / 2.0), (top, height / 2.0)])
        }
        ("Capsule_1", &[bottom, top, height]) if tapers => {
            revolved(&tapered_capsule(bottom, top, height))
        }
        ("Capsule" | "Capsule_1", &[radius, .., height]) => Ok(Shape::Capsule { radius, height }),
        ("Plane", &[width, length]) => {
            // The width lies along Z if the axis is X, and else along X.
            let size = if axis == 2 {
                DVec3::new(width, length, 0.0)
            } else {
                DVec3::new(length, width, 0.0)
            };
            let half = size / 2.0;
            let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
            solid(
                corners.map(|(x, y)| half * DVec3::new(x, y, 0.0)).into(),
                vec![[0, 1, 2], [0, 2, 3]],
            )
        }
        (_, &[radius, .., height]) => Ok(Shape::Cylinder { radius, height }),
        _ => Err(GeometryError::NoTriangles),
    }
}

/// Turns an upright shape onto its axis, in Diorama's space. It stays a basic shape if that leaves it as it was.
fn along_axis(upright: Shape, axis: usize, space: CoordinateSpace) -> Shape {
    let [x, y, z] = [1, 2, 0].map(|step| DVec3::AXES[(axis + step) % 3]);
    let rotation = space.axes * DMat3::from_cols(x, y, z);
    match upright {
        Shape::Box { .. } | Shape::Sphere { .. } => upright,
        Shape::Cylinder { .. } | Shape::Capsule { .. } if rotation.z_axis.z != 0.0 => upright,
        _ => Shape::Mesh(Arc::new(
            upright
                .mesh()
                .placed(&Placement(DAffine3::from_mat3(rotation))),
        )),
    }
}

/// The index of the axis that a shape lies along.
fn axis(attributes: &Attributes) -> Result<usize, ReadError> {
    let axis = attributes.word("axis")?;
    let index = ["X", "Y", "Z"]
        .iter()
        .position(|&name| name == axis.as_deref().unwrap_or("Z"));
    index.ok_or_else(|| attributes.error("has an `axis` that is not \"X\", \"Y\" or \"Z\""))
}

/// The outline of two balls of unequal size and of the cone that touches both.
fn tapered_capsule(bottom: f64, top: f64, height: f64) -> Vec<(f64, f64)> {
    let seam = libm::asin(((bottom - top) / height).clamp(-1.0, 1.0));
    let cap = |radius: f64, center: f64, from: f64, to: f64| {
        (0..=SEGMENTS / 4).map(move |step| {
            let (sine, cosine) =
                libm::sincos(from + (to - from) * f64::from(step) / f64::from(SEGMENTS / 4));
            let ring_radius = if cosine < 1e-9 { 0.0 } else { radius * cosine };
            (ring_radius, center + radius * sine)
        })
    };
    cap(bottom, -height / 2.0, -FRAC_PI_2, seam)
        .chain(cap(top, height / 2.0, seam, FRAC_PI_2))
        .collect()
}

/// The solid that an outline of radii and heights, from the bottom up, makes round Z.
fn revolved(outline: &[(f64, f64)]) -> Result<Shape, GeometryError> {
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    let on_axis = |&(_, height): &(f64, f64)| (0.0, height);
    let closed = outline
        .first()
        .map(on_axis)
        .into_iter()
        .chain(outline.iter().copied())
        .chain(outline.last().map(on_axis));
    let mut below: Option<Vec<u32>> = None;
    for (radius, height) in closed {
        let first = points.len() as u32;
        let count = if radius == 0.0 { 1 } else { SEGMENTS };
        for step in 0..count {
            let (sine, cosine) = libm::sincos(TAU * f64::from(step) / f64::from(SEGMENTS));
            points.push(DVec3::new(radius * cosine, radius * sine, height));
        }
        let ring: Vec<u32> = (0..=SEGMENTS).map(|step| first + step % count).collect();
        if let Some(below) = &below {
            // A ring on the axis is one point, which leaves one triangle of each quad.
            for (low, high) in below.windows(2).zip(ring.windows(2)) {
                if low[0] != low[1] {
                    triangles.push([low[0], low[1], high[1]]);
                }
                if high[0] != high[1] {
                    triangles.push([low[0], high[1], high[0]]);
                }
            }
        }
        below = Some(ring);
    }
    solid(points, triangles)
}
