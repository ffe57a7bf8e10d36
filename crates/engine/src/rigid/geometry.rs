//! Turns the shapes of a model into those that parry collides.

use std::collections::{HashMap, HashSet};
use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use diorama_geometry::{Bounds, Mesh, Placement, Pose, Shape, Solid};
use glam::{DQuat, DVec3};
use rapier3d_f64::math::Pose as Frame;
use rapier3d_f64::parry::shape::{SharedShape, SupportMap, TriMeshFlags};
use rapier3d_f64::parry::transformation::try_convex_hull;

use super::stretched::{Round, Stretched};

/// The thickness in metres that is given to a surface, which has none of its own.
const MIN_THICKNESS: f64 = 1e-5;
/// The most meshes in a [`GeometryCache`].
const MAX_CACHED: usize = 256;

/// A pose without its scale, as parry takes it.
pub fn frame(pose: &Pose) -> Frame {
    Frame::from_parts(pose.at, pose.turn)
}

/// A body's scaled shape, with the measures of it that collision detection needs.
#[derive(Clone)]
pub struct BodyGeometry {
    pub shape: SharedShape,
    /// How `shape` is turned inside the body.
    pub offset: Frame,
    /// Its volume, centre of mass and inertia.
    pub solid: Solid,
    /// The radius of a sphere round the centre of mass that holds it.
    pub radius: f64,
    /// A point deep inside it.
    pub core: DVec3,
    /// How deep inside it `core` is.
    pub thickness: f64,
    pub is_ball: bool,
}

impl BodyGeometry {
    /// The pose of `shape` in the world, for a body with its centre of mass at `center`.
    pub fn frame_at(&self, center: DVec3, turn: DQuat) -> Frame {
        Frame::from_parts(
            center - turn * self.solid.center,
            turn * self.offset.rotation,
        )
    }

    /// Builds the geometry of a shape at a scale. A closed mesh that is never free stays a surface,
    /// so that it can hold bodies inside it.
    pub fn new(shape: &Shape, scale: DVec3, is_free: bool) -> BodyGeometry {
        let size = scale.abs();
        let solid = shape.solid(scale);
        let is_round = size.x == size.y;
        let is_even = size.x == size.y && size.y == size.z;
        let upright = Frame::from_parts(DVec3::ZERO, DQuat::from_rotation_x(FRAC_PI_2));
        // Parry's cylinder lies along Y.
        let lying = DVec3::new(size.x, size.z, size.y);
        let ellipsoid = |radii: DVec3| {
            if radii.min_element() == radii.max_element() {
                SharedShape::ball(radii.x)
            } else {
                SharedShape::new(Stretched {
                    round: Round::Ball,
                    scale: radii,
                })
            }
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
                SharedShape::new(Stretched {
                    round: Round::Cylinder,
                    scale,
                })
            }
            Shape::Capsule { radius, height } if is_even => {
                SharedShape::capsule_z(height * size.z / 2.0, radius * size.x)
            }
            Shape::Capsule { radius, height } => SharedShape::new(Stretched {
                round: Round::Capsule(height / 2.0 / radius),
                scale: size * radius,
            }),
            Shape::Plane => SharedShape::halfspace(DVec3::Z * scale.z.signum()),
            Shape::Mesh(ref mesh) if is_free && let Some(filled) = filled(mesh, scale) => filled,
            Shape::Mesh(ref mesh) => {
                let scaled = mesh.placed(&Placement::new(DVec3::ZERO, DQuat::IDENTITY, scale));
                surface(&scaled, solid.volume > 0.0)
            }
        };
        let bounds = shape.bounds_at(&Placement::new(-solid.center, DQuat::IDENTITY, scale));
        let reach = bounds.min.abs().max(bounds.max.abs());
        let radius = match shape {
            Shape::Sphere { .. } | Shape::Ellipsoid { .. } => reach.max_element(),
            _ => reach.length(),
        };
        let (core, thickness) = match shape {
            Shape::Mesh(_) if let Some(core) = core(&collided) => core,
            Shape::Mesh(mesh) => (
                solid.center,
                solid.volume / mesh.area() / size.max_element() / size.max_element(),
            ),
            Shape::Plane => (solid.center, f64::INFINITY),
            _ => (solid.center, reach.min_element()),
        };
        let offset = if matches!(shape, Shape::Cylinder { .. }) {
            upright
        } else {
            Frame::IDENTITY
        };
        let is_ball = collided.as_ball().is_some();
        BodyGeometry {
            shape: collided,
            offset,
            solid,
            radius,
            core,
            thickness: thickness.max(MIN_THICKNESS),
            is_ball,
        }
    }
}

