//! A belt's own clock, and positions as straight lines in time.
//!
//! Events fall on whole ticks, but positions do not: what is within half a tick of a mark has
//! reached it, and keeps its exact place. So rounding never adds up.

use diorama_ir::{Length, Time};

/// A length in units so fine that everyday speeds, per second, minute or hour, are a whole number
/// of them a tick.
pub type FineLength = i128;

/// The units of a [`FineLength`] in a nanometre. It is a multiple of 3,600, and of 7, 11 and 13.
const PER_NANOMETRE: FineLength = 3_603_600_000_000;
/// A position further than any belt runs in a hundred years.
pub const FAR: FineLength = 1 << 120;

pub fn fine_length(length: Length) -> FineLength {
    FineLength::from(length.0) * PER_NANOMETRE
}

/// A speed, as the length that it covers in a tick.
pub fn fine_rate(metres_per_second: f64) -> FineLength {
    (metres_per_second * PER_NANOMETRE as f64).round() as FineLength
}

/// A position that is a straight line in time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub position: FineLength,
    /// How far it moves in a tick.
    pub rate: FineLength,
    /// How near counts as there.
    pub slack: FineLength,
}

impl Line {
    pub fn still(position: FineLength) -> Line {
        Line {
            position,
            rate: 0,
            slack: 0,
        }
    }

    pub fn shifted(self, by: FineLength) -> Line {
        Line {
            position: self.position + by,
            ..self
        }
    }

    pub fn later(self, time: Time) -> Line {
        self.shifted(self.rate * FineLength::from(time.0))
    }

    /// The time until it has reached the mark.
    pub fn time_to(self, mark: FineLength) -> Time {
        match mark - self.position - self.slack {
            ..=0 => Time::ZERO,
            _ if self.rate == 0 => Time::NEVER,
            ahead => Time(
                (ahead as u128)
                    .div_ceil(self.rate as u128)
                    .min(Time::NEVER.0.into()) as u64,
            ),
        }
    }

    /// The time until it is beyond the mark, and not merely standing on it.
    pub fn time_past(self, mark: FineLength) -> Time {
        if self.rate == 0 && self.position - self.slack <= mark {
            Time::NEVER
        } else {
            self.time_to(mark)
        }
    }

    /// The time until it has caught up with a slower line.
    pub fn time_to_meet(self, other: Line) -> Time {
        let rate = (self.rate - other.rate).max(0);
        Line {
            position: self.position,
            rate,
            slack: rate / 2,
        }
        .time_to(other.position)
    }
}

/// A position that is the least of some lines.
#[derive(Clone, Copy)]
pub struct Bounds(pub [Line; 3]);

impl Bounds {
    pub fn of(line: Line) -> Bounds {
        Bounds([line, Line::still(FAR), Line::still(FAR)])
    }

    pub fn time_to(&self, mark: FineLength) -> Time {
        self.0
            .iter()
            .map(|line| line.time_to(mark))
            .fold(Time::ZERO, Time::max)
    }

    pub fn time_past(&self, mark: FineLength) -> Time {
        self.0
            .iter()
            .map(|line| line.time_past(mark))
            .fold(Time::ZERO, Time::max)
    }

    pub fn position(&self) -> FineLength {
        self.0
            .iter()
            .map(|line| line.position)
            .fold(FAR, FineLength::min)
    }

    /// The position, where what has only just touched a stop keeps the part of a tick by which it
    /// is past that.
    pub fn exact_position(&self) -> FineLength {
        let least = self.position();
        let free = self
            .0
            .iter()
            .filter(|line| line.slack > 0)
            .min_by_key(|line| line.position);
        free.filter(|free| free.position - free.slack <= least)
            .map_or(least, |free| free.position)
    }

    /// The line that it follows now, and for how long.
    pub fn course(&self) -> (Line, Time) {
        let lowest = self
            .0
            .iter()
            .copied()
            .min_by_key(|line| (line.position, line.rate))
            .unwrap_or(self.0[0]);
        let slower = |line: Line| {
            self.0
                .into_iter()
                .filter(move |other| other.rate < line.rate)
        };
        let met = slower(lowest)
            .filter(|other| lowest.time_to_meet(*other) == Time::ZERO)
            .min_by_key(|line| line.rate);
        let line = met.unwrap_or(lowest);
        let line = Line {
            position: line.position.max(self.exact_position()),
            ..line
        };
        (
            line,
            slower(line)
                .map(|other| line.time_to_meet(other).max(Time::TICK))
                .fold(Time::NEVER, Time::min),
        )
    }
}

/// A belt's odometer. A load that nothing hinders keeps its coordinate, which is its position less
/// the odometer's reading.
#[derive(Default)]
pub struct Drive {
    odometer: FineLength,
    since: Time,
    pub rate: FineLength,
    /// Half a tick's travel when it last ran.
    pub slack: FineLength,
}

impl Drive {
    pub fn odometer(&self, now: Time) -> FineLength {
        self.odometer + self.rate * FineLength::from((now - self.since).0)
    }

    pub fn set_rate(&mut self, rate: FineLength, now: Time) {
        self.odometer = self.odometer(now);
        self.since = now;
        self.rate = rate;
        if rate > 0 {
            self.slack = rate / 2;
        }
    }

    pub fn line(&self, coordinate: FineLength, now: Time) -> Line {
        Line {
            position: self.odometer(now) + coordinate,
            rate: self.rate,
            slack: self.slack,
        }
    }
}
