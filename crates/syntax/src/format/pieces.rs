//! A file as a row of tokens, each with what the text had before it.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{self, FileId};

use crate::layout::{self, Content};
use crate::lexer::{Bracket, Kind, Tokens, doc_line};
use crate::{parse, walk};

/// A token, or a whole unit. Commas and semicolons are no pieces, and the last piece is the empty end of the file.
pub struct Piece<'a> {
    pub text: &'a str,
    pub kind: Kind,
    pub start: usize,
    pub is_unit: bool,
    /// It starts an item, a field or an entry that follows another.
    pub separator: Option<&'static str>,
    /// On one line, a space comes before it.
    pub spaced: bool,
    pub starts_line: bool,
    /// The comment that ends the line of the piece before.
    pub remark: Option<&'a str>,
    /// The lines between that one and its own: comments, and blank lines as empty texts.
    pub above: Vec<&'a str>,
}

impl<'a> Piece<'a> {
    const END: Piece<'a> = Piece {
        text: "",
        kind: Kind::LineEnd,
        start: 0,
        is_unit: false,
        separator: None,
        spaced: false,
        starts_line: false,
        remark: None,
        above: Vec::new(),
    };

    /// Takes in the blanks, separators and comments between the last piece and this one.
    fn read_gap(&mut self, gap: &'a str, last: Option<&Piece>) {
        let comment = |line: &'a str| line.find("//").map(|start| line[start..].trim_end());
        let mut lines = source::lines(gap);
        self.starts_line = gap.contains(['\n', '\r']);
        self.remark = last.and_then(|_| lines.next()).and_then(comment);
        let mut lines: Vec<&str> = lines.collect();
        if self.kind != Kind::LineEnd {
            lines.pop();
        }
        let blank = |line: &str| (!line.contains([',', ';'])).then_some("");
        self.above = lines
            .into_iter()
            .filter_map(|line| comment(line).or(blank(line)))
            .collect();
        let follows_entry = last.is_some_and(|last| !matches!(last.kind, Kind::Open(_)));
        self.separator
            .take_if(|_| !follows_entry || matches!(self.kind, Kind::Close(_) | Kind::LineEnd));
    }

    pub fn means(&self, other: &Piece) -> bool {
        (self.text, self.is_unit, self.separator.is_some())
            == (other.text, other.is_unit, other.separator.is_some())
    }

    pub fn is_keyword(&self, word: &str) -> bool {
        self.kind == Kind::Keyword && self.text == word
    }

    pub fn follows_comment(&self) -> bool {
        self.remark.is_some() || self.above.iter().any(|line| !line.is_empty())
    }

    fn ends_value(&self) -> bool {
        self.is_unit
            || matches!(
                self.kind,
                Kind::Name | Kind::Number | Kind::Text | Kind::Close(_)
            )
            || matches!(self.text, "true" | "false")
    }
}

pub fn read(file: FileId, text: &str) -> Result<Vec<Piece<'_>>, Vec<Diagnostic>> {
    let (tree, mistakes) = parse(file, text);
    let tokens = Tokens::new(file, text);
    let Some(draft) = layout::lay_out(&tokens, Content::Items)
        .0
        .filter(|_| mistakes.is_empty())
    else {
        return Err(mistakes);
    };
    let mut units = walk::unit_spans(&tree.items).into_iter().peekable();
    let mut pieces: Vec<Piece> = Vec::new();
    let mut end = 0;
    let mut separator = None;
    for index in 0..=tokens.list.len() {
        let kind = tokens.kind(index);
        let span = tokens.span(index);
        match kind {
            Kind::Comma => separator = Some(","),
            Kind::Semicolon => separator = Some(";"),
            _ if (span.start as usize) < end => {}
            _ => {
                let unit = units.next_if(|unit| unit.start == span.start);
                let separator = separator.take().or(draft.separates_at(end).then_some(","));
                let whole = unit.unwrap_or(span).range();
                let start = whole.start;
                let is_unit = unit.is_some();
                let mut piece = Piece {
                    text: &text[whole],
                    kind,
                    start,
                    is_unit,
                    separator,
                    ..Piece::END
                };
                piece.read_gap(&text[end..start], pieces.last());
                end = start + piece.text.len();
                pieces.push(piece);
            }
        }
    }
    lift_docs(&mut pieces);
    for index in 1..pieces.len() {
        pieces[index].spaced = is_spaced(&pieces[..index], &pieces[index]);
        let last = &pieces[index - 1];
        let piece = &pieces[index];
        let is_empty_group = matches!((last.kind, piece.kind), (Kind::Open(_), Kind::Close(_)));
        let is_dangling_brace = piece.text == "{" && piece.separator.is_none() && last.ends_value();
        if (is_empty_group || is_dangling_brace) && !piece.follows_comment() {
            pieces[index].starts_line = false;
        }
    }
    Ok(pieces)
}

/// A `///` at the end of a line describes the start of that line, which it would lose if the line were broken.
fn lift_docs(pieces: &mut [Piece]) {
    let mut first_of_line = 0;
    for index in 1..pieces.len() {
        if let Some(doc) = pieces[index]
            .remark
            .take_if(|remark| doc_line(remark).is_some())
        {
            pieces[first_of_line].above.push(doc);
        }
        if pieces[index].starts_line {
            first_of_line = index;
        }
    }
}

fn is_spaced(before: &[Piece], piece: &Piece) -> bool {
    let [earlier @ .., last] = before else {
        return false;
    };
    let is_tight = |operator: &Piece, left: Option<&Piece>| match operator.text {
        ".." | "..=" | "." => true,
        // `2 m ^ 2` is the square of two metres, which `2 m^2` is not.
        "^" => !left.is_some_and(|left| left.is_unit),
        _ => false,
    };
    let is_sign = last.text == "-"
        && (last.separator.is_some() || !earlier.last().is_some_and(Piece::ends_value));
    match (last.kind, piece.kind) {
        _ if piece.separator.is_some() => true,
        _ if piece.is_unit => last.kind == Kind::Keyword || !piece.text.starts_with(['/', '°']),
        (Kind::Open(_), Kind::Close(_)) | (_, Kind::Colon) => false,
        (Kind::Open(bracket), _) | (_, Kind::Close(bracket)) => bracket == Bracket::Curly,
        (_, Kind::Open(Bracket::Round | Bracket::Square)) if last.ends_value() => false,
        _ => !(is_sign || is_tight(last, earlier.last()) || is_tight(piece, Some(last))),
    }
}
