//! Lowers belts and their sensors.

use diorama_base::units::{self, Dimension};
use diorama_ir::{self as ir, ElementId, Length, Spacing};

use super::fields::Fields;
use crate::catalog::FieldSpec;
use crate::catalog::belt::*;
use crate::catalog::element::SHIFT;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;

pub fn belt(fields: &mut Fields) -> Result<ir::Belt, ErrorReported> {
    let measured_by = fields.exactly_one(&[LENGTH, PATH]);
    let spaced_by = fields.one_of(&[GAP, PITCH]);
    let measured_by = measured_by?;
    let spaced_by = spaced_by?;
    let metres = fields.ev.belt_length(fields.id)?;
    let length = Length::from_metres(fields.at_most(measured_by, metres, Length::LIMIT)?);
    if length == Length(0) {
        return Err(fields.refuse(
            PATH,
            "a `path` needs two or more points that differ",
            "write it as in `[(0, 0), (8, 0)] m`",
        ));
    }
    if let Some(speed) = fields.finite(SPEED) {
        fields.at_most(SPEED, speed, ir::Belt::TOP_SPEED)?;
        if speed < 1e-9 {
            return Err(fields.refuse(
                SPEED,
                "a belt needs a speed of at least 1e-9 m/s",
                "to stop it, use `running`",
            ));
        }
    }
    if fields.flag(CLOSED)? && fields.flag(ACCUMULATING)? {
        let help = "a load that cannot leave goes round again; to queue loads, join open belts in a circle";
        fields.warn_if_written(ACCUMULATING, "no load stops on a loop", help);
    }
    let cells = cells(fields, length)?;
    Ok(ir::Belt {
        path: path(fields)?,
        length,
        speed: fields.formula(SPEED)?,
        spacing: if let Some(count) = cells {
            Spacing::Pitch(Length(length.0 / i64::from(count)))
        } else if spaced_by == Some(PITCH) {
            Spacing::Pitch(fields.length(PITCH)?)
        } else {
            Spacing::Gap(fields.length(GAP)?)
        },
        accumulating: fields.flag(ACCUMULATING)?,
        inline: fields.choice(ENTRY, &[("placed", false), ("inline", true)])?,
        running: fields.optional(RUNNING)?,
        closed: fields.flag(CLOSED)?,
        cells,
        shift: fields.element(SHIFT),
        width: fields.finite(WIDTH),
    })
}

/// The number of cells on a belt of this length, if it has `cells`.
fn cells(fields: &mut Fields, length: Length) -> Result<Option<u32>, ErrorReported> {
    /// By how many metres the `pitch` may miss that of a whole number of cells.
    const ROUNDING: f64 = 1e-6;
    if !fields.flag(CELLS)? {
        return Ok(None);
    }
    if !fields.flag(CLOSED)? {
        return Err(fields.refuse(CELLS, "only a loop has `cells`", "add `closed: true`"));
    }
    if !fields.has(PITCH) {
        let help = "give the length of a cell, as in `pitch: 80 cm`, and no `gap`";
        return Err(fields.refuse(CELLS, "a belt with `cells` needs a `pitch`", help));
    }
    if fields.choice(ENTRY, &[("placed", false), ("inline", true)])? {
        let message = "a load is set down on a cell, and cannot run on inline";
        return Err(fields.refuse(ENTRY, message, "remove `entry`"));
    }
    let metres = length.metres();
    let pitch = fields.number(PITCH)?;
    let count = (metres / pitch).round().max(1.0);
    if count > f64::from(ir::Belt::MAX_CELLS) || count > length.0 as f64 {
        let message = format!(
            "a belt has at most {} cells, of at least 1 nm",
            ir::Belt::MAX_CELLS
        );
        return Err(fields.refuse(PITCH, message, "make the `pitch` longer"));
    }
    if (metres / count - pitch).abs() > ROUNDING {
        let message = format!(
            "a loop of {} m is not a whole number of cells of {} m",
            units::show_number(metres, 9),
            units::show_number(pitch, 9)
        );
        let fitting = units::show_number(metres / count, 9);
        let help = format!("change its length, or write `pitch: {fitting} m` for {count} cells");
        return Err(fields.refuse(PITCH, message, help));
    }
    Ok(Some(count as u32))
}

/// The points of a `path`, in the world.
pub fn path(fields: &mut Fields) -> Result<Option<Vec<[f64; 3]>>, ErrorReported> {
    let Some(curve) = fields.ev.belt_curve(fields.id)? else {
        return Ok(None);
    };
    let placement = fields.base()? * fields.ev.own_placement(fields.id)?;
    fields.ev.spend(curve.points().len(), fields.span(PATH))?;
    let points = curve
        .points()
        .iter()
        .chain(curve.points().first().filter(|_| curve.is_closed()));
    Ok(Some(
        points
            .map(|&point| placement.point(point).to_array())
            .collect(),
    ))
}

pub fn sensor(fields: &mut Fields) -> Result<ir::Sensor, ErrorReported> {
    let belt = fields.element(BELT).ok_or(ErrorReported)?;
    let distance = along(fields, DISTANCE, belt)?;
    Ok(ir::Sensor {
        belt,
        distance,
        delay: fields.time(DELAY)?,
        clear_delay: fields.time(CLEAR_DELAY)?,
    })
}

/// The length of a belt.
pub fn length_of(ev: &mut Evaluator, belt: ElementId) -> Result<Length, ErrorReported> {
    ev.belt_length(ev.element_entity(belt))
        .map(Length::from_metres)
}

/// A field that gives a distance along a belt, which must not lie past its end.
pub fn along(
    fields: &mut Fields,
    field: &FieldSpec,
    belt: ElementId,
) -> Result<Length, ErrorReported> {
    let distance = fields.length(field)?;
    let length = length_of(fields.ev, belt)?;
    if distance <= length {
        return Ok(distance);
    }
    let [distance, length] =
        [distance, length].map(|length| units::show(length.metres(), Dimension::LENGTH));
    let name = &fields.ev.entity(fields.ev.element_entity(belt)).name;
    let message = format!(
        "`{}` is {distance}, but `{name}` is only {length} long",
        field.name
    );
    Err(fields.refuse(field, message, "it counts from the start of the belt"))
}
