//! Editor features and the built-in manual, for the language server, the REPL and `diorama doc`.
//!
//! Each feature is a plain function from files and an offset to data, and knows no protocol.
//!
//! | modules | job |
//! | --- | --- |
//! | `analysis`, `symbols`, `members` | parse a model, and tell what each name stands for |
//! | `context` | what the tokens say about a place, where half-typed text has no tree |
//! | `completion`, `signature`, `hover`, `figures` | what to write here, and what this is |
//! | `navigation`, `rename`, `outline` | definitions, references and document symbols |
//! | `diagnostics`, `highlight` | errors in the open files; semantic highlighting |
//! | `overlay` | unsaved text, laid over the files on disk |
//! | [`manual`] | the catalog in words |
//!
//! # Invariants
//!
//! - Every feature works on text with errors, and none may panic on it.
//! - Offsets and ranges count bytes of the decoded text.
//! - Nothing is cached between calls, so nothing can be stale.
//! - No feature runs a simulation. Only diagnostics, values on hover, the completion of a table's
//!   columns and the check of a rename evaluate the model. Deep nesting needs a stack of
//!   [`STACK_BYTES`].
//!
//! # Example
//!
//! Go from the use of a name to its definition:
//!
//! ```
//! use std::path::Path;
//!
//! use diorama_base::source::MemoryFiles;
//! use diorama_ide::{Cursor, definition};
//!
//! let text = "let pitch = 50 cm\nlet length = 10 * pitch";
//! let files = MemoryFiles::default().with("line.flow", text);
//! let offset = text.rfind("pitch").unwrap();
//!
//! let found = definition(Cursor { files: &files, path: Path::new("line.flow"), offset }).unwrap();
//! assert_eq!(found.range, 4..9);
//! ```

mod analysis;
mod completion;
mod context;
mod diagnostics;
mod figures;
mod highlight;
mod hover;
pub mod manual;
mod members;
mod navigation;
mod outline;
mod overlay;
mod rename;
mod signature;
mod symbols;
#[cfg(test)]
mod tests;

pub use diorama_compiler::STACK_BYTES;

pub use self::analysis::Cursor;
pub use self::completion::{Completion, complete};
pub use self::diagnostics::{ModelDiagnostics, diagnose};
pub use self::figures::figures;
pub use self::highlight::{highlight, highlight_tokens};
pub use self::hover::hover;
pub use self::navigation::{Location, Reference, definition, references};
pub use self::outline::{OutlineEntry, outline};
pub use self::overlay::Overlay;
pub use self::rename::{renamable, rename};
pub use self::signature::{Signature, signature};
pub use self::symbols::Role;
