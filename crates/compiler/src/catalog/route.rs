//! The fields of routes.

use diorama_base::units::Dimension;

use super::field::{DISTANCE as ALONG, NODE};
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Timing::*};

fields! { FIELDS:
    /// The route is open only to loads, and at times, for which this holds.
    WHEN "when": Accepts::Bool, WatchedLoad, Nothing, "load is Rush";
    /// The route is open only when no other is.
    OTHERWISE "otherwise": Accepts::Bool, Fixed, Bool(false), "true";
    /// One of the open routes is drawn by weight, once a visit, and the load waits for that one.
    WEIGHT "weight": Accepts::Quantity(Dimension::NONE, NotNegative), EachLoad, Nothing, "3";
    /// Where routes merge, the lowest number goes first. It also ranks calls for vehicles and the requests of `take`, for
    /// which it may be a formula of the load, or a list of keys.
    PRIORITY "priority": Accepts::Rank, EachLoad, Number(0.0), "1";
    /// The resources that a load waits for before it moves, and then holds (seize). In a chain, it is for the first arrow.
    TAKE "take": Accepts::Needs, EachLoad, Nothing, "operator";
    /// The resources that a load gives back as it moves (release). In a chain, it is for the last arrow.
    GIVE "give": Accepts::Needs, EachLoad, Nothing, "operator";
    /// The route takes the loads that the sender would drop.
    DROPPED "dropped": Accepts::Bool, Fixed, Bool(false), "true";
    /// How many loads a combiner takes from this route for each start.
    COUNT "count": Accepts::Count(NotNegative), EachLoad, Number(1.0), "4";
    /// Where along a sorter the load leaves or gets on.
    DISTANCE "distance": ALONG, Fixed, Nothing, "5 m";
    /// Where the load leaves a sorter, on a route between two sorters.
    LEAVES_AT "leaves_at": ALONG, Fixed, Nothing, "5 m";
    /// Where the load gets on a sorter, on a route between two sorters.
    JOINS_AT "joins_at": ALONG, Fixed, Nothing, "2 m";
    /// The fleet that carries the loads. Of several, the free vehicle that can be there first goes.
    BY "by": Accepts::Fleets, Fixed, Nothing, "agv";
    /// The node at which a vehicle picks the load up. Without it, the one nearest to the sender's `at`.
    FROM "from": NODE, EachLoad, Nothing, "dock";
    /// The node at which a vehicle sets the load down. Without it, the one nearest to the receiver's `at`.
    TO "to": NODE, EachLoad, Nothing, "store";
    /// Where the vehicle goes with the load, as on a pick tour. A record is a stop at the node nearest to its `at`, unless it
    /// has `pass: true`. A bare node is passed without stopping.
    VIA "via": Accepts::Described("a list of nodes, or of records with `at`"), EachLoad, Nothing, "[{ at: store }]";
    /// The order of those: as listed, always the nearest next, or that of the shortest way.
    TOUR "tour": Accepts::Choice(&["listed", "nearest", "shortest"]), Fixed, Text("listed"), "\"shortest\"";
    /// Whether the vehicle stands by until the load leaves the receiver, as for goods to person.
    STAYS "stays": Accepts::Bool, Fixed, Bool(false), "true";
}
