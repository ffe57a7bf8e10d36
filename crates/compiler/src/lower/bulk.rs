//! Lowers inlets and outlets.

use std::sync::Arc;

use diorama_base::units::Dimension;
use diorama_geometry::{Placement, turn_of_angles};
use diorama_ir::{self as ir, Dose, Expr, Mask, Opening, Value};
use glam::{DQuat, DVec3};

use super::body;
use super::fields::Fields;
use crate::catalog::FieldSpec;
use crate::catalog::bulk::*;
use crate::eval::color;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::value::Reads;
use crate::scene::placement::as_vector;

pub fn inlet(fields: &mut Fields) -> Result<ir::Inlet, ErrorReported> {
    fields.require_with(&[RATE, LIMIT, SCALE, MASS, DENSITY], &[SHAPE])?;
    fields.require_with(&[SHAPE], &[RATE, LIMIT])?;
    Ok(ir::Inlet {
        opening: opening(fields, DQuat::IDENTITY)?,
        turn: fields.formula(TURN)?,
        matter: body::matter(fields)?,
        pouring: fields.has(SHAPE).then(|| pouring(fields)).transpose()?,
    })
}

pub fn outlet(fields: &mut Fields) -> Result<ir::Outlet, ErrorReported> {
    fields.value(SIZE)?;
    let turn = fields
        .value(TURN)?
        .as_known()
        .map_or(DVec3::ZERO, as_vector);
    let opening = opening(fields, turn_of_angles(turn))?;
    if opening.size.cmpeq(DVec3::ZERO).bitmask().count_ones() > 1 {
        let message = "no body can enter a point or a line";
        return Err(fields.refuse(
            SIZE,
            message,
            "give at least two sides above 0, as in `(1, 1, 0.5) m`",
        ));
    }
    let mask = Mask(fields.count(TAKES, u32::MAX)?);
    let mark = fields
        .has(MARK)
        .then(|| fields.count(MARK, u32::MAX).map(Mask))
        .transpose()?;
    Ok(ir::Outlet {
        opening,
        mask,
        mark,
    })
}

/// The box of an inlet or an outlet, in the world.
fn opening(fields: &mut Fields, turn: DQuat) -> Result<Opening, ErrorReported> {
    let [at, size] = [AT, SIZE].map(|field| {
        fields
            .given(field)
            .and_then(|value| value.as_known().map(as_vector))
    });
    if size.is_some_and(|size| size.min_element() < 0.0) {
        return Err(fields.refuse(
            SIZE,
            "the sides of a box cannot be negative",
            "write them as in `(1, 1, 0.5) m`",
        ));
    }
    let outer = fields.base()?;
    let frame = outer * Placement::new(at.unwrap_or_default(), turn, DVec3::ONE);
    Ok(Opening {
        frame,
        size: size.unwrap_or_default(),
    })
}

/// What an inlet with a `shape` pours.
fn pouring(fields: &mut Fields) -> Result<ir::Pouring, ErrorReported> {
    for &field in POURING.iter().chain(INLET) {
        let Some(value) = fields.given(field) else {
            continue;
        };
        let span = fields.span(field);
        if fields.ev.stage(&value, span)?.reads.any_of(Reads::LOAD) {
            let message = format!(
                "`{}` reads a load, but the bodies that this inlet pours are none",
                field.name
            );
            return Err(fields.refuse(
                field,
                message,
                "give the loads an inlet of their own, with no `shape`",
            ));
        }
    }
    let shape = fields.formula(SHAPE)?;
    if shape
        .constant()
        .and_then(Value::shape)
        .is_some_and(|shape| shape.volume() <= 0.0)
    {
        let help = "give it a solid such as `sphere(2 cm)`, or a mesh with no holes";
        return Err(fields.refuse(
            SHAPE,
            "this shape has no volume, so it cannot move as a body",
            help,
        ));
    }
    let scale = fields.formula(SCALE)?;
    if scale
        .constant()
        .and_then(|scale| scale.point().map(DVec3::element_product).or(scale.number()))
        == Some(0.0)
    {
        let help = "give one number, or all three as in `(2, 2, 1)`";
        return Err(fields.refuse(
            SCALE,
            "a `scale` of 0 along an axis leaves nothing of a body",
            help,
        ));
    }
    let rate = if fields.has(RATE) {
        fields.formula(RATE)?
    } else {
        fields.constant(RATE, Value::Number(f64::INFINITY))
    };
    let limit = fields
        .finite(LIMIT)
        .map(|limit| (limit, dose(fields, LIMIT)));
    if limit.is_some_and(|(limit, dose)| dose == Dose::Bodies && ir::snapped(limit).fract() != 0.0)
    {
        let help = "round it, or give it a unit of mass, as in `10 kg`";
        return Err(fields.refuse(LIMIT, "`limit` needs a whole number of bodies", help));
    }
    let color = fields.optional(COLOR)?;
    let mut palette = Vec::new();
    if let Some(color) = color.as_ref() {
        gather_colors(&color.node, &mut palette);
    }
    Ok(ir::Pouring {
        rate: (rate, dose(fields, RATE)),
        limit,
        shape,
        scale,
        color,
        palette,
    })
}

/// Whether a field counts bodies or mass, as its unit says.
fn dose(fields: &mut Fields, field: &FieldSpec) -> Dose {
    match fields.given(field).and_then(|value| value.ty.dimension()) {
        Some(Dimension::MASS | Dimension::MASS_FLOW) => Dose::Mass,
        _ => Dose::Bodies,
    }
}

/// Appends the colours that stand in a formula. An engine knows no names of colours.
fn gather_colors(node: &Expr, palette: &mut Vec<(Arc<str>, [u8; 3])>) {
    let mut values: Vec<&Value> = match node {
        Expr::Constant(value) => vec![value],
        Expr::Steps(steps) => steps.values.iter().collect(),
        Expr::Lookup { index, .. } => index.rows.values().collect(),
        _ => Vec::new(),
    };
    while let Some(value) = values.pop() {
        match value {
            Value::Text(name) => {
                palette.extend(color::parse(name).map(|color| (name.clone(), color)))
            }
            Value::List(members) => values.extend(members.iter()),
            Value::Record(record) => values.extend(&record.values),
            _ => {}
        }
    }
    for part in node.parts() {
        gather_colors(part, palette);
    }
}
