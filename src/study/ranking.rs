//! Which variant is best, and which others cannot be told from it.

use super::figure::Figure;
use super::moments::Moments;
use super::sweep::{Ending, Sweep, Variant};
use crate::ir::nearly_equal;

#[derive(Debug)]
pub struct Ranking {
    /// A place in the sweep's variants. There is none without a goal, or without a feasible variant.
    pub best: Option<usize>,
    /// For each variant.
    pub standings: Vec<Standing>,
}

#[derive(Clone, Debug)]
pub struct Standing {
    pub goal: Figure,
    /// Its goal less the best one's, taken replication by replication, so that the luck that they share cancels.
    pub difference: Figure,
    /// Whether it is feasible and not the best, and that difference may well be 0.
    pub tied: bool,
}

impl Ranking {
    pub fn of(sweep: &Sweep) -> Ranking {
        let Some(goal) = &sweep.design.goal else {
            let unranked = Standing { goal: Figure::Missing, difference: Figure::Missing, tied: false };
            return Ranking { best: None, standings: vec![unranked; sweep.variants.len()] };
        };
        let moments = |variant: &Variant| goals(variant).iter().flatten().copied().collect::<Moments>();
        let cost = |mean: f64| if goal.maximize { -mean } else { mean };
        let candidates = sweep.variants.iter().enumerate().filter(|(_, variant)| variant.is_feasible());
        let best = candidates
            .filter_map(|(place, variant)| Some((place, cost(moments(variant).mean()?))))
            .reduce(|best, next| if next.1 < best.1 && !nearly_equal(next.1, best.1) { next } else { best })
            .map(|(place, _)| place);
        let standing = |(place, variant): (usize, &Variant)| {
            let rival = best.filter(|best| *best != place).map_or(&[][..], |best| goals(&sweep.variants[best]));
            let difference = paired(goals(variant), rival);
            let is_noise = difference.mean().is_some_and(|mean| mean.abs() <= difference.half_width().unwrap_or(0.0));
            Standing {
                goal: Figure::of_moments(&moments(variant), goal.scale.clone()),
                difference: Figure::of_moments(&difference, goal.scale.clone()),
                tied: is_noise && variant.is_feasible(),
            }
        };
        Ranking { best, standings: sweep.variants.iter().enumerate().map(standing).collect() }
    }
}

fn goals(variant: &Variant) -> &[Option<f64>] {
    if let Ending::Ran { goals, .. } = &variant.ending { goals } else { &[] }
}

/// Over the replications in which both have a goal.
fn paired(own: &[Option<f64>], rival: &[Option<f64>]) -> Moments {
    let pairs = own.iter().zip(rival).filter_map(|(own, rival)| own.zip(*rival));
    pairs.map(|(own, rival)| if nearly_equal(own, rival) { 0.0 } else { own - rival }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairing_cancels_the_luck_that_two_variants_share() {
        // The differences are 1, 2 and 3, with a standard error of 1/√3; t is 4.303.
        let difference = paired(&[Some(101.0), Some(502.0), None, Some(903.0)], &[100.0, 500.0, 7.0, 900.0].map(Some));
        assert_eq!(difference.mean(), Some(2.0));
        assert!((difference.half_width().unwrap() - 4.302_653 / 3.0_f64.sqrt()).abs() < 1e-6);
    }
}
