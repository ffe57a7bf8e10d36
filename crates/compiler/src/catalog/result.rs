//! The results of a run: the name, shape and pooling of each.

use Measure::{Count, Length, Mass, Name, Number, Share, Tallied, Throughput, Time, Truth};
use Pooling::{Greatest, Least, Together};
use diorama_base::units::Dimension;
use diorama_ir::Statistic;

use super::Kind;

/// The declaration of a result, or of a group of them.
#[derive(Debug, PartialEq)]
pub struct ResultSpec {
    pub name: &'static str,
    pub shape: ResultShape,
    pub doc: &'static str,
    pub pooling: Pooling,
    /// Whether it measures waiting or work in process, and so has no steady value while loads pile
    /// up.
    pub is_congestion: bool,
}

/// How the replications of a run give one value for a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    /// The mean of their values, or the commonest text.
    Mean,
    /// From the observations of all of them together.
    Together,
    /// The least of their values.
    Least,
    /// The greatest of their values.
    Greatest,
}

impl ResultSpec {
    /// What it measures, or `None` for a group.
    pub fn measure(&self) -> Option<Measure> {
        match self.shape {
            ResultShape::Value(measure) | ResultShape::ByElement(measure) => Some(measure),
            _ => None,
        }
    }

    const fn pooled(self, pooling: Pooling) -> ResultSpec {
        ResultSpec { pooling, ..self }
    }

    /// The same result, marked as one of congestion.
    const fn congestion(self) -> ResultSpec {
        ResultSpec {
            is_congestion: true,
            ..self
        }
    }
}

/// Whether a result is one value or holds others, and how those are keyed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ResultShape {
    Value(Measure),
    /// These results, by name.
    Group(&'static [ResultSpec]),
    /// These results again for each load type.
    ByType(&'static [ResultSpec]),
    /// These results again for each key of a tally or a rack.
    ByKey(&'static [ResultSpec]),
    /// These results again for each vehicle, as a list.
    Each(&'static [ResultSpec]),
    /// One value for each station and fleet, by its full name.
    ByElement(Measure),
}

/// What a result measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// A count, which is whole in any one replication.
    Count,
    /// A fraction from 0 to 1.
    Share,
    /// A mean count.
    Number,
    Time,
    Length,
    Mass,
    Throughput,
    /// The full name of an element, as a text.
    Name,
    Truth,
    /// Whatever the tally's `value` measures.
    Tallied,
}

impl Measure {
    /// Its dimension. A name and a truth value have none, and that of a tally depends on its
    /// `value`.
    pub fn dimension(self) -> Option<Dimension> {
        match self {
            Measure::Count | Measure::Share | Measure::Number => Some(Dimension::NONE),
            Measure::Time => Some(Dimension::TIME),
            Measure::Throughput => Some(Dimension::RATE),
            Measure::Length => Some(Dimension::LENGTH),
            Measure::Mass => Some(Dimension::MASS),
            Measure::Name | Measure::Truth | Measure::Tallied => None,
        }
    }
}

/// The results of a kind, by its name, or of `total`.
pub fn results_of(kind: &str) -> &'static [&'static [ResultSpec]] {
    if kind == "total" {
        TOTAL
    } else {
        Kind::from_name(kind).map_or(&[], Kind::results)
    }
}

/// A single result, by the name of its kind (or `total`) and its path, such as `["wait", "mean"]`.
pub fn result_at(kind: &str, path: &[&str]) -> Option<&'static ResultSpec> {
    result_among(results_of(kind), path)
}

/// [`result_at`] among the results of a kind.
pub fn result_among(
    results: &[&'static [ResultSpec]],
    path: &[&str],
) -> Option<&'static ResultSpec> {
    results.iter().find_map(|specs| result_in(specs, path))
}

fn result_in(specs: &'static [ResultSpec], path: &[&str]) -> Option<&'static ResultSpec> {
    let (name, rest) = path.split_first()?;
    let Some(spec) = specs.iter().find(|spec| spec.name == *name) else {
        let [key] = rest else { return None };
        return function_result(specs, Statistic::at_place(name, key)?);
    };
    match spec.shape {
        ResultShape::Value(_) => rest.is_empty().then_some(spec),
        ResultShape::Group(inner) => result_in(inner, rest),
        ResultShape::ByType(inner) | ResultShape::ByKey(inner) | ResultShape::Each(inner) => {
            result_in(inner, rest.get(1..)?)
        }
        ResultShape::ByElement(_) => (rest.len() == 1).then_some(spec),
    }
}

/// The declaration that stands for a `percentile` or a `share_within`, if `specs` are the results of
/// a sample.
pub fn function_result(specs: &[ResultSpec], statistic: Statistic) -> Option<&ResultSpec> {
    const SHARE_WITHIN: ResultSpec = of_all(Statistic::SHARE_WITHIN, Share, "");
    let named = |name: &str| specs.iter().find(|spec| spec.name == name);
    let p95 = named("p95")?;
    match statistic {
        Statistic::Sd => named("sd"),
        Statistic::ShareWithin(_) => Some(&SHARE_WITHIN),
        // The two ends are extremes, and estimate nothing.
        Statistic::Percentile(0.0) => Some(named("min").unwrap_or(&SHORTEST)),
        Statistic::Percentile(100.0) => named("max"),
        Statistic::Percentile(_) => Some(p95),
    }
}

const fn shaped(name: &'static str, shape: ResultShape, doc: &'static str) -> ResultSpec {
    ResultSpec {
        name,
        shape,
        doc,
        pooling: Pooling::Mean,
        is_congestion: false,
    }
}

/// A result that is one value, pooled by its mean.
pub(super) const fn value(name: &'static str, measure: Measure, doc: &'static str) -> ResultSpec {
    shaped(name, ResultShape::Value(measure), doc)
}

/// A statistic of the values of all replications together.
const fn of_all(name: &'static str, measure: Measure, doc: &'static str) -> ResultSpec {
    value(name, measure, doc).pooled(Together).congestion()
}

/// A result that holds others by name.
const fn group(name: &'static str, inner: &'static [ResultSpec], doc: &'static str) -> ResultSpec {
    shaped(name, ResultShape::Group(inner), doc)
}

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
const SHORTEST: ResultSpec = value("min", Time, "").pooled(Least).congestion();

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
