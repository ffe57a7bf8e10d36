//! Bodies as points of the web. For one step a point stands in for a body, and the body then gets the force that its
//! point has had. So every integrator acts on bodies too, and what a particle loses in momentum a body gains.

use glam::DVec3;

use super::system::State;
use crate::engine::rigid::{BodyId, Loose, Rigid};
use crate::ir::{Heft, Integrator, Model, Point, Web};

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
pub fn follow(web: &Web, rigid: &Rigid, state: &mut State) {
    for mount in &web.mounts {
        state.velocities[mount.point] = DVec3::ZERO;
        if let Some(body) = rigid.of_thing(mount.body).and_then(|id| rigid.get(id)) {
            let position = mount.at.map_or(body.center, |at| body.pose.placement().point(at));
            state.positions[mount.point] = position;
            state.velocities[mount.point] = body.velocity + body.spin.cross(position - body.center);
        }
    }
}

/// Readies the points on bodies for a step, and adds one for each body of an inlet where the air or attraction acts.
pub fn stand_in(
    (model, web): (&Model, &Web),
    rigid: &Rigid,
    seconds: f64,
    points: &mut Vec<Point>,
    state: &mut State,
) -> Vec<StandIn> {
    // A body is moved by a force that is steady through its step. Its swings keep their energy if that is the force at
    // this share of the step, so its point starts early or late by what the integrator would otherwise be off.
    let share = 1.0 - rigid.lead_share();
    let head_start = match model.soft.integrator {
        Integrator::Verlet | Integrator::Rk4 => share - 0.5,
        Integrator::Euler => share,
        Integrator::Implicit => 0.0,
    };
    let mut stand_ins = Vec::new();
    let mut add = |point: usize, body: &Loose, state: &mut State| {
        let (lever, velocity) = (state.positions[point] - body.center, state.velocities[point]);
        let lever = lever + body.spin.cross(lever) * (share * seconds);
        state.positions[point] += velocity * (head_start * seconds);
        stand_ins.push(StandIn { point, body: body.id, lever, velocity });
    };
    follow(web, rigid, state);
    for mount in &web.mounts {
        match rigid.of_thing(mount.body).and_then(|id| rigid.get(id)) {
            Some(body) if body.is_free => add(mount.point, &body, state),
            Some(_) => points[mount.point].mobility = 0.0,
            None => points[mount.point] = Point { mass: 0.0, mobility: 0.0, ..points[mount.point] },
        }
    }
    if model.soft.reaches_all_bodies() {
        for body in rigid.loose().filter(|body| body.thing.is_none()) {
            let radius = Heft::radius_of(body.volume);
            points.push(Point { mass: body.mass, mobility: 1.0 / body.mass, radius, mask: None, owner: None });
            state.positions.push(body.center);
            state.velocities.push(body.velocity);
            add(points.len() - 1, &body, state);
        }
    }
    stand_ins
}

impl StandIn {
    /// `fall` is the velocity that gravity has given its point, which the body gets by itself.
    pub fn push(
        &self,
        points: &[Point],
        state: &State,
        (fall, seconds): (DVec3, f64),
        is_passive: impl Fn(usize) -> bool,
    ) -> Option<Push> {
        let change = state.velocities[self.point] - self.velocity - fall;
        let force = change / (points[self.point].mobility * seconds);
        let is_rounding = change.length() <= 4.0 * f64::EPSILON * (self.velocity.length() + fall.length());
        let push = Push { body: self.body, force, torque: self.lever.cross(force), is_passive: is_passive(self.point) };
        (!is_rounding).then_some(push)
    }
}
