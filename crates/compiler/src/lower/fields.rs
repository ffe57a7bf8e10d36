//! The fields of one element, as the IR's types.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::{self, Dimension};
use diorama_geometry::Placement;
use diorama_ir::{self as ir, ElementId, Formula, Length, ThingId, Time};

use crate::catalog::FieldSpec;
use crate::eval::Evaluator;
use crate::eval::diagnostics::{ErrorReported, listed};
use crate::eval::entity::EntityId;
use crate::eval::value::Value;

/// The most servers, units, vehicles, or loads in a batch.
pub const MAX_COUNT: u32 = 1_000_000;

/// The fields of one entity, for lowering. Every written field has been evaluated and fits the
/// catalog, so reading one reports no error about its type.
pub struct Fields<'e, 'a> {
    pub ev: &'e mut Evaluator<'a>,
    pub id: EntityId,
}

impl<'e, 'a> Fields<'e, 'a> {
    /// Evaluates all fields of an entity, and fails if any has an error.
    pub fn of(ev: &'e mut Evaluator<'a>, id: EntityId) -> Result<Self, ErrorReported> {
        ev.force_fields(id)?;
        if ev.is_flawed(id) {
            Err(ErrorReported)
        } else {
            Ok(Fields { ev, id })
        }
    }

    /// The entity's full name.
    pub fn name(&self) -> &str {
        &self.ev.entity(self.id).name
    }

    /// The entity's id, if it is a thing of the scene.
    pub fn thing(&self) -> ThingId {
        ThingId(self.ev.entity(self.id).number)
    }

    /// The placement of the template instance that the entity stands in.
    pub fn base(&mut self) -> Result<Placement, ErrorReported> {
        self.ev.placement(self.ev.entity(self.id).frame.namespace)
    }

    /// A formula that stands in for a field.
    pub fn constant(&self, field: &FieldSpec, value: impl Into<ir::Value>) -> Formula {
        Formula {
            node: ir::Expr::Constant(value.into()).into(),
            span: self.span(field),
        }
    }

    /// Whether a field is written.
    pub fn has(&self, field: &FieldSpec) -> bool {
        self.ev.written(self.id, field).is_some()
    }

    /// The span that a field's value comes from, or else that of the entity's name.
    pub fn span(&self, field: &FieldSpec) -> Span {
        let entity = self.ev.entity(self.id);
        self.ev
            .written(self.id, field)
            .map_or(entity.span, |written| {
                self.ev.origin_span(&written.value, &entity.frame)
            })
    }

    /// The span of a field's name, or else that of the entity's.
    pub fn name_span(&self, field: &FieldSpec) -> Span {
        self.ev
            .written(self.id, field)
            .map_or(self.ev.entity(self.id).span, |written| written.name.span)
    }

    /// The value of a field, if it is written.
    pub fn given(&mut self, field: &FieldSpec) -> Option<Value> {
        self.ev.given(self.id, field)?.ok()
    }

    /// The value of a field, or else its default.
    pub fn value(&mut self, field: &FieldSpec) -> Result<Value, ErrorReported> {
        self.given(field)
            .or_else(|| self.ev.size_of_shape(self.id, field)?.ok())
            .or_else(|| self.ev.default_of(field))
            .ok_or(ErrorReported)
    }

    /// The formula of a field, or else of its default.
    pub fn formula(&mut self, field: &FieldSpec) -> Result<Formula, ErrorReported> {
        let value = self.value(field)?;
        let span = self.span(field);
        self.ev.formula(&value, span)
    }

    /// The formula of a field, or `None` if it is left out or is written with its default.
    pub fn optional(&mut self, field: &FieldSpec) -> Result<Option<Formula>, ErrorReported> {
        let given = self.given(field);
        let default = self.ev.default_of(field);
        let Some(given) = given else {
            return Ok(None);
        };
        let is_default = default.is_some_and(|default| default.as_known() == given.as_known());
        if is_default {
            Ok(None)
        } else {
            self.formula(field).map(Some)
        }
    }

    /// A field that is known before the run, in SI units.
    pub fn number(&mut self, field: &FieldSpec) -> Result<f64, ErrorReported> {
        self.value(field)?.as_number().ok_or(ErrorReported)
    }

    /// The number in a field, or `None` if it is `unlimited`, a formula, or left out with no
    /// default.
    pub fn finite(&mut self, field: &FieldSpec) -> Option<f64> {
        self.number(field).ok().filter(|number| number.is_finite())
    }

    pub fn flag(&mut self, field: &FieldSpec) -> Result<bool, ErrorReported> {
        self.value(field)?.as_bool().ok_or(ErrorReported)
    }

    /// The option that the field's text names.
    pub fn choice<T: Copy>(
        &mut self,
        field: &FieldSpec,
        options: &[(&str, T)],
    ) -> Result<T, ErrorReported> {
        let value = self.value(field)?;
        options
            .iter()
            .find(|(name, _)| Some(*name) == value.as_text())
            .map(|&(_, option)| option)
            .ok_or(ErrorReported)
    }

    pub fn time(&mut self, field: &FieldSpec) -> Result<Time, ErrorReported> {
        self.number(field).map(Time::from_seconds)
    }

    pub fn length(&mut self, field: &FieldSpec) -> Result<Length, ErrorReported> {
        let metres = self.number(field)?;
        self.at_most(field, metres, Length::LIMIT)
            .map(Length::from_metres)
    }

