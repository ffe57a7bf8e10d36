//! What there is to say about the word at a place: its doc, its dimension and its worked-out value.

use std::ops::Range;

use diorama_base::source::Span;
use diorama_compiler as lower;
use diorama_compiler::catalog::{Shape, load};
use diorama_compiler::eval::inspect::Sighting;
use diorama_compiler::eval::resolve::{DeclarationId, Meaning};
use diorama_ir as ir;
use diorama_syntax::lexer::{Kind, Tokens};
use diorama_syntax::tree::{Expr, ExprKind, ItemKind, Parameter};
use diorama_syntax::walk::Node;

use super::analysis::{Analysis, Cursor, analyze, touches};
use super::figures::figures;
use super::index::{Role, Symbol};
use crate::manual::{self, KEYWORDS, phrases};

/// A declaration is cut after so many characters.
const LONGEST_HEADING: usize = 100;
const MAX_VALUES: usize = 6;

/// The word, and the text about it in Markdown.
pub fn hover(at: Cursor) -> Option<(Range<usize>, String)> {
    analyze(at.files, at.path, |analysis| {
        let (span, mut parts) = match analysis.symbol_at(&analysis.index(), at.offset) {
            Some((span, symbol)) => (span, about_symbol(analysis, at, span, symbol)),
            None => about_token(analysis, at)?,
        };
        parts.retain(|part| !part.is_empty());
        (!parts.is_empty()).then(|| (span.range(), parts.join("\n\n")))
    })
}

fn about_symbol(analysis: &Analysis, at: Cursor, span: Span, symbol: Symbol) -> Vec<String> {
    let (detail, doc) = analysis.summary(symbol);
    let given = analysis
        .nodes_at(at.offset)
        .into_iter()
        .flat_map(Node::fields)
        .find(|field| field.name.span == span);
    let mut watched: Vec<Span> = given
        .map(|field| field.value.span)
        .or(expression_ending(analysis, span))
        .into_iter()
        .collect();
    let mut parts = match symbol {
        Symbol::Declared(id) => {
            let origin = analysis.origin(id);
            watched.extend(origin.item.and(origin.value).map(|value| value.span));
            vec![fenced(&analysis.heading(id)), doc]
        }
        Symbol::Attribute(field) | Symbol::Entry(field) => {
            vec![fenced(&shortened(
                analysis
                    .sources
                    .snippet(field.name.span.to(field.value.span)),
            ))]
        }
        Symbol::Kind(kind) => return vec![fenced(kind.name()), manual::kind(kind).markdown()],
        Symbol::Builtin(_) => vec![fenced(&detail), doc],
        Symbol::Constant(constant) => {
            return vec![
                fenced(constant.name()),
                manual::constant(constant).markdown(),
            ];
        }
        Symbol::Field(field) => vec![fenced(field.name), manual::field(field).markdown()],
        _ => return vec![fenced(&format!("{}: {detail}", analysis.name(symbol))), doc],
    };
    if matches!(
        analysis.role(symbol),
        Role::Function | Role::Kind | Role::Module
    ) {
        return parts;
    }
    let seen = lower::observe(at.files, at.path, &watched);
    match symbol {
        Symbol::Declared(id) if matches!(analysis.role(symbol), Role::Element | Role::Type) => {
            let is_declared =
                |element: &ir::Element| analysis.names.declared_at(element.span) == Some(id);
            parts.extend(
                seen.sound_model()
                    .into_iter()
                    .flat_map(|model| figures(model, is_declared)),
            );
        }
        _ => parts.insert(1, values(&seen.sightings, &watched)),
    }
    parts
}

/// A keyword, a quantity, or a member that only its value can tell about.
fn about_token(analysis: &Analysis, at: Cursor) -> Option<(Span, Vec<String>)> {
    let tokens = Tokens::new(analysis.file, analysis.text());
    let place = tokens.index_at(at.offset as u32);
    let span = Some(tokens.span(place)).filter(|&span| touches(span, at.offset))?;
    if tokens.kind(place) == Kind::Keyword {
        let keyword = KEYWORDS
            .iter()
            .find(|keyword| keyword.word == tokens.text(place))?;
        return Some((span, vec![manual::keyword(keyword).markdown()]));
    }
    let quantity = analysis
        .nodes_at(at.offset)
        .into_iter()
        .rev()
        .find_map(|node| match node {
            Node::Expr(Expr {
                kind: ExprKind::Quantity { unit, .. } | ExprKind::As { unit, .. },
                ..
            }) => Some(unit),
            _ => None,
        });
    if let Some(unit) = quantity.filter(|unit| touches(unit.span, at.offset)) {
        return Some((unit.span, vec![manual::unit(unit.unit.text())?.markdown()]));
    }
    let watched = [expression_ending(analysis, span).filter(|_| tokens.kind(place) == Kind::Name)?];
    Some((
        span,
        vec![values(
            &lower::observe(at.files, at.path, &watched).sightings,
            &watched,
        )],
    ))
}

