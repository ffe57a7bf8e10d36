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

    /// Starts a server on its load or its batch, in a station that is not simple.
    pub(super) fn begin(&mut self, number: u32, world: &mut World) {
        world.kernel.server = number;
        let mut job = self.job(number);
        let load = job.server.load;
        world.kernel.loads[load].server = number;
        if let Some(preemption) = &mut job.cold.preemption {
            preemption.occupy(number, load, world);
        }
        let setup = job
            .cold
            .preparation
            .change_over_revocably(number, load, world);
        if setup.is_some() || !job.cold.works_alone(load) {
            job.note_needs(setup.is_some(), world);
        }
        let step = job.leave_due(setup);
        job.begin_step(step, world);
    }

    /// Starts an available server on a load.
    #[inline(never)]
    pub(super) fn begin_with(&mut self, number: u32, load: LoadId, world: &mut World) {
        if self.is_simple {
            return self.begin_single(number, load, false, world);
        }
        self.servers[number as usize].load = load;
        self.begin(number, world);
    }

    /// The same where a server takes one load at a time. With `is_last`, nothing else is left in this
    /// instant, so a free unit need not be asked for.
    #[inline(always)]
    pub(super) fn begin_single(
        &mut self,
        number: u32,
        load: LoadId,
        is_last: bool,
        world: &mut World,
    ) {
        let has_preparation = self.has_preparation;
        let mut job = self.job(number);
        job.server.load = load;
        let mut setup = None;
        if has_preparation {
            setup = job.change_over(world);
            if !job.acquire(setup.is_some(), is_last, world) {
                let step = job.leave_due(setup);
                return job.enter(ServerState::Due(step), world);
            }
        }
        job.begin_now(setup, world);
    }

    #[inline(never)]
    pub(super) fn begin_last(&mut self, number: u32, load: LoadId, world: &mut World) {
        self.begin_single(number, load, true, world);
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

    /// Goes on to the next step, if the time of this one is over. Says whether the job is finished.
    #[inline(always)]
    pub(super) fn end_step(&mut self, number: u32, world: &mut World) -> bool {
        let server = &mut self.servers[number as usize];
        if !server.work.ends(&mut world.kernel) {
            return false;
        }
        if server.state == ServerState::Running(Step::Alone) {
            return true;
        }
        if server.state == ServerState::Running(Step::Setup) {
            self.end_setup(number, world);
            return false;
        }
        let unattended = self.cold.preparation.unattended(number);
        if unattended > Time::ZERO {
            go_on_alone(server, unattended, world);
        }
        unattended == Time::ZERO
    }

    #[inline(never)]
    fn end_setup(&mut self, number: u32, world: &mut World) {
        world.kernel.server = number;
        let mut job = self.job(number);
        if job.cold.preparation.setup_needs.is_none() {
            let attended = job.start_work(world);
            return job.run(Step::Attended, attended, world);
        }
        if job.cold.works_alone(job.server.load) {
            job.server.work.drop_needs(&mut world.allocator());
        } else {
            job.cold
                .preparation
                .set_needs(job.server, Step::Start, world);
        }
        job.enter(ServerState::Due(Step::Start), world);
        self.proceed(number, world);
    }
}

