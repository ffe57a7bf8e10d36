//! The parser that pest generates from `diorama.pest`.
//!
//! The grammar gives the shape of items and expressions. Operator precedence and the joining of lines are in
//! `diorama-syntax`.

/// The generated parser. [`Rule`] names its rules.
#[derive(pest_derive::Parser)]
#[grammar = "diorama.pest"]
pub struct Grammar;
