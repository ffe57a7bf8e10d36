//! Finds where the records end: totals and remarks below them are a footer.
//!
//! A customer can be named Total, so a label alone proves nothing. A row is taken for a total where a column adds up to
//! it, and otherwise the model must say what it is.

use std::ops::Range;

use diorama_base::units::Unit;

use super::grid::{Grid, TextColumn};
use super::layout::is_value;
use super::number::{DecimalMark, Number};
use super::timestamp::Clock;
use super::{TableError, quote};

/// What spreadsheets and reports call a total, in the languages that they are commonly set to.
const TOTALS: &[&str] = &[
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "somme",
    "total général",
    "total general",
    "totale",
    "totaal",
    "合计",
    "合計",
];
/// What they call an average.
const AVERAGES: &[&str] = &["average", "avg", "mean", "median", "mittelwert", "moyenne"];
/// The labels that belong to a footer only beside a total, since Max and Min are also names.
const STATISTICS: &[&str] = &["min", "max", "minimum", "maximum", "count"];
/// The most rows of totals and statistics in a footer.
const MAX_SUMMARY_ROWS: usize = 8;
/// How many of the first columns are searched for the label of a subtotal among the records.
const LABEL_COLUMNS: usize = 3;

/// How a record is written, beside its cells.
#[derive(Clone, Copy)]
pub struct Spacing {
    pub follows_empty_row: bool,
    pub has_separator: bool,
}

/// What a row says of itself, the most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Total,
    /// A label such as `North total`, which may as well be a name.
    MentionsTotal,
    Average,
    Statistic,
}

impl Label {
    fn of(cell: &str) -> Option<Label> {
        const MAX_BYTES: usize = 64;
        let is_no_letter = |byte: u8| byte.is_ascii() && !byte.is_ascii_alphabetic();
        if cell.len() > MAX_BYTES || cell.bytes().all(is_no_letter) {
            return None;
        }
        let is_among =
            |words: &[&str], text: &str| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        let bare = cell.trim_matches(|sign: char| !sign.is_alphanumeric());
        let whole_labels = [
            (TOTALS, Label::Total),
            (AVERAGES, Label::Average),
            (STATISTICS, Label::Statistic),
        ];
        for (words, label) in whole_labels {
            if is_among(words, bare) {
                return Some(label);
            }
        }
        let mut words = bare.split(|sign: char| !sign.is_alphanumeric());
        words
            .any(|word| is_among(TOTALS, word))
            .then_some(Label::MentionsTotal)
    }

    fn is_total(self) -> bool {
        matches!(self, Label::Total | Label::MentionsTotal)
    }
}

/// How many of the grid's rows are records. `footer` is the option of that name.
pub fn count_records(
    grid: &Grid,
    spacings: &[Spacing],
    footer: Option<bool>,
) -> Result<usize, TableError> {
    let row_count = grid.rows.len();
    if row_count < 2 || grid.columns.len() < 2 {
        return Ok(row_count.saturating_sub(usize::from(footer == Some(true))));
    }
    // From the bottom up, a footer has notes, which are lone texts, and a summary of labelled rows. The notes from
    // an empty row on are remarks. `notes` and `remarks` are the rows at which these start.
    let notes = start_of_run(1..row_count, |row| is_note(grid, row));
    let earliest = notes.saturating_sub(MAX_SUMMARY_ROWS).max(1);
    let summary = start_of_run(earliest..notes, |row| label(grid, row).is_some())..notes;
    let remarks = (notes..row_count).find(|&row| spacings[row].follows_empty_row);
    let is_plain_remark =
        |row: usize| !spacings[row].has_separator || is_value(grid.columns[0].cell(0));

    let records = match footer {
        Some(false) => {
            return Ok(remarks
                .filter(|&row| is_plain_remark(row) || !summary.is_empty())
                .unwrap_or(row_count));
        }
        _ if let Some(start) = proven_footer(grid, summary.clone()) => start,
        Some(true) => {
            let is_announced =
                |&row: &usize| label(grid, row).is_some_and(|(_, label)| label != Label::Statistic);
            let above_notes =
                Some(notes - 1).filter(|&row| columns_adding_up(grid, 0..row, row) > 0);
            summary
                .clone()
                .find(is_announced)
                .or(above_notes)
                .or(remarks)
                .unwrap_or(row_count - 1)
        }
        None => {
            refuse_doubtful_total(grid, summary)?;
            // Where empty rows also part the records, one more says nothing.
            let are_parted = || {
                spacings[1..notes]
                    .iter()
                    .any(|spacing| spacing.follows_empty_row)
            };
            match remarks {
                Some(row) if !is_plain_remark(row) && are_parted() => {
                    let cause = format!(
                        "{} may be a remark, or a record with blanks",
                        quote(first_filled(grid, row))
                    );
                    return Err(doubtful_row(grid, row, cause));
                }
                _ => remarks.unwrap_or(row_count),
            }
        }
    };
    refuse_totals_among_records(grid, records)?;
    Ok(records)
}

