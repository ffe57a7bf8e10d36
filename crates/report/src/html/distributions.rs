//! The distributions that a model reads, as cumulative curves and as a table. A percentile and a
//! service level are both points on such a curve.

use diorama_base::units::{Dimension, Unit};
use diorama_ir::Statistic;
use diorama_study::{Figure, Sample};
use maud::{Markup, html};

use super::chart::{Axis, Ink, Mark, chart};
use super::page::{self, table};
use crate::numbers::{brief_text, half_width_of};
use crate::samples;

/// The percentage of the values that a curve shows at least, so that a few stragglers do not
/// squeeze it.
const SHOWN_PERCENT: f64 = 99.5;
/// The least rise of a curve from one corner to the next, in percent.
const MIN_RISE: f64 = 0.25;
/// The room to the right of the last point, as a share of the axis.
const MARGIN: f64 = 0.04;

/// The section, if the model reads any distribution.
pub fn section(all: &[Sample]) -> Markup {
    let Some(block) = samples::block(all, false) else {
        return html! {};
    };
    let content = html! {
        div.charts { @for chart in all.iter().filter_map(curve_chart) { (chart) } }
        (table(&block.heading, &block.grid))
        @if block.left_out > 0 {
            p.note { "These are the " (block.kept) "; " (block.left_out) " more are left out." }
        }
    };
    let note = "Each curve gives the share of all values that are at most so large.";
    page::section("Percentiles and service levels", note, content)
}

/// The cumulative curve of a sample that has values, with a dot for each figure that the model asks
/// for, or else for the median and the 95th percentile.
fn curve_chart(sample: &Sample) -> Option<Markup> {
    let scale = &sample.figure.at("mean")?.estimate()?.scale;
    let corners = cumulative(&sample.values);
    let (least, _) = *corners.first()?;
    let (shown, _) = *corners.iter().find(|corner| corner.1 >= SHOWN_PERCENT)?;
    let unit = scale.unit(shown.abs().max(least.abs()) / 3.0);
    let mut from = least.min(0.0);
    let mut to = shown;

    let mut asked = samples::asked(sample);
    if asked.is_empty() {
        let named = Statistic::NAMED.into_iter();
        asked.extend(named.filter_map(|(name, it)| Some((it, sample.figure.at(name)?))));
    }
    let mut dots = Vec::new();
    let mut findings = Vec::new();
    for (statistic, figure) in asked {
        let Some((value, percent, half_width)) = point(statistic, figure) else {
            continue;
        };
        from = from.min(value);
        to = to.max(value);
        let at = (unit.count(value), percent);
        dots.push(Mark::DashedLine([(at.0, 0.0), at]));
        dots.push(Mark::Dot {
            at,
            half_width,
            ink: Ink::Best,
        });
        let label = samples::label(sample, statistic);
        findings.push(format!("{label}: {}", brief_text(Some(figure))));
    }

    let end = unit.count(to + MARGIN * (to - from));
    let in_unit = corners
        .iter()
        .map(|corner| (unit.count(corner.0), corner.1));
    let mut line: Vec<_> = in_unit.take_while(|corner| corner.0 <= end).collect();
    line.extend(line.last().map(|last| (end, last.1)));
    let mut marks = vec![Mark::Area(line)];
    marks.extend(dots);
    let x_axis = Axis::new("at most", &unit, unit.count(from)..end);
    let title = format!("{}, in %", sample.name);
    let y_axis = Axis::new(&title, &Unit::si(Dimension::NONE), 0.0..103.0);
    Some(chart(x_axis, y_axis, marks, &findings.join("; ")))
}

/// Where a figure lies on the curve: a value in SI, a percentage, and the half-width of that.
fn point(statistic: Statistic, figure: &Figure) -> Option<(f64, f64, f64)> {
    let estimate = figure.estimate()?;
    match statistic {
        Statistic::Percentile(percent) => Some((estimate.mean, percent, 0.0)),
        Statistic::ShareWithin(limit) if limit.is_finite() => {
            let half_width = half_width_of(estimate).unwrap_or(0.0);
            Some((limit, 100.0 * estimate.mean, 100.0 * half_width))
        }
        Statistic::ShareWithin(_) | Statistic::Sd => None,
    }
}

/// The corners of the staircase that rises to the percentage of the values that are at most each
/// value. Steps that are too low to see are joined.
fn cumulative(values: &[(f64, u64)]) -> Vec<(f64, f64)> {
    let mut values = values.to_vec();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let total: u64 = values.iter().map(|(_, count)| count).sum();
    let mut corners = Vec::new();
    let mut seen = 0;
    let mut level = 0.0;
    for equal in values.chunk_by(|a, b| a.0 == b.0) {
        seen += equal.iter().map(|(_, count)| count).sum::<u64>();
        let percent = 100.0 * seen as f64 / total as f64;
        if corners.is_empty() || percent - level >= MIN_RISE || seen == total {
            corners.extend([(equal[0].0, level), (equal[0].0, percent)]);
            level = percent;
        }
    }
    corners
}

#[cfg(test)]
mod tests {
    use super::cumulative;

    #[test]
    fn the_curve_rises_at_each_value_by_its_share() {
        let corners = cumulative(&[(7.0, 1), (0.0, 1), (0.0, 2)]);
        assert_eq!(
            corners,
            [(0.0, 0.0), (0.0, 75.0), (7.0, 75.0), (7.0, 100.0)]
        );
    }
}
