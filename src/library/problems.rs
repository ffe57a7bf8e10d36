//! Diagnostics that stand by themselves.

use std::fmt;
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Position, Sources};
use diorama_report::diagnostics::{one_line, render};

/// One error or warning. It prints on one line, as a compiler's does.
#[derive(Clone, Debug)]
pub struct Problem {
    diagnostic: Diagnostic,
    place: Option<(PathBuf, Position)>,
    line: String,
}

impl Problem {
    pub(super) fn all(sources: &Sources, diagnostics: &[Diagnostic]) -> Vec<Problem> {
        let problem = |diagnostic: &Diagnostic| Problem {
            diagnostic: diagnostic.clone(),
            place: diagnostic.span().map(|span| {
                (
                    sources.path(span.file).into(),
                    sources.position(span.file, span.start),
                )
            }),
            line: one_line(sources, diagnostic),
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

/// Why a model gave no results. It prints as the command line shows it, with the source underlined.
pub struct Error {
    kind: ErrorKind,
    problems: Vec<Problem>,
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
