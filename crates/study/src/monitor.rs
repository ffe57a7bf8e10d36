//! What the threads of a study share with whoever watches it.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_engine::STACK_BYTES;
use diorama_engine::max_threads;
use diorama_ir::{Model, Time};
use rayon::ThreadPoolBuilder;

use super::budget::MemoryBudget;

/// How far a study has come, and whether it should stop.
#[derive(Debug, Default)]
pub struct Monitor {
    /// Shared, so that a signal handler can set it.
    pub interrupt: Arc<AtomicBool>,
    pub(super) memory: MemoryBudget,
    parts: AtomicU64,
    replications: AtomicU64,
    clock: AtomicU64,
}

/// So many parts make one run with all its replications.
const PARTS: f64 = 1e12;

impl Monitor {
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Relaxed)
    }

    /// How many runs are done, with the fractions of those under way whose length is known.
    pub fn runs(&self) -> f64 {
        self.parts.load(Relaxed) as f64 / PARTS
    }

    pub fn replications(&self) -> u64 {
        self.replications.load(Relaxed)
    }

    /// The clock of the replication that was last heard from.
    pub fn clock(&self) -> Time {
        Time(self.clock.load(Relaxed))
    }

    pub(super) fn advance(&self, runs: f64) {
        self.parts.fetch_add((runs * PARTS).round() as u64, Relaxed);
    }

    pub(super) fn count_replication(&self) {
        self.replications.fetch_add(1, Relaxed);
    }

    /// Notes a replication's clock, and tells it whether to go on.
    pub fn hear(&self, now: Time) -> ControlFlow<()> {
        self.clock.store(now.0, Relaxed);
        if self.is_interrupted() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

pub(super) fn cores(jobs: Option<NonZeroUsize>) -> usize {
    jobs.or_else(|| std::thread::available_parallelism().ok())
        .map_or(1, NonZeroUsize::get)
}

/// Does `work`, which runs one replication of a model again, on no more than `jobs` threads.
pub fn replay_on<T: Send>(
    jobs: Option<NonZeroUsize>,
    model: &Model,
    work: impl FnOnce() -> Result<T, Diagnostic> + Send,
) -> Result<T, Diagnostic> {
    on_threads(jobs, max_threads(model), work)?
}

/// Does `work` on a pool of `jobs` threads, or of one for each core, but of no more than there are `tasks`.
pub(super) fn on_threads<T: Send>(
    jobs: Option<NonZeroUsize>,
    tasks: usize,
    work: impl FnOnce() -> T + Send,
) -> Result<T, Diagnostic> {
    let threads = if tasks > 1 { cores(jobs).min(tasks) } else { 1 };
    match ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .build()
    {
        Ok(pool) => Ok(pool.install(work)),
        Err(error) => Err(Diagnostic::error(
            Code::Limit,
            format!("cannot start {threads} threads: {error}"),
        )
        .help("use fewer jobs")),
    }
}
