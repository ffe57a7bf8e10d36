//! Hover: the documentation, dimension and value of the word at the cursor.

use std::ops::Range;

use diorama_base::source::Span;
use diorama_compiler as compiler;
use diorama_compiler::catalog::{ResultShape, load};
use diorama_compiler::eval::inspect::ObservedValue;
use diorama_compiler::eval::resolve::{DeclarationId, Meaning};
use diorama_ir as ir;
use diorama_syntax::lexer::{Kind, Tokens};
use diorama_syntax::tree::{Expr, ExprKind, ItemKind, Parameter};
use diorama_syntax::walk::Node;

use super::analysis::{Analysis, Cursor, analyze, touches};
use super::figures::figures;
use super::symbols::{Role, Symbol};
use crate::manual::{self, KEYWORDS, phrases};

/// The most characters of a declaration that are shown.
const MAX_HEADING_CHARS: usize = 100;
/// The most values that are shown for an expression in a loop or a template.
const MAX_VALUES: usize = 6;

/// The range of the word at the cursor, and the text about it in Markdown.
pub fn hover(at: Cursor) -> Option<(Range<usize>, String)> {
    analyze(at.files, at.path, |analysis| {
        let (span, mut paragraphs) = match analysis.symbol_at(&analysis.symbol_table(), at.offset) {
            Some((span, symbol)) => (span, about_symbol(analysis, at, span, symbol)),
            None => about_token(analysis, at)?,
        };
        paragraphs.retain(|part| !part.is_empty());
        (!paragraphs.is_empty()).then(|| (span.range(), paragraphs.join("\n\n")))
    })
}

/// The paragraphs about the symbol at `span`. The model is evaluated only if the symbol can have a
/// value or figures.
fn about_symbol(analysis: &Analysis, at: Cursor, span: Span, symbol: Symbol) -> Vec<String> {
    let (detail, doc) = analysis.summary(symbol);
    let given = analysis
        .nodes_at(at.offset)
        .into_iter()
        .flat_map(Node::fields)
        .find(|field| field.name.span == span);
    let mut observed: Vec<Span> = given
        .map(|field| field.value.span)
        .or(expression_ending(analysis, span))
        .into_iter()
        .collect();
    let mut paragraphs = match symbol {
        Symbol::Declared(id) => {
            let site = analysis.site(id);
            observed.extend(site.item.and(site.value).map(|value| value.span));
            vec![fenced(&analysis.heading(id)), doc]
        }
        Symbol::Attribute(field) | Symbol::Entry(field) => {
            let written = analysis
                .sources
                .snippet(field.name.span.to(field.value.span));
            vec![fenced(&shortened(written))]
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
        return paragraphs;
    }
    let observation = compiler::observe(at.files, at.path, &observed);
    match symbol {
        Symbol::Declared(id) if matches!(analysis.role(symbol), Role::Element | Role::Type) => {
            let is_declared =
                |element: &ir::Element| analysis.names.declared_at(element.span) == Some(id);
            if let Some(model) = observation.sound_model() {
                paragraphs.extend(figures(model, is_declared));
            }
        }
        _ => paragraphs.insert(1, describe_values(&observation.observed_values, &observed)),
    }
    paragraphs
}

/// The span of, and the paragraphs about, what is no symbol: a keyword, a unit, or a member that
/// only its value can tell about.
fn about_token(analysis: &Analysis, at: Cursor) -> Option<(Span, Vec<String>)> {
    let tokens = Tokens::new(analysis.file, analysis.text());
    let token = tokens.index_at(at.offset as u32);
    let span = Some(tokens.span(token)).filter(|&span| touches(span, at.offset))?;
    if tokens.kind(token) == Kind::Keyword {
        let keyword = KEYWORDS
            .iter()
            .find(|keyword| keyword.word == tokens.text(token))?;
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
    if tokens.kind(token) != Kind::Name {
        return None;
    }
    let observed = [expression_ending(analysis, span)?];
    let observation = compiler::observe(at.files, at.path, &observed);
    Some((
        span,
        vec![describe_values(&observation.observed_values, &observed)],
    ))
}

/// The name or path whose last word is at `span`.
fn expression_ending(analysis: &Analysis, span: Span) -> Option<Span> {
    analysis
        .nodes_at(span.start as usize + 1)
        .into_iter()
        .rev()
        .find_map(|node| {
            let Node::Expr(expr) = node else { return None };
            match &expr.kind {
                ExprKind::Name(_) => Some(expr.span),
                ExprKind::Member { name, .. } if name.span == span => Some(expr.span),
                _ => None,
            }
        })
}

/// The values of the first of the `observed` expressions that was evaluated. One in a loop or a
/// template has several.
fn describe_values(observed_values: &[ObservedValue], observed: &[Span]) -> String {
    let Some(first) = observed.iter().find_map(|&span| {
        observed_values
            .iter()
            .find(|observed_value| observed_value.span == span)
    }) else {
        return String::new();
    };
    let own = observed_values
        .iter()
        .filter(|observed_value| observed_value.span == first.span);
    let mut shown: Vec<String> = own
        .filter_map(|observed_value| {
            Some(format!(
                "`{}`",
                observed_value.value.as_ref()?.replace('`', "'")
            ))
        })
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

/// The code as a Markdown code block.
fn fenced(code: &str) -> String {
    format!("```diorama\n{code}\n```")
}

/// The first line of some code, cut to [`MAX_HEADING_CHARS`], with `…` if anything is left out.
fn shortened(code: &str) -> String {
    let line: String = code
        .lines()
        .next()
        .unwrap_or_default()
        .chars()
        .take(MAX_HEADING_CHARS)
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
            Symbol::Declared(id) => match self.site(id).item {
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
            Symbol::Result(spec) => match spec.shape {
                ResultShape::Value(measure) => {
                    (phrases::measure(measure).replace('`', ""), spec.doc)
                }
                _ => (phrases::path(spec), spec.doc),
            },
            Symbol::Live(live) => ("live state".to_owned(), live.doc()),
            Symbol::Event(event) => ("an event".to_owned(), event.doc()),
            Symbol::SceneMeasure(_, doc) => ("in the world".to_owned(), doc),
            Symbol::TripMember(_, doc) => ("of the job at hand".to_owned(), doc),
            Symbol::Property(name) => ("of every load".to_owned(), load::meaning(name)),
            Symbol::Attribute(_) => ("an attribute".to_owned(), ""),
            Symbol::Entry(_) => (String::new(), ""),
        };
        (detail, doc.to_owned())
    }

    /// The start of a declaration, as it is written.
    fn heading(&self, id: DeclarationId) -> String {
        match self.site(id).item {
            Some(item) if let ItemKind::Template(template) = &item.kind => {
                let parameters: Vec<_> = template
                    .parameters
                    .iter()
                    .map(|parameter| self.written(parameter))
                    .collect();
                format!("template {}({})", template.name.text, parameters.join(", "))
            }
            Some(item) => shortened(self.sources.snippet(item.span)),
            None => self.names.declaration(id).name.text.clone(),
        }
    }

    /// The names of a function's parameters, and each as it is written. It is `None` unless the
    /// declaration is a function.
    pub fn written_parameters(&self, id: DeclarationId) -> Option<(Vec<&'a str>, Vec<String>)> {
        let Meaning::Function(function) = self.names.declaration(id).meaning else {
            return None;
        };
        Some(
            function
                .parameters
                .iter()
                .map(|parameter| (parameter.name.text.as_str(), self.written(parameter)))
                .unzip(),
        )
    }

    fn written(&self, parameter: &Parameter) -> String {
        shortened(self.sources.snippet(parameter.span()))
    }
}
