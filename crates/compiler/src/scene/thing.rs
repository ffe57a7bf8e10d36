//! Builds placed things: objects, lamps and cameras, and whatever else has a place in the world.
//!
//! A thing is built when its place is first needed, after its parent and all that its fields read.
//! That gives the order in which the engine evaluates them. What stands still is known before the
//! run.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_geometry::Placement;
use diorama_ir::{self as ir, Placing, Posing, ThingId, ThingRole};
use foldhash::{HashMap, HashSet};
use glam::DVec3;
use indexmap::IndexSet;

use super::constraint::Constraints;
use super::groups::Groups;
use super::placement::as_vector;
use super::rig::Rigs;
use crate::catalog::element::COLOR;
use crate::catalog::scene::*;
use crate::catalog::{FieldSpec, Kind, Kinds};
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::{EntityId, Role};
use crate::eval::force::{Task, ThunkId};
use crate::eval::numbering::IdClass;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};
use crate::eval::{Evaluator, color};

/// The type of a point.
pub const POINT: Type = Type::Vector(Some(Dimension::LENGTH));
/// The type of a direction.
pub const DIRECTION: Type = Type::Vector(Some(Dimension::NONE));

/// The things that have been built, and what formulas read of the scene.
#[derive(Default)]
pub struct SceneState {
    /// The things in the order in which they were built, so that each comes after all that it
    /// reads.
    pub order: Vec<ThingId>,
    pub probes: Vec<ir::Probe>,
    /// What formulas read of simulated things. The index is the `ReadingId`.
    pub readings: IndexSet<(ThingId, ir::Reading)>,
    /// Whether some thing can move with no event of the flow.
    pub reads_clock: bool,
    /// Whether a formula reads a station's `progress`.
    pub reads_progress: bool,
    /// Whether anything but the placing of things reads a moving thing, or an engine moves one.
    pub is_read: bool,
    pub(super) constraints: Constraints,
    pub(super) rigs: Rigs,
    /// The things that may move all the time, and not only in jumps.
    continuous: HashSet<ThingId>,
    /// The colour that a thing's children have if they name none: that of the nearest group with
    /// one.
    colors: HashMap<ThingId, [u8; 3]>,
    /// The thunk that builds each declared thing.
    thunks: HashMap<ThingId, ThunkId>,
    /// The things by their ids, as far as they are built.
    built: Vec<Option<ir::Thing>>,
    /// The placement in the world of each thing that has a parent and stands still.
    still_children: HashMap<ThingId, Placement>,
    pub(super) groups: Groups,
}

impl SceneState {
    /// Whether a thing that is built may move all the time.
    pub fn moves_continuously(&self, id: ThingId) -> bool {
        self.continuous.contains(&id)
    }

    /// Whether a thing is built, and no item declares it.
    pub(super) fn is_implicit(&self, id: ThingId) -> bool {
        self.thing(id).is_some() && !self.thunks.contains_key(&id)
    }

    /// A thing, if it is built.
    pub fn thing(&self, id: ThingId) -> Option<&ir::Thing> {
        self.built.get(id.index())?.as_ref()
    }

    /// Copies of the first `count` things, which must be built.
    pub fn copy_things(&self, count: usize) -> Vec<ir::Thing> {
        self.built.iter().take(count).flatten().cloned().collect()
    }

    /// [`Self::copy_things`] without a copy, after which no thing can be read.
    pub fn take_things(&mut self, count: usize) -> Vec<ir::Thing> {
        let built = std::mem::take(&mut self.built);
        built
            .into_iter()
            .take(count)
            .map_while(|thing| thing)
            .collect()
    }
}

impl<'a> Evaluator<'a> {
    /// The entity of a thing.
    pub fn thing_entity(&self, id: ThingId) -> EntityId {
        self.numbering.all(IdClass::Thing)[id.index()]
    }

