//! Events as values: what `on` listens to.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir as ir;

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::types::Type;
use super::value::{EventValue, Form, Reads, Value};

/// The crowd whose `step` an event is, if it is one.
pub(super) fn crowd_of(event: &EventValue) -> Option<ir::ThingId> {
    if let ir::Event::Step(crowd) = event.event {
        Some(crowd)
    } else {
        None
    }
}

impl Evaluator<'_> {
    /// The events that a value stands for: itself, or each in a list.
    pub fn events(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<Vec<Rc<EventValue>>, ErrorReported> {
        match (&value.form, value.members()) {
            (Form::Event(event), _) => Ok(vec![event.clone()]),
            (_, Some(members)) if matches!(value.ty, Type::List(_)) => {
                self.spend(members.len(), span)?;
                let lists = members
                    .iter()
                    .map(|member| self.events(&member, subject, span));
                Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
            }
            _ if value.ty.contains(&|part| *part == Type::Event) => {
                let message = "which event this is must be known before the run";
                Err(self.report(Diagnostic::error(Code::Formula, message).label(span, "")))
            }
            _ => {
                let help = match value.ty {
                    Type::Bool => "for the moment that a condition turns true, write `when(…)`",
                    Type::TIME => "write `at(…)` for one moment, or `every(…)`",
                    _ => {
                        "events are such as `out.enter`, `press.finish`, `at(2 h)` and `every(10 min)`"
                    }
                };
                let diagnostic =
                    super::mismatch::mismatch(subject, "an event", &value.ty, span).help(help);
                Err(self.report_about(&value.ty, diagnostic))
            }
        }
    }

    /// Checks the events in a field, which hears only the flow and the clock.
    pub(super) fn events_of_flow(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<(), ErrorReported> {
        let events = self.events(value, subject, span)?;
        if events.iter().all(|event| crowd_of(event).is_none()) {
            return Ok(());
        }
        let diagnostic =
            Diagnostic::error(Code::Value, "only a rule can hear the `step` of a crowd")
                .label(span, "");
        Err(self
            .report(diagnostic.help("let the rule count in a `var`, and use `when(…)` on that")))
    }

    /// Refuses a formula that reads the load, the server or the stop, if one of its events has none.
    pub fn require_at_events(
        &mut self,
        value: &Value,
        events: &[Rc<EventValue>],
        span: Span,
    ) -> Result<(), ErrorReported> {
        let reads = self.stage(value, span)?.reads;
        let (lacking, what, event, help) = if reads.any_of(Reads::LOAD)
            && let Some(event) = events.iter().find(|event| !event.has_load)
        {
            let help = "use an event that a load causes, such as `enter`, `leave` or `finish`";
            ("load", Reads::LOAD, event, help)
        } else if reads.any_of(Reads::SERVER)
            && let Some(event) = events.iter().find(|event| !event.event.has_server())
        {
            let help = "use `start`, `finish` or `preempt`, or keep the number in an attribute of the load";
            ("server", Reads::SERVER, event, help)
        } else if reads.any_of(Reads::STOP)
            && let Some(event) = events
                .iter()
                .find(|event| !matches!(event.event, ir::Event::Of(_, ir::EventKind::Stop)))
        {
            let help = "use the `stop` of a fleet, as in `picker.stop`";
            ("stop", Reads::STOP, event, help)
        } else {
            return Ok(());
        };
        let message = format!("there is no {lacking} at the event `{}`", event.name);
        let diagnostic = Diagnostic::error(Code::Formula, message)
            .label(span, format!("this {}", what.describe()))
            .help(help);
        Err(self.report(diagnostic))
    }
}
