//! Medians and percentiles of the observations of all replications together.
//!
//! The mean of each replication's own percentile would be biased, the more so the shorter they are.

use diorama_engine::{MAX_EXACT_VALUES, Observed, QuantileSketch, ResultPath};
use diorama_ir::Model;
use indexmap::IndexMap;

use super::accumulator::Accumulator;
use super::moments::Moments;
use super::series::{Interval, Series};

/// The step at which values are kept as witnesses when a series goes into bins.
const STRIDE: usize = 50;

/// Each series of observations, for each group of replications.
#[derive(Default)]
pub(super) struct Percentiles {
    series: IndexMap<Observed, Observations>,
}

/// The observations of one series. They are exact up to [`MAX_EXACT_VALUES`] values in all groups together,
/// and then in bins, so that memory stays bounded.
#[derive(Default)]
struct Observations {
    count: u64,
    groups: Vec<QuantileSketch>,
    /// Some of the values from before the bins. They keep a percentile of whole numbers whole.
    witnesses: Vec<f64>,
}

/// The value of each of [`QuantileSketch::PERCENTILES`], in the unit that was recorded.
type Quantiles = [f64; QuantileSketch::PERCENTILES.len()];

impl Percentiles {
    /// Adds the observations of one replication to its group.
    pub fn add(&mut self, group: usize, observations: Vec<(Observed, QuantileSketch)>) {
        for (observed, values) in observations {
            self.series.entry(observed).or_default().add(group, &values);
        }
    }

    /// Puts the percentiles of all replications into `all`, with their intervals, and those of each
    /// group into `groups`, where they have such results.
    pub fn fill_in(&self, model: &Model, all: &mut Accumulator, groups: &mut [Accumulator]) {
        for (indices, records) in self.records_by_series(model) {
            let series: Vec<_> = indices
                .iter()
                .filter_map(|index| self.series.get_index(*index))
                .collect();
            let per_unit = series
                .first()
                .map_or(1.0, |(observed, _)| observed.per_unit());
            let observations: Vec<_> = series.iter().map(|(_, values)| *values).collect();
            let (whole, parts) = quantiles(&observations);
            for (index, (name, _)) in QuantileSketch::PERCENTILES.into_iter().enumerate() {
                let in_si = |quantiles: &Option<Quantiles>| {
                    quantiles.map(|quantiles| quantiles[index] / per_unit)
                };
                let Some(value) = in_si(&whole) else { continue };
                let half_width = parts
                    .iter()
                    .filter_map(in_si)
                    .collect::<Moments>()
                    .half_width_about(value);
                for record in &records {
                    set_pooled(all, record, name, (value, half_width.into()));
                    for (group, part) in groups.iter_mut().zip(&parts) {
                        if let Some(value) = in_si(part) {
                            set_pooled(group, record, name, (value, Interval::Unknown));
                        }
                    }
                }
            }
        }
    }

    /// The records of results, grouped by the indices of the series that feed them. With one sink
    /// and one load type, five records have the same observations, which are then sorted once.
    fn records_by_series<'a>(
        &'a self,
        model: &'a Model,
    ) -> IndexMap<Vec<usize>, Vec<ResultPath<'a>>> {
        let mut series_of = IndexMap::<ResultPath, Vec<usize>>::new();
        for (index, observed) in self.series.keys().enumerate() {
            for record in observed.records(model) {
                series_of.entry(record).or_default().push(index);
            }
        }
        let mut records = IndexMap::<Vec<usize>, Vec<ResultPath>>::new();
        for (record, indices) in series_of {
            records.entry(indices).or_default().push(record);
        }
        records
    }
}

/// Sets the pooled value of the percentile `name` in a record of results, if that has one.
fn set_pooled(
    accumulator: &mut Accumulator,
    (element, path): &ResultPath,
    name: &str,
    pooled: (f64, Interval),
) {
    let series = accumulator
        .results_of(*element)
        .and_then(|results| results.at_mut(path)?.at_mut(&[name]));
    if let Some(Series::Number(number)) = series {
        number.pooled = Some(pooled);
    }
}

