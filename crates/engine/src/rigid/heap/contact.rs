//! Hooks that add what rapier's contacts lack: conveyors, static friction, and a test of whether a
//! fast body will really hit.

use diorama_geometry::Shape;
use diorama_ir::Mask;
use glam::DVec3;
use rapier3d_f64::parry::query::{ShapeCastOptions, cast_shapes};
use rapier3d_f64::parry::utils::PoseOpt;
use rapier3d_f64::prelude::{
    ContactModificationContext, PairFilterContext, PhysicsHooks, RigidBody, SolverContact,
    SolverFlags,
};

use super::HeapMembers;
use super::ccd::CcdMode;
use super::id_of;
use crate::rigid::STICKING_SPEED;
use crate::rigid::body::Bodies;

/// The cosine of the angle within which two normals count as the same.
const ALIKE: f64 = 0.999;

/// What rapier calls back for each pair of bodies that has hooks turned on.
pub(super) struct ContactHooks<'r> {
    pub bodies: &'r Bodies,
    pub members: &'r HeapMembers,
    pub lone_mask: Mask,
    /// The seconds of the step.
    pub dt: f64,
    /// How far apart two bodies at rest may be, and have a contact.
    pub near: f64,
}

impl PhysicsHooks for ContactHooks<'_> {
    fn filter_contact_pair(&self, pair: &PairFilterContext) -> Option<SolverFlags> {
        let [one, other] = [pair.rigid_body1?, pair.rigid_body2?]
            .map(|handle| self.bodies[id_of(&pair.bodies[handle])].mask);
        one.meets(other, self.lone_mask).then(SolverFlags::default)
    }

    fn modify_solver_contacts(&self, pair: &mut ContactModificationContext) {
        let Some(first) = pair.rigid_body1 else {
            return;
        };
        let Some(second) = pair.rigid_body2 else {
            return;
        };
        let first = &pair.bodies[first];
        let second = &pair.bodies[second];
        let one = &self.bodies[id_of(first)];
        let other = &self.bodies[id_of(second)];
        let ccd = self.members[one.id].ccd.max(self.members[other.id].ccd);
        if ccd > CcdMode::Off {
            self.keep_spread_points(pair, [first, second]);
        }
        if ccd == CcdMode::Swept && *one.shape != Shape::Plane && *other.shape != Shape::Plane {
            self.verify_speculative(pair, [first, second]);
        }
        let Some(contact) = pair.rigid_mut() else {
            return;
        };
        let normal = *contact.normal;
        let conveyed = one.conveyor_velocity(*first.rotation(), normal)
            - other.conveyor_velocity(*second.rotation(), normal);
        let mut is_stuck = true;
        for point in contact.solver_contacts.iter_mut() {
            point.tangent_velocity = conveyed;
            let slip = first.velocity_at_point(point.anchor1) + conveyed
                - second.velocity_at_point(point.anchor2);
            is_stuck &= slip.reject_from(normal).length() < STICKING_SPEED;
        }
        if is_stuck {
            *contact.friction = one.static_friction.min(other.static_friction);
        }
    }
}

