//! Columns of text, in which numbers line up on their decimal points.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::figures::{NOTHING, Reading, fully};
use super::text::{BOLD, FAINT, styled};
use crate::study::{Estimate, Figure};

const GUTTER: &str = "  ";

pub enum Cell {
    Text(String, Style),
    Number(Reading),
}

impl Cell {
    pub fn plain(text: impl Into<String>) -> Cell {
        Cell::Text(text.into(), Style::new())
    }

    /// Empty where there is no such figure.
    pub fn of(figure: Option<&Figure>, read: impl FnOnce(&Estimate) -> Reading) -> Cell {
        match figure {
            None => Cell::plain(""),
            Some(Figure::Number(estimate)) => Cell::Number(read(estimate)),
            Some(Figure::Missing) => {
                Cell::Number(Reading { number: NOTHING.to_owned(), half_width: None, unit: String::new() })
            }
            Some(other) => Cell::plain(fully(other)),
        }
    }
}

#[derive(Default)]
pub struct Grid {
    /// Each is a heading and then its cells, all padded to one width.
    columns: Vec<Vec<String>>,
}

impl Grid {
    /// Adds a column. All have the same number of cells.
    pub fn push(&mut self, heading: &str, cells: impl IntoIterator<Item = Cell>) {
        let cells: Vec<Cell> = cells.into_iter().collect();
        let mut widths = [0; 4];
        for parts in cells.iter().filter_map(parts) {
            widths = std::array::from_fn(|part| widths[part].max(parts[part].width()));
        }
        let number_width: usize = widths.iter().sum();
        let texts = cells.iter().map(|cell| if let Cell::Text(text, _) = cell { text.width() } else { 0 });
        let width = texts.chain([heading.width(), number_width]).max().unwrap_or(0);
        let text = |text: &str, style: Style| match number_width {
            0 => styled(style, text) + &spaces(width - text.width()),
            _ => spaces(width - text.width()) + &styled(style, text),
        };
        let lines = cells.iter().map(|cell| match (cell, parts(cell)) {
            (Cell::Text(own, style), _) => text(own, *style),
            (_, parts) => spaces(width - number_width) + &aligned(&parts.unwrap_or_default(), widths),
        });
        self.columns.push([text(heading, BOLD)].into_iter().chain(lines).collect());
    }

    /// Without the line of headings, for a list of names and values.
    pub fn body(&self) -> String {
        self.lines(1)
    }

    pub fn render(&self) -> String {
        self.lines(0)
    }

    fn lines(&self, first: usize) -> String {
        let line = |row: usize| {
            let cells: Vec<&str> = self.columns.iter().map(|column| column[row].as_str()).collect();
            format!("{}\n", cells.join(GUTTER).trim_end())
        };
        (first..self.columns.first().map_or(0, Vec::len)).map(line).collect()
    }
}

/// The whole part, the fraction, the interval and the unit.
fn parts(cell: &Cell) -> Option<[String; 4]> {
    let Cell::Number(Reading { number, half_width, unit }) = cell else { return None };
    let (whole, fraction) = number.split_at(number.find('.').unwrap_or(number.len()));
    let interval = half_width.as_ref().map(|half_width| format!(" ± {half_width}")).unwrap_or_default();
    Some([whole.to_owned(), fraction.to_owned(), interval, unit.clone()])
}

fn aligned(parts: &[String; 4], widths: [usize; 4]) -> String {
    let [whole, fraction, interval, unit] = parts;
    let [before, fraction_gap, interval_gap, after] =
        std::array::from_fn(|part| spaces(widths[part] - parts[part].width()));
    format!("{before}{whole}{fraction}{fraction_gap}{}{interval_gap}{unit}{after}", styled(FAINT, interval))
}

fn spaces(count: usize) -> String {
    " ".repeat(count)
}
