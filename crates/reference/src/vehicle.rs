//! Vehicles that keep to one speed, and how they carry out their jobs.

use diorama_engine::{TraceEvent, TraceRow};
use diorama_ir::{ElementId, Fleet, Kind, LoadId, ShiftEnd, ShortestPaths, Time, Value};

use super::battery::whole_millimetres;
use super::calls::{Berth, Call};
use super::crane::Travel;
use super::formulas::whole_ticks;
use super::round::Lap;
use super::station::UnitId;
use super::tour::Visit;
use super::traffic::Place;
use super::turning::Direction;
use super::usage::Usage;
use super::{TICK, World};

/// One vehicle of a fleet.
pub struct Vehicle {
    /// Where it stands, or last was.
    pub node: u32,
    /// The segment that led it there.
    pub came_by: Option<u32>,
    /// Which way it faces, or turns to face. It starts facing its first move.
    facing: Option<Direction>,
    pub places: Vec<Place>,
    /// Whether those include all that it needs to go on.
    pub has_places: bool,
    pub task: Task,
    /// The time left of the task, or of the segment that it is on.
    left: Time,
    /// Its turn among all that have waited for a place, or to deliver.
    pub ticket: usize,
    /// The metres that its battery lacks.
    pub metres_used: f64,
    /// Whether it last went to a charger without having to.
    pub is_topping_up: bool,
    /// Since when it has had that turn.
    pub since: Time,
    /// Where its trip leads, or its last one has.
    pub goal: Berth,
    /// A crane's move, or its last.
    pub travel: Travel,
    /// The sender of the last job that it has taken on.
    pub previous: Option<ElementId>,
    /// What is left of its tour.
    pub tour: Vec<Visit>,
    pub lap: Lap,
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
    /// It is a crane, and moves.
    Travelling(Purpose),
    Loading,
    Unloading,
    /// It waits for `stop_when`.
    AwaitingStop,
    Stopping,
    Delivering,
    Attending(LoadId),
    /// The load that it has stayed with is gone, and it waits for step 1.
    Released,
    AwaitingCharger,
    Charging,
}

impl Task {
    /// That of its trip, if it is on one.
    pub fn purpose(self) -> Option<Purpose> {
        match self {
            Task::Going { purpose, .. } | Task::Travelling(purpose) => Some(purpose),
            _ => None,
        }
    }
}

