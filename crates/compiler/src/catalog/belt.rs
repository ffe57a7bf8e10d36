//! The fields of belts and their sensors.

use super::field::{self, DISTANCE as ALONG, SIZE, TIME_SPAN};
use super::{Absent::*, Accepts, FieldSpec, Kind, Kinds, Timing::*};

fields! { FIELDS:
    /// From its start to its end.
    LENGTH "length": SIZE, Fixed, Nothing, "12 m";
    /// The curve or the points that it runs along, in place of `length`. Its `at` and `turn` move them.
    PATH "path": Accepts::Points, Fixed, Nothing, "[(0, 0), (8, 0), (8, 4)] m";
    /// How fast it runs. A formula is looked at again whenever something that it reads changes.
    SPEED "speed": field::SPEED, Watched, Required, "0.5 m/s";
    /// The least room between two loads.
    GAP "gap": ALONG, Fixed, Number(0.0), "10 cm";
    /// A fixed zone length, in place of load length and gap.
    PITCH "pitch": SIZE, Fixed, Nothing, "1 m";
    /// Whether the other loads close up when the first cannot leave. If not, the belt stops as a whole.
    ACCUMULATING "accumulating": Accepts::Bool, Fixed, Bool(true), "false";
    /// A load is set down with its tail at the start, or runs on head first from the belt before.
    ENTRY "entry": Accepts::Choice(&["placed", "inline"]), Fixed, Text("placed"), "\"inline\"";
    /// It moves only while this holds.
    RUNNING "running": Accepts::Bool, Watched, Bool(true), "not full.is_blocked";
    /// Whether it is a loop.
    CLOSED "closed": Accepts::Bool, Fixed, Bool(false), "true";
    /// Whether a loop has a fixed tray for each `pitch`, as a tilt-tray or cross-belt sorter does. A load gets on only as
    /// a free one passes.
    CELLS "cells": Accepts::Bool, Fixed, Bool(false), "true";
    /// How wide it is drawn.
    WIDTH "width": SIZE, Fixed, Nothing, "60 cm";
}

fields! { SENSOR:
    /// The belt that it watches.
    BELT "belt": Accepts::Element(Kinds::only(Kind::Belt)), Fixed, Required, "infeed";
    /// How far it stands from the belt's start.
    DISTANCE "distance": ALONG, Fixed, Required, "5 m";
    /// It is blocked once it has been covered for this long.
    DELAY "delay": TIME_SPAN, Fixed, Number(0.0), "3 s";
    /// It stays blocked until it has been uncovered for this long.
    CLEAR_DELAY "clear_delay": TIME_SPAN, Fixed, Number(0.0), "1 s";
}
