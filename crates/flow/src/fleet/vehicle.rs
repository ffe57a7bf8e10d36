//! One vehicle: its task, its drive along the paths, and its battery.

use std::collections::VecDeque;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{ElementId, Time};

use super::journey::{self, Motion, Section};
use super::traffic::{Driver, Need, Spot};
use super::{ADMITTED, Fleet, Pickup};
use crate::agenda::{Alarm, Phase, Timer};
use crate::place::Stops;
use crate::stats::StateClock;
use crate::world::World;

/// The results that a vehicle's clock keeps, by state. In the first three it is not in use.
pub const SHARES: [&str; 8] = [
    "idle",
    "off_shift",
    "down",
    "blocked",
    "handling",
    "charging",
    "empty",
    "loaded",
];

pub struct Vehicle {
    /// Where it stands, or last was.
    pub(super) node: u32,
    /// The segment by which it came there.
    pub(super) came_by: u32,
    /// The metres from there to where its section began, if a call has diverted it on the way.
    pub(super) metres_before_section: f64,
    pub(super) task: Task,
    pub(super) timer: Timer,
    /// Of a task that is paused.
    paused: Option<Time>,
    pub(super) stops: Stops,
    /// The loads of this trip, and how many of them are aboard.
    pub(super) jobs: VecDeque<Pickup>,
    pub(super) aboard: usize,
    /// The one that it is on, or about to take, is last.
    pub(super) sections: Vec<Section>,
    pub(super) motion: Motion,
    /// On its way home: the time that its section takes after the moment at which it looks for a call.
    pub(super) after_look: Option<Time>,
    /// What rounding to ticks has left over, in nanoseconds.
    remainder: f64,
    /// In metres.
    pub(super) charge: f64,
    is_active: bool,
    is_busy: bool,
    /// The places that it makes use of.
    uses: [Option<Spot>; 3],
    pub clock: StateClock<8>,
    /// Empty and loaded, over the sections that are done.
    metres: [f64; 2],
    pub trips: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Task {
    Idle,
    Driving(Errand),
    /// On its way home, it waits until calls are answered in this instant.
    Looking,
    /// It was down or off shift when it was to leave its node, and needs no place for that.
    Pausing(Errand),
    /// For a place on the next stretch, or at the node that it has come to.
    Queuing {
        errand: Errand,
        need: Need,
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
            came_by: u32::MAX,
            metres_before_section: 0.0,
            task: Task::Idle,
            timer: Timer::new(Phase::WORK, fleet.0, number),
            paused: None,
            stops: Stops::default(),
            jobs: VecDeque::new(),
            aboard: 0,
            sections: Vec::new(),
            motion: Motion::default(),
            after_look: None,
            remainder: 0.0,
            charge,
            is_active: false,
            is_busy: false,
            uses: [None; 3],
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
            Task::Queuing { .. } | Task::Pausing(_) | Task::Delivering => 3,
            Task::Loading | Task::Unloading => 4,
            Task::Charging => 5,
            Task::Looking => 6,
            Task::Driving(errand) => 6 + usize::from(errand == Errand::Carry),
        }
    }

    /// Empty and loaded, with the part of the section that it is on.
    pub fn metres(&self, now: Time) -> [f64; 2] {
        let mut metres = self.metres;
        metres[usize::from(self.task == Task::Driving(Errand::Carry))] +=
            self.metres_into_section(now);
        metres
    }

    pub(super) fn is_between_nodes(&self) -> bool {
        matches!(self.task, Task::Driving(_)) || self.after_look.is_some()
    }

    /// Whether it stands at a node until it has a place on the next stretch.
    pub(super) fn queues_at_node(&self) -> bool {
        matches!(self.task, Task::Queuing { need, .. } if self.sections.last().is_some_and(|next| next.need == Some(need)))
    }

    fn seconds_into_section(&self, now: Time) -> f64 {
        let running = if self.timer.is_set() {
            self.timer.due().max(now) - now
        } else {
            Time::ZERO
        };
        let left = self.paused.unwrap_or(running) + self.after_look.unwrap_or_default();
        self.motion.seconds() - left.seconds()
    }

    pub(super) fn metres_into_section(&self, now: Time) -> f64 {
        if self.is_between_nodes() {
            self.motion.metres_after(self.seconds_into_section(now))
        } else {
            0.0
        }
    }

    /// Of one that looks for a call, or queues.
    pub(super) fn speed(&self, now: Time) -> f64 {
        match self.task {
            _ if self.is_between_nodes() => self.motion.speed_after(self.seconds_into_section(now)),
            Task::Queuing { since, .. } if since < now => 0.0,
            _ => self.motion.exit,
        }
    }

