//! Gives each replication with rigid bodies a thread pool of its own.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::thread;
use diorama_ir::Model;
use rayon::ThreadPoolBuilder;

use super::STACK_BYTES;

/// The stack of the thread that only waits for the pool.
const WAITER_STACK_BYTES: usize = 2 << 20;

/// Does `work` in a pool of one thread if the model has bodies. Rapier waits for every thread of
/// the pool that it finds itself in, and outside a pool it takes all cores.
pub fn in_own_pool<T: Send>(
    model: &Model,
    work: impl FnOnce() -> Result<T, Diagnostic> + Send,
) -> Result<T, Diagnostic> {
    if !model.physics.is_needed {
        return work();
    }
    let refusal = |error: &dyn std::error::Error| {
        Diagnostic::error(Code::Limit, format!("cannot start a thread: {error}"))
    };
    let pool = ThreadPoolBuilder::new()
        .num_threads(1)
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|error| refusal(&error))?;
    // A thread of another pool would take up more work while it waited for this one, so a plain
    // thread waits.
    thread::run("waiter", WAITER_STACK_BYTES, || pool.install(work))?
}