/// A closed mesh as a compound of convex pieces. Two mere surfaces would sink through each other.
fn filled(mesh: &Mesh, scale: DVec3) -> Option<SharedShape> {
    let piece = |corners: &Vec<DVec3>| {
        let scaled: Vec<_> = corners.iter().map(|corner| corner * scale).collect();
        let (points, triangles) = hull(&scaled)?;
        SharedShape::convex_mesh(points, &triangles)
    };
    let mut pieces: Vec<_> = mesh
        .convex_pieces(convex_corners)
        .iter()
        .filter_map(piece)
        .collect();
    if pieces.len() < 2 {
        return pieces.pop();
    }
    let posed = pieces.into_iter().map(|piece| (Frame::IDENTITY, piece));
    Some(SharedShape::compound(posed.collect()))
}

/// The convex decomposition of a mesh. Only the corners of each piece are kept, since it may be
/// scaled many times.
fn convex_corners(mesh: &Mesh) -> Vec<Vec<DVec3>> {
    mesh.convex_decomposition()
        .into_iter()
        .filter_map(|points| Some(hull(&points)?.0))
        .collect()
}

/// The convex hull of points, as corners and triangles. Points that all but coincide count as one.
fn hull(points: &[DVec3]) -> Option<(Vec<DVec3>, Vec<[u32; 3]>)> {
    let grid = Bounds::of(points.iter().copied()).size().length() * 1e-7;
    let mut seen = HashSet::new();
    let is_new =
        |point: &DVec3| seen.insert((point / grid).round().to_array().map(|part| part as i64));
    try_convex_hull(&points.iter().copied().filter(is_new).collect::<Vec<_>>()).ok()
}

/// The centre of the convex piece that is thickest there, and how thick.
fn core(shape: &SharedShape) -> Option<(DVec3, f64)> {
    if let Some(compound) = shape.as_compound() {
        return compound
            .shapes()
            .iter()
            .filter_map(|(_, piece)| core(piece))
            .max_by(|a, b| a.1.total_cmp(&b.1));
    }
    let piece = shape.as_convex_polyhedron()?;
    let center = shape.mass_properties(1.0).local_com;
    let depths = piece
        .faces()
        .iter()
        .map(|face| (piece.local_support_point(face.normal) - center).dot(face.normal));
    Some((center, depths.fold(f64::INFINITY, f64::min)))
}

/// A mesh as bare triangles, without those of no area. A closed one is oriented outward.
fn surface(mesh: &Mesh, is_closed: bool) -> SharedShape {
    let apex = mesh.points()[0];
    let is_inside_out = is_closed && mesh.signed_volume() < 0.0;
    let has_area = |triangle: &&[u32; 3]| {
        let [a, b, c] = mesh.corners(**triangle);
        (b - a).cross(c - a) != DVec3::ZERO
    };
    let outward = |&[a, b, c]: &[u32; 3]| if is_inside_out { [a, c, b] } else { [a, b, c] };
    let triangles = mesh
        .triangles()
        .iter()
        .filter(has_area)
        .map(outward)
        .collect();
    let sides = if is_closed {
        TriMeshFlags::ORIENTED
    } else {
        TriMeshFlags::empty()
    };
    let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED | sides;
    // A mesh whose every triangle is a line is a point to collide with.
    SharedShape::trimesh_with_flags(mesh.points().to_vec(), triangles, flags)
        .unwrap_or_else(|_| SharedShape::segment(apex, apex))
}

/// What the geometry of a mesh depends on.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    mesh_address: usize,
    scale_bits: [u64; 3],
    is_free: bool,
}

/// A cache of the geometry of meshes, which is costly to build. Each entry holds on to its mesh, so
/// that no other gets its address.
#[derive(Default)]
pub struct GeometryCache(HashMap<Key, (Arc<Mesh>, BodyGeometry)>);

impl GeometryCache {
    /// The geometry of a shape, which is cached if it is a mesh.
    pub fn of(&mut self, shape: &Shape, scale: DVec3, is_free: bool) -> BodyGeometry {
        let geometry = self.peek(shape, scale, is_free);
        if let Shape::Mesh(mesh) = shape
            && self.0.len() < MAX_CACHED
        {
            self.0
                .insert(key(mesh, scale, is_free), (mesh.clone(), geometry.clone()));
        }
        geometry
    }

    /// The geometry of a shape, without adding it to the cache.
    pub fn peek(&self, shape: &Shape, scale: DVec3, is_free: bool) -> BodyGeometry {
        match shape {
            Shape::Mesh(mesh)
                if let Some((_, geometry)) = self.0.get(&key(mesh, scale, is_free)) =>
            {
                geometry.clone()
            }
            _ => BodyGeometry::new(shape, scale, is_free),
        }
    }
}

fn key(mesh: &Arc<Mesh>, scale: DVec3, is_free: bool) -> Key {
    Key {
        mesh_address: Arc::as_ptr(mesh).addr(),
        scale_bits: scale.to_array().map(f64::to_bits),
        is_free,
    }
}
