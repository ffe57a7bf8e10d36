//! Vehicles that keep to one speed, and the calls that they answer.

use diorama_ir::{Carriage, ElementId, Fleet, Kind, LoadId, Route, ShiftEnd, Time};

use super::station::UnitId;
use super::traffic::Place;
use super::usage::Usage;
use super::{TICK, World};

/// A load that waits for a vehicle or rides on one.
#[derive(Clone, Copy)]
pub struct Call {
    pub load: LoadId,
    /// An index into the model's list of routes.
    pub route: usize,
    by: Option<UnitId>,
}

/// One vehicle of a fleet.
pub struct Vehicle {
    /// Where it stands, or last was.
    pub node: u32,
    /// The segment that led it there.
    pub came_by: Option<u32>,
    pub places: Vec<Place>,
    /// Whether those include all that it needs to go on.
    pub has_places: bool,
    pub task: Task,
    /// The time left of the task, or of the segment that it is on.
    left: Time,
    /// Its turn among all that have waited for a place, or to deliver.
    pub ticket: usize,
    /// The metres that it has driven since its battery was last full.
    pub metres_used: f64,
}

/// What a vehicle is doing.
#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Idle,
    Going {
        purpose: Purpose,
        goal: u32,
        segment: u32,
        progress: Progress,
    },
    Loading,
    Unloading,
    Delivering,
    Charging,
}

/// How far a vehicle has got with its next segment.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// It has reached a node on its way home, and waits for step 5.
    AwaitingCall,
    BeforeSegment,
    Driving,
    BeforeNode,
}

/// Why a vehicle drives.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Fetch,
    Carry,
    Charge,
    Home,
}

