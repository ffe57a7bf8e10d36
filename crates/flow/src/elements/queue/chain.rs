//! A queue of loads in which each names the one behind it, so that it takes no memory of its own.

use std::hint::select_unpredictable;

use diorama_ir::LoadId;

use crate::kernel::loads::Loads;

/// Stands for no load.
const NONE: LoadId = LoadId(u32::MAX);

/// An intrusive singly linked list of loads. A load is in one chain at most.
#[derive(Clone, Copy)]
pub struct Chain {
    first: LoadId,
    /// The last load. It means nothing while there is no first, and neither does what it has
    /// `behind`.
    last: LoadId,
}

impl Chain {
    pub const EMPTY: Chain = Chain {
        first: NONE,
        last: NONE,
    };

    #[inline(always)]
    pub fn first(self) -> Option<LoadId> {
        Some(self.first).filter(|first| *first != NONE)
    }

    /// Its first and its last load, or else this one twice. It takes no branch.
    #[inline(always)]
    pub fn ends_or(self, other: LoadId) -> [LoadId; 2] {
        [self.first, self.last].map(|end| select_unpredictable(self.first == NONE, other, end))
    }

    #[inline(always)]
    pub fn push_back(&mut self, load: LoadId, loads: &mut Loads) {
        let [first, last] = self.ends_or(load);
        loads[last].behind = load;
        *self = Chain { first, last: load };
    }

    pub fn push_front(&mut self, load: LoadId, loads: &mut Loads) {
        let [first, last] = self.ends_or(load);
        loads[load].behind = first;
        *self = Chain { first: load, last };
    }

    #[inline(always)]
    pub fn pop(&mut self, loads: &Loads) -> Option<LoadId> {
        let first = self.first()?;
        self.first = select_unpredictable(first == self.last, NONE, loads[first].behind);
        Some(first)
    }

    /// Each load, with the number of the one before it.
    #[inline(always)]
    pub fn iter(mut self, loads: &Loads) -> impl Iterator<Item = (LoadId, u32)> {
        let mut ahead = 0;
        std::iter::from_fn(move || {
            let load = self.pop(loads)?;
            Some((load, std::mem::replace(&mut ahead, load.0)))
        })
    }

    /// `ahead` is the load before it, unless it is the first.
    #[inline(always)]
    pub fn remove(&mut self, load: LoadId, ahead: LoadId, loads: &mut Loads) {
        if load == self.first {
            self.pop(loads);
            return;
        }
        loads[ahead].behind = loads[load].behind;
        if load == self.last {
            self.last = ahead;
        }
    }
}
