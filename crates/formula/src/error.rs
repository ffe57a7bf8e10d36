//! The errors that stop a run when a formula has no value.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{FieldNames, Time, Value};

/// Fails if the formula at `span` is a field's, and its value holds a blank.
#[cold]
pub(crate) fn refuse_blank(
    fields: &FieldNames,
    value: &Value,
    span: Span,
) -> Result<(), Box<Diagnostic>> {
    if let Some(name) = fields.get(&span)
        && let Some(blank) = value.first_blank()
    {
        return Err(Box::new(blank.refusal(&format!("`{name}`"), span)));
    }
    Ok(())
}

/// The error for a formula that has no value.
#[cold]
pub fn fault(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(Code::Formula, message).label(span, "in this formula"))
}

/// Puts the simulated time before an error's message.
pub fn with_sim_time(error: Diagnostic, now: Time) -> Box<Diagnostic> {
    Box::new(Diagnostic {
        message: format!("at {now}, {}", error.message),
        ..error
    })
}
