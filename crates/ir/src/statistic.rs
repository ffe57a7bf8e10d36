//! The statistics that take the whole distribution of a result, and which of them a model reads.

use indexmap::IndexMap;
use serde::Serialize;

use crate::ElementId;

/// A figure that depends on all values of a sample, and so is pooled from the values themselves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Statistic {
    /// The standard deviation, with n − 1.
    Sd,
    /// The value that has this percentage of all below it.
    Percentile(f64),
    /// The share of the values that are at most this, in SI.
    ShareWithin(f64),
}

impl Statistic {
    /// The name of the function, and of the record that holds its values by their arguments.
    pub const PERCENTILE: &str = "percentile";
    /// The same for `share_within`.
    pub const SHARE_WITHIN: &str = "share_within";
    /// Those that are results with names of their own.
    pub const NAMED: [(&str, Statistic); 3] = [
        ("sd", Statistic::Sd),
        ("median", Statistic::Percentile(50.0)),
        ("p95", Statistic::Percentile(95.0)),
    ];

    /// Where a function's value lies in the record of its sample, such as `percentile` and `90`.
    /// The key has 15 digits, so that `0.1 + 0.2` and `0.3` are one.
    pub fn place(self) -> Option<(&'static str, String)> {
        let (function, argument) = match self {
            Statistic::Sd => return None,
            Statistic::Percentile(percent) => (Statistic::PERCENTILE, percent),
            Statistic::ShareWithin(limit) => (Statistic::SHARE_WITHIN, limit),
        };
        let rounded: f64 = format!("{argument:.14e}").parse().unwrap_or(argument);
        // Adding 0 makes −0 plain.
        Some((function, (rounded + 0.0).to_string()))
    }

    /// The statistic that has this [`Statistic::place`].
    pub fn at_place(function: &str, key: &str) -> Option<Statistic> {
        match function {
            Statistic::PERCENTILE => key.parse().ok().map(Statistic::Percentile),
            Statistic::SHARE_WITHIN => key.parse().ok().map(Statistic::ShareWithin),
            _ => None,
        }
    }
}

/// A `lead`, a `wait`, a `stay` or a tally of which a model reads more than every run gives.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SampleRead {
    /// The names that lead to its record, such as `wait`. For a tally there are none.
    pub path: Vec<String>,
    /// The arguments of `percentile` in percent, rising.
    pub percents: Vec<f64>,
    /// The arguments of `share_within` in SI, rising.
    pub limits: Vec<f64>,
}

impl SampleRead {
    /// The percentiles and shares that it is asked for.
    pub fn statistics(&self) -> impl Iterator<Item = Statistic> {
        let percentiles = self.percents.iter().copied().map(Statistic::Percentile);
        percentiles.chain(self.limits.iter().copied().map(Statistic::ShareWithin))
    }
}

/// The samples whose distributions a model reads.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SampleReads {
    /// Those of each element, or with none of `total`, in the order in which they are first read.
    #[serde(with = "indexmap::map::serde_seq")]
    by_owner: IndexMap<Option<ElementId>, Vec<SampleRead>>,
    /// The limits of all lead times, rising. Those of one sink and type count toward several
    /// results, so each must know them all.
    lead_limits: Vec<f64>,
    /// Whether every `wait` and `stay` keeps its distribution, read or not.
    pub keeps_all: bool,
}

impl SampleReads {
    /// Notes that a sample is read. `asked` is the function that reads it, if one does.
    pub fn add(&mut self, owner: Option<ElementId>, path: &[&str], asked: Option<Statistic>) {
        let reads = self.by_owner.entry(owner).or_default();
        let known = reads.iter().position(|read| read.path == path);
        let index = known.unwrap_or(reads.len());
        if known.is_none() {
            reads.push(SampleRead {
                path: path.iter().map(|name| (*name).to_owned()).collect(),
                ..SampleRead::default()
            });
        }
        match asked {
            Some(Statistic::Percentile(percent)) => insert(&mut reads[index].percents, percent),
            Some(Statistic::ShareWithin(limit)) => {
                insert(&mut reads[index].limits, limit);
                if path.last() == Some(&"lead") {
                    insert(&mut self.lead_limits, limit);
                }
            }
            Some(Statistic::Sd) | None => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_owner.is_empty()
    }

    /// Each sample that is read, with its element.
    pub fn iter(&self) -> impl Iterator<Item = (Option<ElementId>, &SampleRead)> {
        let owners = self.by_owner.iter();
        owners.flat_map(|(owner, reads)| reads.iter().map(|read| (*owner, read)))
    }

    /// The samples of one element, or of `total`.
    pub fn of(&self, owner: Option<ElementId>) -> &[SampleRead] {
        self.by_owner.get(&owner).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, owner: Option<ElementId>, path: &[&str]) -> Option<&SampleRead> {
        self.of(owner).iter().find(|read| read.path == path)
    }

    pub fn lead_limits(&self) -> &[f64] {
        &self.lead_limits
    }
}

/// Adds a number to a rising list, unless it is there.
fn insert(numbers: &mut Vec<f64>, number: f64) {
    if let Err(index) = numbers.binary_search_by(|other| other.total_cmp(&number)) {
        numbers.insert(index, number);
    }
}
