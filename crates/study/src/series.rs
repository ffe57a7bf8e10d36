//! Accumulates one value through all replications, in memory that does not grow with their number.

use std::sync::Arc;

use diorama_compiler::catalog;
use diorama_geometry::{Mesh, Shape};
use diorama_ir::{Geometry, Statistic, Value};
use foldhash::fast::RandomState;
use glam::DVec3;
use indexmap::IndexMap;

use super::moments::Moments;
use super::record_series::RecordSeries;

/// The running statistics of one value, in the shape of that value. Replications in which it is
/// missing do not count.
#[derive(Clone, Debug, Default)]
pub enum Series {
    #[default]
    Empty,
    Number(NumberSeries),
    Vector(Box<[NumberSeries; 3]>),
    List(Vec<Series>),
    Record(RecordSeries),
    Mesh(MeshSeries),
    /// The values of something that has no mean, and how often each came.
    Votes(IndexMap<Value, u32, RandomState>),
}

/// A mesh through all replications. It may differ in its points, as a cloth does.
#[derive(Clone, Debug)]
pub struct MeshSeries {
    first: Arc<Mesh>,
    count: u32,
    /// The sum of the offsets of each point from the first mesh. It is empty while all are alike.
    offset_sums: Vec<DVec3>,
}

impl MeshSeries {
    fn new(first: Arc<Mesh>) -> MeshSeries {
        MeshSeries {
            first,
            count: 0,
            offset_sums: Vec::new(),
        }
    }

    fn add(&mut self, mesh: &Arc<Mesh>) {
        self.count += 1;
        if *mesh != self.first && mesh.triangles() == self.first.triangles() {
            let origins = self.first.points();
            self.offset_sums.resize(origins.len(), DVec3::ZERO);
            let points = mesh.points().iter().zip(origins);
            for (sum, (point, origin)) in self.offset_sums.iter_mut().zip(points) {
                *sum += *point - *origin;
            }
        }
    }

    /// The mesh with each point at its mean, or the first if that is no valid mesh.
    fn mean(&self) -> Arc<Mesh> {
        if self.offset_sums.is_empty() {
            return self.first.clone();
        }
        let origins = self.first.points().iter();
        let points = origins
            .zip(&self.offset_sums)
            .map(|(origin, sum)| *origin + *sum / f64::from(self.count));
        Mesh::new(points.collect(), self.first.triangles().to_vec())
            .map_or_else(|_| self.first.clone(), Arc::new)
    }
}

/// One number through all replications.
#[derive(Clone, Copy, Debug, Default)]
pub struct NumberSeries {
    pub moments: Moments,
    /// The value and interval that stand for all replications, where that is not their mean.
    pub pooled: Option<(f64, Interval)>,
}

/// The confidence interval of a value, or why it has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interval {
    /// Half the width of the 95 % confidence interval.
    HalfWidth(f64),
    /// There is too little to tell by, or nothing steady to estimate.
    Unknown,
    /// A minimum or a maximum is what was seen, and estimates nothing.
    Extreme,
}

impl From<Option<f64>> for Interval {
    fn from(half_width: Option<f64>) -> Interval {
        half_width.map_or(Interval::Unknown, Interval::HalfWidth)
    }
}

impl Interval {
    pub fn half_width(self) -> Option<f64> {
        if let Interval::HalfWidth(half_width) = self {
            Some(half_width)
        } else {
            None
        }
    }
}

impl NumberSeries {
    pub fn value(&self) -> Option<f64> {
        self.pooled.map(|(value, _)| value).or(self.moments.mean())
    }

    pub fn interval(&self) -> Interval {
        self.pooled.map_or_else(
            || self.moments.half_width().into(),
            |(_, interval)| interval,
        )
    }

    /// Lets the least or the greatest of the replications stand for them all.
    pub fn pool_as_extreme(&mut self, extreme: fn(&Moments) -> Option<f64>) {
        self.pooled = extreme(&self.moments).map(|value| (value, Interval::Extreme));
    }

    /// Keeps the value, but shows no interval for it.
    pub fn withhold_interval(&mut self) {
        if self.interval() != Interval::Extreme {
            self.pooled = self.value().map(|value| (value, Interval::Unknown));
        }
    }
}

