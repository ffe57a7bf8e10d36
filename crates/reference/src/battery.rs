//! The charge of vehicles, kept as the metres that each could have driven on what it lacks, and the
//! use of chargers.

use diorama_ir::{ElementId, Time, Value};

use super::formulas::whole_ticks;
use super::station::UnitId;
use super::usage::Usage;
use super::vehicle::{Purpose, Task};
use super::{TICK, World};

impl World<'_> {
    /// What a vehicle lacks at the start.
    pub(super) fn metres_used_at_start(&self, (id, number): UnitId) -> f64 {
        let fleet = self.fleet(id);
        let Some(battery) = &fleet.battery else {
            return 0.0;
        };
        let share = match (&battery.initial, &battery.charging) {
            (Some(initial), _) => {
                self.note(Usage::ChargeIsDrawn);
                self.number(id, "initial_charge", initial, None)
            }
            (None, Some(charging)) if self.warmup() > Time::ZERO => {
                self.note(Usage::ChargeIsSpread);
                charging.below
                    + (charging.to - charging.below) * (number as f64 + 0.5)
                        / fleet.homes.len() as f64
            }
            _ => 1.0,
        };
        whole_millimetres((1.0 - share) * battery.range)
    }

    /// The metres by which a vehicle's charge is above this share.
    fn charge_above(&self, unit: UnitId, share: f64) -> f64 {
        let range = self.fleet(unit.0).battery.as_ref().unwrap().range;
        whole_millimetres(range - self.vehicle(unit).metres_used - share * range)
    }

    fn drains_by_time(&self, id: ElementId) -> bool {
        let battery = self.fleet(id).battery.as_ref();
        battery.is_some_and(|battery| battery.endurance.is_some())
    }

    /// Whether it is idle, and has to charge.
    pub(super) fn is_run_down(&self, unit: UnitId) -> bool {
        let charging = self.fleet(unit.0).charging();
        self.vehicle(unit).task == Task::Idle
            && self.drains_by_time(unit.0)
            && charging.is_some_and(|it| self.charge_above(unit, it.below) <= 0.0)
    }

    /// Whether it tops up, and has enough to take a call or give way.
    pub(super) fn may_leave_charger(&self, unit: UnitId) -> bool {
        let vehicle = self.vehicle(unit);
        let charging = self.fleet(unit.0).charging();
        vehicle.task == Task::Charging
            && vehicle.is_topping_up
            && charging.is_some_and(|it| self.charge_above(unit, it.below) >= 0.0)
    }

    fn would_top_up(&self, unit: UnitId) -> bool {
        let limit = self.fleet(unit.0).charging().and_then(|it| it.top_up_below);
        let above = limit.map_or(1.0, |limit| self.charge_above(unit, limit));
        self.vehicle(unit).task == Task::Idle
            && (above < 0.0 || above == 0.0 && self.drains_by_time(unit.0))
    }

    pub(super) fn end_job(&mut self, unit: UnitId) {
        let charging = self.fleet(unit.0).charging();
        match charging.filter(|it| self.charge_above(unit, it.below) < 0.0) {
            Some(charging) if charging.has_places => {
                self.set_task(unit, Task::AwaitingCharger, Time::ZERO);
            }
            Some(_) => self.go_to_charger(unit, Some(self.now)),
            None => self.set_task(unit, Task::Idle, Time::ZERO),
        }
    }

    fn free_chargers(&self, id: ElementId) -> Vec<ElementId> {
        let has_places = self.fleet(id).charging().is_some_and(|it| it.has_places);
        let is_free = |charger: &ElementId| {
            let holders = self.state(id).vehicles.iter().filter(|it| {
                (it.task == Task::Charging || it.task.purpose() == Some(Purpose::Charge))
                    && it.goal.element == *charger
            });
            let node = &self.network.nodes[self.network.number(*charger) as usize];
            !has_places || holders.count() < node.capacity.unwrap_or(1) as usize
        };
        let chargers = self.fleet(id).chargers().iter().copied();
        chargers.filter(is_free).collect()
    }

    /// `since` is when it came to have to charge, unless it tops up.
    fn go_to_charger(&mut self, unit: UnitId, since: Option<Time>) {
        let distance = |charger: &ElementId| {
            let ways = self.ways_to(self.network.number(*charger), unit.0, false);
            ways.millimetres(self.vehicle(unit).node).unwrap()
        };
        let free = self.free_chargers(unit.0);
        let charger = free.into_iter().min_by_key(distance).unwrap();
        if let Some(since) = since {
            self.note_if(since < self.now, Usage::VehicleWaitsForCharger);
            self.observe(Some(unit.0), "charger_wait", (self.now - since).seconds());
        }
        self.vehicle_mut(unit).is_topping_up = since.is_none();
        self.set_out(unit, Purpose::Charge, self.berth_at(charger));
    }

    /// Does the first thing that a fleet can do at its chargers in step 5.
    pub(super) fn tend_chargers(&mut self, id: ElementId) -> bool {
        if self.fleet(id).charging().is_none() || !self.is_on(self.fleet(id).shift) {
            return false;
        }
        let mut units = self.all_vehicles();
        units.retain(|unit| unit.0 == id && !self.is_down(id, Some(unit.1)));
        let first = |is_it: fn(&Self, UnitId) -> bool| {
            units.iter().copied().find(|unit| is_it(self, *unit))
        };
        let run_down = first(Self::is_run_down);
        let giving_way = first(Self::may_leave_charger);
        let topping_up = first(Self::would_top_up);
        units.retain(|unit| self.vehicle(*unit).task == Task::AwaitingCharger);
        let waiting = units.into_iter().min_by_key(|it| self.vehicle(*it).ticket);
        let has_place = !self.free_chargers(id).is_empty();
        if let Some(unit) = run_down {
            self.note(Usage::IdleVehicleRunsDown);
            self.set_task(unit, Task::AwaitingCharger, Time::ZERO);
        } else if has_place && let Some(unit) = waiting {
            self.go_to_charger(unit, Some(self.vehicle(unit).since));
        } else if let (Some(_), Some(unit)) = (waiting, giving_way) {
            self.note(Usage::TopUpGivesWay);
            self.set_task(unit, Task::Idle, Time::ZERO);
        } else if has_place && let Some(unit) = topping_up {
            self.go_to_charger(unit, None);
        } else {
            return false;
        }
        true
    }

    pub(super) fn time_to_charge(&self, unit: UnitId) -> Time {
        let battery = self.fleet(unit.0).battery.as_ref().unwrap();
        let charging = battery.charging.as_ref().unwrap();
        let share = -self.charge_above(unit, charging.to) / battery.range;
        whole_ticks(&Value::Number(charging.time.seconds() * share))
    }

    /// The metres of its charge that a vehicle uses in the tick that begins now.
    pub(super) fn charge_used_in_tick(&self, unit: UnitId) -> f64 {
        let fleet = self.fleet(unit.0);
        let Some(battery) = &fleet.battery else {
            return 0.0;
        };
        let in_tick = |time: Time| battery.range * TICK.seconds() / time.seconds();
        if self.vehicle(unit).task == Task::Charging {
            return -in_tick(fleet.charging().unwrap().time);
        }
        let endurance = battery.endurance.filter(|_| self.is_on(fleet.shift));
        self.metres_in_tick(unit).iter().sum::<f64>() + endurance.map_or(0.0, in_tick)
    }

    /// The state of charge at the start and at the end of that tick.
    pub(super) fn charges_in_tick(&self, unit: UnitId) -> Vec<f64> {
        let batteries = self.fleet(unit.0).battery.iter();
        let shares = batteries.flat_map(|battery| {
            [0.0, self.charge_used_in_tick(unit)]
                .map(|used| 1.0 - (self.vehicle(unit).metres_used + used) / battery.range)
        });
        shares.collect()
    }
}

/// Takes away the rounding of a length that is no binary fraction.
pub fn whole_millimetres(metres: f64) -> f64 {
    (metres * 1000.0).round() / 1000.0
}
