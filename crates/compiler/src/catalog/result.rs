//! How a result of a run is declared, with its name, shape and pooling, and how it is found.

use Measure::Share;
use Pooling::Together;
use diorama_base::units::Dimension;
use diorama_ir::Statistic;

use super::Kind;
use super::result_tables::{SHORTEST, TOTAL};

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

    pub(super) const fn pooled(self, pooling: Pooling) -> ResultSpec {
        ResultSpec { pooling, ..self }
    }

    /// The same result, marked as one of congestion.
    pub(super) const fn congestion(self) -> ResultSpec {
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

pub(super) const fn shaped(
    name: &'static str,
    shape: ResultShape,
    doc: &'static str,
) -> ResultSpec {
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
pub(super) const fn of_all(name: &'static str, measure: Measure, doc: &'static str) -> ResultSpec {
    value(name, measure, doc).pooled(Together).congestion()
}

/// A result that holds others by name.
pub(super) const fn group(
    name: &'static str,
    inner: &'static [ResultSpec],
    doc: &'static str,
) -> ResultSpec {
    shaped(name, ResultShape::Group(inner), doc)
}
