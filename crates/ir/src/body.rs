//! Rigid bodies, their joints, and the laws that they move by.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_geometry::{Placement, Shape};
use glam::{DQuat, DVec3};
use serde::Serialize;

use crate::{Formula, ThingId, Value};

/// The acceleration of gravity on Earth, in m/s².
pub const EARTH_GRAVITY: f64 = 9.81;

/// The rigid bodies and joints of a model, with the settings of its `world`.
#[derive(Clone, Debug, Serialize)]
pub struct Physics {
    pub gravity: DVec3,
    pub friction: bool,
    pub bounce: bool,
    /// Whether overlapping bodies are pushed apart, and drifted joints pulled together.
    pub stabilization: bool,
    /// The metres that a contact or a joint gives for each m/s² that it holds against.
    pub give: f64,
    /// The solver's iterations for one step of a heap.
    pub iterations: u32,
    /// The bits that keep two things from colliding if both have one.
    pub lone_mask: Mask,
    /// The bodies, sorted by their things.
    pub bodies: Vec<Body>,
    pub joints: Vec<Joint>,
    /// Whether there are bodies, or may come to be.
    pub is_needed: bool,
}

impl Physics {
    /// The body of a thing, if it is one.
    pub fn body(&self, thing: ThingId) -> Option<&Body> {
        self.bodies
            .binary_search_by_key(&thing, |body| body.thing)
            .ok()
            .map(|index| &self.bodies[index])
    }

    /// Whether a drive, a conveyor or a motor may start when all bodies are at rest.
    pub fn may_wake_itself(&self) -> bool {
        let conveyors = self.bodies.iter().map(|body| &body.surface_velocity);
        let controls = conveyors
            .chain(self.joints.iter().map(|joint| &joint.motor))
            .flatten();
        let mut all = self
            .bodies
            .iter()
            .map(|body| body.drive)
            .chain(controls.map(|control| control.changes));
        all.any(|changes| changes != Changes::Never)
    }
}

/// A collision mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Mask(pub u32);

impl Mask {
    /// The default for what moves.
    pub const MOVING: Mask = Mask(0b0101);
    /// The default for what is fixed. It has the default lone bit, so fixed things ignore each
    /// other.
    pub const FIXED: Mask = Mask(0b0011);

    /// Whether two things collide: their masks share a bit, and none that is in `lone`.
    pub fn meets(self, other: Mask, lone: Mask) -> bool {
        let shared = self.0 & other.0;
        shared != 0 && shared & lone.0 == 0
    }
}

/// A rigid body.
#[derive(Clone, Debug, Serialize)]
pub struct Body {
    /// The thing that has its shape, and the placement that starts or drives it.
    pub thing: ThingId,
    pub matter: MatterFields,
    /// The turn of the template that it is in, which its `velocity` and `spin` count in.
    pub base: DQuat,
    /// Whether it has the mask of what is fixed, and is never free.
    pub is_fixed: bool,
    /// When its placement changes.
    pub drive: Changes,
    /// The time until which its placement holds or drives it.
    pub release: Option<Formula>,
    /// The velocity of its surface in its own frame, as of a conveyor.
    pub surface_velocity: Option<Control>,
}

impl Body {
    /// Whether forces move it at some time of the run.
    pub fn is_ever_free(&self) -> bool {
        self.release.is_some() || (!self.is_fixed && self.drive == Changes::Never)
    }
}

/// When the value of a formula may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Changes {
    Never,
    /// At an event of the flow, or at a time that is known.
    AtStrokes,
    Always,
}

/// A setting that the model may change during the run, such as a motor's speed.
#[derive(Clone, Debug, Serialize)]
pub struct Control {
    pub formula: Formula,
    pub changes: Changes,
}

/// The formulas for the mass, material and initial motion of a body.
#[derive(Clone, Debug, Serialize)]
pub struct MatterFields {
    /// The mass, which overrides `density`.
    pub mass: Option<Formula>,
    pub density: Formula,
    pub velocity: Option<Formula>,
    pub spin: Option<Formula>,
    pub friction: Formula,
    pub static_friction: Option<Formula>,
    pub bounce: Formula,
    pub mask: Option<Formula>,
}

/// What [`MatterFields`] give for one body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matter {
    pub weight: Weight,
    pub velocity: DVec3,
    pub spin: DVec3,
    pub friction: f64,
    /// The friction at rest, which is no less than `friction`.
    pub static_friction: f64,
    pub bounce: f64,
    pub mask: Option<Mask>,
}

/// How the mass of a body is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weight {
    Mass(f64),
    Density(f64),
}

impl Matter {
    /// The mass of a body with this shape and scale.
    pub fn mass_of(&self, shape: &Shape, scale: DVec3) -> f64 {
        match self.weight {
            Weight::Mass(mass) => mass,
            Weight::Density(density) => density * shape.volume() * scale.element_product().abs(),
        }
    }
}

