//! How loads get from a station's queue to its servers, where that is not simply first come, first
//! served at once.

use diorama_ir::{LoadId, Time};

use super::Station;
use super::gatherer::Gatherer;
use crate::kernel::bound_formula::sort_key;
use crate::kernel::evaluation::Subject;
use crate::kernel::link::LinkId;
use crate::world::World;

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

    /// Takes in a load that may join a batch, be packed, or find a ranked queue full.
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
        let is_full = self.free_places() == 0;
        self.enqueue(load, world);
        self.cold.queued += 1;
        self.note_key(load, world);
        if self.is_ranked && is_full {
            self.choose(world);
        }
        self.serve_queue(world);
    }

    /// Gives waiting loads to servers. A station that ranks them puts that off until all have come
    /// in.
    #[inline(never)]
    pub(super) fn serve_queue(&mut self, world: &mut World) {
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

    pub fn can_choose(&self, now: Time) -> bool {
        match self.cold.gatherer {
            Some(_) => self.can_gather_from_queue(now),
            None => !self.idle.is_empty() && !self.queue.is_empty(),
        }
    }

    /// Gives one server its load or its batch, and says whether it could.
    #[inline(never)]
    fn choose(&mut self, world: &mut World) -> bool {
        if self.cold.gatherer.is_some() {
            self.gather_from_queue(world)
        } else if self.cold.picks_by_server {
            self.choose_by_server(world)
        } else {
            !self.idle.is_empty() && self.choose_single(world)
        }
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

    #[inline(never)]
    fn choose_by_server(&mut self, world: &mut World) -> bool {
        let Some((load, server)) = self.match_with_server(|_, _| true, world) else {
            return false;
        };
        self.begin_with(server, load, world);
        true
    }

    /// Takes the best of the loads that fit out of the queue, and the best idle server for it.
    pub(super) fn match_with_server(
        &mut self,
        fits: impl Fn(&Gatherer, LoadId) -> bool,
        world: &mut World,
    ) -> Option<(LoadId, u32)> {
        let lowest = self.idle.iter().next()?;
        if !self.cold.picks_by_server {
            let load = self.next_for_server(lowest, fits, world)?;
            let server = self
                .cold
                .preparation
                .best_server(load, self.idle.iter(), world)?;
            self.idle.remove(server);
            return Some((load, server));
        }
        // The lowest score so far, and the servers on which its load gets it.
        let mut best: Option<(u64, Vec<u32>)> = None;
        let idle = &self.idle;
        let (load, spot) = self.queue.next(
            &mut *self.cold,
            world,
            |load, cold, _| {
                cold.gatherer
                    .as_ref()
                    .is_none_or(|gatherer| fits(gatherer, load))
            },
            |pick, load, cold, world| {
                let score_on = |server| {
                    let previous = cold.preparation.previous(server, load, world);
                    let subject = Subject::after(&previous, load);
                    (sort_key(pick.number(subject, &mut world.kernel)), server)
                };
                let scores: Vec<_> = idle.iter().map(score_on).collect();
                let score = scores
                    .iter()
                    .map(|(score, _)| *score)
                    .min()
                    .unwrap_or(u64::MAX);
                if best.as_ref().is_none_or(|(lowest, _)| score < *lowest) {
                    let servers = scores
                        .iter()
                        .filter(|(own, _)| *own == score)
                        .map(|(_, server)| *server);
                    best = Some((score, servers.collect()));
                }
                score
            },
        )?;
        self.take_from_queue(load, spot, world);
        let server = self
            .cold
            .preparation
            .best_server(load, best?.1.into_iter(), world)?;
        self.idle.remove(server);
        Some((load, server))
    }

    /// Takes the best load for this server out of the queue, of those that fit.
    pub(super) fn next_for_server(
        &mut self,
        server: u32,
        fits: impl Fn(&Gatherer, LoadId) -> bool,
        world: &mut World,
    ) -> Option<LoadId> {
        let (load, spot) = self.queue.next(
            &mut *self.cold,
            world,
            |load, cold, _| {
                cold.gatherer
                    .as_ref()
                    .is_none_or(|gatherer| fits(gatherer, load))
            },
            |pick, load, cold, world| {
                if !cold.picks_by_server {
                    return sort_key(pick.number(load, &mut world.kernel));
                }
                let previous = cold.preparation.previous(server, load, world);
                sort_key(pick.number(Subject::after(&previous, load), &mut world.kernel))
            },
        )?;
        self.take_from_queue(load, spot, world);
        Some(load)
    }

    pub(super) fn take_from_queue(&mut self, load: LoadId, spot: u32, world: &mut World) {
        self.queue.remove(load, spot, world);
        self.cold.queued -= 1;
    }
}
