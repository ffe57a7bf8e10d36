//! Finds the comparisons of the clock with something steady, such as `load.age + 1 min > limit`.
//!
//! They become `Expr::Elapsed`, which knows when it will next change. So the engine can schedule a
//! condition that reads the clock, and need not poll it.

use std::rc::Rc;

use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, Operator};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::types::Type;
use super::value::{ClockOffset, Form, Reads, Staged, Value};

impl Evaluator<'_> {
    /// Marks a sum or difference that is still the clock, give or take something steady.
    pub(super) fn with_clock(
        &mut self,
        value: Value,
        operator: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let subtracts = match operator {
            Operator::Add => false,
            Operator::Subtract => true,
            _ => return Ok(value),
        };
        let Some((clock, steady, is_swapped)) = clock_and_steady(left, right) else {
            return Ok(value);
        };
        let is_negated = clock.is_negated != (subtracts && is_swapped);
        // ±(now − since) + steady is ±(now − (since ∓ steady)).
        let shift = if is_negated == (subtracts && !is_swapped) {
            Operator::Subtract
        } else {
            Operator::Add
        };
        let since = clock
            .since
            .clone()
            .unwrap_or(Value::quantity(0.0, Dimension::TIME));
        let since = Some(self.operate(shift, &since, steady, Type::TIME, span)?);
        Ok(value.running(ClockOffset { since, is_negated }))
    }

    /// The formula for a comparison of the clock with something steady, or `None` if this is no
    /// such one.
    pub(super) fn deadline(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Result<Option<Value>, ErrorReported> {
        let Some((clock, limit, is_swapped)) = clock_and_steady(left, right) else {
            return Ok(None);
        };
        let operator = match (operator, is_swapped != clock.is_negated) {
            (Operator::Less, true) => Operator::Greater,
            (Operator::LessOrEqual, true) => Operator::GreaterOrEqual,
            (Operator::Greater, true) => Operator::Less,
            (Operator::GreaterOrEqual, true) => Operator::LessOrEqual,
            (operator, _) => operator,
        };
        let limit = if clock.is_negated {
            self.negated(limit, span)?
        } else {
            limit.clone()
        };
        let build = |nodes: Vec<_>| ir::Expr::Elapsed {
            since: nodes.get(1).cloned(),
            operator,
            limit: Clone::clone(&nodes[0]),
        };
        self.staged_node(
            Type::Bool,
            std::iter::once(&limit).chain(&clock.since),
            Reads::DEADLINE,
            span,
            build,
        )
        .map(Some)
    }
}

impl Value {
    /// The same formula, known to be this reading of the clock.
    pub(super) fn running(self, clock: ClockOffset) -> Value {
        match self.as_staged() {
            Some(staged) => Value::new(
                self.ty.clone(),
                Form::Formula(Rc::new(Staged {
                    clock: Some(clock),
                    ..staged.clone()
                })),
            ),
            None => self,
        }
    }
}

/// The side that reads the clock, the steady side, and whether the clock is on the right.
fn clock_and_steady<'v>(
    left: &'v Value,
    right: &'v Value,
) -> Option<(&'v ClockOffset, &'v Value, bool)> {
    let clock = |value: &'v Value| value.as_staged()?.clock.as_ref();
    let restless = Reads::CLOCK | Reads::CHANCE | Reads::RESULTS | Reads::SCENE;
    let is_steady = |value: &Value| {
        value
            .as_staged()
            .is_none_or(|staged| !staged.reads.any_of(restless))
    };
    match (clock(left), clock(right)) {
        (Some(clock), None) if is_steady(right) => Some((clock, right, false)),
        (None, Some(clock)) if is_steady(left) => Some((clock, left, true)),
        _ => None,
    }
}
