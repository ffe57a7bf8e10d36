//! Works out expressions.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, Function, Math, Property};
use diorama_syntax::tree::{Binding, Branches, Expr, ExprKind, UnaryOperator, WrittenUnit};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::Frame;
use super::limits::MAX_NESTING;
use super::resolve::DeclarationId;
use super::types::Type;
use super::value::{Form, Reads, Value};

impl<'a> Evaluator<'a> {
    pub fn eval(&mut self, expr: &'a Expr, frame: &Rc<Frame>) -> Result<Value, ErrorReported> {
        if self.is_stopped() {
            return Err(ErrorReported);
        }
        self.spend(1, expr.span)?;
        if self.nesting >= MAX_NESTING {
            let message = "the calls and definitions that this needs nest too deeply";
            return Err(self.halt(Diagnostic::error(Code::Limit, message).label(expr.span, "")));
        }
        self.nesting += 1;
        let outcome = self.eval_by_kind(expr, frame);
        self.nesting -= 1;
        outcome.inspect(|value| self.note_sighting(expr.span, value))
    }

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

    /// Works on every input, also after one has failed, so that all mistakes are found.
    pub fn each<I, T>(
        &mut self,
        inputs: impl IntoIterator<Item = I>,
        mut work: impl FnMut(&mut Self, I) -> Result<T, ErrorReported>,
    ) -> Result<Vec<T>, ErrorReported> {
        let outcomes: Vec<_> = inputs.into_iter().map(|input| work(self, input)).collect();
        outcomes.into_iter().collect()
    }

