//! Curves, keyframes, noise and scattered points against values from their formulas.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DQuat, DVec3, dvec3};

use super::{close, polyline, same};
use crate::*;

#[test]
fn curves_go_by_length() {
    let corner = polyline(
        &[
            [0.0; 3],
            [0.0; 3],
            [3.0, 0.0, 0.0],
            [3.0, 4.0, 0.0],
            [3.0, 4.0, 0.0],
        ],
        false,
    );
    assert_eq!(
        corner.along(5.0 / 7.0),
        Heading {
            position: dvec3(3.0, 2.0, 0.0),
            direction: DVec3::Y
        }
    );
    assert_eq!(
        corner.along(2.0),
        Heading {
            position: dvec3(3.0, 4.0, 0.0),
            direction: DVec3::Y
        }
    );
    assert_eq!(
        [-1.0, f64::NAN].map(|share| corner.along(share).direction),
        [DVec3::X; 2]
    );
    let triangle = polyline(&[[0.0; 3], [3.0, 0.0, 0.0], [3.0, 4.0, 0.0]], true);
    assert_eq!(
        (triangle.length(), triangle.at_distance(-10.0).position),
        (12.0, DVec3::X * 2.0)
    );
    let arc = Curve::arc(DVec3::ZERO, 2.0, 0.0, -FRAC_PI_2, Some(8)).unwrap();
    close(arc.length(), 32.0 * libm::sin(PI / 32.0), 1e-12);
    assert_eq!(arc.along(1.0).position, DVec3::Y * -2.0);
    close(
        Curve::circle(DVec3::ONE, 1.0, None).unwrap().length(),
        360.0 * libm::sin(PI / 180.0),
        1e-12,
    );
    assert_eq!(
        Curve::arc(DVec3::ZERO, 1.0, 0.0, 1e300, None),
        Err(GeometryError::TooManyPoints)
    );
    assert_eq!(
        Curve::circle(DVec3::ZERO, 1.0, Some(2)),
        Err(GeometryError::TooFewSegments { least: 3 })
    );
}

#[test]
fn a_spline_passes_through_its_points_and_closes_smoothly() {
    let points = [DVec3::X, DVec3::Y, DVec3::NEG_X, DVec3::NEG_Y, DVec3::X];
    let spline = Curve::spline(&points, Tcb::default()).unwrap();
    same(spline.along(0.25).position, [0.0, 1.0, 0.0]);
    // (9 × (X + Y) − (−Y) − (−X)) ÷ 16
    same(spline.along(0.125).position, [0.625, 0.625, 0.0]);
    assert!(spline.is_closed() && spline.along(0.0).direction.y > 0.99);
}

#[test]
fn keys_follow_kochanek_and_bartels() {
    let values = [0.0, 1.0, 4.0, 9.0];
    let at = |time, tension, continuity, bias| {
        let keys = Keys::new(
            vec![0.0, 1.0, 2.0, 3.0],
            Some(Tcb {
                tension,
                continuity,
                bias,
            }),
            false,
        )
        .unwrap();
        keys.blend(time, |key| values[key])
    };
    assert_eq!(
        [-1.0, 1.5, 2.0, 7.0].map(|time| at(time, 0.0, 0.0, 0.0)),
        [0.0, 2.25, 4.0, 9.0]
    );
    assert_eq!(at(1.25, 1.0, 0.0, 0.0), 1.46875);
    // Midway it is the mean plus an eighth of the leaving tangent less the arriving one. The chords
    // are 1, 3 and 5.
    assert_eq!(at(1.5, 0.0, -1.0, 0.0), 2.5);
    assert_eq!(at(1.5, 0.0, 1.0, 0.0), 2.5 + (1.0 - 5.0) / 8.0);
    assert_eq!(
        at(1.25, 0.0, 0.0, 1.0),
        1.46875 + 0.140625 * 1.0 - 0.046875 * 3.0
    );
}

