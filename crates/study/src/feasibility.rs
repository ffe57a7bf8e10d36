//! Judges an experiment's `subject_to` in three-valued logic, so that a comparison whose confidence
//! interval holds the limit stays undecided.

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_engine::eval_on_outcome;
use diorama_ir::{Expect, Expr, Formula, Function, LocalId, Model, Operator, Side, Value};

use super::figure::{Figure, Figures, Scale};
use super::metric::{Metric, finite};
use super::pool::PooledOutcomes;
use super::series::Interval;

/// Whether a variant meets its `subject_to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Feasibility {
    Feasible,
    /// The noise is too great to tell.
    Undecided,
    Infeasible,
}

/// A `subject_to`, and the metrics that must be followed through the replications to judge it.
pub(super) struct Constraint<'a> {
    model: &'a Model,
    condition: Condition,
    sides: Vec<(&'a Side, Metric)>,
}

/// A `subject_to`, taken apart into its logic and its comparisons.
enum Condition {
    /// A condition that is judged on the means: `==`, `!=`, `+-` or a constant.
    Plain(Formula),
    /// `<` and its like. The `difference` is the left side less the right.
    Comparison {
        sides: [Formula; 2],
        operator: Operator,
        difference: Metric,
    },
    /// Any other truth value. It is decided if the replications agree on it.
    Other(Metric),
    Not(Box<Condition>),
    /// A condition and its two branches. `and` and `or` are written with this too.
    If(Box<[Condition; 3]>),
}

/// The value of a condition in three-valued logic, or the lack of one.
#[derive(Clone, Copy, PartialEq)]
enum Truth {
    Known(bool),
    Undecided,
    /// It reads a statistic of no observations, which fails the whole condition.
    Missing,
}

impl<'a> Constraint<'a> {
    pub fn new(model: &'a Model, subject_to: &'a Expect) -> Constraint<'a> {
        let Formula { node, span } = &subject_to.condition;
        let mut splitter = Splitter {
            model,
            span: *span,
            bindings: Vec::new(),
        };
        let condition = splitter.split(node);
        let sides = subject_to
            .sides
            .iter()
            .map(|side| (side, Metric::new(model, side.formula.clone())));
        Constraint {
            model,
            condition,
            sides: sides.collect(),
        }
    }

    /// All the metrics that must be told each replication.
    pub fn metrics(&mut self) -> Vec<&mut Metric> {
        let mut metrics: Vec<_> = self.sides.iter_mut().map(|(_, metric)| metric).collect();
        self.condition.collect_metrics(&mut metrics);
        metrics
    }

    /// Judges the condition, once all replications are pooled.
    pub fn judge(
        &self,
        outcomes: &PooledOutcomes,
        replications: u32,
    ) -> Result<Feasibility, Diagnostic> {
        let judge = Judge {
            model: self.model,
            outcomes,
            is_replicated: replications > 1,
        };
        Ok(match judge.truth(&self.condition, true)? {
            Truth::Known(true) => Feasibility::Feasible,
            Truth::Undecided => Feasibility::Undecided,
            Truth::Known(false) | Truth::Missing => Feasibility::Infeasible,
        })
    }

    /// The sides of its comparisons, by their texts.
    pub fn sides(&self, outcomes: &PooledOutcomes) -> Figures {
        let figure = |side: &Side, metric: &Metric| match metric.value(self.model, outcomes) {
            Ok(Value::Number(value)) => {
                let mut interval = metric.interval(self.model, outcomes, value);
                if interval.half_width().is_some() && metric.is_unsteady(self.model, outcomes) {
                    interval = Interval::Unknown;
                }
                Figure::number(value, interval, Scale::of(&side.notation))
            }
            Ok(value) => Figure::of_value(self.model, &value, &side.notation),
            // `and` or `or` may never have reached it.
            Err(_) => Figure::Missing,
        };
        self.sides
            .iter()
            .map(|(side, metric)| (side.text.as_str().into(), figure(side, metric)))
            .collect()
    }
}

impl Condition {
    fn collect_metrics<'c>(&'c mut self, metrics: &mut Vec<&'c mut Metric>) {
        match self {
            Condition::Plain(_) => {}
            Condition::Comparison {
                difference: metric, ..
            }
            | Condition::Other(metric) => metrics.push(metric),
            Condition::Not(inner) => inner.collect_metrics(metrics),
            Condition::If(parts) => {
                for part in parts.iter_mut() {
                    part.collect_metrics(metrics);
                }
            }
        }
    }
}

/// Takes a formula apart into its logic and its comparisons.
struct Splitter<'a> {
    model: &'a Model,
    span: Span,
    /// The arguments of the inlined functions that it is inside, outermost first.
    bindings: Vec<(LocalId, Arc<Expr>)>,
}

