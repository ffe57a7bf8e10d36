//! Lowers resources, shifts and breakdowns.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_ir::{self as ir, Clock, ShiftEnd, StopCause, Time};
use indexmap::IndexSet;

use super::fields::Fields;
use super::{control, rank, roster};
use crate::catalog::resource::*;
use crate::catalog::{FieldSpec, Kind, Kinds, element, station};
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;

/// A day, in seconds.
const DAY: f64 = 86_400.0;

pub fn resource(fields: &mut Fields) -> Result<ir::Resource, ErrorReported> {
    fields
        .require_with(&[SPEED], &[HOME])
        .and(fields.require_with(&[HOME], &[SPEED]))?;
    let walk = fields
        .finite(SPEED)
        .zip(fields.element(HOME))
        .map(|(speed, home)| ir::Walk { speed, home });
    Ok(ir::Resource {
        count: fields.formula(COUNT)?,
        most: roster::most(fields, COUNT)?,
        shift: fields.element(element::SHIFT),
        walk,
    })
}

/// Lowers a shift, with its hours wrapped into one round, sorted and merged.
pub fn shift(fields: &mut Fields) -> Result<ir::Shift, ErrorReported> {
    let written = fields.value(HOURS)?;
    let repeat = fields.time(REPEAT)?;
    let intervals = match written.as_known().ok_or(ErrorReported)? {
        ir::Value::List(intervals) => intervals,
        one => std::slice::from_ref(one),
    };
    let mut pieces = Vec::new();
    for interval in intervals {
        let ir::Value::Range(interval) = interval else {
            return Err(ErrorReported);
        };
        let (start, end) = unwrapped(interval, repeat.seconds()).map_err(|(cause, help)| {
            let [start, end] =
                [interval.start, interval.end].map(|time| units::show(time, Dimension::TIME));
            fields.refuse(HOURS, format!("`{start}..{end}` {cause}"), help)
        })?;
        pieces.push((start.min(repeat), end.min(repeat)));
        pieces.push((Time::ZERO, end.max(repeat) - repeat));
    }
    pieces.sort();
    let mut hours: Vec<(Time, Time)> = Vec::new();
    for (start, end) in pieces.into_iter().filter(|(start, end)| start < end) {
        match hours.last_mut() {
            Some(last) if start <= last.1 => last.1 = last.1.max(end),
            _ => hours.push((start, end)),
        }
    }
    if hours.is_empty() {
        return Err(fields.refuse(
            HOURS,
            "this shift is never on",
            "give it hours such as `[6 h..14 h]`",
        ));
    }
    Ok(ir::Shift {
        hours,
        repeat,
        ending: ending(fields, ENDING)?,
    })
}

fn ending(fields: &mut Fields, field: &FieldSpec) -> Result<ShiftEnd, ErrorReported> {
    fields.choice(
        field,
        &[("pause", ShiftEnd::Pause), ("finish", ShiftEnd::Finish)],
    )
}

/// An interval with its end after its start, and so perhaps in the next round. Or what is wrong,
/// and what to try.
fn unwrapped(
    interval: &ir::Range,
    repeat: f64,
) -> Result<(Time, Time), (&'static str, &'static str)> {
    let start = interval.start;
    let end = interval.end;
    let is_over_midnight = start < DAY && repeat > DAY;
    let end = if end >= start {
        end
    } else if is_over_midnight {
        end + DAY
    } else {
        end + repeat
    };
    if start < 0.0 || interval.end < 0.0 {
        Err((
            "lies before time 0",
            "hours count from the start of the run, which is midnight",
        ))
    } else if start == end {
        Err(("has no length", "for all day, write `0 h..24 h`"))
    } else if start > repeat || end - start > repeat || (start == repeat && interval.end > start) {
        Err((
            "does not fit into `repeat`",
            "for a weekly calendar, add `repeat: 1 week`",
        ))
    } else {
        Ok((Time::from_seconds(start), Time::from_seconds(end)))
    }
}

pub fn breakdown(fields: &mut Fields) -> Result<ir::Breakdown, ErrorReported> {
    fields.require_with(&[PRIORITY, PREEMPTS], &[BY])?;
    let cause = if fields.exactly_one(&[AFTER, ON])? == AFTER {
        wear_and_tear(fields)?
    } else {
        planned(fields)?
    };
    let of: IndexSet<_> = fields.elements(OF)?.into_iter().collect();
    let breakdown = ir::Breakdown {
        of: of.into_iter().collect(),
        cause,
        first: fields.optional(FIRST)?,
        ending: ending(fields, STOP_ENDING)?,
        repair: fields.formula(REPAIR)?,
        by: fields.optional(BY)?,
        priority: rank::optional(fields, PRIORITY)?,
        preempts: fields.flag(PREEMPTS)?,
        limit: fields.limit(LIMIT),
    };
    check_way_to_stop(fields, FIRST, breakdown.clock())?;
    check_targets(fields, &breakdown)?;
    Ok(breakdown)
}

