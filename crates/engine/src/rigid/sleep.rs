//! When bodies fall asleep, and what wakes them.

use diorama_geometry::Shape;
use diorama_ir::{EARTH_GRAVITY, Physics};
use glam::DVec3;

use super::Rigid;
use super::body::{Body, BodyId, Status};
use super::broad_phase::overlap;
use super::island::Outcome;

/// Under Earth's gravity, a body that stays slower than this many m/s may sleep.
const CALM: f64 = 2e-3;
/// For how many seconds it must.
const DROWSING: f64 = 0.5;
/// What rides on a conveyor stays awake above this share of its speed.
pub const RIDING: f64 = 1.0 / 8.0;

impl Body {
    /// The speed below which most bodies may sleep. In weak gravity, all that falls is slow.
    pub fn usual_calm(laws: &Physics) -> f64 {
        (CALM * laws.gravity.length() / EARTH_GRAVITY).clamp(1e-7, CALM)
    }

    /// The speed below which this one may.
    pub fn calm(&self, laws: &Physics) -> f64 {
        Body::usual_calm(laws)
            .min(self.least_speed / 4.0)
            .min(self.form.radius / 10.0)
    }
}

impl Rigid<'_> {
    /// It does nothing to a body that is not free.
    pub(super) fn wake(&mut self, id: BodyId) {
        let body = &mut self.bodies[id];
        body.calm_for = 0.0;
        match (body.status, &mut self.heaps) {
            (Status::Asleep, _) => {
                body.status = Status::Awake;
                self.awake.push(id);
            }
            (Status::InHeap, Some(heaps)) => heaps.wake(id),
            _ => {}
        }
        self.is_awake |= body.status.is_free();
    }

    /// Wakes what is joined to a body, or may touch it.
    pub(super) fn wake_neighbours(&mut self, id: BodyId) {
        self.is_awake = true;
        let body = &self.bodies[id];
        let bounds = if body.status == Status::InHeap {
            body.swept_bounds(DVec3::ZERO, 0.0)
        } else {
            body.bounds
        };
        // Rapier wakes its own.
        let is_near = |other: &&Body| {
            matches!(other.status, Status::Awake | Status::Asleep)
                && other.mask.meets(body.mask, self.laws.lone_mask)
                && (*body.shape == Shape::Plane || overlap(&other.bounds, &bounds))
                && self.may_touch(body, other)
        };
        let near = self
            .broad_phase
            .near(bounds)
            .map(|other| &self.bodies[other])
            .filter(is_near);
        let joined = body
            .links
            .iter()
            .flat_map(|&link| self.links[link].ends)
            .flatten();
        let woken: Vec<BodyId> = near.map(|other| other.id).chain(joined).collect();
        for other in woken {
            self.wake(other);
        }
    }

    /// Wakes the bodies of a joint, unless one of them has gone.
    pub(super) fn wake_ends(&mut self, link: usize) {
        for end in self.links[link].ends.into_iter().flatten() {
            if self
                .bodies
                .get(end)
                .is_some_and(|body| body.links.contains(&link))
            {
                self.wake(end);
            }
        }
    }

    /// The bodies of an island fall asleep together, once all have been calm for long enough.
    pub(super) fn sleep_or_go_on(&mut self, outcome: &Outcome, span: f64) {
        let mut is_drowsy = true;
        for &(id, state) in &outcome.states {
            let body = &mut self.bodies[id];
            let speed = state.velocity.length() + state.spin.length() * body.form.radius;
            let is_calm = speed < body.calm(self.laws).min(RIDING * outcome.slowest_drive);
            body.calm_for = if is_calm && !outcome.is_motor_running {
                body.calm_for + span
            } else {
                0.0
            };
            is_drowsy &= body.calm_for >= DROWSING;
        }
        for &(id, _) in &outcome.states {
            let body = &mut self.bodies[id];
            if is_drowsy {
                body.status = Status::Asleep;
                body.state.velocity = DVec3::ZERO;
                body.state.spin = DVec3::ZERO;
            } else {
                body.status = Status::Awake;
                self.awake.push(id);
            }
        }
    }
}
