//! What can still be told from text that did not parse.

use diorama_base::source::Span;

use super::lexer::{Bracket, Kind, Tokens};
use super::spelling::native_symbol;
use super::tree::Name;

fn indices(tokens: &Tokens, span: Span) -> impl Iterator<Item = usize> {
    tokens.index_at(span.start)..tokens.list.partition_point(|token| token.start < span.end)
}

/// The names that the text seems to declare, so that their uses are not reported as well.
pub fn declared_names(tokens: &Tokens, span: Span) -> Vec<Name> {
    let declares = |&index: &usize| {
        let before = index.wrapping_sub(1);
        let starts_line = tokens.list[index].starts_line;
        let follows_kind = !starts_line
            && (tokens.span(before).start >= span.start || tokens.text(index + 1) == "{")
            && match tokens.kind(before) {
                Kind::Name => true,
                Kind::Keyword => matches!(
                    tokens.text(before),
                    "let" | "param" | "var" | "fn" | "template" | "report"
                ),
                _ => false,
            };
        let next = tokens.kind_ahead(index, 1);
        match tokens.kind(index) {
            Kind::Name if follows_kind => {
                next != Kind::Colon || tokens.kind(before) == Kind::Keyword
            }
            Kind::Name => {
                next == Kind::Equals && tokens.kind(before) != Kind::Colon
                    || starts_line && matches!(next, Kind::Colon | Kind::Open(Bracket::Curly))
            }
            Kind::Text => follows_kind,
            _ => false,
        }
    };
    let name = |index| Name {
        text: tokens.text(index).trim_matches('"').to_owned(),
        span: tokens.span(index),
    };
    indices(tokens, span).filter(declares).map(name).collect()
}

pub fn has_arrow(tokens: &Tokens, span: Span) -> bool {
    indices(tokens, span)
        .any(|index| tokens.text(index) != "=>" && native_symbol(tokens.text(index)) == "->")
}