impl ContactHooks<'_> {
    /// Picks up to four points that span the contact. Of more than four that are still far off,
    /// rapier keeps one, and a box that lands flat would tip over it.
    fn keep_spread_points(
        &self,
        pair: &mut ContactModificationContext,
        [first, second]: [&RigidBody; 2],
    ) {
        let poses =
            [pair.collider1, pair.collider2].map(|collider| *pair.colliders[collider].position());
        let Some(contact) = pair
            .rigid_mut()
            .filter(|contact| contact.manifold.points.len() > 4)
        else {
            return;
        };
        let Some(&sample) = contact.solver_contacts.first() else {
            return;
        };
        let manifold = contact.manifold;
        let normal = *contact.normal;
        let poses = [
            manifold.subshape_pos1().prepend_to(&poses[0]),
            manifold.subshape_pos2().prepend_to(&poses[1]),
        ];
        let all = manifold.points.iter().enumerate().map(|(index, point)| {
            let mut made = sample;
            made.anchor1 = poses[0] * point.local_p1;
            made.anchor2 = poses[1] * point.local_p2;
            made.dist = point.dist;
            made.contact_id = [index as _];
            made
        });
        let at_end = |point: &SolverContact| {
            let velocity =
                second.velocity_at_point(point.anchor2) - first.velocity_at_point(point.anchor1);
            point.dist + velocity.dot(normal) * self.dt
        };
        let reached: Vec<_> = all
            .filter(|point| point.dist.min(at_end(point)) < self.near)
            .collect();
        let best = |score: &dyn Fn(&SolverContact) -> f64| {
            reached.iter().max_by(|a, b| score(a).total_cmp(&score(b)))
        };
        let middle =
            reached.iter().map(|point| point.anchor1).sum::<DVec3>() / reached.len() as f64;
        // Among points that are equally deep, this picks the outermost.
        let Some(deepest) = best(&|point| point.anchor1.distance(middle) / 1000.0 - point.dist)
        else {
            return;
        };
        let Some(farthest) = best(&|point| point.anchor1.distance(deepest.anchor1)) else {
            return;
        };
        let across = (farthest.anchor1 - deepest.anchor1).cross(normal);
        let sides = [1.0, -1.0].map(|side| best(&|point| side * point.anchor1.dot(across)));
        contact.solver_contacts.clear();
        let corners = [deepest, farthest].into_iter();
        for point in corners.chain(sides.into_iter().flatten()) {
            let differs = |kept: &SolverContact| kept.contact_id != point.contact_id;
            if contact.solver_contacts.iter().all(differs) {
                contact.solver_contacts.push(*point);
            }
        }
    }

    /// Checks a speculative contact with a shape cast, and drops or corrects it. Such a contact is
    /// an endless wall across the shortest line between the two. It would stop a body that only
    /// passes close by, and turn a glancing hit into a straight one.
    fn verify_speculative(
        &self,
        pair: &mut ContactModificationContext,
        [first, second]: [&RigidBody; 2],
    ) {
        let one = &pair.colliders[pair.collider1];
        let other = &pair.colliders[pair.collider2];
        let Some(contact) = pair.rigid_mut() else {
            return;
        };
        let points = &mut *contact.solver_contacts;
        if points.is_empty() || points.iter().any(|point| point.dist < self.near / 2.0) {
            return;
        }
        let options = ShapeCastOptions {
            max_time_of_impact: 1.5 * self.dt,
            target_distance: self.near / 100.0,
            stop_at_penetration: true,
            compute_impact_geometry_on_penetration: false,
        };
        let velocity = second.linvel() - first.linvel();
        let cast = cast_shapes(
            one.position(),
            DVec3::ZERO,
            one.shape(),
            other.position(),
            velocity,
            other.shape(),
            options,
        );
        let hit = match cast {
            Ok(Some(hit)) if hit.time_of_impact > 0.0 => hit,
            Ok(None) => {
                points.clear();
                return;
            }
            _ => return,
        };
        // Rapier has one point for both bodies, which can be in the right place for only one of
        // them.
        let at = match (first.is_dynamic(), second.is_dynamic()) {
            (true, false) => *one.position() * hit.witness1,
            (false, true) => *other.position() * hit.witness2,
            _ => return,
        };
        let normal = one.position().rotation * hit.normal1;
        if normal.dot(*contact.normal) < ALIKE {
            let dist = -velocity.dot(normal) * hit.time_of_impact;
            let [anchor1, anchor2] = if first.is_dynamic() {
                [at, at + normal * dist]
            } else {
                [at - normal * dist, at]
            };
            points.truncate(1);
            points[0].anchor1 = anchor1;
            points[0].anchor2 = anchor2;
            points[0].dist = dist;
            *contact.normal = normal;
        }
    }
}
