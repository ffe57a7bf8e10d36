//! Finds the best variant of a sweep, and those that cannot be told from it.
//!
//! Variants use common random numbers, so each is compared with the best by a paired t interval, in
//! which the noise that they share cancels.

use diorama_ir::nearly_equal;

use super::figure::{Figure, Scale};
use super::moments::Moments;
use super::series::Interval;
use super::sweep::Sweep;
use super::variant::{Run, Variant};

/// How the variants of a sweep compare on its goal.
#[derive(Debug)]
pub struct Ranking {
    /// The index of the best variant. There is none without a goal, or without a variant that can
    /// win.
    pub best: Option<usize>,
    /// The standing of each variant.
    pub standings: Vec<Standing>,
}

/// How one variant compares with the best.
#[derive(Clone, Debug)]
pub struct Standing {
    pub goal: Figure,
    /// Its goal less the best one's, taken replication by replication.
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
            .map(|variant| variant.run().and_then(goal_of))
            .collect();
        let beats =
            |own: f64, rival: f64| (own > rival) == goal.maximize && !nearly_equal(own, rival);
        let mut best: Option<(usize, f64)> = None;
        for (index, (variant, own)) in sweep.variants.iter().zip(&goals).enumerate() {
            if let Some(own) = own
                && variant.can_win()
                && best.is_none_or(|(_, best)| beats(own.value, best))
            {
                best = Some((index, own.value));
            }
        }
        let mut standings = Vec::new();
        for (index, (variant, own)) in sweep.variants.iter().zip(&goals).enumerate() {
            let rival = best
                .filter(|(best, _)| *best != index)
                .and_then(|(best, _)| sweep.variants[best].run());
            let difference = variant
                .run()
                .zip(rival)
                .and_then(|(own, rival)| difference(own, rival));
            let is_noise =
                difference.is_some_and(|it| it.value.abs() <= it.half_width.unwrap_or(0.0));
            standings.push(Standing {
                goal: figure(*own, variant, &goal.scale),
                difference: figure(difference, variant, &goal.scale),
                tied: is_noise && variant.can_win(),
                is_ahead: own
                    .is_some_and(|own| best.is_none_or(|(_, best)| beats(own.value, best))),
            });
        }
        Ranking {
            best: best.map(|(index, _)| index),
            standings,
        }
    }
}

/// A goal, or a difference of goals, with the half-width of its confidence interval.
#[derive(Clone, Copy)]
struct GoalEstimate {
    value: f64,
    half_width: Option<f64>,
}

impl GoalEstimate {
    fn mean_of(parts: &Moments) -> Option<GoalEstimate> {
        Some(GoalEstimate {
            value: parts.mean()?,
            half_width: parts.half_width(),
        })
    }

    fn pooled(value: f64, groups: &Moments) -> GoalEstimate {
        GoalEstimate {
            value,
            half_width: groups.half_width_about(value),
        }
    }
}

fn goal_of(run: &Run) -> Option<GoalEstimate> {
    let parts: Moments = run.goals.iter().flatten().copied().collect();
    match run.pooled_goal {
        Some(pooled) => Some(GoalEstimate::pooled(pooled.value?, &parts)),
        None => GoalEstimate::mean_of(&parts),
    }
}

/// The goal of one run less that of its rival.
fn difference(own: &Run, rival: &Run) -> Option<GoalEstimate> {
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
        return GoalEstimate::mean_of(&parts);
    }
    Some(GoalEstimate::pooled(
        subtract(goal_of(own)?.value, goal_of(rival)?.value),
        &parts,
    ))
}

/// The figure of an estimate. The noise of an extreme still decides ties, but it is shown as no
/// confidence interval.
fn figure(estimate: Option<GoalEstimate>, variant: &Variant, scale: &Scale) -> Figure {
    let Some((estimate, run)) = estimate.zip(variant.run()) else {
        return Figure::Missing;
    };
    let interval = match run.pooled_goal {
        Some(pooled) if pooled.is_extreme => Interval::Extreme,
        _ if run.goal_is_unsteady => Interval::Unknown,
        _ => estimate.half_width.into(),
    };
    Figure::number(estimate.value, interval, scale.clone())
}

/// The differences of two goals, over the replications or groups in which both have one.
fn paired(own: &[Option<f64>], rival: &[Option<f64>]) -> Moments {
    own.iter()
        .zip(rival)
        .filter_map(|(own, rival)| Some(subtract((*own)?, (*rival)?)))
        .collect()
}

/// Subtracts, and takes a difference that is only rounding for 0.
fn subtract(own: f64, rival: f64) -> f64 {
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
