//! Where the records end: totals and remarks below them are a footer.
//!
//! A customer can be named Total, so a label alone proves nothing. A row is taken for a total where a column adds up
//! to it, and otherwise the model must say what it is.

use std::ops::Range;

use diorama_base::units::Unit;

use super::grid::{Grid, TextColumn};
use super::layout::is_value;
use super::moment::Moment;
use super::number::{Mark, Number};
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
const AVERAGES: &[&str] = &["average", "avg", "mean", "median", "mittelwert", "moyenne"];
/// These belong to a footer only beside a total, since Max and Min are also names.
const STATISTICS: &[&str] = &["min", "max", "minimum", "maximum", "count"];
const MAX_SUMMARY_ROWS: usize = 8;
/// Among the records, a subtotal's label is looked for in so many first columns.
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
    /// Such as `North total`, which may as well be a name.
    MentionsTotal,
    Average,
    Statistic,
}

impl Label {
    fn of(cell: &str) -> Option<Label> {
        const LONGEST: usize = 64;
        if cell.len() > LONGEST
            || cell
                .bytes()
                .all(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic())
        {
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
        let whole = whole_labels
            .into_iter()
            .find(|(words, _)| is_among(words, bare))
            .map(|(_, label)| label);
        let mut words = bare.split(|sign: char| !sign.is_alphanumeric());
        whole.or_else(|| {
            words
                .any(|word| is_among(TOTALS, word))
                .then_some(Label::MentionsTotal)
        })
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
    let all = grid.rows.len();
    if all < 2 || grid.columns.len() < 2 {
        return Ok(all.saturating_sub(usize::from(footer == Some(true))));
    }
    let notes = start_of_run(1..all, |row| is_note(grid, row));
    let earliest = notes.saturating_sub(MAX_SUMMARY_ROWS).max(1);
    let summary = start_of_run(earliest..notes, |row| label(grid, row).is_some())..notes;
    let remarks = (notes..all).find(|&row| spacings[row].follows_empty_row);
    let is_plain_remark =
        |row: usize| !spacings[row].has_separator || is_value(grid.columns[0].cell(0));

    let records = match footer {
        Some(false) => {
            return Ok(remarks
                .filter(|&row| is_plain_remark(row) || !summary.is_empty())
                .unwrap_or(all));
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
                .unwrap_or(all - 1)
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
                    return Err(ask(grid, row, cause));
                }
                _ => remarks.unwrap_or(all),
            }
        }
    };
    refuse_totals_among_records(grid, records)?;
    Ok(records)
}

/// Where the last of `rows` begin that all pass a test.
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
        return Err(ask(grid, row, format!("{} {doubt}", quote(cell))));
    }
    let last = summary.end - 1;
    let names = &grid.columns[0];
    let alone_lacks_name =
        names.cell(last).is_empty() && (0..last).all(|row| !names.cell(row).is_empty());
    if last >= 2 && alone_lacks_name && columns_adding_up(grid, 0..last, last) > 0 {
        return Err(ask(
            grid,
            last,
            "a column adds up to this row, which has no label".to_owned(),
        ));
    }
    Ok(())
}

fn ask(grid: &Grid, row: usize, cause: String) -> TableError {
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
    if !(groups.iter().any(|(rows, _)| rows.len() > 1) && groups.iter().all(adds_up)) {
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
    // Rows 1 and 2 add up to row 3.
    let numbers_rows =
        |column: &TextColumn| total == 2 && (0..3).map(|row| column.cell(row)).eq(["1", "2", "3"]);
    let before_label = label(grid, total).map_or(0, |(column, _)| column);
    let adds_up = |column: &&TextColumn| {
        Mark::ALL.into_iter().any(|mark| {
            let Some(expected) = amount(column.cell(total), mark) else {
                return false;
            };
            let amounts = rows
                .clone()
                .filter_map(|row| amount(column.cell(row), mark));
            let (sum, size) = amounts.fold((0.0, 0.0), |(sum, size), next| {
                (sum + next, size + next.abs())
            });
            // A column of zeros adds up to any customer who ordered nothing.
            size > 0.0 && (sum - expected).abs() <= (1e-9 * size).min(0.25)
        })
    };
    let columns = grid.columns.iter().enumerate();
    let amounts = columns.filter(|&(place, column)| place >= before_label || !numbers_rows(column));
    amounts.map(|(_, column)| column).filter(adds_up).count()
}

/// A number, in SI if it has a unit of its own, or a duration such as `1:30`.
fn amount(cell: &str, mark: Mark) -> Option<f64> {
    let Some(number) = Number::parse(cell) else {
        return Moment::parse(cell)
            .filter(|moment| moment.day.is_none())?
            .clock
            .map(|clock| clock.seconds);
    };
    let count = number.value(mark)?;
    if number.unit.is_empty() {
        Some(count)
    } else {
        Unit::parse_loosely(number.unit).map(|unit| unit.to_si(count))
    }
}
