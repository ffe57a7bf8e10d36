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
mod pairing;
mod preemption;
mod prefetch;
mod preparation;
mod queue;
mod queued_groups;
mod range_batches;
mod server;
mod servers;
mod staffing;
mod withdrawal;

use std::collections::VecDeque;

use diorama_base::source::Span;
use diorama_ir::{self as ir, Batch, ElementId, LoadId, Order, Resume, Role, Time, Value};

use self::gatherer::Gatherer;
use self::idle::IdleServers;
use self::pairing::{Eligibility, fits_of, picks_by_server};
use self::preemption::Preemption;
use self::preparation::{Preparation, reads_previous};
use self::server::ServerState;
use self::servers::Servers;
use self::staffing::Roster;
use crate::elements::protocol::{Behavior, Declared, FollowUp, Profile, Selectivity};
use crate::elements::queue::Queue;
use crate::elements::queue::deadlines::Deadlines;
use crate::elements::queue::discipline::sorting_bytes;
use crate::elements::stops::Interruption;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{EventKey, Phase, Timer};
use crate::kernel::memory::{CLAIMING_BYTES, GROUPED_BYTES, SORTED_BYTES};
use crate::kernel::stats::{Durations, TimeWeighted};
use crate::observe::active_periods::ActiveUnits;
use crate::services::resources::claim::ClaimNews;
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
    /// Whether a fixed number of servers each take any one load at a time, keep it until it is
    /// finished, and give back just that. Nothing then reads `server` for its jobs.
    is_simple: bool,
    /// Whether it ranks the loads in its queue, and so lets them in before it chooses.
    is_ranked: bool,
    /// Whether a breakdown goes by the work of its servers.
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
    /// Whether `pick` differs from server to server.
    picks_by_server: bool,
    /// Whether `pick` or `fits` reads `previous`.
    reads_previous: bool,
    /// Whether each server takes one load at a time, and gives back just that.
    takes_singly: bool,
    /// Whether it takes a search to tell if a waiting load can get a server: it has `fits`, pre-empts,
    /// or has a range of batch sizes.
    is_selective: bool,
    /// Whether such a station has changed since that search last failed.
    may_choose: bool,
    is_unlimited: bool,
    /// Whether its capacity says which loads it takes only while no server is stopped.
    has_room_unless_stopped: bool,
    /// For each server, if its work may restart or a scene reads `progress`: all the time that its work takes.
    work_times: Box<[Time]>,
    preparation: Preparation<'a>,
    spec: &'a ir::Station,
    gatherer: Option<Gatherer<'a>>,
    copies: Option<BoundFormula<'a>>,
    eligibility: Option<Box<Eligibility<'a>>>,
    roster: Option<Box<Roster>>,
    patience: Option<Box<Deadlines<'a>>>,
    preemption: Option<Box<Preemption>>,
    dropped: u64,
    preemptions: u64,
    /// The places that are reserved, by incoming route.
    reserved: Vec<u32>,
    /// The timer for going on once everything has switched in this instant.
    resume: Timer,
    have_stops_changed: bool,
    /// How many of the servers that are there are down.
    down: u32,
    /// How many are down, off shift or absent.
    stopped: u32,
}

