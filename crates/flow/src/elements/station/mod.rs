//! A station: a queue before some servers. Combiners and separators are stations too.

mod finishing;
mod gatherer;
mod gathering;
mod handover;
mod idle;
mod job;
mod key;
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
use diorama_ir::{self as ir, ElementId, LoadId, Order, Role, Time, Value};

use self::gatherer::Gatherer;
use self::idle::IdleServers;
use self::preparation::{Preparation, picks_by_server};
use self::server::{ServerState, Step};
use self::servers::Servers;
use crate::elements::protocol::{Behavior, Declared, FollowUp, Profile, Selectivity};
use crate::elements::queue::{Queue, is_steady_pick};
use crate::elements::stops::Interruption;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{EventKey, Phase, Timer};
use crate::kernel::memory::{GROUPED_BYTES, SORTED_BYTES};
use crate::kernel::stats::{Durations, TimeWeighted};
use crate::observe::active_periods::ActiveUnits;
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
    /// Whether its loads leave by shortcuts or steering, and no rule or breakdown follows them.
    leaves_plainly: bool,
    /// Whether both of those hold.
    is_plain: bool,
    /// Whether a server that is freed evaluates nothing before it puts off a choice or a request.
    frees_servers_last: bool,
    /// Whether its jobs may need a setup or resources.
    has_preparation: bool,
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

/// What the fast path does not need. Each job touches the first cache line.
#[repr(C, align(64))]
struct ColdFields<'a> {
    /// The loads in the queue.
    queued: u32,
    /// The most that there may be.
    places: u32,
    /// Whether `pick` reads `previous`, and so differs from server to server.
    picks_by_server: bool,
    /// Whether its capacity says which loads it takes only while no server is stopped.
    has_room_unless_stopped: bool,
    /// For each server, if a scene reads `progress`: all the time that its work takes.
    work_times: Box<[Time]>,
    preparation: Preparation<'a>,
    spec: &'a ir::Station,
    gatherer: Option<Gatherer<'a>>,
    copies: Option<BoundFormula<'a>>,
    /// The places kept for loads on vehicles, by incoming route.
    reserved: Vec<u32>,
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
        let mut preparation = Preparation::new(id, spec, world);
        let can_stop = spec.shift.is_some() || world.failures.covers(id);
        let is_simple = gatherer.is_none() && matches!(spec.role, Role::Plain);
        // A stopped server is no place for a load. The places kept for vehicles are counted in
        // another way then. A buffer's `pick` may draw, so it matters how often that is asked.
        let may_lose_room = can_stop && spec.queue.is_some();
        let must_be_asked =
            world.plan.gets_deliveries(id) || !world.plan.ranked_feeders(id).is_empty();
        let has_capacity = is_simple && !(may_lose_room && must_be_asked);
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
        if preparation.has_fixed_needs {
            for server in servers.iter() {
                preparation.set_needs(server, Step::Start, world);
                server.work.drop_needs(&mut world.allocator());
            }
        }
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
        // The fast path keeps no record of when it began.
        let has_fast_path =
            is_simple && !can_stop && preparation.is_none() && !is_ranked && !reads_progress;
        let needs_no_search = world.plan.exits[id.index()].moves_plainly;
        let wears_with_work = world.failures.follow_work_of(id);
        let leaves_plainly = needs_no_search && !wears_with_work && !world.plan.listeners.hears(id);
        Station {
            id,
            activity: ActiveUnits::inactive(spec.servers),
            servers,
            idle: IdleServers::all(spec.servers),
            finished: VecDeque::new(),
            has_fast_path,
            leaves_plainly,
            is_plain: has_fast_path && leaves_plainly,
            frees_servers_last: if is_ranked {
                !picks_by_server(order)
            } else {
                preparation.has_fixed_needs && preparation.keys.is_empty()
            },
            has_preparation: !preparation.is_none(),
            is_simple,
            is_ranked,
            wears_with_work,
            time: BoundFormula::of(id, "time", &spec.time, &world.kernel),
            queue,
            queue_length: TimeWeighted::default(),
            wait: Durations::of(world.plan.model, id, "wait"),
            cold: Box::new(ColdFields {
                spec,
                has_room_unless_stopped: has_capacity && may_lose_room,
                picks_by_server: picks_by_server(order),
                queued: 0,
                places: spec.queue.unwrap_or(u32::MAX),
                preparation,
                gatherer,
                copies: BoundFormula::optional(id, "copies", copies, &world.kernel),
                reserved: vec![0; world.plan.inlets[id.index()].len()],
                work_times: vec![Time::ZERO; timed_servers as usize].into(),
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

    /// The main loop hands a station its events itself, so this is kept out of the general dispatch.
    #[inline(never)]
    fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        // With moves pending, no load leaves at once.
        if self.on_any_event(event, world) {
            self.depart(event.slot(), false, world);
        }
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
        self.queue.add(load, world);
        self.queue_length.raise(world.kernel.now);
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
            if matches!(self.servers[server as usize].state, ServerState::Due(_)) {
                self.proceed(server, world);
            }
        }
        self.serve_queue(world);
    }
}
