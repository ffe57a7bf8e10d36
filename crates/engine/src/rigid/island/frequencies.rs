//! How fast an island's joints make its bodies oscillate, which bounds the length of a slice.

use diorama_ir::JointKind;
use glam::DVec3;

use super::Island;
use super::row::Row;
use super::solver_body::SolverBody;
use crate::rigid::joint::JointConstraint;

/// A generous bound on a joint's pull, in weights. A load that swings over the top pulls with five.
const SWINGING: f64 = 10.0;

impl Island<'_, '_> {
    /// The highest angular frequency of a joint that is a spring.
    pub(super) fn spring_frequency(&self) -> f64 {
        let mut highest = 0.0_f64;
        for joint in &self.joints {
            for constraint in &joint.state.constraints {
                if let Some([stiffness, _]) = constraint.spring
                    && stiffness > 0.0
                {
                    let jacobian = joint
                        .world_frames(&self.solver_bodies)
                        .jacobian(constraint.coordinate);
                    let row = Row::new(joint.ends, jacobian, &self.solver_bodies);
                    highest = highest.max(stiffness * row.mobility);
                }
            }
        }
        highest.sqrt()
    }

    /// A bound on the angular frequency with which a link of a chain swings across the pull on it,
    /// as a string does. That is its geometric stiffness. Also returns the index of a joint that
    /// pulls so. `force` tells what a constraint bears.
    pub(super) fn chain_frequency(&self, force: impl Fn(&JointConstraint) -> f64) -> (f64, usize) {
        let mut squares = vec![0.0; self.members.len()];
        let mut highest = 0.0;
        let mut tautest = 0;
        for joint in &self.joints {
            let lengths = joint
                .state
                .constraints
                .iter()
                .filter(|constraint| constraint.coordinate.is_length());
            let pull = lengths
                .map(|constraint| force(constraint) * force(constraint))
                .sum::<f64>()
                .sqrt();
            let is_anchored = joint
                .ends
                .iter()
                .any(|&end| !self.solver_bodies[end].is_free);
            let is_rope = joint.state.spec.kind == JointKind::Rope;
            for (end, arm) in joint
                .ends
                .into_iter()
                .zip(joint.world_frames(&self.solver_bodies).arms)
            {
                let Some(square) = squares.get_mut(end) else {
                    continue;
                };
                let body = &self.solver_bodies[end];
                let mut agility = body.agility_across(arm.normalize_or(DVec3::X));
                if is_rope {
                    *square += 2.0 * pull / (joint.state.length.max(joint.state.size) * body.mass);
                } else if is_anchored {
                    // It cannot turn without swinging its mass round the joint.
                    agility = agility.min(2.0 / (body.mass * arm.length_squared()));
                }
                *square += pull * arm.length() * agility;
                if *square > highest {
                    highest = *square;
                    tautest = joint.index;
                }
            }
        }
        (f64::sqrt(highest), tautest)
    }

    /// The greatest pull that the island's weight could put on a joint as it swings, with much to
    /// spare.
    pub(super) fn greatest_pull(&self) -> f64 {
        let weight = |body: &SolverBody| body.mass * body.acceleration().length();
        SWINGING * self.free_bodies().iter().map(weight).sum::<f64>()
    }
}
