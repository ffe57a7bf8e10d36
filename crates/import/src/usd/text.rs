//! Checks a text layer, and rewrites it for the parser of `openusd`.
//!
//! The check is our own, on that crate's lexer, because its parser fills a short tuple from uninitialised memory,
//! recurses without limit, lets the second of two prims of one name replace the first, and refuses some spellings that
//! USD allows.

use std::collections::HashSet;
use std::ops::Range;

use diorama_base::source::{FileError, decode, line_starts};
use encoding_rs::UTF_8;
use logos::Logos;
use openusd::usda::parser::Parser;
use openusd::usda::token::Token;

use super::{MAX_DEPTH, ReadError};

/// The field that `delete inactiveIds` becomes. The parser takes no list edits of an instancer's `inactiveIds`.
pub const DELETED_IDS: &str = "deletedInactiveIds";
/// The fields that `add`, `prepend` and `append inactiveIds` become.
pub const ADDED_IDS: [&str; 3] = [
    "addedInactiveIds",
    "prependedInactiveIds",
    "appendedInactiveIds",
];

/// The text of a layer, with the same lines and the same meaning, or what is wrong with it.
pub fn checked(bytes: &[u8]) -> Result<String, ReadError> {
    let not_usd = || {
        ReadError::new("it is not a USD file").help("a USD file in text starts with `#usda 1.0`")
    };
    let text = match decode(bytes, UTF_8) {
        Err(FileError::Binary { .. }) => return Err(not_usd()),
        decoded => decoded?,
    };
    if text.trim().is_empty() {
        return Err(ReadError::new("it is empty"));
    }
    let version = text
        .trim_start()
        .strip_prefix("#usda ")
        .ok_or_else(not_usd)?;
    // With anything after its version, the lexer would take the first line for a comment.
    let end_at =
        |ends: &[char]| text.len() - version.len() + version.find(ends).unwrap_or(version.len());
    let version_end = end_at(&[' ', '\t', '\r', '\n']);
    let line_end = end_at(&['\r', '\n']);
    let replacements = vec![(version_end..line_end, "")];
    let mut checker = TextChecker {
        text: &text,
        open: vec![Bracket::default()],
        replacements,
        ..TextChecker::default()
    };
    checker.check_tokens()?;
    let mut rewritten = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in checker.replacements {
        rewritten.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    Ok(rewritten + &text[copied..])
}

/// The error at the place where the parser stops in a checked text, if it does.
pub fn syntax_error(text: &str) -> Option<ReadError> {
    let mut parser = Parser::new(text);
    parser.parse().err()?;
    let place = parser.last_error_highlight()?;
    let near: String = place
        .line_text
        .chars()
        .skip(place.column.saturating_sub(1))
        .take(30)
        .collect();
    let error = ReadError::new(format!(
        "line {} cannot be read at `{}`",
        place.line,
        near.trim_end()
    ));
    Some(error.help("mend that line, or save the stage as binary USD"))
}

/// The state of one pass over the tokens of a layer.
#[derive(Default)]
struct TextChecker<'a> {
    text: &'a str,
    /// The file itself, and then the brackets that are open.
    open: Vec<Bracket<'a>>,
    /// The length of a tuple of the type last named, or 0.
    width: usize,
    expected: Expected,
    /// The ranges of the text to replace, in order, each with its replacement.
    replacements: Vec<(Range<usize>, &'static str)>,
}

/// What the tokens so far say that the next name is.
#[derive(Clone, Copy, Default, PartialEq)]
enum Expected {
    #[default]
    Anything,
    PrimName,
    AttributeName,
}

/// A bracket that is open.
#[derive(Default)]
struct Bracket<'a> {
    sign: char,
    /// The byte at which it opens.
    start: usize,
    /// How many values a tuple of the declared type holds, or 0.
    width: usize,
    /// How many values it holds so far.
    values: usize,
    /// Whether it holds more than values, as metadata and the rows of a matrix do.
    is_compound: bool,
    /// Whether it stands where a value does.
    is_value: bool,
    /// The names of the prims that are defined directly in it.
    prims: HashSet<&'a str>,
}

