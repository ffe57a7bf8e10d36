//! The operators, implemented once for constant folding and for the run.

use std::sync::Arc;

use serde::Serialize;

use crate::{Function, ListFunction, Value, nearly_equal};

/// Why an operation has no result, as a sentence for the user.
pub type Fault = String;

/// A binary operator. Comparisons forgive rounding: see [`nearly_equal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Operator {
    /// Applies the operator. Vectors go part by part, and a missing value makes the result missing.
    #[inline]
    pub fn apply(self, left: &Value, right: &Value) -> Result<Value, Fault> {
        use Value::{Blank, Bool, List, Missing, Number, Record, Text, Vector};
        let vector = |part: &dyn Fn(usize) -> Result<f64, Fault>| {
            Ok(Vector(Arc::new([part(0)?, part(1)?, part(2)?])))
        };
        match (self, left, right) {
            (_, Number(a), Number(b)) => match self.compare(*a, *b) {
                Some(truth) => Ok(Bool(truth)),
                None => self.calculate(*a, *b).map(Number),
            },
            (_, Missing, _) | (_, _, Missing) => Ok(Missing),
            (_, blank @ Blank(_), _) | (_, _, blank @ Blank(_)) => Ok(self.with_blank(blank)),
            (_, List(_) | Record(_), _) if left.holds_missing() || right.holds_missing() => {
                Ok(Missing)
            }
            (Operator::Equal, ..) => Ok(Bool(left.equals(right))),
            (Operator::NotEqual, ..) => Ok(Bool(!left.equals(right))),
            (Operator::Add, Text(a), Text(b)) => {
                Function::List(ListFunction::Concat).apply(&[Text(a.clone()), Text(b.clone())])
            }
            (_, Text(a), Text(b)) => self
                .compare(f64::from(a.cmp(b) as i8), 0.0)
                .map(Bool)
                .ok_or_else(type_mismatch),
            (_, Vector(a), Vector(b)) => vector(&|i| self.calculate(a[i], b[i])),
            (_, Vector(a), Number(b)) => vector(&|i| self.calculate(a[i], *b)),
            (_, Number(a), Vector(b)) => vector(&|i| self.calculate(*a, b[i])),
            _ => Err(type_mismatch()),
        }
    }

    /// What it gives if a side is this blank: a comparison is false, `!=` is true, and arithmetic
    /// passes it on.
    #[cold]
    pub fn with_blank(self, blank: &Value) -> Value {
        match self {
            Operator::Add
            | Operator::Subtract
            | Operator::Multiply
            | Operator::Divide
            | Operator::Power => blank.clone(),
            comparison => Value::Bool(comparison == Operator::NotEqual),
        }
    }

    /// Compares two numbers. `None` if the operator is no comparison.
    #[inline]
    pub fn compare(self, a: f64, b: f64) -> Option<bool> {
        Some(match self {
            Operator::Equal => nearly_equal(a, b),
            Operator::NotEqual => !nearly_equal(a, b),
            Operator::Less => a < b && !nearly_equal(a, b),
            Operator::LessOrEqual => a < b || nearly_equal(a, b),
            Operator::Greater => a > b && !nearly_equal(a, b),
            Operator::GreaterOrEqual => a > b || nearly_equal(a, b),
            _ => return None,
        })
    }

    /// Does arithmetic on two numbers.
    #[inline]
    pub fn calculate(self, a: f64, b: f64) -> Result<f64, Fault> {
        let result = match self {
            Operator::Add => a + b,
            Operator::Subtract => a - b,
            Operator::Multiply => a * b,
            Operator::Divide if b == 0.0 => return Err("this divides by zero".into()),
            Operator::Divide => a / b,
            Operator::Power if a == 0.0 && b < 0.0 => return Err("this divides by zero".into()),
            Operator::Power => libm::pow(a, b),
            _ => return Err(type_mismatch()),
        };
        if result.is_nan() {
            Err("this gives no number (NaN)".into())
        } else {
            Ok(result)
        }
    }
}

/// The fault for operands of the wrong type.
pub fn type_mismatch() -> Fault {
    "these values do not fit this operation".into()
}
