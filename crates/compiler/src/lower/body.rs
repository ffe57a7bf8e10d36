//! Lowers bodies, and what `world` says of them.

use diorama_base::units::Dimension;
use diorama_geometry::Shape;
use diorama_ir::{self as ir, AllowedRange, Changes, Formula, Mask, MatterFields};
use glam::DVec3;

use super::dynamic_things::DynamicThings;
use super::fields::Fields;
use super::joint;
use crate::catalog::body::*;
use crate::catalog::{FieldSpec, Kind};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::limits::Backlog;
use crate::eval::numbering::IdClass;

/// The most `iterations` that `world` may ask for.
const MAX_ITERATIONS: u32 = 1000;

/// Lowers all bodies and joints.
pub fn physics(ev: &mut Evaluator) -> Result<ir::Physics, ErrorReported> {
    let world_settings = world_settings(ev);
    let bodies = ev.things_of_kind(Kind::Body);
    let joints = ev.things_of_kind(Kind::Joint);
    let mut backlog = Backlog::new(
        ev,
        bodies.iter().chain(&joints).map(|&id| ev.entity(id).span),
    );
    let mut dynamic_things = DynamicThings::default();
    let bodies = ev.try_each(bodies, |ev, id| {
        let body = Fields::of(ev, id).and_then(|mut fields| body(&mut fields, &mut dynamic_things));
        backlog.done(ev, ev.entity(id).span);
        body
    });
    let joints = ev.try_each(joints, |ev, id| {
        let joint = Fields::of(ev, id)
            .and_then(|mut fields| joint::lower(&mut fields, &mut dynamic_things));
        backlog.done(ev, ev.entity(id).span);
        joint
    });
    let bodies: Vec<_> = bodies?.into_iter().flatten().collect();
    let joints = joints?;
    let joints = joint::effective_joints(ev, joints, &bodies);
    let has_inlets = ev
        .numbering
        .all(IdClass::Element)
        .iter()
        .any(|&id| ev.kind_of(id) == Some(Kind::Inlet));
    Ok(ir::Physics {
        is_needed: has_inlets || !bodies.is_empty(),
        bodies,
        joints,
        ..world_settings?
    })
}

/// The physics with the settings of `world`, and no bodies yet.
fn world_settings(ev: &mut Evaluator) -> Result<ir::Physics, ErrorReported> {
    let usual = ir::Physics {
        gravity: DVec3::Z * -ir::EARTH_GRAVITY,
        friction: true,
        bounce: true,
        stabilization: true,
        give: 0.0,
        iterations: ev
            .default_of(ITERATIONS)
            .and_then(|count| count.as_number())
            .ok_or(ErrorReported)? as u32,
        lone_mask: Mask(0b0010),
        bodies: Vec::new(),
        joints: Vec::new(),
        is_needed: false,
    };
    let Some(world) = ev.stages.world else {
        return Ok(usual);
    };
    let mut fields = Fields::of(ev, world)?;
    let softness = fields.number(SOFTNESS)?;
    Ok(ir::Physics {
        gravity: fields
            .given(GRAVITY)
            .and_then(|gravity| gravity.as_known()?.point())
            .unwrap_or(usual.gravity),
        friction: fields.flag(HAS_FRICTION)?,
        bounce: fields.flag(HAS_BOUNCE)?,
        stabilization: fields.flag(STABILIZATION)?,
        give: fields.at_most(SOFTNESS, softness, 100.0)? * 0.01 / ir::EARTH_GRAVITY,
        iterations: fields.count(ITERATIONS, MAX_ITERATIONS)?,
        lone_mask: Mask(fields.count(LONE_MASK, u32::MAX)?),
        ..usual
    })
}

