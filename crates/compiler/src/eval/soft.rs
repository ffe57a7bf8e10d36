//! The ends of springs, the points of cloth, and `self` in a force or the wind.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_geometry::{Shape, coil};
use diorama_ir::{self as ir, MAX_CLOTH_POINTS, Reading, ThingId};

use super::diagnostics::ErrorReported;
use super::expand::{EntityId, NamespaceId};
use super::thing::POINT;
use super::types::Type;
use super::value::Value;
use super::{Evaluator, reading};
use crate::catalog::soft::{ON, PUSHED, RADIUS, SHAPE};
use crate::catalog::{Kind, Kinds, Timing};

impl Evaluator<'_> {
    /// A placed thing as a point in the coordinates of a namespace. Any other value stays as it is.
    pub(super) fn point_in(
        &mut self,
        namespace: NamespaceId,
        value: &Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        if !value.ty.is_placed() {
            return Ok(value.clone());
        }
        let point = self.point_of(value, span)?;
        self.local_point(namespace, &point, span)
    }

    /// A list of points, in which placed things stand for theirs.
    pub(super) fn spots(
        &mut self,
        owner: EntityId,
        value: Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let Some(members) = value.members() else {
            return Ok(value);
        };
        self.spend(members.len(), span)?;
        let namespace = self.entity(owner).frame.namespace;
        let points = self.each(members.iter(), |this, member| {
            this.point_in(namespace, &member, span)
        })?;
        self.list(points, |_| span, span)
    }

    /// `self` in a force has what all the things that it acts on have.
    pub(super) fn pushed_thing(&mut self, owner: EntityId) -> Result<Value, ErrorReported> {
        let kinds = match self
            .given(owner, ON)
            .transpose()?
            .as_ref()
            .map(|on| on.ty.innermost().0)
        {
            Some(&Type::Element(kinds)) => kinds,
            _ => PUSHED,
        };
        Ok(reading::own_thing(kinds))
    }

    /// What a particle or a spring looks like. A radius that is drawn is the engine's to give.
    pub(super) fn soft_shape(&mut self, entity: EntityId, kind: Kind) -> Option<ir::Value> {
        let shape = match kind {
            Kind::Particle => {
                let radius = self
                    .given(entity, RADIUS)
                    .and_then(|radius| radius.ok()?.as_number());
                Shape::Sphere {
                    radius: radius.unwrap_or(0.0),
                }
            }
            Kind::Spring => Shape::Mesh(coil()),
            _ => return None,
        };
        Some(ir::Geometry::Shape(shape.into()).into())
    }

    /// A mass or a radius that is known before the run, so that other fields can be made of it.
    pub(super) fn known_from_the_start(
        &mut self,
        thing: ThingId,
        kind: Kind,
        name: &str,
    ) -> Option<Value> {
        let is_kept = Kinds::only(Kind::Particle).and(Kind::Cloth).has(kind)
            && ["mass", "radius"].contains(&name);
        let field = kind
            .field(name)
            .filter(|field| is_kept && field.timing == Timing::AtStart)?;
        let value = self
            .given(self.thing_entity(thing), field)
            .map_or_else(|| self.default_of(field), Result::ok)?;
        value.as_known().is_some().then_some(value)
    }

    /// How many points a cloth has, if its shape can be one.
    pub fn count_cloth_points(&mut self, thing: ThingId) -> Result<usize, ErrorReported> {
        self.build(thing)?;
        let span = self
            .written(self.thing_entity(thing), SHAPE)
            .ok_or(ErrorReported)?
            .value
            .span;
        let (code, message, help) = match self
            .scene
            .thing(thing)
            .ok_or(ErrorReported)?
            .role
            .shape()
            .map(|shape| &**shape)
        {
            None => return Ok(0),
            Some(Shape::Plane) => (
                Code::Value,
                "a cloth cannot be the endless floor".into(),
                "make a sheet with `loft`",
            ),
            Some(shape) => match shape.mesh().points().len() {
                count if count <= MAX_CLOTH_POINTS => return Ok(count),
                count => (
                    Code::Limit,
                    format!(
                        "this shape has {count} points, which is past the limit of 200,000 for a cloth"
                    ),
                    "use a coarser mesh",
                ),
            },
        };
        Err(self.report(Diagnostic::error(code, message).label(span, "").help(help)))
    }

    pub(super) fn cloth_points(
        &mut self,
        thing: ThingId,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let count = self.count_cloth_points(thing)?;
        self.spend(count, span)?;
        let points = (0..count as u32)
            .map(|point| self.reading(thing, Reading::ClothPoint(point), POINT))
            .collect();
        self.list(points, |_| span, span)
    }
}
