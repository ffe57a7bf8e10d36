//! Rigs, and the parts of rigs and walkers.
//!
//! Parts are numbered as soon as a model names them, and built when their places are first needed. They come after
//! their owner, so the target of a rig may read where the rig stands.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;
use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_geometry::{Hinge, Placement, Shape, Skeleton};
use diorama_ir::{self as ir, Function, Placing, Reading, Space, ThingId, ThingRole};
use diorama_syntax::tree::ItemKind;
use glam::{DQuat, DVec3};

use super::diagnostics::ErrorReported;
use super::expand::{EntityId, Role};
use super::force::{Task, ThunkId};
use super::thing::POINT;
use super::types::Type;
use super::value::{Reads, Value};
use super::{Evaluator, constraint};
use crate::catalog::rig::{AXES, JOINTS, LIMITS, RADIUS};
use crate::catalog::{FieldSpec, Kind};

pub const MAX_BONES: usize = 1000;
const MAX_HINGES: usize = 50;
/// Shorter than this, a bone has no direction to speak of.
pub const SHORTEST: f64 = 1e-6;

#[derive(Default)]
pub struct Rigs {
    by_owner: HashMap<ThingId, Rc<Parts>>,
    /// For each part, the thunk that builds it, and its parent.
    homes: HashMap<ThingId, (ThunkId, ThingId)>,
    /// Of each bone.
    lengths: HashMap<ThingId, f64>,
    /// Of the hinges of the rigs that stand still.
    angles: HashMap<ThingId, Vec<f64>>,
}

pub struct Parts {
    pub chains: Vec<Bones>,
    pub feet: Vec<ThingId>,
    /// What is drawn of a walker that has no shape.
    pub trunk: Option<ThingId>,
}

pub struct Bones {
    pub skeleton: Skeleton,
    /// The parent of all the bones.
    group: ThingId,
    bones: Vec<ThingId>,
    /// What is drawn of each bone.
    links: Vec<ThingId>,
    pub radius: f64,
}

impl Rigs {
    /// The thunk that builds a part, and its parent.
    pub fn home(&self, part: ThingId) -> Option<(ThunkId, ThingId)> {
        self.homes.get(&part).copied()
    }
}

