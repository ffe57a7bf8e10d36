//! The whole model, the settings of its run, and what it reports.

use std::sync::Arc;

use diorama_base::units::{Dimension, Unit};
use serde::Serialize;

use crate::{
    Element, Experiment, FieldNames, Formula, LoadType, Physics, Precision, Route, Rule,
    SampleReads, Scene, Soft, Time, Value, Var,
};

/// A compiled model. Every list is in written order, which settles ties at run time.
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
    /// The distributions that the reports, `expect`s, experiments and `precision_of` read.
    pub samples: SampleReads,
    pub scene: Scene,
    pub physics: Physics,
    /// The number of [`LocalId`](crate::LocalId)s that its formulas and rules bind.
    pub locals: u32,
    pub soft: Soft,
    /// The formulas that stop the run if they give a blank. `None` if no table has a blank.
    #[serde(skip)]
    pub guarded_fields: Option<Arc<FieldNames>>,
}

/// The settings of the `run` block.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// The time after the warm-up. With neither this nor `until`, the run goes on until the sources
    /// have ended and the model is empty.
    pub duration: Option<Time>,
    /// The watched condition that ends the run, unless its `duration` does so first.
    pub until: Option<Side>,
    /// The time before statistics start.
    pub warmup: Time,
    /// Whether the model says `warmup: "auto"`. A pilot run then sets `warmup`, which is 0 until
    /// then, and there is a `duration`.
    pub finds_warmup: bool,
    pub seed: u64,
    pub replications: u32,
    /// The precision that decides the number of replications, in place of `replications`.
    pub precision: Option<Precision>,
    /// The most loads that may exist at once before the run is stopped.
    pub max_loads: u32,
    /// The frames per second of a replay or an export.
    pub fps: f64,
    /// The physics steps in one frame.
    pub substeps: u32,
    /// The first and last instant to record. With none, the whole run is recorded.
    pub record: Option<(Time, Time)>,
}

impl Run {
    /// The time after the warm-up, if that is known before the run.
    pub fn fixed_duration(&self) -> Option<Time> {
        self.duration.filter(|_| self.until.is_none())
    }

    /// Whether it is over once the sources have ended and the model is empty.
    pub fn ends_when_empty(&self) -> bool {
        self.duration.is_none() && self.until.is_none()
    }

    /// The physics steps per second.
    pub fn step_rate(&self) -> f64 {
        self.fps * f64::from(self.substeps)
    }

    /// The first step after `now`. Its time comes from its number, so that steps do not drift.
    pub fn step_after(&self, now: Time) -> Time {
        let rate = self.step_rate();
        let last_step = (now.seconds() * rate).floor();
        // Rounding may put the step after `last_step` at or before `now`.
        (0..3)
            .map(|ahead| Time::from_seconds((last_step + f64::from(ahead)) / rate))
            .find(|&step| step > now)
            .unwrap_or(now + Time::from_seconds(1.0 / rate))
    }
}

/// A `param`, with the value that it has in this variant of the model.
#[derive(Clone, Debug, Serialize)]
pub struct Param {
    pub name: String,
    pub value: Value,
    pub notation: Notation,
}

/// A `report`: a named formula over the results.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub name: String,
    pub formula: Formula,
    pub notation: Notation,
}

/// An `expect`: a condition that the results must meet.
#[derive(Clone, Debug, Serialize)]
pub struct Expect {
    /// The condition as written.
    pub text: String,
    /// Its line in the source, counted from 1.
    pub line: u32,
    pub condition: Formula,
    /// What a failure shows: both sides of each comparison in the condition.
    pub sides: Vec<Side>,
}

/// An expression that is shown with its value, such as one side of a comparison.
#[derive(Clone, Debug, Serialize)]
pub struct Side {
    /// The expression as written.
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
