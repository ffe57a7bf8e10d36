//! Milk runs: vehicles that drive a fixed round, and stop where there is something to do.
//!
//! A vehicle always plans to stop at the next node of the round. If it finds nothing to do there, it
//! plans on to the one after: as it arrives, or with an acceleration just before it would brake.

use diorama_ir::{self as ir, ElementId, Time, Value};

use super::vehicle::{Errand, Task};
use super::{Berth, Fleet, ROUND_SLOT};
use crate::kernel::event_queue::{EventKey, Phase};
use crate::kernel::observers::TraceEvent;
use crate::kernel::stats::{Durations, count};
use crate::observe::results::Fields;
use crate::plan::Plan;
use crate::world::World;

/// The square of a speed within which a vehicle counts as braking for the end of its journey.
const BRAKING_MARGIN: f64 = 1e-9;

/// The milk run of a fleet.
pub(super) struct Rounds {
    /// The nodes in order, with the home at both ends.
    nodes: Vec<u32>,
    every: Option<Time>,
    /// The first time of the timetable for which no round has begun.
    next_departure: Time,
    /// That of each vehicle.
    progress: Vec<Progress>,
    /// The event of a departure.
    event: EventKey,
    times: Durations,
    left_behind: u64,
    /// The most loads that were aboard, summed over the rounds.
    peak_loads: u64,
}

/// How far a vehicle is with its round.
#[derive(Clone, Default)]
struct Progress {
    /// The place among the nodes of the one that it serves, or heads for.
    place: usize,
    /// Whether it has made up its mind to come to rest there.
    will_stop: bool,
    /// Whether it has set a load down there.
    has_set_down: bool,
    /// When its round began, and once that is over, when it ended.
    since: Time,
    peak_loads: usize,
}

impl Rounds {
    pub fn of(id: ElementId, fleet: &ir::Fleet, plan: &Plan) -> Option<Rounds> {
        let round = fleet.round.as_ref()?;
        let nodes = round.nodes.iter().chain(round.nodes.first());
        Some(Rounds {
            nodes: nodes.map(|node| plan.roads.network.number(*node)).collect(),
            every: round.every,
            next_departure: Time::ZERO,
            progress: vec![Progress::default(); fleet.homes.len()],
            event: EventKey::new(Phase::GRANT, id.0, ROUND_SLOT),
            times: Durations::default(),
            left_behind: 0,
            peak_loads: 0,
        })
    }

    pub fn restart_results(&mut self) {
        self.times.restart();
        self.left_behind = 0;
        self.peak_loads = 0;
    }

    pub fn results(&self) -> Fields {
        let times = self.times.results();
        let of_times = |name| (name, times.field(name).cloned().unwrap_or(Value::Missing));
        vec![
            ("rounds", count(self.times.count())),
            ("round_time", Value::record(["mean", "max"].map(of_times))),
            ("left_behind", count(self.left_behind)),
        ]
    }

    /// The share of its capacity that the fleet has used, if it was `busy` for this share of the
    /// time. With a timetable, it is the limit once its vehicles are full, however long they stand.
    pub fn saturation(&self, busy: f64, capacity: u32) -> f64 {
        let places = self.times.count() as f64 * f64::from(capacity);
        match self.every {
            _ if places == 0.0 => busy,
            Some(_) => self.peak_loads as f64 / places,
            None => busy * self.peak_loads as f64 / places,
        }
    }

    /// The node that a vehicle serves or heads for, and whether that is the end of its round.
    fn node_of(&self, number: u32) -> (u32, bool) {
        let place = self.progress[number as usize].place;
        (self.nodes[place], place + 1 == self.nodes.len())
    }
}

