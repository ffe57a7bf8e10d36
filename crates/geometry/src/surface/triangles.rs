//! Surface queries on a placed mesh. They work in world coordinates, because an uneven scale
//! changes which point is closest.

use glam::DVec3;

use super::{PlumbLine, SurfacePoint};
use crate::{Bounds, Mesh, Placement};

/// How far, as a fraction of its size, a line may pass outside a triangle and still hit it. So no
/// line slips between two neighbours.
const SEAM_TOLERANCE: f64 = 1e-9;

/// The closest point on the mesh, unless no triangle has an area.
pub fn closest(mesh: &Mesh, placement: &Placement, point: DVec3) -> Option<SurfacePoint> {
    let mut best: Option<(f64, SurfacePoint)> = None;
    mesh.bvh().search(
        |bounds| bounds.placed(placement).distance_squared(point),
        |triangle| {
            if let Some((corners, normal)) = placed_triangle(mesh, placement, triangle) {
                let position = nearest_on_triangle(corners, normal, point);
                let away = position.distance_squared(point);
                if best.is_none_or(|(least, _)| away < least) {
                    best = Some((away, SurfacePoint { position, normal }));
                }
            }
            best.map_or(f64::MAX, |(least, _)| least)
        },
    );
    let (_, SurfacePoint { position, normal }) = best?;
    let side = if position.abs_diff_eq(point, 1e-12) {
        DVec3::Z
    } else {
        point - position
    };
    Some(SurfacePoint {
        position,
        normal: oriented_normal(mesh, placement, normal, side),
    })
}

/// Adds the hit of each triangle that the line crosses.
pub fn cast(mesh: &Mesh, placement: &Placement, line: &mut PlumbLine) {
    let point = line.point;
    let is_crossed = |bounds: Bounds| {
        let slack = SEAM_TOLERANCE * (bounds.size().max_element() + point.truncate().length());
        bounds.distance_squared(point.with_z(bounds.min.z)) <= slack * slack
    };
    mesh.bvh().search(
        |bounds| {
            if is_crossed(bounds.placed(placement)) {
                0.0
            } else {
                f64::INFINITY
            }
        },
        |triangle| {
            if let Some((corners, normal)) = placed_triangle(mesh, placement, triangle)
                && normal.z.abs() > SEAM_TOLERANCE
            {
                let [a, b, c] = corners.map(|corner| (corner - point).truncate());
                let barycentric = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
                let barycentric = barycentric / barycentric.element_sum();
                if barycentric.cmpge(DVec3::splat(-SEAM_TOLERANCE)).all() {
                    let [a, b, c] = corners.map(|corner| corner.z);
                    let height = a + barycentric.y * (b - a) + barycentric.z * (c - a);
                    line.add_hit(height, oriented_normal(mesh, placement, normal, DVec3::Z));
                }
            }
            f64::MAX
        },
    );
}

/// A triangle's corners and normal in the world, if it has an area there.
fn placed_triangle(
    mesh: &Mesh,
    placement: &Placement,
    triangle: usize,
) -> Option<([DVec3; 3], DVec3)> {
    let [a, b, c] = mesh
        .corners(mesh.triangles()[triangle])
        .map(|corner| placement.point(corner));
    Some(([a, b, c], (b - a).cross(c - a).try_normalize()?))
}

/// The normal that points out of a solid, or to the given side of an open surface.
fn oriented_normal(mesh: &Mesh, placement: &Placement, normal: DVec3, side: DVec3) -> DVec3 {
    let volume = mesh.signed_volume() * placement.0.matrix3.determinant();
    let sense = if volume == 0.0 {
        normal.dot(side)
    } else {
        volume
    };
    (if sense < 0.0 { -normal } else { normal }) + 0.0
}

/// The point's projection onto the triangle if that is inside, and otherwise the closest point of
/// an edge.
fn nearest_on_triangle([a, b, c]: [DVec3; 3], normal: DVec3, point: DVec3) -> DVec3 {
    let edges = [(a, b), (b, c), (c, a)];
    if edges
        .iter()
        .all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0)
    {
        return point - normal * normal.dot(point - a);
    }
    let [one, two, three] = edges.map(|(from, to)| {
        let edge = to - from;
        from + edge * ((point - from).dot(edge) / edge.length_squared()).clamp(0.0, 1.0)
    });
    let nearer = |p: DVec3, q: DVec3| {
        if q.distance_squared(point) < p.distance_squared(point) {
            q
        } else {
            p
        }
    };
    nearer(nearer(one, two), three)
}
