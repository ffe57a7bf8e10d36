//! What a spring looks like.

use std::f64::consts::TAU;
use std::sync::{Arc, LazyLock};

use glam::DVec3;

use super::Mesh;
use super::curve::on_unit_circle;
use super::tessellation::halves;

const TURNS: u32 = 10;
const STEPS_A_TURN: u32 = 12;
const SIDES: u32 = 5;
const RADIUS: f64 = 0.055;
const WIRE: f64 = 0.009;
/// The straight part at each end.
const LEAD: f64 = 0.1;

/// A closed wire that winds round the X axis, from −0.5 to 0.5.
pub fn coil() -> Arc<Mesh> {
    static COIL: LazyLock<Arc<Mesh>> = LazyLock::new(|| wire(&winding()).into());
    COIL.clone()
}

/// The same as a straight line, for when there are many.
pub fn rod() -> Mesh {
    wire(&[DVec3::NEG_X / 2.0, DVec3::X / 2.0].map(|end| (end, DVec3::Y * 2.0)))
}

/// Each point with the way out from the axis.
fn winding() -> Vec<(DVec3, DVec3)> {
    let steps = TURNS * STEPS_A_TURN;
    let wound = (0..=steps).map(|step| {
        let round = on_unit_circle(TAU * f64::from(step) / f64::from(STEPS_A_TURN));
        let out = DVec3::new(0.0, round.x, round.y);
        let along = f64::from(step) / f64::from(steps) - 0.5;
        // It leaves the axis over the first half turn, and comes back over the last.
        let width = (2.0 * f64::from(step.min(steps - step)) / f64::from(STEPS_A_TURN)).min(1.0);
        (
            out * RADIUS * width + DVec3::X * along * (1.0 - 2.0 * LEAD),
            out,
        )
    });
    [(DVec3::NEG_X / 2.0, DVec3::Y)]
        .into_iter()
        .chain(wound)
        .chain([(DVec3::X / 2.0, DVec3::Y)])
        .collect()
}

fn wire(path: &[(DVec3, DVec3)]) -> Mesh {
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    let last = path.len() - 1;
    for (place, &(center, out)) in path.iter().enumerate() {
        let along = (path[last.min(place + 1)].0 - path[place.saturating_sub(1)].0).normalize();
        let out = out.reject_from_normalized(along).normalize() * out.length();
        let rim =
            (0..SIDES).map(|side| on_unit_circle(TAU * f64::from(side) / f64::from(SIDES)) * WIRE);
        points.extend(rim.map(|round| center + out * round.x + along.cross(out) * round.y));
    }
    let end = last as u32 * SIDES;
    for (one, next) in (0..SIDES).map(|side| (side, (side + 1) % SIDES)) {
        let rings = (0..end).step_by(SIDES as usize);
        triangles.extend(
            rings.flat_map(|ring| {
                halves([one, next, next + SIDES, one + SIDES].map(|it| ring + it))
            }),
        );
    }
    triangles.extend(
        (1..SIDES - 1).flat_map(|side| [[0, side + 1, side], [end, end + side, end + side + 1]]),
    );
    Mesh::unchecked(points, triangles)
}
