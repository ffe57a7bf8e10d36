//! What can follow a `.`, told from declarations alone. So it works in broken text and in what is never evaluated.

use diorama_compiler::catalog::{
    self, Builtin, Constant, Event, Kind, Live, ResultSpec, Shape, element, load, scene,
};
use diorama_compiler::eval::resolve::{DeclarationId, Meaning, ScopeId, Space, Target};
use diorama_syntax::tree::{Element, Expr, ExprKind, Field, Item, ItemKind};

use super::analysis::Analysis;
use super::context::Step;
use super::index::Symbol;

/// How many names and members are followed, which also ends a circle of definitions.
const FUEL: usize = 48;

/// Something that has members. A list counts as one of the things in it.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Element(Kind),
    /// By the scope of its template.
    Instance(ScopeId),
    Module(ScopeId),
    Total,
    Results(&'static [ResultSpec]),
    ByType(&'static [ResultSpec]),
    ByKey(&'static [ResultSpec]),
    Record(&'a [Field]),
    Load,
}

impl<'a> Analysis<'a> {
    pub fn owner(&self, expr: &'a Expr) -> Option<Owner<'a>> {
        self.follow(expr, &mut { FUEL })
    }

    pub fn owner_behind(&self, symbol: Symbol<'a>) -> Option<Owner<'a>> {
        self.follow_symbol(symbol, &mut { FUEL })
    }

    fn follow(&self, expr: &'a Expr, fuel: &mut usize) -> Option<Owner<'a>> {
        *fuel = fuel.checked_sub(1)?;
        match &expr.kind {
            ExprKind::Name(_) => {
                self.follow_symbol((*self.names.targets.get(&expr.span)?).into(), fuel)
            }
            ExprKind::Member { target, name } => {
                self.step(self.follow(target, fuel)?, Step::Name(&name.text), fuel)
            }
            ExprKind::Index { target, .. } => {
                self.step(self.follow(target, fuel)?, Step::Index, fuel)
            }
            ExprKind::List(members) => self.follow(members.first()?, fuel),
            ExprKind::Comprehension { value, .. } => self.follow(value, fuel),
            ExprKind::If(branches) => self.follow(&branches.cases.first()?.1, fuel),
            ExprKind::Record(fields) => Some(Owner::Record(&fields.entries)),
            ExprKind::Call { callee, .. } => {
                self.follow(self.origin(self.callee(callee)?).value?, fuel)
            }
            _ => None,
        }
    }

    fn follow_symbol(&self, symbol: Symbol<'a>, fuel: &mut usize) -> Option<Owner<'a>> {
        match symbol {
            Symbol::Declared(id) => {
                match (&self.names.declaration(id).meaning, self.origin(id).item) {
                    (Meaning::Module(module), _) => {
                        Some(Owner::Module(self.names.module_scopes[module.0]))
                    }
                    (
                        _,
                        Some(Item {
                            kind: ItemKind::Element(element),
                            ..
                        }),
                    ) => self.made_by(element),
                    _ => self.follow(self.origin(id).value?, fuel),
                }
            }
            Symbol::Constant(Constant::Total) => Some(Owner::Total),
            Symbol::Constant(Constant::Load) | Symbol::Property("contents") => Some(Owner::Load),
            Symbol::Constant(Constant::PlainLoad) => Some(Owner::Element(Kind::Load)),
            Symbol::Constant(other) => Kind::of_settings(other.name()).map(Owner::Element),
            Symbol::Entry(field) | Symbol::Attribute(field) => self.follow(&field.value, fuel),
            Symbol::Result(outcome) => match outcome.shape {
                Shape::Value(_) | Shape::ByElement(_) => None,
                Shape::Group(inner) | Shape::Each(inner) => Some(Owner::Results(inner)),
                Shape::ByType(inner) => Some(Owner::ByType(inner)),
                Shape::ByKey(inner) => Some(Owner::ByKey(inner)),
            },
            _ => None,
        }
    }

    /// What a name, perhaps inside modules, stands for in a scope.
    pub fn named(&self, scope: ScopeId, space: Space, path: &[Step]) -> Option<Symbol<'a>> {
        let (&Step::Name(name), modules) = path.split_last()? else {
            return None;
        };
        if !modules.is_empty() {
            let Owner::Module(module) = self.owner_named(scope, modules)? else {
                return None;
            };
            return self.names.find(module, space, name).map(Symbol::Declared);
        }
        self.names
            .find(scope, space, name)
            .map(Symbol::Declared)
            .or_else(|| match space {
                Space::Value | Space::Report => Constant::from_name(name).map(Symbol::Constant),
                Space::Function => Builtin::from_name(name).map(Symbol::Builtin),
                Space::Kind => Kind::from_name(name).map(Symbol::Kind),
            })
    }

    pub fn owner_named(&self, scope: ScopeId, path: &[Step]) -> Option<Owner<'a>> {
        let (first, rest) = path.split_at_checked(1)?;
        self.along(
            self.owner_behind(self.named(scope, Space::Value, first)?)?,
            rest,
        )
    }

    pub fn along(&self, owner: Owner<'a>, steps: &[Step]) -> Option<Owner<'a>> {
        steps
            .iter()
            .try_fold(owner, |owner, step| self.step(owner, *step, &mut { FUEL }))
    }

    fn step(&self, owner: Owner<'a>, step: Step, fuel: &mut usize) -> Option<Owner<'a>> {
        match (owner, step) {
            (Owner::ByType(inner) | Owner::ByKey(inner), _) => Some(Owner::Results(inner)),
            (_, Step::Index) => Some(owner),
            (_, Step::Name(name)) => self.follow_symbol(self.member(owner, name)?, fuel),
        }
    }

    pub fn made_by(&self, element: &Element) -> Option<Owner<'a>> {
        match *self.names.targets.get(&element.kind.span)? {
            Target::Kind(kind) => Some(Owner::Element(kind)),
            Target::Declared(id) => self.inside(id).map(Owner::Instance),
            _ => None,
        }
    }

    /// The scope of a function or a template.
    pub fn inside(&self, id: DeclarationId) -> Option<ScopeId> {
        self.names
            .opened
            .get(&self.names.declaration(id).name.span)
            .copied()
    }

    /// The function of the model's own that is called.
    pub fn callee(&self, callee: &Expr) -> Option<DeclarationId> {
        self.names
            .declared_at(if let ExprKind::Member { name, .. } = &callee.kind {
                name.span
            } else {
                callee.span
            })
    }

    pub fn member(&self, owner: Owner<'a>, name: &str) -> Option<Symbol<'a>> {
        let declared = match owner {
            Owner::Module(scope) => {
                return self
                    .names
                    .find(scope, Space::Value, name)
                    .map(Symbol::Declared);
            }
            Owner::Instance(scope) => self.names.own(scope, Space::Value, name),
            _ => None,
        };
        declared.map(Symbol::Declared).or_else(|| {
            self.members(owner)
                .into_iter()
                .find(|&each| self.name(each) == name)
        })
    }

    pub fn members(&self, owner: Owner<'a>) -> Vec<Symbol<'a>> {
        let results = |groups: &[&'static [ResultSpec]]| {
            groups
                .iter()
                .copied()
                .flatten()
                .map(Symbol::Result)
                .collect()
        };
        match owner {
            Owner::Element(kind) => {
                let mut members: Vec<_> = results(kind.results());
                let is_result = |name| {
                    kind.results()
                        .iter()
                        .copied()
                        .flatten()
                        .any(|result| result.name == name)
                };
                let live = Live::of(kind).filter(|live| !is_result(live.name()));
                members.extend(
                    live.map(Symbol::Live)
                        .chain(Event::of(kind).map(Symbol::Event)),
                );
                members.extend(kind.fields().map(Symbol::Field));
                members
                    .extend(scene::of_placed(kind).map(|(name, doc)| Symbol::OfPlaced(name, doc)));
                members
            }
            Owner::Instance(scope) => self.declared_in(scope).chain(placement()).collect(),
            Owner::Module(scope) => self
                .names
                .visible(scope)
                .flat_map(|scope| self.declared_in(scope))
                .collect(),
            Owner::Total => results(catalog::TOTAL),
            Owner::Results(outcomes) => results(&[outcomes]),
            Owner::ByType(_) => self
                .load_types
                .iter()
                .map(|&(id, _)| Symbol::Declared(id))
                .collect(),
            Owner::ByKey(_) => Vec::new(),
            Owner::Record(fields) => fields.iter().map(Symbol::Entry).collect(),
            Owner::Load => {
                let attributes = self
                    .load_types
                    .iter()
                    .flat_map(|(_, element)| attributes(element))
                    .map(Symbol::Attribute);
                attributes
                    .chain(load::PROPERTIES.iter().map(|name| Symbol::Property(name)))
                    .collect()
            }
        }
    }

    pub fn declared_in(&self, scope: ScopeId) -> impl Iterator<Item = Symbol<'a>> {
        self.names.scopes[scope.0]
            .declarations
            .iter()
            .copied()
            .map(Symbol::Declared)
    }
}

/// The fields that every template takes.
pub fn placement<'a>() -> impl Iterator<Item = Symbol<'a>> {
    element::PLACEMENT.iter().map(|field| Symbol::Field(field))
}

/// The entries of a load type's `with`.
pub fn attributes(element: &Element) -> &[Field] {
    let with = element
        .fields
        .entries
        .iter()
        .find(|field| field.name.text == load::WITH.name);
    if let Some(ExprKind::Record(record)) = with.map(|field| &field.value.kind) {
        &record.entries
    } else {
        &[]
    }
}
