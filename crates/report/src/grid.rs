//! Tables of text and numbers, for a terminal and for the HTML report.

use diorama_study::{Estimate, Figure};
use unicode_width::UnicodeWidthStr;

use super::figures::{NOTHING, Reading, fully};
use super::text::{BAD, BOLD, FAINT, GOOD, NOTABLE, styled};

const GUTTER: &str = "  ";

pub enum Cell {
    Text(String, Tone),
    Number(Reading),
}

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

    /// Empty where there is no such figure.
    pub fn of(figure: Option<&Figure>, read: impl FnOnce(&Estimate) -> Reading) -> Cell {
        match figure {
            None => Cell::plain(""),
            Some(Figure::Number(estimate)) => Cell::Number(read(estimate)),
            Some(Figure::Missing) => Cell::Number(Reading {
                number: NOTHING.to_owned(),
                half_width: None,
                unit: String::new(),
            }),
            Some(other) => Cell::plain(fully(other)),
        }
    }
}

/// All its columns have the same number of cells.
#[derive(Default)]
pub struct Grid {
    pub columns: Vec<Column>,
}

pub struct Column {
    pub heading: String,
    pub cells: Vec<Cell>,
}

impl Grid {
    pub fn push(&mut self, heading: &str, cells: impl IntoIterator<Item = Cell>) {
        self.columns.push(Column {
            heading: heading.to_owned(),
            cells: cells.into_iter().collect(),
        });
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// With ANSI colours. Where no column has a heading, there is no line for them.
    pub fn render(&self) -> String {
        let columns: Vec<Vec<String>> = self.columns.iter().map(Column::lines).collect();
        let line = |row: usize| {
            let cells: Vec<&str> = columns.iter().map(|column| column[row].as_str()).collect();
            format!("{}\n", cells.join(GUTTER).trim_end())
        };
        let is_bare = self.columns.iter().all(|column| column.heading.is_empty());
        (usize::from(is_bare)..=self.rows()).map(line).collect()
    }
}

impl Column {
    pub fn has_numbers(&self) -> bool {
        self.cells
            .iter()
            .any(|cell| matches!(cell, Cell::Number(_)))
    }

    /// The heading and the cells, all of one width. Numbers, intervals and units each line up.
    fn lines(&self) -> Vec<String> {
        let mut numbers = 0;
        let mut intervals = 0;
        let mut units = 0;
        let mut texts = self.heading.width();
        for cell in &self.cells {
            match cell {
                Cell::Text(text, _) => texts = texts.max(text.width()),
                Cell::Number(reading) => {
                    numbers = numbers.max(reading.number.width());
                    intervals = intervals.max(reading.half_width.as_deref().map_or(0, str::width));
                    units = units.max(reading.unit.width());
                }
            }
        }
        let sign = if intervals > 0 { " ± ".width() } else { 0 };
        let width = texts.max(numbers + sign + intervals + units);
        let text = |text: &str, tone: Tone| match numbers {
            0 => toned(tone, text) + &spaces(width - text.width()),
            _ => spaces(width - text.width()) + &toned(tone, text),
        };
        let line = |cell: &Cell| match cell {
            Cell::Text(own, tone) => text(own, *tone),
            Cell::Number(Reading {
                number,
                half_width,
                unit,
            }) => {
                let interval = half_width
                    .as_ref()
                    .map(|width| format!(" ± {width:>intervals$}"))
                    .unwrap_or_default();
                let before = spaces(width - units - sign - intervals - number.width());
                let after = spaces(sign + intervals + units - interval.width() - unit.width());
                format!("{before}{number}{}{unit}{after}", styled(FAINT, &interval))
            }
        };
        [text(&self.heading, Tone::Strong)]
            .into_iter()
            .chain(self.cells.iter().map(line))
            .collect()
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
