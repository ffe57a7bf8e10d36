//! Mean, extremes and percentiles of a series, in memory that does not grow with its length.

use diorama_ir::Value;

use crate::kernel::stats::count;

/// The most values that are kept, so that their percentiles are exact.
pub const MAX_EXACT_VALUES: u64 = 100_000;
/// A bin is a float's exponent and first nine bits, so its middle is within 0.1 % of all that it
/// holds.
const DROPPED_BITS: u32 = 52 - 9;

/// A summary of a series: its values while they are few, and then a histogram with logarithmic
/// bins, as in HdrHistogram. Unlike a t-digest, that gives the same percentiles in whatever order
/// series are joined.
#[derive(Clone, Debug)]
pub struct QuantileSketch {
    count: u64,
    sum: f64,
    /// What rounding has taken from `sum`.
    lost: f64,
    min: f64,
    max: f64,
    kept: Vec<f64>,
    positive: Bins,
    negative: Bins,
    zeros: u64,
}

impl Default for QuantileSketch {
    fn default() -> QuantileSketch {
        QuantileSketch {
            count: 0,
            sum: 0.0,
            lost: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            kept: Vec::new(),
            positive: Bins::default(),
            negative: Bins::default(),
            zeros: 0,
        }
    }
}

impl QuantileSketch {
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
        }
        // There are no bins while values are kept, and a value that is not positive falls outside
        // them.
        let offset = bin(value).wrapping_sub(self.positive.first);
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
        }
        self.kept.shrink_to(4);
    }

    /// Adds all values of another series.
    pub fn absorb(&mut self, other: &QuantileSketch) {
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

    /// The value that has this percentage of all below it. There must be a value.
    pub fn percentile(&mut self, percent: u64) -> f64 {
        let rank = (u128::from(self.count) * u128::from(percent) / 100) as u64;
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

    /// The results that are percentiles, and their percents.
    pub const PERCENTILES: [(&str, u64); 2] = [("median", 50), ("p95", 95)];

    /// `per_unit` recorded values make one of the result's unit.
    pub fn results(&mut self, per_unit: f64) -> [(&'static str, Value); 6] {
        let figures = (self.count > 0).then(|| {
            [
                self.sum() / self.count as f64,
                self.min,
                self.percentile(50),
                self.percentile(95),
                self.max,
            ]
        });
        let figure = |index: usize| {
            figures.map_or(Value::Missing, |all| Value::Number(all[index] / per_unit))
        };
        [
            ("count", count(self.count)),
            ("mean", figure(0)),
            ("min", figure(1)),
            ("median", figure(2)),
            ("p95", figure(3)),
            ("max", figure(4)),
        ]
    }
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
            (sketch.percentile(50), sketch.percentile(95)),
            (50_000.0, 95_000.0)
        );
    }

    #[test]
    fn past_the_limit_they_are_within_a_thousandth_also_when_joined() {
        let mut sketch = of(-700_000..-60_000);
        sketch.absorb(&of(-60_000..0));
        sketch.absorb(&of((0..300_000).rev()));
        for (percent, exact) in [(50, -200_000.0), (69, -10_000.0), (95, 250_000.0)] {
            assert!((sketch.percentile(percent) / exact - 1.0).abs() < 1e-3);
        }
        assert_eq!(sketch.percentile(70), 0.0);
        assert!(sketch.kept.is_empty());
    }

    #[test]
    fn a_long_sum_does_not_drift() {
        let mut sketch = QuantileSketch::default();
        for _ in 0..1_000_000 {
            sketch.record(0.1);
        }
        assert_eq!((sketch.sum(), sketch.percentile(95)), (100_000.0, 0.1));
    }
}
