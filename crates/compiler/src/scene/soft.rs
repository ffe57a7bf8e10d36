//! The ends of springs, the points of cloth, and `self` in a force or the wind.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_geometry::{Shape, coil};
use diorama_ir::{self as ir, MAX_CLOTH_POINTS, Reading, ThingId};

use super::reading;
use super::thing::POINT;
use crate::catalog::soft::{ON, RADIUS, SHAPE};
use crate::catalog::{Kind, Kinds, Timing};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::expand::NamespaceId;
use crate::eval::types::Type;
use crate::eval::value::Value;

impl Evaluator<'_> {
    /// A placed thing as a point in the coordinates of a namespace. Any other value stays as it is.
    pub fn point_in(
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
    pub fn spots(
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
        let points = self.try_each(members.iter(), |this, member| {
            this.point_in(namespace, &member, span)
        })?;
        self.list(points, |_| span, span)
    }

    /// The value of `self` in a force, which has what all the things that it acts on have.
    pub fn pushed_thing(&mut self, owner: EntityId) -> Result<Value, ErrorReported> {
        let on = self.given(owner, ON).transpose()?;
        let kinds = match on.as_ref().map(|on| on.ty.innermost().0) {
            Some(&Type::Element(kinds)) => kinds,
            _ => Kinds::PUSHED,
        };
        Ok(reading::own_thing(kinds))
    }

    /// The shape that a particle or a spring is drawn with. A radius that is random is the engine's
    /// to give.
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
        self.build_thing(thing)?;
        let span = self
            .written(self.thing_entity(thing), SHAPE)
            .ok_or(ErrorReported)?
            .value
            .span;
        let built = self.scene.thing(thing).ok_or(ErrorReported)?;
        let (code, message, help) = match built.role.shape().map(|shape| &**shape) {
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

    /// `cloth.points`.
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
