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
    /// These results again for each vehicle, as a list.
    Each(&'static [Outcome]),
    /// One value for each station and fleet, by its full name.
    ByElement(Measure),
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
    Length,
    Mass,
    Throughput,
    /// The full name of an element, as a text.
    Name,
    /// Whatever the tally's `value` measures.
    Tallied,
}

impl Measure {
    /// `None` for a name, and where the tally decides.
    pub fn dimension(self) -> Option<Dimension> {
        match self {
            Measure::Count | Measure::Share | Measure::Number => Some(Dimension::NONE),
            Measure::Time => Some(Dimension::TIME),
            Measure::Throughput => Some(Dimension::RATE),
            Measure::Length => Some(Dimension::LENGTH),
            Measure::Mass => Some(Dimension::MASS),
            Measure::Name | Measure::Tallied => None,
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
        Shape::ByType(inner) | Shape::ByKey(inner) | Shape::Each(inner) => measure_in(inner, rest.get(1..)?),
        Shape::ByElement(measure) => (rest.len() == 1).then_some(measure),
    }
}

const fn value(name: &'static str, measure: Measure, doc: &'static str) -> Outcome {
    Outcome { name, shape: Shape::Value(measure), doc }
}

const fn group(name: &'static str, inner: &'static [Outcome], doc: &'static str) -> Outcome {
    Outcome { name, shape: Shape::Group(inner), doc }
}

use Measure::{Count, Length, Mass, Name, Number, Share, Tallied, Throughput, Time};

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
        value("bottleneck", Name, "The station or fleet that most often had the longest unbroken active period."),
        Outcome {
            name: "bottleneck_shares",
            shape: Shape::ByElement(Share),
            doc: "For each station and fleet, the share of the span in which it was the bottleneck.",
        },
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

pub(super) const BODIES: &[Outcome] = &[
    value("count", Count, "Bodies that it made, removed or marked."),
    value("total_mass", Mass, "The mass of those bodies."),
];

const HEAP: &[Outcome] = &[value("count", Count, "How many."), value("total_mass", Mass, "Their mass.")];

pub(super) const INLET: &[Outcome] = &[
    group("removed", HEAP, "Its bodies that outlets removed."),
    group("remaining", HEAP, "Its bodies that were still there at the end."),
    group("lost", HEAP, "Its bodies that fell out of the world."),
    value("blocked", Share, "The share of time with no room for the next body."),
    value("dropped", Count, "Loads that were lost, or came to an outlet with no route."),
];

pub(super) const RESOURCE: &[Outcome] = &[
    value("utilization", Share, "The share of its time on shift that it was busy."),
    group("wait", TIMES, "How long a request waited."),
];

pub(super) const BREAKDOWN: &[Outcome] = &[
    value("count", Count, "Failures, of all that it covers."),
    value("downtime", Time, "The time down, summed over all that it covers."),
];

const DRIVEN: &[Outcome] = &[value("loaded", Length, "With a load."), value("empty", Length, "Without a load.")];

pub(super) const VEHICLE: &[Outcome] = &[
    value("idle", Share, "The share of time with nothing to do."),
    value("empty", Share, "The share of time driving without a load."),
    value("loaded", Share, "The share of time driving with a load."),
    value("handling", Share, "The share of time loading and unloading."),
    value("blocked", Share, "The share of time waiting for a segment, a node or the target."),
    value("charging", Share, "The share of time charging."),
    DOWN,
    value("off_shift", Share, "The share of time off shift."),
    value("utilization", Share, "The share of time neither idle, down nor off shift."),
    group("distance", DRIVEN, "How far it drove."),
    value("trips", Count, "Deliveries, however many loads each carried."),
];

pub(super) const FLEET: &[Outcome] =
    &[Outcome { name: "each", shape: Shape::Each(VEHICLE), doc: "The same for each vehicle." }];

pub(super) const TALLIED: &[Outcome] = &{
    let [count, mean, min, median, p95, max] = spread(Tallied);
    [count, value("sum", Tallied, "The sum."), mean, min, median, p95, max]
};

pub(super) const GROUPS: &[Outcome] =
    &[Outcome { name: "groups", shape: Shape::ByKey(TALLIED), doc: "The same for each key of `by`." }];
