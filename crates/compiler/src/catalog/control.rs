//! The fields of gates and tallies.

use diorama_base::units::Dimension;

use super::field::TIME_SPAN;
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Timing::*};

fields! { GATE:
    /// How long it is open in each cycle.
    OPEN "open": TIME_SPAN, Fixed, Nothing, "10 s";
    /// How long it is closed in each cycle.
    CLOSED "closed": TIME_SPAN, Fixed, Nothing, "20 s";
    /// A time at which it opens.
    OFFSET "offset": Accepts::Quantity(Dimension::TIME, Any), Fixed, Number(0.0), "5 s";
    /// It is open while this holds.
    WHEN "when": Accepts::Bool, Watched, Nothing, "inside < 5";
}

fields! { TALLY:
    /// The event at which it takes a value.
    ON "on": Accepts::Event, Fixed, Required, "shipped.enter";
    /// The value to take.
    VALUE "value": Accepts::Amount, EachEvent, Number(1.0), "load.age";
    /// It takes a value only if this holds.
    ONLY_WHEN "when": Accepts::Bool, EachEvent, Nothing, "load is Rush";
    /// The group that the value also counts in.
    BY "by": Accepts::Key, EachEvent, Nothing, "load.part";
}