/// The first row of the run at the end of `rows` that passes a test, or the end if the last row fails it.
fn start_of_run(rows: Range<usize>, test: impl Fn(usize) -> bool) -> usize {
    rows.clone()
        .rev()
        .take_while(|&row| test(row))
        .last()
        .unwrap_or(rows.end)
}

fn cells(grid: &Grid, row: usize) -> impl Iterator<Item = &str> {
    grid.columns.iter().map(move |column| column.cell(row))
}

fn first_filled(grid: &Grid, row: usize) -> &str {
    cells(grid, row)
        .find(|cell| !cell.is_empty())
        .unwrap_or_default()
}

/// Whether a row has nothing but a text in its first cell.
fn is_note(grid: &Grid, row: usize) -> bool {
    let first = grid.columns[0].cell(row);
    !first.is_empty() && cells(grid, row).skip(1).all(str::is_empty) && !is_value(first)
}

/// A row's most telling label, with its column.
fn label(grid: &Grid, row: usize) -> Option<(usize, Label)> {
    let labels = cells(grid, row)
        .enumerate()
        .filter_map(|(column, cell)| Some((column, Label::of(cell)?)));
    labels.min_by_key(|&(_, label)| label)
}

/// The row of `summary` at which the footer starts, if a total in it is the sum of all above that row.
fn proven_footer(grid: &Grid, summary: Range<usize>) -> Option<usize> {
    let is_total = |&row: &usize| matches!(label(grid, row), Some((_, Label::Total)));
    let evidence = |start: usize| {
        let totals = (start..summary.end).filter(is_total);
        totals
            .map(|total| columns_adding_up(grid, 0..start, total))
            .max()
            .unwrap_or(0)
    };
    // Of starts that fit equally well, the last drops the fewest rows.
    let (columns, start) = summary
        .clone()
        .map(|start| (evidence(start), start))
        .max()?;
    (columns > 0).then_some(start)
}

/// Refuses last rows that look like a footer, though nothing proves it. Only notes stand below `summary`.
fn refuse_doubtful_total(grid: &Grid, summary: Range<usize>) -> Result<(), TableError> {
    for row in summary.start..grid.rows.len() {
        let Some((column, label)) = label(grid, row) else {
            continue;
        };
        let cell = grid.columns[column].cell(row);
        let leads_row = cells(grid, row).take(column).all(str::is_empty);
        let doubt = match label {
            Label::Total => "looks like a footer, but no column adds up to it",
            Label::Average if leads_row => "may be a footer, or a record",
            Label::MentionsTotal
                if is_note(grid, row) || columns_adding_up(grid, 0..row, row) > 0 =>
            {
                "may be a footer, or a record"
            }
            _ => continue,
        };
        return Err(doubtful_row(grid, row, format!("{} {doubt}", quote(cell))));
    }
    let last = summary.end - 1;
    let names = &grid.columns[0];
    let alone_lacks_name =
        names.cell(last).is_empty() && (0..last).all(|row| !names.cell(row).is_empty());
    if last >= 2 && alone_lacks_name && columns_adding_up(grid, 0..last, last) > 0 {
        return Err(doubtful_row(
            grid,
            last,
            "a column adds up to this row, which has no label".to_owned(),
        ));
    }
    Ok(())
}

