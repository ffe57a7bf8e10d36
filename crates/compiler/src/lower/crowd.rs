//! Lowers crowds.

use std::f64::consts::TAU;
use std::sync::Arc;

use diorama_base::source::Span;
use diorama_ir::{self as ir, Distribution, Expr, Formula, Function, ListFunction, Reading, Value};
use glam::DVec3;

use super::fields::Fields;
use crate::catalog::crowd::*;
use crate::catalog::{FieldSpec, Kind};
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::types::Type;
use crate::eval::{Evaluator, color};

/// Lowers all crowds. [`with_members`] adds their named members later.
pub fn lower_all(ev: &mut Evaluator) -> Result<Vec<ir::Crowd>, ErrorReported> {
    let crowds = ev.things_of_kind(Kind::Crowd);
    ev.try_each(crowds, |ev, id| {
        let attributes = attributes(ev, id);
        lower(&mut Fields::of(ev, id)?, attributes?)
    })
}

/// The attributes of a crowd's members, sorted topologically, so that each comes after those that
/// it reads.
fn attributes(
    ev: &mut Evaluator,
    crowd: EntityId,
) -> Result<Vec<ir::MemberAttribute>, ErrorReported> {
    let declared = ev.crowd_attributes(crowd)?;
    let mut waiting = ev.try_each(declared.iter(), |ev, (name, attribute)| {
        let first = ev.first_member_value(name, attribute)?;
        Ok(ir::MemberAttribute {
            name: name.clone(),
            place: attribute.id.0,
            first: ev.formula(&first, attribute.span)?,
        })
    })?;
    // A circle has been refused, so each round places some.
    let mut ordered = Vec::new();
    let mut is_placed = vec![false; waiting.len()];
    while !waiting.is_empty() {
        let is_missing = |node: &Expr| match *node {
            Expr::Own(Reading::Attribute(slot)) => !is_placed[slot as usize],
            _ => false,
        };
        let ready: Vec<_> = waiting
            .extract_if(.., |attribute| !attribute.first.node.any(&is_missing))
            .collect();
        if ready.is_empty() {
            return Err(ErrorReported);
        }
        for attribute in ready.iter() {
            is_placed[attribute.place as usize] = true;
        }
        ordered.extend(ready);
    }
    Ok(ordered)
}

/// Adds the members that the model names to their crowds. It comes once nothing more can name one.
pub fn with_members(ev: &Evaluator, mut crowds: Vec<ir::Crowd>) -> Vec<ir::Crowd> {
    for (&(crowd, index), &member) in &ev.crowds.members {
        if let Ok(found) = crowds.binary_search_by_key(&crowd, |each| each.thing) {
            crowds[found].named.push((member, index));
        }
    }
    crowds
}

fn lower(
    fields: &mut Fields,
    attributes: Vec<ir::MemberAttribute>,
) -> Result<ir::Crowd, ErrorReported> {
    let thing = fields.thing();
    let is_flying = fields.flag(FLYING)?;
    if is_flying && fields.has(GROUND) {
        let help = "remove one of them; flyers keep off the ground with `avoid`, or near it with `follow_surface`";
        return Err(fields.refuse(GROUND, "`ground` and `flying` rule each other out", help));
    }
    let at_rest = fields.constant(VELOCITY, DVec3::ZERO);
    let velocity = fields.optional(VELOCITY)?.unwrap_or(at_rest);
    let ground = fields.given(GROUND).map(|ground| {
        let span = fields.span(GROUND);
        let solids = fields.ev.solids(&ground, "`ground`", span)?;
        fields.ev.formula(&solids, span)
    });
    let mut weighted_desires = Vec::new();
    if let Some(desires) = fields.optional(DESIRES)? {
        split_desires(&desires.node, desires.span, &mut weighted_desires);
    }
    Ok(ir::Crowd {
        thing,
        count: fields.ev.crowd_size(thing)? as u32,
        base: fields.base()?,
        at: starting_points(fields)?,
        velocity,
        traits: traits(fields)?,
        is_flying,
        is_banking: fields.flag(BANKING)?,
        ground: ground.transpose()?,
        shape: fields.optional(SHAPE)?,
        color: colors(fields)?,
        attributes,
        weighted_desires,
        named: Vec::new(),
    })
}

/// The limits by which a force steers, if its `value` is desires.
pub fn steering(
    fields: &mut Fields,
    value: &FieldSpec,
) -> Result<Option<ir::SteeringLimits>, ErrorReported> {
    if *fields.value(value)?.ty.innermost().0 != Type::Desire {
        for field in STEERING.iter() {
            fields.warn_if_written(field, "`value` is no desire", "remove it");
        }
        return Ok(None);
    }
    Ok(Some(ir::SteeringLimits {
        speed: fields.number(WANTED_SPEED)?,
        acceleration: fields.number(MAX_ACCELERATION)?,
        response: fields.number(ANSWER_TIME)?,
        sight: fields.number(RANGE)?,
    }))
}

/// The formula for `at`, which must not read `self`.
fn starting_points(fields: &mut Fields) -> Result<Formula, ErrorReported> {
    let at = fields.formula(AT)?;
    if at.node.any(&|node| matches!(node, Expr::Own(_))) {
        let help = "make the points in a list, as in `[(i * 1 m, 0) for i in 0..50]`";
        return Err(fields.refuse(AT, "`at` makes the members, so it cannot read `self`", help));
    }
    Ok(at)
}

