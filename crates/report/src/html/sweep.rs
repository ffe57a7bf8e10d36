//! The report of a sweep.

use diorama_base::units::{Dimension, Unit, show_number};
use diorama_study::{Estimate, Figure, Ranking, Sweep, Variant};
use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

use super::chart::{Axis, Ink, Mark, chart};
use super::page::{card, finding, headline_cards, page, section, table, warnings};
use crate::figures::{Reading, fully, noise};
use crate::headline::Subject;
use crate::sweep_table::{compared_sides, complaints, extent, goal_is_param, grid, question};
use crate::sweep_verdict::conclusion;

/// A param with more values than this gets round ticks, or one for every so many of its values.
const MAX_TICKS: usize = 8;
const LONGEST_TICK: usize = 14;

pub fn sweep(sweep: &Sweep, ranking: &Ranking) -> String {
    let is_replicated = sweep
        .variants
        .iter()
        .filter_map(Variant::results)
        .any(|results| results.run.replications > 1);
    let introduction = html! {
        @for line in question(sweep) { p.about { (line) } }
        p.note { (extent(sweep)) ". " @if is_replicated { "± gives the 95 % confidence interval." } }
    };
    let complaints: Vec<String> = complaints(sweep)
        .into_iter()
        .map(|complaint| complaint.message)
        .collect();
    let content = html! {
        @if let Some((best, goal)) = ranking.best.zip(sweep.design.goal.as_ref()) {
            @let variant = &sweep.variants[best];
            dl.cards {
                @for name in variant.varied.keys() {
                    (card(&format!("Best {name}"), variant.params.get(name), Reading::full, ""))
                }
                @if !goal_is_param(sweep) { (card(&goal.text, Some(&ranking.standings[best].goal), Reading::full, "")) }
            }
            @if let Some(results) = variant.results() { (headline_cards(results, false)) }
        }
        (finding(&conclusion(sweep, ranking)))
        (charts(sweep, ranking))
        (section("Variants", "", table("Variants", &grid(sweep, ranking))))
        (warnings(&complaints))
    };
    page(
        &sweep.design.model,
        "Comparison of variants",
        introduction,
        content,
    )
}

/// The goal against each param, and what `subject_to` compares. Where there is room or nothing else, also
/// the throughput and the lead time.
fn charts(sweep: &Sweep, ranking: &Ranking) -> Markup {
    let design = &sweep.design;
    let variants = &sweep.variants;
    let params: IndexSet<&str> = variants
        .iter()
        .flat_map(|variant| variant.varied.keys())
        .map(|name| &**name)
        .collect();
    let mut measures = IndexMap::<String, Vec<Option<&Estimate>>>::new();
    if let Some(goal) = design.goal.as_ref().filter(|_| !goal_is_param(sweep)) {
        measures.insert(
            goal.text.clone(),
            ranking
                .standings
                .iter()
                .map(|standing| standing.goal.estimate())
                .collect(),
        );
    }
    for side in compared_sides(sweep) {
        let values: Vec<_> = variants
            .iter()
            .map(|variant| variant.run()?.sides.get(side)?.estimate())
            .collect();
        // A bound that is the same for all needs no chart.
        if values
            .iter()
            .flatten()
            .any(|value| Some(value) != values.iter().flatten().next())
        {
            measures.insert(side.to_owned(), values);
        }
    }
    let words = design
        .subject_to
        .iter()
        .flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    for word in words {
        let values: Vec<_> = variants
            .iter()
            .map(|variant| variant.results()?.reports.get(word)?.estimate())
            .collect();
        measures.extend(
            values
                .iter()
                .any(Option::is_some)
                .then(|| (word.to_owned(), values)),
        );
    }
    if measures.is_empty() || params.len() == 1 {
        let results = || variants.iter().map(Variant::results);
        let subject = Subject::shared_by(results().flatten());
        let throughputs: Vec<_> = results()
            .map(|own| subject.throughput(own?)?.estimate())
            .collect();
        let times: Vec<_> = results()
            .map(|own| subject.time(own?)?.estimate())
            .collect();
        for (name, values) in [
            (subject.throughput_name(), throughputs),
            (subject.time_name(), times),
        ] {
            if !measures.values().any(|charted| *charted == values) {
                measures.insert(subject.title(name), values);
            }
        }
    }
    let plots = measures.iter().flat_map(|(title, values)| {
        params.iter().map(move |param| Plot {
            sweep,
            ranking,
            param,
            title,
            values,
        })
    });
    let plots: Vec<Markup> = plots.filter_map(|plot| plot.draw()).collect();
    let note = match (ranking.best, params.len()) {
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
    };
    let rings = if variants.iter().any(Variant::is_undecided) {
        " A ring is undecided."
    } else {
        ""
    };
    let note = format!("{note}{rings}");
    html! { @if !plots.is_empty() { (section("What each param does", &note, html! { div.charts { @for plot in plots { (plot) } } })) } }
}

