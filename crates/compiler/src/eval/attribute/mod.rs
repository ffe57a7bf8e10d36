//! The attributes of loads: which load types declare which, and their first values.

mod of_source;
mod read;

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, AttributeId, LoadTypeId, LocalId};
use diorama_syntax::tree::{ExprKind, Field, Item, ItemKind, Name};
use foldhash::HashSet;
use indexmap::IndexMap;

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::entity::{EntityId, Role};
use super::force::{Task, ThunkId};
use super::frame::Frame;
use super::resolve::Space;
use super::types::Type;
use super::value::Value;
use crate::catalog::{Kind, Kinds, Timing, load};

/// Which load types have which attributes.
#[derive(Default)]
pub struct Attributes {
    /// Every load type, in the order in which they came into being.
    pub(super) load_types: Vec<EntityId>,
    /// The attributes of the load types that have been looked at, in written order.
    own: IndexMap<EntityId, Vec<Attribute>>,
    /// Every source, in the order in which they came into being.
    pub(super) sources: Vec<EntityId>,
    /// The attributes that the sources which have been looked at set.
    of_sources: IndexMap<EntityId, Vec<Attribute>>,
    /// For each name, the load types that have it, each with the index among its own. The list is
    /// empty for an attribute that only sources set. The index of the name is the attribute's id.
    owners: IndexMap<String, Vec<(EntityId, usize)>>,
    /// Every word of the model that stands before a `:`, once that has been asked.
    labels: Option<HashSet<String>>,
    /// The built-in `Load`, once something has used it.
    plain: Option<EntityId>,
    /// How many namespaces have been searched for load types.
    pub(super) searched: usize,
    /// How many namespaces have been searched for sources.
    searched_for_sources: usize,
    /// The local name of `cause`, once something has used it.
    cause: Option<LocalId>,
    /// The attributes that some rule or source assigns to.
    pub assigned: HashSet<AttributeId>,
}

/// One entry of a `with`.
#[derive(Clone)]
pub struct Attribute {
    pub id: AttributeId,
    pub span: Span,
    initializer: Initializer,
}

/// Where the first value of an attribute comes from.
#[derive(Clone)]
enum Initializer {
    /// An entry that is written out in `with`. It is a thunk, so that one may read another.
    Thunk(ThunkId),
    /// A field of a record that `with` is given as a whole.
    Value(Value),
}

