//! Exact surface queries on spheres, ellipsoids, cylinders and capsules. Where they give `None`,
//! the caller falls back on the shape's triangles.

use glam::DVec3;

use super::{PlumbLine, SurfacePoint};
use crate::{Placement, Pose, Shape};

/// The closest point on a round solid. It is `None` for other shapes, a sheared solid, or a capsule
/// that is scaled unevenly.
pub fn closest(shape: &Shape, placement: &Placement, point: DVec3) -> Option<SurfacePoint> {
    if placement.shears() {
        return None;
    }
    let Pose { at, turn, scale } = placement.pose();
    let frame = Placement::new(at, turn, DVec3::ONE);
    let scale = scale.abs();
    let point = frame.inverse()?.point(point);
    let SurfacePoint { position, normal } = match *shape {
        Shape::Sphere { radius } => on_ellipsoid(scale * radius, point),
        Shape::Ellipsoid { radii } => on_ellipsoid(scale * radii, point),
        Shape::Cylinder { radius, height } => {
            on_cylinder(scale * DVec3::new(radius, radius, height / 2.0), point)
        }
        Shape::Capsule { radius, height }
            if scale.max_element() <= scale.min_element() * (1.0 + 1e-9) =>
        {
            let half_height = scale.z * height / 2.0;
            let axis = DVec3::Z * point.z.min(half_height).max(-half_height);
            let normal = (point - axis).normalize_or(DVec3::X);
            SurfacePoint {
                position: axis + normal * radius * scale.x,
                normal,
            }
        }
        _ => return None,
    };
    let spot = SurfacePoint {
        position: frame.point(position),
        normal: frame.0.transform_vector3(normal) + 0.0,
    };
    (spot.position.is_finite() && spot.normal.is_finite()).then_some(spot)
}

/// The closest point on an elliptic cylinder. `half_size` is its two radii and half its height.
fn on_cylinder(half_size: DVec3, point: DVec3) -> SurfacePoint {
    // Seen along the axis, it is the waist of an ellipsoid too long for its tips to be nearest.
    let rim = on_ellipsoid(
        half_size.with_z(2.0 * half_size.x.max(half_size.y)),
        point.with_z(0.0),
    );
    let side = SurfacePoint {
        position: rim
            .position
            .with_z(point.z.min(half_size.z).max(-half_size.z)),
        ..rim
    };
    let end = point.z.signum();
    let cap = SurfacePoint {
        position: point.with_z(end * half_size.z),
        normal: DVec3::Z * end,
    };
    let is_within_rim = (point / half_size).truncate().length_squared() <= 1.0;
    if is_within_rim && cap.position.distance(point) <= side.position.distance(point) {
        cap
    } else {
        side
    }
}

/// The closest point on an ellipsoid.
///
/// It is rᵢ²pᵢ ÷ (rᵢ² − r²ₘᵢₙ + t) for the one t > 0 that puts it on the surface. Bisection by the
/// geometric mean finds t, which may be of any order of magnitude.
fn on_ellipsoid(radii: DVec3, point: DVec3) -> SurfacePoint {
    if radii.min_element() == radii.max_element() {
        let normal = point.normalize_or(DVec3::Z);
        return SurfacePoint {
            position: normal * radii,
            normal,
        };
    }
    let shortest = radii.min_position();
    let mut point = point;
    // From the plane across the shortest axis, two points can be nearest. A nudge picks one.
    if point[shortest].abs() < 1e-30 * radii[shortest] {
        point[shortest] = 1e-30 * radii[shortest];
    }
    let excess = radii * radii - radii[shortest] * radii[shortest];
    let on_sphere = |t: f64| radii * point / (excess + t);
    let mut low = (radii * point)[shortest].abs();
    let mut high = (radii * point).length();
    for _ in 0..64 {
        let middle = low.sqrt() * high.sqrt();
        if on_sphere(middle).length_squared() > 1.0 {
            low = middle;
        } else {
            high = middle;
        }
    }
    let unit = on_sphere(high).normalize();
    SurfacePoint {
        position: unit * radii,
        normal: (unit / radii).normalize(),
    }
}

/// Adds the hits of a round solid to the line. It gives `None` for other shapes, and for a solid
/// that is scaled flat.
pub fn cast(shape: &Shape, placement: &Placement, line: &mut PlumbLine) -> Option<()> {
    // Each is a stretched capsule or cylinder of radius 1.
    let (stretch, half_height) = match *shape {
        Shape::Sphere { radius } => (DVec3::splat(radius), 0.0),
        Shape::Ellipsoid { radii } => (radii, 0.0),
        Shape::Cylinder { radius, height } | Shape::Capsule { radius, height } => {
            (DVec3::splat(radius), height / 2.0 / radius)
        }
        _ => return None,
    };
    let stretched = Pose {
        scale: stretch,
        ..Pose::IDENTITY
    };
    let to_unit = (*placement * stretched.placement()).inverse()?;
    let level = placement.position().z;
    let start = to_unit.point(line.point.with_z(level));
    let direction = to_unit.0.matrix3.z_axis;
    let mut add_hit = |rise: f64, normal: DVec3| {
        line.add_hit(
            level + rise,
            (to_unit.0.matrix3.transpose() * normal).normalize(),
        )
    };
    for rise in unit_crossings(start.with_z(0.0), direction.with_z(0.0)) {
        if (start.z + rise * direction.z).abs() < half_height {
            add_hit(rise, (start + rise * direction).with_z(0.0));
        }
    }
    for end in [DVec3::Z, DVec3::NEG_Z] {
        let start = start - end * half_height;
        if let Shape::Cylinder { .. } = shape {
            let rise = -start.z / direction.z;
            if (start + rise * direction).length_squared() <= 1.0 + 1e-12 {
                add_hit(rise, end);
            }
        } else {
            let on_cap = |rise: &f64| (start + *rise * direction).dot(end) >= -1e-12;
            for rise in unit_crossings(start, direction).filter(on_cap) {
                add_hit(rise, start + rise * direction);
            }
        }
    }
    Some(())
}

/// Each t at which `start + t × way` has length 1.
fn unit_crossings(start: DVec3, direction: DVec3) -> impl Iterator<Item = f64> {
    let nearest = -start.dot(direction) / direction.length_squared();
    let reach = ((1.0 - (start + nearest * direction).length_squared())
        / direction.length_squared())
    .sqrt();
    [nearest - reach, nearest + reach]
        .into_iter()
        .filter(|t| t.is_finite())
}
