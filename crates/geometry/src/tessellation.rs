//! The triangles of the exact shapes. They face outward, and share their corners.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DVec2, DVec3};

use super::Mesh;
use super::curve::on_unit_circle;

/// The segments of a full turn.
const AROUND: u32 = 32;
const QUARTER: u32 = AROUND / 4;
/// The side of the square that stands for the endless floor.
const FLOOR_SIDE: f64 = 100.0;

pub fn cuboid(size: DVec3) -> Mesh {
    let corner = |bits: u32| ([1, 2, 4].map(|bit| if bits & bit == 0 { -0.5 } else { 0.5 })).into();
    let sides = [
        [0, 2, 3, 1],
        [4, 5, 7, 6],
        [0, 1, 5, 4],
        [2, 6, 7, 3],
        [0, 4, 6, 2],
        [1, 3, 7, 5],
    ];
    let points = (0..8)
        .map(corner)
        .map(|corner: DVec3| corner * size)
        .collect();
    Mesh::unchecked(points, sides.into_iter().flat_map(halves).collect())
}

pub fn floor() -> Mesh {
    let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)];
    Mesh::unchecked(
        corners
            .map(|(x, y)| DVec3::new(x, y, 0.0) * FLOOR_SIDE)
            .into(),
        halves([0, 1, 2, 3]).into(),
    )
}

pub fn ellipsoid(radii: DVec3) -> Mesh {
    lathe(
        &(1..2 * QUARTER).map(meridian).collect::<Vec<_>>(),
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
    let lower = (1..=QUARTER).map(|step| meridian(step) * radius - lift);
    let upper = (QUARTER..2 * QUARTER).map(|step| meridian(step) * radius + lift);
    lathe(
        &lower.chain(upper).collect::<Vec<_>>(),
        radius + lift.y,
        DVec3::ONE,
    )
}

/// The two triangles of a cell.
pub fn halves([a, b, c, d]: [u32; 4]) -> [[u32; 3]; 2] {
    [[a, b, c], [a, c, d]]
}

/// Radius and height on the unit sphere, by steps from its lower pole.
fn meridian(step: u32) -> DVec2 {
    on_unit_circle(f64::from(step) / f64::from(AROUND) * TAU - FRAC_PI_2)
}

/// Turns rings, each a radius and a height, about Z, and closes them with a point at ± `pole`.
fn lathe(rings: &[DVec2], pole: f64, scale: DVec3) -> Mesh {
    let spokes = (0..AROUND).map(|step| on_unit_circle(f64::from(step) / f64::from(AROUND) * TAU));
    let sides = rings
        .iter()
        .flat_map(|ring| spokes.clone().map(|spoke| (spoke * ring.x).extend(ring.y)));
    let points = sides
        .chain([DVec3::Z * -pole, DVec3::Z * pole])
        .map(|point| point * scale + 0.0)
        .collect();
    let bottom = rings.len() as u32 * AROUND;
    let last = bottom - AROUND;
    let mut triangles = Vec::new();
    for (one, next) in (0..AROUND).map(|step| (step, (step + 1) % AROUND)) {
        triangles.extend([[bottom, next, one], [bottom + 1, last + one, last + next]]);
        for ring in (0..last).step_by(AROUND as usize) {
            triangles.extend(halves(
                [one, next, next + AROUND, one + AROUND].map(|corner| ring + corner),
            ));
        }
    }
    Mesh::unchecked(points, triangles)
}
