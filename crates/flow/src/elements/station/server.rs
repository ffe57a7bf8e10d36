//! A server, its states, and what stops it.

use diorama_ir::{ElementId, EventKind, LoadId, Time};

use super::{Station, capacity};
use crate::elements::stops::{Interruption, Stops};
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
pub(super) const OFF_SHIFT: usize = 1;
const DOWN: usize = 2;
pub const BLOCKED: usize = 3;
const WAITING: usize = 4;
const IN_SETUP: usize = 5;
const WORKING: usize = 6;
/// A bit for each of those in which it counts as active.
const ACTIVE: u32 = 1 << DOWN | 1 << IN_SETUP | 1 << WORKING;

/// One server of a station. The fast path touches nothing after the clock.
#[repr(C)]
pub struct Server {
    pub(super) load: LoadId,
    pub(super) state: ServerState,
    /// Whether the setup or the work for its load has begun.
    pub(super) has_begun: bool,
    pub clock: StateClock<{ SHARES.len() }>,
    /// The finished loads that are still on it, where there can be several.
    pub(super) held: u32,
    pub(super) stops: Stops,
    /// The step that is due or runs.
    pub(super) work: Work,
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

    #[inline(always)]
    pub(super) fn may_run(&self) -> bool {
        if self.has_begun {
            self.stops.may_go_on()
        } else {
            self.stops.is_available()
        }
    }

    #[inline(always)]
    fn share(&self, state: ServerState) -> usize {
        if !self.stops.is_available() {
            std::hint::cold_path();
            return if self.stops.off_shift.is_some() || self.stops.is_absent {
                OFF_SHIFT
            } else {
                DOWN
            };
        }
        match state {
            ServerState::Idle | ServerState::Gathering => IDLE,
            ServerState::Finished => BLOCKED,
            ServerState::Due(_) => WAITING,
            ServerState::Running(Step::Setup) => IN_SETUP,
            ServerState::Running(_) => WORKING,
        }
    }

    /// Changes its state and its clock. If that makes it active or ends that, it says which.
    #[inline(always)]
    pub(super) fn switch(&mut self, state: ServerState, now: Time) -> Option<bool> {
        self.state = state;
        let share = self.share(state);
        let before = self.clock.state();
        if share == before {
            return None;
        }
        self.clock.switch(now, share);
        let is_active = ACTIVE >> share & 1 == 1;
        let was_active = ACTIVE >> before & 1 == 1;
        (is_active != was_active).then_some(is_active)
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
        self.job(number).enter(state, world);
        if state != ServerState::Idle {
            return;
        }
        if self.servers[number as usize].stops.is_available() {
            self.idle.insert(number);
        } else {
            self.idle.remove(number);
        }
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

    /// Whether a server has begun a setup or work, and has not finished its load.
    pub fn has_work_in_hand(&self, number: u32) -> bool {
        let server = &self.servers[number as usize];
        server.has_begun && matches!(server.state, ServerState::Due(_) | ServerState::Running(_))
    }

    /// Changes what stops a server, and brings it into line with that. [`Station::note_stops`] must
    /// follow.
    pub(super) fn apply_stop(&mut self, number: u32, change: Interruption, world: &mut World) {
        let stops = &mut self.servers[number as usize].stops;
        let is_down_here = |stops: Stops| u32::from(stops.is_down() && !stops.is_absent);
        self.cold.down -= is_down_here(*stops);
        self.cold.stopped -= u32::from(!stops.is_available());
        stops.apply(change);
        self.cold.stopped += u32::from(!stops.is_available());
        self.cold.down += is_down_here(*stops);
        if !self.servers[number as usize].may_run() {
            self.pause(number, world);
        }
        self.enter_state(number, self.servers[number as usize].state, world);
    }

    /// Brings its room and its `is_down` into line with the stops of its servers.
    pub(super) fn note_stops(&mut self, world: &mut World) {
        if self.cold.has_room_unless_stopped {
            let occupancy = &mut world.kernel.occupancies[self.id.index()];
            match self.cold.stopped {
                0 => occupancy.set_capacity(capacity(self.cold.spec)),
                _ => occupancy.set_admission_rule(),
            }
        }
        let present = self
            .cold
            .roster
            .as_ref()
            .map_or(self.servers.len() as u32, |roster| roster.present);
        world.set_flag(self.id, self.cold.down == present && present > 0);
        self.cold.have_stops_changed = true;
        self.resume_soon(world);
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
