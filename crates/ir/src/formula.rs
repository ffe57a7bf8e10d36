//! Compiled formulas, as expression trees. Types and dimensions have been checked, and the model's
//! functions inlined.

use std::sync::Arc;

use diorama_base::source::Span;
use indexmap::IndexMap;
use serde::Serialize;

use crate::{
    AttributeId, Distribution, Function, LoadTypeId, LocalId, Operator, ProbeId, Reading,
    ReadingId, ReportId, ThingId, Time, TripTimer, Value, VarId,
};

/// An expression, with the span that its errors point at.
///
/// A *watched* formula is evaluated again whenever what it reads changes. It holds no
/// [`Expr::Draw`], and reads the clock only through [`Expr::Steps`] and [`Expr::Elapsed`].
#[derive(Clone, Debug, Serialize)]
pub struct Formula {
    pub node: Arc<Expr>,
    pub span: Span,
}

impl Formula {
    /// Its value, if it is a constant.
    pub fn constant(&self) -> Option<&Value> {
        match &*self.node {
            Expr::Constant(value) => Some(value),
            _ => None,
        }
    }
}

/// A node of an expression tree.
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
    /// A branch. `and` and `or` are compiled to this too.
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
    /// A field of a record, or of each record in a list.
    Field {
        of: Arc<Expr>,
        name: Arc<str>,
    },
    /// A list comprehension: `[body for local in over if filter]`.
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
    /// A random draw. The parameters are in the order that the manual lists them.
    Draw {
        distribution: Distribution,
        parameters: Vec<Arc<Expr>>,
        span: Span,
    },
    /// The time of a fleet's trip between two nodes, or points of the world.
    TripTime {
        fleet: Arc<TripTimer>,
        ends: [Arc<Expr>; 2],
        span: Span,
    },
    /// The count of one key in a rack's `stock` or `coming`, which `counts` gives.
    OfKey {
        counts: Arc<Expr>,
        key: Arc<Expr>,
    },
    Now,
    /// A comparison with the clock that knows when it will next change: `now <operator> limit`, or
    /// with `since`, `now - since <operator> limit`.
    Elapsed {
        since: Option<Arc<Expr>>,
        operator: Operator,
        limit: Arc<Expr>,
    },
    Steps(Arc<Steps>),
    /// The load that the formula is evaluated for.
    Load,
    OfLoad {
        load: Arc<Expr>,
        property: Property,
        span: Span,
    },
    /// The server's last setup key, or the sender of a vehicle's last job.
    Previous,
    /// The number of the server at hand, or of the vehicle or unit that a breakdown stops.
    Server,
    Var(VarRef),
    /// The current state of an element.
    Live {
        element: Arc<Expr>,
        state: State,
    },
    /// A thing as [`Value::placed`] gives it.
    Placed(ThingId),
    /// What an engine says of a thing, as of its last step.
    Reading(ReadingId),
    /// A reading of `self`: the thing that a force acts on, or the member of a crowd.
    Own(Reading),
    /// What a probe has seen.
    Probe(ProbeId),
    /// The record of an element's results; with no element, of `total`.
    Results(Option<Arc<Expr>>),
    /// A report's value: within a replication, `formula`; among the means of several, the report's
    /// mean.
    Report {
        report: ReportId,
        formula: Arc<Expr>,
    },
}

/// What a formula can read of a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Property {
    Id,
    Created,
    Age,
    Length,
    Width,
    Height,
    Mass,
    /// The list of the loads that it carries.
    Contents,
    Type,
    /// Whether it is of this type.
    Is(LoadTypeId),
    Attribute(AttributeId),
}

/// The `var` that a formula reads or a rule sets.
#[derive(Clone, Debug, Serialize)]
pub enum VarRef {
    One(VarId),
    /// One of a family, chosen at run time: `position` gives an index into `among`.
    Chosen {
        among: Arc<[VarId]>,
        position: Arc<Expr>,
    },
}

/// What a formula can read of an element during the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum State {
    /// The number of loads in it.
    Content,
    IsDown,
    IsOpen,
    IsOn,
    IsCovered,
    IsBlocked,
    /// The number of free units of a resource, or of free vehicles or slots.
    Free,
    /// The number of places that it keeps for loads that are to come.
    Reserved,
    /// For each key, how many loads of a rack have not called a vehicle: see [`Expr::OfKey`].
    Stock,
    /// The same for the loads that have a slot, and have yet to enter.
    Coming,
    /// How far a station is with its work. Only a scene can read it.
    Progress,
    /// The list of the states of charge of a fleet's vehicles. The same holds for it.
    Charge,
    /// The number of bodies that an inlet or outlet has handled.
    Count,
    /// The mass of those bodies.
    TotalMass,
}

impl State {
    /// Whether it changes between the events of the flow.
    pub fn is_continuous(self) -> bool {
        matches!(self, State::Progress | State::Charge)
    }
}

/// A step function of the clock.
#[derive(Clone, Debug, Serialize)]
pub struct Steps {
    /// The time at which each value starts. They are rising, not empty, and below `repeat`.
    pub at: Vec<Time>,
    pub values: Vec<Value>,
    /// The period after which the steps start again.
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

    /// The value at `now`, and the time of the next step. Before the first step it is the first
    /// value or, where the steps repeat, the last.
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
        let current = passed.checked_sub(1).unwrap_or(before_first);
        let next_step = next.map_or(Time::NEVER, |at| now - within + at);
        (&self.values[current], next_step)
    }
}

/// A hash index of the rows of a table or the members of a family, for [`Expr::Lookup`].
#[derive(Clone, Debug, Serialize)]
pub struct Index {
    /// What the keys are called, for the message when nothing matches.
    pub key_names: Vec<String>,
    #[serde(with = "indexmap::map::serde_seq")]
    pub rows: IndexMap<Vec<Value>, Value, foldhash::fast::RandomState>,
}
