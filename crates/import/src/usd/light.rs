//! Reads a light's output in lumens. A surface of A m² that shines with L nits gives π L A lumens.

use std::f64::consts::PI;

use diorama_geometry::Placement;
use diorama_ir::{PrimContent, Samples, Track};

use super::attribute::Attributes;
use super::curve::{Curve, SampleTime, frame_times};
use super::schema::{LIGHT_UNITS, LUMENS, LightSurface, MIN_AREA};
use super::shaping::Shaping;
use super::{ReadError, color};

/// The share by which single precision may part two outputs or areas that are meant to be equal.
const ROUNDING: f64 = 1e-5;

/// The inputs that bear on the output, with their defaults.
const INPUTS: [(&str, f64); 10] = [
    ("intensity", 1.0),
    ("exposure", 0.0),
    ("normalize", 0.0),
    ("radius", 0.5),
    ("width", 1.0),
    ("height", 1.0),
    ("length", 1.0),
    ("shaping:cone:angle", 90.0),
    ("shaping:cone:softness", 0.0),
    ("shaping:focus", 0.0),
];

/// What an intensity of 1 stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LightUnits {
    /// 1 cd/m², as UsdLux has it.
    #[default]
    Nits,
    /// 1 W/(sr·m²), at 683 lm/W.
    Watts,
}

/// A light, whose output is known only once it is placed.
pub struct Light {
    kind: LightKind,
    /// The curve of each of [`INPUTS`].
    inputs: Vec<Curve<f64>>,
    /// Whether it has the `ShapingAPI`, which narrows it to a cone.
    is_shaped: bool,
    units: LightUnits,
    /// The output that Diorama exported it with.
    exported_lumens: Option<f64>,
    metres_per_unit: f64,
    /// The stage's time codes in a second.
    codes_per_second: f64,
}

/// The shape of a light's glowing surface.
#[derive(Clone, Copy)]
pub enum LightKind {
    Sphere,
    Rectangle,
    Disk,
    Tube,
}

impl LightKind {
    /// The kind of a prim whose type has this name.
    pub fn named(name: &str) -> Option<LightKind> {
        Some(match name {
            "SphereLight" => LightKind::Sphere,
            "RectLight" => LightKind::Rectangle,
            "DiskLight" => LightKind::Disk,
            "CylinderLight" => LightKind::Tube,
            _ => return None,
        })
    }
}

impl Light {
    /// Reads a light's inputs. `units` are those of the stage, but a lamp that Diorama has exported knows its own.
    pub fn read(
        kind: LightKind,
        attributes: &Attributes,
        metres_per_unit: f64,
        units: LightUnits,
    ) -> Result<Light, ReadError> {
        let curve = |name: &str| match name {
            "normalize" => attributes.integers(&input(attributes, name)),
            "exposure" | "shaping:cone:softness" | "shaping:focus" => {
                attributes.scalars(&input(attributes, name))
            }
            _ => attributes.amounts(&input(attributes, name)),
        };
        let exported_lumens = attributes
            .scalars(LUMENS)?
            .values()
            .flatten()
            .next()
            .copied();
        let light = Light {
            kind,
            inputs: INPUTS
                .iter()
                .map(|(name, _)| curve(name))
                .collect::<Result<_, _>>()?,
            is_shaped: attributes
                .prim
                .has_api_schema("ShapingAPI")
                .map_err(ReadError::from_openusd)?
                || attributes.has(&input(attributes, "shaping:cone:angle")),
            units: match exported_lumens {
                None => units,
                Some(_) if attributes.has(LIGHT_UNITS) => LightUnits::Nits,
                Some(_) => LightUnits::Watts,
            },
            exported_lumens,
            metres_per_unit,
            codes_per_second: attributes.codes_per_second,
        };
        let is_finite = |when| light.lumens(when, &Placement::IDENTITY).is_finite();
        let times = frame_times(&Vec::from_iter(&light.inputs), Vec::new());
        if !times.into_iter().all(is_finite) {
            return Err(attributes.error("has an exposure that is too large"));
        }
        if light.inputs.iter().any(Curve::changes) {
            attributes.note_omission(
                "a light changes with time, and replays and exports show it as at time 0",
            );
        }
        if attributes.names_a_file(&input(attributes, "shaping:ies:file")) {
            attributes
                .note_omission("an IES profile is not read, so `output` is that of the bare light");
        }
        Ok(light)
    }

