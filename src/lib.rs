//! A language and simulator for factories and warehouses.

mod catalog;
mod cli;
mod diagnostic;
mod engine;
mod eval;
mod formats;
mod ide;
mod ir;
mod lower;
mod lsp;
mod manual;
mod report;
mod source;
mod study;
mod syntax;
mod units;

#[doc(hidden)]
pub use cli::main;
