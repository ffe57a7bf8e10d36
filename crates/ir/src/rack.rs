//! Racks: buffers whose places have addresses.

use std::sync::Arc;

use serde::Serialize;

use crate::{Element, Formula, Kind, LocalId, Rank, Value};

/// What a rack has beyond a buffer, whose capacity is the number of its slots.
#[derive(Clone, Debug, Serialize)]
pub struct Rack {
    /// One or more.
    pub slots: Arc<[Slot]>,
    /// The name under which `fits` and `put` read the record of a slot.
    pub slot: LocalId,
    /// What a load is stock of. With none, that is its type.
    pub key: Option<Formula>,
    /// It reads nothing but the load and the slot.
    pub fits: Option<Formula>,
    pub put: Put,
}

/// The place for one load.
#[derive(Clone, Debug, Serialize)]
pub struct Slot {
    /// Its position in the world.
    pub at: [f64; 3],
    /// What a formula reads as `slot`.
    pub record: Value,
}

/// Which of the free slots that fit a load gets.
#[derive(Clone, Debug, Serialize)]
pub enum Put {
    First,
    Random,
    /// That with the lowest rank, which draws nothing.
    Lowest(Rank),
}

impl Put {
    pub fn keys(&self) -> &[Formula] {
        match self {
            Put::Lowest(rank) => &rank.keys,
            Put::First | Put::Random => &[],
        }
    }
}

impl Rack {
    /// The formulas that are evaluated as a load gets its slot.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.key.iter().chain(&self.fits).chain(self.put.keys())
    }
}

impl Element {
    /// Its slots and their rules, if it is a rack.
    #[inline]
    pub fn rack(&self) -> Option<&Rack> {
        match &self.kind {
            Kind::Buffer(buffer) => buffer.rack.as_deref(),
            _ => None,
        }
    }
}

impl Value {
    /// The name of a key in the record of a rack's `stock` or `coming`. The keys of one rack have one
    /// type, so no two share a name.
    pub fn name_as_key(&self) -> String {
        match self.as_key() {
            Value::Text(text) => text.to_string(),
            other => format!("{other:?}"),
        }
    }

    /// The count of a key in such a record.
    pub fn count_of_key(&self, key: &Value) -> Value {
        let count = self.field(&key.name_as_key());
        count.cloned().unwrap_or(Value::Number(0.0))
    }
}
