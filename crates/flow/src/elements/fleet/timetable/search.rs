//! Finds a course through the gaps between the bookings of others.
//!
//! It is safe-interval path planning: A* over pairs of a point and a window of time, so that waiting
//! costs no states. It leans toward states that are near the goal, and expands none twice. That keeps
//! it from flooding the hall for the sake of a second, and in traffic it may miss the earliest arrival.
//!
//! It always finds a course if the goal can be reached at all. The vehicle may keep to its old course
//! for as long as need be, and that ends at its home, where it can wait until all others are at theirs.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use diorama_ir::{Guideway, Pace, ShortestPaths};

use super::course::{Course, Visit};
use super::windows::Windows;
use super::{Driver, Timetable, Trip};
use crate::plan::roads::Roads;

/// For each leg, the seconds of delay that the search accepts, rather than go back by one second of
/// driving. Where traffic is dense, the way home is seldom driven.
const GREED: [f64; 2] = [2.0, 0.5];

/// The two legs of a course. The second is searched first, once a state has got there.
const TO_HOME: usize = 0;
const TO_STOP: usize = 1;

/// A course that begins with the points that its vehicle has claimed.
pub(super) struct Found {
    pub visits: Vec<Visit>,
    /// The visit at which the trip ends, and the seconds that are booked for the stay.
    pub stop: usize,
    pub stay: f64,
}

/// A way to be at a point in one of its windows.
#[derive(Clone, Copy)]
struct State {
    visit: Visit,
    /// When the vehicle can go on from there.
    ready: f64,
    window: u32,
    leg: usize,
    parent: Option<u32>,
    origin: Origin,
    /// The seconds to the end of the leg from the last node that it has left. The ways out of a node
    /// have the same, so that the greed does not bias the choice among them.
    remoteness: f64,
}

/// How a state has come about.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// It is this visit of the old course, with its booked times.
    Kept(usize),
    Hop,
    /// Its parent is at the stop, and has stayed there.
    Stay,
}

/// The order of a state: its leg, its cost, its own time to the end of the leg, and its number. The
/// bits of numbers that are not negative sort as those do.
type Rank = Reverse<(u8, u64, u64, u32)>;

/// The room that searches work in.
#[derive(Default)]
pub(super) struct Search {
    windows: Windows,
    states: Vec<State>,
    open: BinaryHeap<Rank>,
    /// The first and the last arrival in each window of the goal that is long enough for the stay.
    arrivals: Vec<[f64; 2]>,
}

/// One leg of the course that is sought.
struct Leg<'t> {
    pace: &'t Pace,
    ways: Cow<'t, ShortestPaths>,
    /// The seconds from each node, where speed limits matter. Otherwise they go by the distance.
    seconds: Vec<f64>,
}

impl<'t> Leg<'t> {
    fn new(end: u32, pace: &'t Pace, roads: &'t Roads) -> Leg<'t> {
        let ways = roads.ways_to(end, pace);
        let seconds = if roads.guideway.least_limit < pace.speed {
            seconds_by_node(&ways, pace, roads)
        } else {
            Vec::new()
        };
        Leg {
            pace,
            ways,
            seconds,
        }
    }

    /// The seconds from a visit to the end of the leg, with no traffic, braking or turning.
    #[inline]
    fn seconds_from(&self, visit: &Visit, guideway: &Guideway) -> f64 {
        let (node, on_lane) = visit.hop.map_or((visit.point, 0.0), |hop| {
            let hop = &guideway.hops[hop as usize];
            (hop.ahead, hop.metres_left / hop.limit.min(self.pace.speed))
        });
        let Some(millimetres) = self.ways.millimetres(node) else {
            return f64::INFINITY;
        };
        let at_top_speed = || f64::from(millimetres) / (1e3 * self.pace.speed);
        on_lane
            + self
                .seconds
                .get(node as usize)
                .copied()
                .unwrap_or_else(at_top_speed)
    }
}

