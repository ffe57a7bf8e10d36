//! Text to syntax tree.

pub mod tree;

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

/// The tree of a model file, and every syntax mistake in it. There is a tree whatever the text.
pub fn parse(file: FileId, text: &str) -> (tree::File, Vec<Diagnostic>) {
    (tree::File::default(), parse_expression(file, text).1)
}

/// One expression that stands alone, as in `--set speed=2m/s`.
pub fn parse_expression(file: FileId, text: &str) -> (tree::Expr, Vec<Diagnostic>) {
    let span = Span::new(file, 0..text.len());
    (tree::Expr { kind: tree::ExprKind::Error, span }, vec![Diagnostic::error("syntax", "the parser is not built yet")])
}
