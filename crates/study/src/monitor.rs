//! The threads of a study, and what they share with whoever waits for it: progress and interrupts.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_engine::{STACK_BYTES, max_threads};
use diorama_ir::{Model, Time};
use rayon::ThreadPoolBuilder;

use super::memory_budget::MemoryBudget;

/// How far a study has come, and whether it should stop.
#[derive(Debug, Default)]
pub struct Monitor {
    /// The flag that stops the study. It is shared, so that a signal handler can set it.
    pub interrupt: Arc<AtomicBool>,
    pub(super) memory: MemoryBudget,
    /// The progress so far, in units of which [`PARTS_PER_RUN`] make a run.
    progress: AtomicU64,
    replications: AtomicU64,
    clock: AtomicU64,
}

/// The units of progress that make one run with all its replications.
const PARTS_PER_RUN: f64 = 1e12;

impl Monitor {
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Relaxed)
    }

    /// How many runs are done, with the fractions of those under way whose length is known.
    pub fn runs(&self) -> f64 {
        self.progress.load(Relaxed) as f64 / PARTS_PER_RUN
    }

    /// How many replications have ended.
    pub fn replications(&self) -> u64 {
        self.replications.load(Relaxed)
    }

    /// The clock of the replication that last reported.
    pub fn clock(&self) -> Time {
        Time(self.clock.load(Relaxed))
    }

    /// Adds a share of a run to the progress.
    pub(super) fn advance(&self, runs: f64) {
        self.progress
            .fetch_add((runs * PARTS_PER_RUN).round() as u64, Relaxed);
    }

    pub(super) fn count_replication(&self) {
        self.replications.fetch_add(1, Relaxed);
    }

    /// Notes a replication's clock, and tells it whether to go on.
    pub(super) fn report_clock(&self, now: Time) -> ControlFlow<()> {
        self.clock.store(now.0, Relaxed);
        if self.is_interrupted() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// The number of threads to use: `jobs`, or else one for each core.
pub(super) fn cores(jobs: Option<NonZeroUsize>) -> usize {
    jobs.or_else(|| std::thread::available_parallelism().ok())
        .map_or(1, NonZeroUsize::get)
}

/// Does `work`, which runs one replication of a model again, on no more than `jobs` threads.
pub fn on_replay_threads<T: Send>(
    jobs: Option<NonZeroUsize>,
    model: &Model,
    work: impl FnOnce() -> Result<T, Diagnostic> + Send,
) -> Result<T, Diagnostic> {
    on_threads(jobs, max_threads(model), work)?
}

/// Does `work` on a pool of `jobs` threads, or of one for each core, but of no more than there are
/// `tasks`.
pub(super) fn on_threads<T: Send>(
    jobs: Option<NonZeroUsize>,
    tasks: usize,
    work: impl FnOnce() -> T + Send,
) -> Result<T, Diagnostic> {
    let threads = if tasks > 1 { cores(jobs).min(tasks) } else { 1 };
    let builder = ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES);
    let pool = builder.build().map_err(|error| {
        let message = format!("cannot start {threads} threads: {error}");
        Diagnostic::error(Code::Limit, message).help("use fewer jobs")
    })?;
    Ok(pool.install(work))
}
