//! Checks a value against what the catalog says of its field: the type and the bounds.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::{self, Dimension};
use diorama_ir as ir;

use super::diagnostics::{ErrorReported, listed};
use super::limits::MAX_TIME;
use super::mismatch::mismatch;
use super::types::Type;
use super::value::{Form, Value};
use super::{Evaluator, color};
use crate::catalog::{Accepts, Bounds, FieldSpec, Kind, Kinds, Timing, rack, route, run, station};
use crate::scene::placement::as_vector;
use crate::scene::thing::DIRECTION;

impl Evaluator<'_> {
    /// Checks the value of a field, and gives it with the type that the field makes of it.
    pub fn accept(
        &mut self,
        field: &FieldSpec,
        value: Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let subject = &["`", field.name, "`"].concat();
        let value = match field.accepts {
            Accepts::Arrivals => self.arrivals_without_blanks(value, span)?,
            // An attribute or a param may hold a blank, for a formula to ask `has`.
            Accepts::Attributes | Accepts::Variations | Accepts::Cases => value,
            Accepts::Described(_) if field == rack::SLOTS || field == route::VIA => value,
            Accepts::Key if field == station::SETUP_KEY => value,
            _ => {
                self.guard_own_field(field, &value, span)?;
                value
            }
        };
        let value = self.accept_type(field, value, subject, span)?;
        let skips_timing = matches!(value.form, Form::Instance(_))
            || matches!(
                field.accepts,
                Accepts::Event | Accepts::Attributes | Accepts::Variations
            );
        if !skips_timing {
            self.require_timing(&value, field.timing, subject, span)?;
        }
        match (&value.plain().form, field.accepts) {
            (Form::Known(known), _) => self.accept_known(field, known, subject, span)?,
            (Form::Formula(staged), _) => {
                self.spend(possible_values(&staged.node).len() / 8, span)?;
                for known in possible_values(&staged.node) {
                    // A belt that stands for a while is no error.
                    if !(field.timing == Timing::Watched && known.number() == Some(0.0)) {
                        self.accept_known(field, known, subject, span)?;
                    }
                }
            }
            _ => {}
        }
        Ok(value)
    }

    /// Checks the type of a field's value. `subject` names the field in messages.
    fn accept_type(
        &mut self,
        field: &FieldSpec,
        value: Value,
        subject: &str,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let found = &value.ty;
        let position = Type::Vector(Some(Dimension::LENGTH));
        let is_amount = matches!(found, Type::Quantity(_) | Type::Any);
        let (fits, wanted) = match field.accepts {
            Accepts::Warmup if *found == Type::Text => return Ok(value),
            Accepts::Turn if matches!(found, Type::Vector(_)) => {
                return self.as_type(value, &Type::Vector(Some(Dimension::ANGLE)), subject, span);
            }
            Accepts::Scale if matches!(found, Type::Vector(_)) => {
                return self.as_type(value, &DIRECTION, subject, span);
            }
            Accepts::PerAxis(dimension, _) if matches!(found, Type::Vector(_)) => {
                return self.as_type(value, &Type::Vector(Some(dimension)), subject, span);
            }
            Accepts::Quantity(..)
            | Accepts::PerAxis(..)
            | Accepts::Count(_)
            | Accepts::Scale
            | Accepts::Turn
            | Accepts::Warmup => {
                return self.as_type(value, &Type::of(field.accepts.dimension()), subject, span);
            }
            Accepts::Either(dimensions) => (
                dimensions
                    .iter()
                    .any(|dimension| found.fits(&Type::of(*dimension))),
                dimensions.map(Dimension::describe).join(" or "),
            ),
            // In SimPy, that is how a run gets its length.
            Accepts::Bool if field == run::UNTIL && *found == Type::TIME => {
                let error = mismatch(subject, "a condition", found, span);
                let help = "for a run of this length, write `duration` in place of `until`";
                return Err(self.report(error.help(help)));
            }
            Accepts::Bool => return self.as_type(value, &Type::Bool, subject, span),
            Accepts::Position | Accepts::Extent => {
                return self.as_type(value, &position, subject, span);
            }
            Accepts::Vector(dimension) => {
                return self.as_type(value, &Type::Vector(Some(dimension)), subject, span);
            }
            Accepts::Points => return self.curve_of(&value, subject, span),
            Accepts::Positions => return self.starting_points(value, subject, span),
            Accepts::ForceOrDesires if *found.innermost().0 == Type::Desire => return Ok(value),
            Accepts::ForceOrDesires => {
                return self.as_type(value, &Type::Vector(Some(Dimension::FORCE)), subject, span);
            }
            Accepts::Desires => (
                matches!(found.innermost(), (Type::Desire, _) | (Type::Any, 1..)),
                "a list of desires".to_owned(),
            ),
            Accepts::PointsOrThings => (
                found.fits(&Type::list(position)),
                "a list of points and placed things".to_owned(),
            ),
            Accepts::Shape => (*found == Type::Shape, "a shape".to_owned()),
            Accepts::Described(_) => return Ok(value),
            Accepts::Placed => (found.is_placed(), "a placed thing".to_owned()),
            Accepts::Interval => return self.interval(&value, subject, span).map(|_| value),
            Accepts::Limits => (matches!(found, Type::Range(_)), "an interval".to_owned()),
            Accepts::Event => return self.events_of_flow(&value, subject, span).map(|()| value),
            Accepts::Hours => {
                let interval = Type::Range(Some(Dimension::TIME));
                let wanted = if matches!(found, Type::Range(_)) {
                    interval
                } else {
                    Type::list(interval)
                };
                return self.as_type(value, &wanted, subject, span);
            }
            Accepts::Arrivals => match found {
                Type::List(member) if matches!(**member, Type::Record(_)) => return Ok(value),
                Type::List(_) => {
                    return self.as_type(value, &Type::list(Type::TIME), subject, span);
                }
                _ => (false, "a list of times, or a table".to_owned()),
            },
            Accepts::Choice(choices) => (*found == Type::Text, quoted(choices)),
            Accepts::File => (*found == Type::Text, "a file's path in quotes".to_owned()),
            Accepts::Color => (*found == Type::Text, "a colour's name".to_owned()),
            Accepts::Amount => (is_amount, "a number or a quantity".to_owned()),
            Accepts::Amounts => {
                let has_other_parts =
                    found.contains(&|part| !matches!(part, Type::Quantity(_) | Type::List(_)));
                let (_, depth) = found.extent();
                (
                    !has_other_parts && depth <= 2,
                    "a result, or a list of them".to_owned(),
                )
            }
            Accepts::Rank => (
                is_amount || found.is_keys(),
                "a number or a quantity, or a list of them".to_owned(),
            ),
            Accepts::Order => (
                is_amount || found.is_keys() || *found == Type::Text,
                "`\"fifo\"`, `\"lifo\"` or a number to sort by, or a list of numbers".into(),
            ),
            Accepts::BatchSizes if matches!(found, Type::Range(_)) => {
                return self.as_type(value, &Type::Range(Some(Dimension::NONE)), subject, span);
            }
            Accepts::BatchSizes if matches!(found, Type::List(_)) => {
                (false, "a number, or a range such as `2..=4`".to_owned())
            }
            Accepts::BatchSizes => return self.as_type(value, &Type::NUMBER, subject, span),
            Accepts::Put => (
                is_amount || found.is_keys() || value.as_text().is_some(),
                "`\"random\"` or a number to sort by".into(),
            ),
            Accepts::Key => (
                found.is_key(),
                "a text, a number, a truth value, a load type or an element".to_owned(),
            ),
            Accepts::TimeToFailure => (is_amount, "a time, or a number of loads".to_owned()),
            Accepts::LoadType => (found.fits(&Type::LoadType), Type::LoadType.describe()),
            Accepts::Needs => (
                found.is_needs(),
                "a resource, a list of them or `any(…)`".to_owned(),
            ),
            Accepts::Fleets => (
                *found == Type::Fleets
                    || self.is_of_kinds(&value, Kinds::only(Kind::Vehicle), false),
                "a vehicle, or `any(…)` of several".to_owned(),
            ),
            Accepts::Attributes | Accepts::Variations => {
                (matches!(found, Type::Record(_)), "a record".to_owned())
            }
            Accepts::Cases => (
                matches!(found, Type::List(member) if matches!(**member, Type::Record(_))),
                "a list of records".into(),
            ),
            Accepts::Element(kinds) => (
                self.is_of_kinds(&value, kinds, false),
                Type::Element(kinds).describe(),
            ),
            Accepts::Elements(kinds) => (
                self.is_of_kinds(&value, kinds, true),
                format!("{}, or a list of them", Type::Element(kinds).describe()),
            ),
        };
        if fits {
            return Ok(value);
        }
        let diagnostic = mismatch(subject, &wanted, found, span);
        let diagnostic = match &value.form {
            Form::Results(results) => diagnostic.help(results.advice()),
            _ if matches!(
                field.accepts,
                Accepts::Amount | Accepts::Rank | Accepts::Order
            ) && *found == Type::Bool =>
            {
                diagnostic.help("turn it into a number, as in `if late { 1 } else { 0 }`")
            }
            _ if field.accepts == Accepts::LoadType && *found == Type::Text => {
                diagnostic.help("write the type's name without quotes")
            }
            _ => diagnostic.help(format!(
                "write it as in `{}: {}`",
                field.name, field.example
            )),
        };
        Err(self.report_about(found, diagnostic))
    }

    /// The value with the type that it shares with `wanted`, so that a bare `0` gets its dimension.
    fn as_type(
        &mut self,
        value: Value,
        wanted: &Type,
        subject: &str,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let ty = self.require(subject, wanted, &value.ty, span)?;
        Ok(value.typed(ty))
    }

    /// Whether a value is an element of one of these kinds, or with `takes_lists` a list of such.
    /// It goes by the elements themselves, since one from a mixed list has the type of all.
    pub(super) fn is_of_kinds(&self, value: &Value, kinds: Kinds, takes_lists: bool) -> bool {
        match (value.as_known(), value.members(), &value.ty) {
            (Some(&ir::Value::Element(id)), ..) => self
                .kind_of(self.element_entity(id))
                .is_none_or(|kind| kinds.has(kind)),
            (Some(&ir::Value::Thing(id)), ..) => self
                .kind_of(self.thing_entity(id))
                .is_none_or(|kind| kinds.has(kind)),
            (_, Some(members), _) => {
                takes_lists
                    && members
                        .iter()
                        .all(|member| self.is_of_kinds(&member, kinds, true))
            }
            (_, _, Type::Element(own)) => kinds.covers(*own),
            _ => false,
        }
    }

    /// Checks a value that is known before the run against the field's bounds or choices.
    fn accept_known(
        &mut self,
        field: &FieldSpec,
        known: &ir::Value,
        subject: &str,
        span: Span,
    ) -> Result<(), ErrorReported> {
        let choices = match (field.accepts, known) {
            (Accepts::Amounts | Accepts::Arrivals | Accepts::Cases | Accepts::Attributes, _) => {
                return Ok(());
            }
            (_, ir::Value::Missing) => return Err(self.report_missing(subject, span)),
            (Accepts::Hours, ir::Value::List(members)) => {
                for member in members.iter() {
                    self.accept_known(field, member, subject, span)?;
                }
                return Ok(());
            }
            (
                Accepts::Quantity(_, bounds) | Accepts::PerAxis(_, bounds) | Accepts::Count(bounds),
                &ir::Value::Number(number),
            ) => {
                return self.accept_number(field, number, bounds, subject, span);
            }
            // An axis that does not move has 0.
            (Accepts::PerAxis(_, bounds), ir::Value::Vector(parts)) => {
                for &part in parts.iter().filter(|part| **part != 0.0) {
                    self.accept_number(field, part, bounds, subject, span)?;
                }
                return Ok(());
            }
            (Accepts::BatchSizes, &ir::Value::Number(number)) => {
                return self.accept_number(field, number, Bounds::Positive, subject, span);
            }
            (Accepts::BatchSizes, _) if ir::BatchSizes::of(known).is_none() => {
                let message = format!(
                    "{subject} needs a range of whole numbers from 1 up, which is not empty"
                );
                let diagnostic = Diagnostic::error(Code::Value, message).label(span, "");
                return Err(
                    self.report(diagnostic.help("write the least and the most, as in `2..=4`"))
                );
            }
            (Accepts::Either(_), &ir::Value::Number(number)) if number < 0.0 => {
                let message = format!("{subject} needs a value that is not negative");
                return Err(self.report(Diagnostic::error(Code::Value, message).label(span, "")));
            }
            (Accepts::Warmup, &ir::Value::Number(number)) => {
                return self.accept_number(field, number, Bounds::NotNegative, subject, span);
            }
            (
                Accepts::Position
                | Accepts::Extent
                | Accepts::Vector(_)
                | Accepts::ForceOrDesires
                | Accepts::Scale
                | Accepts::Turn,
                _,
            ) => {
                if as_vector(known).abs().max_element() <= 1e12 {
                    return Ok(());
                }
                let message = format!("{subject} is too large");
                return Err(self.report(Diagnostic::error(Code::Value, message).label(span, "")));
            }
            (Accepts::Color, ir::Value::Text(text)) if color::parse(text).is_none() => {
                let diagnostic =
                    Diagnostic::error(Code::Value, format!("there is no colour `\"{text}\"`"))
                        .label(span, "")
                        .help("write a CSS colour name such as `\"orange\"`, or `\"#rrggbb\"`");
                let names: Vec<_> = color::names().map(|name| format!("\"{name}\"")).collect();
                return Err(self.report_misspelt_text(diagnostic, &format!("\"{text}\""), &names));
            }
            (Accepts::Choice(choices), _) => choices,
            (Accepts::Order, _) => &["fifo", "lifo"],
            (Accepts::Put, _) => &["random"],
            (Accepts::Warmup, _) => &["auto"],
            _ => return Ok(()),
        };
        match known {
            ir::Value::Text(text) if !choices.contains(&&**text) => {
                let diagnostic =
                    Diagnostic::error(Code::Value, format!("{subject} cannot be `\"{text}\"`"))
                        .label(span, "")
                        .help(format!("write {}", quoted(choices)));
                let names: Vec<_> = choices.iter().map(|name| format!("\"{name}\"")).collect();
                Err(self.report_misspelt_text(diagnostic, &format!("\"{text}\""), &names))
            }
            _ => Ok(()),
        }
    }

    /// Reports that `subject` got [`ir::Value::Missing`].
    pub fn report_missing(&mut self, subject: &str, span: Span) -> ErrorReported {
        let diagnostic = Diagnostic::error(
            Code::Value,
            format!("{subject} needs a value, but this has none"),
        )
        .label(span, "the mean of a list that has no values");
        self.report(diagnostic)
    }

    /// Checks a number against the field's bounds, and against what the engine can count.
    fn accept_number(
        &mut self,
        field: &FieldSpec,
        number: f64,
        bounds: Bounds,
        subject: &str,
        span: Span,
    ) -> Result<(), ErrorReported> {
        use Bounds::*;
        let dimension = field.accepts.dimension();
        let is_count = matches!(field.accepts, Accepts::Count(_) | Accepts::BatchSizes);
        let must_be_positive = matches!(bounds, Positive | PositiveOrUnlimited);
        // The engine counts whole nanoseconds and nanometres.
        let (least, most) = match dimension {
            Dimension::TIME => (1e-9, MAX_TIME),
            Dimension::LENGTH => (1e-9, 1e9),
            _ if is_count => (0.0, 9e15),
            _ => (0.0, f64::MAX),
        };
        let mut help = None;
        let wanted = match number {
            f64::INFINITY if matches!(bounds, NotNegativeOrUnlimited | PositiveOrUnlimited) => {
                return Ok(());
            }
            _ if number.is_infinite() => "a finite value".to_owned(),
            _ if is_count && ir::snapped(number).fract() != 0.0 => {
                help = Some("`round`, `floor` and `ceil` give whole numbers");
                "a whole number".to_owned()
            }
            _ if must_be_positive && number <= 0.0 && is_count => "1 or more".to_owned(),
            _ if must_be_positive && number <= 0.0 => "a value above 0".to_owned(),
            _ if bounds != Any && number < 0.0 => "a value that is not negative".to_owned(),
            _ if must_be_positive && number < least => {
                format!("at least {}", units::Unit::si(dimension).show(least))
            }
            _ if number.abs() > most && dimension == Dimension::TIME => {
                "at most 100 years".to_owned()
            }
            _ if number.abs() > most => format!("at most {}", units::show(most, dimension)),
            _ => return Ok(()),
        };
        let message = format!(
            "{subject} needs {wanted}, but this is {}",
            units::show(number, dimension)
        );
        let mut diagnostic = Diagnostic::error(Code::Value, message).label(span, "");
        if let Some(help) = help {
            diagnostic = diagnostic.help(help);
        }
        Err(self.report(diagnostic))
    }
}

/// The choices of a field as a message lists them.
fn quoted(choices: &[&str]) -> String {
    listed(choices.iter().map(|choice| format!("\"{choice}\"")), "or")
}

/// The values that a formula is sure to give at some time, or by some chance.
fn possible_values(node: &ir::Expr) -> &[ir::Value] {
    match node {
        ir::Expr::Steps(steps) => &steps.values,
        ir::Expr::Draw {
            distribution: ir::Distribution::Choice,
            parameters,
            ..
        } => match parameters.first().map(|values| &**values) {
            Some(ir::Expr::Constant(ir::Value::List(values))) => values,
            _ => &[],
        },
        _ => &[],
    }
}
