//! The charts of one replication: work in process and throughput over time, and the spread of lead times.

use diorama_base::units::{Dimension, Unit, round_step};
use diorama_ir::Model;
use diorama_study::{Figure, History, Output, Results, Step};
use maud::{Markup, html};

use super::chart::{Axis, Mark, chart};
use super::page;
use crate::figures::{brief_quantity, briefly, span};
use crate::headline::Subject;

/// Steps are joined until they hold so many loads on average, so that the throughput is more than noise.
const LOADS_A_STEP: u64 = 20;
const MIN_STEPS: usize = 12;
const BINS: f64 = 40.0;
/// The histogram shows this share of the loads, so that a few stragglers do not squeeze it.
const SHOWN: f64 = 0.995;

pub fn section(model: &Model, results: &Results, history: &History) -> Markup {
    let (Some(first), Some(last)) = (history.steps.first(), history.steps.last()) else {
        return html! {};
    };
    let clock = Unit::natural(last.to / 3.0, Dimension::TIME);
    let across = Axis::new(
        "time",
        &clock,
        clock.count(first.from)..clock.count(last.to),
    );
    let over_time = |title: &str, unit: Unit, steps: Vec<[f64; 3]>, overall: Option<&Figure>| {
        let corners = steps.iter().flat_map(|[from, to, level]| {
            [from, to].map(|at| (clock.count(*at), unit.count(*level)))
        });
        let mean = unit.count(mean_of(overall));
        let top = corners.clone().map(|(_, level)| level).fold(mean, f64::max);
        let marks = vec![
            Mark::Area(corners.collect()),
            Mark::Rule([first.from, last.to].map(|at| (clock.count(at), mean))),
        ];
        let length = span(steps.first().map_or(0.0, |[from, to, _]| to - from));
        let caption = format!(
            "In steps of {length}. The dashed line is the mean, {}.",
            briefly(overall)
        );
        chart(
            across.clone(),
            Axis::new(title, &unit, 0.0..1.08 * top),
            marks,
            &caption,
        )
    };
    let levels = history
        .steps
        .iter()
        .map(|step| [step.from, step.to, step.wip])
        .collect();
    let mean_wip = results.total().and_then(|total| total.at("wip.mean"));
    let wip = over_time(
        "Work in process",
        Unit::si(Dimension::NONE),
        levels,
        mean_wip,
    );
    let subjects = Subject::all_of(results);
    let mut rates = Vec::new();
    let mut spreads = Vec::new();
    for &subject in &subjects {
        let output = output_of(subject, model, history);
        let title = subject.title(subject.throughput_name());
        let steps = throughput(&history.steps, &output.done);
        rates.push(over_time(
            &title,
            Unit::natural(1.0, Dimension::RATE),
            steps,
            subject.throughput(results),
        ));
        spreads.push(lead_times(
            &subject.title(subject.time_name()),
            subject.time(results),
            &output.lead_times,
        ));
    }
    let charts = html! {
        @if subjects.len() == 1 {
            div.charts { (wip) @for chart in rates.iter().chain(&spreads) { (chart) } }
        } @else {
            // The types stand side by side, and one that is left out of a row leaves its place empty.
            div.charts.by-type style={ "--columns:" (subjects.len() + 1) } { @for chart in &rates { (chart) } (wip) }
            div.charts.by-type style={ "--columns:" (subjects.len() + 1) } { @for chart in &spreads { div { (chart) } } }
        }
    };
    let is_replicated = results.run.replications > 1;
    let note = if is_replicated {
        "These charts follow the first replication; the dashed lines are of all."
    } else {
        ""
    };
    page::section("Over time, and load by load", note, charts)
}

fn mean_of(figure: Option<&Figure>) -> f64 {
    figure
        .and_then(Figure::estimate)
        .map_or(0.0, |estimate| estimate.mean)
}

fn output_of(subject: Subject, model: &Model, history: &History) -> Output {
    match subject {
        Subject::All => history.all_delivered(),
        Subject::Type(name) => {
            let mut types = model.load_types.iter().zip(&history.delivered);
            types
                .find(|(load_type, _)| load_type.name == name)
                .map(|(_, output)| output.clone())
                .unwrap_or_default()
        }
        Subject::Passing(_) => Output {
            done: history.passed.clone(),
            lead_times: Vec::new(),
        },
    }
}

/// From, to, and loads per second. `done` has a count for each step.
fn throughput(steps: &[Step], done: &[u64]) -> Vec<[f64; 3]> {
    let wanted =
        (LOADS_A_STEP * steps.len() as u64).div_ceil(done.iter().sum::<u64>().max(1)) as usize;
    let length = wanted.min(steps.len() / MIN_STEPS).max(1);
    let joined = steps
        .chunks(length)
        .zip(done.chunks(length))
        .filter_map(|(steps, done)| {
            let from = steps.first()?.from;
            let to = steps.last()?.to;
            Some([from, to, done.iter().sum::<u64>() as f64 / (to - from)])
        });
    let mut joined: Vec<[f64; 3]> = joined.collect();
    // A last sliver of a step would show one load as a huge rate.
    if let [.., before, last] = joined.as_mut_slice()
        && last[1] - last[0] < (before[1] - before[0]) / 2.0
    {
        let done = before[2] * (before[1] - before[0]) + last[2] * (last[1] - last[0]);
        *before = [before[0], last[1], done / (last[1] - before[0])];
        joined.pop();
    }
    joined
}

fn lead_times(name: &str, overall: Option<&Figure>, leads: &[(f64, u64)]) -> Markup {
    let count = leads.iter().map(|(_, count)| *count as f64).sum::<f64>();
    let mut seen = 0.0;
    let longest_shown = leads.iter().find(|(_, loads)| {
        seen += *loads as f64;
        seen >= SHOWN * count
    });
    let Some((longest, _)) = longest_shown else {
        return html! {};
    };
    let unit = Unit::natural(longest / 3.0, Dimension::TIME);
    let width = if *longest > 0.0 {
        round_step(unit.count(*longest) / BINS)
    } else {
        1.0
    };
    let bin = |lead: f64| (unit.count(lead) / width + 1e-9) as usize;
    let mut percents = vec![0.0; bin(*longest) + 1];
    let mut beyond = 0.0;
    for (lead, loads) in leads {
        *percents.get_mut(bin(*lead)).unwrap_or(&mut beyond) += 100.0 * *loads as f64 / count;
    }
    let end = (percents.len() + 1) as f64 * width;
    let top = 1.08 * percents.iter().copied().fold(0.0, f64::max);
    let bars = (0..)
        .map(f64::from)
        .zip(percents)
        .filter(|(_, percent)| *percent > 0.0);
    let bars = bars.map(|(bin, height)| Mark::Bar {
        over: bin * width..(bin + 1.0) * width,
        height,
    });
    let mean = unit.count(mean_of(overall));
    let mut caption = format!("The dashed line is the mean, {}.", briefly(overall));
    if let Some((longest, _)) = leads.last().filter(|_| beyond > 0.0) {
        caption += &format!(
            " The slowest {beyond:.2} %, which took up to {}, are not shown.",
            brief_quantity(*longest, Dimension::TIME)
        );
    }
    chart(
        Axis::new("lead time", &unit, 0.0..end.max(1.05 * mean)),
        Axis::new(
            &format!("{name}s, in % of the loads"),
            &Unit::si(Dimension::NONE),
            0.0..top,
        ),
        bars.chain([Mark::Rule([(mean, 0.0), (mean, top)])])
            .collect(),
        &caption,
    )
}
