//! Lowers sources.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{
    self as ir, AttributeId, Event, Expr, Formula, LocalId, Time, Timing, WhenBlocked,
};

use super::fields::Fields;
use super::{arrivals, control};
use crate::catalog::element::SHIFT;
use crate::catalog::source::*;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;

pub fn source(fields: &mut Fields) -> Result<ir::Source, ErrorReported> {
    let chosen = fields.one_of(&[EVERY, RATE, ARRIVALS, ON])?;
    fields
        .require_with(&[FIRST], &[EVERY])
        .and(fields.require_with(&[WHEN], &[ON]))?;
    let ways = [
        ("queue", WhenBlocked::Queue),
        ("wait", WhenBlocked::Wait),
        ("drop", WhenBlocked::Drop),
    ];
    let when_blocked = fields.choice(WHEN_BLOCKED, &ways)?;
    let limit = fields.limit(LIMIT);
    let made = fields.given(LOAD).and_then(|load| match load.as_known() {
        Some(ir::Value::LoadType(load_type)) => Some(*load_type),
        _ => None,
    });
    let attributes = fields.ev.attributes_set_by(fields.id, made)?;
    refuse_load_at_hand(fields)?;
    let timing = if chosen == Some(EVERY) {
        let is_instant = fields
            .finite(EVERY)
            .is_some_and(|gap| Time::from_seconds(gap) == Time::ZERO);
        if is_instant && limit.is_none() && when_blocked != WhenBlocked::Wait {
            let help =
                "leave `every` out for a source that always has a load ready, or give it a `limit`";
            return Err(fields.refuse(EVERY, "with a gap of 0, no time would ever pass", help));
        }
        let gap = fields.formula(EVERY)?;
        Timing::Every {
            stepped: stepped_mean(fields, &gap)?,
            gap,
            first: fields.time(FIRST)?,
        }
    } else if chosen == Some(RATE) {
        Timing::Rate(fields.formula(RATE)?)
    } else if chosen == Some(ARRIVALS) {
        Timing::Arrivals(arrivals::lower(fields)?)
    } else if chosen == Some(ON) {
        let event = control::event(fields, ON, &[WHEN, LOAD, BATCH])?;
        let cause = fields.ev.cause_local();
        require_cause(fields, &attributes, cause)?;
        Timing::On {
            event,
            when: fields.optional(WHEN)?,
            cause,
        }
    } else if when_blocked == WhenBlocked::Drop {
        let message = "a source that always has a load ready would drop loads without end";
        return Err(fields.refuse(
            WHEN_BLOCKED,
            message,
            "give it `every` or `rate`, or remove `when_blocked`",
        ));
    } else {
        fields.warn_if_written(
            BATCH,
            "the source always has a load ready",
            "give it `every` or `rate`",
        );
        Timing::Saturated
    };
    let load = match &timing {
        // The built-in type is not to join a model that never makes one.
        Timing::Arrivals(ir::Arrivals {
            types: Some(types), ..
        }) if !fields.has(LOAD)
            && let Some(&first) = types.first() =>
        {
            fields.constant(LOAD, ir::Value::LoadType(first))
        }
        _ => fields.formula(LOAD)?,
    };
    let batch = fields.optional(BATCH)?;
    Ok(ir::Source {
        timing,
        load,
        batch,
        attributes,
        limit,
        shift: fields.element(SHIFT),
        when_blocked,
    })
}

/// Refuses a `load` or a `batch` that reads the load, since they are evaluated before there is one.
fn refuse_load_at_hand(fields: &mut Fields) -> Result<(), ErrorReported> {
    for field in [LOAD, BATCH] {
        if fields.has(field)
            && fields
                .formula(field)?
                .node
                .any(&|node| matches!(node, Expr::Load))
        {
            let message = format!(
                "`{}` reads the load, but there is no load at hand when it is worked out",
                field.name
            );
            let diagnostic =
                Diagnostic::error(Code::Formula, message).label(fields.span(field), "");
            return Err(fields.ev.report(
                diagnostic.help("in a source with `on`, the load of the event is `cause`"),
            ));
        }
    }
    Ok(())
}

