//! Where an instance of a template puts its contents.

use super::Evaluator;
use super::expand::{EntityId, NamespaceId};
use super::mistakes::Failed;
use crate::catalog::element::{AT, TURN};
use crate::ir;

type Triple = [f64; 3];

/// A turn, and then a move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The rows of its matrix.
    turn: [Triple; 3],
    at: Triple,
}

const AXES: [usize; 3] = [0, 1, 2];

impl Placement {
    const NONE: Placement = Placement { turn: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], at: [0.0; 3] };

    /// The angles are about the fixed X, Y and then Z.
    fn new(at: Triple, angles: Triple) -> Placement {
        // Snapped, so that a quarter turn gives whole coordinates.
        let exact = |x: f64| if x.abs() < 1e-15 { 0.0 } else { x };
        let [(sx, cx), (sy, cy), (sz, cz)] = angles.map(libm::sincos).map(|(sin, cos)| (exact(sin), exact(cos)));
        let turn = [
            [cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx],
            [sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx],
            [-sy, cy * sx, cy * cx],
        ];
        Placement { turn, at }
    }

    pub fn point(&self, point: Triple) -> Triple {
        AXES.map(|row| self.at[row] + AXES.iter().map(|&axis| self.turn[row][axis] * point[axis]).sum::<f64>())
    }

    /// The angles of something that has these inside the placement.
    pub fn angles(&self, angles: Triple) -> Triple {
        if self.turn == Placement::NONE.turn {
            return angles;
        }
        let [x, y, z] = self.after(&Placement::new([0.0; 3], angles)).turn;
        let level = libm::hypot(x[0], y[0]);
        if level < 1e-12 {
            // Pointing straight up or down, the turns about X and Z do the same.
            return [0.0, libm::atan2(-z[0], level), libm::atan2(-x[1], y[1])];
        }
        [libm::atan2(z[1], z[2]), libm::atan2(-z[0], level), libm::atan2(y[0], x[0])].map(|angle| angle + 0.0)
    }

    fn after(&self, inner: &Placement) -> Placement {
        let entry = |row: usize, column: usize| AXES.iter().map(|&k| self.turn[row][k] * inner.turn[k][column]).sum();
        Placement { turn: AXES.map(|row| AXES.map(|column| entry(row, column))), at: self.point(inner.at) }
    }

    fn inverse(&self) -> Placement {
        let back = Placement { turn: AXES.map(|row| AXES.map(|column| self.turn[column][row])), at: [0.0; 3] };
        Placement { at: back.point(self.at.map(|part| -part)), ..back }
    }
}

/// A value of `at` or `turn` as three numbers. One angle is about Z.
pub fn triple(value: &ir::Value) -> Triple {
    match value {
        ir::Value::Vector(parts) => **parts,
        other => [0.0, 0.0, other.number().unwrap_or_default()],
    }
}

impl Evaluator<'_> {
    /// From the coordinates of a namespace into those of the world.
    pub fn placement(&mut self, namespace: NamespaceId) -> Result<Placement, Failed> {
        if let Some(known) = self.placements.get(&namespace.0) {
            return Ok(*known);
        }
        let placement = self.placement_along(&self.holders(namespace))?;
        self.placements.insert(namespace.0, placement);
        Ok(placement)
    }

    /// From the coordinates of one namespace into those of another. It reads nothing of the instances that hold both.
    pub(super) fn placement_between(&mut self, from: NamespaceId, to: NamespaceId) -> Result<Placement, Failed> {
        let (from, to) = (self.holders(from), self.holders(to));
        let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
        Ok(self.placement_along(&to[shared..])?.inverse().after(&self.placement_along(&from[shared..])?))
    }

    /// Whether an instance around a namespace has an `at`.
    pub fn is_placed(&self, namespace: NamespaceId) -> bool {
        self.holders(namespace).into_iter().any(|instance| self.written(instance, AT).is_some())
    }

    /// The instances around a namespace, outermost first.
    fn holders(&self, namespace: NamespaceId) -> Vec<EntityId> {
        let holder = |namespace: NamespaceId| Some(self.namespaces[namespace.0].instance?.entity);
        let mut all: Vec<_> =
            std::iter::successors(holder(namespace), |&id| holder(self.entity(id).frame.namespace)).collect();
        all.reverse();
        all
    }

    fn placement_along(&mut self, instances: &[EntityId]) -> Result<Placement, Failed> {
        instances.iter().try_fold(Placement::NONE, |outer, &instance| {
            let [at, turn] = [AT, TURN].map(|field| {
                let value = self.given(instance, field).transpose()?;
                Ok(value.as_ref().and_then(|value| value.as_known()).map_or([0.0; 3], triple))
            });
            Ok(outer.after(&Placement::new(at?, turn?)))
        })
    }
}
