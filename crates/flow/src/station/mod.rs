//! A station: a waiting line before some servers. Combiners and separators are stations too.

mod foresight;
mod gathering;
mod idle;
mod queue;
mod queued_groups;
mod server;
mod servers;
mod view;

use std::collections::VecDeque;

use diorama_ir::{self as ir, ElementId, EventKind, Expr, LoadId, Order, Role, Time};

use self::gathering::Gatherer;
use self::idle::IdleServers;
pub use self::server::SHARES;
use self::server::{Preparation, Server, Stage};
use self::servers::Servers;
use super::activity::Units;
use super::field::Field;
use super::place::{Interruption, Offer};
use super::plan::{Leg, Link, LinkId, Way};
use super::waiting_line::WaitingLine;
use super::world::World;
use crate::agenda::{Alarm, Phase, Timer};
use crate::stats::{Durations, Level};

/// The fields are in the order of their cache lines. In its `Place`, a load that lines up touches the first two, and
/// work that ends the first four.
#[repr(C)]
pub struct Station<'a> {
    id: ElementId,
    activity: Units,
    /// Whether each server simply works on one load after another, as they come, and is never stopped.
    is_steady: bool,
    /// Those that can start on a load.
    idle: IdleServers,
    line: WaitingLine<'a>,
    /// The loads whose setup or work has not begun, also those that have a server.
    pub queue_length: Level,
    pub wait: Durations,
    time: Field<'a>,
    /// With their servers, oldest first.
    finished: VecDeque<(LoadId, u32)>,
    pub servers: Servers,
    rest: Box<Rest<'a>>,
}

/// What a steady station does not need.
struct Rest<'a> {
    spec: &'a ir::Station,
    /// Whether it ranks the loads in its queue, and so lets them in before it chooses.
    is_ranked: bool,
    /// Whether `pick` reads `previous`, and so differs from server to server.
    picks_by_server: bool,
    /// The loads in the queue.
    queued: u32,
    preparation: Preparation<'a>,
    gatherer: Option<Gatherer<'a>>,
    copies: Option<Field<'a>>,
    /// The places kept for loads on vehicles, by incoming route.
    reserved: Vec<u32>,
    /// For each server, if a scene reads `progress`: all the time that its work takes.
    work: Vec<Time>,
    resume: Timer,
    down: u32,
}

