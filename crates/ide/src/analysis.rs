//! The syntax trees and resolved names of a model, without any values: what all features start
//! from.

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

/// A position in a file, with the files that the model can read.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub files: &'a dyn Files,
    pub path: &'a Path,
    /// The offset in the decoded text, in bytes.
    pub offset: usize,
}

/// A model that has been parsed and resolved, but not evaluated.
pub struct Analysis<'a> {
    pub sources: &'a Sources,
    pub modules: &'a Modules,
    pub names: Resolution<'a>,
    /// The file that was asked about.
    pub file: FileId,
    /// The items of that file.
    pub items: &'a [Item],
    /// Every `load` that the model declares.
    pub load_types: Vec<(DeclarationId, &'a Element)>,
    sites: HashMap<DeclarationId, DeclarationSite<'a>>,
}

/// The syntax that declares a name.
#[derive(Clone, Copy, Default)]
pub struct DeclarationSite<'a> {
    /// The item that declares it, unless it is a parameter or a local.
    pub item: Option<&'a Item>,
    /// Its value or default, or the sequence that it runs through.
    pub value: Option<&'a Expr>,
}

/// Parses and resolves the model at `path`, and calls `work` with the result, which borrows from
/// this call. It gives `None` if the file cannot be read.
pub fn analyze<T>(
    files: &dyn Files,
    path: &Path,
    work: impl FnOnce(&Analysis) -> Option<T>,
) -> Option<T> {
    let mut sources = Sources::default();
    let mut diagnostics = DiagnosticSink::default();
    let modules = Modules::load(files, path, &mut sources, &mut diagnostics)?;
    let names = resolve(&modules, &mut diagnostics);
    let mut sites = HashMap::new();
    let mut load_types = Vec::new();
    for module in &modules.all {
        walk(&module.tree.items, &mut |node| {
            for (name, site) in declared_by(node) {
                if let Some(id) = names.declared_at(name.span) {
                    sites.entry(id).or_insert(site);
                }
            }
            if let Some(element) = node.element()
                && names.targets.get(&element.kind.span) == Some(&Target::Kind(Kind::Load))
                && let Some(id) = names.declared_at(element.name.span)
            {
                load_types.push((id, element));
            }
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
        sites,
    })
}

/// The names that a node itself declares.
fn declared_by(node: Node<'_>) -> Vec<(&Name, DeclarationSite<'_>)> {
    let local = |name, value| (name, DeclarationSite { item: None, value });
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
            let site = DeclarationSite {
                item: Some(item),
                value,
            };
            let own = item.name().map(|name| (name, site));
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

/// Whether an offset is in a span or just past it, as a cursor is after typing a word.
pub fn touches(span: Span, offset: usize) -> bool {
    (span.start as usize..=span.end as usize).contains(&offset)
}

impl<'a> Analysis<'a> {
    /// The text of the file that was asked about.
    pub fn text(&self) -> &'a str {
        self.sources.text(self.file)
    }

    pub fn site(&self, id: DeclarationId) -> DeclarationSite<'a> {
        self.sites.get(&id).copied().unwrap_or_default()
    }

    /// Whether a file is a module of the standard library.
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
            let is_around = touches(node.span(), offset);
            if is_around {
                nodes.push(node);
            }
            is_around
        });
        nodes
    }

    /// The innermost scope at an offset.
    pub fn scope_at(&self, offset: usize) -> ScopeId {
        let keys = self
            .nodes_at(offset)
            .into_iter()
            .rev()
            .filter_map(|node| scope_key(node, offset));
        let mut scopes = keys.filter_map(|span| self.names.opened.get(&span).copied());
        scopes
            .next()
            .unwrap_or(self.names.module_scopes[self.modules.main().0])
    }
}

/// The key in [`Resolution::opened`] of the scope that a node has opened at an offset inside it.
fn scope_key(node: Node, offset: usize) -> Option<Span> {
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
