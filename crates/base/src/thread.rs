//! Threads for work that needs a larger stack than its caller may have.

use std::panic;
use std::thread::{self, Builder, Scope, ScopedJoinHandle};

use crate::diagnostic::{Code, Diagnostic};

/// Starts `work` on a scoped thread with a stack of `stack_bytes`.
pub fn start<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    stack_bytes: usize,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>, Diagnostic> {
    Builder::new()
        .name(name.to_owned())
        .stack_size(stack_bytes)
        .spawn_scoped(scope, work)
        .map_err(|error| {
            Diagnostic::error(Code::Machine, format!("cannot start a thread: {error}"))
        })
}

/// Runs `work` on a thread with a stack of `stack_bytes`, and waits for it. A panic there is
/// resumed in the caller.
pub fn run<T: Send>(
    name: &str,
    stack_bytes: usize,
    work: impl FnOnce() -> T + Send,
) -> Result<T, Diagnostic> {
    thread::scope(|scope| {
        let finished = start(scope, name, stack_bytes, work)?.join();
        Ok(finished.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}
