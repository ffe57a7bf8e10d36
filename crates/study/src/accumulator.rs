//! Accumulates the outcomes of replications, one at a time.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_compiler::catalog::{self, Pooling};
use diorama_engine::Outcome;
use diorama_ir::{Element, ElementId, Kind, Model, Summary, Time};
use indexmap::IndexMap;

use super::moments::Moments;
use super::series::{NumberSeries, Series, add_each};

/// The running statistics of some replications: a [`Series`] for each value of an [`Outcome`].
#[derive(Default)]
pub struct Accumulator {
    pub replications: u32,
    pub total: Series,
    /// The record of results of each element.
    pub results: Vec<Series>,
    pub reports: Vec<Series>,
    /// How often each formula gave a negative time, summed over the replications.
    pub negative_times: IndexMap<Span, u64>,
    /// The first warning of each code at each place.
    pub warnings: IndexMap<(Code, Option<Span>), Diagnostic>,
    /// The most vehicles at one node at once in any replication, and that node.
    pub crowding: Option<(u32, ElementId)>,
    live: Vec<Series>,
    vars: Vec<Series>,
    things: Vec<Series>,
    readings: Vec<Series>,
    probes: Vec<Series>,
    /// The sum of the times at which the replications ended, in nanoseconds.
    end_time_sum: u128,
}

impl Accumulator {
    pub fn add(&mut self, outcome: &Outcome) {
        self.replications += 1;
        self.end_time_sum += u128::from(outcome.end.0);
        self.total.add(&outcome.total);
        add_each(&mut self.results, &outcome.results);
        add_each(&mut self.reports, &outcome.reports);
        add_each(&mut self.live, &outcome.live);
        add_each(&mut self.vars, &outcome.vars);
        add_each(&mut self.things, &outcome.things);
        add_each(&mut self.readings, &outcome.readings);
        add_each(&mut self.probes, &outcome.probes);
        self.crowding = self.crowding.max(outcome.crowding);
        for warning in &outcome.warnings {
            self.warnings
                .entry((warning.code, warning.span()))
                .or_insert_with(|| warning.clone());
        }
        for (span, count) in &outcome.negative_times {
            *self.negative_times.entry(*span).or_default() += count;
        }
    }

    /// The results of an element, or of `total`.
    pub fn results_of(&mut self, element: Option<ElementId>) -> Option<&mut Series> {
        match element {
            Some(element) => self.results.get_mut(element.index()),
            None => Some(&mut self.total),
        }
    }

    /// Visits every number among the results, with its entry in the catalog and its element.
    pub fn for_each_result(
        &mut self,
        model: &Model,
        mut visit: impl FnMut(&catalog::ResultSpec, Option<&Element>, &mut NumberSeries),
    ) {
        let elements = model.elements.iter().map(Some).zip(&mut self.results);
        for (element, series) in elements.chain([(None, &mut self.total)]) {
            let kind = element.map_or("total", |element| element.kind.name());
            for results in catalog::results_of(kind) {
                series.for_each_result(results, &mut |result, number| {
                    visit(result, element, number)
                });
            }
        }
    }

    /// Gives an outcome that stands for all replications so far: the extremes of their extremes,
    /// the percentiles that have been filled in, and otherwise their means. More can be added
    /// afterwards.
    pub fn outcome(&mut self, model: &Model) -> Outcome {
        for (element, results) in model.elements.iter().zip(&mut self.results) {
            if let Kind::Tally(_) = element.kind {
                results.count_absent_groups(self.replications);
            }
        }
        let series = self.results.iter_mut().zip(&mut self.live);
        for (element, (results, live)) in model.elements.iter().zip(series) {
            if element.rack().is_some() {
                count_absent_keys(results, live, self.replications);
            }
        }
        self.pool_extremes(model);
        let values = |all: &[Series]| all.iter().map(Series::value).collect();
        Outcome {
            crowding: self.crowding,
            end: Time((self.end_time_sum / u128::from(self.replications.max(1))) as u64),
            total: self.total.value(),
            results: values(&self.results),
            live: values(&self.live),
            vars: values(&self.vars),
            things: values(&self.things),
            readings: values(&self.readings),
            probes: values(&self.probes),
            reports: values(&self.reports),
            negative_times: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Makes each minimum or maximum that of all replications, in place of their mean.
    fn pool_extremes(&mut self, model: &Model) {
        self.for_each_result(model, |result, _, number| match result.pooling {
            Pooling::Least => number.pool_as_extreme(Moments::least),
            Pooling::Greatest => number.pool_as_extreme(Moments::greatest),
            Pooling::Mean | Pooling::Together => {}
        });
        for (probe, series) in model.scene.probes.iter().zip(&mut self.probes) {
            match (probe.summary, series) {
                (Summary::Lowest, Series::Number(number)) => number.pool_as_extreme(Moments::least),
                (Summary::Highest, Series::Number(number)) => {
                    number.pool_as_extreme(Moments::greatest)
                }
                _ => {}
            }
        }
    }
}

/// Counts each key of a rack as out of stock in the replications that never saw it.
fn count_absent_keys(results: &mut Series, live: &mut Series, replications: u32) {
    let pad = |series: &mut Series, value: f64| {
        series.for_each_number(&mut |number| {
            for _ in number.moments.count()..replications {
                number.moments.add(value);
            }
        });
    };
    let keys = results
        .at_mut(&["by_key"])
        .into_iter()
        .flat_map(Series::fields);
    for (name, series) in keys.flat_map(|(_, key)| key.fields()) {
        pad(series, f64::from(u8::from(&**name == "out_of_stock")));
    }
    pad(live, 0.0);
}
