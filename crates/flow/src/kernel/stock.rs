//! The stock of each rack by key, which formulas read as live state.

use diorama_ir::{ElementId, State, Time, Value};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::stats::{TimeWeighted, count};

/// The keys that each rack has seen. The map of racks is only looked up, or gone through as a whole.
#[derive(Default)]
pub struct Stocks(HashMap<ElementId, Keys>);

/// The keys of one rack, in the order in which they came.
pub type Keys = IndexMap<Value, KeyStock, RandomState>;

/// The loads of one key.
#[derive(Default)]
pub struct KeyStock {
    /// Those that are in the rack, and have not called a vehicle.
    pub stock: TimeWeighted,
    /// 1 while there are any of those.
    pub in_stock: TimeWeighted,
    pub coming: u32,
    /// Those that have left since the warm-up.
    pub done: u64,
}

impl KeyStock {
    pub fn raise(&mut self, now: Time) {
        self.stock.raise(now);
        self.in_stock.set(now, 1);
    }

    pub fn lower(&mut self, now: Time) {
        self.stock.lower(now);
        self.in_stock.set(now, self.stock.get().min(1));
    }

    fn count(&self, state: State) -> Value {
        match state {
            State::Coming => count(self.coming.into()),
            _ => count(self.stock.get().into()),
        }
    }
}

impl Stocks {
    pub fn of(&mut self, rack: ElementId) -> &mut Keys {
        self.0.entry(rack).or_default()
    }

    /// The `stock` or the `coming` of one key, which is in the form in which keys are compared.
    pub fn count(&self, rack: ElementId, state: State, key: &Value) -> Value {
        let stock = self.0.get(&rack).and_then(|keys| keys.get(key));
        stock.map_or(count(0), |stock| stock.count(state))
    }

    /// The same for all keys, as a record.
    #[inline(never)]
    pub fn counts(&self, rack: ElementId, state: State) -> Value {
        let keys = self.0.get(&rack).into_iter().flatten();
        Value::record(keys.map(|(key, stock)| (key.name_as_key(), stock.count(state))))
    }

    pub fn restart(&mut self, now: Time) {
        for key in self.0.values_mut().flat_map(Keys::values_mut) {
            key.stock.restart(now);
            key.in_stock.restart(now);
            key.done = 0;
        }
    }
}
