//! Edits to a model's text that keep its line ends, its doc comments and the rest of its layout.

use std::ops::Range;

use diorama_base::source::line_starts;
use diorama_syntax::lexer::doc_line;
use diorama_syntax::tree::Item;

/// A range of the text, and what takes its place.
pub type Edit = (Range<usize>, String);

/// Puts an entry in place of a range.
pub fn in_place_of(old: Range<usize>, entry: &str, text: &str) -> Edit {
    let line_end = line_end_of(text);
    // A comment at the end of the entry must not take in the rest of the old line.
    let is_closed = text[old.end..].starts_with(['\n', '\r']) || !entry.contains("//");
    let mut replacement = entry.trim().replace('\n', line_end);
    if !is_closed {
        replacement += line_end;
    }
    (old, replacement)
}

/// Puts an entry on the lines before an item and its doc comment.
pub fn insert_before(item: &Item, entry: &str, text: &str) -> Edit {
    let line_end = line_end_of(text);
    let start = with_doc(item, text).start;
    let lines = entry.trim().replace('\n', line_end) + line_end;
    (start..start, lines)
}

/// Puts an entry on the lines after an item.
pub fn insert_after(item: &Item, entry: &str, text: &str) -> Edit {
    let line_end = line_end_of(text);
    let end = item.span.range().end;
    let (_, entry) = in_place_of(end..end, entry, text);
    (end..end, format!("{line_end}{entry}"))
}

/// Takes an item out with its `;`, and with its lines where it has them to itself.
pub fn removal(item: &Item, text: &str) -> Edit {
    const SPACES: [char; 2] = [' ', '\t'];
    let Range { start, end } = with_doc(item, text);
    let before = text[..start].trim_end_matches(SPACES);
    let after = text[end..].trim_start_matches(SPACES);
    let after = after
        .strip_prefix(';')
        .unwrap_or(after)
        .trim_start_matches(SPACES);
    let next_line = after
        .strip_prefix("\r\n")
        .or_else(|| after.strip_prefix(['\n', '\r']));
    let range = match next_line {
        Some(next) if before.is_empty() || before.ends_with(['\n', '\r']) => {
            before.len()..text.len() - next.len()
        }
        _ => start..text.len() - after.len(),
    };
    (range, String::new())
}

/// The text with all edits made.
pub fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let mut result = String::new();
    let mut end = 0;
    for (range, replacement) in edits {
        result.extend([&text[end..range.start.max(end)], &replacement]);
        end = range.end.max(end);
    }
    result + &text[end..]
}

/// The line end of the text's first line, for the lines that are added.
fn line_end_of(text: &str) -> &'static str {
    match text.find(['\n', '\r']).map(|end| &text[end..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

/// The range of an item with the `///` lines above it.
pub fn with_doc(item: &Item, text: &str) -> Range<usize> {
    let Range { mut start, end } = item.span.range();
    if item.doc.is_some() {
        let line_starts = line_starts(&text[..start]);
        let is_doc =
            |line: &&[u32]| doc_line(text[line[0] as usize..line[1] as usize].trim()).is_some();
        let first_doc = line_starts.windows(2).rev().take_while(is_doc).last();
        start = first_doc.map_or(start, |line| line[0] as usize);
    }
    start..end
}

/// The text with an entry on new lines at its end.
pub fn appended(text: &str, entry: &str) -> String {
    let line_end = line_end_of(text);
    let joint = if text.is_empty() || text.ends_with(['\n', '\r']) {
        ""
    } else {
        line_end
    };
    [text, joint, &entry.trim().replace('\n', line_end), line_end].concat()
}
