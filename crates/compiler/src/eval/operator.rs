//! The type rules of the binary operators.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, Function, Operator};
use diorama_syntax::tree::{BinaryOperator, Expr, Link};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::Frame;
use super::stage::traversal_cost;
use super::types::{Dim, Type};
use super::value::{Form, Reads, Value};
use crate::catalog::Kinds;

/// A value with its span.
type Operand<'v> = (&'v Value, Span);

impl<'a> Evaluator<'a> {
    /// Evaluates a row of operators of one precedence, from left to right.
    pub fn chain(
        &mut self,
        first: &'a Expr,
        rest: &'a [Link],
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        if rest
            .first()
            .is_some_and(|link| matches!(link.operator, BinaryOperator::And | BinaryOperator::Or))
        {
            return self.logic(first, rest, frame);
        }
        let mut outcome = self.eval(first, frame);
        let mut span = first.span;
        for link in rest {
            outcome = match (outcome, self.eval(&link.operand, frame)) {
                (Ok(left), Ok(right)) => {
                    self.binary(link.operator, (&left, span), (&right, link.operand.span))
                }
                _ => Err(ErrorReported),
            };
            span = span.to(link.operand.span);
        }
        outcome
    }

    /// Evaluates a row of `and` or of `or`, which stops at the first operand that settles it.
    fn logic(
        &mut self,
        first: &'a Expr,
        rest: &'a [Link],
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        // The value of an operand that settles the whole: true for `or`, false for `and`.
        let settling = rest[0].operator == BinaryOperator::Or;
        let guards = self.context.guards.len();
        let mut operands = Vec::new();
        for expr in std::iter::once(first).chain(rest.iter().map(|link| &link.operand)) {
            let operand = self.condition(expr, frame);
            match operand.as_ref().map(|value| (value, value.as_bool())) {
                Ok((_, Some(truth))) if truth != settling => continue,
                Ok((value, None)) => self.assume(value, !settling),
                _ => {}
            }
            // What follows an error may make sense only after it.
            let is_last = !operand
                .as_ref()
                .is_ok_and(|value| value.as_bool().is_none());
            operands.push(operand);
            if is_last {
                break;
            }
        }
        self.context.guards.truncate(guards);
        let mut operands = operands.into_iter().collect::<Result<Vec<_>, _>>()?;
        // The last operand would be the result as it is. One more after it makes a blank count as
        // false there too.
        if operands
            .last()
            .and_then(Value::as_staged)
            .is_some_and(|last| may_give_blank(&last.node))
        {
            operands.push(Value::truth(!settling));
        }
        self.join_conditions(
            &operands,
            settling,
            first.span.to(rest[rest.len() - 1].operand.span),
        )
    }

    /// Joins conditions as a balanced tree of `if`s, so that a long row does not nest deeply.
    fn join_conditions(
        &mut self,
        operands: &[Value],
        settling: bool,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let (front, back) = match operands {
            [] => return Ok(Value::truth(!settling)),
            [only] => return Ok(only.clone()),
            _ => operands.split_at(operands.len() / 2),
        };
        let front = self.join_conditions(front, settling, span)?;
        let back = self.join_conditions(back, settling, span)?;
        let settled = Value::truth(settling);
        let parts = if settling {
            [&front, &settled, &back]
        } else {
            [&front, &back, &settled]
        };
        self.branch(parts, Type::Bool, span)
    }

    /// Checks and applies an arithmetic operator or a comparison.
    fn binary(
        &mut self,
        written: BinaryOperator,
        left: Operand,
        right: Operand,
    ) -> Result<Value, ErrorReported> {
        let span = left.1.to(right.1);
        let operator = operator_of(written).ok_or(ErrorReported)?;
        if operator == Operator::Power {
            return self.power(left, right);
        }
        let Some(ty) = result_type(operator, &left.0.ty, &right.0.ty) else {
            return Err(self.report_operands(written, left, right));
        };
        if ty == Type::Bool {
            self.note_sides(left, right);
            if let Some(foreseen) = self.deadline(operator, left.0, right.0, span)? {
                return Ok(foreseen);
            }
        }
        let value = self.operate(operator, left.0, right.0, ty, span)?;
        self.with_clock(value, operator, left.0, right.0, span)
    }

