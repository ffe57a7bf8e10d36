//! The statistics of a `wait` or a `stay`.

use std::sync::{Arc, LazyLock};

use diorama_ir::{ElementId, Model, Record, SampleRead, Statistic, Time, Value};

use super::quantile_sketch::{NANOSECONDS, QuantileSketch};
use super::stats::ratio;

/// The results that every `wait` and `stay` has. A large model has many, which share this list.
static NAMES: LazyLock<Arc<[Arc<str>]>> =
    LazyLock::new(|| ["mean", "sd", "median", "p95", "max"].map(Arc::from).into());

/// The mean and the longest of some stretches of time, and their distribution if the model reads
/// it. It takes half a cache line, and one that keeps no distribution pays nothing for that.
#[derive(Debug, Default)]
pub struct Durations {
    count: u64,
    /// The low 64 bits of the sum.
    sum: u64,
    /// The nanoseconds above which a stretch takes the slow path. They are those of the longest so
    /// far, or −1 if all are to be kept.
    threshold: i64,
    rare: Option<Box<Rare>>,
}

/// What most [`Durations`] never need.
#[derive(Debug, Default)]
struct Rare {
    /// The high 64 bits of the sum.
    carries: u64,
    distribution: Option<(QuantileSketch, SampleRead)>,
}

impl Durations {
    /// Those of an element's result of this name, `wait` or `stay`.
    pub fn of(model: &Model, element: ElementId, name: &str) -> Durations {
        match model.samples.get(Some(element), &[name]) {
            Some(read) => Durations::keeping(read.clone()),
            None if model.samples.keeps_all => Durations::keeping(SampleRead::default()),
            None => Durations::default(),
        }
    }

    fn keeping(read: SampleRead) -> Durations {
        let values = QuantileSketch::with_limits(read.limits.iter().copied(), NANOSECONDS);
        Durations {
            count: 0,
            sum: 0,
            threshold: -1,
            rare: Some(Box::new(Rare {
                carries: 0,
                distribution: Some((values, read)),
            })),
        }
    }

    /// Forgets all stretches so far.
    pub fn restart(&mut self) {
        *self = match self.rare.take().and_then(|rare| rare.distribution) {
            Some((_, read)) => Durations::keeping(read),
            None => Durations::default(),
        };
    }

    #[inline(always)]
    pub fn record(&mut self, duration: Time) {
        self.count += 1;
        let (sum, has_carry) = self.sum.overflowing_add(duration.0);
        self.sum = sum;
        if has_carry {
            self.carry();
        }
        if duration.0 as i64 > self.threshold {
            self.record_apart(duration);
        }
    }

    #[cold]
    #[inline(never)]
    fn carry(&mut self) {
        self.rare.get_or_insert_default().carries += 1;
    }

    #[cold]
    #[inline(never)]
    fn record_apart(&mut self, duration: Time) {
        match self.rare.as_mut().and_then(|it| it.distribution.as_mut()) {
            Some((values, _)) => values.record(duration.0 as i64 as f64),
            None => self.threshold = duration.0 as i64,
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// Takes the distribution out, in nanoseconds, if one is kept. The results are then gone.
    pub fn take_distribution(&mut self) -> Option<QuantileSketch> {
        let (values, _) = self.rare.as_mut()?.distribution.take()?;
        Some(values)
    }

    pub fn results(&self) -> Value {
        let rare = self.rare.as_deref();
        let sum = u128::from(rare.map_or(0, |rare| rare.carries)) << 64 | u128::from(self.sum);
        let mean = ratio(sum as f64, self.count as f64 * NANOSECONDS);
        let Some((sketch, read)) = rare.and_then(|rare| rare.distribution.as_ref()) else {
            let max = match self.count {
                0 => Value::Missing,
                _ => Value::Number(self.threshold as f64 / NANOSECONDS),
            };
            return Value::Record(Arc::new(Record {
                names: NAMES.clone(),
                values: vec![mean, Value::Missing, Value::Missing, Value::Missing, max],
            }));
        };
        // Finding a percentile reorders the values.
        let mut sketch = sketch.clone();
        let mut fields = vec![("mean", mean)];
        let max = ("max", Statistic::Percentile(100.0));
        for (name, statistic) in Statistic::NAMED.into_iter().chain([max]) {
            fields.push((name, sketch.result(statistic, NANOSECONDS)));
        }
        fields.extend(sketch.function_results(NANOSECONDS, read));
        Value::record(fields)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_is_right_past_a_sum_of_64_bits() {
        // 2⁶⁴ ns are 585 years.
        let mut durations = Durations::default();
        for _ in 0..20 {
            durations.record(Time::LIMIT);
        }
        let results = durations.results();
        for name in ["mean", "max"] {
            let seconds = results.field(name).and_then(Value::number);
            assert_eq!(seconds, Some(Time::LIMIT.seconds()));
        }
    }
}
