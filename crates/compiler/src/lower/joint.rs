//! Lowers joints. What a field measures depends on the joint's type.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, AllowedRange, Formula, JointKind, SpringDamper, ThingId};
use foldhash::HashMap;
use glam::DVec3;

use super::body::check_known;
use super::dynamic_things::DynamicThings;
use super::fields::Fields;
use crate::catalog::FieldSpec;
use crate::catalog::body::*;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::eval::value::Value;

/// The types of joint, by name.
const KINDS: [(&str, JointKind); 5] = [
    ("ball", JointKind::Ball),
    ("hinge", JointKind::Hinge),
    ("slider", JointKind::Slider),
    ("fixed", JointKind::Fixed),
    ("rope", JointKind::Rope),
];

pub fn lower(
    fields: &mut Fields,
    dynamic_things: &mut DynamicThings,
) -> Result<ir::Joint, ErrorReported> {
    let kind = fields.choice(TYPE, &KINDS)?;
    refuse_foreign(fields, kind)?;
    fields.require_with(&[STRENGTH], &[MOTOR])?;
    let (first, second) = between(fields)?;
    let (way, speed, force) = match kind {
        JointKind::Slider => (Dimension::LENGTH, Dimension::SPEED, Dimension::FORCE),
        _ => (
            Dimension::ANGLE,
            Dimension::ANGULAR_SPEED,
            Dimension::ENERGY,
        ),
    };
    require(fields, LIMITS, &Type::Range(Some(way)))?;
    require(fields, MOTOR, &Type::of(speed))?;
    require(fields, STRENGTH, &Type::of(force))?;
    let (linear, angular) = springs(fields, kind)?;
    let joint = ir::Joint {
        thing: fields.thing(),
        kind,
        first,
        second,
        base: fields.base()?,
        at: fields.optional(ANCHOR)?,
        axis: fields.optional(AXIS)?,
        limits: limits(fields)?,
        motor: dynamic_things.control(fields, MOTOR)?,
        strength: fields.optional(STRENGTH)?,
        linear,
        angular,
        length: fields.optional(LENGTH)?,
    };
    check_known(
        fields,
        STRENGTH,
        joint.strength.as_ref(),
        AllowedRange::NotNegative,
        force,
    )?;
    if joint
        .axis
        .as_ref()
        .and_then(|axis| axis.constant()?.point())
        == Some(DVec3::ZERO)
    {
        return Err(fields.refuse(
            AXIS,
            "`axis` has no direction",
            "write it as in `axis: (0, 1, 0)`",
        ));
    }
    if kind == JointKind::Rope && first.is_none() && joint.at.is_none() {
        let message = format!(
            "the rope `{}` needs `at`, where it is tied to the world",
            fields.name()
        );
        let error = Diagnostic::error(Code::Missing, message).label(fields.span(ANCHOR), "");
        return Err(fields
            .ev
            .report(error.help("add a field such as `at: (0, 0, 3) m`")));
    }
    Ok(joint)
}

/// Refuses the fields that this type of joint does not have.
fn refuse_foreign(fields: &mut Fields, kind: JointKind) -> Result<(), ErrorReported> {
    let foreign: &[&FieldSpec] = match kind {
        JointKind::Rope => &[LIMITS, MOTOR, STRENGTH],
        JointKind::Fixed => &[LIMITS, MOTOR, STRENGTH, LENGTH],
        _ => &[LENGTH],
    };
    let Some(&field) = foreign.iter().find(|field| fields.has(field)) else {
        return Ok(());
    };
    let name = KINDS
        .iter()
        .find(|(_, own)| *own == kind)
        .map_or("", |(name, _)| name);
    let owners = if field == LENGTH {
        "a `\"rope\"`"
    } else {
        "a `\"hinge\"`, a `\"slider\"` or a `\"ball\"`"
    };
    let error = Diagnostic::error(
        Code::Field,
        format!("a `\"{name}\"` joint has no `{}`", field.name),
    );
    Err(fields.ev.report(
        error
            .label(fields.name_span(field), "")
            .help(format!("remove it, or make this {owners}")),
    ))
}

/// The two bodies of a joint. Without a first, it joins the second to the world.
fn between(fields: &mut Fields) -> Result<(Option<ThingId>, ThingId), ErrorReported> {
    let value = fields.value(BETWEEN)?;
    let body = |value: &Value| {
        if let Some(&ir::Value::Thing(id)) = value.as_known() {
            Some(id)
        } else {
            None
        }
    };
    let bodies: Option<Vec<_>> = match value.members() {
        Some(members) => members.iter().map(|member| body(&member)).collect(),
        None => body(&value).map(|only| vec![only]),
    };
    let help = "give two bodies, as in `[frame, door]`, or one to join it to the world";
    match bodies.as_deref() {
        Some(&[only]) => Ok((None, only)),
        Some(&[first, second]) if first != second => Ok((Some(first), second)),
        Some(&[both, _]) => {
            let name = &fields.ev.entity(fields.ev.thing_entity(both)).name;
            Err(fields.refuse(
                BETWEEN,
                format!("`{}` joins `{name}` to itself", fields.name()),
                help,
            ))
        }
        _ => Err(fields.refuse(BETWEEN, "`between` needs one body or two", help)),
    }
}

