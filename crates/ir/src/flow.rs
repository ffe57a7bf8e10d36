//! The elements and routes of a flow model, with the settings of each kind.
//!
//! `None` for a limit or a capacity means unlimited. See [`Formula`] for what *watched* means.

use std::sync::Arc;

use diorama_base::source::Span;
use serde::Serialize;

use crate::{
    AttributeId, Carriage, ElementId, Event, Formula, Kind, Length, LoadTypeId, LocalId, Notation,
    Order, Rack, Rank, Steps, Time, Value, Via, Walk,
};

/// A declared part of the flow model, with the settings that all kinds share.
#[derive(Clone, Debug, Serialize)]
pub struct Element {
    /// The full name, such as `left.press` or `s[3]`.
    pub name: String,
    pub span: Span,
    /// The comment above its declaration.
    pub doc: Option<String>,
    /// Its position in the world, in metres.
    pub at: Option<[f64; 3]>,
    /// Whether `at` is only that of the template around it, which its neighbours there may have
    /// too.
    pub borrows_at: bool,
    /// Its angles about the fixed X, Y, then Z. `None` if neither it nor a template around it says.
    pub turn: Option<[f64; 3]>,
    pub color: Option<String>,
    pub dispatch: Dispatch,
    pub kind: Kind,
}

/// How a load picks among open routes that have no weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Dispatch {
    /// The first that can take it.
    First,
    /// Each strictly in turn.
    RoundRobin,
    /// The one on shift with the fewest loads per server.
    Shortest,
}

/// An element that creates loads.
#[derive(Clone, Debug, Serialize)]
pub struct Source {
    pub timing: Timing,
    /// The formula for the type of each load.
    pub load: Formula,
    /// The number of loads per arrival. With none, it is 1.
    pub batch: Option<Formula>,
    /// The attributes of its `with`, in written order. They override the type's own.
    pub attributes: Vec<(AttributeId, Formula)>,
    /// The number of loads that it creates in all.
    pub limit: Option<u64>,
    pub shift: Option<ElementId>,
    pub when_blocked: WhenBlocked,
}

impl Source {
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let timing = match &self.timing {
            Timing::Every { gap: formula, .. } | Timing::Rate(formula) => Some(formula),
            Timing::On { when, .. } => when.as_ref(),
            Timing::Saturated | Timing::Arrivals(_) => None,
        };
        let attributes = self.attributes.iter().map(|(_, formula)| formula);
        attributes
            .chain([&self.load])
            .chain(&self.batch)
            .chain(timing)
    }
}

/// When a source creates loads.
#[derive(Clone, Debug, Serialize)]
pub enum Timing {
    /// Whenever one can leave.
    Saturated,
    /// After each interarrival time `gap`, starting at `first`.
    Every {
        gap: Formula,
        first: Time,
        /// The mean of `gap`, if that reads `steps`.
        stepped: Option<SteppedMean>,
    },
    /// As a Poisson process with this rate per second. The formula reads nothing but `steps`.
    Rate(Formula),
    /// At the times in a table.
    Arrivals(Arrivals),
    /// At each event for which `when` holds.
    On {
        event: Event,
        when: Option<Formula>,
        /// The name under which the source's formulas read the load of the event.
        cause: LocalId,
    },
}

/// The mean of an interarrival time that changes with the clock, through `steps`.
#[derive(Clone, Debug, Serialize)]
pub struct SteppedMean {
    /// The mean gap, or what is in proportion to it. It draws nothing.
    pub mean: Formula,
    /// The `steps` that the mean reads.
    pub steps: Vec<Arc<Steps>>,
}

/// A table of arrivals, as columns of equal length, sorted by time.
#[derive(Clone, Debug, Serialize)]
pub struct Arrivals {
    pub times: Vec<Time>,
    /// The type of each load. With none, the source's `load` gives it.
    pub types: Option<Vec<LoadTypeId>>,
    /// Attributes that are set before the type's own are drawn. A [`Value::Missing`] leaves that
    /// one to be drawn.
    pub attributes: Vec<(AttributeId, Vec<Value>)>,
}

/// What a source does when a load cannot leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum WhenBlocked {
    /// Loads keep arriving, and form a backlog.
    Queue,
    /// It holds one load, and starts the next gap when that has left.
    Wait,
    /// The load is lost (balking).
    Drop,
}

