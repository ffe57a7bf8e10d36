//! Works out the times of all bookings anew, from where the vehicles are, and keeps their order.
//!
//! Without that, the bookings of a vehicle that is late would lie in the past, and each new course
//! would line up behind them. It drives all courses in thought, each as far as its turns allow, so it
//! needs no sorting and costs one step for each visit.

use super::{Block, CLAIMED, Driver, Timetable};

/// The seconds after which the times are stale: so many for each vehicle, which keeps the cost of a
/// trip about level, and no more than so many.
const STALE_PER_VEHICLE: f64 = 0.03;
const STALE_AT_MOST: f64 = 8.0;

/// How far the bookings of a block have been given their times.
#[derive(Default)]
pub(super) struct Progress {
    /// The retiming that this is of.
    round: u64,
    /// How many have their start.
    started: usize,
    /// The latest of those starts.
    last_start: f64,
    /// The places that none of them has had.
    unused: usize,
    /// For each place that has been given up, since when it is free.
    freed: Vec<f64>,
}

impl Block {
    /// Sets its progress back, the first time that a retiming comes to it.
    fn join_round(&mut self, round: u64) {
        let progress = &mut self.progress;
        if std::mem::replace(&mut progress.round, round) != round {
            let claimed = self.bookings.iter().take_while(|it| it.start == CLAIMED);
            progress.started = claimed.count();
            progress.last_start = 0.0;
            progress.unused = self.capacity - progress.started;
            progress.freed.clear();
        }
    }

    /// The vehicle whose booking is next to start, if there is a place for it.
    fn next_to_start(&self) -> Option<Driver> {
        let progress = &self.progress;
        let booking = self.bookings.get(progress.started)?;
        (progress.unused > 0 || !progress.freed.is_empty()).then_some(booking.driver)
    }

    /// Takes the place that is free first, and gives the earliest start of the next booking.
    fn take_place(&mut self) -> f64 {
        let progress = &mut self.progress;
        let freed = &mut progress.freed;
        let first = (0..freed.len()).min_by(|a, b| freed[*a].total_cmp(&freed[*b]));
        match first {
            Some(first) if progress.unused == 0 => {
                freed.swap_remove(first).max(progress.last_start)
            }
            _ => {
                progress.unused -= 1;
                progress.last_start
            }
        }
    }

    fn start_next(&mut self, time: f64) {
        self.bookings[self.progress.started].start = time;
        self.progress.started += 1;
        self.progress.last_start = time;
    }

    fn end_booking_of(&mut self, driver: Driver, time: f64) {
        let started = &mut self.bookings[..self.progress.started];
        if let Some(booking) = started.iter_mut().rfind(|it| it.driver == driver) {
            booking.end = time;
            self.progress.freed.push(time);
        }
    }
}

impl Timetable<'_> {
    pub(super) fn retime_if_stale(&mut self, now: f64) {
        let (last, round) = self.retimed;
        let stale_after = (STALE_PER_VEHICLE * self.courses.len() as f64).min(STALE_AT_MOST);
        if now - last < stale_after {
            return;
        }
        self.retimed = (now, round + 1);
        // For each vehicle, its last visit that has its times.
        let mut timed = Vec::with_capacity(self.courses.len());
        for course in &mut self.courses {
            course.visits[course.at].arrival = now;
            timed.push(course.at);
        }
        let mut pending: Vec<_> = (0..self.courses.len() as u32).map(Driver).collect();
        while let Some(driver) = pending.pop() {
            let last = &mut timed[driver.index()];
            while self.retime_visit(driver, *last + 1, &mut pending) {
                *last += 1;
            }
        }
        debug_assert!(
            self.courses
                .iter()
                .zip(timed)
                .all(|(course, last)| last + 1 == course.visits.len()),
            "bookings wait for each other in a circle"
        );
    }

    /// Gives a visit its times, if there is such a visit and those before it in its blocks have
    /// theirs. Adds the vehicles that can then go on to `pending`.
    fn retime_visit(&mut self, driver: Driver, index: usize, pending: &mut Vec<Driver>) -> bool {
        let (now, round) = self.retimed;
        let course = &mut self.courses[driver.index()];
        let Some(visit) = course.visits.get(index) else {
            return false;
        };
        let before = &course.visits[index - 1];
        let [from, to] = [before.point, visit.point];
        let mut departure = match index - 1 {
            last if last == course.at => course.likely_departure(now),
            last if last == course.stop => before.arrival + course.stay + visit.pause,
            _ => before.arrival + visit.pause,
        };
        if index > course.claimed {
            for block in self.map.beyond(to, from) {
                self.blocks[block].join_round(round);
                if self.blocks[block].next_to_start() != Some(driver) {
                    return false;
                }
            }
            for block in self.map.beyond(to, from) {
                departure = departure.max(self.blocks[block].take_place());
            }
            for block in self.map.beyond(to, from) {
                self.blocks[block].start_next(departure);
                pending.extend(self.blocks[block].next_to_start());
            }
        }
        let visit = &mut course.visits[index];
        visit.departure = departure;
        visit.arrival = departure + visit.travel;
        for block in self.map.beyond(from, to) {
            let block = &mut self.blocks[block];
            block.join_round(round);
            block.end_booking_of(driver, visit.arrival);
            pending.extend(block.next_to_start());
        }
        true
    }
}
