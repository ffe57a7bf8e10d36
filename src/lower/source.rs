//! Sources.

use super::fields::Fields;
use super::{arrivals, control};
use crate::catalog::element::SHIFT;
use crate::catalog::source::*;
use crate::diagnostic::Diagnostic;
use crate::eval::Evaluator;
use crate::eval::mistakes::Failed;
use crate::ir::{self, Event, Node, Time, Timing, WhenBlocked};

pub fn source(fields: &mut Fields) -> Result<ir::Source, Failed> {
    let chosen = fields.one_of(&[EVERY, RATE, ARRIVALS, ON])?;
    fields.require_with(&[FIRST], &[EVERY]).and(fields.require_with(&[WHEN], &[ON]))?;
    let ways = [("queue", WhenBlocked::Queue), ("wait", WhenBlocked::Wait), ("drop", WhenBlocked::Drop)];
    let (when_blocked, limit) = (fields.choice(WHEN_BLOCKED, &ways)?, fields.limit(LIMIT));
    let timing = if chosen == Some(EVERY) {
        let is_instant = fields.finite(EVERY).is_some_and(|gap| Time::from_seconds(gap) == Time::ZERO);
        if is_instant && limit.is_none() && when_blocked != WhenBlocked::Wait {
            let help = "leave `every` out for a source that always has a load ready, or give it a `limit`";
            return Err(fields.refuse(EVERY, "with a gap of 0, no time would ever pass", help));
        }
        Timing::Every { gap: fields.formula(EVERY)?, first: fields.time(FIRST)? }
    } else if chosen == Some(RATE) {
        Timing::Rate(fields.formula(RATE)?)
    } else if chosen == Some(ARRIVALS) {
        Timing::Arrivals(arrivals::lower(fields)?)
    } else if chosen == Some(ON) {
        Timing::On { event: control::event(fields, ON, &[WHEN])?, when: fields.optional(WHEN)? }
    } else if when_blocked == WhenBlocked::Drop {
        let message = "a source that always has a load ready would drop loads without end";
        return Err(fields.refuse(WHEN_BLOCKED, message, "give it `every` or `rate`, or remove `when_blocked`"));
    } else {
        fields.warn_if_written(BATCH, "the source always has a load ready", "give it `every` or `rate`");
        Timing::Saturated
    };
    let load = match &timing {
        // The built-in type is not to join a model that never makes one.
        Timing::Arrivals(ir::Arrivals { types: Some(types), .. })
            if let (Some(&first), false) = (types.first(), fields.has(LOAD)) =>
        {
            fields.constant(LOAD, ir::Value::LoadType(first))
        }
        _ => fields.formula(LOAD)?,
    };
    Ok(ir::Source { timing, load, batch: fields.optional(BATCH)?, limit, shift: fields.element(SHIFT), when_blocked })
}

/// For a model with no `duration`.
pub fn require_an_end(ev: &mut Evaluator, elements: &[ir::Element]) {
    let is_endless = |element: &&ir::Element| match &element.kind {
        ir::Kind::Source(source) => source.limit.is_none() && never_ends(&source.timing),
        ir::Kind::Inlet(inlet) if let Some(pouring) = &inlet.pouring => {
            pouring.limit.is_none() && never_ends(&Timing::Rate(pouring.rate.0.clone()))
        }
        _ => false,
    };
    if let Some(source) = elements.iter().find(is_endless) {
        let kind = source.kind.name();
        let message = format!("the run has no `duration`, and the {kind} `{}` never ends", source.name);
        let length = if kind == "inlet" { "10 s" } else { "8 h" };
        let help = format!("add `run {{ duration: {length} }}`, or give the {kind} a `limit`");
        ev.report(Diagnostic::error("duration", message).label(source.span, "").help(help));
    }
}

fn comes_round(event: &Event) -> bool {
    match event {
        Event::Any(events) => events.iter().any(comes_round),
        _ => matches!(event, Event::Every(_)),
    }
}

fn never_ends(timing: &Timing) -> bool {
    match timing {
        Timing::Saturated | Timing::Every { .. } => true,
        Timing::Rate(rate) => match &*rate.node {
            Node::Constant(rate) => rate.number() != Some(0.0),
            Node::Steps(steps) => {
                steps.repeat.is_some() || steps.values.last().and_then(ir::Value::number) != Some(0.0)
            }
            _ => true,
        },
        Timing::On { event, when } => comes_round(event) && when.is_none(),
        Timing::Arrivals(_) => false,
    }
}