    fn note_places_in_use(&mut self, world: &mut World) {
        let traffic = &world.traffic;
        let uses = match (self.task, self.sections.last()) {
            _ if self.stops.off_shift.is_some() => [None; 3],
            (Task::Loading | Task::Unloading | Task::Charging, _) => {
                [traffic.node(self.node), None, None]
            }
            (
                Task::Driving(_),
                Some(&Section {
                    need: Some(need),
                    segment,
                    ..
                }),
            ) => {
                // Nobody can get to either end of a single lane through it, while a vehicle is in it.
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
                world.traffic.count_user(spot, false, world.now);
            }
            for spot in uses.into_iter().flatten() {
                world.traffic.count_user(spot, true, world.now);
            }
        }
    }

    /// Books the part of its section that it has driven, empty, so that the rest can be a section of its own.
    pub(super) fn cut_section(&mut self, now: Time) {
        let metres = self.metres_into_section(now);
        self.metres[0] += metres;
        self.charge -= metres;
        self.metres_before_section = metres;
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
            && world.traffic.node(vehicle.node).is_none()
        {
            world
                .crowding
                .count(vehicle.node, takes_room(task), world.now);
        }
        vehicle.task = task;
        vehicle.paused = time;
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
        if matches!(vehicle.task, Task::Queuing { .. } | Task::Pausing(_))
            && world.traffic.set_stopped((self.id, number), !may_run)
            && may_run
        {
            world
                .agenda
                .schedule(world.now, Alarm::new(Phase::RESUME, self.id.0, number));
        }
        vehicle.clock.switch(world.now, vehicle.share());
        let is_spare = matches!(
            vehicle.task,
            Task::Idle | Task::Delivering | Task::Looking | Task::Driving(Errand::Home)
        );
        let is_active = vehicle.stops.off_shift.is_none() && (vehicle.stops.is_down() || !is_spare);
        if std::mem::replace(&mut vehicle.is_active, is_active) != is_active {
            self.activity.count(self.id, is_active, world);
        }
        let is_busy = is_active && !matches!(vehicle.task, Task::Queuing { .. });
        if std::mem::replace(&mut vehicle.is_busy, is_busy) != is_busy {
            if is_busy {
                self.busy.raise(world.now)
            } else {
                self.busy.lower(world.now)
            }
        }
        vehicle.note_places_in_use(world);
        world.set_wearing(
            self.id,
            number,
            vehicle.timer.is_set() && vehicle.task != Task::Charging,
        );
        let is_held_up_homing = matches!(
            vehicle.task,
            Task::Queuing {
                errand: Errand::Home,
                ..
            }
        ) && vehicle.queues_at_node();
        let is_on_call = vehicle.task == Task::Idle || is_held_up_homing;
        if vehicle.task == Task::Looking && may_run || is_on_call && vehicle.stops.is_available() {
            self.on_call.insert(number);
            self.grant.set(world.now, &mut world.agenda);
        } else {
            self.on_call.remove(&number);
        }
    }

    pub(super) fn set_out(
        &mut self,
        number: u32,
        errand: Errand,
        goal: ElementId,
        world: &mut World,
    ) {
        let vehicle = &mut self.vehicles[number as usize];
        let roads = &world.plan.roads;
        let ways = roads.ways_to(roads.network.number(goal));
        if ways.millimetres(vehicle.node).is_none() {
            let here = world.name(roads.network.nodes[vehicle.node as usize].element);
            let message = format!(
                "`{}` has no way from `{here}` to `{}`",
                self.name_of(number, world),
                world.name(goal)
            );
            return world.halt(
                Diagnostic::error(Code::Unreachable, message)
                    .label(world.plan.element(self.id).span, ""),
            );
        }
        vehicle.sections = journey::sections(
            vehicle.node,
            &ways,
            vehicle.charge,
            errand,
            self.spec,
            world,
        );
        journey::arrange(&mut vehicle.sections, self.spec.acceleration);
        vehicle.motion.exit = 0.0;
        self.go_on(number, errand, world);
    }

    /// From a node at which it has a place.
    pub(super) fn go_on(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &self.vehicles[number as usize];
        let Some(next) = vehicle.sections.last() else {
            return self.reach_goal(number, errand, world);
        };
        let need = next
            .need
            .filter(|_| world.plan.roads.stretches.around(vehicle.node).is_none());
        if !vehicle.stops.may_go_on() {
            world.traffic.set_stopped((self.id, number), true);
            if need.is_none() {
                return self.set_task(number, Task::Pausing(errand), None, world);
            }
        }
        if self.gets_places(number, errand, need, world) {
            self.leave_node(number, errand, world);
        }
    }

    fn gets_places(
        &mut self,
        number: u32,
        errand: Errand,
        need: Option<Need>,
        world: &mut World,
    ) -> bool {
        let Some(need) = need.filter(|need| !world.traffic.enter(*need, (self.id, number))) else {
            return true;
        };
        self.set_task(
            number,
            Task::Queuing {
                errand,
                need,
                since: world.now,
            },
            None,
            world,
        );
        false
    }

    fn give_up_place(&self, number: u32, spot: Option<Spot>, world: &mut World) {
        if let Some(next) = spot.and_then(|spot| world.traffic.leave(spot, (self.id, number))) {
            announce_admission(next, world);
        }
    }

