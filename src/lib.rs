#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]

mod catalog;
mod cli;
mod diagnostic;
mod engine;
mod eval;
mod film;
mod formats;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod geometry;
mod ide;
mod ir;
mod library;
mod lower;
mod lsp;
mod manual;
mod repl;
mod report;
mod source;
mod study;
mod syntax;
mod units;

#[doc(hidden)]
pub use cli::main;
pub use library::{Error, ErrorKind, Model, Problem, Results, check};
