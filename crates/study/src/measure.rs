//! A formula that is followed through the replications of a run: a goal, a comparison, or what a precision is about.

use diorama_base::diagnostic::Diagnostic;
use diorama_compiler::lower::pooling::{Basis, basis, reads_congestion};
use diorama_engine::{Outcome, eval_on_outcome};
use diorama_ir::{Formula, Model, Value};

use super::moments::Moments;
use super::pool::Outcomes;
use super::series::Interval;

pub(super) struct Measure {
    pub formula: Formula,
    pub basis: Basis,
    /// For each replication, unless it is pooled.
    values: Vec<Option<f64>>,
    /// Why it first had no value in a replication.
    fault: Option<Diagnostic>,
}

impl Measure {
    pub fn new(model: &Model, formula: Formula) -> Measure {
        Measure {
            basis: basis(model, &formula.node),
            formula,
            values: Vec::new(),
            fault: None,
        }
    }

    pub fn add(&mut self, model: &Model, replication: &Outcome) {
        if self.basis == Basis::Replications {
            let worked = eval_on_outcome(model, replication, &self.formula);
            self.values.push(worked.as_ref().ok().and_then(finite));
            self.fault = self.fault.take().or(worked.err());
        }
    }

    /// Its values in each replication or, if it is pooled, in each group of them. True is 1, and false is 0.
    pub fn parts(&self, model: &Model, outcomes: &Outcomes) -> Vec<Option<f64>> {
        match self.basis {
            Basis::Replications => self.values.clone(),
            Basis::Groups | Basis::Extremes => outcomes
                .groups
                .iter()
                .map(|group| finite(&eval_on_outcome(model, group, &self.formula).ok()?))
                .collect(),
        }
    }

    /// The mean of the replications and its interval, unless it is pooled, or they stopped with a fault.
    pub fn over_replications(&self) -> Result<Option<Moments>, Diagnostic> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        Ok((self.basis == Basis::Replications)
            .then(|| self.values.iter().flatten().copied().collect()))
    }

    /// Its value on the results of the whole run, as an `expect` would see it.
    pub fn value(&self, model: &Model, outcomes: &Outcomes) -> Result<Value, Diagnostic> {
        eval_on_outcome(model, &outcomes.whole, &self.formula)
    }

    /// The interval of that value.
    pub fn interval(&self, model: &Model, outcomes: &Outcomes, value: f64) -> Interval {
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
    pub fn is_unsteady(&self, model: &Model, outcomes: &Outcomes) -> bool {
        outcomes.growth.is_some() && reads_congestion(model, &self.formula.node)
    }
}

pub(super) fn finite(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(truth) => Some(f64::from(u8::from(*truth))),
        _ => value.number().filter(|number| number.is_finite()),
    }
}
