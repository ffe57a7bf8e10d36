//! What formulas and films see of a crowd.

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_geometry::{Placement, Shape};
use diorama_ir::{Reading, Value};
use glam::{DQuat, DVec3};

use super::Crowd;
use crate::crowd::member::Member;
use crate::crowd::outlook::Term;

/// A member as a film shows it.
pub struct Appearance {
    pub placement: Placement,
    pub velocity: DVec3,
    pub radius: f64,
    pub shape: Option<Arc<Shape>>,
    pub color: Option<[u8; 3]>,
}

impl Crowd<'_> {
    fn member(&self, index: u32, share: f64) -> Member {
        let place = self.flock.places()[index as usize] as usize;
        self.flock.before[place].toward(&self.flock.after[place], share)
    }

    fn center(&self) -> DVec3 {
        let after = self.measures[1].center(&self.flock.after);
        if self.share >= 1.0 {
            after
        } else {
            self.measures[0]
                .center(&self.flock.before)
                .lerp(after, self.share)
        }
    }

    /// Of a member, or else of the crowd.
    pub(in crate::crowd) fn placement(&self, index: Option<u32>) -> Placement {
        match index {
            Some(index) => self.member(index, self.share).placement(self.gait),
            None => Placement::new(self.center(), DQuat::IDENTITY, DVec3::ONE),
        }
    }

    pub(in crate::crowd) fn read(&self, index: Option<u32>, reading: Reading) -> Option<Value> {
        match index {
            Some(index) => self
                .attributes
                .own(&self.member(index, self.share), self.gait)?
                .read(reading),
            None if reading == Reading::Center => Some(self.center().into()),
            None if self.share >= 1.0 => self.measures[1].read(&self.flock.after, reading),
            None => self.measures[0].read(&self.flock.before, reading),
        }
    }

    /// By index, at a share of the frame under way.
    pub fn appearances(&self, share: f64) -> Result<Vec<Appearance>, Box<Diagnostic>> {
        let share = share.max(self.share);
        self.of_each(&self.outlook, |view, machine| {
            let index = view.own.map_or(0, |own| own.member.index);
            let mut value = |term: &Option<Term>| {
                term.as_ref()
                    .map(|term| term.value(view, machine))
                    .transpose()
            };
            let member = self.member(index, share);
            Ok(Appearance {
                placement: member.placement(self.gait),
                velocity: member.velocity,
                radius: self
                    .traits
                    .get(index as usize)
                    .unwrap_or(&self.traits[0])
                    .radius,
                shape: value(&self.shape)?.and_then(|shape| shape.shape().cloned()),
                color: value(&self.color)?
                    .and_then(|color| color.point())
                    .map(|rgb| rgb.to_array().map(|part| part as u8)),
            })
        })
    }
}