/// Lets the resources go, and runs the rest of the work. To its clock and its wear, the server goes on
/// working.
#[inline(never)]
fn go_on_alone(server: &mut Server, time: Time, world: &mut World) {
    server.work.drop_needs(&mut world.allocator());
    server.state = ServerState::Running(Step::Alone);
    server.work.run_for(time, &mut world.kernel);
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

    /// Gives the time of the load's setup, if it needs one.
    #[inline(always)]
    fn change_over(&mut self, world: &mut World) -> Option<Time> {
        let preparation = &mut self.cold.preparation;
        if preparation.keys.is_empty() {
            return None;
        }
        preparation.change_over(self.number, self.server.load, world)
    }

    /// Whether it has what the first step needs. If not, it has asked. With `is_last`, a free unit
    /// need not be asked for.
    #[inline(always)]
    fn acquire(&mut self, has_setup: bool, is_last: bool, world: &mut World) -> bool {
        if self.server.work.claim().is_none() {
            return true;
        }
        let is_fixed = self.cold.preparation.has_fixed_needs;
        if !is_fixed {
            self.note_needs(has_setup, world);
        }
        let work = &self.server.work;
        if is_last && work.acquire_at_once(is_fixed, &mut world.allocator()) {
            return true;
        }
        if is_fixed {
            work.renew_needs(&mut world.allocator());
        }
        work.acquire(&mut world.allocator())
    }

    /// Tells its claim what the first step needs.
    #[inline(always)]
    fn note_needs(&mut self, has_setup: bool, world: &mut World) {
        let preparation = &mut self.cold.preparation;
        if preparation.has_fixed_needs {
            self.server.work.renew_needs(&mut world.allocator());
        } else if self.server.work.claim().is_some() {
            let step = if has_setup { Step::Setup } else { Step::Start };
            preparation.set_needs(self.server, step, world);
        }
    }

    /// Notes a job that has not begun, and gives its first step.
    #[inline(always)]
    fn leave_due(&mut self, setup: Option<Time>) -> Step {
        self.server.has_begun = false;
        let Some(time) = setup else {
            return Step::Start;
        };
        self.server.work.set_duration(time);
        Step::Setup
    }

    /// Begins the setup or the work for a single load, with all that it needs at hand.
    #[inline(always)]
    fn begin_now(&mut self, setup: Option<Time>, world: &mut World) {
        let load = self.server.load;
        self.server.has_begun = true;
        self.end_wait(load, world);
        let (step, time) = match setup {
            Some(time) => (Step::Setup, time),
            None => {
                world.emit(self.station, EventKind::Start, Some(load));
                (Step::Attended, self.draw_time(world))
            }
        };
        self.run(step, time, world);
    }

    #[inline(always)]
    fn run(&mut self, step: Step, time: Time, world: &mut World) {
        self.server.work.run_for(time, &mut world.kernel);
        // A server that goes straight on has no state to change.
        if self.server.state != ServerState::Running(step) {
            self.enter(ServerState::Running(step), world);
        }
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

    #[inline(always)]
    fn end_wait(&mut self, load: LoadId, world: &World) {
        end_wait(load, self.wait, self.queue_length, world);
    }

    #[inline(always)]
    fn end_waits(&mut self, world: &World) {
        let first = self.server.load;
        if *self.is_simple {
            self.end_wait(first, world);
        } else {
            end_any_waits(
                self.number,
                first,
                self.cold,
                self.wait,
                self.queue_length,
                world,
            );
        }
    }

    /// Starts the work on all its loads, and gives the time of the attended part.
    #[inline(always)]
    fn start_work(&mut self, world: &mut World) -> Time {
        if !self.is_simple {
            world.kernel.server = self.number;
            if let Some(attended) = self.cold.take_up_work(self.number, self.server.load) {
                return attended;
            }
        }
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

/// Ends the wait and the patience of a server's loads, unless its first has been pre-empted and had
/// that already.
#[inline(never)]
fn end_any_waits(
    server: u32,
    first: LoadId,
    cold: &mut ColdFields,
    wait: &mut Durations,
    queue_length: &mut TimeWeighted,
    world: &World,
) {
    if cold.is_displaced(first) {
        return;
    }
    let mut others: &[LoadId] = &[];
    if let Some(gatherer) = &mut cold.gatherer {
        gatherer.seal(server);
        others = gatherer.batch(server);
    }
    for &load in std::iter::once(&first).chain(others) {
        end_wait(load, wait, queue_length, world);
        if let Some(patience) = &mut cold.patience {
            patience.end_patience(load, world);
        }
    }
}

/// A load's wait ends when its setup or work first begins.
#[inline(always)]
fn end_wait(load: LoadId, wait: &mut Durations, queue_length: &mut TimeWeighted, world: &World) {
    wait.record(world.kernel.now - world.kernel.loads[load].entered);
    queue_length.lower(world.kernel.now);
}
