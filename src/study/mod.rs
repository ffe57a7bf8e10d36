//! Turns replications into answers: means with intervals, verdicts on `expect`s, and comparisons of variants.

mod average;
mod figure;
mod findings;
mod history;
mod moments;
mod monitor;
mod project;
mod ranking;
mod replicate;
pub mod shard;
mod sweep;
mod warmup;

pub use crate::engine::rehearse;
pub use figure::{Estimate, Figure, Figures, Scale};
pub use findings::{Findings, Results, Settings, Verdict, run};
pub use history::History;
pub use monitor::{Monitor, replay_on};
pub use project::Project;
pub use ranking::{Ranking, Standing};
pub use replicate::Tracer;
pub use sweep::{Ending, Shard, Sweep, Variant};