impl Series {
    /// The series of a single value.
    pub fn of(value: &Value) -> Series {
        let mut series = Series::Empty;
        series.add(value);
        series
    }

    /// Adds the value of one more replication. The first gives the series its shape.
    pub fn add(&mut self, value: &Value) {
        // A blank counts only as long as nothing else has come.
        let is_blank_so_far =
            matches!(self, Series::Votes(votes) if votes.keys().all(Value::is_blank));
        match value {
            Value::Blank(_) if !matches!(self, Series::Empty) => return,
            _ if is_blank_so_far && !value.is_absent() => *self = Series::Empty,
            _ => {}
        }
        if let Series::Empty = self {
            *self = match value {
                Value::Missing => return,
                Value::Number(_) => Series::Number(NumberSeries::default()),
                Value::Vector(_) => Series::Vector(Box::default()),
                Value::List(_) => Series::List(Vec::new()),
                Value::Record(_) => Series::Record(RecordSeries::default()),
                _ if let Some(Shape::Mesh(mesh)) = value.shape().map(|shape| &**shape) => {
                    Series::Mesh(MeshSeries::new(mesh.clone()))
                }
                _ => Series::Votes(IndexMap::default()),
            };
        }
        match (self, value) {
            (_, Value::Missing) => {}
            (Series::Number(own), Value::Number(number)) => own.moments.add(*number),
            (Series::Vector(axes), Value::Vector(vector)) => {
                for (axis, part) in axes.iter_mut().zip(**vector) {
                    axis.moments.add(part);
                }
            }
            (Series::List(series), Value::List(items)) => add_each(series, items),
            (Series::Record(fields), Value::Record(record)) => {
                fields.pair_with(record, Series::add)
            }
            (Series::Mesh(series), _) if let Some(shape) = value.shape() => {
                series.add(&shape.mesh())
            }
            (Series::Votes(votes), value) => *votes.entry(value.clone()).or_default() += 1,
            // A formula has one type, so a series never changes its shape.
            _ => {}
        }
    }

    /// The value that stands for all replications. For what has no mean, it is the commonest; the
    /// first of those that tie.
    pub fn value(&self) -> Value {
        match self {
            Series::Empty => Value::Missing,
            Series::Number(number) => number.value().map_or(Value::Missing, Value::Number),
            Series::Vector(axes) => {
                Value::Vector(Arc::new(axes.map(|axis| axis.value().unwrap_or_default())))
            }
            Series::List(items) => Value::List(items.iter().map(Series::value).collect()),
            Series::Record(fields) => fields.value(),
            Series::Mesh(series) => Geometry::Shape(Shape::Mesh(series.mean()).into()).into(),
            Series::Votes(votes) => votes
                .iter()
                .rev()
                .max_by_key(|(_, count)| **count)
                .map_or(Value::Missing, |(value, _)| value.clone()),
        }
    }

    /// The series at a path of field names.
    pub fn at(&self, path: &[&str]) -> Option<&Series> {
        path.iter().try_fold(self, |series, name| match series {
            Series::Record(fields) => fields.get(name),
            _ => None,
        })
    }

    pub fn at_mut(&mut self, path: &[&str]) -> Option<&mut Series> {
        path.iter().try_fold(self, |series, name| match series {
            Series::Record(fields) => fields.get_mut(name),
            _ => None,
        })
    }

    pub fn number(&self) -> Option<&NumberSeries> {
        if let Series::Number(number) = self {
            Some(number)
        } else {
            None
        }
    }

    /// The fields of a record. Anything else has none.
    pub fn fields(&mut self) -> impl Iterator<Item = (&Arc<str>, &mut Series)> {
        let fields = if let Series::Record(fields) = self {
            Some(fields)
        } else {
            None
        };
        fields.into_iter().flat_map(RecordSeries::iter_mut)
    }

    /// The series directly inside a list or a record.
    pub fn members(&mut self) -> Vec<&mut Series> {
        match self {
            Series::List(items) => items.iter_mut().collect(),
            _ => self.fields().map(|(_, field)| field).collect(),
        }
    }

