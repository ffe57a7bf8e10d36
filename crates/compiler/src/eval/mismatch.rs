//! Asks of a value that it be of a type, and words the error when it is not.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic, did_you_mean};
use diorama_base::source::Span;
use diorama_base::units::{self, Dimension, Unit};
use diorama_ir as ir;
use diorama_syntax::tree::{Expr, ExprKind, Parameter};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::force::Task;
use super::frame::{Frame, Slot};
use super::types::{Annotation, Type};
use super::value::{Form, Value};
use crate::catalog::Kinds;

impl<'a> Evaluator<'a> {
    /// Reports "`subject` needs `wanted`, but this is `found`".
    pub fn mismatch(
        &mut self,
        subject: &str,
        wanted: &str,
        found: &Type,
        span: Span,
    ) -> ErrorReported {
        self.report_about(found, mismatch(subject, wanted, found, span))
    }

    /// Reports an error about a type, unless it comes from an element whose kind is already an
    /// error.
    pub fn report_about(&mut self, found: &Type, diagnostic: Diagnostic) -> ErrorReported {
        if found.contains(&|part| *part == Type::Element(Kinds::default())) {
            ErrorReported
        } else {
            self.report(diagnostic)
        }
    }

    /// The type that `found` shares with `wanted`. If there is none it reports that, with the
    /// missing factor if only the dimension is wrong.
    pub fn require(
        &mut self,
        subject: &str,
        wanted: &Type,
        found: &Type,
        span: Span,
    ) -> Result<Type, ErrorReported> {
        found.join(wanted).ok_or_else(|| {
            let diagnostic = self.with_factor(
                mismatch(subject, &wanted.describe(), found, span),
                wanted,
                found,
                span,
            );
            self.report_about(found, diagnostic)
        })
    }

    /// Adds the help for turning the value at `span` from one dimension into another.
    pub(super) fn with_factor(
        &self,
        mut diagnostic: Diagnostic,
        wanted: &Type,
        found: &Type,
        span: Span,
    ) -> Diagnostic {
        if std::mem::discriminant(wanted) != std::mem::discriminant(found) {
            return diagnostic;
        }
        let (Some(wanted), Some(found)) = (wanted.dimension(), found.dimension()) else {
            return diagnostic;
        };
        let Some(factor) = wanted.checked_div(found).filter(|_| wanted != found) else {
            return diagnostic;
        };
        diagnostic.code = Code::Dimension;
        let written = self.sources.snippet(span);
        let is_literal = |text: &str| {
            !text.is_empty()
                && text
                    .chars()
                    .all(|c| c.is_ascii_digit() || "._-,()[] ".contains(c))
        };
        let is_list = written.ends_with([')', ']']) && written.contains(',');
        if found == Dimension::NONE
            && is_literal(written)
            && written.len() < 60
            && (is_list || !written.contains(' '))
        {
            let mended = usual_unit(wanted).after(written);
            return diagnostic
                .help(format!("add a unit, as in `{mended}`"))
                .fix(span, mended);
        }
        let inverse = found.checked_div(wanted).unwrap_or_default();
        let is_named = Dimension::has_name;
        let divides = inverse == Dimension::TIME
            || (factor != Dimension::TIME && is_named(inverse) && !is_named(factor));
        let advice = if wanted.checked_mul(found) == Some(Dimension::NONE) {
            format!("take its inverse, as in `1 / ({written})`")
        } else if !is_named(factor)
            && !is_named(inverse)
            && found != Dimension::NONE
            && wanted != Dimension::NONE
        {
            format!("write {}", wanted.describe())
        } else if divides {
            format!("divide by {}", inverse.describe())
        } else {
            format!("multiply by {}", factor.describe())
        };
        match written
            .split_once(' ')
            .filter(|&(number, unit)| is_literal(number) && Unit::parse(unit).is_some())
        {
            Some((number, _)) if !advice.contains('`') => diagnostic.help(format!(
                "{advice}, as in `{}`",
                usual_unit(wanted).after(number)
            )),
            _ => diagnostic.help(advice),
        }
    }

