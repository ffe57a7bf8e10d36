//! A fleet: the calls of loads, and which vehicle answers each.

mod crowding;
mod homing;
mod journey;
mod traffic;
mod vehicle;
mod view;

use std::collections::{BTreeMap, BTreeSet};

use diorama_formula::Bindings;
use diorama_ir::{self as ir, Battery, Carriage, ElementId, Kind, LoadId, Time};

pub use self::crowding::Crowding;
pub use self::traffic::{Driver, Need, Traffic};
use self::vehicle::{Errand, Task};
pub use self::vehicle::{SHARES, Vehicle};
use super::activity::Units;
use super::field::{Field, sortable};
use super::loads::Loads;
use super::place::{Interruption, Offer, Outlet};
use super::plan::LinkId;
use super::waiting_line::WaitingLine;
use super::world::World;
use crate::agenda::{Alarm, Phase, Timer};
use crate::stats::Level;

/// In an alarm's slot: the vehicle has got the place that it queued for.
const ADMITTED: u32 = 1 << 31;

pub struct Fleet<'a> {
    id: ElementId,
    spec: &'a ir::Fleet,
    pub vehicles: Vec<Vehicle>,
    /// Those that are idle, or on their way home and where they could take a call.
    on_call: BTreeSet<u32>,
    /// Those that wait for a target to take a load, oldest first.
    delivering: Vec<u32>,
    /// Those that no vehicle has taken on, by the priority of their routes and then by age.
    calls: BTreeMap<Turn, Pickup>,
    /// The same by where they go, if a vehicle takes several loads.
    by_trip: BTreeSet<(Trip, Turn)>,
    /// How many of them each delivery link has.
    open: BTreeMap<LinkId, u32>,
    /// For each delivery link from a buffer that ranks its loads, those that have called. A call is for the best.
    ranked: BTreeMap<LinkId, WaitingLine<'a>>,
    called: u64,
    grant: Timer,
    load_time: Field<'a>,
    unload_time: Field<'a>,
    activity: Units,
    /// The vehicles that are active, and not held up by others.
    pub busy: Level,
    down: usize,
}

type Turn = (u64, u64);
/// From a node, to a node, for a target.
type Trip = [ElementId; 3];

/// A load that has called a vehicle, and where it waits.
#[derive(Clone, Copy)]
pub struct Pickup {
    pub sender: ElementId,
    pub load: LoadId,
    pub spot: u32,
    pub delivery: LinkId,
}

impl Pickup {
    fn trip(&self, world: &World) -> Trip {
        let link = world.plan.link(self.delivery);
        link.route
            .carriage
            .map_or([link.to; 3], |Carriage { from, to, .. }| {
                [from, to, link.to]
            })
    }
}

/// What keeps a vehicle where it is.
pub enum Standstill {
    Idle,
    Delivering(Offer),
    Queuing {
        need: Need,
        since: Time,
        /// Whether it is on its way home, and a call may send it another way.
        is_on_call: bool,
    },
}

/// In metres, for each vehicle.
fn first_charges(id: ElementId, spec: &ir::Fleet, world: &mut World) -> Vec<f64> {
    let count = spec.homes.len();
    let Some(battery) = &spec.battery else {
        return vec![f64::INFINITY; count];
    };
    let run = &world.plan.model.run;
    let mut initial = Field::optional(id, "initial_charge", &battery.initial, world);
    let mut share_of = |number: usize| match (&mut initial, &battery.charging) {
        (Some(field), _) => {
            let share = field.number(Bindings::default(), world);
            if !(0.0..=1.0).contains(&ir::snapped(share)) {
                field.refuse(
                    &format!(
                        "this gives {} %, but a charge is from 0 to 100 %",
                        share * 100.0
                    ),
                    world,
                );
            }
            share
        }
        // Evenly spread charges are near the steady state, which full ones take many cycles to reach.
        (None, Some(charging)) if run.warmup > Time::ZERO || run.finds_warmup => {
            charging.below + (1.0 - charging.below) * (number as f64 + 0.5) / count as f64
        }
        (None, _) => 1.0,
    };
    (0..count)
        .map(|number| share_of(number) * battery.range)
        .collect()
}

