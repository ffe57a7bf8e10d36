//! What the catalog says about a field.

use diorama_base::units::Dimension;

use super::{Kind, Kinds};

/// The declaration of one field of a kind.
#[derive(Debug, PartialEq)]
pub struct FieldSpec {
    pub name: &'static str,
    pub accepts: Accepts,
    pub timing: Timing,
    pub absent: Absent,
    /// A value as a model would write it.
    pub example: &'static str,
    /// What the manual and hover say of it.
    pub doc: &'static str,
}

/// The values that a field takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accepts {
    /// A quantity of this dimension, within these bounds.
    Quantity(Dimension, Bounds),
    /// A quantity of one of two dimensions that is not negative, or `unlimited`.
    Either([Dimension; 2]),
    /// A quantity within these bounds, or a vector with one for each axis of a crane.
    PerAxis(Dimension, Bounds),
    /// A whole number.
    Count(Bounds),
    Bool,
    /// One of these texts.
    Choice(&'static [&'static str]),
    /// A quantity of any dimension.
    Amount,
    /// An amount or a list of them.
    Amounts,
    /// A time, or `"auto"`.
    Warmup,
    /// An amount to sort by, or a list of them, which may differ in dimension.
    Rank,
    /// `"fifo"`, `"lifo"`, or a rank.
    Order,
    /// `"random"`, or a rank.
    Put,
    /// A whole number above 0, or a range of them.
    BatchSizes,
    /// Something to tell loads apart by: a text, a quantity, a truth value, a load type or an
    /// element.
    Key,
    /// A time, or with `clock: "loads"` a count.
    TimeToFailure,
    /// An element of one of these kinds.
    Element(Kinds),
    /// An element or a list of them.
    Elements(Kinds),
    /// A resource, `any(…)`, or a list of those.
    Needs,
    /// A fleet, or `any(…)` of several.
    Fleets,
    LoadType,
    /// An event or a list of them.
    Event,
    /// A list of times, or a table with a `time` column.
    Arrivals,
    /// A list of intervals of time.
    Hours,
    /// A record of attributes.
    Attributes,
    /// A record with a list of values for each of some params.
    Variations,
    /// A list of records that set params.
    Cases,
    /// A point, or a placed thing that stands for its position.
    Position,
    /// A list of positions, whose length is known before the run.
    Positions,
    /// A desire, or a list of them.
    Desires,
    /// Desires, or a force vector.
    ForceOrDesires,
    /// A curve, or a list of positions.
    Points,
    /// A list of positions, in which a placed thing stands for its own.
    PointsOrThings,
    /// A vector of lengths that is no place.
    Extent,
    /// A vector of this dimension that is neither a place nor a size.
    Vector(Dimension),
    /// A number, or a vector of them.
    Scale,
    Shape,
    /// A thing, an instance of a template, or an element with an `at`.
    Placed,
    /// What this phrase says. The code that lowers the kind checks it.
    Described(&'static str),
    /// An interval of time.
    Interval,
    /// An interval of any dimension.
    Limits,
    /// An angle about Z, or three about X, Y and Z.
    Turn,
    Color,
    /// A path, which counts from the folder of the model.
    File,
}

impl Accepts {
    /// The dimension of the number that the field takes.
    pub fn dimension(self) -> Dimension {
        match self {
            Accepts::Quantity(dimension, _) | Accepts::PerAxis(dimension, _) => dimension,
            Accepts::Warmup => Dimension::TIME,
            Accepts::Turn => Dimension::ANGLE,
            _ => Dimension::NONE,
        }
    }
}

/// The range of numbers that a field takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    Any,
    NotNegative,
    Positive,
    NotNegativeOrUnlimited,
    PositiveOrUnlimited,
}