impl<'a> TextChecker<'a> {
    /// Checks every token, and notes the replacements.
    fn check_tokens(&mut self) -> Result<(), ReadError> {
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
                    self.replacements.push((span.start..end, ""));
                    lexer.bump(end.saturating_sub(span.end));
                    continue;
                }
                Err(()) if rest.starts_with(['"', '\'', '@', '<']) => {
                    return Err(self.unclosed(span.start));
                }
                Err(()) => {
                    let found = rest.chars().next().unwrap_or_default().escape_debug();
                    return Err(
                        self.error(span.start, &format!("has `{found}` where USD allows none"))
                    );
                }
            };
            match token {
                // `2.` becomes `2.0`, and `.5` becomes `0.5`.
                Token::Punctuation('.')
                    if matches!(last, Token::Number(_)) && last_span.end == span.start =>
                {
                    self.replacements.push((span.end..span.end, "0"));
                }
                Token::Punctuation('.')
                    if lexer
                        .remainder()
                        .starts_with(|next: char| next.is_ascii_digit()) =>
                {
                    self.replacements.push((span.start..span.start, "0"));
                }
                // Types and words that the parser refuses become ones that it takes.
                Token::Identifier("uint") if lexer.remainder().starts_with("[]") => {
                    self.replacements.push((span.clone(), "int64"));
                }
                Token::Identifier("uint64") if lexer.remainder().starts_with("[]") => {
                    self.replacements.push((span.clone(), "double"));
                }
                Token::Identifier("True") => self.replacements.push((span.clone(), "true")),
                Token::Identifier("False") => self.replacements.push((span.clone(), "false")),
                Token::Identifier("pathExpression") => {
                    self.replacements.push((span.clone(), "string"))
                }
                Token::Identifier("inactiveIds") if let Some(field) = inactive_ids_field(&last) => {
                    // A comment between the two words goes too.
                    let kept = self
                        .replacements
                        .iter()
                        .rposition(|(range, _)| range.start < last_span.start);
                    self.replacements
                        .truncate(kept.map_or(0, |index| index + 1));
                    self.replacements.push((last_span.start..span.end, field));
                }
                // The time sample of a texture, which is not read.
                Token::AssetRef(_) if last == Token::Punctuation(':') => {
                    self.replacements.push((span.clone(), "None"))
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

    /// Opens a bracket, which follows the token `last`.
    fn enter(&mut self, sign: char, start: usize, last: &Token) -> Result<(), ReadError> {
        if self.open.len() > MAX_DEPTH {
            return Err(self.error(start, &format!("is nested more than {MAX_DEPTH} deep")));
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

    /// Closes a bracket. If it is a tuple, it must hold as many numbers as its type.
    fn leave(&mut self, sign: char, at: usize) -> Result<(), ReadError> {
        let pairs = |bracket: &Bracket| {
            matches!((bracket.sign, sign), ('(', ')') | ('[', ']') | ('{', '}'))
        };
        let Some(bracket) = self.open.pop().filter(pairs) else {
            return Err(self.error(at, &format!("has a `{sign}` that closes nothing")));
        };
        self.width = bracket.width;
        let Bracket { values, width, .. } = bracket;
        let is_tuple = sign == ')' && bracket.is_value && !bracket.is_compound;
        if is_tuple && width > 0 && values != width {
            return Err(self.error(
                at,
                &format!("has {values} numbers in brackets where its type needs {width}"),
            ));
        }
        Ok(())
    }

    /// Follows any other token: a prim's name, an attribute's type, or a value.
    fn note(&mut self, token: &Token<'a>, at: usize) -> Result<(), ReadError> {
        let Some(bracket) = self.open.last_mut() else {
            return Ok(());
        };
        match (token, std::mem::take(&mut self.expected)) {
            (Token::Def | Token::Over | Token::Class, Expected::Anything) => {
                self.expected = Expected::PrimName
            }
            (Token::Identifier(_), Expected::PrimName) => self.expected = Expected::PrimName,
            (Token::String(name), Expected::PrimName) => {
                if !bracket.prims.insert(name) {
                    return Err(self.error(at, &format!("defines the prim `{name}` a second time")));
                }
            }
            (Token::Punctuation(sign), _) => bracket.is_compound |= *sign == '=',
            (Token::Identifier(name), Expected::Anything)
                if let Some(width) = tuple_width(name) =>
            {
                self.width = width;
                self.expected = Expected::AttributeName;
            }
            _ => bracket.values += 1,
        }
        Ok(())
    }

    fn unclosed(&self, start: usize) -> ReadError {
        let sign = self.text.get(start..=start).unwrap_or_default();
        self.error(start, &format!("opens a `{sign}` that is never closed"))
            .help("the file may be cut off; save or copy it again")
    }

    fn error(&self, at: usize, clause: &str) -> ReadError {
        let line = line_starts(self.text.get(..at).unwrap_or_default()).len();
        ReadError::new(format!("line {line} {clause}"))
    }
}

/// The field that a list edit of `inactiveIds` becomes, if `edit` is the keyword of one.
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
    let suffix = FAMILIES
        .iter()
        .find_map(|family| name.strip_prefix(family))?;
    match suffix.as_bytes() {
        [digit @ b'2'..=b'4'] | [digit @ b'2'..=b'4', b'h' | b'f' | b'd'] => {
            Some(usize::from(digit - b'0'))
        }
        _ => None,
    }
}
