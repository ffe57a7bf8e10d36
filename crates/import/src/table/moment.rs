//! A date, a clock time or both in a cell, in their usual spellings.

use jiff::civil::Date;

/// Which part of a date comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Day,
    Month,
    Year,
}

impl Order {
    pub const ALL: [Order; 3] = [Order::Day, Order::Month, Order::Year];

    pub fn name(self) -> &'static str {
        match self {
            Order::Day => "day first",
            Order::Month => "month first",
            Order::Year => "year first",
        }
    }
}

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
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// At least one of the two is there.
pub struct Moment {
    pub day: Option<Day>,
    pub clock: Option<Clock>,
}

#[derive(Clone, Copy)]
pub struct Day {
    /// The date in each order that makes sense of it. None does for the 30th of February.
    readings: [Option<Date>; 3],
    /// Written with points, which goes with the day first.
    pub is_dotted: bool,
    /// Like `01-02-03`, which is as likely a storage place or a version.
    pub may_be_code: bool,
}

#[derive(Clone, Copy)]
pub struct Clock {
    /// Since midnight, if the first part is hours.
    pub seconds: f64,
    /// It has two parts and nothing else, so they may be minutes and seconds.
    pub is_short: bool,
    /// Seconds ahead of UTC.
    pub offset: Option<i32>,
}

/// The moment that is time 0.
#[derive(Clone, Copy)]
pub struct Start {
    pub date: Option<Date>,
    pub seconds: f64,
    pub offset: Option<i32>,
}

impl Moment {
    pub fn parse(cell: &str) -> Option<Moment> {
        const LONGEST: usize = 64;
        if cell.len() > LONGEST {
            return None;
        }
        let Some(colon) = cell.find(':') else {
            return Some(Moment {
                day: Some(Day::parse(cell)?),
                clock: None,
            });
        };
        let (date, clock) = cell.split_at(
            cell[..colon]
                .trim_end_matches(|c: char| c.is_ascii_digit())
                .len(),
        );
        let day = match date.trim_end_matches(['T', 't', ' ', ',']) {
            _ if date.is_empty() => None,
            date => Some(Day {
                may_be_code: false,
                ..Day::parse(date)?
            }),
        };
        Some(Moment {
            day,
            clock: Some(Clock::parse(clock)?),
        })
    }

    /// `None` unless the date has just one reading.
    pub fn as_start(&self, order: Option<Order>) -> Option<Start> {
        let date = match (self.day, order) {
            (None, _) => None,
            (Some(day), Some(order)) => Some(day.date(order)?),
            (Some(day), None) if day.is_dotted => Some(day.date(Order::Day)?),
            (Some(day), None) => {
                let mut dates = day.readings.into_iter().flatten();
                Some(
                    dates
                        .next()
                        .filter(|&first| dates.all(|other| other == first))?,
                )
            }
        };
        let (seconds, offset) = self
            .clock
            .map_or((0.0, None), |clock| (clock.seconds, clock.offset));
        Some(Start {
            date,
            seconds,
            offset,
        })
    }
}

impl Day {
    fn parse(text: &str) -> Option<Day> {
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
        let date = |[y, m, d]: [usize; 3]| {
            Some(Date::new(year(parts[y])?, month(parts[m])?, day(parts[d])?).ok())
        };
        let year_first = [0, 1, 2];
        let day_first = [2, 1, 0];
        let month_first = [2, 0, 1];
        let only = match parts {
            [first, ..] if named(first) => Some(month_first),
            [first, ..] if first.len() == 4 && year(first).is_some() => Some(year_first),
            [_, second, _] if named(second) => Some(day_first),
            _ => None,
        };
        if let Some(only) = only {
            let date = date(only)?;
            // `1001-20-30` is an article number.
            let may_be_code = date.is_none_or(|date| !(1900..2200).contains(&date.year()));
            return Some(Day {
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
        Some(Day {
            readings,
            is_dotted: text.contains('.'),
            may_be_code: has_short_year && !text.contains('/'),
        })
    }

    pub fn date(&self, order: Order) -> Option<Date> {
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

fn whole<T: std::str::FromStr>(digits: &str, most: usize) -> Option<T> {
    (digits.len() <= most && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| digits.parse().ok())?
}

/// Two digits stand for 1969 to 2068, as in POSIX.
fn year(part: &str) -> Option<i16> {
    match (part.len(), whole(part, 4)?) {
        (4, year) => Some(year),
        (2, year) => Some(year + if year < 69 { 2000 } else { 1900 }),
        _ => None,
    }
}

fn month(part: &str) -> Option<i8> {
    whole(part, 2).or_else(|| Some(position_by_name(&MONTHS, part)? as i8 + 1))
}

fn day(part: &str) -> Option<i8> {
    whole(
        ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|ending| part.strip_suffix(ending))
            .unwrap_or(part),
        2,
    )
}

impl Clock {
    fn parse(text: &str) -> Option<Clock> {
        let (digits, rest) = text.split_at(
            text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c))
                .unwrap_or(text.len()),
        );
        let (digits, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
        let mut parts = digits.split(':');
        let sixtieths =
            |part: &str| whole(part, 2).filter(|&count: &u32| count < 60 && part.len() == 2);
        let mut hours: u32 = whole(parts.next()?, 5)?;
        let minutes: u32 = sixtieths(parts.next()?)?;
        let seconds = parts
            .next()
            .map_or(Some(None), |part| sixtieths(part).map(Some))?;
        if parts.next().is_some() {
            return None;
        }
        let is_short = seconds.is_none() && rest.is_empty();
        let mut rest = rest.trim_start();
        for (mark, added) in [("am", 0), ("a.m.", 0), ("pm", 12), ("p.m.", 12)] {
            if let Some((_, after)) = rest
                .split_at_checked(mark.len())
                .filter(|(start, _)| start.eq_ignore_ascii_case(mark))
            {
                hours = (1..=12).contains(&hours).then_some(hours % 12 + added)?;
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
            whole::<u64>(fraction, 12)? as f64 / 10u64.pow(fraction.len() as u32) as f64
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

/// `Z`, `UTC`, `+01:00`, `-0500`, `GMT+2`.
fn offset(text: &str) -> Option<i32> {
    let text = ["UTC", "GMT", "Z", "z"]
        .iter()
        .find_map(|zone| text.strip_prefix(zone))
        .unwrap_or(text);
    if text.is_empty() {
        return Some(0);
    }
    let (sign, digits) = text
        .strip_prefix('+')
        .map(|digits| (1, digits))
        .or(text.strip_prefix('-').map(|digits| (-1, digits)))?;
    let (hours, minutes) = digits
        .split_once(':')
        .or(digits.split_at_checked(2).filter(|_| digits.len() == 4))
        .unwrap_or((digits, "0"));
    let hours: i32 = whole(hours, 2)?;
    let minutes: i32 = whole(minutes, 2)?;
    // In `06:00-14:00` the second half ends a shift.
    (sign * hours > -13 && hours < 15 && minutes < 60)
        .then_some(sign * (hours * 3600 + minutes * 60))
}
