//! The text that pest reads, and the way back from it to the file.

use std::iter;
use std::ops::Range;

use diorama_base::source::{FileId, Span};

/// Stands for a mistake that has been reported and could not be mended. No rule but a stray one matches it.
pub const SCAR: &str = "\0";

/// pest keeps some hundred bytes for each token, so it is given about this much text at a time.
const SECTION_BYTES: usize = 4096;

/// The file with its comments blanked and its mistakes mended. Without mistakes, every token keeps its offset.
pub struct Draft<'a> {
    file: FileId,
    source: &'a str,
    text: String,
    /// Where the text may be cut, between two items of the file.
    cuts: Vec<usize>,
    /// How much of the source the text stands for so far.
    consumed: usize,
    /// Offsets in the text and in the source that belong together, after each change of length.
    anchors: Vec<(usize, usize)>,
}

impl<'a> Draft<'a> {
    pub fn new(file: FileId, source: &'a str) -> Draft<'a> {
        Draft {
            file,
            source,
            text: String::with_capacity(source.len()),
            cuts: Vec::new(),
            consumed: 0,
            anchors: Vec::new(),
        }
    }

    /// Blanks the source up to `end`. The first blank is `lead`.
    pub fn blank(&mut self, end: usize, lead: char) {
        self.text.extend(
            iter::once(lead)
                .chain(iter::repeat(' '))
                .take(end - self.consumed),
        );
        self.consumed = end;
    }

    /// Writes `replacement` for the source up to `end`.
    pub fn replace(&mut self, end: usize, replacement: &str) {
        self.text.push_str(replacement);
        if replacement.len() != end - self.consumed {
            self.anchors.push((self.text.len(), end));
        }
        self.consumed = end;
    }

    pub fn insert(&mut self, text: &str) {
        self.replace(self.consumed, text);
    }

    /// Notes that an item of the file ends here.
    pub fn end_item(&mut self) {
        if self.text.len() - self.cuts.last().unwrap_or(&0) >= SECTION_BYTES {
            self.cuts.push(self.text.len());
        }
    }

    /// Whether the blanks at an offset end an item, a field or an entry. The text must have no mistakes.
    pub fn separates_at(&self, offset: usize) -> bool {
        self.text.as_bytes().get(offset) == Some(&b'\n')
    }

    pub fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        let starts = iter::once(0).chain(self.cuts.iter().copied());
        let ends = self.cuts.iter().copied().chain([self.text.len()]);
        starts.zip(ends).map(|(start, end)| Section {
            draft: self,
            start,
            text: &self.text[start..end],
        })
    }

    fn source_offset(&self, offset: usize) -> usize {
        let next = self
            .anchors
            .partition_point(|&(anchor, _)| anchor <= offset);
        let (in_text, in_source) = next
            .checked_sub(1)
            .map_or((0, 0), |last| self.anchors[last]);
        let limit = self
            .anchors
            .get(next)
            .map_or(self.source.len(), |&(_, in_source)| in_source);
        self.source
            .floor_char_boundary((in_source + offset - in_text).min(limit))
    }
}

/// Some whole items of a draft.
pub struct Section<'d> {
    draft: &'d Draft<'d>,
    start: usize,
    pub text: &'d str,
}

impl Section<'_> {
    /// The place in the file of a stretch of the text, without the blanks at its end.
    pub fn span(&self, range: Range<usize>) -> Span {
        let start = self.start + range.start;
        let end = start + self.text[range].trim_ascii_end().len();
        Span::new(
            self.draft.file,
            self.draft.source_offset(start)..self.draft.source_offset(end),
        )
    }
}
