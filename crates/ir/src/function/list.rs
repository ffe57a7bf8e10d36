//! Functions of lists.

use std::cmp::Ordering;

use diorama_base::units::show_number;
use indexmap::IndexSet;
use serde::Serialize;

use super::{Function, MAX_LIST, Math};
use crate::{Fault, Operator, Record, Value, snapped, type_mismatch};

/// A function of lists. Those that sum up or sort a list skip its blanks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ListFunction {
    /// `list[index]`
    Index,
    /// The list with another value at an index.
    Replace,
    /// The whole numbers of a range.
    Members,
    Len,
    /// The sum of a list. The second argument is a zero of the right shape.
    Sum,
    Mean,
    Least,
    Greatest,
    Sort,
    /// A list in the order of a second, which has a key for each member.
    SortBy,
    Unique,
    /// Lists or texts, joined end to end.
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
            (Sum, [List(members), zero]) => sum(without_blanks(members), zero)?,
            (Mean, [List(members)]) => mean(members)?,
            (Least | Greatest | Sort, [List(members)]) if members.contains(&Missing) => Missing,
            (Least, [List(members)]) => {
                let least = comparable(members).min_by(|a, b| compare(a, b, Absent::Last));
                least.map_or_else(|| extreme_of_blanks(members), Ok)?
            }
            (Greatest, [List(members)]) => {
                let greatest = comparable(members).max_by(|a, b| compare(a, b, Absent::First));
                greatest.map_or_else(|| extreme_of_blanks(members), Ok)?
            }
            (Sort, [List(members)]) => {
                let mut sorted: Vec<_> = comparable(members).collect();
                sorted.sort_by(|a, b| compare(a, b, Absent::Last));
                List(sorted.into())
            }
            (SortBy, [_, List(keys)]) if keys.contains(&Missing) => Missing,
            (SortBy, [List(members), List(keys)]) => sort_by_keys(members, keys)?,
            (Unique, [List(members)]) => {
                let mut seen = IndexSet::new();
                List(
                    comparable(members)
                        .filter(|member| seen.insert(member.as_key()))
                        .collect(),
                )
            }
            (Concat, [Text(_), ..]) => {
                let texts = arguments.iter().map(|text| {
                    if let Text(text) = text {
                        Ok(&**text)
                    } else {
                        Err(type_mismatch())
                    }
                });
                let texts = texts.collect::<Result<Vec<_>, _>>()?;
                check_length(texts.iter().map(|text| text.len() as f64).sum())?;
                Text(texts.concat().into())
            }
            (Concat, lists) => concatenate(lists)?,
            (Flatten, [List(lists)]) if lists.contains(&Missing) => Missing,
            (Flatten, [List(lists)]) => concatenate(lists)?,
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
            _ => return Err(type_mismatch()),
        })
    }
}

/// A number as an index into a list of this length.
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

/// Refuses a list or text longer than [`MAX_LIST`].
pub(super) fn check_length(length: f64) -> Result<usize, Fault> {
    if length > MAX_LIST as f64 {
        Err("this is longer than the limit of 10 million".into())
    } else {
        Ok(length as usize)
    }
}

/// The members that are no blanks.
fn without_blanks(members: &[Value]) -> impl Iterator<Item = &Value> {
    members.iter().filter(|member| !member.is_blank())
}

/// The least or greatest member of a list with nothing to compare: a blank, or a fault if it is
/// empty.
fn extreme_of_blanks(members: &[Value]) -> Result<Value, Fault> {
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
    let mut rest = without_blanks(members);
    let Some(first) = rest.next() else {
        return Ok(Value::Missing);
    };
    let count = Value::Number(without_blanks(members).count() as f64);
    Operator::Divide.apply(&sum(rest, first)?, &count)
}

/// The members that are no blanks, ready to compare: records have their fields in the order of the
/// first, whichever they were written in.
fn comparable(members: &[Value]) -> impl Iterator<Item = Value> {
    without_blanks(members).map(|member| aligned(member, &members[0]))
}

/// A stable sort. Members that are blank are left out, and those whose key is come last.
fn sort_by_keys(members: &[Value], keys: &[Value]) -> Result<Value, Fault> {
    if keys.len() != members.len() {
        return Err(format!(
            "`sort` needs a key for each of the {} members, but has {}",
            members.len(),
            keys.len()
        ));
    }
    let first = without_blanks(keys).next().unwrap_or(&Value::Missing);
    let mut pairs: Vec<_> = keys
        .iter()
        .map(|key| aligned(key, first))
        .zip(members)
        .filter(|(_, member)| !member.is_blank())
        .collect();
    pairs.sort_by(|(a, _), (b, _)| compare(a, b, Absent::Last));
    let sorted = pairs.into_iter().map(|(_, member)| member.clone());
    Ok(Value::List(sorted.collect()))
}

/// A value with its fields in the order of those of `first`, if both are records.
fn aligned(member: &Value, first: &Value) -> Value {
    match (member, first) {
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
    }
}

/// Where a part of a record or list ranks if it has no value. It must win neither a `min` nor a
/// `max`.
#[derive(Clone, Copy)]
enum Absent {
    First,
    Last,
}

/// The order for sorting. Lists and records compare lexicographically.
fn compare(a: &Value, b: &Value, absent: Absent) -> Ordering {
    let in_turn = |a: &[Value], b: &[Value]| {
        let mut orders = a.iter().zip(b).map(|(a, b)| compare(a, b, absent));
        orders
            .find(|ordering| ordering.is_ne())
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

/// Joins lists end to end. Any other value counts as a list of one.
fn concatenate(lists: &[Value]) -> Result<Value, Fault> {
    fn members(list: &Value) -> &[Value] {
        if let Value::List(members) = list {
            members
        } else {
            std::slice::from_ref(list)
        }
    }
    let length = lists.iter().map(|list| members(list).len() as f64).sum();
    let mut all = Vec::with_capacity(check_length(length)?);
    for list in lists {
        all.extend_from_slice(members(list));
    }
    Ok(Value::List(all.into()))
}
