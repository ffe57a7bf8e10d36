//! Loads in the order of their keys.

use std::collections::{BTreeMap, VecDeque};

use diorama_ir::LoadId;

/// A rank or a time, and then the order of arrival.
pub type Key = (u64, u64);

/// A sorted map of loads. Mostly they join at the back and leave at the front, and a deque will do.
/// At the first that does not, they all move into a B-tree, until that is empty again.
#[derive(Default)]
pub struct SortedLoads {
    queue: VecDeque<(Key, LoadId)>,
    tree: BTreeMap<Key, LoadId>,
}

impl SortedLoads {
    pub fn insert(&mut self, key: Key, load: LoadId) {
        if self.tree.is_empty() && self.queue.back().is_none_or(|(last, _)| *last < key) {
            return self.queue.push_back((key, load));
        }
        self.tree.extend(self.queue.drain(..).chain([(key, load)]));
    }

    pub fn remove(&mut self, key: Key) -> Option<LoadId> {
        if self.queue.front().is_some_and(|(first, _)| *first == key) {
            return self.queue.pop_front().map(|(_, load)| load);
        }
        self.tree.extend(self.queue.drain(..));
        self.tree.remove(&key)
    }

    pub fn first(&self) -> Option<(Key, LoadId)> {
        self.queue
            .front()
            .copied()
            .or_else(|| self.tree.first_key_value().map(|(key, load)| (*key, *load)))
    }

    pub fn iter(&self) -> impl Iterator<Item = &LoadId> {
        self.queue
            .iter()
            .map(|(_, load)| load)
            .chain(self.tree.values())
    }
}
