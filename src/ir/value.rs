//! Values as an engine sees them: in SI, with no units.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::Serialize;

use super::{ElementId, Geometry, LoadId, LoadTypeId, ThingId};

/// `==` and `Hash` are exact, for keys; the language's own `==` is [`Value::equals`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Value {
    Number(f64),
    Bool(bool),
    Text(Arc<str>),
    Vector(Arc<[f64; 3]>),
    Range(Arc<Range>),
    List(Arc<[Value]>),
    Record(Arc<Record>),
    Element(ElementId),
    /// Any one of these resources.
    Any(Arc<[ElementId]>),
    LoadType(LoadTypeId),
    Load(LoadId),
    Thing(ThingId),
    Geometry(Arc<Geometry>),
    /// A statistic of no observations. It spreads through every operation, and fails an `expect`.
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Range {
    pub start: f64,
    pub end: f64,
    pub inclusive: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Record {
    /// Shared by the rows of a table.
    pub names: Arc<[Arc<str>]>,
    pub values: Vec<Value>,
}

impl Record {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.names.iter().map(|name| &**name).zip(&self.values)
    }
}

impl Value {
    pub fn record<N: Into<Arc<str>>>(fields: impl IntoIterator<Item = (N, Value)>) -> Value {
        let (names, values): (Vec<_>, _) = fields.into_iter().map(|(name, value)| (name.into(), value)).unzip();
        Value::Record(Arc::new(Record { names: names.into(), values }))
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        match self {
            Value::Record(record) => record.get(name),
            _ => None,
        }
    }

    /// The form under which it is looked up, so that `0.1 + 0.2` finds `0.3`.
    pub fn as_key(&self) -> Value {
        match *self {
            // Rounds away the last 12 of the 52 bits. The cast is a quicker test for most whole numbers.
            Value::Number(x) if x != x as i64 as f64 && x.is_finite() && x.fract() != 0.0 => {
                Value::Number(f64::from_bits((x.to_bits() + 0x800) & !0xfff))
            }
            _ => self.clone(),
        }
    }

    /// Equality as a model means it: numbers within 10⁻¹² of their size are equal.
    pub fn equals(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Number(a), Value::Number(b)) => nearly_equal(*a, *b),
            (Value::Vector(a), Value::Vector(b)) => {
                a == b || distance(a, b) <= 1e-12 * distance(a, &[0.0; 3]).max(distance(b, &[0.0; 3]))
            }
            (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.equals(b)),
            (Value::Record(a), Value::Record(b)) => {
                a.values.len() == b.values.len() && a.iter().all(|(name, a)| b.get(name).is_some_and(|b| a.equals(b)))
            }
            _ => self == other,
        }
    }
}

pub fn nearly_equal(a: f64, b: f64) -> bool {
    a == b || ((a - b).abs() <= 1e-12 * a.abs().max(b.abs()) && (a - b).is_finite())
}

pub fn distance(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

// NaN stops a run before it can become a key.
impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            // Adding 0 turns −0 into 0, which it equals.
            Value::Number(number) => (number + 0.0).to_bits().hash(state),
            Value::Bool(truth) => truth.hash(state),
            Value::Text(text) => text.hash(state),
            Value::Vector(vector) => vector.map(|part| (part + 0.0).to_bits()).hash(state),
            Value::List(items) => items.hash(state),
            Value::Record(record) => record.values.hash(state),
            Value::Element(element) => element.hash(state),
            Value::LoadType(load_type) => load_type.hash(state),
            Value::Load(load) => load.hash(state),
            Value::Thing(thing) => thing.hash(state),
            Value::Geometry(_) | Value::Range(_) | Value::Any(_) | Value::Missing => {}
        }
    }
}
