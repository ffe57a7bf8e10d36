//! The points that a vehicle is to visit, how far it has got, and how long it is likely to take.

use diorama_ir::{Guideway, Heading, Hop, Pace, Time, speed_reached};

use crate::elements::fleet::traffic::VehicleId;

/// The least and the most seconds that the timetable gives to anything. Between them, each hop ends
/// later than it begins, however times are rounded.
const LEAST_SECONDS: f64 = 1e-3;
const MOST_SECONDS: f64 = 1e6;
/// The seconds that a bend is taken to cost at speed, so that of equal ways the straighter wins.
const BEND_SECONDS: f64 = 0.01;
/// A vehicle that is late is expected to stand for so many times as long again.
const LATENESS_FACTOR: f64 = 3.0;
/// The least seconds for which a vehicle that is down or off shift is expected to stay so.
const LEAST_HALT: f64 = 60.0;

/// A point of a course, and the hop that leads there. Its times are the timetable's, in seconds.
#[derive(Clone, Copy)]
pub struct Visit {
    pub point: u32,
    /// There is none to the home at which a vehicle starts.
    pub hop: Option<u32>,
    /// Which way the vehicle faces when it is there.
    pub heading: Option<Heading>,
    /// Whether it has to stop before the hop, to turn or to go back.
    pub starts_at_rest: bool,
    /// The time that this costs.
    pub pause: f64,
    pub travel: f64,
    /// When the hop begins, and when it ends.
    pub departure: f64,
    pub arrival: f64,
}

impl Visit {
    /// The visit that follows it by a hop, with no departure or arrival yet.
    #[inline]
    pub fn followed_by(&self, number: u32, pace: &Pace, guideway: &Guideway) -> Visit {
        let hop = &guideway.hops[number as usize];
        let speed = hop.limit.min(pace.speed);
        let turning = pace.turning(self.heading, hop.heading);
        let goes_back = self
            .hop
            .is_some_and(|last| guideway.hops[last as usize].from == hop.to);
        let starts_at_rest = turning.is_some() || goes_back;
        let pause = match (starts_at_rest, self.heading == hop.heading) {
            (true, _) => turning.unwrap_or(BEND_SECONDS) + cost_of_stop(speed, pace),
            (false, false) => BEND_SECONDS,
            (false, true) => 0.0,
        };
        Visit {
            point: hop.to,
            hop: Some(number),
            heading: hop.heading.or(self.heading),
            starts_at_rest,
            pause: pause.min(MOST_SECONDS),
            travel: (hop.metres / speed).clamp(LEAST_SECONDS, MOST_SECONDS),
            departure: 0.0,
            arrival: 0.0,
        }
    }
}

/// The seconds that are lost in braking from a speed and getting back to it.
fn cost_of_stop(speed: f64, pace: &Pace) -> f64 {
    pace.acceleration
        .map_or(0.0, |acceleration| speed / acceleration)
}

/// The way of one vehicle through its next stop to its home.
pub struct Course {
    pub(super) vehicle: VehicleId,
    pub(super) home: u32,
    pub(super) visits: Vec<Visit>,
    /// The visit at which it stands, or last was.
    pub(super) at: usize,
    /// The last visit that it has claimed. It can always stop there.
    pub(super) claimed: usize,
    /// The visit at which its trip ends. It claims none beyond.
    pub(super) stop: usize,
    /// The seconds that it is expected to stay there.
    pub(super) stay: f64,
    /// When it came to the stop at which it stands.
    pub(super) arrived: Option<f64>,
    /// When it is expected to leave that.
    due: f64,
    /// Since when it has been down or off shift.
    halted: Option<f64>,
    /// The block for which it has been refused a claim, until its turn comes.
    pub(super) awaits: Option<usize>,
    /// The metres of its hop that lie before its present speed profile.
    pub driven: f64,
}

impl Course {
    pub(super) fn at_home(vehicle: VehicleId, home: u32) -> Course {
        let visit = Visit {
            point: home,
            hop: None,
            heading: None,
            starts_at_rest: true,
            pause: 0.0,
            travel: 0.0,
            departure: 0.0,
            arrival: 0.0,
        };
        Course {
            vehicle,
            home,
            visits: vec![visit],
            at: 0,
            claimed: 0,
            stop: 0,
            stay: 0.0,
            arrived: None,
            due: 0.0,
            halted: None,
            awaits: None,
            driven: 0.0,
        }
    }

    /// The point at which it stands, or last was.
    pub fn point(&self) -> u32 {
        self.visits[self.at].point
    }

    /// The node at which its trip ends.
    pub fn goal(&self) -> u32 {
        self.visits[self.stop].point
    }

    pub fn is_at_stop(&self) -> bool {
        self.at == self.stop
    }

