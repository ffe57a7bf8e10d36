//! A model's trees and names, without any values.

use std::collections::HashMap;
use std::path::Path;

use diorama_base::source::{FileId, Files, Sources, Span};
use diorama_compiler::catalog::Kind;
use diorama_compiler::eval::diagnostics::DiagnosticSink;
use diorama_compiler::eval::modules::Modules;
use diorama_compiler::eval::resolve::{DeclarationId, Resolution, ScopeId, Target, resolve};
use diorama_syntax::tree::{
    Branches, Clause, Element, Expr, ExprKind, Item, ItemKind, Name, Statement, StatementKind,
};
use diorama_syntax::walk::{Node, walk};

/// A place in a file, in bytes.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub files: &'a dyn Files,
    pub path: &'a Path,
    pub offset: usize,
}

pub struct Analysis<'a> {
    pub sources: &'a Sources,
    pub modules: &'a Modules,
    pub names: Resolution<'a>,
    /// The file that was asked about, and its items.
    pub file: FileId,
    pub items: &'a [Item],
    pub load_types: Vec<(DeclarationId, &'a Element)>,
    origins: HashMap<DeclarationId, Origin<'a>>,
}

/// What stands behind a declared name.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    /// The item that declares it, unless it is a parameter or a local.
    pub item: Option<&'a Item>,
    /// Its value or default, or the sequence that it runs through.
    pub value: Option<&'a Expr>,
}

/// `None` if the file cannot be read.
pub fn analyze<T>(
    files: &dyn Files,
    path: &Path,
    work: impl FnOnce(&Analysis) -> Option<T>,
) -> Option<T> {
    let mut sources = Sources::default();
    let mut mistakes = DiagnosticSink::default();
    let modules = Modules::load(files, path, &mut sources, &mut mistakes)?;
    let names = resolve(&modules, &mut mistakes);
    let mut origins = HashMap::new();
    let mut load_types = Vec::new();
    for module in &modules.all {
        walk(&module.tree.items, &mut |node| {
            for (name, origin) in declared_by(node) {
                names
                    .declared_at(name.span)
                    .map(|id| origins.entry(id).or_insert(origin));
            }
            let is_load = |element: &&Element| {
                names.targets.get(&element.kind.span) == Some(&Target::Kind(Kind::Load))
            };
            load_types.extend(
                node.element()
                    .filter(is_load)
                    .and_then(|load| Some((names.declared_at(load.name.span)?, load))),
            );
            true
        });
    }
    let main = modules.all.last()?;
    work(&Analysis {
        sources: &sources,
        modules: &modules,
        names,
        file: main.file,
        items: &main.tree.items,
        load_types,
        origins,
    })
}

fn declared_by(node: Node<'_>) -> Vec<(&Name, Origin<'_>)> {
    let local = |name, value| (name, Origin { item: None, value });
    match node {
        Node::Item(item) => {
            let (value, parameters) = match &item.kind {
                ItemKind::For {
                    variable, sequence, ..
                } => return vec![local(variable, Some(sequence))],
                ItemKind::Let(binding) | ItemKind::Param(binding) | ItemKind::Report(binding) => {
                    (Some(&binding.value), &[][..])
                }
                ItemKind::Var { value, .. } => (Some(value), &[][..]),
                ItemKind::Function(function) => (Some(&function.body), &function.parameters[..]),
                ItemKind::Template(template) => (None, &template.parameters[..]),
                _ => (None, &[][..]),
            };
            let own = item.name().map(|name| {
                (
                    name,
                    Origin {
                        item: Some(item),
                        value,
                    },
                )
            });
            parameters
                .iter()
                .map(|each| local(&each.name, each.default.as_ref()))
                .chain(own)
                .collect()
        }
        Node::Statement(Statement {
            kind: StatementKind::Let(binding),
            ..
        }) => {
            vec![local(&binding.name, Some(&binding.value))]
        }
        Node::Expr(Expr {
            kind: ExprKind::Comprehension { clauses, .. },
            ..
        }) => {
            let variables = clauses.iter().filter_map(|clause| match clause {
                Clause::For { variable, sequence } => Some(local(variable, Some(sequence))),
                Clause::If(_) => None,
            });
            variables.collect()
        }
        _ => Vec::new(),
    }
}

pub fn touches(span: Span, offset: usize) -> bool {
    (span.start as usize..=span.end as usize).contains(&offset)
}

impl<'a> Analysis<'a> {
    pub fn text(&self) -> &'a str {
        self.sources.text(self.file)
    }

    pub fn origin(&self, id: DeclarationId) -> Origin<'a> {
        self.origins.get(&id).copied().unwrap_or_default()
    }

    pub fn is_library(&self, file: FileId) -> bool {
        self.modules
            .all
            .iter()
            .any(|module| module.file == file && module.is_library)
    }

    /// The nodes around an offset, the outermost first.
    pub fn nodes_at(&self, offset: usize) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        walk(self.items, &mut |node| {
            nodes.extend(touches(node.span(), offset).then_some(node));
            touches(node.span(), offset)
        });
        nodes
    }

    pub fn scope_at(&self, offset: usize) -> ScopeId {
        let openers = self
            .nodes_at(offset)
            .into_iter()
            .rev()
            .filter_map(|node| opener(node, offset));
        let mut scopes = openers.filter_map(|span| self.names.opened.get(&span).copied());
        scopes
            .next()
            .unwrap_or(self.names.module_scopes[self.modules.main().0])
    }
}

/// The key in [`Resolution::opened`] of the scope that a node has opened at an offset inside it.
fn opener(node: Node, offset: usize) -> Option<Span> {
    let is_past = |span: Span| offset > span.end as usize;
    let last_let = |body: &[Statement]| {
        body.iter()
            .rev()
            .filter(|statement| is_past(statement.span))
            .find_map(|statement| match &statement.kind {
                StatementKind::Let(binding) => Some(binding.name.span),
                _ => None,
            })
    };
    match node {
        Node::Item(item) => match &item.kind {
            ItemKind::Function(_) | ItemKind::Template(_) => item.name().map(|name| name.span),
            ItemKind::For {
                variable, sequence, ..
            } => is_past(sequence.span).then_some(variable.span),
            ItemKind::If(branches) => {
                let (condition, _) = branch_at(branches, offset, |item| item.span)?;
                Some(condition.map_or(item.span, |condition| condition.span))
            }
            ItemKind::On { body, .. } => last_let(body),
            _ => None,
        },
        Node::Statement(Statement {
            kind: StatementKind::If(branches),
            ..
        }) => last_let(branch_at(branches, offset, |statement| statement.span)?.1),
        Node::Expr(Expr {
            kind: ExprKind::Comprehension { value, clauses },
            ..
        }) => clauses.iter().rev().find_map(|clause| match clause {
            Clause::For { variable, sequence }
                if is_past(sequence.span) || touches(value.span, offset) =>
            {
                Some(variable.span)
            }
            _ => None,
        }),
        _ => None,
    }
}

/// The branch with a part at an offset, and its condition unless it is the `else`.
fn branch_at<Part>(
    branches: &Branches<Vec<Part>>,
    offset: usize,
    span: impl Fn(&Part) -> Span,
) -> Option<(Option<&Expr>, &[Part])> {
    let cases = branches
        .cases
        .iter()
        .map(|(condition, body)| (Some(condition), &body[..]));
    let mut all = cases.chain(branches.otherwise.iter().map(|body| (None, &body[..])));
    all.find(|(_, body)| body.iter().any(|part| touches(span(part), offset)))
}
