//! The pure built-in functions, implemented once for constant folding and for the run.

mod constraint;
mod list;
mod math;
mod space;

use diorama_base::units::{self, Dimension};
use serde::Serialize;

pub use self::{
    constraint::{ConstraintRule, constrain, goal},
    list::{ListFunction, place},
    math::Math,
    space::{Space, curve, flawed},
};
use crate::{Fault, Range, Value, are_exact, distance, nearly_equal, snapped, type_mismatch};

/// The most members of a list, with those of the lists inside it; and the most bytes of a text.
pub const MAX_LIST: usize = 10_000_000;

/// A built-in function that reads nothing but its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Function {
    Not,
    /// `left == right +- tolerance`
    Within,
    /// A vector of three numbers.
    Vector,
    /// One component of a vector, or of each in a list.
    Component(u8),
    Range {
        inclusive: bool,
    },
    /// A value as text. Its numbers have this dimension.
    Show(Dimension),
    /// Any one of these resources.
    Any,
    /// The value, or 0 if it is missing: a count of something that never happened is 0.
    OrZero,
    /// Whether there is a value: it is neither a blank nor a statistic of no observations.
    Has,
    Math(Math),
    List(ListFunction),
    Space(Space),
    Desire(crate::Desire),
    Rule(ConstraintRule),
}

impl Function {
    /// Applies the function to arguments whose types the compiler has checked.
    pub fn apply(self, arguments: &[Value]) -> Result<Value, Fault> {
        use Value::{Bool, List, Number, Vector};
        Ok(match (self, arguments) {
            _ if let Some(absent) = arguments.iter().find(|argument| argument.is_absent()) => {
                self.with_absent(absent, arguments)?
            }
            (Function::OrZero, [value]) => value.clone(),
            (Function::Has, [_]) => Bool(true),
            (Function::Math(math), _) => math.apply(arguments)?,
            (Function::List(function), _) => function.apply(arguments)?,
            (Function::Space(function), _) => function
                .apply(arguments)
                .or_else(|fault| blank_or(fault, arguments))?,
            (Function::Desire(desire), _) => desire.value(arguments),
            (Function::Rule(rule), _) => rule.apply(arguments)?,
            (Function::Not, [Bool(truth)]) => Bool(!truth),
            (Function::Within, _) if arguments.iter().any(Value::holds_missing) => Value::Missing,
            (Function::Within, [left, right, Number(tolerance)]) => {
                within(left, right, *tolerance)?
            }
            (Function::Vector, &[Number(x), Number(y), Number(z)]) => Vector([x, y, z].into()),
            (Function::Component(axis), [Vector(vector)]) => Number(vector[usize::from(axis)]),
            (Function::Component(_), [List(members)]) => List(
                members
                    .chunks(1)
                    .map(|member| self.apply(member))
                    .collect::<Result<_, _>>()?,
            ),
            (Function::Range { inclusive }, &[Number(start), Number(end)]) => Value::Range(
                Range {
                    start: snapped(start),
                    end: snapped(end),
                    inclusive,
                }
                .into(),
            ),
            (Function::Show(_), [text @ Value::Text(_)]) => text.clone(),
            (Function::Show(dimension), [value]) => Value::Text(show(value, dimension)?.into()),
            (Function::Any, _) => {
                let mut resources = Vec::new();
                gather_resources(arguments, &mut resources)?;
                Value::Any(resources.into())
            }
            _ => return Err(type_mismatch()),
        })
    }

    /// What it gives where `absent`, the first such argument, is a blank or a statistic of no
    /// observations.
    #[cold]
    fn with_absent(self, absent: &Value, arguments: &[Value]) -> Result<Value, Fault> {
        use ListFunction::{Index, Replace};
        use Value::{Blank, Bool, List, Missing, Number};
        Ok(match (self, arguments) {
            (Function::Has, _) => Bool(false),
            (Function::OrZero, [Missing]) => Number(0.0),
            _ if arguments.contains(&Missing) => Missing,
            // As a condition, a blank does not hold.
            (Function::Not, _) => Bool(true),
            (Function::Within, _) => Bool(false),
            (Function::Math(Math::Min | Math::Max), [Blank(_), other] | [other, Blank(_)]) => {
                other.clone()
            }
            (Function::List(Index | Replace), [_, Blank(blank), ..]) => {
                return Err(blank.complaint("a place in a list"));
            }
            (Function::List(Replace), [List(_), ..]) => Replace.apply(arguments)?,
            _ => absent.clone(),
        })
    }
}

