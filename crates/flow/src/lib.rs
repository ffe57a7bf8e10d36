//! The discrete-event engine of Diorama: loads that move along routes, event by event.
//!
//! A [`Plan`] is what all replications of a model share. A [`Simulation`] is one replication: the
//! elements, and the `World` that they have in common.
//!
//! ```
//! use std::path::Path;
//!
//! use diorama_base::source::MemoryFiles;
//! use diorama_flow::{Observers, Plan, Simulation};
//! use diorama_ir::{Time, Value};
//!
//! let text = "
//!     source parts { every: 10 s, limit: 3 }
//!     station press { time: 15 s }
//!     sink out
//!     parts -> press -> out
//! ";
//! let files = MemoryFiles::default().with("line.flow", text);
//! let compiled = diorama_compiler::compile(&files, Path::new("line.flow"), &Default::default());
//! let model = compiled.model.unwrap();
//!
//! let plan = Plan::new(&model);
//! let mut simulation = Simulation::new(&plan, 0, Observers::default());
//! simulation.run_until(Time::NEVER).unwrap();
//! let outcome = simulation.outcome().unwrap();
//!
//! // The press is busy from the first arrival on, so the makespan is 3 × 15 s.
//! assert_eq!(outcome.end.seconds(), 45.0);
//! assert_eq!(outcome.total.field("done"), Some(&Value::Number(3.0)));
//! ```
//!
//! # Invariants
//!
//! - Elements never call each other. Each changes itself and the world, and the simulation carries
//!   loads and news between them.
//! - The events of one instant come by phase, then by their owners' written order. Each field draws
//!   from its own stream. So a model and a seed give the same bytes everywhere.
//! - Nothing polls. Once an instant has settled, no load can move and none has been lost; debug
//!   builds assert both.
//! - Looking at a run, with a trace, a snapshot or a pause, changes no result.
//!
//! # Modules
//!
//! | module | job |
//! | --- | --- |
//! | `kernel` | clock, event queue, loads, `var`s, statistics; it imports no other module |
//! | `plan` | the routes as a graph, the road network, and who listens to which event |
//! | `services` | resources, work that can be paused, failures, rules, watchers, making loads |
//! | `elements` | the trait for a kind, the one list of kinds, and a file or folder for each |
//! | `transfer` | which load moves next, and by which route |
//! | `observe` | results, snapshots, the bottleneck, deadlocks and stalls |
//! | `world` | the kernel and the services together, as elements see them |
//! | `simulation`, `dispatch`, `prefetch` | the main loop, and how events reach their owners |
//! | [`bodies`] | what inlets and outlets need of a rigid-body engine |
//! | [`outcome`], [`replication`], [`quantile_sketch`] | what a replication hands to a study |

pub mod bodies;
mod dispatch;
mod elements;
mod kernel;
mod observe;
pub mod outcome;
mod plan;
mod prefetch;
pub mod replication;
mod services;
mod simulation;
mod transfer;
mod world;

pub use self::kernel::observers::{Observers, TraceEvent, TraceRow};
pub use self::kernel::quantile_sketch;
pub use self::observe::snapshot::{
    CellsView, LoadPosition, LoadView, LooseBodyView, MAX_LISTED, MAX_SLOTS_LISTED, MAX_UNITS,
    Snapshot, Unit, UnitPosition,
};
pub use self::observe::unit_state::UnitState;
pub use self::plan::Plan;
pub use self::simulation::Simulation;
