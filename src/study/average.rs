//! Averages the outcomes of replications, one at a time, so that memory does not grow with their number.

use std::sync::Arc;

use glam::DVec3;
use indexmap::IndexMap;

use super::moments::Moments;
use crate::diagnostic::Diagnostic;
use crate::engine::Outcome;
use crate::geometry::{Mesh, Shape};
use crate::ir::{Geometry, Kind, Model, Time, Value};
use crate::source::Span;

/// One value through all replications. Those in which it is missing do not count.
#[derive(Clone, Debug, Default)]
pub enum Series {
    #[default]
    Empty,
    Number(Moments),
    Vector(Box<[Moments; 3]>),
    List(Vec<Series>),
    Record(IndexMap<Arc<str>, Series>),
    /// A mesh that may differ in its points, as a cloth does: the first, how often it came, and the sum of how far
    /// each point was from there.
    Mesh(Arc<Mesh>, u32, Vec<DVec3>),
    /// What has no mean, and how often each value came.
    Votes(IndexMap<Value, u32>),
}

impl Series {
    pub fn of(value: &Value) -> Series {
        let mut series = Series::Empty;
        series.add(value);
        series
    }

    fn add(&mut self, value: &Value) {
        if let Series::Empty = self {
            *self = match value {
                Value::Missing => return,
                Value::Number(_) => Series::Number(Moments::default()),
                Value::Vector(_) => Series::Vector(Box::default()),
                Value::List(_) => Series::List(Vec::new()),
                Value::Record(record) => Series::Record(IndexMap::with_capacity(record.values.len())),
                _ if let Some(Shape::Mesh(mesh)) = value.shape().map(|shape| &**shape) => {
                    Series::Mesh(mesh.clone(), 0, Vec::new())
                }
                _ => Series::Votes(IndexMap::new()),
            };
        }
        match (self, value) {
            (_, Value::Missing) => {}
            (Series::Number(moments), Value::Number(number)) => moments.add(*number),
            (Series::Vector(axes), Value::Vector(vector)) => {
                axes.iter_mut().zip(**vector).for_each(|(axis, part)| axis.add(part));
            }
            (Series::List(series), Value::List(items)) => add_each(series, items),
            (Series::Record(fields), Value::Record(record)) => {
                for (name, value) in record.names.iter().zip(&record.values) {
                    fields.entry(name.clone()).or_default().add(value);
                }
            }
            (Series::Mesh(first, count, sums), _) if let Some(mesh) = value.shape().map(|shape| shape.mesh()) => {
                *count += 1;
                if mesh != *first && mesh.triangles() == first.triangles() {
                    sums.resize(first.points().len(), DVec3::ZERO);
                    let offsets = mesh.points().iter().zip(first.points()).map(|(point, first)| *point - *first);
                    sums.iter_mut().zip(offsets).for_each(|(sum, offset)| *sum += offset);
                }
            }
            (Series::Votes(votes), value) => *votes.entry(value.clone()).or_default() += 1,
            // A formula has one type, so a series never changes its shape.
            _ => {}
        }
    }

    /// For what has no mean, the commonest value; the first of those that tie.
    pub fn mean(&self) -> Value {
        match self {
            Series::Empty => Value::Missing,
            Series::Number(moments) => moments.mean().map_or(Value::Missing, Value::Number),
            Series::Vector(axes) => Value::Vector(Arc::new(axes.map(|axis| axis.mean().unwrap_or_default()))),
            Series::List(items) => Value::List(items.iter().map(Series::mean).collect()),
            Series::Record(fields) => Value::record(fields.iter().map(|(name, field)| (name.clone(), field.mean()))),
            Series::Mesh(first, count, sums) => {
                let points = first.points().iter().zip(sums).map(|(first, sum)| *first + *sum / f64::from(*count));
                let mean = (!sums.is_empty()).then(|| Mesh::new(points.collect(), first.triangles().to_vec()).ok());
                Geometry::Shape(Shape::Mesh(mean.flatten().map_or_else(|| first.clone(), Arc::new)).into()).into()
            }
            Series::Votes(votes) => {
                votes.iter().rev().max_by_key(|(_, count)| **count).map_or(Value::Missing, |(value, _)| value.clone())
            }
        }
    }

