//! Turns replications into answers: figures with confidence intervals, verdicts on `expect`s, and
//! comparisons of variants.
//!
//! [`run()`] makes all the replications of one model. [`Sweep::run`] does that for each variant of
//! an experiment, and [`Ranking`] compares the variants.
//!
//! # Invariants
//!
//! - The number of threads changes no result. Replications run side by side, but are pooled in the
//!   order of their numbers.
//! - Results are pooled as they come, and the outcome of a replication is then dropped.
//! - A [`Figure`] has its own names and units, so it can be shown or stored without its model.
//! - The serde form of all that a [`Sweep`] holds is the shard format, which every later release
//!   must read.
//!
//! # Modules
//!
//! | job | modules |
//! | --- | --- |
//! | one run | `run`, `replicate`, `results`, `expect`, `warnings` |
//! | pooling replications | `pool`, `accumulator`, `series`, `record_series`, `moments`, `percentiles`, `metric`, `server_shares`, `figure` |
//! | how long and how often to run | `warmup`, `settling`, `precision`, `randomness` |
//! | what else is said of a run | `growth`, `unfinished`, `closed_loop`, `history`, `sample` |
//! | experiments | `sweep`, `variant`, `packed`, `feasibility`, `ranking`, [`shard`] |
//! | files, threads and memory | `project`, `monitor`, `memory_budget` |
//!
//! # Example
//!
//! A part comes every 10 s and is pressed for 4 s, so the press is busy 40 % of the time.
//!
//! ```
//! use diorama_base::source::MemoryFiles;
//! use diorama_compiler::Overrides;
//! use diorama_study::{Monitor, Project};
//!
//! let text = "source parts { every: 10 s }
//!     station press { time: 4 s }
//!     sink shipped
//!     parts -> press -> shipped
//!     run { warmup: 1 min, duration: 1 h, replications: 3 }";
//! let files = MemoryFiles::default().with("line.flow", text);
//! let project = Project::new(files, "line.flow".as_ref(), Overrides::default());
//! let model = project.compile().model.unwrap();
//!
//! let study = diorama_study::run(&model, None, None, &Monitor::default()).unwrap();
//! assert_eq!(study.results.run.replications, 3);
//! let utilization = study.results.elements["press"].mean_at("utilization");
//! assert!((utilization - 0.4).abs() < 1e-9);
//! ```

mod accumulator;
mod closed_loop;
mod expect;
mod feasibility;
mod figure;
mod growth;
mod history;
mod memory_budget;
mod metric;
mod moments;
mod monitor;
mod packed;
mod percentiles;
mod pool;
mod precision;
mod project;
mod randomness;
mod ranking;
mod record_series;
mod replicate;
mod results;
mod run;
mod sample;
mod series;
mod server_shares;
mod settling;
pub mod shard;
mod sweep;
mod unfinished;
mod variant;
mod warmup;
mod warnings;

pub use diorama_engine::check_initial_state;

pub use self::expect::Verdict;
pub use self::figure::{Estimate, Figure, Figures, Scale};
pub use self::growth::Growth;
pub use self::history::{Deliveries, History, HistoryStep};
pub use self::monitor::{Monitor, on_replay_threads};
pub use self::project::Project;
pub use self::ranking::{Ranking, Standing};
pub use self::replicate::{Onlookers, Tracer};
pub use self::results::{Results, Settings};
pub use self::run::{StudyResult, run, run_observed};
pub use self::sample::Sample;
pub use self::sweep::{Shard, Sweep};
pub use self::variant::{Variant, VariantOutcome};
pub use self::warmup::with_warmup;
