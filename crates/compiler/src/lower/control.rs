//! Lowers gates and tallies.

use diorama_ir::{self as ir, Gate, Time};

use super::fields::Fields;
use crate::catalog::FieldSpec;
use crate::catalog::control::*;
use crate::eval::diagnostics::ErrorReported;

pub fn gate(fields: &mut Fields) -> Result<Gate, ErrorReported> {
    for cyclic in [OPEN, CLOSED, OFFSET] {
        fields.one_of(&[WHEN, cyclic])?;
    }
    fields.require_with(&[CLOSED, OFFSET], &[OPEN])?;
    if fields.exactly_one(&[WHEN, OPEN])? == WHEN {
        return fields.formula(WHEN).map(Gate::When);
    }
    fields.require_with(&[OPEN], &[CLOSED])?;
    let open = fields.time(OPEN)?;
    let closed = fields.time(CLOSED)?;
    if open + closed == Time::ZERO {
        return Err(fields.refuse(
            OPEN,
            "the cycle of this gate takes no time",
            "make `open` or `closed` longer than 0",
        ));
    }
    let nanoseconds = (fields.number(OFFSET)? * 1e9).round() as i64;
    let offset = nanoseconds.rem_euclid((open + closed).0 as i64);
    Ok(Gate::Cycle {
        open,
        closed,
        offset: Time(offset as u64),
    })
}

pub fn tally(fields: &mut Fields) -> Result<ir::Tally, ErrorReported> {
    Ok(ir::Tally {
        on: event(fields, ON, &[VALUE, ONLY_WHEN, BY])?,
        value: fields.formula(VALUE)?,
        notation: fields.value(VALUE)?.notation(),
        when: fields.optional(ONLY_WHEN)?,
        by: fields.optional(BY)?,
    })
}

/// The event in a field. The `readers` are evaluated at it, so they can read a load or a server
/// only if it has one.
pub fn event(
    fields: &mut Fields,
    field: &FieldSpec,
    readers: &[&FieldSpec],
) -> Result<ir::Event, ErrorReported> {
    let value = fields.value(field)?;
    let span = fields.span(field);
    let events = fields.ev.events(&value, "`on`", span)?;
    let given: Vec<_> = readers
        .iter()
        .filter_map(|reader| Some((fields.given(reader)?, fields.span(reader))))
        .collect();
    fields.ev.try_each(given, |ev, (value, span)| {
        ev.require_at_events(&value, &events, span)
    })?;
    match &events[..] {
        [only] => Ok(only.event.clone()),
        _ => Ok(ir::Event::Any(
            events.iter().map(|each| each.event.clone()).collect(),
        )),
    }
}
