//! A station: a queue before some servers. Combiners and separators are stations too.

mod gatherer;
mod gathering;
mod handover;
mod idle;
mod liveness;
mod observe;
mod prefetch;
mod preparation;
mod queue;
mod queued_groups;
mod server;
mod servers;

use std::collections::VecDeque;

use diorama_base::source::Span;
use diorama_ir::{self as ir, ElementId, EventKind, LoadId, Order, Role, Time, Value};

use self::gatherer::Gatherer;
use self::idle::IdleServers;
use self::preparation::{Preparation, picks_by_server};
use self::server::ServerState;
use self::servers::Servers;
use crate::elements::protocol::{Behavior, Declared, FollowUp, Profile, Selectivity};
use crate::elements::queue::{Queue, is_steady_pick};
use crate::elements::stops::Interruption;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{EventKey, Phase, Timer};
use crate::kernel::link::Way;
use crate::kernel::memory::{GROUPED_BYTES, SORTED_BYTES};
use crate::kernel::stats::{Durations, TimeWeighted};
use crate::observe::active_periods::ActiveUnits;
use crate::services::load_factory::copy_load;
use crate::services::resources::claim::{ClaimNews, Requester};
use crate::transfer::offer::Offer;
use crate::world::World;

/// A queue and its servers.
///
/// The fields are in the order of their cache lines. In its `Element`, a load that joins the queue
/// touches the first two, and work that ends the first four.
#[repr(C)]
pub struct Station<'a> {
    id: ElementId,
    activity: ActiveUnits,
    /// Whether each server simply works on one load after another, as they come, and is never
    /// stopped.
    has_fast_path: bool,
    /// Whether each server takes one load at a time, and gives back just that.
    is_simple: bool,
    /// Whether it ranks the loads in its queue, and so lets them in before it chooses.
    is_ranked: bool,
    /// Whether a breakdown goes by the busy time or the loads of its servers.
    wears_with_work: bool,
    /// The servers that can start on a load.
    idle: IdleServers,
    queue: Queue<'a>,
    /// The loads whose setup or work has not begun, also those that have a server.
    queue_length: TimeWeighted,
    wait: Durations,
    time: BoundFormula<'a>,
    /// The loads that are ready to leave, with their servers, oldest first.
    finished: VecDeque<(LoadId, u32)>,
    servers: Servers,
    cold: Box<ColdFields<'a>>,
}

/// What the fast path does not need.
struct ColdFields<'a> {
    spec: &'a ir::Station,
    /// Whether its capacity says which loads it takes only while no server is stopped.
    has_room_unless_stopped: bool,
    /// Whether `pick` reads `previous`, and so differs from server to server.
    picks_by_server: bool,
    /// The loads in the queue.
    queued: u32,
    preparation: Preparation<'a>,
    gatherer: Option<Gatherer<'a>>,
    copies: Option<BoundFormula<'a>>,
    /// The places kept for loads on vehicles, by incoming route.
    reserved: Vec<u32>,
    /// For each server, if a scene reads `progress`: all the time that its work takes.
    work_times: Vec<Time>,
    /// The timer for going on once everything has switched in this instant.
    resume: Timer,
    /// How many servers are down.
    down: u32,
    /// How many are down or off shift.
    stopped: u32,
}

