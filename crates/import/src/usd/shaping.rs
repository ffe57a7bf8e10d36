//! Integrates how much of a light's flux its `ShapingAPI` lets through.

use std::f64::consts::{FRAC_PI_2, PI};

use super::schema::LightSurface;

/// The steps of the midpoint rule from the axis to the edge of the cone.
const RINGS: u32 = 512;
/// The steps of the midpoint rule round a quarter of the cone.
const SECTORS: u32 = 64;

/// A cone round the light's −Z.
pub struct Shaping {
    /// The angle from the axis to the edge, in radians.
    pub angle: f64,
    /// The share of that angle over which the light fades.
    pub softness: f64,
    /// The power of the cosine by which it falls off the axis.
    pub focus: f64,
}

impl Shaping {
    /// The share of the flux that is left.
    pub fn share(&self, surface: LightSurface) -> f64 {
        let widest = if surface.is_flat() { FRAC_PI_2 } else { PI };
        if self.angle >= widest && self.softness <= 0.0 && self.focus <= 0.0 {
            return 1.0;
        }
        let shaped = integral(self.angle.clamp(0.0, widest), |angle| {
            ring_flux(surface, angle) * self.factor(angle)
        });
        shaped / integral(widest, |angle| ring_flux(surface, angle))
    }

    /// The factor on the luminance at an angle inside the cone.
    fn factor(&self, angle: f64) -> f64 {
        let fading = self.angle * self.softness.clamp(0.0, 1.0);
        let inside = if fading > 0.0 {
            ((self.angle - angle) / fading).min(1.0)
        } else {
            1.0
        };
        let smooth_step = inside * inside * (3.0 - 2.0 * inside);
        smooth_step * libm::pow(libm::cos(angle).abs(), self.focus.max(0.0))
    }
}

/// The flux of the bare surface into all directions at one angle from the axis, up to a constant factor.
fn ring_flux(surface: LightSurface, angle: f64) -> f64 {
    let (sine, cosine) = libm::sincos(angle);
    let area_in_view = match surface {
        LightSurface::Sphere { .. } => 1.0,
        LightSurface::Rectangle(_) | LightSurface::Disk { .. } => cosine,
        LightSurface::Tube { .. } => {
            let along = |sector| {
                sine * libm::cos(FRAC_PI_2 * (f64::from(sector) + 0.5) / f64::from(SECTORS))
            };
            (0..SECTORS)
                .map(along)
                .map(|along| (1.0 - along * along).sqrt())
                .sum()
        }
    };
    sine * area_in_view
}

/// The integral of a function from 0 to `end`, by the midpoint rule.
fn integral(end: f64, function: impl Fn(f64) -> f64) -> f64 {
    let width = end / f64::from(RINGS);
    let midpoints = (0..RINGS).map(|step| width * (f64::from(step) + 0.5));
    midpoints.map(function).sum::<f64>() * width
}
