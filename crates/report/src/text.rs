//! Words and styles for a terminal.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

pub const BOLD: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default();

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

/// `1 error`, `3 errors`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Joins phrases into lines that fit a terminal, and ends the last line.
pub fn flowed<'a>(phrases: impl IntoIterator<Item = &'a str>, joint: &str) -> String {
    const WIDTH: usize = 100;
    let mut text = String::new();
    let mut used = 0;
    for phrase in phrases {
        if used > 0 && used + joint.width() + phrase.width() > WIDTH {
            text.extend([joint.trim_end(), "\n"]);
            used = 0;
        } else if used > 0 {
            text += joint;
            used += joint.width();
        }
        text += phrase;
        used += phrase.width();
    }
    text + "\n"
}

/// Sentences, each on a line of its own.
pub fn paragraph(sentences: impl IntoIterator<Item = String>) -> String {
    sentences
        .into_iter()
        .map(|sentence| printable(&sentence) + "\n")
        .collect()
}
