//! Works out the fields of elements, and reads them for `x.field`.

use std::rc::Rc;

use super::Evaluator;
use super::expand::{EntityId, Role};
use super::frame::Frame;
use super::mistakes::Failed;
use super::placement::triple;
use super::value::Value;
use crate::catalog::{Absent, Accepts, Field, belt, element, later};
use crate::diagnostic::Diagnostic;
use crate::ir;
use crate::source::Span;
use crate::syntax::tree;
use crate::units::Dimension;

impl<'a> Evaluator<'a> {
    /// Whether a field of it may have been left out for a mistake.
    pub fn is_flawed(&self, id: EntityId) -> bool {
        self.resolution.flawed.contains(&self.entity(id).item.span)
    }

    fn place_of(&self, id: EntityId, field: &Field) -> Option<usize> {
        let place = self.entity(id).fields.iter().position(|written| written.name.text == field.name)?;
        self.declared_field(id, field.name).map(|_| place)
    }

    /// A field as it stands in the text.
    pub fn written(&self, id: EntityId, field: &Field) -> Option<&'a tree::Field> {
        self.place_of(id, field).map(|place| &self.entity(id).fields[place])
    }

    /// The checked value of a field that is written.
    pub fn given(&mut self, id: EntityId, field: &Field) -> Option<Result<Value, Failed>> {
        self.place_of(id, field).map(|place| self.force(self.entity(id).thunks.plus(place)))
    }

    /// Works out every field that is written, also those that are misspelt, for the mistakes in them.
    pub fn force_fields(&mut self, id: EntityId) -> Result<(), Failed> {
        let (fields, thunks) = (self.entity(id).fields, self.entity(id).thunks);
        let is_instance = matches!(self.entity(id).role, Role::Instance(_));
        let is_later = |this: &Self, name| this.kind_of(id).is_some_and(|kind| later::fields(kind).contains(&name));
        let forced = self.each(fields.iter().enumerate(), |this, (place, field)| {
            match this.declared_field(id, &field.name.text) {
                None if is_instance => Ok(()),
                None if is_later(this, &field.name.text) => Err(Failed),
                // Their parts are worked out one by one.
                Some(Field { accepts: Accepts::Attributes | Accepts::Variations, .. }) => Ok(()),
                _ => this.force(thunks.plus(place)).map(|_| ()),
            }
        });
        forced.map(|_| ())
    }

    fn declared_field(&self, id: EntityId, name: &str) -> Option<&'static Field> {
        match self.entity(id).role {
            Role::Kind(kind) => kind.field(name),
            Role::Instance(namespace) => {
                let parameters = &self.namespaces[namespace.0].instance?.template.parameters;
                let is_own = parameters.iter().any(|parameter| parameter.name.text == name);
                element::PLACEMENT.iter().copied().find(|field| field.name == name && !is_own)
            }
            _ => None,
        }
    }

    /// What holds when a field is left out, if anything.
    pub fn default_of(&mut self, field: &Field) -> Option<Value> {
        Some(match field.absent {
            Absent::Required | Absent::Nothing => return None,
            Absent::Number(si) => Value::quantity(si, field.accepts.dimension()),
            Absent::Bool(truth) => Value::truth(truth),
            Absent::Text(text) => Value::text(text),
            Absent::PlainLoad => self.plain_load(),
        })
    }

    /// `x.field`. Places are given in the reader's coordinates.
    pub(super) fn read_field(&mut self, id: EntityId, field: &Field, span: Span) -> Result<Value, Failed> {
        let value = match self.given(id, field) {
            Some(given) => given?,
            None if self.is_flawed(id) || field.absent == Absent::Required => return Err(Failed),
            None if field == belt::LENGTH => Value::quantity(self.belt_length(id)?, Dimension::LENGTH),
            None => self.default_of(field).ok_or_else(|| self.report_absent(id, field, span))?,
        };
        let (home, reader) = (self.entity(id).frame.namespace, self.context.namespace);
        let (Some(known), Accepts::Position | Accepts::Turn, true) = (value.as_known(), field.accepts, home != reader)
        else {
            return Ok(value);
        };
        let placement = self.placement_between(home, reader)?;
        Ok(match (field.accepts, placement.angles(triple(known))) {
            (Accepts::Position, _) => Value::vector(placement.point(triple(known)), Dimension::LENGTH),
            (_, [0.0, 0.0, about_z]) if known.number().is_some() => Value::quantity(about_z, Dimension::ANGLE),
            (_, angles) => Value::vector(angles, Dimension::ANGLE),
        })
    }

    fn report_absent(&mut self, id: EntityId, field: &Field, span: Span) -> Failed {
        let entity = self.entity(id);
        let diagnostic = Diagnostic::error("missing", format!("`{}` has no `{}` to read", entity.name, field.name))
            .label(span, "")
            .help(format!("give it one, as in `{}: {}`", field.name, field.example));
        self.report(diagnostic)
    }

    /// In metres, from its `length` or its `path`.
    pub fn belt_length(&mut self, id: EntityId) -> Result<f64, Failed> {
        let value = self.given(id, belt::LENGTH).or_else(|| self.given(id, belt::PATH)).ok_or(Failed)??;
        match value.as_known().ok_or(Failed)? {
            ir::Value::List(points) => {
                Ok(points.windows(2).map(|pair| ir::distance(&triple(&pair[0]), &triple(&pair[1]))).sum())
            }
            length => length.number().ok_or(Failed),
        }
    }

    pub(super) fn work_out_field(
        &mut self,
        id: EntityId,
        written: &'a tree::Field,
        frame: &Rc<Frame>,
    ) -> Result<Value, Failed> {
        let value = self.eval(&written.value, frame)?;
        let field = self.declared_field(id, &written.name.text).ok_or(Failed)?;
        self.accept(field, value, self.blame(&written.value, frame))
    }
}
