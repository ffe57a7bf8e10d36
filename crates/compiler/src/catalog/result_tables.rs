//! The results that each kind has.

use super::result::Measure::{
    Count, Length, Mass, Name, Number, Share, Tallied, Throughput, Time, Truth,
};
use super::result::Pooling::{Greatest, Least, Together};
use super::result::{Measure, ResultShape, ResultSpec, group, of_all, shaped, value};

/// The statistics of a count that changes over time.
const LEVEL: &[ResultSpec] = &[
    value("mean", Number, "The mean, weighted by time.").congestion(),
    value(
        "max",
        Count,
        "The most that lasted any time, in any replication.",
    )
    .pooled(Greatest)
    .congestion(),
];
/// The statistics of a time that each load or request spends.
const TIMES: &[ResultSpec] = &[
    value("mean", Time, "The mean.").congestion(),
    of_all(
        "sd",
        Time,
        "The standard deviation of all replications together, if the model reads this distribution.",
    ),
    of_all(
        "median",
        Time,
        "The middle value of all replications together, if the model reads this distribution.",
    ),
    of_all(
        "p95",
        Time,
        "The 95th percentile of all replications together, if the model reads this distribution.",
    ),
    value("max", Time, "The longest, in any replication.")
        .pooled(Greatest)
        .congestion(),
];
/// What the percentile 0 of such a time is.
pub(super) const SHORTEST: ResultSpec = value("min", Time, "").pooled(Least).congestion();

/// The statistics of a sample. For a tally, they measure congestion only if its values are times.
const fn distribution(measure: Measure) -> [ResultSpec; 7] {
    [
        value("count", Count, "How many values there were."),
        value("mean", measure, "The mean.").congestion(),
        of_all(
            "sd",
            measure,
            "The standard deviation of all replications together.",
        ),
        value("min", measure, "The least, in any replication.")
            .pooled(Least)
            .congestion(),
        of_all(
            "median",
            measure,
            "The middle value of all replications together.",
        ),
        of_all(
            "p95",
            measure,
            "The 95th percentile of all replications together.",
        ),
        value("max", measure, "The greatest, in any replication.")
            .pooled(Greatest)
            .congestion(),
    ]
}

const DONE: ResultSpec = value(
    "done",
    Count,
    "Loads that left, without those they carry. For a sink, loads that came.",
);
const THROUGHPUT: ResultSpec = value("throughput", Throughput, "`done`, per time.");
const WIP: ResultSpec = group("wip", LEVEL, "How many loads were inside.");
const LEAD: ResultSpec = group(
    "lead",
    &distribution(Time),
    "The time from a load's creation to the sink.",
);
const DOWN: ResultSpec = value("down", Share, "The share of time broken down.");

/// The results of every element that loads pass through.
pub(super) const PASSAGE: &[ResultSpec] = &[
    DONE,
    THROUGHPUT,
    WIP,
    group("stay", TIMES, "How long a load stayed."),
];

/// The results of an element that creates loads.
pub(super) const CREATION: &[ResultSpec] = &[
    value("created", Count, "Loads that were created."),
    value("dropped", Count, "Loads that were dropped."),
];

/// The statistics of the share of a rack's slots that hold a load.
const FILL: &[ResultSpec] = &[
    value("mean", Share, "The mean, weighted by time."),
    value(
        "max",
        Share,
        "The most that lasted any time, in any replication.",
    )
    .pooled(Greatest),
];

/// The results of one key of a rack.
const STOCK: &[ResultSpec] = &[
    group(
        "stock",
        &[value("mean", Number, "The mean, weighted by time.")],
        "How many of its loads were there, and had not called a vehicle.",
    ),
    value("done", Count, "Its loads that left."),
    value("out_of_stock", Share, "The share of time with no stock."),
];

pub(super) const RACK: &[ResultSpec] = &[
    group("fill", FILL, "The share of the slots that held a load."),
    value("full", Share, "The share of time with no slot free."),
    shaped("by_key", ResultShape::ByKey(STOCK), "For each `key`."),
];

/// The results of a sink.
pub(super) const DELIVERY: &[ResultSpec] = &[
    LEAD,
    shaped(
        "by_type",
        ResultShape::ByType(&[DONE, THROUGHPUT, LEAD]),
        "The same for each load type.",
    ),
];

