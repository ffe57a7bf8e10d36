//! How a vehicle picks its loads up and sets them down, one after the other.

use diorama_ir::Time;

use super::vehicle::{Errand, Task};
use super::{Fleet, Pickup};
use crate::world::World;

impl Fleet<'_> {
    pub(super) fn load_next(&mut self, number: u32, world: &mut World) {
        if self.rounds.is_some() {
            return self.load_on_round(number, world);
        }
        self.top_up(number, world);
        let vehicle = &self.vehicles[number as usize];
        if vehicle.jobs.len() > vehicle.aboard {
            self.start_loading(number, world);
        } else if vehicle.jobs.iter().any(|job| job.has_via) {
            self.begin_tour(number, world);
        } else if let Some(job) = vehicle.jobs.front() {
            self.start_trip(number, Errand::Carry, job.to, world);
        }
    }

    /// Begins to pick up the first of a vehicle's loads that is not aboard.
    #[inline]
    pub(super) fn start_loading(&mut self, number: u32, world: &mut World) {
        let vehicle = &self.vehicles[number as usize];
        if let Some(job) = vehicle.jobs.get(vehicle.aboard) {
            let now = world.kernel.now;
            self.wait.record(now - job.called);
            world.board.of_mut(self.id).count.lower(now);
            let time = if job.is_attended {
                Time::ZERO
            } else {
                self.bind_slot(job, false, world);
                self.load_time.time(job.load, &mut world.kernel)
            };
            self.set_task(number, Task::Loading, Some(time), world);
        }
    }

    /// Takes aboard the load that its sender has just released.
    pub fn stow(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        world.enter(self.id, vehicle.jobs[vehicle.aboard].load);
        vehicle.aboard += 1;
        self.load_next(number, world);
    }

    /// Gives `slot` its value for a job's loading or unloading, if the time of either reads it.
    #[inline]
    fn bind_slot(&self, job: &Pickup, is_unloading: bool, world: &mut World) {
        if let Some(local) = self.spec.slot {
            let route = world.plan.link(job.route);
            let end = if is_unloading { route.to } else { route.from };
            let record = world.racks.record(end, job.load, is_unloading);
            world.kernel.interpreter.get_mut().bind(local, record);
        }
    }

    pub(super) fn unload_next(&mut self, number: u32, world: &mut World) {
        if self.rounds.is_some() {
            self.unload_on_round(number, world);
        } else if self.vehicles[number as usize].jobs.is_empty() {
            self.vehicles[number as usize].trips += 1;
            self.end_job(number, world);
        } else {
            self.start_unloading(number, world);
        }
    }

    /// Begins to set down the first of a vehicle's loads.
    #[inline]
    pub(super) fn start_unloading(&mut self, number: u32, world: &mut World) {
        let vehicle = &self.vehicles[number as usize];
        if let Some(job) = vehicle.jobs.front() {
            let time = if job.stays {
                Time::ZERO
            } else {
                self.bind_slot(job, true, world);
                self.unload_time.time(job.load, &mut world.kernel)
            };
            self.set_task(number, Task::Unloading, Some(time), world);
        }
    }
}
