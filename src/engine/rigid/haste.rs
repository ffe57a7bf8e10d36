//! Keeps fast bodies from passing through thin ones.
//!
//! A body looks for contacts as far ahead as it goes in a step. Rapier's own way, which stops it short, loses time and
//! sees only what is fixed.

use glam::DVec3;
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::query::{ShapeCastOptions, cast_shapes};
use rapier3d_f64::parry::shape::Ball;
use rapier3d_f64::prelude::{Aabb, RigidBody};

use super::Rigid;
use super::body::{Body, BodyId};

/// With no more bodies awake, there is time to solve an impact with care.
const FEW_BODIES: usize = 32;
/// In m/s.
const HARD_LANDING: f64 = 1.0;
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
        let is_reached = |&(grade, from): &(Haste, f64)| travel > from * if self >= grade { 0.7 } else { 1.0 };
        grades.into_iter().find(is_reached).map_or(Haste::Slow, |(grade, _)| grade)
    }
}

impl Rigid<'_> {
    /// Notes how each body that is awake moves, and grades it. Gives how many there are.
    pub(super) fn look_ahead(&mut self, span: f64) -> usize {
        let (mut awake, mut changed, mut may_land_flat) = (0, Vec::new(), false);
        let fall = self.laws.gravity.length() * span;
        for (handle, moved) in self.world.active_bodies() {
            let Some(body) = self.bodies.get_mut(handle.into()) else { continue };
            awake += 1;
            // An impact may take two steps.
            may_land_flat |= !body.is_ball && body.before.velocity.length().max(moved.linvel().length()) > HARD_LANDING;
            body.before = moved.into();
            let haste = body.haste.at((moved.linvel().length() + fall) * span, self.tuning.near(), body.thickness);
            // What lies loose trembles, while a joint or a formula may turn a body ever so slowly.
            let least = if body.is_turning { TREMBLING / 2.0 } else { TREMBLING };
            let is_turning =
                body.is_joined || !moved.is_dynamic() || (!body.is_ball && moved.angvel().length() > least);
            if (body.haste, body.is_turning) != (haste, is_turning) {
                (body.haste, body.is_turning) = (haste, is_turning);
                changed.push(BodyId::from(handle));
            }
        }
        changed.into_iter().for_each(|id| self.equip(id));
        self.set_passes(may_land_flat && awake <= FEW_BODIES);
        awake
    }

    /// Puts back each body whose core has still gone through something that is fixed or driven. That happens to one
    /// that is struck during the step, or that a hit on a corner sets spinning.
    pub(super) fn catch_tunnelling(&mut self, span: f64) {
        let caught: Vec<_> = (self.world.active_bodies())
            .filter(|(_, moved)| moved.is_dynamic())
            .filter_map(|(handle, moved)| Some((handle, self.crossing(self.bodies.get(handle.into())?, moved, span)?)))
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
    fn crossing(&self, body: &Body, moved: &RigidBody, span: f64) -> Option<(DVec3, DVec3)> {
        let (core, thickness) = (body.core - body.solid.center, body.thickness);
        let from = body.before.center + body.before.turn * core;
        let to = moved.center_of_mass() + *moved.rotation() * core;
        if from.distance_squared(to) < thickness * thickness / 4.0 {
            return None;
        }
        let ball = Ball::new(thickness / 4.0);
        let bounds = Aabb::new(from.min(to) - ball.radius, from.max(to) + ball.radius);
        let hits = self.near(bounds, body.mask).filter_map(|(other, collider)| {
            let wall = Some(&self.world.bodies[other.handle]).filter(|wall| !wall.is_dynamic())?;
            // Joined bodies do not collide.
            let mut joints = self.world.impulse_joints.joints_between(body.handle, other.handle);
            if joints.any(|(_, joint)| !joint.data.contacts_enabled) {
                return None;
            }
            let carried = wall.velocity_at_point(to);
            let start = from + carried * span;
            let options =
                ShapeCastOptions { stop_at_penetration: false, ..ShapeCastOptions::with_max_time_of_impact(1.0) };
            let pose = Pose::from_translation(start);
            let hit =
                cast_shapes(collider.position(), DVec3::ZERO, collider.shape(), &pose, to - start, &ball, options);
            let hit = hit.ok().flatten().filter(|hit| hit.time_of_impact > 0.0)?;
            let normal = collider.position().rotation * hit.normal1;
            let back = (start - to) * (1.0 - hit.time_of_impact) + normal * (thickness - ball.radius);
            Some((hit.time_of_impact, back, normal * (carried - moved.linvel()).dot(normal).max(0.0)))
        });
        hits.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, back, change)| (back, change))
    }
}
