//! Runs one replication of a model. An engine sees the IR alone: no syntax tree, no units, no names to look up.

mod agenda;
mod alone;
mod crowd;
mod dynamics;
mod flow;
mod formula;
mod motion;
mod outcome;
mod particles;
mod random;
#[cfg(test)]
mod reference;
mod replication;
mod rigid;
mod simulation;
mod spread;
mod stats;

use std::ops::ControlFlow;

pub use self::alone::alone;
pub use self::crowd::{Appearance, most_threads};
pub use self::flow::{Grain, MOST_LISTED, MOST_UNITS, Plan, Seat, Sighting, Snapshot, Unit, Whereabouts};
pub use self::motion::Placed;
pub use self::outcome::{Outcome, judge};
pub use self::replication::{Observed, Replication, ResultPath, Shares};
#[cfg(any(test, fuzzing))]
pub use self::simulation::simulate;
pub use self::simulation::{Simulation, rehearse};
pub use self::spread::{EXACT, Spread};
use crate::ir::{ElementId, LoadTypeId, Time};

/// For a thread that simulates. The formula machine recurses as deeply as a formula nests.
pub const STACK_BYTES: usize = 64 << 20;

/// Those who look on during a run. They change no result.
#[derive(Default)]
pub struct Watch<'a> {
    pub trace: Option<&'a mut dyn FnMut(TraceRow)>,
    /// Told the clock every few milliseconds; `Break` cancels the run.
    pub progress: Option<&'a dyn Fn(Time) -> ControlFlow<()>>,
    /// Told the bytes that the loads are about to take. It may hold the run up until there is room for them.
    pub claim_memory: Option<&'a dyn Fn(usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TraceRow {
    pub time: Time,
    /// Loads are numbered from 1 through the whole model.
    pub load: Option<(u64, LoadTypeId)>,
    pub element: ElementId,
    pub event: &'static str,
}
