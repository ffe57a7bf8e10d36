//! Converts between offsets in bytes and the protocol's positions, whose columns count UTF-16 code
//! units.

use std::cell::Cell;
use std::ops::Range;

use diorama_base::source::line_starts;
use gen_lsp_types::{self as types, Position};

/// A text, with the offset at which each of its lines starts.
pub struct LineIndex<'t> {
    text: &'t str,
    starts: Vec<u32>,
    /// The last offset asked for, and its position. Counting on from there keeps a long line from
    /// being quadratic.
    last: Cell<(usize, Position)>,
}

impl<'t> LineIndex<'t> {
    pub fn new(text: &'t str) -> LineIndex<'t> {
        LineIndex {
            text,
            starts: line_starts(text),
            last: Cell::default(),
        }
    }

    /// The offset of a position. One past the end of its line means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else {
            return self.text.len();
        };
        let mut units = 0;
        let letters = self.text[start as usize..].chars().take_while(|&letter| {
            units += letter.len_utf16();
            units <= position.character as usize && !matches!(letter, '\n' | '\r')
        });
        start as usize + letters.map(char::len_utf8).sum::<usize>()
    }

    pub fn offsets(&self, range: types::Range) -> Range<usize> {
        self.offset(range.start.min(range.end))..self.offset(range.start.max(range.end))
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self
            .starts
            .partition_point(|&start| start as usize <= offset)
            - 1;
        let (from, column) = match self.last.get() {
            (last, known) if known.line as usize == line && last <= offset => {
                (last, known.character)
            }
            _ => (self.starts[line] as usize, 0),
        };
        let position = Position::new(
            line as u32,
            column + self.text[from..offset].encode_utf16().count() as u32,
        );
        self.last.set((offset, position));
        position
    }

    pub fn range(&self, range: Range<usize>) -> types::Range {
        types::Range::new(self.position(range.start), self.position(range.end))
    }
}
