//! Walkers. Each leg is a chain of bones that reaches for its foot.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_geometry::{Bounds, Curve, Gait, Placement, Shape, Skeleton, Swing, Trail};
use diorama_ir::{
    self as ir, ConstraintRule, Function, Placing, Space, ThingId, ThingRole, WalkerWay,
};
use glam::{DQuat, DVec3};

use super::rig::{MAX_BONES, MIN_BONE_LENGTH, Parts};
use super::thing::POINT;
use crate::catalog::rig::{CYCLE, FOLLOWS, GROUND, HEIGHT, LEGS, LIFT, PATH, SPEED};
use crate::eval::Evaluator;
use crate::eval::diagnostics::{ErrorReported, listed};
use crate::eval::entity::EntityId;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};

/// One record of a walker's `legs`, in the body's frame.
struct Leg {
    hip: DVec3,
    /// The length of each bone.
    bones: Vec<f64>,
    swing: Swing,
}

impl Leg {
    fn length(&self) -> f64 {
        self.bones.iter().sum()
    }

    /// The direction in which its knee bends: forward if it stands under its hip, and up if it is
    /// spread.
    fn knee(&self) -> DVec3 {
        let way = self.swing.foot - self.hip;
        if way.truncate().length() < 0.5 * way.z.abs() {
            DVec3::X
        } else {
            DVec3::Z
        }
    }

    /// What is wrong with it, and what to try.
    fn error(&self) -> Option<(String, &'static str)> {
        let Swing {
            foot,
            start,
            duration,
        } = self.swing;
        let metres = |length| units::show(length, Dimension::LENGTH);
        Some(if !(1..=MAX_BONES).contains(&self.bones.len()) {
            (
                format!("needs 1 to {MAX_BONES} bones"),
                "list their lengths, as in `bones: [50, 50] cm`",
            )
        } else if self
            .bones
            .iter()
            .any(|length| !(MIN_BONE_LENGTH..=1e9).contains(length))
        {
            (
                "has a bone of no length".to_owned(),
                "give each bone a finite length above 0",
            )
        } else if !(self.hip.length() <= 1e9 && foot.length() <= 1e9) {
            (
                "is too far away".to_owned(),
                "give its `hip` and `foot` a finite place",
            )
        } else if self.hip.distance(foot) > self.length() * (1.0 + 1e-9) {
            let length = metres(self.length());
            let distance = metres(self.hip.distance(foot));
            (
                format!("is {length} long, but its foot is {distance} from its hip"),
                "lengthen its `bones`",
            )
        } else if !(0.0..=1.0).contains(&start) {
            (
                "needs a `start` from 0 to 1".to_owned(),
                "it is a share of the cycle",
            )
        } else if duration > 0.0 && duration < 1.0 {
            return None;
        } else {
            (
                "needs a `duration` between 0 and 1".to_owned(),
                "it is the share of the cycle in which the foot swings",
            )
        })
    }
}

