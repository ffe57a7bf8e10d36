//! Decides where lines break. The writer's breaks stay, and a line that is too long gets more.

use super::columns::Line;
use super::pieces::Piece;
use crate::lexer::{Bracket, Kind};

const WIDTH: usize = 120;
const INDENT: usize = 2;

pub fn print<'a>(pieces: &[Piece<'a>]) -> Vec<Line<'a>> {
    let mut printer = Printer::new(pieces);
    let end = pieces.len() - 1;
    printer.entries(0, end, Rows::OneEach, 0);
    printer.comments(
        end,
        0,
        Blanks {
            before: end > 0,
            after: false,
        },
    );
    printer.lines
}

/// How the entries between two brackets are set.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rows {
    /// On the line of the opening bracket.
    Inline,
    /// A line each, with no separators.
    OneEach,
    /// In the writer's rows, with commas. A full row runs over into the next.
    Filled,
    /// A line each, with commas.
    Listed,
}

/// Whether a blank line may stay before and after some comments.
#[derive(Clone, Copy)]
struct Blanks {
    before: bool,
    after: bool,
}

struct Printer<'p, 'a> {
    pieces: &'p [Piece<'a>],
    /// For an opening bracket the place of its partner, and for any other piece its own.
    ends: Vec<usize>,
    /// The width of all the pieces before each, on one line.
    widths: Vec<usize>,
    /// How many of the pieces before each start a line.
    breaks: Vec<usize>,
    lines: Vec<Line<'a>>,
    column: usize,
}

