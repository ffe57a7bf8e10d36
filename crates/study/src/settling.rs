//! Finds where the start-up transient of a quantity ends, from its course in several pilot runs.
//!
//! It applies MSER (the marginal standard error rule) to the mean of the pilots, since that needs
//! no tuning to the model, and then adds a margin of some correlation times.

use super::moments::Moments;

/// How many correlation times a warm-up lasts beyond where the mean looks steady. What is left of
/// the transient by then is too small to see in the pilots, but not too small to bias many
/// replications. Four would do, but pilots that are barely long enough show too short a correlation
/// time.
const CORRELATION_TIMES: f64 = 6.0;
/// The share of the level below which a change does not matter.
const NEGLIGIBLE: f64 = 0.01;
/// By how many standard errors two quarters of the pilots must differ to count as different.
const STANDARD_ERRORS: f64 = 3.0;

/// When a quantity settles, from the best case to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Settling {
    /// It settles after so many batches, which is at most half of them.
    After(usize),
    /// The mean is steady, but the pilots wander too slowly to be sure of that.
    Slow,
    /// The mean still changes in the second half.
    Drifting,
}

/// Judges a quantity. Each of `pilots` has its mean in each of the same batches.
pub(super) fn settling(pilots: &[&[f64]]) -> Settling {
    let batches = pilots.first().map_or(0, |pilot| pilot.len());
    let half = batches / 2;
    let means: Vec<f64> = (0..batches)
        .map(|batch| mean(pilots.iter().map(|pilot| pilot[batch])))
        .collect();
    let negligible = NEGLIGIBLE * mean(means[half..].iter().copied());
    let transient = match mser_truncation(&means, batches) {
        early if early <= half => early,
        // In a steady series, MSER now and then takes a calm stretch near the end for the steady
        // state.
        _ if is_level(pilots, negligible) => mser_truncation(&means, half / 2),
        _ => return Settling::Drifting,
    };
    let margin = CORRELATION_TIMES * correlation_time(pilots, &means, negligible);
    let needed = transient + margin.ceil() as usize;
    if needed <= half {
        Settling::After(needed)
    } else if is_level(pilots, negligible) {
        Settling::Slow
    } else {
        Settling::Drifting
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    values.collect::<Moments>().mean().unwrap_or_default()
}

/// MSER: how many batches to drop, up to `most`, so that the mean of the rest has the least
/// standard error.
fn mser_truncation(means: &[f64], most: usize) -> usize {
    // The error of a short tail is itself too noisy to compare.
    let shortest_tail = means.len() / 10;
    // An error this small is rounding, which must not choose among the tails of a steady series.
    let floor = means
        .iter()
        .fold(0.0_f64, |floor, mean| floor.max(1e-18 * mean * mean));
    let mut tail = Moments::default();
    let mut least_error = f64::INFINITY;
    let mut best = means.len();
    for (dropped, mean) in means.iter().enumerate().rev() {
        tail.add(*mean);
        let kept = f64::from(tail.count());
        let error = (tail.squared_error() * (kept - 1.0) / kept).max(floor);
        if tail.count() as usize >= shortest_tail && dropped <= most && error <= least_error {
            least_error = error;
            best = dropped;
        }
    }
    best
}

/// Whether the last quarter of the pilots is as high as the second and the third.
fn is_level(pilots: &[&[f64]], negligible: f64) -> bool {
    let quarter = |pilot: &[f64], index: usize| {
        let length = pilot.len() / 4;
        mean(pilot[index * length..][..length].iter().copied())
    };
    [1, 2].into_iter().all(|earlier| {
        let changes: Moments = pilots
            .iter()
            .map(|pilot| quarter(pilot, 3) - quarter(pilot, earlier))
            .collect();
        let noise = if pilots.len() > 1 {
            STANDARD_ERRORS * changes.squared_error().sqrt()
        } else {
            0.0
        };
        changes
            .mean()
            .is_some_and(|change| change.abs() <= noise.max(negligible))
    })
}

/// For how many batches a pilot remembers that it was above or below the others: the integral of
/// the autocorrelation.
///
/// It is read off the variogram of the pilots' distances from their mean. So neither a daily
/// pattern, which all share, nor a number that each draws once for good is taken for memory.
fn correlation_time(pilots: &[&[f64]], means: &[f64], negligible: f64) -> f64 {
    let quarter = means.len() / 4;
    let distances = |pilot: &&[f64]| {
        pilot
            .iter()
            .zip(means)
            .skip(quarter)
            .map(|(own, mean)| own - mean)
            .collect()
    };
    let distances: Vec<Vec<f64>> = pilots.iter().map(distances).collect();
    let variogram = |lag: usize| {
        let changes = distances.iter().flat_map(|own| {
            own.iter()
                .zip(&own[lag..])
                .map(|(early, late)| late - early)
        });
        let squares: f64 = changes.map(|change| change * change).sum();
        squares / (2 * pilots.len() * (means.len() - quarter - lag)) as f64
    };
    // What it levels off at, which is the variance.
    let sill = mean((quarter..=2 * quarter).step_by(5).map(variogram));
    if sill <= negligible * negligible {
        return 0.0;
    }
    let correlations = (1..=2 * quarter).map(|lag| 1.0 - variogram(lag) / sill);
    0.5 + correlations
        .take_while(|correlation| *correlation > 0.05)
        .sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(level: impl Fn(i32) -> i32) -> Settling {
        settling(&[&(0..200)
            .map(|batch| f64::from(level(batch)))
            .collect::<Vec<_>>()])
    }

    #[test]
    fn without_noise_the_transient_is_dropped_and_no_more() {
        assert_eq!(
            of(|batch| if batch < 30 { 0 } else { 50 + batch % 2 }),
            Settling::After(30)
        );
        assert_eq!(of(|batch| batch.min(40)), Settling::After(40));
        assert_eq!(of(|_| 7), Settling::After(0));
    }

    #[test]
    fn a_series_that_keeps_rising_has_not_settled() {
        assert_eq!(of(|batch| batch + batch % 7), Settling::Drifting);
    }

    #[test]
    fn a_calm_end_of_a_steady_series_is_not_taken_for_its_start() {
        assert_eq!(
            of(|batch| if batch < 170 {
                49 + 2 * (batch % 2)
            } else {
                50
            }),
            Settling::After(0)
        );
    }

    #[test]
    fn pilots_that_keep_their_own_levels_have_no_memory() {
        assert_eq!(settling(&[&[3.0; 200], &[9.0; 200]]), Settling::After(0));
    }
}
