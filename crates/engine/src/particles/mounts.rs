//! Couples rigid bodies to the mass-spring system.
//!
//! For one step a point stands in for a body, and the body then gets the force that its point has
//! had. So every integrator acts on bodies too, and what a particle loses in momentum a body gains.

use diorama_ir::{BodyMass, Integrator, MassSpringSystem, Model, Point, StableStep};
use glam::DVec3;

use super::equations::PointState;
use crate::rigid::{BodyId, BodyView, RigidWorld};

/// The force and the torque that a body gets in one step.
pub struct BodyForce {
    pub body: BodyId,
    pub force: DVec3,
    pub torque: DVec3,
    /// Whether it is only the drag of still air, which keeps no body awake.
    pub is_passive: bool,
}

/// The point that stands in for a free body in one step.
pub struct BodyProxy {
    point: usize,
    body: BodyId,
    /// The vector from the centre of mass to the point, in the middle of the step.
    lever: DVec3,
    /// The point's velocity at the start of the step.
    velocity: DVec3,
}

/// Puts the mounted points on their bodies. Those of a body that is gone stay behind, at rest.
pub fn follow(mass_spring: &MassSpringSystem, rigid: &RigidWorld, state: &mut PointState) {
    for mount in &mass_spring.mounts {
        state.velocities[mount.point] = DVec3::ZERO;
        if let Some(body) = rigid.body_of(mount.body) {
            let position = mount
                .at
                .map_or(body.center, |at| body.pose.placement().point(at));
            state.positions[mount.point] = position;
            state.velocities[mount.point] = body.velocity + body.spin.cross(position - body.center);
        }
    }
}

/// Readies the points on bodies for a step, and adds one for each body of an inlet where the air or
/// attraction acts.
pub fn prepare_proxies(
    model: &Model,
    mass_spring: &MassSpringSystem,
    rigid: &RigidWorld,
    seconds: f64,
    points: &mut Vec<Point>,
    state: &mut PointState,
) -> Vec<BodyProxy> {
    // A body is moved by a force that is steady through its step. Its swings keep their energy if
    // that is the force in the middle of the step, so its point starts early by what the integrator
    // would otherwise be off.
    let head_start = match model.soft.integrator {
        Integrator::Euler => 0.5,
        Integrator::Verlet | Integrator::Rk4 | Integrator::Implicit => 0.0,
    };
    let mut proxies = Vec::new();
    let mut add = |point: usize, body: &BodyView, state: &mut PointState| {
        let lever = state.positions[point] - body.center;
        let velocity = state.velocities[point];
        let lever = lever + body.spin.cross(lever) * (seconds / 2.0);
        state.positions[point] += velocity * (head_start * seconds);
        proxies.push(BodyProxy {
            point,
            body: body.id,
            lever,
            velocity,
        });
    };
    follow(mass_spring, rigid, state);
    for mount in &mass_spring.mounts {
        match rigid.body_of(mount.body) {
            Some(body) if body.is_free => add(mount.point, &body, state),
            Some(_) => points[mount.point].mobility = 0.0,
            None => {
                points[mount.point] = Point {
                    mass: 0.0,
                    mobility: 0.0,
                    ..points[mount.point]
                }
            }
        }
    }
    if model.soft.reaches_all_bodies() {
        for body in rigid.free_bodies().filter(|body| body.thing.is_none()) {
            let radius = BodyMass::radius_of(body.volume);
            points.push(Point {
                mass: body.mass,
                mobility: 1.0 / body.mass,
                radius,
                mask: None,
                owner: None,
            });
            state.positions.push(body.center);
            state.velocities.push(body.velocity);
            add(points.len() - 1, &body, state);
        }
    }
    proxies
}

impl BodyProxy {
    /// The force on the body that changes its velocity as the point's has changed, unless that is
    /// mere rounding. The point's base acceleration is left out, since the body gets that by
    /// itself.
    pub fn push(
        &self,
        points: &[Point],
        state: &PointState,
        base_accelerations: &[DVec3],
        seconds: f64,
        is_passive: impl Fn(usize) -> bool,
    ) -> Option<BodyForce> {
        let base = base_accelerations[self.point] * seconds;
        let change = state.velocities[self.point] - self.velocity - base;
        let force = change / (points[self.point].mobility * seconds);
        let is_rounding =
            change.length() <= 4.0 * f64::EPSILON * (self.velocity.length() + base.length());
        let push = BodyForce {
            body: self.body,
            force,
            torque: self.lever.cross(force),
            is_passive: is_passive(self.point),
        };
        (!is_rounding).then_some(push)
    }
}

/// An estimate of the reactions on each mounted point.
///
/// A body moves otherwise than its point does, because of its contacts, its joints and the forces
/// at its other points. The point expects the same of the next step, or else a damper would feel a
/// motion that never comes about.
pub struct ReactionEstimates {
    /// For each mount, the estimated acceleration, and the share of a measured one that is trusted.
    of_mounts: Vec<(DVec3, f64)>,
}

impl ReactionEstimates {
    pub fn new(
        model: &Model,
        mass_spring: &MassSpringSystem,
        steady: &StableStep,
    ) -> ReactionEstimates {
        let mut stable_step = steady.clone();
        let seconds = 1.0 / model.run.step_rate();
        stable_step.add_bends(mass_spring, &mass_spring.positions);
        // What comes a step late feeds an oscillation, and must stay below what damps it.
        let trust = |point: usize| match (
            stable_step.0[point].in_a_step(seconds),
            model.soft.integrator,
        ) {
            ((0.0, 0.0), _) => 0.0,
            ((stiffness, _), Integrator::Implicit) => (0.5 / stiffness).min(1.0),
            ((stiffness, damping), _) => (0.5 * damping / stiffness).min(1.0),
        };
        let estimates = mass_spring
            .mounts
            .iter()
            .map(|mount| (DVec3::ZERO, trust(mount.point)));
        ReactionEstimates {
            of_mounts: estimates.collect(),
        }
    }

    /// The base acceleration of each of `count` points: gravity, and the estimated reaction.
    pub fn base_accelerations(
        &self,
        mass_spring: &MassSpringSystem,
        count: usize,
        gravity: DVec3,
    ) -> Vec<DVec3> {
        let mut base_accelerations = vec![gravity; count];
        for (mount, (reaction, _)) in mass_spring.mounts.iter().zip(&self.of_mounts) {
            base_accelerations[mount.point] += *reaction;
        }
        base_accelerations
    }

    /// Updates the estimates, from the velocities at the start of a step, those that the points
    /// expected at its end, and the true ones.
    pub fn learn(
        &mut self,
        mass_spring: &MassSpringSystem,
        [old, expected, new]: [&[DVec3]; 3],
        gravity: DVec3,
        seconds: f64,
    ) {
        for (mount, (reaction, trust)) in mass_spring.mounts.iter().zip(&mut self.of_mounts) {
            let pulled = (expected[mount.point] - old[mount.point]) / seconds - gravity - *reaction;
            let found = (new[mount.point] - old[mount.point]) / seconds - gravity - pulled;
            // A reaction greater than the pull and the weight is an impact, which will not come
            // again.
            *reaction = found.clamp_length_max(pulled.length() + gravity.length()) * *trust;
        }
    }
}
