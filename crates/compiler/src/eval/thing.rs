//! Builds placed things: objects, lamps and cameras, and whatever else has a place in the world.
//!
//! A thing is built when its place is first needed, after its parent and all that its fields read. That gives the
//! order in which the engine works them out. What stands still is known before the run.

use std::collections::{HashMap, HashSet};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_geometry::Placement;
use diorama_ir::{self as ir, Placing, Posing, ThingId, ThingRole};
use glam::DVec3;
use indexmap::IndexSet;

use super::constraint::Constraints;
use super::diagnostics::ErrorReported;
use super::expand::{EntityId, Role};
use super::force::{Task, ThunkId};
use super::groups::Groups;
use super::numbering::Class;
use super::placement::triple;
use super::rig::Rigs;
use super::types::Type;
use super::value::{Reads, Value};
use super::{Evaluator, color};
use crate::catalog::element::COLOR;
use crate::catalog::scene::*;
use crate::catalog::{FieldSpec, Kind, Kinds};

pub const POINT: Type = Type::Vector(Some(Dimension::LENGTH));
pub const DIRECTION: Type = Type::Vector(Some(Dimension::NONE));

#[derive(Default)]
pub struct Scene {
    pub order: Vec<ThingId>,
    pub probes: Vec<ir::Probe>,
    pub readings: IndexSet<(ThingId, ir::Reading)>,
    /// Whether some thing can move with no event of the flow.
    pub reads_clock: bool,
    pub reads_progress: bool,
    pub is_read: bool,
    pub(super) constraints: Constraints,
    pub(super) rigs: Rigs,
    /// The things that may move all the time, and not only at a stroke.
    gliding: HashSet<ThingId>,
    /// The colour that a thing's children have if they name none: that of the nearest group with one.
    colors: HashMap<ThingId, [u8; 3]>,
    thunks: HashMap<ThingId, ThunkId>,
    /// Each with its placement in the world, if it stands still.
    built: HashMap<ThingId, (ir::Thing, Option<Placement>)>,
    pub(super) groups: Groups,
}

impl Scene {
    /// Whether a thing that is built may move all the time.
    pub fn glides(&self, id: ThingId) -> bool {
        self.gliding.contains(&id)
    }

    /// Whether a thing is built, and no item declares it.
    pub(super) fn is_unwritten(&self, id: ThingId) -> bool {
        self.built.contains_key(&id) && !self.thunks.contains_key(&id)
    }

    pub fn thing(&self, id: ThingId) -> Option<&ir::Thing> {
        self.built.get(&id).map(|(thing, _)| thing)
    }
}

impl<'a> Evaluator<'a> {
    pub fn thing_entity(&self, id: ThingId) -> EntityId {
        self.numbering.all(Class::Thing)[id.index()]
    }

    /// Adds a thing that no item declares. Its parent must be built.
    pub fn add_thing(&mut self, thing: ir::Thing) -> Result<ThingId, ErrorReported> {
        let kind = match thing.role {
            ThingRole::Lamp { .. } => Kind::Lamp,
            ThingRole::Camera { .. } => Kind::Camera,
            _ => Kind::Object,
        };
        self.add_part(kind, thing)
    }

    /// The same, for a thing of a kind with readouts of its own.
    pub fn add_part(&mut self, kind: Kind, thing: ir::Thing) -> Result<ThingId, ErrorReported> {
        let entity = self.unwritten(Role::Kind(kind), &thing.name);
        let id = ThingId(self.entity(entity).number);
        self.keep(id, thing, Reads::NOTHING).map(|()| id)
    }

    /// `reads` is what its own placement reads.
    pub(super) fn keep(
        &mut self,
        id: ThingId,
        mut thing: ir::Thing,
        mut reads: Reads,
    ) -> Result<(), ErrorReported> {
        if let Some(edits) = self.edits()? {
            let parent = thing
                .parent
                .map(|parent| self.entity(self.thing_entity(parent)).name.as_str());
            let is_simulated = matches!(thing.placing, Placing::Simulated(_));
            if edits.apply(&mut thing, parent) {
                self.stages.edited.push(thing.name.clone());
            }
            if let Some(contents) = edits.changes(&thing.name).filter(|_| !is_simulated) {
                self.play(id, contents.clone());
            }
            // An edit moves its start.
            if is_simulated && !matches!(thing.placing, Placing::Simulated(_)) {
                thing.placing = Placing::Simulated(thing.placing.into());
            }
        }
        match thing.placing {
            Placing::Still(_) => reads = Reads::NOTHING,
            Placing::Recorded(_) | Placing::Simulated(_) => reads = Reads::CLOCK,
            _ => {}
        }
        self.scene.reads_clock |= reads.any_of(Reads::CLOCK | Reads::DEADLINE | Reads::STEPS);
        if reads.any_of(Reads::CLOCK)
            || thing.parent.is_some_and(|parent| self.scene.glides(parent))
        {
            self.scene.gliding.insert(id);
        }
        let world = match (&thing.placing, thing.parent) {
            (Placing::Still(local), Some(parent)) => {
                self.still(parent).map(|parent| parent * *local)
            }
            (Placing::Still(local), None) => Some(*local),
            _ => None,
        };
        self.scene.built.insert(id, (thing, world));
        self.scene.order.push(id);
        Ok(())
    }

