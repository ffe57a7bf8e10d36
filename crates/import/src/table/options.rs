//! Checks the named arguments of `table(…)`.

use diorama_base::units::Dimension;
use encoding_rs::{Encoding, UTF_8};

use super::heading::column_name;
use super::number::DecimalMark;
use super::timestamp::{DateOrder, Start, Timestamp};
use super::{TableError, quote};

/// The arguments as the model gives them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The date or the clock time that is time 0.
    pub start: Option<String>,
    /// The name of the text's encoding, which is UTF-8 otherwise.
    pub encoding: Option<String>,
    /// The sign between the cells, or `tab`.
    pub separator: Option<String>,
    /// The decimal mark.
    pub decimal: Option<String>,
    /// The order of the parts of a date, such as `day first`.
    pub dates: Option<String>,
    /// The row that names the columns, counted from 1.
    pub header: Option<u32>,
    /// Whether the last row is a footer.
    pub footer: Option<bool>,
    /// The columns to keep as text.
    pub text: Vec<String>,
    /// What a cell holds where it has no value, such as `NULL`.
    pub empty: Vec<String>,
    /// The units of columns of bare numbers: the column's name, what 1 stands for in SI, and the dimension.
    pub units: Vec<(String, f64, Dimension)>,
}

/// The [`Options`], checked and parsed.
pub struct Settings<'o> {
    pub start: Option<Start>,
    pub encoding: &'static Encoding,
    pub separator: Option<u8>,
    pub mark: Option<DecimalMark>,
    pub order: Option<DateOrder>,
    pub header: Option<u32>,
    pub footer: Option<bool>,
    pub text: &'o [String],
    pub empty: &'o [String],
    pub units: &'o [(String, f64, Dimension)],
}

impl Settings<'_> {
    pub fn new(options: &Options) -> Result<Settings<'_>, TableError> {
        let order = parse_option(
            "dates",
            &options.dates,
            "`\"day first\"`, `\"month first\"` or `\"year first\"`",
            |text| {
                DateOrder::ALL
                    .into_iter()
                    .find(|order| order.name() == text)
            },
        )?;
        let start = parse_option(
            "start",
            &options.start,
            "a date and time such as `\"2025-03-03 06:00\"`",
            |text| Timestamp::parse(text.trim())?.as_start(order),
        )?;
        let encoding = parse_option(
            "encoding",
            &options.encoding,
            "a name such as `\"windows-1252\"`",
            |text| Encoding::for_label_no_replacement(text.as_bytes()),
        )?;
        let separator = parse_option(
            "separator",
            &options.separator,
            "one sign such as `\";\"`, or `\"tab\"`",
            parse_separator,
        )?;
        let mark = parse_option("decimal", &options.decimal, "`\".\"` or `\",\"`", |text| {
            DecimalMark::ALL
                .into_iter()
                .find(|mark| text.chars().eq([mark.sign()]))
        })?;
        let is_usable = |size: f64| size.is_finite() && size > 0.0;
        if let Some((name, ..)) = options.units.iter().find(|(_, size, _)| !is_usable(*size)) {
            return Err(TableError::new(
                format!("the unit of `{name}` must be above 0"),
                "write one such as `1 min`",
            ));
        }

        Ok(Settings {
            start,
            encoding: encoding.unwrap_or(UTF_8),
            separator,
            mark,
            order,
            header: options.header,
            footer: options.footer,
            text: &options.text,
            empty: &options.empty,
            units: &options.units,
        })
    }

    /// Whether the option `text` names this column.
    pub fn keeps_as_text(&self, column: &str) -> bool {
        self.text.iter().any(|name| column_name(name) == column)
    }
}

fn parse_separator(text: &str) -> Option<u8> {
    match *text.as_bytes() {
        [b'"'] => None,
        [sign] if sign.is_ascii_punctuation() || matches!(sign, b' ' | b'\t') => Some(sign),
        _ => (text == "tab").then_some(b'\t'),
    }
}

/// Parses the option `name` with `read`, if it is given. `allowed` says in the error what it may be.
fn parse_option<T>(
    name: &str,
    given: &Option<String>,
    allowed: &str,
    read: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, TableError> {
    let refuse = |text| {
        TableError::new(
            format!("`{name}` cannot be {}", quote(text)),
            format!("write {allowed}"),
        )
    };
    given
        .as_deref()
        .map(|text| read(text).ok_or_else(|| refuse(text)))
        .transpose()
}
