//! A fleet of vehicles, which fetch the loads that call and carry them along the paths.

mod calls;
mod crowding;
mod driving;
mod homing;
mod journey;
mod liveness;
mod observe;
mod on_call;
pub mod traffic;
pub mod vehicle;

use std::collections::{BTreeMap, BTreeSet};

use diorama_base::source::Span;
use diorama_ir::{self as ir, Battery, Carriage, ElementId, LoadId, Time, Value};

use self::on_call::OnCall;
use self::vehicle::{Errand, Task, Vehicle};
use crate::elements::protocol::{Behavior, Declared, FollowUp, Profile, Selectivity, Sender};
use crate::elements::queue::Queue;
use crate::elements::stops::Interruption;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{EventKey, Phase, Timer};
use crate::kernel::link::LinkId;
use crate::kernel::memory::GROUPED_BYTES;
use crate::kernel::stats::TimeWeighted;
use crate::observe::active_periods::ActiveUnits;
use crate::observe::snapshot::LoadPosition;
use crate::services::resources::claim::ClaimNews;
use crate::transfer::offer::{Exit, Offer};
use crate::world::World;

/// The bit in an event's slot which says that the vehicle has got the place that it queued for.
const ADMITTED: u32 = 1 << 31;

/// Vehicles of one kind, and the calls that they answer.
pub struct Fleet<'a> {
    id: ElementId,
    spec: &'a ir::Fleet,
    vehicles: Vec<Vehicle>,
    on_call: OnCall,
    /// The vehicles that wait for a target to take a load, oldest first.
    delivering: Vec<u32>,
    /// The calls that no vehicle has taken on.
    calls: BTreeMap<CallRank, Pickup>,
    /// The same calls by where they go, if a vehicle takes several loads.
    by_trip: BTreeSet<(Trip, CallRank)>,
    /// How many of them each delivery link has.
    open: BTreeMap<LinkId, u32>,
    /// For each delivery link from a buffer that ranks its loads, those that have called. A call is
    /// for the best.
    ranked: BTreeMap<LinkId, Queue<'a>>,
    /// How many calls there have been.
    called: u64,
    dispatch_timer: Timer,
    load_time: BoundFormula<'a>,
    unload_time: BoundFormula<'a>,
    activity: ActiveUnits,
    /// The vehicles that are active, and not held up by others.
    busy: TimeWeighted,
    /// How many vehicles are down.
    down: usize,
}

/// The order of calls: by the priority of their routes, and then by age.
type CallRank = (u64, u64);
/// Where a call goes: from a node, to a node, for a target.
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

/// The charge of each vehicle at time 0, in metres.
fn first_charges(id: ElementId, spec: &ir::Fleet, world: &mut World) -> Vec<f64> {
    let count = spec.homes.len();
    let Some(battery) = &spec.battery else {
        return vec![f64::INFINITY; count];
    };
    let run = &world.plan.model.run;
    let mut initial = BoundFormula::optional(id, "initial_charge", &battery.initial, &world.kernel);
    let mut share_of = |number: usize| match (&mut initial, &battery.charging) {
        (Some(field), _) => {
            let share = field.number(None, &mut world.kernel);
            if !(0.0..=1.0).contains(&ir::snapped(share)) {
                field.refuse(
                    &format!(
                        "this gives {} %, but a charge is from 0 to 100 %",
                        share * 100.0
                    ),
                    &mut world.kernel,
                );
            }
            share
        }
        // Evenly spread charges are near the steady state, which full ones take many cycles to
        // reach.
        (None, Some(charging)) if run.warmup > Time::ZERO || run.finds_warmup => {
            charging.below + (1.0 - charging.below) * (number as f64 + 0.5) / count as f64
        }
        (None, _) => 1.0,
    };
    (0..count)
        .map(|number| share_of(number) * battery.range)
        .collect()
}

impl<'a> Declared<'a> for Fleet<'a> {
    type Spec = ir::Fleet;

    fn profile(spec: &ir::Fleet) -> Profile {
        Profile {
            units: spec.homes.len() as u32,
            can_fail: true,
            selectivity: Selectivity::None,
            queueing_bytes: GROUPED_BYTES,
            needs_details: false,
        }
    }

    fn new(id: ElementId, spec: &'a ir::Fleet, world: &mut World<'a, '_>) -> Self {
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
        let vehicles: Vec<_> = vehicles.collect();
        let count = spec.homes.len() as u32;
        Fleet {
            id,
            spec,
            on_call: OnCall::new(vehicles.iter().map(|vehicle| vehicle.node)),
            vehicles,
            delivering: Vec::new(),
            calls: BTreeMap::new(),
            by_trip: BTreeSet::new(),
            open: BTreeMap::new(),
            ranked: BTreeMap::new(),
            called: 0,
            dispatch_timer: Timer::new(Phase::GRANT, id.0, 0),
            load_time: BoundFormula::of(id, "load_time", &spec.load_time, &world.kernel),
            unload_time: BoundFormula::of(id, "unload_time", &spec.unload_time, &world.kernel),
            activity: ActiveUnits::inactive(count),
            busy: TimeWeighted::default(),
            down: 0,
        }
    }
}

