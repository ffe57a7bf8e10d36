//! Splits a file into rows, skips the empty ones, and keeps track of line numbers.

use csv::{Reader, ReaderBuilder, StringRecord};

use super::TableError;

/// One row of the file, which may span several lines inside quotes.
#[derive(Clone, Default)]
pub struct Row {
    /// The line on which it starts, counted from 1.
    pub number: u32,
    pub follows_empty_row: bool,
    record: StringRecord,
}

impl Row {
    /// Its cells, without the spaces around them.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(trim_cell)
    }

    pub fn filled_cells(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// How many cells there are, the empty ones at the end included.
    pub fn length(&self) -> usize {
        self.record.len()
    }

    /// How many cells there are, up to the last that is filled.
    pub fn width(&self) -> usize {
        let cells_from_end = self.record.iter().rev();
        let trailing_empty = cells_from_end
            .take_while(|cell| trim_cell(cell).is_empty())
            .count();
        self.length() - trailing_empty
    }

    /// Whether it is nothing but dashes, as a database prints below the header, or the end of a Markdown block.
    fn is_rule(&self) -> bool {
        let is_dashes = |cell: &str| {
            cell.chars()
                .all(|sign| matches!(sign, '-' | '=' | '+' | '`'))
        };
        // A lone `-` in a table of one column stands for a missing value.
        self.cells().all(is_dashes)
            && self
                .filled_cells()
                .any(|cell| self.length() > 1 || cell.len() > 2)
    }

    /// Whether a space follows a separator, as in a sentence.
    pub fn is_spaced(&self) -> bool {
        self.record.iter().skip(1).any(|cell| cell.starts_with(' '))
    }
}

/// A cell without the spaces around it, and without the quotes that the `csv` crate takes for content: those after a
/// space, and those of Excel's `="007"`.
fn trim_cell(cell: &str) -> &str {
    let trimmed = cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
    });
    let opened = trimmed
        .strip_prefix("=\"")
        .or_else(|| trimmed.strip_prefix('"').filter(|_| cell.starts_with(' ')));
    opened
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(trimmed)
}

/// A cursor over the rows of a text that are neither empty nor a rule of dashes.
pub struct Rows<'t> {
    text: &'t str,
    reader: Reader<&'t [u8]>,
    /// The byte at which the last row started.
    offset: usize,
    /// The line on which the last row started.
    line: u32,
}

impl<'t> Rows<'t> {
    pub fn new(text: &'t str, separator: u8) -> Rows<'t> {
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .from_reader(text.as_bytes());
        Rows {
            text,
            reader,
            offset: 0,
            line: 1,
        }
    }

    /// Reads the next row into `row`, and says whether there was one.
    pub fn read(&mut self, row: &mut Row) -> Result<bool, TableError> {
        row.follows_empty_row = false;
        loop {
            let from = self.reader.position().byte() as usize;
            let unreadable = |error: csv::Error| {
                TableError::new(error.to_string(), "save the table again as CSV")
            };
            let has_row = self
                .reader
                .read_record(&mut row.record)
                .map_err(unreadable)?;
            if !has_row {
                return Ok(false);
            }
            let end = self.reader.position().byte() as usize;
            let written = self.text[from..end].trim_start_matches(['\r', '\n']);
            let start = end - written.len();
            let skipped = &self.text[self.offset..start];
            let content_length = skipped.trim_end_matches(['\r', '\n']).len();
            row.follows_empty_row |= count_line_breaks(&skipped[content_length..]) > 1;
            self.line += count_line_breaks(skipped);
            self.offset = start;
            row.number = self.line;
            check_quotes(row, written)?;
            if row.is_rule() {
                continue;
            }
            if row.width() > 0 {
                return Ok(true);
            }
            row.follows_empty_row = true;
        }
    }
}

/// How many line ends a text has, each `\n`, `\r\n` or `\r`.
fn count_line_breaks(text: &str) -> u32 {
    let bytes = text.as_bytes();
    let ends_line = |&(i, &byte): &(usize, &u8)| {
        byte == b'\n' || byte == b'\r' && bytes.get(i + 1) != Some(&b'\n')
    };
    bytes.iter().enumerate().filter(ends_line).count() as u32
}

/// Refuses a quote that is never closed, which the `csv` crate lets take the following rows into its cell.
///
/// Each cell of several lines must stand in `written`, the row's text, with a quote at both ends.
fn check_quotes(row: &Row, written: &str) -> Result<(), TableError> {
    let mut bytes = row.record.as_slice().bytes();
    if !bytes.any(|byte| matches!(byte, b'\r' | b'\n')) {
        return Ok(());
    }
    let mut rest = written;
    for cell in row.record.iter().filter(|cell| cell.contains(['\r', '\n'])) {
        let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
        let Some((_, after)) = rest.split_once(&quoted) else {
            let help = "close the cell with `\"`, and write a quote inside it as `\"\"`";
            return Err(TableError::new("a quote is never closed", help).in_row(row.number));
        };
        rest = after;
    }
    Ok(())
}
