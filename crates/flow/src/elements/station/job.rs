//! One server's job, step by step: setup, resources and work.

use diorama_ir::{ElementId, EventKind, LoadId, Time};

use super::server::{Server, ServerState, Step};
use super::{ColdFields, Station};
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::stats::{Durations, TimeWeighted};
use crate::observe::active_periods::ActiveUnits;
use crate::world::World;

/// A server, with the parts of its station that its job touches. Its methods are all inlined, so
/// that it is never built, and the server is looked up once.
pub(super) struct Job<'s, 'a> {
    station: ElementId,
    number: u32,
    server: &'s mut Server,
    is_simple: &'s bool,
    wears_with_work: &'s bool,
    activity: &'s mut ActiveUnits,
    queue_length: &'s mut TimeWeighted,
    wait: &'s mut Durations,
    time: &'s mut BoundFormula<'a>,
    cold: &'s mut ColdFields<'a>,
}

impl<'a> Station<'a> {
    #[inline(always)]
    pub(super) fn job(&mut self, number: u32) -> Job<'_, 'a> {
        Job {
            station: self.id,
            number,
            server: &mut self.servers[number as usize],
            is_simple: &self.is_simple,
            wears_with_work: &self.wears_with_work,
            activity: &mut self.activity,
            queue_length: &mut self.queue_length,
            wait: &mut self.wait,
            time: &mut self.time,
            cold: &mut self.cold,
        }
    }

    /// Starts a server on the batch that it has gathered.
    pub(super) fn begin(&mut self, number: u32, world: &mut World) {
        self.begin_with(number, self.servers[number as usize].load, world);
    }

    /// Starts a server on a load.
    #[inline(never)]
    pub(super) fn begin_with(&mut self, number: u32, load: LoadId, world: &mut World) {
        let is_prepared = !self.has_preparation && self.is_simple;
        let mut job = self.job(number);
        // The idle server of such a station is available.
        if is_prepared {
            return job.work_on(load, world);
        }
        job.server.load = load;
        job.server.has_begun = false;
        let step = job.prepare(world);
        job.begin_step(step, world);
    }

    /// The same for a server that is available, when nothing else is left in this instant. So a
    /// free unit need not be asked for.
    #[inline(always)]
    pub(super) fn begin_last(&mut self, number: u32, load: LoadId, world: &mut World) {
        let is_prepared = !self.has_preparation;
        let mut job = self.job(number);
        if is_prepared {
            return job.work_on(load, world);
        }
        job.server.load = load;
        job.server.has_begun = false;
        let step = job.prepare(world);
        let work = &job.server.work;
        if work.acquire_at_once(&mut world.allocator()) || work.acquire(&mut world.allocator()) {
            job.run_step(step, world);
        } else {
            job.enter(ServerState::Due(step), world);
        }
    }

    #[inline(never)]
    pub(super) fn begin_last_apart(&mut self, number: u32, load: LoadId, world: &mut World) {
        self.begin_last(number, load, world);
    }

    /// Runs the step that is due, if the server may and has its resources.
    #[inline(never)]
    pub fn proceed(&mut self, number: u32, world: &mut World) {
        let mut job = self.job(number);
        if let ServerState::Due(step) = job.server.state {
            job.begin_step(step, world);
        }
    }

    /// Runs the step of a server that has just been granted its resources. One that is stopped has
    /// not asked for any.
    #[inline(always)]
    pub fn run_granted(&mut self, number: u32, world: &mut World) {
        let mut job = self.job(number);
        if let ServerState::Due(step) = job.server.state {
            debug_assert!(job.server.may_run());
            job.run_step(step, world);
        }
    }

    /// Goes on to the next step, if the time of this one is over. If the job is finished, it gives
    /// its load.
    #[inline(always)]
    pub(super) fn end_step(&mut self, number: u32, world: &mut World) -> Option<LoadId> {
        let server = &mut self.servers[number as usize];
        if !server.work.ends(&mut world.kernel) {
            return None;
        }
        if server.state == ServerState::Running(Step::Setup) {
            self.end_setup(number, world);
            return None;
        }
        if server.state == ServerState::Running(Step::Attended) {
            server.work.drop_needs(&mut world.allocator());
            let unattended = self.cold.preparation.unattended(number);
            if unattended > Time::ZERO {
                // To its clock and its wear, it goes on working.
                server.state = ServerState::Running(Step::Alone);
                server.work.run_for(unattended, &mut world.kernel);
                return None;
            }
        }
        Some(server.load)
    }

    #[inline(never)]
    fn end_setup(&mut self, number: u32, world: &mut World) {
        let mut job = self.job(number);
        if job.cold.preparation.setup_needs.is_some() {
            let preparation = &mut job.cold.preparation;
            preparation.set_needs(job.server, Step::Start, world);
        }
        job.begin_step(Step::Start, world);
    }
}

