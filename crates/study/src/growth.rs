//! Tells whether the work in process keeps rising after the warm-up, and where.
//!
//! The test fits a least-squares line to the mean work in process in equal parts of the span, and
//! compares its rise with the noise. A replication is paused at a few moments for this, so the
//! engine does nothing more for each load.

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::Simulation;
use diorama_ir::{ElementId, Model, Time};
use serde::{Deserialize, Serialize};

use super::accumulator::Accumulator;
use super::moments::Moments;

/// The number of equal parts that the measured span is cut into.
const PARTS: usize = 20;
/// The least rise, in loads, that counts as a pile.
const MIN_RISE: f64 = 2.0;
/// The least rise, in standard deviations of one replication's rise. A stable queue that fills from
/// empty stays below 1 however slowly it settles, so more replications do not make it look as if it
/// grew.
const DEVIATIONS: f64 = 1.25;
/// The least rise, in standard errors.
const STANDARD_ERRORS: f64 = 4.0;
/// The fewest replications that tell their standard deviation.
const MIN_FOR_DEVIATION: u32 = 5;
/// The least rise with fewer replications, in multiples of the scatter about its straight line.
const SCATTERS: f64 = 8.0;
/// The share of the greatest gain that an element must have to be named as a pile.
const PILE_SHARE: f64 = 0.2;
/// The most elements that are named as piles.
const MAX_PILES: usize = 3;

/// How the work in process of a model grows. Shard files store this, so its serde form is part of
/// that format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Growth {
    /// The elements in which loads pile up, with how many each gains in a second. The most comes
    /// first.
    pub piles: Vec<(String, f64)>,
    /// The loads that come into the model in a second.
    pub arrivals: f64,
    /// The loads that reach a sink, are packed or are dropped in a second.
    pub departures: f64,
}

/// The work in process of one replication through its span.
pub(super) struct WipProfile {
    /// The mean in each part.
    parts: [f64; PARTS],
    /// How many more loads each element holds at the end than at the start.
    gains: Vec<i64>,
    /// How many more loads the whole model holds at the end than at the start.
    gain: i64,
    /// How far the highest level of any moment is above the mean of the last part.
    swing: f64,
}

impl WipProfile {
    /// Runs a replication through its measured span, by means of `run_until`. Without a warm-up and
    /// a duration, it does nothing. One that its `until` cuts short has no profile.
    pub fn follow(
        model: &Model,
        simulation: &mut Simulation,
        mut run_until: impl FnMut(&mut Simulation, Time) -> Result<(), Diagnostic>,
    ) -> Result<Option<WipProfile>, Diagnostic> {
        let run = &model.run;
        let has_warmup = run.finds_warmup || run.warmup > Time::ZERO;
        let Some(duration) = run
            .duration
            .filter(|duration| has_warmup && duration.0 >= PARTS as u64)
        else {
            return Ok(None);
        };
        let contents = |simulation: &Simulation| -> Vec<i64> {
            (0..model.elements.len() as u32)
                .map(|element| simulation.content(ElementId(element)).into())
                .collect()
        };
        run_until(simulation, run.warmup)?;
        let at_start = contents(simulation);
        let wip_at_start = i64::from(simulation.wip());
        let mut parts = [0.0; PARTS];
        for (part, number) in parts.iter_mut().zip(1..) {
            let from = simulation.now();
            let area = simulation.wip_area();
            let elapsed = Time((u128::from(duration.0) * number / PARTS as u128) as u64);
            run_until(simulation, run.warmup + elapsed)?;
            if simulation.now() < run.warmup + elapsed {
                return Ok(None);
            }
            *part = (simulation.wip_area() - area) / (simulation.now() - from).seconds();
        }
        Ok(Some(WipProfile {
            parts,
            gains: contents(simulation)
                .iter()
                .zip(at_start)
                .map(|(end, start)| end - start)
                .collect(),
            gain: i64::from(simulation.wip()) - wip_at_start,
            swing: f64::from(simulation.max_wip()) - parts[PARTS - 1],
        }))
    }
}

/// The profiles of all replications, accumulated.
#[derive(Default)]
pub(super) struct WipTrend {
    parts: [Moments; PARTS],
    rises: Moments,
    gain: Moments,
    swing: Moments,
    /// The gain of each element, summed over the replications.
    gains: Vec<i64>,
}