/// Refuses an attribute that reads `cause`, unless every event has a load.
fn require_cause(
    fields: &mut Fields,
    attributes: &[(AttributeId, Formula)],
    cause: LocalId,
) -> Result<(), ErrorReported> {
    let is_cause = |node: &Expr| matches!(node, Expr::Local(local) if *local == cause);
    let Some((_, reader)) = attributes
        .iter()
        .find(|(_, formula)| formula.node.any(&is_cause))
    else {
        return Ok(());
    };
    let value = fields.value(ON)?;
    let span = fields.span(ON);
    let events = fields.ev.events(&value, "`on`", span)?;
    let Some(bare) = events.iter().find(|event| !event.has_load) else {
        return Ok(());
    };
    let diagnostic = Diagnostic::error(
        Code::Formula,
        format!("there is no load at the event `{}`", bare.name),
    )
    .label(reader.span, "this reads `cause`")
    .help("use an event that a load causes, such as `enter`, `leave` or `finish`");
    Err(fields.ev.report(diagnostic))
}

/// The mean of a gap that holds `steps`, by which the run scales what is left of it at each step.
fn stepped_mean(
    fields: &mut Fields,
    gap: &Formula,
) -> Result<Option<ir::SteppedMean>, ErrorReported> {
    let steps_in = |node: &Expr| {
        if let Expr::Steps(steps) = node {
            Some(steps.clone())
        } else {
            None
        }
    };
    let steps: Vec<_> = gap.node.all().filter_map(steps_in).collect();
    if steps.is_empty() {
        return Ok(None);
    }
    let Some(mean) = gap.mean_over_draws() else {
        let message = "the mean of this gap is not known, so the gap cannot follow its `steps`";
        let help = "give the source a `rate`, as in `rate: steps(…)`, or multiply the whole gap by the `steps`";
        return Err(fields.refuse(EVERY, message, help));
    };
    Ok(Some(ir::SteppedMean { mean, steps }))
}

/// Reports a source or an inlet that never ends, in a model with no `duration`.
pub fn require_an_end(ev: &mut Evaluator, elements: &[ir::Element]) {
    let is_endless = |element: &&ir::Element| {
        if let ir::Kind::Source(source) = &element.kind {
            source.limit.is_none() && never_ends(&source.timing)
        } else if let ir::Kind::Inlet(inlet) = &element.kind
            && let Some(pouring) = &inlet.pouring
        {
            pouring.limit.is_none() && never_ends(&Timing::Rate(pouring.rate.0.clone()))
        } else {
            false
        }
    };
    if let Some(source) = elements.iter().find(is_endless) {
        let kind = source.kind.name();
        let message = format!(
            "the run has no `duration`, and the {kind} `{}` never ends",
            source.name
        );
        let is_inlet = matches!(source.kind, ir::Kind::Inlet(_));
        let length = if is_inlet { "10 s" } else { "8 h" };
        let help = format!("add `run {{ duration: {length} }}`, or give the {kind} a `limit`");
        ev.report(
            Diagnostic::error(Code::Duration, message)
                .label(source.span, "")
                .help(help),
        );
    }
}

/// Whether an event repeats by the clock.
fn comes_round(event: &Event) -> bool {
    match event {
        Event::Any(events) => events.iter().any(comes_round),
        _ => matches!(event, Event::Every(_)),
    }
}

/// Whether arrivals with this timing are sure to go on for ever.
fn never_ends(timing: &Timing) -> bool {
    match timing {
        Timing::Every {
            stepped: Some(stepped),
            ..
        } if let Expr::Steps(steps) = &*stepped.mean.node => {
            steps.repeat.is_some()
                || steps.values.last().and_then(ir::Value::number) != Some(f64::INFINITY)
        }
        Timing::Saturated | Timing::Every { .. } => true,
        Timing::Rate(rate) => match &*rate.node {
            Expr::Constant(rate) => rate.number() != Some(0.0),
            Expr::Steps(steps) => {
                steps.repeat.is_some()
                    || steps.values.last().and_then(ir::Value::number) != Some(0.0)
            }
            _ => true,
        },
        Timing::On { event, when, .. } => comes_round(event) && when.is_none(),
        Timing::Arrivals(_) => false,
    }
}
