//! The lexer: text to tokens, including the tokens that people bring from other languages.

use std::collections::HashMap;
use std::ops::Range;

use diorama_base::source::{self, FileId, Span};
use logos::{Lexer, Logos};

use super::MAX_ERRORS;

/// The reserved words. The grammar's `keyword` rule lists the same.
pub const KEYWORDS: [&str; 20] = [
    "let", "param", "var", "fn", "template", "use", "as", "for", "in", "if", "else", "and", "or",
    "not", "is", "true", "false", "on", "expect", "report",
];

/// A kind of bracket: `( )`, `[ ]` or `{ }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Round,
    Square,
    Curly,
}

impl Bracket {
    /// The closing bracket of this kind.
    pub fn closer(self) -> &'static str {
        match self {
            Bracket::Round => ")",
            Bracket::Square => "]",
            Bracket::Curly => "}",
        }
    }
}

/// The kind of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[\t\x0b\x0c\p{Zs}\u{200b}\u{2028}\u{2029}\u{2060}\u{feff}]+")]
pub enum Kind {
    /// The end of a line. [`Tokens::kind`] also gives it where there is no token.
    #[regex(r"\r\n|\r|\n")]
    LineEnd,
    #[token("//", rest_of_line)]
    Comment,
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Name,
    /// A reserved word, unless it is the name of a field: before `:` or after `.`.
    Keyword,
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-]?[0-9][0-9_]*)?|0x[0-9a-fA-F][0-9a-fA-F_]*|0b[01][01_]*")]
    Number,
    #[token("\"", |lexer| quoted(lexer, &['"'], Kind::Text))]
    Text,
    /// `%` or `°`, the units that are not words.
    #[regex("[%°]")]
    UnitSign,
    #[token("(", |_| Bracket::Round)]
    #[token("[", |_| Bracket::Square)]
    #[token("{", |_| Bracket::Curly)]
    Open(Bracket),
    #[token(")", |_| Bracket::Round)]
    #[token("]", |_| Bracket::Square)]
    #[token("}", |_| Bracket::Curly)]
    Close(Bracket),
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token(".")]
    Dot,
    #[token("=")]
    Equals,
    #[token("->")]
    Arrow,
    #[regex(r"[-+*/^<>±]|[=!<>]=|\+-|\.\.=?")]
    Operator,

    // The rest are errors, which are lexed so that their messages can say what to write.
    /// A comment that starts with `#` or `/*`.
    #[token("#", hash)]
    #[token("/*", block_comment)]
    ForeignComment,
    /// Text between single or typographic quotes.
    #[regex("['‘’‚`]", |lexer| quoted(lexer, &['\'', '‘', '’', '`'], Kind::ForeignText))]
    #[regex("[“”„«]", |lexer| quoted(lexer, &['“', '”', '»', '"'], Kind::ForeignText))]
    ForeignText,
    /// An opening quote with no closing one on its line, and the word after it.
    UnclosedText,
    /// `#ff8800` without its quotes.
    BareColor,
    /// A time such as `8:30`.
    #[regex(r"[0-9]+(:[0-9][0-9])+")]
    ClockTime,
    /// A number such as `.5`.
    #[regex(r"\.[0-9]+")]
    BareFraction,
    /// An operator of another language or of print, such as `&&` or `×`.
    #[regex(r"&&?|\|\|?|!|=>|-->|\*\*|===|!==|<>|=<|:=|\+/-|\.\.\.|[→⟶➔−–—×·⋅÷≤≥≠²³…]")]
    ForeignSymbol,
    /// A character that starts no token.
    Unknown,
}

/// Extends the token to the end of its line.
fn rest_of_line(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(['\n', '\r']).unwrap_or(rest.len()));
}

/// Extends the token to one of the `closers`, and gives it the kind `closed`. Text that is not
/// closed on its line takes only its first word, so that the brackets after it still count.
fn quoted(lexer: &mut Lexer<Kind>, closers: &[char], closed: Kind) -> Kind {
    let rest = lexer.remainder();
    let mut escaped = false;
    let line = rest
        .char_indices()
        .take_while(|(_, character)| !matches!(character, '\n' | '\r'));
    for (offset, character) in line {
        if !escaped && closers.contains(&character) {
            lexer.bump(offset + character.len_utf8());
            return closed;
        }
        escaped = !escaped && character == '\\';
    }
    let word_end = rest.find(|c: char| c.is_whitespace() || "()[]{},".contains(c));
    lexer.bump(word_end.unwrap_or(rest.len()));
    Kind::UnclosedText
}

/// Lexes what follows a `#`: a color where a value is due, and otherwise a comment.
fn hash(lexer: &mut Lexer<Kind>) -> Kind {
    let digits = lexer
        .remainder()
        .bytes()
        .take_while(u8::is_ascii_hexdigit)
        .count();
    let before = lexer.source()[..lexer.span().start].trim_end_matches(' ');
    if matches!(digits, 3 | 6) && before.ends_with([':', '=']) {
        lexer.bump(digits);
        return Kind::BareColor;
    }
    rest_of_line(lexer);
    Kind::ForeignComment
}

/// Extends the token to the next `*/`, or if there is none to the end of its line.
fn block_comment(lexer: &mut Lexer<Kind>) {
    match lexer.remainder().find("*/") {
        Some(end) => lexer.bump(end + 2),
        None => rest_of_line(lexer),
    }
}

