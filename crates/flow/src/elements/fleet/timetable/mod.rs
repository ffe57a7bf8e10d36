//! The bookings by which vehicles with a length keep apart, and never wait for each other in a circle.
//!
//! Each vehicle has a *course*: the points that it will visit, through its next stop and on to its
//! home. A visit is booked in the *blocks* of its point, from when the vehicle sets off for the point
//! until it has reached the next. At no time does a block have more bookings than places.
//!
//! Only the order of the bookings binds, not their times. A vehicle claims a point once its booking
//! is among the first of each block. So it waits only for bookings that end before its own begins,
//! and those wait only for still earlier ones. Delays therefore close no circle.
//!
//! `search` finds a new course in the gaps between the bookings of others, and `retiming` keeps the
//! times near to what will happen, so that the gaps are real.

mod course;
mod retiming;
mod search;
mod windows;

use diorama_ir::{ElementId, Guideway, Heading, Pace, Time};
use foldhash::HashMap;

pub use self::course::Course;
use self::course::{Stays, Visit};
use self::retiming::Progress;
use self::search::{Found, Search};
use super::traffic::{Need, Spot, Traffic, VehicleId};
use crate::plan::roads::Roads;

/// The start of a booking that its vehicle has claimed. Nothing can be booked before it.
const CLAIMED: f64 = f64::NEG_INFINITY;
/// The seconds by which a new course must be sooner, for a vehicle that is held up to change to it.
const LEAST_GAIN: f64 = 1.0;

/// A vehicle with a length, by its number among all of those.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Driver(u32);

impl Driver {
    /// The one that has joined so many places later.
    pub fn plus(self, places: u32) -> Driver {
        Driver(self.0 + places)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

/// The seconds for which a vehicle is to have a place in a block.
#[derive(Clone, Copy)]
struct Booking {
    start: f64,
    end: f64,
    driver: Driver,
}

/// What holds only so many vehicles: a point, two points in conflict, a stretch or a zone.
struct Block {
    capacity: usize,
    /// By their starts.
    bookings: Vec<Booking>,
    /// Where its results are kept, if it has any.
    spot: Option<Spot>,
    progress: Progress,
}

impl Block {
    fn new(capacity: usize, spot: Option<Spot>) -> Block {
        Block {
            capacity,
            bookings: Vec::new(),
            spot,
            progress: Progress::default(),
        }
    }

    /// The bookings that are claimed, or may be.
    fn foremost(&self) -> &[Booking] {
        &self.bookings[..self.capacity.min(self.bookings.len())]
    }

    /// The place in line of a vehicle's booking, if it may claim that now.
    fn claimable(&self, driver: Driver) -> Option<usize> {
        let place = self.foremost().iter().position(|it| it.driver == driver)?;
        (self.bookings[place].start != CLAIMED).then_some(place)
    }
}

/// The blocks of each point, in ascending order.
struct BlockMap(Vec<Vec<u32>>);

impl BlockMap {
    fn of(&self, point: u32) -> &[u32] {
        &self.0[point as usize]
    }

    fn has(&self, point: u32, block: u32) -> bool {
        self.of(point).binary_search(&block).is_ok()
    }

    /// Those of `point` that `other` is not in.
    fn beyond(&self, point: u32, other: u32) -> impl Iterator<Item = usize> {
        let own = self.of(point).iter();
        own.filter(move |block| !self.has(other, **block))
            .map(|block| *block as usize)
    }
}

/// Where a vehicle is to stop next, and how it drives.
pub struct Trip<'p> {
    pub goal: u32,
    pub pace: &'p Pace,
    /// That from the goal to its home.
    pub pace_home: &'p Pace,
    /// Which way the vehicle faces now.
    pub heading: Option<Heading>,
}

/// The courses of all vehicles that have a length, and their bookings.
pub struct Timetable<'a> {
    roads: &'a Roads,
    /// The first are those of the points themselves.
    blocks: Vec<Block>,
    map: BlockMap,
    courses: Vec<Course>,
    stays: Stays,
    search: Search,
    /// When the times were last worked out anew, and how often they have been.
    retimed: (f64, u64),
    /// The vehicles that may now claim what they were refused, and have yet to be told.
    pub cleared: Vec<VehicleId>,
}

