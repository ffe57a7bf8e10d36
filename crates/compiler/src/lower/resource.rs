//! Lowers resources, shifts and breakdowns.

use diorama_base::units::{self, Dimension};
use diorama_ir::{self as ir, Clock, Expr, ShiftEnd, Time};
use indexmap::IndexSet;

use super::fields::{Fields, MAX_COUNT};
use crate::catalog::element;
use crate::catalog::resource::*;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;

/// A day, in seconds.
const DAY: f64 = 86_400.0;

pub fn resource(fields: &mut Fields) -> Result<ir::Resource, ErrorReported> {
    fields
        .require_with(&[SPEED], &[HOME])
        .and(fields.require_with(&[HOME], &[SPEED]))?;
    let count = fields.formula(COUNT)?;
    let levels = match &*count.node {
        Expr::Constant(level) => std::slice::from_ref(level),
        Expr::Steps(steps) => &steps.values[..],
        _ => &[],
    };
    fields.at_most(
        COUNT,
        levels
            .iter()
            .filter_map(ir::Value::number)
            .fold(0.0, f64::max),
        f64::from(MAX_COUNT),
    )?;
    let walk = fields
        .finite(SPEED)
        .zip(fields.element(HOME))
        .map(|(speed, home)| ir::Walk { speed, home });
    Ok(ir::Resource {
        count,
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
        ending: fields.choice(
            ENDING,
            &[("pause", ShiftEnd::Pause), ("finish", ShiftEnd::Finish)],
        )?,
    })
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
    fields.require_with(&[PRIORITY], &[BY])?;
    let clock = fields.choice(
        CLOCK,
        &[
            ("busy", Clock::Busy),
            ("time", Clock::Time),
            ("loads", Clock::Loads),
        ],
    )?;
    let after = fields.value(AFTER)?;
    let span = fields.span(AFTER);
    let limit = fields.limit(LIMIT);
    match clock {
        Clock::Loads => fields.ev.require(
            "with `clock: \"loads\"`, `after`",
            &Type::NUMBER,
            &after.ty,
            span,
        )?,
        _ => fields.ev.require("`after`", &Type::TIME, &after.ty, span)?,
    };
    if after
        .as_number()
        .is_some_and(|after| after < 0.0 || (after < 1e-9 && limit.is_none()))
    {
        return Err(fields.refuse(
            AFTER,
            "`after` needs a value above 0",
            "it is what passes between a repair and the next failure",
        ));
    }
    Ok(ir::Breakdown {
        of: fields
            .elements(OF)?
            .into_iter()
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect(),
        after: fields.formula(AFTER)?,
        repair: fields.formula(REPAIR)?,
        clock,
        by: fields.optional(BY)?,
        priority: fields.optional(PRIORITY)?,
        limit,
    })
}
