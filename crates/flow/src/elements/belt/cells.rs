//! The fixed trays of a tray sorter: which are free, and when the next of those passes a point.

use std::collections::BTreeSet;

use super::drive::{FineLength, Line};

/// The cells of a loop. The tail of cell `k` has the coordinate `k × lap ÷ count`.
pub struct Cells {
    lap: FineLength,
    count: u32,
    free: BTreeSet<u32>,
    /// How far past a point a tail still counts as at it. That is the slack of the highest speed so
    /// far, so that a belt which slows down as a cell arrives does not miss it by a rounding.
    overrun: FineLength,
}

impl Cells {
    pub fn new(lap: FineLength, count: u32) -> Cells {
        Cells {
            lap,
            count,
            free: (0..count).collect(),
            overrun: 0,
        }
    }

    pub fn is_full(&self) -> bool {
        self.free.is_empty()
    }

    /// The tail of the free cell that is at `distance` or comes there next, on the lap on which it
    /// does. `belt` is the line of coordinate 0.
    pub fn next_free(&mut self, distance: FineLength, belt: Line) -> Option<Line> {
        self.overrun = self.overrun.max(belt.slack);
        let furthest = distance + self.overrun;
        let coordinate = (furthest - belt.position).rem_euclid(self.lap);
        // The last cell whose coordinate, which is rounded down, is not above that.
        let last = ((coordinate + 1) * FineLength::from(self.count) - 1) / self.lap;
        let behind = self.free.range(..=last as u32).next_back();
        let cell = *behind.or(self.free.last())?;
        let to_go = (coordinate - self.coordinate(cell)).rem_euclid(self.lap);
        Some(Line {
            position: furthest - to_go,
            ..belt
        })
    }

    /// Notes that the cell at this coordinate has got a load.
    pub fn fill(&mut self, coordinate: FineLength) {
        let was_free = self.free.remove(&self.cell_at(coordinate));
        debug_assert!(was_free, "a cell holds one load");
    }

    /// Notes that the cell at this coordinate has lost its load.
    pub fn empty(&mut self, coordinate: FineLength) {
        self.free.insert(self.cell_at(coordinate));
    }

    fn coordinate(&self, cell: u32) -> FineLength {
        self.lap * FineLength::from(cell) / FineLength::from(self.count)
    }

    /// The cell whose tail is nearest to a coordinate from 0 to the lap.
    fn cell_at(&self, coordinate: FineLength) -> u32 {
        let nearest = (coordinate * FineLength::from(self.count) + self.lap / 2) / self.lap;
        nearest as u32 % self.count
    }
}
