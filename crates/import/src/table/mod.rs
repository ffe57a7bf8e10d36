//! Reads CSV tables, as spreadsheets and warehouse systems save them. `docs/tables.md` has the rules.
//!
//! Nothing is guessed: what has two readings is an error that names an option. The steps are:
//!
//! - `other_formats` refuses JSON, XML and HTML.
//! - `layout` finds the separator and the header in a `sample` of the first `rows`, and `heading` reads the names.
//! - `grid` gathers the cells as text, and `footer` finds where the records end.
//! - `infer` finds the type of each column, with the parsers `number` and `timestamp`.
//! - `convert` gives the values, with `dates` and `clocks`.
//!
//! The `csv` crate splits the rows, and `jiff` knows the calendar. The sniffing is our own because a sniffer returns
//! its best guess, and a wrong guess here is a wrong result that nobody sees.

mod clocks;
mod convert;
mod dates;
mod footer;
mod grid;
mod heading;
mod infer;
mod layout;
mod number;
mod options;
mod other_formats;
mod rows;
mod sample;
#[cfg(test)]
mod tests;
mod timestamp;

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{self, FileError, Span};
use diorama_base::units::Unit;

use self::grid::Grid;
pub use self::options::Options;
use self::options::Settings;

/// A table that has been read, column by column.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub columns: Vec<Column>,
    /// The row of the file, counted from 1, that names the columns.
    pub header_row: u32,
    /// The row on which each record starts.
    pub rows: Vec<u32>,
}

/// A named column, whose cells all have one type.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The name from the header in lower case, with `_` for spaces and without the unit.
    pub name: String,
    pub cells: Cells,
}

/// The values of a column: one entry for each record, which is `None` where the cell is empty.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// Numbers, dates or clock times, in SI. The unit gives their dimension, and is the one to show them in.
    Numbers {
        values: Vec<Option<f64>>,
        unit: Unit,
    },
    Text(Vec<Option<Arc<str>>>),
    Flags(Vec<Option<bool>>),
    /// No cell is filled, and nothing else says what the column holds.
    Empty,
}

/// Reads the bytes of a CSV file.
pub fn read(bytes: &[u8], options: &Options) -> Result<Table, TableError> {
    let settings = Settings::new(options)?;
    let text = source::decode(bytes, settings.encoding).map_err(undecodable)?;
    other_formats::refuse(&text)?;
    let grid = Grid::read(&text, &settings)?;
    drop(text);
    Ok(Table {
        columns: convert::columns(&grid, &settings)?,
        header_row: grid.header_row,
        rows: grid.rows,
    })
}

/// The error for bytes that are no text in the chosen encoding.
fn undecodable(error: FileError) -> TableError {
    match error {
        FileError::Encoding { encoding, line } => TableError::new(
            format!("the text is not valid {encoding}"),
            "save it as UTF-8, or name its code page, as in `encoding: \"windows-1252\"`",
        )
        .in_row(line as u32),
        FileError::Binary { line: line @ 2.. } => TableError::new(
            "there is a NUL byte, which is no text",
            "remove it; if the file is a workbook, save it as CSV",
        )
        .in_row(line as u32),
        other => TableError::new(
            other.to_string(),
            "save a workbook as CSV; for UTF-16 without a byte order mark, add `encoding: \"utf-16le\"`",
        ),
    }
}

/// Why a file gave no table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableError {
    /// The row of the file that is at fault, counted from 1, if there is one.
    pub row: Option<u32>,
    pub cause: String,
    /// What to try.
    pub help: String,
}

impl TableError {
    fn new(cause: impl Into<String>, help: impl Into<String>) -> TableError {
        TableError {
            row: None,
            cause: cause.into(),
            help: help.into(),
        }
    }

    fn in_row(self, row: u32) -> TableError {
        TableError {
            row: Some(row),
            ..self
        }
    }

    /// The error as one about the `table(…)` at `span`, which names the file as `path`.
    pub fn diagnostic(self, path: &str, span: Span) -> Diagnostic {
        let row = self.row.map_or(String::new(), |row| format!(", row {row}"));
        Diagnostic::error(Code::Table, format!("`{path}`{row}: {}", self.cause))
            .label(span, "")
            .help(self.help)
    }
}

/// A cell or another word of a file in backticks, on one line and of a length fit for a message.
pub(crate) fn quote(cell: &str) -> String {
    const MAX_CHARS: usize = 40;
    let shown: String = cell
        .chars()
        .take(MAX_CHARS)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    let is_cut = cell.chars().nth(MAX_CHARS).is_some();
    let ellipsis = if is_cut { "…" } else { "" };
    format!("`{shown}{ellipsis}`")
}
