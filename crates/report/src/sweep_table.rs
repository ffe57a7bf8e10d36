//! The variants of a sweep side by side, for a person at a terminal.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::Unit;
use diorama_study::{Estimate, Figure, Ranking, Results, Settings, Standing, Sweep, Variant};
use indexmap::{IndexMap, IndexSet};

use crate::grid::{Cell, Grid, Tone};
use crate::headline::LoadGroup;
use crate::numbers::{Intervals, NumberText, decimals_for, duration_text, half_width_of};
use crate::sweep_conclusion::{conclusion, variant_names};
use crate::table::describe_settings;
use crate::text::{BOLD, counted, paragraph, printable, styled, truncated};

/// The most of the model's reports that get a column.
const MAX_REPORTS: usize = 4;
/// The length of the longest goal that heads its column. A longer one is headed `goal`.
const MAX_GOAL_HEADING: usize = 24;
/// The length at which the heading of a side of a comparison is cut.
const MAX_SIDE_HEADING: usize = 48;

/// The table of a sweep and its conclusion, with ANSI colours.
pub fn render(sweep: &Sweep, ranking: &Ranking) -> String {
    let mut blocks = vec![
        header(sweep),
        grid(sweep, ranking).render(),
        paragraph(conclusion(sweep, ranking)),
    ];
    blocks.retain(|block| !block.trim().is_empty());
    blocks.join("\n")
}

/// An error or a warning of a variant.
#[derive(PartialEq, Eq, Hash)]
enum Complaint<'a> {
    Error(&'a str),
    Warning(&'a str),
}

/// The errors and warnings of the variants. One that several have is given once.
pub fn variant_diagnostics(sweep: &Sweep) -> Vec<Diagnostic> {
    let mut by_complaint = IndexMap::<Complaint, Vec<&Variant>>::new();
    for variant in &sweep.variants {
        let error = variant.error().map(Complaint::Error);
        let warnings = variant.warnings.iter().map(|text| Complaint::Warning(text));
        for complaint in error.into_iter().chain(warnings) {
            by_complaint.entry(complaint).or_default().push(variant);
        }
    }
    let mut diagnostics = Vec::new();
    for (complaint, variants) in by_complaint {
        let who = if variants.len() == sweep.variants.len() && variants.len() > 1 {
            "every variant".to_owned()
        } else {
            variant_names(&variants)
        };
        diagnostics.push(match complaint {
            Complaint::Error(message) => {
                Diagnostic::error(Code::Variant, format!("{who} failed: {message}"))
            }
            Complaint::Warning(message) => {
                Diagnostic::warning(Code::Variant, format!("with {who}: {message}"))
            }
        });
    }
    diagnostics
}

/// The lines with the model's name, how it was run, and the question.
fn header(sweep: &Sweep) -> String {
    let mut name = styled(BOLD, &printable(&sweep.design.model));
    if let Some(experiment) = &sweep.design.experiment {
        name += &format!(", experiment {}", printable(experiment));
    }
    let question = paragraph(question(sweep));
    format!("{name}: {}\n{question}", describe_sweep(sweep))
}

/// A phrase such as `7 variants, each 8 h, 10 replications, seed 1`. It has the settings only if
/// all variants share them.
pub(crate) fn describe_sweep(sweep: &Sweep) -> String {
    let mut text = counted(sweep.design.variant_count, "variant");
    let mut results = sweep.variants.iter().filter_map(Variant::summary);
    if let Some(first) = results.next()
        && results.all(|other| other.run == first.run)
    {
        text += &format!(", each {}", describe_settings(&first.run, None));
    }
    text
}

/// A line for the goal and one for the constraint, as far as there are any.
pub(crate) fn question(sweep: &Sweep) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(goal) = &sweep.design.goal {
        let verb = if goal.maximize {
            "Maximize"
        } else {
            "Minimize"
        };
        lines.push(format!("{verb} {}", goal.text));
    }
    if let Some(condition) = &sweep.design.subject_to {
        lines.push(format!("Subject to {condition}"));
    }
    lines
}

