//! The members that can follow a `.`, inferred from declarations alone. So it works in broken text,
//! and in code that is never evaluated.

use diorama_compiler::catalog::{
    self, Builtin, Constant, Event, Kind, Live, ResultShape, ResultSpec, element, load, scene,
    vehicle,
};
use diorama_compiler::eval::resolve::{DeclarationId, Meaning, ScopeId, Space, Target};
use diorama_syntax::tree::{Element, Expr, ExprKind, Field, ItemKind};

use super::analysis::Analysis;
use super::context::PathSegment;
use super::symbols::Symbol;

/// The fuel of an inference: how many expressions it follows. That also ends a circle of
/// definitions.
const MAX_STEPS: usize = 48;

/// Something that has members: a rough type. A list counts as one of the things in it.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// An element of a built-in kind.
    Element(Kind),
    /// An instance of the template with this scope.
    Instance(ScopeId),
    Module(ScopeId),
    /// The results of the whole model.
    Total,
    /// A group of results, such as `wait`.
    Results(&'static [ResultSpec]),
    /// Results for each load type.
    ByType(&'static [ResultSpec]),
    /// Results for each key.
    ByKey(&'static [ResultSpec]),
    Record(&'a [Field]),
    /// A load, of any type.
    Load,
    /// The job that a fleet's `pick` ranks.
    Trip,
}

impl<'a> Analysis<'a> {
    /// What an expression is, as far as its members go.
    pub fn owner(&self, expr: &'a Expr) -> Option<Owner<'a>> {
        let mut fuel = MAX_STEPS;
        self.follow(expr, &mut fuel)
    }

    /// What a symbol's value is, as far as its members go.
    pub fn owner_of_symbol(&self, symbol: Symbol<'a>) -> Option<Owner<'a>> {
        let mut fuel = MAX_STEPS;
        self.follow_symbol(symbol, &mut fuel)
    }

    /// Infers an owner by following names to their definitions. Of a list or an `if`, it takes the
    /// first value.
    fn follow(&self, expr: &'a Expr, fuel: &mut usize) -> Option<Owner<'a>> {
        *fuel = fuel.checked_sub(1)?;
        match &expr.kind {
            ExprKind::Name(_) => {
                self.follow_symbol((*self.names.targets.get(&expr.span)?).into(), fuel)
            }
            ExprKind::Member { target, name } => self.step(
                self.follow(target, fuel)?,
                PathSegment::Name(&name.text),
                fuel,
            ),
            ExprKind::Index { target, .. } => {
                self.step(self.follow(target, fuel)?, PathSegment::Index, fuel)
            }
            ExprKind::List(members) => self.follow(members.first()?, fuel),
            ExprKind::Comprehension { value, .. } => self.follow(value, fuel),
            ExprKind::If(branches) => self.follow(&branches.cases.first()?.1, fuel),
            ExprKind::Record(fields) => Some(Owner::Record(&fields.entries)),
            ExprKind::Call { callee, .. } => {
                self.follow(self.site(self.callee(callee)?).value?, fuel)
            }
            _ => None,
        }
    }

    fn follow_symbol(&self, symbol: Symbol<'a>, fuel: &mut usize) -> Option<Owner<'a>> {
        match symbol {
            Symbol::Declared(id) => {
                if let Meaning::Module(module) = &self.names.declaration(id).meaning {
                    return Some(Owner::Module(self.names.module_scopes[module.0]));
                }
                let site = self.site(id);
                match site.item.map(|item| &item.kind) {
                    Some(ItemKind::Element(element)) => self.owner_of_element(element),
                    _ => self.follow(site.value?, fuel),
                }
            }
            Symbol::Constant(Constant::Total) => Some(Owner::Total),
            Symbol::Constant(Constant::Load) | Symbol::Property("contents") => Some(Owner::Load),
            Symbol::Constant(Constant::Trip) => Some(Owner::Trip),
            Symbol::Constant(Constant::PlainLoad) => Some(Owner::Element(Kind::Load)),
            Symbol::Constant(other) => Kind::of_settings(other.name()).map(Owner::Element),
            Symbol::Entry(field) | Symbol::Attribute(field) => self.follow(&field.value, fuel),
            Symbol::Result(spec) => match spec.shape {
                ResultShape::Value(_) | ResultShape::ByElement(_) => None,
                ResultShape::Group(inner) | ResultShape::Each(inner) => Some(Owner::Results(inner)),
                ResultShape::ByType(inner) => Some(Owner::ByType(inner)),
                ResultShape::ByKey(inner) => Some(Owner::ByKey(inner)),
            },
            _ => None,
        }
    }

    /// What a name, perhaps inside modules, stands for in a scope.
    pub fn resolve_path(
        &self,
        scope: ScopeId,
        space: Space,
        path: &[PathSegment],
    ) -> Option<Symbol<'a>> {
        let (&PathSegment::Name(name), modules) = path.split_last()? else {
            return None;
        };
        if !modules.is_empty() {
            let Owner::Module(module) = self.owner_of_path(scope, modules)? else {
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

    /// What a path leads to from a scope.
    pub fn owner_of_path(&self, scope: ScopeId, path: &[PathSegment]) -> Option<Owner<'a>> {
        let (first, rest) = path.split_at_checked(1)?;
        let symbol = self.resolve_path(scope, Space::Value, first)?;
        self.follow_path(self.owner_of_symbol(symbol)?, rest)
    }

    /// What some segments lead to from an owner.
    pub fn follow_path(&self, owner: Owner<'a>, segments: &[PathSegment]) -> Option<Owner<'a>> {
        segments.iter().try_fold(owner, |owner, segment| {
            let mut fuel = MAX_STEPS;
            self.step(owner, *segment, &mut fuel)
        })
    }

    /// What one segment leads to from an owner.
    fn step(&self, owner: Owner<'a>, step: PathSegment, fuel: &mut usize) -> Option<Owner<'a>> {
        match (owner, step) {
            (Owner::ByType(inner) | Owner::ByKey(inner), _) => Some(Owner::Results(inner)),
            (_, PathSegment::Index) => Some(owner),
            (_, PathSegment::Name(name)) => self.follow_symbol(self.member(owner, name)?, fuel),
        }
    }

    /// The kind or template that an element is declared with.
    pub fn owner_of_element(&self, element: &Element) -> Option<Owner<'a>> {
        match *self.names.targets.get(&element.kind.span)? {
            Target::Kind(kind) => Some(Owner::Element(kind)),
            Target::Declared(id) => self.scope_of(id).map(Owner::Instance),
            _ => None,
        }
    }

    /// The scope of a function or a template.
    pub fn scope_of(&self, id: DeclarationId) -> Option<ScopeId> {
        self.names
            .opened
            .get(&self.names.declaration(id).name.span)
            .copied()
    }

    /// The declaration that the callee of a call names, unless it is a built-in.
    pub fn callee(&self, callee: &Expr) -> Option<DeclarationId> {
        let span = match &callee.kind {
            ExprKind::Member { name, .. } => name.span,
            _ => callee.span,
        };
        self.names.declared_at(span)
    }

    /// The member with a name. What a template declares hides a field of the same name.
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

    /// All the members of an owner, in the order in which they are offered.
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
                members.extend(
                    scene::of_placed(kind).map(|(name, doc)| Symbol::SceneMeasure(name, doc)),
                );
                members
            }
            Owner::Instance(scope) => self.declared_in(scope).chain(placement()).collect(),
            Owner::Module(scope) => self
                .names
                .visible(scope)
                .flat_map(|scope| self.declared_in(scope))
                .collect(),
            Owner::Total => results(catalog::TOTAL),
            Owner::Results(specs) => results(&[specs]),
            Owner::ByType(_) => self
                .load_types
                .iter()
                .map(|&(id, _)| Symbol::Declared(id))
                .collect(),
            Owner::ByKey(_) => Vec::new(),
            Owner::Trip => vehicle::TRIP
                .map(|(name, doc)| Symbol::TripMember(name, doc))
                .into(),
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

    /// The symbols that a scope itself declares.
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
