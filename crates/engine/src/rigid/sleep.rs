//! When bodies fall asleep, and what wakes them.

use diorama_geometry::Shape;
use diorama_ir::{EARTH_GRAVITY, Physics};
use glam::DVec3;

use super::RigidWorld;
use super::body::{BodyId, BodyStatus, SimulatedBody};
use super::broad_phase::overlap;
use super::island::IslandResult;

/// The speed in m/s below which a body may sleep, under Earth's gravity.
const SLEEP_SPEED: f64 = 2e-3;
/// For how many seconds a body must be that slow before it sleeps.
const SLEEP_DELAY: f64 = 0.5;
/// The share of a conveyor's speed above which what rides on it stays awake.
pub const RIDING_SHARE: f64 = 1.0 / 8.0;

impl SimulatedBody {
    /// The speed below which most bodies may sleep. In weak gravity, all that falls is slow.
    pub fn usual_sleep_speed(physics: &Physics) -> f64 {
        (SLEEP_SPEED * physics.gravity.length() / EARTH_GRAVITY).clamp(1e-7, SLEEP_SPEED)
    }

    /// The speed below which this body may sleep.
    pub fn sleep_speed(&self, physics: &Physics) -> f64 {
        SimulatedBody::usual_sleep_speed(physics)
            .min(self.start_speed / 4.0)
            .min(self.geometry.radius / 10.0)
    }
}

impl RigidWorld<'_> {
    /// Wakes a free body, and does nothing to any other.
    pub(super) fn wake(&mut self, id: BodyId) {
        let body = &mut self.bodies[id];
        body.slow_for = 0.0;
        match (body.status, &mut self.heaps) {
            (BodyStatus::Asleep, _) => {
                body.status = BodyStatus::Awake;
                self.awake.push(id);
            }
            (BodyStatus::InHeap, Some(heaps)) => heaps.wake(id),
            _ => {}
        }
        self.is_awake |= body.status.is_free();
    }

    /// Wakes what is joined to a body, or may touch it.
    pub(super) fn wake_neighbours(&mut self, id: BodyId) {
        self.is_awake = true;
        let body = &self.bodies[id];
        let bounds = if body.status == BodyStatus::InHeap {
            body.swept_bounds(DVec3::ZERO, 0.0)
        } else {
            body.bounds
        };
        // Rapier wakes its own.
        let is_near = |other: &&SimulatedBody| {
            matches!(other.status, BodyStatus::Awake | BodyStatus::Asleep)
                && other.mask.meets(body.mask, self.physics.lone_mask)
                && (*body.shape == Shape::Plane || overlap(&other.bounds, &bounds))
                && self.may_touch(body, other)
        };
        let near = self
            .broad_phase
            .near(bounds)
            .map(|other| &self.bodies[other])
            .filter(is_near);
        let joined = body
            .joints
            .iter()
            .flat_map(|&joint| self.joints[joint].ends)
            .flatten();
        let woken: Vec<BodyId> = near.map(|other| other.id).chain(joined).collect();
        for other in woken {
            self.wake(other);
        }
    }

    /// Wakes the bodies of a joint, unless one of them has gone.
    pub(super) fn wake_ends(&mut self, joint: usize) {
        for end in self.joints[joint].ends.into_iter().flatten() {
            if self
                .bodies
                .get(end)
                .is_some_and(|body| body.joints.contains(&joint))
            {
                self.wake(end);
            }
        }
    }

    /// Puts the bodies of an island to sleep together, once all have been slow for long enough.
    /// Otherwise it lists them for the next step.
    pub(super) fn sleep_or_go_on(&mut self, result: &IslandResult, dt: f64) {
        let mut falls_asleep = true;
        for &(id, state) in &result.states {
            let body = &mut self.bodies[id];
            let speed = state.velocity.length() + state.spin.length() * body.geometry.radius;
            let is_slow = speed
                < body
                    .sleep_speed(self.physics)
                    .min(RIDING_SHARE * result.slowest_conveyor);
            body.slow_for = if is_slow && !result.is_motor_running {
                body.slow_for + dt
            } else {
                0.0
            };
            falls_asleep &= body.slow_for >= SLEEP_DELAY;
        }
        for &(id, _) in &result.states {
            let body = &mut self.bodies[id];
            if falls_asleep {
                body.status = BodyStatus::Asleep;
                body.state.velocity = DVec3::ZERO;
                body.state.spin = DVec3::ZERO;
            } else {
                body.status = BodyStatus::Awake;
                self.awake.push(id);
            }
        }
    }
}
