//! Decides where lines break. The writer's breaks stay, and a line that is too long gets more.

use super::atoms::Atom;
use super::columns::{ElementColumns, Line};
use crate::lexer::{Bracket, Kind};

/// The width past which a line is broken, where it can be.
const MAX_WIDTH: usize = 120;
/// The spaces of one level of indentation.
const INDENT: usize = 2;

/// The lines of the formatted file.
pub fn print<'a>(atoms: &[Atom<'a>]) -> Vec<Line<'a>> {
    let mut printer = Printer::new(atoms);
    let end = atoms.len() - 1;
    printer.entries(0, end, Arrangement::OneEach, 0);
    printer.comments(end, 0, KeepBlank::before_if(end > 0));
    printer.lines
}

/// How the entries between two brackets are set.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arrangement {
    /// On the line of the opening bracket.
    Inline,
    /// A line each, with no separators.
    OneEach,
    /// In the writer's rows, with commas. A full row runs over into the next.
    Filled,
    /// A line each, with commas.
    Listed,
}

/// Where a blank line may stay round the comments above an atom.
#[derive(Clone, Copy, PartialEq, Eq)]
enum KeepBlank {
    Nowhere,
    Before,
    After,
    BeforeAndAfter,
}

impl KeepBlank {
    /// The rule at the end of a block or of the file: a blank line only sets the comments off from
    /// entries above them.
    fn before_if(has_entries: bool) -> KeepBlank {
        if has_entries {
            KeepBlank::Before
        } else {
            KeepBlank::Nowhere
        }
    }
}

/// A greedy pretty-printer. It keeps prefix sums over the atoms, so that it can tell in constant
/// time whether a range fits on the line.
struct Printer<'p, 'a> {
    atoms: &'p [Atom<'a>],
    /// For an opening bracket the index of its partner, and for any other atom its own.
    ends: Vec<usize>,
    /// The width of all the atoms before each, were they on one line.
    widths: Vec<usize>,
    /// How many of the atoms before each start a line.
    breaks: Vec<usize>,
    lines: Vec<Line<'a>>,
    /// The width of the last line so far.
    column: usize,
}

