//! The functions that make the rules of constraints, such as `look_at` and `reach`.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{ConstraintRule, Function};

use super::Call;
use crate::catalog::Builtin;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::eval::value::Value;
use crate::scene::thing::POINT;

/// The parts of a placement that `copy` can take over.
const PARTS: [&str; 3] = ["at", "turn", "scale"];

impl Evaluator<'_> {
    /// A call of one of the functions that make a rule.
    pub(super) fn constraint_rule(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let rule = match call.builtin {
            Builtin::LookAt => ConstraintRule::LookAt,
            Builtin::Copy => ConstraintRule::CopyOf,
            Builtin::Limit => ConstraintRule::Limit,
            Builtin::ChildOf => ConstraintRule::ChildOf,
            Builtin::Follow => ConstraintRule::Follow,
            Builtin::OnSurface => ConstraintRule::OnSurface,
            _ => ConstraintRule::Reach,
        };
        if call.given.is_empty() {
            let diagnostic = Diagnostic::error(
                Code::Call,
                "`limit` needs `min`, `max`, `min_turn` or `max_turn`",
            );
            return Err(self.report(
                diagnostic
                    .label(call.span, "")
                    .help("write it as in `limit(min: (0, 0, 0) m)`"),
            ));
        }
        let arguments = self.try_each(call.builtin.parameters(), |this, name| {
            this.rule_argument(call, name)
        })?;
        let ty = if rule == ConstraintRule::Reach {
            Type::Reach
        } else {
            Type::Rule
        };
        self.apply(
            Function::Rule(rule),
            &arguments.iter().flatten().collect::<Vec<_>>(),
            ty,
            call.span,
        )
    }

    /// The arguments of the IR's rule that one parameter stands for, with its default if it is left
    /// out.
    fn rule_argument(&mut self, call: Call, name: &str) -> Result<Vec<Value>, ErrorReported> {
        let Some(given) = call.optional(name) else {
            return Ok(match name {
                "axis" => vec![Value::vector([1.0, 0.0, 0.0], Dimension::NONE)],
                "parts" => vec![Value::truth(true); PARTS.len()],
                _ => vec![Value::truth(name == "orient")],
            });
        };
        let value = &given.value;
        let span = given.span;
        let subject = &call.part(name);
        let (value, wanted) = match name {
            "parts" => return self.copied_parts(value, subject, span),
            "surface" => return Ok(vec![self.surfaces(value, subject, span)?]),
            "curve" => return Ok(vec![self.curve_of(value, subject, span)?]),
            "source" | "parent" if value.ty.is_placed() => {
                return Ok(vec![self.placed(value, span)?]);
            }
            "source" | "parent" => {
                return Err(self.mismatch(subject, "a placed thing", &value.ty, span));
            }
            "axis" => (value.clone(), Type::Vector(None)),
            "share" => (value.clone(), Type::NUMBER),
            "orient" => (value.clone(), Type::Bool),
            "min_turn" | "max_turn" if matches!(value.ty, Type::Vector(_)) => {
                (value.clone(), Type::Vector(Some(Dimension::ANGLE)))
            }
            "min_turn" | "max_turn" => (value.clone(), Type::of(Dimension::ANGLE)),
            _ => (self.point_of(value, span)?, POINT),
        };
        self.require(subject, &wanted, &value.ty, span)?;
        Ok(vec![value])
    }

    /// The `parts` of `copy`, as one flag for each of [`PARTS`].
    fn copied_parts(
        &mut self,
        parts: &Value,
        subject: &str,
        span: Span,
    ) -> Result<Vec<Value>, ErrorReported> {
        self.require(subject, &Type::list(Type::Text), &parts.ty, span)?;
        self.require_known(parts, subject, span)?;
        let parts: Vec<Value> = parts.members().ok_or(ErrorReported)?.iter().collect();
        if let Some(other) = parts
            .iter()
            .filter_map(Value::as_text)
            .find(|part| !PARTS.contains(part))
        {
            let diagnostic =
                Diagnostic::error(Code::Value, format!("`copy` has no part `\"{other}\"`"))
                    .label(span, "");
            return Err(
                self.report(diagnostic.help("the parts are `\"at\"`, `\"turn\"` and `\"scale\"`"))
            );
        }
        Ok(PARTS
            .map(|name| Value::truth(parts.iter().any(|part| part.as_text() == Some(name))))
            .into())
    }
}
