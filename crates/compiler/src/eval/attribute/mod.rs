//! Load types, and what a formula reads from a load.

mod of_source;

use std::collections::HashSet;
use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, AttributeId, Expr, LoadTypeId, LocalId, Property};
use diorama_syntax::tree::{ExprKind, Field, Item, ItemKind, Name};
use indexmap::IndexMap;
use unicode_ident::is_xid_continue;

use super::Evaluator;
use super::diagnostics::{ErrorReported, listed};
use super::expand::{EntityId, Role};
use super::force::{Task, ThunkId};
use super::frame::Frame;
use super::resolve::Space;
use super::types::Type;
use super::value::{Clock, Value};
use crate::catalog::{Kind, Kinds, Timing, load};

/// Which load types have which attributes.
#[derive(Default)]
pub struct Attributes {
    /// In the order in which they came into being.
    pub(super) load_types: Vec<EntityId>,
    /// For as many of those as have been looked at, their attributes in written order.
    own: IndexMap<EntityId, Vec<Attribute>>,
    /// The same two for sources.
    pub(super) sources: Vec<EntityId>,
    of_sources: IndexMap<EntityId, Vec<Attribute>>,
    /// For each name, the load types that have it, each with the place among its own. None has one that only sources set.
    owners: IndexMap<String, Vec<(EntityId, usize)>>,
    /// Every word of the model that stands before a `:`, once that has been asked.
    labels: Option<HashSet<String>>,
    plain: Option<EntityId>,
    /// How many namespaces have been searched for load types.
    pub(super) searched: usize,
    searched_for_sources: usize,
    cause: Option<LocalId>,
    /// Those that some rule or source assigns to.
    pub assigned: HashSet<AttributeId>,
}

#[derive(Clone)]
pub struct Attribute {
    pub id: AttributeId,
    pub span: Span,
    source: Source,
}

#[derive(Clone)]
enum Source {
    /// Written out in `with`, so that one may read another.
    Thunk(ThunkId),
    Value(Value),
}

impl Attributes {
    /// By id.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.owners.keys().map(String::as_str)
    }

    pub fn name(&self, id: AttributeId) -> &str {
        self.owners
            .get_index(id.index())
            .map_or("", |(name, _)| name)
    }
}

impl<'a> Evaluator<'a> {
    /// The built-in `Load`, which joins only the models that use it.
    pub fn plain_load(&mut self) -> Value {
        let id = self
            .attributes
            .plain
            .unwrap_or_else(|| self.unwritten(Role::Kind(Kind::Load), load::PLAIN));
        self.attributes.plain = Some(id);
        Value::known(
            Type::LoadType,
            ir::Value::LoadType(LoadTypeId(self.entity(id).number)),
        )
    }

    /// The load type that a name means in a table or a result: the one in scope, or the only one of that name. A
    /// message starts with `place`.
    pub fn load_type_named(
        &mut self,
        name: &Name,
        frame: &Rc<Frame>,
        place: &str,
    ) -> Result<Value, ErrorReported> {
        let declared = self
            .resolution
            .find(frame.scope(), Space::Value, &name.text);
        match declared
            .map(|id| self.declared_value(id, frame, name.span))
            .transpose()?
        {
            Some(value) if value.ty == Type::LoadType && value.as_known().is_some() => {
                return Ok(value);
            }
            Some(value) if value.ty == Type::Element(Kinds::default()) => {
                return Err(ErrorReported);
            }
            None if name.text == load::PLAIN => return Ok(self.plain_load()),
            _ => {}
        }
        self.demand_load_types();
        let types = self.attributes.load_types.clone();
        let names: Vec<String> = types
            .iter()
            .map(|&id| self.entity(id).name.clone())
            .collect();
        let lower = name.text.to_lowercase();
        let tests: [&dyn Fn(&str) -> bool; 3] = [
            &|full| full == name.text,
            &|full| full.rsplit('.').next() == Some(&name.text),
            &|full| full.to_lowercase() == lower,
        ];
        for test in tests {
            if let [only] = (0..names.len())
                .filter(|&place| test(&names[place]))
                .collect::<Vec<_>>()[..]
            {
                return self.entity_value(types[only], name.span);
            }
        }
        if self.has_gaps {
            return Err(ErrorReported);
        }
        let diagnostic = Diagnostic::error(
            Code::Name,
            format!("{place}there is no load type `{}`", name.text),
        )
        .label(name.span, "")
        .help(format!("declare it, as in `load {}`", name.text));
        Err(self.report_misspelt(diagnostic, &name.text, names.iter().map(String::as_str)))
    }

    fn demand_load_types(&mut self) {
        let is_load = |item: &Item| matches!(&item.kind, ItemKind::Element(element) if element.kind.text == "load");
        while !self.is_expanded
            && !self.is_stopped()
            && self.attributes.searched < self.namespaces.len()
        {
            self.attributes.searched += 1;
            self.expand_holding(
                super::expand::NamespaceId(self.attributes.searched - 1),
                &is_load,
            );
        }
    }