impl<'a> Timetable<'a> {
    pub fn new(roads: &'a Roads, traffic: &Traffic) -> Timetable<'a> {
        let guideway = &roads.guideway;
        let points = 0..guideway.points.len() as u32;
        let spot_at = |point| {
            guideway
                .is_node(point)
                .then(|| traffic.node(point))
                .flatten()
        };
        let mut blocks: Vec<_> = points
            .clone()
            .map(|point| Block::new(1, spot_at(point)))
            .collect();
        let mut map: Vec<_> = points.map(|point| vec![point]).collect();
        for pair in &guideway.conflicts {
            for point in pair {
                map[*point as usize].push(blocks.len() as u32);
            }
            blocks.push(Block::new(1, None));
        }
        let mut numbers = HashMap::default();
        for (point, spot) in limited_points(roads, traffic) {
            let block = *numbers.entry(spot).or_insert_with(|| {
                blocks.push(Block::new(traffic.capacity(spot), Some(spot)));
                blocks.len() as u32 - 1
            });
            let own = &mut map[point as usize];
            if let Err(place) = own.binary_search(&block) {
                own.insert(place, block);
            }
        }
        Timetable {
            roads,
            blocks,
            map: BlockMap(map),
            courses: Vec::new(),
            stays: Stays::new(guideway.exits.len()),
            search: Search::new(guideway.points.len()),
            retimed: (0.0, 0),
            cleared: Vec::new(),
        }
    }

    fn guideway(&self) -> &'a Guideway {
        &self.roads.guideway
    }

    /// The driver that the next vehicle to join will be.
    pub fn next_driver(&self) -> Driver {
        Driver(self.courses.len() as u32)
    }

    /// Adds a vehicle that stands at its home.
    pub fn join(&mut self, vehicle: VehicleId, home: u32, traffic: &mut Traffic) {
        let driver = self.next_driver();
        self.courses.push(Course::at_home(vehicle, home));
        self.enter_bookings(driver);
        for block in self.map.of(home) {
            self.count_use(*block as usize, true, traffic, Time::ZERO);
        }
    }

    #[inline]
    pub fn course(&self, driver: Driver) -> &Course {
        &self.courses[driver.index()]
    }

    #[inline]
    pub fn course_mut(&mut self, driver: Driver) -> &mut Course {
        &mut self.courses[driver.index()]
    }

    /// Gives a vehicle that is at a stop, or on its way home, a course to its next stop. Says whether
    /// there is one.
    pub fn book(&mut self, driver: Driver, trip: &Trip, now: Time) -> bool {
        let now = now.seconds();
        let stay = self.stays.expected(trip.goal, trip.pace);
        let course = &mut self.courses[driver.index()];
        let here = course.visits[course.claimed].point;
        if here != trip.goal
            && let Some(arrived) = course.arrived.take()
        {
            self.stays.learn(here, now - arrived);
        }
        if here == trip.goal {
            course.stop = course.claimed;
            course.stay = stay;
        } else if trip.goal == course.home {
            course.stop = course.visits.len() - 1;
        } else if let Some(found) = self.find(driver, trip, now) {
            self.adopt(driver, found);
        } else {
            return false;
        }
        true
    }

    /// Changes the course of a vehicle that is held up, if another gets it to its stop sooner.
    pub fn rebook(&mut self, driver: Driver, trip: &Trip, now: Time) {
        if let Some(found) = self.find(driver, trip, now.seconds()) {
            let course = self.course(driver);
            if found.visits[found.stop].arrival < course.visits[course.stop].arrival - LEAST_GAIN {
                self.adopt(driver, found);
            }
        }
    }

    fn find(&mut self, driver: Driver, trip: &Trip, now: f64) -> Option<Found> {
        self.retime_if_stale(now);
        let stay = self.stays.expected(trip.goal, trip.pace);
        let mut search = std::mem::take(&mut self.search);
        let found = search.run(self, driver, trip, stay, now);
        self.search = search;
        found
    }

    /// Replaces a vehicle's course, and its bookings.
    fn adopt(&mut self, driver: Driver, found: Found) {
        let course = &mut self.courses[driver.index()];
        let old = std::mem::replace(&mut course.visits, found.visits);
        let old = &old[course.at..];
        course.claimed -= course.at;
        course.at = 0;
        course.stop = found.stop;
        course.stay = found.stay;
        course.awaits = None;
        for block in old.iter().flat_map(|visit| self.map.of(visit.point)) {
            let bookings = &mut self.blocks[*block as usize].bookings;
            bookings.retain(|booking| booking.driver != driver);
        }
        self.enter_bookings(driver);
        for block in old.iter().flat_map(|visit| self.map.of(visit.point)) {
            clear_foremost(
                &self.blocks,
                *block as usize,
                &mut self.courses,
                &mut self.cleared,
            );
        }
    }

    /// Books a new course. Visits in a row that share a block have one booking there.
    fn enter_bookings(&mut self, driver: Driver) {
        let course = &self.courses[driver.index()];
        for (index, visit) in course.visits.iter().enumerate() {
            let before = index.checked_sub(1).map(|index| course.visits[index].point);
            let start = if index <= course.claimed {
                CLAIMED
            } else {
                visit.departure
            };
            for &block in self.map.of(visit.point) {
                if before.is_some_and(|point| self.map.has(point, block)) {
                    continue;
                }
                let is_outside = |later: &&Visit| !self.map.has(later.point, block);
                let outside = course.visits[index + 1..].iter().find(is_outside);
                let end = outside.map_or(f64::INFINITY, |visit| visit.arrival);
                let bookings = &mut self.blocks[block as usize].bookings;
                let place = bookings.partition_point(|other| other.start <= start);
                bookings.insert(place, Booking { start, end, driver });
            }
        }
    }