/// A token, with its byte offsets in the file.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Whether it is the first token on its line.
    pub starts_line: bool,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The tokens of a file, with line ends and comments set apart.
pub struct Tokens<'a> {
    pub file: FileId,
    pub source: &'a str,
    pub list: Vec<Token>,
    /// The `//` comments, doc comments included.
    pub comments: Vec<Span>,
    /// The `#` and `/* */` comments, which are errors.
    pub foreign_comments: Vec<Span>,
    /// Doc comments, by the start of the first token on the line that they describe.
    pub docs: HashMap<u32, String>,
    /// Whether lexing stopped early, because there were too many errors.
    pub is_truncated: bool,
}

impl<'a> Tokens<'a> {
    /// Lexes a text.
    pub fn new(file: FileId, source: &'a str) -> Tokens<'a> {
        let mut tokens = Tokens {
            file,
            source,
            list: Vec::new(),
            comments: Vec::new(),
            foreign_comments: Vec::new(),
            docs: HashMap::new(),
            is_truncated: false,
        };
        let mut doc_lines: Vec<&str> = Vec::new();
        let mut first_of_line = None;
        let mut line_is_blank = true;
        let mut long_searches = 0;
        for (kind, range) in Kind::lexer(source).spanned() {
            let kind = kind.unwrap_or(Kind::Unknown);
            match kind {
                Kind::LineEnd if line_is_blank => doc_lines.clear(),
                Kind::LineEnd => tokens.attach_doc(first_of_line.take(), &mut doc_lines),
                Kind::Comment => {
                    doc_lines.extend(doc_line(&source[range.clone()]));
                    tokens.comments.push(Span::new(file, range));
                }
                Kind::ForeignComment => tokens.foreign_comments.push(Span::new(file, range)),
                _ => {
                    let start = range.start as u32;
                    let end = range.end as u32;
                    tokens.push(Token {
                        kind,
                        starts_line: first_of_line.is_none(),
                        start,
                        end,
                    });
                    first_of_line.get_or_insert(start);
                }
            }
            line_is_blank = kind == Kind::LineEnd;
            // Each of these may have searched far ahead for its end.
            long_searches += usize::from(matches!(kind, Kind::UnclosedText | Kind::ForeignComment));
            if long_searches > MAX_ERRORS {
                tokens.is_truncated = true;
                break;
            }
        }
        tokens.attach_doc(first_of_line, &mut doc_lines);
        tokens
    }

    /// Adds a token, and tells reserved words from the names of fields.
    fn push(&mut self, mut token: Token) {
        match self.list.last_mut() {
            Some(last) if last.kind == Kind::Keyword && token.kind == Kind::Colon => {
                last.kind = Kind::Name
            }
            Some(last) if last.kind == Kind::Dot && !token.starts_line => {}
            _ if token.kind == Kind::Name && KEYWORDS.contains(&&self.source[token.range()]) => {
                token.kind = Kind::Keyword;
            }
            _ => {}
        }
        self.list.push(token);
    }

    /// Gives the doc lines so far to the line whose first token starts at `first_of_line`, if it
    /// has one.
    fn attach_doc(&mut self, first_of_line: Option<u32>, doc_lines: &mut Vec<&str>) {
        if let Some(start) = first_of_line.filter(|_| !doc_lines.is_empty()) {
            self.docs
                .insert(start, std::mem::take(doc_lines).join("\n"));
        }
    }

    /// The kind of the token at `index`. Before the first and past the last, the line has ended.
    pub fn kind(&self, index: usize) -> Kind {
        self.list
            .get(index)
            .map_or(Kind::LineEnd, |token| token.kind)
    }

    /// The kind of the token that comes `steps` after `index`, or `LineEnd` if that is not on the
    /// same line.
    pub fn kind_ahead(&self, index: usize, steps: usize) -> Kind {
        let same_line = (1..=steps).all(|step| {
            self.list
                .get(index + step)
                .is_some_and(|token| !token.starts_line)
        });
        if same_line {
            self.kind(index + steps)
        } else {
            Kind::LineEnd
        }
    }

    /// The text of the token at `index`, which is empty if there is none.
    pub fn text(&self, index: usize) -> &'a str {
        self.list
            .get(index)
            .map_or("", |token| &self.source[token.range()])
    }

    /// The span of the token at `index`, or the end of the file if there is none.
    pub fn span(&self, index: usize) -> Span {
        let end = self.source.len();
        Span::new(
            self.file,
            self.list.get(index).map_or(end..end, |token| token.range()),
        )
    }

    /// Whether the token at `index` follows the one before it with no space between.
    pub fn touches_previous(&self, index: usize) -> bool {
        index > 0 && self.span(index - 1).end == self.span(index).start
    }

    /// The index of the first token that ends after `offset`.
    pub fn index_at(&self, offset: u32) -> usize {
        self.list.partition_point(|token| token.end <= offset)
    }
}

/// The text of a comment, if it is a `///` doc comment.
pub fn doc_line(comment: &str) -> Option<&str> {
    let text = comment
        .strip_prefix("///")
        .filter(|text| !text.starts_with('/'))?;
    Some(text.strip_prefix(' ').unwrap_or(text).trim_end())
}

/// The `//` lines with which a file starts, without their slashes.
pub fn opening_comment(text: &str) -> Vec<&str> {
    source::lines(text)
        .map_while(|line| {
            line.strip_prefix("//")
                .filter(|rest| !rest.starts_with('/'))
        })
        .collect()
}
