//! What formulas and recordings see of a crowd.

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_geometry::{Placement, Shape};
use diorama_ir::{Reading, Value};
use glam::{DQuat, DVec3};

use super::Crowd;
use crate::crowd::inputs::MemberFormula;
use crate::crowd::member::Member;

/// A member as a recording shows it.
pub struct Appearance {
    pub placement: Placement,
    pub velocity: DVec3,
    pub radius: f64,
    pub shape: Option<Arc<Shape>>,
    pub color: Option<[u8; 3]>,
}

impl Crowd<'_> {
    /// A member at a fraction of the frame under way.
    fn member(&self, index: u32, fraction: f64) -> Member {
        let rank = self.flock.ranks()[index as usize] as usize;
        self.flock.before[rank].interpolate(&self.flock.after[rank], fraction)
    }

    fn center(&self) -> DVec3 {
        let after = self.measures[1].center(&self.flock.after);
        if self.fraction >= 1.0 {
            after
        } else {
            self.measures[0]
                .center(&self.flock.before)
                .lerp(after, self.fraction)
        }
    }

    /// The placement of a member, or with no index that of the crowd's centre.
    pub(in crate::crowd) fn placement(&self, index: Option<u32>) -> Placement {
        match index {
            Some(index) => self.member(index, self.fraction).placement(self.locomotion),
            None => Placement::new(self.center(), DQuat::IDENTITY, DVec3::ONE),
        }
    }

    /// A reading of a member, or with no index of the whole crowd.
    pub(in crate::crowd) fn read(&self, index: Option<u32>, reading: Reading) -> Option<Value> {
        match index {
            Some(index) => {
                let member = self.member(index, self.fraction);
                self.attributes.own(&member, self.locomotion)?.read(reading)
            }
            None if reading == Reading::Center => Some(self.center().into()),
            None if self.fraction >= 1.0 => self.measures[1].read(&self.flock.after, reading),
            None => self.measures[0].read(&self.flock.before, reading),
        }
    }

    /// The appearance of each member by index, at a fraction of the frame under way.
    pub fn appearances(&self, fraction: f64) -> Result<Vec<Appearance>, Box<Diagnostic>> {
        let fraction = fraction.max(self.fraction);
        self.map_members(&self.inputs, |env, interpreter| {
            let index = env.own.map_or(0, |own| own.member.index);
            let mut value = |term: &Option<MemberFormula>| {
                term.as_ref()
                    .map(|term| term.value(env, interpreter))
                    .transpose()
            };
            let member = self.member(index, fraction);
            let traits = self.traits.get(index as usize).unwrap_or(&self.traits[0]);
            let shape = value(&self.shape)?.and_then(|shape| shape.shape().cloned());
            let rgb = value(&self.color)?.and_then(|color| color.point());
            Ok(Appearance {
                placement: member.placement(self.locomotion),
                velocity: member.velocity,
                radius: traits.radius,
                shape,
                color: rgb.map(|rgb| rgb.to_array().map(|part| part as u8)),
            })
        })
    }
}
