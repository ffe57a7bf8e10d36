//! Forces that the mass-spring engine puts on bodies. Each lasts for one step.

use glam::DVec3;

use super::body::{BodyStatus, SimulatedBody};
use super::{BodyId, RigidWorld};

impl RigidWorld<'_> {
    /// Applies a force through the centre of mass, and a torque. They keep a free body awake.
    pub fn push(&mut self, id: BodyId, force: DVec3, torque: DVec3) {
        let is_free = self
            .bodies
            .get(id)
            .is_some_and(|body| body.status.is_free());
        if is_free && (force != DVec3::ZERO || torque != DVec3::ZERO) {
            self.add_force(id, force, torque);
            self.wake(id);
        }
    }

    /// Applies a force of drag, which lets a body fall asleep while it lies on something.
    pub fn brake(&mut self, id: BodyId, force: DVec3) {
        let is_moving = self
            .get(id)
            .is_some_and(|body| body.is_free && body.is_awake);
        if !is_moving {
            return;
        }
        let body = &self.bodies[id];
        let is_touching = |other: &SimulatedBody| self.contacts.is_pressed(body, other);
        if body.status == BodyStatus::InHeap || self.near(body.bounds, body.mask).any(is_touching) {
            self.add_force(id, force, DVec3::ZERO);
        } else {
            self.push(id, force, DVec3::ZERO);
        }
    }

    fn add_force(&mut self, id: BodyId, force: DVec3, torque: DVec3) {
        self.bodies[id].force += force;
        self.bodies[id].torque += torque;
        self.pushed.push(id);
    }

    /// Takes all the forces away, at the end of a step.
    pub(super) fn clear_forces(&mut self) {
        for id in self.pushed.drain(..) {
            if let Some(body) = self.bodies.get_mut(id) {
                body.force = DVec3::ZERO;
                body.torque = DVec3::ZERO;
            }
        }
    }
}
