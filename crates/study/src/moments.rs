//! The mean of some replications, and its confidence interval.

use std::cell::Cell;

use statrs::distribution::{ContinuousCDF, StudentsT};

/// A running mean and variance by Welford's method, which keeps no values and loses no digits to
/// cancellation. It has the least and the greatest value too.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    count: u32,
    mean: f64,
    /// The sum of squared distances from the mean.
    squares: f64,
    least: f64,
    greatest: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        if self.count == 0 {
            self.least = value;
            self.greatest = value;
        } else {
            self.least = self.least.min(value);
            self.greatest = self.greatest.max(value);
        }
        self.count += 1;
        let distance = value - self.mean;
        if distance.is_finite() {
            self.mean += distance / f64::from(self.count);
            self.squares += distance * (value - self.mean);
        } else {
            self.mean += value;
            self.squares = f64::NAN;
        }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0 && !self.mean.is_nan()).then_some(self.mean)
    }

    pub fn least(&self) -> Option<f64> {
        (self.count > 0).then_some(self.least)
    }

    pub fn greatest(&self) -> Option<f64> {
        (self.count > 0).then_some(self.greatest)
    }

    /// The square of the standard error: the variance of the mean, were the values independent.
    pub fn squared_error(&self) -> f64 {
        self.squares / f64::from(self.count) / (f64::from(self.count) - 1.0)
    }

    /// Half the width of the 95 % confidence interval. One value gives none.
    pub fn half_width(&self) -> Option<f64> {
        self.half_width_about(self.mean)
    }

    /// The half-width by *sectioning*: the values are those of groups of replications, and `pooled`
    /// is that of all together. Distances are taken from that, so the interval also widens by how
    /// far a group's percentile is biased.
    pub fn half_width_about(&self, pooled: f64) -> Option<f64> {
        let freedom = self.count.checked_sub(1).filter(|&freedom| freedom > 0)?;
        let offset = self.mean - pooled;
        let variance = self.squared_error() + offset * offset / f64::from(freedom);
        Some(student_t(freedom)? * variance.sqrt()).filter(|width| width.is_finite())
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Moments {
        let mut moments = Moments::default();
        for value in values {
            moments.add(value);
        }
        moments
    }
}

/// The 97.5th percentile of Student's t with so many degrees of freedom.
fn student_t(freedom: u32) -> Option<f64> {
    // Nearly every result of a run asks for the same one.
    thread_local!(static LAST: Cell<(u32, f64)> = const { Cell::new((0, 0.0)) });
    if LAST.get().0 != freedom {
        // Past 100,000 it changes only in the fifth decimal.
        let exact = StudentsT::new(0.0, 1.0, freedom.min(100_000).into())
            .ok()?
            .inverse_cdf(0.975);
        // statrs uses the platform's logarithm, whose last bits must not show.
        LAST.set((freedom, (exact * 1e8).round() / 1e8));
    }
    Some(LAST.get().1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn student_t_agrees_with_the_printed_table() {
        for (freedom, printed) in [
            (1, 12.7062),
            (2, 4.3027),
            (9, 2.2622),
            (30, 2.0423),
            (1000, 1.9623),
            (u32::MAX, 1.96),
        ] {
            assert!(
                (student_t(freedom).unwrap() - printed).abs() < 6e-5,
                "{freedom}"
            );
        }
    }

    #[test]
    fn the_half_width_is_t_standard_errors() {
        // The variance is 2.5, so the standard error is √0.5.
        let moments: Moments = [1.0, 2.0, 3.0, 4.0, 5.0].into_iter().collect();
        assert_eq!(moments.mean(), Some(3.0));
        assert!((moments.half_width().unwrap() - 2.776_445 * 0.5_f64.sqrt()).abs() < 1e-6);
    }

    #[test]
    fn sectioning_takes_distances_from_the_pooled_value() {
        // The squared distances from 4 sum to 9 + 4 + 1 + 0 + 1 = 15, which is divided by 5 × 4.
        let groups: Moments = [1.0, 2.0, 3.0, 4.0, 5.0].into_iter().collect();
        assert!((groups.half_width_about(4.0).unwrap() - 2.776_445 * 0.75_f64.sqrt()).abs() < 1e-6);
    }

    #[test]
    fn equal_values_keep_their_exact_value() {
        for value in [0.1, f64::INFINITY] {
            assert_eq!(
                [value; 7].into_iter().collect::<Moments>().mean(),
                Some(value)
            );
        }
    }
}