impl Splitter<'_> {
    fn split(&mut self, node: &Arc<Expr>) -> Condition {
        match &**node {
            Expr::If {
                condition,
                then,
                otherwise,
            } => Condition::If(Box::new(
                [condition, then, otherwise].map(|part| self.split(part)),
            )),
            Expr::Call {
                function: Function::Not,
                arguments,
                ..
            } if let [inner] = &arguments[..] => Condition::Not(Box::new(self.split(inner))),
            Expr::Report { formula, .. } => self.split(formula),
            Expr::Let { local, value, body } => {
                self.bindings.push((*local, value.clone()));
                let condition = self.split(body);
                self.bindings.pop();
                condition
            }
            Expr::Local(local)
                if let Some((_, value)) = self.bindings.iter().rfind(|(own, _)| own == local) =>
            {
                self.split(&value.clone())
            }
            Expr::Constant(_)
            | Expr::Call {
                function: Function::Within,
                ..
            }
            | Expr::Operate {
                operator: Operator::Equal | Operator::NotEqual,
                ..
            } => Condition::Plain(self.formula(node.clone())),
            Expr::Operate {
                operator,
                left,
                right,
                span,
            } => {
                let difference = Expr::Operate {
                    operator: Operator::Subtract,
                    left: left.clone(),
                    right: right.clone(),
                    span: *span,
                };
                Condition::Comparison {
                    sides: [left, right].map(|side| self.formula(side.clone())),
                    operator: *operator,
                    difference: Metric::new(self.model, self.formula(difference.into())),
                }
            }
            _ => Condition::Other(Metric::new(self.model, self.formula(node.clone()))),
        }
    }

    /// Makes a part into a formula that can be evaluated by itself, with the bindings that it
    /// reads.
    fn formula(&self, mut node: Arc<Expr>) -> Formula {
        for (local, value) in self.bindings.iter().rev() {
            if node.any(&|part| matches!(part, Expr::Local(read) if read == local)) {
                node = Expr::Let {
                    local: *local,
                    value: value.clone(),
                    body: node,
                }
                .into();
            }
        }
        Formula {
            node,
            span: self.span,
        }
    }
}

/// Evaluates a [`Condition`] on pooled replications.
struct Judge<'a> {
    model: &'a Model,
    outcomes: &'a PooledOutcomes,
    /// Whether there are several replications. A single one has no interval, and is taken at its
    /// word.
    is_replicated: bool,
}

impl Judge<'_> {
    /// Evaluates a condition. `wanted` is the answer that would help the variant.
    fn truth(&self, condition: &Condition, wanted: bool) -> Result<Truth, Diagnostic> {
        Ok(match condition {
            Condition::Plain(formula) => truth_of(&self.value(formula)?),
            Condition::Comparison {
                sides,
                operator,
                difference,
            } => {
                let truth = self.compare(sides, *operator, difference)?;
                self.doubt_if_unsteady(truth, difference, wanted)
            }
            Condition::Other(metric) => {
                let value = metric.value(self.model, self.outcomes)?;
                let mut parts = metric
                    .parts(self.model, self.outcomes)
                    .into_iter()
                    .flatten();
                match truth_of(&value) {
                    Truth::Known(_) if parts.any(|part| Some(part) != finite(&value)) => {
                        Truth::Undecided
                    }
                    truth => self.doubt_if_unsteady(truth, metric, wanted),
                }
            }
            Condition::Not(inner) => match self.truth(inner, !wanted)? {
                Truth::Known(truth) => Truth::Known(!truth),
                other => other,
            },
            Condition::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                match self.truth(condition, wanted)? {
                    Truth::Known(holds) => {
                        self.truth(if holds { then } else { otherwise }, wanted)?
                    }
                    Truth::Missing => Truth::Missing,
                    // Either branch may be the one that makes no sense, so a fault in it stops
                    // nothing.
                    Truth::Undecided => {
                        match (self.truth(then, wanted), self.truth(otherwise, wanted)) {
                            (Ok(then), Ok(otherwise)) if then == otherwise => then,
                            _ => Truth::Undecided,
                        }
                    }
                }
            }
        })
    }

    /// Leaves a helpful answer undecided while loads pile up: a limit on a time or on the work in
    /// process then holds only because the run ended.
    fn doubt_if_unsteady(&self, truth: Truth, metric: &Metric, wanted: bool) -> Truth {
        let is_doubtful =
            truth == Truth::Known(wanted) && metric.is_unsteady(self.model, self.outcomes);
        if is_doubtful { Truth::Undecided } else { truth }
    }

    fn value(&self, formula: &Formula) -> Result<Value, Diagnostic> {
        eval_on_outcome(self.model, &self.outcomes.whole, formula)
    }

    /// Decides a comparison if it comes out the same at both ends of the confidence interval.
    fn compare(
        &self,
        sides: &[Formula; 2],
        operator: Operator,
        difference: &Metric,
    ) -> Result<Truth, Diagnostic> {
        let left = self.value(&sides[0])?;
        let right = self.value(&sides[1])?;
        let (Some(left), Some(right)) = (finite(&left), finite(&right)) else {
            return Ok(operator
                .apply(&left, &right)
                .map_or(Truth::Missing, |value| truth_of(&value)));
        };
        let half_width = match difference.interval(self.model, self.outcomes, left - right) {
            Interval::HalfWidth(half_width) => half_width,
            Interval::Unknown if self.is_replicated => return Ok(Truth::Undecided),
            Interval::Unknown | Interval::Extreme => 0.0,
        };
        let [low, high] = [left - half_width, left + half_width]
            .map(|end| operator.compare(end, right) == Some(true));
        Ok(if low == high {
            Truth::Known(low)
        } else {
            Truth::Undecided
        })
    }
}

fn truth_of(value: &Value) -> Truth {
    match value {
        Value::Bool(truth) => Truth::Known(*truth),
        Value::Blank(_) => Truth::Known(false),
        _ => Truth::Missing,
    }
}
