//! What follows when a server has finished: its loads leave or wait, and it
//! goes on with the next.
//!
//! Mostly nothing else happens in that instant. The load then leaves at once, without a contest for
//! the move, and a choice or a grant that would come next is made without being deferred.

use diorama_ir::{EventKind, LoadId, Role};

use super::Station;
use super::server::{ServerState, Step};
use crate::kernel::event_queue::EventKey;
use crate::kernel::link::Way;
use crate::services::load_factory::copy_load;
use crate::world::World;

/// A load that has left its station at once.
pub struct Departure {
    pub load: LoadId,
    pub way: Way,
    /// Whether its server is still to be [freed](Station::free_server_last), once it has arrived.
    pub is_server_taken: bool,
}

impl Station<'_> {
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// Handles the end of work at a plain station. If the load can leave at once, it gives that and
    /// its way, which needs `is_only_step`.
    #[inline(always)]
    pub fn on_plain_event(
        &mut self,
        event: EventKey,
        is_only_step: bool,
        world: &mut World,
    ) -> Option<(LoadId, Way)> {
        let server = event.slot();
        let load = self.servers[server as usize].load;
        let is_first = is_only_step && self.finished.is_empty();
        let Some(way) = world.direct_way(self.id, load, is_first) else {
            self.end_work_fast(server, world);
            world.emit(self.id, EventKind::Finish, Some(load));
            self.finished.push_back((load, server));
            world.wake_or_wait(self.id);
            return None;
        };
        world.leave_direct(self.id, load);
        self.go_on_fast(server, false, world);
        Some((load, way))
    }

    /// Has a server whose load has left at the end of its work go on with the next.
    #[inline(always)]
    fn go_on_fast(&mut self, server: u32, is_observed: bool, world: &mut World) {
        match self.pop_next_fast(world) {
            Some(next) => {
                if is_observed {
                    world.emit(self.id, EventKind::Start, Some(next));
                }
                self.continue_work_fast(server, next, world);
            }
            None => {
                self.activity.count(self.id, false, world);
                self.become_idle_fast(server, world);
            }
        }
    }

    #[inline(always)]
    pub(super) fn pop_next_fast(&mut self, world: &World) -> Option<LoadId> {
        let next = self.queue.pop_plain(&world.kernel.loads)?;
        self.queue_length.lower(world.kernel.now);
        self.wait
            .record(world.kernel.now - world.kernel.loads[next].entered);
        Some(next)
    }

    /// Handles the end of a step at any station, and says whether the server has finished its job. The
    /// loads must then [depart](Station::depart).
    #[inline(always)]
    pub fn on_end_of_step(&mut self, server: u32, world: &mut World) -> bool {
        self.has_fast_path || self.end_step(server, world)
    }

    /// Lets a single finished load leave if it can at once, which needs `is_only_step`. Any other is
    /// offered.
    #[inline(always)]
    pub fn depart(
        &mut self,
        server: u32,
        is_only_step: bool,
        world: &mut World,
    ) -> Option<Departure> {
        let finished = &self.servers[server as usize];
        let load = finished.load;
        if finished.state == ServerState::Running(Step::Attended) {
            finished.work.drop_needs(&mut world.allocator());
        }
        if !self.is_simple && !self.end_any_job(server, world) {
            return None;
        }
        let is_first = is_only_step && self.finished.is_empty();
        let way = if self.leaves_plainly {
            self.leave_plainly(load, is_first, world)
        } else {
            self.leave_anyhow(server, load, is_first, world)
        };
        let Some(way) = way else {
            self.hold_finished(server, load, world);
            return None;
        };
        let is_server_taken = self.frees_servers_last && self.cold.queued > 0 && way.to != self.id;
        if self.has_fast_path {
            self.go_on_fast(server, true, world);
        } else if !is_server_taken {
            self.free_server(server, world);
        }
        Some(Departure {
            load,
            way,
            is_server_taken,
        })
    }

    /// Ends a job in a station that is not simple, and says whether a single load is yet to depart.
    #[inline(never)]
    fn end_any_job(&mut self, server: u32, world: &mut World) -> bool {
        world.kernel.server = server;
        if let Some(preemption) = &mut self.cold.preemption {
            preemption.release(server);
        }
        if !self.cold.takes_singly {
            self.finish(server, world);
        }
        self.cold.takes_singly
    }

    /// Lets a finished load leave if it can at once, where no rule listens and no search is needed.
    #[inline(always)]
    fn leave_plainly(&self, load: LoadId, is_first: bool, world: &mut World) -> Option<Way> {
        let Some(way) = world.direct_way(self.id, load, is_first) else {
            world.emit(self.id, EventKind::Finish, Some(load));
            return None;
        };
        world.leave_direct(self.id, load);
        Some(way)
    }

    /// The same for any station whose servers take one load at a time.
    #[inline(always)]
    fn leave_anyhow(
        &self,
        server: u32,
        load: LoadId,
        is_first: bool,
        world: &mut World,
    ) -> Option<Way> {
        world.emit(self.id, EventKind::Finish, Some(load));
        if self.wears_with_work {
            world
                .failures
                .end_work(self.id, server, Some(load), &mut world.kernel);
        }
        let way = world.way_at_once(self.id, load, is_first)?;
        world.leave(self.id, load);
        world.offer_room(self.id);
        Some(way)
    }

    /// Lets a server whose loads have left go on with the next. The usual cases are spelled out.
    /// The caller offers the room.
    #[inline(always)]
    pub(super) fn free_server(&mut self, server: u32, world: &mut World) {
        if !self.is_simple || !self.servers[server as usize].stops.is_available() {
            return self.free_any_server(server, world);
        }
        if self.cold.queued == 0 {
            self.job(server).enter(ServerState::Idle, world);
            return self.idle.insert(server);
        }
        if !self.is_ranked
            && self.idle.is_empty()
            && let Some(next) = self.queue.pop_plain(&world.kernel.loads)
        {
            self.cold.queued -= 1;
            return self.begin_single(server, next, false, world);
        }
        self.free_any_server(server, world);
    }

    /// The same after its load has arrived in its target, in a station that puts off its choice or
    /// its request anyhow. If nothing else is left in this instant, those are made now.
    #[inline(always)]
    pub fn free_server_last(&mut self, server: u32, world: &mut World) {
        let is_alone = self.idle.is_empty() && self.servers[server as usize].stops.is_available();
        if is_alone
            && world.is_quiet()
            && let Some(next) = self.queue.take_best(world)
        {
            self.cold.queued -= 1;
            return self.begin_single(server, next, true, world);
        }
        self.free_any_server(server, world);
    }

    #[inline(never)]
    fn free_any_server(&mut self, server: u32, world: &mut World) {
        if !self.is_simple {
            self.vacate(server, world);
            return self.serve_queue(world);
        }
        self.enter_state(server, ServerState::Idle, world);
        if !self.is_ranked {
            self.serve_queue(world);
        } else if !self.idle.is_empty() && self.cold.queued > 0 {
            world.choosers.defer(self.id, &mut world.kernel);
        }
    }

    /// Offers the one load that a server has finished, and keeps it there until it leaves.
    #[inline(never)]
    fn hold_finished(&mut self, server: u32, load: LoadId, world: &mut World) {
        self.enter_state(server, ServerState::Finished, world);
        self.finished.push_back((load, server));
        world.wake_or_wait(self.id);
    }

    /// Makes ready what a server has finished: each load of its batch, after what that carries or
    /// before its copies.
    #[inline(never)]
    fn finish(&mut self, server: u32, world: &mut World) {
        self.enter_state(server, ServerState::Finished, world);
        let first = self.servers[server as usize].load;
        let others = self.take_batch(server);
        let batch = || std::iter::once(first).chain(others.iter().copied());
        for load in batch() {
            world.emit(self.id, EventKind::Finish, Some(load));
        }
        let before = self.finished.len();
        for load in batch() {
            if matches!(self.cold.spec.role, Role::Separator { copies: None }) {
                for inner in world.unpack(self.id, load) {
                    self.finished.push_back((inner, server));
                }
            }
            self.finished.push_back((load, server));
            let copies = self.cold.copies.as_mut();
            let copies = copies.map_or(1, |copies| copies.count(1, load, &mut world.kernel));
            for _ in 1..copies {
                if world.kernel.stop.is_some() {
                    break;
                }
                let copy = copy_load(self.id, load, world);
                world.kernel.count_creation_of(self.id, copy);
                world.appear(self.id);
                self.finished.push_back((copy, server));
            }
        }
        self.servers[server as usize].held = (self.finished.len() - before) as u32;
        for load in batch() {
            world
                .failures
                .end_work(self.id, server, Some(load), &mut world.kernel);
        }
        for (load, _) in self.finished.range(before..) {
            world.kernel.make_ready(self.id, *load);
        }
        world.wake(self.id);
    }
}
