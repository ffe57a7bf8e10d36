//! The charts of the first replication: work in process and throughput over time, and a histogram
//! of lead times.

use std::ops::Range;

use diorama_base::units::{Dimension, Unit, nice_step};
use diorama_ir::Model;
use diorama_study::{Deliveries, Figure, History, HistoryStep, Results};
use maud::{Markup, html};

use super::chart::{Axis, Mark, chart};
use super::page;
use crate::headline::LoadGroup;
use crate::numbers::{brief_quantity, brief_text, duration_text};

/// The number of loads that a period of the throughput chart should have on average, so that its
/// rate is more than noise.
const LOADS_PER_PERIOD: u64 = 20;
/// The fewest periods that steps are joined into.
const MIN_PERIODS: usize = 12;
/// The rough number of bins in a histogram.
const BINS: f64 = 40.0;
/// The share of the loads that a histogram shows, so that a few stragglers do not squeeze it.
const SHOWN_SHARE: f64 = 0.995;
/// The height of a chart's axis, as a multiple of its highest value.
const HEADROOM: f64 = 1.08;

/// A span of time in seconds, and a mean over it in SI.
#[derive(Clone, Copy)]
struct Period {
    from: f64,
    to: f64,
    value: f64,
}

impl Period {
    fn length(self) -> f64 {
        self.to - self.from
    }
}

/// The section with the charts, if there is a history.
pub fn section(model: &Model, results: &Results, history: &History) -> Markup {
    let Some(time_axis) = TimeAxis::of(&history.steps) else {
        return html! {};
    };
    let wip_of = |step: &HistoryStep| Period {
        from: step.from,
        to: step.to,
        value: step.wip,
    };
    let levels: Vec<Period> = history.steps.iter().map(wip_of).collect();
    let mean_wip = results.total().and_then(|total| total.at("wip.mean"));
    let wip = time_axis.chart(
        "Work in process",
        &Unit::si(Dimension::NONE),
        &levels,
        mean_wip,
    );

    let groups = LoadGroup::of_run(results);
    let rate_unit = Unit::natural(1.0, Dimension::RATE);
    let mut throughputs = Vec::new();
    let mut histograms = Vec::new();
    for &group in &groups {
        let output = output_of(group, model, history);
        let title = group.title(group.throughput_name());
        let rates = throughput_periods(&history.steps, &output.done);
        throughputs.push(time_axis.chart(&title, &rate_unit, &rates, group.throughput(results)));
        let title = group.title(group.time_name());
        histograms.push(histogram(&title, &output.lead_times, group.time(results)));
    }
    let charts = html! {
        @if groups.len() == 1 {
            div.charts { (wip) @for chart in throughputs.iter().chain(&histograms) { (chart) } }
        } @else {
            // The types stand side by side, and one with no histogram leaves its place empty.
            div.charts.by-type style={ "--columns:" (groups.len() + 1) } {
                @for chart in &throughputs { (chart) }
                (wip)
            }
            div.charts.by-type style={ "--columns:" (groups.len() + 1) } {
                @for chart in &histograms { div { (chart) } }
            }
        }
    };
    let note = if results.run.replications > 1 {
        "These charts follow the first replication; the dashed lines are of all."
    } else {
        ""
    };
    page::section("Over time, and load by load", note, charts)
}

/// The axis that the charts over time share.
struct TimeAxis {
    unit: Unit,
    /// The measured span, in that unit.
    range: Range<f64>,
}

impl TimeAxis {
    fn of(steps: &[HistoryStep]) -> Option<TimeAxis> {
        let from = steps.first()?.from;
        let to = steps.last()?.to;
        let unit = Unit::natural(to / 3.0, Dimension::TIME);
        let range = unit.count(from)..unit.count(to);
        Some(TimeAxis { unit, range })
    }

    /// A step chart of some periods, with a dashed line at the `overall` mean.
    fn chart(
        &self,
        title: &str,
        unit: &Unit,
        periods: &[Period],
        overall: Option<&Figure>,
    ) -> Markup {
        let mean = unit.count(mean_of(overall));
        let mut top = mean;
        let mut corners = Vec::new();
        for period in periods {
            let y = unit.count(period.value);
            top = top.max(y);
            corners.push((self.unit.count(period.from), y));
            corners.push((self.unit.count(period.to), y));
        }
        let marks = vec![
            Mark::Area(corners),
            Mark::DashedLine([(self.range.start, mean), (self.range.end, mean)]),
        ];
        let length = duration_text(periods.first().map_or(0.0, |period| period.length()));
        let mean = brief_text(overall);
        let caption = format!("In steps of {length}. The dashed line is the mean, {mean}.");
        let x_axis = Axis::new("time", &self.unit, self.range.clone());
        let y_axis = Axis::new(title, unit, 0.0..HEADROOM * top);
        chart(x_axis, y_axis, marks, &caption)
    }
}

