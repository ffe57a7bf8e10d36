//! What looks at a run: results, snapshots, the search for the bottleneck, and the checks that stop
//! a run which is deadlocked, stranded or spinning. Each kind of element answers for itself.

pub mod active_periods;
pub mod bottleneck;
mod course;
pub mod deadlock;
pub mod results;
pub mod scene_env;
pub mod snapshot;
pub mod unit_state;
mod until;
pub mod watchdog;
