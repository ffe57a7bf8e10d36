//! The results of a run.

use super::Kind;
use crate::units::Dimension;

/// A result, or a group of them.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub name: &'static str,
    pub shape: Shape,
    pub doc: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Value(Measure),
    Group(&'static [Outcome]),
    /// These results again for each load type.
    ByType(&'static [Outcome]),
    /// These results again for each key of a tally.
    ByKey(&'static [Outcome]),
}

/// What a result measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Whole in any one replication.
    Count,
    /// From 0 to 1.
    Share,
    /// A mean count.
    Number,
    Time,
    Throughput,
    /// Whatever the tally's `value` measures.
    Tallied,
}

impl Measure {
    /// `None` where the tally decides.
    pub fn dimension(self) -> Option<Dimension> {
        match self {
            Measure::Count | Measure::Share | Measure::Number => Some(Dimension::NONE),
            Measure::Time => Some(Dimension::TIME),
            Measure::Throughput => Some(Dimension::RATE),
            Measure::Tallied => None,
        }
    }
}

/// What a result measures, by the name of its kind (or `total`) and its path, such as `["wait", "mean"]`.
pub fn measure(kind: &str, path: &[&str]) -> Option<Measure> {
    let groups = if kind == "total" { TOTAL } else { Kind::from_name(kind)?.results() };
    groups.iter().find_map(|outcomes| measure_in(outcomes, path))
}

fn measure_in(outcomes: &[Outcome], path: &[&str]) -> Option<Measure> {
    let (name, rest) = path.split_first()?;
    match outcomes.iter().find(|outcome| outcome.name == *name)?.shape {
        Shape::Value(measure) => rest.is_empty().then_some(measure),
        Shape::Group(inner) => measure_in(inner, rest),
        Shape::ByType(inner) | Shape::ByKey(inner) => measure_in(inner, rest.get(1..)?),
    }
}

const fn value(name: &'static str, measure: Measure, doc: &'static str) -> Outcome {
    Outcome { name, shape: Shape::Value(measure), doc }
}

const fn group(name: &'static str, inner: &'static [Outcome], doc: &'static str) -> Outcome {
    Outcome { name, shape: Shape::Group(inner), doc }
}

use Measure::{Count, Number, Share, Tallied, Throughput, Time};

const LEVEL: &[Outcome] =
    &[value("mean", Number, "The mean, weighted by time."), value("max", Count, "The most that lasted any time.")];
const TIMES: &[Outcome] = &[value("mean", Time, "The mean."), value("max", Time, "The longest.")];

const fn spread(measure: Measure) -> [Outcome; 6] {
    [
        value("count", Count, "How many values there were."),
        value("mean", measure, "The mean."),
        value("min", measure, "The least."),
        value("median", measure, "The middle value."),
        value("p95", measure, "The 95th percentile."),
        value("max", measure, "The greatest."),
    ]
}

const DONE: Outcome = value("done", Count, "Loads that left, without those they carry. For a sink, loads that came.");
const THROUGHPUT: Outcome = value("throughput", Throughput, "`done`, per time.");
const WIP: Outcome = group("wip", LEVEL, "How many loads were inside.");
const LEAD: Outcome = group("lead", &spread(Time), "The time from a load's creation to the sink.");
const DOWN: Outcome = value("down", Share, "The share of time broken down.");

pub(super) const PASSAGE: &[Outcome] = &[DONE, THROUGHPUT, WIP, group("stay", TIMES, "How long a load stayed.")];

pub(super) const CREATION: &[Outcome] =
    &[value("created", Count, "Loads that were created."), value("dropped", Count, "Loads that were dropped.")];

pub(super) const DELIVERY: &[Outcome] = &[
    LEAD,
    Outcome { name: "by_type", shape: Shape::ByType(&[DONE, THROUGHPUT, LEAD]), doc: "The same for each load type." },
];

/// The results of `total`.
pub const TOTAL: &[&[Outcome]] = &[
    CREATION,
    &[
        DONE,
        THROUGHPUT,
        value("packed", Count, "Loads that are, or finally were, carried by another."),
        value("in_system", Count, "Loads that were inside at the end."),
        WIP,
        value("elapsed", Time, "The span that the results cover."),
    ],
    DELIVERY,
];

pub(super) const STATION: &[Outcome] = &[
    value("off_shift", Share, "The share of server time off shift."),
    DOWN,
    value("blocked", Share, "The share of server time holding a finished load."),
    value("waiting", Share, "The share of server time waiting for a resource."),
    value("in_setup", Share, "The share of server time setting up."),
    value("utilization", Share, "The share of server time working."),
    value("idle", Share, "The share of server time with nothing to do."),
    group("queue_length", LEVEL, "How many loads waited for a server."),
    group("wait", TIMES, "The time from entry to getting a server."),
    value("setups", Count, "How many setups there were."),
];

pub(super) const BELT: &[Outcome] = &[value("stopped", Share, "The share of time stopped as a whole."), DOWN];

pub(super) const SENSOR: &[Outcome] = &[
    value("count", Count, "Loads that reached it."),
    value("covered", Share, "The share of time covered."),
    value("blocked", Share, "The share of time blocked."),
];

pub(super) const GATE: &[Outcome] = &[value("opened", Share, "The share of time open.")];

pub(super) const RESOURCE: &[Outcome] = &[
    value("utilization", Share, "The share of its time on shift that it was busy."),
    group("wait", TIMES, "How long a request waited."),
];

pub(super) const BREAKDOWN: &[Outcome] = &[
    value("count", Count, "Failures, of all that it covers."),
    value("downtime", Time, "The time down, summed over all that it covers."),
];

pub(super) const TALLIED: &[Outcome] = &{
    let [count, mean, min, median, p95, max] = spread(Tallied);
    [count, value("sum", Tallied, "The sum."), mean, min, median, p95, max]
};

pub(super) const GROUPS: &[Outcome] =
    &[Outcome { name: "groups", shape: Shape::ByKey(TALLIED), doc: "The same for each key of `by`." }];