    pub(super) fn still(&self, id: ThingId) -> Option<Placement> {
        self.scene.built.get(&id)?.1
    }

    /// The colour of the children of a thing that name none.
    pub(super) fn color_within(&self, id: ThingId) -> Option<[u8; 3]> {
        self.scene.colors.get(&id).copied()
    }

    pub fn build(&mut self, id: ThingId) -> Result<(), ErrorReported> {
        if self.scene.built.contains_key(&id) {
            return Ok(());
        }
        if let Some((thunk, _)) = self.scene.rigs.home(id) {
            return self.force(thunk).map(|_| ());
        }
        let entity = self.thing_entity(id);
        let thunk = match self.scene.thunks.get(&id) {
            Some(&thunk) => thunk,
            None => {
                let diorama_syntax::tree::ItemKind::Element(element) =
                    &self.entity(entity).item.kind
                else {
                    return Err(ErrorReported);
                };
                self.new_thunk(
                    Task::Thing(entity, &element.name),
                    &self.entity(entity).frame.clone(),
                )
            }
        };
        self.scene.thunks.insert(id, thunk);
        self.force(thunk).map(|_| ())
    }

    pub(super) fn work_out_thing(&mut self, entity: EntityId) -> Result<Value, ErrorReported> {
        let kind = self.kind_of(entity).ok_or(ErrorReported)?;
        self.scene.is_read |= Kinds::SIMULATED.union(Kinds::UNPOSED).has(kind);
        if !Kinds::SIMULATED.has(kind) {
            self.force_fields(entity)?;
        }
        if self.is_flawed(entity) {
            return Err(ErrorReported);
        }
        let name = self.entity(entity).name.clone();
        let span = self.entity(entity).span;
        let (parent, base) = match self.given(entity, PARENT).transpose()? {
            None => (None, self.placement(self.entity(entity).frame.namespace)?),
            Some(parent) if let Some(&ir::Value::Thing(id)) = parent.as_known() => {
                (self.build(id).map(|()| Some(id))?, Placement::IDENTITY)
            }
            Some(other) => (
                None,
                self.fixed_placement(&other, self.field_span(entity, PARENT))?,
            ),
        };
        let (placing, reads) = match Kinds::UNPOSED.has(kind) {
            true => (Placing::Still(base), Reads::NOTHING),
            false if kind == Kind::Walker => self.walking(entity, base)?,
            false => self
                .placing(entity, parent, base)
                .and_then(|own| self.constrained(entity, parent, own))?,
        };
        if matches!(kind, Kind::Rig | Kind::Walker) {
            self.parts_of(ThingId(self.entity(entity).number))?;
        }
        let is_simulated = Kinds::SIMULATED.has(kind) && !self.is_fixed_body(entity);
        let placing = if is_simulated {
            Placing::Simulated(placing.into())
        } else {
            placing
        };
        let thing = ir::Thing {
            placing,
            role: self.role(entity, parent)?,
            name,
            span,
            parent,
        };
        let stage = (kind == Kind::Stage)
            .then(|| self.stage_file(entity))
            .transpose()?;
        self.keep(ThingId(self.entity(entity).number), thing, reads)?;
        if let Some(stage) = stage {
            self.add_prims(entity, &stage)?;
        }
        self.entity_value(entity, span)
    }

    pub(super) fn field_span(&self, entity: EntityId, field: &FieldSpec) -> Span {
        self.written(entity, field)
            .map_or(self.entity(entity).span, |written| written.value.span)
    }