fn mean_of(figure: Option<&Figure>) -> f64 {
    figure
        .and_then(Figure::estimate)
        .map_or(0.0, |estimate| estimate.mean)
}

/// The counts and lead times that the history has of a group of loads.
fn output_of(group: LoadGroup, model: &Model, history: &History) -> Deliveries {
    match group {
        LoadGroup::All => history.all_delivered(),
        LoadGroup::Type(name) => {
            let mut types = model.load_types.iter().zip(&history.delivered);
            let found = types.find(|(load_type, _)| load_type.name == name);
            found.map(|(_, output)| output.clone()).unwrap_or_default()
        }
        LoadGroup::Passing(_) => Deliveries {
            done: history.passed.clone(),
            lead_times: Vec::new(),
        },
    }
}

/// The loads per second in periods of one or more steps. `done` has a count for each step.
fn throughput_periods(steps: &[HistoryStep], done: &[u64]) -> Vec<Period> {
    let all_done: u64 = done.iter().sum();
    let steps_wanted = (LOADS_PER_PERIOD * steps.len() as u64).div_ceil(all_done.max(1)) as usize;
    let steps_per_period = steps_wanted.min(steps.len() / MIN_PERIODS).max(1);
    let mut periods = Vec::new();
    for (steps, done) in steps
        .chunks(steps_per_period)
        .zip(done.chunks(steps_per_period))
    {
        let from = steps[0].from;
        let to = steps[steps.len() - 1].to;
        let value = done.iter().sum::<u64>() as f64 / (to - from);
        periods.push(Period { from, to, value });
    }
    // A last sliver would show one load as a huge rate, so it joins the period before.
    if let [.., before, last] = periods.as_mut_slice()
        && last.length() < before.length() / 2.0
    {
        let done = before.value * before.length() + last.value * last.length();
        before.to = last.to;
        before.value = done / before.length();
        periods.pop();
    }
    periods
}

/// The histogram of rising lead times, each with its number of loads, if there are any. A dashed
/// line is at the `overall` mean.
fn histogram(name: &str, lead_times: &[(f64, u64)], overall: Option<&Figure>) -> Markup {
    let count: f64 = lead_times.iter().map(|(_, loads)| *loads as f64).sum();
    let Some(longest_shown) = time_reaching(SHOWN_SHARE * count, lead_times) else {
        return html! {};
    };
    let unit = Unit::natural(longest_shown / 3.0, Dimension::TIME);
    let bin_width = if longest_shown > 0.0 {
        nice_step(unit.count(longest_shown) / BINS)
    } else {
        1.0
    };
    let bin_of = |time: f64| (unit.count(time) / bin_width + 1e-9) as usize;
    let mut percents = vec![0.0; bin_of(longest_shown) + 1];
    let mut percent_beyond = 0.0;
    for &(time, loads) in lead_times {
        let bin = percents.get_mut(bin_of(time));
        *bin.unwrap_or(&mut percent_beyond) += 100.0 * loads as f64 / count;
    }

    let mean = unit.count(mean_of(overall));
    let top = HEADROOM * percents.iter().copied().fold(0.0, f64::max);
    let mut marks = Vec::new();
    for (bin, &height) in percents.iter().enumerate() {
        if height > 0.0 {
            let range = bin as f64 * bin_width..(bin + 1) as f64 * bin_width;
            marks.push(Mark::Bar { range, height });
        }
    }
    marks.push(Mark::DashedLine([(mean, 0.0), (mean, top)]));

    let mut caption = format!("The dashed line is the mean, {}.", brief_text(overall));
    if percent_beyond > 0.0
        && let Some((longest, _)) = lead_times.last()
    {
        let longest = brief_quantity(*longest, Dimension::TIME);
        caption += &format!(
            " The slowest {percent_beyond:.2} %, which took up to {longest}, are not shown."
        );
    }
    let end = (percents.len() + 1) as f64 * bin_width;
    let x_axis = Axis::new("lead time", &unit, 0.0..end.max(1.05 * mean));
    let title = format!("{name}s, in % of the loads");
    let y_axis = Axis::new(&title, &Unit::si(Dimension::NONE), 0.0..top);
    chart(x_axis, y_axis, marks, &caption)
}

/// The shortest lead time within which so many loads are done.
fn time_reaching(wanted: f64, lead_times: &[(f64, u64)]) -> Option<f64> {
    let mut done = 0.0;
    for &(time, loads) in lead_times {
        done += loads as f64;
        if done >= wanted {
            return Some(time);
        }
    }
    None
}
