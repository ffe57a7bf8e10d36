//! Splits the text of an STL or OBJ file into words, and reads its numbers.

use std::borrow::Cow;

use diorama_base::source::line_starts;
use encoding_rs::UTF_8;

use super::MeshError;

/// The text of a file, in UTF-8 unless a byte order mark says otherwise.
///
/// Names and comments are never used, so it does no harm that those in another encoding come out garbled.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Whether the start of a file is something other than text.
pub fn is_binary(bytes: &[u8]) -> bool {
    text(&bytes[..bytes.len().min(512)]).contains('\0')
}

/// A cursor over the words of a text, which spaces and control characters separate. A clone of it looks ahead.
#[derive(Clone)]
pub struct Words<'t> {
    text: &'t str,
    /// The byte at which the last word ended.
    offset: usize,
}

impl<'t> Words<'t> {
    pub fn new(text: &'t str) -> Words<'t> {
        Words { text, offset: 0 }
    }

    /// The next word, unless the line ends first.
    pub fn next_in_line(&mut self) -> Option<&'t str> {
        self.word_after(|byte| byte <= b' ' && !ends_line(byte))
    }

    /// Moves to the end of the current line.
    pub fn skip_line(&mut self) {
        self.offset = self.end_of_run(self.offset, |byte| !ends_line(byte));
    }

    /// Moves to the start of the next line if no word is left in this one, and says whether it did.
    pub fn join_next_line(&mut self) -> bool {
        let is_last = self.clone().next_in_line().is_none();
        if is_last {
            self.skip_line();
            let rest = &self.text[self.offset..];
            self.offset += if rest.starts_with("\r\n") {
                2
            } else {
                rest.len().min(1)
            };
        }
        is_last
    }

    /// Whether the text stops with the last word.
    pub fn is_at_end(&self) -> bool {
        self.offset == self.text.len()
    }

    /// The word that follows a run of bytes that pass `is_gap`.
    fn word_after(&mut self, is_gap: impl Fn(u8) -> bool) -> Option<&'t str> {
        let start = self.end_of_run(self.offset, is_gap);
        let end = self.end_of_run(start, |byte| byte > b' ');
        if end == start {
            return None;
        }
        self.offset = end;
        Some(&self.text[start..end])
    }

    /// The offset of the first byte from `start` on that fails `test`, or the end of the text.
    fn end_of_run(&self, start: usize, test: impl Fn(u8) -> bool) -> usize {
        let rest = &self.text.as_bytes()[start..];
        start + rest.iter().take_while(|&&byte| test(byte)).count()
    }

    /// Adds the line of the last word to an error.
    pub fn locate(&self, error: impl Into<MeshError>) -> MeshError {
        let line = line_starts(&self.text[..self.offset]).len();
        error.into().at(format_args!("line {line}"))
    }
}

impl<'t> Iterator for Words<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        self.word_after(|byte| byte <= b' ')
    }
}

fn ends_line(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// A finite number. It may have a decimal comma, as programs write it that follow their user's locale.
pub fn coordinate(word: &str) -> Result<f64, MeshError> {
    let number = match word.parse::<f64>() {
        Ok(number) => number,
        Err(_) if may_have_thousands_comma(word) => {
            return Err(MeshError::new(
                format!(
                    "the comma in {} may mark decimals or thousands",
                    quoted(word)
                ),
                "write numbers with a decimal point, and no other mark",
            ));
        }
        Err(_) => word.replacen(',', ".", 1).parse().unwrap_or(f64::NAN),
    };
    if number.is_finite() {
        Ok(number)
    } else {
        Err(MeshError::damaged(format!(
            "{} is not a finite number",
            quoted(word)
        )))
    }
}

/// Whether a word has the form of `1,250`.
fn may_have_thousands_comma(word: &str) -> bool {
    let Some((whole, rest)) = word.trim_start_matches(['+', '-']).split_once(',') else {
        return false;
    };
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let is_first_group =
        (1..=3).contains(&whole.len()) && is_digits(whole) && !whole.starts_with('0');
    is_first_group && rest.len() == 3 && is_digits(rest)
}

/// Text from a file, short and harmless enough for a message.
pub fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 60;
    let shown: String = text
        .chars()
        .take(MAX_CHARS)
        .flat_map(char::escape_debug)
        .collect();
    let is_cut = text.chars().nth(MAX_CHARS).is_some();
    let ellipsis = if is_cut { "…" } else { "" };
    format!("`{shown}{ellipsis}`")
}
