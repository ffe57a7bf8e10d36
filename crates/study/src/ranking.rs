//! Which variant is best, and which others cannot be told from it.

use diorama_ir::nearly_equal;

use super::figure::{Figure, Scale};
use super::moments::Moments;
use super::series::Interval;
use super::sweep::{Run, Sweep, Variant};

#[derive(Debug)]
pub struct Ranking {
    /// A place in the sweep's variants. There is none without a goal, or without a variant that can win.
    pub best: Option<usize>,
    /// For each variant.
    pub standings: Vec<Standing>,
}

#[derive(Clone, Debug)]
pub struct Standing {
    pub goal: Figure,
    /// Its goal less the best one's, taken replication by replication, so that the luck that they share cancels.
    pub difference: Figure,
    /// Whether it could win and is not the best, and that difference may well be 0.
    pub tied: bool,
    /// Whether it has a better goal than the best, or there is no best.
    pub is_ahead: bool,
}

impl Ranking {
    pub fn of(sweep: &Sweep) -> Ranking {
        let Some(goal) = &sweep.design.goal else {
            let unranked = Standing {
                goal: Figure::Missing,
                difference: Figure::Missing,
                tied: false,
                is_ahead: false,
            };
            return Ranking {
                best: None,
                standings: vec![unranked; sweep.variants.len()],
            };
        };
        let goals: Vec<_> = sweep
            .variants
            .iter()
            .map(|variant| variant.run().and_then(own_goal))
            .collect();
        let beats =
            |own: f64, rival: f64| (own > rival) == goal.maximize && !nearly_equal(own, rival);
        let candidates = sweep
            .variants
            .iter()
            .zip(&goals)
            .enumerate()
            .filter(|(_, (variant, _))| variant.can_win());
        let best = candidates
            .filter_map(|(place, (_, goal))| Some((place, goal.as_ref()?.value)))
            .reduce(|best, next| if beats(next.1, best.1) { next } else { best });
        let standing = |(place, (variant, own)): (usize, (&Variant, &Option<Noisy>))| {
            let rival = best
                .filter(|(best, _)| *best != place)
                .and_then(|(best, _)| sweep.variants[best].run());
            let difference = variant
                .run()
                .zip(rival)
                .and_then(|(own, rival)| difference(own, rival));
            let is_noise =
                difference.is_some_and(|it| it.value.abs() <= it.half_width.unwrap_or(0.0));
            Standing {
                goal: figure(*own, variant, &goal.scale),
                difference: figure(difference, variant, &goal.scale),
                tied: is_noise && variant.can_win(),
                is_ahead: own
                    .is_some_and(|own| best.is_none_or(|(_, best)| beats(own.value, best))),
            }
        };
        let standings = sweep
            .variants
            .iter()
            .zip(&goals)
            .enumerate()
            .map(standing)
            .collect();
        Ranking {
            best: best.map(|(place, _)| place),
            standings,
        }
    }
}

#[derive(Clone, Copy)]
struct Noisy {
    value: f64,
    half_width: Option<f64>,
}

impl Noisy {
    fn mean_of(parts: &Moments) -> Option<Noisy> {
        Some(Noisy {
            value: parts.mean()?,
            half_width: parts.half_width(),
        })
    }

    fn pooled(value: f64, groups: &Moments) -> Noisy {
        Noisy {
            value,
            half_width: groups.half_width_about(value),
        }
    }
}

fn own_goal(run: &Run) -> Option<Noisy> {
    let parts: Moments = run.goals.iter().flatten().copied().collect();
    match run.pooled_goal {
        Some(pooled) => Some(Noisy::pooled(pooled.value?, &parts)),
        None => Noisy::mean_of(&parts),
    }
}

fn difference(own: &Run, rival: &Run) -> Option<Noisy> {
    // A variant that draws nothing would give its one goal in every replication.
    let count = own.goals.len().max(rival.goals.len());
    let parts = |run: &Run| {
        if run.is_exact {
            run.goals.repeat(count)
        } else {
            run.goals.clone()
        }
    };
    let parts = paired(&parts(own), &parts(rival));
    if own.pooled_goal.is_none() && rival.pooled_goal.is_none() {
        return Noisy::mean_of(&parts);
    }
    Some(Noisy::pooled(
        less(own_goal(own)?.value, own_goal(rival)?.value),
        &parts,
    ))
}

/// The noise of an extreme still decides ties, but it is no confidence interval.
fn figure(noisy: Option<Noisy>, variant: &Variant, scale: &Scale) -> Figure {
    let Some((noisy, run)) = noisy.zip(variant.run()) else {
        return Figure::Missing;
    };
    let interval = match run.pooled_goal {
        Some(pooled) if pooled.is_extreme => Interval::Extreme,
        _ if run.goal_is_unsteady => Interval::Unknown,
        _ => noisy.half_width.into(),
    };
    Figure::number(noisy.value, interval, scale.clone())
}

/// Over the replications, or groups of them, in which both have a goal.
fn paired(own: &[Option<f64>], rival: &[Option<f64>]) -> Moments {
    own.iter()
        .zip(rival)
        .filter_map(|(own, rival)| Some(less((*own)?, (*rival)?)))
        .collect()
}

fn less(own: f64, rival: f64) -> f64 {
    if nearly_equal(own, rival) {
        0.0
    } else {
        own - rival
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairing_cancels_the_luck_that_two_variants_share() {
        // The differences are 1, 2 and 3, with a standard error of 1/√3; t is 4.303.
        let difference = paired(
            &[Some(101.0), Some(502.0), None, Some(903.0)],
            &[100.0, 500.0, 7.0, 900.0].map(Some),
        );
        assert_eq!(difference.mean(), Some(2.0));
        assert!((difference.half_width().unwrap() - 4.302_653 / 3.0_f64.sqrt()).abs() < 1e-6);
    }
}