impl Observations {
    fn add(&mut self, group: usize, values: &QuantileSketch) {
        if self.groups.len() <= group {
            self.groups.resize_with(group + 1, QuantileSketch::default);
        }
        let was_exact = self.count <= MAX_EXACT_VALUES;
        self.count += values.count();
        self.groups[group].absorb(values);
        if self.count > MAX_EXACT_VALUES && was_exact {
            let kept = self.groups.iter().flat_map(QuantileSketch::exact_values);
            self.witnesses = kept.step_by(STRIDE).copied().collect();
            for group in &mut self.groups {
                group.bin_all();
            }
        } else if self.count > MAX_EXACT_VALUES {
            self.groups[group].bin_all();
        }
    }
}

/// The percentiles of several series taken as one: for all groups together, and for each. A group
/// with no observations has none.
fn quantiles(series: &[&Observations]) -> (Option<Quantiles>, Vec<Option<Quantiles>>) {
    let percentiles_of = |values: &mut QuantileSketch| {
        let is_binned = values.exact_values().is_empty();
        (values.count() > 0).then(|| {
            let found = QuantileSketch::PERCENTILES.map(|(_, percent)| values.percentile(percent));
            if is_binned {
                found.map(|middle| witnessed(middle, series))
            } else {
                found
            }
        })
    };
    let mut whole = QuantileSketch::default();
    let mut parts = Vec::new();
    let group_count = series.iter().map(|one| one.groups.len()).max().unwrap_or(0);
    for group in 0..group_count {
        let mut part = QuantileSketch::default();
        for values in series.iter().filter_map(|one| one.groups.get(group)) {
            part.absorb(values);
        }
        whole.absorb(&part);
        parts.push(percentiles_of(&mut part));
    }
    (percentiles_of(&mut whole), parts)
}

/// The one value that was seen again and again in a bin, if there is such a value, and else the
/// bin's middle.
fn witnessed(middle: f64, series: &[&Observations]) -> f64 {
    let exact = series
        .iter()
        .flat_map(|one| &one.groups)
        .flat_map(QuantileSketch::exact_values)
        .step_by(STRIDE);
    let witnesses = series.iter().flat_map(|one| &one.witnesses).chain(exact);
    let mut in_bin = witnesses.filter(|witness| QuantileSketch::share_a_bin(**witness, middle));
    match (in_bin.next(), in_bin.next()) {
        (Some(first), Some(second)) if first == second && in_bin.all(|other| other == first) => {
            *first
        }
        _ => middle,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// So many replications in 20 groups, each of which sees `value` of 0 to 999.
    fn pooled(replications: usize, value: impl Fn(u32) -> f64) -> Observations {
        let mut observations = Observations::default();
        for replication in 0..replications {
            let mut values = QuantileSketch::default();
            for number in 0..1000 {
                values.record(value(number));
            }
            observations.add(replication % 20, &values);
        }
        observations
    }

    #[test]
    fn memory_stops_growing_and_percentiles_stay_within_a_thousandth() {
        let bytes = |observations: &Observations| {
            observations
                .groups
                .iter()
                .map(QuantileSketch::bytes)
                .sum::<usize>()
        };
        let [some, many] =
            [200, 2000].map(|replications| pooled(replications, |number| f64::from(number) + 0.3));
        assert_eq!(bytes(&some), bytes(&many));
        let [median, p95] = quantiles(&[&many]).0.unwrap();
        assert!(
            (median / 500.3 - 1.0).abs() < 1e-3 && (p95 / 950.3 - 1.0).abs() < 1e-3,
            "{median}, {p95}"
        );
    }

    #[test]
    fn a_percentile_of_whole_numbers_stays_whole_in_bins() {
        // 1 to 7 come about equally often.
        assert_eq!(
            quantiles(&[&pooled(200, |number| f64::from(number % 7 + 1))]).0,
            Some([4.0, 7.0])
        );
    }
}