/// Lowers a body. It gives `None` for one that `edits` has taken out.
fn body(
    fields: &mut Fields,
    dynamic_things: &mut DynamicThings,
) -> Result<Option<ir::Body>, ErrorReported> {
    let thing = fields.thing();
    let matter = matter(fields)?;
    fields.ev.build_thing(thing)?;
    let built = fields.ev.scene.thing(thing);
    let Some(shape) = built.and_then(|thing| thing.role.shape()).cloned() else {
        return Ok(None);
    };
    if fields.formula(SCALE)?.constant().is_none()
        && dynamic_things.of_field(fields, SCALE)? != Changes::Never
    {
        return Err(fields.refuse(
            SCALE,
            "the `scale` of a body cannot change",
            "give a value or a distribution",
        ));
    }
    let body = ir::Body {
        thing,
        matter,
        base: fields.base()?.pose().turn,
        is_fixed: fields.ev.is_fixed_body(fields.id),
        drive: dynamic_things.of_start(fields, thing)?,
        release: fields.optional(RELEASE)?,
        surface_velocity: dynamic_things.control(fields, SURFACE_VELOCITY)?,
    };
    if body.is_ever_free() && shape.volume() == 0.0 {
        let what = if *shape == Shape::Plane {
            "a plane"
        } else {
            "an open surface"
        };
        let message = format!(
            "`{}` moves freely, but its shape is {what} and has no volume",
            fields.name()
        );
        return Err(fields.refuse(
            SHAPE,
            message,
            "make it `fixed: true` with no `release`, or give it a closed shape",
        ));
    }
    if body.is_fixed && body.release.is_some() {
        return Err(fields.refuse(
            RELEASE,
            "a `fixed` body cannot be released",
            "remove `fixed` or `release`",
        ));
    }
    let held = match body.drive {
        Changes::Never if body.release.is_some() => {
            Some(("it is released at rest", "drive it with `at` or `turn`"))
        }
        Changes::Never if body.is_fixed => Some((
            "the body is `fixed`",
            "for a conveyor, give `surface_velocity`",
        )),
        Changes::Never => None,
        _ => Some((
            "the body is driven",
            "to start it from another body's place, read that one's `at`",
        )),
    };
    if let Some((reason, help)) = held {
        for field in [VELOCITY, SPIN] {
            fields.warn_if_written(field, reason, help);
        }
    }
    Ok(Some(body))
}

/// Lowers the fields of [`MATTER`]. They are found by their names, so it serves inlets too.
pub fn matter(fields: &mut Fields) -> Result<MatterFields, ErrorReported> {
    fields.one_of(&[MASS, DENSITY])?;
    let matter = MatterFields {
        mass: fields.optional(MASS)?,
        density: fields.formula(DENSITY)?,
        velocity: fields.optional(VELOCITY)?,
        spin: fields.optional(SPIN)?,
        friction: fields.formula(FRICTION)?,
        static_friction: fields.optional(STATIC_FRICTION)?,
        bounce: fields.formula(BOUNCE)?,
        mask: fields.optional(MASK)?,
    };
    check_known(
        fields,
        BOUNCE,
        Some(&matter.bounce),
        AllowedRange::Share,
        Dimension::NONE,
    )?;
    check_known(
        fields,
        MASK,
        matter.mask.as_ref(),
        AllowedRange::Bits,
        Dimension::NONE,
    )?;
    let known = |formula: &Formula| formula.constant()?.number();
    if let Some(at_rest) = matter.static_friction.as_ref().and_then(known)
        && let Some(sliding) = known(&matter.friction)
        && at_rest < sliding
    {
        let message =
            format!("`static_friction` cannot be less than `friction`, which is {sliding}");
        return Err(fields.refuse(STATIC_FRICTION, message, "give a lower `friction` too"));
    }
    Ok(matter)
}

/// Checks a field's value if it is a constant. What is drawn gets the same check during the run.
pub fn check_known(
    fields: &mut Fields,
    field: &FieldSpec,
    formula: Option<&Formula>,
    allowed: AllowedRange,
    dimension: Dimension,
) -> Result<(), ErrorReported> {
    let Some((formula, value)) = formula.and_then(|formula| Some((formula, formula.constant()?)))
    else {
        return Ok(());
    };
    allowed
        .check(field.name, formula, value, dimension)
        .map(|_| ())
        .map_err(|error| fields.ev.report(*error))
}
