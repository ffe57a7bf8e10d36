//! Keeps replications that hold very many loads from running side by side.
//!
//! They share a modest amount of memory. One at a time may take more, up to the bound of a single replication, and any
//! other that needs more waits for it to end. That changes no result.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};

const SHARED_BYTES: usize = 192 << 20;
/// A replication that takes less is not counted.
const NEGLIGIBLE_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct MemoryBudget {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    shared_bytes: usize,
    /// The thread of the replication that may take more.
    large: Option<ThreadId>,
}

/// What one replication has claimed. It is given back when this is dropped.
pub struct MemoryClaim<'b> {
    budget: &'b MemoryBudget,
    shared_bytes: Cell<usize>,
    is_large: Cell<bool>,
}

impl MemoryBudget {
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
        let fits = |state: &State| state.shared_bytes + more <= SHARED_BYTES;
        // A thread that waits for its crowd may take up another replication, which must not wait for the first.
        let must_wait =
            |state: &mut State| !fits(state) && state.large.is_some_and(|large| large != thread);
        let state = self
            .budget
            .state
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let mut state = self
            .budget
            .freed
            .wait_while(state, must_wait)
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
            let mut state = self
                .budget
                .state
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            state.shared_bytes -= self.shared_bytes.get();
            state.large.take_if(|_| self.is_large.get());
            self.budget.freed.notify_all();
        }
    }
}
