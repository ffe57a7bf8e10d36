//! The variants of a sweep side by side, for a person at a terminal.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::figures::{Reading, assignments, decimals_for, fully, mean_alone, noise, span};
use super::grid::{Cell, Grid, Tone};
use super::table::settings;
use super::text::{BOLD, counted, paragraph, printable, styled};
use crate::diagnostic::Diagnostic;
use crate::study::{Estimate, Figure, Ranking, Settings, Standing, Sweep, Variant};

/// So many of the model's reports get a column.
const MOST_REPORTS: usize = 4;
/// So many variants are named in one sentence.
const MOST_NAMED: usize = 5;

/// With ANSI colours.
pub fn render(sweep: &Sweep, ranking: &Ranking) -> String {
    let blocks = [head(sweep), grid(sweep, ranking).render(), paragraph(conclusion(sweep, ranking))];
    blocks.into_iter().filter(|block| !block.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

/// The errors and warnings of the variants. Those that say the same are given once.
pub fn complaints(sweep: &Sweep) -> Vec<Diagnostic> {
    let mut said = IndexMap::<(bool, &str), Vec<&Variant>>::new();
    for variant in &sweep.variants {
        let warnings = variant.warnings.iter().map(|warning| (false, warning.as_str()));
        for complaint in variant.error().map(|error| (true, error)).into_iter().chain(warnings) {
            said.entry(complaint).or_default().push(variant);
        }
    }
    let diagnostic = |((is_error, message), variants): ((bool, &str), Vec<&Variant>)| {
        let is_all = variants.len() == sweep.variants.len() && variants.len() > 1;
        let who = if is_all { "every variant".to_owned() } else { named(&variants) };
        match is_error {
            true => Diagnostic::error("variant", format!("{who} failed: {message}")),
            false => Diagnostic::warning("variant", format!("with {who}: {message}")),
        }
    };
    said.into_iter().map(diagnostic).collect()
}

fn head(sweep: &Sweep) -> String {
    let mut text = styled(BOLD, &printable(&sweep.design.model));
    text.extend(sweep.design.experiment.iter().map(|name| format!(", experiment {}", printable(name))));
    format!("{text}: {}\n{}", extent(sweep), paragraph(question(sweep)))
}

/// `7 variants, each 8 h, 10 replications, seed 1`
pub(super) fn extent(sweep: &Sweep) -> String {
    let mut runs = sweep.variants.iter().filter_map(Variant::results).map(|results| &results.run);
    let shared = runs.next().filter(|first| runs.all(|run| run == *first));
    let each = shared.map(|run| format!(", each {}", settings(run, None))).unwrap_or_default();
    counted(sweep.design.variant_count, "variant") + &each
}

/// The goal and the condition.
pub(super) fn question(sweep: &Sweep) -> impl Iterator<Item = String> {
    let design = &sweep.design;
    let goal =
        design.goal.iter().map(|goal| format!("{} {}", if goal.maximize { "Maximize" } else { "Minimize" }, goal.text));
    goal.chain(design.subject_to.iter().map(|condition| format!("Subject to {condition}")))
}

/// As in `minimize: vehicles`. Such a goal has no noise, and needs no column or chart of its own.
pub(super) fn goal_is_param(sweep: &Sweep) -> bool {
    let is_varied = |name: &str| sweep.variants.iter().any(|variant| variant.varied.contains_key(name));
    sweep.design.goal.as_ref().is_some_and(|goal| is_varied(&goal.text))
}

pub(super) fn grid(sweep: &Sweep, ranking: &Ranking) -> Grid {
    let variants = &sweep.variants;
    let mut grid = Grid::default();
    if variants.is_empty() {
        return grid;
    }
    for name in variants.iter().flat_map(|variant| variant.varied.keys()).collect::<IndexSet<_>>() {
        push_param(&mut grid, name, variants.iter().map(|variant| variant.params.get(name)).collect());
    }
    let goal = sweep.design.goal.as_ref().map(|goal| goal.text.as_str());
    if let Some(goal) = goal.filter(|_| !goal_is_param(sweep)) {
        let standings = || variants.iter().zip(&ranking.standings);
        let goals = standings().map(|(variant, standing)| variant.results().map(|_| &standing.goal));
        push_compared(&mut grid, if goal.len() <= 24 { goal } else { "goal" }, goals.collect(), true);
        let differences =
            standings().map(|(_, standing)| Some(&standing.difference).filter(|own| **own != Figure::Missing));
        push_compared(&mut grid, "against best", differences.collect(), true);
    }
    if ranking.best.is_some() || !variants.iter().all(Variant::is_feasible) {
        let marks = variants.iter().zip(&ranking.standings).enumerate();
        grid.push("", marks.map(|(place, (variant, standing))| mark(variant, standing, ranking.best == Some(place))));
    }
    let with_intervals = goal.is_none() || goal_is_param(sweep);
    let results = || variants.iter().map(Variant::results);
    let reports: IndexSet<&Arc<str>> = results().flatten().flat_map(|results| results.reports.keys()).collect();
    for name in reports.into_iter().filter(|name| Some(&***name) != goal).take(MOST_REPORTS) {
        push_compared(
            &mut grid,
            &printable(name),
            results().map(|own| own?.reports.get(name)).collect(),
            with_intervals,
        );
    }
    for (heading, path) in
        [("throughput", "throughput"), ("lead time", "lead.mean"), ("wip", "wip.mean"), ("bottleneck", "bottleneck")]
    {
        if goal.and_then(|goal| goal.strip_prefix("total.")) != Some(path) {
            let figures = results().map(|own| own?.total()?.at(path)).collect();
            push_compared(&mut grid, heading, figures, with_intervals && path != "wip.mean");
        }
    }
    push_if_uneven(&mut grid, "replications", sweep, |run| run.replications.to_string());
    push_if_uneven(&mut grid, "warm-up", sweep, |run| span(run.warmup));
    grid
}

/// Its values are exact. They share the unit of the largest if that keeps them all short.
fn push_param(grid: &mut Grid, name: &str, values: Vec<Option<&Figure>>) {
    let estimates = || values.iter().flatten().filter_map(|value| value.estimate());
    let largest = estimates().map(|estimate| estimate.mean.abs()).fold(0.0, f64::max);
    let shared = |estimate: &Estimate| Reading::exact(estimate, &estimate.scale.unit(largest));
    let are_short = estimates().all(|estimate| shared(estimate).number.len() <= 5);
    let read = |estimate: &Estimate| if are_short { shared(estimate) } else { Reading::full(estimate) };
    grid.push(&printable(name), values.iter().map(|value| Cell::of(*value, read)));
}

/// A column whose numbers share one unit and one count of decimals. One with no values is left out.
fn push_compared(grid: &mut Grid, heading: &str, figures: Vec<Option<&Figure>>, with_intervals: bool) {
    if figures.iter().flatten().all(|figure| **figure == Figure::Missing) {
        return;
    }
    let estimates = || figures.iter().flatten().filter_map(|figure| figure.estimate());
    let size = median(estimates().map(|estimate| estimate.mean.abs())).unwrap_or(1.0);
    let typical_noise = median(estimates().filter_map(noise)).filter(|_| with_intervals);
    let are_whole = estimates().all(|estimate| estimate.scale.unit(size).count(estimate.mean).fract() == 0.0);
    let read = |estimate: &Estimate| {
        let unit = estimate.scale.unit(size);
        let decimals = match typical_noise {
            Some(half_width) => decimals_for(unit.count(half_width), 2),
            None if are_whole => 0,
            None => decimals_for(unit.count(size), if with_intervals { 5 } else { 3 }),
        };
        Reading::with_decimals(&if with_intervals { estimate.clone() } else { mean_alone(estimate) }, &unit, decimals)
    };
    grid.push(heading, figures.iter().map(|figure| Cell::of(*figure, read)));
}

/// Of those above 0.
fn median(numbers: impl Iterator<Item = f64>) -> Option<f64> {
    let mut numbers: Vec<f64> = numbers.filter(|number| *number > 0.0).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.get(numbers.len() / 2).copied()
}

fn push_if_uneven(grid: &mut Grid, heading: &str, sweep: &Sweep, text: impl Fn(&Settings) -> String) {
    let texts: Vec<_> =
        sweep.variants.iter().map(|variant| variant.results().map(|results| text(&results.run))).collect();
    if texts.iter().flatten().collect::<IndexSet<_>>().len() > 1 {
        grid.push(heading, texts.into_iter().map(|text| Cell::plain(text.unwrap_or_default())));
    }
}

fn mark(variant: &Variant, standing: &Standing, is_best: bool) -> Cell {
    let (word, tone) = match () {
        _ if is_best => ("best", Tone::Good),
        _ if standing.tied => ("tied", Tone::Notable),
        _ if variant.error().is_some() => ("failed", Tone::Bad),
        _ if !variant.is_feasible() => ("infeasible", Tone::Faint),
        _ => ("", Tone::Faint),
    };
    Cell::Text(word.to_owned(), tone)
}

pub(super) fn conclusion(sweep: &Sweep, ranking: &Ranking) -> Vec<String> {
    let (design, variants) = (&sweep.design, &sweep.variants);
    let mut sentences = Vec::new();
    if variants.len() < design.variant_count {
        sentences.push(format!(
            "The sweep was interrupted after {} of {} variants.",
            variants.len(),
            design.variant_count
        ));
    }
    let failed: Vec<&Variant> = variants.iter().filter(|variant| variant.error().is_some()).collect();
    if !failed.is_empty() {
        sentences.push(format!("{} failed: {}.", counted(failed.len(), "variant"), named(&failed)));
    }
    let Some((best, goal)) = ranking.best.zip(design.goal.as_ref()) else {
        if design.subject_to.is_some() && failed.len() < variants.len() && !variants.iter().any(Variant::is_feasible) {
            sentences.push("No variant is feasible.".to_owned());
        }
        return sentences;
    };
    let winner = named(&[&variants[best]]);
    sentences.push(match goal_is_param(sweep) {
        true => format!("The best is {winner}."),
        false => format!("The best is {winner}, where {} is {}.", goal.text, fully(&ranking.standings[best].goal)),
    });
    let tied = variants.iter().zip(&ranking.standings).filter(|(_, standing)| standing.tied);
    let tied: Vec<&Variant> = tied.map(|(variant, _)| variant).collect();
    let has_rivals = !goal_is_param(sweep) && variants.iter().filter(|variant| variant.is_feasible()).count() > 1;
    let is_replicated = variants[best].results().is_some_and(|results| results.run.replications > 1);
    if !tied.is_empty() {
        sentences.push(format!("Within the noise, it is tied with {}.", named(&tied)));
    } else if has_rivals && is_replicated {
        sentences.push("It beats each other feasible variant by more than the noise, at 95 % confidence.".to_owned());
    }
    if has_rivals && !is_replicated {
        sentences.push("One replication cannot tell a difference from noise: try `--replications 10`.".to_owned());
    }
    sentences
}

/// `places = 1; places = 3`
fn named(variants: &[&Variant]) -> String {
    let names = variants.iter().take(MOST_NAMED).map(|variant| assignments(&variant.varied).join(", "));
    let more = (variants.len() > MOST_NAMED).then(|| format!("and {} more", variants.len() - MOST_NAMED));
    names.chain(more).collect::<Vec<_>>().join("; ")
}
