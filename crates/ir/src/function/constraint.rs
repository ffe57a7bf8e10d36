//! The rules of constraints. As a value, a rule is a list of its number and its arguments.

use std::f64::consts::{PI, TAU};

use diorama_geometry::{
    Goal, Placement, Shape, angles_of_turn, arc_between, turn_of_angles, turn_toward,
};
use glam::{DAffine3, DMat3, DQuat, DVec3};
use serde::Serialize;

use crate::{Fault, Value, type_mismatch};

/// The rule of a constraint. The arguments are those of the language's function; one that is left
/// out and has no default is `false`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ConstraintRule {
    LookAt,
    /// Its arguments are the source, and whether it copies `at`, `turn` and `scale`.
    CopyOf,
    Limit,
    ChildOf,
    Follow,
    /// Its arguments are a list of placed shapes, and `orient`.
    OnSurface,
    Reach,
}

use ConstraintRule::{ChildOf, CopyOf, Follow, Limit, LookAt, OnSurface, Reach};

impl ConstraintRule {
    /// Every rule, in the order of its discriminant.
    const ALL: [ConstraintRule; 7] = [LookAt, CopyOf, Limit, ChildOf, Follow, OnSurface, Reach];

    /// Checks the arguments, and encodes the rule as a value.
    pub(super) fn apply(self, arguments: &[Value]) -> Result<Value, Fault> {
        let is_crossed = |min: Option<DVec3>, max: Option<DVec3>| {
            min.zip(max).is_some_and(|(a, b)| a.cmpgt(b).any())
        };
        let is_infinite = |point: &Value| point.point().is_some_and(|point| !point.is_finite());
        let objection = match (self, arguments) {
            (LookAt, [_, axis]) if axis.point().and_then(DVec3::try_normalize).is_none() => {
                "an `axis` of length 0 has no direction"
            }
            (Limit, [min, max, ..]) if is_crossed(min.point(), max.point()) => {
                "`min` lies beyond `max` along an axis; a point with two parts has z = 0"
            }
            (Limit, [.., min, max]) if is_crossed(turn_limit(min, -1.0), turn_limit(max, 1.0)) => {
                "`min_turn` lies beyond `max_turn`"
            }
            (Follow, [_, Value::Number(share), _]) if !share.is_finite() => {
                "the `share` of `follow` is not finite"
            }
            (LookAt | Reach, points) if points.iter().any(is_infinite) => {
                "this point is not finite"
            }
            _ => {
                let tag = Value::Number(f64::from(self as u8));
                return Ok(Value::List(
                    [tag].iter().chain(arguments).cloned().collect(),
                ));
            }
        };
        Err(objection.into())
    }

    /// Decodes what [`ConstraintRule::apply`] made.
    fn of(value: &Value) -> Result<(ConstraintRule, &[Value]), Fault> {
        let Value::List(parts) = value else {
            return Err("this rule lacks a value".into());
        };
        let [Value::Number(number), arguments @ ..] = &parts[..] else {
            return Err(type_mismatch());
        };
        let rule = ConstraintRule::ALL
            .get(*number as usize)
            .ok_or_else(type_mismatch)?;
        Ok((*rule, arguments))
    }
}

/// A limit on three angles. One angle limits the turn about Z alone, and the others are infinite on
/// this `side`.
fn turn_limit(limit: &Value, side: f64) -> Option<DVec3> {
    limit.point().or(limit
        .number()
        .map(|angle| DVec3::splat(side * f64::INFINITY).with_z(angle)))
}

/// What a `reach` asks for, inside a frame with this placement. `None` if the frame is flat.
pub fn goal(rule: &Value, frame: &Placement) -> Result<Option<Goal>, Fault> {
    let (Reach, [target, pole]) = ConstraintRule::of(rule)? else {
        return Err(type_mismatch());
    };
    let target = target.point().ok_or_else(type_mismatch)?;
    Ok(frame.inverse().map(|back| Goal {
        target: back.point(target),
        pole: pole.point().map(|pole| back.point(pole)),
    }))
}