impl<'a> Declared<'a> for Station<'a> {
    type Spec = ir::Station;

    fn profile(spec: &ir::Station) -> Profile {
        let is_sorted = matches!(spec.order, Order::OnEntry(_))
            || is_steady_pick(&spec.order) && !spec.gathers();
        let matches_loads = matches!(spec.role, Role::Combiner { matching: Some(_) });
        let selectivity = if spec.batch_key.is_some() || matches_loads {
            Selectivity::ByAnything
        } else {
            Selectivity::None
        };
        let queueing_bytes = if spec.batch > 1 && spec.queue.is_none() {
            SORTED_BYTES + GROUPED_BYTES
        } else if is_sorted {
            SORTED_BYTES
        } else {
            0
        };
        Profile {
            units: spec.servers,
            can_fail: true,
            selectivity,
            queueing_bytes,
            needs_details: spec.batch > 1 || !matches!(spec.role, Role::Plain) || is_sorted,
        }
    }

    fn new(id: ElementId, spec: &'a ir::Station, world: &mut World<'a, '_>) -> Self {
        let gatherer = Gatherer::new(id, spec, world);
        let preparation = Preparation::new(id, spec, world);
        let can_stop = spec.shift.is_some() || world.failures.covers(id);
        let is_simple = gatherer.is_none() && matches!(spec.role, Role::Plain);
        // A stopped server is no place for a load. The places kept for vehicles are counted in
        // another way then.
        let may_lose_room = can_stop && spec.queue.is_some();
        let has_capacity = is_simple && !(may_lose_room && world.plan.gets_deliveries(id));
        if has_capacity {
            world.kernel.occupancies[id.index()].set_capacity(capacity(spec));
        }
        let reads_progress = world.plan.model.scene.reads_progress;
        let timed_servers = if reads_progress { spec.servers } else { 0 };
        let servers = Servers::new(id, spec.servers, |slot| {
            let requester = Requester {
                owner: id,
                slot,
                serves: None,
            };
            preparation
                .needs_resources()
                .then(|| world.resources.add_claim(requester))
        });
        let copies = if let Role::Separator { copies } = &spec.role {
            copies
        } else {
            &None
        };
        let order = if spec.queue == Some(0) {
            &Order::Fifo
        } else {
            &spec.order
        };
        let is_ranked = !matches!(order, Order::Fifo);
        // A batch takes loads from the middle of the queue, and puts them back if it gives way.
        let queue = Queue::new(id, order, gatherer.is_some(), world);
        Station {
            id,
            activity: ActiveUnits::inactive(spec.servers),
            servers,
            idle: IdleServers::all(spec.servers),
            finished: VecDeque::new(),
            // The fast path keeps no record of when it began.
            has_fast_path: is_simple
                && !can_stop
                && preparation.is_none()
                && !is_ranked
                && !reads_progress,
            is_simple,
            is_ranked,
            wears_with_work: world.failures.follow_work_of(id),
            time: BoundFormula::of(id, "time", &spec.time, &world.kernel),
            queue,
            queue_length: TimeWeighted::default(),
            wait: Durations::default(),
            cold: Box::new(ColdFields {
                spec,
                has_room_unless_stopped: has_capacity && may_lose_room,
                picks_by_server: picks_by_server(order),
                queued: 0,
                preparation,
                gatherer,
                copies: BoundFormula::optional(id, "copies", copies, &world.kernel),
                reserved: vec![0; world.plan.inlets[id.index()].len()],
                work_times: vec![Time::ZERO; timed_servers as usize],
                resume: Timer::new(Phase::RESUME, id.0, 0),
                down: 0,
                stopped: 0,
            }),
        }
    }
}

/// The loads that it holds at most, with one on each server.
fn capacity(spec: &ir::Station) -> Option<u32> {
    spec.queue.map(|queue| queue.saturating_add(spec.servers))
}

impl<'a> Behavior<'a> for Station<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    /// The main loop calls `on_event_fast` itself, so this is kept out of the general dispatch.
    #[inline(never)]
    fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        // With moves pending, no load leaves at once.
        self.on_event_fast(event, false, world);
        None
    }

    fn interrupt(&mut self, unit: Option<u32>, change: Interruption, world: &mut World) {
        for number in unit.map_or(0..self.servers.len() as u32, |unit| unit..unit + 1) {
            let server = &mut self.servers[number as usize];
            self.cold.down -= u32::from(server.stops.is_down());
            self.cold.stopped -= u32::from(!server.stops.is_available());
            server.stops.apply(change);
            self.cold.stopped += u32::from(!server.stops.is_available());
            self.cold.down += u32::from(server.stops.is_down());
            self.hold_if_stopped(number, world);
        }
        if self.cold.has_room_unless_stopped {
            let occupancy = &mut world.kernel.occupancies[self.id.index()];
            match self.cold.stopped {
                0 => occupancy.set_capacity(capacity(self.cold.spec)),
                _ => occupancy.set_admission_rule(),
            }
        }
        world.set_flag(self.id, self.cold.down as usize == self.servers.len());
        self.cold
            .resume
            .set(world.kernel.now, &mut world.kernel.events);
    }

    fn on_claim(&mut self, slot: u32, news: ClaimNews, world: &mut World) {
        if let ClaimNews::Revoked = news {
            self.pause(slot, world);
        }
        self.proceed(slot, world);
    }

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

