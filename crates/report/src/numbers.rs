//! Figures as a person reads them: in a fitting unit, and with no more digits than mean something.

use std::fmt;

use diorama_base::units::{Dimension, Unit, show_number};
use diorama_study::{Estimate, Figure, Figures, Scale};

use crate::text::printable;

/// The most members of a list or a record that are shown.
const MAX_MEMBERS: usize = 12;
/// The text of a statistic of no observations.
pub const NO_VALUE: &str = "–";

/// Whether figures are shown with their confidence intervals.
#[derive(Clone, Copy)]
pub enum Intervals {
    Shown,
    Hidden,
}

impl Intervals {
    /// The estimate as it is to be shown.
    pub fn apply(self, estimate: &Estimate) -> Estimate {
        let mut shown = estimate.clone();
        if let Intervals::Hidden = self {
            shown.half_width = None;
        }
        shown
    }
}

/// The text of a number in its parts, so that a column can line up each of them.
#[derive(Clone, Debug)]
pub struct NumberText {
    pub number: String,
    /// The half-width of its confidence interval, in the same unit.
    pub half_width: Option<String>,
    /// The unit, with the space before it if it takes one.
    pub unit: String,
}

impl NumberText {
    /// An estimate with about three digits, for an overview.
    pub fn brief(estimate: &Estimate) -> NumberText {
        let unit = unit_of(estimate);
        let decimals = brief_decimals(std::slice::from_ref(estimate), &unit);
        NumberText::with_decimals(estimate, &unit, decimals)
    }

    /// An estimate down to the second digit of its half-width, or with six digits if it has none.
    pub fn full(estimate: &Estimate) -> NumberText {
        let unit = unit_of(estimate);
        let Some(half_width) = half_width_of(estimate) else {
            return NumberText::exact(estimate, &unit);
        };
        let decimals = decimals_for(unit.count(half_width), 2);
        NumberText::with_decimals(estimate, &unit, decimals)
    }

    /// The mean alone, with up to six digits.
    pub fn exact(estimate: &Estimate, unit: &Unit) -> NumberText {
        NumberText {
            number: group_thousands(&show_number(unit.count(estimate.mean), 6)),
            half_width: None,
            unit: unit.after(""),
        }
    }

    /// The mean and the half-width, both with this number of decimals.
    pub fn with_decimals(estimate: &Estimate, unit: &Unit, decimals: usize) -> NumberText {
        let show = |si: f64| fixed_point(unit.count(si), decimals);
        NumberText {
            number: show(estimate.mean),
            half_width: half_width_of(estimate).map(show),
            unit: unit.after(""),
        }
    }
}

impl fmt::Display for NumberText {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.half_width {
            Some(half_width) => write!(f, "{} ± {half_width}{}", self.number, self.unit),
            None => write!(f, "{}{}", self.number, self.unit),
        }
    }
}

/// A number with so many decimals, and never `-0`. A huge one gets four digits instead.
fn fixed_point(number: f64, decimals: usize) -> String {
    if number.abs() < 1e15 {
        let text = format!("{number:.decimals$}");
        let is_zero = !text.contains(|digit| matches!(digit, '1'..='9'));
        let text = if is_zero {
            text.trim_start_matches('-')
        } else {
            &text
        };
        group_thousands(text)
    } else {
        show_number(number, 4)
    }
}

/// The number of decimals that gives the largest of some estimates about three digits, less the
/// last ones if all estimates are exact and have 0 there. Percentages always have one.
pub fn brief_decimals(estimates: &[Estimate], unit: &Unit) -> usize {
    if unit.text() == "%" {
        return 1;
    }
    let sizes = estimates
        .iter()
        .map(|estimate| unit.count(estimate.mean).abs());
    let has_small = sizes.clone().any(|size| size > 0.0 && size < 0.5);
    let decimals = match sizes.fold(0.0, f64::max) {
        1000.0.. => 0,
        10.0..100.0 if has_small => 2,
        10.0.. => 1,
        0.1.. | 0.0 => 2,
        largest => decimals_for(largest, 2),
    };
    let needed = |estimate: &Estimate| {
        if half_width_of(estimate).is_some() {
            return decimals;
        }
        let text = format!("{:.decimals$}", unit.count(estimate.mean));
        let trailing_zeros = text.len() - text.trim_end_matches('0').len();
        decimals.saturating_sub(trailing_zeros)
    };
    estimates.iter().map(needed).max().unwrap_or(0)
}

/// A setting such as a duration, in the largest unit that keeps it short and exact: `100 h`, and
/// not `4.16667 days`.
pub fn duration_text(seconds: f64) -> String {
    let natural = Unit::natural(seconds, Dimension::TIME);
    for unit in ["days", "h", "min", "s"]
        .into_iter()
        .filter_map(Unit::parse)
    {
        let count = unit.count(seconds);
        let has_one_decimal_at_most = (10.0 * count).fract() == 0.0;
        if unit.factor() <= natural.factor() && count < 1e4 && has_one_decimal_at_most {
            return unit.show(seconds);
        }
    }
    natural.after(&show_number(natural.count(seconds), 4))
}

