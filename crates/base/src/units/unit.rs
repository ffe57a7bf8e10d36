//! Simple and compound units: parsing them, and converting to and from SI.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::{Dimension, table};

/// A unit such as `min`, `m/s^2` or `/h`, with the text that it was written in.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    text: Arc<str>,
    /// One of this unit is `numerator / denominator` in SI. They stay apart for exact rounding.
    numerator: f64,
    denominator: f64,
    dimension: Dimension,
}

impl Unit {
    /// Reads names joined by `*` and `/`, each with an optional whole exponent. A leading `/` or
    /// `1/` means "per".
    pub fn parse(text: &str) -> Option<Unit> {
        let text = text
            .strip_prefix('1')
            .filter(|rest| rest.starts_with('/'))
            .unwrap_or(text);
        let mut unit = Unit {
            text: text.into(),
            numerator: 1.0,
            denominator: 1.0,
            dimension: Dimension::NONE,
        };
        let mut divides = text.starts_with('/');
        let mut rest = text.strip_prefix('/').unwrap_or(text);
        loop {
            let (factor, tail) = rest.split_at(rest.find(['*', '/']).unwrap_or(rest.len()));
            let (name, power) = match factor.split_once('^') {
                Some((name, power)) => (name, i32::from(power.parse::<i8>().ok()?)),
                None => (factor, 1),
            };
            unit.multiply(table::find(name)?, if divides { -power } else { power })?;
            if tail.is_empty() {
                return unit.factor().is_normal().then_some(unit);
            }
            divides = tail.starts_with('/');
            rest = &tail[1..];
        }
    }

    /// Reads a unit in the loose spellings that a spreadsheet may have, such as `MIN`, `mins`, `m /
    /// s`, `m²`, `pcs/h` or `s per piece`.
    pub fn parse_loosely(text: &str) -> Option<Unit> {
        /// The words that stand for a plain count, and add nothing to a unit.
        const COUNTS: [&str; 11] = [
            "", "1", "pc", "pcs", "piece", "pieces", "unit", "units", "item", "items", "each",
        ];
        let text = text
            .replace('²', "^2")
            .replace('³', "^3")
            .replace('·', "*")
            .replace(" per ", "/")
            .replace("per ", "/");
        let mut spelled = String::new();
        let operators = std::iter::once("").chain(text.matches(['*', '/']));
        for (operator, factor) in operators.zip(text.split(['*', '/'])) {
            let (name, power) = factor.split_at(factor.find('^').unwrap_or(factor.len()));
            let name = name.trim().trim_end_matches('.');
            if !COUNTS.iter().any(|count| count.eq_ignore_ascii_case(name)) {
                spelled.extend([operator, table::respell(name)?, power.trim()]);
            }
        }
        Unit::parse(&spelled)
    }

    /// Multiplies this unit by a power of a named one. Gives `None` if an exponent overflows.
    fn multiply(&mut self, named: &table::NamedUnit, power: i32) -> Option<()> {
        let (numerator, denominator) = if power < 0 {
            (named.denominator, named.numerator)
        } else {
            (named.numerator, named.denominator)
        };
        for _ in 0..power.abs() {
            self.numerator *= numerator;
            self.denominator *= denominator;
        }
        self.dimension = self
            .dimension
            .checked_mul(named.dimension.checked_pow(power)?)?;
        Some(())
    }

    /// Whether a single word, such as `min`, names a unit.
    pub fn is_name(word: &str) -> bool {
        table::find(word).is_some()
    }

    /// The SI unit of a dimension. That of a plain number has no text.
    pub fn si(dimension: Dimension) -> Unit {
        Unit {
            text: dimension.si_unit().into(),
            numerator: 1.0,
            denominator: 1.0,
            dimension,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn dimension(&self) -> Dimension {
        self.dimension
    }

    /// One of this unit, in SI. To convert, [`Unit::to_si`] rounds better.
    pub fn factor(&self) -> f64 {
        self.numerator / self.denominator
    }

    /// The number that [`Unit::to_si`] multiplies by, and the one that it then divides by.
    pub fn ratio(&self) -> [f64; 2] {
        [self.numerator, self.denominator]
    }

    /// The SI value of `count` of this unit.
    #[inline]
    pub fn to_si(&self, count: f64) -> f64 {
        count * self.numerator / self.denominator
    }

    /// How many of this unit make the SI value.
    pub fn count(&self, si: f64) -> f64 {
        si * self.denominator / self.numerator
    }
}

impl Serialize for Unit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}