    /// A whole number of at most `most`.
    pub fn count(&mut self, field: &FieldSpec, most: u32) -> Result<u32, ErrorReported> {
        let count = self.number(field)?.round();
        self.at_most(field, count, f64::from(most))
            .map(|count| count as u32)
    }

    /// A capacity, or `None` for `unlimited`.
    pub fn capacity(&mut self, field: &FieldSpec) -> Result<Option<u32>, ErrorReported> {
        self.finite(field)
            .map(|_| self.count(field, 1_000_000_000))
            .transpose()
    }

    /// A limit on a count, or `None` for `unlimited`.
    pub fn limit(&mut self, field: &FieldSpec) -> Option<u64> {
        self.finite(field).map(|limit| limit.round() as u64)
    }

    /// Refuses a field's number if it is more than `most`.
    pub fn at_most(
        &mut self,
        field: &FieldSpec,
        number: f64,
        most: f64,
    ) -> Result<f64, ErrorReported> {
        if number <= most {
            return Ok(number);
        }
        let dimension = if field.accepts == crate::catalog::Accepts::Points {
            Dimension::LENGTH
        } else {
            field.accepts.dimension()
        };
        let [number, most] = [number, most].map(|si| units::show(si, dimension));
        let message = format!(
            "`{}` is {number}, which is past the limit of {most}",
            field.name
        );
        Err(self
            .ev
            .report(Diagnostic::error(Code::Limit, message).label(self.span(field), "")))
    }

    /// The element that a field names, or `None` if it is left out.
    pub fn element(&mut self, field: &FieldSpec) -> Option<ElementId> {
        self.given(field)?.as_known()?.element()
    }

    /// The one element that a field names, or all in its list.
    pub fn elements(&mut self, field: &FieldSpec) -> Result<Vec<ElementId>, ErrorReported> {
        fn gather(value: &Value, into: &mut Vec<ElementId>) {
            match value.members() {
                Some(members) => {
                    for member in members.iter() {
                        gather(&member, into);
                    }
                }
                None => into.extend(value.as_known().and_then(ir::Value::element)),
            }
        }
        let mut elements = Vec::new();
        gather(&self.value(field)?, &mut elements);
        self.ev.spend(elements.len(), self.span(field))?;
        Ok(elements)
    }

    /// Reports an error in a field's value.
    pub fn refuse(
        &mut self,
        field: &FieldSpec,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> ErrorReported {
        self.ev.report(
            Diagnostic::error(Code::Value, message)
                .label(self.span(field), "")
                .help(help),
        )
    }

    /// Warns of a field that is written, but changes nothing in this model.
    pub fn warn_if_written(&mut self, field: &FieldSpec, reason: &str, help: &str) {
        if self.has(field) {
            let message = format!("`{}` does nothing here, since {reason}", field.name);
            self.ev.report(
                Diagnostic::warning(Code::Needless, message)
                    .label(self.name_span(field), "")
                    .help(help),
            );
        }
    }

    /// Refuses fields that would do nothing without one of their partners.
    pub fn require_with(
        &mut self,
        fields: &[&FieldSpec],
        partners: &[&FieldSpec],
    ) -> Result<(), ErrorReported> {
        let Some(field) = fields.iter().find(|field| self.has(field)) else {
            return Ok(());
        };
        if partners.iter().any(|partner| self.has(partner)) {
            return Ok(());
        }
        let message = format!(
            "`{}` needs {}",
            field.name,
            listed(partners.iter().map(|partner| partner.name), "or")
        );
        let help = format!(
            "add a field such as `{}: {}`, or remove `{}`",
            partners[0].name, partners[0].example, field.name
        );
        Err(self.ev.report(
            Diagnostic::error(Code::Missing, message)
                .label(self.name_span(field), "")
                .help(help),
        ))
    }

    /// Which of some fields that rule each other out is written, if any.
    pub fn one_of<'f>(
        &mut self,
        fields: &[&'f FieldSpec],
    ) -> Result<Option<&'f FieldSpec>, ErrorReported> {
        let mut written: Vec<_> = fields
            .iter()
            .copied()
            .filter(|field| self.has(field))
            .collect();
        written.sort_by_key(|field| self.name_span(field));
        let [first, second, ..] = written[..] else {
            return Ok(written.pop());
        };
        let diagnostic = Diagnostic::error(
            Code::Field,
            format!("`{}` and `{}` rule each other out", first.name, second.name),
        )
        .label(self.name_span(second), "")
        .label(self.name_span(first), "")
        .help("remove one of them");
        Err(self.ev.report(diagnostic))
    }

    /// [`Self::one_of`], where one is required.
    pub fn exactly_one<'f>(
        &mut self,
        fields: &[&'f FieldSpec],
    ) -> Result<&'f FieldSpec, ErrorReported> {
        self.one_of(fields)?.ok_or_else(|| {
            let message = format!(
                "`{}` needs {}",
                self.name(),
                listed(fields.iter().map(|field| field.name), "or")
            );
            let help = format!(
                "add a field such as `{}: {}`",
                fields[0].name, fields[0].example
            );
            self.ev.report(
                Diagnostic::error(Code::Missing, message)
                    .label(self.span(fields[0]), "")
                    .help(help),
            )
        })
    }

    /// A formula with its text and notation, to be shown beside its value.
    pub fn side(&mut self, value: &Value, span: Span) -> Result<ir::Side, ErrorReported> {
        Ok(ir::Side {
            text: self.ev.one_line(span),
            formula: self.ev.formula(value, span)?,
            notation: value.notation(),
        })
    }
}
