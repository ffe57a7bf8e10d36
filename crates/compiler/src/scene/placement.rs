//! Where an instance of a template puts its contents.

use diorama_geometry::{Placement, angles_of_turn, turn_of_angles};
use diorama_ir as ir;
use glam::DVec3;

use crate::catalog::element::{AT, TURN};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::expand::NamespaceId;

/// A value of `at` or `turn` as three numbers. One angle is about Z.
pub fn as_vector(value: &ir::Value) -> DVec3 {
    value.angles().unwrap_or_default()
}

/// The angles of something that has `angles` inside a placement, seen from outside it.
pub fn turned(placement: &Placement, angles: DVec3) -> DVec3 {
    if placement.0.matrix3 == Placement::IDENTITY.0.matrix3 {
        return angles;
    }
    angles_of_turn(placement.pose().turn * turn_of_angles(angles))
        .map(|angle| if angle.abs() < 1e-14 { 0.0 } else { angle })
}

impl Evaluator<'_> {
    /// The transform from the coordinates of a namespace into those of the world.
    pub fn placement(&mut self, namespace: NamespaceId) -> Result<Placement, ErrorReported> {
        if let Some(known) = self.placements.get(&namespace.0) {
            return Ok(*known);
        }
        let placement = self.placement_along(&self.enclosing_instances(namespace))?;
        self.placements.insert(namespace.0, placement);
        Ok(placement)
    }

    /// The transform from the coordinates of one namespace into those of another. It reads nothing
    /// of the instances that hold both.
    pub fn placement_between(
        &mut self,
        from: NamespaceId,
        to: NamespaceId,
    ) -> Result<Placement, ErrorReported> {
        let from = self.enclosing_instances(from);
        let to = self.enclosing_instances(to);
        let shared = from
            .iter()
            .zip(&to)
            .take_while(|(one, other)| one == other)
            .count();
        let into_target = self
            .placement_along(&to[shared..])?
            .inverse()
            .ok_or(ErrorReported)?;
        Ok(into_target * self.placement_along(&from[shared..])?)
    }

    /// Whether an instance around a namespace has an `at`.
    pub fn is_placed(&self, namespace: NamespaceId) -> bool {
        self.enclosing_instances(namespace)
            .into_iter()
            .any(|instance| self.written(instance, AT).is_some())
    }

    /// The instances around a namespace, outermost first.
    pub fn enclosing_instances(&self, namespace: NamespaceId) -> Vec<EntityId> {
        let instance_of =
            |namespace: NamespaceId| Some(self.namespaces[namespace.0].instance?.entity);
        let mut all: Vec<_> = std::iter::successors(instance_of(namespace), |&id| {
            instance_of(self.entity(id).frame.namespace)
        })
        .collect();
        all.reverse();
        all
    }

    /// The product of the placements of instances, outermost first.
    fn placement_along(&mut self, instances: &[EntityId]) -> Result<Placement, ErrorReported> {
        instances
            .iter()
            .try_fold(Placement::IDENTITY, |outer, &instance| {
                Ok(outer * self.own_placement(instance)?)
            })
    }

    /// The placement that the `at` and `turn` of an instance or a flow element give it.
    pub fn own_placement(&mut self, id: EntityId) -> Result<Placement, ErrorReported> {
        let [at, turn] = [AT, TURN].map(|field| {
            self.note_read(id, field);
            let value = self.given(id, field).transpose()?;
            Ok(value
                .as_ref()
                .and_then(|value| value.as_known())
                .map_or(DVec3::ZERO, as_vector))
        });
        Ok(Placement::new(at?, turn_of_angles(turn?), DVec3::ONE))
    }
}
