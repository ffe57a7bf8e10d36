//! Gathers the cells below the header as text, column by column.

use std::collections::HashSet;

use super::footer::{self, Spacing};
use super::heading::{Heading, unit_below};
use super::layout::{self, Layout};
use super::options::Settings;
use super::rows::{Row, Rows};
use super::{TableError, quote};

/// The most records in a table.
const MAX_RECORDS: usize = 10_000_000;
/// The most cells in a table, the empty ones included.
const MAX_CELLS: usize = 50_000_000;
/// The most columns in a table: as many as a spreadsheet has.
const MAX_COLUMNS: usize = 16_384;

/// The records of a table, before their cells have types.
pub struct Grid {
    pub separator: u8,
    pub header_row: u32,
    pub columns: Vec<TextColumn>,
    /// The row of the file on which each record starts.
    pub rows: Vec<u32>,
}

/// The cells of one column as text. They share one string, which saves an allocation for each.
pub struct TextColumn {
    pub heading: Heading,
    /// Whether its cell in the header is filled. A column with neither a heading nor a cell is dropped.
    has_heading: bool,
    /// All the cells, one after the other.
    text: String,
    /// The byte of `text` at which each cell ends.
    ends: Vec<u32>,
}

impl TextColumn {
    pub fn cell(&self, record: usize) -> &str {
        let start = record.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[record] as usize]
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|record| self.cell(record))
    }
}

impl Grid {
    /// Finds the header of a text, and reads the rows from there to the footer.
    pub fn read(text: &str, settings: &Settings) -> Result<Grid, TableError> {
        let Layout {
            separator,
            header,
            units,
        } = layout::find(text, settings)?;
        let mut grid = Grid {
            separator,
            header_row: header.number,
            columns: empty_columns(&header)?,
            rows: Vec::new(),
        };
        let unit_cells = units.iter().flat_map(Row::cells);
        for (column, cell) in grid.columns.iter_mut().zip(unit_cells) {
            if let Some((note, unit)) = unit_below(cell) {
                column.heading.note = note.to_owned();
                column.heading.unit = Some(unit);
            }
        }
        let last_header_row = units.as_ref().unwrap_or(&header).number;
        let mut rows = Rows::new(text, separator);
        let mut row = Row::default();
        let mut spacings = Vec::new();
        while rows.read(&mut row)? {
            if row.number <= last_header_row || repeats_header(&row, &header) {
                continue;
            }
            spacings.push(Spacing {
                follows_empty_row: row.follows_empty_row,
                has_separator: row.length() > 1,
            });
            grid.push(&row, settings.empty)?;
        }
        let records = footer::count_records(&grid, &spacings, settings.footer)?;
        let first_unsplit = spacings[..records]
            .iter()
            .position(|spacing| !spacing.has_separator);
        if let Some(record) = first_unsplit.filter(|_| grid.columns.len() > 2) {
            let cause = format!(
                "{} is one cell, but the header has {}",
                quote(grid.columns[0].cell(record)),
                grid.columns.len()
            );
            return Err(TableError::new(
                cause,
                "separate its cells as in the header, or remove the row",
            )
            .in_row(grid.rows[record]));
        }
        grid.rows.truncate(records);
        for column in grid.columns.iter_mut() {
            column.ends.truncate(records);
        }
        grid.columns
            .retain(|column| column.has_heading || column.cells().any(|cell| !cell.is_empty()));
        Ok(grid)
    }

    /// Adds a row as a record. A cell that is one of the words in `empty` counts as empty.
    fn push(&mut self, row: &Row, empty: &[String]) -> Result<(), TableError> {
        let width = self.columns.len();
        if row.width() > width {
            let cause = format!(
                "there are {} cells, but the header in row {} has {width}",
                row.width(),
                self.header_row
            );
            let as_header = if self.rows.is_empty() {
                format!(
                    "if this row names the columns, add `header: {}`",
                    row.number
                )
            } else {
                "`header:` and `separator:` say how to read the file".to_owned()
            };
            let help = format!(
                "name every column, and put quotes around a cell that holds the separator, such as `\"0,5\"`; {as_header}"
            );
            return Err(TableError::new(cause, help).in_row(row.number));
        }
        if self.rows.len() >= MAX_RECORDS.min(MAX_CELLS / width) {
            let cause = "a table holds at most 10 million records and 50 million cells";
            return Err(TableError::new(
                cause,
                "leave out the rows and columns that the model does not need",
            ));
        }
        let padded_cells = row.cells().chain(std::iter::repeat(""));
        for (column, cell) in self.columns.iter_mut().zip(padded_cells) {
            if !empty.iter().any(|word| word.eq_ignore_ascii_case(cell)) {
                column.text.push_str(cell);
            }
            column.ends.push(column.text.len() as u32);
        }
        self.rows.push(row.number);
        Ok(())
    }
}

/// The columns that a header names, with no cells yet.
fn empty_columns(header: &Row) -> Result<Vec<TextColumn>, TableError> {
    let refuse =
        |cause: String, help: &str| Err(TableError::new(cause, help).in_row(header.number));
    if header.width() > MAX_COLUMNS {
        return refuse(
            format!("a table holds at most {MAX_COLUMNS} columns"),
            "give each record a row of its own",
        );
    }
    let mut names = HashSet::new();
    let mut columns = Vec::new();
    for (position, cell) in header.cells().take(header.width()).enumerate() {
        let heading = Heading::new(cell, position);
        if !names.insert(heading.name.clone()) {
            return refuse(
                format!("two columns are named {}", quote(&heading.name)),
                "rename one of them",
            );
        }
        columns.push(TextColumn {
            heading,
            has_heading: !cell.is_empty(),
            text: String::new(),
            ends: Vec::new(),
        });
    }
    Ok(columns)
}

/// Whether a row is the header again, as in joined exports and paged reports.
fn repeats_header(row: &Row, header: &Row) -> bool {
    row.cells()
        .zip(header.cells())
        .all(|(cell, name)| cell.eq_ignore_ascii_case(name))
        && row.width() == header.width()
}
