//! Bodies as points of the web. For one step a point stands in for a body, and the body then gets the force that its
//! point has had. So every integrator acts on bodies too, and what a particle loses in momentum a body gains.

use diorama_ir::{BodyMass, Integrator, MassSpringSystem, Model, Point, StableStep};
use glam::DVec3;

use super::system::State;
use crate::rigid::{BodyId, BodyView, Rigid};

/// What a body gets in one step.
pub struct Push {
    pub body: BodyId,
    pub force: DVec3,
    pub torque: DVec3,
    /// Whether it is only the drag of still air, which keeps no body awake.
    pub is_passive: bool,
}

/// A free body's point in one step.
pub struct StandIn {
    point: usize,
    body: BodyId,
    /// From the centre of mass.
    lever: DVec3,
    velocity: DVec3,
}

/// Puts the web's points on their bodies. Those of a body that is gone stay behind, and are held.
pub fn follow(web: &MassSpringSystem, rigid: &Rigid, state: &mut State) {
    for mount in &web.mounts {
        state.velocities[mount.point] = DVec3::ZERO;
        if let Some(body) = rigid.of_thing(mount.body) {
            let position = mount
                .at
                .map_or(body.center, |at| body.pose.placement().point(at));
            state.positions[mount.point] = position;
            state.velocities[mount.point] = body.velocity + body.spin.cross(position - body.center);
        }
    }
}

/// Readies the points on bodies for a step, and adds one for each body of an inlet where the air or attraction acts.
pub fn stand_in(
    (model, web): (&Model, &MassSpringSystem),
    rigid: &Rigid,
    seconds: f64,
    points: &mut Vec<Point>,
    state: &mut State,
) -> Vec<StandIn> {
    // A body is moved by a force that is steady through its step. Its swings keep their energy if that is the force in
    // the middle of the step, so its point starts early by what the integrator would otherwise be off.
    let head_start = match model.soft.integrator {
        Integrator::Euler => 0.5,
        Integrator::Verlet | Integrator::Rk4 | Integrator::Implicit => 0.0,
    };
    let mut stand_ins = Vec::new();
    let mut add = |point: usize, body: &BodyView, state: &mut State| {
        let lever = state.positions[point] - body.center;
        let velocity = state.velocities[point];
        let lever = lever + body.spin.cross(lever) * (seconds / 2.0);
        state.positions[point] += velocity * (head_start * seconds);
        stand_ins.push(StandIn {
            point,
            body: body.id,
            lever,
            velocity,
        });
    };
    follow(web, rigid, state);
    for mount in &web.mounts {
        match rigid.of_thing(mount.body) {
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
        for body in rigid.loose().filter(|body| body.thing.is_none()) {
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
    stand_ins
}

impl StandIn {
    /// What `falls` has given its point, the body gets by itself.
    pub fn push(
        &self,
        points: &[Point],
        state: &State,
        (falls, seconds): (&[DVec3], f64),
        is_passive: impl Fn(usize) -> bool,
    ) -> Option<Push> {
        let fall = falls[self.point] * seconds;
        let change = state.velocities[self.point] - self.velocity - fall;
        let force = change / (points[self.point].mobility * seconds);
        let is_rounding =
            change.length() <= 4.0 * f64::EPSILON * (self.velocity.length() + fall.length());
        let push = Push {
            body: self.body,
            force,
            torque: self.lever.cross(force),
            is_passive: is_passive(self.point),
        };
        (!is_rounding).then_some(push)
    }
}

/// A body goes otherwise than its point, for its contacts, its joints and the pulls at its other points. The point
/// expects the same of the next step, or else a damper would feel a motion that never comes about.
pub struct Hindrances {
    /// By mount: the acceleration, and the share of it that can be taken on trust.
    of_mounts: Vec<(DVec3, f64)>,
}

impl Hindrances {
    pub fn new(model: &Model, web: &MassSpringSystem, steady: &StableStep) -> Hindrances {
        let mut pace = steady.clone();
        let seconds = 1.0 / model.run.step_rate();
        pace.add_bends(web, &web.positions);
        // What comes a step late feeds a swing, and must stay below what damps it.
        let trust = |point: usize| match (pace.0[point].in_a_step(seconds), model.soft.integrator) {
            ((0.0, 0.0), _) => 0.0,
            ((stiffness, _), Integrator::Implicit) => (0.5 / stiffness).min(1.0),
            ((stiffness, damping), _) => (0.5 * damping / stiffness).min(1.0),
        };
        Hindrances {
            of_mounts: web
                .mounts
                .iter()
                .map(|mount| (DVec3::ZERO, trust(mount.point)))
                .collect(),
        }
    }

    pub fn falls(&self, web: &MassSpringSystem, count: usize, gravity: DVec3) -> Vec<DVec3> {
        let mut falls = vec![gravity; count];
        for (mount, (hindrance, _)) in web.mounts.iter().zip(&self.of_mounts) {
            falls[mount.point] += *hindrance;
        }
        falls
    }

    /// From the velocities at the start of a step, those that the points expected at its end, and the true ones.
    pub fn learn(
        &mut self,
        web: &MassSpringSystem,
        [old, expected, new]: [&[DVec3]; 3],
        gravity: DVec3,
        seconds: f64,
    ) {
        for (mount, (hindrance, trust)) in web.mounts.iter().zip(&mut self.of_mounts) {
            let pulled =
                (expected[mount.point] - old[mount.point]) / seconds - gravity - *hindrance;
            let found = (new[mount.point] - old[mount.point]) / seconds - gravity - pulled;
            // More than undoes the pull and the weight is a knock, which will not come again.
            *hindrance = found.clamp_length_max(pulled.length() + gravity.length()) * *trust;
        }
    }
}
