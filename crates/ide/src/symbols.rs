//! Symbols: what each name in a model stands for, and its role.

use std::collections::BTreeMap;

use diorama_base::source::Span;
use diorama_compiler::catalog::run::{CASES, VARY};
use diorama_compiler::catalog::{Builtin, Constant, Event, FieldSpec, Kind, Live, ResultSpec};
use diorama_compiler::eval::resolve::{DeclarationId, Meaning, ScopeId, Space, Target};
use diorama_syntax::lexer::{self, Tokens};
use diorama_syntax::tree::{self, Expr, ExprKind, Item, ItemKind, Name};
use diorama_syntax::walk::{Node, walk};

use super::analysis::{Analysis, touches};
use super::members::{Owner, attributes, placement};

/// What a name stands for.
#[derive(Clone, Copy)]
pub enum Symbol<'a> {
    /// Something that the model or the standard library declares.
    Declared(DeclarationId),
    Kind(Kind),
    Builtin(Builtin),
    Constant(Constant),
    /// A field of a built-in kind.
    Field(&'static FieldSpec),
    Result(&'static ResultSpec),
    /// The live state of an element, which formulas read during the run.
    Live(Live),
    Event(Event),
    /// A property that every load has, by its name.
    Property(&'static str),
    /// A measure that every placed thing has: its name and its meaning.
    SceneMeasure(&'static str, &'static str),
    /// A member of `trip`: its name and its meaning.
    TripMember(&'static str, &'static str),
    /// An attribute of a load type: an entry of its `with`.
    Attribute(&'a tree::Field),
    /// An entry of a record.
    Entry(&'a tree::Field),
}

impl From<Target> for Symbol<'_> {
    fn from(target: Target) -> Self {
        match target {
            Target::Declared(id) => Symbol::Declared(id),
            Target::Constant(constant) => Symbol::Constant(constant),
            Target::Builtin(builtin) => Symbol::Builtin(builtin),
            Target::Kind(kind) => Symbol::Kind(kind),
        }
    }
}

/// What a range of text is, for its colour or its icon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Comment,
    Text,
    Number,
    Unit,
    Keyword,
    Operator,
    Kind,
    Type,
    Module,
    Function,
    Element,
    Constant,
    Variable,
    Parameter,
    Field,
    Result,
    Event,
}

/// The symbol at each known name in a model's files, in written order.
pub type SymbolTable<'a> = BTreeMap<Span, Symbol<'a>>;

impl<'a> Analysis<'a> {
    /// The symbol of every name: those that the compiler resolves, and those of fields, members and
    /// arguments.
    pub fn symbol_table(&self) -> SymbolTable<'a> {
        let mut table: SymbolTable = self
            .names
            .targets
            .iter()
            .map(|(&span, &target)| (self.without_parentheses(span), target.into()))
            .collect();
        for module in &self.modules.all {
            walk(&module.tree.items, &mut |node| {
                for (name, symbol) in self.unresolved_names(node) {
                    if let Some(symbol) = symbol {
                        table.entry(name.span).or_insert(symbol);
                    }
                }
                true
            });
        }
        table
    }

    /// The name at an offset, which may be just past its end.
    pub fn symbol_at(&self, table: &SymbolTable<'a>, offset: usize) -> Option<(Span, Symbol<'a>)> {
        let last = Span {
            file: self.file,
            start: offset as u32,
            end: u32::MAX,
        };
        let (&span, &symbol) = table.range(..=last).next_back()?;
        (span.file == self.file && touches(span, offset)).then_some((span, symbol))
    }

    /// The span of the name in an expression such as `(a)`, whose own span includes the
    /// parentheses.
    fn without_parentheses(&self, span: Span) -> Span {
        let text = self.sources.snippet(span);
        if !text.starts_with('(') {
            return span;
        }
        let name = Tokens::new(span.file, text)
            .list
            .into_iter()
            .find(|token| token.kind == lexer::Kind::Name);
        name.map_or(span, |name| Span {
            start: span.start + name.start,
            end: span.start + name.end,
            ..span
        })
    }

    /// The names in a node that the compiler's resolver leaves alone, each with its symbol if that
    /// is known: fields, members and named arguments.
    fn unresolved_names(&self, node: Node<'a>) -> Vec<(&'a Name, Option<Symbol<'a>>)> {
        let fields = |fields: &'a tree::Fields, owner: Option<Owner<'a>>| {
            let symbol = move |name: &Name| self.field(owner?, &name.text);
            fields
                .entries
                .iter()
                .map(move |field| (&field.name, symbol(&field.name)))
        };
        match node {
            Node::Item(Item {
                kind: ItemKind::Element(element),
                ..
            }) => {
                let own = attributes(element)
                    .iter()
                    .map(|field| (&field.name, Some(Symbol::Attribute(field))));
                let param = |name: &Name| {
                    self.names
                        .param_named(self.modules, &name.text)
                        .ok()
                        .map(Symbol::Declared)
                };
                let varied = self.varied_by(element).map(|name| (name, param(name)));
                fields(&element.fields, self.owner_of_element(element))
                    .chain(own)
                    .chain(varied)
                    .collect()
            }
            Node::Item(Item {
                kind: ItemKind::Route(route),
                ..
            }) => fields(&route.fields, Some(Owner::Element(Kind::Route))).collect(),
            Node::Item(Item {
                kind: ItemKind::Settings { name, fields: own },
                ..
            }) => {
                let kind = Kind::of_settings(&name.text);
                fields(own, kind.map(Owner::Element))
                    .chain([(name, kind.map(Symbol::Kind))])
                    .collect()
            }
            Node::Item(_) | Node::Statement(_) => Vec::new(),
            Node::Expr(Expr { kind, .. }) => match kind {
                ExprKind::Member { target, name } => {
                    let owner = self.owner(target);
                    let symbol = owner.and_then(|owner| self.member(owner, &name.text));
                    vec![(name, symbol)]
                }
                ExprKind::Call { callee, arguments } => {
                    let scope = self
                        .callee(callee)
                        .and_then(|function| self.scope_of(function));
                    let names = arguments
                        .iter()
                        .filter_map(|argument| argument.name.as_ref());
                    let symbol = |name: &Name| self.parameter(scope?, &name.text);
                    names.map(|name| (name, symbol(name))).collect()
                }
                ExprKind::Record(record) => record
                    .entries
                    .iter()
                    .map(|field| (&field.name, Some(Symbol::Entry(field))))
                    .collect(),
                _ => Vec::new(),
            },
        }
    }

    /// The names of params in an experiment's `vary` and `cases`.
    fn varied_by(&self, element: &'a tree::Element) -> impl Iterator<Item = &'a Name> {
        let is_experiment = matches!(
            self.owner_of_element(element),
            Some(Owner::Element(Kind::Experiment))
        );
        let fields = element.fields.entries.iter().filter(move |_| is_experiment);
        let records = fields.flat_map(|field| match &field.value.kind {
            _ if field.name.text == VARY.name => std::slice::from_ref(&field.value),
            _ if field.name.text != CASES.name => &[],
            ExprKind::List(cases) => cases.as_slice(),
            ExprKind::Comprehension { value, .. } => std::slice::from_ref(&**value),
            _ => &[],
        });
        records
            .flat_map(|record| Node::Expr(record).fields())
            .map(|entry| &entry.name)
    }

    /// The parameter with a name, of the function or template with this scope.
    fn parameter(&self, scope: ScopeId, name: &str) -> Option<Symbol<'a>> {
        self.names
            .own(scope, Space::Value, name)
            .map(Symbol::Declared)
            .filter(|&own| self.role(own) == Role::Parameter)
    }

    /// The fields that may stand between the braces of an element of this kind or template.
    pub fn fields(&self, owner: Owner) -> Vec<Symbol<'a>> {
        match owner {
            Owner::Element(kind) => kind.fields().map(Symbol::Field).collect(),
            Owner::Instance(scope) => self.parameters(scope).chain(placement()).collect(),
            _ => Vec::new(),
        }
    }

    pub fn field(&self, owner: Owner, name: &str) -> Option<Symbol<'a>> {
        self.fields(owner)
            .into_iter()
            .find(|&field| self.name(field) == name)
    }

    /// The parameters of the function or template with this scope.
    pub fn parameters(&self, scope: ScopeId) -> impl Iterator<Item = Symbol<'a>> {
        self.declared_in(scope)
            .take_while(|&symbol| self.role(symbol) == Role::Parameter)
    }

    pub fn name(&self, symbol: Symbol<'a>) -> &'a str {
        match symbol {
            Symbol::Declared(id) => &self.names.declaration(id).name.text,
            Symbol::Kind(kind) => kind.name(),
            Symbol::Builtin(builtin) => builtin.name(),
            Symbol::Constant(constant) => constant.name(),
            Symbol::Field(field) => field.name,
            Symbol::Result(spec) => spec.name,
            Symbol::Live(live) => live.name(),
            Symbol::Event(event) => event.name(),
            Symbol::Property(name)
            | Symbol::SceneMeasure(name, _)
            | Symbol::TripMember(name, _) => name,
            Symbol::Attribute(field) | Symbol::Entry(field) => &field.name.text,
        }
    }

    /// The span of the name that declares a symbol, unless it is built in.
    pub fn declaration_span(&self, symbol: Symbol) -> Option<Span> {
        match symbol {
            Symbol::Declared(id) => Some(self.names.declaration(id).name.span),
            Symbol::Attribute(field) | Symbol::Entry(field) => Some(field.name.span),
            _ => None,
        }
    }

    pub fn role(&self, symbol: Symbol) -> Role {
        match symbol {
            Symbol::Declared(id) => {
                match (&self.names.declaration(id).meaning, self.site(id).item) {
                    (Meaning::Local, _) => Role::Parameter,
                    (Meaning::Module(_), _) => Role::Module,
                    (_, Some(item)) => self.role_of_item(item),
                    (_, None) => Role::Variable,
                }
            }
            Symbol::Kind(_) => Role::Kind,
            Symbol::Builtin(_) => Role::Function,
            Symbol::Constant(Constant::PlainLoad) => Role::Type,
            Symbol::Constant(_) => Role::Constant,
            Symbol::Field(_) | Symbol::Property(_) | Symbol::Attribute(_) | Symbol::Entry(_) => {
                Role::Field
            }
            Symbol::Result(_)
            | Symbol::Live(_)
            | Symbol::SceneMeasure(..)
            | Symbol::TripMember(..) => Role::Result,
            Symbol::Event(_) => Role::Event,
        }
    }

    /// The role of the name that an item declares.
    pub fn role_of_item(&self, item: &Item) -> Role {
        match &item.kind {
            ItemKind::Function(_) => Role::Function,
            ItemKind::Template(_) => Role::Kind,
            ItemKind::Element(element)
                if matches!(
                    self.owner_of_element(element),
                    Some(Owner::Element(Kind::Load))
                ) =>
            {
                Role::Type
            }
            ItemKind::Element(_) | ItemKind::Settings { .. } => Role::Element,
            ItemKind::Var { .. } => Role::Variable,
            ItemKind::Report(_) => Role::Result,
            ItemKind::Use(_) => Role::Module,
            _ => Role::Constant,
        }
    }
}
