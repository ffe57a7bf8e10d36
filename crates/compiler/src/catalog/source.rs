//! The fields of sources.

use diorama_base::units::Dimension;

use super::field::TIME_SPAN;
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Timing::*};

fields! { FIELDS:
    /// The gap between arrivals. When a `steps` in it changes, what is left of the gap is scaled with the mean.
    EVERY "every": super::field::TIME_OR_UNLIMITED, EachTime, Nothing, "exponential(6 s)";
    /// When the first load of `every` comes.
    FIRST "first": TIME_SPAN, Fixed, Number(0.0), "5 s";
    /// The rate of Poisson arrivals. It may change through `steps`.
    RATE "rate": Accepts::Quantity(Dimension::RATE, NotNegative), Stepped, Nothing, "360/h";
    /// A list of times, or a table with a `time` column. A `load` column names the type, and other columns fill
    /// attributes.
    ARRIVALS "arrivals": Accepts::Arrivals, Fixed, Nothing, "[0, 10, 25] s";
    /// The event at which it creates. Its other fields read the load of that event as `cause`.
    ON "on": Accepts::Event, Fixed, Nothing, "shipped.enter";
    /// It creates at its event only if this holds.
    WHEN "when": Accepts::Bool, EachEvent, Nothing, "stock.content < 5";
    /// The type of load that it creates.
    LOAD "load": Accepts::LoadType, EachEvent, PlainLoad, "Carton";
    /// How many loads come at once.
    BATCH "batch": Accepts::Count(NotNegative), EachEvent, Number(1.0), "4";
    /// Attributes of its loads, in place of those of their type or beside them.
    WITH "with": Accepts::Attributes, EachLoad, Nothing, "{ urgent: true }";
    /// How many loads it creates in all.
    LIMIT "limit": Accepts::Count(NotNegativeOrUnlimited), Fixed, super::field::UNLIMITED, "100";
    /// When a load cannot leave: keep arriving and hold the backlog, hold one load and start the next gap when that
    /// has left, or lose it.
    WHEN_BLOCKED "when_blocked": Accepts::Choice(&["queue", "wait", "drop"]), Fixed, Text("queue"), "\"drop\"";
}
