//! The things that stand in a scene, and the probes that watch a run.

use std::sync::Arc;

use diorama_base::source::Span;
use diorama_geometry::{Curve, Keys, Placement, Pose, Shape, turn_of_angles, turn_toward};
use glam::{DAffine3, DVec3};
use serde::Serialize;

use crate::{
    Chain, Constrained, Formula, Model, Playback, PrimContent, Reading, Samples, ThingId, Time,
    Track, Value, Walker,
};

/// The 3D part of a model.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Scene {
    pub things: Vec<Thing>,
    /// The order in which to place the things: each after its parent, and after those that its
    /// formulas read.
    pub order: Vec<ThingId>,
    pub crowds: Vec<crate::Crowd>,
    pub probes: Vec<Probe>,
    /// The readings that formulas use.
    pub readings: Vec<(ThingId, Reading)>,
    /// The names of the things that `edits` has changed.
    pub edited: Vec<String>,
    /// The solids whose points a stage moves, with their shapes by the seconds of the run.
    pub deforming: Vec<(ThingId, Arc<Samples<PrimContent>>)>,
    /// Whether some thing can move with no event of the flow.
    pub reads_clock: bool,
    /// Whether a formula reads the `progress` of a station.
    pub reads_progress: bool,
    /// Whether a result or an engine may depend on where a moving thing is. If not, only a
    /// recording needs its frames.
    pub is_read: bool,
}

/// A node of the scene graph, such as an object, a lamp or a camera.
#[derive(Clone, Debug, Serialize)]
pub struct Thing {
    pub name: String,
    pub span: Span,
    pub parent: Option<ThingId>,
    /// What places it inside its parent, or else in the world.
    pub placing: Placing,
    pub role: ThingRole,
}

/// What decides where a thing is at each moment.
#[derive(Clone, Debug, Serialize)]
pub enum Placing {
    /// A constant placement.
    Still(Placement),
    /// Formulas.
    Posed(Box<Posing<Formula>>),
    /// The animation in a USD file.
    Recorded(RecordedMotion),
    /// An engine moves it. This places it at the start, and for as long as the engine does not.
    Simulated(Box<Placing>),
    /// Another placing, and then constraints.
    Constrained(Box<Constrained>),
    /// A chain of bones. It stands at its parent's origin, and poses its parts, which are the
    /// bones.
    Chain(Box<Chain>),
    /// A gait. Its parts are its feet.
    Walker(Box<Walker>),
    /// Its parent, whose part number `place` it is. It stays at `rest` if `edits` has replaced the
    /// parent's motion.
    Part { place: u32, rest: Placement },
}

/// The motion and visibility that a USD file gives a thing.
#[derive(Clone, Debug, Serialize)]
pub struct RecordedMotion {
    track: Arc<Track>,
    is_shown: Arc<Samples<bool>>,
    /// The seconds by which it plays later.
    delay: f64,
}

impl Placing {
    /// The placing for a recorded track, which is `Still` if nothing changes.
    pub fn recorded(track: Arc<Track>, is_shown: Arc<Samples<bool>>, delay: f64) -> Placing {
        if track.is_still() && is_shown.is_steady() {
            Placing::Still(track.at(0.0))
        } else {
            Placing::Recorded(RecordedMotion {
                track,
                is_shown,
                delay,
            })
        }
    }

    /// What places it until an engine does.
    pub fn at_first(&self) -> &Placing {
        if let Placing::Simulated(inner) = self {
            inner
        } else {
            self
        }
    }

    /// When it is shown, by the seconds of the run.
    pub fn showing(&self) -> Samples<bool> {
        match self {
            Placing::Recorded(motion) => motion.is_shown.delayed(motion.delay),
            _ => Samples::steady(true),
        }
    }

    pub fn is_shown(&self, now: Time) -> bool {
        match self {
            Placing::Recorded(motion) => *motion.is_shown.held(now.seconds() - motion.delay),
            _ => true,
        }
    }
}

impl RecordedMotion {
    pub fn at(&self, now: Time) -> Placement {
        self.track.at(now.seconds() - self.delay)
    }
}

/// A placement by its fields: formulas, or the values that they give at some moment.
#[derive(Clone, Debug, Serialize)]
pub struct Posing<T> {
    /// What lies between the parent and the fields, such as the place of a template.
    pub base: Placement,
    pub at: T,
    /// An angle about Z, or three angles.
    pub turn: T,
    /// One factor, or a vector of three.
    pub scale: T,
    /// A point in the world that it faces, whatever `turn` says.
    pub target: Option<T>,
}

impl Posing<Value> {
    /// The placement inside a parent that is placed so in the world. `None` if it is not finite.
    pub fn placement(&self, parent: &Placement) -> Option<Placement> {
        let scale = self
            .scale
            .point()
            .or(self.scale.number().map(DVec3::splat))?;
        let mut pose = Pose {
            at: self.at.point()?,
            turn: turn_of_angles(self.turn.angles()?),
            scale,
        };
        if let Some(target) = &self.target
            && let Some(inward) = (*parent * self.base).inverse()
        {
            pose.turn = turn_toward(inward.point(target.point()?) - pose.at);
        }
        Some(self.base * pose.placement()).filter(|placement| placement.0.is_finite())
    }
}