impl Job<'_, '_> {
    /// Changes the server's state, and keeps its clock, the active periods and the failure clocks in
    /// line.
    #[inline(always)]
    pub fn enter(&mut self, state: ServerState, world: &mut World) {
        if let Some(is_active) = self.server.switch(state, world.kernel.now) {
            self.activity.count(self.station, is_active, world);
        }
        if *self.wears_with_work {
            let is_busy = matches!(state, ServerState::Running(Step::Attended | Step::Alone));
            let failures = &mut world.failures;
            failures.set_busy(self.station, self.number, is_busy, &mut world.kernel);
        }
    }

    /// Finds out whether the load needs a setup and which resources, and gives the first step.
    #[inline(always)]
    fn prepare(&mut self, world: &mut World) -> Step {
        let preparation = &mut self.cold.preparation;
        let mut step = Step::Start;
        if !preparation.keys.is_empty()
            && let Some(time) = preparation.change_over(self.number, self.server.load, world)
        {
            self.server.work.set_duration(time);
            step = Step::Setup;
        }
        if preparation.has_fixed_needs {
            self.server.work.renew_needs(&mut world.allocator());
        } else if self.server.work.claim().is_some() {
            preparation.set_needs(self.server, step, world);
        }
        step
    }

    /// Runs a step if the server may and has its resources, and else leaves it due.
    #[inline(always)]
    fn begin_step(&mut self, step: Step, world: &mut World) {
        if self.server.may_run() && self.server.work.acquire(&mut world.allocator()) {
            self.run_step(step, world);
        } else {
            self.enter(ServerState::Due(step), world);
        }
    }

    #[inline(always)]
    fn run_step(&mut self, mut step: Step, world: &mut World) {
        if !std::mem::replace(&mut self.server.has_begun, true) {
            self.end_waits(world);
        }
        if step == Step::Start {
            let attended = self.start_work(world);
            self.server.work.set_duration(attended);
            step = Step::Attended;
        }
        self.server.work.run(&mut world.kernel);
        self.enter(ServerState::Running(step), world);
    }

    /// Starts an available server on a single load, in a station with nothing to prepare.
    #[inline(always)]
    pub fn work_on(&mut self, load: LoadId, world: &mut World) {
        self.server.load = load;
        self.server.has_begun = true;
        self.end_wait(load, world);
        world.emit(self.station, EventKind::Start, Some(load));
        let attended = self.draw_time(world);
        self.server.work.run_for(attended, &mut world.kernel);
        // A server that goes straight on has no state to change.
        if self.server.state != ServerState::Running(Step::Attended) {
            self.enter(ServerState::Running(Step::Attended), world);
        }
    }

    #[inline(always)]
    fn end_wait(&mut self, load: LoadId, world: &World) {
        end_wait(load, self.wait, self.queue_length, world);
    }

    #[inline(always)]
    fn end_waits(&mut self, world: &World) {
        self.end_wait(self.server.load, world);
        if !self.is_simple
            && let Some(gatherer) = &mut self.cold.gatherer
        {
            gatherer.seal(self.number);
            for &load in gatherer.batch(self.number) {
                end_wait(load, self.wait, self.queue_length, world);
            }
        }
    }

    /// Starts the work on all its loads, and gives the time of the attended part.
    #[inline(always)]
    fn start_work(&mut self, world: &mut World) -> Time {
        world.emit(self.station, EventKind::Start, Some(self.server.load));
        if !self.is_simple
            && let Some(gatherer) = &self.cold.gatherer
        {
            for &load in gatherer.batch(self.number) {
                world.emit(self.station, EventKind::Start, Some(load));
            }
        }
        self.draw_time(world)
    }

    /// Draws the time of the work, and gives that of the attended part.
    #[inline(always)]
    fn draw_time(&mut self, world: &mut World) -> Time {
        let load = self.server.load;
        let time = self.time.time(load, &mut world.kernel);
        if let Some(work) = self.cold.work_times.get_mut(self.number as usize) {
            *work = time;
        }
        let preparation = &mut self.cold.preparation;
        let (Some(unattended), Some(field)) = (
            preparation.unattended.get_mut(self.number as usize),
            &mut preparation.attended,
        ) else {
            return time;
        };
        let attended = field.time(load, &mut world.kernel).min(time);
        *unattended = time - attended;
        attended
    }
}

/// A load's wait ends when its setup or work first begins.
#[inline(always)]
fn end_wait(load: LoadId, wait: &mut Durations, queue_length: &mut TimeWeighted, world: &World) {
    wait.record(world.kernel.now - world.kernel.loads[load].entered);
    queue_length.lower(world.kernel.now);
}
