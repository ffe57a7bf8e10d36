//! Where an instance of a template puts its contents.

use diorama_geometry::{Placement, angles_of_turn, turn_of_angles};
use diorama_ir as ir;
use glam::DVec3;

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::expand::{EntityId, NamespaceId};
use crate::catalog::element::{AT, TURN};

/// A value of `at` or `turn` as three numbers. One angle is about Z.
pub fn triple(value: &ir::Value) -> DVec3 {
    value.angles().unwrap_or_default()
}

/// The angles of something that has these inside a placement.
pub fn turned(placement: &Placement, angles: DVec3) -> DVec3 {
    if placement.0.matrix3 == Placement::IDENTITY.0.matrix3 {
        return angles;
    }
    angles_of_turn(placement.pose().turn * turn_of_angles(angles))
        .map(|angle| if angle.abs() < 1e-14 { 0.0 } else { angle })
}

impl Evaluator<'_> {
    /// From the coordinates of a namespace into those of the world.
    pub fn placement(&mut self, namespace: NamespaceId) -> Result<Placement, ErrorReported> {
        if let Some(known) = self.placements.get(&namespace.0) {
            return Ok(*known);
        }
        let placement = self.placement_along(&self.holders(namespace))?;
        self.placements.insert(namespace.0, placement);
        Ok(placement)
    }

    /// From the coordinates of one namespace into those of another. It reads nothing of the instances that hold both.
    pub(super) fn placement_between(
        &mut self,
        from: NamespaceId,
        to: NamespaceId,
    ) -> Result<Placement, ErrorReported> {
        let from = self.holders(from);
        let to = self.holders(to);
        let shared = from
            .iter()
            .zip(&to)
            .take_while(|(one, other)| one == other)
            .count();
        Ok(self
            .placement_along(&to[shared..])?
            .inverse()
            .ok_or(ErrorReported)?
            * self.placement_along(&from[shared..])?)
    }

    /// Whether an instance around a namespace has an `at`.
    pub fn is_placed(&self, namespace: NamespaceId) -> bool {
        self.holders(namespace)
            .into_iter()
            .any(|instance| self.written(instance, AT).is_some())
    }

    /// The instances around a namespace, outermost first.
    pub(super) fn holders(&self, namespace: NamespaceId) -> Vec<EntityId> {
        let holder = |namespace: NamespaceId| Some(self.namespaces[namespace.0].instance?.entity);
        let mut all: Vec<_> = std::iter::successors(holder(namespace), |&id| {
            holder(self.entity(id).frame.namespace)
        })
        .collect();
        all.reverse();
        all
    }

    fn placement_along(&mut self, instances: &[EntityId]) -> Result<Placement, ErrorReported> {
        instances
            .iter()
            .try_fold(Placement::IDENTITY, |outer, &instance| {
                Ok(outer * self.own_placement(instance)?)
            })
    }

    /// From the `at` and `turn` of an instance or a flow element.
    pub fn own_placement(&mut self, id: EntityId) -> Result<Placement, ErrorReported> {
        let [at, turn] = [AT, TURN].map(|field| {
            self.note_read(id, field);
            let value = self.given(id, field).transpose()?;
            Ok(value
                .as_ref()
                .and_then(|value| value.as_known())
                .map_or(DVec3::ZERO, triple))
        });
        Ok(Placement::new(at?, turn_of_angles(turn?), DVec3::ONE))
    }
}
