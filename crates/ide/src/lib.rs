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
pub mod manual;
mod members;
mod navigation;
mod outline;
mod overlay;
mod rename;
mod signature;
#[cfg(test)]
mod tests;

pub use diorama_compiler::STACK_BYTES;

pub use self::analysis::Cursor;
pub use self::completion::complete;
pub use self::diagnostics::{Findings, diagnose};
pub use self::figures::figures;
pub use self::highlight::{highlight, highlight_tokens};
pub use self::hover::hover;
pub use self::index::Role;
pub use self::navigation::{Location, definition, references};
pub use self::outline::{Heading, outline};
pub use self::overlay::Overlay;
pub use self::rename::{renamable, rename};
pub use self::signature::signature;
