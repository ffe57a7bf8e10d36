//! Draws a distribution as a histogram in text, from many draws.

use diorama_base::units::{Dimension, Unit, nice_step, show_number};
use diorama_ir::{Notation, Value};
use indexmap::IndexMap;

/// About how many rows a histogram has, at most.
const ROWS: usize = 12;
/// The length of the longest bar, in characters.
const LONGEST_BAR: usize = 40;
/// The share at each end that does not stretch the scale. It counts in the first and the last row.
const TAIL: f64 = 0.002;

/// The lines of a histogram: the mean, which is exact where it is given, and a bar for each value
/// or each bin.
pub fn lines(
    draws: &[Value],
    mean: Option<f64>,
    notation: &Notation,
    show: &dyn Fn(&Value) -> String,
) -> Vec<String> {
    let numbers: Option<Vec<f64>> = draws
        .iter()
        .map(|draw| draw.number().filter(|number| number.is_finite()))
        .collect();
    let Some(mut numbers) = numbers else {
        return categorical(draws, show);
    };
    numbers.sort_by(f64::total_cmp);
    let sampled = numbers.iter().sum::<f64>() / numbers.len() as f64;
    let unit = match notation {
        Notation::Quantity {
            unit: Some(unit), ..
        } => unit.clone(),
        Notation::Quantity { dimension, .. } => Unit::natural(sampled, *dimension),
        _ => Unit::si(Dimension::NONE),
    };
    let heading = match mean {
        Some(mean) => format!("mean {}", show(&Value::Number(mean))),
        None => format!(
            "mean about {}",
            unit.after(&show_number(unit.count(sampled), 3))
        ),
    };
    let distinct = numbers.chunk_by(|one, next| one == next).count();
    let counts = if distinct <= ROWS {
        tallied(numbers.iter().map(|&si| unit.show(si)))
    } else {
        let in_unit: Vec<f64> = numbers.iter().map(|&si| unit.count(si)).collect();
        binned(&in_unit, &unit)
    };
    let mut lines = vec![heading];
    lines.extend(bars(&counts, draws.len()));
    lines
}

/// The bars of the commonest values that are no numbers, or one draw if each is below 1 % of all.
fn categorical(draws: &[Value], show: &dyn Fn(&Value) -> String) -> Vec<String> {
    let mut counts = tallied(draws.iter().map(show));
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let is_varied = counts
        .first()
        .is_some_and(|&(_, count)| count * 100 < draws.len());
    match draws.first() {
        Some(first) if is_varied => vec![format!("{} (one draw)", show(first))],
        _ => bars(&counts[..counts.len().min(ROWS)], draws.len()),
    }
}

/// Counts each label, in the order in which they first come.
fn tallied(labels: impl Iterator<Item = String>) -> Vec<(String, usize)> {
    let mut counts: IndexMap<String, usize> = IndexMap::new();
    for label in labels {
        *counts.entry(label).or_default() += 1;
    }
    counts.into_iter().collect()
}

/// Counts sorted numbers in bins of a round width.
fn binned(sorted: &[f64], unit: &Unit) -> Vec<(String, usize)> {
    let skipped = (TAIL * sorted.len() as f64) as usize;
    let (least, most) = match (sorted[skipped], sorted[sorted.len() - 1 - skipped]) {
        (least, most) if least < most => (least, most),
        _ => (sorted[0], sorted[sorted.len() - 1]),
    };
    let width = nice_step((most / ROWS as f64 - least / ROWS as f64).max(f64::MIN_POSITIVE));
    let first = (least / width).floor();
    let last = (most / width).floor();
    let row = |value: f64| (value / width).floor().clamp(first, last);
    let label = |row: f64| {
        format!(
            "{}..{}",
            show_number(row * width, 12),
            unit.after(&show_number((row + 1.0) * width, 12))
        )
    };
    let rows = (0..=((last - first) as usize).min(ROWS + 1)).map(|index| first + index as f64);
    let count = |own: f64| sorted.iter().filter(|&&value| row(value) == own).count();
    rows.map(|own| (label(own), count(own))).collect()
}

/// A line for each count: its label, its share of `all`, and its bar.
fn bars(counts: &[(String, usize)], all: usize) -> Vec<String> {
    let width = counts
        .iter()
        .map(|(label, _)| label.chars().count())
        .max()
        .unwrap_or(0)
        .min(60);
    let most = counts
        .iter()
        .map(|&(_, count)| count)
        .max()
        .unwrap_or(0)
        .max(1);
    let bar = |(label, count): &(String, usize)| {
        let share = 100.0 * *count as f64 / all as f64;
        let length = (count * LONGEST_BAR + most / 2) / most;
        format!("  {label:>width$} {share:5.1} % {}", "█".repeat(length))
            .trim_end()
            .to_owned()
    };
    counts.iter().map(bar).collect()
}
