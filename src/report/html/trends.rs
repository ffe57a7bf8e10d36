//! The charts of one replication: work in process and throughput over time, and the spread of lead times.

use maud::{Markup, html};

use super::chart::{Axis, Mark, chart};
use super::page;
use crate::report::figures::{briefly, span};
use crate::study::{Figure, History};
use crate::units::{Dimension, Unit, round_step};

/// Steps are joined until they hold so many loads on average, so that the throughput is more than noise.
const LOADS_A_STEP: u64 = 20;
const FEWEST_STEPS: usize = 12;
const BINS: f64 = 40.0;
/// The histogram shows this share of the loads, so that a few stragglers do not squeeze it.
const SHOWN: f64 = 0.995;

pub fn section(total: &Figure, history: &History, replications: u32) -> Markup {
    let (Some(first), Some(last)) = (history.steps.first(), history.steps.last()) else { return html! {} };
    let clock = Unit::natural(last.to / 3.0, Dimension::TIME);
    let across = Axis::new("time", &clock, clock.count(first.from)..clock.count(last.to));
    let over_time = |title: &str, unit: Unit, steps: Vec<[f64; 3]>, path: &str| {
        let corners =
            steps.iter().flat_map(|[from, to, level]| [from, to].map(|at| (clock.count(*at), unit.count(*level))));
        let mean = unit.count(total.mean_at(path));
        let top = corners.clone().map(|(_, level)| level).fold(mean, f64::max);
        let marks =
            vec![Mark::Area(corners.collect()), Mark::Rule([first.from, last.to].map(|at| (clock.count(at), mean)))];
        let length = span(steps.first().map_or(0.0, |[from, to, _]| to - from));
        let caption = format!("In steps of {length}. The dashed line is the mean, {}.", briefly(total.at(path)));
        chart(across.clone(), Axis::new(title, &unit, 0.0..1.08 * top), marks, &caption)
    };
    let wip = history.steps.iter().map(|step| [step.from, step.to, step.wip]).collect();
    let note =
        if replications > 1 { "These charts follow the first replication; the dashed lines are of all." } else { "" };
    let charts = html! {
        div.charts {
            (over_time("Work in process", Unit::si(Dimension::NONE), wip, "wip.mean"))
            (over_time("Throughput", Unit::natural(1.0, Dimension::RATE), throughput(history), "throughput"))
            (lead_times(total, &history.lead_times))
        }
    };
    page::section("Over time, and load by load", note, charts)
}

/// From, to, and loads per second.
fn throughput(history: &History) -> Vec<[f64; 3]> {
    let (steps, done) = (history.steps.len(), history.steps.iter().map(|step| step.done).sum::<u64>());
    let wanted = (LOADS_A_STEP * steps as u64).div_ceil(done.max(1)) as usize;
    let joined = history.steps.chunks(wanted.min(steps / FEWEST_STEPS).max(1)).filter_map(|steps| {
        let (from, to) = (steps.first()?.from, steps.last()?.to);
        Some([from, to, steps.iter().map(|step| step.done).sum::<u64>() as f64 / (to - from)])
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

fn lead_times(total: &Figure, leads: &[(f64, u64)]) -> Markup {
    let (count, mut seen) = (leads.iter().map(|(_, count)| *count as f64).sum::<f64>(), 0.0);
    let longest_shown = leads.iter().find(|(_, loads)| {
        seen += *loads as f64;
        seen >= SHOWN * count
    });
    let Some((longest, _)) = longest_shown else { return html! {} };
    let unit = Unit::natural(longest / 3.0, Dimension::TIME);
    let width = if *longest > 0.0 { round_step(unit.count(*longest) / BINS) } else { 1.0 };
    let bin = |lead: f64| (unit.count(lead) / width + 1e-9) as usize;
    let (mut percents, mut beyond) = (vec![0.0; bin(*longest) + 1], 0.0);
    for (lead, loads) in leads {
        *percents.get_mut(bin(*lead)).unwrap_or(&mut beyond) += 100.0 * *loads as f64 / count;
    }
    let (end, top) = ((percents.len() + 1) as f64 * width, 1.08 * percents.iter().copied().fold(0.0, f64::max));
    let bars = (0..).map(f64::from).zip(percents).filter(|(_, percent)| *percent > 0.0);
    let bars = bars.map(|(bin, height)| Mark::Bar { over: bin * width..(bin + 1.0) * width, height });
    let mean = unit.count(total.mean_at("lead.mean"));
    let mut caption = format!("The dashed line is the mean, {}.", briefly(total.at("lead.mean")));
    if let Some((longest, _)) = leads.last().filter(|_| beyond > 0.0) {
        caption += &format!(" The slowest {beyond:.2} %, which took up to {}, are not shown.", span(*longest));
    }
    chart(
        Axis::new("lead time", &unit, 0.0..end.max(1.05 * mean)),
        Axis::new("Lead times, in % of the loads", &Unit::si(Dimension::NONE), 0.0..top),
        bars.chain([Mark::Rule([(mean, 0.0), (mean, top)])]).collect(),
        &caption,
    )
}
