//! The fields of resources, shifts and breakdowns.

use diorama_base::units::Dimension;

use super::field::{self, NODE, PERIOD, TIME_SPAN, UNLIMITED};
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Kinds, Timing::*};

fields! { RESOURCE:
    /// How many units there are. It may change through `steps`; a busy unit finishes first.
    COUNT "count": Accepts::Count(NotNegative), Stepped, Number(1.0), "2";
    /// How fast its units walk the paths to their work.
    SPEED "speed": field::SPEED, Fixed, Nothing, "1.2 m/s";
    /// The node from which they set out.
    HOME "home": NODE, Fixed, Nothing, "office";
}

fields! { SHIFT:
    /// When it is on. `22 h..6 h` runs over midnight.
    HOURS "hours": Accepts::Hours, Fixed, Required, "[6 h..14 h]";
    /// After how long the hours come round again.
    REPEAT "repeat": PERIOD, Fixed, Number(86_400.0), "1 week";
    /// At its end, work stops and later resumes, or work in hand is finished.
    ENDING "ending": Accepts::Choice(&["pause", "finish"]), Fixed, Text("pause"), "\"finish\"";
}

fields! { BREAKDOWN:
    /// What fails. Every server, vehicle or unit of a resource fails on its own.
    OF "of": Accepts::Elements(Kinds::FAILING), Fixed, Required, "press";
    /// The time, or the number of loads, from the end of a repair to the next failure. Its mean is the MTBF.
    AFTER "after": Accepts::TimeToFailure, EachStop, Nothing, "exponential(2 h)";
    /// The event at which it stops, in place of `after`: planned maintenance. One that comes during a stop is passed over.
    ON "on": Accepts::Event, Fixed, Nothing, "every(12 h)";
    /// The time, or the number of loads, to the first stop. It may read `server`, to stagger them.
    FIRST "first": Accepts::TimeToFailure, EachStop, Nothing, "(1 + server) * 2 h";
    /// How long a repair takes. Its mean is the MTTR.
    REPAIR "repair": TIME_SPAN, EachStop, Required, "10 min";
    /// What `after` counts: working time, all time, or loads.
    CLOCK "clock": Accepts::Choice(&["busy", "time", "loads"]), Fixed, Text("busy"), "\"time\"";
    /// What one load counts on the `"loads"` clock, such as its wafers.
    WEAR "wear": Accepts::Quantity(Dimension::NONE, NotNegative), EachJob, Number(1.0), "25";
    /// When a stop is due, work pauses, or each server or unit finishes its work in hand first.
    STOP_ENDING "ending": Accepts::Choice(&["pause", "finish"]), Fixed, Text("pause"), "\"finish\"";
    /// The resource that a repair needs. Waiting for it counts as down.
    BY "by": Accepts::Needs, Fixed, Nothing, "fitter";
    /// Requests for resources are served lowest first. The keys of a list are compared in turn.
    PRIORITY "priority": Accepts::Rank, EachStop, Number(0.0), "-1";
    /// A repair takes its resources from work whose `priority` is worse (pre-emption).
    PREEMPTS "preempts": Accepts::Bool, Fixed, Bool(false), "true";
    /// How often each may fail.
    LIMIT "limit": Accepts::Count(NotNegativeOrUnlimited), Fixed, UNLIMITED, "1";
}
