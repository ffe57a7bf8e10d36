//! Functions of lists.

use std::cmp::Ordering;

use diorama_base::units::show_number;
use indexmap::IndexSet;
use serde::Serialize;

use super::{Function, MAX_LIST, Math};
use crate::{Fault, Operator, Record, Value, misfit, snapped};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ListFunction {
    /// `list[place]`
    Index,
    /// The list with another value at a place.
    Replace,
    /// The whole numbers of a range.
    Members,
    Len,
    /// Of a list, beginning with a zero of the right shape.
    Sum,
    Mean,
    Least,
    Greatest,
    Sort,
    Unique,
    /// Of lists, or of texts.
    Concat,
    Flatten,
    Linspace,
}

impl ListFunction {
    pub(super) fn apply(self, arguments: &[Value]) -> Result<Value, Fault> {
        use ListFunction::*;
        use Value::{List, Missing, Number, Range, Text};
        Ok(match (self, arguments) {
            (Index, [List(members), Number(index)]) => {
                members[place(*index, members.len())?].clone()
            }
            (Replace, [List(members), Number(index), value]) => {
                let mut changed = members.to_vec();
                changed[place(*index, members.len())?] = value.clone();
                List(changed.into())
            }
            (Members, [Range(range)]) => List(
                (0..check_length(range.count()?)?)
                    .map(|i| Number(range.start + i as f64))
                    .collect(),
            ),
            (Len, [List(members)]) => Number(members.len() as f64),
            (Len, [Range(range)]) => Number(range.count()?),
            (Len, [Text(text)]) => Number(text.chars().count() as f64),
            (Sum, [List(members), zero]) => sum(filled(members), zero)?,
            (Mean, [List(members)]) => mean(members)?,
            (Least | Greatest | Sort, [List(members)]) if members.contains(&Missing) => Missing,
            (Least, [List(members)]) => {
                let least = aligned(members).min_by(|a, b| order(a, b, Absent::Last));
                least.map_or_else(|| extreme_of_nothing(members), Ok)?
            }
            (Greatest, [List(members)]) => {
                let greatest = aligned(members).max_by(|a, b| order(a, b, Absent::First));
                greatest.map_or_else(|| extreme_of_nothing(members), Ok)?
            }
            (Sort, [List(members)]) => {
                let mut sorted: Vec<_> = aligned(members).collect();
                sorted.sort_by(|a, b| order(a, b, Absent::Last));
                List(sorted.into())
            }
            (Unique, [List(members)]) => {
                let mut seen = IndexSet::new();
                List(
                    aligned(members)
                        .filter(|member| seen.insert(member.as_key()))
                        .collect(),
                )
            }
            (Concat, [Text(_), ..]) => {
                let texts = arguments.iter().map(|text| {
                    if let Text(text) = text {
                        Ok(&**text)
                    } else {
                        Err(misfit())
                    }
                });
                let texts = texts.collect::<Result<Vec<_>, _>>()?;
                check_length(texts.iter().map(|text| text.len() as f64).sum())?;
                Text(texts.concat().into())
            }
            (Concat, lists) => joined(lists)?,
            (Flatten, [List(lists)]) if lists.contains(&Missing) => Missing,
            (Flatten, [List(lists)]) => joined(lists)?,
            (Linspace, [from, to, Number(count)]) => {
                if snapped(*count).fract() != 0.0 || *count < 0.0 {
                    return Err("`linspace` needs a whole count that is not negative".into());
                }
                let count = check_length(count.round())?;
                let share = |i: usize| Number(i as f64 / (count - 1).max(1) as f64);
                let member =
                    |i| Function::Math(Math::Lerp).apply(&[from.clone(), to.clone(), share(i)]);
                List((0..count).map(member).collect::<Result<_, _>>()?)
            }
            _ => return Err(misfit()),
        })
    }
}

