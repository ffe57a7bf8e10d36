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

pub use diorama_engine::check_initial_state;

pub use self::figure::{Estimate, Figure, Figures, Scale};
pub use self::findings::{Results, Settings, StudyResult, Verdict, run};
pub use self::growth::Growth;
pub use self::history::{History, Output, Step};
pub use self::monitor::{Monitor, replay_on};
pub use self::project::Project;
pub use self::ranking::{Ranking, Standing};
pub use self::replicate::Tracer;
pub use self::sweep::{Shard, Sweep, Variant, VariantOutcome};
pub use self::warmup::with_warmup;