/// When a field is evaluated, which settles what it may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// Before the run.
    Fixed,
    /// Before the run, or by the clock through `steps`.
    Stepped,
    /// Each time it is needed, with no load at hand.
    EachTime,
    EachLoad,
    /// For each body of an inlet, with its load if it is one.
    EachBody,
    /// For each load, and it may read `server`.
    EachJob,
    /// For each load, and it may read `server` and `previous`.
    EachChange,
    /// For each call and free vehicle. It may read `trip` and `previous`, and cannot draw.
    EachCall,
    /// For each load, and it may read `slot`.
    EachHandling,
    /// At each stop of a tour, with its load. It may read `stop`.
    EachVisit,
    /// The same, and again whenever something that it reads changes.
    WatchedVisit,
    /// For each load and free slot. It may read `slot`, and cannot draw.
    EachSlot,
    /// The same, and it reads nothing but `load` and `slot`.
    LoadAndSlot,
    /// For each server, vehicle or unit that stops, which it may read as `server`.
    EachStop,
    /// At the element's event, with the event's load if it has one.
    EachEvent,
    /// Whenever something that it reads changes, with no load at hand.
    Watched,
    /// For each load, and again whenever something that it reads changes.
    WatchedLoad,
    /// The same on each server, and it may read `server` and `previous`.
    WatchedJob,
    /// Once the run is over, from its results.
    AfterRun,
    /// Once in each replication, at time 0. It may read where things are then.
    AtStart,
    /// At each step of a scene. It may read where things are, and a distribution is drawn once.
    EachStep,
    /// Again and again, by a probe.
    Probed,
}

/// What holds when a field is left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Absent {
    Required,
    /// The feature is off.
    Nothing,
    /// This number, in SI units.
    Number(f64),
    Bool(bool),
    Text(&'static str),
    /// The built-in load type.
    PlainLoad,
}

/// The default `unlimited`.
pub(super) const UNLIMITED: Absent = Absent::Number(f64::INFINITY);
/// A time that is not negative.
pub(super) const TIME_SPAN: Accepts = Accepts::Quantity(Dimension::TIME, Bounds::NotNegative);
/// A time above 0.
pub(super) const PERIOD: Accepts = Accepts::Quantity(Dimension::TIME, Bounds::Positive);
/// A time that is not negative, or `unlimited`.
pub(super) const TIME_OR_UNLIMITED: Accepts =
    Accepts::Quantity(Dimension::TIME, Bounds::NotNegativeOrUnlimited);
/// A length above 0.
pub(super) const SIZE: Accepts = Accepts::Quantity(Dimension::LENGTH, Bounds::Positive);
/// A speed above 0.
pub(super) const SPEED: Accepts = Accepts::Quantity(Dimension::SPEED, Bounds::Positive);
/// A node of the path network.
pub(super) const NODE: Accepts = Accepts::Element(Kinds::only(Kind::Node));
/// A length that is not negative.
pub(super) const DISTANCE: Accepts = Accepts::Quantity(Dimension::LENGTH, Bounds::NotNegative);

/// Fields that many kinds share.
pub mod element {
    use super::{Absent::*, Accepts, FieldSpec, Timing::*};
    use crate::catalog::{Kind, Kinds};

    fields! { PLACEMENT:
        /// Where it stands.
        AT "at": Accepts::Position, Fixed, Nothing, "(4, 2) m";
        /// How it is turned: an angle about Z, or three angles about the fixed X, Y and then Z.
        TURN "turn": Accepts::Turn, Fixed, Number(0.0), "90 deg";
    }

    fields! { LOOKS:
        /// A CSS colour name, or `"#rrggbb"`.
        COLOR "color": Accepts::Color, Fixed, Nothing, "\"orange\"";
    }

    fields! { SENDER:
        /// How a load picks among open routes without weights: the first that can take it, strictly in turn, or the
        /// one on shift with the fewest loads for each server.
        DISPATCH "dispatch": Accepts::Choice(&["first", "round_robin", "shortest"]), Fixed, Text("first"),
            "\"round_robin\"";
    }

    fields! { SHIFT_WORK:
        /// The shift outside which it stands still.
        SHIFT "shift": Accepts::Element(Kinds::only(Kind::Shift)), Fixed, Nothing, "day_shift";
    }

    fields! { QUEUEING:
        /// Which waiting load goes next: `"fifo"`, `"lifo"`, or the lowest of a formula evaluated on entry. The keys of a list are compared in turn.
        ORDER "order": Accepts::Order, EachLoad, Text("fifo"), "load.due";
        /// A formula evaluated over the waiting loads each time one can go. The lowest goes. The keys of a list are compared in turn.
        PICK "pick": Accepts::Rank, EachChange, Nothing, "load.due - now";
    }
}