fn goal_text(sweep: &Sweep) -> Option<&str> {
    Some(&sweep.design.goal.as_ref()?.text)
}

/// The text of the goal, unless it is a varied param, as in `minimize: vehicles`. Such a goal has
/// no noise, and needs no column or chart of its own.
pub(crate) fn measured_goal(sweep: &Sweep) -> Option<&str> {
    let goal = goal_text(sweep)?;
    let mut variants = sweep.variants.iter();
    let is_param = variants.any(|variant| variant.varied.contains_key(goal));
    (!is_param).then_some(goal)
}

/// The names of the params that the sweep varies.
pub(crate) fn varied_params(sweep: &Sweep) -> IndexSet<&str> {
    let variants = sweep.variants.iter();
    let names = variants.flat_map(|variant| variant.varied.keys());
    names.map(|name| &**name).collect()
}

/// The text and the value of each side of the comparisons in `subject_to` that is not a literal.
pub(crate) fn measured_sides(variant: &Variant) -> impl Iterator<Item = (&str, &Figure)> {
    let sides = variant.run().into_iter().flat_map(|run| &run.sides);
    sides
        .map(|(text, figure)| (&**text, figure))
        .filter(|(text, _)| !is_literal(text))
}

/// The texts of those sides in all variants, without the goal and the varied params, which are
/// shown anyway.
pub(crate) fn compared_sides(sweep: &Sweep) -> IndexSet<&str> {
    let goal = goal_text(sweep);
    let mut sides = IndexSet::new();
    for variant in &sweep.variants {
        for (text, _) in measured_sides(variant) {
            if Some(text) != goal && !variant.varied.contains_key(text) {
                sides.insert(text);
            }
        }
    }
    sides
}

/// Whether a formula is a value written out, such as `240 s`, `-1.5`, `60/h` or `"press"`.
fn is_literal(text: &str) -> bool {
    let unit =
        text.trim_start_matches(|letter: char| letter.is_ascii_digit() || "-._".contains(letter));
    let has_number = unit.len() < text.len();
    let is_quantity = has_number && (unit.is_empty() || Unit::parse(unit.trim()).is_some());
    is_quantity || text.starts_with('"')
}

/// The table with a row for each variant.
pub(crate) fn grid(sweep: &Sweep, ranking: &Ranking) -> Grid {
    if sweep.variants.is_empty() {
        return Grid::default();
    }
    let mut table = VariantTable {
        sweep,
        ranking,
        sides: compared_sides(sweep),
        grid: Grid::default(),
    };
    // A measured goal has the intervals, and the figures beside it are then kept short.
    let intervals = match measured_goal(sweep) {
        Some(_) => Intervals::Hidden,
        None => Intervals::Shown,
    };
    table.add_params();
    table.add_goal();
    table.add_status();
    table.add_sides();
    table.add_reports(intervals);
    table.add_headline(intervals);
    table.add_setting("replications", |run| run.replications.to_string());
    table.add_setting("warm-up", |run| duration_text(run.warmup));
    table.grid
}

/// The figure that each variant has in one column, if any.
type ColumnFigures<'a> = Vec<Option<&'a Figure>>;

/// The table of variants in the making.
struct VariantTable<'a> {
    sweep: &'a Sweep,
    ranking: &'a Ranking,
    /// The [`compared_sides`].
    sides: IndexSet<&'a str>,
    grid: Grid,
}

impl<'a> VariantTable<'a> {
    /// The figure that `pick` takes from each variant's results.
    fn figures(&self, pick: impl Fn(&'a Results) -> Option<&'a Figure>) -> ColumnFigures<'a> {
        let variants = self.sweep.variants.iter();
        variants.map(|variant| pick(variant.summary()?)).collect()
    }