    /// Looks at the load types that have come into being since the last time.
    fn note_attributes(&mut self) -> Result<(), ErrorReported> {
        self.demand_load_types();
        while let Some(&owner) = self.attributes.load_types.get(self.attributes.own.len()) {
            // Listed first, since working out `with` may lead back here.
            let place = self.attributes.own.insert_full(owner, Vec::new()).0;
            let declared = self.declared_attributes(owner);
            if self.is_stopped() {
                self.forget_attributes_from(place);
                return Err(ErrorReported);
            }
            for (name, span, source) in declared.unwrap_or_default() {
                self.refuse_property(&name, span);
                let entry = self.attributes.owners.entry(name);
                let id = AttributeId(entry.index() as u32);
                entry
                    .or_default()
                    .push((owner, self.attributes.own[place].len()));
                self.attributes.own[place].push(Attribute { id, span, source });
            }
        }
        Ok(())
    }

    fn refuse_property(&mut self, name: &str, span: Span) {
        if load::PROPERTIES.contains(&name) && name != "type" {
            let diagnostic =
                Diagnostic::error(Code::Name, format!("every load has a `{name}` already"));
            self.report(
                diagnostic
                    .label(span, "")
                    .help("give the attribute another name"),
            );
        }
    }

    fn forget_attributes_from(&mut self, place: usize) {
        let Attributes { own, owners, .. } = &mut self.attributes;
        own.truncate(place);
        for owners in owners.values_mut() {
            owners.retain(|(owner, _)| own.contains_key(owner));
        }
    }

    /// Those of something that is no load type, numbered in written order.
    pub(super) fn own_attributes(
        &mut self,
        owner: EntityId,
    ) -> Result<Vec<(String, Attribute)>, ErrorReported> {
        let declared = self.declared_attributes(owner)?.into_iter().zip(0..);
        Ok(declared
            .map(|((name, span, source), id)| {
                (
                    name,
                    Attribute {
                        id: AttributeId(id),
                        span,
                        source,
                    },
                )
            })
            .collect())
    }

    fn declared_attributes(
        &mut self,
        owner: EntityId,
    ) -> Result<Vec<(String, Span, Source)>, ErrorReported> {
        let Some(with) = self.written(owner, load::WITH) else {
            return Ok(Vec::new());
        };
        if let ExprKind::Record(fields) = &with.value.kind {
            let frame = self.entity(owner).frame.clone();
            let mut source =
                |field| Source::Thunk(self.new_thunk(Task::Attribute(owner, field), &frame));
            return Ok(fields
                .entries
                .iter()
                .map(|each| (each.name.text.clone(), each.name.span, source(each)))
                .collect());
        }
        let record = self.given(owner, load::WITH).ok_or(ErrorReported)??;
        let Type::Record(fields) = &record.ty else {
            return Err(ErrorReported);
        };
        let span = with.value.span;
        let frame = self.main_frame();
        self.each(fields.iter(), |this, (name, _)| {
            let value = this.member(
                &record,
                &Name {
                    text: name.to_string(),
                    span,
                },
                span,
                &frame,
            )?;
            Ok((name.to_string(), span, Source::Value(value)))
        })
    }

    pub(super) fn work_out_attribute(
        &mut self,
        field: &'a Field,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let value = self.eval(&field.value, frame)?;
        let subject = format!("`{}`", field.name.text);
        let timing = if self.crowd_at_hand().is_some() {
            Timing::AtStart
        } else {
            Timing::EachLoad
        };
        self.require_timing(&value, timing, &subject, field.value.span)?;
        self.require_storable(&value, &subject, field.value.span)?;
        Ok(value)
    }

    /// The attributes of a load type, in the order in which they are drawn.
    pub fn attributes_of(&mut self, owner: EntityId) -> Result<Vec<Attribute>, ErrorReported> {
        self.note_attributes()?;
        self.attributes
            .own
            .get(&owner)
            .cloned()
            .ok_or(ErrorReported)
    }

    pub fn first_value(&mut self, attribute: &Attribute) -> Result<Value, ErrorReported> {
        match &attribute.source {
            Source::Thunk(thunk) => self.force(*thunk),
            Source::Value(value) => Ok(value.clone()),
        }
    }

    pub(super) fn of_live_load(
        &mut self,
        load: &Value,
        name: &Name,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let length = Type::of(Dimension::LENGTH);
        let (property, ty) = match name.text.as_str() {
            "id" => (Property::Id, Type::NUMBER),
            "created" => (Property::Created, Type::TIME),
            "length" => (Property::Length, length),
            "width" => (Property::Width, length),
            "height" => (Property::Height, length),
            "mass" => (Property::Mass, Type::of(Dimension::MASS)),
            "contents" => (Property::Contents, Type::list(Type::Load)),
            // Too common a word to refuse as the name of an attribute.
            "type"
                if self
                    .note_attributes()
                    .map(|()| !self.attributes.owners.contains_key("type"))? =>
            {
                (Property::Type, Type::LoadType)
            }
            "age" => {
                let since = Some(self.of_load(load, Property::Created, Type::TIME, span)?);
                let age = self.of_load(load, Property::Age, Type::TIME, span)?;
                return Ok(age.running(Clock {
                    since,
                    is_negated: false,
                }));
            }
            _ => self.attribute(load, name)?,
        };
        self.of_load(load, property, ty, span)
    }