#[test]
fn uneven_keys_keep_a_steady_speed_and_repeat() {
    let times = [1.0, 2.0, 5.0, 5.5];
    for smooth in [None, Some(Tcb::default())] {
        let keys = Keys::new(times.into(), smooth, true).unwrap();
        for (time, within) in [(1.3, 1.3), (3.0, 3.0), (5.2, 5.2), (7.0, 2.5), (0.0, 4.5)] {
            close(
                keys.blend(time, |key| 2.0 * times[key]),
                2.0 * within,
                1e-12,
            );
        }
    }
    assert_eq!(
        Keys::new(vec![3.0], None, true)
            .unwrap()
            .blend(9.0, |_| 4.0),
        4.0
    );
    assert_eq!(
        Keys::new(vec![0.0, 1.0, 1.0], None, false),
        Err(GeometryError::KeysOutOfOrder { key: 2 })
    );
}

#[test]
fn turns_go_the_shortest_way() {
    let keys = Keys::new(vec![0.0, 1.0], Some(Tcb::default()), false).unwrap();
    let midway = |angles: [f64; 2]| {
        keys.turn(0.5, |key| DQuat::from_rotation_z(angles[key].to_radians())) * DVec3::X
    };
    same(midway([350.0, 10.0]), [1.0, 0.0, 0.0]);
    same(midway([0.0, 180.0]), [0.0, 1.0, 0.0]);
    same(midway([0.0, -180.0]), [0.0, -1.0, 0.0]);
}

#[test]
fn noise_is_smooth_and_fills_its_range() {
    let values: Vec<_> = (-5000..5000)
        .map(|step| noise(DVec3::X * f64::from(step) / 50.0))
        .collect();
    // The steepest slope is 15/8 × a change of 2.
    assert!(
        values
            .windows(2)
            .all(|pair| (pair[1] - pair[0]).abs() <= 3.75 / 50.0)
    );
    assert!(values.iter().any(|&value| value > 0.9) && values.iter().any(|&value| value < -0.9));
}

#[test]
fn scattered_points_keep_their_spacing_and_margin_on_whole_centimetres() {
    let rect = Bounds {
        min: DVec3::ZERO,
        max: dvec3(20.0, 10.0, 0.0),
    };
    let scatter = Scatter {
        count: 100,
        spacing: 1.0,
        margin: 0.505,
        seed: 7,
        ..Scatter::default()
    };
    let points: Vec<_> = scatter
        .in_rect(rect)
        .unwrap()
        .iter()
        .map(|spot| spot.position)
        .collect();
    assert_eq!(points.len(), 100);
    for (index, point) in points.iter().enumerate() {
        assert!(
            points[..index]
                .iter()
                .all(|other| other.distance(*point) >= 1.0 - 1e-12)
        );
        assert!((0.505..=19.495).contains(&point.x) && (0.505..=9.495).contains(&point.y));
        assert_eq!((point * 100.0).round() / 100.0, *point);
    }
    assert_eq!(scatter.in_rect(rect), scatter.in_rect(rect));
    assert_ne!(
        scatter.in_rect(rect),
        Scatter { seed: 8, ..scatter }.in_rect(rect)
    );
    let crowded = Scatter {
        count: 1000,
        ..scatter
    }
    .in_rect(rect);
    assert!(matches!(
        crowded,
        Err(GeometryError::Crowded {
            fitted: 100..230,
            wanted: 1000
        })
    ));
    assert_eq!(
        Scatter {
            margin: 6.0,
            ..scatter
        }
        .in_rect(rect),
        Err(GeometryError::NoRoom)
    );
}

#[test]
fn points_along_a_curve_are_even_and_stray_only_sideways() {
    let line = polyline(&[[0.0; 3], [10.0, 0.0, 0.0]], false);
    let scatter = Scatter {
        count: 5,
        margin: 1.0,
        jitter: 0.3,
        ..Scatter::default()
    };
    let spots = scatter.along(&line).unwrap();
    assert_eq!(
        spots.iter().map(|spot| spot.position.x).collect::<Vec<_>>(),
        [1.0, 3.0, 5.0, 7.0, 9.0]
    );
    assert!(
        spots.iter().all(|spot| spot.position.y.abs() <= 0.3)
            && spots.iter().any(|spot| spot.position.y != 0.0)
    );
    assert_eq!(
        Scatter {
            spacing: 3.0,
            ..scatter
        }
        .along(&line),
        Err(GeometryError::Crowded {
            fitted: 3,
            wanted: 5
        })
    );
}