impl<'m> World<'m> {
    pub(super) fn fleet(&self, id: ElementId) -> &'m Fleet {
        let Kind::Vehicle(fleet) = self.kind(id) else {
            panic!("no fleet")
        };
        fleet
    }

    pub(super) fn all_vehicles(&self) -> Vec<UnitId> {
        self.elements()
            .flat_map(|(id, _)| (0..self.state(id).vehicles.len()).map(move |number| (id, number)))
            .collect()
    }

    pub(super) fn vehicle(&self, (id, number): UnitId) -> &Vehicle {
        &self.state(id).vehicles[number]
    }

    pub(super) fn vehicle_mut(&mut self, (id, number): UnitId) -> &mut Vehicle {
        &mut self.state_mut(id).vehicles[number]
    }

    pub(super) fn prepare_vehicles(&mut self) {
        for (id, kind) in self.elements() {
            let Kind::Vehicle(fleet) = kind else { continue };
            for (number, home) in fleet.homes.iter().enumerate() {
                let node = self.network.number(*home);
                let vehicle = Vehicle {
                    node,
                    came_by: None,
                    places: vec![Place::Node(node)],
                    has_places: false,
                    task: Task::Idle,
                    left: Time::ZERO,
                    ticket: 0,
                    metres_used: self.metres_used_at_start((id, number)),
                };
                self.state_mut(id).vehicles.push(vehicle);
            }
        }
    }

    fn trip(&self, call: &Call) -> (&'m Route, Carriage) {
        let route = &self.model.routes[call.route];
        (route, route.carriage.unwrap())
    }

    pub(super) fn call_vehicle(&mut self, load: LoadId, route: usize) {
        self.load_mut(load).patience_ends = None;
        self.calls.push(Call {
            load,
            route,
            by: None,
        });
    }

    pub(super) fn has_called(&self, load: LoadId) -> bool {
        self.calls.iter().any(|call| call.load == load)
    }

    pub(super) fn reservations(&self, target: ElementId) -> usize {
        self.calls
            .iter()
            .filter(|call| self.trip(call).0.to == target)
            .count()
    }

    pub(super) fn reservations_on(&self, route: &Route) -> usize {
        self.calls
            .iter()
            .filter(|call| std::ptr::eq(self.trip(call).0, route))
            .count()
    }

    /// The first call that this vehicle has taken on whose load is, or is not, aboard.
    fn job(&self, unit: UnitId, is_aboard: bool) -> Option<Call> {
        let is_it = |call: &&Call| {
            call.by == Some(unit) && (self.load(call.load).at == Some(unit.0)) == is_aboard
        };
        self.calls.iter().find(is_it).copied()
    }

    /// The place of the first open call that `fits`.
    fn next_call(&self, fleet: ElementId, fits: impl Fn(&Call) -> bool) -> Option<usize> {
        let is_open =
            |call: &Call| call.by.is_none() && self.trip(call).1.by == fleet && fits(call);
        let priority = |place: &usize| self.trip(&self.calls[*place]).0.priority;
        let open = (0..self.calls.len()).filter(|place| is_open(&self.calls[*place]));
        open.min_by(|a, b| priority(a).total_cmp(&priority(b)))
    }

    /// From a buffer that ranks, a call is for the best of the loads that have called by its route.
    fn point_call_at_best(&mut self, place: usize) {
        let call = self.calls[place];
        let sender = self.trip(&call).0.from;
        let Kind::Buffer(buffer) = self.kind(sender) else {
            return;
        };
        if !self.is_ranking(sender) {
            return;
        }
        let is_open = |other: &usize| {
            self.calls[*other].by.is_none() && self.calls[*other].route == call.route
        };
        let rank = |other: &usize| {
            let load = self.calls[*other].load;
            (self.rank(&buffer.order, load, None), self.load(load).ticket)
        };
        let open = (0..self.calls.len()).filter(is_open);
        let best = open
            .min_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap())
            .unwrap();
        self.note_if(best != place, Usage::CallIsForTheBest);
        self.calls[place].load = self.calls[best].load;
        self.calls[best].load = call.load;
    }

    fn take_on(&mut self, unit: UnitId, place: usize) {
        self.point_call_at_best(place);
        let call = self.calls.remove(place);
        self.calls.push(Call {
            by: Some(unit),
            ..call
        });
    }

    fn top_up(&mut self, unit: UnitId) {
        let trip = |world: &Self, call: &Call| {
            let (route, carriage) = world.trip(call);
            (carriage.from, carriage.to, route.to)
        };
        let first = *self
            .calls
            .iter()
            .find(|call| call.by == Some(unit))
            .unwrap();
        while self
            .calls
            .iter()
            .filter(|call| call.by == Some(unit))
            .count()
            < self.fleet(unit.0).capacity as usize
            && let Some(place) =
                self.next_call(unit.0, |call| trip(self, call) == trip(self, &first))
        {
            self.take_on(unit, place);
        }
    }

    /// Whether it would answer a call.
    fn is_free(&self, unit: UnitId) -> bool {
        let is_unoccupied = matches!(
            self.vehicle(unit).task,
            Task::Idle
                | Task::Going {
                    purpose: Purpose::Home,
                    progress: Progress::AwaitingCall | Progress::BeforeSegment,
                    ..
                }
        );
        is_unoccupied && self.is_on(self.fleet(unit.0).shift) && !self.is_down(unit.0, Some(unit.1))
    }

    pub(super) fn send_vehicle(&mut self) -> bool {
        self.elements().any(|(id, kind)| {
            matches!(kind, Kind::Vehicle(_)) && (self.answer_call(id) || self.send_home(id))
        })
    }

    fn answer_call(&mut self, id: ElementId) -> bool {
        let Some(place) = self.next_call(id, |_| true) else {
            return false;
        };
        let from = self.network.number(self.trip(&self.calls[place]).1.from);
        let ways = self.network.shortest_paths_to(from);
        let can_come = |unit: &UnitId| {
            unit.0 == id
                && self.is_free(*unit)
                && self.may_leave_by(*unit, ways.segment(self.vehicle(*unit).node))
        };
        let free = self.all_vehicles().into_iter().filter(can_come);
        let Some(unit) = free.min_by_key(|unit| ways.millimetres(self.vehicle(*unit).node)) else {
            return false;
        };
        self.note_if(
            self.vehicle(unit).task != Task::Idle,
            Usage::CallOnTheWayHome,
        );
        self.take_on(unit, place);
        self.top_up(unit);
        self.go(unit, Purpose::Fetch, from);
        true
    }

    /// One vehicle that no call is for sets out for home, or drives on.
    fn send_home(&mut self, id: ElementId) -> bool {
        let fleet = self.fleet(id);
        for (number, home) in fleet.homes.iter().enumerate() {
            let unit = (id, number);
            let home = self.network.number(*home);
            let goes = match self.vehicle(unit).task {
                Task::Idle => {
                    fleet.returns && self.is_free(unit) && self.vehicle(unit).node != home
                }
                Task::Going { progress, .. } => {
                    progress == Progress::AwaitingCall && self.may_work(unit)
                }
                _ => false,
            };
            if goes {
                self.go(unit, Purpose::Home, home);
                return true;
            }
        }
        false
    }

    pub(super) fn set_task(&mut self, unit: UnitId, task: Task, left: Time) {
        let ticket = self.next_ticket();
        let vehicle = self.vehicle_mut(unit);
        vehicle.task = task;
        vehicle.has_places = false;
        vehicle.left = left;
        vehicle.ticket = ticket;
    }

    /// Sends a vehicle to `goal`, from the node at which it stands.
    pub(super) fn go(&mut self, unit: UnitId, purpose: Purpose, goal: u32) {
        match (
            self.network
                .shortest_paths_to(goal)
                .segment(self.vehicle(unit).node),
            purpose,
        ) {
            (Some(segment), _) => {
                let awaited = self.places_needed(unit);
                let ticket = self.vehicle(unit).ticket;
                let was_before_segment = matches!(
                    self.vehicle(unit).task,
                    Task::Going {
                        progress: Progress::BeforeSegment,
                        ..
                    }
                );
                let task = Task::Going {
                    purpose,
                    goal,
                    segment,
                    progress: Progress::BeforeSegment,
                };
                self.set_task(unit, task, Time::ZERO);
                // A call that leads the same way costs a waiting vehicle no place in the line.
                if was_before_segment && self.places_needed(unit) == awaited {
                    self.vehicle_mut(unit).ticket = ticket;
                }
                self.go_on_or_wait(unit);
            }
            (None, Purpose::Fetch) => self.load_next(unit),
            (None, Purpose::Carry) => self.unload_next(unit),
            (None, Purpose::Charge) => {
                self.set_task(unit, Task::Charging, self.time_to_charge(unit));
                self.vehicle_mut(unit).metres_used = 0.0;
            }
            (None, Purpose::Home) => self.set_task(unit, Task::Idle, Time::ZERO),
        }
    }

    fn load_next(&mut self, unit: UnitId) {
        self.top_up(unit);
        if let Some(call) = self.job(unit, false) {
            let time = self.time(
                unit.0,
                "load_time",
                &self.fleet(unit.0).load_time,
                Some(call.load),
            );
            return self.set_task(unit, Task::Loading, time);
        }
        let to = self.trip(&self.job(unit, true).unwrap()).1.to;
        self.go(unit, Purpose::Carry, self.network.number(to));
    }

    fn unload_next(&mut self, unit: UnitId) {
        let fleet = self.fleet(unit.0);
        if let Some(call) = self.job(unit, true) {
            let time = self.time(unit.0, "unload_time", &fleet.unload_time, Some(call.load));
            return self.set_task(unit, Task::Unloading, time);
        }
        self.count(Some(unit.0), "trips");
        match self.charger_needed(unit) {
            Some(charger) => self.go(unit, Purpose::Charge, self.network.number(charger)),
            None => self.set_task(unit, Task::Idle, Time::ZERO),
        }
    }

    pub(super) fn speed_on(&self, unit: UnitId, segment: u32) -> f64 {
        self.fleet(unit.0)
            .speed
            .min(self.network.segments[segment as usize].speed)
    }

    /// Whether no breakdown or shift stops it.
    pub(super) fn may_work(&self, unit: UnitId) -> bool {
        let shift = self.fleet(unit.0).shift;
        !self.is_down(unit.0, Some(unit.1))
            && (self.is_on(shift) || self.ending(shift) == ShiftEnd::Finish)
    }

    /// Whether it drives or handles a load, and is not stopped.
    pub(super) fn is_working(&self, unit: UnitId) -> bool {
        let task = self.vehicle(unit).task;
        matches!(
            task,
            Task::Loading
                | Task::Unloading
                | Task::Going {
                    progress: Progress::Driving,
                    ..
                }
        ) && self.may_work(unit)
    }

    fn is_counting_down(&self, unit: UnitId) -> bool {
        self.is_working(unit) || self.vehicle(unit).task == Task::Charging
    }

    pub(super) fn end_task(&mut self, id: ElementId) -> bool {
        let mut all_vehicles = self.all_vehicles();
        all_vehicles.retain(|unit| unit.0 == id);
        let is_due = |unit: &&UnitId| {
            self.is_counting_down(**unit) && self.vehicle(**unit).left == Time::ZERO
        };
        let Some(&unit) = all_vehicles.iter().find(is_due) else {
            let Some(&unit) = all_vehicles
                .iter()
                .find(|unit| self.vehicle(**unit).has_places)
            else {
                return false;
            };
            self.take_places(unit);
            return true;
        };
        match self.vehicle(unit).task {
            Task::Going {
                purpose,
                goal,
                segment,
                ..
            } => {
                self.set_task(
                    unit,
                    Task::Going {
                        purpose,
                        goal,
                        segment,
                        progress: Progress::BeforeNode,
                    },
                    Time::ZERO,
                );
                self.go_on_or_wait(unit);
            }
            Task::Loading => {
                let call = self.job(unit, false).unwrap();
                self.hand_over(self.trip(&call).0.from, call.load, None, id);
                self.pass_in(id, call.load);
                self.load_next(unit);
            }
            Task::Unloading => {
                self.load_mut(self.job(unit, true).unwrap().load).ready = Some(self.now);
                self.set_task(unit, Task::Delivering, Time::ZERO);
            }
            _ => self.set_task(unit, Task::Idle, Time::ZERO),
        }
        true
    }

    /// The loads that have been unloaded, oldest first.
    pub(super) fn fleet_offers(&self, id: ElementId) -> Vec<Call> {
        let mut all_vehicles = self.all_vehicles();
        all_vehicles.retain(|unit| unit.0 == id && self.vehicle(*unit).task == Task::Delivering);
        all_vehicles.sort_by_key(|unit| self.vehicle(*unit).ticket);
        all_vehicles
            .into_iter()
            .filter_map(|unit| self.job(unit, true))
            .collect()
    }

    pub(super) fn leave_vehicle(&mut self, load: LoadId) {
        let unit = self
            .calls
            .remove(
                self.calls
                    .iter()
                    .position(|call| call.load == load)
                    .unwrap(),
            )
            .by
            .unwrap();
        self.count_load_toward_failure(unit);
        self.unload_next(unit);
    }

    pub(super) fn drive_for_tick(&mut self) {
        for unit in self.all_vehicles() {
            if self.is_counting_down(unit) {
                let metres = self.metres_in_tick(unit);
                let vehicle = self.vehicle_mut(unit);
                vehicle.left = vehicle.left - TICK;
                vehicle.metres_used += metres[0] + metres[1];
            }
        }
    }

    /// Empty and loaded.
    pub(super) fn metres_in_tick(&self, unit: UnitId) -> [f64; 2] {
        let mut metres = [0.0; 2];
        if let (
            Task::Going {
                purpose, segment, ..
            },
            true,
        ) = (self.vehicle(unit).task, self.is_working(unit))
        {
            metres[usize::from(purpose == Purpose::Carry)] =
                self.speed_on(unit, segment) * TICK.seconds();
        }
        metres
    }

    pub(super) fn vehicle_state(&self, unit: UnitId) -> &'static str {
        match self.vehicle(unit).task {
            _ if !self.is_on(self.fleet(unit.0).shift) => "off_shift",
            _ if self.is_down(unit.0, Some(unit.1)) => "down",
            Task::Idle => "idle",
            Task::Going {
                progress: Progress::Driving,
                purpose: Purpose::Carry,
                ..
            } => "loaded",
            Task::Going {
                progress: Progress::Driving,
                ..
            } => "empty",
            Task::Going { .. } | Task::Delivering => "blocked",
            Task::Loading | Task::Unloading => "handling",
            Task::Charging => "charging",
        }
    }
}
