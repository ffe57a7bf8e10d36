//! Values as an engine sees them: in SI, with no units.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::Serialize;

use crate::{Blank, ElementId, Geometry, LoadId, LoadTypeId, ThingId};

/// A value of a formula. Rust's `==` and `Hash` are exact, for keys; the language's `==` is
/// [`Operator::Equal`](crate::Operator::Equal).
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
    /// Any one of these resources or fleets.
    Any(Arc<[ElementId]>),
    LoadType(LoadTypeId),
    Load(LoadId),
    Thing(ThingId),
    Geometry(Arc<Geometry>),
    /// An empty cell of a table. It equals nothing, and arithmetic passes it on.
    Blank(Blank),
    /// A statistic of no observations. It spreads through every operation, and fails an `expect`.
    Missing,
}

// Attributes, `var`s and the cells of tables are all values, so their size is memory and speed.
const _: () = assert!(size_of::<Value>() <= 24);

/// A range of numbers: `start..end` or `start..=end`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Range {
    pub start: f64,
    pub end: f64,
    pub inclusive: bool,
}

/// A set of named values, such as a row of a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Record {
    /// The names of the fields, which the rows of a table share.
    pub names: Arc<[Arc<str>]>,
    pub values: Vec<Value>,
}

impl Record {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter()
            .find(|(field, _)| *field == name)
            .map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.names.iter().map(|name| &**name).zip(&self.values)
    }
}

impl Value {
    /// A record with these names and values.
    pub fn record<N: Into<Arc<str>>>(fields: impl IntoIterator<Item = (N, Value)>) -> Value {
        let (names, values): (Vec<_>, _) = fields
            .into_iter()
            .map(|(name, value)| (name.into(), value))
            .unzip();
        Value::Record(Arc::new(Record {
            names: names.into(),
            values,
        }))
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn element(&self) -> Option<ElementId> {
        match *self {
            Value::Element(element) => Some(element),
            _ => None,
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// A field of a record.
    #[inline]
    pub fn field(&self, name: &str) -> Option<&Value> {
        match self {
            Value::Record(record) => record.get(name),
            _ => None,
        }
    }

    /// The form under which it is looked up, so that `0.1 + 0.2` finds `0.3`.
    #[inline]
    pub fn as_key(&self) -> Value {
        match self {
            Value::Number(number) => Value::Number(key_of_number(*number)),
            Value::Vector(_) | Value::List(_) | Value::Record(_) => self.key_of_parts(),
            _ => self.clone(),
        }
    }

    /// The key of a compound value. Blank parts are all alike, so two rows that lack the same cell
    /// can be repeats.
    #[cold]
    fn key_of_parts(&self) -> Value {
        match self {
            Value::Vector(parts) => Value::Vector(parts.map(key_of_number).into()),
            Value::List(members) => Value::List(members.iter().map(Value::key_of_parts).collect()),
            Value::Record(record) => {
                let values = record.values.iter().map(Value::key_of_parts).collect();
                Value::Record(Arc::new(Record {
                    names: record.names.clone(),
                    values,
                }))
            }
            Value::Blank(_) => Value::Missing,
            _ => self.as_key(),
        }
    }

    /// Equality as a model means it: numbers go by [`nearly_equal`], and a blank equals nothing.
    pub(crate) fn equals(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Number(a), Value::Number(b)) => nearly_equal(*a, *b),
            (Value::Vector(a), Value::Vector(b)) => {
                let size = distance(a, &[0.0; 3]).max(distance(b, &[0.0; 3]));
                let differ_in_whole_part = || {
                    a.iter()
                        .zip(b.iter())
                        .any(|(&a, &b)| a != b && are_exact(a, b))
                };
                a == b || (distance(a, b) <= TOLERANCE * size && !differ_in_whole_part())
            }
            (Value::List(a), Value::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.equals(b))
            }
            (Value::Record(a), Value::Record(b)) => {
                a.values.len() == b.values.len()
                    && a.iter()
                        .all(|(name, a)| b.get(name).is_some_and(|b| a.equals(b)))
            }
            (Value::Blank(_), _) => false,
            _ => self == other,
        }
    }
}

/// The share of their size by which two numbers may differ through rounding.
const TOLERANCE: f64 = 1e-12;

/// Whether both are whole and below 2⁵³. Such numbers are counts or codes, which no rounding has
/// touched.
#[inline]
pub(crate) fn are_exact(a: f64, b: f64) -> bool {
    let is_exact = |x: f64| x.abs() < (1u64 << 53) as f64 && x == x as i64 as f64;
    is_exact(a) && is_exact(b)
}

/// Equality that forgives rounding. Whole numbers compare exactly, and others within 10⁻¹² of their
/// size.
#[inline]
pub fn nearly_equal(a: f64, b: f64) -> bool {
    a == b
        || ((a - b).abs() <= TOLERANCE * a.abs().max(b.abs())
            && (a - b).is_finite()
            && !are_exact(a, b))
}

/// The whole number that `x` misses only through rounding; or else `x`.
///
/// For a long code, 10⁻¹² of its size is most of a unit. So the gap must also be tiny in itself, or
/// no more than the last bits, and `floor(code / 10)` drops just the last digit.
pub fn snapped(x: f64) -> f64 {
    let whole = x.round();
    let widest_gap = (2.0 * f64::EPSILON * x.abs())
        .max(1e-7)
        .min(TOLERANCE * x.abs());
    if (x - whole).abs() <= widest_gap {
        whole
    } else {
        x
    }
}

/// A number as a key: it rounds away the last 12 of a fraction's 52 bits.
#[inline]
pub fn key_of_number(x: f64) -> f64 {
    // From here on, that could turn a fraction into another whole number than its own.
    const LONG_CODES: f64 = (1u64 << 32) as f64;
    // Below that, a whole number has none of those bits set.
    let rounded = f64::from_bits(x.to_bits().wrapping_add(0x800) & !0xfff);
    if x.abs() < LONG_CODES {
        rounded
    } else {
        key_of_long_number(x, rounded)
    }
}

#[cold]
fn key_of_long_number(x: f64, rounded: f64) -> f64 {
    if !x.is_finite() || x.fract() == 0.0 {
        x
    } else if rounded.fract() == 0.0 {
        snapped(x)
    } else {
        rounded
    }
}

/// The Euclidean distance between two points.
pub fn distance(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a.iter()
        .zip(b)
        .map(|(a, b)| (a - b) * (a - b))
        .sum::<f64>()
        .sqrt()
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
            Value::Geometry(_)
            | Value::Range(_)
            | Value::Any(_)
            | Value::Blank(_)
            | Value::Missing => {}
        }
    }
}
