//! How loads enter and leave a station.

use diorama_ir::{ElementId, LoadId, Time};

use super::Station;
use crate::elements::protocol::{Receiver, Reservation, Sender};
use crate::kernel::link::LinkId;
use crate::observe::deadlock::precondition::is_shut_by_capacity;
use crate::observe::snapshot::LoadPosition;
use crate::plan::{Leg, Link};
use crate::transfer::offer::Offer;
use crate::world::World;

impl Receiver for Station<'_> {
    fn can_take(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        if self.cold.is_selective {
            return self.can_select(load, link, world);
        }
        if self.cold.gatherer.is_some() {
            return self.can_gather(load, link, world);
        }
        if self.cold.is_unlimited && !self.idle.is_empty() {
            return true;
        }
        let places = self
            .cold
            .spec
            .queue
            .map_or(u32::MAX, |queue| queue.saturating_add(self.idle.len()));
        link.leg == Leg::Delivery
            || self.cold.queued + world.kernel.status[self.id.index()].expected < places
    }

    fn can_take_back(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        // A load that leaves makes room for itself.
        self.cold.takes_singly || self.can_take(load, link, world)
    }

    fn reserve(&mut self, link: &Link, change: Reservation) {
        let reserved = &mut self.cold.reserved[link.inlet as usize];
        match change {
            Reservation::Keep => *reserved += 1,
            Reservation::Cancel => *reserved -= 1,
        }
    }

    #[inline(always)]
    fn take(&mut self, load: LoadId, link: LinkId, world: &mut World) {
        self.take_inline(load, link, false, world);
    }

    fn is_full(&self, world: &World) -> bool {
        let occupancy = &world.kernel.occupancies[self.id.index()];
        if !occupancy.has_admission_rule {
            return occupancy.is_full();
        }
        self.is_blocked(false, world) && self.free_places() == 0
    }

    fn is_shut_to(
        &mut self,
        load: LoadId,
        link: &Link,
        sender: ElementId,
        world: &mut World,
    ) -> bool {
        if link.returns_to(sender) && self.cold.takes_singly {
            return false;
        }
        if !world.kernel.occupancies[self.id.index()].has_admission_rule {
            return is_shut_by_capacity(link, sender, world);
        }
        let stands_still = self.has_no_server_to_give(false, world) || self.is_starved(world);
        stands_still && !self.can_take(load, link, world)
    }
}

/// The spot of an offer is its place among the finished loads, and that of a withdrawn load is its
/// server.
impl<'a> Sender<'a> for Station<'a> {
    #[inline(always)]
    fn offer(&mut self, index: usize, _: &mut World) -> Option<Offer> {
        self.finished_offer(index)
    }

    #[inline(always)]
    fn withdraw(&mut self, offer: Offer, world: &mut World) -> u32 {
        let withdrawn = if offer.spot == 0 {
            self.finished.pop_front()
        } else {
            self.withdraw_later(offer.spot)
        };
        if !self.finished.is_empty() {
            world.wake(self.id);
        }
        withdrawn.map_or(0, |(_, server)| server)
    }

    #[inline(always)]
    fn release(&mut self, load: LoadId, spot: u32, _: LinkId, world: &mut World<'a, '_>) {
        world.leave(self.id, load);
        if !self.has_fast_path {
            return self.release_general(spot, world);
        }
        match self.pop_next_fast(world) {
            Some(next) => self.start_work_fast(spot, next, world),
            None => self.become_idle_fast(spot, world),
        }
        world.offer_room(self.id);
    }

    fn position_of_withdrawn(&self, spot: u32) -> Option<LoadPosition> {
        Some(LoadPosition::Unit {
            number: spot,
            place: 0,
        })
    }
}

impl Station<'_> {
    /// [`Receiver::take`] with the fast path inlined. `is_last` says that this ends the only step of
    /// the instant.
    #[inline(always)]
    pub fn take_inline(&mut self, load: LoadId, link: LinkId, is_last: bool, world: &mut World) {
        if !self.has_fast_path {
            return self.take_general_apart(load, link, is_last, world);
        }
        world.enter(self.id, load);
        match self.idle.take_lowest() {
            Some(server) => {
                self.wait.record(Time::ZERO);
                self.start_work_fast(server, load, world);
            }
            None => {
                self.queue.add_plain(load, &mut world.kernel.loads);
                self.queue_length.raise(world.kernel.now);
            }
        }
    }

    /// The same with the general path inlined.
    #[inline(always)]
    pub fn take_apart(&mut self, load: LoadId, link: LinkId, is_last: bool, world: &mut World) {
        if self.has_fast_path {
            self.take_fast_apart(load, link, world);
        } else {
            self.take_general(load, link, is_last, world);
        }
    }

    #[inline(never)]
    fn take_fast_apart(&mut self, load: LoadId, link: LinkId, world: &mut World) {
        self.take_inline(load, link, false, world);
    }

    #[inline(never)]
    fn take_general_apart(&mut self, load: LoadId, link: LinkId, is_last: bool, world: &mut World) {
        self.take_general(load, link, is_last, world);
    }

    /// Offers a withdrawn load again, after those that have been ready for as long or longer.
    pub fn offer_again(&mut self, load: LoadId, server: u32, world: &World) {
        let loads = &world.kernel.loads;
        let place = self
            .finished
            .partition_point(|(other, _)| loads[*other].ready <= loads[load].ready);
        self.finished.insert(place, (load, server));
    }

    #[inline(never)]
    fn withdraw_later(&mut self, spot: u32) -> Option<(LoadId, u32)> {
        self.finished.remove(spot as usize)
    }

    #[inline(never)]
    fn release_general(&mut self, number: u32, world: &mut World) {
        let server = &mut self.servers[number as usize];
        server.held = server.held.saturating_sub(1);
        if server.held == 0 {
            self.free_server(number, world);
            world.offer_room(self.id);
        }
    }
}
