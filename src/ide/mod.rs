//! Editor features, as plain functions from files and an offset to data. They work on text with mistakes too.
//!
//! `analysis` parses a model and resolves its names, `members` follows what comes after a `.`, and `index` lists what
//! each name stands for. Only diagnostics, values and the check of a rename evaluate the model. Call them on a stack
//! of [`STACK_BYTES`].

mod analysis;
mod completion;
mod context;
mod diagnostics;
mod figures;
mod highlight;
mod hover;
mod index;
mod members;
mod navigation;
mod outline;
mod overlay;
mod rename;
mod signature;
#[cfg(test)]
mod tests;

pub use analysis::Cursor;
pub use completion::complete;
pub use diagnostics::{Findings, diagnose};
pub use figures::figures;
pub use highlight::{highlight, highlight_tokens};
pub use hover::hover;
pub use index::Role;
pub use navigation::{Location, definition, references};
pub use outline::{Heading, outline};
pub use overlay::Overlay;
pub use rename::{renamable, rename};
pub use signature::signature;

pub use crate::lower::STACK_BYTES;
