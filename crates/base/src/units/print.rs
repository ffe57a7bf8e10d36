//! Quantities as people read them. What is printed here can be pasted into a model.

use super::{Dimension, Unit};

/// The number of significant digits, where the caller does not choose.
const DIGITS: usize = 6;

/// 2⁵³. Below it, an `f64` holds every whole number.
const EXACT_WHOLE_NUMBERS: f64 = (1u64 << 53) as f64;

/// An SI value in the unit that a person would choose: `90 s`, `12.5 min`, `550/h`, `40 cm`.
pub fn show(si: f64, dimension: Dimension) -> String {
    Unit::natural(si, dimension).show(si)
}

/// A number rounded to `digits` significant digits, with no trailing zeros. Digits before the point
/// are all kept.
pub fn show_number(value: f64, digits: usize) -> String {
    if value.is_nan() {
        return "NaN".to_owned();
    }
    if value.is_infinite() {
        let word = if value > 0.0 {
            "unlimited"
        } else {
            "-unlimited"
        };
        return word.to_owned();
    }
    if value.abs() < EXACT_WHOLE_NUMBERS && value == value as i64 as f64 {
        return (value as i64).to_string();
    }
    let decimals = digits.saturating_sub(1);
    let scientific = format!("{value:.decimals$e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<isize>() {
        Ok(exponent @ -6..15) => {
            let decimals = decimals.saturating_add_signed(-exponent);
            without_trailing_zeros(&format!("{value:.decimals$}")).to_owned()
        }
        _ => format!("{}e{exponent}", without_trailing_zeros(mantissa)),
    }
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') {
        number.trim_end_matches('0').trim_end_matches('.')
    } else {
        number
    }
}

/// The smallest of 1, 2, 5, 10, 20 and so on that is at least `least`: a "nice" step for an axis or
/// a histogram.
pub fn nice_step(least: f64) -> f64 {
    let power = libm::pow(10.0, libm::log10(least).floor());
    let multiple = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|multiple| multiple * power >= least * (1.0 - 1e-9))
        .unwrap_or(10.0);
    power * multiple
}

impl Unit {
    /// The unit that a person would choose for an SI value of this size.
    pub fn natural(si: f64, dimension: Dimension) -> Unit {
        // Each unit serves from the size beside it upward.
        let ladder: &[(f64, &str)] = match dimension {
            Dimension::TIME => &[
                (0.0, "ms"),
                (0.1, "s"),
                (120.0, "min"),
                (3600.0, "h"),
                (259_200.0, "days"),
            ],
            Dimension::LENGTH => &[(0.0, "mm"), (0.01, "cm"), (1.0, "m"), (1e4, "km")],
            Dimension::MASS => &[(0.0, "g"), (1.0, "kg"), (1e4, "t")],
            Dimension::RATE => &[(0.0, "/h")],
            Dimension::ANGLE => &[(0.0, "deg")],
            Dimension::FORCE => &[(0.0, "N"), (1e4, "kN")],
            Dimension::PRESSURE => &[(0.0, "Pa"), (1e3, "kPa"), (1e6, "MPa")],
            Dimension::ENERGY => &[(0.0, "J"), (3.6e4, "Wh"), (3.6e6, "kWh")],
            Dimension::POWER => &[(0.0, "W"), (1e3, "kW")],
            _ => &[],
        };
        let size = if si.is_normal() { si.abs() } else { 1.0 };
        let rung = ladder.iter().rfind(|(from, _)| size >= *from);
        rung.and_then(|(_, text)| Unit::parse(text))
            .unwrap_or_else(|| Unit::si(dimension))
    }

    /// An SI value in this unit, to six significant digits.
    pub fn show(&self, si: f64) -> String {
        let number = show_number(self.count(si), DIGITS);
        if si.is_finite() {
            self.after(&number)
        } else {
            number
        }
    }

    /// A number with this unit after it: `30 s`, `550/h`, `90°`.
    pub fn after(&self, number: &str) -> String {
        let is_attached = self.text().is_empty() || self.text().starts_with(['/', '°']);
        let space = if is_attached { "" } else { " " };
        format!("{number}{space}{}", self.text())
    }
}
