//! Error recovery: what can still be told, from its tokens, about text that did not parse.

use diorama_base::source::Span;

use super::lexer::{Bracket, Kind, Tokens};
use super::spelling::native_symbol;
use super::tree::Name;

/// The indices of the tokens that a span touches.
fn token_indices(tokens: &Tokens, span: Span) -> impl Iterator<Item = usize> {
    tokens.index_at(span.start)..tokens.list.partition_point(|token| token.start < span.end)
}

/// The names that the text seems to declare, so that their uses are not reported as well.
pub fn declared_names(tokens: &Tokens, span: Span) -> Vec<Name> {
    let declares = |&index: &usize| {
        let before = index.wrapping_sub(1);
        let starts_line = tokens.list[index].starts_line;
        let is_declarer = match tokens.kind(before) {
            Kind::Name => true,
            Kind::Keyword => matches!(
                tokens.text(before),
                "let" | "param" | "var" | "fn" | "template" | "report"
            ),
            _ => false,
        };
        let follows_declarer = !starts_line
            && is_declarer
            && (tokens.span(before).start >= span.start || tokens.text(index + 1) == "{");
        let next = tokens.kind_ahead(index, 1);
        match tokens.kind(index) {
            Kind::Name if follows_declarer => {
                next != Kind::Colon || tokens.kind(before) == Kind::Keyword
            }
            Kind::Name => {
                next == Kind::Equals && tokens.kind(before) != Kind::Colon
                    || starts_line && matches!(next, Kind::Colon | Kind::Open(Bracket::Curly))
            }
            Kind::Text => follows_declarer,
            _ => false,
        }
    };
    let name = |index| Name {
        text: tokens.text(index).trim_matches('"').to_owned(),
        span: tokens.span(index),
    };
    token_indices(tokens, span)
        .filter(declares)
        .map(name)
        .collect()
}

/// Whether the text has an arrow, and so may have been a route. `=>` does not count, since it may
/// mean `>=`.
pub fn has_arrow(tokens: &Tokens, span: Span) -> bool {
    token_indices(tokens, span)
        .any(|index| tokens.text(index) != "=>" && native_symbol(tokens.text(index)) == "->")
}