impl<'a> Station<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Station, world: &mut World<'a, '_>) -> Station<'a> {
        let gatherer = Gatherer::new(id, spec, world);
        let preparation = Preparation::new(id, spec, world);
        let can_stop = spec.shift.is_some() || world.wears.covers(id);
        let takes_any = gatherer.is_none() && !can_stop && matches!(spec.role, Role::Plain);
        if takes_any {
            world.passages[id.index()]
                .set_capacity(spec.queue.map(|queue| queue.saturating_add(spec.servers)));
        }
        let reads_progress = world.plan.model.scene.reads_progress;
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
        let picks_by_server = matches!(order, Order::Pick(pick) if pick.node.any(&|node| matches!(node, Expr::Previous)));
        // A batch that gives way puts its loads back in the middle of the line.
        let line = WaitingLine::new(id, order, spec.batch > 1, world);
        Station {
            id,
            activity: Units::inactive(spec.servers),
            servers: Servers::new(id, spec.servers),
            idle: IdleServers::all(spec.servers),
            finished: VecDeque::new(),
            // Steady work keeps no record of when it began.
            is_steady: takes_any && preparation.is_none() && !is_ranked && !reads_progress,
            time: Field::of(id, "time", &spec.time, world),
            line,
            queue_length: Level::default(),
            wait: Durations::default(),
            rest: Box::new(Rest {
                spec,
                is_ranked,
                picks_by_server,
                queued: 0,
                preparation,
                gatherer,
                copies: Field::optional(id, "copies", copies, world),
                reserved: vec![0; world.plan.inlets[id.index()].len()],
                work: vec![
                    Time::ZERO;
                    if reads_progress {
                        spec.servers as usize
                    } else {
                        0
                    }
                ],
                resume: Timer::new(Phase::RESUME, id.0, 0),
                down: 0,
            }),
        }
    }

    pub fn setups(&mut self) -> &mut u64 {
        &mut self.rest.preparation.setups
    }

    pub fn can_take(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        if self.rest.gatherer.is_some() {
            return self.can_gather(load, link, world);
        }
        let places = self
            .rest
            .spec
            .queue
            .map_or(u32::MAX, |queue| queue.saturating_add(self.idle.len()));
        link.leg == Leg::Delivery
            || self.rest.queued + world.status[self.id.index()].expected < places
    }

    /// Whether a load that leaves makes room for itself.
    pub fn takes_back(&self) -> bool {
        self.rest.gatherer.is_none() && matches!(self.rest.spec.role, Role::Plain)
    }

    pub fn reserve(&mut self, link: &Link, is_kept: bool) {
        let reserved = &mut self.rest.reserved[link.inlet as usize];
        *reserved = if is_kept {
            *reserved + 1
        } else {
            *reserved - 1
        };
    }

    #[inline(always)]
    pub fn take(&mut self, load: LoadId, link: LinkId, world: &mut World) {
        if !self.is_steady {
            return self.take_unsteadily(load, link, world);
        }
        world.enter(self.id, load);
        match self.idle.take_lowest() {
            Some(server) => {
                self.wait.record(Time::ZERO);
                self.work_steadily(server, load, world);
            }
            None => self.line_up(load, world),
        }
    }

    #[inline(always)]
    fn line_up(&mut self, load: LoadId, world: &mut World) {
        self.line.register(load, world);
        self.line.join(load, world);
        self.queue_length.raise(world.now);
    }

    /// Gives a load that has left at once, and its way. With `is_calm`, no load is waiting for a turn.
    #[inline(always)]
    pub fn ring(
        &mut self,
        alarm: Alarm,
        is_calm: bool,
        world: &mut World,
    ) -> Option<(LoadId, Way)> {
        if !self.is_steady {
            self.ring_unsteadily(alarm, world);
            return None;
        }
        let server = alarm.slot();
        let load = self.servers[alarm.slot() as usize].load;
        let is_first = is_calm & self.finished.is_empty();
        let Some(way) = world.way_clear_for(self.id, load, is_first) else {
            self.end_steady_work(server, world);
            world.happen(self.id, EventKind::Finish, Some(load));
            self.finished.push_back((load, server));
            world.wake_or_wait(self.id);
            return None;
        };
        world.slip_away(self.id, load);
        match self.next_plainly(world) {
            Some(next) => self.go_on_steadily(server, next, world),
            None => {
                self.activity.count(self.id, false, world);
                self.rest_steadily(server, world);
            }
        }
        Some((load, way))
    }

    #[inline(always)]
    fn next_plainly(&mut self, world: &World) -> Option<LoadId> {
        let next = self.line.pop_plain(&world.loads)?;
        self.queue_length.lower(world.now);
        self.wait.record(world.now - world.loads[next].entered);
        Some(next)
    }

    #[inline(never)]
    fn ring_unsteadily(&mut self, alarm: Alarm, world: &mut World) {
        match alarm.phase() {
            Phase::WORK => self.end_step(alarm.slot(), world),
            Phase::EXPIRE => self.close_overdue(world),
            _ if alarm.slot() == Gatherer::OVERDUE_SLOT => self.note_overdue(world),
            _ if self.rest.resume.rings(world.now, &mut world.agenda) => self.resume(world),
            _ => {}
        }
    }

    /// Makes ready what a server has finished: each load of its batch, after what that carries or before its copies.
    fn finish(&mut self, server: u32, world: &mut World) {
        let first = self.servers[server as usize].load;
        let others = self.take_batch(server);
        let batch = || std::iter::once(first).chain(others.iter().copied());
        for load in batch() {
            world.happen(self.id, EventKind::Finish, Some(load));
        }
        let before = self.finished.len();
        for load in batch() {
            if matches!(self.rest.spec.role, Role::Separator { copies: None }) {
                self.finished.extend(
                    world
                        .unpack(self.id, load)
                        .into_iter()
                        .map(|inner| (inner, server)),
                );
            }
            self.finished.push_back((load, server));
            for _ in 1..self
                .rest
                .copies
                .as_mut()
                .map_or(1, |copies| copies.count(1, load, world))
            {
                if world.stop.is_some() {
                    break;
                }
                let copy = world.copy_load(self.id, load);
                world.announce(self.id, copy);
                world.appear(self.id);
                self.finished.push_back((copy, server));
            }
        }
        self.servers[server as usize].held = (self.finished.len() - before) as u32;
        world.count_wear(self.id, server, others.len() as u64 + 1);
        for (load, _) in self.finished.range(before..) {
            world.make_ready(self.id, *load);
        }
        world.wake(self.id);
    }

    #[inline(always)]
    pub fn offer(&self, place: usize) -> Option<Offer> {
        self.finished
            .get(place)
            .map(|(load, _)| Offer::ordinary(*load, place as u32))
    }

    pub fn offers(&self) -> Vec<Offer> {
        (0..).map_while(|place| self.offer(place)).collect()
    }

    /// Gives the load's server.
    #[inline(always)]
    pub fn withdraw(&mut self, offer: Offer, world: &mut World) -> u32 {
        let withdrawn = if offer.spot == 0 {
            self.finished.pop_front()
        } else {
            self.withdraw_later(offer)
        };
        if !self.finished.is_empty() {
            world.wake(self.id);
        }
        withdrawn.map_or(0, |(_, server)| server)
    }

    #[inline(never)]
    fn withdraw_later(&mut self, offer: Offer) -> Option<(LoadId, u32)> {
        self.finished.remove(offer.spot as usize)
    }

    #[inline(always)]
    pub fn release(&mut self, load: LoadId, server: u32, world: &mut World) {
        world.leave(self.id, load);
        if !self.is_steady {
            return self.release_unsteadily(server, world);
        }
        match self.next_plainly(world) {
            Some(next) => self.work_steadily(server, next, world),
            None => self.rest_steadily(server, world),
        }
        world.offer_room(self.id);
    }

    #[inline(never)]
    fn release_unsteadily(&mut self, number: u32, world: &mut World) {
        let server = &mut self.servers[number as usize];
        server.held = server.held.saturating_sub(1);
        if server.held == 0 {
            self.enter_stage(number, Stage::Idle, world);
            self.serve_queue(world);
        }
    }

    pub fn interrupt(&mut self, unit: Option<u32>, change: Interruption, world: &mut World) {
        for number in unit.map_or(0..self.servers.len() as u32, |unit| unit..unit + 1) {
            let server = &mut self.servers[number as usize];
            self.rest.down -= u32::from(server.stops.is_down());
            server.stops.apply(change);
            self.rest.down += u32::from(server.stops.is_down());
            self.hold_if_stopped(number, world);
        }
        world.set_flag(self.id, self.rest.down as usize == self.servers.len());
        self.rest.resume.set(world.now, &mut world.agenda);
    }

    fn resume(&mut self, world: &mut World) {
        for server in 0..self.servers.len() as u32 {
            self.proceed(server, world);
        }
        self.serve_queue(world);
    }

    /// Whether nothing but a load that leaves can make room in it.
    /// With `is_reserved`, its idle servers are kept for loads on vehicles.
    pub fn is_clogged(&self, is_reserved: bool) -> bool {
        let is_reserved = is_reserved && self.line.is_empty();
        let is_kept = |server: &Server| {
            is_reserved && server.stage == Stage::Idle && server.stops.is_available()
        };
        self.servers
            .iter()
            .all(|server| server.stage == Stage::Finished || is_kept(server))
    }

    /// Whether it will finish some work even if no load comes or goes.
    pub fn has_work_ahead(&self, now: Time) -> bool {
        let has_work = |server: &Server| match server.stage {
            Stage::Due(_) | Stage::Running(_) => true,
            Stage::Idle | Stage::Gathering => {
                !server.stops.is_available() && self.queue_length.get() > 0
            }
            Stage::Finished => false,
        };
        self.servers.iter().any(has_work) || self.has_deadline() || self.can_choose(now)
    }

    pub fn is_working(&self) -> bool {
        self.servers
            .iter()
            .any(|server| matches!(server.stage, Stage::Running(_)))
            || self.has_deadline()
    }
}
