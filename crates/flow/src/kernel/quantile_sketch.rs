//! Mean, spread, extremes and percentiles of a series, in memory that does not grow with its length.

use diorama_ir::{SampleRead, Statistic, Value, nearly_equal, snapped};
use indexmap::IndexMap;

use super::stats::count;

/// How many of what a series of times records make a second.
pub const NANOSECONDS: f64 = 1e9;
/// The most values that are kept, so that their percentiles are exact.
pub const MAX_EXACT_VALUES: u64 = 100_000;
/// A bin is a float's exponent and first nine bits, so its middle is within 0.1 % of all that it
/// holds.
const DROPPED_BITS: u32 = 52 - 9;
/// A number above that of every bin.
const NO_BIN: usize = usize::MAX / 2;

/// A summary of a series: its values while they are few, and then a histogram with logarithmic
/// bins, as in HdrHistogram. Unlike a t-digest, that gives the same percentiles in whatever order
/// series are joined.
#[derive(Clone, Debug)]
pub struct QuantileSketch {
    count: u64,
    sum: f64,
    /// What rounding has taken from `sum`.
    lost: f64,
    /// The first value, and the sum of the squared distances from it. Squares of the values
    /// themselves would lose a small spread to rounding.
    origin: f64,
    squares: f64,
    min: f64,
    max: f64,
    kept: Vec<f64>,
    positive: Bins,
    negative: Bins,
    zeros: u64,
    /// The first of the `positive` bins, or [`NO_BIN`] if each value must be compared with the
    /// `limits` before it goes into one.
    first_direct_bin: usize,
    /// The limits whose shares stay exact in bins, rising.
    limits: Box<[Limit]>,
}

/// A limit of `share_within`, in the unit that is recorded.
#[derive(Clone, Copy, Debug)]
struct Limit {
    value: f64,
    /// How many of the values in bins are within it, and not within the limit before.
    count: u64,
}

impl Default for QuantileSketch {
    fn default() -> QuantileSketch {
        QuantileSketch {
            count: 0,
            sum: 0.0,
            lost: 0.0,
            origin: 0.0,
            squares: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            kept: Vec::new(),
            positive: Bins::default(),
            negative: Bins::default(),
            zeros: 0,
            first_direct_bin: NO_BIN,
            limits: Box::default(),
        }
    }
}

impl QuantileSketch {
    /// An empty series that can tell its share within each of these limits, which are in SI.
    /// `per_unit` recorded values make one of that unit.
    pub fn with_limits(limits: impl IntoIterator<Item = f64>, per_unit: f64) -> QuantileSketch {
        let mut values: Vec<f64> = limits
            .into_iter()
            .map(|limit| as_recorded(limit, per_unit))
            .collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        let limits = values.into_iter().map(|value| Limit { value, count: 0 });
        QuantileSketch {
            limits: limits.collect(),
            ..QuantileSketch::default()
        }
    }

