//! Parses a number in a cell, with either decimal mark, any grouping of thousands, and perhaps a unit.

use diorama_base::units::Unit;

/// The decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub const ALL: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];

    pub fn sign(self) -> char {
        match self {
            DecimalMark::Point => '.',
            DecimalMark::Comma => ',',
        }
    }
}

/// The signs of money, which are dropped from a number.
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// Whether a sign may set groups of digits apart, as may the point or comma that is not the decimal mark.
fn is_group_space(c: char) -> bool {
    matches!(c, ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '’')
}

/// A number as a cell spells it, before the column's decimal mark is known.
pub struct Number<'c> {
    /// Its value with each decimal mark that makes sense of it. At least one does.
    values: [Option<f64>; 2],
    /// The text after the number: empty, or a unit that [`Unit::parse_loosely`] reads.
    pub unit: &'c str,
}

impl<'c> Number<'c> {
    pub fn parse(cell: &'c str) -> Option<Number<'c>> {
        let is_decoration = |c: char| CURRENCIES.contains(&c) || c.is_whitespace();
        let signed = cell.trim_matches(is_decoration);
        let (sign, rest) = match signed.strip_prefix(['-', '−']) {
            Some(rest) => (-1.0, rest),
            None => (1.0, signed.strip_prefix('+').unwrap_or(signed)),
        };
        let rest = rest.trim_start_matches(CURRENCIES);
        let is_numeral = |c: char| c.is_ascii_digit() || c == '.' || c == ',' || is_group_space(c);
        let digits = rest[..rest.find(|c| !is_numeral(c)).unwrap_or(rest.len())].trim_end();
        let (exponent, after) = split_exponent(&rest[digits.len()..]);
        let values = if exponent.is_empty() && !digits.contains(|c: char| !c.is_ascii_digit()) {
            [digits.parse().ok(); 2]
        } else {
            DecimalMark::ALL.map(|mark| magnitude(digits, exponent, mark))
        };
        let values = values.map(|value| {
            value
                .filter(|value| value.is_finite())
                .map(|value| sign * value + 0.0)
        });
        let unit = after.trim_start();
        // Without a space, only the exact spelling counts, since `10M` and `3D` are more often names.
        let is_unit = || {
            Unit::parse(unit).is_some()
                || unit.len() < after.len() && Unit::parse_loosely(unit).is_some()
        };
        (values != [None; 2] && (unit.is_empty() || is_unit())).then_some(Number { values, unit })
    }

    /// Its value with this decimal mark, unless the mark makes no sense of it.
    pub fn value(&self, mark: DecimalMark) -> Option<f64> {
        self.values[mark as usize]
    }
}

/// Splits an exponent such as `e-3` off the start of a text. It is empty if there is none.
fn split_exponent(text: &str) -> (&str, &str) {
    let Some(signed) = text.strip_prefix(['e', 'E']) else {
        return ("", text);
    };
    let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == digits.len() {
        ("", text)
    } else {
        text.split_at(text.len() - rest.len())
    }
}

/// The value of unsigned digits with `mark` as the decimal mark, if the groups of thousands then have the right
/// lengths.
fn magnitude(digits: &str, exponent: &str, mark: DecimalMark) -> Option<f64> {
    let (whole, fraction) = digits.split_once(mark.sign()).unwrap_or((digits, ""));
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let mut plain = String::with_capacity(digits.len() + exponent.len() + 1);
    let mut groups = whole.split(|c: char| !c.is_ascii_digit()).peekable();
    let first = groups.next()?;
    let is_grouped = groups.peek().is_some();
    let may_lead_groups =
        (1..=3).contains(&first.len()) && !first.starts_with('0') && exponent.is_empty();
    if is_grouped && !may_lead_groups {
        return None;
    }
    plain.push_str(first);
    while let Some(group) = groups.next() {
        // India groups in twos above the thousands.
        if group.len() != 3 && !(group.len() == 2 && groups.peek().is_some()) {
            return None;
        }
        plain.push_str(group);
    }
    plain.extend([".", fraction, exponent]);
    plain.parse().ok()
}

/// Whether digits would not survive as a number: `007`, or a barcode of more digits than an `f64` keeps.
pub fn is_identifier(cell: &str) -> bool {
    const MAX_DIGITS: usize = 15;
    if cell.len() <= MAX_DIGITS {
        return cell.len() > 1
            && cell.starts_with('0')
            && cell.bytes().all(|byte| byte.is_ascii_digit());
    }
    // A program may have given the barcode a sign, groups of three or a `.0`.
    let too_long = |value: f64| value.abs() >= 1e15;
    let is_long_number =
        Number::parse(cell).is_some_and(|number| number.values.into_iter().flatten().all(too_long));
    cell.bytes().all(|byte| byte.is_ascii_digit())
        || is_long_number && !cell.contains(char::is_alphabetic)
}

/// Whether it is what a spreadsheet saves in place of a code of 12 to 20 digits, such as `9.78031E+12`.
pub fn is_rounded_code(cell: &str) -> bool {
    const MAX_BYTES: usize = "9.78031E+12".len();
    let exponent = || cell.split_once("E+")?.1.parse::<u8>().ok();
    cell.len() <= MAX_BYTES
        && cell.as_bytes().contains(&b'E')
        && exponent().is_some_and(|power| (11..20).contains(&power))
}
