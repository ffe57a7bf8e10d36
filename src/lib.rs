#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]

#[cfg(feature = "cli")]
mod cli;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
#[doc(hidden)]
pub mod fuzzing;
mod library;
#[cfg(feature = "cli")]
mod lsp;
#[cfg(feature = "cli")]
mod repl;

pub use self::library::{Error, ErrorKind, Model, Problem, Results, check};

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main;