const DELIVERED: &[ResultSpec] = &[
    value(
        "done",
        Count,
        "Loads that reached a sink, on their own or carried.",
    ),
    THROUGHPUT,
    LEAD,
];

/// The results of `total`.
pub const TOTAL: &[&[ResultSpec]] = &[
    CREATION,
    &[
        DONE,
        THROUGHPUT,
        value(
            "packed",
            Count,
            "Loads that are, or finally were, carried by another.",
        ),
        value("in_system", Count, "Loads that were inside at the end.").congestion(),
        WIP,
        value(
            "is_growing",
            Truth,
            "Whether, after a warm-up, the work in process rises by clearly more than its noise.",
        )
        .pooled(Together),
        value(
            "elapsed",
            Time,
            "The span that the results cover: the makespan, in a run with no `duration` and no warm-up.",
        ),
        value(
            "bottleneck",
            Name,
            "The station, belt, buffer, fleet, resource, gate, path or node that limits the output, or comes nearest to it.",
        ),
        value(
            "bottleneck_saturation",
            Share,
            "The share of its capacity that the bottleneck used. For a gate, that of the time in which a load waited at it.",
        ),
        shaped(
            "bottleneck_shares",
            ResultShape::ByElement(Share),
            "For each station and fleet, the share of the span in which it had been active for longest without a break.",
        ),
    ],
    DELIVERY,
    &[shaped(
        "delivered",
        ResultShape::ByType(DELIVERED),
        "For each load type, all that reached a sink, carried or not.",
    )],
];

pub(super) const STATION: &[ResultSpec] = &[
    value("off_shift", Share, "The share of server time off shift."),
    DOWN,
    value(
        "blocked",
        Share,
        "The share of server time holding a finished load.",
    ),
    value(
        "waiting",
        Share,
        "The share of server time waiting for a resource.",
    ),
    value("in_setup", Share, "The share of server time setting up."),
    value("utilization", Share, "The share of server time working."),
    value(
        "idle",
        Share,
        "The share of server time with nothing to do.",
    ),
    group(
        "queue_length",
        LEVEL,
        "How many loads waited for their setup or work to first begin.",
    ),
    group(
        "wait",
        TIMES,
        "The time from entry until its setup or work first begins.",
    ),
    value("setups", Count, "How many setups there were."),
    value("dropped", Count, "Loads whose patience ran out."),
    value(
        "preemptions",
        Count,
        "How often a setup or work was interrupted for more urgent work.",
    ),
];

pub(super) const BELT: &[ResultSpec] = &[
    value("stopped", Share, "The share of time stopped as a whole."),
    DOWN,
];

pub(super) const SENSOR: &[ResultSpec] = &[
    value("count", Count, "Loads that reached it."),
    value("covered", Share, "The share of time covered."),
    value("blocked", Share, "The share of time blocked."),
];

pub(super) const GATE: &[ResultSpec] = &[value("opened", Share, "The share of time open.")];

/// The results that inlets and outlets share.
pub(super) const BODIES: &[ResultSpec] = &[
    value("count", Count, "Bodies that it made, removed or marked."),
    value("total_mass", Mass, "The mass of those bodies."),
];

/// The count and the mass of some bodies.
const HEAP: &[ResultSpec] = &[
    value("count", Count, "How many."),
    value("total_mass", Mass, "Their mass."),
];

pub(super) const INLET: &[ResultSpec] = &[
    group("removed", HEAP, "Its bodies that outlets removed."),
    group(
        "remaining",
        HEAP,
        "Its bodies that were still there at the end.",
    ),
    group("lost", HEAP, "Its bodies that fell out of the world."),
    value(
        "blocked",
        Share,
        "The share of time with no room for the next body.",
    ),
    value(
        "dropped",
        Count,
        "Loads that were lost, or came to an outlet with no route.",
    ),
];

pub(super) const RESOURCE: &[ResultSpec] = &[
    value(
        "utilization",
        Share,
        "The share of its time on shift that it was busy.",
    ),
    value(
        "down",
        Share,
        "The share of its time on shift that it was away.",
    ),
    group("wait", TIMES, "How long a request waited."),
];

