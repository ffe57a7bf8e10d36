//! Refuses the fields of a station that cannot work together, and warns of those that do nothing.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{self as ir, Batch, BatchSizes, Expr, Order, Servers};

use super::fields::{Fields, MAX_COUNT};
use crate::catalog::Timing;
use crate::catalog::element::{ORDER, PICK};
use crate::catalog::station::*;
use crate::eval::diagnostics::ErrorReported;

pub fn check(fields: &mut Fields, station: &ir::Station) -> Result<(), ErrorReported> {
    check_batch(fields, station)?;
    check_preemption(fields, station)?;
    check_unlimited(fields, station)?;
    warn_if_none_waits(fields, station);
    Ok(())
}

fn has_needs(station: &ir::Station) -> bool {
    station.needs.is_some() || station.setup_needs.is_some()
}

/// Warns of the fields for waiting loads, where none wait.
fn warn_if_none_waits(fields: &mut Fields, station: &ir::Station) {
    let begins_at_once = !station.gathers() && station.shift.is_none();
    let (reason, ranking_help, patience_help) =
        if begins_at_once && matches!(station.servers, Servers::Unlimited) {
            let ranking_help = if has_needs(station) {
                "to rank the loads that wait for its resources, write `priority`"
            } else {
                "give `servers` a number, or remove it"
            };
            let patience_help = "give `servers` a number, or add the resource that it `needs`";
            (
                "every load gets a server at once",
                ranking_help,
                patience_help,
            )
        } else if !fields.has(QUEUE) {
            (
                "no loads wait inside",
                "add a `queue`, or order the buffer before it",
                "add a `queue`, or give the buffer before it `patience`",
            )
        } else {
            return;
        };
    if !station.preempts_servers() {
        for field in [ORDER, PICK] {
            fields.warn_if_written(field, reason, ranking_help);
        }
    }
    if begins_at_once && station.patience.is_some() && !has_needs(station) {
        fields.warn_if_written(PATIENCE, reason, patience_help);
    }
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
    let known = known_sizes(&sizes.node);
    let least = known.iter().map(|sizes| sizes.least).max().unwrap_or(1);
    fields.at_most(BATCH, least.into(), MAX_COUNT.into())?;
    let Some(queue) = station.queue else {
        return Ok(());
    };
    let field = if fields.has(QUEUE) { QUEUE } else { BATCH };
    let help = "give it a larger `queue`, such as `queue: unlimited`";
    if queue < least {
        let message = format!(
            "the loads of this `batch` wait in the queue until there are at least {least}, but that holds {queue}"
        );
        return Err(fields.refuse(field, message, help));
    }
    let limits = known.iter().map(|sizes| sizes.most);
    if let Some(most) = limits.filter(|most| *most < u32::MAX).max()
        && queue < most
        && !has_needs(station)
    {
        let message = format!(
            "a batch begins with the loads in the queue, which holds {queue}, so none has {most}"
        );
        let warning = Diagnostic::warning(Code::Value, message).label(fields.span(field), "");
        fields.ev.report(warning.help(help));
    }
    Ok(())
}

/// The sizes that are written out in a formula for `batch`, as the whole of it or as a branch.
fn known_sizes(batch: &Expr) -> Vec<BatchSizes> {
    match batch {
        Expr::Constant(value) => BatchSizes::of(value).into_iter().collect(),
        Expr::If {
            then, otherwise, ..
        } => [known_sizes(then), known_sizes(otherwise)].concat(),
        _ => Vec::new(),
    }
}

fn check_preemption(fields: &mut Fields, station: &ir::Station) -> Result<(), ErrorReported> {
    let has_needs = has_needs(station);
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
    let first_key = station.order.keys().first();
    if !has_needs && first_key.is_some_and(|key| key.constant().is_some()) {
        fields.warn_if_written(
            PREEMPTS,
            "all loads have the same first key",
            "let it read the load, as in `order: load.urgency`",
        );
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
