//! Columns of clock times with no dates in their cells: whether they are times of day, and on which day each lies.

use diorama_base::units::Dimension;

use super::convert::Reader;
use super::moment::{Clock, Moment, Start};
use super::survey::Content;
use super::times::{DAY, Timeline};
use super::{TableError, quote};

/// Seconds since the start, for each record.
type Times = Vec<Option<f64>>;

/// What a column's name says of its clock times.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Start,
    End,
    /// Some other time of day.
    Moment,
    Duration,
    /// Such as `service_time`, which is more often a length of time than a time of day.
    LikelyDuration,
    Unknown,
}

/// The words that give a name its role, wherever they stand in it. The first row that has one counts.
const ROLES: [(Role, &[&str]); 5] = [
    (Role::Duration, &["duration", "elapsed", "dauer"]),
    (
        Role::Start,
        &[
            "start", "started", "begin", "arrival", "arrived", "entry", "beginn", "anfang",
        ],
    ),
    (
        Role::End,
        &[
            "end",
            "ended",
            "finish",
            "finished",
            "stop",
            "completed",
            "departure",
            "exit",
            "ende",
        ],
    ),
    (
        Role::Moment,
        &["due", "at", "timestamp", "release", "clock"],
    ),
    (
        Role::LikelyDuration,
        &[
            "cycle",
            "takt",
            "lead",
            "wait",
            "waiting",
            "process",
            "processing",
            "service",
            "setup",
            "changeover",
            "repair",
            "run",
            "down",
            "idle",
            "travel",
            "handling",
            "dwell",
            "length",
            "total",
        ],
    ),
];
/// These give a role only as the last word: `time_out` is an end, and `time_to_repair` is none.
const LAST_WORD_ROLES: [(Role, &[&str]); 2] = [
    (Role::Start, &["from", "in", "open", "von"]),
    (Role::End, &["to", "until", "out", "close", "bis"]),
];

/// A column's name, taken apart.
struct Name<'n> {
    role: Role,
    /// The other words: `setup` in `setup_end_time`.
    topic: Vec<&'n str>,
}

impl Name<'_> {
    fn of(name: &str) -> Name<'_> {
        // A header such as `StartTime` has come together as one word.
        let words = name
            .split('_')
            .map(|word| word.strip_suffix("time").unwrap_or(word));
        let mut topic: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let Some(last) = topic.len().checked_sub(1) else {
            return Name {
                role: Role::Start,
                topic,
            };
        };
        let by_last_word = LAST_WORD_ROLES
            .iter()
            .find(|(_, words)| words.contains(&topic[last]));
        let by_any_word = || {
            ROLES.iter().find_map(|(role, words)| {
                Some((*role, topic.iter().position(|word| words.contains(word))?))
            })
        };
        let Some((role, place)) = by_last_word
            .map(|(role, _)| (*role, last))
            .or_else(by_any_word)
        else {
            return Name {
                role: Role::Unknown,
                topic,
            };
        };
        topic.remove(place);
        Name { role, topic }
    }
}

