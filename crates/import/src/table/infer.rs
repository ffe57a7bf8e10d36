//! Infers the type of a column by a majority of its cells, and the decimal marks and orders of dates that fit them.

use super::grid::TextColumn;
use super::number::{DecimalMark, Number, is_identifier};
use super::timestamp::{DateOrder, Timestamp};

/// The type of a column or of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellType {
    Empty,
    Text,
    Flags,
    /// Clock times with no date.
    Clocks,
    /// Dates, which may have a clock time.
    Dates,
    Numbers,
}

/// The ways of reading that are still possible, out of the `N` in [`DecimalMark::ALL`] or [`DateOrder::ALL`].
#[derive(Clone, Copy)]
pub struct Candidates<const N: usize> {
    pub possible: [bool; N],
}

impl<const N: usize> Candidates<N> {
    pub const ANY: Candidates<N> = Candidates {
        possible: [true; N],
    };

    /// Keeps those that are also in `others`, unless that leaves none.
    pub fn narrow(&mut self, others: [bool; N]) {
        let both = std::array::from_fn(|i| self.possible[i] && others[i]);
        if both.contains(&true) {
            self.possible = both;
        }
    }

    /// The ways that every one of `all` leaves possible, which may be none.
    pub fn shared(all: impl Iterator<Item = Candidates<N>>) -> [bool; N] {
        all.fold([true; N], |shared, next| {
            std::array::from_fn(|i| shared[i] && next.possible[i])
        })
    }

    /// The items of `all` that are still possible.
    pub fn of<T: Copy>(self, all: [T; N]) -> impl Iterator<Item = T> + Clone {
        all.into_iter()
            .zip(self.possible)
            .filter_map(|(reading, possible)| possible.then_some(reading))
    }
}

/// What the cells of a column show about how to read it.
pub struct Inference {
    pub cell_type: CellType,
    /// The decimal marks that fit. The first cells that tell decide, so that a later one that disagrees is the one
    /// reported.
    pub marks: Candidates<2>,
    /// The orders of a date's parts that fit, decided in the same way.
    pub orders: Candidates<3>,
}

impl Inference {
    pub const TEXT: Inference = Inference {
        cell_type: CellType::Text,
        marks: Candidates::ANY,
        orders: Candidates::ANY,
    };

    /// A column holds what half of its cells or more hold, so that a stray word cannot turn numbers into text.
    /// `wants_dates` says that the model expects dates somewhere.
    pub fn new(column: &TextColumn, has_unit: bool, wants_dates: bool) -> Inference {
        let mut inferred = Inference::TEXT;
        let mut counts = [0usize; 6];
        let mut has_identifier = false;
        let mut has_placeholder = false;
        for cell in column.cells().filter(|cell| !cell.is_empty()) {
            if is_placeholder(cell) {
                has_placeholder = true;
                continue;
            }
            has_identifier |= is_identifier(cell);
            let cell_type = inferred.classify(cell, wants_dates);
            counts[cell_type as usize] += 1;
        }
        let filled: usize = counts.iter().sum();
        let typed = [
            CellType::Flags,
            CellType::Clocks,
            CellType::Dates,
            CellType::Numbers,
        ];
        let commonest = typed
            .into_iter()
            .max_by_key(|&cell_type| counts[cell_type as usize])
            .unwrap_or(CellType::Text);
        inferred.cell_type = match commonest {
            CellType::Clocks | CellType::Dates if 2 * counts[commonest as usize] >= filled => {
                commonest
            }
            _ if has_unit => CellType::Numbers,
            _ if filled == 0 && !has_placeholder => CellType::Empty,
            _ if filled == 0 || has_identifier || 2 * counts[CellType::Text as usize] > filled => {
                return Inference::TEXT;
            }
            _ => commonest,
        };
        inferred
    }

    /// The type of one cell. It also rules out the marks or the orders that the cell does not fit.
    fn classify(&mut self, cell: &str, wants_dates: bool) -> CellType {
        if let Some(number) = Number::parse(cell) {
            self.marks
                .narrow(DecimalMark::ALL.map(|mark| number.value(mark).is_some()));
            return CellType::Numbers;
        }
        match Timestamp::parse(cell).map(|timestamp| timestamp.day) {
            Some(None) => CellType::Clocks,
            Some(Some(day)) if !day.may_be_code || wants_dates && day.is_dotted => {
                self.orders
                    .narrow(DateOrder::ALL.map(|order| day.date(order).is_some()));
                CellType::Dates
            }
            _ if parse_flag(cell).is_some() => CellType::Flags,
            _ => CellType::Text,
        }
    }
}

/// The truth value in a cell. Excel writes it in the language that it is set to.
pub fn parse_flag(cell: &str) -> Option<bool> {
    let is_any = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    let is_true = is_any(["true", "wahr", "vrai", "verdadero"]);
    (is_true || is_any(["false", "falsch", "faux", "falso"])).then_some(is_true)
}

/// Whether a cell holds what programs and people write where they have no value. That says nothing of the column's
/// type.
pub fn is_placeholder(cell: &str) -> bool {
    ["-", "–", "?", "n/a", "na", "nan", "null", "none", "tbd"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(cell))
        || cell.starts_with('#') && (cell.ends_with(['!', '?']) || cell == "#N/A")
}