    /// Claims the next point of a vehicle's course if it is its turn there, and else has it told when
    /// to try again. It has stood waiting from `since`.
    pub fn claim(&mut self, driver: Driver, since: Time, now: Time, traffic: &mut Traffic) -> bool {
        let course = &mut self.courses[driver.index()];
        let last = course.visits[course.claimed].point;
        let next = course.visits[course.claimed + 1].point;
        let is_refused = |block: &usize| self.blocks[*block].claimable(driver).is_none();
        course.awaits = self.map.beyond(next, last).find(is_refused);
        if course.awaits.is_some() {
            return false;
        }
        course.claimed += 1;
        let vehicle = course.vehicle;
        for number in self.map.beyond(next, last) {
            let block = &mut self.blocks[number];
            if let Some(place) = block.claimable(driver) {
                block.bookings[place].start = CLAIMED;
                block.bookings[..=place].rotate_right(1);
            }
            if let Some(spot) = block.spot {
                traffic.note_claim(spot, vehicle, since, now);
                self.count_use(number, true, traffic, now);
            }
        }
        true
    }

    /// Notes that a vehicle has reached its next point, and gives up the one before.
    pub fn advance(&mut self, driver: Driver, now: Time, traffic: &mut Traffic) {
        let course = &mut self.courses[driver.index()];
        let last = course.visits[course.at].point;
        course.at += 1;
        course.driven = 0.0;
        let next = course.visits[course.at].point;
        let vehicle = course.vehicle;
        for number in self.map.beyond(last, next) {
            let block = &mut self.blocks[number];
            if let Some(place) = block.bookings.iter().position(|it| it.driver == driver) {
                block.bookings.remove(place);
            }
            if let Some(spot) = block.spot {
                traffic.leave(Need::of(spot), vehicle, now);
                self.count_use(number, false, traffic, now);
            }
            clear_foremost(&self.blocks, number, &mut self.courses, &mut self.cleared);
        }
    }

    /// Counts toward the bottleneck that a place on a stretch or in a zone is held. A higher capacity
    /// would not help at a node.
    fn count_use(&self, block: usize, begins: bool, traffic: &mut Traffic, now: Time) {
        if let Some(spot) = self.blocks[block].spot
            && block >= self.guideway().points.len()
        {
            traffic.count_user(spot, begins, now);
        }
    }

    /// The node, path or zone at which a vehicle waits for its turn, and those that are booked there
    /// before it.
    pub fn hold_up(
        &self,
        driver: Driver,
        traffic: &Traffic,
    ) -> Option<(ElementId, Vec<VehicleId>)> {
        let course = self.course(driver);
        let block = &self.blocks[course.awaits?];
        let hop = course.hop_to(course.claimed + 1, self.guideway())?;
        let network = &self.roads.network;
        let place = match (block.spot, network.nodes.get(hop.to as usize)) {
            (Some(spot), _) => traffic.element(spot),
            (None, Some(node)) => node.element,
            (None, None) => network.segments[hop.segment as usize].path,
        };
        let ahead = block.bookings.iter().take_while(|it| it.driver != driver);
        Some((
            place,
            ahead.map(|it| self.course(it.driver).vehicle).collect(),
        ))
    }
}

/// Notes the vehicles that wait for a block, and now have their turn there.
fn clear_foremost(
    blocks: &[Block],
    block: usize,
    courses: &mut [Course],
    cleared: &mut Vec<VehicleId>,
) {
    for booking in blocks[block].foremost() {
        let course = &mut courses[booking.driver.index()];
        if course.awaits == Some(block) {
            course.awaits = None;
            cleared.push(course.vehicle);
        }
    }
}

/// The points of the guideway that lie on a stretch or in a zone, each with that spot.
fn limited_points(roads: &Roads, traffic: &Traffic) -> Vec<(u32, Spot)> {
    let zones = &traffic.zones;
    let mut limited = Vec::new();
    for node in 0..roads.guideway.exits.len() as u32 {
        limited.extend(
            zones
                .spots(zones.at_node(node))
                .iter()
                .map(|spot| (node, *spot)),
        );
    }
    for (inner, segment) in roads.guideway.inner_points.iter().zip(0..) {
        for spot in zones.spots(zones.on_segment(segment)) {
            limited.extend(inner.clone().map(|point| (point, *spot)));
        }
        if let Some(stretch) = roads.stretches.of_segment(segment) {
            let ends = roads.network.segments[segment as usize].ends.into_iter();
            let inside = ends.filter(|node| roads.stretches.around(*node).is_some());
            let spot = traffic.stretch(stretch);
            limited.extend(inner.clone().chain(inside).map(|point| (point, spot)));
        }
    }
    limited
}