impl Evaluator<'_> {
    /// Of a rig or a walker.
    pub(super) fn parts_of(&mut self, owner: ThingId) -> Result<Rc<Parts>, ErrorReported> {
        if let Some(parts) = self.scene.rigs.by_owner.get(&owner) {
            return Ok(parts.clone());
        }
        let entity = self.thing_entity(owner);
        let ItemKind::Element(element) = &self.entity(entity).item.kind else {
            return Err(ErrorReported);
        };
        if self.is_flawed(entity) {
            return Err(ErrorReported);
        }
        let radius = self
            .given(entity, RADIUS)
            .transpose()?
            .and_then(|radius| radius.as_number());
        let name = self.entity(entity).name.clone();
        let is_rig = self.kind_of(entity) == Some(Kind::Rig);
        let skeletons = if is_rig {
            vec![self.skeleton(entity)?]
        } else {
            self.leg_skeletons(entity)?
        };
        self.spend(
            skeletons
                .iter()
                .map(|skeleton| 200 * skeleton.lengths().len())
                .sum(),
            element.name.span,
        )?;
        let thunk = self.new_thunk(
            Task::Parts(entity, &element.name),
            &self.entity(entity).frame.clone(),
        );
        let number = |this: &mut Self, kind, name: String, parent| {
            let entity = this.unwritten(Role::Kind(kind), &name);
            let id = ThingId(this.entity(entity).number);
            this.scene.rigs.homes.insert(id, (thunk, parent));
            id
        };
        let mut parts = Parts {
            chains: Vec::new(),
            feet: Vec::new(),
            trunk: None,
        };
        for (leg, skeleton) in skeletons.into_iter().enumerate() {
            let prefix = if is_rig {
                name.clone()
            } else {
                format!("{name}.legs[{leg}]")
            };
            parts.feet.extend(
                (!is_rig).then(|| number(self, Kind::Foot, format!("{name}.feet[{leg}]"), owner)),
            );
            let group = number(self, Kind::Object, format!("{prefix}.bones"), owner);
            let lengths = skeleton.lengths();
            let mut bones = Vec::new();
            let mut links = Vec::new();
            let radius =
                radius.unwrap_or(lengths.iter().sum::<f64>() / lengths.len().max(2) as f64 / 16.0);
            for (place, &length) in lengths.iter().enumerate() {
                let bone = number(self, Kind::Bone, format!("{prefix}.bones[{place}]"), group);
                self.scene.rigs.lengths.insert(bone, length);
                bones.push(bone);
                let link = format!("{prefix}.bones[{place}].link");
                links.extend((radius > 0.0).then(|| number(self, Kind::Object, link, bone)));
            }
            parts.chains.push(Bones {
                skeleton,
                group,
                bones,
                links,
                radius,
            });
        }
        if !is_rig
            && radius != Some(0.0)
            && self.written(entity, crate::catalog::scene::SHAPE).is_none()
        {
            parts.trunk = Some(number(self, Kind::Object, format!("{name}.trunk"), owner));
        }
        Ok(self
            .scene
            .rigs
            .by_owner
            .entry(owner)
            .or_insert(parts.into())
            .clone())
    }

    pub(super) fn refuse_field(
        &mut self,
        id: EntityId,
        field: &FieldSpec,
        message: String,
        help: &str,
    ) -> ErrorReported {
        self.report(
            Diagnostic::error(Code::Value, message)
                .label(self.field_span(id, field), "")
                .help(help),
        )
    }

    /// The members of a field that takes a list of this type.
    fn listed(
        &mut self,
        id: EntityId,
        field: &FieldSpec,
        member: Type,
    ) -> Result<Option<Arc<[ir::Value]>>, ErrorReported> {
        let (Some(value), span) = (
            self.given(id, field).transpose()?,
            self.field_span(id, field),
        ) else {
            return Ok(None);
        };
        let value = self.point_of(&value, span)?;
        let subject = format!("`{}`", field.name);
        self.require(&subject, &Type::list(member), &value.ty, span)?;
        let ir::Value::List(members) = self.require_known(&value, &subject, span)? else {
            return Err(ErrorReported);
        };
        Ok(Some(members))
    }

    fn skeleton(&mut self, id: EntityId) -> Result<Skeleton, ErrorReported> {
        let joints = self.listed(id, JOINTS, POINT)?.ok_or(ErrorReported)?;
        let joints: Vec<DVec3> = joints
            .iter()
            .map(|joint| joint.point().unwrap_or(DVec3::NAN))
            .collect();
        let count = joints.len().saturating_sub(1);
        let is_hinged = self.written(id, AXES).is_some();
        let most = if is_hinged { MAX_HINGES } else { MAX_BONES };
        let (message, help) = if count == 0 {
            (
                "a rig needs at least two joints".to_owned(),
                "list its root, and then the end of each bone",
            )
        } else if count > most {
            (
                format!("this rig has {count} bones, which is past the limit of {most}"),
                "use fewer, or several rigs",
            )
        } else if !joints
            .iter()
            .all(|joint| joint.is_finite() && joint.length() <= 1e9)
        {
            (
                "a joint is too far away".to_owned(),
                "give each a finite place",
            )
        } else if let Some(bone) = joints
            .windows(2)
            .position(|pair| pair[0].distance(pair[1]) < SHORTEST)
        {
            let message = format!(
                "bone {bone} has no length: joints {bone} and {} are at one point",
                bone + 1
            );
            (message, "move one of them, or leave it out")
        } else {
            return Ok(Skeleton::new(&joints, self.hinges(id, count)?));
        };
        Err(self.refuse_field(id, JOINTS, message, help))
    }

    fn hinges(&mut self, id: EntityId, count: usize) -> Result<Option<Vec<Hinge>>, ErrorReported> {
        let axes = self.listed(id, AXES, Type::Vector(None))?;
        let limits = self.listed(id, LIMITS, Type::Range(Some(Dimension::ANGLE)))?;
        for (field, list) in [(AXES, &axes), (LIMITS, &limits)] {
            if let Some(given) = list
                .as_ref()
                .map(|list| list.len())
                .filter(|given| *given != count)
            {
                let message = format!(
                    "`{}` needs one for each bone, which makes {count}, but has {given}",
                    field.name
                );
                return Err(self.refuse_field(
                    id,
                    field,
                    message,
                    "there is a hinge at each joint but the tip",
                ));
            }
        }
        let Some(axes) = axes else {
            let help = "add the axis of each hinge, or remove `limits`";
            return limits.map_or(Ok(None), |_| {
                Err(self.refuse_field(id, LIMITS, "`limits` needs `axes`".into(), help))
            });
        };
        let hinge = |this: &mut Self, place: usize| {
            let Some(axis) = axes[place].point().and_then(DVec3::try_normalize) else {
                let message = format!("the axis of hinge {place} has no direction");
                return Err(this.refuse_field(id, AXES, message, "write it as in `(0, 0, 1)`"));
            };
            match limits.as_ref().map(|limits| &limits[place]) {
                None => Ok(Hinge {
                    axis,
                    least: f64::NEG_INFINITY,
                    most: f64::INFINITY,
                }),
                Some(ir::Value::Range(range))
                    if range.start <= range.end && range.start.max(-range.end) < 1e6 =>
                {
                    Ok(Hinge {
                        axis,
                        least: range.start,
                        most: range.end,
                    })
                }
                Some(_) => {
                    let message = format!("the limits of hinge {place} leave it no angle");
                    Err(this.refuse_field(
                        id,
                        LIMITS,
                        message,
                        "put the lower first, as in `-60 deg..60 deg`",
                    ))
                }
            }
        };
        self.each(0..count, hinge).map(Some)
    }

    pub(super) fn work_out_parts(&mut self, entity: EntityId) -> Result<Value, ErrorReported> {
        let owner = ThingId(self.entity(entity).number);
        self.build(owner)?;
        let parts = self.parts_of(owner)?;
        if self.kind_of(entity) == Some(Kind::Rig) {
            let ids = self.constraints_on(owner, true)?;
            let (reaches, reads) = self.constraints(&ids, &Type::Reach)?;
            let remembers = reads.any_of(Reads::CLOCK) || self.scene.glides(owner);
            self.keep_bones(owner, &parts.chains[0], reaches, reads, remembers)?;
        } else {
            self.keep_legs(entity, &parts)?;
        }
        Ok(Value::truth(true))
    }

    pub(super) fn keep_part(
        &mut self,
        id: ThingId,
        placing: Placing,
        role: ThingRole,
        reads: Reads,
    ) -> Result<(), ErrorReported> {
        let name = self.entity(self.thing_entity(id)).name.clone();
        let (_, parent) = self.scene.rigs.homes[&id];
        let span = self.scene.thing(parent).ok_or(ErrorReported)?.span;
        self.keep(
            id,
            ir::Thing {
                name,
                span,
                parent: Some(parent),
                placing,
                role,
            },
            reads,
        )
    }

    pub(super) fn keep_bones(
        &mut self,
        owner: ThingId,
        Bones {
            skeleton,
            group,
            bones,
            links,
            radius,
        }: &Bones,
        reaches: Vec<ir::Constraint>,
        reads: Reads,
        remembers: bool,
    ) -> Result<(), ErrorReported> {
        let frame = if reaches.is_empty() {
            Some(Placement::IDENTITY)
        } else {
            self.still(owner)
        };
        let mut posture = skeleton.rest();
        let known = frame.zip(constraint::known(&reaches));
        let is_still = known.is_some();
        if let Some((frame, known)) = known {
            for ((rule, influence), reach) in known.into_iter().zip(&reaches) {
                if let Some(goal) = self.fold(ir::goal(rule, &frame), reach.rule.span)? {
                    posture =
                        skeleton.blend(&posture, &skeleton.reach(goal, None).posture, influence);
                }
            }
            self.scene.rigs.angles.insert(owner, posture.angles.clone());
        }
        let chain = || {
            Placing::Chain(
                ir::Chain {
                    skeleton: skeleton.clone(),
                    reaches,
                    remembers,
                }
                .into(),
            )
        };
        let placing = if is_still {
            Placing::Still(Placement::IDENTITY)
        } else {
            chain()
        };
        self.keep_part(*group, placing, ThingRole::Group, reads)?;
        for ((&bone, rest), place) in bones.iter().zip(skeleton.placements(&posture)).zip(0..) {
            let placing = if is_still {
                Placing::Still(rest)
            } else {
                Placing::Part { place, rest }
            };
            self.keep_part(bone, placing, ThingRole::Group, Reads::NOTHING)?;
        }
        for (&link, &length) in links.iter().zip(skeleton.lengths()) {
            let lying = Placement::new(
                DVec3::X * length / 2.0,
                DQuat::from_rotation_y(FRAC_PI_2),
                DVec3::ONE,
            );
            let shape = Shape::Capsule {
                radius: *radius,
                height: length,
            }
            .into();
            let role = ThingRole::Solid {
                shape,
                color: self.color_within(owner),
            };
            self.keep_part(link, Placing::Still(lying), role, Reads::NOTHING)?;
        }
        Ok(())
    }

    /// `bones`, `points`, `tip` or `angles` of a rig, or `feet` of a walker.
    pub(super) fn of_rig(
        &mut self,
        owner: ThingId,
        name: &str,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let parts = self.parts_of(owner)?;
        let Bones {
            skeleton,
            group,
            bones,
            ..
        } = parts.chains.first().ok_or(ErrorReported)?;
        self.spend(bones.len() + parts.feet.len(), span)?;
        let thing = |this: &mut Self, &id: &ThingId| this.entity_value(this.thing_entity(id), span);
        let point = |this: &mut Self, joint: usize| {
            let bone = joint.min(bones.len() - 1);
            let along = if joint > bone {
                skeleton.lengths()[bone]
            } else {
                0.0
            };
            let parts = [
                this.placed_thing(bones[bone])?,
                Value::vector([along, 0.0, 0.0], Dimension::LENGTH),
            ];
            this.apply(
                Function::Space(Space::ToWorld),
                &parts.each_ref(),
                POINT,
                span,
            )
        };
        let members = match name {
            "tip" => return point(self, bones.len()),
            "points" => self.each(0..=bones.len(), point)?,
            "bones" => self.each(bones, thing)?,
            "feet" => self.each(&parts.feet, thing)?,
            _ if !skeleton.is_hinged() => {
                let diagnostic =
                    Diagnostic::error(Code::Missing, "only a rig with `axes` has `angles`")
                        .label(span, "");
                return Err(
                    self.report(diagnostic.help("give it `axes`, or use `angle` on its `points`"))
                );
            }
            _ => {
                self.build(*group)?;
                let angle =
                    |(this, hinge): (&mut Self, usize)| match this.scene.rigs.angles.get(&owner) {
                        Some(angles) => Value::quantity(angles[hinge], Dimension::ANGLE),
                        None => this.reading(
                            *group,
                            Reading::HingeAngle(hinge as u32),
                            Type::of(Dimension::ANGLE),
                        ),
                    };
                (0..bones.len()).map(|hinge| angle((self, hinge))).collect()
            }
        };
        self.list(members, |_| span, span)
    }

    /// A rig holds at its tip, a bone at its end, and anything else at its origin.
    pub fn grip_of(&mut self, value: &Value, span: Span) -> Result<ir::Holder, ErrorReported> {
        let Some(&ir::Value::Thing(mut thing)) = value.as_known() else {
            return Ok(ir::Holder {
                thing: None,
                grip: self.fixed_placement(value, span)?,
                hangs: false,
            });
        };
        if self.kind_of(self.thing_entity(thing)) == Some(Kind::Rig) {
            thing = self.parts_of(thing)?.chains[0]
                .bones
                .last()
                .copied()
                .ok_or(ErrorReported)?;
        }
        let length = self.scene.rigs.lengths.get(&thing);
        let grip = Placement::new(
            DVec3::X * length.copied().unwrap_or(0.0),
            DQuat::IDENTITY,
            DVec3::ONE,
        );
        Ok(ir::Holder {
            thing: Some(thing),
            grip,
            hangs: length.is_some(),
        })
    }
}
