//! One server's job, step by step: setup, resources, work, and the pauses in between.

use diorama_ir::{ElementId, EventKind, LoadId, Time};

use super::Station;
use crate::elements::stops::Stops;
use crate::kernel::event_queue::{EventKey, Phase, Timer};
use crate::kernel::stats::StateClock;
use crate::observe::unit_state::UnitState;
use crate::services::resources::claim::ClaimId;
use crate::services::work::Work;
use crate::world::World;

/// The results that a server's clock keeps, by state.
pub const SHARES: [UnitState; 7] = [
    UnitState::Idle,
    UnitState::OffShift,
    UnitState::Down,
    UnitState::Blocked,
    UnitState::Waiting,
    UnitState::InSetup,
    UnitState::Working,
];
/// The states of a server's clock, as indices into [`SHARES`].
const IDLE: usize = 0;
const OFF_SHIFT: usize = 1;
const DOWN: usize = 2;
const BLOCKED: usize = 3;
const WAITING: usize = 4;
const IN_SETUP: usize = 5;
const WORKING: usize = 6;

/// One server of a station. The fast path touches nothing after the clock.
#[repr(C)]
pub struct Server {
    pub(super) load: LoadId,
    pub(super) state: ServerState,
    /// Whether the setup or the work for its load has begun.
    has_begun: bool,
    pub clock: StateClock<{ SHARES.len() }>,
    /// The finished loads that are still on it, where there can be several.
    pub(super) held: u32,
    pub(super) stops: Stops,
    /// The step that is due or runs.
    work: Work,
}

/// What a server is doing with its load.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ServerState {
    Idle,
    /// It waits for the rest of a batch, or for loads to pack.
    Gathering,
    /// It is stopped, or lacks its resources.
    Due(Step),
    Running(Step),
    /// Its loads wait to leave, so it is blocked.
    Finished,
}

/// The steps of a job, in their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Setup,
    /// The work, before its time is drawn.
    Start,
    /// The part of the work that needs its resources, which is all of it unless there is an
    /// `attended`.
    Attended,
    Alone,
}

