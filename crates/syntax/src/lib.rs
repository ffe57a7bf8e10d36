//! The syntax of Diorama: from text to a tree, and back to formatted text.
//!
//! [`parse`] works in four passes:
//!
//! 1. [`lexer`] cuts the text into tokens.
//! 2. `layout` joins continued lines, finds where items end and makes the brackets match, while
//!    `spelling` repairs tokens from other languages. The result is the `normalized` text.
//! 3. `parser` runs pest over that. The grammar, `grammar/diorama.pest`, matches all normalized
//!    text, and puts an *error node* where something is absent or left over.
//! 4. `items`, `expressions`, `operators` and `literals` build the [`tree`]. `errors` picks the
//!    error nodes to report, `messages` words them, and `recovery` keeps the names that a broken
//!    item declares.
//!
//! [`walk`] visits a tree, and [`format()`] is the formatter.
//!
//! # Invariants
//!
//! - Every text gives a tree, so one run shows every error, and an editor has a tree while the user
//!   types. Each `Error` in the tree has been reported, and should cause no further message.
//! - Spans point into the text as it was written, whatever was repaired.
//! - The depth of a tree is bounded (see [`MAX_NESTING`]), so it is safe to walk it by recursion.
//! - Formatting keeps the meaning and the comments, or else refuses.
//!
//! # Example
//!
//! A forgotten value gives one error, and both items are still there:
//!
//! ```
//! use diorama_base::source::FileId;
//!
//! let (file, errors) = diorama_syntax::parse(FileId(0), "let rate = 2 *\nsink out");
//! assert_eq!(errors.len(), 1);
//! assert_eq!(errors[0].message, "expected a value after `*`");
//!
//! assert_eq!(file.items[0].name().unwrap().text, "rate");
//! assert_eq!(file.items[1].name().unwrap().text, "out");
//! ```

mod errors;
mod expressions;
mod format;
mod items;
mod layout;
pub mod lexer;
mod literals;
mod messages;
mod normalized;
mod operators;
mod parser;
mod recovery;
mod spelling;
#[cfg(test)]
mod tests;
pub mod tree;
pub mod walk;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{FileId, Span};

pub use self::format::format;
use self::layout::Content;
use self::lexer::Tokens;
use self::tree::{Expr, File, Item, ItemKind};

/// How deep brackets may nest.
pub const MAX_NESTING: usize = 256;
/// The most errors that are reported. A file with more is probably no model, and further messages
/// help nobody.
const MAX_ERRORS: usize = 100;

/// The tree of a model file, and every syntax error in it. There is a tree whatever the text.
pub fn parse(file: FileId, text: &str) -> (File, Vec<Diagnostic>) {
    let tokens = Tokens::new(file, text);
    let (sections, diagnostics) = parser::run(&tokens, Content::Items, |builder, pairs| {
        builder.items(pairs)
    });
    let items = match sections {
        Some(sections) => {
            let mut items = Vec::with_capacity(sections.iter().map(Vec::len).sum());
            items.extend(sections.into_iter().flatten());
            items
        }
        None => {
            let span = Span::new(file, 0..text.len());
            let declares = recovery::declared_names(&tokens, span);
            vec![Item {
                kind: ItemKind::Error { declares },
                doc: None,
                span,
            }]
        }
    };
    (File { items }, diagnostics)
}

/// The tree of one expression that stands alone, as in `--set speed=2m/s`, and its syntax errors.
pub fn parse_expression(file: FileId, text: &str) -> (Expr, Vec<Diagnostic>) {
    let tokens = Tokens::new(file, text);
    let (sections, diagnostics) =
        parser::run(&tokens, Content::Expression, |builder, mut pairs| {
            builder.value(&mut pairs)
        });
    let value = sections.and_then(|mut sections| sections.pop());
    let value = value.unwrap_or(Expr::error(Span::new(file, 0..text.len())));
    (value, diagnostics)
}
