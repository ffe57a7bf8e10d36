//! How fast an island's joints make its bodies swing, which bounds the length of a part of a step.

use diorama_ir::JointKind;
use glam::DVec3;

use super::Island;
use super::mover::Mover;
use super::row::Row;
use crate::rigid::joint::Restraint;

/// A load that swings over the top pulls with five times its weight.
const SWINGING: f64 = 10.0;

impl Island<'_, '_> {
    /// The highest angular frequency of a joint that is a spring.
    pub(super) fn spring_frequency(&self) -> f64 {
        let mut highest = 0.0_f64;
        for hold in &self.holds {
            for restraint in &hold.link.restraints {
                if let Some([stiffness, _]) =
                    restraint.spring.filter(|[stiffness, _]| *stiffness > 0.0)
                {
                    let jacobian = hold.stance(&self.movers).jacobian(restraint.coordinate);
                    highest = highest
                        .max(stiffness * Row::new(hold.ends, jacobian, &self.movers).mobility);
                }
            }
        }
        highest.sqrt()
    }

    /// A link of a chain swings across the pull on it, as a string does: that is its geometric stiffness. Gives a bound
    /// on the angular frequency of that, and the place among the links of a joint that pulls so. `force` tells what a
    /// restraint bears.
    pub(super) fn chain_frequency(&self, force: impl Fn(&Restraint) -> f64) -> (f64, usize) {
        let mut squares = vec![0.0; self.members.len()];
        let mut highest = (0.0, 0);
        for hold in &self.holds {
            let lengths = hold
                .link
                .restraints
                .iter()
                .filter(|restraint| restraint.coordinate.is_length());
            let pull = lengths
                .map(|restraint| force(restraint) * force(restraint))
                .sum::<f64>()
                .sqrt();
            let is_anchored = hold.ends.iter().any(|&end| !self.movers[end].is_free);
            let is_rope = hold.link.spec.kind == JointKind::Rope;
            for (end, arm) in hold.ends.into_iter().zip(hold.stance(&self.movers).arms) {
                let Some(square) = squares.get_mut(end) else {
                    continue;
                };
                let mover = &self.movers[end];
                let mut agility = mover.agility_across(arm.normalize_or(DVec3::X));
                if is_rope {
                    *square += 2.0 * pull / (hold.link.length.max(hold.link.size) * mover.mass);
                } else if is_anchored {
                    // It cannot turn without swinging its mass round the joint.
                    agility = agility.min(2.0 / (mover.mass * arm.length_squared()));
                }
                *square += pull * arm.length() * agility;
                if *square > highest.0 {
                    highest = (*square, hold.place);
                }
            }
        }
        (highest.0.sqrt(), highest.1)
    }

    /// The greatest pull that the island's weight could put on a joint as it swings, with much to spare.
    pub(super) fn greatest_pull(&self) -> f64 {
        let weight = |mover: &Mover| mover.mass * mover.acceleration().length();
        SWINGING
            * self.movers[..self.members.len()]
                .iter()
                .map(weight)
                .sum::<f64>()
    }
}
