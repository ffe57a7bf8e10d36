//! The normalized text that pest reads, and the source map from it back to the file.

use std::iter;
use std::ops::Range;

use diorama_base::source::{FileId, Span};

/// The character that stands for an error which has been reported and could not be repaired. Only
/// the grammar's `stray_…` rules match it.
pub const ERROR_MARK: &str = "\0";

/// About how much text pest is given at a time, because it keeps some hundred bytes for each token.
const SECTION_BYTES: usize = 4096;

/// A file with its comments blanked and its errors repaired, written from left to right. A line
/// break is `\n` where it ends an item, a field or an entry, and `\t` where the line continues.
/// Without errors, every token keeps its offset.
pub struct Normalized<'a> {
    file: FileId,
    source: &'a str,
    text: String,
    /// The offsets at which the text is cut into sections, each between two top-level items.
    cuts: Vec<usize>,
    /// How much of the source the text stands for so far.
    consumed: usize,
    /// The source map: after each change of length, an offset in the text and its offset in the
    /// source.
    anchors: Vec<(usize, usize)>,
}

impl<'a> Normalized<'a> {
    pub fn new(file: FileId, source: &'a str) -> Normalized<'a> {
        Normalized {
            file,
            source,
            text: String::with_capacity(source.len()),
            cuts: Vec::new(),
            consumed: 0,
            anchors: Vec::new(),
        }
    }

    /// Writes blanks for the source up to `end`. The first blank is `lead`.
    pub fn blank(&mut self, end: usize, lead: char) {
        let blanks = iter::once(lead).chain(iter::repeat(' '));
        self.text.extend(blanks.take(end - self.consumed));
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

    /// Writes text that stands for nothing in the source.
    pub fn insert(&mut self, text: &str) {
        self.replace(self.consumed, text);
    }

    /// Notes that a top-level item ends here, and so a section may.
    pub fn end_item(&mut self) {
        if self.text.len() - self.cuts.last().unwrap_or(&0) >= SECTION_BYTES {
            self.cuts.push(self.text.len());
        }
    }

    /// Whether the blanks at an offset end an item, a field or an entry. The text must have no
    /// errors.
    pub fn separates_at(&self, offset: usize) -> bool {
        self.text.as_bytes().get(offset) == Some(&b'\n')
    }

    /// The text in sections that can be parsed one by one.
    pub fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        let starts = iter::once(0).chain(self.cuts.iter().copied());
        let ends = self.cuts.iter().copied().chain([self.text.len()]);
        starts.zip(ends).map(|(start, end)| Section {
            normalized: self,
            start,
            text: &self.text[start..end],
        })
    }

    /// The offset in the source of an offset in the text.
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

/// A run of whole top-level items of the normalized text.
pub struct Section<'d> {
    normalized: &'d Normalized<'d>,
    /// The offset of `text` in the whole normalized text.
    start: usize,
    pub text: &'d str,
}

impl Section<'_> {
    /// The span in the file of a range of this section, without the blanks at its end.
    pub fn span(&self, range: Range<usize>) -> Span {
        let start = self.start + range.start;
        let end = start + self.text[range].trim_ascii_end().len();
        Span::new(
            self.normalized.file,
            self.normalized.source_offset(start)..self.normalized.source_offset(end),
        )
    }
}
