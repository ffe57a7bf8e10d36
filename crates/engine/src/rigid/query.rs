//! Spatial queries on the bodies: overlap tests, nearest points and ray casts.

use diorama_geometry::Shape;
use diorama_ir::Mask;
use glam::DVec3;
use rapier3d_f64::parry::query::{Ray, intersection_test};
use rapier3d_f64::prelude::Aabb;

use super::RigidWorld;
use super::body::{BodyId, NewBody, SimulatedBody};
use super::geometry::frame;

/// A point on the surface of a body, as a query has found it.
#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint {
    pub body: BodyId,
    pub position: DVec3,
    /// The normal, which points out of a solid. On an open surface it points toward the query.
    pub normal: DVec3,
    /// The distance from the query's point, which is negative inside a solid.
    pub distance: f64,
    /// The velocity of the surface there, a conveyor's included.
    pub velocity: DVec3,
    pub friction: f64,
    pub static_friction: f64,
    pub bounce: f64,
    pub is_free: bool,
}

impl RigidWorld<'_> {
    /// Whether a new body would overlap none that it collides with.
    pub fn has_room(&self, new: &NewBody) -> bool {
        let geometry = self.geometries.peek(&new.shape, new.pose.scale, true);
        let pose = frame(&new.pose) * geometry.offset;
        let mask = new.matter.mask.unwrap_or(Mask::MOVING);
        let bounds = geometry.shape.compute_aabb(&pose);
        self.near(bounds, mask).all(|other| {
            let test = intersection_test(
                &pose,
                &*geometry.shape,
                &other.shape_frame(),
                &*other.geometry.shape,
            );
            !test.is_ok_and(|test| test.intersecting)
        })
    }

    /// Calls `each` with the nearest point of every body that `mask` meets, and that is within
    /// `reach` of a point or holds it.
    pub fn touches(
        &self,
        point: DVec3,
        reach: f64,
        mask: Mask,
        mut each: impl FnMut(SurfacePoint),
    ) {
        for body in self.near(Aabb::from_half_extents(point, DVec3::splat(reach)), mask) {
            let frame = body.shape_frame();
            let nearest = body.geometry.shape.project_point(&frame, point, false);
            let is_inside = nearest.is_inside
                && (body.geometry.solid.volume > 0.0 || *body.shape == Shape::Plane);
            let away = point - nearest.point;
            let side = if is_inside { -1.0 } else { 1.0 };
            let distance = away.length() * side;
            if distance > reach {
                continue;
            }
            // A point on the surface gives no direction.
            let exact = || {
                let placement = self.body(body.id).pose.placement();
                Some(body.shape.closest(&placement, point)?.normal)
            };
            let normal = if distance.abs() > 1e-9 {
                away / distance
            } else {
                exact().unwrap_or(DVec3::Z)
            };
            each(self.touch(body, nearest.point, normal, distance));
        }
    }

    /// The first surface on the line from one point to another, among the bodies that `counts`
    /// accepts. Its normal faces the start.
    pub fn cast(
        &self,
        from: DVec3,
        to: DVec3,
        mask: Mask,
        counts: impl Fn(BodyId) -> bool,
    ) -> Option<SurfacePoint> {
        let direction = (to - from).try_normalize()?;
        let length = from.distance(to);
        let ray = Ray::new(from, direction);
        let near = self
            .near(Aabb::new(from.min(to), from.max(to)), mask)
            .filter(|body| counts(body.id));
        let hits = near.filter_map(|body| {
            let frame = body.shape_frame();
            let shape = &body.geometry.shape;
            let hit = shape.cast_ray_and_get_normal(&frame, &ray, length, true)?;
            Some((body, hit.time_of_impact, hit.normal.try_normalize()?))
        });
        let (body, distance, normal) = hits.min_by(|one, other| one.1.total_cmp(&other.1))?;
        let normal = if normal.dot(direction) > 0.0 {
            -normal
        } else {
            normal
        };
        Some(self.touch(body, ray.point_at(distance), normal, distance))
    }

    /// The bodies that `mask` meets, and that may be within the bounds now or in the next step.
    pub(super) fn near(&self, bounds: Aabb, mask: Mask) -> impl Iterator<Item = &SimulatedBody> {
        let in_heaps = self.heaps.iter().flat_map(move |heaps| heaps.near(bounds));
        let all = self
            .broad_phase
            .near(bounds)
            .chain(in_heaps)
            .map(|id| &self.bodies[id]);
        all.filter(move |body| body.mask.meets(mask, self.physics.lone_mask))
    }

    fn touch(
        &self,
        body: &SimulatedBody,
        position: DVec3,
        normal: DVec3,
        distance: f64,
    ) -> SurfacePoint {
        SurfacePoint {
            body: body.id,
            position,
            normal,
            distance,
            velocity: body.state.velocity_at(position)
                + body.conveyor_velocity(body.state.turn, normal),
            friction: body.friction,
            static_friction: body.static_friction,
            bounce: body.bounce,
            is_free: body.status.is_free(),
        }
    }
}
