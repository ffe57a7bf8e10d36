//! The figures of a run, by the names of its elements and reports.

use std::borrow::Cow;

use diorama_ir::{Kind, Model, Notation, Param, Time, Value};
use serde::{Deserialize, Serialize};

use super::accumulator::Accumulator;
use super::closed_loop::{Checkpoint, Closed};
use super::figure::{Figure, Figures};
use super::growth::Growth;

/// The most values of a param that are listed. A longer one, such as a table of orders, is reported
/// by their number alone.
const MAX_PARAM_VALUES: usize = 1000;

/// The figures of one run. Its serde form is part of the shard format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub run: Settings,
    /// `total`, and then each element that has results: a record that starts with its `kind`.
    pub elements: Figures,
    pub reports: Figures,
    /// How the work in process grows, if `total.is_growing`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub growth: Option<Growth>,
    /// The headline of a model in which loads move, but which has no sink.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed: Option<Closed>,
}

/// How the model was really run. Times are in seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The length of the measured span. With neither this nor `until`, the model ran until it was
    /// empty.
    pub duration: Option<f64>,
    /// The text of the condition that ends the run, unless the duration does so first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    pub warmup: f64,
    /// Whether the warm-up was found by pilot runs.
    pub warmup_is_auto: bool,
    pub seed: u64,
    pub replications: u32,
    /// The half-width that was asked for, as a share of the mean.
    pub precision: Option<f64>,
}

impl Results {
    pub(super) fn new(model: &Model, all: &Accumulator, growth: Option<Growth>) -> Results {
        let elements = element_figures(model, all);
        let mut reports = Figures::default();
        for (report, series) in model.reports.iter().zip(&all.reports) {
            let figure = Figure::of_series(model, series, &report.notation);
            reports.insert(report.name.as_str().into(), figure);
        }
        let precision = model.run.precision.as_ref();
        let run = Settings {
            duration: model.run.duration.map(|duration| duration.seconds()),
            until: model.run.until.as_ref().map(|until| until.text.clone()),
            warmup: model.run.warmup.seconds(),
            warmup_is_auto: model.run.finds_warmup,
            seed: model.run.seed,
            replications: all.replications,
            precision: precision.map(|precision| precision.share),
        };
        let closed = Checkpoint::of(model).map(|checkpoint| checkpoint.closed(model, &elements));
        Results {
            run,
            elements,
            reports,
            growth,
            closed,
        }
    }

    /// The model as it was run, with the warm-up that was found for it.
    pub fn as_run<'a>(&self, model: &'a Model) -> Cow<'a, Model> {
        let mut model = Cow::Borrowed(model);
        if model.run.finds_warmup {
            model.to_mut().run.warmup = Time::from_seconds(self.run.warmup);
        }
        model
    }

    /// The results of `total`, unless no element has results or the model has only bulk material.
    pub fn total(&self) -> Option<&Figure> {
        let has_loads = self.elements.values().any(is_about_loads);
        self.elements.get("total").filter(|_| has_loads)
    }

    /// Drops what no headline reads, and so all that grows with the number of elements. It keeps
    /// `total`, the element of a closed loop, and one that shows that the model has loads.
    pub(super) fn summarize(&mut self) {
        let closed = self.closed.as_ref().map(|closed| closed.element.as_str());
        let mut has_loads = false;
        self.elements.retain(|name, results| {
            let is_first_with_loads = !has_loads && is_about_loads(results);
            has_loads |= is_first_with_loads;
            is_first_with_loads || &**name == "total" || Some(&**name) == closed
        });
        self.elements.shrink_to_fit();
        if let Some(Figure::Record(total)) = self.elements.get_mut("total") {
            total.shift_remove("bottleneck_shares");
        }
    }
}

/// Whether these are the results of an element that is not for bulk material. They may come from a
/// shard file, which has the names of the kinds and no model.
fn is_about_loads(results: &Figure) -> bool {
    let kind = results.at("kind").and_then(Figure::text);
    kind.is_some_and(|kind| !matches!(kind, "inlet" | "outlet"))
}

/// The figures for [`Results::elements`].
fn element_figures(model: &Model, all: &Accumulator) -> Figures {
    let total = Figure::of_results(model, &all.total, "total", &Notation::Plain);
    let mut elements = Figures::from_iter([("total".into(), Figure::Record(total))]);
    elements.reserve(model.elements.len());
    for (element, series) in model.elements.iter().zip(&all.results) {
        let kind = element.kind.name();
        let tallied = if let Kind::Tally(tally) = &element.kind {
            &tally.notation
        } else {
            &Notation::Plain
        };
        let figures = Figure::of_results(model, series, kind, tallied);
        if !figures.is_empty() {
            elements.insert(element.name.as_str().into(), Figure::Record(figures));
        }
    }
    elements
}

/// The values of params, by name.
pub(super) fn param_figures<'a>(
    model: &Model,
    params: impl IntoIterator<Item = &'a Param>,
) -> Figures {
    let figure = |param: &Param| match &param.value {
        Value::List(items) if items.len() > MAX_PARAM_VALUES => {
            Figure::Text(format!("{} values", items.len()))
        }
        value => Figure::of_value(model, value, &param.notation),
    };
    params
        .into_iter()
        .map(|param| (param.name.as_str().into(), figure(param)))
        .collect()
}
