//! Tables of text and numbers. They are laid out here for a terminal, and in `html` for a page.

use diorama_study::{Estimate, Figure};
use unicode_width::UnicodeWidthStr;

use crate::numbers::{NO_VALUE, NumberText, full_text};
use crate::text::{BAD, BOLD, FAINT, GOOD, NOTABLE, styled};

/// The space between two columns.
const GUTTER: &str = "  ";

/// One cell of a table.
pub enum Cell {
    Text(String, Tone),
    Number(NumberText),
}

/// The emphasis of a text, which becomes a colour in a terminal and a class in HTML.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Notable,
    Bad,
}

impl Cell {
    pub fn plain(text: impl Into<String>) -> Cell {
        Cell::Text(text.into(), Tone::Plain)
    }

    /// The cell of a figure, which is empty if there is none. `format` gives the text of a number.
    pub fn of(figure: Option<&Figure>, format: impl FnOnce(&Estimate) -> NumberText) -> Cell {
        match figure {
            None => Cell::plain(""),
            Some(Figure::Number(estimate)) => Cell::Number(format(estimate)),
            Some(Figure::Missing) => Cell::Number(NumberText {
                number: NO_VALUE.to_owned(),
                half_width: None,
                unit: String::new(),
            }),
            Some(other) => Cell::plain(full_text(other)),
        }
    }

    /// The cell as text, for a column of figures that gain nothing from being lined up.
    pub fn unaligned(self) -> Cell {
        match self {
            Cell::Number(number) => Cell::plain(number.to_string()),
            Cell::Text(..) => self,
        }
    }
}

/// A table, as columns that all have the same number of cells.
#[derive(Default)]
pub struct Grid {
    pub columns: Vec<Column>,
}

/// One column of a table.
pub struct Column {
    pub heading: String,
    pub cells: Vec<Cell>,
}

impl Grid {
    pub fn add_column(&mut self, heading: &str, cells: impl IntoIterator<Item = Cell>) {
        self.columns.push(Column {
            heading: heading.to_owned(),
            cells: cells.into_iter().collect(),
        });
    }

    pub fn row_count(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// The table for a terminal. If no column has a heading, there is no line for the headings.
    pub fn render(&self) -> String {
        let columns: Vec<Vec<String>> = self.columns.iter().map(Column::lines).collect();
        let line = |index: usize| {
            let cells: Vec<&str> = columns.iter().map(|lines| lines[index].as_str()).collect();
            format!("{}\n", cells.join(GUTTER).trim_end())
        };
        let has_headings = self.columns.iter().any(|column| !column.heading.is_empty());
        let first_line = if has_headings { 0 } else { 1 };
        (first_line..=self.row_count()).map(line).collect()
    }
}

impl Column {
    pub fn has_numbers(&self) -> bool {
        self.cells
            .iter()
            .any(|cell| matches!(cell, Cell::Number(_)))
    }

    /// The heading and the cells for a terminal, all of one width.
    fn lines(&self) -> Vec<String> {
        let widths = Widths::of(self);
        let mut lines = vec![widths.pad_text(&self.heading, Tone::Strong)];
        for cell in &self.cells {
            lines.push(match cell {
                Cell::Text(text, tone) => widths.pad_text(text, *tone),
                Cell::Number(number) => widths.pad_number(number),
            });
        }
        lines
    }
}

/// The greatest width of each part of a column's cells, so that numbers, half-widths and units each
/// line up.
#[derive(Default)]
struct Widths {
    text: usize,
    number: usize,
    half_width: usize,
    unit: usize,
}

impl Widths {
    fn of(column: &Column) -> Widths {
        let mut widths = Widths {
            text: column.heading.width(),
            ..Widths::default()
        };
        for cell in &column.cells {
            match cell {
                Cell::Text(text, _) => widths.text = widths.text.max(text.width()),
                Cell::Number(text) => {
                    let half_width = text.half_width.as_deref().map_or(0, str::width);
                    widths.number = widths.number.max(text.number.width());
                    widths.half_width = widths.half_width.max(half_width);
                    widths.unit = widths.unit.max(text.unit.width());
                }
            }
        }
        widths
    }

    /// The width of all that follows a number: the sign `±`, the half-width and the unit.
    fn suffix(&self) -> usize {
        let sign = if self.half_width > 0 {
            " ± ".width()
        } else {
            0
        };
        sign + self.half_width + self.unit
    }

    fn total(&self) -> usize {
        self.text.max(self.number + self.suffix())
    }

    /// A text at the left, or at the right in a column that has numbers.
    fn pad_text(&self, text: &str, tone: Tone) -> String {
        let padding = spaces(self.total() - text.width());
        if self.number == 0 {
            toned(tone, text) + &padding
        } else {
            padding + &toned(tone, text)
        }
    }

    fn pad_number(&self, text: &NumberText) -> String {
        let NumberText { number, unit, .. } = text;
        let interval = match &text.half_width {
            Some(half_width) => format!(" ± {half_width:>width$}", width = self.half_width),
            None => String::new(),
        };
        let before = spaces(self.total() - self.suffix() - number.width());
        let after = spaces(self.suffix() - interval.width() - unit.width());
        format!("{before}{number}{}{unit}{after}", styled(FAINT, &interval))
    }
}

fn toned(tone: Tone, text: &str) -> String {
    match tone {
        Tone::Plain => text.to_owned(),
        Tone::Strong => styled(BOLD, text),
        Tone::Faint => styled(FAINT, text),
        Tone::Good => styled(GOOD.bold(), text),
        Tone::Notable => styled(NOTABLE, text),
        Tone::Bad => styled(BAD, text),
    }
}

fn spaces(count: usize) -> String {
    " ".repeat(count)
}