/// The limits and senses of the members.
fn traits(fields: &mut Fields) -> Result<ir::Traits, ErrorReported> {
    let mut known = |field: &FieldSpec| fields.number(field).ok();
    let speed = known(SPEED);
    let min_speed = known(MIN_SPEED);
    let fov = known(FOV);
    if min_speed
        .zip(speed)
        .is_some_and(|(least, most)| least > most)
    {
        return Err(fields.refuse(
            MIN_SPEED,
            "`min_speed` is more than `speed`",
            "lower it, or raise `speed`",
        ));
    }
    if fov.is_some_and(|fov| fov > TAU * (1.0 + 1e-12)) {
        return Err(fields.refuse(
            FOV,
            "`fov` is at most 360 deg",
            "leave it out for members that see all round",
        ));
    }
    Ok(ir::Traits {
        speed: fields.formula(SPEED)?,
        min_speed: fields.formula(MIN_SPEED)?,
        acceleration: fields.formula(ACCELERATION)?,
        response: fields.formula(RESPONSE)?,
        radius: fields.formula(RADIUS)?,
        sight: fields.formula(SIGHT)?,
        fov: fields.formula(FOV)?,
    })
}

/// Splits a formula into weighted desires. It takes lists apart as far as they are known, so that
/// what is the same for all members is evaluated once.
fn split_desires(node: &Arc<Expr>, span: Span, weighted_desires: &mut Vec<ir::WeightedDesire>) {
    let one = Formula {
        node: Expr::Constant(Value::Number(1.0)).into(),
        span,
    };
    match &**node {
        Expr::Constant(_) => {}
        Expr::List(parts)
        | Expr::Call {
            function: Function::List(ListFunction::Concat | ListFunction::Flatten),
            arguments: parts,
            ..
        } => {
            for part in parts.iter() {
                split_desires(part, span, weighted_desires);
            }
        }
        &Expr::Call {
            function: function @ Function::Desire(_),
            ref arguments,
            span,
        } => {
            let mut arguments = arguments.clone();
            let weight = Formula {
                node: std::mem::replace(&mut arguments[0], one.node),
                span,
            };
            let desires = Formula {
                node: Expr::Call {
                    function,
                    arguments,
                    span,
                }
                .into(),
                span,
            };
            weighted_desires.push(ir::WeightedDesire { weight, desires });
        }
        _ => weighted_desires.push(ir::WeightedDesire {
            weight: one,
            desires: Formula {
                node: node.clone(),
                span,
            },
        }),
    }
}

/// The formula for `color`. An engine knows no names, so each that it can give is replaced by its
/// numbers.
fn colors(fields: &mut Fields) -> Result<Option<Formula>, ErrorReported> {
    let Some(Formula { node, span }) = fields.optional(COLOR)? else {
        return Ok(None);
    };
    match with_rgb(&node) {
        Ok(node) => Ok(Some(Formula { node, span })),
        Err(ColorError::Unknown(name)) => Err(fields.refuse(
            COLOR,
            format!("there is no colour `\"{name}\"`"),
            "write a CSS colour name such as `\"orange\"`, or `\"#rrggbb\"`",
        )),
        Err(ColorError::NotWrittenOut) => Err(fields.refuse(
            COLOR,
            "`color` needs to choose among colours that are written out",
            "use `if`, `choice` or a place in a list, as in `if self.state == \"calm\" { \"tan\" } else { \"red\" }`",
        )),
    }
}

/// Why a formula gives no colours.
enum ColorError {
    /// It can give this name, which is no colour.
    Unknown(Arc<str>),
    /// It computes its names, and does not only choose among them.
    NotWrittenOut,
}

/// A formula with the red, green and blue of each colour in place of its name.
fn with_rgb(node: &Expr) -> Result<Arc<Expr>, ColorError> {
    fn value(names: &Value) -> Result<Value, ColorError> {
        match names {
            Value::Text(name) => {
                let parts = color::parse(name).ok_or_else(|| ColorError::Unknown(name.clone()))?;
                Ok(DVec3::from(parts.map(f64::from)).into())
            }
            Value::List(names) => names
                .iter()
                .map(value)
                .collect::<Result<_, _>>()
                .map(Value::List),
            _ => Err(ColorError::NotWrittenOut),
        }
    }
    let mut node = node.clone();
    match &mut node {
        Expr::Constant(names) => *names = value(names)?,
        Expr::If {
            then, otherwise, ..
        } => {
            *then = with_rgb(then)?;
            *otherwise = with_rgb(otherwise)?;
        }
        Expr::Let { body, .. } => *body = with_rgb(body)?,
        Expr::List(parts) => {
            *parts = parts
                .iter()
                .map(|part| with_rgb(part))
                .collect::<Result<_, _>>()?
        }
        Expr::Draw {
            distribution: Distribution::Choice,
            parameters: parts,
            ..
        }
        | Expr::Call {
            function: Function::List(ListFunction::Index),
            arguments: parts,
            ..
        } => {
            parts[0] = with_rgb(&parts[0])?;
        }
        Expr::Steps(steps) => {
            let values = steps.values.iter().map(value).collect::<Result<_, _>>()?;
            Arc::make_mut(steps).values = values;
        }
        _ => return Err(ColorError::NotWrittenOut),
    }
    Ok(node.into())
}