/// The error for a row that only the option `footer` can settle.
fn doubtful_row(grid: &Grid, row: usize, cause: String) -> TableError {
    let help = "add `footer: true` to skip the row, or `footer: false` to keep it as a record";
    TableError::new(cause, help).in_row(grid.rows[row])
}

/// Refuses subtotals, and a total above the records. As records, they would count everything twice.
fn refuse_totals_among_records(grid: &Grid, records: usize) -> Result<(), TableError> {
    let is_labelled = |&row: &usize| {
        cells(grid, row)
            .take(LABEL_COLUMNS)
            .filter_map(Label::of)
            .any(Label::is_total)
    };
    let labelled: Vec<usize> = (0..records).filter(is_labelled).collect();
    let Some(&first) = labelled.first() else {
        return Ok(());
    };
    // Each labelled row, with the rows that it would be the sum of.
    let groups: Vec<(Range<usize>, usize)> = if first == 0 {
        let ends = labelled.iter().skip(1).copied().chain([records]);
        labelled
            .iter()
            .zip(ends)
            .map(|(&total, end)| (total + 1..end, total))
            .collect()
    } else {
        let starts = [0]
            .into_iter()
            .chain(labelled.iter().map(|total| total + 1));
        labelled
            .iter()
            .zip(starts)
            .map(|(&total, start)| (start..total, total))
            .collect()
    };
    let adds_up = |(rows, total): &(Range<usize>, usize)| {
        rows.is_empty() || columns_adding_up(grid, rows.clone(), *total) > 0
    };
    let has_real_group = groups.iter().any(|(rows, _)| rows.len() > 1);
    if !(has_real_group && groups.iter().all(adds_up)) {
        return Ok(());
    }
    let column = label(grid, first).map_or(0, |(column, _)| column);
    let side = if first == 0 { "below" } else { "above" };
    let cause = format!(
        "{} is the sum of the rows {side} it",
        quote(grid.columns[column].cell(first))
    );
    let help = "remove such rows from the file, or add `footer: false` to keep them as records";
    Err(TableError::new(cause, help).in_row(grid.rows[first]))
}

/// In how many columns `rows` add up to the row `total`.
fn columns_adding_up(grid: &Grid, rows: Range<usize>, total: usize) -> usize {
    let label_column = label(grid, total).map_or(0, |(column, _)| column);
    let mut count = 0;
    for (index, column) in grid.columns.iter().enumerate() {
        // The row numbers 1 and 2 add up to 3 by chance.
        let holds_row_numbers = index < label_column
            && total == 2
            && (0..3).map(|row| column.cell(row)).eq(["1", "2", "3"]);
        let adds_up = |mark| column_adds_up(column, rows.clone(), total, mark);
        if !holds_row_numbers && DecimalMark::ALL.into_iter().any(adds_up) {
            count += 1;
        }
    }
    count
}

/// Whether `rows` add up to the row `total` in one column, but for rounding, with this decimal mark.
fn column_adds_up(
    column: &TextColumn,
    rows: Range<usize>,
    total: usize,
    mark: DecimalMark,
) -> bool {
    let Some(expected) = amount(column.cell(total), mark) else {
        return false;
    };
    let mut sum = 0.0;
    let mut magnitude = 0.0;
    for value in rows.filter_map(|row| amount(column.cell(row), mark)) {
        sum += value;
        magnitude += value.abs();
    }
    // A column of zeros adds up to any customer who ordered nothing.
    magnitude > 0.0 && (sum - expected).abs() <= (1e-9 * magnitude).min(0.25)
}

/// A number, in SI if it has a unit of its own, or a duration such as `1:30`.
fn amount(cell: &str, mark: DecimalMark) -> Option<f64> {
    let Some(number) = Number::parse(cell) else {
        return Some(Clock::alone_in(cell)?.seconds);
    };
    let count = number.value(mark)?;
    if number.unit.is_empty() {
        Some(count)
    } else {
        Unit::parse_loosely(number.unit).map(|unit| unit.to_si(count))
    }
}
