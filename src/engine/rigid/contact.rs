//! What rapier's contacts lack: conveyors, static friction, and a look at whether a fast body will really hit.

use glam::{DQuat, DVec3};
use rapier3d_f64::parry::query::{ShapeCastOptions, cast_shapes};
use rapier3d_f64::prelude::{ContactModificationContext, PairFilterContext, PhysicsHooks, SolverFlags};

use super::body::{Bodies, Body, Haste};
use crate::geometry::Shape;
use crate::ir::Mask;

/// A contact that slips slower than this many m/s has its static friction.
const STUCK: f64 = 2e-3;

pub struct Surfaces<'r> {
    pub bodies: &'r Bodies,
    pub lone_mask: Mask,
    /// The seconds of the step.
    pub span: f64,
    pub near: f64,
}

impl Body {
    /// The velocity of its surface against itself, where that has this normal. A belt keeps its speed up a slope.
    pub fn conveying(&self, turn: DQuat, normal: DVec3) -> DVec3 {
        if self.surface_velocity == DVec3::ZERO {
            return DVec3::ZERO;
        }
        let (speed, along) = (self.surface_velocity.length(), (turn * self.surface_velocity).reject_from(normal));
        along * speed / along.length().max(speed / 2.0)
    }
}

impl PhysicsHooks for Surfaces<'_> {
    fn filter_contact_pair(&self, pair: &PairFilterContext) -> Option<SolverFlags> {
        let [one, other] = [pair.rigid_body1?, pair.rigid_body2?].map(|handle| self.bodies[handle.into()].mask);
        one.meets(other, self.lone_mask).then(SolverFlags::default)
    }

    fn modify_solver_contacts(&self, pair: &mut ContactModificationContext) {
        let (Some(first), Some(second)) = (pair.rigid_body1, pair.rigid_body2) else { return };
        let (one, other) = (&self.bodies[first.into()], &self.bodies[second.into()]);
        let (first, second) = (&pair.bodies[first], &pair.bodies[second]);
        let is_missed = one.haste.max(other.haste) >= Haste::Fast
            && *one.shape != Shape::Plane
            && *other.shape != Shape::Plane
            && self.is_missed(pair, second.linvel() - first.linvel());
        let Some(contact) = pair.rigid_mut() else { return };
        if is_missed {
            return contact.solver_contacts.clear();
        }
        let normal = *contact.normal;
        let conveyed = one.conveying(*first.rotation(), normal) - other.conveying(*second.rotation(), normal);
        let mut is_stuck = true;
        for point in contact.solver_contacts.iter_mut() {
            point.tangent_velocity = conveyed;
            let slip = first.velocity_at_point(point.anchor1) + conveyed - second.velocity_at_point(point.anchor2);
            is_stuck &= slip.reject_from(normal).length() < STUCK;
        }
        if is_stuck {
            *contact.friction = one.static_friction.min(other.static_friction);
        }
    }
}

impl Surfaces<'_> {
    /// A contact ahead of time is an endless wall, which would stop a body that only passes close by.
    fn is_missed(&self, pair: &ContactModificationContext, velocity: DVec3) -> bool {
        let points = pair.rigid().map_or(&[][..], |contact| &contact.solver_contacts[..]);
        if points.is_empty() || points.iter().any(|point| point.dist < self.near / 2.0) {
            return false;
        }
        let (one, other) = (&pair.colliders[pair.collider1], &pair.colliders[pair.collider2]);
        let options = ShapeCastOptions {
            max_time_of_impact: 1.5 * self.span,
            target_distance: self.near / 4.0,
            stop_at_penetration: true,
            compute_impact_geometry_on_penetration: false,
        };
        let hit =
            cast_shapes(one.position(), DVec3::ZERO, one.shape(), other.position(), velocity, other.shape(), options);
        hit.is_ok_and(|hit| hit.is_none())
    }
}