/// Where `index` points in a list of this length.
pub fn place(index: f64, length: usize) -> Result<usize, Fault> {
    let whole = snapped(index);
    if whole.fract() == 0.0 && (0.0..length as f64).contains(&whole) {
        return Ok(whole as usize);
    }
    let index = show_number(index, 12);
    Err(match length {
        0 => format!("the list is empty, so it has no member {index}"),
        _ => format!(
            "the list has no member {index}: its places are the whole numbers from 0 to {}",
            length - 1
        ),
    })
}

pub(super) fn check_length(length: f64) -> Result<usize, Fault> {
    if length > MAX_LIST as f64 {
        Err("this is longer than the limit of 10 million".into())
    } else {
        Ok(length as usize)
    }
}

/// The members that are no blanks.
fn filled(members: &[Value]) -> impl Iterator<Item = &Value> {
    members.iter().filter(|member| !member.is_blank())
}

/// The least or greatest of a list that has only blanks is a blank.
fn extreme_of_nothing(members: &[Value]) -> Result<Value, Fault> {
    members
        .first()
        .cloned()
        .ok_or_else(|| "an empty list has no least or greatest member".into())
}

fn sum<'v>(mut members: impl Iterator<Item = &'v Value>, first: &Value) -> Result<Value, Fault> {
    members.try_fold(first.clone(), |sum, member| {
        Operator::Add.apply(&sum, member)
    })
}

fn mean(members: &[Value]) -> Result<Value, Fault> {
    let mut rest = filled(members);
    let Some(first) = rest.next() else {
        return Ok(Value::Missing);
    };
    let count = Value::Number(filled(members).count() as f64);
    Operator::Divide.apply(&sum(rest, first)?, &count)
}

/// The members that are no blanks. Records have their fields in the order of the first, whichever they were written in.
fn aligned(members: &[Value]) -> impl Iterator<Item = Value> {
    filled(members).map(|member| match (member, &members[0]) {
        (Value::Record(own), Value::Record(first)) if own.names != first.names => {
            let values = first
                .names
                .iter()
                .map(|name| own.get(name).cloned().unwrap_or(Value::Missing))
                .collect();
            Value::Record(
                Record {
                    names: first.names.clone(),
                    values,
                }
                .into(),
            )
        }
        _ => member.clone(),
    })
}

/// Where a part of a record or list ranks if it has no value. It must win neither a `min` nor a `max`.
#[derive(Clone, Copy)]
enum Absent {
    First,
    Last,
}

/// Lists go by their first members that differ, and records by their first fields that do.
fn order(a: &Value, b: &Value, absent: Absent) -> Ordering {
    let in_turn = |a: &[Value], b: &[Value]| {
        let mut orders = a.iter().zip(b).map(|(a, b)| order(a, b, absent));
        orders
            .find(|order| order.is_ne())
            .unwrap_or(a.len().cmp(&b.len()))
    };
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => (a + 0.0).total_cmp(&(b + 0.0)),
        (Value::Text(a), Value::Text(b)) => a.cmp(b),
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        (Value::Element(a), Value::Element(b)) => a.cmp(b),
        (Value::List(a), Value::List(b)) => in_turn(a, b),
        (Value::Record(a), Value::Record(b)) => in_turn(&a.values, &b.values),
        _ => match absent {
            Absent::First => b.is_absent().cmp(&a.is_absent()),
            Absent::Last => a.is_absent().cmp(&b.is_absent()),
        },
    }
}

fn joined(lists: &[Value]) -> Result<Value, Fault> {
    fn members(list: &Value) -> &[Value] {
        if let Value::List(members) = list {
            members
        } else {
            std::slice::from_ref(list)
        }
    }
    let mut all = Vec::with_capacity(check_length(
        lists.iter().map(|list| members(list).len() as f64).sum(),
    )?);
    for list in lists.iter() {
        all.extend_from_slice(members(list));
    }
    Ok(Value::List(all.into()))
}
