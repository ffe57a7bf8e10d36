//! How long a vehicle takes: speed profiles, and whole trips with no traffic.

use std::sync::Arc;

use serde::Serialize;

use crate::{Drive, Fault, Heading, Network, ShortestPaths, Value, WayCache, type_mismatch};

/// How a vehicle drives on the paths.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Pace {
    /// The top speed, which is finite and above 0.
    pub speed: f64,
    /// The acceleration, which is finite and above 0. With none, a change of speed takes no time.
    pub acceleration: Option<f64>,
    /// The radians a second at which it turns on the spot, which are finite and above 0. With none,
    /// it takes bends at speed.
    pub turn_rate: Option<f64>,
    pub routing: Routing,
}

/// Which way a vehicle takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Routing {
    Shortest,
    /// The quickest within the speed limits.
    Fastest,
}

impl Pace {
    /// The [`WayCache::top_speed`] of its ways.
    #[inline]
    pub fn routing_speed(&self) -> Option<f64> {
        (self.routing == Routing::Fastest).then_some(self.speed)
    }

    /// The seconds for which it turns on the spot between these headings, if it does.
    #[inline]
    pub fn turning(&self, from: Option<Heading>, to: Option<Heading>) -> Option<f64> {
        let rate = self.turn_rate?;
        Some(from?.bend_to(to?)?.abs() / rate)
    }

    /// The same for a vehicle that faces `heading`, and leaves a node by a segment. It then faces
    /// along that. A vehicle with no `turn_rate` keeps no heading.
    #[inline]
    pub fn turn_onto(
        &self,
        heading: &mut Option<Heading>,
        node: u32,
        segment: u32,
        network: &Network,
    ) -> Option<f64> {
        self.turn_rate?;
        let next = network.heading(node, segment)?;
        self.turning(heading.replace(next), Some(next))
    }

    /// The seconds from rest at a node to rest at the goal of `ways`, if there is a way. It starts
    /// facing its first move.
    pub fn seconds_from(
        &self,
        mut node: u32,
        ways: &ShortestPaths,
        network: &Network,
    ) -> Option<f64> {
        ways.millimetres(node)?;
        // The metres, the speed limit, and the fastest that each segment may be left.
        let mut legs: Vec<(f64, f64, f64)> = Vec::new();
        let mut heading = None;
        let mut seconds = 0.0;
        for (number, segment) in network.follow(ways, node) {
            if let Some(turning) = self.turn_onto(&mut heading, node, number, network)
                && let Some((.., exit_limit)) = legs.last_mut()
            {
                seconds += turning;
                *exit_limit = 0.0;
            }
            let limit = segment.speed.min(self.speed);
            legs.push((segment.metres, limit, limit));
            node = segment.beyond(node);
        }
        let mut entry_limit = 0.0_f64;
        for (metres, limit, exit_limit) in legs.iter_mut().rev() {
            *exit_limit = entry_limit.min(*exit_limit);
            entry_limit = speed_reached(*exit_limit, self.acceleration, *metres).min(*limit);
        }
        let mut speed = 0.0;
        for (metres, limit, exit_limit) in legs {
            let profile = SpeedProfile::new(metres, limit, speed, exit_limit, self.acceleration);
            speed = profile.exit;
            seconds += profile.seconds();
        }
        Some(seconds)
    }
}

/// What `trip_time` knows of one fleet.
#[derive(Debug, Serialize)]
pub struct TripTimer {
    name: String,
    drive: Drive,
    #[serde(skip)]
    network: Arc<Network>,
    /// There are none for a crane.
    #[serde(skip)]
    ways: Option<WayCache>,
}

impl TripTimer {
    pub fn new(name: String, drive: Drive, network: Arc<Network>) -> TripTimer {
        let ways = match &drive {
            Drive::Paths { empty, .. } => Some(WayCache::new(&network, empty.routing_speed())),
            Drive::Crane(_) => None,
        };
        TripTimer {
            name,
            drive,
            network,
            ways,
        }
    }

    /// The time from rest to rest with no load, between two nodes or points of the world.
    pub fn apply(&self, ends: &[Value]) -> Result<Value, Fault> {
        if let Some(absent) = ends.iter().find(|end| end.is_absent()) {
            return Ok(absent.clone());
        }
        let seconds = match (&self.drive, &self.ways, ends) {
            (Drive::Crane(crane), _, [start, goal]) => {
                let travel = crane.empty.travel(self.point(start)?, self.point(goal)?);
                travel.seconds()
            }
            (Drive::Paths { empty, .. }, Some(ways), [start, goal]) => {
                let ways = ways.to(self.node(goal)?, &self.network);
                let seconds = empty.seconds_from(self.node(start)?, &ways, &self.network);
                seconds.ok_or_else(|| format!("`{}` has no way for this trip", self.name))?
            }
            _ => return Err(type_mismatch()),
        };
        Ok(Value::Number(seconds))
    }

    /// About how many steps [`TripTimer::apply`] takes for these ends.
    pub fn cost(&self, ends: &[Value]) -> usize {
        let size = self.network.nodes.len();
        match (&self.ways, ends.last().map(|goal| self.node(goal))) {
            (Some(ways), Some(Ok(goal))) if !ways.has(goal) => size,
            (Some(_), _) => size.isqrt(),
            (None, _) => 0,
        }
    }

