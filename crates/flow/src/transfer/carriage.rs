//! Moves that a vehicle is to make: the call, and the place that the target keeps meanwhile.

use diorama_ir::ElementId;

use crate::elements::Element;
use crate::elements::fleet::Pickup;
use crate::elements::protocol::Reservation;
use crate::kernel::link::LinkId;
use crate::simulation::Simulation;

impl Simulation<'_, '_> {
    /// Whether a sender may call the fleet. A saturated source always has another load, so it calls
    /// for no more than the next vehicle can carry.
    pub(super) fn may_call(&self, fleet: ElementId, sender: ElementId, delivery: LinkId) -> bool {
        if let Element::Source(source) = &self.elements[sender.index()]
            && source.is_saturated()
            && let Element::Fleet(fleet) = &self.elements[fleet.index()]
        {
            return fleet.has_use_for(delivery);
        }
        true
    }

    /// Has a withdrawn load call a vehicle.
    pub(super) fn call_vehicle(&mut self, fleet: ElementId, pickup: Pickup) {
        self.reserve(pickup.delivery, Reservation::Keep);
        if let Element::Fleet(fleet) = &mut self.elements[fleet.index()] {
            fleet.call(pickup, &mut self.world);
        }
        if let Element::Source(source) = &mut self.elements[pickup.sender.index()] {
            source.refill(&mut self.world);
        }
    }

    /// Keeps a place in the target of a link, or gives it up.
    pub(super) fn reserve(&mut self, link: LinkId, change: Reservation) {
        let link = self.world.plan.link(link);
        let target = link.to.index();
        self.world.note_standing(link.to);
        let expected = &mut self.world.kernel.status[target].expected;
        match change {
            Reservation::Keep => *expected += 1,
            Reservation::Cancel => *expected -= 1,
        }
        let occupancy = &mut self.world.kernel.occupancies[target];
        if occupancy.has_admission_rule {
            return self.elements[target].reserve(link, change);
        }
        match change {
            Reservation::Keep => occupancy.room -= 1,
            Reservation::Cancel => occupancy.room += 1,
        }
    }
}