/// The seconds along `ways` from each node, within the speed limits.
fn seconds_by_node(ways: &ShortestPaths, pace: &Pace, roads: &Roads) -> Vec<f64> {
    let network = &roads.network;
    let mut seconds = vec![None; network.nodes.len()];
    let mut unknown = Vec::new();
    for mut node in 0..network.nodes.len() as u32 {
        while let (None, Some(number)) = (seconds[node as usize], ways.segment(node)) {
            let segment = &network.segments[number as usize];
            unknown.push((node, segment.metres / segment.speed.min(pace.speed)));
            node = segment.beyond(node);
        }
        let mut sum: f64 = seconds[node as usize].unwrap_or(0.0);
        while let Some((node, step)) = unknown.pop() {
            sum += step;
            seconds[node as usize] = Some(sum);
        }
    }
    seconds.into_iter().map(Option::unwrap_or_default).collect()
}

/// What one search is for.
struct Query<'t> {
    timetable: &'t Timetable<'t>,
    guideway: &'t Guideway,
    driver: Driver,
    course: &'t Course,
    legs: [Leg<'t>; 2],
    now: f64,
}

impl Search {
    pub fn new(points: usize) -> Search {
        Search {
            windows: Windows::new(points),
            ..Search::default()
        }
    }

    /// A course for a trip, with a stay of so many seconds at its goal.
    pub fn run(
        &mut self,
        timetable: &Timetable,
        driver: Driver,
        trip: &Trip,
        stay: f64,
        now: f64,
    ) -> Option<Found> {
        let roads = timetable.roads;
        let course = timetable.course(driver);
        let query = Query {
            timetable,
            guideway: &roads.guideway,
            driver,
            course,
            legs: [
                Leg::new(course.home, trip.pace_home, roads),
                Leg::new(trip.goal, trip.pace, roads),
            ],
            now,
        };
        self.windows.forget();
        self.states.clear();
        self.open.clear();
        self.arrivals.clear();
        for number in self.windows.of(trip.goal, driver, timetable) {
            let window = &self.windows.all[number as usize];
            if window.start + stay < window.end {
                self.arrivals.push([window.start, window.end - stay]);
            }
        }
        let claimed = claimed_visits(course, trip, now);
        self.keep(course.claimed, *claimed.last()?, None, &query);

        while let Some(Reverse((.., number))) = self.open.pop() {
            let state = self.states[number as usize];
            if state.origin == Origin::Hop && !self.close(&state, query.guideway) {
                continue;
            }
            let point = state.visit.point;
            let window_end = self.windows.all[state.window as usize].end;
            let is_at_stop = state.leg == TO_STOP && point == trip.goal;
            if point == course.home
                && window_end == f64::INFINITY
                && (is_at_stop || state.leg == TO_HOME)
            {
                return Some(self.trace_back(number, claimed, stay));
            }
            if is_at_stop && point != course.home && state.ready + stay < window_end {
                let stayed = State {
                    ready: state.ready + stay,
                    leg: TO_HOME,
                    parent: Some(number),
                    origin: Origin::Stay,
                    ..state
                };
                self.push(stayed, 0.0);
            }
            self.expand(number, &state, &query);
        }
        None
    }

    /// The earliest arrival so far of the states that are like this one.
    #[inline]
    fn earliest(
        &mut self,
        window: u32,
        leg: usize,
        visit: &Visit,
        guideway: &Guideway,
    ) -> &mut f64 {
        // Between nodes, a vehicle does not turn back.
        let is_ascending = |hop: u32| guideway.hops[hop as usize].is_ascending;
        let direction = !guideway.is_node(visit.point) && visit.hop.is_some_and(is_ascending);
        &mut self.windows.all[window as usize].earliest[leg][usize::from(direction)]
    }

    /// Says whether a state is the best of those like it, and if so lets no other follow.
    fn close(&mut self, state: &State, guideway: &Guideway) -> bool {
        let earliest = self.earliest(state.window, state.leg, &state.visit, guideway);
        let is_best = state.visit.arrival <= *earliest;
        if is_best {
            *earliest = f64::NEG_INFINITY;
        }
        is_best
    }

    /// Adds a state from which the end of its leg is so many seconds away.
    #[inline]
    fn push(&mut self, state: State, seconds: f64) {
        let unhindered = state.ready + seconds;
        let mut arrival = unhindered;
        if state.leg == TO_STOP
            && let Some([first, _]) = self.arrivals.iter().find(|[_, last]| unhindered < *last)
        {
            arrival = arrival.max(*first);
        }
        let cost = arrival + GREED[state.leg] * state.remoteness;
        let number = self.states.len() as u32;
        self.open.push(Reverse((
            state.leg as u8,
            cost.to_bits(),
            unhindered.to_bits(),
            number,
        )));
        self.states.push(state);
    }

