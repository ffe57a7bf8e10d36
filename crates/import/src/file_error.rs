//! The error for a fault in a file that a model reads.

use std::fmt::Display;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;

/// An error about the text at `span`, in a model that names the file as `path`.
pub fn file_error(path: &str, place: Option<impl Display>, cause: &str, span: Span) -> Diagnostic {
    let place = place.map_or(String::new(), |place| format!(", {place}"));
    Diagnostic::error(Code::File, format!("`{path}`{place}: {cause}")).label(span, "")
}
