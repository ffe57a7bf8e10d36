//! Continuous collision detection (CCD), which keeps fast bodies from tunnelling through thin ones.
//!
//! It uses speculative contacts: a body looks for contacts as far ahead as it goes in a step.
//! Rapier's own CCD, which stops a body short, loses time and sees only what is fixed.

use diorama_ir::Physics;
use glam::DVec3;
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::query::{ShapeCastOptions, cast_shapes};
use rapier3d_f64::parry::shape::Ball;
use rapier3d_f64::prelude::{Aabb, QueryFilter, RigidBody};

use super::Heaps;
use super::id_of;
use crate::rigid::body::{Bodies, BodyId, BodyStatus, SimulatedBody};

/// The spin in rad/s up to which a free body counts as not turning.
const TREMBLING: f64 = 0.05;

/// How much CCD a body needs, by how far it goes in a step. Each mode costs more than the one
/// before, so a body has the lowest that keeps it out of others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CcdMode {
    /// None: it goes no further than contacts are looked for anyway.
    Off,
    /// Speculative contacts are looked for along its path.
    Speculative,
    /// It goes so far that some of those are with things that it will miss, so a shape cast checks
    /// them.
    Swept,
}

impl CcdMode {
    /// The mode for a body that has this one, and goes `travel` in a step. There is hysteresis,
    /// since changing costs time too.
    fn at(self, travel: f64, near: f64, thickness: f64) -> CcdMode {
        let reaches = |mode: CcdMode, threshold: f64| {
            let hysteresis = if self >= mode { 0.7 } else { 1.0 };
            travel > threshold * hysteresis
        };
        if reaches(CcdMode::Swept, thickness) {
            CcdMode::Swept
        } else if reaches(CcdMode::Speculative, near / 2.0) {
            CcdMode::Speculative
        } else {
            CcdMode::Off
        }
    }
}

/// A wall that a body's core has gone through, and how to undo that.
struct Crossing {
    /// When it happened, as a fraction of the step.
    time: f64,
    /// The move that puts the body back.
    shift: DVec3,
    velocity_change: DVec3,
}

impl Heaps {
    /// Updates the CCD mode of each body that is awake.
    pub(super) fn update_ccd_modes(&mut self, bodies: &Bodies) {
        let awake: Vec<BodyId> = self
            .world
            .active_bodies()
            .map(|(_, rapier_body)| id_of(rapier_body))
            .collect();
        for id in awake {
            let body = &bodies[id];
            if self.choose_ccd_mode(body) {
                self.configure(body);
            }
        }
    }

    /// Chooses a body's CCD mode, and notes whether it turns. Returns whether either has changed.
    pub(super) fn choose_ccd_mode(&mut self, body: &SimulatedBody) -> bool {
        let dt = self.world.integration_parameters.dt;
        let travel = (body.state.velocity.length() + self.world.gravity.length() * dt) * dt;
        if body.status == BodyStatus::Fixed {
            return false;
        }
        let Some(member) = self.members.get_mut(body.id) else {
            return false;
        };
        let ccd = member
            .ccd
            .at(travel, self.tuning.near(), body.geometry.thickness);
        // What lies loose trembles, while a formula may turn a body ever so slowly.
        let least = if member.is_turning {
            TREMBLING / 2.0
        } else {
            TREMBLING
        };
        let is_turning = body.status == BodyStatus::Driven
            || (!body.geometry.is_ball && body.state.spin.length() > least);
        let is_changed = member.ccd != ccd || member.is_turning != is_turning;
        member.ccd = ccd;
        member.is_turning = is_turning;
        is_changed
    }

    /// Puts back each body whose core has still gone through something that is fixed or driven.
    /// That happens to one that is struck during the step, or that a hit on a corner sets spinning.
    pub(super) fn catch_tunnelling(&mut self, bodies: &Bodies, physics: &Physics) {
        let dt = self.world.integration_parameters.dt;
        let caught: Vec<_> = self
            .world
            .active_bodies()
            .filter(|(_, rapier_body)| rapier_body.is_dynamic())
            .filter_map(|(handle, rapier_body)| {
                Some((handle, self.crossing(rapier_body, bodies, physics)?))
            })
            .collect();
        for (handle, crossing) in caught {
            let rapier_body = &mut self.world.bodies[handle];
            rapier_body.set_translation(rapier_body.translation() + crossing.shift, true);
            rapier_body.set_linvel(rapier_body.linvel() + crossing.velocity_change, true);
            // It has hit with more than a corner by now.
            let most = 1.0 / dt;
            rapier_body.set_angvel(rapier_body.angvel().clamp_length_max(most), true);
        }
    }

    /// Sweeps a small ball along the path of a body's core, and returns the first wall that it has
    /// gone through.
    fn crossing(
        &self,
        rapier_body: &RigidBody,
        bodies: &Bodies,
        physics: &Physics,
    ) -> Option<Crossing> {
        let dt = self.world.integration_parameters.dt;
        let body = &bodies[id_of(rapier_body)];
        let core = body.geometry.core - body.geometry.solid.center;
        let thickness = body.geometry.thickness;
        let from = body.state.center + body.state.turn * core;
        let to = rapier_body.center_of_mass() + *rapier_body.rotation() * core;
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
            if !bodies[id_of(wall)].mask.meets(body.mask, physics.lone_mask) {
                return None;
            }
            let carried = wall.velocity_at_point(to);
            let start = from + carried * dt;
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
            let back = (start - to) * (1.0 - hit.time_of_impact);
            Some(Crossing {
                time: hit.time_of_impact,
                shift: back + normal * (thickness - ball.radius),
                velocity_change: normal * (carried - rapier_body.linvel()).dot(normal).max(0.0),
            })
        });
        hits.min_by(|one, other| one.time.total_cmp(&other.time))
    }
}