    /// Adds the state for a visit of the old course.
    fn keep(&mut self, index: usize, visit: Visit, parent: Option<u32>, query: &Query) {
        let mut windows = self.windows.of(visit.point, query.driver, query.timetable);
        let is_own = |window: &u32| visit.arrival < self.windows.all[*window as usize].end;
        let Some(window) = windows.find(is_own) else {
            return;
        };
        let seconds = query.legs[TO_STOP].seconds_from(&visit, query.guideway);
        let state = State {
            visit,
            ready: visit.arrival.max(query.now),
            window,
            leg: TO_STOP,
            parent,
            origin: Origin::Kept(index),
            remoteness: seconds,
        };
        self.push(state, seconds);
    }

    fn expand(&mut self, number: u32, state: &State, query: &Query) {
        let guideway = query.guideway;
        let leg = &query.legs[state.leg];
        if let Origin::Kept(index) = state.origin
            && let Some(old) = query.course.visits.get(index + 1)
            && let Some(hop) = old.hop
        {
            let visit = Visit {
                departure: old.departure,
                arrival: old.arrival,
                ..state.visit.followed_by(hop, leg.pace, guideway)
            };
            self.keep(index + 1, visit, Some(number), query);
        }
        if let Some(exits) = guideway.exits.get(state.visit.point as usize) {
            let remoteness = leg.seconds_from(&state.visit, guideway);
            for &hop in exits {
                self.try_hop(number, state, hop, remoteness, query);
            }
        } else if let Some(hop) = state.visit.hop {
            self.try_hop(number, state, hop + 1, state.remoteness, query);
        }
    }

    /// Adds a state for each window of the next point that a hop can get into.
    fn try_hop(&mut self, number: u32, state: &State, hop: u32, remoteness: f64, query: &Query) {
        let guideway = query.guideway;
        let leg = &query.legs[state.leg];
        let mut visit = state.visit.followed_by(hop, leg.pace, guideway);
        let seconds = leg.seconds_from(&visit, guideway);
        if seconds == f64::INFINITY
            || !guideway.access[visit.point as usize].admits(query.course.home)
        {
            return;
        }
        let must_be_gone = self.windows.all[state.window as usize].end;
        for window in self.windows.of(visit.point, query.driver, query.timetable) {
            let free = &self.windows.all[window as usize];
            visit.departure = free.start.max(state.ready + visit.pause);
            visit.arrival = visit.departure + visit.travel;
            if visit.arrival > must_be_gone {
                break;
            }
            if visit.arrival >= free.end {
                continue;
            }
            let earliest = self.earliest(window, state.leg, &visit, guideway);
            if visit.arrival < *earliest {
                *earliest = visit.arrival;
                let next = State {
                    visit,
                    ready: visit.arrival,
                    window,
                    leg: state.leg,
                    parent: Some(number),
                    origin: Origin::Hop,
                    remoteness,
                };
                self.push(next, seconds);
            }
        }
    }

    /// The course that goes on from the claimed visits, and ends with this state.
    fn trace_back(&self, last: u32, mut visits: Vec<Visit>, stay: f64) -> Found {
        let claimed = visits.len();
        let mut after_stop = 0;
        let mut state = &self.states[last as usize];
        while let Some(parent) = state.parent {
            if state.origin == Origin::Stay {
                after_stop = visits.len() - claimed;
            } else {
                visits.push(state.visit);
            }
            state = &self.states[parent as usize];
        }
        visits[claimed..].reverse();
        Found {
            stop: visits.len() - 1 - after_stop,
            visits,
            stay,
        }
    }
}

/// The visits that a vehicle has claimed. If it is ahead of its times, they are brought forward.
fn claimed_visits(course: &Course, trip: &Trip, now: f64) -> Vec<Visit> {
    let mut visits = course.visits[course.at..=course.claimed].to_vec();
    let mut time = now;
    for (index, visit) in visits.iter_mut().enumerate() {
        if index == 0 {
            visit.heading = trip.heading;
        } else {
            time += visit.travel;
        }
        visit.arrival = visit.arrival.min(time);
    }
    visits
}