pub(super) const BREAKDOWN: &[ResultSpec] = &[
    value("count", Count, "Failures, of all that it covers."),
    value(
        "downtime",
        Time,
        "The time down, summed over all that it covers.",
    ),
];

/// The distances that a vehicle drove.
const DRIVEN: &[ResultSpec] = &[
    value("loaded", Length, "With a load."),
    value("empty", Length, "Without a load."),
];

/// The results of one vehicle, and of a fleet as a whole.
pub(super) const VEHICLE: &[ResultSpec] = &[
    value("idle", Share, "The share of time with nothing to do."),
    value("empty", Share, "The share of time driving without a load."),
    value("loaded", Share, "The share of time driving with a load."),
    value(
        "handling",
        Share,
        "The share of time loading, unloading, and at the stops of tours.",
    ),
    value(
        "attending",
        Share,
        "The share of time standing by a load that it `stays` with.",
    ),
    value(
        "blocked",
        Share,
        "The share of time waiting for a segment, a node, a charger, the target or `stop_when`.",
    ),
    value("charging", Share, "The share of time charging."),
    DOWN,
    value("off_shift", Share, "The share of time off shift."),
    value(
        "utilization",
        Share,
        "The share of time neither idle, down nor off shift.",
    ),
    group("distance", DRIVEN, "How far it drove."),
    value(
        "trips",
        Count,
        "Deliveries, however many loads each carried.",
    ),
];

/// The results that only a whole fleet has.
pub(super) const FLEET: &[ResultSpec] = &[
    shaped(
        "each",
        ResultShape::Each(VEHICLE),
        "The same for each vehicle. With a `range`, each also has its present `charge`.",
    ),
    group(
        "wait",
        TIMES,
        "The time from a load's call to the start of its loading.",
    ),
    group("calls", LEVEL, "How many loads waited for that."),
    value("rounds", Count, "With a `round`: how many were completed."),
    group(
        "round_time",
        MEAN_AND_LONGEST,
        "With a `round`: the time from the start of loading at home to the end of unloading there.",
    ),
    value(
        "left_behind",
        Count,
        "With a `round`: the loads that a full vehicle left waiting, each counted at each pass.",
    ),
    group(
        "charge",
        CHARGE,
        "With a `range`: the vehicles' state of charge.",
    ),
    value(
        "charges",
        Count,
        "With a `range`: how often a vehicle began to charge.",
    ),
    group(
        "charger_wait",
        MEAN_AND_LONGEST,
        "With a `range`: how long a vehicle that had to charge waited for a place.",
    ),
];

const CHARGE: &[ResultSpec] = &[
    value("mean", Share, "The mean, weighted by time."),
    value(
        "min",
        Share,
        "The least of any vehicle, in any replication.",
    )
    .pooled(Least),
];

/// The statistics of a time whose distribution is not kept.
const MEAN_AND_LONGEST: &[ResultSpec] = &[
    value("mean", Time, "The mean."),
    value("max", Time, "The longest, in any replication.").pooled(Greatest),
];

/// The results of a node or a path.
pub(super) const ROAD: &[ResultSpec] = &[
    value(
        "passes",
        Count,
        "How often a vehicle reached the node, or drove the path's busiest segment.",
    ),
    value(
        "utilization",
        Share,
        "With a `capacity`: the mean share of its places that were held, on a path's fullest stretch.",
    ),
    group(
        "wait",
        TIMES,
        "With a `capacity`: how long a vehicle waited for its place.",
    ),
];

/// The results of a zone.
pub(super) const ZONE: &[ResultSpec] = &[
    value("passes", Count, "How often a vehicle entered it."),
    value(
        "utilization",
        Share,
        "The mean share of its places that were held.",
    ),
    group("wait", TIMES, "How long a vehicle waited for its place."),
];

/// The statistics of a tally's values.
pub(super) const TALLIED: &[ResultSpec] = &{
    let [count, mean, sd, min, median, p95, max] = distribution(Tallied);
    [
        count,
        value("sum", Tallied, "The sum.").congestion(),
        mean,
        sd,
        min,
        median,
        p95,
        max,
    ]
};

/// The results of a tally with `by`.
pub(super) const GROUPS: &[ResultSpec] = &[shaped(
    "groups",
    ResultShape::ByKey(TALLIED),
    "The same for each key of `by`.",
)];