    /// The value, which `subject` needs before the run, and without a blank.
    pub fn require_known(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<ir::Value, ErrorReported> {
        if let Some(known) = value.as_known() {
            self.refuse_blank(value, subject, span)?;
            return Ok(known.clone());
        }
        let clause = self.stage(value, span)?.reads.describe();
        let message =
            format!("{subject} needs a value that is known before the run, but this {clause}");
        Err(self.report(
            Diagnostic::error(Code::Formula, message).label(span, format!("this {clause}")),
        ))
    }

    /// A plain number that is known before the run and whole.
    pub fn require_whole(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<i64, ErrorReported> {
        self.require(subject, &Type::NUMBER, &value.ty, span)?;
        let number = self
            .require_known(value, subject, span)?
            .number()
            .map_or(f64::NAN, ir::snapped);
        if number.fract() == 0.0 && number.abs() <= MAX_WHOLE {
            return Ok(number as i64);
        }
        let shown = units::show_number(number, 12);
        let diagnostic = if number.fract().abs() > 0.0 {
            Diagnostic::error(
                Code::Value,
                format!("{subject} needs a whole number, but this is {shown}"),
            )
            .help("`round`, `floor` and `ceil` give whole numbers")
        } else {
            Diagnostic::error(
                Code::Value,
                format!("{subject} needs a whole number below 2^53, but this is {shown}"),
            )
        };
        Err(self.report(diagnostic.label(span, "")))
    }

    /// An argument, checked against its parameter's annotation.
    pub(super) fn annotated(
        &mut self,
        parameter: &Parameter,
        value: Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let Some(name) = &parameter.annotation else {
            return Ok(value);
        };
        let subject = || format!("`{}`", parameter.name.text);
        match Annotation::from_name(&name.text).ok_or(ErrorReported)? {
            Annotation::Quantity(dimension) if value.ty == Type::of(dimension) => Ok(value),
            Annotation::Quantity(dimension) => {
                let ty = self.require(&subject(), &Type::of(dimension), &value.ty, span)?;
                Ok(value.typed(ty))
            }
            Annotation::Other(_, test) if test(&value.ty) || value.ty == Type::Any => Ok(value),
            Annotation::Other(wanted, _) => Err(self.mismatch(&subject(), wanted, &value.ty, span)),
        }
    }

    /// The span that a wrong value comes from: a template's parameter only passes on its argument,
    /// and a `param` what was set.
    pub fn origin_span(&self, expr: &Expr, frame: &Rc<Frame>) -> Span {
        let origin = || {
            let id = self
                .resolution
                .declared_at(expr.span)
                .filter(|_| matches!(expr.kind, ExprKind::Name(_)))?;
            let Slot::Thunk(thunk) = *self.slot(id, frame) else {
                return None;
            };
            match self.thunk(thunk).task {
                Task::Argument(_, argument) => {
                    Some(self.origin_span(argument, &self.thunk(thunk).frame))
                }
                Task::Param(_, id) => self.inputs.params.get(&id).map(|set| set.span),
                _ => None,
            }
        };
        origin().unwrap_or(expr.span)
    }

    /// Offers the text that was probably meant. `written` and the candidates have their quotes.
    pub(super) fn report_misspelt_text(
        &mut self,
        diagnostic: Diagnostic,
        written: &str,
        candidates: &[String],
    ) -> ErrorReported {
        let meant = did_you_mean(
            written.trim_matches('"'),
            candidates.iter().map(|text| text.trim_matches('"')),
        );
        let (Some(meant), Some(span)) = (meant, diagnostic.span()) else {
            return self.report(diagnostic);
        };
        let diagnostic = diagnostic.help(format!("did you mean `\"{meant}\"`?"));
        let is_literal = self.sources.snippet(span) == written;
        self.report(if is_literal {
            diagnostic.fix(span, format!("\"{meant}\""))
        } else {
            diagnostic
        })
    }

    /// Reports that something which only leads to values, such as a group of results, is used as
    /// one.
    pub(super) fn report_unfinished(&mut self, value: &Value, span: Span) -> ErrorReported {
        let diagnostic = match &value.form {
            Form::Results(results) => {
                Diagnostic::error(Code::Type, "this is a group of results, not one value")
                    .help(results.advice())
            }
            Form::Prims(_) => Diagnostic::error(
                Code::Type,
                "these are all the prims of a stage, not one value",
            )
            .help("pick one by its path, as in `prims[\"/World/Crate\"]`"),
            Form::Event(_) => Diagnostic::error(
                Code::Type,
                "an event is not a value that can be worked with",
            )
            .help("use it after `on`, or in the field `on` of a source or a tally"),
            _ => Diagnostic::error(
                Code::Type,
                format!(
                    "{} is not a value that can be worked with",
                    value.ty.describe()
                ),
            )
            .help("pick something from it with a `.` and a name"),
        };
        self.report(diagnostic.label(span, ""))
    }
}

/// The greatest number up to which an `f64` has every whole number.
const MAX_WHOLE: f64 = ((1u64 << 53) - 1) as f64;

/// The diagnostic "`subject` needs `wanted`, but this is `found`".
pub fn mismatch(subject: &str, wanted: &str, found: &Type, span: Span) -> Diagnostic {
    let words = found.describe();
    let diagnostic = Diagnostic::error(
        Code::Type,
        format!("{subject} needs {wanted}, but this is {words}"),
    )
    .label(span, words);
    if *found == Type::Group {
        diagnostic.help("pick one of them with a `.`, as in `.mean`")
    } else {
        diagnostic
    }
}

/// The unit that a message suggests for a dimension.
pub(super) fn usual_unit(dimension: Dimension) -> Unit {
    Unit::natural(1.0, dimension)
}
