//! Times and lengths as whole nanoseconds and nanometres, so that sums of decimal quantities do not
//! drift.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};

use serde::Serialize;

/// An instant since the start of the run, or a stretch of time, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Time(pub u64);

impl Time {
    pub const ZERO: Time = Time(0);
    /// The shortest time: one nanosecond.
    pub const TICK: Time = Time(1);
    /// The longest run: 100 years of 365 days.
    pub const LIMIT: Time = Time(100 * 365 * 86_400 * 1_000_000_000);
    /// A time later than any run, yet small enough that adding two times cannot overflow.
    pub const NEVER: Time = Time(1 << 62);

    /// Rounds to the nearest tick. What is negative gives zero, and what is huge gives
    /// [`Time::NEVER`].
    #[inline(always)]
    pub fn from_seconds(seconds: f64) -> Time {
        Time::from_usual_seconds(seconds)
            .unwrap_or(Time(((seconds * 1e9) as u64).min(Time::NEVER.0)))
    }

    /// The fast path of [`Time::from_seconds`], for 0 to 52 days. Adding 2⁵² rounds to a whole
    /// number and leaves it in the low bits, which is quicker than a cast.
    #[inline(always)]
    pub fn from_usual_seconds(seconds: f64) -> Option<Time> {
        const WHOLE: f64 = (1_u64 << 52) as f64;
        let ticks = seconds * 1e9;
        (ticks.to_bits() < WHOLE.to_bits())
            .then(|| Time((ticks + WHOLE).to_bits() - WHOLE.to_bits()))
    }

    #[inline(always)]
    pub fn seconds(self) -> f64 {
        self.0 as i64 as f64 / 1e9
    }
}

/// The least time after which all these periods begin together again: their least common multiple.
/// That of none is one tick. `None` if it is longer than any run.
pub fn common_period(periods: impl IntoIterator<Item = Time>) -> Option<Time> {
    let mut common = Time::TICK;
    for period in periods {
        // Euclid's algorithm.
        let mut divisor = common.0;
        let mut rest = period.0;
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let multiple = (common.0 / divisor).checked_mul(period.0.max(1))?;
        common = Some(Time(multiple)).filter(|time| *time <= Time::LIMIT)?;
    }
    Some(common)
}

impl Add for Time {
    type Output = Time;

    #[inline(always)]
    fn add(self, other: Time) -> Time {
        Time(self.0 + other.0)
    }
}

impl AddAssign for Time {
    #[inline(always)]
    fn add_assign(&mut self, other: Time) {
        self.0 += other.0;
    }
}

impl Sub for Time {
    type Output = Time;

    #[inline(always)]
    fn sub(self, other: Time) -> Time {
        Time(self.0 - other.0)
    }
}

/// As a clock reads, to the millisecond: `1 day 2 h 30 min 4.5 s`.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let millis = (self.0 + 500_000) / 1_000_000;
        let days = millis / 86_400_000;
        let counts = [
            (days, if days == 1 { "day" } else { "days" }),
            (millis / 3_600_000 % 24, "h"),
            (millis / 60_000 % 60, "min"),
        ];
        let mut parts: Vec<String> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, unit)| format!("{count} {unit}"))
            .collect();
        if !millis.is_multiple_of(60_000) || parts.is_empty() {
            parts.push(format!("{} s", (millis % 60_000) as f64 / 1e3));
        }
        f.write_str(&parts.join(" "))
    }
}

/// A length along a belt, in nanometres.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Length(pub i64);

impl Length {
    /// The longest belt or load, in metres.
    pub const LIMIT: f64 = 1e6;

    pub fn from_metres(metres: f64) -> Length {
        Length((metres * 1e9).round() as i64)
    }

    pub fn metres(self) -> f64 {
        self.0 as f64 / 1e9
    }
}
