//! The loads in the queue of a batch station or combiner, by key.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included, Unbounded};

use diorama_ir::{LoadId, Time, Value};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::elements::queue::sorted_loads::Key;
use crate::kernel::loads::Loads;
use crate::kernel::sorted_map::SortedMap;

/// An index that gives the best load of a key, and the best of those that make a full batch,
/// without a search of the queue. The hash map is only looked up, so its order never shows.
pub(super) struct QueuedGroups {
    max_wait: Option<Time>,
    keys: HashMap<LoadId, Value>,
    groups: IndexMap<Value, Group, RandomState>,
    /// The best load of each group that was full at `checked`, by its turn.
    full: BTreeMap<Key, LoadId>,
    /// The last time at which groups were looked for whose `max_wait` has run out.
    checked: Time,
    /// The deadlines of all loads.
    deadlines: Deadlines,
}

/// The times at which the `max_wait` of loads runs out, with the loads. It stays empty if there is
/// no `max_wait`.
type Deadlines = BTreeSet<(Time, u32)>;

fn earliest(deadlines: &Deadlines) -> Time {
    deadlines.first().map_or(Time::NEVER, |(time, _)| *time)
}

/// The queued loads of one key.
#[derive(Default)]
struct Group {
    /// The loads by their turn in the queue, each with how many make a batch full if it is the first.
    loads: SortedMap<Key, (LoadId, u32)>,
    count: u32,
    deadlines: Deadlines,
}

impl Group {
    /// Its best load, if it is full. A group whose `max_wait` has run out counts as full.
    fn best_if_full(&self, now: Time) -> Option<(Key, LoadId)> {
        let (turn, (load, enough)) = self.loads.first()?;
        let is_full = self.count >= enough || earliest(&self.deadlines) <= now;
        is_full.then_some((turn, load))
    }
}

impl QueuedGroups {
    pub fn new(max_wait: Option<Time>) -> QueuedGroups {
        QueuedGroups {
            max_wait,
            keys: HashMap::default(),
            groups: IndexMap::default(),
            full: BTreeMap::new(),
            checked: Time::ZERO,
            deadlines: Deadlines::new(),
        }
    }

    /// Adds a load that has been given its turn in the queue. With it first, `enough` loads are a full
    /// batch.
    pub fn insert(&mut self, load: LoadId, key: Value, enough: u32, loads: &Loads) {
        let group = self.groups.entry(key.clone()).or_default();
        let before = group.best_if_full(self.checked);
        group.loads.insert(loads.details(load).turn, (load, enough));
        group.count += 1;
        if let Some(max_wait) = self.max_wait {
            let deadline = (loads[load].entered + max_wait, load.0);
            group.deadlines.insert(deadline);
            self.deadlines.insert(deadline);
        }
        let after = group.best_if_full(self.checked);
        self.replace_best(before, after);
        self.keys.insert(load, key);
    }

    /// Takes a load out, and gives its key.
    pub fn remove(&mut self, load: LoadId, loads: &Loads) -> Value {
        let key = self.keys.remove(&load).unwrap_or(Value::Missing);
        let Some(group) = self.groups.get_mut(&key) else {
            return key;
        };
        let before = group.best_if_full(self.checked);
        group.loads.remove(loads.details(load).turn);
        group.count -= 1;
        if let Some(max_wait) = self.max_wait {
            let deadline = (loads[load].entered + max_wait, load.0);
            group.deadlines.remove(&deadline);
            self.deadlines.remove(&deadline);
        }
        let after = group.best_if_full(self.checked);
        if group.count == 0 {
            self.groups.swap_remove(&key);
        }
        self.replace_best(before, after);
        key
    }

    fn replace_best(&mut self, before: Option<(Key, LoadId)>, after: Option<(Key, LoadId)>) {
        if before == after {
            return;
        }
        if let Some((turn, _)) = before {
            self.full.remove(&turn);
        }
        self.full.extend(after);
    }

    pub fn key_of(&self, load: LoadId) -> Option<&Value> {
        self.keys.get(&load)
    }

    fn group_of(&self, load: LoadId) -> Option<&Group> {
        self.groups.get(self.key_of(load)?)
    }

    pub fn has(&self, key: &Value) -> bool {
        self.groups.contains_key(key)
    }

    /// The load of this key that has the first turn.
    pub fn best_of(&self, key: &Value) -> Option<LoadId> {
        let (_, (best, _)) = self.groups.get(key)?.loads.first()?;
        Some(best)
    }

    /// When the `max_wait` of the oldest load runs out.
    pub fn first_deadline(&self) -> Time {
        earliest(&self.deadlines)
    }

    /// When the next `max_wait` runs out that has not yet.
    pub fn next_deadline(&self, now: Time) -> Time {
        let mut later = self.deadlines.range((Excluded((now, u32::MAX)), Unbounded));
        later.next().map_or(Time::NEVER, |(time, _)| *time)
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    /// The loads of the group of this number.
    pub fn members(&self, group: usize) -> impl Iterator<Item = LoadId> {
        self.groups[group].loads.iter().map(|(load, _)| *load)
    }

    pub fn has_full(&self, now: Time) -> bool {
        !self.full.is_empty() || self.first_deadline() <= now
    }

    pub fn is_in_full(&self, load: LoadId, now: Time) -> bool {
        self.group_of(load)
            .is_some_and(|group| group.best_if_full(now).is_some())
    }

    /// Of the loads in full groups, the one that has the first turn.
    pub fn best_in_full(&mut self, now: Time) -> Option<LoadId> {
        let checked = std::mem::replace(&mut self.checked, now);
        let since = (Excluded((checked, u32::MAX)), Included((now, u32::MAX)));
        for &(_, overdue) in self.deadlines.range(since) {
            let group = self.group_of(LoadId(overdue));
            self.full
                .extend(group.and_then(|group| group.best_if_full(now)));
        }
        self.full.values().next().copied()
    }
}
