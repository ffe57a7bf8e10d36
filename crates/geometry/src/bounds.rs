//! Axis-aligned bounding boxes.

use glam::DVec3;
use serde::Serialize;

use super::Placement;

/// An axis-aligned bounding box (AABB).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    /// The box around nothing, which adds nothing to a union.
    pub const EMPTY: Bounds = Bounds {
        min: DVec3::INFINITY,
        max: DVec3::NEG_INFINITY,
    };

    /// The smallest box that holds the points.
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Bounds {
        points.into_iter().fold(Bounds::EMPTY, |all, point| {
            all.union(Bounds {
                min: point,
                max: point,
            })
        })
    }

    /// The box that extends `half_size` to each side of `center`.
    pub fn around(center: DVec3, half_size: DVec3) -> Bounds {
        Bounds {
            min: center - half_size,
            max: center + half_size,
        }
    }

    pub fn union(self, other: Bounds) -> Bounds {
        Bounds {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn center(self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    /// The bounds of this box once it is placed.
    pub fn placed(self, placement: &Placement) -> Bounds {
        Bounds::around(
            placement.point(self.center()),
            placement.0.matrix3.abs() * (self.size() / 2.0),
        )
    }

    /// The squared distance from a point to the box, which is 0 inside it.
    pub(super) fn distance_squared(self, point: DVec3) -> f64 {
        point.distance_squared(point.max(self.min).min(self.max))
    }
}
