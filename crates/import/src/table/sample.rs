//! Tells the header from titles and remarks, in the first rows of a file.

use super::TableError;
use super::heading::unit_below;
use super::layout::{Layout, has_value};
use super::number::Number;
use super::options::Settings;
use super::rows::{Row, Rows};

/// How many rows below a title are searched for the header.
const MAX_TITLE_ROWS: usize = 5;
/// What a row of units has above numbers that stay plain.
const PLAIN_UNITS: [&str; 8] = ["$", "€", "£", "¥", "USD", "EUR", "GBP", "pcs"];
/// The most rows in a sample.
const SAMPLE_ROWS: usize = 100;

/// How well a separator and a header fit a sample. The greater is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    /// How many rows have as many cells as the header.
    agreeing: usize,
    /// How many columns the header has, which breaks a tie.
    width: usize,
}

/// The first rows, as one separator splits them.
pub struct Sample {
    pub separator: u8,
    /// The rows, of which none is empty. The methods give and take a header as an index into these.
    pub rows: Vec<Row>,
    /// What ended the sample early.
    error: Option<TableError>,
}

impl Sample {
    /// Takes the rows from `first_row` of the file on.
    pub fn new(text: &str, separator: u8, first_row: u32) -> Sample {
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

    /// The layout with this header. It is an error if there is no such row, or the option `header` names an empty one.
    pub fn layout(&self, header: usize, settings: &Settings) -> Result<Layout, TableError> {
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

    /// Refuses a header that may be a text with a comma. In one column of names, `Smith, John` would pass for a header,
    /// and all above it for a title.
    pub fn refuse_header_among_texts(&self, header: usize) -> Result<(), TableError> {
        let (above, rest) = self.rows.split_at(header);
        let Some((names, below)) = rest.split_first() else {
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

    /// The row below the header, if it has no value and has a unit above a number.
    fn row_of_units(&self, header: usize) -> Option<&Row> {
        let row = self.rows.get(header + 1)?;
        let record = self.rows.get(header + 2)?;
        let is_unit = |cell| unit_below(cell).is_some() || PLAIN_UNITS.contains(&cell);
        let heads_number = |(cell, below)| is_unit(cell) && Number::parse(below).is_some();
        (!has_value(row) && row.cells().zip(record.cells()).any(heads_number)).then_some(row)
    }

    /// How well the rows below a header of several columns agree with it, if they do at all.
    pub fn fit(&self, header: usize) -> Option<Fit> {
        let (names, below) = self.rows.get(header..)?.split_first()?;
        let width = names.width();
        let is_split = below.is_empty() || below.iter().any(|row| row.length() > 1);
        let agreeing = below
            .iter()
            .filter(|row| row.width() <= width && row.length() >= width)
            .count();
        (width > 1 && is_split).then_some(Fit { agreeing, width })
    }

    /// The header of a table with several columns: the first row of names as wide as the table that is no title.
    pub fn header(&self) -> Option<usize> {
        let rows = &self.rows;
        let widths: Vec<usize> = rows
            .iter()
            .filter(|row| row.filled_cells().count() > 1)
            .map(Row::width)
            .collect();
        let frequency = |width: usize| widths.iter().filter(|&&other| other == width).count();
        let usual_width = widths
            .iter()
            .copied()
            .max_by_key(|&width| (frequency(width), width))?;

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
            |&index: &usize| rows[index].width() >= usual_width && !self.is_title(index);
        let last = candidates.last().copied();
        candidates.into_iter().find(heads_table).or(last)
    }

    /// Whether a row that is as wide as the table reads as a remark above the real header.
    fn is_title(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let below = &self.rows[index + 1..];
        let first = row.filled_cells().next().unwrap_or_default();
        let Some(names) = below
            .iter()
            .take(MAX_TITLE_ROWS)
            .position(|row| !has_value(row) && row.filled_cells().count() > 1)
        else {
            return false;
        };
        let Some(record) = below.get(names + 1) else {
            return false;
        };
        let set_apart = names == 0 && below[0].follows_empty_row && !record.follows_empty_row;
        let alone_is_spaced = row.is_spaced() && !below[names].is_spaced();
        let is_prose = alone_is_spaced || first.ends_with(':') || first.starts_with("# ");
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
    pub fn single_column_header(&self) -> usize {
        match self.rows.iter().position(has_value) {
            Some(first_value @ 2..=MAX_TITLE_ROWS)
                if self.row_of_units(first_value - 2).is_some() =>
            {
                first_value - 2
            }
            Some(first_value @ ..=MAX_TITLE_ROWS) => first_value.saturating_sub(1),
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
