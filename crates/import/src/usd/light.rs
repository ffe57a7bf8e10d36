//! Lights. A surface of A m² that shines with L nits gives π L A lumens.

use std::f64::consts::PI;

use diorama_geometry::Placement;
use diorama_ir::{PrimContent, Samples, Track};

use super::attribute::Attributes;
use super::curve::{Curve, Moment, frames};
use super::schema::{MIN_AREA, Surface};
use super::shaping::Shaping;
use super::{Fault, LIGHT_UNITS, LUMENS, color};

/// Single precision leaves two outputs or areas that are meant to be equal within this share of each other.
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
    kind: Kind,
    /// Those of [`INPUTS`].
    inputs: Vec<Curve<f64>>,
    is_shaped: bool,
    units: LightUnits,
    /// The output that Diorama exported it with.
    exported_lumens: Option<f64>,
    metres_per_unit: f64,
    /// Time codes in a second.
    rate: f64,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Sphere,
    Rectangle,
    Disk,
    Tube,
}

impl Kind {
    pub fn named(name: &str) -> Option<Kind> {
        Some(match name {
            "SphereLight" => Kind::Sphere,
            "RectLight" => Kind::Rectangle,
            "DiskLight" => Kind::Disk,
            "CylinderLight" => Kind::Tube,
            _ => return None,
        })
    }
}

impl Light {
    /// `units` are those of the stage. A lamp that Diorama has exported knows its own.
    pub fn read(
        kind: Kind,
        attributes: &Attributes,
        metres_per_unit: f64,
        units: LightUnits,
    ) -> Result<Light, Fault> {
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
                .map_err(Fault::of_library)?
                || attributes.has(&input(attributes, "shaping:cone:angle")),
            units: match exported_lumens {
                None => units,
                Some(_) if attributes.has(LIGHT_UNITS) => LightUnits::Nits,
                Some(_) => LightUnits::Watts,
            },
            exported_lumens,
            metres_per_unit,
            rate: attributes.rate,
        };
        let is_finite = |moment| light.lumens(moment, &Placement::IDENTITY).is_finite();
        if !frames(&Vec::from_iter(&light.inputs), Vec::new())
            .into_iter()
            .all(is_finite)
        {
            return Err(attributes.fault("has an exposure that is too large"));
        }
        if light.inputs.iter().any(Curve::changes) {
            attributes.note_loss(
                "a light changes with time, and replays and exports show it as at time 0",
            );
        }
        if attributes.names_a_file(&input(attributes, "shaping:ies:file")) {
            attributes
                .note_loss("an IES profile is not read, so `output` is that of the bare light");
        }
        Ok(light)
    }

    /// The light over time, where `world` is its placement.
    pub fn placed(&self, world: &Track) -> Samples<PrimContent> {
        let mut times = world.times();
        times.sort_by(f64::total_cmp);
        let first = world.at(times.first().copied().unwrap_or(0.0));
        let surface = self.surface(Moment::At(0.0));
        // A lamp of format 1 was exported with the intensity for its first size, and meant to keep its lumens.
        let keeps_area = self.exported_lumens.is_some() && self.units == LightUnits::Watts;
        let is_resized = !keeps_area
            && times
                .iter()
                .any(|&time| !is_near(surface.area(&first), surface.area(&world.at(time))));
        let resizing = times
            .iter()
            .filter(|_| is_resized)
            .map(|time| time * self.rate)
            .collect();
        let sample = |moment: Moment| {
            let seconds = moment.code() / self.rate;
            (
                seconds,
                self.content(moment, &if is_resized { world.at(seconds) } else { first }),
            )
        };
        let samples = frames(&Vec::from_iter(&self.inputs), resizing)
            .into_iter()
            .map(sample);
        Samples::new(samples.collect()).unwrap_or(Samples::steady(PrimContent::Nothing))
    }

    fn content(&self, moment: Moment, world: &Placement) -> PrimContent {
        let worked_out = self.lumens(moment, world);
        // An exported lamp's own figure no longer holds once another program has dimmed or resized it.
        let lumens = self
            .exported_lumens
            .filter(|&own| is_near(own, worked_out))
            .unwrap_or(worked_out);
        let (radius, size) = match self.surface(moment) {
            Surface::Rectangle(size) => (0.0, Some(size)),
            Surface::Sphere { radius }
            | Surface::Disk { radius }
            | Surface::Tube { radius, .. } => (radius, None),
        };
        PrimContent::Light {
            lumens,
            radius,
            size,
        }
    }

    fn lumens(&self, moment: Moment, world: &Placement) -> f64 {
        let surface = self.surface(moment);
        let nits_per_unit = if self.units == LightUnits::Watts {
            683.0
        } else {
            1.0
        };
        let nits = self.input("intensity", moment)
            * libm::exp2(self.input("exposure", moment))
            * nits_per_unit;
        // `normalize` divides the luminance by the area, which then cancels.
        let area = match self.input("normalize", moment) != 0.0 {
            true => 1.0,
            false => surface.area(world).max(MIN_AREA),
        };
        let shaping = Shaping {
            angle: self.input("shaping:cone:angle", moment).to_radians(),
            softness: self.input("shaping:cone:softness", moment),
            focus: self.input("shaping:focus", moment),
        };
        PI * nits
            * area
            * if self.is_shaped {
                shaping.share(surface)
            } else {
                1.0
            }
    }

    fn surface(&self, moment: Moment) -> Surface {
        let length = |name| self.input(name, moment) * self.metres_per_unit;
        match self.kind {
            Kind::Sphere => Surface::Sphere {
                radius: length("radius"),
            },
            Kind::Rectangle => Surface::Rectangle([length("width"), length("height")]),
            Kind::Disk => Surface::Disk {
                radius: length("radius"),
            },
            Kind::Tube => Surface::Tube {
                radius: length("radius"),
                length: length("length"),
            },
        }
    }

    fn input(&self, name: &str, moment: Moment) -> f64 {
        let found = INPUTS
            .iter()
            .zip(&self.inputs)
            .find(|((own, _), _)| *own == name);
        found.map_or(0.0, |((_, default), curve)| curve.number(moment, *default))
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