    /// Applies an operator now if both sides are known, and otherwise builds the formula that does.
    pub fn operate(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let (Some(a), Some(b)) = (left.as_known(), right.as_known()) else {
            let build = |[left, right]: [_; 2]| ir::Expr::Operate {
                operator,
                left,
                right,
                span,
            };
            return self.staged_node_of(ty, [left, right], Reads::NOTHING, span, build);
        };
        self.spend(traversal_cost(a), span)?;
        Ok(Value::known(
            ty,
            self.or_report(operator.apply(a, b), span)?,
        ))
    }

    /// Reports that an operator does not take operands of these types.
    fn report_operands(
        &mut self,
        operator: BinaryOperator,
        left: Operand,
        right: Operand,
    ) -> ErrorReported {
        let a = &left.0.ty;
        let b = &right.0.ty;
        if let Some(&(group, span)) = [left, right]
            .iter()
            .find(|(value, _)| matches!(value.form, Form::Results(_)))
        {
            return self.report_unfinished(group, span);
        }
        if [a, b].contains(&&Type::Element(Kinds::default())) {
            return ErrorReported;
        }
        let one = a.describe();
        let other = b.describe();
        let message = match operator {
            BinaryOperator::Add => format!("cannot add {one} and {other}"),
            BinaryOperator::Subtract => format!("cannot subtract {other} from {one}"),
            BinaryOperator::Multiply => format!("cannot multiply {one} by {other}"),
            BinaryOperator::Divide => format!("cannot divide {one} by {other}"),
            _ => format!(
                "cannot compare {one} with {other} by `{}`",
                operator.symbol()
            ),
        };
        let diagnostic = Diagnostic::error(Code::Type, message)
            .label(right.1, other)
            .label(left.1, one);
        let is_sum = operator == BinaryOperator::Add;
        let is_product = matches!(operator, BinaryOperator::Multiply | BinaryOperator::Divide);
        let help = match (a, b) {
            (Type::Load, Type::LoadType) => {
                "ask for a load's type with `is`, as in `load is Carton`"
            }
            (Type::Text, Type::Element(_) | Type::LoadType)
            | (Type::Element(_) | Type::LoadType, Type::Text) => {
                "write its name in quotes, or get it with `text(x)`"
            }
            (placed, Type::Vector(_)) | (Type::Vector(_), placed) if placed.is_placed() => {
                "for the point where it is, add `.position`"
            }
            (Type::List(_), Type::List(_)) if is_sum => "`concat(a, b)` joins lists",
            (Type::List(_), Type::Quantity(_)) | (Type::Quantity(_), Type::List(_)) => {
                "go through the list, as in `[2 * x for x in list]`, or take its `sum` or `len`"
            }
            (Type::Text, _) | (_, Type::Text) if is_sum => "`text(x)` turns a value into a text",
            (Type::Vector(_), Type::Vector(_)) if is_product => "use `dot` or `cross`",
            _ if is_product => return self.report(diagnostic),
            _ => {
                return self.report(self.with_either_factor(diagnostic, (a, left.1), (b, right.1)));
            }
        };
        self.report(diagnostic.help(help))
    }