    /// Visits every number in it.
    pub fn for_each_number(&mut self, visit: &mut impl FnMut(&mut NumberSeries)) {
        match self {
            Series::Number(number) => visit(number),
            Series::Vector(axes) => {
                for axis in axes.iter_mut() {
                    visit(axis);
                }
            }
            _ => {
                for member in self.members() {
                    member.for_each_number(visit);
                }
            }
        }
    }

    /// Visits the numbers in a record of results, each with its entry in the catalog.
    pub fn for_each_result(
        &mut self,
        results: &[catalog::ResultSpec],
        visit: &mut impl FnMut(&catalog::ResultSpec, &mut NumberSeries),
    ) {
        use catalog::ResultShape;
        for result in results {
            let Some(series) = self.at_mut(&[result.name]) else {
                continue;
            };
            match result.shape {
                ResultShape::Value(_) | ResultShape::ByElement(_) => {
                    series.for_each_number(&mut |number| visit(result, number))
                }
                ResultShape::Group(inner) => series.for_each_result(inner, visit),
                ResultShape::ByType(inner)
                | ResultShape::ByKey(inner)
                | ResultShape::Each(inner) => {
                    for member in series.members() {
                        member.for_each_result(inner, visit);
                    }
                }
            }
        }
        for function in [Statistic::PERCENTILE, Statistic::SHARE_WITHIN] {
            let by_argument = self.at_mut(&[function]).into_iter();
            for (key, series) in by_argument.flat_map(Series::fields) {
                let statistic = Statistic::at_place(function, key);
                if let Some(result) = statistic.and_then(|it| catalog::function_result(results, it))
                {
                    series.for_each_number(&mut |number| visit(result, number));
                }
            }
        }
    }

    /// Makes a series of the values of groups of replications stand for `whole`, the value of all
    /// of them together.
    pub fn pool_as(&mut self, whole: &Value) {
        let pool = |number: &mut NumberSeries, value: f64| {
            number.pooled = Some((value, number.moments.half_width_about(value).into()));
        };
        match (self, whole) {
            (Series::Number(number), Value::Number(value)) => pool(number, *value),
            (Series::Vector(axes), Value::Vector(vector)) => {
                for (axis, value) in axes.iter_mut().zip(**vector) {
                    pool(axis, value);
                }
            }
            (Series::List(series), Value::List(items)) => {
                series.resize_with(items.len(), Series::default);
                for (series, item) in series.iter_mut().zip(items.iter()) {
                    series.pool_as(item);
                }
            }
            (Series::Record(fields), Value::Record(record)) => {
                fields.pair_with(record, Series::pool_as)
            }
            (series, _) => *series = Series::of(whole),
        }
    }

    /// Gives each group of a tally a count and a sum of 0 for the replications that never saw it.
    pub fn count_absent_groups(&mut self, replications: u32) {
        let Some(groups) = self.at_mut(&["groups"]) else {
            return;
        };
        for (name, series) in groups.fields().flat_map(|(_, group)| group.fields()) {
            if let ("count" | "sum", Series::Number(NumberSeries { moments, .. })) =
                (&**name, series)
            {
                for _ in moments.count()..replications {
                    moments.add(0.0);
                }
            }
        }
    }
}

/// Adds each value to the series of the same index.
pub fn add_each(series: &mut Vec<Series>, values: &[Value]) {
    series.resize_with(series.len().max(values.len()), Series::default);
    for (series, value) in series.iter_mut().zip(values) {
        series.add(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean_of(values: &[Value]) -> Value {
        let mut series = Series::Empty;
        for value in values.iter() {
            series.add(value);
        }
        series.value()
    }

    #[test]
    fn a_missing_value_does_not_count() {
        assert_eq!(
            mean_of(&[Value::Missing, Value::Number(2.0), Value::Number(4.0)]),
            Value::Number(3.0)
        );
        assert_eq!(mean_of(&[Value::Missing, Value::Missing]), Value::Missing);
    }

    #[test]
    fn text_takes_the_commonest_value_and_then_the_first() {
        let [a, b] = ["a", "b"].map(|text| Value::Text(text.into()));
        assert_eq!(mean_of(&[a.clone(), b.clone(), b.clone()]), b);
        assert_eq!(mean_of(&[a.clone(), b.clone(), b, a.clone()]), a);
    }
}
