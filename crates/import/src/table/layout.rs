//! Finds the separator and the header, from the first rows.

use std::cmp::Reverse;

use super::heading::unit_below;
use super::moment::Moment;
use super::number::Number;
use super::options::Settings;
use super::rows::{Row, Rows};
use super::{TableError, quote};

/// The first wins a tie: a comma may well be a decimal one, and a tab is hardly ever anything but a separator.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// Decoded text has no NUL, so this leaves every row whole.
const NO_SEPARATOR: u8 = 0;
/// What a row of units has above numbers that stay plain.
const PLAIN_UNITS: [&str; 8] = ["$", "€", "£", "¥", "USD", "EUR", "GBP", "pcs"];
const SAMPLE_ROWS: usize = 100;
const MAX_LINE_BYTES: usize = 1 << 20;

pub struct Layout {
    pub separator: u8,
    pub header: Row,
    /// A row below the header that gives the units.
    pub units: Option<Row>,
}

pub fn find(text: &str, settings: &Settings) -> Result<Layout, TableError> {
    if text
        .as_bytes()
        .split(|byte| matches!(byte, b'\n' | b'\r'))
        .any(|line| line.len() > MAX_LINE_BYTES)
    {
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
    // One column. Its rows may still end in separators.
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
        sample.lone_header()
    };
    let layout = sample.layout(header, settings)?;
    let splits_into_values = |other: &Sample| {
        other
            .rows
            .iter()
            .any(|row| row.number == layout.header.number && has_value(row))
    };
    if settings.header.is_none() && samples.iter().any(splits_into_values) {
        let cause = format!(
            "expected the names of the columns, but found {}",
            quote(layout.header.filled_cells().next().unwrap_or(""))
        );
        let help = format!(
            "add a row of names; if these are the names, add `header: {}`",
            layout.header.number
        );
        return Err(TableError::new(cause, help).in_row(layout.header.number));
    }
    if padded.is_none() {
        samples
            .iter()
            .try_for_each(|split| refuse_joined_cells(&whole_rows, split, &layout.header))?;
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

/// Excel's `sep=;` on the first line.
fn announced_separator(text: &str) -> Option<u8> {
    let (key, rest) = text.trim_start_matches('"').split_at_checked(4)?;
    let sign = *rest.as_bytes().first()?;
    (key.eq_ignore_ascii_case("sep=") && (sign.is_ascii_punctuation() || sign == b'\t'))
        .then_some(sign)
}

pub fn is_value(cell: &str) -> bool {
    Number::parse(cell).is_some() || Moment::parse(cell).is_some()
}

fn has_value(row: &Row) -> bool {
    row.filled_cells().any(is_value)
}

/// The first rows, as one separator splits them.
struct Sample {
    separator: u8,
    rows: Vec<Row>,
    /// What ended the sample early.
    error: Option<TableError>,
}

impl Sample {
    fn new(text: &str, separator: u8, first_row: u32) -> Sample {
        let mut sample = Sample {
            separator,
            rows: Vec::new(),
            error: None,
        };
        let mut rows = Rows::new(text, separator);
        let mut row = Row::default();
        while sample.rows.len() < SAMPLE_ROWS {
            match rows.read(&mut row) {
                Ok(true) if row.number < first_row => {}
                Ok(true) => sample.rows.push(row.clone()),
                ended => {
                    sample.error = ended.err();
                    break;
                }
            }
        }
        sample
    }

    fn layout(&self, header: usize, settings: &Settings) -> Result<Layout, TableError> {
        match (self.rows.get(header), settings.header) {
            (Some(row), wanted) if wanted.is_none_or(|number| number == row.number) => Ok(Layout {
                separator: self.separator,
                header: row.clone(),
                units: self.row_of_units(header).cloned(),
            }),
            (_, Some(number)) => Err(TableError::new(
                format!("`header` is {number}, but there are no names in that row"),
                "give the row that names the columns, counted from 1",
            )),
            (_, None) => Err(self.error.clone().unwrap_or_else(|| {
                TableError::new(
                    "the file is empty",
                    "a table has a row of names, and then a row for each record",
                )
            })),
        }
    }

    /// In one column of names, `Smith, John` would pass for a header, and all above it for a title.
    fn refuse_header_among_texts(&self, header: usize) -> Result<(), TableError> {
        let (above, [names, below @ ..]) = self.rows.split_at(header) else {
            return Ok(());
        };
        let Some(first) = above.first() else {
            return Ok(());
        };
        let are_whole = |rows: &[Row]| rows.iter().filter(|row| row.length() == 1).count();
        let is_set_apart = names.follows_empty_row || are_whole(above) < above.len();
        let is_prose = names.is_spaced() || 2 * are_whole(below) >= below.len();
        if self.separator != b',' || is_set_apart || !is_prose || below.iter().any(has_value) {
            return Ok(());
        }
        let cause = "this row is ambiguous: the names of the columns, or one text with a comma";
        let help = format!(
            "add `header: {}`; or `header: {}`, with quotes around such texts",
            names.number, first.number
        );
        Err(TableError::new(cause, help).in_row(names.number))
    }

    fn row_of_units(&self, header: usize) -> Option<&Row> {
        let row = self.rows.get(header + 1)?;
        let record = self.rows.get(header + 2)?;
        let is_unit = |cell| unit_below(cell).is_some() || PLAIN_UNITS.contains(&cell);
        let heads_number = |(cell, below)| is_unit(cell) && Number::parse(below).is_some();
        (!has_value(row) && row.cells().zip(record.cells()).any(heads_number)).then_some(row)
    }

    /// How well the rows below a header of several columns agree with it, if they do at all.
    fn fit(&self, header: usize) -> Option<(usize, usize)> {
        let (names, below) = self.rows.get(header..)?.split_first()?;
        let width = names.width();
        let is_split = below.is_empty() || below.iter().any(|row| row.length() > 1);
        let agreeing = below
            .iter()
            .filter(|row| row.width() <= width && row.length() >= width)
            .count();
        (width > 1 && is_split).then_some((agreeing, width))
    }

    /// The header of a table with several columns: the first row of names as wide as the table that is no title.
    fn header(&self) -> Option<usize> {
        let rows = &self.rows;
        let widths: Vec<usize> = rows
            .iter()
            .filter(|row| row.filled_cells().count() > 1)
            .map(Row::width)
            .collect();
        let usual_width = *widths
            .iter()
            .max_by_key(|&width| (widths.iter().filter(|&other| other == width).count(), width))?;

        let mut candidates = Vec::new();
        // A header may leave its first cell empty, above a column of row numbers.
        let heads_values =
            |index: usize| rows[index].width() > 1 && rows.get(index + 1).is_some_and(has_value);
        let spans_columns =
            |&(index, row): &(usize, &Row)| row.filled_cells().count() > 1 || heads_values(index);
        for (index, row) in rows.iter().enumerate().filter(spans_columns) {
            if !has_value(row) {
                candidates.push(index);
            } else if row.width() >= usual_width && !self.is_title(index) {
                break;
            }
        }
        let heads_table =
            |&&index: &&usize| rows[index].width() >= usual_width && !self.is_title(index);
        candidates
            .iter()
            .find(heads_table)
            .or(candidates.last())
            .copied()
    }

    /// Whether a row that is as wide as the table reads as a remark above the real header.
    fn is_title(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let below = &self.rows[index + 1..];
        let first = row.filled_cells().next().unwrap_or_default();
        let Some(names) = below
            .iter()
            .take(5)
            .position(|row| !has_value(row) && row.filled_cells().count() > 1)
        else {
            return false;
        };
        let Some(record) = below.get(names + 1) else {
            return false;
        };
        let set_apart = names == 0 && below[0].follows_empty_row && !record.follows_empty_row;
        let is_prose = row.is_spaced() && !below[names].is_spaced()
            || first.ends_with(':')
            || first.starts_with("# ");
        let repeats_header = self.rows[..=index]
            .iter()
            .any(|above| above.cells().eq(below[names].cells()));
        let groups_columns =
            names == 0 && row.filled_cells().count() < below[0].filled_cells().count();
        (is_prose || set_apart || groups_columns)
            && self.row_of_units(index).is_none()
            && has_value(record)
            && !repeats_header
    }

    /// The header of a table with one column: the row above the first value, or else the first below any title.
    fn lone_header(&self) -> usize {
        match self.rows.iter().position(has_value) {
            Some(first_value @ 2..=5) if self.row_of_units(first_value - 2).is_some() => {
                first_value - 2
            }
            Some(first_value @ ..=5) => first_value.saturating_sub(1),
            _ => {
                let is_set_apart =
                    |pair: &[Row]| pair[0].follows_empty_row && !pair[1].follows_empty_row;
                self.rows
                    .windows(2)
                    .take(2)
                    .rposition(is_set_apart)
                    .unwrap_or(0)
            }
        }
    }
}