/// How far a vehicle has got with its next segment.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// It has reached a node on its way home, and waits for step 5.
    AwaitingCall,
    Turning,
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
                let goal = self.berth_at(*home);
                let places = match fleet.crane() {
                    Some(_) => Vec::new(),
                    None => self.places_at(node),
                };
                let vehicle = Vehicle {
                    node,
                    came_by: None,
                    facing: None,
                    places,
                    has_places: false,
                    task: Task::Idle,
                    left: Time::ZERO,
                    ticket: 0,
                    metres_used: self.metres_used_at_start((id, number)),
                    is_topping_up: false,
                    since: Time::ZERO,
                    goal,
                    travel: Travel::rest(goal.at),
                    previous: None,
                    tour: Vec::new(),
                    lap: Lap::default(),
                };
                self.state_mut(id).vehicles.push(vehicle);
            }
        }
    }

    /// The first call that this vehicle has taken on whose load is, or is not, aboard. On a round, a load that is aboard
    /// counts only at its own node.
    pub(super) fn job(&self, unit: UnitId, is_aboard: bool) -> Option<Call> {
        let is_it = |call: &&Call| {
            call.by == Some(unit) && (self.load(call.load).at == Some(unit.0)) == is_aboard
        };
        let is_due = |call: &&Call| {
            !is_aboard || self.round(unit.0).is_none() || call.to.element == self.node_of(unit)
        };
        self.calls.iter().filter(is_it).find(is_due).copied()
    }

    /// Whether it would answer a call.
    pub(super) fn is_free(&self, unit: UnitId) -> bool {
        let is_unoccupied = matches!(
            self.vehicle(unit).task,
            Task::Idle
                | Task::Going {
                    purpose: Purpose::Home,
                    progress: Progress::AwaitingCall | Progress::BeforeSegment,
                    ..
                }
        );
        (is_unoccupied && !self.is_run_down(unit) || self.may_leave_charger(unit))
            && self.is_on(self.fleet(unit.0).shift)
            && !self.is_down(unit.0, Some(unit.1))
    }

    /// How many vehicles are idle, on their way home or free at a charger, and neither down nor off shift.
    pub(super) fn free_vehicles(&self, id: ElementId) -> usize {
        let is_counted = |number: &usize| {
            let task = self.vehicle((id, *number)).task;
            (task == Task::Idle
                || task.purpose() == Some(Purpose::Home)
                || self.may_leave_charger((id, *number)))
                && self.is_on(self.fleet(id).shift)
                && !self.is_down(id, Some(*number))
        };
        (0..self.state(id).vehicles.len())
            .filter(is_counted)
            .count()
    }

    /// The ways that the vehicles of a fleet take to a node.
    pub(super) fn ways_to(&self, goal: u32, id: ElementId, is_loaded: bool) -> ShortestPaths {
        let pace = self.fleet(id).pace(is_loaded).unwrap();
        self.network.best_paths_to(goal, pace.routing_speed())
    }

    /// The metres and the seconds of an empty vehicle's way, if it may take that.
    pub(super) fn approach(&self, unit: UnitId, goal: Berth) -> Option<(f64, f64)> {
        let vehicle = self.vehicle(unit);
        if let Some(crane) = self.fleet(unit.0).crane() {
            let travel = Travel::new(&crane.empty, vehicle.travel.end, goal.at);
            return Some((whole_millimetres(travel.metres), travel.seconds));
        }
        let ways = self.ways_to(self.network.number(goal.element), unit.0, false);
        if !self.may_leave_by(unit, ways.segment(vehicle.node)) {
            return None;
        }
        let mut seconds = 0.0;
        let mut node = vehicle.node;
        // The turn with which a trip begins does not count.
        let mut facing = None;
        for (number, segment) in self.network.follow(&ways, node) {
            let direction = self.direction(node, segment);
            seconds += self
                .turning_time(unit, facing.replace(direction), direction)
                .unwrap_or(0.0);
            seconds += segment.metres / self.speed_on(unit, number, Purpose::Fetch);
            node = segment.beyond(node);
        }
        let metres = f64::from(ways.millimetres(vehicle.node)?) / 1000.0;
        Some((metres, Time::from_seconds(seconds).seconds()))
    }

    /// The length of the way on which a fleet would carry a load.
    pub(super) fn loaded_metres(&self, id: ElementId, call: &Call) -> f64 {
        if let Some(crane) = self.fleet(id).crane() {
            return whole_millimetres(Travel::new(&crane.loaded, call.from.at, call.to.at).metres);
        }
        let [from, to] = [call.from, call.to].map(|berth| self.network.number(berth.element));
        f64::from(self.ways_to(to, id, true).millimetres(from).unwrap()) / 1000.0
    }

    /// One vehicle that no call is for sets out for home, or drives on.
    pub(super) fn send_home(&mut self, id: ElementId) -> bool {
        let fleet = self.fleet(id);
        for (number, home) in fleet.homes.iter().enumerate() {
            let unit = (id, number);
            let home = self.berth_at(*home);
            let goes = match self.vehicle(unit).task {
                Task::Idle => {
                    fleet.returns && self.is_free(unit) && self.vehicle(unit).goal != home
                }
                Task::Going { progress, .. } => {
                    progress == Progress::AwaitingCall && self.may_work(unit)
                }
                _ => false,
            };
            if goes {
                self.set_out(unit, Purpose::Home, home);
                return true;
            }
        }
        false
    }

    pub(super) fn set_task(&mut self, unit: UnitId, task: Task, left: Time) {
        let (ticket, now) = (self.next_ticket(), self.now);
        let vehicle = self.vehicle_mut(unit);
        vehicle.since = now;
        vehicle.task = task;
        vehicle.has_places = false;
        vehicle.left = left;
        vehicle.ticket = ticket;
    }

    pub(super) fn set_out(&mut self, unit: UnitId, purpose: Purpose, goal: Berth) {
        let start = std::mem::replace(&mut self.vehicle_mut(unit).goal, goal);
        match self.fleet(unit.0).crane() {
            Some(crane) => {
                self.move_crane(unit, purpose, start, crane.axes(purpose == Purpose::Carry));
            }
            None => self.go(unit, purpose, self.network.number(goal.element)),
        }
    }

    pub(super) fn record_trip(&mut self, unit: UnitId, element: ElementId, event: TraceEvent) {
        self.trace.push(TraceRow {
            time: self.now,
            load: None,
            element,
            event,
            vehicle: Some((unit.0, unit.1 as u32)),
        });
    }

    /// Sends a vehicle to `goal`, from the node at which it stands.
    pub(super) fn go(&mut self, unit: UnitId, purpose: Purpose, goal: u32) {
        let node = self.vehicle(unit).node;
        let goal = self.goal_on_round(unit, purpose).unwrap_or(goal);
        let heading = self.next_on_tour(unit).unwrap_or(goal);
        let ways = self.ways_to(heading, unit.0, purpose == Purpose::Carry);
        let next = ways.segment(node);
        if self.vehicle(unit).task.purpose().is_some() != next.is_some() {
            let event = next.map_or(TraceEvent::Arrive, |_| TraceEvent::Depart);
            self.record_trip(unit, self.network.nodes[node as usize].element, event);
        }
        match next {
            Some(segment) => {
                let direction = self.direction(node, &self.network.segments[segment as usize]);
                let facing = self.vehicle_mut(unit).facing.replace(direction);
                if let Some(seconds) = self.turning_time(unit, facing, direction) {
                    self.note(match self.vehicle(unit).task.purpose() {
                        Some(_) => Usage::VehicleTurnsAtBend,
                        None => Usage::VehicleTurnsBeforeTrip,
                    });
                    let task = Task::Going {
                        purpose,
                        goal,
                        segment,
                        progress: Progress::Turning,
                    };
                    return self.set_task(unit, task, whole_ticks(&Value::Number(seconds)));
                }
                let awaited = self.places_lacked(unit);
                let Vehicle { ticket, since, .. } = *self.vehicle(unit);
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
                if was_before_segment && self.places_lacked(unit) == awaited {
                    self.vehicle_mut(unit).ticket = ticket;
                    self.vehicle_mut(unit).since = since;
                }
                self.go_on_or_wait(unit);
            }
            None => self.reach_goal(unit, purpose),
        }
    }

    pub(super) fn reach_goal(&mut self, unit: UnitId, purpose: Purpose) {
        match purpose {
            Purpose::Fetch | Purpose::Carry if self.round(unit.0).is_some() => {
                self.unload_on_round(unit)
            }
            Purpose::Fetch => self.load_next(unit),
            Purpose::Carry if !self.vehicle(unit).tour.is_empty() => self.reach_stop(unit),
            Purpose::Carry => self.unload_next(unit),
            Purpose::Charge => {
                self.set_task(unit, Task::Charging, self.time_to_charge(unit));
                self.count(Some(unit.0), "charges");
            }
            Purpose::Home => self.set_task(unit, Task::Idle, Time::ZERO),
        }
    }

    pub(super) fn speed_on(&self, unit: UnitId, segment: u32, purpose: Purpose) -> f64 {
        let pace = self.fleet(unit.0).pace(purpose == Purpose::Carry).unwrap();
        pace.speed
            .min(self.network.segments[segment as usize].speed)
    }

    /// Whether no breakdown or shift stops it.
    pub(super) fn may_work(&self, unit: UnitId) -> bool {
        let shift = self.fleet(unit.0).shift;
        !self.is_down(unit.0, Some(unit.1))
            && (self.is_on(shift) || self.ending(shift) == ShiftEnd::Finish)
    }

    /// Whether it drives, turns or handles a load, and is not stopped.
    pub(super) fn is_working(&self, unit: UnitId) -> bool {
        let task = self.vehicle(unit).task;
        matches!(
            task,
            Task::Loading
                | Task::Unloading
                | Task::Stopping
                | Task::Travelling(_)
                | Task::Going {
                    progress: Progress::Driving | Progress::Turning,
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
            let first = |is_it: fn(&Vehicle) -> bool| {
                let mut units = all_vehicles.iter().copied();
                units.find(|unit| is_it(self.vehicle(*unit)))
            };
            match (
                first(|vehicle| vehicle.task == Task::Released),
                first(|vehicle| vehicle.has_places),
            ) {
                (Some(unit), _) => self.end_job(unit),
                (None, Some(unit)) => self.take_places(unit),
                (None, None) => return false,
            }
            return true;
        };
        match self.vehicle(unit).task {
            Task::Going {
                purpose,
                goal,
                progress: Progress::Turning,
                ..
            } => self.go(unit, purpose, goal),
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
            Task::Travelling(purpose) => self.end_travel(unit, purpose),
            Task::Stopping => self.end_tour_stop(unit),
            Task::Loading => {
                let call = self.job(unit, false).unwrap();
                let route = self.trip(&call).0;
                self.hand_over(route.from, call.load, None, id);
                self.give_on(route, route.from, call.load);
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
        let place = self.calls.iter().position(|call| call.load == load);
        let call = self.calls.remove(place.unwrap());
        let unit = call.by.unwrap();
        self.count_load_toward_failure(unit, load);
        if self.trip(&call).1.stays {
            self.count(Some(unit.0), "trips");
            self.set_task(unit, Task::Attending(load), Time::ZERO);
        } else {
            self.unload_next(unit);
        }
    }

    pub(super) fn drive_for_tick(&mut self) {
        for unit in self.all_vehicles() {
            self.vehicle_mut(unit).metres_used += self.charge_used_in_tick(unit);
            if self.is_counting_down(unit) {
                self.vehicle_mut(unit).left = self.vehicle(unit).left - TICK;
            }
        }
    }

    /// Empty and loaded.
    pub(super) fn metres_in_tick(&self, unit: UnitId) -> [f64; 2] {
        let vehicle = self.vehicle(unit);
        let speed = match vehicle.task {
            _ if !self.is_working(unit) => 0.0,
            Task::Going {
                purpose,
                segment,
                progress: Progress::Driving,
                ..
            } => self.speed_on(unit, segment, purpose),
            Task::Travelling(_) => vehicle.travel.metres / vehicle.travel.seconds,
            _ => 0.0,
        };
        let mut metres = [0.0; 2];
        metres[usize::from(vehicle.task.purpose() == Some(Purpose::Carry))] =
            speed * TICK.seconds();
        metres
    }

    pub(super) fn vehicle_state(&self, unit: UnitId) -> &'static str {
        match self.vehicle(unit).task {
            _ if !self.is_on(self.fleet(unit.0).shift) => "off_shift",
            _ if self.is_down(unit.0, Some(unit.1)) => "down",
            Task::Idle => "idle",
            Task::Going {
                progress: Progress::Driving | Progress::Turning,
                purpose: Purpose::Carry,
                ..
            }
            | Task::Travelling(Purpose::Carry) => "loaded",
            Task::Going {
                progress: Progress::Driving | Progress::Turning,
                ..
            }
            | Task::Travelling(_) => "empty",
            Task::Attending(_) | Task::Released => "attending",
            Task::Going { .. } | Task::Delivering | Task::AwaitingStop | Task::AwaitingCharger => {
                "blocked"
            }
            Task::Loading | Task::Unloading | Task::Stopping => "handling",
            Task::Charging => "charging",
        }
    }
}
