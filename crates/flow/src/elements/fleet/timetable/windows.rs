//! The windows of time in which other vehicles leave a point free, for one search.

use std::ops::Range;

use foldhash::HashMap;

use super::{Block, Driver, Timetable};

/// A span in which all blocks of a point have a place.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub start: f64,
    pub end: f64,
    /// The earliest arrival that the search has found in it, for each leg and direction.
    pub earliest: [[f64; 2]; 2],
}

/// The windows of the points that a search has come to.
#[derive(Default)]
pub(super) struct Windows {
    /// Those of one point are in a row, in order of time.
    pub all: Vec<Window>,
    /// For each point, the last search that came to it, and its windows there.
    by_point: Vec<(u64, Range<u32>)>,
    search: u64,
    /// The spans in which blocks with several places are full.
    full: HashMap<u32, Vec<[f64; 2]>>,
    /// Room for the spans in which a point is taken.
    taken: Vec<[f64; 2]>,
}

impl Windows {
    pub fn new(points: usize) -> Windows {
        Windows {
            by_point: vec![(0, 0..0); points],
            ..Windows::default()
        }
    }

    pub fn forget(&mut self) {
        self.search += 1;
        self.all.clear();
        self.full.clear();
    }

    /// The numbers of a point's windows. The vehicle's own bookings do not count.
    #[inline]
    pub fn of(&mut self, point: u32, driver: Driver, timetable: &Timetable) -> Range<u32> {
        if self.by_point[point as usize].0 != self.search {
            let first = self.all.len() as u32;
            self.find(point, driver, timetable);
            self.by_point[point as usize] = (self.search, first..self.all.len() as u32);
        }
        self.by_point[point as usize].1.clone()
    }

    fn find(&mut self, point: u32, driver: Driver, timetable: &Timetable) {
        let blocks = timetable.map.of(point);
        self.taken.clear();
        for &number in blocks {
            let block = &timetable.blocks[number as usize];
            if block.capacity == 1 {
                self.taken.extend(spans_of_others(block, driver));
            } else {
                let full = self
                    .full
                    .entry(number)
                    .or_insert_with(|| full_spans(block, driver));
                self.taken.extend_from_slice(full);
            }
        }
        if blocks.len() > 1 {
            self.taken.sort_by(|a, b| a[0].total_cmp(&b[0]));
        }
        let mut start = f64::NEG_INFINITY;
        for &[end, next_start] in self.taken.iter().chain(&[[f64::INFINITY; 2]]) {
            if start < end {
                self.all.push(Window {
                    start,
                    end,
                    earliest: [[f64::INFINITY; 2]; 2],
                });
            }
            start = start.max(next_start);
        }
    }
}

fn spans_of_others(block: &Block, driver: Driver) -> impl Iterator<Item = [f64; 2]> {
    let others = block.bookings.iter().filter(move |it| it.driver != driver);
    others.map(|it| [it.start, it.end])
}

/// The spans in which others have all places of a block. With the starts and the ends each in order,
/// a block of c places is full from any start until the end that lies c − 1 before it.
fn full_spans(block: &Block, driver: Driver) -> Vec<[f64; 2]> {
    let mut ends: Vec<_> = spans_of_others(block, driver).map(|[_, end]| end).collect();
    ends.sort_by(f64::total_cmp);
    let starts = spans_of_others(block, driver).skip(block.capacity - 1);
    let spans = starts.zip(ends).map(|([start, _], end)| [start, end]);
    spans.filter(|[start, end]| start < end).collect()
}
