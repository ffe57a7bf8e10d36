//! Lowers particles, springs, bends, cloth and forces.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::Dimension;
use diorama_geometry::Placement;
use diorama_ir::{
    self as ir, Anchor, Bending, End, Expr, Function, Integrator, Placing, Reading, Space, ThingId,
};
use glam::DVec3;

use super::fields::Fields;
use crate::catalog::soft::*;
use crate::catalog::{FieldSpec, Kind};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::numbering::IdClass;
use crate::eval::types::Type;
use crate::eval::value::Value;

/// Lowers all those things, and what `world` says of the air.
pub fn lower(ev: &mut Evaluator) -> Result<ir::Soft, ErrorReported> {
    let mut soft = ir::Soft::default();
    let things = ev.numbering.all(IdClass::Thing).to_vec();
    let lowered = ev.try_each(things.into_iter().zip(0..), |ev, (id, number)| {
        let thing = ThingId(number);
        match ev.kind_of(id) {
            Some(Kind::Particle) => soft
                .particles
                .push(particle(&mut Fields::of(ev, id)?, thing)?),
            Some(Kind::Cloth) => soft.cloths.push(cloth(&mut Fields::of(ev, id)?, thing)?),
            Some(Kind::Spring) => soft.springs.push(spring(
                &mut Fields::of(ev, id)?,
                thing,
                [ENDS, STIFFNESS, DAMPING, REST],
            )?),
            Some(Kind::Bend) => {
                let fields = [CORNER, BEND_STIFFNESS, BEND_DAMPING, BEND_REST];
                soft.bends
                    .push(spring(&mut Fields::of(ev, id)?, thing, fields)?);
            }
            Some(Kind::Force) => soft.forces.push(force(&mut Fields::of(ev, id)?, thing)?),
            _ => {}
        }
        Ok(())
    });
    if let Some(world) = ev.stages.world {
        air(&mut Fields::of(ev, world)?, &mut soft)?;
    }
    lowered.map(|_| soft)
}

fn air(fields: &mut Fields, soft: &mut ir::Soft) -> Result<(), ErrorReported> {
    use Integrator::*;
    soft.wind = fields.optional(WIND)?;
    soft.viscosity = fields.number(VISCOSITY)?;
    soft.air_density = fields.number(AIR_DENSITY)?;
    soft.attraction = fields.flag(ATTRACTION)?;
    let integrators = [
        ("verlet", Verlet),
        ("euler", Euler),
        ("rk4", Rk4),
        ("implicit", Implicit),
    ];
    soft.integrator = fields.choice(INTEGRATOR, &integrators)?;
    if !fields.has(VISCOSITY) && !fields.has(AIR_DENSITY) {
        let help =
            "add `air_density: 1.2 kg/m^3` for cloth, or a `viscosity` for particles and bodies";
        fields.warn_if_written(WIND, "there is no air for it to move", help);
    }
    Ok(())
}

fn mask(fields: &mut Fields) -> Result<ir::Mask, ErrorReported> {
    fields.count(MASK, u32::MAX).map(ir::Mask)
}

fn particle(fields: &mut Fields, thing: ThingId) -> Result<ir::Particle, ErrorReported> {
    let is_fixed = fields.flag(FIXED)?;
    let mass = fields.optional(PARTICLE_MASS)?;
    if mass.is_none() && !is_fixed {
        let error = Diagnostic::error(Code::Missing, format!("`{}` needs a `mass`", fields.name()));
        let help = "add a field such as `mass: 2 kg`, or make it `fixed: true`";
        return Err(fields
            .ev
            .report(error.label(fields.span(PARTICLE_MASS), "").help(help)));
    }
    if is_fixed {
        fields.warn_if_written(
            VELOCITY,
            "the particle is fixed",
            "to move it, give `at` a formula of `now`",
        );
    }
    let still = fields.constant(VELOCITY, DVec3::ZERO);
    let velocity = fields
        .optional(VELOCITY)?
        .filter(|_| !is_fixed)
        .unwrap_or(still);
    let radius = fields.formula(RADIUS)?;
    Ok(ir::Particle {
        thing,
        mass,
        velocity,
        radius,
        is_fixed,
        mask: mask(fields)?,
        base: fields.base()?,
    })
}

fn cloth(fields: &mut Fields, thing: ThingId) -> Result<ir::Cloth, ErrorReported> {
    fields.ev.count_cloth_points(thing)?;
    let bending = match (fields.optional(BENDING)?, fields.value(BENDING)?.ty) {
        (None, _) => Bending::None,
        (Some(formula), Type::Quantity(Some(Dimension::TORSION))) => Bending::PerAngle(formula),
        (Some(formula), Type::Quantity(Some(Dimension::STIFFNESS))) => Bending::PerLength(formula),
        (_, other) => {
            let message = format!(
                "`bending` needs a quantity in N*m/rad or N/m, but this is {}",
                other.describe()
            );
            return Err(fields.refuse(
                BENDING,
                message,
                format!("write it as in `bending: {}`", BENDING.example),
            ));
        }
    };
    let pins = if fields.has(PINNED) {
        anchors(fields, PINNED)?
    } else {
        Vec::new()
    };
    let [mass, stiffness, damping] =
        [CLOTH_MASS, CLOTH_STIFFNESS, CLOTH_DAMPING].map(|field| fields.formula(field));
    Ok(ir::Cloth {
        thing,
        mass: mass?,
        stiffness: stiffness?,
        damping: damping?,
        bending,
        pins,
        mask: mask(fields)?,
    })
}