/// An element in which loads wait.
#[derive(Clone, Debug, Serialize)]
pub struct Buffer {
    pub capacity: Option<u32>,
    pub order: Order,
    /// The least time that a load stays.
    pub dwell: Option<Formula>,
    /// The time after which a waiting load is dropped (reneging).
    pub patience: Option<Formula>,
    /// The number of loads in it at the start.
    pub initial: u32,
    /// The formula for the type of the initial loads.
    pub load: Formula,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rack: Option<Box<Rack>>,
}

/// A conveyor.
#[derive(Clone, Debug, Serialize)]
pub struct Belt {
    /// The points of its path, in the world. A closed curve repeats its first point.
    pub path: Option<Vec<[f64; 3]>>,
    pub length: Length,
    /// Its watched speed, which is at most [`Belt::TOP_SPEED`]. A constant is above 0.
    pub speed: Formula,
    pub spacing: Spacing,
    /// Whether loads close up when the first cannot leave. If not, the belt stops as a whole.
    pub accumulating: bool,
    /// Whether a load runs on head first from the belt before, and is not set down whole.
    pub inline: bool,
    /// A watched condition. The belt moves only while it holds.
    pub running: Option<Formula>,
    /// Whether it is a loop.
    pub closed: bool,
    /// The number of fixed trays on a loop. Its spacing is then a pitch of that share of its length.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cells: Option<u32>,
    pub shift: Option<ElementId>,
    pub width: Option<f64>,
}

impl Belt {
    /// The highest speed of a belt, in metres per second.
    pub const TOP_SPEED: f64 = 1000.0;
    /// The most cells of a belt.
    pub const MAX_CELLS: u32 = 100_000;
}

/// How close the loads on a belt may come.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Spacing {
    /// The free length between two loads.
    Gap(Length),
    /// The length from the head of one load to the head of the next.
    Pitch(Length),
}

/// An element that lets loads through only while it is open, and holds none itself.
#[derive(Clone, Debug, Serialize)]
pub enum Gate {
    /// It opens and closes in turn. `open + closed` is above 0, and `offset` is below that sum.
    Cycle {
        open: Time,
        closed: Time,
        offset: Time,
    },
    /// It is open while a watched condition holds.
    When(Formula),
}

/// A photo-eye beside a belt.
#[derive(Clone, Debug, Serialize)]
pub struct Sensor {
    pub belt: ElementId,
    /// Its distance from the start of the belt.
    pub distance: Length,
    /// How long it must be covered to count as blocked.
    pub delay: Time,
    /// How long it must be uncovered to count as clear again.
    pub clear_delay: Time,
}

/// A pool of like units, such as operators or tools, that work seizes and releases.
#[derive(Clone, Debug, Serialize)]
pub struct Resource {
    /// The number of units. The formula reads nothing but `steps`.
    pub count: Formula,
    /// The most that it gives.
    pub most: u32,
    pub shift: Option<ElementId>,
    pub walk: Option<Walk>,
}

/// A repeating calendar of working hours.
#[derive(Clone, Debug, Serialize)]
pub struct Shift {
    /// The start and end of each working period. They are sorted, not empty, not touching and
    /// within `repeat`; a night shift comes as two.
    pub hours: Vec<(Time, Time)>,
    pub repeat: Time,
    pub ending: ShiftEnd,
}

/// What happens to the work in hand when a shift ends, or a stop is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ShiftEnd {
    /// It stops, and resumes later.
    Pause,
    /// It is finished first.
    Finish,
}

/// The failures and repairs of some elements.
#[derive(Clone, Debug, Serialize)]
pub struct Breakdown {
    /// The stations, belts, vehicles and resources that fail, each named once.
    pub of: Vec<ElementId>,
    pub cause: StopCause,
    /// The time or the count to the first stop. With [`StopCause::On`], the event is an
    /// [`Event::Every`].
    pub first: Option<Formula>,
    /// With [`ShiftEnd::Finish`], all that fail are stations and resources.
    pub ending: ShiftEnd,
    /// The time to repair (its mean is the MTTR).
    pub repair: Formula,
    /// The resources that a repair needs, in the form of [`Station::needs`](crate::Station::needs).
    pub by: Option<Formula>,
    /// The rank of its requests for resources.
    pub priority: Option<Rank>,
    /// Whether those take units from worse ones.
    pub preempts: bool,
    /// How often each element may fail.
    pub limit: Option<u64>,
}

