//! What the engine of particles and springs needs of bodies, beside their surfaces.

use diorama_ir::Time;
use glam::DVec3;

use super::body::{Body, Status};
use super::{BodyId, BodyView, Rigid};

impl Rigid<'_> {
    /// The time that the bodies have been brought up to.
    pub fn clock(&self) -> Time {
        self.now
    }

    /// There is none once it has been removed.
    pub fn get(&self, id: BodyId) -> Option<BodyView<'_>> {
        self.bodies.get(id).map(|_| self.body(id))
    }

    /// A push that lets a body sleep while it lies on something.
    pub fn brake(&mut self, id: BodyId, force: DVec3) {
        if !self
            .get(id)
            .is_some_and(|body| body.is_free && body.is_awake)
        {
            return;
        }
        let body = &self.bodies[id];
        let is_touching = |other: &Body| self.contacts.is_pressed(body, other);
        if body.status == Status::InHeap || self.near(body.bounds, body.mask).any(is_touching) {
            self.add_force(id, force, DVec3::ZERO);
        } else {
            self.push(id, force, DVec3::ZERO);
        }
    }
}