    fn fields(&mut self) -> impl Iterator<Item = (&Arc<str>, &mut Series)> {
        let fields = if let Series::Record(fields) = self { Some(fields) } else { None };
        fields.into_iter().flatten()
    }

    /// A tally's group that a replication never saw has a count and a sum of 0 there.
    fn count_absent_groups(&mut self, replications: u32) {
        let groups = self.fields().filter(|(name, _)| &***name == "groups").flat_map(|(_, groups)| groups.fields());
        for (name, series) in groups.flat_map(|(_, group)| group.fields()) {
            if let ("count" | "sum", Series::Number(moments)) = (&**name, series) {
                (moments.count()..replications).for_each(|_| moments.add(0.0));
            }
        }
    }
}

fn add_each(series: &mut Vec<Series>, values: &[Value]) {
    series.resize_with(series.len().max(values.len()), Series::default);
    series.iter_mut().zip(values).for_each(|(series, value)| series.add(value));
}

/// The outcomes of some replications.
#[derive(Default)]
pub struct Average {
    pub replications: u32,
    pub total: Series,
    pub results: Vec<Series>,
    pub reports: Vec<Series>,
    /// Summed over the replications.
    pub negative_times: IndexMap<Span, u64>,
    /// The first of each family at each place.
    pub warnings: IndexMap<(&'static str, Option<Span>), Diagnostic>,
    live: Vec<Series>,
    vars: Vec<Series>,
    things: Vec<Series>,
    readings: Vec<Series>,
    probes: Vec<Series>,
    ends: u128,
}

impl Average {
    pub fn add(&mut self, outcome: &Outcome) {
        self.replications += 1;
        self.ends += u128::from(outcome.end.0);
        self.total.add(&outcome.total);
        add_each(&mut self.results, &outcome.results);
        add_each(&mut self.reports, &outcome.reports);
        add_each(&mut self.live, &outcome.live);
        add_each(&mut self.vars, &outcome.vars);
        add_each(&mut self.things, &outcome.things);
        add_each(&mut self.readings, &outcome.readings);
        add_each(&mut self.probes, &outcome.probes);
        for warning in &outcome.warnings {
            self.warnings.entry((warning.code, warning.span())).or_insert_with(|| warning.clone());
        }
        for (span, count) in &outcome.negative_times {
            *self.negative_times.entry(*span).or_default() += count;
        }
    }

    /// Ends the averaging, and gives an outcome made of the means.
    pub fn close(&mut self, model: &Model) -> Outcome {
        for (element, results) in model.elements.iter().zip(&mut self.results) {
            if let Kind::Tally(_) = element.kind {
                results.count_absent_groups(self.replications);
            }
        }
        let means = |all: &[Series]| all.iter().map(Series::mean).collect();
        Outcome {
            end: Time((self.ends / u128::from(self.replications.max(1))) as u64),
            total: self.total.mean(),
            results: means(&self.results),
            live: means(&self.live),
            vars: means(&self.vars),
            things: means(&self.things),
            readings: means(&self.readings),
            probes: means(&self.probes),
            reports: means(&self.reports),
            negative_times: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean_of(values: &[Value]) -> Value {
        let mut series = Series::Empty;
        values.iter().for_each(|value| series.add(value));
        series.mean()
    }

    #[test]
    fn a_missing_value_does_not_count() {
        assert_eq!(mean_of(&[Value::Missing, Value::Number(2.0), Value::Number(4.0)]), Value::Number(3.0));
        assert_eq!(mean_of(&[Value::Missing, Value::Missing]), Value::Missing);
    }

    #[test]
    fn text_takes_the_commonest_value_and_then_the_first() {
        let [a, b] = ["a", "b"].map(|text| Value::Text(text.into()));
        assert_eq!(mean_of(&[a.clone(), b.clone(), b.clone()]), b);
        assert_eq!(mean_of(&[a.clone(), b.clone(), b, a.clone()]), a);
    }
}