impl<'a> Declared<'a> for Station<'a> {
    type Spec = ir::Station;

    fn profile(spec: &ir::Station) -> Profile {
        let matches_loads = matches!(spec.role, Role::Combiner { matching: Some(_) });
        let tells_apart =
            spec.batch_key.is_some() || matches_loads || is_selective(spec) && spec.queue.is_some();
        let mut queueing_bytes = sorting_bytes(&spec.order);
        if !spec.batch.is_single() && spec.queue.is_none() {
            queueing_bytes = queueing_bytes.max(SORTED_BYTES) + GROUPED_BYTES;
        }
        if spec.patience.is_some() {
            queueing_bytes = queueing_bytes.max(SORTED_BYTES) + SORTED_BYTES;
        }
        let needs_details = queueing_bytes > 0 || !takes_singly(spec) || spec.preempts_servers();
        if spec.servers.most().is_none() {
            queueing_bytes += CLAIMING_BYTES;
        }
        Profile {
            units: spec.servers.most().unwrap_or(u32::MAX),
            can_fail: true,
            selectivity: if tells_apart {
                Selectivity::ByAnything
            } else {
                Selectivity::None
            },
            queueing_bytes,
            needs_details,
        }
    }

    fn new(id: ElementId, spec: &'a ir::Station, world: &mut World<'a, '_>) -> Self {
        let count = spec.servers.most().unwrap_or(1);
        let order = if spec.queue == Some(0) && !spec.preempts_servers() {
            &Order::Fifo
        } else {
            &spec.order
        };
        let mut cold = Box::new(ColdFields::new(id, spec, order, world));
        let can_stop = spec.shift.is_some() || world.failures.covers(id) || cold.roster.is_some();
        // A stopped server is no place for a load. The places that are reserved are counted in
        // another way then. A buffer's `pick` may draw, so it matters how often that is asked.
        let may_lose_room = can_stop && spec.queue.is_some();
        let must_be_asked =
            world.plan.has_reservations(id) || !world.plan.ranked_feeders(id).is_empty();
        let takes_any_load = if cold.is_selective {
            spec.queue.is_none()
        } else {
            cold.takes_singly
        };
        if takes_any_load && !(may_lose_room && must_be_asked) {
            world.kernel.occupancies[id.index()].set_capacity(capacity(spec));
            cold.has_room_unless_stopped = may_lose_room;
        }
        let servers = Servers::new(id, count, |number| {
            cold.preparation.add_claim(id, number, world)
        });
        for server in servers.iter() {
            cold.preparation.fix_needs(server, world);
        }
        // Loads may leave such a queue from the middle, and come back to it.
        let is_irregular =
            cold.gatherer.is_some() || cold.patience.is_some() || cold.preemption.is_some();
        let is_ranked = !matches!(order, Order::Fifo) || matches!(spec.batch, Batch::Range(_));
        let is_simple = cold.takes_singly
            && matches!(spec.servers, ir::Servers::Fixed(_))
            && !(is_irregular || cold.is_selective || spec.resume == Resume::Restart)
            && !world.plan.listeners.read_server_of(id, spec);
        let preparation = &cold.preparation;
        // The fast path keeps no record of when it began.
        let has_fast_path = is_simple
            && preparation.is_none()
            && cold.work_times.is_empty()
            && !(can_stop || is_ranked);
        let needs_no_search = world.plan.exits[id.index()].moves_plainly;
        let wears_with_work = world.failures.follow_work_of(id);
        let leaves_plainly = needs_no_search && !wears_with_work && !world.plan.listeners.hears(id);
        let defers_all = if is_ranked {
            !cold.picks_by_server
        } else {
            preparation.has_fixed_needs && preparation.keys.is_empty()
        };
        Station {
            id,
            activity: ActiveUnits::inactive(count),
            servers,
            idle: IdleServers::all(count),
            finished: VecDeque::new(),
            has_fast_path,
            leaves_plainly,
            is_plain: has_fast_path && leaves_plainly,
            frees_servers_last: is_simple && defers_all,
            has_preparation: !preparation.is_none(),
            is_simple,
            is_ranked,
            wears_with_work,
            time: BoundFormula::of(id, "time", &spec.time, &world.kernel),
            queue: Queue::new(id, order, is_irregular, world),
            queue_length: TimeWeighted::default(),
            wait: Durations::of(world.plan.model, id, "wait"),
            cold,
        }
    }
}

