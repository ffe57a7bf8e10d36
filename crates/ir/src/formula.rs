//! Compiled formulas. They are checked for type and dimension before the run, and functions are inlined.

use std::sync::Arc;

use diorama_base::source::Span;
use indexmap::IndexMap;
use serde::Serialize;

use super::{
    AttributeId, ElementId, Function, LoadTypeId, LocalId, Operator, ProbeId, Reading, ReadingId,
    ReportId, ThingId, Time, Value, VarId,
};

/// A *watched* formula is looked at again whenever what it reads changes. It holds no [`Expr::Draw`], and reads the
/// clock only through [`Expr::Steps`] and [`Expr::Elapsed`].
#[derive(Clone, Debug, Serialize)]
pub struct Formula {
    pub node: Arc<Expr>,
    pub span: Span,
}

impl Formula {
    pub fn constant(&self) -> Option<&Value> {
        match &*self.node {
            Expr::Constant(value) => Some(value),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub enum Expr {
    Constant(Value),
    Local(LocalId),
    Let {
        local: LocalId,
        value: Arc<Expr>,
        body: Arc<Expr>,
    },
    Operate {
        operator: Operator,
        left: Arc<Expr>,
        right: Arc<Expr>,
        span: Span,
    },
    Call {
        function: Function,
        arguments: Vec<Arc<Expr>>,
        span: Span,
    },
    /// `and` and `or` are written with this too.
    If {
        condition: Arc<Expr>,
        then: Arc<Expr>,
        otherwise: Arc<Expr>,
    },
    List(Vec<Arc<Expr>>),
    Record {
        names: Arc<[Arc<str>]>,
        values: Vec<Arc<Expr>>,
    },
    /// Of a record, or of each record in a list.
    Field {
        of: Arc<Expr>,
        name: Arc<str>,
    },
    /// `[body for local in over if filter]`
    Each {
        local: LocalId,
        over: Arc<Expr>,
        filter: Option<Arc<Expr>>,
        body: Arc<Expr>,
        span: Span,
    },
    /// A row of a table or a member of a family, by keys that are known only at run time.
    Lookup {
        index: Arc<Index>,
        keys: Vec<Arc<Expr>>,
        default: Option<Arc<Expr>>,
        span: Span,
    },
    /// The parameters are in the order that the manual lists them.
    Draw {
        distribution: Distribution,
        parameters: Vec<Arc<Expr>>,
        span: Span,
    },
    Now,
    /// `now <operator> limit`; with `since`, `now - since <operator> limit`. It knows when it will next change.
    Elapsed {
        since: Option<Arc<Expr>>,
        operator: Operator,
        limit: Arc<Expr>,
    },
    Steps(Arc<Steps>),
    /// The load that the formula is worked out for.
    Load,
    OfLoad {
        load: Arc<Expr>,
        property: Property,
        span: Span,
    },
    /// The server's last setup key.
    Previous,
    Var(VarRef),
    Live {
        element: Arc<Expr>,
        state: State,
    },
    /// A thing as [`Value::placed`] gives it.
    Placed(ThingId),
    /// What an engine says of a thing, as of its last step.
    Reading(ReadingId),
    /// The same of `self`: the thing that a force acts on, or the member of a crowd.
    Own(Reading),
    /// What a probe has seen.
    Probe(ProbeId),
    /// The record of an element's results; with no element, of `total`.
    Results(Option<Arc<Expr>>),
    /// Within a replication, `formula`; among the means of several, the report's mean.
    Report {
        report: ReportId,
        formula: Arc<Expr>,
    },
}

#[derive(Clone, Copy, Debug, Serialize)]
pub enum Property {
    Id,
    Created,
    Age,
    Length,
    Width,
    Height,
    Mass,
    Contents,
    Type,
    Is(LoadTypeId),
    Attribute(AttributeId),
}

#[derive(Clone, Debug, Serialize)]
pub enum VarRef {
    One(VarId),
    /// One of a family: `position` gives a place in `among`.
    Chosen {
        among: Arc<[VarId]>,
        position: Arc<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum State {
    Content,
    IsDown,
    IsOpen,
    IsOn,
    IsCovered,
    IsBlocked,
    Free,
    /// Only a scene can read it.
    Progress,
    Count,
    TotalMass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Distribution {
    Uniform,
    Exponential,
    Erlang,
    Normal,
    Triangular,
    Lognormal,
    Gamma,
    Weibull,
    UniformInt,
    Chance,
    /// A list of values, and perhaps a list of weights.
    Choice,
}

impl Distribution {
    /// What is wrong with these numeric parameters, if anything. For `choice`, they are the weights.
    pub fn objection(self, parameters: &[f64]) -> Option<&'static str> {
        use Distribution::*;
        let whole = |x: f64| x.fract() == 0.0 && x.abs() <= 9e15;
        let (sound, objection) = match (self, parameters) {
            _ if parameters.iter().any(|x| !x.is_finite()) => {
                (false, "a distribution needs finite parameters")
            }
            (Uniform, &[min, max]) => (min <= max, "`uniform(min, max)` needs min ≤ max"),
            (Exponential, &[mean]) => (
                mean >= 0.0,
                "`exponential(mean)` needs a mean that is not negative",
            ),
            (Erlang, &[mean, k]) => (
                mean >= 0.0 && k >= 1.0 && whole(k),
                "`erlang(mean, k)` needs a mean that is not negative, and a whole k of 1 or more",
            ),
            (Normal, &[_, sd]) => (
                sd >= 0.0,
                "`normal(mean, sd)` needs an sd that is not negative",
            ),
            (Triangular, &[min, mode, max]) => (
                min <= mode && mode <= max,
                "`triangular(min, mode, max)` needs min ≤ mode ≤ max",
            ),
            (Lognormal, &[mean, sd]) => (
                mean > 0.0 && sd >= 0.0,
                "`lognormal(mean, sd)` needs a mean above 0 and an sd that is not negative",
            ),
            (Gamma, &[mean, sd]) => (
                mean > 0.0 && sd >= 0.0,
                "`gamma(mean, sd)` needs a mean above 0 and an sd that is not negative",
            ),
            (Weibull, &[scale, shape]) => (
                scale > 0.0 && shape > 0.0,
                "`weibull(scale, shape)` needs a scale and a shape above 0",
            ),
            (UniformInt, &[min, max]) => (
                min <= max && whole(min) && whole(max),
                "`uniform_int(min, max)` needs whole numbers with min ≤ max",
            ),
            (Chance, &[p]) => (
                (0.0..=1.0).contains(&p),
                "`chance(p)` needs a p from 0 to 100 %",
            ),
            (Choice, weights) => (
                weights.iter().all(|weight| *weight >= 0.0)
                    && weights.iter().any(|weight| *weight > 0.0),
                "`choice` needs weights that are not negative, and one above 0",
            ),
            _ => (
                false,
                "this distribution has the wrong number of parameters",
            ),
        };
        (!sound).then_some(objection)
    }
}

/// A value that changes with the clock.
#[derive(Clone, Debug, Serialize)]
pub struct Steps {
    /// Rising, not empty, and below `repeat`.
    pub at: Vec<Time>,
    pub values: Vec<Value>,
    pub repeat: Option<Time>,
}

impl Steps {
    /// When its value next differs from what it is at `now`.
    pub fn next_change(&self, now: Time) -> Time {
        let (value, first) = self.at(now);
        let times = std::iter::successors(Some(first), |time| {
            (*time < Time::NEVER).then(|| self.at(*time).1)
        });
        times
            .take(self.at.len())
            .find(|time| *time >= Time::NEVER || self.at(*time).0 != value)
            .unwrap_or(Time::NEVER)
    }

    /// The value at `now`, and when it next changes. Before the first step it is the first value or, where the steps
    /// repeat, the last.
    pub fn at(&self, now: Time) -> (&Value, Time) {
        let within = self.repeat.map_or(now, |repeat| Time(now.0 % repeat.0));
        let passed = self.at.partition_point(|at| *at <= within);
        let before_first = if self.repeat.is_some() {
            self.at.len() - 1
        } else {
            0
        };
        let next = self
            .at
            .get(passed)
            .copied()
            .or(self.repeat.map(|repeat| repeat + self.at[0]));
        (
            &self.values[passed.checked_sub(1).unwrap_or(before_first)],
            next.map_or(Time::NEVER, |at| now - within + at),
        )
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Index {
    /// What the keys are called, for the message when nothing matches.
    pub key_names: Vec<String>,
    #[serde(with = "indexmap::map::serde_seq")]
    pub rows: IndexMap<Vec<Value>, Value, foldhash::fast::RandomState>,
}

impl Value {
    pub fn element(&self) -> Option<ElementId> {
        match *self {
            Value::Element(element) => Some(element),
            _ => None,
        }
    }
}
