//! One server's job, step by step: setup, resources, work, and the pauses in between.

use diorama_formula::Bindings;
use diorama_ir::{self as ir, ElementId, EventKind, LoadId, Time, Value};

use super::Station;
use crate::agenda::{Alarm, Phase, Timer};
use crate::field::Field;
use crate::place::Stops;
use crate::resource::{Asker, ClaimId};
use crate::stats::StateClock;
use crate::world::World;

/// The results that a server's clock keeps, by state.
pub const SHARES: [&str; 7] = [
    "idle",
    "off_shift",
    "down",
    "blocked",
    "waiting",
    "in_setup",
    "utilization",
];
const IDLE: usize = 0;
const OFF_SHIFT: usize = 1;
const DOWN: usize = 2;
const BLOCKED: usize = 3;
const WAITING: usize = 4;
const IN_SETUP: usize = 5;
const WORKING: usize = 6;

/// Steady work touches nothing after the clock.
#[repr(C)]
pub struct Server {
    pub(super) load: LoadId,
    pub(super) stage: Stage,
    has_begun: bool,
    pub clock: StateClock<{ SHARES.len() }>,
    /// The finished loads that are still on it.
    pub(super) held: u32,
    pub(super) stops: Stops,
    timer: Timer,
    /// Of the step that is due.
    left: Time,
    /// Of the work that follows the attended part.
    unattended: Time,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Idle,
    Gathering,
    /// It is stopped, or lacks its resources.
    Due(Step),
    Running(Step),
    Finished,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Setup,
    /// The work, before its time is drawn.
    Start,
    Attended,
    Alone,
}

impl Server {
    pub(super) fn new(station: ElementId, number: u32) -> Server {
        Server {
            clock: StateClock::default(),
            load: LoadId(0),
            stage: Stage::Idle,
            held: 0,
            stops: Stops::default(),
            timer: Timer::new(Phase::WORK, station.0, number),
            left: Time::ZERO,
            unattended: Time::ZERO,
            has_begun: false,
        }
    }

    fn may_run(&self) -> bool {
        if self.has_begun {
            self.stops.may_go_on()
        } else {
            self.stops.is_available()
        }
    }

    fn share(&self) -> usize {
        match self.stage {
            _ if self.stops.off_shift.is_some() => OFF_SHIFT,
            _ if self.stops.is_down() => DOWN,
            Stage::Idle | Stage::Gathering => IDLE,
            Stage::Finished => BLOCKED,
            Stage::Due(_) => WAITING,
            Stage::Running(Step::Setup) => IN_SETUP,
            Stage::Running(_) => WORKING,
        }
    }
}

/// What must be in place before work: a setup, and resources.
pub(super) struct Preparation<'a> {
    setup: Option<Field<'a>>,
    setup_key: Option<Field<'a>>,
    needs: Option<Field<'a>>,
    setup_needs: Option<Field<'a>>,
    attended: Option<Field<'a>>,
    priority: Option<Field<'a>>,
    /// For each server, if there is a setup or a `pick`: what it was last set up for.
    keys: Vec<Option<Value>>,
    /// For each server, if anything is needed.
    claims: Vec<ClaimId>,
    /// The key of the load for which a server has just been chosen, so that it is worked out once.
    known_key: Option<(LoadId, Value)>,
    pub setups: u64,
}

impl<'a> Preparation<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Station, world: &mut World) -> Preparation<'a> {
        let claimants = if spec.needs.is_some() || spec.setup_needs.is_some() {
            spec.servers
        } else {
            0
        };
        let is_keyed = spec.setup.is_some() || matches!(spec.order, ir::Order::Pick(_));
        Preparation {
            setup: Field::optional(id, "setup", &spec.setup, world),
            setup_key: Field::optional(id, "setup_key", &spec.setup_key, world),
            needs: Field::optional(id, "needs", &spec.needs, world),
            setup_needs: Field::optional(id, "setup_needs", &spec.setup_needs, world),
            attended: Field::optional(id, "attended", &spec.attended, world),
            priority: Field::optional(id, "priority", &spec.priority, world),
            keys: vec![
                spec.initial_key.as_ref().map(Value::as_key);
                if is_keyed { spec.servers as usize } else { 0 }
            ],
            claims: (0..claimants)
                .map(|server| world.resources.add_claim(Asker::Server(id, server)))
                .collect(),
            known_key: None,
            setups: 0,
        }
    }

    pub fn is_none(&self) -> bool {
        self.keys.is_empty() && self.claims.is_empty()
    }

    fn key_of(&mut self, load: LoadId, world: &mut World) -> Value {
        match (self.known_key.take(), &mut self.setup_key) {
            (Some((known, key)), _) if known == load => key,
            (_, Some(field)) => field.key(load, world),
            (_, None) => Value::LoadType(world.loads[load].load_type),
        }
    }

    /// The first of these servers that is set up for the load, or else the first.
    pub fn best_server(
        &mut self,
        load: LoadId,
        servers: impl Iterator<Item = u32>,
        world: &mut World,
    ) -> Option<u32> {
        let mut servers = servers.peekable();
        let first = servers.next()?;
        if self.setup.is_none() || servers.peek().is_none() {
            return Some(first);
        }
        let key = self.key_of(load, world);
        let is_suited = |server: &u32| self.keys[*server as usize].as_ref() == Some(&key);
        let suited = std::iter::once(first).chain(servers).find(is_suited);
        self.known_key = Some((load, key));
        suited.or(Some(first))
    }

    /// What a formula reads as `previous`.
    pub fn previous(&mut self, server: u32, load: LoadId, world: &mut World) -> Value {
        self.keys[server as usize]
            .clone()
            .unwrap_or_else(|| self.key_of(load, world))
    }
}

