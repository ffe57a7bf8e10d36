//! Queries on the surface of a placed shape: the closest point, and a vertical ray cast.

mod round;
mod triangles;

use glam::DVec3;
use serde::Serialize;

use super::{Placement, Shape};

/// A point on a surface. The normal points out of a solid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SurfacePoint {
    pub position: DVec3,
    pub normal: DVec3,
}

impl Shape {
    /// The point of the surface nearest to `point`, also from inside. An open surface's normal is
    /// on the side of `point`. There is none on a shape without area.
    pub fn closest(&self, placement: &Placement, point: DVec3) -> Option<SurfacePoint> {
        if let Shape::Plane = self {
            let normal = plane_normal(placement)?;
            return Some(SurfacePoint {
                position: point - normal * normal.dot(point - placement.position()),
                normal,
            });
        }
        round::closest(self, placement, point)
            .or_else(|| triangles::closest(&self.mesh(), placement, point))
    }

    /// The first point of the surface straight under `point`; from inside a solid, or with nothing
    /// under it, the first over it. An open surface's normal points up.
    pub fn below(&self, placement: &Placement, point: DVec3) -> Option<SurfacePoint> {
        let mut line = PlumbLine {
            point,
            under: None,
            over: None,
        };
        if let Shape::Plane = self {
            let normal = plane_normal(placement).filter(|normal| normal.z.abs() > 1e-12)?;
            line.add_hit(
                point.z - normal.dot(point - placement.position()) / normal.z,
                normal * normal.z.signum(),
            );
        } else if round::cast(self, placement, &mut line).is_none() {
            triangles::cast(&self.mesh(), placement, &mut line);
        }
        match line.under {
            Some(under) if under.normal.z >= 0.0 || under.position.z == point.z => Some(under),
            under => line.over.or(under),
        }
    }
}

/// The normal of the placed floor, unless it is scaled to a line.
fn plane_normal(placement: &Placement) -> Option<DVec3> {
    let normal = placement
        .0
        .matrix3
        .x_axis
        .cross(placement.0.matrix3.y_axis)
        .try_normalize()?;
    Some(if placement.mirrors() { -normal } else { normal })
}

/// The vertical line through a point, with the nearest hits under and over the point so far.
struct PlumbLine {
    point: DVec3,
    under: Option<SurfacePoint>,
    over: Option<SurfacePoint>,
}

impl PlumbLine {
    /// Records that the line crosses a surface at this height, if no hit on that side is nearer.
    fn add_hit(&mut self, height: f64, normal: DVec3) {
        let side = if height <= self.point.z {
            &mut self.under
        } else {
            &mut self.over
        };
        let away = |height: f64| (height - self.point.z).abs();
        // Where two faces meet on the line, the one that looks up counts.
        let is_nearer =
            |hit: SurfacePoint| (away(height), -normal.z) < (away(hit.position.z), -hit.normal.z);
        if side.is_none_or(is_nearer) {
            *side = Some(SurfacePoint {
                position: self.point.with_z(height),
                normal: normal + 0.0,
            });
        }
    }
}