    fn placing(
        &mut self,
        entity: EntityId,
        parent: Option<ThingId>,
        base: Placement,
    ) -> Result<(Placing, Reads), ErrorReported> {
        let mut reads = Reads::NOTHING;
        let mut formula = |field: &FieldSpec, absent: Option<ir::Value>| {
            let value = self
                .given(entity, field)
                .transpose()?
                .or(absent.map(|value| Value::known(Type::Any, value)));
            let (Some(value), span) = (value, self.field_span(entity, field)) else {
                return Ok(None);
            };
            reads = reads | self.stage(&value, span)?.reads;
            self.formula(&value, span).map(Some)
        };
        let posing = Posing {
            base,
            at: formula(AT, Some(DVec3::ZERO.into()))?.ok_or(ErrorReported)?,
            turn: formula(TURN, Some(ir::Value::Number(0.0)))?.ok_or(ErrorReported)?,
            scale: formula(SCALE, Some(ir::Value::Number(1.0)))?.ok_or(ErrorReported)?,
            target: formula(TARGET, None)?,
        };
        if let (Some(_), Some(turn)) = (&posing.target, self.written(entity, TURN)) {
            let diagnostic =
                Diagnostic::error(Code::Field, "`target` and `turn` rule each other out");
            return Err(self.report(
                diagnostic
                    .label(turn.name.span, "")
                    .help("remove one of them"),
            ));
        }
        if posing.scale.constant().is_some_and(|scale| {
            scale
                .point()
                .map_or(scale.number(), |scale| Some(scale.element_product()))
                == Some(0.0)
        }) {
            let diagnostic = Diagnostic::error(
                Code::Value,
                "a `scale` of 0 along an axis leaves nothing of a thing",
            );
            let help = "give one number, or all three as in `(2, 2, 1)`";
            return Err(self.report(
                diagnostic
                    .label(self.field_span(entity, SCALE), "")
                    .help(help),
            ));
        }
        let known = || {
            let target = posing
                .target
                .as_ref()
                .map(|target| target.constant().cloned());
            let outer = parent
                .filter(|_| target.is_some())
                .map_or(Some(Placement::IDENTITY), |parent| self.still(parent))?;
            let [at, turn, scale] =
                [&posing.at, &posing.turn, &posing.scale].map(|field| field.constant().cloned());
            let target = target.map_or(Some(None), |target| target.map(Some))?;
            Posing {
                base,
                at: at?,
                turn: turn?,
                scale: scale?,
                target,
            }
            .placement(&outer)
        };
        Ok((
            known().map_or_else(|| Placing::Posed(Box::new(posing.clone())), Placing::Still),
            reads,
        ))
    }

    fn role(
        &mut self,
        entity: EntityId,
        parent: Option<ThingId>,
    ) -> Result<ThingRole, ErrorReported> {
        let kind = self.kind_of(entity).ok_or(ErrorReported)?;
        // Its `shape` and `color` are those of its members.
        if kind == Kind::Crowd {
            return Ok(ThingRole::Group);
        }
        let mut known = |field| {
            self.given(entity, field)?
                .ok()
                .or_else(|| self.default_of(field))?
                .as_known()
                .cloned()
        };
        let [shape, color, output, radius, size, fov] =
            [SHAPE, COLOR, OUTPUT, RADIUS, PANEL, FOV].map(&mut known);
        let shape = shape.or_else(|| self.soft_shape(entity, kind));
        let color = color.and_then(|name| {
            if let ir::Value::Text(name) = name {
                color::parse(&name)
            } else {
                None
            }
        });
        let inherited = parent.and_then(|parent| self.color_within(parent));
        let passed_on = color
            .filter(|_| {
                matches!(
                    (kind, &shape),
                    (Kind::Object, None) | (Kind::Rig | Kind::Walker, _)
                )
            })
            .or(inherited);
        let id = ThingId(self.entity(entity).number);
        self.scene.colors.extend(passed_on.map(|color| (id, color)));
        let mut number = |value: Option<ir::Value>, field| {
            value
                .and_then(|value| value.number())
                .or_else(|| self.default_of(field)?.as_number())
                .ok_or(ErrorReported)
        };
        let lumens = number(output, OUTPUT)?;
        let fov = number(fov, FOV)?;
        let mut refuse = |field, message: &str, help: &str| {
            Err(self.report(
                Diagnostic::error(Code::Value, message)
                    .label(self.field_span(entity, field), "")
                    .help(help),
            ))
        };
        match (kind, size.as_ref().map(triple)) {
            (Kind::Camera, _) if fov >= std::f64::consts::PI => {
                refuse(FOV, "`fov` must be below 180 deg", "try `50 deg`")
            }
            (Kind::Camera, _) => Ok(ThingRole::Camera { fov }),
            (Kind::Lamp, Some(_)) if radius.is_some() => refuse(
                PANEL,
                "`radius` and `size` rule each other out",
                "remove one of them",
            ),
            (Kind::Lamp, Some(size)) if size.x.min(size.y) <= 0.0 || size.z != 0.0 => refuse(
                PANEL,
                "the `size` of a lamp is two sides above 0",
                "write it as in `(120, 30) cm`",
            ),
            (Kind::Lamp, size) => {
                let radius = radius.and_then(|radius| radius.number());
                Ok(ThingRole::Lamp {
                    lumens,
                    color,
                    radius,
                    size: size.map(|size| [size.x, size.y]),
                })
            }
            _ => Ok(match shape.as_ref().and_then(ir::Value::shape) {
                Some(shape) => ThingRole::Solid {
                    shape: shape.clone(),
                    color: color.or(inherited),
                },
                None => ThingRole::Group,
            }),
        }
    }
}
