//! The basic shapes, with the defaults of their schemas.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use diorama_geometry::{Flaw, Placement, Shape};
use diorama_ir::{PrimContent, Samples};
use glam::{DAffine3, DMat3, DVec3};

use super::Fault;
use super::attribute::Attributes;
use super::curve::moments;
use super::mesh::{solid, unsound};
use super::transform::Space;

/// Round a cone.
const SEGMENTS: u32 = 64;
/// The least size of a shape that changes, in metres. At 0 it would lose faces, and could not be blended.
const SPECK: f64 = 1e-12;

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

/// The shape over time. There is none for another kind of prim.
pub fn read(
    kind: &str,
    attributes: &Attributes,
    space: Space,
) -> Result<Option<Samples<PrimContent>>, Fault> {
    let Some(sizes) = sizes(kind) else {
        return Ok(None);
    };
    let curves = sizes
        .iter()
        .map(|(name, _)| attributes.amounts(name))
        .collect::<Result<Vec<_>, _>>()?;
    let moments = moments(&Vec::from_iter(&curves));
    let least = if moments.len() > 1 { SPECK } else { 0.0 };
    let lengths = |moment| -> Vec<f64> {
        let numbers = curves
            .iter()
            .zip(sizes)
            .map(|(curve, (_, default))| curve.number(moment, *default));
        numbers
            .map(|number| (number * space.metres_per_unit).max(least))
            .collect()
    };
    let tapers = moments
        .iter()
        .any(|&moment| matches!(lengths(moment)[..], [bottom, top, _] if bottom != top));
    let axis = axis(attributes)?;
    let shape = |moment| {
        let upright = upright(kind, &lengths(moment), tapers, axis)
            .map_err(|flaw| unsound(attributes, &flaw))?;
        Ok(PrimContent::Solid(along_axis(upright, axis, space)))
    };
    attributes.sampled(&moments, shape).map(Some)
}

/// The shape with its axis along Z. `lengths` are those of [`sizes`].
fn upright(kind: &str, lengths: &[f64], tapers: bool, axis: usize) -> Result<Shape, Flaw> {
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
            let half = if axis == 2 {
                DVec3::new(width, length, 0.0)
            } else {
                DVec3::new(length, width, 0.0)
            } / 2.0;
            let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
            solid(
                corners.map(|(x, y)| half * DVec3::new(x, y, 0.0)).into(),
                vec![[0, 1, 2], [0, 2, 3]],
            )
        }
        (_, &[radius, .., height]) => Ok(Shape::Cylinder { radius, height }),
        _ => Err(Flaw::NoTriangles),
    }
}

fn along_axis(upright: Shape, axis: usize, space: Space) -> Shape {
    let [x, y, z] = [1, 2, 0].map(|step| DVec3::AXES[(axis + step) % 3]);
    let turn = space.axes * DMat3::from_cols(x, y, z);
    match upright {
        Shape::Box { .. } | Shape::Sphere { .. } => upright,
        Shape::Cylinder { .. } | Shape::Capsule { .. } if turn.z_axis.z != 0.0 => upright,
        _ => Shape::Mesh(Arc::new(
            upright.mesh().placed(&Placement(DAffine3::from_mat3(turn))),
        )),
    }
}

fn axis(attributes: &Attributes) -> Result<usize, Fault> {
    let axis = attributes.word("axis")?;
    let place = ["X", "Y", "Z"]
        .iter()
        .position(|&name| name == axis.as_deref().unwrap_or("Z"));
    place.ok_or_else(|| attributes.fault("has an `axis` that is not \"X\", \"Y\" or \"Z\""))
}

/// The outline of two balls of unequal size and of the cone that touches both.
fn tapered_capsule(bottom: f64, top: f64, height: f64) -> Vec<(f64, f64)> {
    let seam = libm::asin(((bottom - top) / height).clamp(-1.0, 1.0));
    let cap = |radius: f64, center: f64, from: f64, to: f64| {
        (0..=SEGMENTS / 4).map(move |step| {
            let (sine, cosine) =
                libm::sincos(from + (to - from) * f64::from(step) / f64::from(SEGMENTS / 4));
            (
                if cosine < 1e-9 { 0.0 } else { radius * cosine },
                center + radius * sine,
            )
        })
    };
    cap(bottom, -height / 2.0, -FRAC_PI_2, seam)
        .chain(cap(top, height / 2.0, seam, FRAC_PI_2))
        .collect()
}

/// The solid that an outline of radii and heights, from the bottom up, makes round Z.
fn revolved(outline: &[(f64, f64)]) -> Result<Shape, Flaw> {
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
        points.extend((0..count).map(|step| {
            let (sine, cosine) = libm::sincos(TAU * f64::from(step) / f64::from(SEGMENTS));
            DVec3::new(radius * cosine, radius * sine, height)
        }));
        let ring: Vec<u32> = (0..=SEGMENTS).map(|step| first + step % count).collect();
        for (low, high) in below
            .iter()
            .flat_map(|below| below.windows(2))
            .zip(ring.windows(2))
        {
            triangles.extend((low[0] != low[1]).then_some([low[0], low[1], high[1]]));
            triangles.extend((high[0] != high[1]).then_some([low[0], high[1], high[0]]));
        }
        below = Some(ring);
    }
    solid(points, triangles)
}
