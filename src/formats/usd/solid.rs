//! Meshes, and the basic shapes with the defaults of their schemas.

use std::collections::{HashMap, HashSet};
use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};
use openusd::sdf;

use super::Fault;
use super::attribute::Attributes;
use super::transform::Space;
use crate::geometry::{Flaw, MAX_TRIANGLES, Mesh, Placement, Shape, triangulate};

const MESH_ATTRIBUTES: [&str; 5] = ["points", "faceVertexCounts", "faceVertexIndices", "holeIndices", "orientation"];
/// Round a cone.
const SEGMENTS: u32 = 64;

type Source = Option<(String, sdf::Path, &'static str)>;

/// The shapes of a stage. A mesh that many prims refer to is read once.
pub struct Solids {
    space: Space,
    meshes: HashMap<Vec<Source>, Option<Shape>>,
    triangles: usize,
}

impl Solids {
    pub fn new(space: Space) -> Solids {
        Solids { space, meshes: HashMap::new(), triangles: 0 }
    }

    /// There is none for another kind of prim, or for a mesh with no faces.
    pub fn read(&mut self, kind: &str, attributes: &Attributes) -> Result<Option<Shape>, Fault> {
        let length = |name, fallback| Ok::<_, Fault>(attributes.amount(name, fallback)? * self.space.metres_per_unit);
        let radii = |fallback| match kind.ends_with("_1") {
            true => Ok::<_, Fault>((length("radiusBottom", fallback)?, length("radiusTop", fallback)?)),
            false => length("radius", fallback).map(|radius| (radius, if kind == "Cone" { 0.0 } else { radius })),
        };
        let upright = match kind {
            "Mesh" => return self.shared_mesh(attributes),
            "Cube" => return Ok(Some(Shape::Box { size: DVec3::splat(length("size", 2.0)?) })),
            "Sphere" => return Ok(Some(Shape::Sphere { radius: length("radius", 1.0)? })),
            "Cylinder" | "Cylinder_1" | "Cone" => match (radii(1.0)?, length("height", 2.0)?) {
                ((radius, top), height) if radius == top => Ok(Shape::Cylinder { radius, height }),
                ((bottom, top), height) => revolved(&[(bottom, -height / 2.0), (top, height / 2.0)]),
            },
            "Capsule" | "Capsule_1" => match (radii(0.5)?, length("height", 1.0)?) {
                ((radius, top), height) if radius == top => Ok(Shape::Capsule { radius, height }),
                ((bottom, top), height) => revolved(&tapered_capsule(bottom, top, height)),
            },
            "Plane" => {
                let (width, length) = (length("width", 2.0)? / 2.0, length("length", 2.0)? / 2.0);
                // The width lies along Z if the axis is X, and else along X.
                let (x, y) = if axis(attributes)? == 2 { (width, length) } else { (length, width) };
                let corners = [(-x, -y), (x, -y), (x, y), (-x, y)].map(|(x, y)| DVec3::new(x, y, 0.0));
                solid(corners.into(), vec![[0, 1, 2], [0, 2, 3]])
            }
            _ => return Ok(None),
        };
        let upright = upright.map_err(|flaw| unsound(attributes, &flaw))?;
        let axis = axis(attributes)?;
        let [x, y, z] = [1, 2, 0].map(|step| DVec3::AXES[(axis + step) % 3]);
        let turn = self.space.axes * DMat3::from_cols(x, y, z);
        Ok(Some(match upright {
            Shape::Cylinder { .. } | Shape::Capsule { .. } if turn.z_axis.z != 0.0 => upright,
            _ => Shape::Mesh(Arc::new(upright.mesh().placed(&Placement(DAffine3::from_mat3(turn))))),
        }))
    }

    fn shared_mesh(&mut self, attributes: &Attributes) -> Result<Option<Shape>, Fault> {
        let sources: Vec<Source> =
            MESH_ATTRIBUTES.iter().map(|name| attributes.source(name)).collect::<Result<_, _>>()?;
        // Points with no source may still come from a clip.
        if let (Some(known), Some(Some(_))) = (self.meshes.get(&sources), sources.first()) {
            return Ok(known.clone());
        }
        let shape = self.mesh(attributes)?;
        self.meshes.insert(sources, shape.clone());
        Ok(shape)
    }

    fn mesh(&mut self, attributes: &Attributes) -> Result<Option<Shape>, Fault> {
        let whole = |name| {
            let numbers = attributes.array(name, 1)?;
            if numbers.iter().any(|&number| number != f64::from(number as u32)) {
                return Err(attributes.fault(format!("has a number in `{name}` that is negative or not whole")));
            }
            Ok(numbers.into_iter().map(|number| number as u32).collect::<Vec<_>>())
        };
        let (counts, indices) = (whole("faceVertexCounts")?, whole("faceVertexIndices")?);
        let corners: u64 = counts.iter().copied().map(u64::from).sum();
        if corners != indices.len() as u64 {
            let found = indices.len();
            return Err(attributes.fault(format!("has faces with {corners} corners in all, but {found} indices")));
        }
        self.triangles += counts.iter().map(|&count| (count as usize).saturating_sub(2)).sum::<usize>();
        if self.triangles > MAX_TRIANGLES {
            let reason = format!("a stage may have at most {} million triangles", MAX_TRIANGLES / 1_000_000);
            return Err(Fault::new(reason).help("use coarser meshes, or instances"));
        }
        let points = super::warp::first_points(attributes)?;
        let points: Vec<DVec3> = points.as_chunks().0.iter().map(|&point| self.space.point(point)).collect();
        let holes: HashSet<u32> = whole("holeIndices")?.into_iter().collect();
        let (mut triangles, mut rest) = (Vec::new(), indices.as_slice());
        for (face, count) in (0..).zip(counts) {
            let corners = rest.split_off(..count as usize).unwrap_or_default();
            if !holes.contains(&face) {
                triangulate(&points, corners, &mut triangles).map_err(|flaw| unsound(attributes, &flaw))?;
            }
        }
        if attributes.word("orientation")?.is_some_and(|hand| hand == "leftHanded") {
            triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        match solid(points, triangles) {
            Err(Flaw::NoTriangles) => Ok(None),
            shape => shape.map(Some).map_err(|flaw| unsound(attributes, &flaw)),
        }
    }
}

fn axis(attributes: &Attributes) -> Result<usize, Fault> {
    let axis = attributes.word("axis")?;
    let place = ["X", "Y", "Z"].iter().position(|&name| name == axis.as_deref().unwrap_or("Z"));
    place.ok_or_else(|| attributes.fault("has an `axis` that is not \"X\", \"Y\" or \"Z\""))
}

fn unsound(attributes: &Attributes, flaw: &Flaw) -> Fault {
    Fault { help: flaw.help().map(str::to_owned), ..attributes.fault(format!("is no sound mesh: {flaw}")) }
}

fn solid(points: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Result<Shape, Flaw> {
    Ok(Shape::Mesh(Arc::new(Mesh::new(points, triangles)?)))
}

/// The outline of two balls of unequal size and of the cone that touches both.
fn tapered_capsule(bottom: f64, top: f64, height: f64) -> Vec<(f64, f64)> {
    let seam = libm::asin(((bottom - top) / height).clamp(-1.0, 1.0));
    let cap = |radius: f64, center: f64, from: f64, to: f64| {
        (0..=SEGMENTS / 4).map(move |step| {
            let (sine, cosine) = libm::sincos(from + (to - from) * f64::from(step) / f64::from(SEGMENTS / 4));
            (if cosine < 1e-9 { 0.0 } else { radius * cosine }, center + radius * sine)
        })
    };
    cap(bottom, -height / 2.0, -FRAC_PI_2, seam).chain(cap(top, height / 2.0, seam, FRAC_PI_2)).collect()
}

/// The solid that an outline of radii and heights, from the bottom up, makes round Z.
fn revolved(outline: &[(f64, f64)]) -> Result<Shape, Flaw> {
    let (mut points, mut triangles) = (Vec::new(), Vec::new());
    let on_axis = |&(_, height): &(f64, f64)| (0.0, height);
    let closed =
        outline.first().map(on_axis).into_iter().chain(outline.iter().copied()).chain(outline.last().map(on_axis));
    let mut below: Option<Vec<u32>> = None;
    for (radius, height) in closed {
        let (first, count) = (points.len() as u32, if radius == 0.0 { 1 } else { SEGMENTS });
        points.extend((0..count).map(|step| {
            let (sine, cosine) = libm::sincos(TAU * f64::from(step) / f64::from(SEGMENTS));
            DVec3::new(radius * cosine, radius * sine, height)
        }));
        let ring: Vec<u32> = (0..=SEGMENTS).map(|step| first + step % count).collect();
        for (low, high) in below.iter().flat_map(|below| below.windows(2)).zip(ring.windows(2)) {
            triangles.extend((low[0] != low[1]).then_some([low[0], low[1], high[1]]));
            triangles.extend((high[0] != high[1]).then_some([low[0], high[1], high[0]]));
        }
        below = Some(ring);
    }
    solid(points, triangles)
}
