//! The formatter's input: a file as a row of atoms, each with the comments and breaks (trivia)
//! before it.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{self, FileId};

use crate::layout::{self, Content};
use crate::lexer::{Bracket, Kind, Tokens, doc_line};
use crate::{parse, walk};

/// What the formatter never splits: a token, or a whole unit such as `m/s^2`. Commas and semicolons
/// are not atoms, and the last atom is the empty end of the file.
pub struct Atom<'a> {
    pub text: &'a str,
    pub kind: Kind,
    pub start: usize,
    pub is_unit: bool,
    /// The `,` or `;` before it, if it starts an item, a field or an entry that follows another. A
    /// line break that separates counts as `,`.
    pub separator: Option<&'static str>,
    /// Whether a space comes before it, when it does not start a line.
    pub spaced: bool,
    /// Whether the writer started a line with it.
    pub starts_line: bool,
    /// The comment that ends the line of the atom before.
    pub trailing_comment: Option<&'a str>,
    /// The lines between that line and its own: comments, and blank lines as empty texts.
    pub above: Vec<&'a str>,
}

impl<'a> Atom<'a> {
    /// The end of the file, which also gives the defaults for other atoms.
    const END: Atom<'a> = Atom {
        text: "",
        kind: Kind::LineEnd,
        start: 0,
        is_unit: false,
        separator: None,
        spaced: false,
        starts_line: false,
        trailing_comment: None,
        above: Vec::new(),
    };

    /// Reads the blanks, separators and comments between the last atom and this one.
    fn read_gap(&mut self, gap: &'a str, last: Option<&Atom>) {
        let comment = |line: &'a str| line.find("//").map(|start| line[start..].trim_end());
        let mut lines = source::lines(gap);
        self.starts_line = gap.contains(['\n', '\r']);
        self.trailing_comment = last.and_then(|_| lines.next()).and_then(comment);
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
        if !follows_entry || matches!(self.kind, Kind::Close(_) | Kind::LineEnd) {
            self.separator = None;
        }
    }

    /// Whether the parser would read both alike.
    pub fn means_same_as(&self, other: &Atom) -> bool {
        self.text == other.text
            && self.is_unit == other.is_unit
            && self.separator.is_some() == other.separator.is_some()
    }

    pub fn is_keyword(&self, word: &str) -> bool {
        self.kind == Kind::Keyword && self.text == word
    }

    /// Whether a comment stands between it and the atom before.
    pub fn follows_comment(&self) -> bool {
        self.trailing_comment.is_some() || self.above.iter().any(|line| !line.is_empty())
    }

    /// Whether a value can end with it.
    fn ends_value(&self) -> bool {
        self.is_unit
            || matches!(
                self.kind,
                Kind::Name | Kind::Number | Kind::Text | Kind::Close(_)
            )
            || matches!(self.text, "true" | "false")
    }
}

/// The atoms of a text, or its syntax errors.
pub fn read(file: FileId, text: &str) -> Result<Vec<Atom<'_>>, Vec<Diagnostic>> {
    let (tree, errors) = parse(file, text);
    let tokens = Tokens::new(file, text);
    let (normalized, _) = layout::normalize(&tokens, Content::Items);
    let Some(normalized) = normalized.filter(|_| errors.is_empty()) else {
        return Err(errors);
    };
    let mut units = walk::unit_spans(&tree.items).into_iter().peekable();
    let mut atoms: Vec<Atom> = Vec::new();
    let mut end = 0;
    let mut separator = None;
    for index in 0..=tokens.list.len() {
        let kind = tokens.kind(index);
        let span = tokens.span(index);
        match kind {
            Kind::Comma => separator = Some(","),
            Kind::Semicolon => separator = Some(";"),
            // The token is part of a unit that has been taken whole.
            _ if (span.start as usize) < end => {}
            _ => {
                let unit = units.next_if(|unit| unit.start == span.start);
                let separator = separator
                    .take()
                    .or(normalized.separates_at(end).then_some(","));
                let whole = unit.unwrap_or(span).range();
                let start = whole.start;
                let is_unit = unit.is_some();
                let mut atom = Atom {
                    text: &text[whole],
                    kind,
                    start,
                    is_unit,
                    separator,
                    ..Atom::END
                };
                atom.read_gap(&text[end..start], atoms.last());
                end = start + atom.text.len();
                atoms.push(atom);
            }
        }
    }
    lift_docs(&mut atoms);
    for index in 1..atoms.len() {
        atoms[index].spaced = is_spaced(&atoms[..index], &atoms[index]);
        let last = &atoms[index - 1];
        let atom = &atoms[index];
        let is_empty_group = matches!((last.kind, atom.kind), (Kind::Open(_), Kind::Close(_)));
        let is_dangling_brace = atom.text == "{" && atom.separator.is_none() && last.ends_value();
        if (is_empty_group || is_dangling_brace) && !atom.follows_comment() {
            atoms[index].starts_line = false;
        }
    }
    Ok(atoms)
}

/// Moves each `///` at the end of a line to above that line. It describes the start of the line,
/// which it would lose if the line were broken.
fn lift_docs(atoms: &mut [Atom]) {
    let mut first_of_line = 0;
    for index in 1..atoms.len() {
        if let Some(doc) = atoms[index]
            .trailing_comment
            .take_if(|comment| doc_line(comment).is_some())
        {
            atoms[first_of_line].above.push(doc);
        }
        if atoms[index].starts_line {
            first_of_line = index;
        }
    }
}

/// Whether a space belongs between an atom and those `before` it.
fn is_spaced(before: &[Atom], atom: &Atom) -> bool {
    let [earlier @ .., last] = before else {
        return false;
    };
    let is_tight = |operator: &Atom, left: Option<&Atom>| match operator.text {
        ".." | "..=" | "." => true,
        // `2 m ^ 2` is the square of two metres, which `2 m^2` is not.
        "^" => !left.is_some_and(|left| left.is_unit),
        _ => false,
    };
    let is_sign = last.text == "-"
        && (last.separator.is_some() || !earlier.last().is_some_and(Atom::ends_value));
    match (last.kind, atom.kind) {
        _ if atom.separator.is_some() => true,
        _ if atom.is_unit => last.kind == Kind::Keyword || !atom.text.starts_with(['/', '°']),
        (Kind::Open(_), Kind::Close(_)) | (_, Kind::Colon) => false,
        (Kind::Open(bracket), _) | (_, Kind::Close(bracket)) => bracket == Bracket::Curly,
        (_, Kind::Open(Bracket::Round | Bracket::Square)) if last.ends_value() => false,
        _ => !(is_sign || is_tight(last, earlier.last()) || is_tight(atom, Some(last))),
    }
}
