//! The words and numbers of the two text formats.

use std::borrow::Cow;

use diorama_base::source::line_starts;
use encoding_rs::UTF_8;

use super::MeshError;

/// Names and comments are never used, so it does no harm that those in another encoding come out garbled.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Whether the start of a file is something other than text.
pub fn is_binary(bytes: &[u8]) -> bool {
    text(&bytes[..bytes.len().min(512)]).contains('\0')
}

#[derive(Clone)]
pub struct Words<'t> {
    text: &'t str,
    /// The end of the last word.
    offset: usize,
}

impl<'t> Words<'t> {
    pub fn new(text: &'t str) -> Words<'t> {
        Words { text, offset: 0 }
    }

    /// The next word, unless the line ends first.
    pub fn next_in_line(&mut self) -> Option<&'t str> {
        self.after(|byte| byte <= b' ' && !ends_line(byte))
    }

    pub fn skip_line(&mut self) {
        self.offset += self.text.as_bytes()[self.offset..]
            .iter()
            .take_while(|&&byte| !ends_line(byte))
            .count();
    }

    /// If no word is left in the line, goes on to the start of the next.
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

    fn after(&mut self, is_gap: impl Fn(u8) -> bool) -> Option<&'t str> {
        let bytes = self.text.as_bytes();
        let start = self.offset
            + bytes[self.offset..]
                .iter()
                .take_while(|&&byte| is_gap(byte))
                .count();
        let end = start
            + bytes[start..]
                .iter()
                .take_while(|&&byte| byte > b' ')
                .count();
        (end > start).then(|| {
            self.offset = end;
            &self.text[start..end]
        })
    }

    /// Says that the error is in the line of the last word.
    pub fn locate(&self, error: impl Into<MeshError>) -> MeshError {
        error.into().at(format_args!(
            "line {}",
            line_starts(&self.text[..self.offset]).len()
        ))
    }
}

impl<'t> Iterator for Words<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        self.after(|byte| byte <= b' ')
    }
}

fn ends_line(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Programs that follow their user's locale write a decimal comma.
pub fn coordinate(word: &str) -> Result<f64, MeshError> {
    let is_digits = |part: &str, most| {
        (1..=most).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let number = word.parse::<f64>().or_else(|_| {
        match word.trim_start_matches(['+', '-']).split_once(',') {
            Some((whole, rest))
                if is_digits(whole, 3)
                    && !whole.starts_with('0')
                    && is_digits(rest, 3)
                    && rest.len() == 3 =>
            {
                let message = format!(
                    "the comma in {} may mark decimals or thousands",
                    quoted(word)
                );
                Err(MeshError::new(
                    message,
                    "write numbers with a decimal point, and no other mark",
                ))
            }
            _ => Ok(word.replacen(',', ".", 1).parse().unwrap_or(f64::NAN)),
        }
    })?;
    if number.is_finite() {
        Ok(number)
    } else {
        Err(MeshError::damaged(format!(
            "{} is not a finite number",
            quoted(word)
        )))
    }
}

/// Text from a file, short and harmless enough for a message.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown: String = text
        .chars()
        .take(LONGEST)
        .flat_map(char::escape_debug)
        .collect();
    format!(
        "`{shown}{}`",
        if text.chars().nth(LONGEST).is_some() {
            "…"
        } else {
            ""
        }
    )
}
