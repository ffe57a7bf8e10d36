//! Vehicles that stay with a load at its target.

use diorama_ir::{LoadId, Time};

use super::World;
use super::station::UnitId;
use super::usage::Usage;
use super::vehicle::Task;

impl World<'_> {
    fn attendant_of(&self, load: LoadId) -> Option<UnitId> {
        self.all_vehicles()
            .into_iter()
            .find(|unit| self.vehicle(*unit).task == Task::Attending(load))
    }

    /// The newest call goes to the vehicle that has stayed with its load, if the route names that fleet.
    pub(super) fn let_attendant_take_over(&mut self) {
        let place = self.calls.len() - 1;
        let call = self.calls[place];
        let (route, carriage) = self.trip(&call);
        let Some(unit) = self.attendant_of(call.load) else {
            return;
        };
        if !carriage.by.contains(&unit.0) {
            return;
        }
        self.note(Usage::AttendantTakesOver);
        self.vehicle_mut(unit).previous = Some(route.from);
        let berth = self.vehicle(unit).goal;
        let call = &mut self.calls[place];
        (call.by, call.from, call.is_attended) = (Some(unit), berth, true);
        self.load_next(unit);
    }

    /// A load has left the element that it was in, or has been dropped or packed there.
    pub(super) fn release_attendant(&mut self, load: LoadId) {
        if let Some(unit) = self.attendant_of(load) {
            self.note(Usage::AttendantIsReleased);
            self.set_task(unit, Task::Released, Time::ZERO);
        }
    }
}
