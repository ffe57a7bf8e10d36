//! How loads get from a station's queue to its servers, where that is not simply first come, first
//! served at once.

use diorama_ir::{LoadId, Time};

use super::Station;
use super::pairing::Pair;
use super::range_batches::BatchChoice;
use crate::kernel::link::LinkId;
use crate::plan::{Leg, Link};
use crate::world::World;

/// What a station can do next that gives servers to some loads and not to others.
enum Choice {
    /// A load takes an idle server.
    Start(Pair),
    Preempt(Pair),
    Batch(BatchChoice),
}

impl Station<'_> {
    #[inline(always)]
    pub fn free_places(&self) -> u32 {
        self.cold.places.saturating_sub(self.cold.queued)
    }

    #[inline(always)]
    pub(super) fn take_general(
        &mut self,
        load: LoadId,
        link: LinkId,
        is_last: bool,
        world: &mut World,
    ) {
        if !self.is_simple || self.is_ranked && self.free_places() == 0 {
            return self.take_with_care(load, link, world);
        }
        world.enter(self.id, load);
        self.queue_length.raise(world.kernel.now);
        // A buffer that waits evaluates its `pick` again.
        world.offer_room(self.id);
        let has_server = !self.idle.is_empty();
        if has_server && self.cold.queued == 0 {
            if is_last && !self.cold.picks_by_server && world.is_quiet() {
                return self.serve_last(load, world);
            }
            if !self.is_ranked {
                return self.assign(load, world);
            }
        }
        self.queue.add(load, world);
        self.cold.queued += 1;
        if has_server && self.is_ranked {
            world.choosers.defer(self.id, &mut world.kernel);
        } else if has_server {
            self.serve_queue(world);
        }
    }

    /// Starts a server on a load that has found the queue empty, when nothing else is left in this
    /// instant. Its choice and its grant would come next.
    #[inline(never)]
    fn serve_last(&mut self, load: LoadId, world: &mut World) {
        self.queue.pass_through(load, world);
        if let Some(server) = self.take_server(load, world) {
            self.begin_single(server, load, true, world);
        }
    }

    /// Takes in a load at a station that is not simple, or whose ranked queue is full.
    #[inline(never)]
    fn take_with_care(&mut self, load: LoadId, link: LinkId, world: &mut World) {
        let link = world.plan.link(link);
        if self.packs_from(link) {
            world.enter(self.id, load);
            self.pack_arrival(load, link, world);
            return self.serve_queue(world);
        }
        // A full queue makes room first, so the newcomer is not among those that it chooses from.
        if self.is_ranked && self.free_places() == 0 {
            self.choose(world);
        }
        world.enter(self.id, load);
        self.provide_servers(world);
        let is_full = self.free_places() == 0;
        self.enqueue(load, world);
        self.cold.queued += 1;
        self.note_key(load, world);
        if let Some(patience) = &mut self.cold.patience {
            patience.begin_patience(load, world);
        }
        self.wake_servers_for(load, world);
        if self.is_ranked && is_full {
            self.choose(world);
        }
        self.serve_queue(world);
    }

    /// Gives waiting loads to servers. A station that ranks them puts that off until all have come
    /// in.
    #[inline(never)]
    pub(super) fn serve_queue(&mut self, world: &mut World) {
        if self.cold.is_selective {
            let may_join = self
                .cold
                .gatherer
                .as_ref()
                .is_some_and(|gatherer| !gatherer.filling.is_empty());
            self.cold.may_choose = self.cold.queued > 0
                && (self.cold.preemption.is_some() || may_join || self.has_wakeful_server(world));
        }
        if !self.is_ranked {
            while self.choose(world) {}
        } else if self.can_choose(world.kernel.now) {
            world.choosers.defer(self.id, &mut world.kernel);
        }
        self.schedule_deadlines(world);
        world.offer_room(self.id);
    }

    /// Makes one choice that was put off, and says whether there was one to make.
    /// `is_last_choice` says that no other element has one.
    #[inline(always)]
    pub fn choose_now(&mut self, is_last_choice: bool, world: &mut World) -> bool {
        if !self.is_simple || self.cold.picks_by_server {
            let has_chosen = self.choose(world);
            if has_chosen {
                self.serve_queue(world);
            }
            return has_chosen;
        }
        if self.idle.is_empty() {
            return false;
        }
        let Some(load) = self.queue.take_best(world) else {
            return false;
        };
        self.cold.queued -= 1;
        let Some(server) = self.take_server(load, world) else {
            return false;
        };
        if self.cold.queued > 0 && !self.idle.is_empty() {
            world.choosers.defer(self.id, &mut world.kernel);
        }
        world.offer_room(self.id);
        if is_last_choice && world.is_quiet() {
            self.begin_last(server, load, world);
        } else {
            self.begin_with(server, load, world);
        }
        true
    }

    /// Whether it has a choice to make. For a selective station, it says whether it may have one.
    pub fn can_choose(&self, now: Time) -> bool {
        match self.cold.gatherer {
            _ if self.cold.is_selective => self.cold.may_choose,
            Some(_) => self.can_gather_from_queue(now),
            None => !self.idle.is_empty() && !self.queue.is_empty(),
        }
    }

    /// Gives one server its load or its batch, and says whether it could.
    #[inline(never)]
    fn choose(&mut self, world: &mut World) -> bool {
        if !self.cold.is_selective {
            if self.cold.gatherer.is_some() {
                return self.gather_from_queue(world);
            }
            if !self.cold.picks_by_server {
                return !self.idle.is_empty() && self.choose_single(world);
            }
        }
        match self.next_choice(world) {
            Some(Choice::Start(Pair { load, spot, server })) => {
                self.take_from_queue(load, spot, world);
                self.idle.remove(server);
                self.begin_with(server, load, world);
            }
            Some(Choice::Preempt(pair)) => self.preempt(pair, world),
            Some(Choice::Batch(choice)) => self.make_batch(choice, world),
            None => {
                self.cold.may_choose = false;
                return false;
            }
        }
        true
    }

    fn next_choice(&mut self, world: &mut World) -> Option<Choice> {
        if self.cold.queued == 0 {
            return None;
        }
        if self.cold.gatherer.is_some() {
            return self.next_batch(world).map(Choice::Batch);
        }
        let start = self.next_pair(world).map(Choice::Start);
        start.or_else(|| self.next_preemption(world).map(Choice::Preempt))
    }

    /// Whether a selective station takes a load. Its free servers are no places, but it has one place
    /// more than its queue if a choice would make room.
    pub(super) fn can_select(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        let reserved = world.kernel.status[self.id.index()].expected;
        if link.leg == Leg::Delivery || reserved != self.free_places() {
            return link.leg == Leg::Delivery || reserved < self.free_places();
        }
        if self.next_choice(world).is_some() {
            return self.cold.queued <= self.cold.places;
        }
        self.cold.gatherer.is_none()
            && (self.fits_idle_server(load, world) || self.could_preempt(load, world))
    }

    /// Gives the best load to an idle server, of which there must be one.
    #[inline(always)]
    fn choose_single(&mut self, world: &mut World) -> bool {
        let Some(load) = self.queue.take_best(world) else {
            return false;
        };
        self.cold.queued -= 1;
        self.assign(load, world);
        true
    }

    /// Starts the best idle server on a load.
    #[inline(always)]
    fn assign(&mut self, load: LoadId, world: &mut World) {
        if let Some(server) = self.take_server(load, world) {
            self.begin_with(server, load, world);
        }
    }

    /// Takes the idle server that is best for a load.
    #[inline(always)]
    fn take_server(&mut self, load: LoadId, world: &mut World) -> Option<u32> {
        if self.has_preparation && self.idle.has_several() {
            self.take_best_server(load, world)
        } else {
            self.idle.take_lowest()
        }
    }

    #[inline(never)]
    fn take_best_server(&mut self, load: LoadId, world: &mut World) -> Option<u32> {
        let preparation = &mut self.cold.preparation;
        let best = preparation.best_server(load, self.idle.iter(), world);
        best.inspect(|server| self.idle.remove(*server))
    }

    pub(super) fn take_from_queue(&mut self, load: LoadId, spot: u32, world: &mut World) {
        self.queue.remove(load, spot, world);
        self.cold.queued -= 1;
    }
}