impl<'a> Behavior<'a> for Fleet<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        let number = event.slot() & !ADMITTED;
        if event.phase() == Phase::GRANT {
            if self
                .dispatch_timer
                .fires(world.kernel.now, &mut world.kernel.events)
            {
                self.dispatch(world);
            }
        } else if event.phase() == Phase::RESUME {
            self.resume(number, world);
        } else if event.slot() & ADMITTED != 0 {
            self.admit(number, world);
        } else if self.vehicles[number as usize].work.ends(&mut world.kernel) {
            let pickup = self.end_task(number, world)?;
            return Some(FollowUp::Stow {
                vehicle: number,
                pickup,
            });
        }
        None
    }

    fn interrupt(&mut self, unit: Option<u32>, change: Interruption, world: &mut World) {
        for number in unit.map_or(0..self.vehicles.len() as u32, |unit| unit..unit + 1) {
            let stops = &mut self.vehicles[number as usize].stops;
            self.down -= usize::from(stops.is_down());
            stops.apply(change);
            self.down += usize::from(stops.is_down());
            self.update_task(number, world);
        }
        world.set_flag(self.id, self.down == self.vehicles.len());
    }

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

// Loads come aboard by calling a vehicle, not by a route.
takes_no_loads!(Fleet<'_>);

/// The spot of a load is its vehicle.
impl<'a> Sender<'a> for Fleet<'a> {
    fn offer(&mut self, index: usize, _: &mut World) -> Option<Offer> {
        self.delivering
            .get(index)
            .and_then(|number| self.offer_of(*number))
    }

    fn withdraw(&mut self, offer: Offer, world: &mut World) -> u32 {
        self.delivering.retain(|number| *number != offer.spot);
        if !self.delivering.is_empty() {
            world.wake(self.id);
        }
        offer.spot
    }

    fn release(&mut self, load: LoadId, spot: u32, _: LinkId, world: &mut World<'a, '_>) {
        let vehicle = &mut self.vehicles[spot as usize];
        vehicle.jobs.pop_front();
        vehicle.aboard -= 1;
        world.leave(self.id, load);
        world
            .failures
            .end_work(self.id, spot, Some(load), &mut world.kernel);
        self.unload_next(spot, world);
    }

    fn position_of_withdrawn(&self, _: u32) -> Option<LoadPosition> {
        None
    }
}

impl Fleet<'_> {
    /// The node at which a vehicle stands or queues, or else the last that it has passed.
    pub fn last_node(&self, number: u32, world: &World) -> u32 {
        self.vehicles[number as usize].last_node(world)
    }

    pub fn name_of(&self, number: u32, world: &World) -> String {
        let name = world.name(self.id);
        if self.vehicles.len() == 1 {
            name.into()
        } else {
            format!("{name}.each[{number}]")
        }
    }

    /// Goes on when the time of a vehicle's task is over. Gives a load whose loading has ended;
    /// once its sender has let it go, [`Fleet::stow`] goes on.
    fn end_task(&mut self, number: u32, world: &mut World) -> Option<Pickup> {
        let vehicle = &mut self.vehicles[number as usize];
        match vehicle.task {
            Task::Driving(errand) => self.end_drive(number, errand, world),
            Task::Loading => return vehicle.jobs.get(vehicle.aboard).copied(),
            Task::Unloading => {
                if let Some(job) = vehicle.jobs.front() {
                    world.kernel.loads[job.load].ready = world.kernel.now;
                }
                self.set_task(number, Task::Delivering, None, world);
                self.delivering.push(number);
                world.wake(self.id);
            }
            Task::Charging => {
                if let Some(battery) = &self.spec.battery {
                    vehicle.charge = battery.range;
                }
                self.set_task(number, Task::Idle, None, world);
            }
            // These take no set time.
            Task::Idle
            | Task::Looking
            | Task::Pausing(_)
            | Task::Queuing { .. }
            | Task::Delivering => {}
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
            let time = self.load_time.time(job.load, &mut world.kernel);
            self.set_task(number, Task::Loading, Some(time), world);
        } else if let Some([_, to, _]) = vehicle.jobs.front().map(|job| job.trip(world)) {
            self.start_trip(number, Errand::Carry, to, world);
        }
    }

    /// Takes aboard the load that its sender has just released.
    pub fn stow(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        world.enter(self.id, vehicle.jobs[vehicle.aboard].load);
        vehicle.aboard += 1;
        self.load_next(number, world);
    }

    fn unload_next(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        if let Some(job) = vehicle.jobs.front() {
            let time = self.unload_time.time(job.load, &mut world.kernel);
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
                self.start_trip(number, Errand::Charge, charging.charger, world);
            }
            _ => self.set_task(number, Task::Idle, None, world),
        }
    }

    fn offer_of(&self, number: u32) -> Option<Offer> {
        let job = self.vehicles[number as usize].jobs.front()?;
        Some(Offer {
            load: job.load,
            spot: number,
            exit: Exit::Delivery(job.delivery),
        })
    }
}
