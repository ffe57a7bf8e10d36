//! The elements, routes and rules of a flow model. `None` for a limit or capacity means unlimited.

use std::sync::Arc;

use diorama_base::source::Span;
use diorama_geometry::Shape;
use serde::Serialize;

use super::{
    AttributeId, Carriage, ElementId, Formula, Kind, Length, LoadTypeId, LocalId, Notation, Steps,
    Time, Value, VarRef, Walk,
};

#[derive(Clone, Debug, Serialize)]
pub struct LoadType {
    pub name: String,
    pub length: Length,
    pub width: f64,
    pub height: f64,
    pub mass: f64,
    pub color: Option<String>,
    /// Centred on the middle of the load's box. With none, that box.
    pub shape: Option<Arc<Shape>>,
    /// Drawn in this order when a load is created.
    pub attributes: Vec<(AttributeId, Formula)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Element {
    /// The full name, such as `left.press` or `s[3]`.
    pub name: String,
    pub span: Span,
    pub doc: Option<String>,
    pub at: Option<[f64; 3]>,
    /// Whether `at` is only that of the template around it, which its neighbours there may have too.
    pub borrows_at: bool,
    /// About the fixed X, Y, then Z. `None` if neither it nor a template around it says.
    pub turn: Option<[f64; 3]>,
    pub color: Option<String>,
    pub dispatch: Dispatch,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Dispatch {
    First,
    RoundRobin,
    Shortest,
}

#[derive(Clone, Debug, Serialize)]
pub struct Source {
    pub timing: Timing,
    /// Gives a load type.
    pub load: Formula,
    /// With none, one load at a time.
    pub batch: Option<Formula>,
    /// Its `with`, in written order. They take the place of the type's own.
    pub attributes: Vec<(AttributeId, Formula)>,
    pub limit: Option<u64>,
    pub shift: Option<ElementId>,
    pub when_blocked: WhenBlocked,
}

/// One step in giving a new load its attributes.
#[derive(Clone, Copy)]
pub struct AttributeDraw<'m> {
    pub attribute: AttributeId,
    pub formula: &'m Formula,
    /// Whether it is the source's formula, and not the type's.
    pub is_of_source: bool,
}

impl LoadType {
    /// The steps for a load that a source with these attributes makes. Each attribute comes after those that it reads.
    /// Where that leads back to one of the source's, the type's own value is drawn first, and read.
    pub fn draws<'m>(&'m self, of_source: &'m [(AttributeId, Formula)]) -> Vec<AttributeDraw<'m>> {
        let formulas = |all: &'m [(AttributeId, Formula)], is_of_source| {
            all.iter().map(move |(attribute, formula)| AttributeDraw {
                attribute: *attribute,
                formula,
                is_of_source,
            })
        };
        if of_source.is_empty() {
            return formulas(&self.attributes, false).collect();
        }
        let mut order = DrawOrder {
            unvisited: Vec::new(),
            done: Vec::new(),
        };
        order
            .unvisited
            .extend(formulas(of_source, true).chain(formulas(&self.attributes, false)));
        for (attribute, _) in self.attributes.iter().chain(of_source) {
            order.visit(*attribute);
        }
        order.done
    }
}

/// A depth-first topological sort.
struct DrawOrder<'m> {
    /// The source's come first.
    unvisited: Vec<AttributeDraw<'m>>,
    done: Vec<AttributeDraw<'m>>,
}

impl DrawOrder<'_> {
    fn visit(&mut self, attribute: AttributeId) {
        let is_wanted = |draw: &AttributeDraw| draw.attribute == attribute;
        let Some(place) = self.unvisited.iter().position(is_wanted) else {
            return;
        };
        if self.done.iter().any(is_wanted) {
            return;
        }
        let draw = self.unvisited.remove(place);
        for read in draw.formula.node.attributes_read() {
            self.visit(read);
        }
        self.done.push(draw);
    }
}

