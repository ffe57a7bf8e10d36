//! The glowing surface of a light.

use std::f64::consts::{PI, TAU};

use diorama_geometry::Placement;

/// The area in m² that any smaller surface counts as, so that a point gives light too.
pub const MIN_AREA: f64 = 1e-6;

/// The glowing surface of a light, in metres. A flat one lies in the XY plane, and a tube along X.
#[derive(Clone, Copy)]
pub enum LightSurface {
    Sphere { radius: f64 },
    Rectangle([f64; 2]),
    Disk { radius: f64 },
    Tube { radius: f64, length: f64 },
}

impl LightSurface {
    /// Its area in m², once `world` has scaled it.
    pub fn area(self, world: &Placement) -> f64 {
        let axes = world.0.matrix3;
        let flat = axes.x_axis.cross(axes.y_axis).length();
        let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.length());
        match self {
            LightSurface::Rectangle([width, height]) => width * height * flat,
            LightSurface::Disk { radius } => PI * radius * radius * flat,
            LightSurface::Tube { radius, length } => {
                // Ramanujan's formula for the way round an ellipse, which is exact for a circle.
                let girth = 1.5 * (y + z) - ((3.0 * y + z) * (y + 3.0 * z)).sqrt() / 2.0;
                TAU * radius * girth * length * x
            }
            LightSurface::Sphere { radius } => {
                // Thomsen's formula for an ellipsoid, which is exact for a sphere.
                const POWER: f64 = 1.6075;
                let powers = [x * y, y * z, z * x].map(|face| libm::pow(face, POWER));
                let mean = powers.iter().sum::<f64>() / 3.0;
                4.0 * PI * radius * radius * libm::pow(mean, 1.0 / POWER)
            }
        }
    }

    pub(crate) fn is_flat(self) -> bool {
        matches!(self, LightSurface::Rectangle(_) | LightSurface::Disk { .. })
    }
}