    /// An empty series with the same limits.
    pub fn emptied(&self) -> QuantileSketch {
        QuantileSketch::with_limits(self.limits.iter().map(|limit| limit.value), 1.0)
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn sum(&self) -> f64 {
        self.sum + self.lost
    }

    #[inline(always)]
    pub fn record(&mut self, value: f64) {
        self.count += 1;
        self.add(value);
        if value < self.min || value > self.max {
            std::hint::cold_path();
            self.min = self.min.min(value);
            self.max = self.max.max(value);
            if self.count == 1 {
                self.origin = value;
            }
        }
        let distance = value - self.origin;
        self.squares += distance * distance;
        // There are no bins while values are kept, and a value that is not positive falls outside
        // them.
        let offset = bin(value).wrapping_sub(self.first_direct_bin);
        match self.positive.counts.get_mut(offset) {
            Some(count) => *count += 1,
            None => self.store(value),
        }
    }

    /// Knuth's two-sum.
    #[inline(always)]
    fn add(&mut self, value: f64) {
        let sum = self.sum + value;
        let added = sum - self.sum;
        self.lost += (self.sum - (sum - added)) + (value - added);
        self.sum = sum;
    }

    #[inline(never)]
    fn store(&mut self, value: f64) {
        self.kept.push(value);
        self.bin_if_many();
    }

    /// Values are either all kept or all in bins.
    fn bin_if_many(&mut self) {
        if self.count > MAX_EXACT_VALUES || !self.is_exact() {
            self.bin_all();
        }
    }

    fn is_exact(&self) -> bool {
        self.kept.len() as u64 == self.count
    }

    /// The values themselves, until they are put into bins.
    pub fn exact_values(&self) -> &[f64] {
        &self.kept
    }

    /// Whether two values are counted in one bin.
    pub fn share_a_bin(one: f64, other: f64) -> bool {
        bin(one) == bin(other)
    }

    /// The memory that its values take.
    pub fn bytes(&self) -> usize {
        8 * (self.kept.capacity()
            + self.positive.counts.capacity()
            + self.negative.counts.capacity())
    }

    /// Gives up the values for the counts of their bins.
    pub fn bin_all(&mut self) {
        for value in self.kept.drain(..) {
            match value {
                0.0 => self.zeros += 1,
                ..0.0 => self.negative.add(bin(-value), 1),
                _ => self.positive.add(bin(value), 1),
            }
            let passed = self
                .limits
                .partition_point(|limit| !is_within(value, limit.value));
            if let Some(limit) = self.limits.get_mut(passed) {
                limit.count += 1;
            }
        }
        if self.limits.is_empty() {
            self.first_direct_bin = self.positive.first;
        }
        self.kept.shrink_to(4);
    }

    /// Adds all values of another series. Unless one of them is empty, they have the same limits.
    pub fn absorb(&mut self, other: &QuantileSketch) {
        if other.count == 0 {
            return;
        }
        if self.count == 0 {
            return self.clone_from(other);
        }
        let offset = other.mean() - self.origin;
        self.squares += other.squares_about_mean() + other.count as f64 * offset * offset;
        for (own, other) in self.limits.iter_mut().zip(&other.limits) {
            own.count += other.count;
        }
        self.count += other.count;
        self.add(other.sum);
        self.lost += other.lost;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.kept.extend(&other.kept);
        self.zeros += other.zeros;
        self.positive.absorb(&other.positive);
        self.negative.absorb(&other.negative);
        self.bin_if_many();
    }

    fn mean(&self) -> f64 {
        self.sum() / self.count as f64
    }

    /// The sum of the squared distances from the mean.
    fn squares_about_mean(&self) -> f64 {
        if self.min == self.max {
            return 0.0;
        }
        let offset = self.mean() - self.origin;
        (self.squares - self.count as f64 * offset * offset).max(0.0)
    }

    /// How many values are at most `limit`. Once they are in bins, it must be one of its limits.
    fn count_within(&self, limit: f64) -> u64 {
        let kept = self.kept.iter().filter(|value| is_within(**value, limit));
        let limits = self.limits.iter().take_while(|own| own.value <= limit);
        kept.count() as u64 + limits.map(|limit| limit.count).sum::<u64>()
    }

    /// The value that has this percentage of all below it. There must be a value.
    pub fn percentile(&mut self, percent: f64) -> f64 {
        match percent {
            ..=0.0 => return self.min,
            100.0.. => return self.max,
            _ => {}
        }
        let rank = (snapped(self.count as f64 * percent / 100.0) as u64).min(self.count - 1);
        if self.is_exact() {
            let (_, value, _) = self
                .kept
                .select_nth_unstable_by(rank as usize, f64::total_cmp);
            return *value;
        }
        let mut seen = 0;
        let found = self.binned().find(|(_, count)| {
            seen += count;
            seen > rank
        });
        found.map_or(self.max, |(value, _)| value)
    }

    /// The middle of each bin and its count, rising.
    fn binned(&self) -> impl Iterator<Item = (f64, u64)> {
        let middle = |bin: usize| f64::from_bits((2 * bin as u64 + 1) << (DROPPED_BITS - 1));
        let negative = self
            .negative
            .iter()
            .rev()
            .map(move |(bin, count)| (-middle(bin), count));
        let positive = self
            .positive
            .iter()
            .map(move |(bin, count)| (middle(bin), count));
        let all = negative
            .chain([(0.0, self.zeros)])
            .chain(positive)
            .filter(|(_, count)| *count > 0);
        all.map(|(value, count)| (value.max(self.min).min(self.max), count))
    }

    /// Every value, or the middle of its bin, and how often it came.
    pub fn values(&self) -> impl Iterator<Item = (f64, u64)> {
        self.kept
            .iter()
            .map(|value| (*value, 1))
            .chain(self.binned())
    }

    /// A statistic in SI, if there are enough values. `per_unit` recorded values make one of that
    /// unit.
    pub fn statistic(&mut self, statistic: Statistic, per_unit: f64) -> Option<f64> {
        let count = self.count as f64;
        match statistic {
            _ if self.count == 0 => None,
            Statistic::Sd if self.count == 1 => None,
            Statistic::Sd => Some((self.squares_about_mean() / (count - 1.0)).sqrt() / per_unit),
            Statistic::Percentile(percent) => Some(self.percentile(percent) / per_unit),
            Statistic::ShareWithin(limit) => {
                Some(self.count_within(as_recorded(limit, per_unit)) as f64 / count)
            }
        }
    }

    /// The same as a result.
    pub fn result(&mut self, statistic: Statistic, per_unit: f64) -> Value {
        self.statistic(statistic, per_unit)
            .map_or(Value::Missing, Value::Number)
    }

    /// The results of a `lead` or a tally, with those that the model asks for by `read`.
    pub fn results(
        &mut self,
        per_unit: f64,
        read: Option<&SampleRead>,
    ) -> Vec<(&'static str, Value)> {
        let [mean, min, max] = [self.mean(), self.min, self.max].map(|figure| match self.count {
            0 => Value::Missing,
            _ => Value::Number(figure / per_unit),
        });
        let [sd, median, p95] =
            Statistic::NAMED.map(|(name, statistic)| (name, self.result(statistic, per_unit)));
        let mut fields = vec![
            ("count", count(self.count)),
            ("mean", mean),
            sd,
            ("min", min),
            median,
            p95,
            ("max", max),
        ];
        if let Some(read) = read {
            fields.extend(self.function_results(per_unit, read));
        }
        fields
    }

    /// A record for each of `percentile` and `share_within` that the model calls, with a value for
    /// each argument.
    pub fn function_results(
        &mut self,
        per_unit: f64,
        read: &SampleRead,
    ) -> Vec<(&'static str, Value)> {
        let mut by_function = IndexMap::<_, Vec<_>>::new();
        for statistic in read.statistics() {
            if let Some((function, key)) = statistic.place() {
                let value = self.result(statistic, per_unit);
                by_function.entry(function).or_default().push((key, value));
            }
        }
        let records = by_function.into_iter();
        records
            .map(|(function, values)| (function, Value::record(values)))
            .collect()
    }
}

/// A limit in the unit that is recorded. Times are whole nanoseconds, as on the clock.
fn as_recorded(limit: f64, per_unit: f64) -> f64 {
    if per_unit == NANOSECONDS {
        (limit * per_unit).round()
    } else {
        limit * per_unit
    }
}

/// The language's `<=`, which forgives rounding.
fn is_within(value: f64, limit: f64) -> bool {
    value <= limit || nearly_equal(value, limit)
}

#[inline(always)]
fn bin(value: f64) -> usize {
    (value.to_bits() >> DROPPED_BITS) as usize
}

/// Counts for the run of bins that has been used.
#[derive(Clone, Debug, Default)]
struct Bins {
    first: usize,
    counts: Vec<u64>,
}

impl Bins {
    fn add(&mut self, bin: usize, count: u64) {
        if self.counts.is_empty() {
            self.first = bin;
        } else if bin < self.first {
            // Bin 0 stays outside where it can, so that zeros are counted apart.
            let first = bin.min(
                self.first
                    .saturating_sub(self.counts.len().min(4096))
                    .max(1),
            );
            self.counts
                .splice(..0, std::iter::repeat_n(0, self.first - first));
            self.first = first;
        }
        if bin - self.first >= self.counts.len() {
            self.counts.resize(bin - self.first + 1, 0);
        }
        self.counts[bin - self.first] += count;
    }

