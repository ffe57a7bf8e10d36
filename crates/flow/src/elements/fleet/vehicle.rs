//! One vehicle: its task, its battery, and the statistics of its time.

use std::collections::VecDeque;

use diorama_formula::Signal;
use diorama_ir::{ElementId, Heading, LoadId, SpeedProfile, Time};

use super::journey::{Journey, Section};
use super::on_call::Readiness;
use super::tour::Tour;
use super::traffic::{Need, Spot};
use super::zones::ZoneSet;
use super::{Fleet, Pickup};
use crate::elements::stops::Stops;
use crate::kernel::event_queue::{EventKey, Phase, Timer};
use crate::kernel::stats::StateClock;
use crate::observe::unit_state::UnitState;
use crate::services::work::Work;
use crate::world::World;

/// The results that a vehicle's clock keeps, by state. In the first three it is not in use.
pub const SHARES: [UnitState; 9] = [
    UnitState::Idle,
    UnitState::OffShift,
    UnitState::Down,
    UnitState::Blocked,
    UnitState::Handling,
    UnitState::Charging,
    UnitState::Empty,
    UnitState::Loaded,
    UnitState::Attending,
];
/// The states of a vehicle's clock, as indices into [`SHARES`].
pub const IDLE: usize = 0;
pub const OFF_SHIFT: usize = 1;
pub const DOWN: usize = 2;
pub const BLOCKED: usize = 3;
pub const HANDLING: usize = 4;
pub const CHARGING: usize = 5;
pub const EMPTY: usize = 6;
pub const LOADED: usize = 7;
pub const ATTENDING: usize = 8;

/// One vehicle of a fleet.
pub struct Vehicle {
    /// The node at which it stands, or last was. For a crane, it is its home.
    pub(super) node: u32,
    /// The segment by which it came there.
    pub(super) came_by: u32,
    /// Which way it faces, or turns to face, if that matters and it has moved.
    pub(super) heading: Option<Heading>,
    /// The metres from there to where its section began, if it has changed its plan on the way.
    pub(super) metres_before_section: f64,
    pub(super) task: Task,
    /// The time that the task takes.
    pub(super) work: Work,
    pub(super) stops: Stops,
    /// The loads of this trip, and how many of them are aboard.
    pub(super) jobs: VecDeque<Pickup>,
    pub(super) aboard: usize,
    /// The sender of the last job that it has taken on.
    pub(super) previous: Option<ElementId>,
    /// The rest of its trip. The section that it is on, or about to take, is last.
    pub(super) journey: Journey,
    /// What is left of its tour, while it is on one.
    pub(super) tour: Option<Box<Tour>>,
    /// Whether it has departed, and has yet to arrive.
    pub(super) is_under_way: bool,
    pub(super) motion: SpeedProfile,
    /// On its way home or on a round: the time that its section takes after the moment at which it
    /// looks for a call.
    pub(super) after_look: Option<Time>,
    /// What rounding to ticks has left over, in nanoseconds.
    pub(super) remainder: f64,
    /// The metres that its battery had left before its section, as of its last change of task.
    pub(super) charge: f64,
    /// Whether it tops up, and has enough to take a call.
    pub(super) may_leave_charger: bool,
    /// Whether it is idle, and time has drained its battery so far that it has to charge.
    pub(super) is_run_down: bool,
    is_active: bool,
    is_busy: bool,
    is_free: bool,
    /// The places that it makes use of.
    uses: [Option<Spot>; 3],
    zones_in_use: ZoneSet,
    pub clock: StateClock<9>,
    /// The metres that it has driven empty and loaded, over the sections that are done.
    pub(super) metres: [f64; 2],
    pub trips: u64,
}

