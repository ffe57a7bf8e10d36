//! The charts of a sweep: each measure against each varied param.

use std::ops::Range;

use diorama_base::units::{Dimension, Unit, show_number};
use diorama_study::{Estimate, Figure, Ranking, Sweep, Variant};
use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

use super::chart::{Axis, Ink, Mark, chart};
use super::page;
use crate::headline::LoadGroup;
use crate::numbers::{full_text, half_width_of};
use crate::sweep_table::{compared_sides, measured_goal, varied_params};

/// The most ticks on the axis of a param whose values are not numbers.
const MAX_TICKS: usize = 8;
/// The length at which the text of such a tick is cut.
const MAX_TICK_LENGTH: usize = 14;

/// The value that each variant has of one measure, if any.
type Values<'a> = Vec<Option<&'a Estimate>>;

/// The section with the charts, if there are any.
pub fn section(sweep: &Sweep, ranking: &Ranking) -> Markup {
    let params = varied_params(sweep);
    let mut charts = Vec::new();
    for (title, values) in &measures(sweep, ranking, params.len()) {
        for param in &params {
            let plot = Plot {
                sweep,
                ranking,
                param,
                title,
                values,
            };
            charts.extend(plot.draw());
        }
    }
    if charts.is_empty() {
        return html! {};
    }
    let mut note = match (ranking.best, params.len()) {
        (Some(_), 1) => {
            "Green is the best, amber is tied with it, and grey cannot win. Bars are 95 % intervals."
        }
        (Some(_), _) => {
            "Each line varies one param and holds the others as in the best variant, which is green. Amber is tied \
             with it; grey is off the line or cannot win. Bars are 95 % intervals."
        }
        (None, 1) => "Bars are 95 % intervals.",
        (None, _) => {
            "Each line varies one param and holds the others as in the first variant. Bars are 95 % intervals."
        }
    }
    .to_owned();
    if sweep.variants.iter().any(Variant::is_undecided) {
        note += " A ring is undecided.";
    }
    let content = html! { div.charts { @for chart in charts { (chart) } } };
    page::section("What each param does", &note, content)
}

/// What is charted, by title: the goal, and what `subject_to` compares or reads. With just one
/// param, or nothing else to chart, the throughput and the lead time are added.
fn measures<'a>(
    sweep: &'a Sweep,
    ranking: &'a Ranking,
    param_count: usize,
) -> IndexMap<String, Values<'a>> {
    let values_of = |pick: &dyn Fn(&'a Variant) -> Option<&'a Figure>| -> Values<'a> {
        let variants = sweep.variants.iter();
        variants.map(|variant| pick(variant)?.estimate()).collect()
    };
    let mut measures = IndexMap::<String, Values>::new();
    if let Some(goal) = measured_goal(sweep) {
        let standings = ranking.standings.iter();
        let values = standings.map(|standing| standing.goal.estimate());
        measures.insert(goal.to_owned(), values.collect());
    }
    for side in compared_sides(sweep) {
        let values = values_of(&|variant| variant.run()?.sides.get(side));
        // A bound that is the same for all needs no chart.
        let first = values.iter().flatten().next();
        if values.iter().flatten().any(|value| Some(value) != first) {
            measures.insert(side.to_owned(), values);
        }
    }
    let condition = sweep.design.subject_to.as_deref().unwrap_or_default();
    for word in condition.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
        let values = values_of(&|variant| variant.summary()?.reports.get(word));
        if values.iter().any(Option::is_some) {
            measures.insert(word.to_owned(), values);
        }
    }
    if measures.is_empty() || param_count == 1 {
        let group = LoadGroup::of_variants(sweep.variants.iter().filter_map(Variant::summary));
        let throughputs = values_of(&|variant| group.throughput(variant.summary()?));
        let times = values_of(&|variant| group.time(variant.summary()?));
        for (name, values) in [
            (group.throughput_name(), throughputs),
            (group.time_name(), times),
        ] {
            if !measures.values().any(|charted| *charted == values) {
                measures.insert(group.title(name), values);
            }
        }
    }
    measures
}

/// The chart of one measure against one param.
struct Plot<'a> {
    sweep: &'a Sweep,
    ranking: &'a Ranking,
    param: &'a str,
    title: &'a str,
    /// The value of the measure for each variant.
    values: &'a [Option<&'a Estimate>],
}

