//! The rigid-body engine, as the flow's inlets and outlets see it.

use diorama_flow::bodies::{BodyId, BodyView, BodyWorld, NewBody, Unfit};
use diorama_ir::{ElementId, Mask, Time};
use glam::DVec3;

use super::RigidWorld;

impl BodyWorld for RigidWorld<'_> {
    fn next_step(&self) -> Time {
        RigidWorld::next_step(self)
    }

    fn is_awake(&self) -> bool {
        RigidWorld::is_awake(self)
    }

    fn has_room(&self, new: &NewBody) -> bool {
        RigidWorld::has_room(self, new)
    }

    fn add(&mut self, new: NewBody, inlet: ElementId, now: Time) -> Result<BodyView<'_>, Unfit> {
        self.catch_up_clock(now);
        let id = RigidWorld::add(self, new, inlet)?;
        Ok(self.body(id))
    }

    fn remove(&mut self, id: BodyId, now: Time) {
        self.catch_up_clock(now);
        RigidWorld::remove(self, id);
    }

    fn set_mask(&mut self, id: BodyId, mask: Mask) {
        RigidWorld::set_mask(self, id, mask);
    }

    fn free_bodies(&self) -> Box<dyn Iterator<Item = BodyView<'_>> + '_> {
        Box::new(RigidWorld::free_bodies(self))
    }

    fn take_lost(&mut self) -> Vec<BodyId> {
        RigidWorld::take_lost(self)
    }

    fn extend_to(&mut self, point: DVec3) {
        self.extend_down_to(point);
    }
}
