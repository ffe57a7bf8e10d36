//! The moves of loads between two samples, from the trace. A snapshot cannot tell where a new load
//! has come from, or where one that is gone went.

use diorama_engine::{TraceEvent, TraceRow};
use diorama_ir::ElementId;
use foldhash::HashMap;

/// The first and the last element that a load has been in since the last sample.
#[derive(Clone, Copy)]
pub struct Move {
    pub first: ElementId,
    pub last: ElementId,
}

/// The moves since the last sample.
#[derive(Default)]
pub struct RecentMoves {
    by_serial: HashMap<u64, Move>,
    /// The number of rows of the trace since then, but those of vehicles. It is `None` until the first sample, so what
    /// comes before a window fills nothing.
    rows: Option<u64>,
}

impl RecentMoves {
    /// Takes note of a row of the trace.
    pub fn note(&mut self, row: TraceRow) {
        use TraceEvent::{Create, Enter, Leave};
        let Some(rows) = &mut self.rows else { return };
        *rows += u64::from(row.vehicle.is_none());
        if let Some((serial, _)) = row.load
            && matches!(row.event, Create | Enter | Leave)
        {
            let load_move = self.by_serial.entry(serial).or_insert(Move {
                first: row.element,
                last: row.element,
            });
            load_move.last = row.element;
        }
    }

    /// The move of the load with this serial number, if it has moved.
    pub(super) fn of(&self, serial: u64) -> Option<Move> {
        self.by_serial.get(&serial).copied()
    }

    /// Forgets the moves so far, and gives the number of rows that there have been.
    pub(super) fn restart(&mut self) -> u64 {
        self.by_serial.clear();
        self.rows.replace(0).unwrap_or(0)
    }

    /// Takes no more notes, since the window is over.
    pub fn stop(&mut self) {
        self.rows = None;
    }
}