    /// The entities of all things of one kind so far, in the order of their ids.
    pub fn things_of_kind(&self, kind: Kind) -> Vec<EntityId> {
        let things = self.numbering.all(IdClass::Thing).iter().copied();
        things
            .filter(|&id| self.kind_of(id) == Some(kind))
            .collect()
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

    /// [`Self::add_thing`] for a thing of a kind with readouts of its own.
    pub fn add_part(&mut self, kind: Kind, thing: ir::Thing) -> Result<ThingId, ErrorReported> {
        let entity = self.implicit_entity(Role::Kind(kind), &thing.name);
        let id = ThingId(self.entity(entity).number);
        self.add_built(id, thing, Reads::NOTHING)?;
        Ok(id)
    }

    /// Adds a built thing to the scene, with any `edits` applied. `reads` is what its own placement
    /// reads.
    pub(super) fn add_built(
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
            || thing
                .parent
                .is_some_and(|parent| self.scene.moves_continuously(parent))
        {
            self.scene.continuous.insert(id);
        }
        if let Placing::Still(local) = thing.placing
            && let Some(outer) = thing
                .parent
                .and_then(|parent| self.static_placement(parent))
        {
            self.scene.still_children.insert(id, outer * local);
        }
        let count = self.numbering.all(IdClass::Thing).len();
        self.scene.built.resize_with(count, || None);
        self.scene.built[id.index()] = Some(thing);
        self.scene.order.push(id);
        Ok(())
    }

    /// The placement in the world of a built thing that stands still.
    pub(super) fn static_placement(&self, id: ThingId) -> Option<Placement> {
        let thing = self.scene.thing(id)?;
        match (&thing.placing, thing.parent) {
            (Placing::Still(placement), None) => Some(*placement),
            _ => self.scene.still_children.get(&id).copied(),
        }
    }

    /// The colour of the children of a thing that name none.
    pub(super) fn color_within(&self, id: ThingId) -> Option<[u8; 3]> {
        self.scene.colors.get(&id).copied()
    }

    /// Builds a thing, unless that is done.
    pub fn build_thing(&mut self, id: ThingId) -> Result<(), ErrorReported> {
        if self.scene.thing(id).is_some() {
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

    /// Builds a declared thing: its parent first, then its placement and its role.
    pub fn eval_thing(&mut self, entity: EntityId) -> Result<Value, ErrorReported> {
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
                self.build_thing(id)?;
                (Some(id), Placement::IDENTITY)
            }
            Some(other) => (
                None,
                self.fixed_placement(&other, self.field_span(entity, PARENT))?,
            ),
        };
        let (placing, reads) = if Kinds::UNPOSED.has(kind) {
            (Placing::Still(base), Reads::NOTHING)
        } else if kind == Kind::Walker {
            self.walker_placing(entity, base)?
        } else {
            let own = self.placing(entity, parent, base)?;
            self.constrained(entity, parent, own)?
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
        self.add_built(ThingId(self.entity(entity).number), thing, reads)?;
        if let Some(stage) = stage {
            self.add_prims(entity, &stage)?;
        }
        self.entity_value(entity, span)
    }

    /// The span of a field's value, or else of the entity's name.
    pub(super) fn field_span(&self, entity: EntityId, field: &FieldSpec) -> Span {
        self.written(entity, field)
            .map_or(self.entity(entity).span, |written| written.value.span)
    }

    /// How `at`, `turn`, `scale` and `target` place a thing, and what they read. It is folded if
    /// all are constant.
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
            let Some(value) = value else {
                return Ok(None);
            };
            let span = self.field_span(entity, field);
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
        let volume_factor = posing.scale.constant().and_then(|scale| {
            scale
                .point()
                .map_or(scale.number(), |scale| Some(scale.element_product()))
        });
        if volume_factor == Some(0.0) {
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
            let (target, outer) = match (&posing.target, parent) {
                (None, _) => (None, Placement::IDENTITY),
                (Some(target), None) => (Some(target.constant()?.clone()), Placement::IDENTITY),
                (Some(target), Some(parent)) => (
                    Some(target.constant()?.clone()),
                    self.static_placement(parent)?,
                ),
            };
            let constant = Posing {
                base,
                at: posing.at.constant()?.clone(),
                turn: posing.turn.constant()?.clone(),
                scale: posing.scale.constant()?.clone(),
                target,
            };
            constant.placement(&outer)
        };
        let placing = match known() {
            Some(placement) => Placing::Still(placement),
            None => Placing::Posed(Box::new(posing)),
        };
        Ok((placing, reads))
    }

    /// What a thing is in the scene: a solid, a lamp, a camera or a group. It also notes the colour
    /// that its children inherit.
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
        let is_group = matches!(
            (kind, &shape),
            (Kind::Object, None) | (Kind::Rig | Kind::Walker, _)
        );
        let passed_on = if is_group {
            color.or(inherited)
        } else {
            inherited
        };
        if let Some(color) = passed_on {
            self.scene
                .colors
                .insert(ThingId(self.entity(entity).number), color);
        }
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
        match (kind, size.as_ref().map(as_vector)) {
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
