//! Joins replications into results that stand for them all.
//!
//! Most results are means. Percentiles and extremes are of all replications together, and so is a
//! formula that reads one. For its interval, the replications are dealt in turn into groups, and it
//! is evaluated on each of those too.

use std::cell::OnceCell;

use diorama_base::diagnostic::Diagnostic;
use diorama_compiler::lower::pooling::{Basis, basis, is_congestion, reads_congestion};
use diorama_engine::{Outcome, Replication};
use diorama_ir::{Expr, Formula, Model, Value};

use super::accumulator::Accumulator;
use super::growth::{Growth, WipProfile, WipTrend};
use super::percentiles::Percentiles;
use super::randomness::is_stochastic;
use super::series::{Interval, Series};
use super::server_shares::ServerShares;

/// The number of groups that replications are dealt into.
const MAX_GROUPS: usize = 20;

/// The replications of one run, pooled as they come.
pub(super) struct ReplicationPool<'a> {
    model: &'a Model,
    /// The statistics of all replications.
    pub all: Accumulator,
    pub servers: ServerShares,
    /// The indices of the reports that read percentiles or extremes.
    pooled_reports: Vec<usize>,
    /// What the groups must keep. There are no groups unless a formula needs them.
    reads: Option<ReadSet>,
    groups: Vec<Accumulator>,
    pub percentiles: Percentiles,
    trend: WipTrend,
    /// Whether the model draws. Finding that out walks all of it, so it waits until it is needed.
    is_stochastic: OnceCell<bool>,
}

/// The outcomes on which formulas are evaluated after a run.
pub(super) struct PooledOutcomes {
    /// The outcome that stands for all replications.
    pub whole: Outcome,
    /// The outcome that stands for each group of them.
    pub groups: Vec<Outcome>,
    pub growth: Option<Growth>,
}

impl<'a> ReplicationPool<'a> {
    /// An empty pool. Beside the reports, `formulas` will be evaluated on it.
    pub fn new<'f>(
        model: &'a Model,
        formulas: impl Iterator<Item = &'f Formula>,
    ) -> ReplicationPool<'a> {
        let is_pooled = |formula: &Formula| basis(model, &formula.node) > Basis::Replications;
        let pooled_reports: Vec<usize> = (0..model.reports.len())
            .filter(|index| is_pooled(&model.reports[*index].formula))
            .collect();
        let mut reads = None;
        let mut note = |formula: &Formula| {
            reads
                .get_or_insert_with(|| ReadSet::nothing(model))
                .note(&formula.node)
        };
        for index in &pooled_reports {
            note(&model.reports[*index].formula);
        }
        for formula in formulas.filter(|formula| is_pooled(formula)) {
            note(formula);
        }
        ReplicationPool {
            model,
            all: Accumulator::default(),
            servers: ServerShares::default(),
            pooled_reports,
            reads,
            groups: Vec::new(),
            percentiles: Percentiles::default(),
            trend: WipTrend::default(),
            is_stochastic: OnceCell::new(),
        }
    }

    /// The indices of the reports that are evaluated in each replication.
    pub fn plain_reports(&self) -> Vec<usize> {
        (0..self.model.reports.len())
            .filter(|index| self.pooled_reports.binary_search(index).is_err())
            .collect()
    }

    /// Whether replications can differ at all.
    pub fn is_stochastic(&self) -> bool {
        *self.is_stochastic.get_or_init(|| is_stochastic(self.model))
    }

    /// Whether there may be more than one replication. A lone one has its percentiles already.
    fn may_have_several(&self) -> bool {
        self.model.run.replications > 1 || self.model.run.precision.is_some()
    }

    /// Adds the next replication. They must come in the order of their numbers.
    pub fn add(&mut self, replication: Replication, wip_profile: Option<WipProfile>) {
        let Replication {
            outcome,
            observations,
            servers,
        } = replication;
        let group = self.all.replications as usize % MAX_GROUPS;
        self.all.add(&outcome);
        self.servers.add(servers);
        if self.may_have_several() || !self.model.samples.is_empty() {
            self.percentiles.add(group, observations);
        }
        if let Some(wip_profile) = wip_profile {
            self.trend.add(&wip_profile);
        }
        if let Some(reads) = &self.reads {
            self.groups
                .resize_with(self.groups.len().max(group + 1), Accumulator::default);
            self.groups[group].add(&reads.keep(outcome));
        }
    }

    /// The outcomes of the replications so far. More can be added afterwards.
    pub fn outcomes(&mut self) -> Result<PooledOutcomes, Diagnostic> {
        let model = self.model;
        if self.may_have_several() {
            self.percentiles
                .fill_in(model, &mut self.all, &mut self.groups);
        }
        let growth = self.trend.growth(model, &self.all, || self.is_stochastic());
        for accumulator in self.groups.iter_mut().chain([&mut self.all]) {
            if let Some(is_growing) = accumulator.total.at_mut(&["is_growing"]) {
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
        Ok(PooledOutcomes {
            whole,
            groups,
            growth,
        })
    }

    /// Ends the pooling, with the last [`ReplicationPool::outcomes`]. Then `all` has every result
    /// and report with its interval.
    pub fn finish(&mut self, outcomes: &PooledOutcomes) {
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
        // These would be different again after a longer run, however closely the replications
        // agree.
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

/// Takes the intervals away from the parts of a report that read an extreme.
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

/// The parts of an outcome that some formulas read, so that a large model need not be kept twenty
/// times.
struct ReadSet {
    /// Whether each element is read.
    elements: Vec<bool>,
    scene: bool,
}

impl ReadSet {
    fn nothing(model: &Model) -> ReadSet {
        ReadSet {
            elements: vec![false; model.elements.len()],
            scene: false,
        }
    }

    /// Adds what a formula reads.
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

    /// Strips an outcome of what is not read.
    fn keep(&self, mut outcome: Outcome) -> Outcome {
        for (index, is_read) in self.elements.iter().enumerate() {
            if !is_read {
                outcome.results[index] = Value::Missing;
                outcome.live[index] = Value::Missing;
            }
        }
        if !self.scene {
            outcome.things.clear();
            outcome.readings.clear();
        }
        outcome
    }
}