/// The name or path whose last word is at `span`.
fn expression_ending(analysis: &Analysis, span: Span) -> Option<Span> {
    analysis
        .nodes_at(span.start as usize + 1)
        .into_iter()
        .rev()
        .find_map(|node| match node {
            Node::Expr(
                expr @ Expr {
                    kind: ExprKind::Name(_),
                    ..
                },
            ) => Some(expr.span),
            Node::Expr(
                expr @ Expr {
                    kind: ExprKind::Member { name, .. },
                    ..
                },
            ) if name.span == span => Some(expr.span),
            _ => None,
        })
}

/// The values of the first of the `watched` places that had any. One in a loop or a template has several.
fn values(sightings: &[Sighting], watched: &[Span]) -> String {
    let Some(first) = watched
        .iter()
        .find_map(|&span| sightings.iter().find(|seen| seen.span == span))
    else {
        return String::new();
    };
    let own = sightings.iter().filter(|seen| seen.span == first.span);
    let mut shown: Vec<String> = own
        .filter_map(|seen| Some(format!("`{}`", seen.value.as_ref()?.replace('`', "'"))))
        .collect();
    if shown.len() > MAX_VALUES {
        shown.splice(MAX_VALUES.., ["…".to_owned()]);
    }
    if shown.is_empty() {
        format!("It is {}.", first.about)
    } else {
        format!("= {}, {}", shown.join(", "), first.about)
    }
}

fn fenced(code: &str) -> String {
    format!("```diorama\n{code}\n```")
}

fn shortened(code: &str) -> String {
    let line: String = code
        .lines()
        .next()
        .unwrap_or_default()
        .chars()
        .take(LONGEST_HEADING)
        .collect();
    if line.len() < code.len() {
        line + " …"
    } else {
        line
    }
}

impl<'a> Analysis<'a> {
    /// A few words about a symbol, and its doc.
    pub fn summary(&self, symbol: Symbol) -> (String, String) {
        let (detail, doc) = match symbol {
            Symbol::Declared(id) => match self.origin(id).item {
                Some(item) => (
                    self.declarer(item).to_owned(),
                    item.doc.as_deref().unwrap_or_default(),
                ),
                None => (String::new(), ""),
            },
            Symbol::Kind(kind) => ("kind".to_owned(), kind.doc()),
            Symbol::Builtin(builtin) => (phrases::call(builtin), builtin.doc()),
            Symbol::Constant(constant) => (String::new(), constant.doc()),
            Symbol::Field(field) => (phrases::takes(field).replace('`', ""), field.doc),
            Symbol::Result(outcome) => match outcome.shape {
                Shape::Value(measure) => (phrases::measure(measure).replace('`', ""), outcome.doc),
                _ => (phrases::path(outcome), outcome.doc),
            },
            Symbol::Live(live) => ("live state".to_owned(), live.doc()),
            Symbol::Event(event) => ("an event".to_owned(), event.doc()),
            Symbol::OfPlaced(_, doc) => ("in the world".to_owned(), doc),
            Symbol::Property(name) => ("of every load".to_owned(), load::meaning(name)),
            Symbol::Attribute(_) => ("an attribute".to_owned(), ""),
            Symbol::Entry(_) => (String::new(), ""),
        };
        (detail, doc.to_owned())
    }

    /// The start of a declaration, as it is written.
    fn heading(&self, id: DeclarationId) -> String {
        match self.origin(id).item {
            Some(item) if let ItemKind::Template(template) = &item.kind => {
                let parameters: Vec<_> = template
                    .parameters
                    .iter()
                    .map(|one| self.written(one))
                    .collect();
                format!("template {}({})", template.name.text, parameters.join(", "))
            }
            Some(item) => shortened(self.sources.snippet(item.span)),
            None => self.names.declaration(id).name.text.clone(),
        }
    }

    /// As they are written, for a function of the model's own.
    pub fn written_parameters(&self, id: DeclarationId) -> Option<(Vec<&'a str>, Vec<String>)> {
        let Meaning::Function(function) = self.names.declaration(id).meaning else {
            return None;
        };
        Some(
            function
                .parameters
                .iter()
                .map(|one| (one.name.text.as_str(), self.written(one)))
                .unzip(),
        )
    }

    fn written(&self, parameter: &Parameter) -> String {
        shortened(self.sources.snippet(parameter.span()))
    }
}
