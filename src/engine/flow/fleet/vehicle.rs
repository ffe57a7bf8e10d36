//! One vehicle: its task, its drive along the paths, and its battery.

use std::collections::VecDeque;

use super::journey::{self, Motion, Stretch};
use super::traffic::Spot;
use super::{ADMITTED, Fleet, Pickup};
use crate::diagnostic::Diagnostic;
use crate::engine::agenda::{Alarm, Phase, Timer};
use crate::engine::flow::place::Stops;
use crate::engine::flow::world::World;
use crate::engine::stats::StateClock;
use crate::ir::{ElementId, Time};

/// The results that a vehicle's clock keeps, by state. In the first three it is not in use.
pub const SHARES: [&str; 8] = ["idle", "off_shift", "down", "blocked", "handling", "charging", "empty", "loaded"];

pub struct Vehicle {
    /// Where it stands, or last was.
    pub(super) node: u32,
    pub(super) task: Task,
    pub(super) timer: Timer,
    /// Of a task that is paused.
    paused: Option<Time>,
    pub(super) stops: Stops,
    /// The loads of this trip, and how many of them are aboard.
    pub(super) jobs: VecDeque<Pickup>,
    pub(super) aboard: usize,
    /// The one that it is on, or about to take, is last.
    pub(super) stretches: Vec<Stretch>,
    motion: Motion,
    /// What rounding to ticks has left over, in nanoseconds.
    remainder: f64,
    /// In metres.
    pub(super) charge: f64,
    is_active: bool,
    pub clock: StateClock<8>,
    /// Empty and loaded, over the stretches that are done.
    metres: [f64; 2],
    pub trips: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Task {
    Idle,
    Driving(Errand),
    /// For a place on the next segment, or at the node that it has come to.
    Queuing {
        errand: Errand,
        spot: Spot,
        since: Time,
    },
    Loading,
    Unloading,
    /// For the target to take a load.
    Delivering,
    Charging,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Errand {
    Fetch,
    Carry,
    Charge,
    Home,
}

impl Vehicle {
    pub(super) fn new(fleet: ElementId, number: u32, node: u32, charge: f64) -> Vehicle {
        Vehicle {
            node,
            task: Task::Idle,
            timer: Timer::new(Phase::WORK, fleet.0, number),
            paused: None,
            stops: Stops::default(),
            jobs: VecDeque::new(),
            aboard: 0,
            stretches: Vec::new(),
            motion: Motion::default(),
            remainder: 0.0,
            charge,
            is_active: false,
            clock: StateClock::default(),
            metres: [0.0; 2],
            trips: 0,
        }
    }

    fn share(&self) -> usize {
        match self.task {
            _ if self.stops.off_shift.is_some() => 1,
            _ if self.stops.is_down() => 2,
            Task::Idle => 0,
            Task::Queuing { .. } | Task::Delivering => 3,
            Task::Loading | Task::Unloading => 4,
            Task::Charging => 5,
            Task::Driving(errand) => 6 + usize::from(errand == Errand::Carry),
        }
    }

    /// Empty and loaded, with the part of the stretch that it is on.
    pub fn metres(&self, now: Time) -> [f64; 2] {
        let mut metres = self.metres;
        if let Task::Driving(errand) = self.task {
            metres[usize::from(errand == Errand::Carry)] += self.metres_into_stretch(now);
        }
        metres
    }

    /// While it drives.
    pub(super) fn metres_into_stretch(&self, now: Time) -> f64 {
        let left = self.paused.unwrap_or_else(|| self.timer.due().max(now) - now);
        self.motion.metres_after(self.motion.seconds() - left.seconds())
    }

    pub fn restart(&mut self, now: Time) {
        let so_far = self.metres(now);
        self.metres = [self.metres[0] - so_far[0], self.metres[1] - so_far[1]];
        self.trips = 0;
        self.clock.restart(now);
    }
}

impl Fleet<'_> {
    /// Begins a task that takes this long, or with `None` one that waits for something.
    pub(super) fn set_task(&mut self, number: u32, task: Task, time: Option<Time>, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        (vehicle.task, vehicle.paused) = (task, time);
        self.heed_stops(number, world);
    }

    /// Runs or pauses the task, and keeps the books. Charging goes on whatever happens.
    pub(super) fn heed_stops(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let may_run = vehicle.stops.may_go_on() || vehicle.task == Task::Charging;
        if let Some(left) = vehicle.paused.take_if(|_| may_run) {
            vehicle.timer.set(world.now + left, &mut world.agenda);
        } else if !may_run && vehicle.timer.is_set() {
            vehicle.paused = Some(vehicle.timer.due() - world.now);
            vehicle.timer.stop();
        }
        vehicle.clock.switch(world.now, vehicle.share());
        let is_spare = matches!(vehicle.task, Task::Idle | Task::Delivering | Task::Driving(Errand::Home));
        let is_active = vehicle.stops.off_shift.is_none() && (vehicle.stops.is_down() || !is_spare);
        if std::mem::replace(&mut vehicle.is_active, is_active) != is_active {
            self.activity.count(self.id, is_active, world);
        }
        world.set_wearing(self.id, number, vehicle.timer.is_set() && vehicle.task != Task::Charging);
        if vehicle.task == Task::Idle && vehicle.stops.is_available() {
            self.idle.insert(number);
            self.grant.set(world.now, &mut world.agenda);
        } else {
            self.idle.remove(&number);
        }
    }

    pub(super) fn set_out(&mut self, number: u32, errand: Errand, goal: ElementId, world: &mut World) {
        let (vehicle, roads) = (&mut self.vehicles[number as usize], &world.plan.roads);
        let ways = roads.ways_to(roads.network.number(goal));
        if ways.millimetres(vehicle.node).is_none() {
            let here = world.name(roads.network.nodes[vehicle.node as usize].element);
            let message =
                format!("`{}` has no way from `{here}` to `{}`", self.name_of(number, world), world.name(goal));
            return world.halt(Diagnostic::error("unreachable", message).label(world.plan.element(self.id).span, ""));
        }
        journey::plan(&mut vehicle.stretches, vehicle.node, &ways, vehicle.charge, self.spec, roads, &world.traffic);
        vehicle.motion.exit = 0.0;
        self.go_on(number, errand, world);
    }

    /// From a node at which it has a place.
    fn go_on(&mut self, number: u32, errand: Errand, world: &mut World) {
        match self.vehicles[number as usize].stretches.last().copied() {
            None => self.reach_goal(number, errand, world),
            Some(Stretch { spot, .. }) if self.gets_place(number, errand, spot, world) => {
                self.drive(number, errand, world)
            }
            Some(_) => {}
        }
    }

    fn gets_place(&mut self, number: u32, errand: Errand, spot: Option<Spot>, world: &mut World) -> bool {
        let Some(spot) = spot.filter(|spot| !world.traffic.enter(*spot, (self.id, number))) else { return true };
        self.set_task(number, Task::Queuing { errand, spot, since: world.now }, None, world);
        false
    }

    fn give_up_place(&self, number: u32, spot: Option<Spot>, world: &mut World) {
        if let Some((fleet, next)) = spot.and_then(|spot| world.traffic.leave(spot, (self.id, number))) {
            world.agenda.schedule(world.now, Alarm::new(Phase::WORK, fleet.0, ADMITTED | next));
        }
    }

    /// It has been given the place that it queued for. If it had to stand, it starts from rest.
    pub(super) fn admit(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let Task::Queuing { errand, spot, since } = vehicle.task else { return };
        if since < world.now {
            vehicle.motion.exit = 0.0;
        }
        if vehicle.stretches.last().is_some_and(|stretch| stretch.spot == Some(spot)) {
            self.drive(number, errand, world);
        } else {
            self.pull_in(number, errand, world);
        }
    }

    fn drive(&mut self, number: u32, errand: Errand, world: &mut World) {
        self.give_up_place(number, world.traffic.node(self.vehicles[number as usize].node), world);
        let vehicle = &mut self.vehicles[number as usize];
        let Some(stretch) = vehicle.stretches.last() else { return };
        vehicle.motion = Motion::new(stretch, vehicle.motion.exit, self.spec.acceleration);
        let runs_flat = vehicle.charge < stretch.metres - FLAT_MARGIN;
        let seconds = if runs_flat { vehicle.motion.seconds_to(vehicle.charge) } else { vehicle.motion.seconds() };
        let time = Time::from_seconds(seconds + vehicle.remainder / 1e9);
        vehicle.remainder = (vehicle.remainder + (seconds * 1e9 - time.0 as f64)).clamp(-0.5, 0.5);
        self.set_task(number, Task::Driving(errand), Some(time), world);
    }

    pub(super) fn end_stretch(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let Some(&Stretch { end, metres, .. }) = vehicle.stretches.last() else { return };
        if vehicle.charge < metres - FLAT_MARGIN {
            return self.run_flat(number, end, world);
        }
        vehicle.charge -= metres;
        vehicle.metres[usize::from(errand == Errand::Carry)] += metres;
        if self.gets_place(number, errand, world.traffic.node(end), world) {
            self.pull_in(number, errand, world);
        }
    }

    fn pull_in(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        if let Some(stretch) = vehicle.stretches.pop() {
            vehicle.node = stretch.end;
            self.give_up_place(number, stretch.spot, world);
        }
        self.go_on(number, errand, world);
    }

    #[cold]
    fn run_flat(&self, number: u32, next: u32, world: &mut World) {
        let vehicle = &self.vehicles[number as usize];
        let [from, to] =
            [vehicle.node, next].map(|node| world.name(world.plan.roads.network.nodes[node as usize].element));
        let (name, past) = (self.name_of(number, world), (vehicle.charge.max(0.0) * 100.0).round() / 100.0);
        let message = format!("the battery of `{name}` runs flat {past} m past `{from}`, on the way to `{to}`");
        let stop = Diagnostic::error("battery", message).label(world.plan.element(self.id).span, "");
        world.halt(stop.help(
            "raise `charge_below` so that the rest covers a delivery and the way to the charger, or raise `range`",
        ));
    }
}

/// In metres, so that rounding does not strand a vehicle that just makes it.
const FLAT_MARGIN: f64 = 1e-6;
