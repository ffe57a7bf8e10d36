//! Judges an experiment's `subject_to` with the noise of its comparisons, in three-valued logic.

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_engine::eval_on_outcome;
use diorama_ir::{Expect, Expr, Formula, Function, LocalId, Model, Operator, Side, Value};

use super::figure::{Figure, Figures, Scale};
use super::measure::{Measure, finite};
use super::pool::Outcomes;
use super::series::Interval;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Feasibility {
    Feasible,
    /// The noise is too great to tell.
    Undecided,
    Infeasible,
}

/// A `subject_to`, and the measures that must be followed through the replications to judge it.
pub(super) struct Constraint<'a> {
    model: &'a Model,
    condition: Condition,
    sides: Vec<(&'a Side, Measure)>,
}

enum Condition {
    /// `==`, `!=` and `+-` are judged on the means, and so is what has no noise.
    Plain(Formula),
    /// `<` and its like, with the left side less the right.
    Comparison {
        sides: [Formula; 2],
        operator: Operator,
        difference: Measure,
    },
    /// Any other truth value. It is decided if the replications agree on it.
    Other(Measure),
    Not(Box<Condition>),
    /// `and` and `or` are written with this too.
    If(Box<[Condition; 3]>),
}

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
        let condition = Splitter {
            model,
            span: *span,
            bindings: Vec::new(),
        }
        .split(node);
        let sides = subject_to
            .sides
            .iter()
            .map(|side| (side, Measure::new(model, side.formula.clone())));
        Constraint {
            model,
            condition,
            sides: sides.collect(),
        }
    }

    pub fn measures(&mut self) -> Vec<&mut Measure> {
        let mut measures: Vec<_> = self.sides.iter_mut().map(|(_, measure)| measure).collect();
        self.condition.collect_measures(&mut measures);
        measures
    }

    pub fn judge(&self, outcomes: &Outcomes, replications: u32) -> Result<Feasibility, Diagnostic> {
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
    pub fn sides(&self, outcomes: &Outcomes) -> Figures {
        let figure = |side: &Side, measure: &Measure| match measure.value(self.model, outcomes) {
            Ok(Value::Number(value)) => {
                let interval = match measure.interval(self.model, outcomes, value) {
                    Interval::HalfWidth(_) if measure.is_unsteady(self.model, outcomes) => {
                        Interval::Unknown
                    }
                    interval => interval,
                };
                Figure::number(value, interval, Scale::of(&side.notation))
            }
            Ok(value) => Figure::of_value(self.model, &value, &side.notation),
            // `and` or `or` may never have reached it.
            Err(_) => Figure::Missing,
        };
        self.sides
            .iter()
            .map(|(side, measure)| (side.text.as_str().into(), figure(side, measure)))
            .collect()
    }
}

impl Condition {
    fn collect_measures<'c>(&'c mut self, measures: &mut Vec<&'c mut Measure>) {
        match self {
            Condition::Plain(_) => {}
            Condition::Comparison {
                difference: measure,
                ..
            }
            | Condition::Other(measure) => measures.push(measure),
            Condition::Not(inner) => inner.collect_measures(measures),
            Condition::If(parts) => {
                for part in parts.iter_mut() {
                    part.collect_measures(measures);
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
                    difference: Measure::new(self.model, self.formula(difference.into())),
                }
            }
            _ => Condition::Other(Measure::new(self.model, self.formula(node.clone()))),
        }
    }

    /// A part that can be worked out by itself.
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

struct Judge<'a> {
    model: &'a Model,
    outcomes: &'a Outcomes,
    /// One replication has no interval, and is taken at its word.
    is_replicated: bool,
}

impl Judge<'_> {
    /// `wanted` is the answer that would help the variant.
    fn truth(&self, condition: &Condition, wanted: bool) -> Result<Truth, Diagnostic> {
        Ok(match condition {
            Condition::Plain(formula) => truth_of(&self.value(formula)?),
            Condition::Comparison {
                sides,
                operator,
                difference,
            } => self.doubt_if_unsteady(
                self.compare(sides, *operator, difference)?,
                difference,
                wanted,
            ),
            Condition::Other(measure) => {
                let value = measure.value(self.model, self.outcomes)?;
                let mut parts = measure
                    .parts(self.model, self.outcomes)
                    .into_iter()
                    .flatten();
                match truth_of(&value) {
                    Truth::Known(_) if parts.any(|part| Some(part) != finite(&value)) => {
                        Truth::Undecided
                    }
                    truth => self.doubt_if_unsteady(truth, measure, wanted),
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
                    // Either branch may be the one that makes no sense, so a fault in it stops nothing.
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

    /// While loads pile up, a limit on a time or on the work in process holds only because the run ended.
    fn doubt_if_unsteady(&self, truth: Truth, measure: &Measure, wanted: bool) -> Truth {
        let is_doubtful =
            truth == Truth::Known(wanted) && measure.is_unsteady(self.model, self.outcomes);
        if is_doubtful { Truth::Undecided } else { truth }
    }

    fn value(&self, formula: &Formula) -> Result<Value, Diagnostic> {
        eval_on_outcome(self.model, &self.outcomes.whole, formula)
    }

    fn compare(
        &self,
        sides: &[Formula; 2],
        operator: Operator,
        difference: &Measure,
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