/// The cause of a breakdown with `after`.
fn wear_and_tear(fields: &mut Fields) -> Result<StopCause, ErrorReported> {
    let clock = fields.choice(
        CLOCK,
        &[
            ("busy", Clock::Busy),
            ("time", Clock::Time),
            ("loads", Clock::Loads),
        ],
    )?;
    if clock != Clock::Loads && fields.has(WEAR) {
        let message = "`wear` is what a load counts, but this `clock` counts time";
        return Err(fields.refuse(WEAR, message, "add `clock: \"loads\"`"));
    }
    check_way_to_stop(fields, AFTER, Some(clock))?;
    if fields.finite(AFTER).is_some_and(|after| after < 1e-9) && fields.limit(LIMIT).is_none() {
        return Err(refuse_way_to_stop(fields, AFTER));
    }
    Ok(StopCause::After {
        after: fields.formula(AFTER)?,
        clock,
        wear: fields.optional(WEAR)?,
    })
}

/// The cause of a breakdown with `on`.
fn planned(fields: &mut Fields) -> Result<StopCause, ErrorReported> {
    fields.require_with(&[CLOCK, WEAR], &[AFTER])?;
    let event = control::event(fields, ON, &[])?;
    if fields.has(FIRST) && !matches!(event, ir::Event::Every(_)) {
        let message = "`first` moves the first of regular stops, but these come at their event";
        return Err(fields.refuse(FIRST, message, "remove it, or write `on: every(…)`"));
    }
    if let ir::Event::Every(period) = event
        && fields
            .finite(REPAIR)
            .is_some_and(|repair| repair >= period.seconds())
        && fields.limit(LIMIT).is_none()
    {
        let message = format!("a stop is due every {period}, but takes at least as long");
        let help = "`on: every(…)` counts from start to start; for the time between stops, write `after` and `clock: \"time\"`";
        let warning = Diagnostic::warning(Code::Value, message).label(fields.span(REPAIR), "");
        fields.ev.report(warning.help(help));
    }
    Ok(StopCause::On(event))
}

/// Checks that `after` or `first`, if it is written, is what the clock counts.
fn check_way_to_stop(
    fields: &mut Fields,
    field: &FieldSpec,
    clock: Option<Clock>,
) -> Result<(), ErrorReported> {
    let Some(value) = fields.given(field) else {
        return Ok(());
    };
    let (subject, wanted) = match clock {
        Some(Clock::Loads) => (
            format!("with `clock: \"loads\"`, `{}`", field.name),
            Type::NUMBER,
        ),
        _ => (format!("`{}`", field.name), Type::TIME),
    };
    let span = fields.span(field);
    fields.ev.require(&subject, &wanted, &value.ty, span)?;
    if value.as_number().is_some_and(|number| number < 0.0) {
        return Err(refuse_way_to_stop(fields, field));
    }
    Ok(())
}

fn refuse_way_to_stop(fields: &mut Fields, field: &FieldSpec) -> ErrorReported {
    let (message, help) = if field == AFTER {
        (
            "`after` needs a value above 0",
            "it is what passes between a repair and the next failure",
        )
    } else {
        (
            "`first` needs a value that is not negative",
            "it is what passes before the first stop",
        )
    };
    fields.refuse(field, message, help)
}

/// Refuses what one of the elements that it stops cannot do.
fn check_targets(fields: &mut Fields, breakdown: &ir::Breakdown) -> Result<(), ErrorReported> {
    for &id in &breakdown.of {
        let entity = fields.ev.element_entity(id);
        let kind = fields.ev.kind_of(entity).ok_or(ErrorReported)?;
        let servers = fields.ev.given(entity, station::SERVERS).transpose()?;
        let name = &fields.ev.entity(entity).name;
        let (field, message, help) = if kind == Kind::Resource
            && breakdown.clock() == Some(Clock::Loads)
        {
            let message = format!("`{name}` is a resource, which finishes no loads to count");
            (
                CLOCK,
                message,
                "write `\"busy\"` or `\"time\"`, or stop the station instead",
            )
        } else if breakdown.ending == ShiftEnd::Finish
            && !Kinds::STATIONS.and(Kind::Resource).has(kind)
        {
            let message = format!(
                "`{name}` is {}, but only servers and resources can put a stop off until their work is done",
                kind.with_article()
            );
            (
                STOP_ENDING,
                message,
                "remove it, or count `\"loads\"`, which stops between two",
            )
        } else if servers.is_some_and(|servers| servers.as_number() == Some(f64::INFINITY)) {
            let message = format!("each server fails on its own, but `{name}` has unlimited ones");
            (
                OF,
                message,
                "give `servers` a number, or stop a resource that the station `needs`",
            )
        } else {
            continue;
        };
        return Err(fields.refuse(field, message, help));
    }
    Ok(())
}