/// One measure against one param.
struct Plot<'a> {
    sweep: &'a Sweep,
    ranking: &'a Ranking,
    param: &'a str,
    title: &'a str,
    /// For each variant.
    values: &'a [Option<&'a Estimate>],
}

impl Plot<'_> {
    fn draw(&self) -> Option<Markup> {
        let (across, places) = self.across();
        let estimates = || self.values.iter().flatten();
        let unit = estimates()
            .next()?
            .scale
            .unit(estimates().map(|own| own.mean.abs()).fold(0.0, f64::max));
        let reach = |own: &Estimate| unit.count(noise(own).unwrap_or(0.0));
        let up = padded(
            estimates()
                .flat_map(|own| [-1.0, 1.0].map(|side| unit.count(own.mean) + side * reach(own))),
        );

        let anchor = &self.sweep.variants[self.ranking.best.unwrap_or(0)];
        let mut line = Vec::new();
        let mut dots = Vec::new();
        for (place, (variant, value)) in self.sweep.variants.iter().zip(self.values).enumerate() {
            let Some(value) = value else { continue };
            let at = (places[place], unit.count(value.mean));
            let mut others = variant.varied.keys().filter(|name| &***name != self.param);
            let is_on_line = others.all(|name| variant.params.get(name) == anchor.params.get(name));
            let ink = match () {
                _ if self.ranking.best == Some(place) => Ink::Best,
                _ if self.ranking.standings[place].tied => Ink::Tied,
                _ if variant.is_undecided() => Ink::Undecided,
                _ if is_on_line && variant.can_win() => Ink::Main,
                _ => Ink::Faint,
            };
            line.extend(is_on_line.then_some(at));
            dots.push((
                ink,
                Mark::Dot {
                    at,
                    half_width: if is_on_line { reach(value) } else { 0.0 },
                    ink,
                },
            ));
        }
        line.sort_by(|a, b| a.0.total_cmp(&b.0));
        dots.sort_by_key(|(ink, _)| *ink);
        let marks = [Mark::Line(line)]
            .into_iter()
            .chain(dots.into_iter().map(|(_, dot)| dot));
        Some(chart(
            across,
            Axis::new(self.title, &unit, up),
            marks.collect(),
            "",
        ))
    }

    /// Also the place of each variant on it. Values that are not all numbers stand at equal steps.
    fn across(&self) -> (Axis, Vec<f64>) {
        let values = self
            .sweep
            .variants
            .iter()
            .map(|variant| variant.params.get(self.param).unwrap_or(&Figure::Missing));
        let numbers: Option<Vec<&Estimate>> = values.clone().map(Figure::estimate).collect();
        if let Some(largest) = numbers
            .iter()
            .flatten()
            .max_by(|a, b| a.mean.abs().total_cmp(&b.mean.abs()))
        {
            let unit = largest.scale.unit(largest.mean);
            let places: Vec<f64> = numbers
                .iter()
                .flatten()
                .map(|number| unit.count(number.mean))
                .collect();
            let span = padded(places.iter().copied());
            let mut ticks = places.clone();
            ticks.sort_by(f64::total_cmp);
            ticks.dedup();
            let have_room = ticks
                .windows(2)
                .all(|pair| pair[1] - pair[0] > (span.end - span.start) / 11.0);
            let axis = Axis::new(self.param, &unit, span);
            let ticks = ticks.into_iter().map(|at| (at, show_number(at, 4)));
            return (
                if have_room {
                    axis.with_ticks(ticks.collect())
                } else {
                    axis
                },
                places,
            );
        }
        let mut names = IndexSet::new();
        let places: Vec<f64> = values
            .map(|value| names.insert_full(fully(value)).0 as f64)
            .collect();
        let ticks = (0..).map(f64::from).zip(
            names
                .iter()
                .map(|name| name.chars().take(LONGEST_TICK).collect()),
        );
        let axis = Axis::new(
            self.param,
            &Unit::si(Dimension::NONE),
            -0.5..names.len() as f64 - 0.5,
        );
        (
            axis.with_ticks(
                ticks
                    .step_by(names.len().div_ceil(MAX_TICKS).max(1))
                    .collect(),
            ),
            places,
        )
    }
}

/// A span that holds the numbers, with a little room at both ends.
fn padded(numbers: impl Iterator<Item = f64>) -> std::ops::Range<f64> {
    let (low, high) = numbers.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), number| {
        (low.min(number), high.max(number))
    });
    let room = 0.06
        * if high - low > 1e-6 * high.abs() {
            high - low
        } else {
            high.abs().max(1.0)
        };
    low - room..high + room
}