    fn absorb(&mut self, other: &Bins) {
        for (bin, count) in other.iter().filter(|(_, count)| *count > 0) {
            self.add(bin, count);
        }
    }

    fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, u64)> {
        self.counts
            .iter()
            .enumerate()
            .map(|(index, count)| (self.first + index, *count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: impl Iterator<Item = i32>) -> QuantileSketch {
        let mut sketch = QuantileSketch::default();
        for value in values {
            sketch.record(value.into());
        }
        sketch
    }

    #[test]
    fn percentiles_are_exact_up_to_the_limit() {
        let mut sketch = of((0..100_000).rev());
        assert_eq!(
            (sketch.percentile(50.0), sketch.percentile(95.0)),
            (50_000.0, 95_000.0)
        );
    }

    #[test]
    fn past_the_limit_they_are_within_a_thousandth_also_when_joined() {
        let mut sketch = of(-700_000..-60_000);
        sketch.absorb(&of(-60_000..0));
        sketch.absorb(&of((0..300_000).rev()));
        for (percent, exact) in [(50.0, -200_000.0), (69.0, -10_000.0), (95.0, 250_000.0)] {
            assert!((sketch.percentile(percent) / exact - 1.0).abs() < 1e-3);
        }
        assert_eq!(sketch.percentile(70.0), 0.0);
        assert!(sketch.kept.is_empty());
    }

    #[test]
    fn a_small_spread_of_large_values_is_not_lost_to_rounding() {
        // The variance of 1 to n is n(n + 1) ÷ 12.
        let mut parts = [QuantileSketch::default(), QuantileSketch::default()];
        for number in 1..=20 {
            parts[usize::from(number > 7)].record(1e12 + f64::from(number));
        }
        let [mut all, rest] = parts;
        all.absorb(&rest);
        let sd = all.statistic(Statistic::Sd, 1.0).unwrap();
        assert!((sd / 35.0_f64.sqrt() - 1.0).abs() < 1e-5, "{sd}");
    }

    #[test]
    fn shares_stay_exact_in_bins_also_when_joined() {
        // 100,000 and 100,001 share a bin.
        let limits = [100_001.0, -1.0, 0.0, 100_000.0];
        let part = |values: std::ops::Range<i32>| {
            let mut sketch = QuantileSketch::with_limits(limits, 1.0);
            for value in values.rev() {
                sketch.record(value.into());
            }
            sketch
        };
        let mut all = QuantileSketch::default();
        for values in [-9..5, 5..399_000, 399_000..399_991] {
            all.absorb(&part(values));
        }
        for limit in limits {
            let share = all.statistic(Statistic::ShareWithin(limit), 1.0);
            assert_eq!(share, Some((limit + 10.0) / 400_000.0));
        }
    }

    #[test]
    fn a_long_sum_does_not_drift() {
        let mut sketch = QuantileSketch::default();
        for _ in 0..1_000_000 {
            sketch.record(0.1);
        }
        assert_eq!((sketch.sum(), sketch.percentile(95.0)), (100_000.0, 0.1));
    }
}
