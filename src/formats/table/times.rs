//! From dates and clock times to seconds since the start.

use jiff::civil::{Date, date};

use super::TableError;
use super::convert::Reader;
use super::moment::{Clock, Day, Moment, Order, Start};
use super::survey::Content;
use crate::units::Dimension;

const DAY: f64 = 86_400.0;

impl Reader<'_> {
    pub fn times(&self, all: &[Reader]) -> Result<Vec<Option<f64>>, TableError> {
        if self.survey.content == Content::Dates {
            let mut zone = None;
            return self.each(|_, cell| {
                let moment = Moment::parse(cell).and_then(|moment| Some((moment.day?, moment.clock)));
                let (day, clock) = moment.ok_or_else(|| self.stray(cell, "a date"))?;
                self.since_start(cell, self.date(day, cell)?, clock, &mut zone)
            });
        }
        let in_minutes = self.column.heading.note.eq_ignore_ascii_case("mm:ss");
        match (&self.scale, self.settings.start) {
            (None, _) if in_minutes => self.durations(Some(60.0)),
            (Some(scale), _) if scale.unit.dimension() == Dimension::TIME => self.durations(Some(scale.to_si(1.0))),
            (Some(scale), _) => self.each(|_, cell| Err(self.stray(cell, &scale.unit.dimension().describe()))),
            (None, None) => self.durations(self.column.heading.note.to_lowercase().ends_with("h:mm").then_some(3600.0)),
            (None, Some(start)) => match self.date_column(all) {
                Some(dates) => self.clocks_on(dates),
                None => self.clocks_since(start),
            },
        }
    }

    /// A spreadsheet saves a date that has lost its format as the number of days since 30 December 1899.
    pub fn refuse_day_numbers(&self, values: &[Option<f64>]) -> Result<(), TableError> {
        let Some(start) = self.settings.start.and_then(|start| start.date) else { return Ok(()) };
        let start = start.duration_since(date(1899, 12, 30)).as_secs_f64() / DAY;
        let names_moment = self.name().split('_').any(|word| matches!(word, "time" | "date" | "due"));
        let is_near_start = |days: &f64| (start - 366.0..start + 3660.0).contains(days);
        match values.iter().position(Option::is_some) {
            Some(first) if names_moment && values.iter().flatten().all(is_near_start) => {
                let help = "format the column as dates and save it again; if these are no dates, give it a unit";
                let error = self.refuse(self.column.cell(first), "looks like a spreadsheet's number for a date", help);
                Err(error.in_row(self.grid.rows[first]))
            }
            _ => Ok(()),
        }
    }

    fn clock(&self, cell: &str) -> Result<Clock, TableError> {
        let clock = Moment::parse(cell).filter(|moment| moment.day.is_none()).and_then(|moment| moment.clock);
        clock.ok_or_else(|| self.stray(cell, "a clock time"))
    }

    fn date(&self, day: Day, cell: &str) -> Result<Date, TableError> {
        let mut orders = self.survey.orders;
        match self.settings.order {
            Some(given) => orders.possible = Order::ALL.map(|order| order == given),
            None if day.is_dotted => orders.narrow(Order::ALL.map(|order| order == Order::Day)),
            None => {}
        }
        let mut dates = orders.of(Order::ALL).filter_map(|order| Some((order, day.date(order)?)));
        let Some((order, date)) = dates.next() else {
            let is_date = Order::ALL.into_iter().any(|order| day.date(order).is_some());
            return Err(match orders.of(Order::ALL).next().filter(|_| is_date) {
                Some(order) => self.stray(cell, &format!("a date with the {}", order.name())),
                None => self.stray(cell, "a date in the calendar"),
            });
        };
        match dates.find(|&(_, other)| other != date) {
            None => Ok(date),
            Some((other_order, other)) => Err(self.refuse(
                cell,
                &format!("is ambiguous: {} or {}", date.strftime("%-d %B %Y"), other.strftime("%-d %B %Y")),
                format!("add `dates: \"{}\"` or `dates: \"{}\"`", order.name(), other_order.name()),
            )),
        }
    }

    /// `zone` keeps the column's first offset from UTC, which a start without one is taken to share.
    fn since_start(
        &self,
        cell: &str,
        date: Date,
        clock: Option<Clock>,
        zone: &mut Option<i32>,
    ) -> Result<f64, TableError> {
        let Some((start_date, start)) = self.settings.start.and_then(|start| Some((start.date?, start))) else {
            let help =
                format!("say when time 0 is, as in `start: \"{date} 00:00\"`, or add `text: [\"{}\"]`", self.name());
            return Err(self.refuse(cell, "is a date, so the table needs a date to count from", help));
        };
        let (seconds, offset) = clock.map_or((0.0, None), |clock| (clock.seconds, clock.offset));
        if seconds > DAY {
            return Err(self.stray(cell, "a time of day"));
        }
        let ahead = match (offset, start.offset) {
            (Some(offset), Some(start_offset)) => offset - start_offset,
            (Some(offset), None) if offset != *zone.get_or_insert(offset) => {
                let help = "give `start` its offset too, as in `\"2025-03-03 06:00+01:00\"`";
                return Err(self.refuse(cell, "has another offset from UTC than the cells above it", help));
            }
            _ => 0,
        };
        Ok((date.duration_since(start_date).as_secs() - i64::from(ahead)) as f64 - start.seconds + seconds)
    }

    /// Reads `2:30` by `unit`, the column's unit in seconds: as hours and minutes, or as minutes and seconds.
    fn durations(&self, unit: Option<f64>) -> Result<Vec<Option<f64>>, TableError> {
        self.each(|_, cell| match (self.clock(cell)?, unit) {
            (Clock { is_short: false, seconds, .. }, _) => Ok(seconds),
            (clock, Some(unit)) => Ok(if unit < 3600.0 { clock.seconds / 60.0 } else { clock.seconds }),
            (_, None) => Err(self.refuse(
                cell,
                "is ambiguous: hours and minutes, or minutes and seconds",
                format!(
                    "for times of day, say when time 0 is, as in `start: \"06:00\"`; \
                     for durations, add `units: {{ {0}: 1 h }}` or `units: {{ {0}: 1 min }}`",
                    self.name()
                ),
            )),
        })
    }

    /// `date` goes with `time`, and `due_date` with `due_time`.
    fn date_column<'a>(&self, all: &'a [Reader<'a>]) -> Option<&'a Reader<'a>> {
        let name = self.name().replace("time", "date");
        all.iter().find(|other| other.survey.content == Content::Dates && other.name() == name)
    }

    fn clocks_on(&self, dates: &Reader) -> Result<Vec<Option<f64>>, TableError> {
        let mut zone = None;
        self.each(|record, cell| {
            let date_cell = dates.column.cell(record);
            let day = Moment::parse(date_cell).and_then(|moment| moment.day);
            let day =
                day.ok_or_else(|| self.refuse(cell, "has no date beside it", format!("fill in `{}`", dates.name())))?;
            dates.since_start(date_cell, dates.date(day, date_cell)?, Some(self.clock(cell)?), &mut zone)
        })
    }

    /// Clock times lie on the day of the start, or on the next once they have run over midnight.
    fn clocks_since(&self, start: Start) -> Result<Vec<Option<f64>>, TableError> {
        let mut latest: Option<f64> = None;
        self.each(|_, cell| {
            let mut since = self.clock(cell)?.seconds - start.seconds;
            if since < 0.0 && latest.is_some_and(|latest| latest - since > DAY / 2.0) {
                since += DAY;
            }
            if since < 0.0 {
                let help = format!(
                    "give the cells their dates, or start earlier; if these are durations, add `units: {{ {}: 1 h }}`",
                    self.name()
                );
                return Err(self.refuse(cell, "is a clock time before `start`", help));
            }
            latest = Some(latest.map_or(since, |latest| latest.max(since)));
            Ok(since)
        })
    }
}
