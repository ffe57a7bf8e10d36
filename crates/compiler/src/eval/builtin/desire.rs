//! The desires (steering behaviours) of crowds and forces.

use diorama_base::units::Dimension;
use diorama_ir::{Desire, Expr, Function};

use super::Call;
use crate::catalog::{Absent, Accepts, Bounds, FieldSpec, Timing};
use crate::eval::Evaluator;
use crate::eval::call::ArgumentValue;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};
use crate::scene::thing::POINT;

impl Evaluator<'_> {
    /// A call of a desire. It is always a formula, since what it wants depends on who has it.
    pub(super) fn desire(&mut self, desire: Desire, call: Call) -> Result<Value, ErrorReported> {
        let others = call
            .builtin
            .parameters()
            .iter()
            .filter(|name| **name != "weight");
        let arguments = self.try_each(["weight"].iter().chain(others), |this, name| match call
            .optional(name)
        {
            Some(given) => this.desire_argument(name, given, call).map(Some),
            None => Ok(absent(desire, name)),
        })?;
        let build = |arguments| Expr::Call {
            function: Function::Desire(desire),
            arguments,
            span: call.span,
        };
        let desire = self.staged_node(
            Type::Desire,
            arguments.iter().flatten(),
            Reads::OWN,
            call.span,
            build,
        )?;
        self.guard_field(call.builtin.name(), &desire, call.span)?;
        Ok(desire)
    }

    /// Checks one argument of a desire, and gives it in the form that the IR takes.
    fn desire_argument(
        &mut self,
        name: &'static str,
        given: &ArgumentValue,
        call: Call,
    ) -> Result<Value, ErrorReported> {
        let value = &given.value;
        let span = given.span;
        let subject = &call.part(name);
        let dimension = match name {
            "target" => {
                let point = self.point_of(value, span)?;
                self.require(subject, &POINT, &point.ty, span)?;
                return Ok(point);
            }
            "offset" => {
                self.require(subject, &POINT, &value.ty, span)?;
                return Ok(value.clone());
            }
            "direction" if matches!(value.ty, Type::Vector(_) | Type::Any) => {
                return Ok(value.clone());
            }
            "direction" => return Err(self.mismatch(subject, "a vector", &value.ty, span)),
            "curve" => return self.curve_of(value, subject, span),
            "obstacles" | "thing" => return self.solids(value, subject, span),
            "weight" | "strength" => Dimension::NONE,
            _ => Dimension::LENGTH,
        };
        let accepts = Accepts::Quantity(dimension, Bounds::NotNegative);
        let field = FieldSpec {
            name,
            accepts,
            timing: Timing::EachStep,
            absent: Absent::Nothing,
            example: "",
            doc: "",
        };
        self.accept(&field, value.clone(), span)
    }
}

/// The default of a desire's parameter, if it is a constant.
fn absent(desire: Desire, name: &str) -> Option<Value> {
    let length = |metres| Value::quantity(metres, Dimension::LENGTH);
    Some(match name {
        "weight" | "strength" => Value::number(1.0),
        "offset" => Value::vector([0.0; 3], Dimension::LENGTH),
        "radius" if desire == Desire::FollowCurve => length(1.0),
        "radius" | "slowing" => length(2.0),
        "height" => length(0.0),
        // That of `separate` goes by the member's radius.
        _ => return None,
    })
}
