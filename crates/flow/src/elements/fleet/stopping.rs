//! What a vehicle does at a stop of its tour: it waits for `stop_when`, tells the rules, and takes
//! `stop_time`.

use diorama_ir::{self as ir, ElementId, EventKind, LoadId, Time, Value};

use super::Fleet;
use super::vehicle::Task;
use crate::kernel::Kernel;
use crate::kernel::bound_formula::BoundFormula;
use crate::services::watchers::Attempt;
use crate::world::World;

/// A fleet's fields for stops, and the vehicles that wait at one.
pub(super) struct Stopping<'a> {
    time: Option<BoundFormula<'a>>,
    condition: Option<BoundFormula<'a>>,
    /// The one that has waited longest is first.
    waiting: Vec<u32>,
}

impl<'a> Stopping<'a> {
    /// That of a fleet which has such fields.
    pub fn of(id: ElementId, fleet: &'a ir::Fleet, kernel: &Kernel) -> Option<Stopping<'a>> {
        fleet.stop_formulas().next()?;
        Some(Stopping {
            time: BoundFormula::optional(id, "stop_time", &fleet.stop_time, kernel),
            condition: BoundFormula::optional(id, "stop_when", &fleet.stop_when, kernel),
            waiting: Vec::new(),
        })
    }
}

impl Fleet<'_> {
    /// Adds the watcher of its `stop_when` at the start, so that fleets look again in written order.
    pub(super) fn watch_stops(&self, world: &mut World) {
        if self.spec.stop_when.is_some() {
            world.watchers.of_attempt(self.id, Attempt::Choice);
        }
    }

    pub(super) fn has_vehicle_waiting_at_stop(&self) -> bool {
        let stopping = self.stopping.as_ref();
        stopping.is_some_and(|stopping| !stopping.waiting.is_empty())
    }

    /// Has the vehicles that wait at stops look again in this instant.
    pub(super) fn ask_for_retry_of_stops(&self, world: &mut World) {
        if self.has_vehicle_waiting_at_stop() {
            let kernel = &mut world.kernel;
            world.watchers.retry(self.id, Attempt::Choice, kernel);
        }
    }

    /// Begins the stop that a vehicle has come to, or has it wait.
    pub(super) fn reach_stop(&mut self, number: u32, world: &mut World) {
        if self.may_begin_stop(number, world) {
            return self.begin_stop(number, world);
        }
        if let Some(stopping) = &mut self.stopping {
            stopping.waiting.push(number);
        }
        self.set_task(number, Task::AwaitingStop, None, world);
    }

    /// Lets the first of the waiting vehicles that can begin its stop do so. The others look again
    /// once its rules have had their effect.
    pub fn retry_stops(&mut self, world: &mut World) {
        let Some(stopping) = &mut self.stopping else {
            return;
        };
        let mut waiting = std::mem::take(&mut stopping.waiting);
        let mut numbers = waiting.iter();
        let place = numbers.position(|number| self.may_begin_stop(*number, world));
        let ready = place.map(|place| waiting.remove(place));
        if let Some(stopping) = &mut self.stopping {
            stopping.waiting = waiting;
        }
        if let Some(number) = ready {
            self.begin_stop(number, world);
            self.ask_for_retry_of_stops(world);
        }
    }

    /// Gives `stop` the record of a vehicle's next stop, and says which load that is for.
    fn bind_stop(&self, number: u32, world: &mut World) -> Option<LoadId> {
        let tour = self.vehicles[number as usize].tour.as_ref()?;
        let (stop, load) = tour.ahead.front()?.stop.clone()?;
        world.kernel.interpreter.get_mut().bind(tour.local, stop);
        Some(load)
    }

    /// Whether a vehicle need not wait at its stop. If it must, what `stop_when` has read is watched.
    fn may_begin_stop(&mut self, number: u32, world: &mut World) -> bool {
        let load = self.bind_stop(number, world);
        let stopping = self.stopping.as_mut();
        let Some(condition) = stopping.and_then(|stopping| stopping.condition.as_mut()) else {
            return true;
        };
        if !self.vehicles[number as usize].stops.may_go_on() {
            return false;
        }
        let kernel = &mut world.kernel;
        kernel.interpreter.get_mut().forget_reads();
        match condition.value(load, kernel) {
            Value::Bool(true) => return true,
            Value::Bool(false) => {
                world.watchers.watch(self.id, Attempt::Choice, kernel);
            }
            _ => condition.refuse("this gives no truth value", kernel),
        }
        false
    }

    fn begin_stop(&mut self, number: u32, world: &mut World) {
        let load = self.bind_stop(number, world);
        if let Some(tour) = &mut self.vehicles[number as usize].tour {
            tour.ahead.pop_front();
        }
        world.emit(self.id, EventKind::Stop, load);
        let formula = self.stopping.as_mut().and_then(|it| it.time.as_mut());
        let time = formula.map_or(Time::ZERO, |time| time.time(load, &mut world.kernel));
        self.set_task(number, Task::Stopping, Some(time), world);
    }
}