/// What a vehicle is doing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Task {
    Idle,
    Driving(Errand),
    /// It turns on the spot at its node.
    Turning {
        errand: Errand,
        is_leftward: bool,
    },
    /// On its way home, it waits until calls are answered in this instant.
    Looking,
    /// It was down or off shift when it was to leave its node, and needs no place for that.
    Pausing(Errand),
    /// It waits for its places on the next segment, or at the node that it has come to.
    Queuing {
        errand: Errand,
        need: Need,
        since: Time,
    },
    /// It has a length, and waits for its turn at the next point. Its work is the time until it looks
    /// for a quicker course, which it has done so many times.
    HeldUp {
        errand: Errand,
        since: Time,
        looks: u8,
    },
    Loading,
    Unloading,
    /// It has come to a stop of its tour, and waits for `stop_when`.
    AwaitingStop,
    Stopping,
    /// It waits for the target to take a load.
    Delivering,
    /// It stands by until this load leaves the target.
    Attending(LoadId),
    /// It has to charge, and has no place at a charger.
    AwaitingCharger,
    Charging,
}

impl Task {
    /// That of its trip, if it is on one.
    #[inline]
    pub(super) fn errand(self) -> Option<Errand> {
        match self {
            Task::Driving(errand)
            | Task::Turning { errand, .. }
            | Task::Pausing(errand)
            | Task::Queuing { errand, .. }
            | Task::HeldUp { errand, .. } => Some(errand),
            Task::Looking => Some(Errand::Home),
            _ => None,
        }
    }
}

/// Why a vehicle drives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Errand {
    Fetch,
    Carry,
    Charge,
    Home,
    /// It has a length and waits for a charger, which it does at home so as to be in nobody's way.
    Withdraw,
}

impl Vehicle {
    pub(super) fn new(fleet: ElementId, number: u32, node: u32, charge: f64) -> Vehicle {
        Vehicle {
            node,
            came_by: u32::MAX,
            heading: None,
            metres_before_section: 0.0,
            task: Task::Idle,
            work: Work::new(Timer::new(Phase::WORK, fleet.0, number), None),
            stops: Stops::default(),
            jobs: VecDeque::new(),
            aboard: 0,
            previous: None,
            journey: Journey::default(),
            tour: None,
            is_under_way: false,
            motion: SpeedProfile::default(),
            after_look: None,
            remainder: 0.0,
            charge,
            may_leave_charger: false,
            is_run_down: false,
            is_active: false,
            is_busy: false,
            is_free: true,
            uses: [None; 3],
            zones_in_use: ZoneSet::NONE,
            clock: StateClock::default(),
            metres: [0.0; 2],
            trips: 0,
        }
    }

    fn share(&self) -> usize {
        match self.task {
            _ if self.stops.off_shift.is_some() => OFF_SHIFT,
            _ if self.stops.is_down() => DOWN,
            Task::Idle => IDLE,
            Task::Queuing { .. }
            | Task::HeldUp { .. }
            | Task::Pausing(_)
            | Task::Delivering
            | Task::AwaitingStop
            | Task::AwaitingCharger => BLOCKED,
            Task::Loading | Task::Unloading | Task::Stopping => HANDLING,
            Task::Attending(_) => ATTENDING,
            Task::Charging => CHARGING,
            Task::Driving(Errand::Carry)
            | Task::Turning {
                errand: Errand::Carry,
                ..
            } => LOADED,
            Task::Looking | Task::Driving(_) | Task::Turning { .. } => EMPTY,
        }
    }

    /// The metres that it has driven empty and loaded, with the part of the section that it is on.
    pub fn metres(&self, now: Time) -> [f64; 2] {
        let mut metres = self.metres;
        metres[usize::from(self.task == Task::Driving(Errand::Carry))] +=
            self.metres_into_section(now);
        metres
    }

    pub(super) fn is_between_nodes(&self) -> bool {
        matches!(self.task, Task::Driving(_)) || self.after_look.is_some()
    }

    /// Whether it stands at a node until it has its places on the next segment.
    pub(super) fn queues_at_node(&self) -> bool {
        matches!(self.task, Task::Queuing { need, .. } if !need.is_arrival)
    }

    pub(super) fn seconds_into_section(&self, now: Time) -> f64 {
        let left =
            self.work.remaining(now).unwrap_or_default() + self.after_look.unwrap_or_default();
        self.motion.seconds() - left.seconds()
    }

