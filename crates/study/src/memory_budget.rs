//! Keeps replications that hold very many loads from running side by side.
//!
//! They share a modest amount of memory. One at a time may take more, up to the bound of a single
//! replication, and any other that needs more waits for it to end. That changes no result.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

/// The memory that all replications share, apart from the one that may take more.
const SHARED_BYTES: usize = 192 << 20;
/// The size up to which a replication is not counted.
const NEGLIGIBLE_BYTES: usize = 1 << 20;

/// The memory for loads that the replications of a study have claimed.
#[derive(Debug, Default)]
pub struct MemoryBudget {
    state: Mutex<Usage>,
    /// Wakes the replications that wait for memory.
    freed: Condvar,
}

/// The part of a budget that is behind its lock.
#[derive(Debug, Default)]
struct Usage {
    shared_bytes: usize,
    /// The thread of the replication that may take more.
    large: Option<ThreadId>,
}

/// The memory that one replication has claimed. It is given back when this is dropped.
pub struct MemoryClaim<'b> {
    budget: &'b MemoryBudget,
    shared_bytes: Cell<usize>,
    /// Whether this is the one replication that may go beyond the shared amount.
    is_large: Cell<bool>,
}

impl MemoryBudget {
    fn lock(&self) -> MutexGuard<'_, Usage> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Opens a claim of no bytes.
    pub fn claim(&self) -> MemoryClaim<'_> {
        MemoryClaim {
            budget: self,
            shared_bytes: Cell::new(0),
            is_large: Cell::new(false),
        }
    }
}

impl MemoryClaim<'_> {
    /// Returns once the replication may take so many bytes in all.
    pub fn grow_to(&self, bytes: usize) {
        if self.is_large.get() || bytes <= NEGLIGIBLE_BYTES.max(self.shared_bytes.get()) {
            return;
        }
        let thread = thread::current().id();
        let more = bytes - self.shared_bytes.get();
        let fits = |state: &Usage| state.shared_bytes + more <= SHARED_BYTES;
        // A thread that waits for its crowd may take up another replication, which must not wait
        // for the first.
        let must_wait =
            |state: &mut Usage| !fits(state) && state.large.is_some_and(|large| large != thread);
        let mut state = self
            .budget
            .freed
            .wait_while(self.budget.lock(), must_wait)
            .unwrap_or_else(PoisonError::into_inner);
        if fits(&state) || state.large.is_some() {
            state.shared_bytes += more;
            self.shared_bytes.set(bytes);
        } else {
            state.large = Some(thread);
            state.shared_bytes -= self.shared_bytes.take();
            self.is_large.set(true);
            self.budget.freed.notify_all();
        }
    }
}

impl Drop for MemoryClaim<'_> {
    fn drop(&mut self) {
        if self.is_large.get() || self.shared_bytes.get() > 0 {
            let mut state = self.budget.lock();
            state.shared_bytes -= self.shared_bytes.get();
            if self.is_large.get() {
                state.large = None;
            }
            self.budget.freed.notify_all();
        }
    }
}
