//! Splits a file into tags, each a group code and a value.

use super::{DxfProblem, Place};
use crate::table::quote;

/// How a binary file starts.
const BINARY_MARK: &[u8] = b"AutoCAD Binary DXF\r\n\x1a\0";
/// The group code of a comment.
const COMMENT: i16 = 999;

/// A value with its group code, which says what it means.
#[derive(Clone, Copy)]
pub struct Tag<'f> {
    pub code: i16,
    value: Value<'f>,
    /// The place of the value.
    pub place: Place,
}

#[derive(Clone, Copy)]
enum Value<'f> {
    /// Any value of a text file, or a text of a binary one.
    Written(&'f [u8]),
    Number(f64),
}

impl<'f> Tag<'f> {
    /// The value as a text in the file's encoding.
    pub fn bytes(&self) -> &'f [u8] {
        match self.value {
            Value::Written(bytes) => bytes.trim_ascii(),
            Value::Number(_) => b"",
        }
    }

    /// The value as a finite number.
    pub fn number(&self) -> Result<f64, DxfProblem> {
        let number = match self.value {
            Value::Number(number) => Some(number),
            Value::Written(bytes) => parsed(bytes),
        };
        number.filter(|number| number.is_finite()).ok_or_else(|| {
            let found = match self.value {
                Value::Number(number) => format!("`{number}`"),
                Value::Written(bytes) => shown(bytes),
            };
            let cause = format!("group {} needs a finite number, but has {found}", self.code);
            DxfProblem::damaged(self.place, cause)
        })
    }
}

fn parsed<T: std::str::FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes.trim_ascii()).ok()?.parse().ok()
}

/// Some bytes of the file, for a message.
pub fn shown(bytes: &[u8]) -> String {
    quote(&String::from_utf8_lossy(bytes.trim_ascii()))
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    /// Binary up to release 12, whose group codes mostly take one byte.
    OldBinary,
    Binary,
}

/// The reader of a file's tags.
pub struct Tags<'f> {
    format: Format,
    unread: &'f [u8],
    length: usize,
    /// How many lines have been read.
    lines: usize,
}

impl<'f> Tags<'f> {
    pub fn new(file: &'f [u8]) -> Tags<'f> {
        let (format, unread) = match file.strip_prefix(BINARY_MARK) {
            // The first group code is 0, and the text `SECTION` follows it.
            Some(rest @ [_, 0, ..]) => (Format::Binary, rest),
            Some(rest) => (Format::OldBinary, rest),
            None => (Format::Text, file.trim_ascii_end()),
        };
        let mut tags = Tags {
            format,
            unread,
            length: file.len(),
            lines: 0,
        };
        while format == Format::Text && matches!(tags.unread, [b'\r' | b'\n', ..]) {
            tags.line();
        }
        tags
    }

    /// Where it has got to.
    pub fn place(&self) -> Place {
        match self.format {
            Format::Text => Place::Line(self.lines.max(1)),
            _ => Place::Byte(self.length - self.unread.len()),
        }
    }

    /// The next tag that is no comment. `None` if the file ends before one is complete.
    pub fn next_tag(&mut self) -> Result<Option<Tag<'f>>, DxfProblem> {
        loop {
            let tag = match self.format {
                Format::Text => self.text_tag()?,
                _ => self.binary_tag(),
            };
            if tag.is_none_or(|tag| tag.code != COMMENT) {
                return Ok(tag);
            }
        }
    }

    fn line(&mut self) -> Option<&'f [u8]> {
        if self.unread.is_empty() {
            return None;
        }
        let end = self.unread.iter().position(|byte| b"\r\n".contains(byte));
        let (line, rest) = self.unread.split_at(end.unwrap_or(self.unread.len()));
        self.unread = match rest {
            [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
            [] => rest,
        };
        self.lines += 1;
        Some(line)
    }

    fn text_tag(&mut self) -> Result<Option<Tag<'f>>, DxfProblem> {
        let Some(line) = self.line() else {
            return Ok(None);
        };
        let code = parsed(line).ok_or_else(|| {
            let found = match line.trim_ascii() {
                [] => "an empty line".to_owned(),
                _ => shown(line),
            };
            let cause = format!("a DXF file has a group code here, but this has {found}");
            DxfProblem::damaged(self.place(), cause)
        })?;
        Ok(self.line().map(|value| Tag {
            code,
            value: Value::Written(value),
            place: self.place(),
        }))
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.unread.split_first_chunk()?;
        self.unread = rest;
        Some(*taken)
    }

    fn binary_tag(&mut self) -> Option<Tag<'f>> {
        let code = match self.format {
            Format::OldBinary => match self.take()? {
                [u8::MAX] => i16::from_le_bytes(self.take()?),
                [code] => code.into(),
            },
            _ => i16::from_le_bytes(self.take()?),
        };
        let place = self.place();
        let value = match code {
            10..60 | 110..150 | 210..240 | 460..470 | 1010..1060 => {
                Value::Number(f64::from_le_bytes(self.take()?))
            }
            60..80 | 170..180 | 270..290 | 370..390 | 400..410 | 1060..1071 => {
                Value::Number(i16::from_le_bytes(self.take()?).into())
            }
            90..100 | 420..430 | 440..460 | 1071 => {
                Value::Number(i32::from_le_bytes(self.take()?).into())
            }
            160..170 => Value::Number(i64::from_le_bytes(self.take()?) as f64),
            290..300 => Value::Number(u8::from_le_bytes(self.take()?).into()),
            310..320 | 1004 => {
                let [length] = self.take()?;
                Value::Written(self.unread.split_off(..usize::from(length))?)
            }
            _ => {
                let length = self.unread.iter().position(|byte| *byte == 0)?;
                let text = self.unread.split_off(..length)?;
                self.take::<1>()?;
                Value::Written(text)
            }
        };
        Some(Tag { code, value, place })
    }
}
