//! Bodies, and what `world` says of them.

use std::collections::{HashMap, HashSet};

use glam::DVec3;

use super::fields::Fields;
use super::joint;
use crate::catalog::body::*;
use crate::catalog::{Field, Kind};
use crate::diagnostic::Diagnostic;
use crate::eval::Evaluator;
use crate::eval::limits::Backlog;
use crate::eval::mistakes::Failed;
use crate::eval::numbering::Class;
use crate::eval::value::Reads;
use crate::geometry::Shape;
use crate::ir::{self, Allowed, Changes, Formula, Mask, MatterFields, Node, Placing, ThingId};
use crate::units::Dimension;

const MOST_ITERATIONS: u32 = 1000;
const MOST_STEPS: f64 = 1e8;

pub fn physics(ev: &mut Evaluator) -> Result<ir::Physics, Failed> {
    let of_kind = |ev: &Evaluator, kind| -> Vec<_> {
        ev.numbering.all(Class::Thing).iter().copied().filter(|&id| ev.kind_of(id) == Some(kind)).collect()
    };
    let (laws, bodies, joints) = (laws(ev), of_kind(ev, Kind::Body), of_kind(ev, Kind::Joint));
    let mut backlog = Backlog::new(ev, bodies.iter().chain(&joints).map(|&id| ev.entity(id).span));
    let mut movers = Movers::default();
    let bodies = ev.each(bodies, |ev, id| {
        let body = Fields::of(ev, id).and_then(|mut fields| body(&mut fields, &mut movers));
        backlog.done(ev, ev.entity(id).span);
        body
    });
    let joints = ev.each(joints, |ev, id| {
        let joint = Fields::of(ev, id).and_then(|mut fields| joint::lower(&mut fields, &mut movers));
        backlog.done(ev, ev.entity(id).span);
        joint
    });
    let (bodies, joints): (Vec<_>, _) = (bodies?.into_iter().flatten().collect(), joints?);
    let joints = joint::that_hold(ev, joints, &bodies);
    let has_inlets = ev.numbering.all(Class::Element).iter().any(|&id| ev.kind_of(id) == Some(Kind::Inlet));
    Ok(ir::Physics { is_needed: has_inlets || !bodies.is_empty(), bodies, joints, ..laws? })
}

fn laws(ev: &mut Evaluator) -> Result<ir::Physics, Failed> {
    let usual = ir::Physics {
        gravity: DVec3::Z * -ir::EARTH_GRAVITY,
        friction: true,
        bounce: true,
        stabilization: true,
        give: 0.0,
        iterations: ev.default_of(ITERATIONS).and_then(|count| count.as_number()).ok_or(Failed)? as u32,
        lone_mask: Mask(0b0010),
        bodies: Vec::new(),
        joints: Vec::new(),
        is_needed: false,
    };
    let Some(world) = ev.stages.world else { return Ok(usual) };
    let mut fields = Fields::of(ev, world)?;
    let softness = fields.number(SOFTNESS)?;
    Ok(ir::Physics {
        gravity: fields.given(GRAVITY).and_then(|gravity| gravity.as_known()?.point()).unwrap_or(usual.gravity),
        friction: fields.flag(HAS_FRICTION)?,
        bounce: fields.flag(HAS_BOUNCE)?,
        stabilization: fields.flag(STABILIZATION)?,
        give: fields.at_most(SOFTNESS, softness, 100.0)? * 0.01 / ir::EARTH_GRAVITY,
        iterations: fields.count(ITERATIONS, MOST_ITERATIONS)?,
        lone_mask: Mask(fields.count(LONE_MASK, u32::MAX)?),
        ..usual
    })
}

/// `None` for one that `edits` has taken out.
fn body(fields: &mut Fields, movers: &mut Movers) -> Result<Option<ir::Body>, Failed> {
    let thing = ThingId(fields.ev.entity(fields.id).number);
    let matter = matter(fields)?;
    fields.ev.build(thing)?;
    let Some(shape) = fields.ev.scene.thing(thing).and_then(|thing| thing.role.shape()).cloned() else {
        return Ok(None);
    };
    if fields.formula(SCALE)?.constant().is_none() && movers.of_field(fields, SCALE)? != Changes::Never {
        return Err(fields.refuse(SCALE, "the `scale` of a body cannot change", "give a value or a distribution"));
    }
    let namespace = fields.ev.entity(fields.id).frame.namespace;
    let body = ir::Body {
        thing,
        matter,
        base: fields.ev.placement(namespace)?.pose().turn,
        is_fixed: fields.ev.is_fixed_body(fields.id),
        drive: movers.of_start(fields, thing)?,
        release: fields.optional(RELEASE)?,
        surface_velocity: movers.control(fields, SURFACE_VELOCITY)?,
    };
    if body.is_ever_free() && shape.volume() == 0.0 {
        let what = if *shape == Shape::Plane { "a plane" } else { "an open surface" };
        let message = format!("`{}` moves freely, but its shape is {what} and has no volume", fields.name());
        return Err(fields.refuse(
            SHAPE,
            message,
            "make it `fixed: true` with no `release`, or give it a closed shape",
        ));
    }
    if body.is_fixed && body.release.is_some() {
        return Err(fields.refuse(RELEASE, "a `fixed` body cannot be released", "remove `fixed` or `release`"));
    }
    let held = match body.drive {
        Changes::Never if body.release.is_some() => Some(("it is released at rest", "drive it with `at` or `turn`")),
        Changes::Never if body.is_fixed => Some(("the body is `fixed`", "for a conveyor, give `surface_velocity`")),
        Changes::Never => None,
        _ => Some(("the body is driven", "to start it from another body's place, read that one's `at`")),
    };
    if let Some((reason, help)) = held {
        [VELOCITY, SPIN].into_iter().for_each(|field| fields.warn_if_written(field, reason, help));
    }
    Ok(Some(body))
}