    fn node(&self, end: &Value) -> Result<u32, Fault> {
        let element = match end {
            Value::Vector(point) => self.network.nearest(point),
            _ => end.element(),
        };
        let element = element.ok_or_else(type_mismatch)?;
        let number = self.network.number(element);
        match self.network.nodes.get(number as usize) {
            Some(node) if node.element == element => Ok(number),
            _ => Err(type_mismatch()),
        }
    }

    fn point(&self, end: &Value) -> Result<[f64; 3], Fault> {
        match end {
            Value::Vector(point) => Ok(**point),
            _ => Ok(self.network.nodes[self.node(end)? as usize].at),
        }
    }
}

/// The speed after speeding up over a distance.
#[inline]
pub fn speed_reached(speed: f64, acceleration: Option<f64>, metres: f64) -> f64 {
    acceleration.map_or(f64::INFINITY, |acceleration| {
        (speed * speed + 2.0 * acceleration * metres).sqrt()
    })
}

/// The trapezoidal speed profile of one stretch of road, or one axis: speeding up, cruising and braking.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpeedProfile {
    entry: f64,
    top: f64,
    pub exit: f64,
    /// The seconds of each of the three.
    phases: [f64; 3],
}

impl SpeedProfile {
    /// The quickest over these metres within a speed `limit`. It starts at `entry`, and ends no
    /// faster than `exit_limit`.
    #[inline]
    pub fn new(
        metres: f64,
        limit: f64,
        entry: f64,
        exit_limit: f64,
        acceleration: Option<f64>,
    ) -> SpeedProfile {
        let exit = exit_limit.min(speed_reached(entry, acceleration, metres));
        let Some(acceleration) = acceleration else {
            return SpeedProfile {
                entry,
                top: limit,
                exit,
                phases: [0.0, metres / limit, 0.0],
            };
        };
        let peak = (acceleration * metres + (entry * entry + exit * exit) / 2.0).sqrt();
        let top = peak.min(limit).max(entry).max(exit);
        let rising = (top - entry) / acceleration;
        let falling = (top - exit) / acceleration;
        let level = metres - rising * (entry + top) / 2.0 - falling * (top + exit) / 2.0;
        SpeedProfile {
            entry,
            top,
            exit,
            phases: [rising, if level > 0.0 { level / top } else { 0.0 }, falling],
        }
    }

    #[inline]
    pub fn seconds(&self) -> f64 {
        self.phases.iter().sum()
    }

    /// The time after which it brakes.
    pub fn seconds_to_braking(&self) -> f64 {
        self.phases[0] + self.phases[1]
    }

    pub fn metres_after(&self, mut seconds: f64) -> f64 {
        let speeds = [
            (self.entry, self.top),
            (self.top, self.top),
            (self.top, self.exit),
        ];
        let phases = self
            .phases
            .into_iter()
            .zip(speeds)
            .filter(|(length, _)| *length > 0.0);
        let travel = phases.map(|(length, (from, to))| {
            let spent = seconds.clamp(0.0, length);
            seconds -= spent;
            spent * (from + (to - from) * spent / length / 2.0)
        });
        travel.sum()
    }

    /// The integral of [`SpeedProfile::metres_after`] up to this time.
    pub fn metre_seconds_after(&self, seconds: f64) -> f64 {
        let mut start = 0.0;
        let mut area = 0.0;
        // Simpson's rule is exact within a phase.
        for length in self.phases.into_iter().chain([f64::INFINITY]) {
            let spent = (seconds - start).min(length).max(0.0);
            let [early, middle, late] =
                [0.0, 0.5, 1.0].map(|share| self.metres_after(start + share * spent));
            area += spent * (early + 4.0 * middle + late) / 6.0;
            start += spent;
        }
        area
    }

    /// The speed at a time before it brakes.
    pub fn speed_after(&self, seconds: f64) -> f64 {
        let rising = self.phases[0];
        if seconds < rising {
            self.entry + (self.top - self.entry) * seconds.max(0.0) / rising
        } else {
            self.top
        }
    }

    /// The speed at any time.
    pub fn speed_at(&self, seconds: f64) -> f64 {
        let [rising, level, falling] = self.phases;
        let braked = seconds - rising - level;
        if braked > 0.0 && falling > 0.0 {
            self.top - (self.top - self.exit) * (braked / falling).min(1.0)
        } else {
            self.speed_after(seconds)
        }
    }

    /// The last moment at which it could brake to a stop within these metres. It is negative if
    /// there is none.
    pub fn seconds_to_last_stop(&self, metres: f64, acceleration: f64) -> f64 {
        let rising_metres = self.phases[0] * (self.entry + self.top) / 2.0;
        let cruising_metres = metres - rising_metres - self.top * self.top / (2.0 * acceleration);
        if cruising_metres >= 0.0 {
            return self.phases[0] + cruising_metres / self.top;
        }
        let peak = (acceleration * metres + self.entry * self.entry / 2.0).sqrt();
        (peak - self.entry) / acceleration
    }

    /// The time that it takes to get so far, by bisection.
    pub fn seconds_to(&self, metres: f64) -> f64 {
        let halve = |(early, late): (f64, f64), _| {
            let middle = early.midpoint(late);
            if self.metres_after(middle) < metres {
                (middle, late)
            } else {
                (early, middle)
            }
        };
        (0..64).fold((0.0, self.seconds()), halve).1
    }
}