impl<'a> Fleet<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Fleet, world: &mut World) -> Fleet<'a> {
        let charges = first_charges(id, spec, world);
        let vehicles = spec
            .homes
            .iter()
            .zip(charges)
            .zip(0..)
            .map(|((home, charge), number)| {
                let node = world.plan.roads.network.number(*home);
                if let Some(spot) = world.traffic.node(node) {
                    world.traffic.put(spot, (id, number));
                }
                Vehicle::new(id, number, node, charge)
            });
        let count = spec.homes.len() as u32;
        Fleet {
            id,
            spec,
            vehicles: vehicles.collect(),
            on_call: (0..count).collect(),
            delivering: Vec::new(),
            calls: BTreeMap::new(),
            by_trip: BTreeSet::new(),
            open: BTreeMap::new(),
            ranked: BTreeMap::new(),
            called: 0,
            grant: Timer::new(Phase::GRANT, id.0, 0),
            load_time: Field::of(id, "load_time", &spec.load_time, world),
            unload_time: Field::of(id, "unload_time", &spec.unload_time, world),
            activity: Units::inactive(count),
            busy: Level::default(),
            down: 0,
        }
    }

    pub fn name_of(&self, number: u32, world: &World) -> String {
        let name = world.name(self.id);
        if self.vehicles.len() == 1 {
            name.into()
        } else {
            format!("{name}.each[{number}]")
        }
    }

    /// Whether the next vehicle could carry one more load of this link. If not, the sender is woken when it could.
    pub fn has_use_for(&self, delivery: LinkId) -> bool {
        self.open
            .get(&delivery)
            .is_none_or(|open| *open < self.spec.capacity)
    }

    pub fn call(&mut self, pickup: Pickup, world: &mut World<'a, '_>) {
        if let Kind::Buffer(buffer) = &world.plan.element(pickup.sender).kind
            && world.plan.is_ranked_buffer(pickup.sender)
        {
            let new_line = || WaitingLine::new(pickup.sender, &buffer.order, true, world);
            self.ranked
                .entry(pickup.delivery)
                .or_insert_with(new_line)
                .join(pickup.load, world);
        }
        self.called += 1;
        let turn = (
            sortable(world.plan.link(pickup.delivery).route.priority),
            self.called,
        );
        self.calls.insert(turn, pickup);
        if self.spec.capacity > 1 {
            self.by_trip.insert((pickup.trip(world), turn));
        }
        *self.open.entry(pickup.delivery).or_default() += 1;
        if !self.on_call.is_empty() {
            self.grant.set(world.now, &mut world.agenda);
        }
    }

    fn take_on(&mut self, number: u32, turn: Turn, world: &mut World) {
        let Some(mut pickup) = self.calls.remove(&turn) else {
            return;
        };
        if let Some(line) = self.ranked.get_mut(&pickup.delivery)
            && let Some((best, spot)) = line.best(world)
        {
            line.remove(best, spot, world);
            pickup.load = best;
        }
        self.by_trip.remove(&(pickup.trip(world), turn));
        if !self.has_use_for(pickup.delivery) {
            world.wake(pickup.sender);
        }
        self.open
            .entry(pickup.delivery)
            .and_modify(|open| *open -= 1);
        self.vehicles[number as usize].jobs.push_back(pickup);
    }

    /// Takes on the loads that wait at the same place for the same target, as far as there is room.
    fn top_up(&mut self, number: u32, world: &mut World) {
        while let jobs = &self.vehicles[number as usize].jobs
            && jobs.len() < self.spec.capacity as usize
            && let Some(trip) = jobs.front().map(|first| first.trip(world))
            && let Some(&(_, turn)) = self
                .by_trip
                .range((trip, (0, 0))..=(trip, (u64::MAX, u64::MAX)))
                .next()
        {
            self.take_on(number, turn, world);
        }
    }

    /// Sends the nearest vehicle to the first call. With none to send, those that have nothing to do head for home.
    fn dispatch(&mut self, world: &mut World) {
        if self.answer_first_call(world) {
            return self.grant.set(world.now, &mut world.agenda);
        }
        if !self.spec.returns {
            return;
        }
        for number in self.on_call.clone() {
            let vehicle = &self.vehicles[number as usize];
            let home = self.spec.homes[number as usize];
            match vehicle.task {
                Task::Looking => self.drive_on_home(number, world),
                Task::Idle if vehicle.node != world.plan.roads.network.number(home) => {
                    self.set_out(number, Errand::Home, home, world);
                }
                _ => {}
            }
        }
    }

    fn answer_first_call(&mut self, world: &mut World) -> bool {
        let Some((&turn, pickup)) = self.calls.first_key_value() else {
            return false;
        };
        let roads = &world.plan.roads;
        let [from, ..] = pickup.trip(world);
        let ways = roads.ways_to(roads.network.number(from));
        let candidate = |&number: &u32| match &self.vehicles[number as usize] {
            vehicle if !vehicle.stops.is_available() => None,
            vehicle if vehicle.task == Task::Idle => Some((
                ways.millimetres(vehicle.node).unwrap_or(u32::MAX),
                number,
                None,
            )),
            _ => self
                .diversion(number, &ways, world)
                .map(|way| (way.millimetres, number, Some(way))),
        };
        let nearest = self
            .on_call
            .iter()
            .filter_map(candidate)
            .min_by_key(|(millimetres, ..)| *millimetres);
        let Some((_, number, diversion)) = nearest else {
            return false;
        };
        self.take_on(number, turn, world);
        self.top_up(number, world);
        match diversion {
            Some(diversion) => self.divert(number, diversion, world),
            None => self.set_out(number, Errand::Fetch, from, world),
        }
        true
    }

    /// Gives a load whose loading has ended. Once its sender has let it go, [`Fleet::stow`] goes on.
    pub fn ring(&mut self, alarm: Alarm, world: &mut World) -> Option<Pickup> {
        let number = alarm.slot() & !ADMITTED;
        if alarm.phase() == Phase::GRANT {
            if self.grant.rings(world.now, &mut world.agenda) {
                self.dispatch(world);
            }
        } else if alarm.phase() == Phase::RESUME {
            self.resume(number, world);
        } else if alarm.slot() & ADMITTED != 0 {
            self.admit(number, world);
        } else if let vehicle = &mut self.vehicles[number as usize]
            && vehicle.timer.rings(world.now, &mut world.agenda)
        {
            match vehicle.task {
                Task::Driving(errand) => self.end_drive(number, errand, world),
                Task::Loading => return vehicle.jobs.get(vehicle.aboard).copied(),
                Task::Unloading => {
                    if let Some(job) = vehicle.jobs.front() {
                        world.loads[job.load].ready = world.now;
                    }
                    self.set_task(number, Task::Delivering, None, world);
                    self.delivering.push(number);
                    world.wake(self.id);
                }
                _ => {
                    vehicle.charge = self
                        .spec
                        .battery
                        .as_ref()
                        .map_or(vehicle.charge, |battery| battery.range);
                    self.set_task(number, Task::Idle, None, world);
                }
            }
        }
        None
    }

    fn reach_goal(&mut self, number: u32, errand: Errand, world: &mut World) {
        match (errand, &self.spec.battery) {
            (Errand::Fetch, _) => self.load_next(number, world),
            (Errand::Carry, _) => self.unload_next(number, world),
            (
                Errand::Charge,
                Some(Battery {
                    range,
                    charging: Some(charging),
                    ..
                }),
            ) => {
                let seconds =
                    charging.time.seconds() * (1.0 - self.vehicles[number as usize].charge / range);
                self.set_task(
                    number,
                    Task::Charging,
                    Some(Time::from_seconds(seconds)),
                    world,
                );
            }
            _ => self.set_task(number, Task::Idle, None, world),
        }
    }

    fn load_next(&mut self, number: u32, world: &mut World) {
        self.top_up(number, world);
        let vehicle = &self.vehicles[number as usize];
        if let Some(job) = vehicle.jobs.get(vehicle.aboard) {
            let time = self.load_time.time(job.load, world);
            self.set_task(number, Task::Loading, Some(time), world);
        } else if let Some([_, to, _]) = vehicle.jobs.front().map(|job| job.trip(world)) {
            self.set_out(number, Errand::Carry, to, world);
        }
    }

    pub fn stow(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        world.enter(self.id, vehicle.jobs[vehicle.aboard].load);
        vehicle.aboard += 1;
        self.load_next(number, world);
    }

    fn unload_next(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        if let Some(job) = vehicle.jobs.front() {
            let time = self.unload_time.time(job.load, world);
            return self.set_task(number, Task::Unloading, Some(time), world);
        }
        vehicle.trips += 1;
        match &self.spec.battery {
            Some(Battery {
                range,
                charging: Some(charging),
                ..
            }) if ir::Operator::Less.compare(vehicle.charge / range, charging.below)
                == Some(true) =>
            {
                self.set_out(number, Errand::Charge, charging.charger, world);
            }
            _ => self.set_task(number, Task::Idle, None, world),
        }
    }

    pub fn offer(&self, place: usize) -> Option<Offer> {
        self.delivering
            .get(place)
            .and_then(|number| self.offer_of(*number))
    }

    fn offer_of(&self, number: u32) -> Option<Offer> {
        let job = self.vehicles[number as usize].jobs.front()?;
        Some(Offer {
            load: job.load,
            spot: number,
            outlet: Outlet::Delivery(job.delivery),
        })
    }

    pub fn withdraw(&mut self, offer: Offer, world: &mut World) {
        self.delivering.retain(|number| *number != offer.spot);
        if !self.delivering.is_empty() {
            world.wake(self.id);
        }
    }

    pub fn release(&mut self, load: LoadId, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        vehicle.jobs.pop_front();
        vehicle.aboard -= 1;
        world.leave(self.id, load);
        world.count_wear(self.id, number, 1);
        self.unload_next(number, world);
    }

    pub fn interrupt(&mut self, unit: Option<u32>, change: Interruption, world: &mut World) {
        for number in unit.map_or(0..self.vehicles.len() as u32, |unit| unit..unit + 1) {
            let stops = &mut self.vehicles[number as usize].stops;
            self.down -= usize::from(stops.is_down());
            stops.apply(change);
            self.down += usize::from(stops.is_down());
            self.heed_stops(number, world);
        }
        world.set_flag(self.id, self.down == self.vehicles.len());
    }

    /// `None` for a vehicle that will go on by itself.
    pub fn standstill(&self, number: u32, traffic: &Traffic) -> Option<Standstill> {
        let vehicle = &self.vehicles[number as usize];
        let has_work = !self.calls.is_empty() || self.grant.is_set();
        match vehicle.task {
            Task::Idle if !has_work => Some(Standstill::Idle),
            Task::Delivering if self.delivering.contains(&number) => {
                self.offer_of(number).map(Standstill::Delivering)
            }
            Task::Queuing {
                errand,
                need,
                since,
            } if !traffic.holders(need.spot).contains(&(self.id, number)) => {
                let is_on_call = errand == Errand::Home && vehicle.queues_at_node();
                (!(is_on_call && has_work)).then_some(Standstill::Queuing {
                    need,
                    since,
                    is_on_call,
                })
            }
            _ => None,
        }
    }

    /// The loads that have called and are not delivered yet, with the vehicle that has each and whether it is aboard.
    pub fn pickups(&self, loads: &Loads) -> impl Iterator<Item = (Pickup, Option<u32>, bool)> {
        let taken_on = self.vehicles.iter().zip(0..).flat_map(|(vehicle, number)| {
            vehicle
                .jobs
                .iter()
                .enumerate()
                .map(move |(place, job)| (*job, Some(number), place < vehicle.aboard))
        });
        let mut ranked: BTreeMap<_, _> = self
            .ranked
            .iter()
            .map(|(link, line)| (*link, line.iter(loads)))
            .collect();
        let waiting = self.calls.values().map(move |call| {
            let next = ranked.get_mut(&call.delivery).and_then(Iterator::next);
            (
                Pickup {
                    load: next.map_or(call.load, |(load, _)| load),
                    ..*call
                },
                None,
                false,
            )
        });
        taken_on.chain(waiting)
    }

    pub fn is_under_way(&self) -> bool {
        self.vehicles.iter().any(|vehicle| vehicle.timer.is_set())
    }
}
