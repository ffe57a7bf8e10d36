//! Text to syntax tree.
//!
//! 1. `lexer` cuts the text into tokens.
//! 2. `layout` finds where lines go on and where items end, makes the brackets match, and has `spelling` mend what
//!    comes from other languages. The result is a `draft`.
//! 3. pest parses the draft by `grammar/diorama.pest`, which matches every draft and marks what is absent or left over.
//! 4. `items`, `expressions`, `operators` and `literals` build the tree, while `faults` and `wording` turn those marks
//!    into diagnostics.

mod draft;
mod expressions;
mod faults;
mod format;
mod items;
mod layout;
pub mod lexer;
mod literals;
mod operators;
mod parser;
mod salvage;
mod spelling;
#[cfg(test)]
mod tests;
pub mod tree;
pub mod walk;
mod wording;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{FileId, Span};

pub use self::format::format;
use self::layout::Content;
use self::lexer::Tokens;
use self::tree::{Expr, ExprKind, File, Item, ItemKind};

/// How deep brackets may nest.
pub const MAX_NESTING: usize = 256;
/// After this many mistakes a file is probably no model, and more messages help nobody.
const MAX_MISTAKES: usize = 100;

/// The tree of a model file, and every syntax mistake in it. There is a tree whatever the text.
pub fn parse(file: FileId, text: &str) -> (File, Vec<Diagnostic>) {
    let tokens = Tokens::new(file, text);
    let (items, diagnostics) = parser::run(&tokens, Content::Items, |builder, pairs| {
        builder.items(pairs)
    });
    let items = items
        .map(|sections| sections.into_iter().flatten().collect())
        .unwrap_or_else(|| {
            let span = Span::new(file, 0..text.len());
            vec![Item {
                kind: ItemKind::Error {
                    declares: salvage::declared_names(&tokens, span),
                },
                doc: None,
                span,
            }]
        });
    (File { items }, diagnostics)
}

/// One expression that stands alone, as in `--set speed=2m/s`.
pub fn parse_expression(file: FileId, text: &str) -> (Expr, Vec<Diagnostic>) {
    let tokens = Tokens::new(file, text);
    let (value, diagnostics) = parser::run(&tokens, Content::Expression, |builder, mut pairs| {
        builder.value(&mut pairs)
    });
    (
        value
            .and_then(|mut sections| sections.pop())
            .unwrap_or(Expr {
                kind: ExprKind::Error,
                span: Span::new(file, 0..text.len()),
            }),
        diagnostics,
    )
}
