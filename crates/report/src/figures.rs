//! Figures as a person reads them: in a fitting unit, and with no more digits than mean something.

use std::fmt;

use diorama_base::units::{Dimension, Unit, show_number};
use diorama_study::{Estimate, Figure, Figures, Scale};

use super::text::printable;

/// A list or record shows so many of its members.
const MEMBERS: usize = 12;
/// Stands for a statistic of no observations.
pub const NOTHING: &str = "–";

/// A number in its parts, so that a column can line up each of them.
#[derive(Clone, Debug)]
pub struct Reading {
    pub number: String,
    pub half_width: Option<String>,
    /// With the space before it, where it takes one.
    pub unit: String,
}

impl Reading {
    /// About three digits, for an overview.
    pub fn brief(estimate: &Estimate) -> Reading {
        let unit = own_unit(estimate);
        Reading::with_decimals(estimate, &unit, brief_decimals(&[estimate], &unit))
    }

    /// Down to the second digit of the half-width, or with six digits if it has none.
    pub fn full(estimate: &Estimate) -> Reading {
        let unit = &own_unit(estimate);
        match noise(estimate) {
            Some(half_width) => {
                Reading::with_decimals(estimate, unit, decimals_for(unit.count(half_width), 2))
            }
            None => Reading::exact(estimate, unit),
        }
    }

    pub fn exact(estimate: &Estimate, unit: &Unit) -> Reading {
        Reading {
            number: grouped(&show_number(unit.count(estimate.mean), 6)),
            half_width: None,
            unit: unit.after(""),
        }
    }

    pub fn with_decimals(estimate: &Estimate, unit: &Unit, decimals: usize) -> Reading {
        let show = |si: f64| match unit.count(si) {
            count if count.abs() < 1e15 => {
                let text = format!("{count:.decimals$}");
                let is_zero = !text.contains(|digit| matches!(digit, '1'..='9'));
                grouped(if is_zero {
                    text.trim_start_matches('-')
                } else {
                    &text
                })
            }
            count => show_number(count, 4),
        };
        Reading {
            number: show(estimate.mean),
            half_width: noise(estimate).map(show),
            unit: unit.after(""),
        }
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.half_width {
            Some(half_width) => write!(f, "{} ± {half_width}{}", self.number, self.unit),
            None => write!(f, "{}{}", self.number, self.unit),
        }
    }
}

/// The decimals that give the largest of some figures about three digits, less those that are 0 in all of them.
/// Shares always have one.
pub fn brief_decimals(estimates: &[&Estimate], unit: &Unit) -> usize {
    let sizes = estimates
        .iter()
        .map(|estimate| unit.count(estimate.mean).abs());
    let most = match sizes.clone().fold(0.0, f64::max) {
        _ if unit.text() == "%" => return 1,
        1000.0.. => 0,
        10.0..100.0 if sizes.clone().any(|size| size > 0.0 && size < 0.5) => 2,
        10.0.. => 1,
        0.1.. | 0.0 => 2,
        size => decimals_for(size, 2),
    };
    let needed = |estimate: &&Estimate| match noise(estimate) {
        Some(_) => most,
        None => {
            most - format!("{:.most$}", unit.count(estimate.mean))
                .bytes()
                .rev()
                .take(most)
                .take_while(|&digit| digit == b'0')
                .count()
        }
    };
    estimates.iter().map(needed).max().unwrap_or(0)
}

/// A setting such as a duration, in the largest unit that keeps it short and exact: `100 h`, not `4.16667 days`.
pub fn span(seconds: f64) -> String {
    let natural = Unit::natural(seconds, Dimension::TIME);
    let units = ["days", "h", "min", "s"]
        .into_iter()
        .filter_map(Unit::parse);
    let mut units =
        units.filter(|unit| unit.factor() <= natural.factor() && unit.count(seconds) < 1e4);
    units
        .find(|unit| (10.0 * unit.count(seconds)).fract() == 0.0)
        .map_or_else(
            || natural.after(&show_number(natural.count(seconds), 4)),
            |unit| unit.show(seconds),
        )
}

/// The half-width, unless the replications agree.
pub fn noise(estimate: &Estimate) -> Option<f64> {
    estimate
        .half_width
        .filter(|half_width| *half_width > 1e-9 * estimate.mean.abs())
}

