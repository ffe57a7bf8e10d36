//! Evaluates expressions: the dispatch on their kind, and those that need no file of their own.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, Function, Math, Property};
use diorama_syntax::tree::{Binding, Branches, Expr, ExprKind, UnaryOperator};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::Frame;
use super::limits::MAX_NESTING;
use super::resolve::DeclarationId;
use super::types::Type;
use super::value::{Form, Reads, Value};

impl<'a> Evaluator<'a> {
    /// Evaluates an expression to a value, which is a formula if only the run can tell it.
    pub fn eval(&mut self, expr: &'a Expr, frame: &Rc<Frame>) -> Result<Value, ErrorReported> {
        if self.is_stopped() {
            return Err(ErrorReported);
        }
        // An editor may watch any part of an expression.
        let is_watching = !self.inputs.watched.is_empty();
        if !is_watching && let Some(value) = self.shortcut(expr, frame) {
            return Ok(value);
        }
        self.spend(1, expr.span)?;
        if self.nesting >= MAX_NESTING {
            let message = "the calls and definitions that this needs nest too deeply";
            return Err(self.halt(Diagnostic::error(Code::Limit, message).label(expr.span, "")));
        }
        self.nesting += 1;
        let outcome = self.eval_by_kind(expr, frame);
        self.nesting -= 1;
        if is_watching && let Ok(value) = &outcome {
            self.record_if_watched(expr.span, value);
        }
        outcome
    }

