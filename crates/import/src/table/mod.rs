//! CSV tables, as spreadsheets and warehouse systems save them. `docs/tables.md` has the rules.
//!
//! `layout` finds the separator and the header, `grid` gathers the cells as text, and `footer` finds where the records
//! end. `survey` finds out what each column holds, and `convert` gives its values, with `times` and `clocks`.
//! Nothing is guessed: what has two readings is an error that names an option.

mod clocks;
mod convert;
mod footer;
mod foreign;
mod grid;
mod heading;
mod layout;
mod moment;
mod number;
mod options;
mod rows;
mod survey;
#[cfg(test)]
mod tests;
mod times;

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{self, FileError, Span};
use diorama_base::units::Unit;

use self::grid::Grid;
pub use self::options::Options;
use self::options::Settings;

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub columns: Vec<Column>,
    /// The row of the file, counted from 1, that names the columns.
    pub header_row: u32,
    /// The row on which each record starts.
    pub rows: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// In lower case, with `_` for spaces and without the unit.
    pub name: String,
    pub cells: Cells,
}

/// One entry for each record; `None` where the cell is empty.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// The values are in SI. The unit gives their dimension, and is the one to show them in.
    Numbers {
        values: Vec<Option<f64>>,
        unit: Unit,
    },
    Text(Vec<Option<Arc<str>>>),
    Flags(Vec<Option<bool>>),
    /// No cell is filled, and nothing else says what the column holds.
    Empty,
}

pub fn read(bytes: &[u8], options: &Options) -> Result<Table, TableError> {
    let settings = Settings::new(options)?;
    let text = source::decode(bytes, settings.encoding).map_err(undecodable)?;
    foreign::refuse(&text)?;
    let grid = Grid::read(&text, &settings)?;
    drop(text);
    Ok(Table {
        columns: convert::columns(&grid, &settings)?,
        header_row: grid.header_row,
        rows: grid.rows,
    })
}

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableError {
    pub row: Option<u32>,
    pub cause: String,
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

/// A cell in backticks, on one line and of a length fit for a message.
fn quote(cell: &str) -> String {
    let shown: String = cell
        .chars()
        .take(40)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    format!(
        "`{shown}{}`",
        if cell.chars().nth(40).is_some() {
            "…"
        } else {
            ""
        }
    )
}