impl Server {
    pub(super) fn new(station: ElementId, number: u32, claim: Option<ClaimId>) -> Server {
        Server {
            clock: StateClock::default(),
            load: LoadId(0),
            state: ServerState::Idle,
            held: 0,
            stops: Stops::default(),
            work: Work::new(Timer::new(Phase::WORK, station.0, number), claim),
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

    #[inline(always)]
    fn share(&self, state: ServerState) -> usize {
        match state {
            _ if self.stops.off_shift.is_some() => OFF_SHIFT,
            _ if self.stops.is_down() => DOWN,
            ServerState::Idle | ServerState::Gathering => IDLE,
            ServerState::Finished => BLOCKED,
            ServerState::Due(_) => WAITING,
            ServerState::Running(Step::Setup) => IN_SETUP,
            ServerState::Running(_) => WORKING,
        }
    }
}

impl Station<'_> {
    /// [`Station::begin`] where there is nothing to prepare and nothing can interrupt.
    #[inline(always)]
    pub(super) fn start_work_fast(&mut self, number: u32, load: LoadId, world: &mut World) {
        let server = &mut self.servers[number as usize];
        server.state = ServerState::Running(Step::Alone);
        server.clock.switch(world.kernel.now, WORKING);
        self.activity.count(self.id, true, world);
        world.emit(self.id, EventKind::Start, Some(load));
        self.continue_work_fast(number, load, world);
    }

    #[inline(always)]
    pub(super) fn continue_work_fast(&mut self, number: u32, load: LoadId, world: &mut World) {
        self.servers[number as usize].load = load;
        let end = world.kernel.now + self.time.time(load, &mut world.kernel);
        world
            .kernel
            .events
            .schedule(end, EventKey::new(Phase::WORK, self.id.0, number));
    }

    #[inline(always)]
    pub(super) fn end_work_fast(&mut self, number: u32, world: &mut World) {
        self.activity.count(self.id, false, world);
        let server = &mut self.servers[number as usize];
        server.state = ServerState::Finished;
        server.clock.switch(world.kernel.now, BLOCKED);
    }

    #[inline(always)]
    pub(super) fn become_idle_fast(&mut self, number: u32, world: &World) {
        let server = &mut self.servers[number as usize];
        server.state = ServerState::Idle;
        server.clock.switch(world.kernel.now, IDLE);
        self.idle.insert(number);
    }

    /// Changes a server's state, and keeps its clock, the idle set, the active periods and the
    /// failure clocks in line.
    #[inline(always)]
    pub(super) fn enter_state(&mut self, number: u32, state: ServerState, world: &mut World) {
        let server = &mut self.servers[number as usize];
        server.state = state;
        let is_active = |share| matches!(share, DOWN | IN_SETUP | WORKING);
        let was_active = is_active(server.clock.state());
        let share = server.share(state);
        server.clock.switch(world.kernel.now, share);
        if state == ServerState::Idle && server.stops.is_available() {
            self.idle.insert(number);
        } else if state == ServerState::Idle {
            self.idle.remove(number);
        }
        if was_active != is_active(share) {
            self.activity.count(self.id, !was_active, world);
        }
        if self.wears_with_work {
            let is_busy = matches!(state, ServerState::Running(Step::Attended | Step::Alone));
            world
                .failures
                .set_busy(self.id, number, is_busy, &mut world.kernel);
        }
    }

    /// Starts a server on the load or batch that it has been given.
    #[inline(always)]
    pub(super) fn begin(&mut self, number: u32, world: &mut World) {
        let server = &mut self.servers[number as usize];
        let preparation = &mut self.cold.preparation;
        server.has_begun = false;
        let mut step = Step::Start;
        if !preparation.keys.is_empty()
            && let Some(time) = preparation.change_over(number, server.load, world)
        {
            server.work.set_duration(time);
            step = Step::Setup;
        }
        if server.work.claim().is_some() {
            self.set_needs(number, step, world);
        }
        self.begin_step(number, step, world);
    }

    /// Evaluates which resources the setup or the work needs. They stay the same through any pause.
    #[inline(never)]
    fn set_needs(&mut self, number: u32, step: Step, world: &mut World) {
        let server = &self.servers[number as usize];
        let preparation = &mut self.cold.preparation;
        let of_setup = preparation
            .setup_needs
            .as_mut()
            .filter(|_| step == Step::Setup);
        let Some(field) = of_setup.or(preparation.needs.as_mut()) else {
            return server.work.set_needs(None, 0.0, &mut world.allocator());
        };
        let evaluated;
        let needs = match field.formula.constant() {
            Some(needs) => needs,
            None => {
                evaluated = field.value(server.load, &mut world.kernel);
                &evaluated
            }
        };
        let priority = preparation.priority.as_mut().map_or(0.0, |priority| {
            priority.number(server.load, &mut world.kernel)
        });
        server
            .work
            .set_needs(Some(needs), priority, &mut world.allocator());
    }

    /// Runs a step if the server may and has its resources, and else leaves it due.
    #[inline(always)]
    fn begin_step(&mut self, number: u32, step: Step, world: &mut World) {
        if self.is_ready(number, world) {
            self.run_step(number, step, world);
        } else {
            self.enter_state(number, ServerState::Due(step), world);
        }
    }

    /// Runs the step that is due, if the server may and has its resources.
    pub fn proceed(&mut self, number: u32, world: &mut World) {
        if let ServerState::Due(step) = self.servers[number as usize].state
            && self.is_ready(number, world)
        {
            self.run_step(number, step, world);
        }
    }

    #[inline(always)]
    fn is_ready(&self, number: u32, world: &mut World) -> bool {
        let server = &self.servers[number as usize];
        server.may_run() && server.work.acquire(&mut world.allocator())
    }

    #[inline(never)]
    fn run_step(&mut self, number: u32, mut step: Step, world: &mut World) {
        if !std::mem::replace(&mut self.servers[number as usize].has_begun, true) {
            self.end_waits(number, world);
        }
        if step == Step::Start {
            self.start_work(number, world);
            step = Step::Attended;
        }
        self.servers[number as usize].work.run(&mut world.kernel);
        self.enter_state(number, ServerState::Running(step), world);
    }

    #[inline(always)]
    fn start_work(&mut self, number: u32, world: &mut World) {
        let load = self.servers[number as usize].load;
        world.emit(self.id, EventKind::Start, Some(load));
        if !self.is_simple {
            for &load in self.batch(number) {
                world.emit(self.id, EventKind::Start, Some(load));
            }
        }
        let time = self.time.time(load, &mut world.kernel);
        let preparation = &mut self.cold.preparation;
        let mut attended = time;
        if let Some(field) = &mut preparation.attended {
            attended = field.time(load, &mut world.kernel).min(time);
            preparation.unattended[number as usize] = time - attended;
        }
        self.servers[number as usize].work.set_duration(attended);
        if let Some(work) = self.cold.work_times.get_mut(number as usize) {
            *work = time;
        }
    }

    /// Goes on to the next step, if the time of this one is over. Says whether the job is finished.
    #[inline(always)]
    pub(super) fn end_step(&mut self, number: u32, world: &mut World) -> bool {
        let server = &mut self.servers[number as usize];
        if !server.work.ends(&mut world.kernel) {
            return false;
        }
        let ServerState::Running(step) = server.state else {
            return false;
        };
        let next = if step == Step::Setup {
            if self.cold.preparation.setup_needs.is_some() {
                self.set_needs(number, Step::Start, world);
            }
            Step::Start
        } else {
            server.work.set_needs(None, 0.0, &mut world.allocator());
            let unattended = self.cold.preparation.unattended(number);
            if step != Step::Attended || unattended == Time::ZERO {
                return true;
            }
            server.work.set_duration(unattended);
            Step::Alone
        };
        self.begin_step(number, next, world);
        false
    }

    /// The nanoseconds that all servers have spent working, setting up or down.
    pub fn active_time(&self, now: Time) -> f64 {
        let spent =
            |server: &Server| [DOWN, IN_SETUP, WORKING].map(|state| server.clock.spent(now, state));
        self.servers.iter().flat_map(spent).sum()
    }

    /// The share of its work that is done, of the first server that has some or holds a finished
    /// load.
    pub fn progress(&self, now: Time) -> f64 {
        let progress = |((server, whole), number): ((&Server, &Time), u32)| {
            let step = match server.state {
                ServerState::Finished => return Some(1.0),
                ServerState::Running(step) | ServerState::Due(step) => step,
                ServerState::Idle | ServerState::Gathering => return None,
            };
            let left = server
                .work
                .remaining(now)
                .unwrap_or_else(|| server.work.end() - now);
            let left = match step {
                Step::Attended => left + self.cold.preparation.unattended(number),
                Step::Alone => left,
                Step::Setup | Step::Start => return None,
            };
            Some(1.0 - (left.seconds() / Time::TICK.max(*whole).seconds()).min(1.0))
        };
        self.servers
            .iter()
            .zip(&self.cold.work_times)
            .zip(0..)
            .find_map(progress)
            .unwrap_or(0.0)
    }

    /// Brings a server into line with its stops.
    pub(super) fn hold_if_stopped(&mut self, number: u32, world: &mut World) {
        if !self.servers[number as usize].may_run() {
            self.pause(number, world);
        }
        self.enter_state(number, self.servers[number as usize].state, world);
    }

    /// Keeps what is left of the step, and gives the resources back.
    pub(super) fn pause(&mut self, number: u32, world: &mut World) {
        let server = &mut self.servers[number as usize];
        server.work.pause(&mut world.allocator());
        if let ServerState::Running(step) = server.state {
            self.enter_state(number, ServerState::Due(step), world);
        }
    }
}
