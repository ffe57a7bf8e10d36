//! The statistics of a record: a series for each of its fields.

use std::sync::Arc;

use diorama_ir::{Record, Value};
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::series::Series;

/// The most names that are searched one by one.
const MAX_SEARCHED: usize = 32;

/// A series for each name that a record has had, in the order in which the names came.
///
/// A large model has many small records whose names never change. So they share the list of names
/// of their first value, and only a long list is hashed.
#[derive(Clone, Debug, Default)]
pub struct RecordSeries {
    names: Arc<[Arc<str>]>,
    /// The same names, if they are more than [`MAX_SEARCHED`].
    index: Option<Box<IndexSet<Arc<str>, RandomState>>>,
    fields: Vec<Series>,
}

impl RecordSeries {
    pub fn get(&self, name: &str) -> Option<&Series> {
        self.fields.get(self.position(name)?)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Series> {
        let position = self.position(name)?;
        self.fields.get_mut(position)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Arc<str>, &Series)> {
        self.names.iter().zip(&self.fields)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Arc<str>, &mut Series)> {
        self.names.iter().zip(&mut self.fields)
    }

    /// The record of the values that stand for all replications.
    pub fn value(&self) -> Value {
        Value::Record(Arc::new(Record {
            names: self.names.clone(),
            values: self.fields.iter().map(Series::value).collect(),
        }))
    }

    /// Visits each value of a record with the series of its name, which is made if there is none.
    pub fn pair_with(&mut self, record: &Record, visit: impl Fn(&mut Series, &Value)) {
        if self.names.is_empty() && are_few_and_distinct(&record.names) {
            self.names = record.names.clone();
            self.fields = vec![Series::Empty; self.names.len()];
        }
        if Arc::ptr_eq(&self.names, &record.names) || self.names == record.names {
            for (series, value) in self.fields.iter_mut().zip(&record.values) {
                visit(series, value);
            }
            return;
        }
        let mut names = match self.index.take() {
            Some(index) => *index,
            None => self.names.iter().cloned().collect(),
        };
        for (name, value) in record.names.iter().zip(&record.values) {
            let (position, is_new) = names.insert_full(name.clone());
            if is_new {
                self.fields.push(Series::Empty);
            }
            visit(&mut self.fields[position], value);
        }
        if names.len() > self.names.len() {
            self.names = names.iter().cloned().collect();
        }
        self.index = (names.len() > MAX_SEARCHED).then(|| Box::new(names));
    }

    fn position(&self, name: &str) -> Option<usize> {
        match &self.index {
            Some(index) => index.get_index_of(name),
            None => self.names.iter().position(|own| **own == *name),
        }
    }
}

fn are_few_and_distinct(names: &[Arc<str>]) -> bool {
    names.len() <= MAX_SEARCHED && (1..names.len()).all(|end| !names[..end].contains(&names[end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A record whose field `n` holds `value(n)`.
    fn numbered(numbers: impl Iterator<Item = u32>, value: impl Fn(u32) -> u32) -> Value {
        Value::record(numbers.map(|n| (n.to_string(), Value::Number(value(n).into()))))
    }

    #[test]
    fn fields_are_matched_by_name_and_new_ones_come_last() {
        for count in [4, 30, 100] {
            let mut series = Series::of(&numbered(0..count, |n| n));
            series.add(&numbered((2..count + 5).rev(), |n| n + 2));
            let mean = |n| match n {
                0 | 1 => n,
                _ if n < count => n + 1,
                _ => n + 2,
            };
            let names = (0..count).chain((count..count + 5).rev());
            assert_eq!(series.value(), numbered(names, mean));
            let last = series.at(&[&count.to_string()]).map(Series::value);
            assert_eq!(last, Some(Value::Number((count + 2).into())));
        }
    }

    #[test]
    fn a_name_that_comes_twice_has_one_series() {
        let twice = Value::record([1.0, 3.0].map(|number| ("a", Value::Number(number))));
        let mean = Value::record([("a", Value::Number(2.0))]);
        assert_eq!(Series::of(&twice).value(), mean);
    }
}
