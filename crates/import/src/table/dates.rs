//! Converts dates to seconds since the start.

use jiff::civil::{Date, date};

use super::TableError;
use super::convert::ColumnReader;
use super::infer::CellType;
use super::timestamp::{Clock, DateOrder, Start, Timestamp, WrittenDate};

/// The seconds in a day.
pub const SECONDS_PER_DAY: f64 = 86_400.0;

/// Counts the clock times of one column from that of the start.
pub struct Timeline {
    start: Start,
    /// The table's first offset from UTC, which a start without one is taken to share.
    first_offset: Option<i32>,
}

impl Timeline {
    pub fn new(start: Start, all: &[ColumnReader]) -> Timeline {
        let timed = all.iter().filter(|reader| {
            matches!(
                reader.inferred.cell_type,
                CellType::Dates | CellType::Clocks
            )
        });
        let mut first_cells =
            timed.filter_map(|reader| reader.column.cells().find(|cell| !cell.is_empty()));
        Timeline {
            start,
            first_offset: first_cells.find_map(|cell| Timestamp::parse(cell)?.clock?.offset),
        }
    }

    /// The seconds from the start to `clock` on the same day. `column` and `cell` are for the error.
    pub fn since_start(
        &mut self,
        clock: Clock,
        column: &ColumnReader,
        cell: &str,
    ) -> Result<f64, TableError> {
        let ahead = match (clock.offset, self.start.offset) {
            (Some(offset), Some(start_offset)) => offset - start_offset,
            (Some(offset), None) => {
                let first_offset = *self.first_offset.get_or_insert(offset);
                if offset != first_offset {
                    let help = "give `start` its offset too, as in `\"2025-03-03 06:00+01:00\"`";
                    return Err(column.refuse(
                        cell,
                        "has another offset from UTC than the cells before it",
                        help,
                    ));
                }
                0
            }
            (None, _) => 0,
        };
        Ok(clock.seconds - f64::from(ahead) - self.start.seconds)
    }
}

impl<'g> ColumnReader<'g> {
    /// The seconds in a column of dates.
    pub fn dates(&self, all: &[ColumnReader<'g>]) -> Result<Vec<Option<f64>>, TableError> {
        const MIDNIGHT: Clock = Clock {
            seconds: 0.0,
            is_short: false,
            offset: None,
        };
        let (start_date, mut timeline) = self.dated_timeline(all)?;
        self.map_cells(|_, cell| {
            let (date, clock) = self.date_and_clock(cell)?;
            let clock = clock.unwrap_or(MIDNIGHT);
            if clock.seconds > SECONDS_PER_DAY {
                return Err(self.wrong_type(cell, "a time of day"));
            }
            let midnight = date.duration_since(start_date).as_secs_f64();
            Ok(midnight + timeline.since_start(clock, self, cell)?)
        })
    }

    /// The date of the start and a timeline from its clock time, for a column of dates.
    ///
    /// If the start has no date, the error suggests the earliest in the table.
    pub fn dated_timeline(&self, all: &[ColumnReader<'g>]) -> Result<(Date, Timeline), TableError> {
        if let Some(start) = self.settings.start
            && let Some(date) = start.date
        {
            return Ok((date, Timeline::new(start, all)));
        }
        // What is wrong with the dates themselves comes first, since it bears on which is the earliest.
        let own = self.map_cells(|_, cell| Ok(self.date_and_clock(cell)?.0))?;
        let others = all.iter().filter(|other| {
            other.inferred.cell_type == CellType::Dates && other.name() != self.name()
        });
        let others = others.flat_map(|other| {
            other
                .column
                .cells()
                .filter_map(|cell| Some(other.date_and_clock(cell).ok()?.0))
        });
        let earliest = own
            .iter()
            .flatten()
            .copied()
            .chain(others)
            .min()
            .unwrap_or_default();
        let first = own.iter().position(Option::is_some).unwrap_or(0);
        let help = format!(
            "say when time 0 is, as in `start: \"{earliest} 00:00\"`, or add `text: [\"{}\"]`",
            self.name()
        );
        let complaint = "is a date, so the table needs a date to count from";
        Err(self.refuse_record(first, complaint, help))
    }

    fn date_and_clock(&self, cell: &str) -> Result<(Date, Option<Clock>), TableError> {
        let Some(Timestamp {
            day: Some(day),
            clock,
        }) = Timestamp::parse(cell)
        else {
            return Err(self.wrong_type(cell, "a date"));
        };
        Ok((self.date(day, cell)?, clock))
    }

    /// Refuses numbers that look like a spreadsheet's serial dates. It saves a date that has lost its format as the
    /// days since 30 December 1899.
    pub fn refuse_serial_dates(&self, values: &[Option<f64>]) -> Result<(), TableError> {
        let Some(start) = self.settings.start.and_then(|start| start.date) else {
            return Ok(());
        };
        let start = start.duration_since(date(1899, 12, 30)).as_secs_f64() / SECONDS_PER_DAY;
        let is_named_as_time = self
            .name()
            .split('_')
            .any(|word| matches!(word, "time" | "date" | "due"));
        let is_near_start = |days: &f64| (start - 366.0..start + 3660.0).contains(days);
        match values.iter().position(Option::is_some) {
            Some(first) if is_named_as_time && values.iter().flatten().all(is_near_start) => {
                let help = "format the column as dates and save it again; if these are no dates, give it a unit";
                let complaint = "looks like a spreadsheet's number for a date";
                Err(self.refuse_record(first, complaint, help))
            }
            _ => Ok(()),
        }
    }

    /// The one date that a cell can be, by the option `dates` or the orders that fit the column.
    pub fn date(&self, day: WrittenDate, cell: &str) -> Result<Date, TableError> {
        let mut orders = self.inferred.orders;
        match self.settings.order {
            Some(given) => orders.possible = DateOrder::ALL.map(|order| order == given),
            None if day.is_dotted => {
                orders.narrow(DateOrder::ALL.map(|order| order == DateOrder::Day))
            }
            None => {}
        }
        let mut dates = orders
            .of(DateOrder::ALL)
            .filter_map(|order| Some((order, day.date(order)?)));
        let Some((order, date)) = dates.next() else {
            let is_date = DateOrder::ALL
                .into_iter()
                .any(|order| day.date(order).is_some());
            return Err(match orders.of(DateOrder::ALL).next().filter(|_| is_date) {
                Some(order) => self.wrong_type(cell, &format!("a date with the {}", order.name())),
                None => self.wrong_type(cell, "a date in the calendar"),
            });
        };
        match dates.find(|&(_, other)| other != date) {
            None => Ok(date),
            Some((other_order, other)) => Err(self.refuse(
                cell,
                &format!(
                    "is ambiguous: {} or {}",
                    date.strftime("%-d %B %Y"),
                    other.strftime("%-d %B %Y")
                ),
                format!(
                    "add `dates: \"{}\"` or `dates: \"{}\"`",
                    order.name(),
                    other_order.name()
                ),
            )),
        }
    }
}
