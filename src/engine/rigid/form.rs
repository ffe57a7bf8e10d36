//! The shapes that rapier collides.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{DQuat, DVec3};
use rapier3d_f64::math::Pose as Frame;
use rapier3d_f64::parry::shape::{SharedShape, TriMeshFlags};
use rapier3d_f64::parry::transformation::try_convex_hull;

use super::stretched::{Round, Stretched};
use crate::geometry::{Mesh, Placement, Pose, Shape, Solid};

/// Of a surface, which has none of its own.
const LEAST_THICKNESS: f64 = 1e-4;
const MOST_KEPT: usize = 256;

pub fn frame(pose: &Pose) -> Frame {
    Frame::from_parts(pose.at, pose.turn)
}

/// A scaled shape.
#[derive(Clone)]
pub struct Form {
    pub shape: SharedShape,
    /// Of `shape` inside the body.
    pub offset: Frame,
    pub solid: Solid,
    pub radius: f64,
    /// Half of its least width, or for a concave mesh an estimate.
    pub thickness: f64,
}

impl Form {
    /// A closed mesh that is never free stays a surface, so that it can hold bodies inside it.
    pub fn new(shape: &Shape, scale: DVec3, is_free: bool) -> Form {
        let (size, solid) = (scale.abs(), shape.solid(scale));
        let (is_round, is_even) = (size.x == size.y, size.x == size.y && size.y == size.z);
        let upright = Frame::from_parts(DVec3::ZERO, DQuat::from_rotation_x(FRAC_PI_2));
        // Parry's cylinder lies along Y.
        let lying = DVec3::new(size.x, size.z, size.y);
        let ellipsoid = |radii: DVec3| match radii.min_element() == radii.max_element() {
            true => SharedShape::ball(radii.x),
            false => SharedShape::new(Stretched { round: Round::Ball, scale: radii }),
        };
        let collided = match *shape {
            Shape::Box { size: sides } => {
                let half = sides * size / 2.0;
                SharedShape::cuboid(half.x, half.y, half.z)
            }
            Shape::Sphere { radius } => ellipsoid(radius * size),
            Shape::Ellipsoid { radii } => ellipsoid(radii * size),
            Shape::Cylinder { radius, height } if is_round => {
                SharedShape::cylinder(height * size.z / 2.0, radius * size.x)
            }
            Shape::Cylinder { radius, height } => {
                let scale = lying * DVec3::new(radius, height / 2.0, radius);
                SharedShape::new(Stretched { round: Round::Cylinder, scale })
            }
            Shape::Capsule { radius, height } if is_even => {
                SharedShape::capsule_z(height * size.z / 2.0, radius * size.x)
            }
            Shape::Capsule { radius, height } => {
                SharedShape::new(Stretched { round: Round::Capsule(height / 2.0 / radius), scale: size * radius })
            }
            Shape::Plane => SharedShape::halfspace(DVec3::Z * scale.z.signum()),
            Shape::Mesh(ref mesh) => {
                let mesh = mesh.placed(&Placement::new(DVec3::ZERO, DQuat::IDENTITY, scale));
                let hull = is_free.then(|| hull(&mesh, solid.volume)).flatten();
                hull.unwrap_or_else(|| surface(&mesh, solid.volume > 0.0))
            }
        };
        let bounds = shape.bounds_at(&Placement::new(-solid.center, DQuat::IDENTITY, scale));
        let reach = bounds.min.abs().max(bounds.max.abs());
        let radius = match shape {
            Shape::Sphere { .. } | Shape::Ellipsoid { .. } => reach.max_element(),
            _ => reach.length(),
        };
        let thickness = match shape {
            Shape::Mesh(mesh) => {
                (solid.volume / mesh.area() / (size.max_element() * size.max_element())).max(LEAST_THICKNESS)
            }
            Shape::Plane => f64::INFINITY,
            _ => reach.min_element(),
        };
        let offset = if matches!(shape, Shape::Cylinder { .. }) { upright } else { Frame::IDENTITY };
        Form { shape: collided, offset, solid, radius, thickness }
    }
}

/// The convex hull, if the mesh all but fills it.
fn hull(mesh: &Mesh, volume: f64) -> Option<SharedShape> {
    let used: Vec<_> = mesh.triangles().iter().flat_map(|&triangle| mesh.corners(triangle)).collect();
    let (points, triangles) = try_convex_hull(&used).ok()?;
    let hull = SharedShape::convex_mesh(points, &triangles)?;
    (hull.mass_properties(1.0).mass() <= volume * 1.001).then_some(hull)
}

fn surface(mesh: &Mesh, is_closed: bool) -> SharedShape {
    let apex = mesh.points()[0];
    let volume = |&triangle: &[u32; 3]| {
        let [a, b, c] = mesh.corners(triangle).map(|corner| corner - apex);
        a.dot(b.cross(c))
    };
    let is_inside_out = is_closed && mesh.triangles().iter().map(volume).sum::<f64>() < 0.0;
    let has_area = |triangle: &&[u32; 3]| {
        let [a, b, c] = mesh.corners(**triangle);
        (b - a).cross(c - a) != DVec3::ZERO
    };
    let outward = |&[a, b, c]: &[u32; 3]| if is_inside_out { [a, c, b] } else { [a, b, c] };
    let triangles = mesh.triangles().iter().filter(has_area).map(outward).collect();
    let sides = if is_closed { TriMeshFlags::ORIENTED } else { TriMeshFlags::empty() };
    let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED | sides;
    // A mesh whose every triangle is a line is a point to collide with.
    SharedShape::trimesh_with_flags(mesh.points().to_vec(), triangles, flags)
        .unwrap_or_else(|_| SharedShape::segment(apex, apex))
}

/// Keeps the forms of meshes, which are dear to make. Each keeps its mesh too, so that no other gets its address.
#[derive(Default)]
pub struct Forms(HashMap<(usize, [u64; 3], bool), (Arc<Mesh>, Form)>);

impl Forms {
    pub fn of(&mut self, shape: &Shape, scale: DVec3, is_free: bool) -> Form {
        let form = self.peek(shape, scale, is_free);
        if let Shape::Mesh(mesh) = shape
            && self.0.len() < MOST_KEPT
        {
            self.0.insert(key(mesh, scale, is_free), (mesh.clone(), form.clone()));
        }
        form
    }

    pub fn peek(&self, shape: &Shape, scale: DVec3, is_free: bool) -> Form {
        match shape {
            Shape::Mesh(mesh) if let Some((_, form)) = self.0.get(&key(mesh, scale, is_free)) => form.clone(),
            _ => Form::new(shape, scale, is_free),
        }
    }
}

fn key(mesh: &Arc<Mesh>, scale: DVec3, is_free: bool) -> (usize, [u64; 3], bool) {
    (Arc::as_ptr(mesh).addr(), scale.to_array().map(f64::to_bits), is_free)
}
