//! What every layer of Diorama builds on: source files, diagnostics and physical units.
//!
//! | module | job |
//! | --- | --- |
//! | [`source`] | reads and decodes files, and names places in them with spans |
//! | [`diagnostic`] | errors and warnings as plain data, and "did you mean" |
//! | [`units`] | dimensions, the table of units, and how quantities print |
//! | [`thread`] | threads with a stack of a chosen size |
//!
//! # Invariants
//!
//! - A span counts bytes of the decoded text, which is UTF-8 with no byte order mark.
//! - A model's files are read through [`source::Files`], so editors and tests can supply them from
//!   memory.
//! - A quantity is an `f64` in SI units. Units matter only where text is read or written.
//! - The name of a [`diagnostic::Code`] is part of the output, and never changes.
//!
//! # Example
//!
//! Point at a misspelt unit, and convert with the one that was meant:
//!
//! ```
//! use diorama_base::diagnostic::{Code, Diagnostic};
//! use diorama_base::source::{Sources, Span};
//! use diorama_base::units::{Unit, closest_unit};
//!
//! let mut sources = Sources::default();
//! let file = sources.add("line.flow", "let cycle = 2 mins");
//! let span = Span::new(file, 14..18);
//!
//! let meant = closest_unit(sources.snippet(span)).unwrap();
//! let error = Diagnostic::error(Code::Unit, "unknown unit").label(span, "").offer(span, meant);
//!
//! assert_eq!(error.help.as_deref(), Some("did you mean `min`?"));
//! assert_eq!(Unit::parse(meant).unwrap().to_si(2.0), 120.0);
//! ```

pub mod diagnostic;
pub mod source;
pub mod thread;
pub mod units;
