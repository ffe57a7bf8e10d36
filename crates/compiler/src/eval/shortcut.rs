//! A short cut for what loops spend their time on: reading known values, and arithmetic on them.
//!
//! It borrows what it reads and keeps numbers bare, where the general evaluator builds a [`Value`]
//! at every node. It changes nothing and reports nothing: at a formula, a mistake or a definition
//! that is yet to be evaluated, it gives up and leaves the expression to the general evaluator. It
//! gives the same value as that, and counts the same steps.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::units::{Dimension, Unit};
use diorama_ir::{self as ir, Math, Operator};
use diorama_syntax::tree::{Argument, Expr, ExprKind, Link, UnaryOperator};

use super::Evaluator;
use super::frame::Frame;
use super::limits::{MAX_NESTING, MAX_STEPS};
use super::operator::{combined, operator_of};
use super::resolve::Target;
use super::stage::text_cost;
use super::types::{Dim, Type, shared_dim};
use super::value::{Form, Value};
use crate::catalog::Builtin;

/// How deep it looks into an expression. After it has given up it is tried on the parts, so this
/// bounds how often one part is read in vain.
const MAX_DEPTH: usize = 8;

/// A known number, with its dimension.
#[derive(Clone, Copy)]
struct Number {
    si: f64,
    dim: Dim,
}

/// A known value that is borrowed from a name.
struct Borrowed<'v> {
    ty: &'v Type,
    value: &'v ir::Value,
    unit: Option<&'v Rc<Unit>>,
}

/// One try at an expression.
struct Shortcut<'v, 'a> {
    ev: &'v Evaluator<'a>,
    frame: &'v Rc<Frame>,
    /// The steps that the general evaluator would have counted so far.
    steps: u64,
}

impl Evaluator<'_> {
    /// The value of an expression, with its steps counted, if the short cut can tell it.
    pub(super) fn shortcut(&mut self, expr: &Expr, frame: &Rc<Frame>) -> Option<Value> {
        let mut shortcut = Shortcut {
            ev: self,
            frame,
            steps: 0,
        };
        let value = shortcut.value(expr)?;
        let steps = self.spent.steps + shortcut.steps;
        // The general evaluator says where a limit is passed.
        if steps > MAX_STEPS || self.nesting + MAX_DEPTH >= MAX_NESTING {
            return None;
        }
        self.spent.steps = steps;
        Some(value)
    }
}