    /// Kept out of line, so that the short cut does not pay for its large stack frame.
    #[inline(never)]
    fn eval_by_kind(&mut self, expr: &'a Expr, frame: &Rc<Frame>) -> Result<Value, ErrorReported> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Number(0.0) => Ok(Value::known(Type::Quantity(None), ir::Value::Number(0.0))),
            ExprKind::Number(number) => Ok(Value::number(*number)),
            ExprKind::Bool(truth) => Ok(Value::truth(*truth)),
            ExprKind::Text(text) => Ok(Value::text(text.as_str())),
            ExprKind::Name(_) | ExprKind::Member { .. } | ExprKind::Index { .. } => {
                self.path(expr, frame)
            }
            ExprKind::Quantity { value, unit } => self.quantity(value, unit, frame),
            ExprKind::Vector(parts) => self.vector(parts, span, frame),
            ExprKind::List(members) => self.list_literal(members, span, frame),
            ExprKind::Comprehension { value, clauses } => {
                self.comprehension(value, clauses, span, frame)
            }
            ExprKind::Record(fields) => self.record_literal(fields, span, frame),
            ExprKind::Unary { operator, operand } => self.unary(*operator, operand, span, frame),
            ExprKind::Chain { first, rest } => self.chain(first, rest, frame),
            ExprKind::Within {
                left,
                right,
                tolerance,
            } => self.within_tolerance([left, right, tolerance], span, frame),
            ExprKind::Range {
                start,
                end,
                inclusive,
            } => self.range([start, end], *inclusive, span, frame),
            ExprKind::Is { value, load_type } => self.is([value, load_type], span, frame),
            ExprKind::As { value, unit } => self.shown_as(value, unit, frame),
            ExprKind::If(branches) => self.conditional(branches, span, frame),
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, span, frame),
            ExprKind::Error => Err(ErrorReported),
        }
    }

    /// Maps `work` over all inputs. It goes on after one has failed, so that all errors are found.
    pub fn try_each<I, T>(
        &mut self,
        inputs: impl IntoIterator<Item = I>,
        mut work: impl FnMut(&mut Self, I) -> Result<T, ErrorReported>,
    ) -> Result<Vec<T>, ErrorReported> {
        let inputs = inputs.into_iter();
        let mut outputs = Vec::with_capacity(inputs.size_hint().0);
        let mut outcome = Ok(());
        for input in inputs {
            match work(self, input) {
                Ok(output) => outputs.push(output),
                Err(reported) => outcome = Err(reported),
            }
        }
        outcome.map(|()| outputs)
    }

    /// Evaluates all expressions, also after one has failed.
    pub(super) fn eval_each<const N: usize>(
        &mut self,
        exprs: [&'a Expr; N],
        frame: &Rc<Frame>,
    ) -> Result<[Value; N], ErrorReported> {
        self.try_each(exprs, |this, expr| this.eval(expr, frame))?
            .try_into()
            .map_err(|_| ErrorReported)
    }

    /// Evaluates an expression as a truth value. A blank does not hold.
    pub fn condition(&mut self, expr: &'a Expr, frame: &Rc<Frame>) -> Result<Value, ErrorReported> {
        let value = self.eval(expr, frame)?;
        self.require("a condition", &Type::Bool, &value.ty, expr.span)?;
        Ok(if value.is_blank() {
            Value::truth(false)
        } else {
            value
        })
    }

    /// The value that a `param` is set to, or else its own.
    pub(super) fn param(
        &mut self,
        binding: &'a Binding,
        id: DeclarationId,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let own = self.eval(&binding.value, frame)?;
        let Some(&set) = self.inputs.params.get(&id) else {
            return Ok(own);
        };
        let written = self.sources.text(set.span.file).trim();
        if own.ty == Type::Text && !written.starts_with('"') {
            return Ok(Value::text(written));
        }
        if let Some(errors) = self.inputs.diagnostics.get(&id) {
            for error in errors {
                self.diagnostics.add(error.clone());
            }
            return Err(ErrorReported);
        }
        let main = self.namespaces[self.modules.main().0].frame.clone();
        let value = self.eval(set, &main)?;
        let ty = self.require(
            &format!("the param `{}`", binding.name.text),
            &own.ty,
            &value.ty,
            set.span,
        )?;
        let ty = if matches!(ty, Type::Quantity(_)) {
            ty
        } else {
            value.ty.clone()
        };
        Ok(Value {
            unit: value.unit.or(own.unit),
            ty,
            form: value.form,
        })
    }

    fn vector(
        &mut self,
        exprs: &'a [Expr],
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let mut parts = self.try_each(exprs, |this, expr| this.eval(expr, frame))?;
        let mut ty = Type::Quantity(None);
        for (part, expr) in parts.iter().zip(exprs) {
            ty = self.require("this part of the vector", &ty, &part.ty, expr.span)?;
        }
        parts.resize(3, Value::number(0.0));
        self.apply(
            Function::Vector,
            &[&parts[0], &parts[1], &parts[2]],
            Type::Vector(ty.dimension()),
            span,
        )
    }

    fn range(
        &mut self,
        ends: [&'a Expr; 2],
        inclusive: bool,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let [start, end] = self.eval_each(ends, frame)?;
        let ty = self.require("a range", &Type::Quantity(None), &end.ty, ends[1].span)?;
        let ty = self.require("the start of this range", &ty, &start.ty, ends[0].span)?;
        self.apply(
            Function::Range { inclusive },
            &[&start, &end],
            Type::Range(ty.dimension()),
            span,
        )
    }

    fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: &'a Expr,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let value = self.eval(operand, frame)?;
        match operator {
            UnaryOperator::Not => {
                self.require("`not`", &Type::Bool, &value.ty, operand.span)?;
                self.apply(Function::Not, &[&value], Type::Bool, span)
            }
            UnaryOperator::Negate => self.negated(&value, operand.span),
        }
    }

    /// The negative of a number, a vector or a list of them.
    pub(super) fn negated(&mut self, value: &Value, span: Span) -> Result<Value, ErrorReported> {
        let is_numeric = value
            .ty
            .contains(&|part| matches!(part, Type::Quantity(_) | Type::Vector(_) | Type::Any));
        let has_record = value.ty.contains(&|part| matches!(part, Type::Record(_)));
        if !is_numeric || has_record {
            return Err(self.mismatch("`-`", "a number or a vector", &value.ty, span));
        }
        let negated = self.apply(
            Function::Math(Math::Negate),
            &[value],
            value.ty.clone(),
            span,
        )?;
        Ok(Value {
            unit: value.unit.clone(),
            ..negated
        })
    }

    /// Evaluates `load is Type`.
    fn is(
        &mut self,
        exprs: [&'a Expr; 2],
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let [value, load_type] = self.eval_each(exprs, frame)?;
        self.require(
            "the right side of `is`",
            &Type::LoadType,
            &load_type.ty,
            exprs[1].span,
        )?;
        let own_type = match (&value.ty, load_type.as_known()) {
            (Type::Load, Some(&ir::Value::LoadType(id))) => {
                return self.load_property(&value, Property::Is(id), Type::Bool, span);
            }
            (Type::Load, _) => self.load_property(&value, Property::Type, Type::LoadType, span)?,
            (Type::LoadType | Type::Any, _) => value,
            (other, _) => {
                return Err(self.mismatch("the left side of `is`", "a load", other, exprs[0].span));
            }
        };
        self.operate(ir::Operator::Equal, &own_type, &load_type, Type::Bool, span)
    }

    /// The formula that reads a property or an attribute of a load.
    pub(super) fn load_property(
        &mut self,
        load: &Value,
        property: Property,
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let reads = match property {
            Property::Age => Reads::CLOCK,
            Property::Attribute(_) => Reads::ATTRIBUTE,
            _ => Reads::NOTHING,
        };
        self.staged_node_of(ty, [load], reads, span, |[load]| ir::Expr::OfLoad {
            load,
            property,
            span,
        })
    }

    /// Evaluates an `if`. Cases that are known before the run are settled now, and the others
    /// become a formula.
    fn conditional(
        &mut self,
        branches: &'a Branches<Expr>,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let guards = self.context.guards.len();
        // The cases that the run decides between, and the body that is left when none of them
        // holds.
        let mut open = Vec::new();
        let mut last = branches.otherwise.as_ref();
        for (condition, body) in &branches.cases {
            let holds = self.condition(condition, frame);
            match holds.as_ref().map(Value::as_bool) {
                Ok(Some(false)) => {}
                Ok(Some(true)) => {
                    last = Some(body);
                    break;
                }
                Ok(None) => {
                    let holds = holds?;
                    self.assume(&holds, true);
                    open.push((holds.clone(), self.eval(body, frame), body.span));
                    self.context.guards.pop();
                    self.assume(&holds, false);
                }
                // The branches may make sense only under the condition.
                Err(_) => {
                    last = None;
                    break;
                }
            }
        }
        let outcome = last
            .ok_or(ErrorReported)
            .and_then(|body| Ok((self.eval(body, frame)?, body.span)));
        self.context.guards.truncate(guards);
        let (mut value, last_span) = outcome?;
        for (holds, then, then_span) in open.into_iter().rev() {
            let then = then?;
            let ty = self.common_type(
                "the branches of an `if`",
                (&then.ty, then_span),
                (&value.ty, last_span),
            )?;
            value = self.choose_between(&holds, then, value, ty, span)?;
        }
        Ok(value)
    }

    /// The value of an `if` with two branches, whose condition only the run can tell.
    fn choose_between(
        &mut self,
        holds: &Value,
        then: Value,
        otherwise: Value,
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        // As a pick from a list, the choice keeps the fields of its elements within reach.
        if matches!(ty, Type::Element(_) | Type::Instance) {
            let index = self.branch(
                [holds, &Value::number(0.0), &Value::number(1.0)],
                Type::NUMBER,
                span,
            )?;
            if [&then, &otherwise]
                .iter()
                .all(|value| matches!(value.form, Form::Known(_) | Form::Instance(_)))
            {
                let list = self.list(vec![then, otherwise], |_| span, span)?;
                return Ok(Value::pick(list, index));
            }
        }
        let unit = then.unit.clone().or(otherwise.unit.clone());
        Ok(Value {
            unit,
            ..self.branch([holds, &then, &otherwise], ty, span)?
        })
    }

    /// Notes that what follows is evaluated only when a condition comes out so. The caller takes
    /// the note back.
    pub(super) fn assume(&mut self, condition: &Value, outcome: bool) {
        let node = match condition.as_staged() {
            Some(staged) => staged.node.clone(),
            None => Arc::new(ir::Expr::Constant(ir::Value::Bool(outcome))),
        };
        self.context.guards.push((node, outcome));
    }

    /// The type that two values share, where `what` says why they must.
    pub(super) fn common_type(
        &mut self,
        what: &str,
        first: (&Type, Span),
        second: (&Type, Span),
    ) -> Result<Type, ErrorReported> {
        first.0.join(second.0).ok_or_else(|| {
            let one = first.0.describe();
            let other = second.0.describe();
            let mut diagnostic = Diagnostic::error(
                Code::Type,
                format!("{what} must be alike, but here are {one} and {other}"),
            )
            .label(second.1, other);
            if first.1 != second.1 {
                diagnostic = diagnostic.label(first.1, one);
            }
            let diagnostic = self.with_either_factor(diagnostic, first, second);
            self.report_about(&Type::list(first.0.clone()), diagnostic)
        })
    }

    /// Adds the help for converting one of two values to the other's dimension: the one that has no
    /// unit, or else the second.
    pub(super) fn with_either_factor(
        &self,
        diagnostic: Diagnostic,
        first: (&Type, Span),
        second: (&Type, Span),
    ) -> Diagnostic {
        let (kept, changed) = if first.0.dimension() == Some(Dimension::NONE) {
            (second, first)
        } else {
            (first, second)
        };
        self.with_factor(diagnostic, kept.0, changed.0, changed.1)
    }
}
