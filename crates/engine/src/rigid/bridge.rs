//! The rigid-body engine, as the flow's inlets and outlets see it.

use diorama_flow::bodies::{BodyId, BodyView, BodyWorld, NewBody, Unfit};
use diorama_ir::{ElementId, Mask, Time};
use glam::DVec3;

use super::Rigid;

impl BodyWorld for Rigid<'_> {
    fn next_step(&self) -> Time {
        Rigid::next_step(self)
    }

    fn is_awake(&self) -> bool {
        Rigid::is_awake(self)
    }

    fn has_room(&self, new: &NewBody) -> bool {
        Rigid::has_room(self, new)
    }

    fn add(&mut self, new: NewBody, inlet: ElementId, now: Time) -> Result<BodyView<'_>, Unfit> {
        self.rouse(now);
        let id = Rigid::add(self, new, inlet)?;
        Ok(self.body(id))
    }

    fn remove(&mut self, id: BodyId, now: Time) {
        self.rouse(now);
        Rigid::remove(self, id);
    }

    fn set_mask(&mut self, id: BodyId, mask: Mask) {
        Rigid::set_mask(self, id, mask);
    }

    fn free_bodies(&self) -> Box<dyn Iterator<Item = BodyView<'_>> + '_> {
        Box::new(self.loose())
    }

    fn take_lost(&mut self) -> Vec<BodyId> {
        Rigid::take_lost(self)
    }

    fn extend_to(&mut self, point: DVec3) {
        self.catch_at(point);
    }
}
