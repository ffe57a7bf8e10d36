//! The variants of a sweep side by side, for a person at a terminal.

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::Unit;
use diorama_study::{Estimate, Figure, Ranking, Settings, Standing, Sweep, Variant};
use indexmap::{IndexMap, IndexSet};

use super::figures::{Reading, decimals_for, mean_alone, noise, span};
use super::grid::{Cell, Grid, Tone};
use super::headline::Subject;
use super::sweep_verdict::{conclusion, named};
use super::table::settings;
use super::text::{BOLD, counted, paragraph, printable, styled};

/// So many of the model's reports get a column.
const MAX_REPORTS: usize = 4;
/// A goal or a side with a longer text than this is not headed by it in full.
const LONGEST_HEADING: usize = 24;

/// With ANSI colours.
pub fn render(sweep: &Sweep, ranking: &Ranking) -> String {
    let blocks = [
        head(sweep),
        grid(sweep, ranking).render(),
        paragraph(conclusion(sweep, ranking)),
    ];
    blocks
        .into_iter()
        .filter(|block| !block.trim().is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

/// The errors and warnings of the variants. Those that say the same are given once.
pub fn complaints(sweep: &Sweep) -> Vec<Diagnostic> {
    let mut said = IndexMap::<(bool, &str), Vec<&Variant>>::new();
    for variant in &sweep.variants {
        let warnings = variant
            .warnings
            .iter()
            .map(|warning| (false, warning.as_str()));
        for complaint in variant
            .error()
            .map(|error| (true, error))
            .into_iter()
            .chain(warnings)
        {
            said.entry(complaint).or_default().push(variant);
        }
    }
    let diagnostic = |((is_error, message), variants): ((bool, &str), Vec<&Variant>)| {
        let is_all = variants.len() == sweep.variants.len() && variants.len() > 1;
        let who = if is_all {
            "every variant".to_owned()
        } else {
            named(&variants)
        };
        match is_error {
            true => Diagnostic::error(Code::Variant, format!("{who} failed: {message}")),
            false => Diagnostic::warning(Code::Variant, format!("with {who}: {message}")),
        }
    };
    said.into_iter().map(diagnostic).collect()
}

fn head(sweep: &Sweep) -> String {
    let mut text = styled(BOLD, &printable(&sweep.design.model));
    text.extend(
        sweep
            .design
            .experiment
            .iter()
            .map(|name| format!(", experiment {}", printable(name))),
    );
    format!("{text}: {}\n{}", extent(sweep), paragraph(question(sweep)))
}

/// `7 variants, each 8 h, 10 replications, seed 1`
pub(super) fn extent(sweep: &Sweep) -> String {
    let mut runs = sweep
        .variants
        .iter()
        .filter_map(Variant::results)
        .map(|results| &results.run);
    let shared = runs.next().filter(|first| runs.all(|run| run == *first));
    let each = shared
        .map(|run| format!(", each {}", settings(run, None)))
        .unwrap_or_default();
    counted(sweep.design.variant_count, "variant") + &each
}

/// The goal and the condition.
pub(super) fn question(sweep: &Sweep) -> impl Iterator<Item = String> {
    let design = &sweep.design;
    let goal = design.goal.iter().map(|goal| {
        format!(
            "{} {}",
            if goal.maximize {
                "Maximize"
            } else {
                "Minimize"
            },
            goal.text
        )
    });
    goal.chain(
        design
            .subject_to
            .iter()
            .map(|condition| format!("Subject to {condition}")),
    )
}

/// As in `minimize: vehicles`. Such a goal has no noise, and needs no column or chart of its own.
pub(super) fn goal_is_param(sweep: &Sweep) -> bool {
    let is_varied = |name: &str| {
        sweep
            .variants
            .iter()
            .any(|variant| variant.varied.contains_key(name))
    };
    sweep
        .design
        .goal
        .as_ref()
        .is_some_and(|goal| is_varied(&goal.text))
}

pub(super) fn grid(sweep: &Sweep, ranking: &Ranking) -> Grid {
    let variants = &sweep.variants;
    let mut grid = Grid::default();
    if variants.is_empty() {
        return grid;
    }
    for name in variants
        .iter()
        .flat_map(|variant| variant.varied.keys())
        .collect::<IndexSet<_>>()
    {
        push_param(
            &mut grid,
            name,
            variants
                .iter()
                .map(|variant| variant.params.get(name))
                .collect(),
        );
    }
    let goal = sweep.design.goal.as_ref().map(|goal| goal.text.as_str());
    if let Some(goal) = goal.filter(|_| !goal_is_param(sweep)) {
        let standings = || variants.iter().zip(&ranking.standings);
        let goals =
            standings().map(|(variant, standing)| variant.results().map(|_| &standing.goal));
        push_compared(
            &mut grid,
            if goal.len() <= LONGEST_HEADING {
                goal
            } else {
                "goal"
            },
            goals.collect(),
            true,
        );
        let differences = standings()
            .map(|(_, standing)| Some(&standing.difference).filter(|own| **own != Figure::Missing));
        push_compared(&mut grid, "against best", differences.collect(), true);
    }
    if ranking.best.is_some()
        || variants
            .iter()
            .any(|variant| !variant.is_feasible() || variant.is_growing())
    {
        let marks = variants.iter().zip(&ranking.standings).enumerate();
        grid.push(
            "",
            marks.map(|(place, (variant, standing))| {
                mark(variant, standing, ranking.best == Some(place))
            }),
        );
    }
    let with_intervals = goal.is_none() || goal_is_param(sweep);
    let results = || variants.iter().map(Variant::results);
    let reports: IndexSet<&Arc<str>> = results()
        .flatten()
        .flat_map(|results| results.reports.keys())
        .collect();
    let sides = compared_sides(sweep);
    let figures_of = |side: &str| {
        variants
            .iter()
            .map(|variant| variant.run()?.sides.get(side))
            .collect::<Vec<_>>()
    };
    for side in &sides {
        push_compared(&mut grid, &shortened(side), figures_of(side), true);
    }
    let is_shown = |text: &str| Some(text) == goal || sides.contains(text);
    for name in reports
        .into_iter()
        .filter(|name| !is_shown(name))
        .take(MAX_REPORTS)
    {
        push_compared(
            &mut grid,
            &printable(name),
            results().map(|own| own?.reports.get(name)).collect(),
            with_intervals,
        );
    }
    let subject = Subject::shared_by(results().flatten());
    let is_repeated = |path: &str| subject == Subject::All && is_shown(&format!("total.{path}"));
    let throughputs: Vec<_> = results().map(|own| subject.throughput(own?)).collect();
    let times: Vec<_> = results().map(|own| subject.time(own?)).collect();
    let columns = [
        (subject.throughput_name(), "throughput", throughputs),
        (subject.time_name(), "lead.mean", times),
    ];
    for (heading, path, figures) in columns {
        // With one sink, its results are those of `total` again.
        let is_a_side = sides
            .iter()
            .any(|side| side.ends_with(path) && figures_of(side) == figures);
        if !is_repeated(path) && !is_a_side {
            push_compared(&mut grid, &heading, figures, with_intervals);
        }
    }
    for (heading, path) in [("wip", "wip.mean"), ("bottleneck", "bottleneck")] {
        if !is_shown(&format!("total.{path}")) {
            push_compared(
                &mut grid,
                heading,
                results().map(|own| own?.total()?.at(path)).collect(),
                false,
            );
        }
    }
    push_if_uneven(&mut grid, "replications", sweep, |run| {
        run.replications.to_string()
    });
    push_if_uneven(&mut grid, "warm-up", sweep, |run| span(run.warmup));
    grid
}

/// The sides of the comparisons in `subject_to`, but for those that are shown anyway: the goal, a varied param, and a
/// value that is written out.
pub(super) fn compared_sides(sweep: &Sweep) -> IndexSet<&str> {
    let goal = sweep.design.goal.as_ref().map(|goal| goal.text.as_str());
    let mut sides = IndexSet::new();
    for variant in &sweep.variants {
        let texts = variant
            .run()
            .into_iter()
            .flat_map(|run| run.sides.keys())
            .map(|text| &**text);
        sides.extend(texts.filter(|text| {
            Some(*text) != goal && !variant.varied.contains_key(*text) && !is_literal(text)
        }));
    }
    sides
}

/// `240 s`, `-1.5`, `60/h`, `"press"`
pub(super) fn is_literal(text: &str) -> bool {
    let unit =
        text.trim_start_matches(|letter: char| letter.is_ascii_digit() || "-._".contains(letter));
    let is_quantity =
        unit.len() < text.len() && (unit.is_empty() || Unit::parse(unit.trim()).is_some());
    is_quantity || text.starts_with('"')
}

fn shortened(text: &str) -> String {
    let text = printable(text);
    match text.char_indices().nth(2 * LONGEST_HEADING) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Its values are exact. They share the unit of the largest if that keeps them all short.
fn push_param(grid: &mut Grid, name: &str, values: Vec<Option<&Figure>>) {
    let estimates = || values.iter().flatten().filter_map(|value| value.estimate());
    let largest = estimates()
        .map(|estimate| estimate.mean.abs())
        .fold(0.0, f64::max);
    let shared = |estimate: &Estimate| Reading::exact(estimate, &estimate.scale.unit(largest));
    let are_short = estimates().all(|estimate| shared(estimate).number.len() <= 5);
    let read = |estimate: &Estimate| {
        if are_short {
            shared(estimate)
        } else {
            Reading::full(estimate)
        }
    };
    grid.push(
        &printable(name),
        values.iter().map(|value| Cell::of(*value, read)),
    );
}

/// A column whose numbers share one unit and one count of decimals. One with no values is left out.
fn push_compared(
    grid: &mut Grid,
    heading: &str,
    figures: Vec<Option<&Figure>>,
    with_intervals: bool,
) {
    if figures
        .iter()
        .flatten()
        .all(|figure| **figure == Figure::Missing)
    {
        return;
    }
    let estimates = || {
        figures
            .iter()
            .flatten()
            .filter_map(|figure| figure.estimate())
    };
    let size = median(estimates().map(|estimate| estimate.mean.abs())).unwrap_or(1.0);
    let typical_noise = median(estimates().filter_map(noise)).filter(|_| with_intervals);
    let are_whole =
        estimates().all(|estimate| estimate.scale.unit(size).count(estimate.mean).fract() == 0.0);
    let read = |estimate: &Estimate| {
        let unit = estimate.scale.unit(size);
        let decimals = match typical_noise {
            Some(half_width) => decimals_for(unit.count(half_width), 2),
            None if are_whole => 0,
            None => decimals_for(unit.count(size), if with_intervals { 5 } else { 3 }),
        };
        Reading::with_decimals(
            &if with_intervals {
                estimate.clone()
            } else {
                mean_alone(estimate)
            },
            &unit,
            decimals,
        )
    };
    grid.push(
        heading,
        figures.iter().map(|figure| Cell::of(*figure, read)),
    );
}

/// Of those above 0.
fn median(numbers: impl Iterator<Item = f64>) -> Option<f64> {
    let mut numbers: Vec<f64> = numbers.filter(|number| *number > 0.0).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.get(numbers.len() / 2).copied()
}

fn push_if_uneven(
    grid: &mut Grid,
    heading: &str,
    sweep: &Sweep,
    text: impl Fn(&Settings) -> String,
) {
    let texts: Vec<_> = sweep
        .variants
        .iter()
        .map(|variant| variant.results().map(|results| text(&results.run)))
        .collect();
    if texts.iter().flatten().collect::<IndexSet<_>>().len() > 1 {
        grid.push(
            heading,
            texts
                .into_iter()
                .map(|text| Cell::plain(text.unwrap_or_default())),
        );
    }
}

fn mark(variant: &Variant, standing: &Standing, is_best: bool) -> Cell {
    let (word, tone) = match () {
        _ if is_best => ("best", Tone::Good),
        _ if standing.tied => ("tied", Tone::Notable),
        _ if variant.error().is_some() => ("failed", Tone::Bad),
        _ if variant.is_undecided() => ("undecided", Tone::Notable),
        _ if !variant.is_feasible() => ("infeasible", Tone::Faint),
        _ => ("", Tone::Notable),
    };
    let words = [word, if variant.is_growing() { "growing" } else { "" }];
    Cell::Text(
        words
            .into_iter()
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(", "),
        tone,
    )
}
