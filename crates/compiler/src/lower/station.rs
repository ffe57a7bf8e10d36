//! Lowers buffers, stations, combiners and separators.

use diorama_ir::{self as ir, Order, Role, Time};

use super::fields::{Fields, MAX_COUNT};
use crate::catalog::element::{ORDER, PICK, SHIFT};
use crate::catalog::station::*;
use crate::catalog::{Kind, buffer};
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;

pub fn buffer(fields: &mut Fields) -> Result<ir::Buffer, ErrorReported> {
    fields.require_with(&[buffer::LOAD], &[buffer::INITIAL])?;
    let capacity = fields.capacity(buffer::CAPACITY)?;
    let initial = fields.count(buffer::INITIAL, 10 * MAX_COUNT)?;
    if let Some(capacity) = capacity.filter(|&capacity| capacity < initial) {
        let message = format!(
            "`{}` starts with {initial} loads, but holds only {capacity}",
            fields.name()
        );
        return Err(fields.refuse(
            buffer::INITIAL,
            message,
            "raise `capacity`, or lower `initial`",
        ));
    }
    let load = match initial {
        // The built-in type is not to join a model that never makes one.
        0 => fields.constant(buffer::LOAD, ir::Value::Missing),
        _ => fields.formula(buffer::LOAD)?,
    };
    let dwell = fields.optional(buffer::DWELL)?;
    let patience = fields.optional(buffer::PATIENCE)?;
    Ok(ir::Buffer {
        capacity,
        order: order(fields)?,
        dwell,
        patience,
        initial,
        load,
    })
}

/// The queue discipline, from `order` or `pick`.
fn order(fields: &mut Fields) -> Result<Order, ErrorReported> {
    if fields.one_of(&[ORDER, PICK])? == Some(PICK) {
        return fields.formula(PICK).map(Order::Pick);
    }
    let value = fields.value(ORDER)?;
    match value.as_text() {
        Some("lifo") => Ok(Order::Lifo),
        Some(_) => Ok(Order::Fifo),
        None if value.ty == Type::Text => {
            let help =
                "turn the text into a number, as in `if load.class == \"A\" { 0 } else { 1 }`";
            Err(fields.refuse(
                ORDER,
                "a formula for `order` needs to give a number, but this gives a text",
                help,
            ))
        }
        None => fields.formula(ORDER).map(Order::OnEntry),
    }
}

/// Lowers a station, a combiner or a separator, as `kind` says.
pub fn station(fields: &mut Fields, kind: Kind) -> Result<ir::Station, ErrorReported> {
    let partners = [
        fields.require_with(&[SETUP_KEY, INITIAL_KEY], &[SETUP, PICK]),
        fields.require_with(&[SETUP_NEEDS], &[SETUP]),
        fields.require_with(&[ATTENDED], &[NEEDS]),
        fields.require_with(&[PRIORITY], &[NEEDS, SETUP_NEEDS]),
        if kind == Kind::Combiner {
            Ok(())
        } else {
            fields.require_with(&[BATCH_KEY, MAX_WAIT], &[BATCH])
        },
    ];
    partners.into_iter().collect::<Result<(), _>>()?;
    if !fields.has(QUEUE) {
        for field in [ORDER, PICK] {
            fields.warn_if_written(
                field,
                "no loads wait inside",
                "add a `queue`, or order the buffer before it",
            );
        }
    }
    let initial_key = fields.given(INITIAL_KEY);
    if let Some(initial) = &initial_key {
        let key = fields.given(SETUP_KEY).map_or(Type::LoadType, |key| key.ty);
        let span = fields.span(INITIAL_KEY);
        let subject = if fields.has(SETUP_KEY) {
            "like `setup_key`, `initial_key`"
        } else {
            "with no `setup_key`, `initial_key`"
        };
        fields.ev.require(subject, &key, &initial.ty, span)?;
    }
    // An unlimited queue lets in a load of any `batch_key`.
    let barring_key = match kind {
        Kind::Combiner => Some(MATCH),
        _ => fields.finite(QUEUE).map(|_| BATCH_KEY),
    };
    if let Some(field) = barring_key
        && let Some(key) = fields.given(field)
    {
        let span = fields.span(field);
        fields.ev.require_watchable_key(&key, field.name, span)?;
    }
    let time = if kind == Kind::Station {
        TIME
    } else {
        HANDLING_TIME
    };
    Ok(ir::Station {
        role: if kind == Kind::Combiner {
            Role::Combiner {
                matching: fields.optional(MATCH)?,
            }
        } else if kind == Kind::Separator {
            Role::Separator {
                copies: fields.optional(COPIES)?,
            }
        } else {
            Role::Plain
        },
        time: fields.formula(time)?,
        servers: fields.count(SERVERS, MAX_COUNT)?,
        queue: fields.capacity(QUEUE)?,
        order: order(fields)?,
        shift: fields.element(SHIFT),
        setup: fields.optional(SETUP)?,
        setup_key: fields.optional(SETUP_KEY)?,
        initial_key: initial_key.and_then(|key| key.as_known().cloned()),
        batch: fields.count(BATCH, MAX_COUNT)?,
        batch_key: fields.optional(BATCH_KEY)?,
        max_wait: fields.finite(MAX_WAIT).map(Time::from_seconds),
        needs: fields.optional(NEEDS)?,
        setup_needs: fields.optional(SETUP_NEEDS)?,
        attended: fields.optional(ATTENDED)?,
        priority: fields.optional(PRIORITY)?,
        holder: fields
            .given(HOLDER)
            .map(|holder| fields.ev.grip_of(&holder, fields.span(HOLDER)))
            .transpose()?
            .map(Box::new),
    })
}
