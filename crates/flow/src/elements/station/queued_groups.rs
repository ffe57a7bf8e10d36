//! The loads in the queue of a batch station or combiner, by key.

use std::collections::BTreeSet;

use diorama_ir::{LoadId, Time, Value};
use foldhash::HashMap;

/// An index that tells at once whether the queue holds a full batch. The maps are only looked up,
/// so their order never shows.
pub(super) struct QueuedGroups {
    batch: u32,
    max_wait: Option<Time>,
    keys: HashMap<LoadId, Value>,
    groups: HashMap<Value, Entries>,
    /// How many groups have `batch` loads or more.
    full: u32,
    /// The entries of all loads, if there is a `max_wait`.
    entries: Entries,
}

/// The times at which loads entered, with the loads, oldest first.
type Entries = BTreeSet<(Time, u32)>;

impl QueuedGroups {
    pub fn new(batch: u32, max_wait: Option<Time>) -> QueuedGroups {
        QueuedGroups {
            batch,
            max_wait,
            keys: HashMap::default(),
            groups: HashMap::default(),
            full: 0,
            entries: Entries::new(),
        }
    }

    pub fn insert(&mut self, load: LoadId, key: Value, entered: Time) {
        let group = self.groups.entry(key.clone()).or_default();
        group.insert((entered, load.0));
        self.full += u32::from(group.len() == self.batch as usize);
        self.keys.insert(load, key);
        if self.max_wait.is_some() {
            self.entries.insert((entered, load.0));
        }
    }

    /// Takes a load out, and gives its key.
    pub fn remove(&mut self, load: LoadId, entered: Time) -> Value {
        let key = self.keys.remove(&load).unwrap_or(Value::Missing);
        if let Some(group) = self.groups.get_mut(&key) {
            self.full -= u32::from(group.len() == self.batch as usize);
            group.remove(&(entered, load.0));
            if group.is_empty() {
                self.groups.remove(&key);
            }
        }
        self.entries.remove(&(entered, load.0));
        key
    }

    pub fn key_of(&self, load: LoadId) -> Option<&Value> {
        self.keys.get(&load)
    }

    pub fn has(&self, key: &Value) -> bool {
        self.groups.contains_key(key)
    }

    /// When the `max_wait` of the oldest load runs out.
    pub fn first_deadline(&self) -> Time {
        self.deadline_of(&self.entries)
    }

    /// A group whose `max_wait` has run out counts as full.
    pub fn has_full(&self, now: Time) -> bool {
        self.full > 0 || self.first_deadline() <= now
    }

    pub fn is_in_full(&self, load: LoadId, now: Time) -> bool {
        let group = self.key_of(load).and_then(|key| self.groups.get(key));
        group.is_some_and(|group| {
            group.len() >= self.batch as usize || self.deadline_of(group) <= now
        })
    }

    fn deadline_of(&self, entries: &Entries) -> Time {
        entries
            .first()
            .zip(self.max_wait)
            .map_or(Time::NEVER, |((entered, _), max_wait)| *entered + max_wait)
    }
}
