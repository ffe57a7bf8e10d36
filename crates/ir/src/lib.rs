//! A model as plain typed data: indices, SI numbers and compiled formulas.
//!
//! It is immutable and shared between replications, and keeps spans so that a run-time error points at the source.

mod blank;
mod body;
mod bulk;
mod crowd;
mod fleet;
mod flow;
mod formula;
mod function;
mod kind;
mod network;
mod operator;
mod reading;
mod rig;
mod scene;
mod soft;
mod stage;
mod study;
mod time;
mod track;
mod value;
mod walk;
mod web;
mod written;

use std::sync::Arc;

use diorama_base::units::{Dimension, Unit};
use serde::Serialize;

pub use self::blank::*;
pub use self::body::*;
pub use self::bulk::*;
pub use self::crowd::*;
pub use self::kind::*;
pub use self::written::quoted;
pub use self::{
    fleet::*, flow::*, formula::*, function::*, network::*, operator::*, scene::*, study::*,
    time::*, value::*,
};
pub use self::{reading::*, rig::*, soft::*, stage::*, track::*, web::*};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub struct $name(pub u32);

        impl $name {
            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A place in [`Model::elements`].
    ElementId,
    /// A place in [`Model::load_types`].
    LoadTypeId,
    /// A place in [`Model::attributes`].
    AttributeId,
    /// A place in [`Model::vars`].
    VarId,
    /// A place in [`Model::reports`].
    ReportId,
    /// A name bound inside a formula or rule, below [`Model::locals`]. Each binding has its own.
    LocalId,
    /// A place in [`Scene::things`].
    ThingId,
    /// A place in [`Scene::readings`].
    ReadingId,
    /// A place in [`Scene::probes`].
    ProbeId,
    /// A load in a running replication.
    LoadId,
}

/// Every list is in written order, which settles ties at run time.
#[derive(Clone, Debug, Serialize)]
pub struct Model {
    pub run: Run,
    pub params: Vec<Param>,
    pub load_types: Vec<LoadType>,
    /// The names of all attributes. Types that use the same name share a slot.
    pub attributes: Vec<String>,
    pub elements: Vec<Element>,
    pub routes: Vec<Route>,
    pub vars: Vec<Var>,
    pub rules: Vec<Rule>,
    pub reports: Vec<Report>,
    pub expects: Vec<Expect>,
    pub experiments: Vec<Experiment>,
    pub scene: Scene,
    pub physics: Physics,
    pub locals: u32,
    pub soft: Soft,
    /// The formulas that stop the run if they give a blank. There are none where no table has one.
    #[serde(skip)]
    pub guarded_fields: Option<Arc<FieldNames>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// With none, the run goes on until the sources have ended and the model is empty.
    pub duration: Option<Time>,
    pub warmup: Time,
    /// `warmup: "auto"`: a pilot run is to set `warmup`, which is 0 until then. There is a `duration`.
    pub finds_warmup: bool,
    pub seed: u64,
    pub replications: u32,
    /// It chooses the number of replications, in place of `replications`.
    pub precision: Option<Precision>,
    pub max_loads: u32,
    /// Frames in a second of a replay or an export.
    pub fps: f64,
    /// Steps in a frame.
    pub substeps: u32,
    /// From, and up to and including. With none, the whole run.
    pub record: Option<(Time, Time)>,
}

impl Run {
    /// Steps in a second.
    pub fn step_rate(&self) -> f64 {
        self.fps * f64::from(self.substeps)
    }

    /// The first step after `now`. Its time comes from its number, so that steps do not drift.
    pub fn step_after(&self, now: Time) -> Time {
        let rate = self.step_rate();
        let mut steps = (0..3).map(|ahead| {
            Time::from_seconds(((now.seconds() * rate).floor() + f64::from(ahead)) / rate)
        });
        steps
            .find(|&step| step > now)
            .unwrap_or(now + Time::from_seconds(1.0 / rate))
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Param {
    pub name: String,
    pub value: Value,
    pub notation: Notation,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub name: String,
    pub formula: Formula,
    pub notation: Notation,
}

#[derive(Clone, Debug, Serialize)]
pub struct Expect {
    /// The condition as written.
    pub text: String,
    /// Counted from 1.
    pub line: u32,
    pub condition: Formula,
    /// What a failure shows: both sides of each comparison in the condition.
    pub sides: Vec<Side>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Side {
    pub text: String,
    pub formula: Formula,
    pub notation: Notation,
}

/// How a value is printed for a person. Engines ignore it.
#[derive(Clone, Debug, Serialize)]
pub enum Notation {
    /// Text, truth values, elements and load types.
    Plain,
    /// A number, vector or range; `unit` is set by `as`, and is `%` for a share.
    Quantity {
        dimension: Dimension,
        unit: Option<Unit>,
    },
    List(Box<Notation>),
    Record(Vec<(String, Notation)>),
}
