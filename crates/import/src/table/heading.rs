//! Reads a column's name and unit from its cell in the header.

use diorama_base::units::{Unit, closest_unit};

/// The pairs of brackets that may hold a unit, the full-width ones of East Asian text included.
const BRACKETS: [(char, char); 5] = [
    ('[', ']'),
    ('(', ')'),
    ('［', '］'),
    ('（', '）'),
    ('【', '】'),
];

/// What the header says of one column.
pub struct Heading {
    /// The name, as [`column_name`] spells it.
    pub name: String,
    /// What stands in brackets after the name: a unit, or a remark such as `(pcs)`.
    pub note: String,
    /// The unit that the note names, if it does.
    pub unit: Option<Unit>,
}

impl Heading {
    /// Reads a cell of the header. `position` counts from 0, and names a column that has no name.
    pub fn new(cell: &str, position: usize) -> Heading {
        let bracketed = |open, close| cell.strip_suffix(close)?.rsplit_once(open);
        let (name, note) = BRACKETS
            .into_iter()
            .find_map(|(open, close)| bracketed(open, close))
            .unwrap_or((cell, ""));
        let (name, note) = if name.trim().is_empty() {
            (note, "")
        } else {
            (name, note.trim())
        };
        let name = match column_name(name) {
            name if name.is_empty() => format!("column_{}", position + 1),
            name => name,
        };
        let unit = Unit::parse_loosely(note.strip_prefix("in ").unwrap_or(note));
        Heading {
            name,
            note: note.to_owned(),
            unit,
        }
    }

    /// The unit that the note seems to be a slip for. Shorter notes are close to some unit by chance.
    pub fn misspelt_unit(&self) -> Option<&'static str> {
        closest_unit(&self.note).filter(|_| self.unit.is_none() && self.note.chars().count() > 3)
    }
}

/// The text and the unit in a cell of a row of units, with or without brackets.
pub fn unit_below(cell: &str) -> Option<(&str, Unit)> {
    let note = cell.trim_matches(|c| {
        BRACKETS
            .iter()
            .any(|&(open, close)| c == open || c == close)
    });
    Some((note, Unit::parse_loosely(note)?))
}

/// A name as a model can write it: in lower case, with `_` for each run of spaces and signs, and before a first digit.
pub fn column_name(written: &str) -> String {
    let lower = written.to_lowercase();
    let words = lower
        .split(|c: char| !unicode_ident::is_xid_continue(c))
        .filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_");
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        format!("_{name}")
    } else {
        name
    }
}