impl<'p, 'a> Printer<'p, 'a> {
    fn new(atoms: &'p [Atom<'a>]) -> Self {
        let mut ends = Vec::from_iter(0..atoms.len());
        let mut widths = vec![0];
        let mut breaks = vec![0];
        let mut open = Vec::new();
        for (index, atom) in atoms.iter().enumerate() {
            match atom.kind {
                Kind::Open(_) => open.push(index),
                Kind::Close(_) => ends[open.pop().unwrap_or(index)] = index,
                _ => {}
            }
            let lead = usize::from(atom.separator.is_some()) + usize::from(atom.spaced);
            widths.push(widths[index] + lead + atom.text.chars().count());
            breaks.push(breaks[index] + usize::from(atom.starts_line));
        }
        Printer {
            atoms,
            ends,
            widths,
            breaks,
            lines: Vec::new(),
            column: 0,
        }
    }

    /// The indices from `from` up to `to` that are inside no bracket in that range.
    fn outermost(&self, from: usize, to: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |&index| self.ends.get(index).map(|end| end + 1))
            .take_while(move |&index| index < to)
    }

    /// Prints the items, fields or list entries that the atoms from `from` up to `to` make.
    fn entries(&mut self, from: usize, to: usize, arrangement: Arrangement, indent: usize) {
        let starts = self
            .outermost(from, to)
            .filter(|&index| index == from || self.atoms[index].separator.is_some());
        let starts: Vec<usize> = starts.collect();
        let has_commas =
            matches!(arrangement, Arrangement::Filled | Arrangement::Listed) && starts.len() > 1;
        for (&start, &end) in starts.iter().zip(starts.iter().skip(1).chain([&to])) {
            let atom = &self.atoms[start];
            match arrangement {
                Arrangement::Inline => self.write(atom.separator.unwrap_or_default()),
                Arrangement::Filled
                    if start > from && !atom.starts_line && self.fits(start, end) => {}
                _ => self.break_before(start, indent, start > from),
            }
            self.entry(start, end, arrangement, indent);
            if has_commas {
                self.write(",");
            }
        }
    }

    /// Prints one item, field or list entry.
    fn entry(&mut self, from: usize, to: usize, arrangement: Arrangement, indent: usize) {
        let first = &self.atoms[from];
        let is_block_item = ["for", "if", "on", "template"]
            .iter()
            .any(|word| first.is_keyword(word));
        let first_line = self.lines.len();
        let mut name_column = None;
        let mut brace_column = None;
        let mut index = from;
        while index < to {
            let atom = &self.atoms[index];
            if index > from && self.continues_on_next_line(index) {
                let is_clause = atom.is_keyword("for")
                    || atom.is_keyword("if") && self.atoms[index - 1].text != "else";
                let keeps_indent = if is_block_item {
                    atom.is_keyword("else")
                } else {
                    is_clause && arrangement == Arrangement::Filled
                };
                let indent = if keeps_indent {
                    indent
                } else {
                    indent + INDENT
                };
                self.break_before(index, indent, false);
            }
            let line = self.lines.last();
            let line_indent = line.map_or(0, |line| line.indent);
            let length = line.map_or(0, |line| line.text.len());
            let follows_name = index > from && self.atoms[index - 1].kind == Kind::Name;
            if first.kind == Kind::Name && follows_name && atom.kind == Kind::Name && !atom.is_unit
            {
                name_column = Some(length);
            } else if atom.text == "{" {
                brace_column = Some(length);
            }
            match atom.kind {
                Kind::Open(bracket) if is_block_item && bracket == Bracket::Curly => {
                    self.group(index, bracket, indent, indent)
                }
                Kind::Open(bracket) => self.group(index, bracket, indent, line_indent),
                _ => self.atom(index),
            }
            index = self.ends[index] + 1;
        }
        if arrangement == Arrangement::OneEach
            && self.lines.len() == first_line
            && let Some(line) = self.lines.last_mut()
        {
            line.element = name_column.map(|name| ElementColumns {
                name,
                brace: brace_column,
            });
        }
    }

    /// Whether an atom inside an entry starts a line.
    fn continues_on_next_line(&self, index: usize) -> bool {
        let atom = &self.atoms[index];
        let follows_block = self.lines.last().is_some_and(|line| line.text == "}");
        match atom.text {
            "else" if follows_block => atom.follows_comment(),
            "->" => atom.starts_line || !self.fits(index, self.next_break_point(index + 1)),
            _ => atom.starts_line,
        }
    }

    /// Prints two brackets and what is between them. `indent` is that of the entry which holds
    /// them, and `outside` that of a closer on its own line.
    fn group(&mut self, opener: usize, bracket: Bracket, indent: usize, outside: usize) {
        let closer = self.ends[opener];
        let arrangement = self.arrangement(opener, bracket);
        self.atom(opener);
        if arrangement == Arrangement::Inline {
            self.entries(opener + 1, closer, arrangement, indent);
        } else {
            self.entries(opener + 1, closer, arrangement, outside + INDENT);
            self.comments(
                closer,
                outside + INDENT,
                KeepBlank::before_if(closer > opener + 1),
            );
            self.new_line(outside);
        }
        self.atom(closer);
    }

    /// Chooses how to set the entries after an opening bracket.
    fn arrangement(&self, opener: usize, bracket: Bracket) -> Arrangement {
        let closer = self.ends[opener];
        let inside = || {
            self.outermost(opener + 1, closer)
                .map(|index| &self.atoms[index])
        };
        let has_breaks = self.breaks[closer + 1] > self.breaks[opener + 1];
        let is_too_long =
            closer > opener + 1 && !self.fits(opener, self.next_break_point(closer + 1));
        if bracket == Bracket::Curly {
            return if has_breaks || is_too_long {
                Arrangement::OneEach
            } else {
                Arrangement::Inline
            };
        }
        let is_broken = self.atoms[opener + 1].starts_line
            || self.atoms[closer].starts_line
            || inside().any(|atom| atom.starts_line && atom.separator.is_some());
        if is_broken {
            Arrangement::Filled
        } else if has_breaks || !is_too_long || inside().all(|atom| atom.separator.is_none()) {
            Arrangement::Inline
        } else if inside().any(|atom| matches!(atom.kind, Kind::Open(_) | Kind::Colon)) {
            Arrangement::Listed
        } else {
            Arrangement::Filled
        }
    }

    /// The first atom from `from` on before which the line may end.
    fn next_break_point(&self, from: usize) -> usize {
        let may_break = |&index: &usize| {
            let atom = &self.atoms[index];
            atom.starts_line
                || atom.separator.is_some()
                || atom.is_keyword("else")
                || matches!(atom.kind, Kind::Arrow | Kind::Close(_) | Kind::LineEnd)
                || matches!(self.atoms[index - 1].kind, Kind::Open(_))
        };
        (from..self.atoms.len()).find(may_break).unwrap_or(from)
    }

    /// Whether the atoms from `from` up to `to` fit on the rest of the line.
    fn fits(&self, from: usize, to: usize) -> bool {
        self.column + self.widths[to] - self.widths[from] <= MAX_WIDTH
    }

    /// Starts a line for an atom, after the comments above it.
    fn break_before(&mut self, index: usize, indent: usize, follows_entry: bool) {
        let has_comments = self.atoms[index].above.iter().any(|line| !line.is_empty());
        let keep_blank = if follows_entry {
            KeepBlank::BeforeAndAfter
        } else if has_comments {
            KeepBlank::After
        } else {
            KeepBlank::Nowhere
        };
        self.comments(index, indent, keep_blank);
        self.new_line(indent);
    }

    /// Prints the comments before an atom. Several blank lines in a row become one.
    fn comments(&mut self, index: usize, indent: usize, keep_blank: KeepBlank) {
        let atom = &self.atoms[index];
        if let Some(line) = self.lines.last_mut() {
            line.trailing_comment = atom.trailing_comment;
        }
        let mut above = &atom.above[..];
        if matches!(keep_blank, KeepBlank::Nowhere | KeepBlank::After) {
            while let ["", rest @ ..] = above {
                above = rest;
            }
        }
        if matches!(keep_blank, KeepBlank::Nowhere | KeepBlank::Before) {
            while let [rest @ .., ""] = above {
                above = rest;
            }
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

    /// Prints an atom, with its space unless it starts the line.
    fn atom(&mut self, index: usize) {
        let atom = &self.atoms[index];
        if atom.spaced && self.lines.last().is_some_and(|line| !line.text.is_empty()) {
            self.write(" ");
        }
        self.write(atom.text);
    }

    fn write(&mut self, text: &str) {
        self.column += text.chars().count();
        if let Some(line) = self.lines.last_mut() {
            line.text.push_str(text);
        }
    }
}
