//! Variables, events, and the rules that react to events.

use diorama_base::source::Span;
use serde::Serialize;

use crate::{AttributeId, ElementId, Formula, LocalId, ThingId, Time, Value, VarRef};

/// A `var`: a value that rules change during the run.
#[derive(Clone, Debug, Serialize)]
pub struct Var {
    pub name: String,
    pub initial: Value,
}

/// A rule: the statements that run whenever an event happens.
#[derive(Clone, Debug, Serialize)]
pub struct Rule {
    pub event: Event,
    /// The event with full names, such as `left.press.finish` or `every(10 min)`. It keys the
    /// rule's draws.
    pub name: String,
    pub span: Span,
    pub body: Vec<Statement>,
}

/// Something that a rule, a tally or a source reacts to.
#[derive(Clone, Debug, Serialize)]
pub enum Event {
    /// An event of one element.
    Of(ElementId, EventKind),
    /// One instant.
    At(Time),
    /// A period, which is above 0.
    Every(Time),
    /// A watched condition coming true.
    When(Formula),
    /// A step of a crowd. Only a rule has it, which the crowd runs for each member; its attributes
    /// are those of the crowd.
    Step(ThingId),
    /// Each of several events, none of which is itself a list. Only a source or a tally has it.
    Any(Vec<Event>),
}

impl Event {
    /// Whether `server` has a meaning at it.
    pub fn has_server(&self) -> bool {
        use EventKind::*;
        match self {
            Event::Of(_, kind) => matches!(kind, Start | Finish | Preempt | Fail | Repaired),
            Event::Any(events) => events.iter().all(Event::has_server),
            Event::At(_) | Event::Every(_) | Event::When(_) | Event::Step(_) => false,
        }
    }
}

/// What happens at an element, such as the `finish` of `press.finish`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum EventKind {
    Enter,
    Leave,
    Drop,
    Start,
    Finish,
    Preempt,
    Stop,
    Cover,
    Uncover,
    Block,
    Clear,
    Fail,
    Repaired,
}

/// One statement in the body of a rule.
#[derive(Clone, Debug, Serialize)]
pub enum Statement {
    Let(LocalId, Formula),
    SetVar(VarRef, Formula),
    SetAttribute(AttributeId, Formula),
    If {
        condition: Formula,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
}