    fn attribute(&mut self, load: &Value, name: &Name) -> Result<(Property, Type), ErrorReported> {
        self.note_attributes()?;
        if !self.attributes.owners.contains_key(&name.text) {
            self.note_attributes_of_sources()?;
        }
        let Some((id, _, owners)) = self.attributes.owners.get_full(&name.text) else {
            return Err(self.report_attribute(name));
        };
        let id = AttributeId(id as u32);
        if owners.is_empty() {
            let ty = self.type_from_sources(id)?;
            return Ok((
                Property::Attribute(id),
                self.held_type(|this| this.attribute_holder(id), &ty),
            ));
        }
        let mut owners = owners.clone();
        self.spend(owners.len(), name.span)?;
        let node = self.stage(load, name.span)?.node.clone();
        let is_possible = |&(owner, _): &(EntityId, usize)| match self.context.owner {
            Some(own) if self.kind_of(own) == Some(Kind::Load) && matches!(*node, Expr::Load) => {
                owner == own
            }
            _ => self.context.guards.iter().all(|(guard, outcome)| {
                holds_for(guard, &node, LoadTypeId(self.entity(owner).number)) != Some(!outcome)
            }),
        };
        // If none is left, the checks on the whole model say which type lacks the attribute.
        if owners.iter().any(is_possible) {
            owners.retain(is_possible);
        }
        let mut ty = Type::Any;
        let mut witness = owners[0].0;
        for (owner, place) in owners {
            let attribute = self.attributes.own[&owner][place].clone();
            let own = self.first_value(&attribute)?.ty;
            let Some(joined) = ty.join(&own) else {
                let first = &self.entity(witness).name;
                let second = &self.entity(owner).name;
                let message = format!(
                    "`{}` is {} for `{first}`, but {} for `{second}`",
                    name.text,
                    ty.describe(),
                    own.describe()
                );
                let help =
                    format!("tell them apart, as in `if load is {first} {{ … }}`, or rename one");
                return Err(self.report(
                    Diagnostic::error(Code::Type, message)
                        .label(name.span, "")
                        .help(help),
                ));
            };
            ty = joined;
            witness = owner;
        }
        Ok((
            Property::Attribute(id),
            self.held_type(|this| this.attribute_holder(id), &ty),
        ))
    }

    /// Whether an attribute may stand in a part of the model that has been left out for a mistake.
    fn may_be_lost(&mut self, name: &str) -> bool {
        let sources = self.sources;
        let modules = self.modules;
        let labels = self.attributes.labels.get_or_insert_with(|| {
            let pieces = modules
                .all
                .iter()
                .flat_map(|module| sources.text(module.file).split_inclusive(':'));
            let words = pieces.filter_map(|piece| {
                piece
                    .strip_suffix(':')?
                    .trim_end()
                    .rsplit(|c| !is_xid_continue(c))
                    .next()
            });
            words.map(str::to_owned).collect()
        });
        self.resolution.lacks_module || (labels.contains(name) && self.mistakes.has_errors())
    }

    fn report_attribute(&mut self, name: &Name) -> ErrorReported {
        if self.may_be_lost(&name.text) {
            return ErrorReported;
        }
        let names: Vec<String> = self
            .attributes
            .names()
            .chain(load::PROPERTIES.iter().copied())
            .map(Into::into)
            .collect();
        let help = format!(
            "declare it in the load type, as in `with: {{ {}: 0 }}`; loads have {}",
            name.text,
            listed(&names, "and")
        );
        let diagnostic = Diagnostic::error(
            Code::Attribute,
            format!("no load has an attribute `{}`", name.text),
        );
        self.report_misspelt(
            diagnostic.label(name.span, "").help(help),
            &name.text,
            names.iter().map(String::as_str),
        )
    }
}

/// What a condition comes to for a load of a type, where the type alone settles that.
fn holds_for(condition: &Expr, load: &Expr, load_type: LoadTypeId) -> Option<bool> {
    let same_load = |other: &Expr| match (other, load) {
        (Expr::Load, Expr::Load) => true,
        (Expr::Local(one), Expr::Local(other)) => one == other,
        _ => false,
    };
    match condition {
        Expr::Constant(ir::Value::Bool(truth)) => Some(*truth),
        Expr::OfLoad {
            load,
            property: Property::Is(asked),
            ..
        } if same_load(load) => Some(*asked == load_type),
        Expr::Call {
            function: ir::Function::Not,
            arguments,
            ..
        } => holds_for(&arguments[0], load, load_type).map(|is| !is),
        Expr::If {
            condition,
            then,
            otherwise,
        } => {
            let branch = |node: &Expr| holds_for(node, load, load_type);
            match branch(condition) {
                Some(truth) => branch(if truth { then } else { otherwise }),
                None => branch(then).filter(|&truth| branch(otherwise) == Some(truth)),
            }
        }
        _ => None,
    }
}