    fn side_figures(&self, side: &str) -> ColumnFigures<'a> {
        let variants = self.sweep.variants.iter();
        variants
            .map(|variant| variant.run()?.sides.get(side))
            .collect()
    }

    /// Whether a formula is the goal or a side, and so has its column already.
    fn is_shown(&self, formula: &str) -> bool {
        Some(formula) == goal_text(self.sweep) || self.sides.contains(formula)
    }

    fn add_params(&mut self) {
        for name in varied_params(self.sweep) {
            let variants = self.sweep.variants.iter();
            let values: Vec<_> = variants.map(|variant| variant.params.get(name)).collect();
            self.grid.add_column(&printable(name), param_cells(&values));
        }
    }

    /// Adds a measured goal, and its difference from the best variant's.
    fn add_goal(&mut self) {
        let Some(goal) = measured_goal(self.sweep) else {
            return;
        };
        let mut goals = Vec::new();
        let mut differences = Vec::new();
        for (variant, standing) in self.sweep.variants.iter().zip(&self.ranking.standings) {
            let difference = &standing.difference;
            goals.push(variant.summary().map(|_| &standing.goal));
            differences.push((*difference != Figure::Missing).then_some(difference));
        }
        let heading = if goal.len() <= MAX_GOAL_HEADING {
            goal
        } else {
            "goal"
        };
        self.add_figures(heading, &goals, Intervals::Shown);
        self.add_figures("against best", &differences, Intervals::Shown);
    }

    /// Adds the words such as `best` and `infeasible`, if any variant has one.
    fn add_status(&mut self) {
        let variants = &self.sweep.variants;
        let ranking = self.ranking;
        let is_marked = |variant: &Variant| !variant.is_feasible() || variant.is_growing();
        if ranking.best.is_some() || variants.iter().any(is_marked) {
            let ranked = variants.iter().zip(&ranking.standings).enumerate();
            let cells = ranked.map(|(index, (variant, standing))| {
                status_cell(variant, standing, ranking.best == Some(index))
            });
            self.grid.add_column("", cells);
        }
    }

    fn add_sides(&mut self) {
        for side in self.sides.clone() {
            let heading = truncated(&printable(side), MAX_SIDE_HEADING);
            self.add_figures(&heading, &self.side_figures(side), Intervals::Shown);
        }
    }

    fn add_reports(&mut self, intervals: Intervals) {
        let all_results = self.sweep.variants.iter().filter_map(Variant::summary);
        let names: IndexSet<&str> = all_results
            .flat_map(|results| results.reports.keys())
            .map(|name| &**name)
            .filter(|name| !self.is_shown(name))
            .collect();
        for name in names.into_iter().take(MAX_REPORTS) {
            let figures = self.figures(|results| results.reports.get(name));
            self.add_figures(&printable(name), &figures, intervals);
        }
    }

    /// Adds the throughput, the lead time, the work in process and the bottleneck, as far as they
    /// are not shown already.
    fn add_headline(&mut self, intervals: Intervals) {
        let group = LoadGroup::of_variants(self.sweep.variants.iter().filter_map(Variant::summary));
        let throughputs = self.figures(|results| group.throughput(results));
        let times = self.figures(|results| group.time(results));
        for (heading, path, figures) in [
            (group.throughput_name(), "throughput", throughputs),
            (group.time_name(), "lead.mean", times),
        ] {
            let is_shown = group == LoadGroup::All && self.is_shown(&format!("total.{path}"));
            // With one sink, its results are those of `total` again.
            let equals_a_side = self
                .sides
                .iter()
                .any(|side| side.ends_with(path) && self.side_figures(side) == figures);
            if !is_shown && !equals_a_side {
                self.add_figures(&heading, &figures, intervals);
            }
        }
        for (heading, path) in [("wip", "wip.mean"), ("bottleneck", "bottleneck")] {
            if !self.is_shown(&format!("total.{path}")) {
                let figures = self.figures(|results| results.total()?.at(path));
                self.add_figures(heading, &figures, Intervals::Hidden);
            }
        }
    }

    /// Adds a setting of the run, if the variants differ in it.
    fn add_setting(&mut self, heading: &str, text_of: impl Fn(&Settings) -> String) {
        let texts: Vec<Option<String>> = self
            .sweep
            .variants
            .iter()
            .map(|variant| variant.summary().map(|results| text_of(&results.run)))
            .collect();
        let distinct: IndexSet<&String> = texts.iter().flatten().collect();
        if distinct.len() > 1 {
            let cells = texts.into_iter().map(Option::unwrap_or_default);
            self.grid.add_column(heading, cells.map(Cell::plain));
        }
    }

    /// Adds a column of measured figures, unless none has a value.
    fn add_figures(&mut self, heading: &str, figures: &[Option<&Figure>], intervals: Intervals) {
        let mut present = figures.iter().flatten();
        if present.any(|figure| **figure != Figure::Missing) {
            self.grid
                .add_column(heading, comparable_cells(figures, intervals));
        }
    }
}

