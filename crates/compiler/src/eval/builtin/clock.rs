//! `steps`, and the events that no element causes.

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::{self, Dimension};
use diorama_ir::{self as ir, Expr, Time};

use super::Call;
use crate::catalog::{Builtin, Timing};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::eval::value::{EventValue, Reads, Value};

impl Evaluator<'_> {
    /// A time that is known before the run, and at least `least`.
    pub(super) fn known_time(
        &mut self,
        value: &Value,
        least: Time,
        subject: &str,
        span: Span,
    ) -> Result<Time, ErrorReported> {
        self.require(subject, &Type::TIME, &value.ty, span)?;
        let seconds = self
            .require_known(value, subject, span)?
            .number()
            .ok_or_else(|| self.report_missing(subject, span))?;
        if seconds >= 0.0 && Time::from_seconds(seconds) >= least {
            return Ok(Time::from_seconds(seconds));
        }
        let wanted = if least == Time::ZERO {
            "that is not negative"
        } else {
            "above 0"
        };
        let message = format!(
            "{subject} needs a time {wanted}, but this is {}",
            units::show(seconds, Dimension::TIME)
        );
        Err(self.report(Diagnostic::error(Code::Value, message).label(span, "")))
    }

    /// `steps(…)`: a value that is a step function of the clock.
    pub(super) fn steps(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [at, values] = call.required()?;
        let lists =
            [("at", at, Type::TIME), ("values", values, Type::Any)].map(|(name, given, member)| {
                let (list, _) = self.as_list(&given.value, &call.part(name), given.span)?;
                self.require(&call.part(name), &Type::list(member), &list.ty, given.span)?;
                self.require_known(&list, &call.part(name), given.span)?;
                self.spend(list.members().ok_or(ErrorReported)?.len(), given.span)?;
                Ok((list.members().ok_or(ErrorReported)?, list.ty))
            });
        let repeat = call.optional("repeat").map(|given| {
            self.known_time(&given.value, Time::TICK, &call.part("repeat"), given.span)
        });
        let [times, levels] = lists;
        let (times, _) = times?;
        let (levels, ty) = levels?;
        let repeat = repeat.transpose()?;
        let times = self.try_each(times.iter(), |this, time| {
            this.known_time(&time, Time::ZERO, &call.part("at"), at.span)
        })?;
        let objection = match times.last() {
            None => Some("`steps` needs at least one time".to_owned()),
            _ if times.len() != levels.len() => Some(format!(
                "`steps` needs a value for each time, but has {} for {}",
                levels.len(),
                times.len()
            )),
            _ if !times.is_sorted_by(|a, b| a < b) => {
                Some("the times of `steps` must rise".to_owned())
            }
            Some(last) if repeat.is_some_and(|repeat| *last >= repeat) => Some(format!(
                "the times of `steps` must lie before `repeat`, but the last is {last}"
            )),
            _ => None,
        };
        self.or_report(objection.map_or(Ok(()), Err), at.span)?;
        let levels: Vec<_> = levels
            .iter()
            .filter_map(|level| level.as_known().cloned())
            .collect();
        if levels.contains(&ir::Value::Missing) {
            return Err(self.report_missing("each step", values.span));
        }
        let Type::List(member) = ty else {
            return Err(ErrorReported);
        };
        let steps = Expr::Steps(Arc::new(ir::Steps {
            at: times,
            values: levels,
            repeat,
        }));
        Ok(Value::leaf((*member).clone(), steps, Reads::STEPS))
    }

    /// `at(…)` and `every(…)`. `at` also takes a list.
    pub(super) fn timed_event(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [given] = call.required()?;
        let repeats = call.builtin == Builtin::Every;
        let event = |this: &mut Self, value: Value| {
            let least = if repeats { Time::TICK } else { Time::ZERO };
            let time = this.known_time(&value, least, call.subject(), given.span)?;
            let event = if repeats {
                ir::Event::Every(time)
            } else {
                ir::Event::At(time)
            };
            Ok(Value::event(EventValue {
                event,
                name: format!("{}({time})", call.builtin.name()),
                has_load: false,
            }))
        };
        match given.value.members().filter(|_| !repeats) {
            Some(times) => {
                self.spend(times.len(), given.span)?;
                let events = self.try_each(times.iter(), event)?;
                self.list(events, |_| given.span, call.span)
            }
            None => event(self, given.value.clone()),
        }
    }

    /// `when(condition)`: the event of a condition turning true.
    pub(super) fn turning_true(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [condition] = call.required()?;
        self.require("`when`", &Type::Bool, &condition.value.ty, condition.span)?;
        self.require_timing(&condition.value, Timing::Watched, "`when`", condition.span)?;
        let name = format!(
            "{}when({})",
            self.namespaces[self.context.namespace.0].prefix,
            self.one_line(condition.span)
        );
        let event = ir::Event::When(self.formula(&condition.value, condition.span)?);
        Ok(Value::event(EventValue {
            event,
            name,
            has_load: false,
        }))
    }
}
