//! Tessellation of the primitive shapes. The triangles face outward, and share their corners.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DVec2, DVec3};

use super::Mesh;
use super::curve::on_unit_circle;

/// The segments of a full turn.
const SEGMENTS: u32 = 32;
/// The segments of a quarter turn.
const QUARTER_SEGMENTS: u32 = SEGMENTS / 4;
/// The side of the square that stands for the endless floor.
const FLOOR_SIDE: f64 = 100.0;
/// The faces of a box, anticlockwise from outside. The bits 1, 2 and 4 of a corner's number stand
/// for the high end of its X, Y and Z.
pub const BOX_FACES: [[u32; 4]; 6] = [
    [0, 2, 3, 1],
    [4, 5, 7, 6],
    [0, 1, 5, 4],
    [2, 6, 7, 3],
    [0, 4, 6, 2],
    [1, 3, 7, 5],
];

pub fn cuboid(size: DVec3) -> Mesh {
    let corner = |bits: u32| ([1, 2, 4].map(|bit| if bits & bit == 0 { -0.5 } else { 0.5 })).into();
    let points = (0..8)
        .map(corner)
        .map(|corner: DVec3| corner * size)
        .collect();
    Mesh::unchecked(points, BOX_FACES.into_iter().flat_map(split_quad).collect())
}

/// The square that is drawn for the endless floor.
pub fn floor() -> Mesh {
    let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)];
    Mesh::unchecked(
        corners
            .map(|(x, y)| DVec3::new(x, y, 0.0) * FLOOR_SIDE)
            .into(),
        split_quad([0, 1, 2, 3]).into(),
    )
}

pub fn ellipsoid(radii: DVec3) -> Mesh {
    lathe(
        &(1..2 * QUARTER_SEGMENTS).map(meridian).collect::<Vec<_>>(),
        1.0,
        radii,
    )
}

pub fn cylinder(radius: f64, height: f64) -> Mesh {
    lathe(
        &[DVec2::new(1.0, -0.5), DVec2::new(1.0, 0.5)],
        0.5,
        DVec3::new(radius, radius, height),
    )
}

pub fn capsule(radius: f64, height: f64) -> Mesh {
    let lift = DVec2::new(0.0, height / 2.0);
    let lower = (1..=QUARTER_SEGMENTS).map(|step| meridian(step) * radius - lift);
    let upper = (QUARTER_SEGMENTS..2 * QUARTER_SEGMENTS).map(|step| meridian(step) * radius + lift);
    lathe(
        &lower.chain(upper).collect::<Vec<_>>(),
        radius + lift.y,
        DVec3::ONE,
    )
}

/// The two triangles of a quadrilateral.
pub fn split_quad([a, b, c, d]: [u32; 4]) -> [[u32; 3]; 2] {
    [[a, b, c], [a, c, d]]
}

/// The radius and height of the unit sphere, so many segments from its lower pole.
fn meridian(step: u32) -> DVec2 {
    on_unit_circle(f64::from(step) / f64::from(SEGMENTS) * TAU - FRAC_PI_2)
}

/// A surface of revolution about Z through `rings`, each a radius and a height, closed with a point
/// at ±`pole`.
fn lathe(rings: &[DVec2], pole: f64, scale: DVec3) -> Mesh {
    let spokes =
        (0..SEGMENTS).map(|step| on_unit_circle(f64::from(step) / f64::from(SEGMENTS) * TAU));
    let sides = rings
        .iter()
        .flat_map(|ring| spokes.clone().map(|spoke| (spoke * ring.x).extend(ring.y)));
    let points = sides
        .chain([DVec3::Z * -pole, DVec3::Z * pole])
        .map(|point| point * scale + 0.0)
        .collect();
    let bottom = rings.len() as u32 * SEGMENTS;
    let last = bottom - SEGMENTS;
    let mut triangles = Vec::new();
    for one in 0..SEGMENTS {
        let next = (one + 1) % SEGMENTS;
        triangles.extend([[bottom, next, one], [bottom + 1, last + one, last + next]]);
        for ring in (0..last).step_by(SEGMENTS as usize) {
            triangles.extend(split_quad(
                [one, next, next + SEGMENTS, one + SEGMENTS].map(|corner| ring + corner),
            ));
        }
    }
    Mesh::unchecked(points, triangles)
}