/// The half-width of an estimate, unless the replications agree but for rounding errors.
pub fn half_width_of(estimate: &Estimate) -> Option<f64> {
    estimate
        .half_width
        .filter(|half_width| *half_width > 1e-9 * estimate.mean.abs())
}

/// The number of decimals, up to nine, that shows `digits` significant digits of a positive number.
pub fn decimals_for(number: f64, digits: i32) -> usize {
    (f64::from(digits - 1) - libm::log10(number).floor()).clamp(0.0, 9.0) as usize
}

/// A number with commas between its thousands, from five digits on.
fn group_thousands(number: &str) -> String {
    let start = usize::from(number.starts_with('-'));
    let digits = number[start..]
        .bytes()
        .take_while(u8::is_ascii_digit)
        .count();
    let mut text = number.to_owned();
    if digits > 4 {
        for from_end in (3..digits).step_by(3) {
            text.insert(start + digits - from_end, ',');
        }
    }
    text
}

/// The unit that suits an estimate by itself.
pub fn unit_of(estimate: &Estimate) -> Unit {
    estimate.scale.unit(estimate.mean)
}

/// A figure for a sentence: with about three digits, and without its interval.
pub fn brief_text(figure: Option<&Figure>) -> String {
    match figure {
        Some(Figure::Number(estimate)) => {
            NumberText::brief(&Intervals::Hidden.apply(estimate)).to_string()
        }
        Some(other) => full_text(other),
        None => NO_VALUE.to_owned(),
    }
}

/// A quantity in SI for a sentence, with about three digits.
pub fn brief_quantity(si: f64, dimension: Dimension) -> String {
    NumberText::brief(&Estimate::exact(si, Scale::Natural(dimension))).to_string()
}

/// Any figure in full, on one line. A number with no interval can be pasted into a model.
pub fn full_text(figure: &Figure) -> String {
    match figure {
        Figure::Missing => NO_VALUE.to_owned(),
        Figure::Number(estimate) if half_width_of(estimate).is_none() => {
            unit_of(estimate).show(estimate.mean)
        }
        Figure::Number(estimate) => NumberText::full(estimate).to_string(),
        Figure::Text(text) => printable(text).replace('\n', " "),
        Figure::Truth(truth) => truth.to_string(),
        Figure::List(items) => format!("[{}]", first_members(items.iter().map(full_text))),
        Figure::Record(fields) => {
            let fields = fields
                .iter()
                .map(|(name, field)| format!("{}: {}", printable(name), full_text(field)));
            format!("{{ {} }}", first_members(fields))
        }
    }
}

/// The first members of a list or a record, and the number of the others.
fn first_members(members: impl ExactSizeIterator<Item = String>) -> String {
    let count = members.len();
    let mut shown: Vec<String> = members.take(MAX_MEMBERS).collect();
    if count > MAX_MEMBERS {
        shown.push(format!("… {} more", count - MAX_MEMBERS));
    }
    shown.join(", ")
}

/// Each figure with its name, as in `speed = 0.5 m/s`.
pub fn assignments(figures: &Figures) -> Vec<String> {
    figures
        .iter()
        .map(|(name, figure)| format!("{} = {}", printable(name), full_text(figure)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(mean: f64, half_width: Option<f64>, scale: Scale) -> [String; 2] {
        let estimate = Estimate {
            half_width,
            ..Estimate::exact(mean, scale)
        };
        [NumberText::brief, NumberText::full].map(|format| format(&estimate).to_string())
    }

    #[test]
    fn a_setting_stays_exact_where_it_can() {
        assert_eq!(
            [360_000.0, 1000.0, 5400.0, 604_800.0, 0.25].map(duration_text),
            ["100 h", "1000 s", "1.5 h", "7 days", "0.25 s"]
        );
    }

    #[test]
    fn a_figure_takes_the_unit_and_digits_that_suit_it() {
        let [time, rate, plain] =
            [Dimension::TIME, Dimension::RATE, Dimension::NONE].map(Scale::Natural);
        let percent = Scale::Chosen(Unit::parse("%").unwrap());
        assert_eq!(texts(750.0, None, time.clone()), ["12.5 min", "12.5 min"]);
        assert_eq!(
            texts(41.234, Some(0.817), time),
            ["41.2 ± 0.8 s", "41.23 ± 0.82 s"]
        );
        assert_eq!(
            texts(10.0, Some(0.05), rate),
            ["36,000 ± 180/h", "36,000 ± 180/h"]
        );
        assert_eq!(texts(0.86, Some(0.0), percent), ["86.0 %", "86 %"]);
        assert_eq!(
            texts(-1_234_567.8, None, plain.clone()),
            ["-1,234,568", "-1,234,568"]
        );
        assert_eq!(texts(0.004_321, None, plain), ["0.0043", "0.004321"]);
    }
}