#[derive(Clone, Debug, Serialize)]
pub enum Timing {
    Saturated,
    Every {
        gap: Formula,
        first: Time,
        /// If `gap` reads `steps`.
        stepped: Option<SteppedMean>,
    },
    /// Poisson arrivals per second. The formula reads nothing but `steps`.
    Rate(Formula),
    Arrivals(Arrivals),
    On {
        event: Event,
        when: Option<Formula>,
        /// Under this name the source's formulas read the load of the event.
        cause: LocalId,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct SteppedMean {
    /// The mean gap, or what is in proportion to it. It draws nothing.
    pub mean: Formula,
    pub steps: Vec<Arc<Steps>>,
}

/// Columns of equal length, sorted by time.
#[derive(Clone, Debug, Serialize)]
pub struct Arrivals {
    pub times: Vec<Time>,
    /// With none, the source's `load` gives the type.
    pub types: Option<Vec<LoadTypeId>>,
    /// Set before the type's own attributes are drawn; a [`Value::Missing`] leaves that one to be drawn.
    pub attributes: Vec<(AttributeId, Vec<Value>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum WhenBlocked {
    Queue,
    Wait,
    Drop,
}

/// Which waiting load goes next. A formula gives a number: the lowest goes first.
#[derive(Clone, Debug, Serialize)]
pub enum Order {
    Fifo,
    Lifo,
    OnEntry(Formula),
    Pick(Formula),
}

impl Order {
    /// The formula that ranks a load, unless the order of arrival decides.
    pub fn rank(&self) -> Option<&Formula> {
        match self {
            Order::Fifo | Order::Lifo => None,
            Order::OnEntry(rank) | Order::Pick(rank) => Some(rank),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Buffer {
    pub capacity: Option<u32>,
    pub order: Order,
    pub dwell: Option<Formula>,
    pub patience: Option<Formula>,
    pub initial: u32,
    /// Gives the type of the initial loads.
    pub load: Formula,
}

#[derive(Clone, Debug, Serialize)]
pub struct Station {
    pub role: Role,
    pub time: Formula,
    pub servers: u32,
    pub queue: Option<u32>,
    pub order: Order,
    pub shift: Option<ElementId>,
    pub setup: Option<Formula>,
    /// With none, the key is the load's type.
    pub setup_key: Option<Formula>,
    pub initial_key: Option<Value>,
    pub batch: u32,
    pub batch_key: Option<Formula>,
    pub max_wait: Option<Time>,
    /// Gives a resource, a [`Value::Any`], or a list of those that are all needed at once.
    pub needs: Option<Formula>,
    pub setup_needs: Option<Formula>,
    pub attended: Option<Formula>,
    pub priority: Option<Formula>,
    pub holder: Option<super::Holder>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Role {
    Plain,
    Combiner { matching: Option<Formula> },
    Separator { copies: Option<Formula> },
}

#[derive(Clone, Debug, Serialize)]
pub struct Belt {
    /// In the world. A closed curve repeats its first point.
    pub path: Option<Vec<[f64; 3]>>,
    pub length: Length,
    /// Watched. At most [`Belt::TOP_SPEED`]; a constant is above 0.
    pub speed: Formula,
    pub spacing: Spacing,
    pub accumulating: bool,
    pub inline: bool,
    /// Watched.
    pub running: Option<Formula>,
    pub closed: bool,
    pub shift: Option<ElementId>,
    pub width: Option<f64>,
}

impl Belt {
    /// In metres per second.
    pub const TOP_SPEED: f64 = 1000.0;
}

#[derive(Clone, Copy, Debug, Serialize)]
pub enum Spacing {
    Gap(Length),
    Pitch(Length),
}

#[derive(Clone, Debug, Serialize)]
pub enum Gate {
    /// `open + closed` is above 0, and `offset` is below that sum.
    Cycle {
        open: Time,
        closed: Time,
        offset: Time,
    },
    /// Watched.
    When(Formula),
}

#[derive(Clone, Debug, Serialize)]
pub struct Sensor {
    pub belt: ElementId,
    pub distance: Length,
    pub delay: Time,
    pub clear_delay: Time,
}

#[derive(Clone, Debug, Serialize)]
pub struct Resource {
    /// Reads nothing but `steps`.
    pub count: Formula,
    pub shift: Option<ElementId>,
    pub walk: Option<Walk>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Shift {
    /// From, up to. Sorted, not empty, not touching and within `repeat`; a night shift comes as two.
    pub hours: Vec<(Time, Time)>,
    pub repeat: Time,
    pub ending: ShiftEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ShiftEnd {
    Pause,
    Finish,
}

#[derive(Clone, Debug, Serialize)]
pub struct Breakdown {
    /// Stations, belts and vehicles, each once.
    pub of: Vec<ElementId>,
    /// A time, or a number of loads with [`Clock::Loads`].
    pub after: Formula,
    pub repair: Formula,
    pub clock: Clock,
    /// Gives what a station's `needs` does.
    pub by: Option<Formula>,
    pub priority: Option<Formula>,
    pub limit: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Clock {
    Busy,
    Time,
    Loads,
}

#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    pub on: Event,
    pub value: Formula,
    pub notation: Notation,
    pub when: Option<Formula>,
    pub by: Option<Formula>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Route {
    pub from: ElementId,
    pub to: ElementId,
    pub span: Span,
    /// Watched.
    pub when: Option<Formula>,
    pub otherwise: bool,
    pub weight: Option<Formula>,
    pub priority: f64,
    pub dropped: bool,
    /// Into a combiner; with none, 1. It reads the carrier, or on the first route the load that becomes it.
    pub count: Option<Formula>,
    /// Where the route leaves a sorter. With none, at its end.
    pub leaves_at: Option<Length>,
    /// Where the route sets a load's tail on a sorter. With none, at its start.
    pub joins_at: Option<Length>,
    /// Not on a route that is `dropped` or leaves a closed belt, nor with `leaves_at`.
    pub carriage: Option<Carriage>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Var {
    pub name: String,
    pub initial: Value,
}

#[derive(Clone, Debug, Serialize)]
pub struct Rule {
    pub event: Event,
    /// The event with full names, such as `left.press.finish` or `every(10 min)`. It keys the rule's draws.
    pub name: String,
    pub span: Span,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Event {
    Of(ElementId, EventKind),
    At(Time),
    /// Above 0.
    Every(Time),
    /// Watched.
    When(Formula),
    /// Of a crowd. Only for a rule, which the crowd runs for each member; its attributes are those of the crowd.
    Step(super::ThingId),
    /// Each of these, none of which is itself a list. Only for a source or a tally.
    Any(Vec<Event>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum EventKind {
    Enter,
    Leave,
    Drop,
    Start,
    Finish,
    Cover,
    Uncover,
    Block,
    Clear,
    Fail,
    Repaired,
}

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