    fn power(&mut self, base: Operand, exponent: Operand) -> Result<Value, ErrorReported> {
        let span = base.1.to(exponent.1);
        let base_type = self.require("`^`", &Type::Quantity(None), &base.0.ty, base.1);
        self.require("an exponent", &Type::NUMBER, &exponent.0.ty, exponent.1)?;
        let mut dimension = base_type?.dimension().unwrap_or_default();
        if dimension != Dimension::NONE {
            let power = self.require_known(
                exponent.0,
                "the exponent of a value with a unit",
                exponent.1,
            )?;
            dimension = self.raised(dimension, power.number().unwrap_or(f64::NAN), span)?;
        }
        self.operate(
            Operator::Power,
            base.0,
            exponent.0,
            Type::of(dimension),
            span,
        )
    }

    /// A dimension to a power, which must be a fraction with a denominator of at most 12.
    pub(super) fn raised(
        &mut self,
        dimension: Dimension,
        power: f64,
        span: Span,
    ) -> Result<Dimension, ErrorReported> {
        let as_fraction = |root: i32| {
            let times = ir::snapped(power * f64::from(root));
            dimension
                .checked_root(root)?
                .checked_pow((times.fract() == 0.0).then_some(times as i32)?)
        };
        (1..=12).find_map(as_fraction).ok_or_else(|| {
            let message = format!(
                "{} to the power of {power} has no unit",
                dimension.describe()
            );
            self.report(
                Diagnostic::error(Code::Dimension, message)
                    .label(span, "")
                    .help("divide by a unit first"),
            )
        })
    }

