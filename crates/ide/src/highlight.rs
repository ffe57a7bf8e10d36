//! Syntax highlighting: the role of each range of a file, in written order. No range spans lines.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use diorama_base::source::{FileId, Files, Span};
use diorama_base::units::Unit;
use diorama_syntax::lexer::{Kind, Tokens};
use diorama_syntax::walk::unit_spans;

use super::analysis::analyze;
use super::symbols::Role;

/// Semantic highlighting, by what the names stand for.
pub fn highlight(files: &dyn Files, path: &Path) -> Vec<(Range<usize>, Role)> {
    let roles = analyze(files, path, |analysis| {
        let mut roles: BTreeMap<Span, Role> =
            lexical_roles(&Tokens::new(analysis.file, analysis.text())).collect();
        let own = analysis
            .symbol_table()
            .into_iter()
            .filter(|(span, _)| span.file == analysis.file);
        roles.extend(own.map(|(span, symbol)| (span, analysis.role(symbol))));
        for unit in unit_spans(analysis.items) {
            // A unit is one range, in place of the tokens that it is made of.
            let start = Span {
                end: unit.start,
                ..unit
            };
            let end = Span {
                start: unit.end,
                ..unit
            };
            let parts: Vec<Span> = roles.range(start..end).map(|(&span, _)| span).collect();
            for part in parts {
                roles.remove(&part);
            }
            roles.insert(unit, Role::Unit);
        }
        Some(roles)
    });
    roles
        .unwrap_or_default()
        .into_iter()
        .map(|(span, role)| (span.range(), role))
        .collect()
}

/// Highlighting by the tokens alone, which is quick enough for every key that is pressed.
pub fn highlight_tokens(text: &str) -> Vec<(Range<usize>, Role)> {
    let tokens = Tokens::new(FileId(0), text);
    let mut roles: BTreeMap<Span, Role> = lexical_roles(&tokens).collect();
    for index in (0..tokens.list.len()).filter(|&index| tokens.kind(index) == Kind::Name) {
        let role = match tokens.kind_ahead(index, 1) {
            Kind::Colon => Role::Field,
            _ if tokens.text(index + 1) == "(" => Role::Function,
            _ if Unit::is_name(tokens.text(index))
                && super::context::takes_unit(&tokens, index) =>
            {
                Role::Unit
            }
            Kind::Name => Role::Kind,
            _ => continue,
        };
        roles.insert(tokens.span(index), role);
    }
    roles
        .into_iter()
        .map(|(span, role)| (span.range(), role))
        .collect()
}

/// The roles that the kind of a token settles: of all but names and punctuation.
fn lexical_roles(tokens: &Tokens) -> impl Iterator<Item = (Span, Role)> {
    let role = |index| match tokens.kind(index) {
        Kind::Keyword => Some(Role::Keyword),
        Kind::Number => Some(Role::Number),
        Kind::Text | Kind::UnclosedText => Some(Role::Text),
        Kind::UnitSign => Some(Role::Unit),
        Kind::Arrow | Kind::Operator => Some(Role::Operator),
        _ => None,
    };
    let code =
        (0..tokens.list.len()).filter_map(move |index| Some((tokens.span(index), role(index)?)));
    code.chain(tokens.comments.iter().map(|&span| (span, Role::Comment)))
}
