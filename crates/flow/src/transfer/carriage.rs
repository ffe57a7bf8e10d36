//! Moves that a vehicle is to make: the call, and the place that the target keeps meanwhile.

use diorama_formula::Signal;
use diorama_ir::{ElementId, LoadId};

use crate::elements::Element;
use crate::elements::fleet::board;
use crate::elements::protocol::Reservation;
use crate::kernel::link::LinkId;
use crate::plan::Link;
use crate::simulation::Simulation;
use crate::world::World;

impl Simulation<'_, '_> {
    /// Whether a load may call by this link. A saturated source always has another load, so it calls
    /// for no more than the next vehicle can carry.
    pub(super) fn may_call(&self, link: &Link) -> bool {
        match &self.elements[link.from.index()] {
            Element::Source(source) if source.is_saturated() => {
                let route = self.world.plan.inlets[link.to.index()][link.inlet as usize];
                self.world.board.has_use_for(route)
            }
            _ => true,
        }
    }

    /// Has a load that has been withdrawn from this spot call a vehicle.
    pub(super) fn call_vehicle(&mut self, load: LoadId, spot: u32, route: LinkId) {
        let world = &mut self.world;
        let fleets = world.plan.link(route).route.fleets();
        let Some((mut pickup, rank)) =
            world
                .board
                .prepare(load, spot, route, world.plan, &mut world.kernel)
        else {
            return;
        };
        self.reserve(route, Reservation::Keep);
        let world = &mut self.world;
        pickup.find_slots(world);
        if let Some(attendant) = world.attendants.take(load, fleets) {
            if let Element::Fleet(fleet) = &mut self.elements[attendant.vehicle.0.index()] {
                fleet.take_over(attendant, pickup, world);
            }
            return;
        }
        board::post(pickup, rank, world);
        for id in fleets {
            if let Element::Fleet(fleet) = &mut self.elements[id.index()] {
                fleet.hear_call(world);
            }
        }
        if let Element::Source(source) = &mut self.elements[pickup.sender.index()] {
            source.refill(world);
        }
    }

    /// Lets the fleets that share calls with `leader` choose, and sends the first vehicle.
    pub(crate) fn answer_shared_call(&mut self, leader: ElementId) {
        let world = &mut self.world;
        let mut bids = Vec::new();
        for id in world.board.team_of(leader).to_vec() {
            if let Element::Fleet(fleet) = &mut self.elements[id.index()]
                && let Some(bid) = fleet.choose(world)
            {
                bids.push((id, bid));
            }
        }
        // A route's deliveries are in the order in which it names its fleets.
        let best = bids.into_iter().min_by_key(|(id, bid)| {
            let delivery = world.plan.delivery(bid.route, *id);
            (bid.rank.clone(), bid.remoteness, delivery)
        });
        if let Some((id, bid)) = best
            && let Element::Fleet(fleet) = &mut self.elements[id.index()]
        {
            fleet.accept(bid, world);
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
        if self.world.kernel.status[target].is_watched {
            let World {
                watchers, kernel, ..
            } = &mut self.world;
            watchers.signal(Signal::Element(link.to), kernel);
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