impl WipTrend {
    pub fn add(&mut self, levels: &WipProfile) {
        for (moments, level) in self.parts.iter_mut().zip(levels.parts) {
            moments.add(level);
        }
        self.rises.add(rise(&levels.parts));
        self.gain.add(levels.gain as f64);
        self.swing.add(levels.swing);
        self.gains.resize(levels.gains.len(), 0);
        for (sum, gain) in self.gains.iter_mut().zip(&levels.gains) {
            *sum += gain;
        }
    }

    /// How the work in process grows, if it does. `is_stochastic` tells whether the model has any
    /// noise.
    pub fn growth(
        &self,
        model: &Model,
        all: &Accumulator,
        is_stochastic: impl FnOnce() -> bool,
    ) -> Option<Growth> {
        // Those that lasted the whole duration are no fair sample of the others.
        if self.rises.count() < all.replications {
            return None;
        }
        let curve = self.parts.map(|part| part.mean().unwrap_or_default());
        let rise = self.rises.mean()?;
        let gain = self.gain.mean()?;
        // Loads that gather and then go all at once, as for a daily truck, rise too. They swing by
        // as much, or are gone at the end.
        let is_pile = rise >= MIN_RISE && gain >= rise / 2.0 && rise > self.swing.mean()?;
        let is_growing = is_pile
            && rises_throughout(&curve, rise)
            && (self.exceeds_noise(&curve, rise) || !is_stochastic());
        if !is_growing {
            return None;
        }
        let seconds = model.run.duration?.seconds();
        let created = all.total.at(&["created"])?.number()?.value()?;
        let arrivals = created.max(gain) / seconds;
        Some(Growth {
            piles: self.piles(model, seconds),
            arrivals,
            departures: arrivals - gain / seconds,
        })
    }

    /// Whether the rise is too great to be chance.
    fn exceeds_noise(&self, curve: &[f64; PARTS], rise: f64) -> bool {
        let replications = self.rises.count();
        if replications < MIN_FOR_DEVIATION {
            return rise > SCATTERS * scatter(curve, rise);
        }
        let error = self.rises.squared_error().sqrt();
        rise > STANDARD_ERRORS * error && rise > DEVIATIONS * error * f64::from(replications).sqrt()
    }

    /// The elements that gain most, as [`Growth::piles`] lists them.
    fn piles(&self, model: &Model, seconds: f64) -> Vec<(String, f64)> {
        let most = self.gains.iter().copied().max().unwrap_or(0).max(1) as f64;
        let gains = model.elements.iter().zip(&self.gains);
        let mut piles: Vec<_> = gains
            .filter(|(_, gain)| **gain as f64 >= PILE_SHARE * most)
            .collect();
        piles.sort_by_key(|(_, gain)| std::cmp::Reverse(**gain));
        let per_second = |gain: i64| gain as f64 / f64::from(self.rises.count()) / seconds;
        piles
            .iter()
            .take(MAX_PILES)
            .map(|(element, gain)| (element.name.clone(), per_second(**gain)))
            .collect()
    }
}

/// The middle of each part, as a share of the span from its middle.
fn offsets() -> impl Iterator<Item = f64> {
    (0..PARTS).map(|part| (part as f64 + 0.5) / PARTS as f64 - 0.5)
}

/// By how much the least-squares line through the levels rises over the span.
fn rise(levels: &[f64; PARTS]) -> f64 {
    let moment: f64 = offsets()
        .zip(levels)
        .map(|(offset, level)| offset * level)
        .sum();
    moment / offsets().map(|offset| offset * offset).sum::<f64>()
}

/// The root mean square distance of the levels from that line.
fn scatter(levels: &[f64; PARTS], rise: f64) -> f64 {
    let residuals: Moments = offsets()
        .zip(levels)
        .map(|(offset, level)| level - rise * offset)
        .collect();
    (residuals.squared_error() * PARTS as f64).sqrt()
}

/// Whether each quarter of the span is above the one before, by a quarter of what the line gives
/// it.
fn rises_throughout(levels: &[f64; PARTS], rise: f64) -> bool {
    let quarters: Vec<f64> = levels
        .chunks(PARTS / 4)
        .map(|part| part.iter().sum::<f64>() / part.len() as f64)
        .collect();
    quarters
        .windows(2)
        .all(|pair| pair[1] - pair[0] >= rise / 16.0)
}