impl Station<'_> {
    /// [`Station::begin`] where there is nothing to prepare and nothing can interrupt.
    #[inline(always)]
    pub(super) fn work_steadily(&mut self, number: u32, load: LoadId, world: &mut World) {
        let server = &mut self.servers[number as usize];
        server.stage = Stage::Running(Step::Alone);
        server.clock.switch(world.now, WORKING);
        self.activity.count(self.id, true, world);
        world.happen(self.id, EventKind::Start, Some(load));
        self.go_on_steadily(number, load, world);
    }

    #[inline(always)]
    pub(super) fn go_on_steadily(&mut self, number: u32, load: LoadId, world: &mut World) {
        self.servers[number as usize].load = load;
        let end = world.now + self.time.time(load, world);
        world
            .agenda
            .schedule(end, Alarm::new(Phase::WORK, self.id.0, number));
    }

    #[inline(always)]
    pub(super) fn end_steady_work(&mut self, number: u32, world: &mut World) {
        self.activity.count(self.id, false, world);
        let server = &mut self.servers[number as usize];
        server.stage = Stage::Finished;
        server.clock.switch(world.now, BLOCKED);
    }

    #[inline(always)]
    pub(super) fn rest_steadily(&mut self, number: u32, world: &World) {
        let server = &mut self.servers[number as usize];
        server.stage = Stage::Idle;
        server.clock.switch(world.now, IDLE);
        self.idle.insert(number);
    }

    pub(super) fn enter_stage(&mut self, number: u32, stage: Stage, world: &mut World) {
        let server = &mut self.servers[number as usize];
        server.stage = stage;
        let is_active = |share| matches!(share, DOWN | IN_SETUP | WORKING);
        let was_active = is_active(server.clock.state());
        let share = server.share();
        server.clock.switch(world.now, share);
        if stage == Stage::Idle && server.stops.is_available() {
            self.idle.insert(number);
        } else if stage == Stage::Idle {
            self.idle.remove(number);
        }
        if was_active != is_active(share) {
            self.activity.count(self.id, !was_active, world);
        }
        world.set_wearing(
            self.id,
            number,
            matches!(stage, Stage::Running(Step::Attended | Step::Alone)),
        );
    }

    /// Starts a server on the load or batch that it has been given.
    pub(super) fn begin(&mut self, number: u32, world: &mut World) {
        let server = &mut self.servers[number as usize];
        let preparation = &mut self.rest.preparation;
        server.has_begun = false;
        let mut step = Step::Start;
        if !preparation.keys.is_empty() {
            let key = preparation.key_of(server.load, world);
            let last = preparation.keys[number as usize].replace(key.clone());
            if let Some(setup) = preparation
                .setup
                .as_mut()
                .filter(|_| last.as_ref() != Some(&key))
            {
                let subject =
                    Bindings::from(server.load).with_previous(last.as_ref().unwrap_or(&key));
                server.left = setup.time(subject, world);
                step = Step::Setup;
                preparation.setups += 1;
            }
        }
        self.want(number, step, world);
        self.go_to(number, step, world);
    }

    /// Works out which resources a step needs. They stay the same through any pause.
    fn want(&mut self, number: u32, step: Step, world: &mut World) {
        let load = self.servers[number as usize].load;
        let preparation = &mut self.rest.preparation;
        let Some(&claim) = preparation.claims.get(number as usize) else {
            return;
        };
        let field = preparation
            .setup_needs
            .as_mut()
            .filter(|_| step == Step::Setup)
            .or(preparation.needs.as_mut());
        let wants = field
            .filter(|_| step != Step::Alone)
            .map(|field| field.value(load, world));
        let priority = preparation.priority.as_mut().filter(|_| wants.is_some());
        let priority = priority.map_or(0.0, |priority| priority.number(load, world));
        world.set_wants(claim, wants.as_ref(), priority);
    }

    fn go_to(&mut self, number: u32, step: Step, world: &mut World) {
        self.enter_stage(number, Stage::Due(step), world);
        self.proceed(number, world);
    }

    /// Runs the step that is due, if the server may and has its resources.
    pub fn proceed(&mut self, number: u32, world: &mut World) {
        let server = &mut self.servers[number as usize];
        let Stage::Due(mut step) = server.stage else {
            return;
        };
        let claim = self.rest.preparation.claims.get(number as usize);
        if !server.may_run() || claim.is_some_and(|claim| !world.obtain(*claim)) {
            return;
        }
        if !std::mem::replace(&mut server.has_begun, true) {
            self.end_waits(number, world);
        }
        if step == Step::Start {
            step = self.start_work(number, world);
        }
        let server = &mut self.servers[number as usize];
        server.timer.set(world.now + server.left, &mut world.agenda);
        self.enter_stage(number, Stage::Running(step), world);
    }

    fn start_work(&mut self, number: u32, world: &mut World) -> Step {
        let load = self.servers[number as usize].load;
        for &load in std::iter::once(&load).chain(self.batch(number)) {
            world.happen(self.id, EventKind::Start, Some(load));
        }
        let time = self.time.time(load, world);
        let attended = self
            .rest
            .preparation
            .attended
            .as_mut()
            .map_or(time, |attended| attended.time(load, world).min(time));
        let server = &mut self.servers[number as usize];
        server.left = attended;
        server.unattended = time - attended;
        if let Some(work) = self.rest.work.get_mut(number as usize) {
            *work = time;
        }
        Step::Attended
    }

    pub(super) fn end_step(&mut self, number: u32, world: &mut World) {
        let server = &mut self.servers[number as usize];
        let (true, Stage::Running(step)) = (
            server.timer.rings(world.now, &mut world.agenda),
            server.stage,
        ) else {
            return;
        };
        match step {
            Step::Setup => {
                if self.rest.preparation.setup_needs.is_some() {
                    self.want(number, Step::Start, world);
                }
                self.go_to(number, Step::Start, world);
            }
            Step::Attended if server.unattended > Time::ZERO => {
                server.left = server.unattended;
                self.want(number, Step::Alone, world);
                self.go_to(number, Step::Alone, world);
            }
            _ => {
                self.want(number, Step::Alone, world);
                self.enter_stage(number, Stage::Finished, world);
                self.finish(number, world);
            }
        }
    }

    /// In nanoseconds, over all servers: the time working, setting up or down.
    pub fn active_time(&self, now: Time) -> f64 {
        let spent =
            |server: &Server| [DOWN, IN_SETUP, WORKING].map(|state| server.clock.spent(now, state));
        self.servers.iter().flat_map(spent).sum()
    }

    /// The share of its work that is done, of the first server that has some or holds a finished load.
    pub fn progress(&self, now: Time) -> f64 {
        let progress = |(server, work): (&Server, &Time)| {
            let (left, step) = match server.stage {
                Stage::Finished => return Some(1.0),
                Stage::Running(step) => (server.timer.due().max(now) - now, step),
                Stage::Due(step) => (server.left, step),
                Stage::Idle | Stage::Gathering => return None,
            };
            let left = match step {
                Step::Attended => left + server.unattended,
                Step::Alone => left,
                Step::Setup | Step::Start => return None,
            };
            Some(1.0 - (left.seconds() / Time::TICK.max(*work).seconds()).min(1.0))
        };
        self.servers
            .iter()
            .zip(&self.rest.work)
            .find_map(progress)
            .unwrap_or(0.0)
    }

    /// Brings a server into line with its stops.
    pub(super) fn hold_if_stopped(&mut self, number: u32, world: &mut World) {
        if !self.servers[number as usize].may_run() {
            self.pause(number, world);
        }
        self.enter_stage(number, self.servers[number as usize].stage, world);
    }

    /// Keeps what is left of the step, and gives the resources back.
    pub fn pause(&mut self, number: u32, world: &mut World) {
        let server = &mut self.servers[number as usize];
        if let Some(claim) = self.rest.preparation.claims.get(number as usize) {
            world.give_back(*claim);
        }
        if let Stage::Running(step) = server.stage {
            server.left = server.timer.due().min(Time::NEVER) - world.now;
            server.timer.stop();
            self.enter_stage(number, Stage::Due(step), world);
        }
    }
}