    pub(super) fn metres_into_section(&self, now: Time) -> f64 {
        if self.is_between_nodes() {
            self.motion.metres_after(self.seconds_into_section(now))
        } else {
            0.0
        }
    }

    /// The speed of a vehicle that looks for a call, or queues.
    pub(super) fn speed(&self, now: Time) -> f64 {
        match self.task {
            _ if self.is_between_nodes() => self.motion.speed_after(self.seconds_into_section(now)),
            Task::Queuing { since, .. } if since < now => 0.0,
            _ => self.motion.exit,
        }
    }

    /// Keeps its fleet's `free` up to date.
    fn note_whether_free(&mut self, fleet: ElementId, world: &mut World) {
        let has_no_job = self.may_leave_charger
            || self.task == Task::Idle
            || self.task.errand() == Some(Errand::Home);
        let is_free = has_no_job && self.stops.is_available();
        if std::mem::replace(&mut self.is_free, is_free) == is_free {
            return;
        }
        let status = &mut world.kernel.status[fleet.index()];
        status.free = if is_free {
            status.free + 1
        } else {
            status.free - 1
        };
        if status.is_watched {
            world
                .watchers
                .signal(Signal::Element(fleet), &mut world.kernel);
        }
    }

    fn works_at_node(&self) -> bool {
        matches!(
            self.task,
            Task::Loading
                | Task::Unloading
                | Task::Stopping
                | Task::Attending(_)
                | Task::Charging
                | Task::Turning { .. }
        )
    }

    fn note_zones_in_use(&mut self, world: &mut World) {
        let zones = &world.traffic.zones;
        let new = match (self.task, self.journey.sections.last()) {
            _ if self.stops.off_shift.is_some() => ZoneSet::NONE,
            _ if self.works_at_node() => zones.at_node(self.node),
            (Task::Driving(_), Some(section)) => zones.on_segment(section.segment),
            _ => ZoneSet::NONE,
        };
        let old = std::mem::replace(&mut self.zones_in_use, new);
        world
            .traffic
            .change_zones_in_use(old, new, world.kernel.now);
    }

    fn note_places_in_use(&mut self, world: &mut World) {
        if !world.traffic.zones.is_empty() {
            self.note_zones_in_use(world);
        }
        let traffic = &world.traffic;
        let uses = match (self.task, self.journey.sections.last()) {
            _ if self.stops.off_shift.is_some() => [None; 3],
            (Task::Stopping, _) => {
                let stretch = traffic.stretch_around(self.node, &world.plan.roads);
                [traffic.node(self.node), stretch, None]
            }
            _ if self.works_at_node() => [traffic.node(self.node), None, None],
            (
                Task::Driving(_),
                Some(&Section {
                    need: Some(need),
                    segment,
                    ..
                }),
            ) => {
                // Nobody can get to either end of a single lane through it, while a vehicle is in
                // it.
                let stretches = &world.plan.roads.stretches;
                let lane = stretches
                    .of_segment(segment)
                    .map(|number| &stretches.all[number])
                    .filter(|one| one.is_single_lane);
                let [start, end] =
                    lane.map_or([None; 2], |lane| lane.ends.map(|node| traffic.node(node)));
                [Some(need.spot), start, end]
            }
            _ => [None; 3],
        };
        if uses != self.uses {
            for spot in std::mem::replace(&mut self.uses, uses)
                .into_iter()
                .flatten()
            {
                world.traffic.count_user(spot, false, world.kernel.now);
            }
            for spot in uses.into_iter().flatten() {
                world.traffic.count_user(spot, true, world.kernel.now);
            }
        }
    }