impl Fleet<'_> {
    pub(super) fn is_on_round(&self, errand: Errand) -> bool {
        self.rounds.is_some() && matches!(errand, Errand::Fetch | Errand::Carry)
    }

    /// Whether a vehicle that is at home will set out with no further call.
    pub(super) fn will_begin_round(&self, number: u32) -> bool {
        let has_loads = self.vehicles[number as usize].aboard > 0;
        let rounds = self.rounds.as_ref();
        rounds.is_some_and(|rounds| rounds.every.is_some() || has_loads)
    }

    /// Whether it has a round, but no load aboard and none that has called. Its driving then takes
    /// nothing further.
    pub(super) fn goes_round_in_vain(&self, world: &World) -> bool {
        self.rounds.is_some() && self.open_jobs(world).next().is_none()
    }

    /// Sends one vehicle on a round if one is due, and says whether it has.
    pub(super) fn begin_round(&mut self, world: &mut World) -> bool {
        let Some(rounds) = &mut self.rounds else {
            return false;
        };
        let now = world.kernel.now;
        let is_due_for_all = match rounds.every {
            Some(_) if now < rounds.next_departure => return false,
            Some(_) => true,
            None => !world.board.of(self.id).open.is_empty(),
        };
        let ready = self.vehicles.iter().enumerate().filter(|(_, vehicle)| {
            (vehicle.task == Task::Idle && !vehicle.is_run_down || vehicle.may_leave_charger)
                && vehicle.node == rounds.nodes[0]
                && vehicle.stops.is_available()
                && (is_due_for_all || vehicle.aboard > 0)
        });
        let numbers = ready.map(|(number, _)| number);
        let Some(number) = numbers.min_by_key(|number| rounds.progress[*number].since) else {
            return false;
        };
        rounds.progress[number] = Progress {
            since: now,
            ..Progress::default()
        };
        if let Some(every) = rounds.every {
            rounds.next_departure = now - Time(now.0 % every.0) + every;
            let events = &mut world.kernel.events;
            events.schedule(rounds.next_departure, rounds.event);
        }
        if self.vehicles[number].may_leave_charger {
            self.leave_charger(number as u32, world);
        }
        self.load_on_round(number as u32, world);
        true
    }

    fn has_room(&self, number: u32) -> bool {
        self.vehicles[number as usize].jobs.len() < self.spec.capacity as usize
    }

    /// The place among a vehicle's loads of the first that is for a node.
    fn load_for(&self, number: u32, node: u32) -> Option<usize> {
        let mut jobs = self.vehicles[number as usize].jobs.iter();
        jobs.position(|job| job.to.node() == node)
    }

    fn has_work_at(&self, number: u32, node: u32, world: &World) -> bool {
        let has_calls = world.board.of(self.id).at_node(node).len() > 0;
        has_calls && self.has_room(number) || self.load_for(number, node).is_some()
    }

    /// Goes on with a vehicle that has come to a node of its round.
    pub(super) fn reach_on_round(&mut self, number: u32, world: &mut World) {
        let Some((node, is_end)) = self.rounds.as_ref().map(|it| it.node_of(number)) else {
            return;
        };
        if is_end || self.has_work_at(number, node, world) {
            self.note_end_of_trip(number, TraceEvent::Arrive, Berth::Node(node), world);
            self.unload_on_round(number, world);
        } else {
            self.drive_on_round(number, world);
        }
    }

    /// Sets down the next load for the node. After the last, the vehicle loads, or ends its round.
    pub(super) fn unload_on_round(&mut self, number: u32, world: &mut World) {
        let next = self.load_for(number, self.vehicles[number as usize].node);
        let Some(rounds) = &mut self.rounds else {
            return;
        };
        let (_, is_end) = rounds.node_of(number);
        let vehicle = &mut self.vehicles[number as usize];
        let progress = &mut rounds.progress[number as usize];
        if let Some(job) = next.and_then(|place| vehicle.jobs.remove(place)) {
            vehicle.jobs.push_front(job);
            progress.has_set_down = true;
            return self.start_unloading(number, world);
        }
        vehicle.trips += u64::from(std::mem::take(&mut progress.has_set_down));
        if !is_end {
            return self.load_on_round(number, world);
        }
        let began = std::mem::replace(&mut progress.since, world.kernel.now);
        rounds.times.record(world.kernel.now - began);
        rounds.peak_loads += progress.peak_loads as u64;
        self.end_job(number, world);
    }

    /// Picks up the next load that has called at the node, or else drives on.
    pub(super) fn load_on_round(&mut self, number: u32, world: &mut World) {
        let node = self.vehicles[number as usize].node;
        let next = world.board.of(self.id).at_node(node).next().cloned();
        match next.filter(|_| self.has_room(number)) {
            Some(rank) => {
                self.take_on(number, &rank, world);
                self.start_loading(number, world);
            }
            None => self.drive_on_round(number, world),
        }
    }

    /// Has a vehicle be done with its node, and gives the next.
    fn advance_on_round(&mut self, number: u32, world: &World) -> Option<u32> {
        let rounds = self.rounds.as_mut()?;
        let (node, _) = rounds.node_of(number);
        rounds.left_behind += world.board.of(self.id).at_node(node).len() as u64;
        let aboard = self.vehicles[number as usize].aboard;
        let progress = &mut rounds.progress[number as usize];
        progress.peak_loads = progress.peak_loads.max(aboard);
        progress.place += 1;
        progress.will_stop = false;
        Some(rounds.node_of(number).0)
    }

    fn drive_on_round(&mut self, number: u32, world: &mut World) {
        let errand = match self.vehicles[number as usize].aboard {
            0 => Errand::Fetch,
            _ => Errand::Carry,
        };
        if let Some(next) = self.advance_on_round(number, world) {
            self.start_trip(number, errand, Berth::Node(next), world);
        }
    }

    /// How long a vehicle drives of a section that takes this `time`. If it would begin to brake for
    /// its next node there, it is up to that moment.
    pub(super) fn time_to_look_ahead(&mut self, number: u32, time: Time) -> Time {
        let (Some(rounds), Some(acceleration)) = (&self.rounds, self.acceleration) else {
            return time;
        };
        let vehicle = &mut self.vehicles[number as usize];
        let later = vehicle.journey.sections.iter().rev().skip(1);
        let metres_after: f64 = later.map(|section| section.metres).sum();
        let exit = vehicle.motion.exit;
        let is_braking = exit * exit + BRAKING_MARGIN >= 2.0 * acceleration * metres_after;
        let (_, is_end) = rounds.node_of(number);
        if is_end || rounds.progress[number as usize].will_stop || !is_braking {
            return time;
        }
        let look = Time::from_seconds(vehicle.motion.seconds_to_braking()).min(time);
        vehicle.after_look = Some(time - look);
        look
    }

    /// Has a vehicle brake for its next node, or plan on to the one after.
    pub(super) fn look_ahead(&mut self, number: u32, errand: Errand, world: &mut World) {
        let pace = self.spec.pace(errand == Errand::Carry);
        let (Some(rounds), Some(pace)) = (&self.rounds, pace) else {
            return;
        };
        let place = rounds.progress[number as usize].place;
        let node = rounds.nodes[place];
        let ways = world.plan.roads.ways_to(rounds.nodes[place + 1], pace);
        let last = self.vehicles[number as usize].journey.sections.first();
        let turns_back = last.is_some_and(|last| ways.segment(node) == Some(last.segment));
        if turns_back || self.has_work_at(number, node, world) {
            if let Some(rounds) = &mut self.rounds {
                rounds.progress[number as usize].will_stop = true;
            }
            let left = self.vehicles[number as usize].after_look.take();
            return self.set_task(number, Task::Driving(errand), left, world);
        }
        self.advance_on_round(number, world);
        let now = world.kernel.now;
        let vehicle = &mut self.vehicles[number as usize];
        let speed = vehicle.speed(now);
        let driven = vehicle.metres_into_section(now);
        vehicle.cut_section(now);
        let journey = &mut vehicle.journey;
        if let Some(section) = journey.sections.last_mut() {
            section.metres = (section.metres - driven).max(0.0);
        }
        journey.sections.reverse();
        let planned: f64 = journey.sections.iter().map(|section| section.metres).sum();
        journey.extend(node, &ways, vehicle.charge - planned, errand, pace, world);
        journey.arrange(pace.acceleration);
        vehicle.motion.exit = speed;
        self.drive(number, errand, world);
    }
}
