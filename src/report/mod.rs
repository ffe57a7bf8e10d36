//! Results and diagnostics as people and programs read them.

pub mod diagnostics;
pub mod text;
