//! The motors of an island's joints.

use diorama_ir::JointKind;

use super::Island;
use super::joints::{IslandJoint, Phase};
use super::row::{Bound, Row, clamped};
use super::solver_body::SolverBody;
use crate::rigid::joint::SimulatedJoint;

/// How many times over a motor with no `strength` can lift its bodies. With no bound at all,
/// nothing could be solved once it stalls.
const UNLIMITED_LIFTS: f64 = 100.0;
/// How many times in a step such a motor can also bring them up to speed.
const UNLIMITED_STARTS: f64 = 4.0;
/// The share of that strength which it has for the bodies without joints that it may push.
const FOR_LOOSE_BODIES: f64 = 0.03;

/// The reading that a joint's motor changes.
pub fn driven(state: &SimulatedJoint) -> f64 {
    if state.spec.kind == JointKind::Slider {
        state.offset
    } else {
        state.angle
    }
}

impl IslandJoint<'_> {
    /// Whether its motor has kept to more than half its speed in this step. However slow a motor
    /// is, it runs until something stops it.
    pub fn is_running(&self, dt: f64) -> bool {
        self.state.motor.is_some_and(|speed| {
            speed != 0.0 && (driven(&self.state) - self.started) / speed > dt / 2.0
        })
    }

    /// The speed of its motor over some seconds, slowed so that it stops at the limits.
    fn motor_speed(&self, value: f64, seconds: f64) -> f64 {
        let speed = self.state.motor.unwrap_or(0.0);
        let Some([lower, upper]) = self.state.spec.limits else {
            return speed;
        };
        let room = |to: f64| {
            if (to - value).abs() < 1e-7 {
                0.0
            } else {
                (to - value) / seconds
            }
        };
        clamped(speed, room(lower).min(0.0), room(upper).max(0.0))
    }
}

impl Island<'_, '_> {
    /// Sets up the row of a motor whose coordinate has some `value`, and returns whether it takes
    /// part.
    pub(super) fn configure_motor(
        &self,
        row: &mut Row,
        joint: &IslandJoint,
        value: f64,
        strength: Option<f64>,
        phase: Phase,
    ) -> bool {
        let (acting, ahead) = match phase {
            Phase::FirstHalf(slice) => (slice.seconds / 2.0, slice.seconds),
            Phase::SecondHalf(slice) => (slice.seconds, 1e-9),
            // An impact takes no time, so a motor of some strength gives it nothing.
            Phase::Impact if strength.is_some() => return false,
            Phase::Depenetration => return false,
            Phase::Impact => (self.context.dt, 1e-9),
        };
        let upper = acting * strength.unwrap_or_else(|| self.unlimited_strength(joint));
        row.bound = Bound::Between(-upper, upper);
        row.target = joint.motor_speed(value, ahead);
        true
    }

    /// The force or torque of a motor with no `strength`.
    fn unlimited_strength(&self, joint: &IslandJoint) -> f64 {
        let at = joint.state.placement.position();
        let asked = joint.state.motor.unwrap_or(0.0).abs();
        let needed = |(body_index, body): (usize, &SolverBody)| {
            let is_slider = joint.state.spec.kind == JointKind::Slider;
            let lever = if is_slider {
                1.0
            } else {
                body.state.center.distance(at) + body.radius
            };
            let speed = asked * lever
                + body.state.velocity.length()
                + body.state.spin.length() * body.radius;
            let acceleration = UNLIMITED_LIFTS * body.acceleration().length()
                + UNLIMITED_STARTS * speed / self.context.dt;
            let share = if self
                .joints
                .iter()
                .any(|joint| joint.ends.contains(&body_index))
            {
                1.0
            } else {
                FOR_LOOSE_BODIES
            };
            share * body.mass * acceleration * lever
        };
        self.free_bodies().iter().enumerate().map(needed).sum()
    }
}
