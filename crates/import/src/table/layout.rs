//! Finds the separator and the header of a table.
//!
//! The first rows are split at each possible separator in turn. The one wins under which most rows agree with the
//! header. If none gives several columns, the table has one, unless its rows look like cells that were not split.

use std::cmp::Reverse;

use super::number::Number;
use super::options::Settings;
use super::rows::Row;
use super::sample::Sample;
use super::timestamp::Timestamp;
use super::{TableError, quote};

/// The separators that are tried. The first wins a tie: a comma may well be a decimal one, and a tab is hardly ever
/// anything but a separator.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// A separator that leaves every row whole, since decoded text has no NUL.
const NO_SEPARATOR: u8 = 0;
/// The longest line of a table.
const MAX_LINE_BYTES: usize = 1 << 20;

/// How a file's text is laid out as a table.
pub struct Layout {
    pub separator: u8,
    pub header: Row,
    /// A row below the header that gives the units.
    pub units: Option<Row>,
}

/// Finds what the settings leave open of the layout.
pub fn find(text: &str, settings: &Settings) -> Result<Layout, TableError> {
    let mut lines = text.as_bytes().split(|byte| matches!(byte, b'\n' | b'\r'));
    if lines.any(|line| line.len() > MAX_LINE_BYTES) {
        return Err(TableError::new(
            "a line is longer than the limit of 1 MiB",
            "give each record a line of its own",
        ));
    }
    let announced = announced_separator(text);
    let first_row = settings
        .header
        .unwrap_or(1 + u32::from(announced.is_some()));
    let separators = settings
        .separator
        .or(announced)
        .map_or(SEPARATORS.to_vec(), |separator| vec![separator]);
    let samples: Vec<Sample> = separators
        .iter()
        .map(|&separator| Sample::new(text, separator, first_row))
        .collect();

    let with_header = samples.iter().filter_map(|sample| {
        let header = if settings.header.is_some() {
            0
        } else {
            sample.header()?
        };
        Some((sample.fit(header)?, sample, header))
    });
    if let Some((_, sample, header)) = with_header.min_by_key(|&(fit, ..)| Reverse(fit)) {
        if settings.header.is_none() {
            sample.refuse_header_among_texts(header)?;
        }
        return sample.layout(header, settings);
    }
    single_column_layout(text, first_row, &samples, settings)
}

/// The layout of a table that no separator splits into several columns. Its rows may still end in separators.
fn single_column_layout(
    text: &str,
    first_row: u32,
    samples: &[Sample],
    settings: &Settings,
) -> Result<Layout, TableError> {
    let whole_rows = Sample::new(text, NO_SEPARATOR, first_row);
    let is_padded = |sample: &&Sample| {
        sample
            .rows
            .iter()
            .all(|row| row.filled_cells().count() == 1)
            && sample.rows.iter().any(|row| row.length() > 1)
    };
    let padded = samples.iter().find(is_padded);
    let sample = padded.unwrap_or(&whole_rows);
    let header = if settings.header.is_some() {
        0
    } else {
        sample.single_column_header()
    };
    let layout = sample.layout(header, settings)?;
    let splits_into_values = |other: &Sample| {
        other
            .rows
            .iter()
            .any(|row| row.number == layout.header.number && has_value(row))
    };
    if settings.header.is_none() && samples.iter().any(splits_into_values) {
        let first_cell = layout.header.filled_cells().next().unwrap_or("");
        let cause = format!(
            "expected the names of the columns, but found {}",
            quote(first_cell)
        );
        let help = format!(
            "add a row of names; if these are the names, add `header: {}`",
            layout.header.number
        );
        return Err(TableError::new(cause, help).in_row(layout.header.number));
    }
    if padded.is_none() {
        for split in samples {
            refuse_joined_cells(&whole_rows, split, &layout.header)?;
        }
    }
    if settings.separator.is_none() {
        refuse_spaced_cells(sample, &layout.header)?;
    }
    Ok(layout)
}

/// Refuses to read one column where `split` finds several cells in a row, as below a title.
fn refuse_joined_cells(
    whole_rows: &Sample,
    split: &Sample,
    header: &Row,
) -> Result<(), TableError> {
    // A spreadsheet fills up a title with separators. Then `1,2` below it is no decimal number.
    let is_padded = split
        .rows
        .iter()
        .any(|row| row.number <= header.number && row.length() > row.width());
    let is_one_cell = |row: &Row| {
        let is_one_value = whole_rows
            .rows
            .iter()
            .any(|whole| whole.number == row.number && has_value(whole));
        let is_prose = split.separator == b',' && row.is_spaced() && !has_value(row);
        row.filled_cells().count() < 2 || !is_padded && (is_one_value || is_prose)
    };
    let Some(row) = split
        .rows
        .iter()
        .find(|row| row.number > header.number && !is_one_cell(row))
    else {
        return Ok(());
    };
    let cause = format!(
        "there are {} cells, but no row above names as many columns",
        row.width()
    );
    let help = format!(
        "if this row names the columns, add `header: {}`; if it is one cell, put quotes around it",
        row.number
    );
    Err(TableError::new(cause, help).in_row(row.number))
}

/// Refuses to read one column of text where each row has as many values as the header has words.
fn refuse_spaced_cells(sample: &Sample, header: &Row) -> Result<(), TableError> {
    let words = |row: &Row| row.filled_cells().flat_map(str::split_whitespace).count();
    let is_spaced_values = |row: &Row| {
        words(row) == words(header)
            && !has_value(row)
            && row
                .filled_cells()
                .flat_map(str::split_whitespace)
                .all(is_value)
    };
    let mut records = sample
        .rows
        .iter()
        .filter(|row| row.number > header.number)
        .peekable();
    if records.peek().is_none() || !records.all(is_spaced_values) {
        return Ok(());
    }
    let help = "add `separator: \" \"`, or save the table as CSV";
    Err(TableError::new("the cells seem to be separated by spaces", help).in_row(header.number))
}

/// The separator that the first line names, as in Excel's `sep=;`.
fn announced_separator(text: &str) -> Option<u8> {
    let (key, rest) = text.trim_start_matches('"').split_at_checked(4)?;
    let sign = *rest.as_bytes().first()?;
    (key.eq_ignore_ascii_case("sep=") && (sign.is_ascii_punctuation() || sign == b'\t'))
        .then_some(sign)
}

/// Whether a cell is a number, a date or a clock time, and so no name.
pub fn is_value(cell: &str) -> bool {
    Number::parse(cell).is_some() || Timestamp::parse(cell).is_some()
}

/// Whether any cell of a row is a value.
pub fn has_value(row: &Row) -> bool {
    row.filled_cells().any(is_value)
}
