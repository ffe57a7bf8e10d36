//! Vehicles that keep to one speed, and the calls that they answer.

use super::formulas::whole_ticks;
use super::station::Seat;
use super::{TICK, World};
use crate::ir::{Carriage, ElementId, Ending, Fleet, Kind, LoadId, Route, Time, Value};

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
    node: u32,
    task: Task,
    /// Of the task, or of the segment that it is on.
    left: Time,
    /// Its turn among all that have waited for a node or segment, or to deliver.
    ticket: usize,
    /// Since it was last full.
    metres: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Idle,
    Going { errand: Errand, goal: u32, segment: u32, progress: Progress },
    Loading,
    Unloading,
    Delivering,
    Charging,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    BeforeSegment,
    Driving,
    BeforeNode,
}

#[derive(Clone, Copy, PartialEq)]
enum Errand {
    Fetch,
    Carry,
    Charge,
    Home,
}

#[derive(Clone, Copy, PartialEq)]
enum Ground {
    Node(u32),
    Segment(u32),
}

impl<'m> World<'m> {
    fn fleet(&self, id: ElementId) -> &'m Fleet {
        let Kind::Vehicle(fleet) = self.kind(id) else { panic!("no fleet") };
        fleet
    }

    pub(super) fn drivers(&self) -> Vec<Seat> {
        self.elements().flat_map(|(id, _)| (0..self.spot(id).vehicles.len()).map(move |number| (id, number))).collect()
    }

    fn vehicle(&self, (id, number): Seat) -> &Vehicle {
        &self.spot(id).vehicles[number]
    }

    fn vehicle_mut(&mut self, (id, number): Seat) -> &mut Vehicle {
        &mut self.spot_mut(id).vehicles[number]
    }

    pub(super) fn prepare_vehicles(&mut self) {
        for (id, kind) in self.elements() {
            if let Kind::Vehicle(fleet) = kind {
                let at = |node| Vehicle { node, task: Task::Idle, left: Time::ZERO, ticket: 0, metres: 0.0 };
                self.spot_mut(id).vehicles = fleet.homes.iter().map(|home| at(self.network.number(*home))).collect();
            }
        }
    }

    fn trip(&self, call: &Call) -> (&'m Route, Carriage) {
        let route = &self.model.routes[call.route];
        (route, route.carriage.unwrap())
    }

    pub(super) fn call_vehicle(&mut self, load: LoadId, route: usize) {
        self.load_mut(load).patience_ends = None;
        self.calls.push(Call { load, route, by: None });
    }

    pub(super) fn has_called(&self, load: LoadId) -> bool {
        self.calls.iter().any(|call| call.load == load)
    }

    pub(super) fn reservations(&self, target: ElementId) -> usize {
        self.calls.iter().filter(|call| self.trip(call).0.to == target).count()
    }

    /// The first call that this vehicle has taken on whose load is, or is not, aboard.
    fn job(&self, seat: Seat, is_aboard: bool) -> Option<Call> {
        let is_it = |call: &&Call| call.by == Some(seat) && (self.load(call.load).at == Some(seat.0)) == is_aboard;
        self.calls.iter().find(is_it).copied()
    }

    /// The place of the first open call that `fits`.
    fn next_call(&self, fleet: ElementId, fits: impl Fn(&Call) -> bool) -> Option<usize> {
        let is_open = |call: &Call| call.by.is_none() && self.trip(call).1.by == fleet && fits(call);
        let priority = |place: &usize| self.trip(&self.calls[*place]).0.priority;
        let open = (0..self.calls.len()).filter(|place| is_open(&self.calls[*place]));
        open.min_by(|a, b| priority(a).total_cmp(&priority(b)))
    }

    fn take_on(&mut self, seat: Seat, place: usize) {
        let call = self.calls.remove(place);
        self.calls.push(Call { by: Some(seat), ..call });
    }

    fn top_up(&mut self, seat: Seat) {
        let trip = |world: &Self, call: &Call| {
            let (route, carriage) = world.trip(call);
            (carriage.from, carriage.to, route.to)
        };
        let first = *self.calls.iter().find(|call| call.by == Some(seat)).unwrap();
        while self.calls.iter().filter(|call| call.by == Some(seat)).count() < self.fleet(seat.0).capacity as usize
            && let Some(place) = self.next_call(seat.0, |call| trip(self, call) == trip(self, &first))
        {
            self.take_on(seat, place);
        }
    }

    pub(super) fn send_vehicle(&mut self) -> bool {
        for (id, kind) in self.elements() {
            let Kind::Vehicle(fleet) = kind else { continue };
            let is_free = |seat: &Seat| seat.0 == id && self.vehicle_state(*seat) == "idle";
            let mut idle = self.drivers().into_iter().filter(is_free);
            if let Some(place) = self.next_call(id, |_| true) {
                let from = self.trip(&self.calls[place]).1.from;
                let ways = self.network.ways_to(self.network.number(from));
                let Some(seat) = idle.min_by_key(|seat| ways.millimetres(self.vehicle(*seat).node)) else { continue };
                self.take_on(seat, place);
                self.top_up(seat);
                self.go(seat, Errand::Fetch, self.network.number(from));
                return true;
            }
            let home = |seat: Seat| self.network.number(fleet.homes[seat.1]);
            if let Some(seat) = idle.find(|seat| fleet.returns && self.vehicle(*seat).node != home(*seat)) {
                self.go(seat, Errand::Home, home(seat));
                return true;
            }
        }
        false
    }

    fn set_task(&mut self, seat: Seat, task: Task, left: Time) {
        self.tickets += 1;
        let ticket = self.tickets;
        let vehicle = self.vehicle_mut(seat);
        (vehicle.task, vehicle.left, vehicle.ticket) = (task, left, ticket);
    }

    /// From the node at which it stands.
    fn go(&mut self, seat: Seat, errand: Errand, goal: u32) {
        let fleet = self.fleet(seat.0);
        match (self.network.ways_to(goal).segment(self.vehicle(seat).node), errand) {
            (Some(segment), _) => {
                self.set_task(
                    seat,
                    Task::Going { errand, goal, segment, progress: Progress::BeforeSegment },
                    Time::ZERO,
                );
                self.take_ground(seat);
            }
            (None, Errand::Fetch) => self.load_next(seat),
            (None, Errand::Carry) => self.unload_next(seat),
            (None, Errand::Charge) => {
                let battery = fleet.battery.as_ref().unwrap();
                let seconds =
                    battery.charging.as_ref().unwrap().time.seconds() * self.vehicle(seat).metres / battery.range;
                self.vehicle_mut(seat).metres = 0.0;
                self.set_task(seat, Task::Charging, whole_ticks(&Value::Number(seconds)));
            }
            (None, Errand::Home) => self.set_task(seat, Task::Idle, Time::ZERO),
        }
    }

    fn load_next(&mut self, seat: Seat) {
        self.top_up(seat);
        if let Some(call) = self.job(seat, false) {
            let time = self.time(seat.0, "load_time", &self.fleet(seat.0).load_time, Some(call.load));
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
        let metres = self.vehicle(seat).metres;
        let charging = fleet.battery.as_ref().and_then(|battery| {
            battery.charging.as_ref().filter(|charging| battery.range - metres < charging.below * battery.range)
        });
        match charging {
            Some(charging) => self.go(seat, Errand::Charge, self.network.number(charging.charger)),
            None => self.set_task(seat, Task::Idle, Time::ZERO),
        }
    }

    /// Where a vehicle is, and where it waits to get on to.
    fn ground(&self, seat: Seat) -> (Ground, Option<Ground>) {
        let Vehicle { node, task, .. } = *self.vehicle(seat);
        let Task::Going { segment, progress, .. } = task else { return (Ground::Node(node), None) };
        let next = Ground::Node(self.network.segments[segment as usize].beyond(node));
        match progress {
            Progress::BeforeSegment => (Ground::Node(node), Some(Ground::Segment(segment))),
            Progress::Driving => (Ground::Segment(segment), None),
            Progress::BeforeNode => (Ground::Segment(segment), Some(next)),
        }
    }

    /// Gets on to the node or segment that it waits for, if there is room after all who asked earlier.
    fn take_ground(&mut self, seat: Seat) -> bool {
        let (Some(wanted), Task::Going { errand, goal, segment, .. }) = (self.ground(seat).1, self.vehicle(seat).task)
        else {
            return false;
        };
        let is_in_the_way = |other: &Seat| {
            let (held, awaited) = self.ground(*other);
            held == wanted || awaited == Some(wanted) && self.vehicle(*other).ticket < self.vehicle(seat).ticket
        };
        let capacity = match wanted {
            Ground::Node(node) => self.network.nodes[node as usize].capacity,
            Ground::Segment(segment) => self.network.segments[segment as usize].capacity,
        };
        if capacity
            .is_some_and(|capacity| self.drivers().into_iter().filter(is_in_the_way).count() >= capacity as usize)
        {
            return false;
        }
        if let Ground::Node(node) = wanted {
            self.vehicle_mut(seat).node = node;
            self.go(seat, errand, goal);
        } else {
            let seconds = self.network.segments[segment as usize].metres / self.speed_on(seat, segment);
            let task = Task::Going { errand, goal, segment, progress: Progress::Driving };
            self.set_task(seat, task, whole_ticks(&Value::Number(seconds)));
        }
        true
    }

    fn speed_on(&self, seat: Seat, segment: u32) -> f64 {
        self.fleet(seat.0).speed.min(self.network.segments[segment as usize].speed)
    }

    /// Whether it drives or handles a load, and is not stopped.
    pub(super) fn is_working(&self, seat: Seat) -> bool {
        let (shift, task) = (self.fleet(seat.0).shift, self.vehicle(seat).task);
        matches!(task, Task::Loading | Task::Unloading | Task::Going { progress: Progress::Driving, .. })
            && !self.is_down(seat.0, Some(seat.1))
            && (self.is_on(shift) || self.ending(shift) == Ending::Finish)
    }

    fn is_counting_down(&self, seat: Seat) -> bool {
        self.is_working(seat) || self.vehicle(seat).task == Task::Charging
    }

    pub(super) fn end_task(&mut self, id: ElementId) -> bool {
        let mut drivers = self.drivers();
        drivers.retain(|seat| seat.0 == id);
        let is_due = |seat: &&Seat| self.is_counting_down(**seat) && self.vehicle(**seat).left == Time::ZERO;
        let Some(&seat) = drivers.iter().find(is_due) else {
            return drivers.into_iter().any(|seat| self.take_ground(seat));
        };
        match self.vehicle(seat).task {
            Task::Going { errand, goal, segment, .. } => {
                self.set_task(seat, Task::Going { errand, goal, segment, progress: Progress::BeforeNode }, Time::ZERO);
                self.take_ground(seat);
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
        drivers.into_iter().filter_map(|seat| self.job(seat, true)).collect()
    }

    pub(super) fn leave_vehicle(&mut self, load: LoadId) {
        let seat = self.calls.remove(self.calls.iter().position(|call| call.load == load).unwrap()).by.unwrap();
        self.wear_by_load(seat);
        self.unload_next(seat);
    }

    pub(super) fn drive_for_tick(&mut self) {
        for seat in self.drivers() {
            if self.is_counting_down(seat) {
                let metres = self.metres_in_tick(seat);
                let vehicle = self.vehicle_mut(seat);
                (vehicle.left, vehicle.metres) = (vehicle.left - TICK, vehicle.metres + metres[0] + metres[1]);
            }
        }
    }

    /// Empty and loaded.
    pub(super) fn metres_in_tick(&self, seat: Seat) -> [f64; 2] {
        let mut metres = [0.0; 2];
        if let (Task::Going { errand, segment, .. }, true) = (self.vehicle(seat).task, self.is_working(seat)) {
            metres[usize::from(errand == Errand::Carry)] = self.speed_on(seat, segment) * TICK.seconds();
        }
        metres
    }

    pub(super) fn vehicle_state(&self, seat: Seat) -> &'static str {
        match self.vehicle(seat).task {
            _ if !self.is_on(self.fleet(seat.0).shift) => "off_shift",
            _ if self.is_down(seat.0, Some(seat.1)) => "down",
            Task::Idle => "idle",
            Task::Going { progress: Progress::Driving, errand: Errand::Carry, .. } => "loaded",
            Task::Going { progress: Progress::Driving, .. } => "empty",
            Task::Going { .. } | Task::Delivering => "blocked",
            Task::Loading | Task::Unloading => "handling",
            Task::Charging => "charging",
        }
    }
}
