//! The crate's tests, and the assertions that they share.

mod curves;
mod shapes;

use glam::DVec3;

use crate::Curve;

#[track_caller]
fn close(found: f64, wanted: f64, tolerance: f64) {
    assert!(
        (found - wanted).abs() <= tolerance,
        "{found} is not {wanted}"
    );
}

#[track_caller]
fn same(found: DVec3, wanted: [f64; 3]) {
    assert!(
        found.abs_diff_eq(wanted.into(), 1e-9),
        "{found} is not {wanted:?}"
    );
}

fn polyline(points: &[[f64; 3]], closed: bool) -> Curve {
    Curve::polyline(points.iter().map(|&point| point.into()).collect(), closed).unwrap()
}
