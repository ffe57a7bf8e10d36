//! Lowers buffers, stations, combiners and separators.

use diorama_ir::{self as ir, Batch, Resume, Role, Servers, Time};

use super::fields::{Fields, MAX_COUNT};
use super::{rank, roster, station_conflicts};
use crate::catalog::element::{PICK, SHIFT};
use crate::catalog::station::*;
use crate::catalog::{Kind, buffer};
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;

pub fn buffer(fields: &mut Fields, rack: Option<ir::Rack>) -> Result<ir::Buffer, ErrorReported> {
    fields.require_with(&[buffer::LOAD], &[buffer::INITIAL])?;
    let (capacity, help) = match &rack {
        Some(rack) => (
            Some(rack.slots.len() as u32),
            "add `slots`, or lower `initial`",
        ),
        None => (
            fields.capacity(buffer::CAPACITY)?,
            "raise `capacity`, or lower `initial`",
        ),
    };
    let initial = fields.count(buffer::INITIAL, 10 * MAX_COUNT)?;
    if let Some(capacity) = capacity.filter(|&capacity| capacity < initial) {
        let message = format!(
            "`{}` starts with {initial} loads, but holds only {capacity}",
            fields.name()
        );
        return Err(fields.refuse(buffer::INITIAL, message, help));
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
        order: rank::order(fields)?,
        dwell,
        patience,
        initial,
        load,
        rack: rack.map(Box::new),
    })
}

/// Lowers a station, a combiner or a separator, as `kind` says.
pub fn station(fields: &mut Fields, kind: Kind) -> Result<ir::Station, ErrorReported> {
    let partners = [
        fields.require_with(&[SETUP_KEY, INITIAL_KEY], &[SETUP, PICK, FITS]),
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
    let station = ir::Station {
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
        servers: servers(fields)?,
        queue: fields.capacity(QUEUE)?,
        order: rank::order(fields)?,
        fits: fields.optional(FITS)?,
        patience: fields.optional(PATIENCE)?,
        shift: fields.element(SHIFT),
        setup: fields.optional(SETUP)?,
        setup_key: fields.optional(SETUP_KEY)?,
        initial_key: initial_key.and_then(|key| key.as_known().cloned()),
        batch: batch(fields)?,
        batch_key: fields.optional(BATCH_KEY)?,
        max_wait: fields.finite(MAX_WAIT).map(Time::from_seconds),
        needs: fields.optional(NEEDS)?,
        setup_needs: fields.optional(SETUP_NEEDS)?,
        attended: fields.optional(ATTENDED)?,
        priority: rank::optional(fields, PRIORITY)?,
        preempts: fields.flag(PREEMPTS)?,
        resume: fields.choice(
            RESUME,
            &[("continue", Resume::Continue), ("restart", Resume::Restart)],
        )?,
        holder: fields
            .given(HOLDER)
            .map(|holder| fields.ev.grip_of(&holder, fields.span(HOLDER)))
            .transpose()?
            .map(Box::new),
    };
    station_conflicts::check(fields, &station)?;
    Ok(station)
}

fn servers(fields: &mut Fields) -> Result<Servers, ErrorReported> {
    let count = fields.formula(SERVERS)?;
    if count.constant() == Some(&ir::Value::Number(f64::INFINITY)) {
        return Ok(Servers::Unlimited);
    }
    match (roster::most(fields, SERVERS)?, count.constant()) {
        (0, Some(_)) => Err(fields.refuse(
            SERVERS,
            "`servers` needs 1 or more, but this is 0",
            "only a roster can fall to 0, as in `steps([0, 8] h, [0, 2])`",
        )),
        (0, None) => Err(fields.refuse(
            SERVERS,
            "this roster never has a server",
            "give it 1 or more at some time",
        )),
        (most, Some(_)) => Ok(Servers::Fixed(most)),
        (most, None) => Ok(Servers::Roster { count, most }),
    }
}

fn batch(fields: &mut Fields) -> Result<Batch, ErrorReported> {
    if fields.finite(BATCH).is_some() {
        return fields.count(BATCH, MAX_COUNT).map(Batch::Fixed);
    }
    fields.formula(BATCH).map(Batch::Range)
}