impl<'g> Reader<'g> {
    /// The seconds in a column of clock times.
    pub fn clocks(&self, all: &[Reader<'g>]) -> Result<Times, TableError> {
        let note = self.column.heading.note.to_lowercase();
        match (&self.scale, self.settings.start) {
            (None, _) if note == "mm:ss" => self.durations(Some(60.0)),
            (Some(scale), _) if scale.unit.dimension() == Dimension::TIME => {
                self.durations(Some(scale.to_si(1.0)))
            }
            (Some(scale), _) => {
                self.each(|_, cell| Err(self.stray(cell, &scale.unit.dimension().describe())))
            }
            (None, Some(start)) if self.holds_times_of_day() => self.times_of_day(all, start),
            (None, _) => {
                let durations = self.durations(note.ends_with("h:mm").then_some(3600.0))?;
                self.refuse_midnight_among_durations(&durations, all)?;
                Ok(durations)
            }
        }
    }

    fn role(&self) -> Role {
        Name::of(self.name()).role
    }

    /// Whether it does so in a table that has a `start`.
    fn holds_times_of_day(&self) -> bool {
        self.survey.content == Content::Clocks
            && self.scale.is_none()
            && !self.column.heading.note.eq_ignore_ascii_case("mm:ss")
            && self.role() != Role::Duration
    }

    fn clock(&self, cell: &str) -> Result<Clock, TableError> {
        let clock = Moment::parse(cell)
            .filter(|moment| moment.day.is_none())
            .and_then(|moment| moment.clock);
        clock.ok_or_else(|| self.stray(cell, "a clock time"))
    }

    /// The seconds since midnight.
    fn clock_readings(&self) -> Result<Times, TableError> {
        self.each(|_, cell| Ok(self.clock(cell)?.seconds))
    }

    /// An error about one record's cell.
    fn refuse_record(&self, record: usize, complaint: &str, help: String) -> TableError {
        self.refuse(self.column.cell(record), complaint, help)
            .in_row(self.grid.rows[record])
    }

    /// The option that has the cells read as they stand, with no day added.
    fn as_hours(&self) -> String {
        format!("`units: {{ {}: 1 h }}`", self.name())
    }

    /// Reads `2:30` by `unit`, the column's unit in seconds: as hours and minutes, or as minutes and seconds.
    fn durations(&self, unit: Option<f64>) -> Result<Times, TableError> {
        self.each(|_, cell| match (self.clock(cell)?, unit) {
            (Clock { is_short: false, seconds, .. }, _) => Ok(seconds),
            (clock, Some(unit)) => Ok(if unit < 3600.0 { clock.seconds / 60.0 } else { clock.seconds }),
            (_, None) => {
                let for_durations =
                    format!("for durations, add {} or `units: {{ {}: 1 min }}`", self.as_hours(), self.name());
                let help = match self.role() {
                    Role::Duration => for_durations,
                    _ => format!("for times of day, say when time 0 is, as in `start: \"06:00\"`; {for_durations}"),
                };
                Err(self.refuse(cell, "is ambiguous: hours and minutes, or minutes and seconds", help))
            }
        })
    }

    /// With no `start`, clock times are durations. Times of day that pass midnight would then run backward.
    fn refuse_midnight_among_durations(
        &self,
        durations: &Times,
        all: &[Reader<'g>],
    ) -> Result<(), TableError> {
        let names_moment = matches!(self.role(), Role::Start | Role::End | Role::Moment);
        if !names_moment || durations.iter().flatten().any(|seconds| *seconds > DAY) {
            return Ok(());
        }
        let before_start = match self.start_column(all) {
            Some(start) => first_earlier(durations, &start.clock_readings()?, 0.0),
            None => None,
        };
        let Some(record) = before_start.or_else(|| {
            falls(durations)
                .find(Fall::is_midnight)
                .map(|fall| fall.record)
        }) else {
            return Ok(());
        };
        let help = format!(
            "for times of day, say when time 0 is, as in `start: \"00:00\"`; for durations, add {}",
            self.as_hours()
        );
        Err(self.refuse_record(
            record,
            "is ambiguous: a time of day after midnight, or a duration",
            help,
        ))
    }

    fn times_of_day(&self, all: &[Reader<'g>], start: Start) -> Result<Times, TableError> {
        if let Some(dates) = self.own_date_column(all) {
            return self.on_dates(dates, all);
        }
        let dates = self.shared_date_column(all)?;
        let mut times = match dates {
            Some(dates) => self.on_dates(dates, all)?,
            None => self.on_first_day(all, start)?,
        };
        match self.start_column(all) {
            Some(starts) => move_past_starts(
                &mut times,
                &starts.times_of_day(all, start)?,
                dates.is_some(),
            ),
            None if dates.is_none() => self.count_midnights(&mut times)?,
            None => {}
        }
        self.refuse_likely_durations(&times)?;
        self.refuse_doubtful_day(&times, all, start)?;
        if let Some(record) = times
            .iter()
            .position(|time| time.is_some_and(|time| time < 0.0))
            && dates.is_none()
        {
            let help = format!(
                "give the cells their dates, or start earlier; if these are durations, add {}",
                self.as_hours()
            );
            return Err(self.refuse_record(record, "is a clock time before `start`", help));
        }
        Ok(times)
    }

    /// `date` goes with `time`, and `due_date` with `due_time` or `due`.
    fn own_date_column<'a>(&self, all: &'a [Reader<'g>]) -> Option<&'a Reader<'g>> {
        let name = self.name();
        let names = [
            name.replace("time", "date"),
            name.replace("time", "day"),
            format!("{name}_date"),
            format!("date_{name}"),
        ];
        names
            .iter()
            .find_map(|name| date_columns(all).find(|other| other.name() == name))
    }

    /// The column named just `date` or `day`. Any other that may tell the day is an error.
    fn shared_date_column<'a>(
        &self,
        all: &'a [Reader<'g>],
    ) -> Result<Option<&'a Reader<'g>>, TableError> {
        const NAMES: [&str; 2] = ["date", "day"];
        if let Some(dates) = NAMES
            .iter()
            .find_map(|name| date_columns(all).find(|other| other.name() == *name))
        {
            return Ok(Some(dates));
        }
        // Such as the numbers or the names of days.
        let tells_days_apart = |other: &&Reader| {
            let mut days = other.column.cells().filter(|cell| !cell.is_empty());
            NAMES.contains(&other.name())
                && !self.settings.keeps_as_text(other.name())
                && days
                    .next()
                    .is_some_and(|first| days.any(|day| day != first))
        };
        let name = self.name();
        let (cause, help) = if let Some(other) = date_columns(all).next().map(Reader::name) {
            (
                format!("the clock times in `{name}` may or may not lie on the dates in `{other}`"),
                format!(
                    "if they do, name that column `date`; if not, add `text: [\"{other}\"]`; for durations, add {}",
                    self.as_hours()
                ),
            )
        } else if let Some(other) = all.iter().find(tells_days_apart).map(Reader::name) {
            (
                format!(
                    "the clock times in `{name}` lie on several days, but `{other}` holds no dates"
                ),
                format!(
                    "write dates there; or add {} for the time since midnight",
                    self.as_hours()
                ),
            )
        } else {
            return Ok(None);
        };
        Err(TableError::new(cause, help).in_row(self.grid.header_row))
    }

    /// For a column of ends, that of their starts: `setup_start` for `setup_end`, and `from` for `to`.
    fn start_column<'a>(&self, all: &'a [Reader<'g>]) -> Option<&'a Reader<'g>> {
        let own = Name::of(self.name());
        if own.role != Role::End {
            return None;
        }
        let place = all.iter().position(|other| other.name() == self.name())?;
        let (before, after) = all.split_at(place);
        // A `stop` or a `departure` that stands first is what the `start` or the `arrival` follows.
        let after = if self.name().contains("end") || self.name().contains("finish") {
            after
        } else {
            &[]
        };
        let starts = || {
            let columns = before
                .iter()
                .rev()
                .chain(after)
                .filter(|other| other.holds_times_of_day());
            columns
                .map(|other| (other, Name::of(other.name())))
                .filter(|(_, name)| name.role == Role::Start)
        };
        let on_same_topic = starts().find(|(_, name)| name.topic == own.topic);
        let general = || starts().find(|(_, name)| name.topic.is_empty() || own.topic.is_empty());
        on_same_topic.or_else(general).map(|(column, _)| column)
    }

    fn on_dates(&self, dates: &Reader<'g>, all: &[Reader<'g>]) -> Result<Times, TableError> {
        let (start_date, mut timeline) = dates.dated_timeline(all)?;
        self.each(|record, cell| {
            let date_cell = dates.column.cell(record);
            let Some(day) = Moment::parse(date_cell).and_then(|moment| moment.day) else {
                return Err(self.refuse(
                    cell,
                    "has no date beside it",
                    format!("fill in `{}`", dates.name()),
                ));
            };
            let midnight = dates
                .date(day, date_cell)?
                .duration_since(start_date)
                .as_secs_f64();
            let clock = self.clock(cell)?;
            if clock.seconds > DAY {
                let help = format!(
                    "correct the cell; if these are durations, add {}",
                    self.as_hours()
                );
                return Err(self.refuse(cell, "is not a time of day", help));
            }
            Ok(midnight + timeline.since_start(clock, self, cell)?)
        })
    }