/// How many decimals show `digits` significant digits of a positive number, up to nine.
pub fn decimals_for(number: f64, digits: i32) -> usize {
    (f64::from(digits - 1) - libm::log10(number).floor()).clamp(0.0, 9.0) as usize
}

/// With commas between the thousands, from five digits on.
fn grouped(number: &str) -> String {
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

pub fn own_unit(estimate: &Estimate) -> Unit {
    estimate.scale.unit(estimate.mean)
}

pub fn mean_alone(estimate: &Estimate) -> Estimate {
    Estimate {
        half_width: None,
        ..estimate.clone()
    }
}

/// For a sentence: brief, and without its interval.
pub fn briefly(figure: Option<&Figure>) -> String {
    match figure {
        Some(Figure::Number(estimate)) => Reading::brief(&mean_alone(estimate)).to_string(),
        Some(other) => fully(other),
        None => NOTHING.to_owned(),
    }
}

/// The same for a number in SI.
pub fn brief_quantity(si: f64, dimension: Dimension) -> String {
    Reading::brief(&Estimate::exact(si, Scale::Natural(dimension))).to_string()
}

/// Any figure, on one line. A plain number can be pasted into a model.
pub fn fully(figure: &Figure) -> String {
    let members = |shown: &mut dyn ExactSizeIterator<Item = String>| {
        let more = (shown.len() > MEMBERS).then(|| format!("… {} more", shown.len() - MEMBERS));
        shown
            .take(MEMBERS)
            .chain(more)
            .collect::<Vec<_>>()
            .join(", ")
    };
    match figure {
        Figure::Missing => NOTHING.to_owned(),
        Figure::Number(estimate) if noise(estimate).is_none() => {
            own_unit(estimate).show(estimate.mean)
        }
        Figure::Number(estimate) => Reading::full(estimate).to_string(),
        Figure::Text(text) => printable(text).replace('\n', " "),
        Figure::Truth(truth) => truth.to_string(),
        Figure::List(items) => format!("[{}]", members(&mut items.iter().map(fully))),
        Figure::Record(fields) => {
            let mut fields = fields
                .iter()
                .map(|(name, field)| format!("{}: {}", printable(name), fully(field)));
            format!("{{ {} }}", members(&mut fields))
        }
    }
}

/// `places = 2, speed = 0.5 m/s`
pub fn assignments(figures: &Figures) -> Vec<String> {
    figures
        .iter()
        .map(|(name, figure)| format!("{} = {}", printable(name), fully(figure)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readings(mean: f64, half_width: Option<f64>, scale: Scale) -> [String; 2] {
        let estimate = Estimate {
            half_width,
            ..Estimate::exact(mean, scale)
        };
        [Reading::brief, Reading::full].map(|read| read(&estimate).to_string())
    }

    #[test]
    fn a_setting_stays_exact_where_it_can() {
        assert_eq!(
            [360_000.0, 1000.0, 5400.0, 604_800.0, 0.25].map(span),
            ["100 h", "1000 s", "1.5 h", "7 days", "0.25 s"]
        );
    }

    #[test]
    fn a_figure_takes_the_unit_and_digits_that_suit_it() {
        let [time, rate, plain] =
            [Dimension::TIME, Dimension::RATE, Dimension::NONE].map(Scale::Natural);
        let percent = Scale::Chosen(Unit::parse("%").unwrap());
        assert_eq!(
            readings(750.0, None, time.clone()),
            ["12.5 min", "12.5 min"]
        );
        assert_eq!(
            readings(41.234, Some(0.817), time),
            ["41.2 ± 0.8 s", "41.23 ± 0.82 s"]
        );
        assert_eq!(
            readings(10.0, Some(0.05), rate),
            ["36,000 ± 180/h", "36,000 ± 180/h"]
        );
        assert_eq!(readings(0.86, Some(0.0), percent), ["86.0 %", "86 %"]);
        assert_eq!(
            readings(-1_234_567.8, None, plain.clone()),
            ["-1,234,568", "-1,234,568"]
        );
        assert_eq!(readings(0.004_321, None, plain), ["0.0043", "0.004321"]);
    }
}
