//! Percentiles, standard deviations and shares of the observations of all replications together.
//!
//! The mean of each replication's own percentile would be biased, the more so the shorter they are.

use diorama_engine::{MAX_EXACT_VALUES, Observed, QuantileSketch, ResultPath};
use diorama_ir::{Model, SampleRead, Statistic};
use indexmap::IndexMap;

use super::accumulator::Accumulator;
use super::moments::Moments;
use super::series::{Interval, NumberSeries, Series};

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

/// Several series taken as one.
struct Joined<'a> {
    series: Vec<&'a Observations>,
    /// How many of what is recorded make one SI unit.
    per_unit: f64,
    /// The observations of all groups together.
    whole: QuantileSketch,
    /// Those of each group.
    parts: Vec<QuantileSketch>,
}

/// The value of a statistic for all groups together, and for each that has enough observations.
struct PooledStatistic {
    whole: Option<f64>,
    parts: Vec<Option<f64>>,
}

impl Percentiles {
    /// Adds the observations of one replication to its group.
    pub fn add(&mut self, group: usize, observations: Vec<(Observed, QuantileSketch)>) {
        for (observed, values) in observations {
            self.series.entry(observed).or_default().add(group, &values);
        }
    }

    /// Puts the statistics of all replications into `all`, with their intervals, and those of each
    /// group into `groups`, where they have such results.
    pub fn fill_in(&self, model: &Model, all: &mut Accumulator, groups: &mut [Accumulator]) {
        for (indices, records) in self.records_by_series(model) {
            let mut joined = self.join(&indices);
            let named = Statistic::NAMED.map(|(name, statistic)| (name, joined.pool(statistic)));
            for record in &records {
                for (name, pooled) in &named {
                    pooled.fill_in(record, &[name], all, groups);
                }
                let read = model.samples.get(record.0, &record.1);
                for statistic in read.into_iter().flat_map(SampleRead::statistics) {
                    if let Some((function, key)) = statistic.place() {
                        let pooled = joined.pool(statistic);
                        pooled.fill_in(record, &[function, &key], all, groups);
                    }
                }
            }
        }
    }

    /// The observations of all replications behind a record, in SI and in no order. Each is a value,
    /// or the middle of a bin, with how often it came.
    pub fn values(&self, model: &Model, record: &ResultPath) -> Vec<(f64, u64)> {
        let series = self.series.keys().enumerate();
        let indices: Vec<usize> = series
            .filter(|(_, observed)| observed.records(model).contains(record))
            .map(|(index, _)| index)
            .collect();
        let joined = self.join(&indices);
        let values = joined.whole.values();
        values
            .map(|(value, count)| (value / joined.per_unit, count))
            .collect()
    }

    /// The series with these indices as one.
    fn join(&self, indices: &[usize]) -> Joined<'_> {
        let (observed, series): (Vec<_>, Vec<_>) = indices
            .iter()
            .filter_map(|index| self.series.get_index(*index))
            .unzip();
        Joined::new(series, observed.first().map_or(1.0, |it| it.per_unit()))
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

impl PooledStatistic {
    /// Makes it the value at `place` in a record of results.
    fn fill_in(
        &self,
        record: &ResultPath,
        place: &[&str],
        all: &mut Accumulator,
        groups: &mut [Accumulator],
    ) {
        let Some(value) = self.whole else { return };
        let parts: Moments = self.parts.iter().flatten().copied().collect();
        let interval = parts.half_width_about(value).into();
        set_pooled(all, record, place, (value, interval));
        for (group, part) in groups.iter_mut().zip(&self.parts) {
            if let Some(value) = part {
                set_pooled(group, record, place, (*value, Interval::Unknown));
            }
        }
    }
}

/// Sets the pooled value at `place` in a record of results, if that has one.
fn set_pooled(
    accumulator: &mut Accumulator,
    (element, path): &ResultPath,
    place: &[&str],
    pooled: (f64, Interval),
) {
    let results = accumulator.results_of(*element);
    let Some(series) = results.and_then(|results| results.at_mut(path)?.at_mut(place)) else {
        return;
    };
    // Replications of one value each have no standard deviation but that of them all.
    if let Series::Empty = series {
        *series = Series::Number(NumberSeries::default());
    }
    if let Series::Number(number) = series {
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

impl<'a> Joined<'a> {
    fn new(series: Vec<&'a Observations>, per_unit: f64) -> Joined<'a> {
        let mut whole = QuantileSketch::default();
        let mut parts = Vec::new();
        let group_count = series.iter().map(|one| one.groups.len()).max().unwrap_or(0);
        for group in 0..group_count {
            let mut part = QuantileSketch::default();
            for values in series.iter().filter_map(|one| one.groups.get(group)) {
                part.absorb(values);
            }
            whole.absorb(&part);
            parts.push(part);
        }
        Joined {
            series,
            per_unit,
            whole,
            parts,
        }
    }

    fn pool(&mut self, statistic: Statistic) -> PooledStatistic {
        let value_of = |values: &mut QuantileSketch| {
            let is_binned = values.count() > 0 && values.exact_values().is_empty();
            match statistic {
                Statistic::Percentile(percent) if is_binned => {
                    Some(witnessed(values.percentile(percent), &self.series) / self.per_unit)
                }
                _ => values.statistic(statistic, self.per_unit),
            }
        };
        PooledStatistic {
            whole: value_of(&mut self.whole),
            parts: self.parts.iter_mut().map(value_of).collect(),
        }
    }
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

    fn median_and_p95(observations: &Observations) -> [f64; 2] {
        let mut joined = Joined::new(vec![observations], 1.0);
        [50.0, 95.0].map(|percent| joined.pool(Statistic::Percentile(percent)).whole.unwrap())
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
        let [median, p95] = median_and_p95(&many);
        assert!(
            (median / 500.3 - 1.0).abs() < 1e-3 && (p95 / 950.3 - 1.0).abs() < 1e-3,
            "{median}, {p95}"
        );
    }

    #[test]
    fn a_percentile_of_whole_numbers_stays_whole_in_bins() {
        // 1 to 7 come about equally often.
        let observations = pooled(200, |number| f64::from(number % 7 + 1));
        assert_eq!(median_and_p95(&observations), [4.0, 7.0]);
    }
}
