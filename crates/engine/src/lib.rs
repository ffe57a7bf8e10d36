//! Runs one replication of a model. An engine sees the IR alone: no syntax tree, no units, no names to look up.

mod alone;
mod crowd;
mod dynamics;
mod motion;
mod particles;
mod rigid;
mod simulation;

pub use diorama_flow::outcome::{Outcome, judge};
pub use diorama_flow::replication::{Observed, Replication, ResultPath, Shares};
pub use diorama_flow::spread::{EXACT, Spread};
pub use diorama_flow::{
    Grain, MOST_LISTED, MOST_UNITS, Plan, Seat, Sighting, Snapshot, TraceRow, Unit, Watch,
    Whereabouts,
};

pub use self::alone::alone;
pub use self::crowd::{Appearance, most_threads};
pub use self::motion::Placed;
pub use self::simulation::{Simulation, rehearse, simulate};

/// For a thread that simulates. The formula machine recurses as deeply as a formula nests.
pub const STACK_BYTES: usize = 64 << 20;
