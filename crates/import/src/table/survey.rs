//! What a column holds, and which ways of writing numbers and dates agree with all of its cells.

use super::grid::TextColumn;
use super::moment::{Moment, Order};
use super::number::{Mark, Number, is_identifier};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Empty,
    Text,
    Flags,
    Clocks,
    Dates,
    Numbers,
}

/// The ways of reading that are still possible, out of `N`.
#[derive(Clone, Copy)]
pub struct Readings<const N: usize> {
    pub possible: [bool; N],
}

impl<const N: usize> Readings<N> {
    pub const ANY: Readings<N> = Readings {
        possible: [true; N],
    };

    /// Keeps those that are also in `others`, unless that leaves none.
    pub fn narrow(&mut self, others: [bool; N]) {
        let both = std::array::from_fn(|i| self.possible[i] && others[i]);
        if both.contains(&true) {
            self.possible = both;
        }
    }

    /// Those that every one of `all` leaves possible, which may be none.
    pub fn shared(all: impl Iterator<Item = Readings<N>>) -> [bool; N] {
        all.fold([true; N], |shared, next| {
            std::array::from_fn(|i| shared[i] && next.possible[i])
        })
    }

    pub fn of<T: Copy>(self, all: [T; N]) -> impl Iterator<Item = T> + Clone {
        all.into_iter()
            .zip(self.possible)
            .filter_map(|(reading, possible)| possible.then_some(reading))
    }
}

pub struct Survey {
    pub content: Content,
    /// The first cells that tell decide, so that a later one that disagrees is the one reported.
    pub marks: Readings<2>,
    pub orders: Readings<3>,
}

impl Survey {
    pub const TEXT: Survey = Survey {
        content: Content::Text,
        marks: Readings::ANY,
        orders: Readings::ANY,
    };

    /// A column holds what half of its cells or more hold, so that a stray word cannot turn numbers into text.
    /// `wants_dates` says that the model expects dates somewhere.
    pub fn new(column: &TextColumn, has_unit: bool, wants_dates: bool) -> Survey {
        let mut survey = Survey::TEXT;
        let mut counts = [0usize; 6];
        let mut has_identifier = false;
        let mut has_placeholder = false;
        for cell in column.cells().filter(|cell| !cell.is_empty()) {
            if is_placeholder(cell) {
                has_placeholder = true;
                continue;
            }
            has_identifier |= is_identifier(cell);
            counts[survey.look_at(cell, wants_dates) as usize] += 1;
        }
        let filled: usize = counts.iter().sum();
        let typed = [
            Content::Flags,
            Content::Clocks,
            Content::Dates,
            Content::Numbers,
        ];
        let commonest = typed
            .into_iter()
            .max_by_key(|&content| counts[content as usize])
            .unwrap_or(Content::Text);
        survey.content = match commonest {
            Content::Clocks | Content::Dates if 2 * counts[commonest as usize] >= filled => {
                commonest
            }
            _ if has_unit => Content::Numbers,
            _ if filled == 0 && !has_placeholder => Content::Empty,
            _ if filled == 0 || has_identifier || 2 * counts[Content::Text as usize] > filled => {
                return Survey::TEXT;
            }
            _ => commonest,
        };
        survey
    }

    fn look_at(&mut self, cell: &str, wants_dates: bool) -> Content {
        if let Some(number) = Number::parse(cell) {
            self.marks
                .narrow(Mark::ALL.map(|mark| number.value(mark).is_some()));
            return Content::Numbers;
        }
        match Moment::parse(cell).map(|moment| moment.day) {
            Some(None) => Content::Clocks,
            Some(Some(day)) if !day.may_be_code || wants_dates && day.is_dotted => {
                self.orders
                    .narrow(Order::ALL.map(|order| day.date(order).is_some()));
                Content::Dates
            }
            _ if flag(cell).is_some() => Content::Flags,
            _ => Content::Text,
        }
    }
}

/// Excel writes these in the language that it is set to.
pub fn flag(cell: &str) -> Option<bool> {
    let is_any = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    let is_true = is_any(["true", "wahr", "vrai", "verdadero"]);
    (is_true || is_any(["false", "falsch", "faux", "falso"])).then_some(is_true)
}

/// What programs and people write where they have no value. It says nothing about what the column holds.
pub fn is_placeholder(cell: &str) -> bool {
    ["-", "–", "?", "n/a", "na", "nan", "null", "none", "tbd"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(cell))
        || cell.starts_with('#') && (cell.ends_with(['!', '?']) || cell == "#N/A")
}
