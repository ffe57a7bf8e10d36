//! Turns replications into answers: figures with intervals, verdicts on `expect`s, and comparisons of variants.

mod average;
mod budget;
mod chance;
mod closed;
mod feasibility;
mod figure;
mod findings;
mod growth;
mod history;
mod measure;
mod moments;
mod monitor;
mod percentiles;
mod pool;
mod precision;
mod project;
mod ranking;
mod replicate;
mod series;
mod servers;
mod settling;
pub mod shard;
mod sweep;
mod unfinished;
mod warmup;

pub use crate::engine::rehearse;
pub use figure::{Estimate, Figure, Figures, Scale};
pub use findings::{Findings, Results, Settings, Verdict, run};
pub use growth::Growth;
pub use history::{History, Output, Step};
pub use monitor::{Monitor, replay_on};
pub use project::Project;
pub use ranking::{Ranking, Standing};
pub use replicate::Tracer;
pub use sweep::{Ending, Shard, Sweep, Variant};
pub use warmup::with_warmup;
