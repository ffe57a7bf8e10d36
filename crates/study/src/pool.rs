//! Joins replications into results that stand for them all.
//!
//! Most results are means. Percentiles and extremes are of all replications together, and so is a formula that reads
//! one. For its interval, the replications are dealt in turn into groups, and it is worked out on each of those too.

use std::cell::OnceCell;

use diorama_base::diagnostic::Diagnostic;
use diorama_compiler::lower::pooling::{Basis, basis, is_congestion, reads_congestion};
use diorama_engine::{Outcome, Replication};
use diorama_ir::{Expr, Formula, Model, Value};

use super::average::Average;
use super::chance::draws;
use super::growth::{Growth, Levels, Trend};
use super::percentiles::Percentiles;
use super::series::{Interval, Series};
use super::servers::Servers;

const MAX_GROUPS: usize = 20;

pub(super) struct Pool<'a> {
    model: &'a Model,
    pub all: Average,
    pub servers: Servers,
    /// The places of the reports that read percentiles or extremes.
    pooled_reports: Vec<usize>,
    /// What the groups must keep. There are none unless a formula needs them.
    reads: Option<Reads>,
    groups: Vec<Average>,
    percentiles: Percentiles,
    trend: Trend,
    draws: OnceCell<bool>,
}

/// What formulas are worked out on.
pub(super) struct Outcomes {
    pub whole: Outcome,
    pub groups: Vec<Outcome>,
    pub growth: Option<Growth>,
}

impl<'a> Pool<'a> {
    /// Beside the reports, `formulas` will be worked out on it.
    pub fn new<'f>(model: &'a Model, formulas: impl Iterator<Item = &'f Formula>) -> Pool<'a> {
        let is_pooled = |formula: &Formula| basis(model, &formula.node) > Basis::Replications;
        let pooled_reports: Vec<usize> = (0..model.reports.len())
            .filter(|place| is_pooled(&model.reports[*place].formula))
            .collect();
        let mut reads = None;
        let mut note = |formula: &Formula| {
            reads
                .get_or_insert_with(|| Reads::nothing(model))
                .note(&formula.node)
        };
        for place in &pooled_reports {
            note(&model.reports[*place].formula);
        }
        for formula in formulas.filter(|formula| is_pooled(formula)) {
            note(formula);
        }
        Pool {
            model,
            all: Average::default(),
            servers: Servers::default(),
            pooled_reports,
            reads,
            groups: Vec::new(),
            percentiles: Percentiles::default(),
            trend: Trend::default(),
            draws: OnceCell::new(),
        }
    }

    /// The places of the reports that are worked out in each replication.
    pub fn plain_reports(&self) -> Vec<usize> {
        (0..self.model.reports.len())
            .filter(|place| self.pooled_reports.binary_search(place).is_err())
            .collect()
    }

    /// Whether replications can differ at all.
    pub fn draws(&self) -> bool {
        *self.draws.get_or_init(|| draws(self.model))
    }

    pub fn add(
        &mut self,
        Replication {
            outcome,
            observations,
            servers,
        }: Replication,
        levels: Option<Levels>,
    ) {
        let group = self.all.replications as usize % MAX_GROUPS;
        self.all.add(&outcome);
        self.servers.add(servers);
        // A lone replication has its percentiles already.
        if self.model.run.replications > 1 || self.model.run.precision.is_some() {
            self.percentiles.add(group, observations);
        }
        if let Some(levels) = levels {
            self.trend.add(&levels);
        }
        if let Some(reads) = &self.reads {
            self.groups
                .resize_with(self.groups.len().max(group + 1), Average::default);
            self.groups[group].add(&reads.keep(outcome));
        }
    }

    /// Of the replications so far. More can be added afterwards.
    pub fn outcomes(&mut self) -> Result<Outcomes, Diagnostic> {
        let model = self.model;
        self.percentiles
            .fill_in(model, &mut self.all, &mut self.groups);
        let growth = self.trend.growth(model, &self.all, || self.draws());
        for average in self.groups.iter_mut().chain([&mut self.all]) {
            if let Some(is_growing) = average.total.at_mut(&["is_growing"]) {
                *is_growing = Series::of(&Value::Bool(growth.is_some()));
            }
        }
        let mut whole = self.all.outcome(model);
        let mut groups: Vec<Outcome> = self
            .groups
            .iter_mut()
            .map(|group| group.outcome(model))
            .collect();
        for &report in &self.pooled_reports {
            whole.eval_report(model, report, 0)?;
            for (group, number) in groups.iter_mut().zip(0..) {
                // A group for which it has no value does not count toward its interval.
                group.eval_report(model, report, number).ok();
            }
        }
        Ok(Outcomes {
            whole,
            groups,
            growth,
        })
    }

    /// Ends the pooling, with the last [`Pool::outcomes`]. Then `all` has every result and report with its interval.
    pub fn close(&mut self, outcomes: &Outcomes) {
        let model = self.model;
        for &report in &self.pooled_reports {
            let series = &mut self.all.reports[report];
            for group in &outcomes.groups {
                series.add(&group.reports[report]);
            }
            series.pool_as(&outcomes.whole.reports[report]);
            mark_extremes(model, &model.reports[report].formula.node, series);
        }
        if outcomes.growth.is_none() {
            return;
        }
        // These would be different again after a longer run, however closely the replications agree.
        self.all.for_each_result(model, |result, element, number| {
            if is_congestion(result, element) {
                number.withhold_interval();
            }
        });
        for (report, series) in model.reports.iter().zip(&mut self.all.reports) {
            if reads_congestion(model, &report.formula.node) {
                series.for_each_number(&mut |number| number.withhold_interval());
            }
        }
    }
}

/// Takes the intervals from the parts of a report that read an extreme.
fn mark_extremes(model: &Model, formula: &Expr, series: &mut Series) {
    match formula {
        Expr::List(members)
        | Expr::Record {
            values: members, ..
        } => {
            for (member, series) in members.iter().zip(series.members()) {
                mark_extremes(model, member, series);
            }
        }
        _ if basis(model, formula) == Basis::Extremes => {
            series.for_each_number(&mut |number| {
                number.pooled = number.value().map(|value| (value, Interval::Extreme))
            });
        }
        _ => {}
    }
}

/// The parts of an outcome that some formulas read, so that a large model need not be kept twenty times.
struct Reads {
    /// For each element.
    elements: Vec<bool>,
    scene: bool,
}

impl Reads {
    fn nothing(model: &Model) -> Reads {
        Reads {
            elements: vec![false; model.elements.len()],
            scene: false,
        }
    }

    fn note(&mut self, formula: &Expr) {
        if let Expr::Results(Some(element)) | Expr::Live { element, .. } = formula {
            match &**element {
                Expr::Constant(Value::Element(known)) => self.elements[known.index()] = true,
                _ => self.elements.fill(true),
            }
        }
        self.scene |= formula.reads_thing();
        for part in formula.parts() {
            self.note(part);
        }
    }

    fn keep(&self, mut outcome: Outcome) -> Outcome {
        for (place, _) in self
            .elements
            .iter()
            .enumerate()
            .filter(|(_, is_read)| !**is_read)
        {
            outcome.results[place] = Value::Missing;
            outcome.live[place] = Value::Missing;
        }
        if !self.scene {
            outcome.things.clear();
            outcome.readings.clear();
        }
        outcome
    }
}
