//! A text layer, made safe for the parser of `openusd`.
//!
//! That parser fills a short tuple from uninitialised memory, recurses without limit, lets the second of two prims of
//! one name replace the first, and refuses some spellings that USD allows.

use std::collections::HashSet;
use std::ops::Range;

use diorama_base::source::{FileError, decode, line_starts};
use encoding_rs::UTF_8;
use logos::Logos;
use openusd::usda::parser::Parser;
use openusd::usda::token::Token;

use super::{Fault, MAX_DEPTH};

/// The parser takes no list edits of an instancer's `inactiveIds`, so each kind of edit becomes a field of its own.
pub const DELETED_IDS: &str = "deletedInactiveIds";
pub const ADDED_IDS: [&str; 3] = [
    "addedInactiveIds",
    "prependedInactiveIds",
    "appendedInactiveIds",
];

/// The text of a layer, with the same lines and the same meaning, or what is wrong with it.
pub fn checked(bytes: &[u8]) -> Result<String, Fault> {
    let foreign =
        || Fault::new("it is not a USD file").help("a USD file in text starts with `#usda 1.0`");
    let text = match decode(bytes, UTF_8) {
        Err(FileError::Binary { .. }) => return Err(foreign()),
        decoded => decoded?,
    };
    if text.trim().is_empty() {
        return Err(Fault::new("it is empty"));
    }
    let version = text
        .trim_start()
        .strip_prefix("#usda ")
        .ok_or_else(foreign)?;
    // With anything after its version, the lexer would take the first line for a comment.
    let end_at =
        |ends: &[char]| text.len() - version.len() + version.find(ends).unwrap_or(version.len());
    let mends = vec![(end_at(&[' ', '\t', '\r', '\n'])..end_at(&['\r', '\n']), "")];
    let mut scan = Scan {
        text: &text,
        open: vec![Bracket::default()],
        mends,
        ..Scan::default()
    };
    scan.all()?;
    let mut mended = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in scan.mends {
        mended.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    Ok(mended + &text[copied..])
}

/// Where the parser stops in a checked text, if it does.
pub fn syntax_fault(text: &str) -> Option<Fault> {
    let mut parser = Parser::new(text);
    parser.parse().err()?;
    let place = parser.last_error_highlight()?;
    let near: String = place
        .line_text
        .chars()
        .skip(place.column.saturating_sub(1))
        .take(30)
        .collect();
    let fault = Fault::new(format!(
        "line {} cannot be read at `{}`",
        place.line,
        near.trim_end()
    ));
    Some(fault.help("mend that line, or save the stage as binary USD"))
}

#[derive(Default)]
struct Scan<'a> {
    text: &'a str,
    /// The file itself, and then the brackets that are open.
    open: Vec<Bracket<'a>>,
    /// The length of a tuple of the type last named, or 0.
    width: usize,
    awaited: Awaited,
    mends: Vec<(Range<usize>, &'static str)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Awaited {
    #[default]
    Anything,
    PrimName,
    AttributeName,
}

#[derive(Default)]
struct Bracket<'a> {
    sign: char,
    start: usize,
    /// How many values a tuple of the declared type holds, or 0.
    width: usize,
    values: usize,
    /// Whether it holds more than values, as metadata and the rows of a matrix do.
    is_compound: bool,
    /// Whether it stands where a value does.
    is_value: bool,
    prims: HashSet<&'a str>,
}

impl<'a> Scan<'a> {
    fn all(&mut self) -> Result<(), Fault> {
        let mut lexer = Token::lexer(self.text);
        let mut last = Token::None;
        let mut last_span = 0..0;
        while let Some(token) = lexer.next() {
            let span = lexer.span();
            let rest = self.text.get(span.start..).unwrap_or_default();
            let token = match token {
                Ok(token) => token,
                Err(()) if rest.starts_with("//") => {
                    let end = span.start + rest.find(['\r', '\n']).unwrap_or(rest.len());
                    self.mends.push((span.start..end, ""));
                    lexer.bump(end.saturating_sub(span.end));
                    continue;
                }
                Err(()) if rest.starts_with(['"', '\'', '@', '<']) => {
                    return Err(self.unclosed(span.start));
                }
                Err(()) => {
                    let found = rest.chars().next().unwrap_or_default().escape_debug();
                    return Err(
                        self.fault(span.start, &format!("has `{found}` where USD allows none"))
                    );
                }
            };
            match token {
                Token::Punctuation('.')
                    if matches!(last, Token::Number(_)) && last_span.end == span.start =>
                {
                    self.mends.push((span.end..span.end, "0"));
                }
                Token::Punctuation('.')
                    if lexer
                        .remainder()
                        .starts_with(|next: char| next.is_ascii_digit()) =>
                {
                    self.mends.push((span.start..span.start, "0"));
                }
                Token::Identifier("uint") if lexer.remainder().starts_with("[]") => {
                    self.mends.push((span.clone(), "int64"));
                }
                Token::Identifier("uint64") if lexer.remainder().starts_with("[]") => {
                    self.mends.push((span.clone(), "double"));
                }
                Token::Identifier("True") => self.mends.push((span.clone(), "true")),
                Token::Identifier("False") => self.mends.push((span.clone(), "false")),
                Token::Identifier("pathExpression") => self.mends.push((span.clone(), "string")),
                Token::Identifier("inactiveIds") if let Some(field) = inactive_ids_field(&last) => {
                    // A comment between the two words goes too.
                    while self
                        .mends
                        .pop_if(|(range, _)| range.start >= last_span.start)
                        .is_some()
                    {}
                    self.mends.push((last_span.start..span.end, field));
                }
                // The time sample of a texture, which is not read.
                Token::AssetRef(_) if last == Token::Punctuation(':') => {
                    self.mends.push((span.clone(), "None"))
                }
                Token::Punctuation(sign @ ('(' | '[' | '{')) => {
                    self.enter(sign, span.start, &last)?
                }
                Token::Punctuation(sign @ (')' | ']' | '}')) => self.leave(sign, span.start)?,
                _ => self.note(&token, span.start)?,
            }
            last = token;
            last_span = span;
        }
        match self.open.as_slice() {
            [_, .., innermost] => Err(self.unclosed(innermost.start)),
            _ => Ok(()),
        }
    }

