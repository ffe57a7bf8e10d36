//! Lights and cameras.

use std::f64::consts::{PI, TAU};

use super::attribute::Attributes;
use super::{Fault, LUMENS};
use crate::geometry::Placement;
use crate::ir::PrimContent;

/// A light, whose output is known only once it is placed.
#[derive(Clone, Copy)]
pub struct Light {
    surface: Surface,
    /// With the exposure.
    intensity: f64,
    lumens: Option<f64>,
}

/// In metres.
#[derive(Clone, Copy)]
pub enum Surface {
    Sphere { radius: f64 },
    Rectangle([f64; 2]),
    Disk { radius: f64 },
    Tube { radius: f64, length: f64 },
}

impl Surface {
    /// The lumens that an intensity of 1 gives.
    pub fn efficacy(self, world: &Placement) -> f64 {
        let axes = world.0.matrix3;
        let flat = axes.x_axis.cross(axes.y_axis).length();
        let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.length());
        let area = match self {
            Surface::Rectangle([width, height]) => width * height * flat,
            Surface::Disk { radius } => PI * radius * radius * flat,
            Surface::Tube { radius, length } => TAU * radius * length * x * (y + z) / 2.0,
            Surface::Sphere { radius } => {
                // Thomsen's formula for an ellipsoid, which is exact for a sphere.
                const POWER: f64 = 1.6075;
                let mean = [x * y, y * z, z * x].map(|face| libm::pow(face, POWER)).iter().sum::<f64>() / 3.0;
                4.0 * PI * radius * radius * libm::pow(mean, 1.0 / POWER)
            }
        };
        683.0 * PI * area.max(1e-6)
    }
}

impl Light {
    /// There is none for another kind of prim.
    pub fn read(kind: &str, attributes: &Attributes, metres_per_unit: f64) -> Result<Option<Light>, Fault> {
        let amount = |name, fallback| attributes.amount(&input(attributes, name), fallback);
        let length = |name, fallback| amount(name, fallback).map(|length| length * metres_per_unit);
        let surface = match kind {
            "SphereLight" => Surface::Sphere { radius: length("radius", 0.5)? },
            "RectLight" => Surface::Rectangle([length("width", 1.0)?, length("height", 1.0)?]),
            "DiskLight" => Surface::Disk { radius: length("radius", 0.5)? },
            "CylinderLight" => Surface::Tube { radius: length("radius", 0.5)?, length: length("length", 1.0)? },
            "DistantLight" | "DomeLight" | "DomeLight_1" => Surface::Sphere { radius: 0.0 },
            _ => return Ok(None),
        };
        let exposure = attributes.number(&input(attributes, "exposure"))?.unwrap_or(0.0);
        let intensity =
            amount("intensity", if kind == "DistantLight" { 50_000.0 } else { 1.0 })? * libm::exp2(exposure);
        if !intensity.is_finite() {
            return Err(attributes.fault("has an exposure that is too large"));
        }
        Ok(Some(Light { surface, intensity, lumens: attributes.number(LUMENS)? }))
    }

    pub fn placed(self, world: &Placement) -> PrimContent {
        let worked_out = self.intensity * self.surface.efficacy(world);
        // An exported lamp's own figure no longer holds once another program has dimmed or resized it.
        let lumens = self.lumens.filter(|own| (own - worked_out).abs() <= 1e-5 * own).unwrap_or(worked_out);
        let (radius, size) = match self.surface {
            Surface::Rectangle(size) => (0.0, Some(size)),
            Surface::Sphere { radius } | Surface::Disk { radius } | Surface::Tube { radius, .. } => (radius, None),
        };
        PrimContent::Light { lumens, radius, size }
    }
}

/// The name of a light's attribute. Before USD 21.02 it had no `inputs:`.
pub fn input(attributes: &Attributes, name: &str) -> String {
    let present = format!("inputs:{name}");
    if attributes.has(name) && !attributes.has(&present) { name.to_owned() } else { present }
}

pub fn camera(attributes: &Attributes) -> Result<PrimContent, Fault> {
    if attributes.word("projection")?.is_some_and(|projection| projection == "orthographic") {
        attributes.note_loss("an orthographic camera is read as one with perspective".to_owned());
    }
    let (height, focal_length) =
        (attributes.amount("verticalAperture", 15.2908)?, attributes.amount("focalLength", 50.0)?);
    Ok(PrimContent::Camera { fov: 2.0 * libm::atan2(height / 2.0, focal_length) })
}