    fn on_first_day(&self, all: &[Reader<'g>], start: Start) -> Result<Times, TableError> {
        let mut timeline = Timeline::new(start, all);
        self.each(|_, cell| timeline.since_start(self.clock(cell)?, self, cell))
    }

    /// Moves the times on by a day each time that they fall by more than 12 h.
    fn count_midnights(&self, times: &mut Times) -> Result<(), TableError> {
        let (midnights, steps_back): (Vec<_>, Vec<_>) = falls(times).partition(Fall::is_midnight);
        if let (Some(midnight), Some(step_back)) = (midnights.first(), steps_back.first()) {
            let complaint = format!(
                "is ambiguous: on the next day, or on the same day of an unsorted column, as {} in row {} suggests",
                quote(self.column.cell(step_back.record)),
                self.grid.rows[step_back.record]
            );
            let help = format!(
                "sort the rows, or add a `date` column; for one day, add {} for the time since midnight",
                self.as_hours()
            );
            return Err(self.refuse_record(midnight.record, &complaint, help));
        }
        for (record, time) in times.iter_mut().enumerate() {
            let days = midnights.partition_point(|midnight| midnight.record <= record);
            *time = time.map(|time| time + days as f64 * DAY);
        }
        Ok(())
    }

    /// A day or a start must not be added to `0:02:30` in a column such as `cycle_time`.
    fn refuse_likely_durations(&self, times: &Times) -> Result<(), TableError> {
        let role = self.role();
        if !matches!(role, Role::LikelyDuration | Role::Unknown) {
            return Ok(());
        }
        let durations = self.clock_readings()?;
        let are_short = durations.iter().flatten().all(|seconds| *seconds < 3600.0);
        match times
            .iter()
            .zip(&durations)
            .position(|(time, duration)| time != duration)
        {
            Some(record) if role == Role::LikelyDuration || are_short => {
                let help = format!(
                    "for durations, add {}; for times of day, name the column `{}_at`",
                    self.as_hours(),
                    self.name()
                );
                Err(self.refuse_record(record, "is ambiguous: a duration, or a time of day", help))
            }
            _ => Ok(()),
        }
    }

    /// A time that lies far before the first of its row may be meant for the next day, and so may any earlier end.
    fn refuse_doubtful_day(
        &self,
        times: &Times,
        all: &[Reader<'g>],
        start: Start,
    ) -> Result<(), TableError> {
        let first = all.iter().find(|other| other.holds_times_of_day());
        // The first column may be an end, and its own start then has nothing to go by.
        let is_anchor =
            |first: &&Reader| first.name() != self.name() && first.start_column(all).is_none();
        let Some(first) = first
            .filter(is_anchor)
            .filter(|_| self.start_column(all).is_none())
        else {
            return Ok(());
        };
        let margin = if self.role() == Role::End {
            0.0
        } else {
            DAY / 2.0
        };
        let Some(record) = first_earlier(times, &first.times_of_day(all, start)?, margin) else {
            return Ok(());
        };
        let complaint = format!(
            "is ambiguous: before `{}` on the same day, or after it on the next",
            first.name()
        );
        let help = format!(
            "give the cells their dates, or add {} for the time since midnight",
            self.as_hours()
        );
        Err(self.refuse_record(record, &complaint, help))
    }
}

fn date_columns<'a, 'g>(all: &'a [Reader<'g>]) -> impl Iterator<Item = &'a Reader<'g>> {
    all.iter()
        .filter(|reader| reader.survey.content == Content::Dates)
}

/// A time that is earlier than the filled one above it.
struct Fall {
    record: usize,
    seconds: f64,
}

impl Fall {
    fn is_midnight(&self) -> bool {
        self.seconds > DAY / 2.0
    }
}

fn falls(times: &Times) -> impl Iterator<Item = Fall> {
    let filled = times
        .iter()
        .enumerate()
        .filter_map(|(record, time)| Some((record, (*time)?)));
    let pairs = filled.clone().zip(filled.skip(1));
    pairs
        .map(|((_, above), (record, time))| Fall {
            record,
            seconds: above - time,
        })
        .filter(|fall| fall.seconds > 0.0)
}

/// The first record whose time is more than `margin` before the other one.
fn first_earlier(times: &Times, others: &Times, margin: f64) -> Option<usize> {
    times
        .iter()
        .zip(others)
        .position(|pair| matches!(pair, (Some(time), Some(other)) if other - time > margin))
}

/// Moves each end on by as many days as bring it to its start or past it.
///
/// An end with no start stays on its date. If it has no date either, it goes by the latest start above it.
fn move_past_starts(ends: &mut Times, starts: &Times, are_dated: bool) {
    const ROUNDING: f64 = 1e-6;
    let mut latest_start = None;
    for (end, start) in ends.iter_mut().zip(starts) {
        latest_start = start.or(latest_start);
        let earliest = start.or(latest_start
            .filter(|_| !are_dated)
            .map(|start: f64| start - DAY / 2.0));
        if let (Some(end), Some(earliest)) = (end, earliest) {
            *end += ((earliest - ROUNDING - *end) / DAY).ceil().max(0.0) * DAY;
        }
    }
}
