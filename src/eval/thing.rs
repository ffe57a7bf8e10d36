//! Placed things: objects, lamps and cameras, and whatever else has a place in the world.
//!
//! A thing is built when its place is first needed, after its parent and all that its fields read. That gives the
//! order in which the engine works them out. What stands still is known before the run.

use std::collections::{HashMap, HashSet};

use glam::DVec3;
use indexmap::IndexSet;

use super::constraint::Constraints;
use super::expand::{EntityId, NamespaceId, Role};
use super::force::{Task, ThunkId};
use super::mistakes::Failed;
use super::numbering::Class;
use super::placement::triple;
use super::rig::Rigs;
use super::types::Type;
use super::value::{Form, Reads, Value};
use super::{Evaluator, color, reading};
use crate::catalog::element::COLOR;
use crate::catalog::scene::*;
use crate::catalog::{Field, Kind, Kinds, belt};
use crate::diagnostic::Diagnostic;
use crate::geometry::Placement;
use crate::ir::{self, Function, Node, Placing, Posing, Space, ThingId, ThingRole};
use crate::source::Span;
use crate::units::Dimension;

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
    /// The children of each thing, among the first `adopted` things.
    children: HashMap<ThingId, Vec<ThingId>>,
    adopted: usize,
}

impl Scene {
    /// Whether a thing that is built may move all the time.
    pub fn glides(&self, id: ThingId) -> bool {
        self.gliding.contains(&id)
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
    pub fn add_thing(&mut self, thing: ir::Thing) -> Result<ThingId, Failed> {
        let kind = match thing.role {
            ThingRole::Lamp { .. } => Kind::Lamp,
            ThingRole::Camera { .. } => Kind::Camera,
            _ => Kind::Object,
        };
        self.add_part(kind, thing)
    }

    /// The same, for a thing of a kind with readouts of its own.
    pub fn add_part(&mut self, kind: Kind, thing: ir::Thing) -> Result<ThingId, Failed> {
        let entity = self.unwritten(Role::Kind(kind), &thing.name);
        let id = ThingId(self.entity(entity).number);
        self.keep(id, thing, Reads::NOTHING).map(|()| id)
    }

    /// `reads` is what its own placement reads.
    pub(super) fn keep(&mut self, id: ThingId, mut thing: ir::Thing, mut reads: Reads) -> Result<(), Failed> {
        if let Some(edits) = self.edits()? {
            let parent = thing.parent.map(|parent| self.entity(self.thing_entity(parent)).name.as_str());
            let is_simulated = matches!(thing.placing, Placing::Simulated(_));
            if edits.apply(&mut thing, parent) {
                self.stages.edited.push(thing.name.clone());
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
        if reads.any_of(Reads::CLOCK) || thing.parent.is_some_and(|parent| self.scene.gliding.contains(&parent)) {
            self.scene.gliding.insert(id);
        }
        let world = match (&thing.placing, thing.parent) {
            (Placing::Still(local), Some(parent)) => self.still(parent).map(|parent| parent * *local),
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

    pub(super) fn glides(&self, id: ThingId) -> bool {
        self.scene.gliding.contains(&id)
    }

    /// The colour of the children of a thing that name none.
    pub(super) fn color_within(&self, id: ThingId) -> Option<[u8; 3]> {
        self.scene.colors.get(&id).copied()
    }

    pub fn build(&mut self, id: ThingId) -> Result<(), Failed> {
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
                let crate::syntax::tree::ItemKind::Element(element) = &self.entity(entity).item.kind else {
                    return Err(Failed);
                };
                self.new_thunk(Task::Thing(entity, &element.name), &self.entity(entity).frame.clone())
            }
        };
        self.scene.thunks.insert(id, thunk);
        self.force(thunk).map(|_| ())
    }

    pub(super) fn work_out_thing(&mut self, entity: EntityId) -> Result<Value, Failed> {
        let kind = self.kind_of(entity).ok_or(Failed)?;
        self.scene.is_read |= Kinds::SIMULATED.union(Kinds::UNPOSED).has(kind);
        if !Kinds::SIMULATED.has(kind) {
            self.force_fields(entity)?;
        }
        if self.is_flawed(entity) {
            return Err(Failed);
        }
        let (name, span) = (self.entity(entity).name.clone(), self.entity(entity).span);
        let (parent, base) = match self.given(entity, PARENT).transpose()? {
            None => (None, self.placement(self.entity(entity).frame.namespace)?),
            Some(parent) if let Some(&ir::Value::Thing(id)) = parent.as_known() => {
                (self.build(id).map(|()| Some(id))?, Placement::IDENTITY)
            }
            Some(other) => (None, self.fixed_placement(&other, self.field_span(entity, PARENT))?),
        };
        let (placing, reads) = match Kinds::UNPOSED.has(kind) {
            true => (Placing::Still(base), Reads::NOTHING),
            false if kind == Kind::Walker => self.walking(entity, base)?,
            false => self.placing(entity, parent, base).and_then(|own| self.constrained(entity, parent, own))?,
        };
        if matches!(kind, Kind::Rig | Kind::Walker) {
            self.parts_of(ThingId(self.entity(entity).number))?;
        }
        let is_simulated = Kinds::SIMULATED.has(kind) && !self.is_fixed_body(entity);
        let placing = if is_simulated { Placing::Simulated(placing.into()) } else { placing };
        let thing = ir::Thing { placing, role: self.role(entity, parent)?, name, span, parent };
        let stage = (kind == Kind::Stage).then(|| self.stage_file(entity)).transpose()?;
        self.keep(ThingId(self.entity(entity).number), thing, reads)?;
        if let Some(stage) = stage {
            self.add_prims(entity, &stage)?;
        }
        self.entity_value(entity, span)
    }

    pub(super) fn field_span(&self, entity: EntityId, field: &Field) -> Span {
        self.written(entity, field).map_or(self.entity(entity).span, |written| written.value.span)
    }

    fn placing(
        &mut self,
        entity: EntityId,
        parent: Option<ThingId>,
        base: Placement,
    ) -> Result<(Placing, Reads), Failed> {
        let mut reads = Reads::NOTHING;
        let mut formula = |field: &Field, absent: Option<ir::Value>| {
            let value = self.given(entity, field).transpose()?.or(absent.map(|value| Value::known(Type::Any, value)));
            let (Some(value), span) = (value, self.field_span(entity, field)) else { return Ok(None) };
            reads = reads | self.stage(&value, span)?.reads;
            self.formula(&value, span).map(Some)
        };
        let posing = Posing {
            base,
            at: formula(AT, Some(DVec3::ZERO.into()))?.ok_or(Failed)?,
            turn: formula(TURN, Some(ir::Value::Number(0.0)))?.ok_or(Failed)?,
            scale: formula(SCALE, Some(ir::Value::Number(1.0)))?.ok_or(Failed)?,
            target: formula(TARGET, None)?,
        };
        if let (Some(_), Some(turn)) = (&posing.target, self.written(entity, TURN)) {
            let diagnostic = Diagnostic::error("field", "`target` and `turn` rule each other out");
            return Err(self.report(diagnostic.label(turn.name.span, "").help("remove one of them")));
        }
        if posing.scale.constant().is_some_and(|scale| {
            scale.point().map_or(scale.number(), |scale| Some(scale.element_product())) == Some(0.0)
        }) {
            let diagnostic = Diagnostic::error("value", "a `scale` of 0 along an axis leaves nothing of a thing");
            let help = "give one number, or all three as in `(2, 2, 1)`";
            return Err(self.report(diagnostic.label(self.field_span(entity, SCALE), "").help(help)));
        }
        let known = || {
            let target = posing.target.as_ref().map(|target| target.constant().cloned());
            let outer =
                parent.filter(|_| target.is_some()).map_or(Some(Placement::IDENTITY), |parent| self.still(parent))?;
            let [at, turn, scale] = [&posing.at, &posing.turn, &posing.scale].map(|field| field.constant().cloned());
            let target = target.map_or(Some(None), |target| target.map(Some))?;
            Posing { base, at: at?, turn: turn?, scale: scale?, target }.placement(&outer)
        };
        Ok((known().map_or_else(|| Placing::Posed(Box::new(posing.clone())), Placing::Still), reads))
    }

    fn role(&mut self, entity: EntityId, parent: Option<ThingId>) -> Result<ThingRole, Failed> {
        let kind = self.kind_of(entity).ok_or(Failed)?;
        // Its `shape` and `color` are those of its members.
        if kind == Kind::Crowd {
            return Ok(ThingRole::Group);
        }
        let mut known = |field| self.given(entity, field)?.ok().or_else(|| self.default_of(field))?.as_known().cloned();
        let [shape, color, output, radius, size, fov] = [SHAPE, COLOR, OUTPUT, RADIUS, PANEL, FOV].map(&mut known);
        let shape = shape.or_else(|| self.soft_shape(entity, kind));
        let color = color.and_then(|name| if let ir::Value::Text(name) = name { color::parse(&name) } else { None });
        let inherited = parent.and_then(|parent| self.scene.colors.get(&parent).copied());
        let passed_on = color
            .filter(|_| matches!((kind, &shape), (Kind::Object, None) | (Kind::Rig | Kind::Walker, _)))
            .or(inherited);
        let id = ThingId(self.entity(entity).number);
        self.scene.colors.extend(passed_on.map(|color| (id, color)));
        let mut number = |value: Option<ir::Value>, field| {
            value.and_then(|value| value.number()).or_else(|| self.default_of(field)?.as_number()).ok_or(Failed)
        };
        let (lumens, fov) = (number(output, OUTPUT)?, number(fov, FOV)?);
        let mut refuse = |field, message: &str, help: &str| {
            Err(self.report(Diagnostic::error("value", message).label(self.field_span(entity, field), "").help(help)))
        };
        match (kind, size.as_ref().map(triple)) {
            (Kind::Camera, _) if fov >= std::f64::consts::PI => {
                refuse(FOV, "`fov` must be below 180 deg", "try `50 deg`")
            }
            (Kind::Camera, _) => Ok(ThingRole::Camera { fov }),
            (Kind::Lamp, Some(_)) if radius.is_some() => {
                refuse(PANEL, "`radius` and `size` rule each other out", "remove one of them")
            }
            (Kind::Lamp, Some(size)) if size.x.min(size.y) <= 0.0 || size.z != 0.0 => {
                refuse(PANEL, "the `size` of a lamp is two sides above 0", "write it as in `(120, 30) cm`")
            }
            (Kind::Lamp, size) => {
                let radius = radius.and_then(|radius| radius.number());
                Ok(ThingRole::Lamp { lumens, color, radius, size: size.map(|size| [size.x, size.y]) })
            }
            _ => Ok(match shape.as_ref().and_then(ir::Value::shape) {
                Some(shape) => ThingRole::Solid { shape: shape.clone(), color: color.or(inherited) },
                None => ThingRole::Group,
            }),
        }
    }

    /// Of an instance or a flow element, in the world.
    pub(super) fn fixed_placement(&mut self, value: &Value, span: Span) -> Result<Placement, Failed> {
        let entity = match (&value.form, value.as_known().and_then(ir::Value::element)) {
            (&Form::Instance(namespace), _) => return self.placement(namespace),
            (_, Some(element)) => self.element_entity(element),
            _ if value.ty.is_placed() => {
                let message = "which thing this is must be known before the run, or picked from a list";
                return Err(self.report(Diagnostic::error("formula", message).label(span, "")));
            }
            _ => return Err(self.mismatch("this", "a placed thing", &value.ty, span)),
        };
        if self.kind_of(entity) == Some(Kind::Vehicle) {
            let message = format!("`{}` is a fleet that drives about, and has no one place", self.entity(entity).name);
            return Err(self.report(Diagnostic::error("value", message).label(span, "").help("use one of its nodes")));
        }
        let namespace = self.entity(entity).frame.namespace;
        let own = self.placement(namespace)? * self.own_placement(entity)?;
        if let Some(path) = self.given(entity, belt::PATH).transpose()? {
            let start = path.as_known().and_then(|path| ir::curve(path).ok()).ok_or(Failed)?.along(0.0).position;
            return Ok(own * Placement::new(start, Default::default(), DVec3::ONE));
        }
        if self.written(entity, AT).is_some() || self.is_placed(namespace) {
            return Ok(own);
        }
        if self.is_flawed(entity) || self.kind_of(entity).is_none() {
            return Err(Failed);
        }
        let diagnostic =
            Diagnostic::error("missing", format!("`{}` has no place of its own", self.entity(entity).name));
        Err(self.report(diagnostic.label(span, "").help("give it one, as in `at: (4, 2) m`")))
    }

    /// A placed thing in the form that the functions of `ir::Space` take.
    pub(super) fn placed(&mut self, value: &Value, span: Span) -> Result<Value, Failed> {
        match (&value.form, value.as_known()) {
            (_, Some(&ir::Value::Thing(id))) => self.placed_thing(id),
            _ if reading::is_own_thing(value) => Ok(value.clone().typed(Type::Any)),
            (Form::Pick(pick), _) if let Some(members) = pick.list.members() => {
                self.spend(members.len(), span)?;
                let all = self.each(members.iter(), |this, member| this.placed(&member, span))?;
                Ok(Value::pick(self.list(all, |_| span, span)?, pick.place.clone()))
            }
            _ => Ok(Value::known(Type::Any, ir::Value::placed(&self.fixed_placement(value, span)?, None))),
        }
    }

    pub(super) fn placed_thing(&mut self, id: ThingId) -> Result<Value, Failed> {
        self.build(id)?;
        Ok(match self.still(id) {
            Some(world) => {
                Value::known(Type::Any, ir::Value::placed(&world, self.scene.thing(id).ok_or(Failed)?.role.shape()))
            }
            None if self.scene.gliding.contains(&id) => {
                Value::leaf(Type::Any, Node::Placed(id), Reads::SCENE | Reads::CLOCK)
            }
            None => Value::leaf(Type::Any, Node::Placed(id), Reads::SCENE),
        })
    }

    /// Where a point is asked for, a placed thing gives its position.
    pub(super) fn point_of(&mut self, value: &Value, span: Span) -> Result<Value, Failed> {
        match value.members() {
            _ if value.ty.is_placed() => self.of_placed(value, "position", span).ok_or(Failed)?,
            Some(members) if value.ty.innermost().0.is_placed() => {
                self.spend(members.len(), span)?;
                let points = self.each(members.iter(), |this, member| this.point_of(&member, span))?;
                self.list(points, |_| span, span)
            }
            _ => Ok(value.clone()),
        }
    }

    /// A thing in the field `at` stands for its position in the world, which the field gives in other coordinates.
    pub(super) fn inward(&mut self, entity: EntityId, point: &Value, span: Span) -> Result<Value, Failed> {
        if self.written(entity, PARENT).is_some() {
            let diagnostic =
                Diagnostic::error("value", "`at` counts inside the `parent`, but a thing's position in the world");
            return Err(self.report(diagnostic.label(span, "").help("remove `parent`, or give a point")));
        }
        let inward = self.placement(self.entity(entity).frame.namespace)?.inverse().ok_or(Failed)?;
        let inward = Value::known(Type::Any, ir::Value::placed(&inward, None));
        self.apply(Function::Space(Space::ToWorld), &[&inward, point], POINT, span)
    }

    /// `None` if placed things have no member of this name.
    pub(super) fn of_placed(&mut self, value: &Value, name: &str, span: Span) -> Option<Result<Value, Failed>> {
        let (function, ty) = match name {
            "position" => (Space::Position, POINT),
            "forward" => (Space::Forward, DIRECTION),
            "up" => (Space::Up, DIRECTION),
            "bounds" => (Space::Bounds, Type::record([("min", POINT), ("max", POINT)])),
            _ => return None,
        };
        let placed = if function == Space::Bounds { self.with_contents(value, span) } else { self.placed(value, span) };
        Some(placed.and_then(|placed| self.apply(Function::Space(function), &[&placed], ty, span)))
    }

    /// The list of what the bounds of a thing go round: itself, or for a group the shapes that it holds.
    pub(super) fn with_contents(&mut self, value: &Value, span: Span) -> Result<Value, Failed> {
        let (own, shapes) = (self.placed(value, span)?, self.contents(value, span)?);
        self.list(if shapes.is_empty() { vec![own] } else { shapes }, |_| span, span)
    }

    /// The placed shapes that a group or an instance holds.
    pub(super) fn contents(&mut self, value: &Value, span: Span) -> Result<Vec<Value>, Failed> {
        self.placed(value, span)?;
        let mut shapes = Vec::new();
        if let Some(&ir::Value::Thing(group)) = value.as_known()
            && (self.scene.thing(group).is_some_and(|thing| matches!(thing.role, ThingRole::Group))
                || value.ty == Type::Element(Kinds::only(Kind::Walker)))
        {
            let mut pending = vec![group];
            while let Some(id) = pending.pop() {
                self.spend(1, span)?;
                let placed = self.placed_thing(id)?;
                // A rig or a walker that has just been built has brought its parts.
                self.adopt(span)?;
                shapes.extend(self.scene.thing(id).and_then(|thing| thing.role.shape()).map(|_| placed));
                pending.extend(self.scene.children.get(&id).into_iter().flatten());
            }
        } else if let Form::Instance(namespace) = value.form {
            shapes = self.shapes_inside(namespace, span)?;
        } else if let Type::Element(kinds) = value.ty
            && let Some(kind) = kinds.iter().find(|&kind| !Kinds::THINGS.has(kind))
        {
            let diagnostic = Diagnostic::error("name", format!("{} has no `bounds`", kind.with_article()));
            return Err(self.report(diagnostic.label(span, "").help("its look is only a picture; use its `position`")));
        }
        Ok(shapes)
    }

    /// The things with a shape that an instance of a template declares, or those within it.
    fn shapes_inside(&mut self, namespace: NamespaceId, span: Span) -> Result<Vec<Value>, Failed> {
        self.adopt(span)?;
        let (instance, things) = (self.holders(namespace).pop(), self.numbering.all(Class::Thing).to_vec());
        self.spend(things.len(), span)?;
        let mut shapes = Vec::new();
        for entity in things {
            let is_inside = self.holders(self.entity(entity).frame.namespace).iter().any(|&id| Some(id) == instance);
            if is_inside && matches!(self.kind_of(entity), Some(Kind::Rig | Kind::Walker)) {
                let owner = self.entity_value(entity, span)?;
                shapes.extend(self.contents(&owner, span)?);
            } else if is_inside && self.written(entity, SHAPE).is_some() {
                shapes.push(self.placed_thing(ThingId(self.entity(entity).number))?);
            }
        }
        Ok(shapes)
    }

    /// Finds out which things have which parent.
    fn adopt(&mut self, span: Span) -> Result<(), Failed> {
        if !self.is_expanded {
            let message = "the bounds of a group cannot settle which elements there are";
            return Err(self.report(Diagnostic::error("circle", message).label(span, "").help("use those of a shape")));
        }
        while let Some(&entity) = self.numbering.all(Class::Thing).get(self.scene.adopted) {
            let id = ThingId(self.scene.adopted as u32);
            let owner = self.scene.rigs.home(id).map(|(_, parent)| parent);
            let parent = match self.given(entity, PARENT).transpose()?.as_ref().and_then(Value::as_known) {
                Some(&ir::Value::Thing(parent)) => Some(parent),
                _ => self.scene.thing(id).map_or(owner, |thing| thing.parent),
            };
            parent.into_iter().for_each(|parent| self.scene.children.entry(parent).or_default().push(id));
            self.scene.adopted += 1;
        }
        Ok(())
    }

    /// A member that a thing has from a file, such as the `output` of a light in a stage, or in `edits`.
    pub(super) fn innate(&mut self, id: ThingId, name: &str, span: Span) -> Result<Option<Value>, Failed> {
        if let Some(value) = self.readout(id, name, span) {
            return value.map(Some);
        }
        let is_prim = self.scene.thing(id).is_some() && !self.scene.thunks.contains_key(&id);
        if name == PRIMS.0 && self.kind_of(self.thing_entity(id)) == Some(Kind::Stage) {
            return Ok(Some(Value::new(Type::Group, Form::Prims(id))));
        }
        let role = match self.scene.thing(id) {
            _ if ![OUTPUT, FOV, SHAPE].iter().any(|field| field.name == name) => None,
            Some(thing) if is_prim => Some(thing.role.clone()),
            _ => self.edited_role(id)?,
        };
        Ok(match (role, name) {
            (Some(ThingRole::Lamp { lumens, .. }), "output") => Some(Value::quantity(lumens, Dimension::LUMINOUS_FLUX)),
            (Some(ThingRole::Camera { fov }), "fov") => Some(Value::quantity(fov, Dimension::ANGLE)),
            (Some(ThingRole::Solid { shape, .. }), "shape") => {
                Some(Value::known(Type::Shape, ir::Geometry::Shape(shape).into()))
            }
            _ if is_prim && self.kind_of(self.thing_entity(id)).is_some_and(|kind| kind.field(name).is_some()) => {
                let mistake = Diagnostic::error("name", format!("this prim has no `{name}` to read")).label(span, "");
                return Err(self.report(mistake.help("read its `position`, `forward`, `up` or `bounds`")));
            }
            _ => None,
        })
    }
}