fn estimates_in<'f>(figures: &[Option<&'f Figure>]) -> Vec<&'f Estimate> {
    let present = figures.iter().copied().flatten();
    present.filter_map(Figure::estimate).collect()
}

/// The cells of a param's exact values. They share the unit of the largest if that keeps all short.
fn param_cells(values: &[Option<&Figure>]) -> Vec<Cell> {
    let estimates = estimates_in(values);
    let sizes = estimates.iter().map(|estimate| estimate.mean.abs());
    let largest = sizes.fold(0.0, f64::max);
    let in_shared_unit =
        |estimate: &Estimate| NumberText::exact(estimate, &estimate.scale.unit(largest));
    let are_short = estimates
        .iter()
        .all(|estimate| in_shared_unit(estimate).number.len() <= 5);
    let format = |estimate: &Estimate| {
        if are_short {
            in_shared_unit(estimate)
        } else {
            NumberText::full(estimate)
        }
    };
    values
        .iter()
        .map(|value| Cell::of(*value, format))
        .collect()
}

/// Cells whose numbers share one unit and one number of decimals, so that they can be compared.
fn comparable_cells(figures: &[Option<&Figure>], intervals: Intervals) -> Vec<Cell> {
    let estimates = estimates_in(figures);
    let sizes = estimates.iter().map(|estimate| estimate.mean.abs());
    let typical_size = positive_median(sizes).unwrap_or(1.0);
    let unit_of = |estimate: &Estimate| estimate.scale.unit(typical_size);
    let are_whole = estimates
        .iter()
        .all(|estimate| unit_of(estimate).count(estimate.mean).fract() == 0.0);
    let typical_half_width = positive_median(estimates.iter().copied().filter_map(half_width_of));
    let format = |estimate: &Estimate| {
        let unit = unit_of(estimate);
        let decimals = match (intervals, typical_half_width) {
            (Intervals::Shown, Some(half_width)) => decimals_for(unit.count(half_width), 2),
            _ if are_whole => 0,
            (Intervals::Shown, None) => decimals_for(unit.count(typical_size), 5),
            (Intervals::Hidden, _) => decimals_for(unit.count(typical_size), 3),
        };
        NumberText::with_decimals(&intervals.apply(estimate), &unit, decimals)
    };
    figures
        .iter()
        .map(|figure| Cell::of(*figure, format))
        .collect()
}

/// The upper median of the numbers that are above 0.
fn positive_median(numbers: impl Iterator<Item = f64>) -> Option<f64> {
    let mut numbers: Vec<f64> = numbers.filter(|number| *number > 0.0).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.get(numbers.len() / 2).copied()
}

fn status_cell(variant: &Variant, standing: &Standing, is_best: bool) -> Cell {
    let (status, tone) = if is_best {
        (Some("best"), Tone::Good)
    } else if standing.tied {
        (Some("tied"), Tone::Notable)
    } else if variant.error().is_some() {
        (Some("failed"), Tone::Bad)
    } else if variant.is_undecided() {
        (Some("undecided"), Tone::Notable)
    } else if !variant.is_feasible() {
        (Some("infeasible"), Tone::Faint)
    } else {
        (None, Tone::Notable)
    };
    let mut words = Vec::from_iter(status);
    if variant.is_growing() {
        words.push("growing");
    }
    Cell::Text(words.join(", "), tone)
}
