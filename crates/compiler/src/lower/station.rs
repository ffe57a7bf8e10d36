//! Lowers buffers, stations, combiners and separators.

use diorama_ir::{self as ir, Batch, BatchSizes, Expr, Order, Resume, Role, Servers, Time};

use super::fields::{Fields, MAX_COUNT};
use super::{rank, roster};
use crate::catalog::element::{ORDER, PICK, SHIFT};
use crate::catalog::station::*;
use crate::catalog::{Kind, Timing, buffer};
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
        order: rank::order(fields)?,
        dwell,
        patience,
        initial,
        load,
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
    let preempts = fields.flag(PREEMPTS)?;
    if !fields.has(QUEUE) && !preempts {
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
        preempts,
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
    check_batch(fields, &station)?;
    check_preemption(fields, &station)?;
    check_unlimited(fields, &station)?;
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

fn check_batch(fields: &mut Fields, station: &ir::Station) -> Result<(), ErrorReported> {
    let sizes = match &station.batch {
        Batch::Range(sizes) => sizes,
        Batch::Fixed(count @ 2..) if station.fits.is_some() => {
            let message = "with `fits`, loads must wait in the queue, but a `batch` of one size gathers them on a server";
            let help = format!("write `batch: {count}..={count}`, and give it a `queue`");
            return Err(fields.refuse(FITS, message, help));
        }
        Batch::Fixed(_) => return Ok(()),
    };
    let known = sizes.constant().and_then(BatchSizes::of);
    let least = known.map_or(1, |sizes| sizes.least);
    fields.at_most(BATCH, least.into(), MAX_COUNT.into())?;
    if let Some(queue) = station.queue.filter(|queue| *queue < least) {
        let message = format!(
            "the loads of this `batch` wait in the queue until there are at least {least}, but that holds {queue}"
        );
        let field = if fields.has(QUEUE) { QUEUE } else { BATCH };
        return Err(fields.refuse(
            field,
            message,
            "give it a larger `queue`, such as `queue: unlimited`",
        ));
    }
    Ok(())
}

fn check_preemption(fields: &mut Fields, station: &ir::Station) -> Result<(), ErrorReported> {
    let has_needs = station.needs.is_some() || station.setup_needs.is_some();
    if !has_needs && !fields.has(PREEMPTS) {
        fields.warn_if_written(
            RESUME,
            "nothing can pre-empt its work",
            "add `preempts: true` and an `order`, or remove it",
        );
    }
    if !station.preempts {
        return Ok(());
    }
    let (message, help) = match &station.order {
        Order::Pick(_) => (
            "`preempts` compares lasting ranks, and a `pick` gives none",
            "write `order` in its place, which is evaluated as a load enters",
        ),
        Order::Fifo if !has_needs => (
            "`preempts` needs an `order` or `needs`, to tell which work is more urgent",
            "add a field such as `order: load.urgency`",
        ),
        Order::Lifo | Order::OnEntry(_) if station.gathers() => (
            "a load cannot pre-empt a server that works on several, which have no one rank",
            "remove `preempts`, or the `order` if it is to pre-empt resources alone",
        ),
        Order::OnEntry(_) if station.queue.is_some() => {
            let order = fields.value(ORDER)?;
            let span = fields.span(ORDER);
            let subject =
                "with `preempts` and a limited `queue`, `order` decides who gets in, so it";
            return fields
                .ev
                .require_timing(&order, Timing::WatchedLoad, subject, span);
        }
        Order::Fifo | Order::Lifo | Order::OnEntry(_) => return Ok(()),
    };
    Err(fields.refuse(PREEMPTS, message, help))
}

/// Refuses what would tell unlimited servers apart, or needs all of them busy.
fn check_unlimited(fields: &mut Fields, station: &ir::Station) -> Result<(), ErrorReported> {
    if !matches!(station.servers, Servers::Unlimited) {
        return Ok(());
    }
    let reads_server = |node: &Expr| matches!(node, Expr::Server | Expr::Previous);
    let conflicts = [
        (
            SETUP,
            station.setup.is_some(),
            "add the time of the setup to `time`",
        ),
        (
            FITS,
            station.fits.is_some(),
            "give the route into it a `when`",
        ),
        (
            PICK,
            matches!(&station.order, Order::Pick(pick) if pick.any(&reads_server)),
            "read neither `server` nor `previous`",
        ),
        (
            PREEMPTS,
            station.preempts_servers(),
            "remove the `order`, to pre-empt resources alone",
        ),
    ];
    let Some((field, _, help)) = conflicts.into_iter().find(|(_, conflicts, _)| *conflicts) else {
        return Ok(());
    };
    let message = format!(
        "with `servers: unlimited` every load has a fresh server, so this `{}` cannot work",
        field.name
    );
    Err(fields.refuse(
        field,
        message,
        format!("give `servers` a number, or {help}"),
    ))
}
