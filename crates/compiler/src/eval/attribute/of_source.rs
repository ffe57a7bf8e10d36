//! What a source says about its loads: the attributes in its `with`, and `cause`.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, AttributeId, Expr, Formula, LocalId};
use diorama_syntax::tree::Item;

use super::{Attribute, declares};
use crate::catalog::{Kind, load, source};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::expand::NamespaceId;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};

impl Evaluator<'_> {
    /// `cause`, the load of the event at which a source creates.
    pub(in crate::eval) fn cause(&mut self, span: Span) -> Result<Value, ErrorReported> {
        let owner = self
            .context
            .owner
            .filter(|owner| self.kind_of(*owner) == Some(Kind::Source));
        if owner.is_none_or(|owner| self.written(owner, source::ON).is_none()) {
            let diagnostic = Diagnostic::error(
                Code::Name,
                "`cause` has a meaning only in the fields of a source with `on`",
            )
            .label(span, "")
            .help("in a rule or a tally, the load of the event is `load`");
            return Err(self.report(diagnostic));
        }
        Ok(Value::leaf(
            Type::Load,
            Expr::Local(self.cause_local()),
            Reads::LOAD,
        ))
    }

    /// The name under which the formulas of all sources find their `cause`.
    pub fn cause_local(&mut self) -> LocalId {
        let local = self
            .attributes
            .cause
            .unwrap_or_else(|| self.new_local(Type::Load, Reads::LOAD).0);
        *self.attributes.cause.insert(local)
    }

    /// Looks at the sources that have come into being since the last time. They may set attributes
    /// that no type has.
    pub(super) fn note_attributes_of_sources(&mut self) -> Result<(), ErrorReported> {
        self.note_attributes()?;
        let is_source = |item: &Item| declares(item, Kind::Source);
        while !self.is_expanded
            && !self.is_stopped()
            && self.attributes.searched_for_sources < self.namespaces.len()
        {
            self.attributes.searched_for_sources += 1;
            self.expand_containing(
                NamespaceId(self.attributes.searched_for_sources - 1),
                &is_source,
            );
        }
        while let Some(&owner) = self
            .attributes
            .sources
            .get(self.attributes.of_sources.len())
        {
            // Listed first, since evaluating `with` may lead back here.
            let index = self.attributes.of_sources.insert_full(owner, Vec::new()).0;
            for (name, span, initializer) in self.declared_attributes(owner).unwrap_or_default() {
                self.refuse_property(&name, span);
                let entry = self.attributes.owners.entry(name);
                let id = AttributeId(entry.index() as u32);
                entry.or_default();
                self.attributes.of_sources[index].push(Attribute {
                    id,
                    span,
                    initializer,
                });
            }
        }
        Ok(())
    }

    /// The type of an attribute that only sources set.
    pub(super) fn type_from_sources(&mut self, id: AttributeId) -> Result<Type, ErrorReported> {
        let mut all = self.attributes.of_sources.values().flatten();
        let first = all
            .find(|attribute| attribute.id == id)
            .cloned()
            .ok_or(ErrorReported)?;
        Ok(self.first_value(&first)?.ty)
    }

    /// The formulas in a source's `with`, checked against the attributes that they set. `made` is
    /// the type of its loads, if that is fixed.
    pub fn attributes_set_by(
        &mut self,
        source: EntityId,
        made: Option<ir::LoadTypeId>,
    ) -> Result<Vec<(AttributeId, Formula)>, ErrorReported> {
        if self.written(source, load::WITH).is_none() {
            return Ok(Vec::new());
        }
        self.note_attributes_of_sources()?;
        let made = made.map(|load_type| self.load_entity(load_type));
        let attributes = self
            .attributes
            .of_sources
            .get(&source)
            .cloned()
            .ok_or(ErrorReported)?;
        self.try_each(attributes, |this, attribute| {
            let value = this.first_value(&attribute)?;
            let mut owners = this.attributes.owners[attribute.id.index()].clone();
            if owners.iter().any(|(owner, _)| Some(*owner) == made) {
                owners.retain(|(owner, _)| Some(*owner) == made);
            }
            let mut types = Vec::new();
            for (owner, index) in owners {
                let declared = this.attributes.own[&owner][index].clone();
                types.push(this.first_value(&declared)?.ty);
            }
            if types.is_empty() {
                types.push(this.type_from_sources(attribute.id)?);
            }
            let subject = format!("`{}`", this.attributes.name(attribute.id));
            for first in types {
                let storage = this.attribute_storage(attribute.id);
                if first == Type::Quantity(None) {
                    this.infer_dimension(storage.clone(), &value.ty);
                }
                let stored = this.stored_type(|_| storage, &first);
                this.require(&subject, &stored, &value.ty, attribute.span)?;
            }
            this.attributes.assigned.insert(attribute.id);
            Ok((attribute.id, this.formula(&value, attribute.span)?))
        })
    }
}