/// The fields of [`MATTER`], which are found by their names.
pub fn matter(fields: &mut Fields) -> Result<MatterFields, Failed> {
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
    check_known(fields, BOUNCE, Some(&matter.bounce), Allowed::Share, Dimension::NONE)?;
    check_known(fields, MASK, matter.mask.as_ref(), Allowed::Bits, Dimension::NONE)?;
    let known = |formula: &Formula| formula.constant()?.number();
    if let (Some(at_rest), Some(sliding)) = (matter.static_friction.as_ref().and_then(known), known(&matter.friction))
        && at_rest < sliding
    {
        let message = format!("`static_friction` cannot be less than `friction`, which is {sliding}");
        return Err(fields.refuse(STATIC_FRICTION, message, "give a lower `friction` too"));
    }
    Ok(matter)
}

/// What is drawn gets the same check during the run.
pub fn check_known(
    fields: &mut Fields,
    field: &Field,
    formula: Option<&Formula>,
    allowed: Allowed,
    dimension: Dimension,
) -> Result<(), Failed> {
    let Some((formula, value)) = formula.and_then(|formula| Some((formula, formula.constant()?))) else {
        return Ok(());
    };
    allowed.check(field.name, formula, value, dimension).map(|_| ()).map_err(|mistake| fields.ev.report(*mistake))
}

/// Tells the things that move from those that are only drawn.
#[derive(Default)]
pub struct Movers(HashMap<ThingId, Changes>);

impl Movers {
    pub fn control(&mut self, fields: &mut Fields, field: &Field) -> Result<Option<ir::Control>, Failed> {
        let changes = self.of_field(fields, field)?;
        Ok(fields.optional(field)?.map(|formula| ir::Control { formula, changes }))
    }

    fn of_field(&mut self, fields: &mut Fields, field: &Field) -> Result<Changes, Failed> {
        let (Some(value), span) = (fields.given(field), fields.span(field)) else { return Ok(Changes::Never) };
        let staged = fields.ev.stage(&value, span)?;
        Ok(match staged.reads.any_of(Reads::CLOCK) {
            true => Changes::Always,
            false => self.of_nodes(fields.ev, vec![&staged.node]),
        })
    }

    /// Of the placement that a body has until it is free.
    fn of_start(&mut self, fields: &mut Fields, body: ThingId) -> Result<Changes, Failed> {
        let thing = fields.ev.scene.thing(body).ok_or(Failed)?;
        let placing = if let Placing::Simulated(start) = &thing.placing { start } else { &thing.placing };
        let carried = thing.parent.map_or(Changes::Never, |parent| self.of_thing(fields.ev, parent));
        Ok(carried.max(match placing {
            Placing::Still(_) => Changes::Never,
            Placing::Posed(_) => self.of_field(fields, AT)?.max(self.of_field(fields, TURN)?),
            _ => Changes::Always,
        }))
    }

    /// Of a thing that is built. All that it reads comes before it in the scene's order.
    fn of_thing(&mut self, ev: &Evaluator, wanted: ThingId) -> Changes {
        while !self.0.contains_key(&wanted)
            && let Some(&id) = ev.scene.order.get(self.0.len())
        {
            let known = |id| self.0.get(&id).copied().unwrap_or(Changes::Always);
            let changes = ev.scene.thing(id).filter(|_| !ev.scene.glides(id)).map_or(Changes::Always, |thing| {
                let own = match &thing.placing {
                    Placing::Still(_) => Changes::Never,
                    Placing::Posed(posing) => {
                        let fields = [&posing.at, &posing.turn, &posing.scale].into_iter().chain(&posing.target);
                        strokes(fields.map(|field| &*field.node).collect(), known)
                    }
                    _ => Changes::Always,
                };
                own.max(thing.parent.map_or(Changes::Never, known))
            });
            self.0.insert(id, changes);
        }
        self.0.get(&wanted).copied().unwrap_or(Changes::Always)
    }

    fn of_nodes(&mut self, ev: &Evaluator, nodes: Vec<&Node>) -> Changes {
        strokes(nodes, |thing| self.of_thing(ev, thing))
    }
}

/// Of formulas that do not read the running clock.
fn strokes(mut pending: Vec<&Node>, mut of_thing: impl FnMut(ThingId) -> Changes) -> Changes {
    let (mut changes, mut seen) = (Changes::Never, HashSet::new());
    while let Some(node) = pending.pop() {
        changes = changes.max(match node {
            Node::Steps(_) | Node::Elapsed { .. } | Node::Var(_) | Node::Live { .. } => Changes::AtStrokes,
            &Node::Placed(thing) => of_thing(thing),
            _ => Changes::Never,
        });
        pending.extend(node.parts().into_iter().filter(|part| seen.insert(std::ptr::from_ref(*part))));
    }
    changes
}

/// Refuses a run that is sure to take too many steps, since something is driven all the time.
pub fn check_steps(model: &ir::Model) -> Option<Diagnostic> {
    let (physics, run) = (&model.physics, &model.run);
    let steps = (run.warmup + run.duration?).seconds() * run.fps * f64::from(run.substeps);
    let is_endless = |body: &&ir::Body| body.drive == Changes::Always && body.release.is_none();
    let driven = physics.bodies.iter().find(is_endless).filter(|_| steps > MOST_STEPS)?;
    let thing = &model.scene.things[driven.thing.index()];
    let message = format!("driving `{}` through the run takes more than the limit of 100 million steps", thing.name);
    let help = "shorten the run, or lower `fps` or `substeps` in `run`";
    Some(Diagnostic::error("limit", message).label(thing.span, "").help(help))
}