    fn enter(&mut self, sign: char, start: usize, last: &Token) -> Result<(), Fault> {
        if self.open.len() > MAX_DEPTH {
            return Err(self.fault(start, &format!("is nested more than {MAX_DEPTH} deep")));
        }
        let mut is_value = matches!(last, Token::Punctuation('=' | ':'));
        if let Some(outer) = self.open.last_mut() {
            outer.is_compound = true;
            is_value |= outer.is_value && outer.sign != '{';
        }
        self.open.push(Bracket {
            sign,
            start,
            width: self.width,
            is_value,
            ..Bracket::default()
        });
        Ok(())
    }

    fn leave(&mut self, sign: char, at: usize) -> Result<(), Fault> {
        let pairs = |bracket: &Bracket| {
            matches!((bracket.sign, sign), ('(', ')') | ('[', ']') | ('{', '}'))
        };
        let Some(bracket) = self.open.pop().filter(pairs) else {
            return Err(self.fault(at, &format!("has a `{sign}` that closes nothing")));
        };
        self.width = bracket.width;
        let Bracket { values, width, .. } = bracket;
        if sign == ')' && bracket.is_value && !bracket.is_compound && width > 0 && values != width {
            return Err(self.fault(
                at,
                &format!("has {values} numbers in brackets where its type needs {width}"),
            ));
        }
        Ok(())
    }

    fn note(&mut self, token: &Token<'a>, at: usize) -> Result<(), Fault> {
        let Some(bracket) = self.open.last_mut() else {
            return Ok(());
        };
        match (token, std::mem::take(&mut self.awaited)) {
            (Token::Def | Token::Over | Token::Class, Awaited::Anything) => {
                self.awaited = Awaited::PrimName
            }
            (Token::Identifier(_), Awaited::PrimName) => self.awaited = Awaited::PrimName,
            (Token::String(name), Awaited::PrimName) => {
                if !bracket.prims.insert(name) {
                    return Err(self.fault(at, &format!("defines the prim `{name}` a second time")));
                }
            }
            (Token::Punctuation(sign), _) => bracket.is_compound |= *sign == '=',
            (Token::Identifier(name), Awaited::Anything) if let Some(width) = tuple_width(name) => {
                self.width = width;
                self.awaited = Awaited::AttributeName;
            }
            _ => bracket.values += 1,
        }
        Ok(())
    }

    fn unclosed(&self, start: usize) -> Fault {
        let sign = self.text.get(start..=start).unwrap_or_default();
        self.fault(start, &format!("opens a `{sign}` that is never closed"))
            .help("the file may be cut off; save or copy it again")
    }

    fn fault(&self, at: usize, clause: &str) -> Fault {
        Fault::new(format!(
            "line {} {clause}",
            line_starts(self.text.get(..at).unwrap_or_default()).len()
        ))
    }
}

fn inactive_ids_field(edit: &Token) -> Option<&'static str> {
    match edit {
        Token::Delete => Some(DELETED_IDS),
        Token::Add => Some(ADDED_IDS[0]),
        Token::Prepend => Some(ADDED_IDS[1]),
        Token::Append => Some(ADDED_IDS[2]),
        _ => None,
    }
}

/// How many numbers stand in a tuple of this type, or in a row of this matrix.
fn tuple_width(name: &str) -> Option<usize> {
    const FAMILIES: [&str; 11] = [
        "int", "half", "float", "double", "point", "normal", "vector", "color", "texCoord",
        "matrix", "frame",
    ];
    if matches!(name, "quath" | "quatf" | "quatd") {
        return Some(4);
    }
    match FAMILIES
        .iter()
        .find_map(|family| name.strip_prefix(family))?
        .as_bytes()
    {
        [digit @ b'2'..=b'4'] | [digit @ b'2'..=b'4', b'h' | b'f' | b'd'] => {
            Some(usize::from(digit - b'0'))
        }
        _ => None,
    }
}