/// What a thing is drawn as.
#[derive(Clone, Debug, Serialize)]
pub enum ThingRole {
    /// A group or a marker.
    Group,
    Solid {
        shape: Arc<Shape>,
        color: Option<[u8; 3]>,
    },
    /// A sphere with a radius, a rectangle in its XY plane that shines down its Z, or else a small
    /// bulb.
    Lamp {
        lumens: f64,
        color: Option<[u8; 3]>,
        radius: Option<f64>,
        size: Option<[f64; 2]>,
    },
    /// A camera that looks along its +X, with its +Z up.
    Camera { fov: f64 },
}

impl ThingRole {
    /// The role of a thing that is read from USD.
    pub fn new(content: &PrimContent, color: Option<[u8; 3]>) -> ThingRole {
        match *content {
            PrimContent::Nothing => ThingRole::Group,
            PrimContent::Solid(ref shape) => ThingRole::Solid {
                shape: shape.clone().into(),
                color,
            },
            PrimContent::Light {
                lumens,
                radius,
                size,
            } => ThingRole::Lamp {
                lumens,
                color,
                radius: Some(radius).filter(|_| size.is_none()),
                size,
            },
            PrimContent::Camera { fov } => ThingRole::Camera { fov },
        }
    }

    /// What a USD prim of this role holds.
    pub fn content(&self) -> PrimContent {
        match *self {
            ThingRole::Group => PrimContent::Nothing,
            ThingRole::Solid { ref shape, .. } => PrimContent::Solid(Shape::clone(shape)),
            ThingRole::Lamp {
                lumens,
                radius,
                size,
                ..
            } => PrimContent::Light {
                lumens,
                radius: radius.unwrap_or(0.0),
                size,
            },
            ThingRole::Camera { fov } => PrimContent::Camera { fov },
        }
    }

    pub fn color(&self) -> Option<[u8; 3]> {
        match self {
            ThingRole::Solid { color, .. } | ThingRole::Lamp { color, .. } => *color,
            ThingRole::Group | ThingRole::Camera { .. } => None,
        }
    }

    pub fn shape(&self) -> Option<&Arc<Shape>> {
        if let ThingRole::Solid { shape, .. } = self {
            Some(shape)
        } else {
            None
        }
    }
}

/// A formula that is watched during the run, for a `report` or an `expect`.
#[derive(Clone, Debug, Serialize)]
pub struct Probe {
    pub formula: Formula,
    pub summary: Summary,
    /// The first and last instant to watch. With none, it is the span of the results.
    pub during: Option<(Time, Time)>,
    /// Whether it reads the clock, itself or through a thing that moves.
    pub reads_clock: bool,
    pub reads_scene: bool,
}

impl Probe {
    /// Whether it looks at every step, and not only at the events of the flow.
    pub fn is_stepped(&self, model: &Model) -> bool {
        self.reads_clock && (self.reads_scene || model.routes.is_empty())
    }
}

/// How a probe sums up what it has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Summary {
    /// The value at the one instant of `during`.
    Moment,
    Highest,
    Lowest,
    /// The time-weighted mean.
    Average,
}

/// A value that is geometry or animation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Geometry {
    Shape(Arc<Shape>),
    Curve(Arc<Curve>),
    Keys(Arc<Keys>),
    Playback(Arc<Playback>),
}

impl From<DVec3> for Value {
    fn from(vector: DVec3) -> Value {
        Value::Vector(vector.to_array().into())
    }
}

impl From<Geometry> for Value {
    fn from(geometry: Geometry) -> Value {
        Value::Geometry(Arc::new(geometry))
    }
}

impl Value {
    /// The value as a vector, if it is one.
    pub fn point(&self) -> Option<DVec3> {
        if let Value::Vector(parts) = self {
            Some(DVec3::from(**parts))
        } else {
            None
        }
    }

    /// The value as angles about the fixed X, Y and then Z. One angle is about Z.
    pub fn angles(&self) -> Option<DVec3> {
        self.point().or(self.number().map(|angle| DVec3::Z * angle))
    }

    pub fn shape(&self) -> Option<&Arc<Shape>> {
        let Value::Geometry(geometry) = self else {
            return None;
        };
        if let Geometry::Shape(shape) = &**geometry {
            Some(shape)
        } else {
            None
        }
    }

    pub fn curve(&self) -> Option<&Arc<Curve>> {
        let Value::Geometry(geometry) = self else {
            return None;
        };
        if let Geometry::Curve(curve) = &**geometry {
            Some(curve)
        } else {
            None
        }
    }

    /// A thing as formulas read it: its axes and position in the world, and then its shape if it
    /// has one. As a list of vectors it has a mean over replications.
    pub fn placed(placement: &Placement, shape: Option<&Arc<Shape>>) -> Value {
        let columns = placement
            .0
            .to_cols_array_2d()
            .map(|column| Value::Vector(column.into()));
        Value::List(
            columns
                .into_iter()
                .chain(shape.map(|shape| Geometry::Shape(shape.clone()).into()))
                .collect(),
        )
    }

    /// Decodes what [`Value::placed`] made.
    pub fn as_placed(&self) -> Option<(Placement, Option<&Arc<Shape>>)> {
        let Value::List(parts) = self else {
            return None;
        };
        let [x, y, z, at, shape @ ..] = &parts[..] else {
            return None;
        };
        let placement = Placement(DAffine3::from_cols(
            x.point()?,
            y.point()?,
            z.point()?,
            at.point()?,
        ));
        Some((placement, shape.first().and_then(Value::shape)))
    }
}