    pub(super) fn eval_each<const N: usize>(
        &mut self,
        exprs: [&'a Expr; N],
        frame: &Rc<Frame>,
    ) -> Result<[Value; N], ErrorReported> {
        self.each(exprs, |this, expr| this.eval(expr, frame))?
            .try_into()
            .map_err(|_| ErrorReported)
    }

    /// A truth value. A blank does not hold.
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
        if let Some(mistakes) = self.inputs.mistakes.get(&id) {
            for mistake in mistakes.iter() {
                _ = self.mistakes.add(mistake.clone());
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

    fn quantity(
        &mut self,
        count: &'a Expr,
        unit: &'a WrittenUnit,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        self.note_hidden_names(unit, frame);
        let dimension = unit.unit.dimension();
        let shown = (unit.unit.text() == "%").then(|| Rc::new(unit.unit.clone()));
        if let ExprKind::Number(number) = count.kind {
            return Ok(Value {
                unit: shown,
                ..Value::quantity(unit.unit.to_si(number), dimension)
            });
        }
        let value = self.eval(count, frame)?;
        let Some(ty) = with_dimension(&value.ty, dimension) else {
            return Err(self.mismatch("a unit", "plain numbers before it", &value.ty, count.span));
        };
        Ok(Value {
            unit: shown,
            ..self.scaled(&value, unit, ty, count.span)?
        })
    }

    fn scaled(
        &mut self,
        value: &Value,
        unit: &WrittenUnit,
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        fn scale(value: &ir::Value, unit: &WrittenUnit) -> ir::Value {
            let to_si = |count| unit.unit.to_si(count);
            match value {
                ir::Value::Number(count) => ir::Value::Number(to_si(*count)),
                ir::Value::Vector(counts) => ir::Value::Vector(counts.map(to_si).into()),
                ir::Value::Range(range) => ir::Value::Range(
                    ir::Range {
                        start: to_si(range.start),
                        end: to_si(range.end),
                        ..**range
                    }
                    .into(),
                ),
                ir::Value::List(members) => {
                    ir::Value::List(members.iter().map(|member| scale(member, unit)).collect())
                }
                other => other.clone(),
            }
        }
        match value.as_known() {
            Some(known) => Ok(Value::known(ty, scale(known, unit))),
            None => {
                let [times, per] = unit.unit.ratio().map(Value::number);
                self.apply(
                    Function::Math(Math::Scale),
                    &[value, &times, &per],
                    ty,
                    span,
                )
            }
        }
    }

    fn note_hidden_names(&mut self, unit: &'a WrittenUnit, frame: &Rc<Frame>) {
        for name in unit
            .names
            .iter()
            .filter(|name| name.follows_operator)
            .map(|name| &name.name)
        {
            if let Some(&id) = self.resolution.hidden_by_units.get(&name.span) {
                self.hidden_names
                    .entry(name.span)
                    .or_insert_with(|| (id, frame.clone()));
            }
        }
    }

    /// Warns where `6 m/h` is written while a quantity `h` is in scope. It comes last, as `h` may depend on the place.
    pub fn warn_of_hidden_names(&mut self) {
        while let Some((span, (id, frame))) = self.hidden_names.pop_first() {
            let declared = self.resolution.declaration(id).name;
            let is_quantity = |value: Value| matches!(value.ty, Type::Quantity(_));
            if self.resolution.indexed.contains(&id)
                || !self.declared_value(id, &frame, span).is_ok_and(is_quantity)
            {
                continue;
            }
            let name = &declared.text;
            let diagnostic =
                Diagnostic::warning(Code::Unit, format!("`{name}` is read as a unit here, not as your `{name}`"))
                    .label(span, "the unit")
                    .label(declared.span, "not this")
                    .help(format!(
                        "to use the value, put spaces around the operator before `{name}`; or rename the value"
                    ));
            self.report(diagnostic);
        }
    }

    fn shown_as(
        &mut self,
        expr: &'a Expr,
        unit: &WrittenUnit,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let value = self.eval(expr, frame)?;
        let mut number = &value.ty;
        while let Type::List(member) = number {
            number = member;
        }
        let number = match number {
            Type::Vector(dim) | Type::Range(dim) => &Type::Quantity(*dim),
            other => other,
        };
        self.require(
            &format!("`as {}`", unit.unit.text()),
            &Type::of(unit.unit.dimension()),
            number,
            expr.span,
        )?;
        Ok(Value {
            unit: Some(Rc::new(unit.unit.clone())),
            ..value
        })
    }

    fn vector(
        &mut self,
        exprs: &'a [Expr],
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let mut parts = self.each(exprs, |this, expr| this.eval(expr, frame))?;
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

    pub(super) fn negated(&mut self, value: &Value, span: Span) -> Result<Value, ErrorReported> {
        if !value
            .ty
            .contains(&|part| matches!(part, Type::Quantity(_) | Type::Vector(_) | Type::Any))
            || value.ty.contains(&|part| matches!(part, Type::Record(_)))
        {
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
                return self.of_load(&value, Property::Is(id), Type::Bool, span);
            }
            (Type::Load, _) => self.of_load(&value, Property::Type, Type::LoadType, span)?,
            (Type::LoadType | Type::Any, _) => value,
            (other, _) => {
                return Err(self.mismatch("the left side of `is`", "a load", other, exprs[0].span));
            }
        };
        self.operate(ir::Operator::Equal, &own_type, &load_type, Type::Bool, span)
    }

    pub(super) fn of_load(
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
        self.node_of(ty, [load], reads, span, |[load]| ir::Expr::OfLoad {
            load,
            property,
            span,
        })
    }

    fn conditional(
        &mut self,
        branches: &'a Branches<Expr>,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let guards = self.context.guards.len();
        // The cases that the run decides between, and the body that is left when none of them holds.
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
            let ty = self.alike(
                "the branches of an `if`",
                (&then.ty, then_span),
                (&value.ty, last_span),
            )?;
            value = self.choose_between(&holds, then, value, ty, span)?;
        }
        Ok(value)
    }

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
            let place = self.branch(
                [holds, &Value::number(0.0), &Value::number(1.0)],
                Type::NUMBER,
                span,
            )?;
            if [&then, &otherwise]
                .iter()
                .all(|value| matches!(value.form, Form::Known(_) | Form::Instance(_)))
            {
                let list = self.list(vec![then, otherwise], |_| span, span)?;
                return Ok(Value::pick(list, place));
            }
        }
        let unit = then.unit.clone().or(otherwise.unit.clone());
        Ok(Value {
            unit,
            ..self.branch([holds, &then, &otherwise], ty, span)?
        })
    }

    /// Notes that what follows is worked out only when a condition comes out so. The caller takes the note back.
    pub(super) fn assume(&mut self, condition: &Value, outcome: bool) {
        let node = condition.as_staged().map(|staged| staged.node.clone());
        self.context.guards.push((
            node.unwrap_or_else(|| Arc::new(ir::Expr::Constant(ir::Value::Bool(outcome)))),
            outcome,
        ));
    }

    /// The type that two values share, where `what` says why they must.
    pub(super) fn alike(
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

    /// The help goes to the side that has no unit, or else to the second.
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

/// The type of plain numbers once a unit follows them.
fn with_dimension(ty: &Type, dimension: Dimension) -> Option<Type> {
    if ty.dimension().is_some_and(|own| own != Dimension::NONE) {
        return None;
    }
    Some(match ty {
        Type::Quantity(_) | Type::Any => Type::of(dimension),
        Type::Vector(_) => Type::Vector(Some(dimension)),
        Type::Range(_) => Type::Range(Some(dimension)),
        Type::List(member) => Type::list(with_dimension(member, dimension)?),
        _ => return None,
    })
}
