//! What the engine of particles and springs needs of bodies, beside their surfaces.

use glam::DVec3;

use super::{BodyId, Loose, Rigid};
use crate::ir::Time;

impl Rigid<'_> {
    /// The time that the bodies have been brought up to.
    pub fn clock(&self) -> Time {
        self.now
    }

    /// There is none once it has been removed.
    pub fn get(&self, id: BodyId) -> Option<Loose<'_>> {
        self.bodies.get(id).map(|_| self.body(id))
    }

    /// A push that lets a body sleep while it lies on something.
    pub fn brake(&mut self, id: BodyId, force: DVec3) {
        let Some(body) = self.bodies.get(id).filter(|_| self.body(id).is_awake) else { return };
        if self.world.contact_pairs_with(body.collider).any(|pair| pair.has_any_active_contact()) {
            self.world.bodies[body.handle].add_force(force, false);
            self.pushed.push(id);
        } else {
            self.push(id, force, DVec3::ZERO);
        }
    }
}
