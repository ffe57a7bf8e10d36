//! Parses a date, a clock time or both in a cell, in their usual spellings.
//!
//! A parser that takes a format would need to be told the order of the parts. This one gives every reading of a cell,
//! so that the rest of its column can settle which is meant.

use jiff::civil::Date;

/// Which part of a date comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    Day,
    Month,
    Year,
}

impl DateOrder {
    pub const ALL: [DateOrder; 3] = [DateOrder::Day, DateOrder::Month, DateOrder::Year];

    pub fn name(self) -> &'static str {
        match self {
            DateOrder::Day => "day first",
            DateOrder::Month => "month first",
            DateOrder::Year => "year first",
        }
    }
}

/// The names that a date may have for its month.
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// The names of days, which are skipped in a date.
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// A date, a clock time or both, as a cell spells them.
pub struct Timestamp {
    pub day: Option<WrittenDate>,
    pub clock: Option<Clock>,
}

/// A date as a cell spells it, before the column's [`DateOrder`] is known.
#[derive(Clone, Copy)]
pub struct WrittenDate {
    /// The date in each order that makes sense of it. None does for the 30th of February.
    readings: [Option<Date>; 3],
    /// Whether it is written with points, which goes with the day first.
    pub is_dotted: bool,
    /// Whether it is like `01-02-03`, which is as likely a storage place or a version.
    pub may_be_code: bool,
}

/// A time of day, or a duration that is written like one.
#[derive(Clone, Copy)]
pub struct Clock {
    /// The seconds since midnight, if the first part is hours.
    pub seconds: f64,
    /// Whether it has two parts and nothing else, so that they may be minutes and seconds.
    pub is_short: bool,
    /// The seconds by which it is ahead of UTC, if it says.
    pub offset: Option<i32>,
}

/// The date and the clock time that are time 0.
#[derive(Clone, Copy)]
pub struct Start {
    pub date: Option<Date>,
    /// The seconds since midnight.
    pub seconds: f64,
    /// The seconds by which it is ahead of UTC, if it says.
    pub offset: Option<i32>,
}

impl Timestamp {
    pub fn parse(cell: &str) -> Option<Timestamp> {
        const MAX_BYTES: usize = 64;
        if cell.len() > MAX_BYTES {
            return None;
        }
        let Some(colon) = cell.find(':') else {
            return Some(Timestamp {
                day: Some(WrittenDate::parse(cell)?),
                clock: None,
            });
        };
        // The clock time starts with the digits before the first colon.
        let before_clock = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let (date, clock) = cell.split_at(before_clock.len());
        let day = if date.is_empty() {
            None
        } else {
            let day = WrittenDate::parse(date.trim_end_matches(['T', 't', ' ', ',']))?;
            Some(WrittenDate {
                may_be_code: false,
                ..day
            })
        };
        Some(Timestamp {
            day,
            clock: Some(Clock::parse(clock)?),
        })
    }

    /// It as the option `start`. Gives `None` unless the date has just one reading.
    pub fn as_start(&self, order: Option<DateOrder>) -> Option<Start> {
        let date = match (self.day, order) {
            (None, _) => None,
            (Some(day), Some(order)) => Some(day.date(order)?),
            (Some(day), None) if day.is_dotted => Some(day.date(DateOrder::Day)?),
            (Some(day), None) => {
                let mut dates = day.readings.into_iter().flatten();
                let first = dates.next()?;
                if dates.any(|other| other != first) {
                    return None;
                }
                Some(first)
            }
        };
        Some(Start {
            date,
            seconds: self.clock.map_or(0.0, |clock| clock.seconds),
            offset: self.clock.and_then(|clock| clock.offset),
        })
    }
}

impl WrittenDate {
    fn parse(text: &str) -> Option<WrittenDate> {
        // The `a` is what is left of an `at` before the clock time, once its `t` is cut off as that of ISO 8601.
        let mut words = text
            .split(|c: char| c.is_whitespace() || matches!(c, '-' | '/' | '.' | ','))
            .filter(|word| {
                !word.is_empty() && *word != "a" && position_by_name(&WEEKDAYS, word).is_none()
            });
        let parts = [words.next()?, words.next()?, words.next()?];
        if words.next().is_some() {
            return None;
        }
        let named = |part| position_by_name(&MONTHS, part).is_some();
        // Takes the indices of the year, the month and the day. Gives `None` if a part is not of its kind, and
        // `Some(None)` if the calendar has no such date.
        let date = |[y, m, d]: [usize; 3]| {
            Some(Date::new(year(parts[y])?, month(parts[m])?, day(parts[d])?).ok())
        };
        let year_first = [0, 1, 2];
        let day_first = [2, 1, 0];
        let month_first = [2, 0, 1];
        let only_order = match parts {
            [first, ..] if named(first) => Some(month_first),
            [first, ..] if first.len() == 4 && year(first).is_some() => Some(year_first),
            [_, second, _] if named(second) => Some(day_first),
            _ => None,
        };
        if let Some(only_order) = only_order {
            let date = date(only_order)?;
            // `1001-20-30` is an article number.
            let may_be_code = date.is_none_or(|date| !(1900..2200).contains(&date.year()));
            return Some(WrittenDate {
                readings: [date; 3],
                is_dotted: false,
                may_be_code,
            });
        }
        let has_short_year = parts[2].len() == 2;
        let by_year = if has_short_year && text.contains('-') {
            date(year_first).flatten()
        } else {
            None
        };
        let readings = [date(day_first)?, date(month_first)?, by_year];
        Some(WrittenDate {
            readings,
            is_dotted: text.contains('.'),
            may_be_code: has_short_year && !text.contains('/'),
        })
    }

