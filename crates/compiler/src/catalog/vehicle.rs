//! The fields of nodes, paths, zones and vehicles.

use diorama_base::units::Dimension;

use super::field::{DISTANCE, PERIOD, SIZE, TIME_SPAN, UNLIMITED};
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Kind, Kinds, Timing::*};

const NODES: Accepts = Accepts::Elements(Kinds::only(Kind::Node));

/// The name and the meaning of each member of `trip`.
pub const TRIP: [(&str, &str); 5] = [
    ("empty", "The length of the vehicle's way to the load."),
    (
        "loaded",
        "The length of the way from the load to where it is set down.",
    ),
    ("wait", "The time since the load has called."),
    ("sender", "The element that the load waits in."),
    ("target", "The element that the load is for."),
];

fields! { NODE_FIELDS:
    /// Where it is.
    NODE_AT "at": Accepts::Position, Fixed, Required, "(4, 2) m";
    /// How many vehicles can stand at it. The others queue before it.
    NODE_CAPACITY "capacity": Accepts::Count(PositiveOrUnlimited), Fixed, UNLIMITED, "1";
}

fields! { PATH_FIELDS:
    /// The nodes that it joins, in order.
    THROUGH "through": NODES, Fixed, Required, "[dock, aisle, store]";
    /// Whether it can be driven only in the order of its nodes.
    ONE_WAY "one_way": Accepts::Bool, Fixed, Bool(false), "true";
    /// The speed limit.
    SPEED_LIMIT "speed": Accepts::Quantity(Dimension::SPEED, PositiveOrUnlimited), Fixed, UNLIMITED, "0.5 m/s";
    /// How many vehicles each stretch holds, both ways together. The others wait at the node before it. A stretch runs
    /// from one junction or stop to the next, and on a one-way path from one node to the next.
    PATH_CAPACITY "capacity": Accepts::Count(PositiveOrUnlimited), Fixed, UNLIMITED, "1";
}

fields! { ZONE_FIELDS:
    /// The nodes and paths that it covers. A path brings its inner nodes, but not its ends.
    ZONE_OF "of": Accepts::Elements(Kinds::only(Kind::Node).and(Kind::Path)), Fixed, Required, "[aisle, dock]";
    /// How many vehicles it holds. The others wait outside.
    ZONE_CAPACITY "capacity": Accepts::Count(Positive), Fixed, Number(1.0), "2";
}

fields! { FIELDS:
    /// How many vehicles the fleet has.
    COUNT "count": Accepts::Count(Positive), Fixed, Number(1.0), "3";
    /// The node at which they start, or a list with one for each.
    HOME "home": NODES, Fixed, Required, "depot";
    /// Their top speed. A vector makes a crane, whose axes move together and which needs no paths.
    SPEED "speed": Accepts::PerAxis(Dimension::SPEED, Positive), Fixed, Required, "1.5 m/s";
    /// Their top speed with a load. Without it, that is `speed`.
    LOADED_SPEED "loaded_speed": Accepts::PerAxis(Dimension::SPEED, Positive), Fixed, Nothing, "0.8 m/s";
    /// How quickly they speed up and brake, from rest to rest on each trip.
    ACCELERATION "acceleration": Accepts::PerAxis(Dimension::ACCELERATION, PositiveOrUnlimited), Fixed, UNLIMITED,
        "0.5 m/s^2";
    /// The room that one takes. Above 0, they keep that far apart, and plan their ways so that they never lock each other in.
    /// Each then needs a `home` of its own, and returns there.
    LENGTH "length": DISTANCE, Fixed, Number(0.0), "1.2 m";
    /// How quickly they turn. With it, they stop and turn on the spot where their way bends.
    TURN_RATE "turn_rate": Accepts::Quantity(Dimension::ANGULAR_SPEED, Positive), Fixed, Nothing, "90 deg/s";
    /// Which way they take: the shortest, or the quickest within the speed limits.
    ROUTING "routing": Accepts::Choice(&["shortest", "fastest"]), Fixed, Text("shortest"), "\"fastest\"";
    /// The dispatching rule: of the calls with the best `priority` and the free vehicles, the pair with the lowest value
    /// goes first. The keys of a list are compared in turn.
    PICK "pick": Accepts::Rank, EachCall, Nothing, "trip.empty";
    /// The time to pick up a load.
    LOAD_TIME "load_time": TIME_SPAN, EachHandling, Number(0.0), "10 s";
    /// The time to set a load down.
    UNLOAD_TIME "unload_time": TIME_SPAN, EachHandling, Number(0.0), "10 s";
    /// The time that each stop of a route's `via` takes.
    STOP_TIME "stop_time": TIME_SPAN, EachVisit, Number(0.0), "6 s";
    /// The condition for which a vehicle waits at such a stop, before that begins.
    STOP_WHEN "stop_when": Accepts::Bool, WatchedVisit, Nothing, "stock.content > 0";
    /// How many loads one carries. It also takes those that wait at the same place for the same target.
    CAPACITY "capacity": Accepts::Count(Positive), Fixed, Number(1.0), "2";
    /// Whether one that falls idle goes home. It takes calls on the way.
    RETURNS "returns": Accepts::Bool, Fixed, Bool(false), "true";
    /// The nodes of a milk run, from their `home` on. They drive these in order and back home, and stop where there are loads
    /// to set down or to take.
    ROUND "round": NODES, Fixed, Nothing, "[dock, aisle, store]";
    /// The time from the start of one `round` to that of the next. Without it, one begins whenever a load waits or rides.
    EVERY "every": PERIOD, Fixed, Nothing, "10 min";
    /// How far one drives on a full charge.
    RANGE "range": SIZE, Fixed, Nothing, "8 km";
    /// How long a full charge lasts on shift with no driving. That use comes on top of the use by the metre.
    ENDURANCE "endurance": Accepts::Quantity(Dimension::TIME, Positive), Fixed, Nothing, "10 h";
    /// The node at which they charge. In a list, each node has one place or its `capacity`, which a vehicle reserves.
    CHARGER "charger": NODES, Fixed, Nothing, "depot";
    /// The time from empty to full.
    CHARGE_TIME "charge_time": TIME_SPAN, Fixed, Nothing, "45 min";
    /// One with less than this share of its charge after a delivery drives to a charger.
    CHARGE_BELOW "charge_below": Accepts::Quantity(Dimension::NONE, NotNegative), Fixed, Number(0.2), "30 %";
    /// The share of the full charge at which a charge ends.
    CHARGE_TO "charge_to": Accepts::Quantity(Dimension::NONE, Positive), Fixed, Number(1.0), "80 %";
    /// An idle one with less than this share goes to a free charger, and takes calls from there (opportunity charging).
    TOP_UP_BELOW "top_up_below": Accepts::Quantity(Dimension::NONE, Positive), Fixed, Nothing, "60 %";
    /// The share of its charge with which one starts, drawn for each. Without it, a run with a warm-up spreads them
    /// evenly from `charge_below` to `charge_to`, and one without starts them full.
    INITIAL_CHARGE "initial_charge": Accepts::Quantity(Dimension::NONE, NotNegative), EachTime, Nothing,
        "uniform(40 %, 100 %)";
}
