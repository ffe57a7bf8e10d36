//! What can be read of bodies and of `world` before the run.

use super::Evaluator;
use super::expand::EntityId;
use super::mistakes::Failed;
use super::value::Value;
use crate::catalog::body::{FIXED, FRICTION, GRAVITY, SHAPE, STATIC_FRICTION};
use crate::catalog::{Field, Kind};
use crate::diagnostic::Diagnostic;
use crate::geometry::Shape;
use crate::ir::EARTH_GRAVITY;
use crate::source::Span;
use crate::syntax::tree::Name;
use crate::units::Dimension;

impl Evaluator<'_> {
    /// No engine moves a fixed body, so where it stands is known as that of an object is.
    pub fn is_fixed_body(&mut self, id: EntityId) -> bool {
        if self.kind_of(id) != Some(Kind::Body) {
            return false;
        }
        let mut known = |field| self.given(id, field)?.ok()?.as_known().cloned();
        match known(FIXED) {
            Some(fixed) => fixed.is_true(),
            None => known(SHAPE).is_some_and(|shape| shape.shape().is_some_and(|shape| **shape == Shape::Plane)),
        }
    }

    /// What a field of a body is when it is left out, if that depends on its others.
    pub(super) fn implied_of_body(&mut self, id: EntityId, field: &Field, span: Span) -> Option<Result<Value, Failed>> {
        match self.kind_of(id) {
            Some(Kind::Body) if field == FIXED => Some(Ok(Value::truth(self.is_fixed_body(id)))),
            Some(Kind::Body) if field == STATIC_FRICTION => Some(self.read_field(id, FRICTION, span)),
            _ => None,
        }
    }

    /// `world.name`
    pub(super) fn of_world(&mut self, name: &Name) -> Result<Value, Failed> {
        let Some(field) = Kind::World.field(&name.text) else {
            let names = Kind::World.fields().map(|field| field.name);
            let diagnostic = Diagnostic::error("field", format!("`world` has no field `{}`", name.text));
            return Err(self.report_misspelt(diagnostic.label(name.span, ""), &name.text, names));
        };
        match self.stages.world.and_then(|world| self.given(world, field)) {
            Some(given) => given,
            None if field == GRAVITY => Ok(Value::vector([0.0, 0.0, -EARTH_GRAVITY], Dimension::ACCELERATION)),
            None => self.default_of(field).ok_or_else(|| {
                let diagnostic = Diagnostic::error("missing", format!("`world` has no `{}` to read", field.name));
                let help = format!("give it one, as in `{}: {}`", field.name, field.example);
                self.report(diagnostic.label(name.span, "").help(help))
            }),
        }
    }
}
