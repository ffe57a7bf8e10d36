//! The attributes of all loads, in slots of eight bytes.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::TryReserveError;

use diorama_formula::code::{Datum, Symbols, Word};
use diorama_ir::{AttributeId, LoadId, Value};

/// A run of slots for each load: its attributes, and then what formulas have worked out from them.
pub struct Attributes {
    slots: Vec<Cell<Word>>,
    attribute_count: usize,
    stride: u32,
    /// The values that have no word, such as vectors. Each belongs to one slot.
    boxes: Vec<Value>,
    free_boxes: Vec<u32>,
}

impl Attributes {
    pub fn new(attribute_count: usize, memo_count: usize) -> Attributes {
        Attributes {
            slots: Vec::new(),
            attribute_count,
            stride: (attribute_count + memo_count) as u32,
            boxes: Vec::new(),
            free_boxes: Vec::new(),
        }
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.stride as usize
    }

    /// Whether loads have no slots at all.
    #[inline(always)]
    pub fn is_unused(&self) -> bool {
        self.stride == 0
    }

    pub fn reserve(&mut self, loads: usize) -> Result<(), TryReserveError> {
        self.slots.try_reserve_exact(loads * self.stride())
    }

    /// Adds the empty slots of one more load.
    pub fn add_load(&mut self) {
        let length = self.slots.len() + self.stride();
        self.slots.resize(length, Cell::new(Word::UNKNOWN));
    }

    #[inline(always)]
    pub fn of(&self, load: LoadId) -> &[Cell<Word>] {
        let start = load.index() * self.stride();
        &self.slots[start..start + self.stride()]
    }

    /// An attribute of a load, if it has that.
    pub fn get<'v>(
        &'v self,
        load: LoadId,
        attribute: AttributeId,
        symbols: &'v Symbols,
    ) -> Option<Cow<'v, Value>> {
        let word = self.of(load)[attribute.index()].get();
        match word.as_boxed() {
            Some(index) => Some(Cow::Borrowed(&self.boxes[index as usize])),
            None => word.is_known().then(|| symbols.value(word)),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, load: LoadId, attribute: AttributeId, value: Datum) {
        let word = match value {
            Datum::Word(word) => word,
            Datum::Value(value) => self.add_box(value),
        };
        let slots = self.of(load);
        let old = slots[attribute.index()].replace(word);
        forget(&slots[self.attribute_count..]);
        if let Some(index) = old.as_boxed() {
            self.free_box(index);
        }
    }

    /// Empties the slots of a load.
    #[inline(never)]
    pub fn clear(&mut self, load: LoadId) {
        if self.boxes.is_empty() {
            return forget(self.of(load));
        }
        let start = load.index() * self.stride();
        for slot in start..start + self.stride() {
            if let Some(index) = self.slots[slot].replace(Word::UNKNOWN).as_boxed() {
                self.free_box(index);
            }
        }
    }

    /// Gives a load with empty slots the attributes of another.
    pub fn copy(&mut self, from: LoadId, to: LoadId) {
        for slot in 0..self.stride() {
            let mut word = self.of(from)[slot].get();
            if let Some(index) = word.as_boxed() {
                word = self.add_box(self.boxes[index as usize].clone());
            }
            self.of(to)[slot].set(word);
        }
    }

    /// The attributes of a load that have no word.
    pub fn boxed(&self, load: LoadId) -> impl Iterator<Item = &Value> {
        let indices = self
            .of(load)
            .iter()
            .filter_map(|slot| slot.get().as_boxed());
        indices.map(|index| &self.boxes[index as usize])
    }

    #[inline(never)]
    fn add_box(&mut self, value: Value) -> Word {
        if matches!(value, Value::Missing) {
            return Word::UNKNOWN;
        }
        let index = self.free_boxes.pop().unwrap_or_else(|| {
            self.boxes.push(Value::Missing);
            self.boxes.len() as u32 - 1
        });
        self.boxes[index as usize] = value;
        Word::boxed(index)
    }

    #[inline(never)]
    fn free_box(&mut self, index: u32) {
        self.boxes[index as usize] = Value::Missing;
        self.free_boxes.push(index);
    }
}

/// Empties slots that hold no boxes. The test keeps so short a loop from being vectorized.
#[inline(always)]
fn forget(slots: &[Cell<Word>]) {
    for slot in slots {
        if slot.get() != Word::UNKNOWN {
            slot.set(Word::UNKNOWN);
        }
    }
}