impl<'a> ColdFields<'a> {
    fn new(
        id: ElementId,
        spec: &'a ir::Station,
        order: &Order,
        world: &mut World<'a, '_>,
    ) -> ColdFields<'a> {
        let count = spec.servers.most().unwrap_or(1);
        let copies = match &spec.role {
            Role::Separator { copies } => copies,
            Role::Plain | Role::Combiner { .. } => &None,
        };
        let keeps_times = world.plan.model.scene.reads_progress || spec.resume == Resume::Restart;
        let patience = BoundFormula::optional(id, "patience", &spec.patience, &world.kernel);
        let patience_timer = Timer::new(Phase::EXPIRE, id.0, Station::PATIENCE_SLOT);
        ColdFields {
            spec,
            queued: 0,
            places: spec.queue.unwrap_or(u32::MAX),
            picks_by_server: picks_by_server(order),
            reads_previous: reads_previous(spec),
            takes_singly: takes_singly(spec),
            is_selective: is_selective(spec),
            may_choose: false,
            is_unlimited: spec.servers.most().is_none(),
            has_room_unless_stopped: false,
            work_times: vec![Time::ZERO; if keeps_times { count as usize } else { 0 }].into(),
            preparation: Preparation::new(id, spec, world),
            gatherer: Gatherer::new(id, spec, world),
            copies: BoundFormula::optional(id, "copies", copies, &world.kernel),
            eligibility: Eligibility::new(id, spec, world).map(Box::new),
            roster: Roster::new(id, spec, world).map(Box::new),
            patience: patience.map(|field| Box::new(Deadlines::new(field, patience_timer))),
            preemption: spec
                .preempts_servers()
                .then(|| Box::new(Preemption::new(count))),
            dropped: 0,
            preemptions: 0,
            reserved: vec![0; world.plan.inlets[id.index()].len()],
            resume: Timer::new(Phase::RESUME, id.0, 0),
            have_stops_changed: false,
            down: 0,
            stopped: 0,
        }
    }
}

fn takes_singly(spec: &ir::Station) -> bool {
    matches!(spec.role, Role::Plain) && !spec.gathers()
}

fn is_selective(spec: &ir::Station) -> bool {
    fits_of(spec).is_some() || spec.preempts_servers() || matches!(spec.batch, Batch::Range(_))
}

/// The loads that it holds at most, with one on each server.
fn capacity(spec: &ir::Station) -> Option<u32> {
    Some(spec.queue?.saturating_add(spec.servers.most()?))
}

impl<'a> Behavior<'a> for Station<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    /// The main loop hands a station the ends of its work itself, so this is kept out of the general
    /// dispatch.
    #[inline(never)]
    fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        match (event.phase(), event.slot()) {
            (Phase::EXPIRE, Station::PATIENCE_SLOT) => {
                return self.give_up(world).map(FollowUp::Drop);
            }
            (Phase::EXPIRE, _) => self.close_overdue(world),
            (_, Gatherer::OVERDUE_SLOT) => self.note_overdue(world),
            _ => self.resume(world),
        }
        None
    }

    fn interrupt(&mut self, unit: Option<u32>, change: Interruption, world: &mut World) {
        for number in unit.map_or(0..self.servers.len() as u32, |unit| unit..unit + 1) {
            self.apply_stop(number, change, world);
        }
        self.note_stops(world);
    }

    fn on_claim(&mut self, slot: u32, news: ClaimNews, world: &mut World) {
        match news {
            ClaimNews::Granted => {}
            ClaimNews::Revoked => self.pause(slot, world),
            ClaimNews::Preempted => self.interrupt_job(slot, world),
        }
        self.proceed(slot, world);
    }

    /// The compiler has checked each count of a roster.
    fn on_setting(&mut self, _: u32, count: &Value, _: Span, world: &mut World) {
        self.follow_roster(
            count.number().map_or(0, |count| count.round() as u32),
            world,
        );
    }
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

    /// Takes in that `fits`, `batch` or `order` may have changed for a load.
    pub fn choose_again(&mut self, world: &mut World) {
        self.wake_servers();
        self.resume_soon(world);
    }

    /// Has it go on once everything has switched in this instant.
    fn resume_soon(&mut self, world: &mut World) {
        self.cold
            .resume
            .set(world.kernel.now, &mut world.kernel.events);
    }

    fn resume(&mut self, world: &mut World) {
        if !self
            .cold
            .resume
            .fires(world.kernel.now, &mut world.kernel.events)
        {
            return;
        }
        // Nothing but a stop keeps a server from asking for what it needs.
        let has_had_stops = std::mem::take(&mut self.cold.have_stops_changed);
        for server in (0..self.servers.len() as u32).take_while(|_| has_had_stops) {
            if matches!(self.servers[server as usize].state, ServerState::Due(_)) {
                self.proceed(server, world);
            }
        }
        self.serve_queue(world);
    }
}
