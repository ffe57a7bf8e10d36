//! How a vehicle with a length drives its course: hop by hop, and never faster than lets it stop at
//! the last point that it has claimed.

use diorama_ir::{Pace, SpeedProfile, Time};
use glam::DVec3;

use super::driving::announce_admission;
use super::on_call::Readiness;
use super::passes::Step;
use super::timetable::{Driver, Trip};
use super::vehicle::{Errand, Task};
use super::{Berth, Fleet};
use crate::kernel::observers::TraceEvent;
use crate::observe::snapshot::UnitPosition;
use crate::world::World;

/// The seconds for which a vehicle is held up before each look for a quicker course.
const PATIENCE: [f64; 3] = [20.0, 40.0, 120.0];

fn patience(looks: u8) -> Option<Time> {
    PATIENCE
        .get(usize::from(looks))
        .copied()
        .map(Time::from_seconds)
}

impl<'a> Fleet<'a> {
    /// A vehicle as the timetable knows it, if it has a length.
    #[inline]
    pub(super) fn driver(&self, number: u32) -> Option<Driver> {
        self.first_driver.map(|first| first.plus(number))
    }

    fn pace_on(&self, errand: Errand) -> Option<&'a Pace> {
        self.spec.pace(errand == Errand::Carry)
    }

    fn trip(&self, number: u32, errand: Errand, goal: u32) -> Option<Trip<'a>> {
        Some(Trip {
            goal,
            pace: self.pace_on(errand)?,
            pace_home: self.pace_on(Errand::Home)?,
            heading: self.vehicles[number as usize].heading,
        })
    }

    /// Books a course to a node, and sets off. On its way home, a vehicle may be driving or turning.
    pub(super) fn start_course(
        &mut self,
        number: u32,
        errand: Errand,
        goal: u32,
        world: &mut World,
    ) {
        let (Some(driver), Some(trip)) = (self.driver(number), self.trip(number, errand, goal))
        else {
            return;
        };
        let now = world.kernel.now;
        if !world.timetable.book(driver, &trip, now) {
            return self.halt_for_lack_of_way(number, Berth::Node(goal), world);
        }
        announce_cleared(world);
        if !world.timetable.course(driver).is_at_stop() {
            let here = Berth::Node(self.vehicles[number as usize].node);
            self.note_end_of_trip(number, TraceEvent::Depart, here, world);
        }
        let vehicle = &self.vehicles[number as usize];
        let is_midway = vehicle.work.remaining(now).is_some();
        match vehicle.task {
            Task::Driving(_) if is_midway => {
                self.set_task(number, Task::Driving(errand), None, world);
                self.speed_up(number, driver, errand, world);
            }
            Task::Turning { is_leftward, .. } if is_midway => {
                self.set_task(
                    number,
                    Task::Turning {
                        errand,
                        is_leftward,
                    },
                    None,
                    world,
                );
            }
            _ => self.steer(number, driver, errand, world),
        }
    }

    /// Goes on from the point at which a vehicle is.
    pub(super) fn steer(&mut self, number: u32, driver: Driver, errand: Errand, world: &mut World) {
        let now = world.kernel.now;
        let vehicle = &mut self.vehicles[number as usize];
        let course = world.timetable.course_mut(driver);
        if course.is_at_stop() {
            course.arrive(now);
            let goal = Berth::Node(vehicle.node);
            self.end_patience(number, world);
            self.note_end_of_trip(number, TraceEvent::Arrive, goal, world);
            return self.reach_goal(number, errand, world);
        }
        if !vehicle.stops.may_go_on() {
            self.end_patience(number, world);
            return self.set_task(number, Task::Pausing(errand), None, world);
        }
        let heading = course
            .hop(&world.plan.roads.guideway)
            .and_then(|hop| hop.heading);
        if heading != vehicle.heading && self.starts_turn_to(number, heading, errand, world) {
            return;
        }
        let (since, looks, time) = match self.vehicles[number as usize].task {
            Task::HeldUp { since, looks, .. } => (since, looks, None),
            _ => (now, 0, patience(0)),
        };
        self.claim_ahead(driver, errand, since, world);
        if world.timetable.course(driver).may_drive() {
            self.drive_hop(number, driver, errand, world);
        } else {
            self.set_task(
                number,
                Task::HeldUp {
                    errand,
                    since,
                    looks,
                },
                time,
                world,
            );
        }
    }

    /// Calls off the next look for a quicker course.
    fn end_patience(&mut self, number: u32, world: &mut World) {
        let work = &mut self.vehicles[number as usize].work;
        work.suspend(world.kernel.now);
        work.call_off(&mut world.allocator());
    }

    /// Claims as many points as a vehicle has use for, and as it may. It has stood from `since`.
    fn claim_ahead(&self, driver: Driver, errand: Errand, since: Time, world: &mut World) {
        let Some(pace) = self.pace_on(errand) else {
            return;
        };
        let guideway = &world.plan.roads.guideway;
        let now = world.kernel.now;
        let timetable = &mut world.timetable;
        while timetable.course(driver).wants_to_claim(pace, guideway) {
            if !timetable.claim(driver, since, now, &mut world.traffic) {
                break;
            }
        }
    }

    /// Starts on what is left of a vehicle's hop, at the speed that it has.
    fn drive_hop(&mut self, number: u32, driver: Driver, errand: Errand, world: &mut World) {
        let roads = &world.plan.roads;
        let course = world.timetable.course(driver);
        let (Some(pace), Some(hop)) = (self.pace_on(errand), course.hop(&roads.guideway)) else {
            return;
        };
        let vehicle = &mut self.vehicles[number as usize];
        let metres = (hop.metres - course.driven).max(0.0);
        let lane = roads.network.segments[hop.segment as usize].metres;
        vehicle.metres_before_section = lane - hop.metres_left - metres;
        vehicle.motion = SpeedProfile::new(
            metres,
            hop.limit.min(pace.speed),
            vehicle.motion.exit,
            course.exit_limit(pace, &roads.guideway),
            pace.acceleration,
        );
        let time = vehicle.time_to_drive(metres);
        let drives_on = matches!(vehicle.task, Task::Driving(old) if old == errand);
        if !drives_on || self.batteries.is_some() {
            return self.set_task(number, Task::Driving(errand), Some(time), world);
        }
        // Nothing else about it changes.
        vehicle.work.run_for(time, &mut world.kernel);
        if errand == Errand::Home {
            let readiness = self.readiness_on_course(number, driver, world);
            self.on_call.set(number, readiness);
        }
    }

    /// Lets a vehicle that is on a hop brake less, if it can claim more points.
    fn speed_up(&mut self, number: u32, driver: Driver, errand: Errand, world: &mut World) {
        let Some(pace) = self.pace_on(errand) else {
            return;
        };
        if pace.acceleration.is_none() || !self.vehicles[number as usize].work.is_running() {
            return;
        }
        let now = world.kernel.now;
        self.claim_ahead(driver, errand, now, world);
        let vehicle = &mut self.vehicles[number as usize];
        let course = world.timetable.course_mut(driver);
        if course.exit_limit(pace, &world.plan.roads.guideway) > vehicle.motion.exit {
            let seconds = vehicle.seconds_into_section(now);
            let metres = vehicle.motion.metres_after(seconds);
            course.driven += metres;
            vehicle.count_driven(metres, errand);
            vehicle.motion.exit = vehicle.motion.speed_at(seconds);
            self.drive_hop(number, driver, errand, world);
        }
    }

    /// Goes on when the time of a hop is over.
    pub(super) fn end_hop(
        &mut self,
        number: u32,
        driver: Driver,
        errand: Errand,
        world: &mut World,
    ) {
        let course = world.timetable.course(driver);
        let Some(hop) = course.hop(&world.plan.roads.guideway) else {
            return;
        };
        let vehicle = &mut self.vehicles[number as usize];
        let metres = (hop.metres - course.driven).max(0.0);
        if vehicle.runs_flat_within(metres) {
            return self.run_flat(number, hop.ahead, world);
        }
        vehicle.count_driven(metres, errand);
        if hop.to == hop.ahead {
            vehicle.node = hop.to;
            world.traffic.passes.count(Step {
                segment: hop.segment,
                node: hop.to,
            });
        }
        world
            .timetable
            .advance(driver, world.kernel.now, &mut world.traffic);
        announce_cleared(world);
        self.steer(number, driver, errand, world);
    }

    /// Goes on with a vehicle whose turn has come at a point that it was refused.
    pub(super) fn take_turn(&mut self, number: u32, driver: Driver, world: &mut World) {
        match self.vehicles[number as usize].task {
            Task::HeldUp { errand, .. } => self.steer(number, driver, errand, world),
            Task::Driving(errand) => self.speed_up(number, driver, errand, world),
            _ => {}
        }
    }

    /// Has a vehicle that has been held up for long look for a quicker course.
    pub(super) fn look_for_way_round(&mut self, number: u32, world: &mut World) {
        let task = self.vehicles[number as usize].task;
        let (
            Some(driver),
            Task::HeldUp {
                errand,
                since,
                looks,
            },
        ) = (self.driver(number), task)
        else {
            return;
        };
        if let Some(trip) = self.trip(number, errand, world.timetable.course(driver).goal()) {
            world.timetable.rebook(driver, &trip, world.kernel.now);
            announce_cleared(world);
        }
        let looks = looks + 1;
        self.set_task(
            number,
            Task::HeldUp {
                errand,
                since,
                looks,
            },
            patience(looks),
            world,
        );
        self.steer(number, driver, errand, world);
    }

    /// Tells the timetable what is known of when a vehicle will move again.
    pub(super) fn note_delays(&self, number: u32, driver: Driver, world: &mut World) {
        let vehicle = &self.vehicles[number as usize];
        let now = world.kernel.now;
        let course = world.timetable.course_mut(driver);
        course.set_halted(!vehicle.stops.may_go_on(), now);
        if course.is_at_stop()
            && let Some(left) = vehicle.work.remaining(now)
        {
            course.stays_until(now + left);
        }
    }

    /// On its way home, a vehicle is on call all the time, as if it stood at the node ahead.
    pub(super) fn readiness_on_course(
        &self,
        number: u32,
        driver: Driver,
        world: &World,
    ) -> Readiness {
        let vehicle = &self.vehicles[number as usize];
        let takes_calls = vehicle.stops.is_available() && !vehicle.is_run_down;
        let is_away = || self.will_go_home(number, world);
        match vehicle.task {
            Task::Idle if takes_calls && is_away() => Readiness::Leaving(vehicle.node),
            Task::Idle | Task::AwaitingCharger if vehicle.stops.may_go_on() && is_away() => {
                Readiness::InTheWay
            }
            _ if !takes_calls => Readiness::Unavailable,
            Task::Idle => Readiness::Parked(vehicle.node),
            Task::Charging if vehicle.may_leave_charger => Readiness::Parked(vehicle.node),
            task if task.errand() == Some(Errand::Home) => {
                let course = world.timetable.course(driver);
                Readiness::Parked(course.node_ahead(&world.plan.roads.guideway))
            }
            _ => Readiness::Unavailable,
        }
    }

    /// Where a vehicle with a length is, unless it stands at a node.
    pub(super) fn position_on_course(&self, number: u32, world: &World) -> Option<UnitPosition> {
        let guideway = &world.plan.roads.guideway;
        let course = world.timetable.course(self.driver(number)?);
        let vehicle = &self.vehicles[number as usize];
        if guideway.is_node(course.point()) && !vehicle.is_between_nodes() {
            return None;
        }
        let hop = course.hop(guideway)?;
        let [from, to] =
            [hop.from, hop.to].map(|point| DVec3::from(guideway.points[point as usize]));
        let forward = (to - from).normalize_or(DVec3::X);
        let metres = course.driven + vehicle.metres_into_section(world.kernel.now);
        Some(UnitPosition::OnRoad(
            (from + forward * metres).into(),
            forward.into(),
        ))
    }
}

/// Tells the vehicles whose turn has come.
fn announce_cleared(world: &mut World) {
    while let Some(vehicle) = world.timetable.cleared.pop() {
        announce_admission(vehicle, world);
    }
}
