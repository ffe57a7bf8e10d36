//! What Diorama has to say about a model, as plain data.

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
    /// The first is the primary place. There may be none.
    pub labels: Vec<Label>,
    pub help: Option<String>,
    pub fix: Option<Box<Fix>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub span: Span,
    /// May be empty, when the underline says it all.
    pub text: String,
}

/// An edit that mends the mistake.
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

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label {
            span,
            text: text.into(),
        });
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Diagnostic {
        self.help = Some(text.into());
        self
    }

    pub fn fix(mut self, span: Span, replacement: impl Into<String>) -> Diagnostic {
        self.fix = Some(Box::new(Fix {
            span,
            replacement: replacement.into(),
        }));
        self
    }

    /// Offers the candidate that `written`, the text at `span`, is a likely misspelling of, if there is one.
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

/// The candidate closest to `written`, if any is close: about one slip in three letters, where letter case costs
/// nothing and two swapped letters are one slip. The first wins a tie.
pub fn did_you_mean<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // Comparing costs the product of the lengths, and nobody types a name longer than this.
    const LONGEST: usize = 64;
    let length = written.chars().count();
    if length > LONGEST {
        return None;
    }
    let lower = written.to_lowercase();
    let allowed = ((length + 1) / 3).min(3);
    candidates
        .into_iter()
        .filter(|&candidate| {
            candidate != written && candidate.chars().count().abs_diff(length) <= allowed
        })
        .map(|candidate| {
            (
                strsim::osa_distance(&lower, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|&(slips, _)| slips <= allowed)
        .min_by_key(|&(slips, _)| slips)
        .map(|(_, candidate)| candidate)
}

/// a, b and c, with `last` as the last link.
pub fn joined(words: impl IntoIterator<Item = String>, last: &str) -> String {
    let mut words: Vec<String> = words.into_iter().collect();
    let end = words.pop().unwrap_or_default();
    if words.is_empty() {
        end
    } else {
        format!("{} {last} {end}", words.join(", "))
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
