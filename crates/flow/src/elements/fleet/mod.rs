//! A fleet of vehicles, which fetch the loads that call and carry them along the paths.

pub mod attending;
mod batteries;
pub mod board;
mod calls;
mod chargers;
mod choice;
mod crane;
mod crowding;
mod driving;
mod gauge;
mod handling;
mod homing;
mod journey;
mod liveness;
mod observe;
mod on_call;
mod passes;
mod piloting;
mod round;
mod stopping;
pub mod timetable;
mod tour;
mod tour_order;
pub mod traffic;
mod turning;
pub mod vehicle;
mod zones;

use diorama_base::source::Span;
use diorama_ir::{self as ir, ElementId, LoadId, Time, Value};

use self::batteries::{Batteries, first_charges};
use self::choice::Picker;
use self::crane::Hoist;
use self::on_call::OnCall;
use self::round::Rounds;
use self::stopping::Stopping;
use self::timetable::Driver;
use self::tour::NearestNodes;
use self::vehicle::{Errand, Task, Vehicle};
use crate::elements::protocol::{Behavior, Declared, FollowUp, Profile, Selectivity, Sender};
use crate::elements::stops::Interruption;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{EventKey, Phase, Timer};
use crate::kernel::link::LinkId;
use crate::kernel::memory::GROUPED_BYTES;
use crate::kernel::stats::{Durations, TimeWeighted};
use crate::observe::active_periods::ActiveUnits;
use crate::observe::snapshot::LoadPosition;
use crate::plan::Plan;
use crate::services::resources::claim::ClaimNews;
use crate::transfer::offer::{Exit, Offer};
use crate::world::World;

/// The bit in an event's slot which says that the vehicle has got the place that it queued for.
const ADMITTED: u32 = 1 << 31;
/// The bit which says that the load that the vehicle has stayed with is gone.
const RELEASED: u32 = 1 << 30;
/// The bit which says that its charge may have come to a limit.
const GAUGE: u32 = 1 << 29;
/// The slot of the event of [`Phase::GRANT`] at which fleets that share calls choose together. It is
/// that of the first of them, and comes before its own.
const TEAM_SLOT: u32 = 0;
/// That at which a fleet dispatches by itself.
const OWN_SLOT: u32 = 1;
/// That at which the next round of its timetable is due.
const ROUND_SLOT: u32 = 2;

/// Vehicles of one kind, which answer the calls on the [board](board::Board).
pub struct Fleet<'a> {
    id: ElementId,
    spec: &'a ir::Fleet,
    /// That of its vehicles on the paths.
    acceleration: Option<f64>,
    /// Whether they have a `turn_rate`.
    turns: bool,
    /// Its first vehicle in the timetable, if they have a length.
    first_driver: Option<Driver>,
    vehicles: Vec<Vehicle>,
    /// Where it is, if it is a crane.
    hoist: Option<Box<Hoist>>,
    batteries: Option<Box<Batteries<'a>>>,
    on_call: OnCall,
    picker: Option<Box<Picker<'a>>>,
    /// The vehicles that wait for a target to take a load, oldest first.
    delivering: Vec<u32>,
    dispatch_timer: Timer,
    /// Its team on the board, if it shares calls with other fleets.
    team: Option<usize>,
    load_time: BoundFormula<'a>,
    unload_time: BoundFormula<'a>,
    /// What it does at the stops of tours, if it does more than come to rest.
    stopping: Option<Box<Stopping<'a>>>,
    nearest_nodes: NearestNodes,
    /// Its milk run, if it has one.
    rounds: Option<Box<Rounds>>,
    activity: ActiveUnits,
    /// The vehicles that are active, and not held up by others.
    busy: TimeWeighted,
    /// The times from a call to the start of loading.
    pub wait: Durations,
    /// How many vehicles are down.
    down: usize,
}

/// Where a vehicle stands to load or unload.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Berth {
    /// The node with this number.
    Node(u32),
    /// The `at` of an element. Only a crane goes there.
    At(ElementId),
    /// The slot of a rack that has this number. The same holds for it.
    Slot(ElementId, u32),
}

impl Berth {
    fn of_node(node: ElementId, plan: &Plan) -> Berth {
        Berth::Node(plan.roads.network.number(node))
    }

    /// Its node, for a vehicle on the paths.
    fn node(self) -> u32 {
        match self {
            Berth::Node(node) => node,
            Berth::At(_) | Berth::Slot(..) => 0,
        }
    }

    fn element(self, plan: &Plan) -> ElementId {
        match self {
            Berth::Node(node) => plan.roads.network.nodes[node as usize].element,
            Berth::At(element) | Berth::Slot(element, _) => element,
        }
    }

    fn point(self, plan: &Plan) -> [f64; 3] {
        let element = plan.element(self.element(plan));
        match (self, element.rack()) {
            (Berth::Slot(_, slot), Some(rack)) => rack.slots[slot as usize].at,
            _ => element.at.unwrap_or_default(),
        }
    }
}

