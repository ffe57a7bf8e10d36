//! The parser that pest generates from `diorama.pest`.
//!
//! The grammar gives the shape of items and expressions. Operator precedence, the joining of lines
//! and the end of a unit are decided in `diorama-syntax`, which is the crate to use.
//!
//! The grammar matches all text that `diorama-syntax` has normalized, and marks errors with rules
//! of their own, so a syntax error never stops the parse.

/// The generated parser. [`Rule`] names its rules.
#[derive(pest_derive::Parser)]
#[grammar = "diorama.pest"]
pub struct Grammar;