impl Station<'_> {
    #[inline(always)]
    fn enqueue(&mut self, load: LoadId, world: &mut World) {
        self.queue.register(load, world);
        self.queue.join(load, world);
        self.queue_length.raise(world.kernel.now);
    }

    /// Handles an event. If a finished load can leave at once, it gives that and its way, which
    /// needs `no_pending_moves`.
    #[inline(always)]
    pub fn on_event_fast(
        &mut self,
        event: EventKey,
        no_pending_moves: bool,
        world: &mut World,
    ) -> Option<(LoadId, Way)> {
        if !self.has_fast_path {
            return self.on_event_general(event, no_pending_moves, world);
        }
        let server = event.slot();
        let load = self.servers[server as usize].load;
        let is_first = no_pending_moves & self.finished.is_empty();
        let Some(way) = world.direct_way(self.id, load, is_first) else {
            self.end_work_fast(server, world);
            world.emit(self.id, EventKind::Finish, Some(load));
            self.finished.push_back((load, server));
            world.wake_or_wait(self.id);
            return None;
        };
        world.leave_direct(self.id, load);
        match self.pop_next_fast(world) {
            Some(next) => self.continue_work_fast(server, next, world),
            None => {
                self.activity.count(self.id, false, world);
                self.become_idle_fast(server, world);
            }
        }
        Some((load, way))
    }

    #[inline(always)]
    fn pop_next_fast(&mut self, world: &World) -> Option<LoadId> {
        let next = self.queue.pop_plain(&world.kernel.loads)?;
        self.queue_length.lower(world.kernel.now);
        self.wait
            .record(world.kernel.now - world.kernel.loads[next].entered);
        Some(next)
    }

    #[inline(never)]
    fn on_event_general(
        &mut self,
        event: EventKey,
        no_pending_moves: bool,
        world: &mut World,
    ) -> Option<(LoadId, Way)> {
        match event.phase() {
            Phase::WORK if !self.end_step(event.slot(), world) => {}
            Phase::WORK if self.is_simple => {
                return self.finish_single(event.slot(), no_pending_moves, world);
            }
            Phase::WORK => self.finish(event.slot(), world),
            Phase::EXPIRE => self.close_overdue(world),
            _ if event.slot() == Gatherer::OVERDUE_SLOT => self.note_overdue(world),
            _ => {
                let kernel = &mut world.kernel;
                if self.cold.resume.fires(kernel.now, &mut kernel.events) {
                    self.resume(world);
                }
            }
        }
        None
    }

    /// Makes ready the one load that a server has finished. If that can leave at once, it gives the
    /// load and its way.
    #[inline(always)]
    fn finish_single(
        &mut self,
        server: u32,
        no_pending_moves: bool,
        world: &mut World,
    ) -> Option<(LoadId, Way)> {
        let load = self.servers[server as usize].load;
        world.emit(self.id, EventKind::Finish, Some(load));
        if self.wears_with_work {
            world
                .failures
                .count_loads(self.id, server, 1, &mut world.kernel);
        }
        let is_first = no_pending_moves & self.finished.is_empty();
        if let Some(way) = world.direct_way(self.id, load, is_first) {
            world.leave_direct(self.id, load);
            self.free_server(server, world);
            return Some((load, way));
        }
        self.enter_state(server, ServerState::Finished, world);
        self.finished.push_back((load, server));
        world.wake_or_wait(self.id);
        None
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
        world
            .failures
            .count_loads(self.id, server, others.len() as u64 + 1, &mut world.kernel);
        for (load, _) in self.finished.range(before..) {
            world.kernel.make_ready(self.id, *load);
        }
        world.wake(self.id);
    }

    #[inline(always)]
    fn finished_offer(&self, index: usize) -> Option<Offer> {
        self.finished
            .get(index)
            .map(|(load, _)| Offer::ordinary(*load, index as u32))
    }

    #[inline(never)]
    fn resume(&mut self, world: &mut World) {
        for server in 0..self.servers.len() as u32 {
            self.proceed(server, world);
        }
        self.serve_queue(world);
    }
}
