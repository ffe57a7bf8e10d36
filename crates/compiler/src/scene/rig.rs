//! Rigs, and the parts of rigs and walkers.
//!
//! Parts are numbered as soon as a model names them, and built when their places are first needed.
//! They come after their owner, so the target of a rig may read where the rig stands.

use std::f64::consts::FRAC_PI_2;
use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_geometry::{Placement, Shape, Skeleton};
use diorama_ir::{self as ir, Function, Placing, Reading, Space, ThingId, ThingRole};
use diorama_syntax::tree::ItemKind;
use foldhash::HashMap;
use glam::{DQuat, DVec3};

use super::constraint::{self, Moves};
use super::thing::POINT;
use crate::catalog::rig::RADIUS;
use crate::catalog::{FieldSpec, Kind};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::{EntityId, Role};
use crate::eval::force::{Task, ThunkId};
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};

/// The most bones of a rig or a leg.
pub const MAX_BONES: usize = 1000;
/// The least length of a bone, in metres. A shorter one has no direction to speak of.
pub const MIN_BONE_LENGTH: f64 = 1e-6;

/// The parts of all rigs and walkers.
#[derive(Default)]
pub struct Rigs {
    by_owner: HashMap<ThingId, Rc<Parts>>,
    /// For each part, the thunk that builds it, and its parent.
    homes: HashMap<ThingId, (ThunkId, ThingId)>,
    /// The length of each bone.
    lengths: HashMap<ThingId, f64>,
    /// The angles of the hinges of the rigs that stand still.
    angles: HashMap<ThingId, Vec<f64>>,
}

/// The things that make up a rig or a walker.
pub struct Parts {
    /// The one chain of a rig, or one for each leg.
    pub chains: Vec<Bones>,
    pub feet: Vec<ThingId>,
    /// What is drawn of a walker that has no shape.
    pub trunk: Option<ThingId>,
}

/// A chain of bones.
pub struct Bones {
    pub skeleton: Skeleton,
    /// The parent of all the bones.
    group: ThingId,
    bones: Vec<ThingId>,
    /// What is drawn of each bone.
    links: Vec<ThingId>,
    /// How thick the bones are drawn.
    pub radius: f64,
}

impl Rigs {
    /// The thunk that builds a part, and its parent.
    pub fn home(&self, part: ThingId) -> Option<(ThunkId, ThingId)> {
        self.homes.get(&part).copied()
    }
}