impl Evaluator<'_> {
    /// Reads and checks a walker's `legs`.
    fn legs(&mut self, id: EntityId) -> Result<Vec<Leg>, ErrorReported> {
        let value = self.given(id, LEGS).ok_or(ErrorReported)??;
        let span = self.field_span(id, LEGS);
        let example = format!("write it as in `legs: {}`", LEGS.example);
        let members = value.members().filter(|members| members.len() > 0);
        let (Some(members), (Type::Record(given), 1)) = (members, value.ty.innermost()) else {
            return Err(self.refuse_field(
                id,
                LEGS,
                "`legs` needs a list of at least one record".into(),
                &example,
            ));
        };
        let lengths = Type::list(Type::of(Dimension::LENGTH));
        let wanted = [
            ("hip", POINT),
            ("foot", POINT),
            ("bones", lengths),
            ("start", Type::NUMBER),
            ("duration", Type::NUMBER),
        ];
        let names = || wanted.iter().map(|(name, _)| *name);
        if let Some((other, _)) = given
            .iter()
            .find(|(name, _)| !names().any(|known| known == &**name))
        {
            let help = format!("a leg has {}", listed(names(), "and"));
            return Err(self.refuse_field(id, LEGS, format!("a leg has no `{other}`"), &help));
        }
        for (name, ty) in &wanted {
            let Some((_, found)) = given.iter().find(|(own, _)| &**own == *name) else {
                return Err(self.refuse_field(
                    id,
                    LEGS,
                    format!("each leg needs its `{name}`"),
                    &example,
                ));
            };
            self.require(&format!("the `{name}` of a leg"), ty, found, span)?;
        }
        self.spend(10 * members.len(), span)?;
        let read = |leg: Value| {
            let point = |name| leg.field(name)?.as_known()?.point();
            let number = |name| leg.field(name)?.as_number();
            let bones = leg
                .field("bones")?
                .members()?
                .iter()
                .map(|bone| bone.as_number())
                .collect::<Option<_>>()?;
            let swing = Swing {
                foot: point("foot")?,
                start: number("start")?,
                duration: number("duration")?,
            };
            Some(Leg {
                hip: point("hip")?,
                bones,
                swing,
            })
        };
        let Some(legs) = members.iter().map(read).collect::<Option<Vec<Leg>>>() else {
            return Err(self.report_missing("each part of a leg", span));
        };
        match legs
            .iter()
            .enumerate()
            .find_map(|(index, leg)| Some((index, leg.error()?)))
        {
            Some((index, (error, help))) => {
                Err(self.refuse_field(id, LEGS, format!("leg {index} {error}"), help))
            }
            None => Ok(legs),
        }
    }

    /// The skeleton of each leg. At rest, it points straight at its foot.
    pub(super) fn leg_skeletons(&mut self, id: EntityId) -> Result<Vec<Skeleton>, ErrorReported> {
        let skeleton = |leg: &Leg| {
            let way = (leg.swing.foot - leg.hip).normalize_or(DVec3::NEG_Z);
            let joint = |count: usize| leg.hip + way * leg.bones[..count].iter().sum::<f64>();
            Skeleton::new(&(0..=leg.bones.len()).map(joint).collect::<Vec<_>>(), None)
        };
        Ok(self.legs(id)?.iter().map(skeleton).collect())
    }

    /// How a walker is placed, and what that reads. `base` is the placement of its template.
    pub(super) fn walker_placing(
        &mut self,
        id: EntityId,
        base: Placement,
    ) -> Result<(Placing, Reads), ErrorReported> {
        let legs = self.legs(id)?;
        let [height, cycle, lift] =
            [HEIGHT, CYCLE, LIFT].map(|field| self.given(id, field)?.ok()?.as_number());
        let height = height
            .unwrap_or(-legs.iter().map(|leg| leg.swing.foot.z).sum::<f64>() / legs.len() as f64);
        let cycle =
            cycle.unwrap_or(legs.iter().map(Leg::length).fold(f64::INFINITY, f64::min) / 2.0);
        let swings = legs.iter().map(|leg| leg.swing).collect();
        let gait = Gait {
            height,
            cycle,
            lift: lift.unwrap_or(cycle / 5.0),
            legs: swings,
        };
        self.warn_of_short_legs(id, &legs, &gait);
        let ground = self.given(id, GROUND).transpose()?;
        let span = self.field_span(id, GROUND);
        let ground = ground
            .map(|ground| self.surfaces(&ground, "`ground`", span))
            .transpose()?;
        let ground = ground
            .map(|ground| self.formula(&ground, span))
            .transpose()?;
        let way = self.way(id, base)?;
        let walker = ir::Walker { gait, way, ground };
        Ok((Placing::Walker(walker.into()), Reads::CLOCK))
    }

    /// Warns of a leg that cannot reach its foot at the end of a stride.
    fn warn_of_short_legs(&mut self, id: EntityId, legs: &[Leg], gait: &Gait) {
        let is_short = |leg: &Leg| {
            let way = leg.swing.foot.with_z(-gait.height) - leg.hip;
            way.with_x(way.x.abs() + gait.cycle * (1.0 - leg.swing.duration) / 2.0)
                .length()
                > leg.length() * 1.001
        };
        if let Some(index) = legs.iter().position(is_short) {
            let warning = Diagnostic::warning(
                Code::Value,
                format!("leg {index} is too short to keep up with its foot"),
            );
            let help = "lengthen its `bones`, or lower `height` or `cycle`";
            self.report(warning.label(self.field_span(id, LEGS), "").help(help));
        }
    }

    /// Where a walker goes: along its `path`, or behind what it `follows`.
    fn way(&mut self, id: EntityId, base: Placement) -> Result<WalkerWay, ErrorReported> {
        let [path, speed, leader] =
            [PATH, SPEED, FOLLOWS].map(|field| self.given(id, field).transpose());
        let (field, message, help) = match (path?, speed?, leader?) {
            (Some(path), Some(speed), None) => {
                let curve = path
                    .as_known()
                    .and_then(ir::Value::curve)
                    .ok_or(ErrorReported)?;
                let points = curve
                    .points()
                    .iter()
                    .map(|point| base.point(*point))
                    .collect();
                if let Some(trail) = Curve::polyline(points, curve.is_closed())
                    .ok()
                    .and_then(Trail::new)
                {
                    return Ok(WalkerWay::Along {
                        trail,
                        speed: speed.as_number().ok_or(ErrorReported)?,
                    });
                }
                (
                    PATH,
                    "this path leads nowhere",
                    "give it points that lie apart, as seen from above",
                )
            }
            (None, None, Some(leader)) => {
                let span = self.field_span(id, FOLLOWS);
                let leader = self.placed(&leader, span)?;
                return self.formula(&leader, span).map(WalkerWay::Behind);
            }
            (Some(_), _, Some(_)) => (
                FOLLOWS,
                "`path` and `follows` rule each other out",
                "remove one of them",
            ),
            (None, Some(_), Some(_)) => (
                SPEED,
                "a walker that `follows` goes as fast as its leader",
                "remove `speed`",
            ),
            (Some(_), None, None) => (
                PATH,
                "`path` needs a `speed`",
                "add one, as in `speed: 1 m/s`",
            ),
            (None, _, None) => (
                PATH,
                "a walker needs `path` or `follows`",
                "add one, as in `path: [(0, 0), (10, 0)] m`",
            ),
        };
        Err(self.refuse_field(id, field, message.into(), help))
    }

    /// Builds a walker's feet, the bones that reach for them, and its trunk.
    pub(super) fn build_legs(
        &mut self,
        entity: EntityId,
        parts: &Parts,
    ) -> Result<(), ErrorReported> {
        let owner = ThingId(self.entity(entity).number);
        let span = self.field_span(entity, LEGS);
        let legs = self.legs(entity)?;
        let body = self.placed_thing(owner)?;
        for (((leg, &foot), bones), index) in
            legs.iter().zip(&parts.feet).zip(&parts.chains).zip(0..)
        {
            let rest = Placement::new(leg.swing.foot, DQuat::IDENTITY, DVec3::ONE);
            self.add_built_part(
                foot,
                Placing::Part { place: index, rest },
                ThingRole::Group,
                Reads::NOTHING,
            )?;
            let foot = self.placed_thing(foot)?;
            let pole = Value::known(POINT, (leg.hip + leg.knee()).into());
            let target = self.apply(Function::Space(Space::Position), &[&foot], POINT, span)?;
            let pole = self.apply(
                Function::Space(Space::ToWorld),
                &[&body, &pole],
                POINT,
                span,
            )?;
            let rule = self.apply(
                Function::Rule(ConstraintRule::Reach),
                &[&target, &pole],
                Type::Reach,
                span,
            )?;
            let rule = self.formula(&rule, span)?;
            let influence = self.formula(&Value::number(1.0), span)?;
            let reach = ir::Constraint {
                name: self.entity(entity).name.clone(),
                rule,
                influence,
            };
            self.build_bones(owner, bones, vec![reach], Reads::NOTHING, false)?;
        }
        if let Some(trunk) = parts.trunk {
            let hips = Bounds::of(legs.iter().map(|leg| leg.hip));
            let shape = Shape::Ellipsoid {
                radii: hips.size() * 0.6 + 2.5 * parts.chains[0].radius,
            }
            .into();
            let middle = Placement::new(hips.min.midpoint(hips.max), DQuat::IDENTITY, DVec3::ONE);
            let role = ThingRole::Solid {
                shape,
                color: self.color_within(owner),
            };
            self.add_built_part(trunk, Placing::Still(middle), role, Reads::NOTHING)?;
        }
        Ok(())
    }
}
