//! Lowers what a rack has beyond a buffer.

use std::sync::Arc;

use diorama_base::units::Dimension;
use diorama_geometry::{Placement, turn_of_angles};
use diorama_ir::{self as ir, Put, Rack, Slot};
use glam::DVec3;

use super::fields::Fields;
use super::rank;
use crate::catalog::element::{AT, TURN};
use crate::catalog::rack::*;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::scene::placement::as_vector;
use crate::scene::thing::POINT;

/// The most slots of one rack.
pub const MAX_SLOTS: usize = 1_000_000;

pub fn rack(fields: &mut Fields) -> Result<Rack, ErrorReported> {
    let is_random = fields.given(PUT).is_some_and(|put| put.as_text().is_some());
    let put = if is_random {
        Put::Random
    } else {
        rank::optional(fields, PUT)?.map_or(Put::First, Put::Lowest)
    };
    Ok(Rack {
        slots: slots(fields)?,
        slot: fields.ev.slot_local(),
        key: fields.optional(KEY)?,
        fits: fields.optional(FITS)?,
        put,
    })
}

/// Whether records of this type say where they are.
fn has_position(row: &Type) -> bool {
    let fits = |name, wanted: &Type| row.field(name).map(|(_, ty)| ty.fits(wanted));
    let is_length = |name| fits(name, &Type::of(Dimension::LENGTH));
    fits("at", &POINT).unwrap_or_else(|| {
        is_length("x") == Some(true)
            && is_length("y") == Some(true)
            && is_length("z") != Some(false)
    })
}

/// The position in a record, unless a cell is blank or the point is out of all bounds.
fn position(row: &ir::Value) -> Option<DVec3> {
    let length = |name| row.field(name).map_or(Some(0.0), ir::Value::number);
    let at = match row.field("at") {
        Some(ir::Value::Vector(at)) => DVec3::from(**at),
        Some(_) => return None,
        None => DVec3::new(length("x")?, length("y")?, length("z")?),
    };
    (at.abs().max_element() <= 1e9).then_some(at)
}

fn slots(fields: &mut Fields) -> Result<Arc<[Slot]>, ErrorReported> {
    let slots = fields.value(SLOTS)?;
    let help = format!(
        "write it as in `slots: {}`, or read a `table`",
        SLOTS.example
    );
    let (rows, columns) = match (slots.as_known(), slots.ty.innermost()) {
        (Some(ir::Value::List(rows)), _) if rows.is_empty() => {
            return Err(fields.refuse(SLOTS, "a rack needs at least one slot", help));
        }
        (Some(ir::Value::List(rows)), (row @ Type::Record(columns), 1)) if has_position(row) => {
            (rows, columns)
        }
        _ => {
            let message = "`slots` needs a list of records with a point `at`, or with the lengths `x`, `y` and `z`";
            return Err(fields.refuse(SLOTS, message, help));
        }
    };
    fields.at_most(SLOTS, rows.len() as f64, MAX_SLOTS as f64)?;
    fields.ev.spend(rows.len(), fields.span(SLOTS))?;
    let [origin, turn] = [AT, TURN].map(|field| {
        let given = fields.given(field);
        given
            .and_then(|it| it.as_known().map(as_vector))
            .unwrap_or_default()
    });
    let own = Placement::new(origin, turn_of_angles(turn), DVec3::ONE);
    let base = fields.base()?;
    let others = columns.iter().map(|(name, _)| name.clone());
    let others = others.filter(|name| &**name != "at");
    let names: Arc<[Arc<str>]> = std::iter::once("at".into()).chain(others).collect();
    let mut all = Vec::with_capacity(rows.len());
    for (number, row) in rows.iter().enumerate() {
        let Some(at) = position(row).map(|at| own.point(at)) else {
            let message = match row.first_blank() {
                Some(blank) => blank.complaint("the position of a slot"),
                None => format!("the position of slot {number} is too large"),
            };
            return Err(fields.refuse(SLOTS, message, "correct it, or remove the row"));
        };
        let cell = |name: &Arc<str>| row.field(name).cloned().unwrap_or(ir::Value::Missing);
        let values = std::iter::once(at.into()).chain(names[1..].iter().map(cell));
        let record = ir::Record {
            names: names.clone(),
            values: values.collect(),
        };
        all.push(Slot {
            at: base.point(at).to_array(),
            record: ir::Value::Record(record.into()),
        });
    }
    Ok(all.into())
}
