//! The meshes with which springs are drawn.

use std::f64::consts::TAU;
use std::sync::{Arc, LazyLock};

use glam::DVec3;

use super::Mesh;
use super::curve::on_unit_circle;
use super::tessellation::split_quad;

/// The number of windings.
const TURNS: u32 = 10;
/// The straight segments in one winding.
const STEPS_PER_TURN: u32 = 12;
/// The corners of the wire's cross-section.
const SIDES: u32 = 5;
/// The distance of the wire from the axis.
const COIL_RADIUS: f64 = 0.055;
/// Half the thickness of the wire.
const WIRE_RADIUS: f64 = 0.009;
/// The length of the straight part at each end.
const LEAD: f64 = 0.1;

/// A helix of wire round the X axis, from −0.5 to 0.5, as a closed mesh.
pub fn coil() -> Arc<Mesh> {
    static COIL: LazyLock<Arc<Mesh>> = LazyLock::new(|| wire(&winding()).into());
    COIL.clone()
}

/// A straight wire from −0.5 to 0.5 on X, which stands in for [`coil`] where springs are many.
pub fn rod() -> Mesh {
    wire(&[DVec3::NEG_X / 2.0, DVec3::X / 2.0].map(|end| (end, DVec3::Y * 2.0)))
}

/// The centre line of the helix: each point, with the direction away from the axis.
fn winding() -> Vec<(DVec3, DVec3)> {
    let steps = TURNS * STEPS_PER_TURN;
    let wound = (0..=steps).map(|step| {
        let circle = on_unit_circle(TAU * f64::from(step) / f64::from(STEPS_PER_TURN));
        let out = DVec3::new(0.0, circle.x, circle.y);
        let along = f64::from(step) / f64::from(steps) - 0.5;
        // It leaves the axis over the first half turn, and comes back over the last.
        let width = (2.0 * f64::from(step.min(steps - step)) / f64::from(STEPS_PER_TURN)).min(1.0);
        (
            out * COIL_RADIUS * width + DVec3::X * along * (1.0 - 2.0 * LEAD),
            out,
        )
    });
    [(DVec3::NEG_X / 2.0, DVec3::Y)]
        .into_iter()
        .chain(wound)
        .chain([(DVec3::X / 2.0, DVec3::Y)])
        .collect()
}

/// A capped tube along a path. Each point has a direction that orients the cross-section, and whose
/// length scales it.
fn wire(path: &[(DVec3, DVec3)]) -> Mesh {
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    let last = path.len() - 1;
    for (index, &(center, out)) in path.iter().enumerate() {
        let ahead = path[last.min(index + 1)].0;
        let behind = path[index.saturating_sub(1)].0;
        let along = (ahead - behind).normalize();
        let out = out.reject_from_normalized(along).normalize() * out.length();
        let rim = (0..SIDES)
            .map(|side| on_unit_circle(TAU * f64::from(side) / f64::from(SIDES)) * WIRE_RADIUS);
        points.extend(rim.map(|circle| center + out * circle.x + along.cross(out) * circle.y));
    }
    let end = last as u32 * SIDES;
    for side in 0..SIDES {
        let next = (side + 1) % SIDES;
        let quad = [side, next, next + SIDES, side + SIDES];
        for ring in (0..end).step_by(SIDES as usize) {
            triangles.extend(split_quad(quad.map(|corner| ring + corner)));
        }
    }
    // The caps at the two ends.
    for side in 1..SIDES - 1 {
        triangles.push([0, side + 1, side]);
        triangles.push([end, end + side, end + side + 1]);
    }
    Mesh::unchecked(points, triangles)
}
