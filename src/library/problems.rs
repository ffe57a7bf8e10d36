//! The library's errors and warnings. They own all that they show, so they outlive their model.

use std::fmt;
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Position, Sources, Span};
use diorama_report::diagnostics::{one_line, render};
use diorama_report::text::printable;
use miette::{LabeledSpan, Severity, SourceCode};

use super::labels::{FileLabels, Labeler};

/// One error or warning. It prints on one line, as a compiler's does.
#[derive(Clone)]
pub struct Problem {
    diagnostic: Diagnostic,
    place: Option<(PathBuf, Position)>,
    /// What it prints.
    line: String,
    /// Its labels for miette, those in the file of its place first.
    files: Vec<FileLabels>,
}

impl Problem {
    pub(super) fn all(sources: &Sources, diagnostics: &[Diagnostic]) -> Vec<Problem> {
        let mut labeler = Labeler::new(sources);
        let place = |span: Span| {
            let path = sources.path(span.file).to_owned();
            (path, sources.position(span.file, span.start))
        };
        let problem = |diagnostic: &Diagnostic| Problem {
            diagnostic: diagnostic.clone(),
            place: diagnostic.span().map(place),
            line: one_line(sources, diagnostic),
            files: labeler.by_file(diagnostic),
        };
        diagnostics.iter().map(problem).collect()
    }

    /// Whether it is an error, not a warning.
    pub fn is_error(&self) -> bool {
        self.diagnostic.is_error()
    }

    /// What is wrong. The wording may improve between releases.
    pub fn message(&self) -> &str {
        &self.diagnostic.message
    }

    /// What to try.
    pub fn help(&self) -> Option<&str> {
        self.diagnostic.help.as_deref()
    }

    /// The file, line and column, both counted from 1, if it has a place.
    pub fn place(&self) -> Option<(&Path, u32, u32)> {
        self.place
            .as_ref()
            .map(|(path, position)| (path.as_path(), position.line + 1, position.column + 1))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.line)
    }
}

/// Leaves out the text of its files.
impl fmt::Debug for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Problem")
            .field("diagnostic", &self.diagnostic)
            .field("place", &self.place)
            .field("line", &self.line)
            .finish()
    }
}

impl std::error::Error for Problem {}

/// The source code and the labels are those of one file. Each other file with labels is related.
impl miette::Diagnostic for Problem {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.diagnostic.code))
    }

    fn severity(&self) -> Option<Severity> {
        Some(if self.is_error() {
            Severity::Error
        } else {
            Severity::Warning
        })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(printable(self.diagnostic.help.as_deref()?)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.files.first()?.source_code()
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        self.files.first()?.labels()
    }

    fn related(&self) -> Option<Related<'_>> {
        related(self.files.iter().skip(1).map(|file| file as _))
    }
}

/// The diagnostics that miette draws below another.
type Related<'a> = Box<dyn Iterator<Item = &'a dyn miette::Diagnostic> + 'a>;

/// Gives `None` if there are none, since a handler may leave a gap for an empty list.
fn related<'a>(all: impl Iterator<Item = &'a dyn miette::Diagnostic> + 'a) -> Option<Related<'a>> {
    let mut all = all.peekable();
    all.peek()?;
    Some(Box::new(all))
}

/// Why a model gave no results. It prints as the command line shows it, with the source underlined.
pub struct Error {
    kind: ErrorKind,
    problems: Vec<Problem>,
    /// What it prints.
    drawn: String,
}

/// What sort of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The model, one of its files or a setting is wrong.
    Mistake,
    /// The run could not go on, because of a deadlock, a limit, or a formula with no value.
    Stopped,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, sources: &Sources, diagnostics: &[Diagnostic]) -> Error {
        let drawn = anstream::adapter::strip_str(&render(sources, diagnostics)).to_string();
        Error {
            kind,
            problems: Problem::all(sources, diagnostics),
            drawn,
        }
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Every error, and the warnings found with them.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The problem that stands for the whole error in miette. Warnings may come before it.
    fn first_error(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.is_error())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.drawn.trim_end())
    }
}

/// As readable as `Display`, because this is what `unwrap` and a failing `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}\n{self}", self.kind)
    }
}

impl std::error::Error for Error {}

/// All is that of the first problem that is an error. The other problems are related.
impl miette::Diagnostic for Error {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        self.first_error()?.code()
    }

    fn severity(&self) -> Option<Severity> {
        Some(Severity::Error)
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        miette::Diagnostic::help(self.first_error()?)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.first_error()?.source_code()
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        self.first_error()?.labels()
    }

    fn related(&self) -> Option<Related<'_>> {
        let first = self.first_error()?;
        let other_files = first.related().into_iter().flatten();
        let other_problems = self
            .problems
            .iter()
            .filter(move |&problem| !std::ptr::eq(problem, first));
        related(other_files.chain(other_problems.map(|problem| problem as _)))
    }
}
