//! How a vehicle picks its loads up and sets them down.

use diorama_ir::Time;

use super::World;
use super::calls::Call;
use super::station::UnitId;
use super::vehicle::{Purpose, Task};

impl World<'_> {
    pub(super) fn load_next(&mut self, unit: UnitId) {
        if self.round(unit.0).is_some() {
            return self.load_on_round(unit);
        }
        self.top_up(unit);
        let Some(call) = self.job(unit, false) else {
            self.plan_tour(unit);
            return self.set_out(unit, Purpose::Carry, self.job(unit, true).unwrap().to);
        };
        self.start_loading(unit, call);
    }

    pub(super) fn start_loading(&mut self, unit: UnitId, call: Call) {
        self.observe(Some(unit.0), "wait", (self.now - call.made).seconds());
        for other in self.calls.iter_mut().filter(|it| it.load == call.load) {
            other.is_waiting = false;
        }
        self.bind_slot_at_end(unit.0, self.trip(&call).0.from, call.load, false);
        let load_time = &self.fleet(unit.0).load_time;
        let time = if call.is_attended {
            Time::ZERO
        } else {
            self.time(unit.0, "load_time", load_time, Some(call.load))
        };
        self.set_task(unit, Task::Loading, time);
    }

    pub(super) fn unload_next(&mut self, unit: UnitId) {
        if self.round(unit.0).is_some() {
            return self.unload_on_round(unit);
        }
        let Some(call) = self.job(unit, true) else {
            self.count(Some(unit.0), "trips");
            return self.end_job(unit);
        };
        self.start_unloading(unit, call);
    }

    pub(super) fn start_unloading(&mut self, unit: UnitId, call: Call) {
        self.bind_slot_at_end(unit.0, self.trip(&call).0.to, call.load, true);
        let unload_time = &self.fleet(unit.0).unload_time;
        let time = if self.trip(&call).1.stays {
            Time::ZERO
        } else {
            self.time(unit.0, "unload_time", unload_time, Some(call.load))
        };
        self.set_task(unit, Task::Unloading, time);
    }
}
