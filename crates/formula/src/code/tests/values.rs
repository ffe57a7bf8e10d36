//! Random values and tables. Most are ordinary, and the rest lie at the edges of what code knows.

use std::sync::Arc;

use diorama_ir::{Blank, ElementId, Index, LoadTypeId, TableColumn, Value};

use crate::random::Stream;

/// What a value or a formula is meant to be. Each has an attribute and a `var` of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Number,
    /// A whole number from 0 to 3, for keys and indices.
    Count,
    Truth,
    Text,
    Element,
    /// A load type.
    Product,
    /// A record with some of the [`FIELDS`].
    Row,
    /// A list of counts.
    List,
    Vector,
}

pub const TYPES: [Type; 9] = [
    Type::Number,
    Type::Count,
    Type::Truth,
    Type::Text,
    Type::Element,
    Type::Product,
    Type::Row,
    Type::List,
    Type::Vector,
];

pub const FIELDS: [(&str, Type); 5] = [
    ("time", Type::Number),
    ("step", Type::Count),
    ("rush", Type::Truth),
    ("name", Type::Text),
    ("lanes", Type::List),
];

/// Numbers that are nearly whole, and those at the limits of exact keys and indices.
const ODD_NUMBERS: [f64; 20] = [
    -0.0,
    -1.0,
    0.1 + 0.2,
    0.3,
    1.5,
    1.0 + f64::EPSILON,
    2.0 - 1e-13,
    3.0 + 1e-9,
    1e-300,
    5000.0,
    4_294_967_296.0,
    4_294_967_297.0,
    (1_u64 << 51) as f64 - 1.0,
    (1_u64 << 51) as f64,
    -((1_u64 << 51) as f64),
    (1_u64 << 53) as f64,
    (1_u64 << 53) as f64 + 2.0,
    1e300,
    f64::INFINITY,
    f64::NEG_INFINITY,
];

/// The source of all choices in a round.
pub struct Dice(Stream);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(Stream::new(seed, 0, &[]))
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.below(count as u64) as usize
    }

    pub fn once_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn new_stream(&mut self) -> Stream {
        Stream::new(self.0.bits(), 0, &[])
    }

    /// A value that is mostly of this type, and else a blank, a missing one or of another.
    pub fn value(&mut self, of: Type) -> Value {
        match self.below(100) {
            0..3 => blank(),
            3 => Value::Missing,
            4 => {
                let other = self.pick(&TYPES);
                self.sound_value(other)
            }
            _ => self.sound_value(of),
        }
    }

    pub fn sound_value(&mut self, of: Type) -> Value {
        match of {
            Type::Number | Type::Count if self.once_in(12) => {
                Value::Number(self.pick(&ODD_NUMBERS))
            }
            Type::Number if self.once_in(2) => Value::Number(4.0 * self.0.unit()),
            Type::Number | Type::Count => Value::Number(self.below(4) as f64),
            Type::Truth => Value::Bool(self.once_in(2)),
            Type::Text => Value::Text(self.pick(&["a", "b", "c", ""]).into()),
            Type::Element => Value::Element(ElementId(self.below(4) as u32)),
            Type::Product => Value::LoadType(LoadTypeId(self.below(2) as u32)),
            Type::Row => self.row(),
            Type::List => self.list_of(Type::Count),
            Type::Vector => Value::Vector([self.below(2) as f64, 1.0, 0.0].into()),
        }
    }

    pub fn list_of(&mut self, of: Type) -> Value {
        let length = self.pick(&[0, 1, 4, 4, 4, 4, 4, 4, 9]);
        Value::List((0..length).map(|_| self.value(of)).collect())
    }

    /// Rows differ in the order of their fields, and may lack one.
    fn row(&mut self) -> Value {
        let mut fields = FIELDS.to_vec();
        fields.rotate_left(self.below(3));
        if self.once_in(8) {
            fields.remove(self.below(FIELDS.len()));
        }
        Value::record(fields.into_iter().map(|(name, of)| (name, self.value(of))))
    }

    /// A table with 1 to 5 keys, and the types of those. Its keys lie close, unless it has a few far
    /// or fractional ones.
    pub fn table(&mut self, of: Type) -> (Arc<Index>, Vec<Type>) {
        use Type::{Count, Element, Product, Text, Truth};
        let key_count = self.pick(&[1, 1, 1, 2, 2, 2, 3, 3, 4, 5]);
        let types: Vec<_> = (0..key_count)
            .map(|_| self.pick(&[Count, Count, Count, Text, Text, Truth, Element, Product]))
            .collect();
        let outliers = self.pick(&[&[][..], &[], &[-2.0, 7.0], &[1e9, -5e14], &ODD_NUMBERS]);
        let mut index = Index {
            key_names: vec!["key".into(); key_count],
            rows: Default::default(),
        };
        for _ in 0..self.pick(&[0, 3, 12, 12, 12, 12]) * key_count {
            let keys = types.iter().map(|key| self.key(*key, outliers)).collect();
            index.rows.insert(keys, self.value(of));
        }
        (Arc::new(index), types)
    }

    fn key(&mut self, of: Type, outliers: &[f64]) -> Value {
        match of {
            Type::Count if !outliers.is_empty() && self.once_in(6) => {
                Value::Number(self.pick(outliers)).as_key()
            }
            Type::Count => Value::Number(self.below(4) as f64),
            _ => self.sound_value(of),
        }
    }
}

fn blank() -> Value {
    let column = Arc::new(TableColumn {
        path: "parts.csv".into(),
        name: "Time".into(),
    });
    Value::Blank(Blank {
        column,
        row: 2,
        character: None,
    })
}
