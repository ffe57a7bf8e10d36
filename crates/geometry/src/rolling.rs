//! An ellipse that rolls without slip.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DVec2, DVec3};

/// Where a rolling ellipse has got to.
pub struct Rolled {
    /// Its rotation about +Y.
    pub angle: f64,
    pub center: DVec3,
}

/// Rolls an ellipse with the half-axes `a` and `b` along +X until it touches the ground at
/// `distance`. It starts on the origin, with `a` horizontal.
///
/// The arc length has no closed inverse, so Newton's method finds the point of contact, with
/// bisection wherever a step would leave the bracket.
pub fn rolling(a: f64, b: f64, distance: f64) -> Rolled {
    // The rim is (a sin t, −b cos t). Each half turn is like the first, and the way back mirrors
    // the way on.
    let quarter = arc_length(a, b, FRAC_PI_2);
    let half_turns = (distance / (2.0 * quarter)).round();
    let rest = distance - 2.0 * quarter * half_turns;
    let mut low = 0.0;
    let mut high = FRAC_PI_2;
    let mut t = FRAC_PI_2 * (rest.abs() / quarter).min(1.0);
    let tangent = |t: f64| DVec2::from_angle(t) * DVec2::new(a, b);
    for _ in 0..60 {
        let excess = arc_length(a, b, t) - rest.abs();
        if excess.abs() <= 1e-14 * quarter {
            break;
        }
        if excess < 0.0 {
            low = t;
        } else {
            high = t;
        }
        let newton = t - excess / tangent(t).length();
        t = if (low..=high).contains(&newton) {
            newton
        } else {
            f64::midpoint(low, high)
        };
    }
    let t = t.copysign(rest);
    let contact = DVec2::new(a * libm::sin(t), -b * libm::cos(t));
    let along = tangent(t).normalize();
    Rolled {
        angle: PI * half_turns + libm::atan2(along.y, along.x),
        center: DVec3::new(distance - contact.dot(along), 0.0, contact.perp_dot(along)),
    }
}

/// The length of the rim from its lowest point to the parameter `t`, which is at most a quarter
/// turn.
///
/// It is the incomplete elliptic integral of the second kind, from Carlson's R_F and R_D by his
/// duplication rule.
fn arc_length(a: f64, b: f64, t: f64) -> f64 {
    let (sin, cos) = libm::sincos(t);
    let ratio = (b / a) * (b / a);
    let mut arguments = DVec3::new(cos * cos, cos * cos + ratio * sin * sin, 1.0);
    let mut weight = 1.0;
    let mut sum = 0.0;
    while arguments.max_element() - arguments.min_element() > 1e-7 * arguments.z {
        let root = arguments.map(f64::sqrt);
        let lambda = root.x * root.y + root.y * root.z + root.z * root.x;
        sum += 3.0 * weight / (root.z * (arguments.z + lambda));
        weight /= 4.0;
        arguments = (arguments + lambda) / 4.0;
    }
    let mean = (arguments.x + arguments.y + 3.0 * arguments.z) / 5.0;
    let first_kind = (3.0 / arguments.element_sum()).sqrt();
    let second_kind = sum + weight / (mean * mean.sqrt());
    a * sin * (first_kind - (1.0 - ratio) * sin * sin * second_kind / 3.0)
}
