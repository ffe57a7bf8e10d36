//! Points on the surface of a placed shape.

mod round;
mod triangles;

use glam::DVec3;
use serde::Serialize;

use super::{Placement, Shape};

/// A point on a surface. The normal points out of a solid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spot {
    pub position: DVec3,
    pub normal: DVec3,
}

impl Shape {
    /// The point of the surface nearest to `point`, also from inside. An open surface's normal is on the side of
    /// `point`. There is none on a shape without area.
    pub fn closest(&self, placement: &Placement, point: DVec3) -> Option<Spot> {
        if let Shape::Plane = self {
            let normal = plane_normal(placement)?;
            return Some(Spot {
                position: point - normal * normal.dot(point - placement.position()),
                normal,
            });
        }
        round::closest(self, placement, point)
            .or_else(|| triangles::closest(&self.mesh(), placement, point))
    }

    /// The first point of the surface straight under `point`; from inside a solid, or with nothing under it, the first
    /// over it. An open surface's normal points up.
    pub fn below(&self, placement: &Placement, point: DVec3) -> Option<Spot> {
        let mut plumb = Plumb {
            point,
            under: None,
            over: None,
        };
        if let Shape::Plane = self {
            let normal = plane_normal(placement).filter(|normal| normal.z.abs() > 1e-12)?;
            plumb.meet(
                point.z - normal.dot(point - placement.position()) / normal.z,
                normal * normal.z.signum(),
            );
        } else if round::plumb(self, placement, &mut plumb).is_none() {
            triangles::plumb(&self.mesh(), placement, &mut plumb);
        }
        match plumb.under {
            Some(under) if under.normal.z >= 0.0 || under.position.z == point.z => Some(under),
            under => plumb.over.or(under),
        }
    }
}

fn plane_normal(placement: &Placement) -> Option<DVec3> {
    let normal = placement
        .0
        .matrix3
        .x_axis
        .cross(placement.0.matrix3.y_axis)
        .try_normalize()?;
    Some(if placement.mirrors() { -normal } else { normal })
}

/// The upright line through a point, with the nearest spots on it so far.
struct Plumb {
    point: DVec3,
    under: Option<Spot>,
    over: Option<Spot>,
}

impl Plumb {
    fn meet(&mut self, height: f64, normal: DVec3) {
        let side = if height <= self.point.z {
            &mut self.under
        } else {
            &mut self.over
        };
        let away = |height: f64| (height - self.point.z).abs();
        // Where two faces meet on the line, the one that looks up counts.
        if side
            .is_none_or(|spot| (away(height), -normal.z) < (away(spot.position.z), -spot.normal.z))
        {
            *side = Some(Spot {
                position: self.point.with_z(height),
                normal: normal + 0.0,
            });
        }
    }
}
