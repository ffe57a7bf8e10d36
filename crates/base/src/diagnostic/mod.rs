//! Errors and warnings about a model, as plain data that terminals, JSON and editors can all show.

mod code;

pub use self::code::Code;
use crate::source::Span;

/// An error or a warning, with the places that it concerns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    /// The family of the mistake, such as `dimension`.
    pub code: Code,
    pub message: String,
    /// The places that it points at, the primary one first. There may be none.
    pub labels: Vec<Label>,
    /// Advice on what to try.
    pub help: Option<String>,
    pub fix: Option<Box<Fix>>,
}

/// How serious a diagnostic is. An error stops the model from running; a warning does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

/// A place that a diagnostic underlines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub span: Span,
    /// The note beside the underline. It is empty where the underline says it all.
    pub text: String,
}

/// An edit that corrects the mistake, which editors offer as a quick fix.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    pub fn error(code: Code, message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        Diagnostic {
            severity: Severity::Error,
            code,
            message,
            labels: Vec::new(),
            help: None,
            fix: None,
        }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::error(code, message)
        }
    }

    /// Adds a place to underline. The first one added is the primary place.
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label {
            span,
            text: text.into(),
        });
        self
    }

    /// Sets the advice on what to try, replacing any earlier one.
    pub fn help(mut self, text: impl Into<String>) -> Diagnostic {
        self.help = Some(text.into());
        self
    }

    /// Sets the quick fix: the text at `span` becomes `replacement`.
    pub fn fix(mut self, span: Span, replacement: impl Into<String>) -> Diagnostic {
        self.fix = Some(Box::new(Fix {
            span,
            replacement: replacement.into(),
        }));
        self
    }

    /// Offers the candidate that `written`, the text at `span`, is a likely misspelling of, if
    /// there is one.
    pub fn suggest<'a>(
        self,
        span: Span,
        written: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Diagnostic {
        match did_you_mean(written, candidates) {
            Some(meant) => self.offer(span, meant),
            None => self,
        }
    }

    /// Sets "did you mean" as the help, and the fix that writes `meant` at `span`.
    pub fn offer(self, span: Span, meant: &str) -> Diagnostic {
        self.help(format!("did you mean `{meant}`?"))
            .fix(span, meant)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The primary place.
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }
}

/// The candidate closest to `written`, if any is close: about one edit in three letters, ignoring
/// letter case. The first wins a tie.
///
/// Edits are counted by the optimal string alignment distance, because it counts the commonest
/// typo, two swapped letters, as one.
pub fn did_you_mean<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // Comparing costs the product of the lengths, and nobody types a name longer than this.
    const MAX_LENGTH: usize = 64;
    let length = written.chars().count();
    if length > MAX_LENGTH {
        return None;
    }
    let lower = written.to_lowercase();
    let max_edits = ((length + 1) / 3).min(3);
    candidates
        .into_iter()
        .filter(|&candidate| {
            candidate != written && candidate.chars().count().abs_diff(length) <= max_edits
        })
        .map(|candidate| {
            let edits = strsim::osa_distance(&lower, &candidate.to_lowercase());
            (edits, candidate)
        })
        .filter(|&(edits, _)| edits <= max_edits)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// The words as a list in prose: "a, b and c", if `conjunction` is "and".
pub fn joined(words: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut words: Vec<String> = words.into_iter().collect();
    let end = words.pop().unwrap_or_default();
    if words.is_empty() {
        end
    } else {
        format!("{} {conjunction} {end}", words.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::did_you_mean;

    #[test]
    fn only_a_close_name_is_offered() {
        let offer = |written| did_you_mean(written, ["time", "servers", "station", "x"]);
        assert_eq!(
            ["tiem", "TIME", "server", "staton"].map(offer),
            ["time", "time", "servers", "station"].map(Some)
        );
        assert_eq!(["y", "speed", "time"].map(offer), [None; 3]);
    }
}
