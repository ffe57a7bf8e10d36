//! Collects diagnostics, each once.

use diorama_base::diagnostic::{Code, Diagnostic, Label, joined};
use diorama_base::source::Span;
use foldhash::HashSet;

/// How many names "did you mean" compares in one run. Past that, thousands of errors in a model
/// with thousands of names are still reported, without a suggestion.
const MAX_COMPARISONS: usize = 300_000;

/// The error of a step whose diagnostic has been reported already, or that follows from such a one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ErrorReported;

/// The diagnostics of one compilation.
#[derive(Clone, Debug, Default)]
pub struct DiagnosticSink {
    diagnostics: Vec<Diagnostic>,
    /// The span and the code of each diagnostic, and whether it was an error. A span in a loop or a
    /// template is met many times.
    seen: HashSet<(Span, Code, bool)>,
    /// The warnings about files, by the span that names the file and the message.
    remarks: HashSet<(Option<Span>, String)>,
    /// How many names "did you mean" has compared.
    comparisons: usize,
    has_errors: bool,
}

impl DiagnosticSink {
    /// Adds a diagnostic, unless there is one with the same span, code and severity.
    pub fn add(&mut self, diagnostic: Diagnostic) -> ErrorReported {
        let is_new = diagnostic.span().is_none_or(|span| {
            self.seen
                .insert((span, diagnostic.code, diagnostic.is_error()))
        });
        if is_new {
            self.has_errors |= diagnostic.is_error();
            self.diagnostics.push(diagnostic);
        }
        ErrorReported
    }

    /// Adds a warning about a file. One file can give cause for several, which all point at its
    /// name.
    pub fn add_remark(&mut self, warning: Diagnostic) {
        if self
            .remarks
            .insert((warning.span(), warning.message.clone()))
        {
            self.diagnostics.push(warning);
        }
    }

    /// Adds what the parser or a check found, which may be several things about one place.
    pub fn extend(&mut self, diagnostics: Vec<Diagnostic>) {
        self.has_errors |= diagnostics.iter().any(Diagnostic::is_error);
        self.diagnostics.extend(diagnostics);
    }

    /// Adds a diagnostic whose primary place holds `written`, and offers the candidate that was
    /// probably meant.
    pub fn add_misspelt<'n>(
        &mut self,
        diagnostic: Diagnostic,
        written: &str,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> ErrorReported {
        self.with_suggestion(diagnostic, written, candidates)
            .map_or(ErrorReported, |diagnostic| self.add(diagnostic))
    }

    /// The diagnostic with its "did you mean", or `None` if it has been reported already.
    pub fn with_suggestion<'n>(
        &mut self,
        diagnostic: Diagnostic,
        written: &str,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> Option<Diagnostic> {
        let span = diagnostic
            .span()
            .filter(|&span| !self.has(span, diagnostic.code))?;
        let left = MAX_COMPARISONS.saturating_sub(self.comparisons);
        let candidates = candidates
            .into_iter()
            .take(left)
            .inspect(|_| self.comparisons += 1);
        Some(diagnostic.suggest(span, written, candidates))
    }

    /// How many diagnostics there are.
    pub fn count(&self) -> usize {
        self.diagnostics.len()
    }

    /// Adds a label to those after the first `count` whose primary place lies `inside`.
    pub fn label_since(&mut self, count: usize, inside: Span, span: Span, text: &str) {
        for diagnostic in &mut self.diagnostics[count..] {
            if diagnostic
                .span()
                .is_some_and(|own| own.file == inside.file && own.to(inside) == inside)
            {
                diagnostic.labels.push(Label {
                    span,
                    text: text.to_owned(),
                });
            }
        }
    }

    /// Whether there is an error with this span and code.
    pub fn has(&self, span: Span, code: Code) -> bool {
        self.seen.contains(&(span, code, true))
    }

    /// Whether there is a diagnostic with one of these codes.
    pub fn has_any_of(&self, codes: &[Code]) -> bool {
        self.diagnostics
            .iter()
            .any(|diagnostic| codes.contains(&diagnostic.code))
    }

    pub fn has_errors(&self) -> bool {
        self.has_errors
    }

    /// The diagnostics in the order of their spans.
    pub fn into_sorted(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(Diagnostic::span);
        self.diagnostics
    }
}

/// Names as a message lists them: each in backticks, with `last` as the last link. A long list is
/// cut short.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>, last: &str) -> String {
    const SHOWN: usize = 24;
    let mut names: Vec<String> = names
        .into_iter()
        .take(SHOWN + 1)
        .map(|name| format!("`{}`", name.as_ref()))
        .collect();
    if names.len() > SHOWN {
        names[SHOWN] = "more".to_owned();
    }
    joined(names, last)
}