/// Lowers a spring, which has two ends, or a bend, which has three.
fn spring<const N: usize>(
    fields: &mut Fields,
    thing: ThingId,
    [between, stiffness, damping, rest]: [&FieldSpec; 4],
) -> Result<ir::Spring<N>, ErrorReported> {
    let ends: Vec<End> = anchors(fields, between)?
        .into_iter()
        .map(|anchor| end(fields.ev, anchor))
        .collect();
    let count = ends.len();
    let help = format!("write it as in `between: {}`", between.example);
    let Ok(ends) = <[End; N]>::try_from(ends) else {
        let wanted = if N == 2 {
            "a spring has two"
        } else {
            "a bend has three"
        };
        return Err(fields.refuse(
            between,
            format!("{wanted} ends, but this list has {count}"),
            help,
        ));
    };
    for (one, other) in (0..N).flat_map(|one| (0..one).map(move |other| (one, other))) {
        let twice = match (&ends[one], &ends[other]) {
            (End::Particle(one), End::Particle(other)) if one == other => one,
            (End::OnBody(one, at), End::OnBody(other, also))
                if one == other && (N == 2 || at == also) =>
            {
                one
            }
            (End::OfCloth(one, at), End::OfCloth(other, also)) if (one, at) == (other, also) => one,
            _ => continue,
        };
        let name = &fields.ev.entity(fields.ev.thing_entity(*twice)).name;
        return Err(fields.refuse(
            between,
            format!("`{}` joins `{name}` to itself", fields.name()),
            help,
        ));
    }
    let [stiffness, damping] = [stiffness, damping].map(|field| fields.formula(field));
    Ok(ir::Spring {
        thing,
        ends,
        stiffness: stiffness?,
        damping: damping?,
        rest: fields.optional(rest)?,
    })
}

/// The points in a field, each with the frame that it is given in.
fn anchors(fields: &mut Fields, field: &FieldSpec) -> Result<Vec<Anchor>, ErrorReported> {
    let base = fields.base()?;
    let span = fields.span(field);
    let Some(points) = fields.value(field)?.members() else {
        let message = format!(
            "how many points `{}` has must be known before the run",
            field.name
        );
        return Err(fields.refuse(
            field,
            message,
            format!("write it as in `{}: {}`", field.name, field.example),
        ));
    };
    points
        .iter()
        .map(|point| {
            Ok(Anchor {
                at: fields.ev.formula(&point, span)?,
                base: frame_of(&point, base),
            })
        })
        .collect()
}

/// The frame that a point is given in. That of a cloth, or of a thing that moves, is the world
/// wherever it is written.
fn frame_of(point: &Value, base: Placement) -> Placement {
    let is_in_the_world = point
        .as_staged()
        .is_some_and(|it| matches!(*it.node, Expr::Reading(_)) || on_thing(&it.node).is_some());
    if is_in_the_world {
        Placement::IDENTITY
    } else {
        base
    }
}

/// The thing and the point in its own coordinates, for `thing.position` and
/// `to_world(thing, point)`.
fn on_thing(node: &Expr) -> Option<(ThingId, DVec3)> {
    let Expr::Call {
        function: Function::Space(function),
        arguments,
        ..
    } = node
    else {
        return None;
    };
    let arguments: Vec<&Expr> = arguments.iter().map(|argument| &**argument).collect();
    match (function, &arguments[..]) {
        (Space::Position, [Expr::Placed(thing)]) => Some((*thing, DVec3::ZERO)),
        (Space::ToWorld, [Expr::Placed(thing), Expr::Constant(point)]) => {
            Some((*thing, point.point()?))
        }
        _ => None,
    }
}

/// What a pull on a point would move, if anything.
fn end(ev: &Evaluator, anchor: Anchor) -> End {
    let node = match &*anchor.at.node {
        // A thing in the list has been brought into the coordinates of the list's place.
        Expr::Call {
            function: Function::Space(Space::ToWorld),
            arguments,
            ..
        } if let [inward, point] = &arguments[..]
            && let Expr::Constant(inward) = &**inward
            && inward
                .as_placed()
                .is_some_and(|(it, _)| Some(it) == anchor.base.inverse()) =>
        {
            point
        }
        node => node,
    };
    if let Expr::Reading(reading) = node
        && let Some(&(cloth, Reading::ClothPoint(point))) =
            ev.scene.readings.get_index(reading.index())
    {
        return End::OfCloth(cloth, point);
    }
    // What stands still on a body is a part of it.
    let outward = |&(thing, at): &(ThingId, DVec3)| match ev.scene.thing(thing)? {
        ir::Thing {
            parent: Some(parent),
            placing: Placing::Still(local),
            ..
        } => Some((*parent, local.point(at))),
        _ => None,
    };
    let found = std::iter::successors(on_thing(node), outward).find_map(|(thing, at)| {
        match ev.kind_of(ev.thing_entity(thing))? {
            Kind::Body => Some(End::OnBody(thing, at)),
            Kind::Particle if at == DVec3::ZERO => Some(End::Particle(thing)),
            _ => None,
        }
    });
    found.unwrap_or(End::Anchor(anchor))
}

fn force(fields: &mut Fields, thing: ThingId) -> Result<ir::Force, ErrorReported> {
    fn gather(value: &Value, into: &mut indexmap::IndexSet<ThingId>) {
        match (value.members(), value.as_known()) {
            (Some(members), _) => {
                for member in members.iter() {
                    gather(&member, into);
                }
            }
            (None, Some(&ir::Value::Thing(thing))) => {
                into.insert(thing);
            }
            _ => {}
        }
    }
    let mut on = indexmap::IndexSet::new();
    gather(&fields.value(ON)?, &mut on);
    fields.ev.spend(on.len(), fields.span(ON))?;
    Ok(ir::Force {
        thing,
        on: on.into_iter().collect(),
        value: fields.formula(VALUE)?,
        steering: super::crowd::steering(fields, VALUE)?,
    })
}