impl<'v> Shortcut<'v, '_> {
    fn value(&mut self, expr: &Expr) -> Option<Value> {
        match &expr.kind {
            ExprKind::Name(_) | ExprKind::Member { .. } | ExprKind::Index { .. } => {
                let borrowed = self.borrow(expr, MAX_DEPTH)?;
                Some(Value {
                    ty: borrowed.ty.clone(),
                    form: Form::Known(borrowed.value.clone()),
                    unit: borrowed.unit.cloned(),
                })
            }
            ExprKind::Chain { first, rest }
                if let [link] = &rest[..]
                    && link.operator.is_comparison() =>
            {
                self.comparison(first, link).map(Value::truth)
            }
            // Arithmetic gives a number with no unit to print in.
            ExprKind::Chain { .. } | ExprKind::Call { .. } => {
                let Number { si, dim } = self.number(expr, MAX_DEPTH)?;
                Some(Value::known(Type::Quantity(dim), ir::Value::Number(si)))
            }
            _ => None,
        }
    }

    /// The known value of a name.
    #[inline(always)]
    fn named(&mut self, name: &Expr) -> Option<Borrowed<'v>> {
        self.steps += 1;
        let id = self.ev.resolution.declared_at(name.span)?;
        let named = self.ev.evaluated(id, self.frame)?;
        let Form::Known(value) = &named.form else {
            return None;
        };
        Some(Borrowed {
            ty: &named.ty,
            value,
            unit: named.unit.as_ref(),
        })
    }

    /// The known value of a name, or of a field or a member of that.
    fn borrow(&mut self, expr: &Expr, depth: usize) -> Option<Borrowed<'v>> {
        let depth = depth.checked_sub(1)?;
        match &expr.kind {
            ExprKind::Name(_) => self.named(expr),
            ExprKind::Member { target, name } => {
                self.steps += 1;
                let owner = match target.kind {
                    ExprKind::Name(_) => self.named(target)?,
                    _ => self.borrow(target, depth)?,
                };
                let (Type::Record(fields), ir::Value::Record(record)) = (owner.ty, owner.value)
                else {
                    return None;
                };
                let index = fields.iter().position(|(own, _)| **own == *name.text)?;
                let (name, ty) = &fields[index];
                // A record mostly has the very names of its type.
                let value = match record.names.get(index) {
                    Some(own) if Arc::ptr_eq(own, name) => record.values.get(index),
                    _ => record.get(name),
                };
                Some(Borrowed {
                    ty,
                    value: value?,
                    unit: None,
                })
            }
            // A path and its indices count as one step.
            ExprKind::Index { target, index } => {
                let list = self.borrow(target, depth)?;
                let (Type::List(ty), ir::Value::List(members)) = (list.ty, list.value) else {
                    return None;
                };
                let place = ir::place(self.number(index, depth)?.plain()?, members.len()).ok()?;
                Some(Borrowed {
                    ty,
                    value: members.get(place)?,
                    unit: list.unit,
                })
            }
            _ => None,
        }
    }

    /// The number that an expression gives. Leaves are told apart in the caller, which saves them
    /// the large stack frame of the other cases.
    #[inline(always)]
    fn number(&mut self, expr: &Expr, depth: usize) -> Option<Number> {
        match expr.kind {
            ExprKind::Number(si) => {
                self.steps += 1;
                let dim = (si != 0.0).then_some(Dimension::NONE);
                Some(Number { si, dim })
            }
            ExprKind::Name(_) => self.named_number(expr),
            ExprKind::Member { .. } | ExprKind::Index { .. } => self.borrow(expr, depth)?.number(),
            _ => self.computed(expr, depth),
        }
    }

    fn named_number(&mut self, name: &Expr) -> Option<Number> {
        self.named(name)?.number()
    }

    /// The number that an operation gives.
    fn computed(&mut self, expr: &Expr, depth: usize) -> Option<Number> {
        let inner = depth.checked_sub(1)?;
        let number = match &expr.kind {
            ExprKind::Chain { first, rest } => {
                let mut number = self.number(first, inner)?;
                for link in rest {
                    let operator = operator_of(link.operator)?;
                    number = number.operate(operator, self.number(&link.operand, inner)?)?;
                }
                number
            }
            // A name after an operator in a unit may hide a value, which must be noted.
            ExprKind::Quantity { value, unit }
                if let ExprKind::Number(count) = value.kind
                    && !unit.names.iter().any(|name| name.follows_operator) =>
            {
                Number {
                    si: unit.unit.to_si(count),
                    dim: Some(unit.unit.dimension()),
                }
            }
            ExprKind::Unary {
                operator: UnaryOperator::Negate,
                operand,
            } => {
                let Number { si, dim } = self.number(operand, inner)?;
                let si = Math::Negate.of_numbers(&[si]).ok()?;
                Number { si, dim }
            }
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, inner)?,
            _ => return None,
        };
        self.steps += 1;
        Some(number)
    }

    /// A call of one of the functions that index arithmetic is made of.
    fn call(&mut self, callee: &Expr, arguments: &[Argument], depth: usize) -> Option<Number> {
        let &Target::Builtin(builtin) = self.ev.resolution.targets.get(&callee.span)? else {
            return None;
        };
        let math = match builtin {
            Builtin::Floor => Math::Floor,
            Builtin::Ceil => Math::Ceil,
            Builtin::Round => Math::Round,
            Builtin::Mod => Math::Mod,
            _ => return None,
        };
        if arguments.iter().any(|argument| argument.name.is_some()) {
            return None;
        }
        match (math, arguments) {
            (Math::Mod, [a, b]) => {
                let a = self.number(&a.value, depth)?;
                let b = self.number(&b.value, depth)?;
                Some(Number {
                    si: math.of_numbers(&[a.si, b.si]).ok()?,
                    dim: shared_dim(a.dim, b.dim)?,
                })
            }
            (_, [x]) => {
                let x = self.number(&x.value, depth)?.plain()?;
                Some(Number {
                    si: math.of_numbers(&[x]).ok()?,
                    dim: Some(Dimension::NONE),
                })
            }
            _ => None,
        }
    }

    /// A comparison of two numbers or texts, unless an `expect` wants to keep its sides.
    fn comparison(&mut self, first: &Expr, link: &Link) -> Option<bool> {
        if self.ev.context.sides.is_some() {
            return None;
        }
        self.steps += 1;
        let operator = operator_of(link.operator)?;
        let steps = self.steps;
        if let Some(left) = self.number(first, MAX_DEPTH - 1) {
            let right = self.number(&link.operand, MAX_DEPTH - 1)?;
            shared_dim(left.dim, right.dim)?;
            return operator.compare(left.si, right.si);
        }
        self.steps = steps;
        let left = self.text(first)?;
        let right = self.text(&link.operand)?;
        self.steps += text_cost(left) as u64;
        operator.compare(f64::from(left.cmp(right) as i8), 0.0)
    }

    fn text<'t>(&mut self, expr: &'t Expr) -> Option<&'t str>
    where
        'v: 't,
    {
        if let ExprKind::Text(text) = &expr.kind {
            self.steps += 1;
            return Some(text);
        }
        let borrowed = self.borrow(expr, MAX_DEPTH - 1)?;
        match (borrowed.ty, borrowed.value) {
            (Type::Text, ir::Value::Text(text)) => Some(text),
            _ => None,
        }
    }
}

impl Borrowed<'_> {
    #[inline]
    fn number(&self) -> Option<Number> {
        match (self.ty, self.value) {
            (&Type::Quantity(dim), &ir::Value::Number(si)) => Some(Number { si, dim }),
            _ => None,
        }
    }
}

impl Number {
    /// The number, if it has no dimension.
    fn plain(self) -> Option<f64> {
        shared_dim(self.dim, Some(Dimension::NONE)).map(|_| self.si)
    }

    /// The result of arithmetic with another number.
    #[inline]
    fn operate(self, operator: Operator, right: Number) -> Option<Number> {
        let dim = match operator {
            Operator::Add | Operator::Subtract => shared_dim(self.dim, right.dim)?,
            Operator::Multiply | Operator::Divide => combined(operator, self.dim, right.dim)?,
            Operator::Power => self
                .plain()
                .and(right.plain())
                .map(|_| Some(Dimension::NONE))?,
            _ => return None,
        };
        let si = operator.calculate(self.si, right.si).ok()?;
        Some(Number { si, dim })
    }
}