impl Evaluator<'_> {
    /// The parts of a rig or a walker, which are numbered the first time.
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
        let bone_count: usize = skeletons
            .iter()
            .map(|skeleton| skeleton.lengths().len())
            .sum();
        self.spend(200 * bone_count, element.name.span)?;
        let thunk = self.new_thunk(
            Task::Parts(entity, &element.name),
            &self.entity(entity).frame.clone(),
        );
        let number = |this: &mut Self, kind, name: String, parent| {
            let entity = this.implicit_entity(Role::Kind(kind), &name);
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
            if !is_rig {
                let foot = number(self, Kind::Foot, format!("{name}.feet[{leg}]"), owner);
                parts.feet.push(foot);
            }
            let group = number(self, Kind::Object, format!("{prefix}.bones"), owner);
            let lengths = skeleton.lengths();
            let mut bones = Vec::new();
            let mut links = Vec::new();
            let radius =
                radius.unwrap_or(lengths.iter().sum::<f64>() / lengths.len().max(2) as f64 / 16.0);
            for (index, &length) in lengths.iter().enumerate() {
                let bone = number(self, Kind::Bone, format!("{prefix}.bones[{index}]"), group);
                self.scene.rigs.lengths.insert(bone, length);
                bones.push(bone);
                if radius > 0.0 {
                    let link = format!("{prefix}.bones[{index}].link");
                    links.push(number(self, Kind::Object, link, bone));
                }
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
        let parts = self
            .scene
            .rigs
            .by_owner
            .entry(owner)
            .or_insert(parts.into());
        Ok(parts.clone())
    }

    /// Reports an error in the value of a field.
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

    /// Builds the bones of a rig, or the legs of a walker. The value means nothing.
    pub fn eval_parts(&mut self, entity: EntityId) -> Result<Value, ErrorReported> {
        let owner = ThingId(self.entity(entity).number);
        self.build_thing(owner)?;
        let parts = self.parts_of(owner)?;
        if self.kind_of(entity) == Some(Kind::Rig) {
            let ids = self.constraints_on(owner, Moves::Bones)?;
            let (reaches, reads) = self.constraints(&ids, &Type::Reach)?;
            let remembers = reads.any_of(Reads::CLOCK) || self.scene.moves_continuously(owner);
            self.build_bones(owner, &parts.chains[0], reaches, reads, remembers)?;
        } else {
            self.build_legs(entity, &parts)?;
        }
        Ok(Value::truth(true))
    }

    /// Adds a part that has been numbered to the scene.
    pub(super) fn add_built_part(
        &mut self,
        id: ThingId,
        placing: Placing,
        role: ThingRole,
        reads: Reads,
    ) -> Result<(), ErrorReported> {
        let name = self.entity(self.thing_entity(id)).name.clone();
        let (_, parent) = self.scene.rigs.homes[&id];
        let span = self.scene.thing(parent).ok_or(ErrorReported)?.span;
        self.add_built(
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

    /// Builds a chain of bones. Its inverse kinematics are solved now if all its targets stand
    /// still. With `remembers`, the run starts each solution from the one before.
    pub(super) fn build_bones(
        &mut self,
        owner: ThingId,
        chain: &Bones,
        reaches: Vec<ir::Constraint>,
        reads: Reads,
        remembers: bool,
    ) -> Result<(), ErrorReported> {
        let Bones {
            skeleton,
            group,
            bones,
            links,
            radius,
        } = chain;
        let frame = if reaches.is_empty() {
            Some(Placement::IDENTITY)
        } else {
            self.static_placement(owner)
        };
        let mut posture = skeleton.rest();
        let known = frame.zip(constraint::known(&reaches));
        let is_still = known.is_some();
        if let Some((frame, known)) = known {
            for ((rule, influence), reach) in known.into_iter().zip(&reaches) {
                if let Some(goal) = self.or_report(ir::goal(rule, &frame), reach.rule.span)? {
                    posture =
                        skeleton.blend(&posture, &skeleton.reach(goal, None).posture, influence);
                }
            }
            self.scene.rigs.angles.insert(owner, posture.angles.clone());
        }
        let placing = if is_still {
            Placing::Still(Placement::IDENTITY)
        } else {
            let skeleton = skeleton.clone();
            Placing::Chain(
                ir::Chain {
                    skeleton,
                    reaches,
                    remembers,
                }
                .into(),
            )
        };
        self.add_built_part(*group, placing, ThingRole::Group, reads)?;
        for ((&bone, rest), index) in bones.iter().zip(skeleton.placements(&posture)).zip(0..) {
            let placing = if is_still {
                Placing::Still(rest)
            } else {
                Placing::Part { place: index, rest }
            };
            self.add_built_part(bone, placing, ThingRole::Group, Reads::NOTHING)?;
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
            self.add_built_part(link, Placing::Still(lying), role, Reads::NOTHING)?;
        }
        Ok(())
    }

    /// `bones`, `points`, `tip` or `angles` of a rig, or `feet` of a walker.
    pub(super) fn read_rig(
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
            "points" => self.try_each(0..=bones.len(), point)?,
            "bones" => self.try_each(bones, thing)?,
            "feet" => self.try_each(&parts.feet, thing)?,
            _ if !skeleton.is_hinged() => {
                let diagnostic =
                    Diagnostic::error(Code::Missing, "only a rig with `axes` has `angles`")
                        .label(span, "");
                return Err(
                    self.report(diagnostic.help("give it `axes`, or use `angle` on its `points`"))
                );
            }
            _ => {
                self.build_thing(*group)?;
                let mut angles = Vec::new();
                for hinge in 0..bones.len() {
                    angles.push(match self.scene.rigs.angles.get(&owner) {
                        Some(known) => Value::quantity(known[hinge], Dimension::ANGLE),
                        None => {
                            let reading = Reading::HingeAngle(hinge as u32);
                            self.reading(*group, reading, Type::of(Dimension::ANGLE))
                        }
                    });
                }
                angles
            }
        };
        self.list(members, |_| span, span)
    }

    /// Where a station's `holder` holds loads: a rig at its tip, a bone at its end, and anything
    /// else at its origin.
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
