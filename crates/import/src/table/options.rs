//! The named arguments of `table(…)`.

use diorama_base::units::Dimension;
use encoding_rs::{Encoding, UTF_8};

use super::heading::column_name;
use super::moment::{Moment, Order, Start};
use super::number::Mark;
use super::{TableError, quote};

/// The arguments as the model gives them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub start: Option<String>,
    pub encoding: Option<String>,
    pub separator: Option<String>,
    pub decimal: Option<String>,
    pub dates: Option<String>,
    /// The row that names the columns, counted from 1.
    pub header: Option<u32>,
    /// Whether the last row is a footer.
    pub footer: Option<bool>,
    /// The columns to keep as text.
    pub text: Vec<String>,
    /// What a cell holds where it has no value, such as `NULL`.
    pub empty: Vec<String>,
    /// For columns of bare numbers, what 1 stands for, in SI.
    pub units: Vec<(String, f64, Dimension)>,
}

/// The arguments, checked.
pub struct Settings<'o> {
    pub start: Option<Start>,
    pub encoding: &'static Encoding,
    pub separator: Option<u8>,
    pub mark: Option<Mark>,
    pub order: Option<Order>,
    pub header: Option<u32>,
    pub footer: Option<bool>,
    pub text: &'o [String],
    pub empty: &'o [String],
    pub units: &'o [(String, f64, Dimension)],
}

impl Settings<'_> {
    pub fn new(options: &Options) -> Result<Settings<'_>, TableError> {
        let order = check(
            "dates",
            &options.dates,
            "`\"day first\"`, `\"month first\"` or `\"year first\"`",
            |text| Order::ALL.into_iter().find(|order| order.name() == text),
        )?;
        let start = check(
            "start",
            &options.start,
            "a date and time such as `\"2025-03-03 06:00\"`",
            |text| Moment::parse(text.trim())?.as_start(order),
        )?;
        let encoding = check(
            "encoding",
            &options.encoding,
            "a name such as `\"windows-1252\"`",
            |text| Encoding::for_label_no_replacement(text.as_bytes()),
        )?;
        let separator = check(
            "separator",
            &options.separator,
            "one sign such as `\";\"`, or `\"tab\"`",
            |text| match *text.as_bytes() {
                [sign]
                    if sign != b'"'
                        && (sign.is_ascii_punctuation() || matches!(sign, b' ' | b'\t')) =>
                {
                    Some(sign)
                }
                _ => (text == "tab").then_some(b'\t'),
            },
        )?;
        let mark = check("decimal", &options.decimal, "`\".\"` or `\",\"`", |text| {
            Mark::ALL
                .into_iter()
                .find(|mark| text.chars().eq([mark.sign()]))
        })?;
        if let Some((name, ..)) = options
            .units
            .iter()
            .find(|(_, size, _)| !(size.is_finite() && *size > 0.0))
        {
            return Err(TableError::new(
                format!("the unit of `{name}` must be above 0"),
                "write one such as `1 min`",
            ));
        }
        let Options {
            header,
            footer,
            text,
            empty,
            units,
            ..
        } = options;
        Ok(Settings {
            start,
            encoding: encoding.unwrap_or(UTF_8),
            separator,
            mark,
            order,
            header: *header,
            footer: *footer,
            text,
            empty,
            units,
        })
    }

    /// Whether the option `text` names this column.
    pub fn keeps_as_text(&self, column: &str) -> bool {
        self.text.iter().any(|name| column_name(name) == column)
    }
}

fn check<T>(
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