impl<'p, 'a> Printer<'p, 'a> {
    fn new(pieces: &'p [Piece<'a>]) -> Self {
        let mut ends = Vec::from_iter(0..pieces.len());
        let mut widths = vec![0];
        let mut breaks = vec![0];
        let mut open = Vec::new();
        for (index, piece) in pieces.iter().enumerate() {
            match piece.kind {
                Kind::Open(_) => open.push(index),
                Kind::Close(_) => ends[open.pop().unwrap_or(index)] = index,
                _ => {}
            }
            let lead = usize::from(piece.separator.is_some()) + usize::from(piece.spaced);
            widths.push(widths[index] + lead + piece.text.chars().count());
            breaks.push(breaks[index] + usize::from(piece.starts_line));
        }
        Printer {
            pieces,
            ends,
            widths,
            breaks,
            lines: Vec::new(),
            column: 0,
        }
    }

    /// The places from `from` up to `to` that no bracket between them holds.
    fn outermost(&self, from: usize, to: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |&index| self.ends.get(index).map(|end| end + 1))
            .take_while(move |&index| index < to)
    }

    fn entries(&mut self, from: usize, to: usize, rows: Rows, indent: usize) {
        let starts = self
            .outermost(from, to)
            .filter(|&index| index == from || self.pieces[index].separator.is_some());
        let starts: Vec<usize> = starts.collect();
        let has_commas = matches!(rows, Rows::Filled | Rows::Listed) && starts.len() > 1;
        for (&start, &end) in starts.iter().zip(starts.iter().skip(1).chain([&to])) {
            let piece = &self.pieces[start];
            match rows {
                Rows::Inline => self.write(piece.separator.unwrap_or_default()),
                Rows::Filled if start > from && !piece.starts_line && self.fits(start, end) => {}
                _ => self.break_before(start, indent, start > from),
            }
            self.entry(start, end, rows, indent);
            if has_commas {
                self.write(",");
            }
        }
    }

    fn entry(&mut self, from: usize, to: usize, rows: Rows, indent: usize) {
        let first = &self.pieces[from];
        let has_block = ["for", "if", "on", "template"]
            .iter()
            .any(|word| first.is_keyword(word));
        let first_line = self.lines.len();
        let mut name_column = None;
        let mut brace_column = None;
        let mut index = from;
        while index < to {
            let piece = &self.pieces[index];
            if index > from && self.goes_on_below(index) {
                let is_clause = piece.is_keyword("for")
                    || piece.is_keyword("if") && self.pieces[index - 1].text != "else";
                let stays_out = if has_block {
                    piece.is_keyword("else")
                } else {
                    is_clause && rows == Rows::Filled
                };
                self.break_before(
                    index,
                    if stays_out { indent } else { indent + INDENT },
                    false,
                );
            }
            let line = self.lines.last();
            let (line_indent, length) = line.map_or((0, 0), |line| (line.indent, line.text.len()));
            let follows_name = index > from && self.pieces[index - 1].kind == Kind::Name;
            if first.kind == Kind::Name
                && follows_name
                && piece.kind == Kind::Name
                && !piece.is_unit
            {
                name_column = Some(length);
            } else if piece.text == "{" {
                brace_column = Some(length);
            }
            match piece.kind {
                Kind::Open(bracket) if has_block && bracket == Bracket::Curly => {
                    self.group(index, bracket, indent, indent)
                }
                Kind::Open(bracket) => self.group(index, bracket, indent, line_indent),
                _ => self.piece(index),
            }
            index = self.ends[index] + 1;
        }
        if rows == Rows::OneEach
            && self.lines.len() == first_line
            && let Some(line) = self.lines.last_mut()
        {
            line.element = name_column.map(|name| (name, brace_column));
        }
    }

    /// Whether a piece inside an entry starts a line.
    fn goes_on_below(&self, index: usize) -> bool {
        let piece = &self.pieces[index];
        let follows_block = self.lines.last().is_some_and(|line| line.text == "}");
        match piece.text {
            "else" if follows_block => piece.follows_comment(),
            "->" => piece.starts_line || !self.fits(index, self.next_chance(index + 1)),
            _ => piece.starts_line,
        }
    }

    /// `indent` is that of the entry which holds the brackets, and `outside` that of a closer on its own line.
    fn group(&mut self, opener: usize, bracket: Bracket, indent: usize, outside: usize) {
        let closer = self.ends[opener];
        let rows = self.rows(opener, bracket);
        self.piece(opener);
        if rows == Rows::Inline {
            self.entries(opener + 1, closer, rows, indent);
        } else {
            self.entries(opener + 1, closer, rows, outside + INDENT);
            self.comments(
                closer,
                outside + INDENT,
                Blanks {
                    before: closer > opener + 1,
                    after: false,
                },
            );
            self.new_line(outside);
        }
        self.piece(closer);
    }

    fn rows(&self, opener: usize, bracket: Bracket) -> Rows {
        let closer = self.ends[opener];
        let inside = || {
            self.outermost(opener + 1, closer)
                .map(|index| &self.pieces[index])
        };
        let has_breaks = self.breaks[closer + 1] > self.breaks[opener + 1];
        let is_too_long = closer > opener + 1 && !self.fits(opener, self.next_chance(closer + 1));
        if bracket == Bracket::Curly {
            return if has_breaks || is_too_long {
                Rows::OneEach
            } else {
                Rows::Inline
            };
        }
        let is_broken = self.pieces[opener + 1].starts_line
            || self.pieces[closer].starts_line
            || inside().any(|piece| piece.starts_line && piece.separator.is_some());
        if is_broken {
            Rows::Filled
        } else if has_breaks || !is_too_long || inside().all(|piece| piece.separator.is_none()) {
            Rows::Inline
        } else if inside().any(|piece| matches!(piece.kind, Kind::Open(_) | Kind::Colon)) {
            Rows::Listed
        } else {
            Rows::Filled
        }
    }

    /// The first piece from `from` on before which the line may end.
    fn next_chance(&self, from: usize) -> usize {
        let may_break = |&index: &usize| {
            let piece = &self.pieces[index];
            piece.starts_line
                || piece.separator.is_some()
                || piece.is_keyword("else")
                || matches!(piece.kind, Kind::Arrow | Kind::Close(_) | Kind::LineEnd)
                || matches!(self.pieces[index - 1].kind, Kind::Open(_))
        };
        (from..self.pieces.len()).find(may_break).unwrap_or(from)
    }

    fn fits(&self, from: usize, to: usize) -> bool {
        self.column + self.widths[to] - self.widths[from] <= WIDTH
    }

    fn break_before(&mut self, index: usize, indent: usize, follows_entry: bool) {
        let after = follows_entry || self.pieces[index].above.iter().any(|line| !line.is_empty());
        self.comments(
            index,
            indent,
            Blanks {
                before: follows_entry,
                after,
            },
        );
        self.new_line(indent);
    }

    fn comments(&mut self, index: usize, indent: usize, blanks: Blanks) {
        let piece = &self.pieces[index];
        if let Some(line) = self.lines.last_mut() {
            line.remark = piece.remark;
        }
        let mut above = &piece.above[..];
        while let (["", rest @ ..], false) = (above, blanks.before) {
            above = rest;
        }
        while let ([rest @ .., ""], false) = (above, blanks.after) {
            above = rest;
        }
        for run in above.chunk_by(|one, next| one.is_empty() && next.is_empty()) {
            self.new_line(if run[0].is_empty() { 0 } else { indent });
            self.write(run[0]);
        }
    }

    fn new_line(&mut self, indent: usize) {
        self.lines.push(Line {
            indent,
            ..Line::default()
        });
        self.column = indent;
    }

    fn piece(&mut self, index: usize) {
        let piece = &self.pieces[index];
        if piece.spaced && self.lines.last().is_some_and(|line| !line.text.is_empty()) {
            self.write(" ");
        }
        self.write(piece.text);
    }

    fn write(&mut self, text: &str) {
        self.column += text.chars().count();
        if let Some(line) = self.lines.last_mut() {
            line.text.push_str(text);
        }
    }
}