/// A load that has called a vehicle: where it waits, and where it is to go.
#[derive(Clone, Copy)]
pub struct Pickup {
    pub sender: ElementId,
    pub load: LoadId,
    pub spot: u32,
    pub route: LinkId,
    /// The link by which it is handed over, once a fleet has taken it on.
    pub delivery: LinkId,
    from: Berth,
    to: Berth,
    called: Time,
    /// Whether the vehicle stays with it at the target.
    stays: bool,
    /// Whether the vehicle has stayed with it at the sender.
    is_attended: bool,
    /// Whether its route has a `via`.
    has_via: bool,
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
        let batteries = Batteries::new(id, spec, &charges, world).map(Box::new);
        let first_driver = spec.length.map(|_| world.timetable.next_driver());
        let vehicles = spec
            .homes
            .iter()
            .zip(charges)
            .zip(0..)
            .map(|((home, charge), number)| {
                let node = world.plan.roads.network.number(*home);
                if spec.crane().is_none() {
                    world.traffic.put(node, (id, number));
                }
                if first_driver.is_some() {
                    world.timetable.join((id, number), node, &mut world.traffic);
                }
                Vehicle::new(id, number, node, charge)
            });
        let vehicles: Vec<_> = vehicles.collect();
        let count = spec.homes.len() as u32;
        world.kernel.status[id.index()].free = count;
        let picker = spec
            .pick
            .as_ref()
            .map(|pick| Picker::new(id, pick, &world.kernel));
        Fleet {
            id,
            spec,
            acceleration: spec.pace(false).and_then(|pace| pace.acceleration),
            turns: spec
                .pace(false)
                .is_some_and(|pace| pace.turn_rate.is_some()),
            first_driver,
            hoist: Hoist::at_home(spec, world.plan).map(Box::new),
            batteries,
            picker: picker.map(Box::new),
            on_call: OnCall::new(vehicles.iter().map(|vehicle| vehicle.node)),
            vehicles,
            delivering: Vec::new(),
            dispatch_timer: Timer::new(Phase::GRANT, id.0, OWN_SLOT),
            team: world.board.of(id).team,
            load_time: BoundFormula::of(id, "load_time", &spec.load_time, &world.kernel),
            unload_time: BoundFormula::of(id, "unload_time", &spec.unload_time, &world.kernel),
            stopping: Stopping::of(id, spec, &world.kernel).map(Box::new),
            nearest_nodes: NearestNodes::default(),
            rounds: Rounds::of(id, spec, world.plan).map(Box::new),
            activity: ActiveUnits::inactive(count),
            busy: TimeWeighted::default(),
            wait: Durations::of(world.plan.model, id, "wait"),
            down: 0,
        }
    }
}

impl<'a> Behavior<'a> for Fleet<'a> {
    fn start(&mut self, world: &mut World<'a, '_>) {
        if self.batteries.as_ref().is_some_and(|it| it.is_managed) {
            for number in 0..self.vehicles.len() as u32 {
                self.update_task(number, world);
            }
        }
        self.watch_stops(world);
        if self.rounds.is_some() {
            self.ask_for_dispatch(world);
        }
    }

    fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        let number = event.slot() & !(ADMITTED | RELEASED | GAUGE);
        if event.phase() == Phase::GRANT && event.slot() == TEAM_SLOT {
            let is_due = world.board.team_timer_fires(self.team?, &mut world.kernel);
            return is_due.then_some(FollowUp::AnswerSharedCall);
        } else if event.phase() == Phase::GRANT && event.slot() == ROUND_SLOT {
            self.ask_for_dispatch(world);
        } else if event.phase() == Phase::GRANT {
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
        } else if event.slot() & RELEASED != 0 {
            self.end_job(number, world);
        } else if event.slot() & GAUGE != 0 {
            self.reach_limit(number, world);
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
        self.ask_for_retry_of_stops(world);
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
        let job = vehicle.jobs.pop_front();
        vehicle.aboard -= 1;
        world.leave(self.id, load);
        world
            .failures
            .end_work(self.id, spot, Some(load), &mut world.kernel);
        match job.filter(|job| job.stays) {
            Some(job) => self.attend(spot, job, world),
            None => self.unload_next(spot, world),
        }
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
            Task::Turning { errand, .. } => self.go_on(number, errand, world),
            Task::HeldUp { .. } => self.look_for_way_round(number, world),
            Task::Loading => return vehicle.jobs.get(vehicle.aboard).copied(),
            Task::Unloading => {
                if let Some(job) = vehicle.jobs.front() {
                    world.kernel.loads[job.load].ready = world.kernel.now;
                }
                self.set_task(number, Task::Delivering, None, world);
                self.delivering.push(number);
                world.wake(self.id);
            }
            Task::Stopping => self.continue_tour(number, world),
            Task::Charging => self.complete_charge(number, world),
            // These take no set time.
            Task::Idle
            | Task::Looking
            | Task::AwaitingCharger
            | Task::Pausing(_)
            | Task::Queuing { .. }
            | Task::Attending(_)
            | Task::AwaitingStop
            | Task::Delivering => {}
        }
        None
    }

    fn reach_goal(&mut self, number: u32, errand: Errand, world: &mut World) {
        match errand {
            Errand::Fetch => self.load_next(number, world),
            Errand::Carry => self.unload_next(number, world),
            Errand::Charge => self.begin_charge(number, world),
            Errand::Home => self.set_task(number, Task::Idle, None, world),
            Errand::Withdraw => self.set_task(number, Task::AwaitingCharger, None, world),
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