    /// Whether it has claimed the next point.
    pub fn may_drive(&self) -> bool {
        self.claimed > self.at
    }

    pub(super) fn hop_to<'g>(&self, visit: usize, guideway: &'g Guideway) -> Option<&'g Hop> {
        Some(&guideway.hops[self.visits.get(visit)?.hop? as usize])
    }

    /// The hop that it drives, or is to drive next.
    pub fn hop<'g>(&self, guideway: &'g Guideway) -> Option<&'g Hop> {
        self.hop_to(self.at + 1, guideway)
    }

    /// The first node at which it can leave its course.
    pub fn node_ahead(&self, guideway: &Guideway) -> u32 {
        self.hop_to(self.claimed, guideway)
            .map_or(self.home, |hop| hop.ahead)
    }

    /// The claimed hops after that which it drives or is to drive next.
    fn hops_beyond<'g>(&self, guideway: &'g Guideway) -> impl DoubleEndedIterator<Item = &'g Hop> {
        (self.at + 2..self.claimed + 1).filter_map(|visit| self.hop_to(visit, guideway))
    }

    /// Whether it needs another point: to get going, or so as not to brake before its hop ends.
    pub fn wants_to_claim(&self, pace: &Pace, guideway: &Guideway) -> bool {
        if self.claimed == self.at || self.claimed >= self.stop {
            return self.claimed < self.stop;
        }
        let braking = pace.speed * cost_of_stop(pace.speed, pace) / 2.0;
        let clear: f64 = self.hops_beyond(guideway).map(|hop| hop.metres).sum();
        clear < braking && !self.visits[self.claimed + 1].starts_at_rest
    }

    /// The fastest that it may end its hop, and still keep the speed limits and stop at the last
    /// point that it has claimed.
    pub fn exit_limit(&self, pace: &Pace, guideway: &Guideway) -> f64 {
        let mut speed = 0.0;
        for hop in self.hops_beyond(guideway).rev() {
            speed = speed_reached(speed, pace.acceleration, hop.metres).min(hop.limit);
        }
        let own_limit = self.hop(guideway).map_or(0.0, |hop| hop.limit);
        speed.min(own_limit).min(pace.speed)
    }

    /// Notes that it has come to its stop.
    pub fn arrive(&mut self, now: Time) {
        // The time that it spends at home says nothing about a stop there.
        if self.point() != self.home {
            self.arrived.get_or_insert(now.seconds());
        }
        self.due = now.seconds() + self.stay;
    }

    /// Notes that it cannot leave its stop before this time.
    pub fn stays_until(&mut self, time: Time) {
        self.due = self.due.max(time.seconds());
    }

    /// Notes whether it is down or off shift.
    pub fn set_halted(&mut self, is_halted: bool, now: Time) {
        self.halted = is_halted.then(|| self.halted.unwrap_or(now.seconds()));
    }

    /// When it is likely to start on its hop, if nothing is in its way.
    pub(super) fn likely_departure(&self, now: f64) -> f64 {
        let mut seconds = 0.0;
        if self.is_at_stop() {
            let pause = self.visits.get(self.at + 1).map_or(0.0, |next| next.pause);
            seconds = pause + (self.due - now).max(LATENESS_FACTOR * (now - self.due));
        }
        if let Some(since) = self.halted {
            seconds = seconds.max(LATENESS_FACTOR * (now - since)).max(LEAST_HALT);
        }
        now + seconds.min(MOST_SECONDS)
    }
}

/// How long vehicles have lately stayed at their stops, by exponential smoothing.
pub(super) struct Stays {
    by_node: Vec<Option<f64>>,
    /// That of all nodes, for one that has had no stop yet.
    usual: f64,
}

impl Stays {
    /// The weight of the latest stay.
    const WEIGHT: f64 = 0.25;
    /// The seconds beyond twice the expected that a stay counts for at most, so that a repair or a
    /// night does not linger in the estimate.
    const SURPRISE: f64 = 60.0;

    pub fn new(nodes: usize) -> Stays {
        Stays {
            by_node: vec![None; nodes],
            usual: 0.0,
        }
    }

    /// The seconds that a stop at a node is likely to cost.
    pub fn expected(&self, node: u32, pace: &Pace) -> f64 {
        let stay = self.by_node[node as usize].unwrap_or(self.usual);
        (stay + cost_of_stop(pace.speed, pace)).min(MOST_SECONDS)
    }

    pub fn learn(&mut self, node: u32, seconds: f64) {
        let bounded = |old: f64| seconds.min(2.0 * old + Stays::SURPRISE);
        let smoothed = |old: f64| old + Stays::WEIGHT * (bounded(old) - old);
        let own = &mut self.by_node[node as usize];
        *own = Some(own.map_or(bounded(self.usual), smoothed));
        self.usual = smoothed(self.usual);
    }
}