/// The range of numbers that a field accepts.
#[derive(Clone, Copy)]
pub enum AllowedRange {
    Positive,
    NotNegative,
    /// From 0 to 1.
    Share,
    /// A whole number of 32 bits.
    Bits,
}

impl AllowedRange {
    /// The number that the field `name` has drawn, or an error if it is out of range.
    pub fn check(
        self,
        name: &str,
        formula: &Formula,
        value: &Value,
        unit: Dimension,
    ) -> Result<f64, Box<Diagnostic>> {
        let number = value.number().unwrap_or(f64::NAN);
        let (fits, wanted) = match self {
            AllowedRange::Positive => (number > 0.0, "a value above 0"),
            AllowedRange::NotNegative => (number >= 0.0, "a value that is not negative"),
            AllowedRange::Share => ((0.0..=1.0).contains(&number), "a value from 0 to 1"),
            AllowedRange::Bits => (
                f64::from(number as u32) == number,
                "a whole number of at most 32 bits",
            ),
        };
        if fits {
            return Ok(number);
        }
        let message = format!(
            "`{name}` needs {wanted}, but this is {}",
            units::show(number, unit)
        );
        let error = Diagnostic::error(Code::Value, message).label(formula.span, "");
        if formula.constant().is_some() {
            return Err(error.into());
        }
        let help = "keep the draw within bounds with `clamp`, or use `uniform` or `triangular`";
        Err(error.help(help).into())
    }
}

impl MatterFields {
    /// All the formulas that are there.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let optional = [
            &self.mass,
            &self.velocity,
            &self.spin,
            &self.static_friction,
            &self.mask,
        ];
        optional
            .into_iter()
            .flatten()
            .chain([&self.density, &self.friction, &self.bounce])
    }

    /// Evaluates the fields for one body. `eval` is told the name of each, which keys its random
    /// stream.
    pub fn draw(
        &self,
        mut eval: impl FnMut(&'static str, &Formula) -> Result<Value, Box<Diagnostic>>,
    ) -> Result<Matter, Box<Diagnostic>> {
        let mut vector = |name, field: &Option<Formula>| -> Result<DVec3, Box<Diagnostic>> {
            let value = field
                .as_ref()
                .map(|formula| eval(name, formula))
                .transpose()?;
            Ok(value.and_then(|value| value.point()).unwrap_or_default())
        };
        let velocity = vector("velocity", &self.velocity)?;
        let spin = vector("spin", &self.spin)?;
        let mut number = |name, formula: &Formula, allowed: AllowedRange, dimension| {
            allowed.check(name, formula, &eval(name, formula)?, dimension)
        };
        let weight = match &self.mass {
            Some(mass) => Weight::Mass(number(
                "mass",
                mass,
                AllowedRange::Positive,
                Dimension::MASS,
            )?),
            None => Weight::Density(number(
                "density",
                &self.density,
                AllowedRange::Positive,
                Dimension::DENSITY,
            )?),
        };
        let mut plain =
            |name, formula: &Formula, allowed| number(name, formula, allowed, Dimension::NONE);
        let friction = plain("friction", &self.friction, AllowedRange::NotNegative)?;
        let at_rest = self
            .static_friction
            .as_ref()
            .map(|field| plain("static_friction", field, AllowedRange::NotNegative));
        let mask = self
            .mask
            .as_ref()
            .map(|mask| plain("mask", mask, AllowedRange::Bits))
            .transpose()?;
        Ok(Matter {
            weight,
            velocity,
            spin,
            friction,
            static_friction: at_rest
                .transpose()?
                .map_or(friction, |at_rest| at_rest.max(friction)),
            bounce: plain("bounce", &self.bounce, AllowedRange::Share)?,
            mask: mask.map(|bits| Mask(bits as u32)),
        })
    }
}

/// A joint between two bodies, or between a body and the world.
#[derive(Clone, Debug, Serialize)]
pub struct Joint {
    pub thing: ThingId,
    pub kind: JointKind,
    /// The first body. With none, it is the world.
    pub first: Option<ThingId>,
    pub second: ThingId,
    /// The placement of the template that it is in, which `at` and `axis` count in.
    pub base: Placement,
    pub at: Option<Formula>,
    pub axis: Option<Formula>,
    /// The least and greatest angle or offset.
    pub limits: Option<[f64; 2]>,
    pub motor: Option<Control>,
    /// The greatest torque or force of the motor.
    pub strength: Option<Formula>,
    /// The spring against moving.
    pub linear: SpringDamper,
    /// The spring against turning.
    pub angular: SpringDamper,
    pub length: Option<Formula>,
}

/// Which motions a joint allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum JointKind {
    Ball,
    Hinge,
    Slider,
    Fixed,
    Rope,
}

/// The spring and damper of a joint.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SpringDamper {
    pub stiffness: Option<Formula>,
    pub damping: Option<Formula>,
}