impl Plot<'_> {
    /// The chart, or `None` if no variant has a value. Each variant is a dot, and a line joins
    /// those that differ from the best, or else from the first, only in this param.
    fn draw(&self) -> Option<Markup> {
        let estimates = self.values.iter().flatten();
        let sizes = estimates.clone().map(|estimate| estimate.mean.abs());
        let unit = estimates
            .clone()
            .next()?
            .scale
            .unit(sizes.fold(0.0, f64::max));
        let half_width = |estimate: &Estimate| unit.count(half_width_of(estimate).unwrap_or(0.0));
        let y_range = padded_range(estimates.flat_map(|estimate| {
            let mean = unit.count(estimate.mean);
            [mean - half_width(estimate), mean + half_width(estimate)]
        }));

        let (x_axis, xs) = self.x_axis();
        let mut line = Vec::new();
        let mut dots = Vec::new();
        for (index, (variant, value)) in self.sweep.variants.iter().zip(self.values).enumerate() {
            let Some(value) = value else {
                continue;
            };
            let at = (xs[index], unit.count(value.mean));
            let is_on_line = self.is_on_line(variant);
            if is_on_line {
                line.push(at);
            }
            let half_width = if is_on_line { half_width(value) } else { 0.0 };
            let ink = self.ink(index);
            dots.push((
                ink,
                Mark::Dot {
                    at,
                    half_width,
                    ink,
                },
            ));
        }
        line.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        dots.sort_by_key(|(ink, _)| *ink);
        let mut marks = vec![Mark::Line(line)];
        marks.extend(dots.into_iter().map(|(_, dot)| dot));
        Some(chart(
            x_axis,
            Axis::new(self.title, &unit, y_range),
            marks,
            "",
        ))
    }

    /// Whether a variant has the other params as the best, or else the first, has them.
    fn is_on_line(&self, variant: &Variant) -> bool {
        let anchor = &self.sweep.variants[self.ranking.best.unwrap_or(0)];
        let mut names = variant.varied.keys().map(|name| &**name);
        names.all(|name| name == self.param || variant.params.get(name) == anchor.params.get(name))
    }

    /// The ink of the variant with this index.
    fn ink(&self, index: usize) -> Ink {
        let variant = &self.sweep.variants[index];
        if self.ranking.best == Some(index) {
            Ink::Best
        } else if self.ranking.standings[index].tied {
            Ink::Tied
        } else if variant.is_undecided() {
            Ink::Undecided
        } else if self.is_on_line(variant) && variant.can_win() {
            Ink::Main
        } else {
            Ink::Faint
        }
    }

    /// The param's axis, and the position of each variant on it.
    fn x_axis(&self) -> (Axis, Vec<f64>) {
        let values: Vec<&Figure> = self
            .sweep
            .variants
            .iter()
            .map(|variant| variant.params.get(self.param).unwrap_or(&Figure::Missing))
            .collect();
        numeric_axis(self.param, &values).unwrap_or_else(|| categorical_axis(self.param, &values))
    }
}

/// An axis for some values and their positions on it, if all are numbers. Its ticks are at the
/// values if those are far enough apart, and else at round numbers.
fn numeric_axis(title: &str, values: &[&Figure]) -> Option<(Axis, Vec<f64>)> {
    let numbers: Option<Vec<&Estimate>> = values.iter().map(|value| value.estimate()).collect();
    let numbers = numbers?;
    let largest = numbers
        .iter()
        .max_by(|a, b| a.mean.abs().total_cmp(&b.mean.abs()))?;
    let unit = largest.scale.unit(largest.mean);
    let positions: Vec<f64> = numbers
        .iter()
        .map(|number| unit.count(number.mean))
        .collect();
    let range = padded_range(positions.iter().copied());
    let min_gap = (range.end - range.start) / 11.0;
    let mut axis = Axis::new(title, &unit, range);

    let mut ticks = positions.clone();
    ticks.sort_by(f64::total_cmp);
    ticks.dedup();
    if ticks.windows(2).all(|pair| pair[1] - pair[0] > min_gap) {
        let labelled = ticks.into_iter().map(|at| (at, show_number(at, 4)));
        axis = axis.with_ticks(labelled.collect());
    }
    Some((axis, positions))
}

/// An axis with the distinct values at equal steps, and the position of each value on it.
fn categorical_axis(title: &str, values: &[&Figure]) -> (Axis, Vec<f64>) {
    let mut names = IndexSet::new();
    let mut positions = Vec::new();
    for value in values {
        let (index, _) = names.insert_full(full_text(value));
        positions.push(index as f64);
    }
    let ticks = names
        .iter()
        .enumerate()
        .step_by(names.len().div_ceil(MAX_TICKS).max(1))
        .map(|(index, name)| (index as f64, name.chars().take(MAX_TICK_LENGTH).collect()));
    let range = -0.5..names.len() as f64 - 0.5;
    let axis = Axis::new(title, &Unit::si(Dimension::NONE), range);
    (axis.with_ticks(ticks.collect()), positions)
}

/// A range that holds the numbers, with a little room at both ends.
fn padded_range(numbers: impl Iterator<Item = f64>) -> Range<f64> {
    let mut low = f64::INFINITY;
    let mut high = f64::NEG_INFINITY;
    for number in numbers {
        low = low.min(number);
        high = high.max(number);
    }
    let are_distinct = high - low > 1e-6 * high.abs();
    let size = if are_distinct {
        high - low
    } else {
        high.abs().max(1.0)
    };
    let room = 0.06 * size;
    low - room..high + room
}
