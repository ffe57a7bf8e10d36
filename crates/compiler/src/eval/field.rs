//! Evaluates the fields of elements, and reads them for `x.field`.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_geometry::Curve;
use diorama_ir::{self as ir, Function, Space};
use diorama_syntax::tree;

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::entity::{EntityId, Role};
use super::frame::Frame;
use super::types::Type;
use super::value::{Reads, Value};
use crate::catalog::{Absent, Accepts, FieldSpec, Timing, belt, element, load, scene};
use crate::scene::placement::{as_vector, turned};
use crate::scene::thing::POINT;

impl<'a> Evaluator<'a> {
    /// Whether the item of an entity has an error, for which a field may have been left out.
    pub fn is_flawed(&self, id: EntityId) -> bool {
        self.resolution.flawed.contains(&self.entity(id).item.span)
    }

    /// The index of a field among those written, if it is written and the entity takes it.
    fn index_of_field(&self, id: EntityId, field: &FieldSpec) -> Option<usize> {
        let index = self
            .entity(id)
            .fields
            .iter()
            .position(|written| written.name.text == field.name)?;
        self.declared_field(id, field.name).map(|_| index)
    }

    /// A field as it stands in the text.
    pub fn written(&self, id: EntityId, field: &FieldSpec) -> Option<&'a tree::Field> {
        self.index_of_field(id, field)
            .map(|index| &self.entity(id).fields[index])
    }

    /// Notes that the model reads a field, so that it is not called needless.
    pub fn note_read(&mut self, id: EntityId, field: &FieldSpec) {
        if let Some(written) = self.written(id, field) {
            self.read_fields.insert(written.name.span);
        }
    }

    /// Whether the model has read a field, of this element or of another that the same line
    /// declares.
    pub fn is_read(&self, id: EntityId, field: &FieldSpec) -> bool {
        self.written(id, field)
            .is_some_and(|written| self.read_fields.contains(&written.name.span))
    }

    /// The checked value of a field, or `None` if it is not written.
    pub fn given(
        &mut self,
        id: EntityId,
        field: &FieldSpec,
    ) -> Option<Result<Value, ErrorReported>> {
        self.index_of_field(id, field)
            .map(|index| self.force(self.entity(id).thunks.plus(index)))
    }

    /// Whether the evaluation of a field is under way.
    pub fn is_evaluating(&self, id: EntityId, field: &FieldSpec) -> bool {
        self.index_of_field(id, field)
            .is_some_and(|index| self.is_active(self.entity(id).thunks.plus(index)))
    }

    /// Evaluates every field that is written, also those that are misspelt, for the errors in them.
    pub fn force_fields(&mut self, id: EntityId) -> Result<(), ErrorReported> {
        let fields = self.entity(id).fields;
        let thunks = self.entity(id).thunks;
        let is_instance = matches!(self.entity(id).role, Role::Instance(_));
        let forced = self.try_each(fields.iter().enumerate(), |this, (index, field)| {
            match this.declared_field(id, &field.name.text) {
                None if is_instance => Ok(()),
                // Their parts are evaluated one by one.
                Some(FieldSpec {
                    accepts: Accepts::Attributes | Accepts::Variations,
                    ..
                }) => Ok(()),
                _ => this.force(thunks.plus(index)).map(|_| ()),
            }
        });
        forced.map(|_| ())
    }

    /// The catalog's field of this name. An instance has `at` and `turn`, unless its template has
    /// such parameters.
    fn declared_field(&self, id: EntityId, name: &str) -> Option<&'static FieldSpec> {
        match self.entity(id).role {
            Role::Kind(kind) => kind.field(name),
            Role::Instance(namespace) => {
                let parameters = &self.namespaces[namespace.0].instance?.template.parameters;
                let is_own = parameters
                    .iter()
                    .any(|parameter| parameter.name.text == name);
                element::PLACEMENT
                    .iter()
                    .copied()
                    .find(|field| field.name == name && !is_own)
            }
            _ => None,
        }
    }

    /// What holds when a field is left out, if anything.
    pub fn default_of(&mut self, field: &FieldSpec) -> Option<Value> {
        Some(match field.absent {
            Absent::Required | Absent::Nothing => return None,
            Absent::Number(si) => Value::quantity(si, field.accepts.dimension()),
            Absent::Bool(truth) => Value::truth(truth),
            Absent::Text(text) => Value::text(text),
            Absent::PlainLoad => self.plain_load(),
        })
    }

    /// The value of `x.field`. Positions and turns are given in the reader's coordinates.
    pub fn read_field(
        &mut self,
        id: EntityId,
        field: &FieldSpec,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        self.note_read(id, field);
        let value = match self.given(id, field) {
            Some(given) => given?,
            None if self.is_flawed(id) || field.absent == Absent::Required => {
                return Err(ErrorReported);
            }
            None if field == scene::AT => Value::vector([0.0; 3], Dimension::LENGTH),
            None if let Some(size) = self.size_of_shape(id, field) => size?,
            None if let Some(implied) = self.implied_of_body(id, field, span) => implied?,
            None if field == belt::LENGTH => {
                Value::quantity(self.belt_length(id)?, Dimension::LENGTH)
            }
            None => self
                .default_of(field)
                .ok_or_else(|| self.report_absent(id, field, span))?,
        };
        if field.timing == Timing::EachStep && self.stage(&value, span)?.reads.any_of(Reads::CHANCE)
        {
            let message = format!(
                "`{}` holds a draw, which reading it would draw anew",
                field.name
            );
            let help = "read `position`, `forward` or `up`, which have what was drawn";
            return Err(self.report(
                Diagnostic::error(Code::Formula, message)
                    .label(span, "")
                    .help(help),
            ));
        }
        if field.timing == Timing::EachStep
            && self.context.owner != Some(id)
            && self.stage(&value, span)?.reads.any_of(Reads::OWN)
        {
            let message = format!("`{}` reads `self`, so it has no one value", field.name);
            return Err(self.report(Diagnostic::error(Code::Formula, message).label(span, "")));
        }
        if field.timing == Timing::AtStart && value.as_known().is_none() {
            let message = format!(
                "`{}` is worked out at the start, and reading it would do so anew",
                field.name
            );
            return Err(self.report(Diagnostic::error(Code::Formula, message).label(span, "")));
        }
        let home = self.entity(id).frame.namespace;
        let reader = self.context.namespace;
        if home == reader || self.written(id, scene::PARENT).is_some() || field == scene::TARGET {
            return Ok(value);
        }
        match (field.accepts, value.as_known()) {
            (Accepts::Position, _) => {
                let between = Value::known(
                    Type::Any,
                    ir::Value::placed(&self.placement_between(home, reader)?, None),
                );
                self.apply(
                    Function::Space(Space::ToWorld),
                    &[&between, &value],
                    POINT,
                    span,
                )
            }
            (Accepts::Turn, Some(known)) => {
                let angles = turned(&self.placement_between(home, reader)?, as_vector(known));
                Ok(match angles.to_array() {
                    [0.0, 0.0, about_z] if known.number().is_some() => {
                        Value::quantity(about_z, Dimension::ANGLE)
                    }
                    angles => Value::vector(angles, Dimension::ANGLE),
                })
            }
            _ => Ok(value),
        }
    }

    /// Reports the reading of a field that is left out and has no default.
    fn report_absent(&mut self, id: EntityId, field: &FieldSpec, span: Span) -> ErrorReported {
        let entity = self.entity(id);
        let diagnostic = Diagnostic::error(
            Code::Missing,
            format!("`{}` has no `{}` to read", entity.name, field.name),
        )
        .label(span, "")
        .help(format!(
            "give it one, as in `{}: {}`",
            field.name, field.example
        ));
        self.report(diagnostic)
    }

    /// The size that a load type with a `shape` has without saying so.
    pub fn size_of_shape(
        &mut self,
        id: EntityId,
        field: &FieldSpec,
    ) -> Option<Result<Value, ErrorReported>> {
        let axis = [load::LENGTH, load::WIDTH, load::HEIGHT]
            .iter()
            .position(|size| *size == field)?;
        let size = self
            .given(id, scene::SHAPE)?
            .map(|shape| Some(shape.as_known()?.shape()?.bounds().size()[axis]));
        Some(
            size.transpose()?
                .map(|size| Value::quantity(size.max(1e-3), Dimension::LENGTH)),
        )
    }

    /// The length of a belt in metres, from its `length` or its `path`.
    pub fn belt_length(&mut self, id: EntityId) -> Result<f64, ErrorReported> {
        match self.given(id, belt::LENGTH) {
            Some(length) => length?
                .as_known()
                .and_then(ir::Value::number)
                .ok_or(ErrorReported),
            None => self
                .belt_curve(id)?
                .map(|curve| curve.length())
                .ok_or(ErrorReported),
        }
    }

    /// The `path` of a belt, which for a loop leads back to the start.
    pub fn belt_curve(&mut self, id: EntityId) -> Result<Option<Arc<Curve>>, ErrorReported> {
        let Some(path) = self.given(id, belt::PATH).transpose()? else {
            return Ok(None);
        };
        let curve = path
            .as_known()
            .and_then(ir::Value::curve)
            .ok_or(ErrorReported)?;
        let closed = self.given(id, belt::CLOSED).transpose()?;
        let is_loop =
            closed.is_some_and(|closed| closed.as_known().is_some_and(ir::Value::is_true));
        if curve.is_closed() || !is_loop {
            return Ok(Some(curve.clone()));
        }
        let looped = Curve::polyline(curve.points().to_vec(), true);
        Ok(Some(looped.map_or_else(|_| curve.clone(), Arc::new)))
    }

    /// Evaluates a field that is written, and checks it against the catalog.
    pub(super) fn eval_field(
        &mut self,
        id: EntityId,
        written: &'a tree::Field,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let field = self.declared_field(id, &written.name.text);
        let is_rank = field.is_some_and(|field| {
            matches!(field.accepts, Accepts::Rank | Accepts::Order | Accepts::Put)
        });
        self.context.rank = is_rank.then_some(written.value.span);
        let value = self.eval(&written.value, frame)?;
        let field = field.ok_or(ErrorReported)?;
        let span = self.origin_span(&written.value, frame);
        let value = if field.accepts == Accepts::PointsOrThings {
            self.spots(id, value, span)?
        } else {
            value
        };
        if field.accepts != Accepts::Position || !value.ty.is_placed() {
            return self.accept(field, value, span);
        }
        let point = self.point_of(&value, span)?;
        let point = if field == scene::TARGET {
            point
        } else {
            self.point_for_at(id, &point, span)?
        };
        self.accept(field, point, span)
    }
}
