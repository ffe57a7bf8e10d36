//! Vehicles that keep to one speed, and the calls that they answer.

use diorama_ir::{Carriage, ElementId, Fleet, Kind, LoadId, Route, ShiftEnd, Time};

use super::station::Seat;
use super::traffic::Place;
use super::usage::Usage;
use super::{TICK, World};

/// A load that waits for a vehicle or rides on one.
#[derive(Clone, Copy)]
pub struct Call {
    pub load: LoadId,
    /// A place in the model's list of routes.
    pub route: usize,
    by: Option<Seat>,
}

pub struct Vehicle {
    /// Where it stands, or last was.
    pub node: u32,
    /// The segment that led it there.
    pub came_by: Option<u32>,
    pub places: Vec<Place>,
    /// Whether those include all that it needs to go on.
    pub has_places: bool,
    pub task: Task,
    /// Of the task, or of the segment that it is on.
    left: Time,
    /// Its turn among all that have waited for a place, or to deliver.
    pub ticket: usize,
    /// Since it was last full.
    pub metres_used: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Idle,
    Going {
        errand: Errand,
        goal: u32,
        segment: u32,
        progress: Progress,
    },
    Loading,
    Unloading,
    Delivering,
    Charging,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// It has reached a node on its way home, and waits for step 5.
    Listening,
    BeforeSegment,
    Driving,
    BeforeNode,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Errand {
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

    pub(super) fn drivers(&self) -> Vec<Seat> {
        self.elements()
            .flat_map(|(id, _)| (0..self.spot(id).vehicles.len()).map(move |number| (id, number)))
            .collect()
    }

    pub(super) fn vehicle(&self, (id, number): Seat) -> &Vehicle {
        &self.spot(id).vehicles[number]
    }

    pub(super) fn vehicle_mut(&mut self, (id, number): Seat) -> &mut Vehicle {
        &mut self.spot_mut(id).vehicles[number]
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
                self.spot_mut(id).vehicles.push(vehicle);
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
    fn job(&self, seat: Seat, is_aboard: bool) -> Option<Call> {
        let is_it = |call: &&Call| {
            call.by == Some(seat) && (self.load(call.load).at == Some(seat.0)) == is_aboard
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

    fn take_on(&mut self, seat: Seat, place: usize) {
        self.point_call_at_best(place);
        let call = self.calls.remove(place);
        self.calls.push(Call {
            by: Some(seat),
            ..call
        });
    }

    fn top_up(&mut self, seat: Seat) {
        let trip = |world: &Self, call: &Call| {
            let (route, carriage) = world.trip(call);
            (carriage.from, carriage.to, route.to)
        };
        let first = *self
            .calls
            .iter()
            .find(|call| call.by == Some(seat))
            .unwrap();
        while self
            .calls
            .iter()
            .filter(|call| call.by == Some(seat))
            .count()
            < self.fleet(seat.0).capacity as usize
            && let Some(place) =
                self.next_call(seat.0, |call| trip(self, call) == trip(self, &first))
        {
            self.take_on(seat, place);
        }
    }

    /// Whether it would answer a call.
    fn is_free(&self, seat: Seat) -> bool {
        let is_unoccupied = matches!(
            self.vehicle(seat).task,
            Task::Idle
                | Task::Going {
                    errand: Errand::Home,
                    progress: Progress::Listening | Progress::BeforeSegment,
                    ..
                }
        );
        is_unoccupied && self.is_on(self.fleet(seat.0).shift) && !self.is_down(seat.0, Some(seat.1))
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
        let ways = self.network.ways_to(from);
        let can_come = |seat: &Seat| {
            seat.0 == id
                && self.is_free(*seat)
                && self.may_leave_by(*seat, ways.segment(self.vehicle(*seat).node))
        };
        let free = self.drivers().into_iter().filter(can_come);
        let Some(seat) = free.min_by_key(|seat| ways.millimetres(self.vehicle(*seat).node)) else {
            return false;
        };
        self.note_if(
            self.vehicle(seat).task != Task::Idle,
            Usage::CallOnTheWayHome,
        );
        self.take_on(seat, place);
        self.top_up(seat);
        self.go(seat, Errand::Fetch, from);
        true
    }

    /// One vehicle that no call is for sets out for home, or drives on.
    fn send_home(&mut self, id: ElementId) -> bool {
        let fleet = self.fleet(id);
        for (number, home) in fleet.homes.iter().enumerate() {
            let seat = (id, number);
            let home = self.network.number(*home);
            let goes = match self.vehicle(seat).task {
                Task::Idle => {
                    fleet.returns && self.is_free(seat) && self.vehicle(seat).node != home
                }
                Task::Going { progress, .. } => {
                    progress == Progress::Listening && self.may_work(seat)
                }
                _ => false,
            };
            if goes {
                self.go(seat, Errand::Home, home);
                return true;
            }
        }
        false
    }

    pub(super) fn set_task(&mut self, seat: Seat, task: Task, left: Time) {
        let ticket = self.next_ticket();
        let vehicle = self.vehicle_mut(seat);
        vehicle.task = task;
        vehicle.has_places = false;
        vehicle.left = left;
        vehicle.ticket = ticket;
    }

    /// From the node at which it stands.
    pub(super) fn go(&mut self, seat: Seat, errand: Errand, goal: u32) {
        match (
            self.network.ways_to(goal).segment(self.vehicle(seat).node),
            errand,
        ) {
            (Some(segment), _) => {
                let awaited = self.places_needed(seat);
                let ticket = self.vehicle(seat).ticket;
                let was_before_segment = matches!(
                    self.vehicle(seat).task,
                    Task::Going {
                        progress: Progress::BeforeSegment,
                        ..
                    }
                );
                let task = Task::Going {
                    errand,
                    goal,
                    segment,
                    progress: Progress::BeforeSegment,
                };
                self.set_task(seat, task, Time::ZERO);
                // A call that leads the same way costs a waiting vehicle no place in the line.
                if was_before_segment && self.places_needed(seat) == awaited {
                    self.vehicle_mut(seat).ticket = ticket;
                }
                self.go_on_or_wait(seat);
            }
            (None, Errand::Fetch) => self.load_next(seat),
            (None, Errand::Carry) => self.unload_next(seat),
            (None, Errand::Charge) => {
                self.set_task(seat, Task::Charging, self.time_to_charge(seat));
                self.vehicle_mut(seat).metres_used = 0.0;
            }
            (None, Errand::Home) => self.set_task(seat, Task::Idle, Time::ZERO),
        }
    }

    fn load_next(&mut self, seat: Seat) {
        self.top_up(seat);
        if let Some(call) = self.job(seat, false) {
            let time = self.time(
                seat.0,
                "load_time",
                &self.fleet(seat.0).load_time,
                Some(call.load),
            );
            return self.set_task(seat, Task::Loading, time);
        }
        let to = self.trip(&self.job(seat, true).unwrap()).1.to;
        self.go(seat, Errand::Carry, self.network.number(to));
    }

    fn unload_next(&mut self, seat: Seat) {
        let fleet = self.fleet(seat.0);
        if let Some(call) = self.job(seat, true) {
            let time = self.time(seat.0, "unload_time", &fleet.unload_time, Some(call.load));
            return self.set_task(seat, Task::Unloading, time);
        }
        self.count(Some(seat.0), "trips");
        match self.charger_needed(seat) {
            Some(charger) => self.go(seat, Errand::Charge, self.network.number(charger)),
            None => self.set_task(seat, Task::Idle, Time::ZERO),
        }
    }

    pub(super) fn speed_on(&self, seat: Seat, segment: u32) -> f64 {
        self.fleet(seat.0)
            .speed
            .min(self.network.segments[segment as usize].speed)
    }

    /// Whether no breakdown or shift stops it.
    pub(super) fn may_work(&self, seat: Seat) -> bool {
        let shift = self.fleet(seat.0).shift;
        !self.is_down(seat.0, Some(seat.1))
            && (self.is_on(shift) || self.ending(shift) == ShiftEnd::Finish)
    }

    /// Whether it drives or handles a load, and is not stopped.
    pub(super) fn is_working(&self, seat: Seat) -> bool {
        let task = self.vehicle(seat).task;
        matches!(
            task,
            Task::Loading
                | Task::Unloading
                | Task::Going {
                    progress: Progress::Driving,
                    ..
                }
        ) && self.may_work(seat)
    }

    fn is_counting_down(&self, seat: Seat) -> bool {
        self.is_working(seat) || self.vehicle(seat).task == Task::Charging
    }

    pub(super) fn end_task(&mut self, id: ElementId) -> bool {
        let mut drivers = self.drivers();
        drivers.retain(|seat| seat.0 == id);
        let is_due =
            |seat: &&Seat| self.is_counting_down(**seat) && self.vehicle(**seat).left == Time::ZERO;
        let Some(&seat) = drivers.iter().find(is_due) else {
            let Some(&seat) = drivers.iter().find(|seat| self.vehicle(**seat).has_places) else {
                return false;
            };
            self.take_places(seat);
            return true;
        };
        match self.vehicle(seat).task {
            Task::Going {
                errand,
                goal,
                segment,
                ..
            } => {
                self.set_task(
                    seat,
                    Task::Going {
                        errand,
                        goal,
                        segment,
                        progress: Progress::BeforeNode,
                    },
                    Time::ZERO,
                );
                self.go_on_or_wait(seat);
            }
            Task::Loading => {
                let call = self.job(seat, false).unwrap();
                self.hand_over(self.trip(&call).0.from, call.load, None, id);
                self.pass_in(id, call.load);
                self.load_next(seat);
            }
            Task::Unloading => {
                self.load_mut(self.job(seat, true).unwrap().load).ready = Some(self.now);
                self.set_task(seat, Task::Delivering, Time::ZERO);
            }
            _ => self.set_task(seat, Task::Idle, Time::ZERO),
        }
        true
    }

    /// The loads that have been unloaded, oldest first.
    pub(super) fn fleet_offers(&self, id: ElementId) -> Vec<Call> {
        let mut drivers = self.drivers();
        drivers.retain(|seat| seat.0 == id && self.vehicle(*seat).task == Task::Delivering);
        drivers.sort_by_key(|seat| self.vehicle(*seat).ticket);
        drivers
            .into_iter()
            .filter_map(|seat| self.job(seat, true))
            .collect()
    }

    pub(super) fn leave_vehicle(&mut self, load: LoadId) {
        let seat = self
            .calls
            .remove(
                self.calls
                    .iter()
                    .position(|call| call.load == load)
                    .unwrap(),
            )
            .by
            .unwrap();
        self.wear_by_load(seat);
        self.unload_next(seat);
    }

    pub(super) fn drive_for_tick(&mut self) {
        for seat in self.drivers() {
            if self.is_counting_down(seat) {
                let metres = self.metres_in_tick(seat);
                let vehicle = self.vehicle_mut(seat);
                vehicle.left = vehicle.left - TICK;
                vehicle.metres_used += metres[0] + metres[1];
            }
        }
    }

    /// Empty and loaded.
    pub(super) fn metres_in_tick(&self, seat: Seat) -> [f64; 2] {
        let mut metres = [0.0; 2];
        if let (
            Task::Going {
                errand, segment, ..
            },
            true,
        ) = (self.vehicle(seat).task, self.is_working(seat))
        {
            metres[usize::from(errand == Errand::Carry)] =
                self.speed_on(seat, segment) * TICK.seconds();
        }
        metres
    }

    pub(super) fn vehicle_state(&self, seat: Seat) -> &'static str {
        match self.vehicle(seat).task {
            _ if !self.is_on(self.fleet(seat.0).shift) => "off_shift",
            _ if self.is_down(seat.0, Some(seat.1)) => "down",
            Task::Idle => "idle",
            Task::Going {
                progress: Progress::Driving,
                errand: Errand::Carry,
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