/// Checks the type of a field, if it is written.
fn require(fields: &mut Fields, field: &FieldSpec, wanted: &Type) -> Result<(), ErrorReported> {
    let Some(value) = fields.given(field) else {
        return Ok(());
    };
    let span = fields.span(field);
    fields
        .ev
        .require(&format!("`{}`", field.name), wanted, &value.ty, span)
        .map(|_| ())
}

fn limits(fields: &mut Fields) -> Result<Option<[f64; 2]>, ErrorReported> {
    let Some(value) = fields.given(LIMITS) else {
        return Ok(None);
    };
    let Some(ir::Value::Range(range)) = value.as_known() else {
        return Err(ErrorReported);
    };
    if range.start > range.end {
        return Err(fields.refuse(
            LIMITS,
            "`limits` ends before it starts",
            "write the lower end first",
        ));
    }
    if range.start > 0.0 || range.end < 0.0 {
        let warning = Diagnostic::warning(
            Code::Value,
            "the joint starts outside its `limits`, and will jump into them",
        );
        fields.ev.report(
            warning
                .label(fields.span(LIMITS), "")
                .help("they count from the start, where it is at 0"),
        );
    }
    Ok(Some([range.start, range.end]))
}

/// The spring against moving and the one against turning. The units of the fields say which they
/// belong to.
fn springs(
    fields: &mut Fields,
    kind: JointKind,
) -> Result<(SpringDamper, SpringDamper), ErrorReported> {
    let mut linear = SpringDamper::default();
    let mut angular = SpringDamper::default();
    [linear.stiffness, angular.stiffness] =
        by_unit(fields, kind, STIFFNESS, -2, AllowedRange::Positive)?;
    [linear.damping, angular.damping] =
        by_unit(fields, kind, DAMPING, -1, AllowedRange::NotNegative)?;
    let is_idle = |spring: &SpringDamper| spring.stiffness.is_none() && spring.damping.is_some();
    if (is_idle(&linear) && kind != JointKind::Slider)
        || (is_idle(&angular) && kind == JointKind::Fixed)
    {
        let help =
            "give it a `stiffness` of the same sort; to slow turning, give `damping` in N*m*s/rad";
        return Err(fields.refuse(
            DAMPING,
            "this `damping` has nothing to slow, since the joint does not give",
            help,
        ));
    }
    Ok((linear, angular))
}

/// A field as the first of the two if it is of a force, or as the second if it is of a torque.
/// `time` is the power of time in its dimension.
fn by_unit(
    fields: &mut Fields,
    kind: JointKind,
    field: &FieldSpec,
    time: i8,
    allowed: AllowedRange,
) -> Result<[Option<Formula>; 2], ErrorReported> {
    let Some(formula) = fields.optional(field)? else {
        return Ok([None, None]);
    };
    let value = fields.value(field)?;
    let of_force = Dimension::mechanical(0, 1, time, 0);
    let of_torque = Dimension::mechanical(2, 1, time, -1);
    let can_turn = !matches!(kind, JointKind::Slider | JointKind::Rope);
    let is_torque = can_turn && value.ty == Type::of(of_torque);
    if !is_torque && !value.ty.fits(&Type::of(of_force)) {
        let (force, torque) = if field == STIFFNESS {
            ("N/m", "N*m/rad")
        } else {
            ("N*s/m", "N*m*s/rad")
        };
        let or_torque = if can_turn {
            format!(", or against turning in {torque}")
        } else {
            String::new()
        };
        let message = format!(
            "`{}` of this joint cannot be {}",
            field.name,
            value.ty.describe()
        );
        let error = Diagnostic::error(Code::Dimension, message).label(formula.span, "");
        return Err(fields
            .ev
            .report(error.help(format!("give it in {force}{or_torque}"))));
    }
    check_known(
        fields,
        field,
        Some(&formula),
        allowed,
        if is_torque { of_torque } else { of_force },
    )?;
    Ok(match formula.constant().and_then(ir::Value::number) {
        Some(0.0) => [None, None],
        Some(f64::INFINITY) => {
            return Err(fields.refuse(field, "`damping` needs a finite value", "use a `motor: 0`"));
        }
        _ if is_torque => [None, Some(formula)],
        _ => [Some(formula), None],
    })
}

/// Leaves out the joints of a body that `edits` has taken out, and warns of those that can move
/// nothing.
pub fn effective_joints(
    ev: &mut Evaluator,
    mut joints: Vec<ir::Joint>,
    bodies: &[ir::Body],
) -> Vec<ir::Joint> {
    let is_free: HashMap<_, _> = bodies
        .iter()
        .map(|body| (body.thing, body.is_ever_free()))
        .collect();
    let ends = |joint: &ir::Joint| joint.first.into_iter().chain([joint.second]);
    joints.retain(|joint| ends(joint).all(|body| is_free.contains_key(&body)));
    for joint in joints
        .iter()
        .filter(|joint| ends(joint).all(|body| !is_free[&body]))
    {
        let entity = ev.entity(ev.thing_entity(joint.thing));
        let message = format!(
            "`{}` holds nothing, since its bodies are all fixed or driven",
            entity.name
        );
        let warning = Diagnostic::warning(Code::Needless, message).label(entity.span, "");
        ev.report(warning.help("let one of them move freely, or give it a `release`"));
    }
    joints
}
