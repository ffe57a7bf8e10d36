//! Files, spans, diagnostics and units.

pub mod diagnostic;
pub mod source;
pub mod thread;
pub mod units;