impl Attributes {
    /// The names of all attributes, in the order of their ids.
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
            .unwrap_or_else(|| self.implicit_entity(Role::Kind(Kind::Load), load::PLAIN));
        self.attributes.plain = Some(id);
        Value::known(
            Type::LoadType,
            ir::Value::LoadType(LoadTypeId(self.entity(id).number)),
        )
    }

    /// The load type that a name means in a table or a result: the one in scope, or the only one of
    /// that name. A message starts with `prefix`.
    pub fn load_type_named(
        &mut self,
        name: &Name,
        frame: &Rc<Frame>,
        prefix: &str,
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
            let matching: Vec<usize> = (0..names.len())
                .filter(|&index| test(&names[index]))
                .collect();
            if let [only] = matching[..] {
                return self.entity_value(types[only], name.span);
            }
        }
        if self.has_gaps {
            return Err(ErrorReported);
        }
        let diagnostic = Diagnostic::error(
            Code::Name,
            format!("{prefix}there is no load type `{}`", name.text),
        )
        .label(name.span, "")
        .help(format!("declare it, as in `load {}`", name.text));
        Err(self.report_misspelt(diagnostic, &name.text, names.iter().map(String::as_str)))
    }

    /// Expands every item that declares a load type.
    fn demand_load_types(&mut self) {
        let is_load = |item: &Item| declares(item, Kind::Load);
        while !self.is_expanded
            && !self.is_stopped()
            && self.attributes.searched < self.namespaces.len()
        {
            self.attributes.searched += 1;
            self.expand_containing(
                super::expand::NamespaceId(self.attributes.searched - 1),
                &is_load,
            );
        }
    }

    /// Looks at the load types that have come into being since the last time.
    fn note_attributes(&mut self) -> Result<(), ErrorReported> {
        self.demand_load_types();
        while let Some(&owner) = self.attributes.load_types.get(self.attributes.own.len()) {
            // Listed first, since evaluating `with` may lead back here.
            let index = self.attributes.own.insert_full(owner, Vec::new()).0;
            let declared = self.declared_attributes(owner);
            if self.is_stopped() {
                self.forget_attributes_from(index);
                return Err(ErrorReported);
            }
            for (name, span, initializer) in declared.unwrap_or_default() {
                self.refuse_property(&name, span);
                let entry = self.attributes.owners.entry(name);
                let id = AttributeId(entry.index() as u32);
                entry
                    .or_default()
                    .push((owner, self.attributes.own[index].len()));
                self.attributes.own[index].push(Attribute {
                    id,
                    span,
                    initializer,
                });
            }
        }
        Ok(())
    }

    /// Reports an attribute that has the name of a property of every load.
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

    /// Undoes [`Self::note_attributes`] from this load type on, so that it can start again after an
    /// unwinding.
    fn forget_attributes_from(&mut self, index: usize) {
        let Attributes { own, owners, .. } = &mut self.attributes;
        own.truncate(index);
        for owners in owners.values_mut() {
            owners.retain(|(owner, _)| own.contains_key(owner));
        }
    }

    /// The attributes of something that is no load type, such as a crowd, numbered in written
    /// order.
    pub fn own_attributes(
        &mut self,
        owner: EntityId,
    ) -> Result<Vec<(String, Attribute)>, ErrorReported> {
        let mut attributes = Vec::new();
        for ((name, span, initializer), id) in self.declared_attributes(owner)?.into_iter().zip(0..)
        {
            let id = AttributeId(id);
            attributes.push((
                name,
                Attribute {
                    id,
                    span,
                    initializer,
                },
            ));
        }
        Ok(attributes)
    }

    /// The name, span and initializer of each entry in the `with` of `owner`.
    fn declared_attributes(
        &mut self,
        owner: EntityId,
    ) -> Result<Vec<(String, Span, Initializer)>, ErrorReported> {
        let Some(with) = self.written(owner, load::WITH) else {
            return Ok(Vec::new());
        };
        if let ExprKind::Record(fields) = &with.value.kind {
            let frame = self.entity(owner).frame.clone();
            let mut declared = Vec::new();
            for field in &fields.entries {
                let thunk = self.new_thunk(Task::Attribute(owner, field), &frame);
                declared.push((
                    field.name.text.clone(),
                    field.name.span,
                    Initializer::Thunk(thunk),
                ));
            }
            return Ok(declared);
        }
        let record = self.given(owner, load::WITH).ok_or(ErrorReported)??;
        let Type::Record(fields) = &record.ty else {
            return Err(ErrorReported);
        };
        let span = with.value.span;
        let frame = self.main_frame();
        self.try_each(fields.iter(), |this, (name, _)| {
            let field = Name {
                text: name.to_string(),
                span,
            };
            let value = this.member(&record, &field, span, &frame)?;
            Ok((name.to_string(), span, Initializer::Value(value)))
        })
    }

    /// Evaluates and checks one entry of a `with`.
    pub(super) fn eval_attribute(
        &mut self,
        field: &'a Field,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let value = self.eval(&field.value, frame)?;
        let subject = format!("`{}`", field.name.text);
        let timing = if self.crowd_at_hand().is_some() {
            Timing::AtStart
        } else if self.reads_stop_of_source(&value, field.value.span)? {
            Timing::EachEvent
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

    /// The value or formula that an attribute starts with.
    pub fn first_value(&mut self, attribute: &Attribute) -> Result<Value, ErrorReported> {
        match &attribute.initializer {
            Initializer::Thunk(thunk) => self.force(*thunk),
            Initializer::Value(value) => Ok(value.clone()),
        }
    }
}

/// Whether an item is written as an element of this kind.
fn declares(item: &Item, kind: Kind) -> bool {
    matches!(&item.kind, ItemKind::Element(element) if element.kind.text == kind.name())
}