    /// The date that it is in this order, if the calendar has one.
    pub fn date(&self, order: DateOrder) -> Option<Date> {
        self.readings[order as usize]
    }
}

/// Where a name, or its first three letters or more, stands in a list.
fn position_by_name(names: &[&str], word: &str) -> Option<usize> {
    if word.len() < 3 || word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    names.iter().position(|name| {
        name.get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    })
}

/// The number in a text of nothing but digits, up to a limit on how many.
fn parse_digits<T: std::str::FromStr>(digits: &str, max_digits: usize) -> Option<T> {
    (digits.len() <= max_digits && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| digits.parse().ok())?
}

/// The year in four digits or in two, which stand for 1969 to 2068, as in POSIX.
fn year(part: &str) -> Option<i16> {
    match (part.len(), parse_digits(part, 4)?) {
        (4, year) => Some(year),
        (2, year) => Some(year + if year < 69 { 2000 } else { 1900 }),
        _ => None,
    }
}

fn month(part: &str) -> Option<i8> {
    parse_digits(part, 2).or_else(|| Some(position_by_name(&MONTHS, part)? as i8 + 1))
}

/// The day of the month, which may be written as `3rd`.
fn day(part: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"]
        .iter()
        .find_map(|ending| part.strip_suffix(ending))
        .unwrap_or(part);
    parse_digits(digits, 2)
}

impl Clock {
    /// The clock time in a cell that has no date.
    pub fn alone_in(cell: &str) -> Option<Clock> {
        Timestamp::parse(cell)
            .filter(|timestamp| timestamp.day.is_none())?
            .clock
    }

    fn parse(text: &str) -> Option<Clock> {
        let digits_end = text
            .find(|c: char| !c.is_ascii_digit() && !":.,".contains(c))
            .unwrap_or(text.len());
        let (digits, rest) = text.split_at(digits_end);
        let (digits, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
        let mut parts = digits.split(':');
        let sixtieths =
            |part: &str| parse_digits(part, 2).filter(|&count: &u32| count < 60 && part.len() == 2);
        let mut hours: u32 = parse_digits(parts.next()?, 5)?;
        let minutes: u32 = sixtieths(parts.next()?)?;
        let seconds = match parts.next() {
            Some(part) => Some(sixtieths(part)?),
            None => None,
        };
        if parts.next().is_some() {
            return None;
        }
        let is_short = seconds.is_none() && rest.is_empty();
        let mut rest = rest.trim_start();
        for (mark, added) in [("am", 0), ("a.m.", 0), ("pm", 12), ("p.m.", 12)] {
            if let Some((start, after)) = rest.split_at_checked(mark.len())
                && start.eq_ignore_ascii_case(mark)
            {
                if !(1..=12).contains(&hours) {
                    return None;
                }
                hours = hours % 12 + added;
                rest = after.trim_start();
            }
        }
        let offset = if rest.is_empty() {
            None
        } else {
            Some(offset(rest)?)
        };
        let fraction = if fraction.is_empty() {
            0.0
        } else {
            parse_digits::<u64>(fraction, 12)? as f64 / 10u64.pow(fraction.len() as u32) as f64
        };
        // The fraction is of the last part that is written.
        let last = seconds.map_or(60.0 * fraction, |seconds| f64::from(seconds) + fraction);
        Some(Clock {
            seconds: f64::from(hours * 3600 + minutes * 60) + last,
            is_short,
            offset,
        })
    }
}

/// The seconds ahead of UTC in a zone such as `Z`, `UTC`, `+01:00`, `-0500` or `GMT+2`.
fn offset(text: &str) -> Option<i32> {
    let text = ["UTC", "GMT", "Z", "z"]
        .iter()
        .find_map(|zone| text.strip_prefix(zone))
        .unwrap_or(text);
    if text.is_empty() {
        return Some(0);
    }
    let (sign, digits) = match text.strip_prefix('+') {
        Some(digits) => (1, digits),
        None => (-1, text.strip_prefix('-')?),
    };
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        None => (digits, "0"),
    };
    let hours: i32 = parse_digits(hours, 2)?;
    let minutes: i32 = parse_digits(minutes, 2)?;
    // In `06:00-14:00` the second half ends a shift.
    (sign * hours > -13 && hours < 15 && minutes < 60)
        .then_some(sign * (hours * 3600 + minutes * 60))
}
