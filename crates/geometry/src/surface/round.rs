//! Exact points on spheres, ellipsoids, cylinders and capsules. `None` leaves the question to the shape's triangles.

use glam::DVec3;

use super::{Plumb, Spot};
use crate::{Placement, Pose, Shape};

/// Has no answer for a sheared solid, or for a capsule that is scaled unevenly.
pub fn closest(shape: &Shape, placement: &Placement, point: DVec3) -> Option<Spot> {
    if placement.shears() {
        return None;
    }
    let Pose { at, turn, scale } = placement.pose();
    let frame = Placement::new(at, turn, DVec3::ONE);
    let scale = scale.abs();
    let point = frame.inverse()?.point(point);
    let Spot { position, normal } = match *shape {
        Shape::Sphere { radius } => on_ellipsoid(scale * radius, point),
        Shape::Ellipsoid { radii } => on_ellipsoid(scale * radii, point),
        Shape::Cylinder { radius, height } => {
            on_cylinder(scale * DVec3::new(radius, radius, height / 2.0), point)
        }
        Shape::Capsule { radius, height }
            if scale.max_element() <= scale.min_element() * (1.0 + 1e-9) =>
        {
            let half = scale.z * height / 2.0;
            let axis = DVec3::Z * point.z.min(half).max(-half);
            let normal = (point - axis).normalize_or(DVec3::X);
            Spot {
                position: axis + normal * radius * scale.x,
                normal,
            }
        }
        _ => return None,
    };
    let spot = Spot {
        position: frame.point(position),
        normal: frame.0.transform_vector3(normal) + 0.0,
    };
    (spot.position.is_finite() && spot.normal.is_finite()).then_some(spot)
}

/// `reach` is the two radii and half the height.
fn on_cylinder(reach: DVec3, point: DVec3) -> Spot {
    // Seen along the axis, it is the waist of an ellipsoid too long for its tips to be nearest.
    let rim = on_ellipsoid(reach.with_z(2.0 * reach.x.max(reach.y)), point.with_z(0.0));
    let side = Spot {
        position: rim.position.with_z(point.z.min(reach.z).max(-reach.z)),
        ..rim
    };
    let end = point.z.signum();
    let cap = Spot {
        position: point.with_z(end * reach.z),
        normal: DVec3::Z * end,
    };
    let is_within_rim = (point / reach).truncate().length_squared() <= 1.0;
    if is_within_rim && cap.position.distance(point) <= side.position.distance(point) {
        cap
    } else {
        side
    }
}

/// The nearest point is rᵢ²pᵢ ÷ (rᵢ² − r²ₘᵢₙ + t) for the one t > 0 that puts it on the surface.
fn on_ellipsoid(radii: DVec3, point: DVec3) -> Spot {
    if radii.min_element() == radii.max_element() {
        let normal = point.normalize_or(DVec3::Z);
        return Spot {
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
        *(if on_sphere(middle).length_squared() > 1.0 {
            &mut low
        } else {
            &mut high
        }) = middle;
    }
    let unit = on_sphere(high).normalize();
    Spot {
        position: unit * radii,
        normal: (unit / radii).normalize(),
    }
}

/// Has no answer for a solid that is scaled flat.
pub fn plumb(shape: &Shape, placement: &Placement, plumb: &mut Plumb) -> Option<()> {
    // Each is a stretched capsule or cylinder of radius 1.
    let (stretch, half) = match *shape {
        Shape::Sphere { radius } => (DVec3::splat(radius), 0.0),
        Shape::Ellipsoid { radii } => (radii, 0.0),
        Shape::Cylinder { radius, height } | Shape::Capsule { radius, height } => {
            (DVec3::splat(radius), height / 2.0 / radius)
        }
        _ => return None,
    };
    let back = (*placement
        * Pose {
            scale: stretch,
            ..Pose::IDENTITY
        }
        .placement())
    .inverse()?;
    let level = placement.position().z;
    let start = back.point(plumb.point.with_z(level));
    let way = back.0.matrix3.z_axis;
    let mut meet = |rise: f64, normal: DVec3| {
        plumb.meet(
            level + rise,
            (back.0.matrix3.transpose() * normal).normalize(),
        )
    };
    for rise in unit_crossings(start.with_z(0.0), way.with_z(0.0)) {
        if (start.z + rise * way.z).abs() < half {
            meet(rise, (start + rise * way).with_z(0.0));
        }
    }
    for end in [DVec3::Z, DVec3::NEG_Z] {
        let start = start - end * half;
        if let Shape::Cylinder { .. } = shape {
            let rise = -start.z / way.z;
            if (start + rise * way).length_squared() <= 1.0 + 1e-12 {
                meet(rise, end);
            }
        } else {
            let on_cap = |rise: &f64| (start + *rise * way).dot(end) >= -1e-12;
            for rise in unit_crossings(start, way).filter(on_cap) {
                meet(rise, start + rise * way);
            }
        }
    }
    Some(())
}

/// Each t at which `start + t × way` has length 1.
fn unit_crossings(start: DVec3, way: DVec3) -> impl Iterator<Item = f64> {
    let nearest = -start.dot(way) / way.length_squared();
    let reach = ((1.0 - (start + nearest * way).length_squared()) / way.length_squared()).sqrt();
    [nearest - reach, nearest + reach]
        .into_iter()
        .filter(|t| t.is_finite())
}
