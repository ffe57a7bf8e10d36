//! What a formula reads of a placed thing.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_geometry::Placement;
use diorama_ir::{self as ir, Expr, Function, Space, ThingId, ThingRole};
use glam::DVec3;

use super::reading;
use super::thing::{DIRECTION, POINT};
use crate::catalog::scene::*;
use crate::catalog::{Kind, belt};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::expand::NamespaceId;
use crate::eval::types::Type;
use crate::eval::value::{Form, Reads, Value};

impl Evaluator<'_> {
    /// The placement of an instance or a flow element in the world.
    pub(super) fn fixed_placement(
        &mut self,
        value: &Value,
        span: Span,
    ) -> Result<Placement, ErrorReported> {
        let entity = match (&value.form, value.as_known().and_then(ir::Value::element)) {
            (&Form::Instance(namespace), _) => return self.placement(namespace),
            (_, Some(element)) => self.element_entity(element),
            _ if value.ty.is_placed() => {
                let message =
                    "which thing this is must be known before the run, or picked from a list";
                return Err(self.report(Diagnostic::error(Code::Formula, message).label(span, "")));
            }
            _ => return Err(self.mismatch("this", "a placed thing", &value.ty, span)),
        };
        if self.kind_of(entity) == Some(Kind::Vehicle) {
            let message = format!(
                "`{}` is a fleet that drives about, and has no one place",
                self.entity(entity).name
            );
            return Err(self.report(
                Diagnostic::error(Code::Value, message)
                    .label(span, "")
                    .help("use one of its nodes"),
            ));
        }
        let namespace = self.entity(entity).frame.namespace;
        let own = self.placement(namespace)? * self.own_placement(entity)?;
        if let Some(path) = self.given(entity, belt::PATH).transpose()? {
            let start = path
                .as_known()
                .and_then(|path| ir::curve(path).ok())
                .ok_or(ErrorReported)?
                .along(0.0)
                .position;
            return Ok(own * Placement::new(start, Default::default(), DVec3::ONE));
        }
        if self.written(entity, AT).is_some() || self.is_placed(namespace) {
            return Ok(own);
        }
        if self.is_flawed(entity) || self.kind_of(entity).is_none() {
            return Err(ErrorReported);
        }
        let diagnostic = Diagnostic::error(
            Code::Missing,
            format!("`{}` has no place of its own", self.entity(entity).name),
        );
        Err(self.report(
            diagnostic
                .label(span, "")
                .help("give it one, as in `at: (4, 2) m`"),
        ))
    }

    /// A placed thing in the form that the functions of `ir::Space` take.
    pub fn placed(&mut self, value: &Value, span: Span) -> Result<Value, ErrorReported> {
        match (&value.form, value.as_known()) {
            (_, Some(&ir::Value::Thing(id))) => self.placed_thing(id),
            _ if reading::is_own_thing(value) => Ok(value.clone().typed(Type::Any)),
            (Form::Pick(pick), _) if let Some(members) = pick.list.members() => {
                self.spend(members.len(), span)?;
                let all =
                    self.try_each(members.iter(), |this, member| this.placed(&member, span))?;
                Ok(Value::pick(
                    self.list(all, |_| span, span)?,
                    pick.index.clone(),
                ))
            }
            _ => Ok(Value::known(
                Type::Any,
                ir::Value::placed(&self.fixed_placement(value, span)?, None),
            )),
        }
    }

    /// A thing with its placement and its shape, in the form that the functions of `ir::Space`
    /// take.
    pub(super) fn placed_thing(&mut self, id: ThingId) -> Result<Value, ErrorReported> {
        let placed = self.posed_thing(id)?;
        self.with_played_shape(id, placed)
    }

    /// [`Self::placed_thing`] for a use that reads no shape.
    fn posed_thing(&mut self, id: ThingId) -> Result<Value, ErrorReported> {
        self.build_thing(id)?;
        Ok(match self.static_placement(id) {
            Some(world) => Value::known(
                Type::Any,
                ir::Value::placed(
                    &world,
                    self.scene.thing(id).ok_or(ErrorReported)?.role.shape(),
                ),
            ),
            None if self.scene.moves_continuously(id) => {
                Value::leaf(Type::Any, Expr::Placed(id), Reads::SCENE | Reads::CLOCK)
            }
            None => Value::leaf(Type::Any, Expr::Placed(id), Reads::SCENE),
        })
    }

    /// A value where a point is asked for: a placed thing gives its position, and a list of them
    /// their positions.
    pub fn point_of(&mut self, value: &Value, span: Span) -> Result<Value, ErrorReported> {
        match value.members() {
            _ if value.ty.is_placed() => self
                .read_placed(value, "position", span)
                .ok_or(ErrorReported)?,
            Some(members) if value.ty.innermost().0.is_placed() => {
                self.spend(members.len(), span)?;
                let points =
                    self.try_each(members.iter(), |this, member| this.point_of(&member, span))?;
                self.list(points, |_| span, span)
            }
            _ => Ok(value.clone()),
        }
    }

    /// A thing's position in the world, in the coordinates of the field `at` of an entity.
    pub fn point_for_at(
        &mut self,
        entity: EntityId,
        point: &Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        if self.written(entity, PARENT).is_some() {
            let diagnostic = Diagnostic::error(
                Code::Value,
                "`at` counts inside the `parent`, but a thing's position in the world",
            );
            return Err(self.report(
                diagnostic
                    .label(span, "")
                    .help("remove `parent`, or give a point"),
            ));
        }
        self.local_point(self.entity(entity).frame.namespace, point, span)
    }

    /// A point of the world, in the coordinates of a namespace.
    pub(super) fn local_point(
        &mut self,
        namespace: NamespaceId,
        point: &Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let inward = self.placement(namespace)?.inverse().ok_or(ErrorReported)?;
        let inward = Value::known(Type::Any, ir::Value::placed(&inward, None));
        self.apply(
            Function::Space(Space::ToWorld),
            &[&inward, point],
            POINT,
            span,
        )
    }

    /// `thing.position`, `forward`, `up` or `bounds`; or `None` for any other name.
    pub fn read_placed(
        &mut self,
        value: &Value,
        name: &str,
        span: Span,
    ) -> Option<Result<Value, ErrorReported>> {
        let (function, ty) = match name {
            "position" => (Space::Position, POINT),
            "forward" => (Space::Forward, DIRECTION),
            "up" => (Space::Up, DIRECTION),
            "bounds" => (
                Space::Bounds,
                Type::record([("min", POINT), ("max", POINT)]),
            ),
            _ => return None,
        };
        let placed = match value.as_known() {
            _ if function == Space::Bounds => self.with_contents(value, span),
            Some(&ir::Value::Thing(id)) => self.posed_thing(id),
            _ => self.placed(value, span),
        };
        Some(placed.and_then(|placed| self.apply(Function::Space(function), &[&placed], ty, span)))
    }

    /// A readout, or a member that a thing has from a file, such as the `output` of a light in a
    /// stage or in `edits`.
    pub fn intrinsic_member(
        &mut self,
        id: ThingId,
        name: &str,
        span: Span,
    ) -> Result<Option<Value>, ErrorReported> {
        if let Some(value) = self.readout(id, name, span) {
            return value.map(Some);
        }
        let is_prim = self.scene.is_implicit(id);
        if name == PRIMS.0 && self.kind_of(self.thing_entity(id)) == Some(Kind::Stage) {
            return Ok(Some(Value::new(Type::Group, Form::Prims(id))));
        }
        if let Some(value) = self.played_member(id, name, span) {
            return value.map(Some);
        }
        let role = match self.scene.thing(id) {
            _ if ![OUTPUT, FOV, SHAPE].iter().any(|field| field.name == name) => None,
            Some(thing) if is_prim => Some(thing.role.clone()),
            _ => self.edited_role(id)?,
        };
        Ok(match (role, name) {
            (Some(ThingRole::Lamp { lumens, .. }), "output") => {
                Some(Value::quantity(lumens, Dimension::LUMINOUS_FLUX))
            }
            (Some(ThingRole::Camera { fov }), "fov") => {
                Some(Value::quantity(fov, Dimension::ANGLE))
            }
            (Some(ThingRole::Solid { shape, .. }), "shape") => {
                Some(Value::known(Type::Shape, ir::Geometry::Shape(shape).into()))
            }
            _ if is_prim
                && self
                    .kind_of(self.thing_entity(id))
                    .is_some_and(|kind| kind.field(name).is_some()) =>
            {
                let error =
                    Diagnostic::error(Code::Name, format!("this prim has no `{name}` to read"))
                        .label(span, "");
                return Err(
                    self.report(error.help("read its `position`, `forward`, `up` or `bounds`"))
                );
            }
            _ => None,
        })
    }
}
