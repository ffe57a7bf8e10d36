//! Bounds the memory that the loads of a replication take.
//!
//! The bytes are an estimate that depends on the model and the seed alone, so whether a run stops
//! does too.

use std::sync::Arc;

use diorama_ir::{Model, Value};

use super::loads::{Details, Load};

/// What `max_loads` allows for each load.
pub const BYTES_PER_LOAD: usize = 100;
/// The bytes of a load with no attributes, in a plain queue.
const PLAIN_BYTES: usize = size_of::<Load>() + 12;
/// A `max_loads` below the default bounds the count alone.
const DEFAULT_MAX_LOADS: usize = 10_000_000;
/// The bytes of a load's entries in a sorted queue.
pub const SORTED_BYTES: usize = 48;
/// The bytes that it takes besides, if the queue is sorted by several keys.
pub const KEYS_BYTES: usize = 192;
/// The bytes of a server of a load's own, or of its request for resources to hold.
pub const CLAIMING_BYTES: usize = 768;
/// The bytes of a load's entries among the groups of a batch station, or the calls of a fleet.
pub const GROUPED_BYTES: usize = 128;

/// The estimate of what one load takes, and the limits that follow from it.
pub struct LoadMemory {
    pub max_bytes: usize,
    max_loads: usize,
    /// Whether the model packs loads or sorts them.
    pub has_details: bool,
    /// The bytes of each load, without the lists and texts that its attributes hold.
    fixed_bytes: usize,
    /// The bytes of those in the loads that have been sampled, and how many these are.
    sampled_bytes: usize,
    samples: usize,
}

impl LoadMemory {
    /// `queueing_bytes` is the most that any element needs for a load that waits in it.
    pub fn new(model: &Model, queueing_bytes: usize, has_details: bool) -> LoadMemory {
        let details_bytes = if has_details { size_of::<Details>() } else { 0 };
        // An attribute takes less if it has a word, which leaves room for the memos.
        let attribute_bytes = model.attributes.len() * size_of::<Value>();
        LoadMemory {
            max_bytes: DEFAULT_MAX_LOADS
                .max(model.run.max_loads as usize)
                .saturating_mul(BYTES_PER_LOAD),
            max_loads: model.run.max_loads as usize,
            has_details,
            fixed_bytes: PLAIN_BYTES + details_bytes + attribute_bytes + queueing_bytes,
            sampled_bytes: 0,
            samples: 0,
        }
    }

    /// Looks at the attributes of one load.
    pub fn sample<'v>(&mut self, attributes: impl Iterator<Item = &'v Value>) {
        self.sampled_bytes += attributes.map(own_bytes).sum::<usize>();
        self.samples += 1;
    }

    pub fn bytes_per_load(&self) -> usize {
        self.fixed_bytes + self.sampled_bytes / self.samples.max(1)
    }

    /// The most loads that there may be, by their count or by their bytes.
    pub fn max_loads(&self) -> usize {
        self.room().min(self.max_loads)
    }

    /// The most loads that fit.
    pub fn room(&self) -> usize {
        self.max_bytes / self.bytes_per_load()
    }
}

/// What a value holds outside itself, and shares with nothing else.
fn own_bytes(value: &Value) -> usize {
    /// The counts of an `Arc`, and what the allocator adds.
    const HEADER: usize = 32;
    let of_all = |values: &[Value]| {
        HEADER + size_of_val(values) + values.iter().map(own_bytes).sum::<usize>()
    };
    match value {
        Value::Text(text) if Arc::strong_count(text) == 1 => HEADER + text.len(),
        Value::Vector(vector) if Arc::strong_count(vector) == 1 => HEADER + size_of_val(&**vector),
        Value::List(values) if Arc::strong_count(values) == 1 => of_all(values),
        Value::Record(record) if Arc::strong_count(record) == 1 => HEADER + of_all(&record.values),
        _ => 0,
    }
}