/// A placement in the world after a rule has moved it, by the share `influence` of the way.
pub fn constrain(world: Placement, rule: &Value, influence: f64) -> Result<Placement, Fault> {
    let placed = |thing: &Value| {
        thing
            .as_placed()
            .map(|(placement, _)| placement)
            .ok_or_else(type_mismatch)
    };
    let own = Decomposed::of(&world);
    let mut new = own;
    match ConstraintRule::of(rule)? {
        (LookAt, [target, axis]) => {
            let target = target.point().ok_or_else(type_mismatch)?;
            let axis = axis.point().ok_or_else(type_mismatch)?;
            if let Some(way) = (target - own.at).try_normalize() {
                new.turn = turn_toward(way) * turn_toward(own.stretch * axis).conjugate();
            }
        }
        (CopyOf, [source, at, turn, scale]) => {
            let source = Decomposed::of(&placed(source)?);
            if at.is_true() {
                new.at = source.at;
            }
            if turn.is_true() {
                new.turn = source.turn;
            }
            if scale.is_true() {
                new.stretch = source.stretch;
            }
        }
        (Limit, [min, max, min_turn, max_turn]) => {
            new.at = own.at.max(min.point().unwrap_or(own.at));
            new.at = new.at.min(max.point().unwrap_or(new.at));
            let least = turn_limit(min_turn, -1.0).unwrap_or(DVec3::NEG_INFINITY);
            let most = turn_limit(max_turn, 1.0).unwrap_or(DVec3::INFINITY);
            let angles = angles_of_turn(own.turn);
            let limited = DVec3::from(
                [0, 1, 2].map(|axis| limit_angle(angles[axis], least[axis], most[axis])),
            );
            if limited != angles {
                new.turn = turn_of_angles(limited);
            }
        }
        (ChildOf, [parent]) => new = Decomposed::of(&(placed(parent)? * world)),
        (Follow, [curve, Value::Number(share), orient]) => {
            let heading = curve.curve().ok_or_else(type_mismatch)?.along(*share);
            new.at = heading.position;
            if orient.is_true() {
                new.turn = turn_toward(heading.direction);
            }
        }
        (OnSurface, [Value::List(surfaces), orient]) => {
            let up = own.turn * DVec3::Z;
            let spots = surfaces.iter().filter_map(|surface| {
                let (placement, shape) = surface.as_placed()?;
                let spot = shape?.closest(&placement, own.at)?;
                // A sheet has no outside, so a thing stays the same way up on either side of it.
                let is_sheet = matches!(**shape?, Shape::Mesh(_)) && shape?.volume() == 0.0;
                let is_underside = is_sheet && spot.normal.dot(up) < 0.0;
                let normal = if is_underside {
                    -spot.normal
                } else {
                    spot.normal
                };
                Some((spot.position, normal))
            });
            let nearest =
                spots.min_by(|a, b| a.0.distance(own.at).total_cmp(&b.0.distance(own.at)));
            let (position, normal) = nearest.ok_or("this thing has no surface")?;
            new.at = position;
            if orient.is_true() {
                new.turn = DQuat::from_scaled_axis(arc_between(up, normal, own.turn * DVec3::X))
                    * own.turn;
            }
        }
        _ => return Err(type_mismatch()),
    }
    let blended = own.blend(new, influence);
    if blended.0.is_finite() {
        Ok(blended)
    } else {
        Err("this rule gives a placement that is not finite".into())
    }
}

/// Clamps an angle. Outside two limits, it goes to the one that is nearer round the circle.
fn limit_angle(angle: f64, least: f64, most: f64) -> f64 {
    if !(least.is_finite() && most.is_finite()) {
        return angle.max(least).min(most);
    }
    let near = angle - TAU * ((angle - least.midpoint(most)) / TAU).round();
    if (least..=most).contains(&near) {
        angle
    } else {
        near.clamp(least, most)
    }
}

/// A placement split into position, rotation and the rest, with nothing lost.
#[derive(Clone, Copy)]
struct Decomposed {
    at: DVec3,
    turn: DQuat,
    /// Its scale, and the shear that an unevenly scaled parent gives it.
    stretch: DMat3,
}

impl Decomposed {
    fn of(placement: &Placement) -> Decomposed {
        // A mirror is taken to lie along Y, so that the turn has the thing's `forward` and `up`.
        let turn = placement.pose().turn
            * DQuat::from_rotation_x(if placement.mirrors() { PI } else { 0.0 });
        Decomposed {
            at: placement.position(),
            turn,
            stretch: axes(turn).transpose() * placement.0.matrix3,
        }
    }

    /// The placement a share of the way to another, with the rotation by slerp.
    fn blend(self, to: Decomposed, share: f64) -> Placement {
        if share >= 1.0 {
            return Placement(DAffine3::from_mat3_translation(
                axes(to.turn) * to.stretch,
                to.at,
            ));
        }
        let stretch = self.stretch + (to.stretch - self.stretch) * share;
        let turn = self.turn.slerp(to.turn, share).normalize();
        Placement(DAffine3::from_mat3_translation(
            axes(turn) * stretch,
            self.at.lerp(to.at, share),
        ))
    }
}

/// The matrix of a rotation.
fn axes(turn: DQuat) -> DMat3 {
    Placement::new(DVec3::ZERO, turn, DVec3::ONE).0.matrix3
}
