//! What can be read of bodies before the run.

use diorama_base::source::Span;
use diorama_geometry::Shape;

use crate::catalog::body::{FIXED, FRICTION, SHAPE, STATIC_FRICTION};
use crate::catalog::{FieldSpec, Kind};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::value::Value;

impl Evaluator<'_> {
    /// Whether an entity is a body that is `fixed`, or a plane. No engine moves it, so its place is
    /// known before the run.
    pub fn is_fixed_body(&mut self, id: EntityId) -> bool {
        if self.kind_of(id) != Some(Kind::Body) {
            return false;
        }
        let mut known = |field| self.given(id, field)?.ok()?.as_known().cloned();
        match known(FIXED) {
            Some(fixed) => fixed.is_true(),
            None => known(SHAPE)
                .is_some_and(|shape| shape.shape().is_some_and(|shape| **shape == Shape::Plane)),
        }
    }

    /// What a field of a body is when it is left out, if that depends on its others.
    pub fn implied_of_body(
        &mut self,
        id: EntityId,
        field: &FieldSpec,
        span: Span,
    ) -> Option<Result<Value, ErrorReported>> {
        match self.kind_of(id) {
            Some(Kind::Body) if field == FIXED => Some(Ok(Value::truth(self.is_fixed_body(id)))),
            Some(Kind::Body) if field == STATIC_FRICTION => {
                Some(self.read_field(id, FRICTION, span))
            }
            _ => None,
        }
    }
}