    /// The light over time, where `world` is its placement.
    pub fn placed(&self, world: &Track) -> Samples<PrimContent> {
        let mut times = world.times();
        times.sort_by(f64::total_cmp);
        let first = world.at(times.first().copied().unwrap_or(0.0));
        let surface = self.surface(SampleTime::At(0.0));
        // A lamp of format 1 was exported with the intensity for its first size, and meant to keep its lumens.
        let keeps_area = self.exported_lumens.is_some() && self.units == LightUnits::Watts;
        let is_resized = !keeps_area
            && times
                .iter()
                .any(|&time| !is_near(surface.area(&first), surface.area(&world.at(time))));
        let resizing = times
            .iter()
            .filter(|_| is_resized)
            .map(|time| time * self.codes_per_second)
            .collect();
        let sample = |when: SampleTime| {
            let seconds = when.code() / self.codes_per_second;
            let placement = if is_resized { world.at(seconds) } else { first };
            (seconds, self.content(when, &placement))
        };
        let samples = frame_times(&Vec::from_iter(&self.inputs), resizing)
            .into_iter()
            .map(sample);
        Samples::new(samples.collect()).unwrap_or(Samples::steady(PrimContent::Nothing))
    }

    /// The light at one time, where `world` is its placement then.
    fn content(&self, when: SampleTime, world: &Placement) -> PrimContent {
        let computed = self.lumens(when, world);
        // An exported lamp's own figure no longer holds once another program has dimmed or resized it.
        let lumens = self
            .exported_lumens
            .filter(|&own| is_near(own, computed))
            .unwrap_or(computed);
        let (radius, size) = match self.surface(when) {
            LightSurface::Rectangle(size) => (0.0, Some(size)),
            LightSurface::Sphere { radius }
            | LightSurface::Disk { radius }
            | LightSurface::Tube { radius, .. } => (radius, None),
        };
        PrimContent::Light {
            lumens,
            radius,
            size,
        }
    }

    /// The output that its inputs give.
    fn lumens(&self, when: SampleTime, world: &Placement) -> f64 {
        let surface = self.surface(when);
        let nits_per_unit = if self.units == LightUnits::Watts {
            683.0
        } else {
            1.0
        };
        let nits = self.input("intensity", when)
            * libm::exp2(self.input("exposure", when))
            * nits_per_unit;
        // `normalize` divides the luminance by the area, which then cancels.
        let is_normalized = self.input("normalize", when) != 0.0;
        let area = if is_normalized {
            1.0
        } else {
            surface.area(world).max(MIN_AREA)
        };
        let shaping = Shaping {
            angle: self.input("shaping:cone:angle", when).to_radians(),
            softness: self.input("shaping:cone:softness", when),
            focus: self.input("shaping:focus", when),
        };
        let share = if self.is_shaped {
            shaping.share(surface)
        } else {
            1.0
        };
        PI * nits * area * share
    }

    fn surface(&self, when: SampleTime) -> LightSurface {
        let length = |name| self.input(name, when) * self.metres_per_unit;
        match self.kind {
            LightKind::Sphere => LightSurface::Sphere {
                radius: length("radius"),
            },
            LightKind::Rectangle => LightSurface::Rectangle([length("width"), length("height")]),
            LightKind::Disk => LightSurface::Disk {
                radius: length("radius"),
            },
            LightKind::Tube => LightSurface::Tube {
                radius: length("radius"),
                length: length("length"),
            },
        }
    }

    /// The value of one of [`INPUTS`].
    fn input(&self, name: &str, when: SampleTime) -> f64 {
        let found = INPUTS
            .iter()
            .zip(&self.inputs)
            .find(|((own, _), _)| *own == name);
        found.map_or(0.0, |((_, default), curve)| curve.number(when, *default))
    }
}

/// The colour of a light, in sRGB.
pub fn tint(attributes: &Attributes) -> Option<[u8; 3]> {
    let colors = color::list(attributes, &input(attributes, "color"));
    attributes.optional("a colour", colors.map(|colors| color::mean(&colors)))
}

fn is_near(own: f64, other: f64) -> bool {
    (own - other).abs() <= ROUNDING * own
}

/// The name of a light's attribute. Before USD 21.02 it had no `inputs:`.
fn input(attributes: &Attributes, name: &str) -> String {
    let present = format!("inputs:{name}");
    if attributes.has(name) && !attributes.has(&present) {
        name.to_owned()
    } else {
        present
    }
}
