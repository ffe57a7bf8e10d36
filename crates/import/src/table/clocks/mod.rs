//! Converts columns of clock times with no dates in their cells: whether they are durations or times of day, and on
//! which day each lies.
//!
//! `role` says what a column's name suggests, and `midnight` finds where times pass into the next day.

mod midnight;
mod role;

use diorama_base::units::Dimension;

use self::midnight::{BackwardStep, backward_steps, first_earlier, move_past_starts};
use self::role::{NameParts, Role};
use super::convert::ColumnReader;
use super::dates::{SECONDS_PER_DAY, Timeline};
use super::infer::CellType;
use super::timestamp::{Clock, Start, Timestamp};
use super::{TableError, quote};

/// The seconds of each record, or `None` where its cell is empty.
type Times = Vec<Option<f64>>;

impl<'g> ColumnReader<'g> {
    /// The seconds in a column of clock times.
    pub fn clocks(&self, all: &[ColumnReader<'g>]) -> Result<Times, TableError> {
        let note = self.column.heading.note.to_lowercase();
        match (&self.scale, self.settings.start) {
            (None, _) if note == "mm:ss" => self.durations(Some(60.0)),
            (Some(scale), _) if scale.unit.dimension() == Dimension::TIME => {
                self.durations(Some(scale.to_si(1.0)))
            }
            (Some(scale), _) => self.map_cells(|_, cell| {
                Err(self.wrong_type(cell, &scale.unit.dimension().describe()))
            }),
            (None, Some(start)) if self.holds_times_of_day() => self.times_of_day(all, start),
            (None, _) => {
                let durations = self.durations(note.ends_with("h:mm").then_some(3600.0))?;
                self.refuse_midnight_among_durations(&durations, all)?;
                Ok(durations)
            }
        }
    }

    fn role(&self) -> Role {
        NameParts::of(self.name()).role
    }

    /// Whether the column holds times of day, given that the table has a `start`.
    fn holds_times_of_day(&self) -> bool {
        self.inferred.cell_type == CellType::Clocks
            && self.scale.is_none()
            && !self.column.heading.note.eq_ignore_ascii_case("mm:ss")
            && self.role() != Role::Duration
    }

    fn clock(&self, cell: &str) -> Result<Clock, TableError> {
        Clock::alone_in(cell).ok_or_else(|| self.wrong_type(cell, "a clock time"))
    }

    /// The seconds since midnight.
    fn clock_readings(&self) -> Result<Times, TableError> {
        self.map_cells(|_, cell| Ok(self.clock(cell)?.seconds))
    }

    /// The option that has the cells read as they stand, with no day added.
    fn hours_option(&self) -> String {
        format!("`units: {{ {}: 1 h }}`", self.name())
    }

    /// Reads the cells as durations. `unit`, the column's unit in seconds, says whether `2:30` is hours and minutes,
    /// or minutes and seconds.
    fn durations(&self, unit: Option<f64>) -> Result<Times, TableError> {
        self.map_cells(|_, cell| {
            let clock = self.clock(cell)?;
            if !clock.is_short {
                return Ok(clock.seconds);
            }
            match unit {
                Some(unit) if unit < 3600.0 => Ok(clock.seconds / 60.0),
                Some(_) => Ok(clock.seconds),
                None => Err(self.ambiguous_short_clock(cell)),
            }
        })
    }

    /// The error for `2:30` in a column with no unit.
    fn ambiguous_short_clock(&self, cell: &str) -> TableError {
        let for_durations = format!(
            "for durations, add {} or `units: {{ {}: 1 min }}`",
            self.hours_option(),
            self.name()
        );
        let help = if self.role() == Role::Duration {
            for_durations
        } else {
            format!(
                "for times of day, say when time 0 is, as in `start: \"06:00\"`; {for_durations}"
            )
        };
        let complaint = "is ambiguous: hours and minutes, or minutes and seconds";
        self.refuse(cell, complaint, help)
    }

    /// Refuses times of day that pass midnight in a table with no `start`. They are read as durations there, and would
    /// run backward.
    fn refuse_midnight_among_durations(
        &self,
        durations: &Times,
        all: &[ColumnReader<'g>],
    ) -> Result<(), TableError> {
        let is_named_as_time =
            matches!(self.role(), Role::Start | Role::End | Role::OtherTimeOfDay);
        if !is_named_as_time
            || durations
                .iter()
                .flatten()
                .any(|seconds| *seconds > SECONDS_PER_DAY)
        {
            return Ok(());
        }
        let before_start = match self.start_column(all) {
            Some(start) => first_earlier(durations, &start.clock_readings()?, 0.0),
            None => None,
        };
        let first_midnight = || backward_steps(durations).find(BackwardStep::is_midnight);
        let Some(record) = before_start.or_else(|| Some(first_midnight()?.record)) else {
            return Ok(());
        };
        let help = format!(
            "for times of day, say when time 0 is, as in `start: \"00:00\"`; for durations, add {}",
            self.hours_option()
        );
        Err(self.refuse_record(
            record,
            "is ambiguous: a time of day after midnight, or a duration",
            help,
        ))
    }

    /// Reads the cells as times of day. Each lies on the date beside it, or else on the day that follows from the order
    /// of the rows. An end lies at or after its start.
    fn times_of_day(&self, all: &[ColumnReader<'g>], start: Start) -> Result<Times, TableError> {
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
        let is_before_start = |time: &Option<f64>| time.is_some_and(|time| time < 0.0);
        if dates.is_none()
            && let Some(record) = times.iter().position(is_before_start)
        {
            let help = format!(
                "give the cells their dates, or start earlier; if these are durations, add {}",
                self.hours_option()
            );
            return Err(self.refuse_record(record, "is a clock time before `start`", help));
        }
        Ok(times)
    }

    /// The column of dates that is named after this one: `date` goes with `time`, and `due_date` with `due_time` or
    /// `due`.
    fn own_date_column<'a>(&self, all: &'a [ColumnReader<'g>]) -> Option<&'a ColumnReader<'g>> {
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
        all: &'a [ColumnReader<'g>],
    ) -> Result<Option<&'a ColumnReader<'g>>, TableError> {
        const NAMES: [&str; 2] = ["date", "day"];
        if let Some(dates) = NAMES
            .iter()
            .find_map(|name| date_columns(all).find(|other| other.name() == *name))
        {
            return Ok(Some(dates));
        }
        // A `day` column may hold the numbers or the names of days.
        let tells_days_apart = |other: &&ColumnReader| {
            let mut days = other.column.cells().filter(|cell| !cell.is_empty());
            NAMES.contains(&other.name())
                && !self.settings.keeps_as_text(other.name())
                && days
                    .next()
                    .is_some_and(|first| days.any(|day| day != first))
        };
        let name = self.name();
        let (cause, help) = if let Some(other) = date_columns(all).next().map(ColumnReader::name) {
            (
                format!("the clock times in `{name}` may or may not lie on the dates in `{other}`"),
                format!(
                    "if they do, name that column `date`; if not, add `text: [\"{other}\"]`; for durations, add {}",
                    self.hours_option()
                ),
            )
        } else if let Some(other) = all.iter().find(tells_days_apart).map(ColumnReader::name) {
            (
                format!(
                    "the clock times in `{name}` lie on several days, but `{other}` holds no dates"
                ),
                format!(
                    "write dates there; or add {} for the time since midnight",
                    self.hours_option()
                ),
            )
        } else {
            return Ok(None);
        };
        Err(TableError::new(cause, help).in_row(self.grid.header_row))
    }

    /// The column with the starts of this one's ends: `setup_start` for `setup_end`, and `from` for `to`.
    fn start_column<'a>(&self, all: &'a [ColumnReader<'g>]) -> Option<&'a ColumnReader<'g>> {
        let own = NameParts::of(self.name());
        if own.role != Role::End {
            return None;
        }
        let index = all.iter().position(|other| other.name() == self.name())?;
        let (before, after) = all.split_at(index);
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
                .map(|other| (other, NameParts::of(other.name())))
                .filter(|(_, name)| name.role == Role::Start)
        };
        let on_same_topic = starts().find(|(_, name)| name.topic == own.topic);
        let general = || starts().find(|(_, name)| name.topic.is_empty() || own.topic.is_empty());
        on_same_topic.or_else(general).map(|(column, _)| column)
    }

    /// The seconds since the start, with each clock time on the date that `dates` has in its row.
    fn on_dates(
        &self,
        dates: &ColumnReader<'g>,
        all: &[ColumnReader<'g>],
    ) -> Result<Times, TableError> {
        let (start_date, mut timeline) = dates.dated_timeline(all)?;
        self.map_cells(|record, cell| {
            let date_cell = dates.column.cell(record);
            let Some(day) = Timestamp::parse(date_cell).and_then(|timestamp| timestamp.day) else {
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
            if clock.seconds > SECONDS_PER_DAY {
                let help = format!(
                    "correct the cell; if these are durations, add {}",
                    self.hours_option()
                );
                return Err(self.refuse(cell, "is not a time of day", help));
            }
            Ok(midnight + timeline.since_start(clock, self, cell)?)
        })
    }

    /// The seconds since the start, with every clock time on the day of the start.
    fn on_first_day(&self, all: &[ColumnReader<'g>], start: Start) -> Result<Times, TableError> {
        let mut timeline = Timeline::new(start, all);
        self.map_cells(|_, cell| timeline.since_start(self.clock(cell)?, self, cell))
    }

    /// Moves the times on by a day each time that they fall by more than 12 h.
    fn count_midnights(&self, times: &mut Times) -> Result<(), TableError> {
        let (midnights, steps_back): (Vec<_>, Vec<_>) =
            backward_steps(times).partition(BackwardStep::is_midnight);
        if let (Some(midnight), Some(step_back)) = (midnights.first(), steps_back.first()) {
            let complaint = format!(
                "is ambiguous: on the next day, or on the same day of an unsorted column, as {} in row {} suggests",
                quote(self.column.cell(step_back.record)),
                self.grid.rows[step_back.record]
            );
            let help = format!(
                "sort the rows, or add a `date` column; for one day, add {} for the time since midnight",
                self.hours_option()
            );
            return Err(self.refuse_record(midnight.record, &complaint, help));
        }
        for (record, time) in times.iter_mut().enumerate() {
            let days = midnights.partition_point(|midnight| midnight.record <= record);
            *time = time.map(|time| time + days as f64 * SECONDS_PER_DAY);
        }
        Ok(())
    }

    /// Refuses to add a day or a start to `0:02:30` in a column such as `cycle_time`.
    fn refuse_likely_durations(&self, times: &Times) -> Result<(), TableError> {
        let role = self.role();
        if !matches!(role, Role::LikelyDuration | Role::Unknown) {
            return Ok(());
        }
        let durations = self.clock_readings()?;
        let are_short = durations.iter().flatten().all(|seconds| *seconds < 3600.0);
        let first_shifted = times
            .iter()
            .zip(&durations)
            .position(|(time, duration)| time != duration);
        match first_shifted {
            Some(record) if role == Role::LikelyDuration || are_short => {
                let help = format!(
                    "for durations, add {}; for times of day, name the column `{}_at`",
                    self.hours_option(),
                    self.name()
                );
                Err(self.refuse_record(record, "is ambiguous: a duration, or a time of day", help))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a time that may be meant for the next day: one that lies far before the first time of its row, or an end
    /// that lies before it at all.
    fn refuse_doubtful_day(
        &self,
        times: &Times,
        all: &[ColumnReader<'g>],
        start: Start,
    ) -> Result<(), TableError> {
        let Some(first) = all.iter().find(|other| other.holds_times_of_day()) else {
            return Ok(());
        };
        // The first column may be an end, and its own start then has nothing to go by.
        let is_anchor = first.name() != self.name() && first.start_column(all).is_none();
        if !is_anchor || self.start_column(all).is_some() {
            return Ok(());
        }
        let margin = if self.role() == Role::End {
            0.0
        } else {
            SECONDS_PER_DAY / 2.0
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
            self.hours_option()
        );
        Err(self.refuse_record(record, &complaint, help))
    }
}

fn date_columns<'a, 'g>(all: &'a [ColumnReader<'g>]) -> impl Iterator<Item = &'a ColumnReader<'g>> {
    all.iter()
        .filter(|reader| reader.inferred.cell_type == CellType::Dates)
}
