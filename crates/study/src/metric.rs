//! Follows a formula through the replications of a run: a goal, a comparison, or what a precision
//! is about.

use diorama_base::diagnostic::Diagnostic;
use diorama_compiler::lower::pooling::{Basis, basis, reads_congestion};
use diorama_engine::{Outcome, eval_on_outcome};
use diorama_ir::{Formula, Model, Value};

use super::moments::Moments;
use super::pool::PooledOutcomes;
use super::series::Interval;

/// A formula on the results, with the values that it has had so far.
pub(super) struct Metric {
    pub formula: Formula,
    /// Whether it is evaluated in each replication, or on pooled ones.
    pub basis: Basis,
    /// Its value in each replication, unless it is pooled.
    values: Vec<Option<f64>>,
    /// The error of the first replication in which it could not be evaluated.
    first_error: Option<Diagnostic>,
}

impl Metric {
    pub fn new(model: &Model, formula: Formula) -> Metric {
        Metric {
            basis: basis(model, &formula.node),
            formula,
            values: Vec::new(),
            first_error: None,
        }
    }

    /// Evaluates it in one more replication, unless it is pooled.
    pub fn add(&mut self, model: &Model, replication: &Outcome) {
        if self.basis == Basis::Replications {
            let evaluated = eval_on_outcome(model, replication, &self.formula);
            self.values.push(evaluated.as_ref().ok().and_then(finite));
            self.first_error = self.first_error.take().or(evaluated.err());
        }
    }

    /// Its values in each replication or, if it is pooled, in each group of them. True is 1, and
    /// false is 0.
    pub fn parts(&self, model: &Model, outcomes: &PooledOutcomes) -> Vec<Option<f64>> {
        match self.basis {
            Basis::Replications => self.values.clone(),
            Basis::Groups | Basis::Extremes => outcomes
                .groups
                .iter()
                .map(|group| finite(&eval_on_outcome(model, group, &self.formula).ok()?))
                .collect(),
        }
    }

    /// The statistics of its values in the replications, or `None` if it is pooled. It fails if any
    /// replication could not evaluate it.
    pub fn over_replications(&self) -> Result<Option<Moments>, Diagnostic> {
        if let Some(first_error) = &self.first_error {
            return Err(first_error.clone());
        }
        Ok((self.basis == Basis::Replications)
            .then(|| self.values.iter().flatten().copied().collect()))
    }

    /// Its value on the results of the whole run, as an `expect` would see it.
    pub fn value(&self, model: &Model, outcomes: &PooledOutcomes) -> Result<Value, Diagnostic> {
        eval_on_outcome(model, &outcomes.whole, &self.formula)
    }

    /// The confidence interval of that value.
    pub fn interval(&self, model: &Model, outcomes: &PooledOutcomes, value: f64) -> Interval {
        let parts = || {
            self.parts(model, outcomes)
                .into_iter()
                .flatten()
                .collect::<Moments>()
        };
        match self.basis {
            Basis::Replications => parts().half_width().into(),
            Basis::Groups => parts().half_width_about(value).into(),
            Basis::Extremes => Interval::Extreme,
        }
    }

    /// Whether it reads a time or a work in process that would be greater after a longer run.
    pub fn is_unsteady(&self, model: &Model, outcomes: &PooledOutcomes) -> bool {
        outcomes.growth.is_some() && reads_congestion(model, &self.formula.node)
    }
}

/// A value as a finite number. True is 1, and false is 0.
pub(super) fn finite(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(truth) => Some(f64::from(u8::from(*truth))),
        _ => value.number().filter(|number| number.is_finite()),
    }
}
