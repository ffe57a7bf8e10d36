//! What must be known of a body to place it.

use super::Evaluator;
use super::expand::EntityId;
use crate::catalog::Kind;
use crate::catalog::body::{FIXED, SHAPE};
use crate::geometry::Shape;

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
}
