//! Which vehicle goes to which charger, and when.

use diorama_ir::{self as ir, ElementId, Time};

use super::batteries::MARGIN;
use super::vehicle::{Errand, Task, Vehicle};
use super::{Berth, Fleet};
use crate::world::World;

impl Fleet<'_> {
    /// Has a vehicle that is done with its loads go to charge, or else fall idle.
    pub(super) fn end_job(&mut self, number: u32, world: &mut World) {
        if let Some(battery) = &self.spec.battery
            && let Some(charging) = &battery.charging
        {
            self.settle_charge(number, world.kernel.now);
            let share = self.vehicles[number as usize].charge / battery.range;
            if ir::Operator::Less.compare(share, charging.below) == Some(true) {
                return if charging.has_places {
                    self.await_charger(number, world)
                } else {
                    self.go_to_charger(number, Some(world.kernel.now), world)
                };
            }
        }
        self.set_task(number, Task::Idle, None, world);
    }

    fn await_charger(&mut self, number: u32, world: &mut World) {
        if let Some(batteries) = &mut self.batteries {
            batteries.waiting.push_back((number, world.kernel.now));
        }
        self.set_task(number, Task::AwaitingCharger, None, world);
    }

    /// Reserves the nearest free place for a vehicle, and sends it there. `since` is when it came
    /// to have to charge, unless it tops up.
    fn go_to_charger(&mut self, number: u32, since: Option<Time>, world: &mut World) {
        let (Some(batteries), Some(pace)) = (&mut self.batteries, self.spec.pace(false)) else {
            return;
        };
        let chargers = self.spec.chargers();
        let roads = &world.plan.roads;
        let here = self.vehicles[number as usize].node;
        let distance = |index: &usize| {
            let ways = roads.ways_to(roads.network.number(chargers[*index]), pace);
            ways.millimetres(here).unwrap_or(u32::MAX)
        };
        let free = (0..chargers.len()).filter(|index| batteries.free_places[*index] > 0);
        let Some(index) = free.min_by_key(distance) else {
            return;
        };
        batteries.free_places[index] -= 1;
        let battery = &mut batteries.each[number as usize];
        battery.charger = Some(index);
        battery.is_topping_up = since.is_none();
        if let Some(since) = since {
            batteries.waiting.retain(|(other, _)| *other != number);
            batteries.waits.record(world.kernel.now - since);
        }
        let goal = Berth::of_node(chargers[index], world.plan);
        self.start_trip(number, Errand::Charge, goal, world);
    }

    pub(super) fn begin_charge(&mut self, number: u32, world: &mut World) {
        self.settle_charge(number, world.kernel.now);
        if let (Some(batteries), Some(charging)) = (&mut self.batteries, self.spec.charging()) {
            batteries.charges += 1;
            let share = self.vehicles[number as usize].charge / batteries.spec.range;
            let time = Time::from_seconds(charging.time.seconds() * (charging.to - share).max(0.0));
            self.set_task(number, Task::Charging, Some(time), world);
        }
    }

    /// Ends a charge whose time is over.
    pub(super) fn complete_charge(&mut self, number: u32, world: &mut World) {
        self.settle_charge(number, world.kernel.now);
        if let (Some(battery), Some(charging)) = (&self.spec.battery, self.spec.charging()) {
            self.vehicles[number as usize].charge = charging.to * battery.range;
        }
        self.leave_charger(number, world);
    }

    /// Has a vehicle stop charging and give up its place.
    pub(super) fn leave_charger(&mut self, number: u32, world: &mut World) {
        if let Some(batteries) = &mut self.batteries
            && let Some(index) = batteries.each[number as usize].charger.take()
        {
            batteries.free_places[index] += 1;
        }
        let work = &mut self.vehicles[number as usize].work;
        work.suspend(world.kernel.now);
        work.call_off(&mut world.allocator());
        self.set_task(number, Task::Idle, None, world);
    }

    /// The first vehicle of this sort that is neither down nor off shift.
    fn first_available(&self, is_it: impl Fn(u32, &Vehicle) -> bool) -> Option<u32> {
        let mut all = (0..).zip(&self.vehicles);
        all.find(|(number, vehicle)| vehicle.stops.is_available() && is_it(*number, vehicle))
            .map(|(number, _)| number)
    }

    /// Whether a vehicle that stands has so little charge that it tops up when it is idle.
    fn would_top_up(&self, number: u32, now: Time) -> bool {
        let limit = self.spec.charging().and_then(|it| it.top_up_below);
        let (Some(battery), Some(limit)) = (&self.spec.battery, limit) else {
            return false;
        };
        let margin = battery.endurance.map_or(-MARGIN, |_| MARGIN);
        self.charge_of(number, now) <= limit * battery.range + margin
    }

    /// Does the next thing that is due at the chargers in step 5, and says whether there was one.
    pub(super) fn tend_chargers(&mut self, world: &mut World) -> bool {
        let Some(batteries) = self.batteries.as_ref().filter(|it| it.is_managed) else {
            return false;
        };
        let has_place = batteries.free_places.iter().any(|free| *free > 0);
        let mut waiting = batteries.waiting.iter().copied();
        let next = waiting.find(|(number, _)| self.vehicles[*number as usize].stops.is_available());
        let now = world.kernel.now;
        let tops_up =
            |number, it: &Vehicle| it.task == Task::Idle && self.would_top_up(number, now);
        if let Some(number) = self.first_available(|_, it| it.is_run_down) {
            self.await_charger(number, world);
        } else if has_place && let Some((number, since)) = next {
            self.go_to_charger(number, Some(since), world);
        } else if next.is_some()
            && let Some(number) = self.first_available(|_, it| it.may_leave_charger)
        {
            self.leave_charger(number, world);
        } else if has_place && let Some(number) = self.first_available(tops_up) {
            self.go_to_charger(number, None, world);
        } else {
            return false;
        }
        true
    }

    /// Whether an idle vehicle may go to charge though no load calls.
    pub(super) fn may_go_to_charge(&self, number: u32, now: Time) -> bool {
        let battery = self.spec.battery.as_ref();
        battery.is_some_and(|it| it.endurance.is_some() && it.charging.is_some())
            || self.would_top_up(number, now)
    }

    /// The vehicles that have the places at the chargers, each with its node, unless a place is free.
    pub(super) fn holders_of_chargers(&self) -> Option<Vec<(u32, ElementId)>> {
        let batteries = self.batteries.as_ref()?;
        let holders = (0..)
            .zip(&batteries.each)
            .filter_map(|(number, battery)| Some((number, self.spec.chargers()[battery.charger?])));
        let is_full = batteries.free_places.iter().all(|free| *free == 0);
        is_full.then(|| holders.collect())
    }
}
