//! Runs one replication of a whole model: its flow, its scene and its physics, on one clock.
//!
//! The discrete-event engine, `diorama-flow`, keeps the clock. A [`Simulation`] lets it run up to
//! the next time that a probe or a stepped engine asks for, serves that, and goes on.
//!
//! # Invariants
//!
//! - An engine sees the IR alone, in SI units: no syntax tree, and no names to look up.
//! - The same model, seed and replication give the same bits on any platform and any number of
//!   threads. Physics is chaotic, so reordering floating-point operations changes results.
//! - Pausing a run, or looking at it, changes no result.
//! - A step has two halves. All engines evaluate their formulas on the old state, and then all
//!   advance. So simulated things may read each other.
//! - A model has only the engines that it needs, and one that is asleep asks for no step.
//!
//! # Modules
//!
//! | module | job |
//! | --- | --- |
//! | `simulation` | the main loop, and the public [`Simulation`] |
//! | `motion` | evaluates where things are, lazily; rigs, walkers and probes |
//! | `dynamics` | holds the three stepped engines below, and orders their steps |
//! | `rigid` | rigid bodies and joints: islands by RATTLE, and large heaps by rapier |
//! | `particles` | the mass-spring system: particles, springs, cloth and forces |
//! | `crowd` | crowds, by steering behaviours on a uniform grid |
//! | `activity` | finds when something first works or moves after the warm-up |
//! | `own_pool` | the thread pool that a replication with bodies must run in |
//!
//! # Example
//!
//! A ball that is thrown sideways at 3 m/s has gone 6 m after two seconds.
//!
//! ```
//! use std::path::Path;
//!
//! use diorama_base::source::MemoryFiles;
//! use diorama_compiler::{Overrides, compile};
//! use diorama_engine::{Observers, Plan, in_own_pool, simulate};
//!
//! let text = "
//! body ball { shape: sphere(10 cm), at: (0, 0, 50) m, velocity: (3, 0, 0) m/s }
//! run { duration: 2 s }
//! report distance = ball.position.x
//! ";
//! let files = MemoryFiles::default().with("throw.scene", text);
//! let compiled = compile(&files, Path::new("throw.scene"), &Overrides::default());
//! let model = compiled.model.unwrap();
//!
//! let run = || simulate(&Plan::new(&model), 0, Observers::default());
//! let outcome = in_own_pool(&model, run).unwrap();
//!
//! let distance = outcome.reports[0].number().unwrap();
//! assert!((distance - 6.0).abs() < 1e-6);
//! ```

mod activity;
mod crowd;
mod dynamics;
mod motion;
mod own_pool;
mod particles;
mod rigid;
mod simulation;

pub use diorama_flow::outcome::{Outcome, eval_on_outcome};
pub use diorama_flow::quantile_sketch::{MAX_EXACT_VALUES, QuantileSketch};
pub use diorama_flow::replication::{Observed, Replication, ResultPath, Shares};
pub use diorama_flow::{
    LoadPosition, LoadView, LooseBodyView, MAX_LISTED, MAX_SLOTS_LISTED, MAX_UNITS, Observers,
    Plan, Snapshot, TraceEvent, TraceRow, Unit, UnitPosition, UnitState,
};

pub use self::activity::ActivitySearch;
pub use self::crowd::{Appearance, max_threads};
pub use self::motion::Placed;
pub use self::own_pool::in_own_pool;
pub use self::simulation::{Simulation, check_initial_state, simulate};

/// The stack size of a thread that simulates. The interpreter recurses as deeply as a formula
/// nests.
pub const STACK_BYTES: usize = 64 << 20;
