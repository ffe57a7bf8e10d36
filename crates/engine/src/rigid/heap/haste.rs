//! Keeps fast bodies from passing through thin ones.
//!
//! A body looks for contacts as far ahead as it goes in a step. Rapier's own way, which stops it short, loses time and
//! sees only what is fixed.

use diorama_ir::Physics;
use glam::DVec3;
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::query::{ShapeCastOptions, cast_shapes};
use rapier3d_f64::parry::shape::Ball;
use rapier3d_f64::prelude::{Aabb, QueryFilter, RigidBody};

use super::Heaps;
use super::id_of;
use crate::rigid::body::{Bodies, Body, BodyId, Status};

/// In rad/s.
const TREMBLING: f64 = 0.05;

/// How far a body goes in a step. Each grade costs more, so a body has the lowest that keeps it out of others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Haste {
    /// No further than contacts are looked for anyway.
    Slow,
    /// Contacts are looked for along its way.
    Brisk,
    /// So far that some of those are with things that it will miss, and must be sifted out.
    Fast,
}

impl Haste {
    /// It keeps a grade for a little longer than it needs to, since changing costs time too.
    fn at(self, travel: f64, near: f64, thickness: f64) -> Haste {
        let grades = [(Haste::Fast, thickness), (Haste::Brisk, near / 2.0)];
        let is_reached =
            |&(grade, from): &(Haste, f64)| travel > from * if self >= grade { 0.7 } else { 1.0 };
        grades
            .into_iter()
            .find(is_reached)
            .map_or(Haste::Slow, |(grade, _)| grade)
    }
}

impl Heaps {
    /// Grades each body that is awake.
    pub(super) fn look_ahead(&mut self, bodies: &Bodies) {
        let awake: Vec<BodyId> = self
            .world
            .active_bodies()
            .map(|(_, moved)| id_of(moved))
            .collect();
        for id in awake {
            let body = &bodies[id];
            if self.grade(body) {
                self.equip(body);
            }
        }
    }

    /// Says whether that has changed anything.
    pub(super) fn grade(&mut self, body: &Body) -> bool {
        let span = self.world.integration_parameters.dt;
        let travel = (body.state.velocity.length() + self.world.gravity.length() * span) * span;
        let Some(member) = self
            .members
            .get_mut(body.id)
            .filter(|_| body.status != Status::Fixed)
        else {
            return false;
        };
        let haste = member
            .haste
            .at(travel, self.tuning.near(), body.form.thickness);
        // What lies loose trembles, while a formula may turn a body ever so slowly.
        let least = if member.is_turning {
            TREMBLING / 2.0
        } else {
            TREMBLING
        };
        let is_turning = body.status == Status::Driven
            || (!body.form.is_ball && body.state.spin.length() > least);
        let is_changed = member.haste != haste || member.is_turning != is_turning;
        member.haste = haste;
        member.is_turning = is_turning;
        is_changed
    }

    /// Puts back each body whose core has still gone through something that is fixed or driven. That happens to one
    /// that is struck during the step, or that a hit on a corner sets spinning.
    pub(super) fn catch_tunnelling(&mut self, bodies: &Bodies, laws: &Physics) {
        let span = self.world.integration_parameters.dt;
        let caught: Vec<_> = (self.world.active_bodies())
            .filter(|(_, moved)| moved.is_dynamic())
            .filter_map(|(handle, moved)| Some((handle, self.crossing(moved, bodies, laws)?)))
            .collect();
        for (handle, (shift, change)) in caught {
            let moved = &mut self.world.bodies[handle];
            moved.set_translation(moved.translation() + shift, true);
            moved.set_linvel(moved.linvel() + change, true);
            // It has hit with more than a corner by now.
            let most = 1.0 / span;
            moved.set_angvel(moved.angvel().clamp_length_max(most), true);
        }
    }

    /// How to move the body back, and how to change its velocity.
    fn crossing(
        &self,
        moved: &RigidBody,
        bodies: &Bodies,
        laws: &Physics,
    ) -> Option<(DVec3, DVec3)> {
        let span = self.world.integration_parameters.dt;
        let body = &bodies[id_of(moved)];
        let core = body.form.core - body.form.solid.center;
        let thickness = body.form.thickness;
        let from = body.state.center + body.state.turn * core;
        let to = moved.center_of_mass() + *moved.rotation() * core;
        if from.distance_squared(to) < thickness * thickness / 4.0 {
            return None;
        }
        let ball = Ball::new(thickness / 4.0);
        let bounds = Aabb::new(from.min(to) - ball.radius, from.max(to) + ball.radius);
        let walls = self
            .world
            .intersect_aabb_conservative(bounds, QueryFilter::exclude_dynamic());
        let hits = walls.filter_map(|(_, collider)| {
            let wall = &self.world.bodies[collider.parent()?];
            if !bodies[id_of(wall)].mask.meets(body.mask, laws.lone_mask) {
                return None;
            }
            let carried = wall.velocity_at_point(to);
            let start = from + carried * span;
            let options = ShapeCastOptions {
                stop_at_penetration: false,
                ..ShapeCastOptions::with_max_time_of_impact(1.0)
            };
            let pose = Pose::from_translation(start);
            let hit = cast_shapes(
                collider.position(),
                DVec3::ZERO,
                collider.shape(),
                &pose,
                to - start,
                &ball,
                options,
            );
            let hit = hit.ok().flatten().filter(|hit| hit.time_of_impact > 0.0)?;
            let normal = collider.position().rotation * hit.normal1;
            let back =
                (start - to) * (1.0 - hit.time_of_impact) + normal * (thickness - ball.radius);
            Some((
                hit.time_of_impact,
                back,
                normal * (carried - moved.linvel()).dot(normal).max(0.0),
            ))
        });
        hits.min_by(|one, other| one.0.total_cmp(&other.0))
            .map(|(_, back, change)| (back, change))
    }
}
