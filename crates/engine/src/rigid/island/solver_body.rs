//! A body while its island is solved.

use glam::{DMat3, DQuat, DVec3};

use super::row::SpatialVector;
use crate::rigid::body::{BodyState, SimulatedBody};

/// The solver's copy of a body. One that is not free has infinite mass.
#[derive(Clone)]
pub struct SolverBody {
    pub state: BodyState,
    pub is_free: bool,
    pub is_ball: bool,
    pub radius: f64,
    pub mass: f64,
    /// The moments of inertia about its principal axes.
    moments: DVec3,
    /// The principal axes, within the body.
    axes: DQuat,
    /// The inverse of its inertia tensor, in the world.
    inverse_inertia: DMat3,
    /// The force on it, with its weight.
    force: DVec3,
    torque: DVec3,
}

impl SolverBody {
    pub fn new(body: &SimulatedBody, gravity: DVec3) -> SolverBody {
        let unmoved = SolverBody {
            state: body.state,
            is_ball: body.geometry.is_ball,
            ..SolverBody::world()
        };
        if !body.status.is_free() {
            return unmoved;
        }
        let moments = body.inertia.principal_inertia();
        let mut solver_body = SolverBody {
            is_free: true,
            radius: body.geometry.radius,
            mass: body.mass,
            moments,
            axes: body.inertia.principal_inertia_local_frame,
            force: gravity * body.mass + body.force,
            torque: body.torque,
            ..unmoved
        };
        solver_body.inverse_inertia = solver_body.in_the_world(moments.recip());
        solver_body
    }

    /// The immovable world, which a joint with one body holds on to.
    pub fn world() -> SolverBody {
        SolverBody {
            state: BodyState::default(),
            is_free: false,
            is_ball: false,
            radius: 0.0,
            mass: f64::INFINITY,
            moments: DVec3::INFINITY,
            axes: DQuat::IDENTITY,
            inverse_inertia: DMat3::ZERO,
            force: DVec3::ZERO,
            torque: DVec3::ZERO,
        }
    }

    /// Whether it has the same inertia about every axis, as a ball or a cube does.
    fn is_isotropic(&self) -> bool {
        self.moments.x == self.moments.y && self.moments.y == self.moments.z
    }

    /// The tensor that has these values along its principal axes.
    fn in_the_world(&self, principal: DVec3) -> DMat3 {
        if self.is_isotropic() {
            return DMat3::from_diagonal(principal);
        }
        let axes = DMat3::from_quat(self.state.turn * self.axes);
        axes * DMat3::from_diagonal(principal) * axes.transpose()
    }

    /// Its inertia tensor in the world.
    pub fn inertia(&self) -> DMat3 {
        self.in_the_world(self.moments)
    }

    /// Its kinetic energy.
    pub fn energy(&self) -> f64 {
        let BodyState { velocity, spin, .. } = self.state;
        (self.mass * velocity.length_squared() + spin.dot(self.inertia() * spin)) / 2.0
    }

    /// The acceleration that its forces would give it, were it alone.
    pub fn acceleration(&self) -> DVec3 {
        self.force / self.mass
    }

    /// The change of its velocity from an impulse.
    pub fn response(&self, impulse: &SpatialVector) -> SpatialVector {
        SpatialVector {
            linear: impulse.linear / self.mass,
            angular: self.inverse_inertia * impulse.angular,
        }
    }

    /// The sum of the inverses of its moments of inertia about two axes across a direction.
    pub fn agility_across(&self, direction: DVec3) -> f64 {
        self.inverse_inertia.diagonal().element_sum()
            - direction.dot(self.inverse_inertia * direction)
    }

    /// Lets its forces act for some seconds.
    pub fn kick(&mut self, seconds: f64) {
        self.state.velocity += self.force * (seconds / self.mass);
        if self.torque != DVec3::ZERO {
            self.state.spin += self.inverse_inertia * self.torque * seconds;
        }
    }

    /// Its state after some seconds with no force.
    pub fn drifted(&self, seconds: f64) -> BodyState {
        let mut state = self.state;
        state.center += state.velocity * seconds;
        if state.spin == DVec3::ZERO {
            return state;
        }
        if self.is_isotropic() {
            state.turn = (DQuat::from_scaled_axis(state.spin * seconds) * state.turn).normalize();
        } else {
            (state.turn, state.spin) = self.tumbled(seconds);
        }
        state
    }

    /// Takes up a state from [`SolverBody::drifted`].
    pub fn drift_to(&mut self, state: BodyState) {
        self.state = state;
        if !self.is_isotropic() {
            self.inverse_inertia = self.in_the_world(self.moments.recip());
        }
    }

    /// Its turn and its spin after some seconds of free rotation, by a splitting method. The energy
    /// is split into turns that can each be made exactly: about its angular momentum, and about the
    /// axes of its least and its greatest moment. That keeps the momentum, lets the energy drift
    /// nowhere, and is exact for a symmetric top.
    fn tumbled(&self, seconds: f64) -> (DQuat, DVec3) {
        let least = self.moments.min_position();
        let greatest = self.moments.max_position();
        let middle = self.moments[3 - least - greatest];
        let mut frame = self.state.turn * self.axes;
        let momentum = frame * (self.moments * (frame.conjugate() * self.state.spin));
        for (axis, share) in [(greatest, 0.5), (least, 1.0), (greatest, 0.5)] {
            let excess = 1.0 / self.moments[axis] - 1.0 / middle;
            if excess != 0.0 {
                let angle = (frame * DVec3::AXES[axis]).dot(momentum) * excess * share * seconds;
                frame *= DQuat::from_axis_angle(DVec3::AXES[axis], angle);
            }
        }
        frame = (DQuat::from_scaled_axis(momentum * (seconds / middle)) * frame).normalize();
        let spin = frame * (frame.conjugate() * momentum / self.moments);
        (frame * self.axes.conjugate(), spin)
    }
}