/// The first blank inside the arguments, or else the fault. A curve or a shape cannot be made of a
/// list with a blank in it, and is that blank.
#[cold]
fn blank_or(fault: Fault, arguments: &[Value]) -> Result<Value, Fault> {
    arguments
        .iter()
        .find_map(Value::first_blank)
        .map(|blank| Value::Blank(blank.clone()))
        .ok_or(fault)
}

impl Range {
    /// How many whole numbers it holds, if its ends are whole.
    pub fn count(&self) -> Result<f64, Fault> {
        if self.start.fract() != 0.0 || self.end.fract() != 0.0 {
            return Err("only a range of whole numbers has members".into());
        }
        Ok((self.end - self.start + f64::from(u8::from(self.inclusive))).max(0.0))
    }
}

/// Whether two numbers, vectors or lists differ by at most `tolerance`.
fn within(left: &Value, right: &Value, tolerance: f64) -> Result<Value, Fault> {
    let apart = match (left, right) {
        (Value::Blank(_), _) | (_, Value::Blank(_)) => return Ok(Value::Bool(false)),
        (&Value::Number(a), &Value::Number(b)) if are_exact(a, b) => (a - b).abs(),
        (Value::Number(a), Value::Number(b)) => {
            let low = b - tolerance;
            let high = b + tolerance;
            return Ok(Value::Bool(
                (low..=high).contains(a) || nearly_equal(*a, low) || nearly_equal(*a, high),
            ));
        }
        (Value::Vector(a), Value::Vector(b)) => distance(a, b),
        (Value::List(a), Value::List(b)) => {
            for (a, b) in a.iter().zip(b.iter()) {
                let verdict = within(a, b, tolerance)?;
                if !verdict.is_true() {
                    return Ok(verdict);
                }
            }
            return Ok(Value::Bool(a.len() == b.len()));
        }
        _ => return Err(type_mismatch()),
    };
    Ok(Value::Bool(
        apart <= tolerance || nearly_equal(apart, tolerance) || left.equals(right),
    ))
}

/// A value as text, with its numbers in a unit of this dimension.
fn show(value: &Value, dimension: Dimension) -> Result<String, Fault> {
    let number = |si: f64| match dimension {
        Dimension::NONE => units::show_number(si, 12),
        _ => units::show(si, dimension),
    };
    Ok(match value {
        Value::Number(si) => number(*si),
        Value::Bool(truth) => truth.to_string(),
        Value::Text(text) => text.to_string(),
        Value::Blank(_) => "blank".to_owned(),
        Value::Vector(vector) => format!("({})", vector.map(number).join(", ")),
        Value::Range(range) => {
            format!(
                "{}..{}{}",
                number(range.start),
                if range.inclusive { "=" } else { "" },
                number(range.end)
            )
        }
        Value::List(members) => {
            let mut text = String::new();
            for (index, member) in members.iter().enumerate() {
                if index > 0 {
                    text.push_str(", ");
                }
                text.push_str(&show(member, dimension)?);
                list::check_length(text.len() as f64)?;
            }
            format!("[{text}]")
        }
        _ => return Err(type_mismatch()),
    })
}

/// Flattens resources, `any`s and lists of them into `resources`.
fn gather_resources(values: &[Value], resources: &mut Vec<crate::ElementId>) -> Result<(), Fault> {
    for value in values {
        match value {
            Value::Element(resource) => resources.push(*resource),
            Value::Any(others) => resources.extend(others.iter()),
            Value::List(members) => gather_resources(members, resources)?,
            _ => return Err(type_mismatch()),
        }
        list::check_length(resources.len() as f64)?;
    }
    if resources.is_empty() {
        Err("`any` needs at least one resource".into())
    } else {
        Ok(())
    }
}
