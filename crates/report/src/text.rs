//! Styles for a terminal, and the handling of plain text.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

/// The style of a heading.
pub const BOLD: Style = Style::new().bold();
/// The style of a detail.
pub const FAINT: Style = Style::new().dimmed();
/// The style of a success.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// The style of a failure.
pub const BAD: Style = AnsiColor::Red.on_default();
/// The style of a caution.
pub(crate) const NOTABLE: Style = AnsiColor::Yellow.on_default();

/// A text between the ANSI codes of a style. An empty text stays empty.
pub fn styled(style: Style, text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!("{style}{text}{style:#}")
    }
}

/// A user's text, with no character that a terminal would obey but the line end.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

/// A count with its noun, as in `1 error` and `3 errors`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A text with its first letter in upper case.
pub(crate) fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// The first so many characters of a text, and `…` if there are more.
pub(crate) fn truncated(text: &str, max_length: usize) -> String {
    match text.char_indices().nth(max_length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Joins phrases into lines that fit a terminal, and ends the last line.
pub(crate) fn wrapped<'a>(phrases: impl IntoIterator<Item = &'a str>, separator: &str) -> String {
    const WIDTH: usize = 100;
    let mut text = String::new();
    let mut used = 0;
    for phrase in phrases {
        if used > 0 && used + separator.width() + phrase.width() > WIDTH {
            text.extend([separator.trim_end(), "\n"]);
            used = 0;
        } else if used > 0 {
            text += separator;
            used += separator.width();
        }
        text += phrase;
        used += phrase.width();
    }
    text + "\n"
}

/// A text with the sentences, each on a line of its own.
pub fn paragraph(sentences: impl IntoIterator<Item = String>) -> String {
    sentences
        .into_iter()
        .map(|sentence| printable(&sentence) + "\n")
        .collect()
}
