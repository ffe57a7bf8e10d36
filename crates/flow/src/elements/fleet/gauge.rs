//! The charge of one battery between events, and its statistics. Charges are in metres.

use diorama_ir::{SpeedProfile, Time};

/// How a charge changes from one moment on.
pub(super) struct Gauge {
    since: Time,
    /// The charge at that moment.
    level: f64,
    /// What it gains in a second, apart from driving.
    pub rate: f64,
    /// The section that is being driven, and the seconds of it that were over at that moment.
    drive: Option<(SpeedProfile, f64)>,
    /// The integral of the charge up to that moment, in metre seconds.
    area: f64,
    lowest: f64,
}

impl Gauge {
    pub fn new(level: f64) -> Gauge {
        Gauge {
            since: Time::ZERO,
            level,
            rate: 0.0,
            drive: None,
            area: 0.0,
            lowest: level,
        }
    }

    fn seconds_to(&self, now: Time) -> f64 {
        (now.max(self.since) - self.since).seconds()
    }

    pub fn at(&self, now: Time) -> f64 {
        let seconds = self.seconds_to(now);
        let driven = self.drive.as_ref().map_or(0.0, |(motion, start)| {
            motion.metres_after(start + seconds) - motion.metres_after(*start)
        });
        self.level + self.rate * seconds - driven
    }

    pub fn area(&self, now: Time) -> f64 {
        let seconds = self.seconds_to(now);
        let driven = self.drive.as_ref().map_or(0.0, |(motion, start)| {
            motion.metre_seconds_after(start + seconds)
                - motion.metre_seconds_after(*start)
                - motion.metres_after(*start) * seconds
        });
        self.area + (self.level + self.rate * seconds / 2.0) * seconds - driven
    }

    pub fn lowest(&self, now: Time) -> f64 {
        self.lowest.min(self.at(now))
    }

    /// Holds the charge at what it is now, and gives what it has gained apart from driving.
    pub fn stop(&mut self, now: Time) -> f64 {
        let gained = self.rate * self.seconds_to(now);
        if now > self.since {
            self.area = self.area(now);
            self.level = self.at(now);
            self.since = now;
        }
        self.lowest = self.lowest.min(self.level);
        self.rate = 0.0;
        self.drive = None;
        gained
    }

    /// Goes on after a stop, with a vehicle that stands and has this charge.
    pub fn stand(&mut self, level: f64) {
        self.level = level;
    }

    /// Goes on after a stop, with a vehicle that is so many seconds into a section.
    pub fn drive(&mut self, motion: SpeedProfile, seconds: f64) {
        self.drive = Some((motion, seconds));
    }

    /// When it comes to this charge, which lies ahead of it. A drive counts only up to `arrival`.
    pub fn time_of(&self, level: f64, arrival: Time) -> Time {
        if self.drive.is_none() {
            let seconds = (level - self.level) / self.rate;
            return self.since + Time::from_seconds(seconds).max(Time(1));
        }
        if self.at(arrival) > level {
            return Time::NEVER;
        }
        let (mut early, mut late) = (self.since.0, arrival.0);
        while late - early > 1 {
            let middle = early.midpoint(late);
            if self.at(Time(middle)) > level {
                early = middle;
            } else {
                late = middle;
            }
        }
        Time(late)
    }

    pub fn restart(&mut self, now: Time) {
        self.area -= self.area(now);
        self.lowest = self.at(now);
    }
}