impl Breakdown {
    /// What counts towards its next stop, unless an event brings that on.
    pub fn clock(&self) -> Option<Clock> {
        match self.cause {
            StopCause::After { clock, .. } => Some(clock),
            StopCause::On(_) => None,
        }
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let cause = match &self.cause {
            StopCause::After { after, wear, .. } => [Some(after), wear.as_ref()],
            StopCause::On(_) => [None, None],
        };
        let priority = self.priority.iter().flat_map(|rank| &rank.keys);
        let others = [self.first.as_ref(), Some(&self.repair), self.by.as_ref()];
        cause.into_iter().chain(others).flatten().chain(priority)
    }
}

/// What brings on the stops of a breakdown.
#[derive(Clone, Debug, Serialize)]
pub enum StopCause {
    After {
        /// The time between failures (its mean is the MTBF), or a count with [`Clock::Loads`].
        after: Formula,
        clock: Clock,
        /// What one load counts on that clock. With none, it is 1.
        wear: Option<Formula>,
    },
    /// Each such event.
    On(Event),
}

/// What counts towards the next failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Clock {
    /// Working time.
    Busy,
    /// All time.
    Time,
    /// The number of loads.
    Loads,
}

/// A statistic of a value that is observed at each event.
#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    pub on: Event,
    pub value: Formula,
    pub notation: Notation,
    /// The condition under which an event counts.
    pub when: Option<Formula>,
    /// The group that the value also counts in.
    pub by: Option<Formula>,
}

/// A connection along which loads move from one element to the next.
#[derive(Clone, Debug, Serialize)]
pub struct Route {
    pub from: ElementId,
    pub to: ElementId,
    pub span: Span,
    /// A watched condition. The route is open only while it holds.
    pub when: Option<Formula>,
    /// Whether it is open only when no other route is.
    pub otherwise: bool,
    /// Its weight in a random choice among the open routes.
    pub weight: Option<Formula>,
    /// Its rank where routes merge. The lowest goes first.
    pub priority: f64,
    /// Whether it takes the loads that the sender would drop.
    pub dropped: bool,
    /// The number of loads that a combiner takes from it for each start; with none, 1. It reads the
    /// carrier, or on the first route the load that becomes it.
    pub count: Option<Formula>,
    /// Where the route leaves a sorter. With none, at its end.
    pub leaves_at: Option<Length>,
    /// Where the route sets a load's tail on a sorter. With none, at its start.
    pub joins_at: Option<Length>,
    /// The fleets that carry its loads. There is none on a route that is `dropped`, leaves a
    /// closed belt or has `leaves_at`.
    pub carriage: Option<Box<Carriage>>,
    /// The resources that a load must have before it moves, and then holds. There are none on a
    /// route that is `dropped`, leaves a gate or a closed belt, or has `leaves_at`.
    pub take: Option<Box<Take>>,
    /// The resources that a load gives back as it moves, in the form of [`Take::needs`].
    pub give: Option<Box<Formula>>,
}

impl Route {
    /// The fleets that carry its loads.
    pub fn fleets(&self) -> &[ElementId] {
        self.carriage.as_ref().map_or(&[], |carriage| &carriage.by)
    }

    /// The stops and passes on the way of its loads.
    pub fn via(&self) -> Option<&Via> {
        self.carriage.as_ref()?.via.as_ref()
    }

    /// The formulas that are evaluated as a load calls a vehicle.
    pub fn call_formulas(&self) -> impl Iterator<Item = &Formula> {
        self.carriage
            .iter()
            .flat_map(|carriage| carriage.formulas())
    }

    /// The formulas of its `take` and its `give`.
    pub fn holding_formulas(&self) -> impl Iterator<Item = &Formula> {
        let take = self.take.iter().flat_map(|take| {
            let priority = take.priority.iter().flat_map(|rank| &rank.keys);
            priority.chain([&take.needs])
        });
        take.chain(self.give.as_deref())
    }
}

/// A load's request for resources that it is to hold.
#[derive(Clone, Debug, Serialize)]
pub struct Take {
    /// The resources, in the form of [`Station::needs`](crate::Station::needs).
    pub needs: Formula,
    pub priority: Option<Rank>,
}