    /// Counts the part of its section that it has driven, so that the rest can be a section of its
    /// own.
    pub(super) fn cut_section(&mut self, now: Time) {
        let metres = self.metres_into_section(now);
        self.metres[usize::from(self.task == Task::Driving(Errand::Carry))] += metres;
        self.charge -= metres;
        self.metres_before_section += metres;
        self.after_look = None;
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
    pub(super) fn set_task(
        &mut self,
        number: u32,
        task: Task,
        time: Option<Time>,
        world: &mut World,
    ) {
        let vehicle = &mut self.vehicles[number as usize];
        let takes_room = |task| matches!(task, Task::Loading | Task::Unloading | Task::Charging);
        if takes_room(vehicle.task) != takes_room(task)
            && self.hoist.is_none()
            && world.traffic.node(vehicle.node).is_none()
        {
            world
                .traffic
                .crowding
                .count(vehicle.node, takes_room(task), world.kernel.now);
        }
        vehicle.task = task;
        if let Some(time) = time {
            vehicle.work.set_duration(time);
        }
        self.update_task(number, world);
    }

    /// Runs or pauses the task as the vehicle's stops say, and keeps its statistics. Charging goes
    /// on whatever happens.
    pub(super) fn update_task(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let may_run = vehicle.stops.may_go_on() || vehicle.task == Task::Charging;
        if may_run {
            vehicle.work.resume(&mut world.allocator());
        } else {
            vehicle.work.pause(&mut world.allocator());
        }
        if matches!(vehicle.task, Task::Queuing { .. } | Task::Pausing(_))
            && world.traffic.set_stopped((self.id, number), !may_run)
            && may_run
        {
            world.kernel.events.schedule(
                world.kernel.now,
                EventKey::new(Phase::RESUME, self.id.0, number),
            );
        }
        if self.batteries.is_some() {
            self.follow_charge(number, world);
        }
        let vehicle = &mut self.vehicles[number as usize];
        vehicle.clock.switch(world.kernel.now, vehicle.share());
        let is_spare = vehicle.may_leave_charger
            || matches!(
                vehicle.task,
                Task::Idle
                    | Task::Delivering
                    | Task::AwaitingStop
                    | Task::Attending(_)
                    | Task::Looking
                    | Task::Driving(Errand::Home)
                    | Task::HeldUp {
                        errand: Errand::Home,
                        ..
                    }
                    | Task::Turning {
                        errand: Errand::Home,
                        ..
                    }
            );
        let is_active = vehicle.stops.off_shift.is_none() && (vehicle.stops.is_down() || !is_spare);
        if std::mem::replace(&mut vehicle.is_active, is_active) != is_active {
            self.activity.count(self.id, is_active, world);
        }
        let is_busy = is_active && !matches!(vehicle.task, Task::Queuing { .. });
        if std::mem::replace(&mut vehicle.is_busy, is_busy) != is_busy {
            if is_busy {
                self.busy.raise(world.kernel.now)
            } else {
                self.busy.lower(world.kernel.now)
            }
        }
        if self.hoist.is_none() && self.first_driver.is_none() {
            vehicle.note_places_in_use(world);
        }
        vehicle.note_whether_free(self.id, world);
        world.failures.set_busy(
            self.id,
            number,
            vehicle.work.is_running()
                && !matches!(vehicle.task, Task::Charging | Task::HeldUp { .. }),
            &mut world.kernel,
        );
        let readiness = match self.driver(number) {
            Some(driver) => {
                self.note_delays(number, driver, world);
                if self.vehicles[number as usize].task.errand() == Some(Errand::Withdraw) {
                    self.ask_for_dispatch(world);
                }
                self.readiness_on_course(number, driver, world)
            }
            None => self.readiness(number, world),
        };
        self.on_call.set(number, readiness);
        if readiness != Readiness::Unavailable {
            self.ask_for_dispatch(world);
        }
    }

    fn readiness(&self, number: u32, world: &World) -> Readiness {
        let vehicle = &self.vehicles[number as usize];
        match vehicle.task {
            Task::Looking if vehicle.stops.may_go_on() => Readiness::Looking,
            _ if !vehicle.stops.is_available() || vehicle.is_run_down => Readiness::Unavailable,
            Task::Charging if vehicle.may_leave_charger => Readiness::Parked(vehicle.node),
            Task::Idle if self.will_go_home(number, world) => Readiness::Leaving(vehicle.node),
            Task::Idle => Readiness::Parked(vehicle.node),
            Task::Queuing {
                errand: Errand::Home,
                ..
            } if vehicle.queues_at_node() => Readiness::HeldUp,
            _ => Readiness::Unavailable,
        }
    }
}
