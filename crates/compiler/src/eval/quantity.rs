//! Units in expressions: `5 m`, `[1, 2] min` and `x as km`.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, Function, Math};
use diorama_syntax::tree::{Expr, ExprKind, WrittenUnit};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::Frame;
use super::types::Type;
use super::value::Value;

impl<'a> Evaluator<'a> {
    /// Evaluates a number, a vector, a range or a list with a unit after it.
    pub(super) fn quantity(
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

    /// Converts the numbers in a value from a unit to SI.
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

    /// Notes the names in a unit that the model also declares, for [`Self::warn_of_hidden_names`].
    fn note_hidden_names(&mut self, unit: &'a WrittenUnit, frame: &Rc<Frame>) {
        for part in &unit.names {
            let span = part.name.span;
            if part.follows_operator
                && let Some(&id) = self.resolution.hidden_by_units.get(&span)
            {
                self.hidden_names
                    .entry(span)
                    .or_insert_with(|| (id, frame.clone()));
            }
        }
    }

    /// Warns where `6 m/h` is written while a quantity `h` is in scope. It comes last, as `h` may
    /// depend on the place.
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
            let message = format!("`{name}` is read as a unit here, not as your `{name}`");
            let help = format!(
                "to use the value, put spaces around the operator before `{name}`; or rename the value"
            );
            let diagnostic = Diagnostic::warning(Code::Unit, message)
                .label(span, "the unit")
                .label(declared.span, "not this")
                .help(help);
            self.report(diagnostic);
        }
    }

    /// Evaluates `value as unit`, which changes only how the value prints.
    pub(super) fn shown_as(
        &mut self,
        expr: &'a Expr,
        unit: &WrittenUnit,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let value = self.eval(expr, frame)?;
        let (number, _) = value.ty.innermost();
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
