//! Runs one replication of a model. An engine sees the IR alone: no syntax tree, no units, no names to look up.

mod crowd;
mod dynamics;
mod motion;
mod own_pool;
mod particles;
mod rigid;
mod simulation;

pub use diorama_flow::outcome::{Outcome, eval_on_outcome};
pub use diorama_flow::replication::{Observed, Replication, ResultPath, Shares};
pub use diorama_flow::spread::{EXACT, QuantileSketch};
pub use diorama_flow::{
    Grain, LoadPosition, LoadView, MAX_LISTED, MAX_UNITS, Observers, Plan, Snapshot, TraceEvent,
    TraceRow, Unit, UnitPosition,
};

pub use self::crowd::{Appearance, max_threads};
pub use self::motion::Placed;
pub use self::own_pool::in_own_pool;
pub use self::simulation::{Simulation, check_initial_state, simulate};

/// For a thread that simulates. The formula machine recurses as deeply as a formula nests.
pub const STACK_BYTES: usize = 64 << 20;