    /// It is up and on shift again. Places that came free meanwhile go to those that have waited longest.
    pub(super) fn resume(&mut self, number: u32, world: &mut World) {
        match self.vehicles[number as usize].task {
            Task::Pausing(errand) => self.go_on(number, errand, world),
            Task::Queuing { need, .. } => {
                for spot in need.far_node.into_iter().chain([need.spot]) {
                    while let Some(next) = world.traffic.admit_next(spot) {
                        announce_admission(next, world);
                    }
                }
            }
            _ => {}
        }
    }

    /// It has been given the places that it queued for. If it had to stand, it starts from rest.
    pub(super) fn admit(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let Task::Queuing { errand, .. } = vehicle.task else {
            return;
        };
        vehicle.motion.exit = vehicle.speed(world.now);
        if vehicle.queues_at_node() {
            self.leave_node(number, errand, world);
        } else {
            self.pull_in(number, errand, world);
        }
    }

    fn leave_node(&mut self, number: u32, errand: Errand, world: &mut World) {
        self.give_up_place(
            number,
            world.traffic.node(self.vehicles[number as usize].node),
            world,
        );
        self.drive(number, errand, world);
    }

    pub(super) fn drive(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let Some(section) = vehicle.sections.last() else {
            return;
        };
        vehicle.motion = Motion::new(section, vehicle.motion.exit, self.spec.acceleration);
        let runs_flat = vehicle.charge < section.metres - FLAT_MARGIN;
        let seconds = if runs_flat {
            vehicle.motion.seconds_to(vehicle.charge)
        } else {
            vehicle.motion.seconds()
        };
        let mut time = Time::from_seconds(seconds + vehicle.remainder / 1e9);
        vehicle.remainder = (vehicle.remainder + (seconds * 1e9 - time.0 as f64)).clamp(-0.5, 0.5);
        if let Some(acceleration) = self
            .spec
            .acceleration
            .filter(|_| errand == Errand::Home && !runs_flat)
        {
            let look = Time::from_seconds(
                vehicle
                    .motion
                    .seconds_to_last_stop(section.metres, acceleration),
            );
            if Time::ZERO < look && look < time {
                vehicle.after_look = Some(time - look);
                time = look;
            }
        }
        self.set_task(number, Task::Driving(errand), Some(time), world);
    }

    /// Its timer has run out while it drives.
    pub(super) fn end_drive(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        if vehicle.after_look.is_some() {
            return self.set_task(number, Task::Looking, None, world);
        }
        let Some(&Section {
            end, metres, need, ..
        }) = vehicle.sections.last()
        else {
            return;
        };
        if vehicle.charge < metres - FLAT_MARGIN {
            return self.run_flat(number, end, world);
        }
        vehicle.charge -= metres;
        vehicle.metres[usize::from(errand == Errand::Carry)] += metres;
        let has_place = need.is_some_and(|need| need.far_node.is_some());
        if self.gets_places(
            number,
            errand,
            world
                .traffic
                .node(end)
                .filter(|_| !has_place)
                .map(Need::only),
            world,
        ) {
            self.pull_in(number, errand, world);
        }
    }

    fn pull_in(&mut self, number: u32, errand: Errand, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let Some(section) = vehicle.sections.pop() else {
            return;
        };
        vehicle.node = section.end;
        vehicle.came_by = section.segment;
        vehicle.metres_before_section = 0.0;
        let is_passing_homeward = errand == Errand::Home && !vehicle.sections.is_empty();
        if world.plan.roads.stretches.around(section.end).is_none() {
            self.give_up_place(number, section.need.map(|need| need.spot), world);
        }
        if is_passing_homeward {
            self.set_task(number, Task::Looking, None, world);
        } else {
            self.go_on(number, errand, world);
        }
    }

    #[cold]
    fn run_flat(&self, number: u32, next: u32, world: &mut World) {
        let vehicle = &self.vehicles[number as usize];
        let [from, to] = [vehicle.node, next]
            .map(|node| world.name(world.plan.roads.network.nodes[node as usize].element));
        let name = self.name_of(number, world);
        let past =
            ((vehicle.metres_before_section + vehicle.charge.max(0.0)) * 100.0).round() / 100.0;
        let message = format!(
            "the battery of `{name}` runs flat {past} m past `{from}`, on the way to `{to}`"
        );
        let stop =
            Diagnostic::error(Code::Battery, message).label(world.plan.element(self.id).span, "");
        world.halt(stop.help(
            "raise `charge_below` so that the rest covers a delivery and the way to the charger, or raise `range`",
        ));
    }
}

fn announce_admission((fleet, number): Driver, world: &mut World) {
    world.agenda.schedule(
        world.now,
        Alarm::new(Phase::WORK, fleet.0, ADMITTED | number),
    );
}

/// In metres, so that rounding does not strand a vehicle that just makes it.
const FLAT_MARGIN: f64 = 1e-6;
