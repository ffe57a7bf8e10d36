//! The table of the distributions that a model reads: their spread, percentiles and service levels.

use diorama_ir::Statistic;
use diorama_study::{Estimate, Figure, Sample};

use crate::grid::{Cell, Grid};
use crate::numbers::{NumberText, unit_of};
use crate::sections::Block;
use crate::text::printable;

/// The most samples that are shown, unless all are asked for.
const MAX_SHOWN: usize = 10;

/// A table with a row for each figure of each sample, if there are any. Samples are asked different
/// things, which would leave columns mostly empty.
pub fn block(samples: &[Sample], show_all: bool) -> Option<Block> {
    if samples.is_empty() {
        return None;
    }
    let shown = if show_all {
        samples
    } else {
        &samples[..samples.len().min(MAX_SHOWN)]
    };
    let mut names = Vec::new();
    let mut labels = Vec::new();
    let mut values = Vec::new();
    for sample in shown {
        let mut name = Some(printable(&sample.name));
        for (label, figure) in figures(sample) {
            names.push(Cell::plain(name.take().unwrap_or_default()));
            labels.push(Cell::plain(label));
            values.push(Cell::of(figure, NumberText::brief));
        }
    }
    let heading = "Distribution";
    let mut grid = Grid::default();
    grid.add_column(heading, names);
    grid.add_column("figure", labels);
    grid.add_column("value", values);
    Some(Block {
        heading: heading.to_owned(),
        grid,
        kept: "first",
        left_out: samples.len() - shown.len(),
    })
}

/// The figures of a sample with their labels: its mean and spread, its percentiles in rising order,
/// and its shares.
fn figures(sample: &Sample) -> Vec<(String, Option<&Figure>)> {
    let named = |name: &str| (name.to_owned(), sample.figure.at(name));
    let mut percentiles = vec![(50.0, named("median")), (95.0, named("p95"))];
    let mut shares = Vec::new();
    for (statistic, figure) in asked(sample) {
        let row = (label(sample, statistic), Some(figure));
        match statistic {
            Statistic::Percentile(50.0 | 95.0) => {}
            Statistic::Percentile(percent) => percentiles.push((percent, row)),
            Statistic::ShareWithin(_) | Statistic::Sd => shares.push(row),
        }
    }
    percentiles.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rows = vec![named("mean"), named("sd")];
    rows.extend(percentiles.into_iter().map(|(_, row)| row));
    rows.extend(shares);
    rows
}

/// The value of each `percentile` and `share_within` that the model takes of a sample.
pub fn asked(sample: &Sample) -> Vec<(Statistic, &Figure)> {
    let mut found = Vec::new();
    for function in [Statistic::PERCENTILE, Statistic::SHARE_WITHIN] {
        let by_argument = sample.figure.at(function).and_then(Figure::fields);
        for (key, figure) in by_argument.into_iter().flatten() {
            found.extend(Statistic::at_place(function, key).map(|statistic| (statistic, figure)));
        }
    }
    found
}

/// A label such as `p90` or `within 20 s`.
pub fn label(sample: &Sample, statistic: Statistic) -> String {
    match statistic {
        Statistic::Sd => "sd".to_owned(),
        Statistic::Percentile(percent) => format!("p{percent}"),
        Statistic::ShareWithin(limit) => {
            match sample.figure.at("mean").and_then(Figure::estimate) {
                Some(mean) if limit.is_finite() => {
                    let limit = Estimate::exact(limit, mean.scale.clone());
                    format!("within {}", NumberText::exact(&limit, &unit_of(&limit)))
                }
                _ => format!("within {limit}"),
            }
        }
    }
}