    /// Evaluates `left == right +- tolerance`.
    pub(super) fn within_tolerance(
        &mut self,
        exprs: [&'a Expr; 3],
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let [left, right, tolerance] = self.eval_each(exprs, frame)?;
        let sides = ((&left, exprs[0].span), (&right, exprs[1].span));
        let Some(ty) = left.ty.join(&right.ty).filter(|ty| *ty != Type::Group) else {
            return Err(self.report_operands(BinaryOperator::Equal, sides.0, sides.1));
        };
        if ty.contains(&|part| {
            !matches!(
                part,
                Type::Quantity(_) | Type::Vector(_) | Type::List(_) | Type::Any
            )
        }) {
            return Err(self.mismatch("`+-`", "numbers or vectors", &ty, exprs[0].span));
        }
        if tolerance.ty == Type::NUMBER
            && tolerance.unit.is_some()
            && !Type::Quantity(ty.dimension()).fits(&Type::NUMBER)
        {
            let mended = format!(
                "{} * ({})",
                self.one_line(exprs[2].span),
                self.one_line(exprs[1].span)
            );
            let diagnostic = Diagnostic::error(
                Code::Dimension,
                "a tolerance is absolute, so it needs the unit of what is compared",
            )
            .label(exprs[2].span, "a share")
            .help(format!("for a share of the value, write `{mended}`"));
            return Err(self.report(diagnostic.fix(exprs[2].span, mended)));
        }
        self.require(
            "the tolerance",
            &Type::Quantity(ty.dimension()),
            &tolerance.ty,
            exprs[2].span,
        )?;
        if tolerance
            .as_number()
            .is_some_and(|tolerance| tolerance < 0.0)
        {
            return Err(self.report(
                Diagnostic::error(Code::Value, "a tolerance cannot be negative")
                    .label(exprs[2].span, ""),
            ));
        }
        self.note_sides(sides.0, sides.1);
        self.apply(
            Function::Within,
            &[&left, &right, &tolerance],
            Type::Bool,
            span,
        )
    }

    /// Keeps the sides of a comparison that stands in an `expect` itself, for the message when it
    /// fails.
    fn note_sides(&mut self, left: Operand, right: Operand) {
        let is_direct = self.context.calls == 0 && self.context.loops.is_empty();
        if let Some(sides) = self.context.sides.as_mut().filter(|_| is_direct) {
            let unit = left.0.unit.as_ref().or(right.0.unit.as_ref());
            for (value, span) in [left, right] {
                let ty = if matches!(value.ty, Type::Quantity(None)) {
                    left.0.ty.join(&right.0.ty)
                } else {
                    None
                };
                let shown = Value {
                    unit: value.unit.as_ref().or(unit).cloned(),
                    ..value.clone()
                };
                sides.push((shown.typed(ty.unwrap_or(value.ty.clone())), span));
            }
        }
    }
}

/// The operator of the IR for one that is written. `and` and `or` have none, and become branches.
#[inline]
pub(super) fn operator_of(written: BinaryOperator) -> Option<Operator> {
    Some(match written {
        BinaryOperator::Add => Operator::Add,
        BinaryOperator::Subtract => Operator::Subtract,
        BinaryOperator::Multiply => Operator::Multiply,
        BinaryOperator::Divide => Operator::Divide,
        BinaryOperator::Power => Operator::Power,
        BinaryOperator::Equal => Operator::Equal,
        BinaryOperator::NotEqual => Operator::NotEqual,
        BinaryOperator::Less => Operator::Less,
        BinaryOperator::LessOrEqual => Operator::LessOrEqual,
        BinaryOperator::Greater => Operator::Greater,
        BinaryOperator::GreaterOrEqual => Operator::GreaterOrEqual,
        BinaryOperator::And | BinaryOperator::Or => return None,
    })
}

/// Whether a condition may pass on a cell of a table, where others evaluate a truth value of their
/// own.
fn may_give_blank(condition: &ir::Expr) -> bool {
    match condition {
        ir::Expr::Constant(value) => value.is_blank(),
        ir::Expr::If {
            then, otherwise, ..
        } => may_give_blank(then) || may_give_blank(otherwise),
        ir::Expr::Let { body, .. } => may_give_blank(body),
        ir::Expr::Call { function, .. } => matches!(function, Function::List(_)),
        ir::Expr::OfLoad { property, .. } => matches!(property, ir::Property::Attribute(_)),
        ir::Expr::Operate { .. }
        | ir::Expr::Elapsed { .. }
        | ir::Expr::Live { .. }
        | ir::Expr::Steps(_) => false,
        _ => true,
    }
}

/// The type that an operator gives, or `None` if it does not take these.
fn result_type(operator: Operator, left: &Type, right: &Type) -> Option<Type> {
    use Type::{Any, Quantity, Text, Vector};
    match operator {
        Operator::Add => left
            .join(right)
            .filter(|ty| matches!(ty, Quantity(_) | Vector(_) | Text | Any)),
        Operator::Subtract => left
            .join(right)
            .filter(|ty| matches!(ty, Quantity(_) | Vector(_) | Any)),
        Operator::Multiply | Operator::Divide | Operator::Power => {
            let dim = combined(operator, left.dimension(), right.dimension())?;
            match (left, right) {
                (Quantity(_) | Any, Quantity(_) | Any) => Some(Quantity(dim)),
                (Vector(_), Quantity(_) | Any) => Some(Vector(dim)),
                (Quantity(_) | Any, Vector(_)) if operator == Operator::Multiply => {
                    Some(Vector(dim))
                }
                _ => None,
            }
        }
        Operator::Equal | Operator::NotEqual => left
            .join(right)
            .filter(|ty| *ty != Type::Group)
            .map(|_| Type::Bool),
        _ => left
            .join(right)
            .filter(|ty| matches!(ty, Quantity(_) | Text | Any))
            .map(|_| Type::Bool),
    }
}

/// The dimension of a product or a quotient. A bare `0` still fits any dimension after scaling by a
/// plain number, and is a plain number beside a unit.
#[inline]
pub(super) fn combined(operator: Operator, left: Dim, right: Dim) -> Option<Dim> {
    let a = left.unwrap_or_default();
    let b = right.unwrap_or_default();
    if (left.is_none() || right.is_none()) && a == b {
        return Some(None);
    }
    if b == Dimension::NONE {
        Some(a)
    } else if operator == Operator::Divide {
        a.checked_div(b)
    } else {
        a.checked_mul(b)
    }
    .map(Some)
}
