//! Functions of numbers and vectors. Given lists, they go member by member.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{Function, ListFunction, Math, Operator};

use super::Call;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::mismatch::mismatch;
use crate::eval::operator::combined;
use crate::eval::types::{Dim, Type};
use crate::eval::value::Value;

/// The type of an angle.
const ANGLE: Type = Type::of(Dimension::ANGLE);

/// The type of an argument inside all its lists, with its span.
type InnerType<'t> = (&'t Type, Span);

impl Evaluator<'_> {
    /// A call of a mathematical function.
    pub(super) fn math(&mut self, math: Math, call: Call) -> Result<Value, ErrorReported> {
        let mut arguments: Vec<_> = call
            .in_order()
            .iter()
            .map(|given| (given.value.clone(), given.span))
            .collect();
        if matches!(math, Math::Distance | Math::Lerp) {
            arguments = self.try_each(arguments, |this, (value, span)| {
                Ok((this.point_of(&value, span)?, span))
            })?;
        }
        if math == Math::Rotate && arguments.len() == 2 {
            arguments.push((Value::vector([0.0, 0.0, 1.0], Dimension::NONE), call.span));
        }
        self.math_of(math, &arguments, call)
    }

    /// Applies a mathematical function, member by member where arguments are lists.
    fn math_of(
        &mut self,
        math: Math,
        arguments: &[(Value, Span)],
        call: Call,
    ) -> Result<Value, ErrorReported> {
        if math == Math::Length
            && let Some((list, span)) = arguments.iter().find(|(value, _)| is_sequence(&value.ty))
        {
            let diagnostic = mismatch("`length`", "a vector", &list.ty, *span);
            return Err(self.report_about(
                &list.ty,
                diagnostic.help("`len` counts the members of a list"),
            ));
        }
        let mut inner_types: Vec<InnerType> = Vec::new();
        let mut depth = 0;
        for (value, span) in arguments {
            let (innermost, lists) = value.ty.innermost();
            inner_types.push((innermost, *span));
            depth = depth.max(lists);
        }
        let mut ty = self.math_type(math, &inner_types, call)?;
        for _ in 0..depth {
            ty = Type::list(ty);
        }
        let values: Vec<_> = arguments.iter().map(|(value, _)| value).collect();
        let keeps_unit = matches!(math, Math::Abs | Math::Min | Math::Max | Math::Clamp);
        let unit = values
            .iter()
            .find_map(|value| value.unit.clone())
            .filter(|_| keeps_unit);
        Ok(Value {
            unit,
            ..self.apply(Function::Math(math), &values, ty, call.span)?
        })
    }

    /// The type of a function's result for arguments of these types.
    fn math_type(
        &mut self,
        math: Math,
        inner_types: &[InnerType],
        call: Call,
    ) -> Result<Type, ErrorReported> {
        let subject = call.subject();
        match (math, inner_types) {
            (Math::Floor | Math::Ceil | Math::Round, &[(_, span)]) => {
                let ty = self.numeric(inner_types, call)?;
                if ty
                    .dimension()
                    .is_none_or(|dimension| dimension == Dimension::NONE)
                {
                    return Ok(ty.settled());
                }
                let unit = crate::eval::mismatch::usual_unit(ty.dimension().unwrap_or_default())
                    .after("1");
                let help = format!(
                    "say in which steps, as in `{}(x / ({unit})) * {unit}`",
                    call.builtin.name()
                );
                Err(self
                    .report(mismatch(subject, "a plain number", inner_types[0].0, span).help(help)))
            }
            (Math::Sqrt, &[(ty, span)]) => match self
                .require(subject, &Type::Quantity(None), ty, span)?
                .dimension()
            {
                Some(dimension) => self.raised(dimension, 0.5, call.span).map(Type::of),
                None => Ok(Type::Quantity(None)),
            },
            (Math::Exp | Math::Ln, &[(ty, span)]) => self.require(subject, &Type::NUMBER, ty, span),
            (Math::Asin | Math::Acos, &[(ty, span)]) => self
                .require(subject, &Type::NUMBER, ty, span)
                .map(|_| ANGLE),
            // A plain number counts as radians, as in `sin(2 * pi * x)`, but `sin(30)` has lost its
            // unit.
            (Math::Sin | Math::Cos | Math::Tan, &[(ty, span)]) => {
                let is_computed =
                    *ty == Type::NUMBER && self.sources.snippet(span).parse::<f64>().is_err();
                let wanted = if is_computed { Type::NUMBER } else { ANGLE };
                self.require(subject, &wanted, ty, span)?;
                Ok(Type::NUMBER)
            }
            (Math::Atan2, _) => self.scalar(inner_types, call).map(|_| ANGLE),
            (Math::Smoothstep, _) => self.scalar(inner_types, call).map(|_| Type::NUMBER),
            (Math::Lerp | Math::Hermite, [ends @ .., (share, span)]) => {
                self.require(&call.part("t"), &Type::NUMBER, share, *span)?;
                self.numeric(ends, call)
            }
            (Math::Noise, &[(ty, span)]) => {
                let plain = if matches!(ty, Type::Vector(_)) {
                    Type::Vector(Some(Dimension::NONE))
                } else {
                    Type::NUMBER
                };
                self.require(subject, &plain, ty, span)
                    .map(|_| Type::NUMBER)
            }
            (Math::Length | Math::Distance, _) => {
                self.vectors(inner_types, call).map(Type::Quantity)
            }
            (Math::Normalize, _) => self
                .vectors(inner_types, call)
                .map(|_| Type::Vector(Some(Dimension::NONE))),
            (Math::Dot | Math::Cross | Math::Angle, &[a, b]) => {
                let a = self.vectors(&[a], call);
                let b = self.vectors(&[b], call);
                let product = combined(Operator::Multiply, a?, b?).ok_or_else(|| {
                    self.report(
                        Diagnostic::error(Code::Dimension, "the powers of this unit are too large")
                            .label(call.span, ""),
                    )
                })?;
                Ok(match math {
                    Math::Dot => Type::Quantity(product),
                    Math::Cross => Type::Vector(product),
                    _ => ANGLE,
                })
            }
            (Math::Rotate, &[vector, (angle, span), axis]) => {
                self.require(&call.part("angle"), &ANGLE, angle, span)?;
                self.vectors(&[axis], call)?;
                self.vectors(&[vector], call).map(Type::Vector)
            }
            _ => self.numeric(inner_types, call),
        }
    }

    /// The type of arguments that are all numbers or all vectors, of one dimension.
    pub(super) fn numeric(
        &mut self,
        inner_types: &[InnerType],
        call: Call,
    ) -> Result<Type, ErrorReported> {
        let is_numeric = |ty: &Type| matches!(ty, Type::Quantity(_) | Type::Vector(_) | Type::Any);
        match inner_types.iter().find(|(ty, _)| !is_numeric(ty)) {
            Some(&(ty, span)) => {
                Err(self.mismatch(call.subject(), "a number or a vector", ty, span))
            }
            None => self.shared_type(call, inner_types),
        }
    }

    /// The type of arguments that are all numbers of one dimension.
    pub(super) fn scalar(
        &mut self,
        inner_types: &[InnerType],
        call: Call,
    ) -> Result<Type, ErrorReported> {
        self.try_each(inner_types, |this, &(ty, span)| {
            this.require(call.subject(), &Type::Quantity(None), ty, span)
        })?;
        Ok(Type::Quantity(
            self.shared_type(call, inner_types)?.dimension(),
        ))
    }

    /// The dimension of arguments that are all vectors of one dimension.
    fn vectors(&mut self, inner_types: &[InnerType], call: Call) -> Result<Dim, ErrorReported> {
        match inner_types
            .iter()
            .find(|(ty, _)| !matches!(ty, Type::Vector(_) | Type::Any))
        {
            Some(&(ty, span)) => Err(self.mismatch(call.subject(), "a vector", ty, span)),
            None => Ok(self.shared_type(call, inner_types)?.dimension()),
        }
    }

    /// `min` and `max`: of one list, or of their arguments.
    pub(super) fn extreme(&mut self, math: Math, call: Call) -> Result<Value, ErrorReported> {
        let [first] = call.required()?;
        if call.given.len() == 1 {
            let (list, ty) = self.as_list(
                &first.value,
                &format!("{} of one argument", call.subject()),
                first.span,
            )?;
            self.require_ordered(&ty, call, first.span)?;
            let function = if math == Math::Min {
                ListFunction::Least
            } else {
                ListFunction::Greatest
            };
            return Ok(Value {
                unit: list.unit.clone(),
                ..self.apply(Function::List(function), &[&list], ty, call.span)?
            });
        }
        let mut so_far = (first.value.clone(), first.span);
        for next in &call.given[1..] {
            let span = so_far.1.to(next.span);
            so_far = (
                self.math_of(math, &[so_far, (next.value.clone(), next.span)], call)?,
                span,
            );
        }
        Ok(so_far.0)
    }
}

/// Whether a type is a text, or a list of other than vectors, which `len` measures and `length`
/// does not.
fn is_sequence(ty: &Type) -> bool {
    matches!(ty, Type::List(_) | Type::Text) && !matches!(ty.innermost().0, Type::Vector(_))
}
