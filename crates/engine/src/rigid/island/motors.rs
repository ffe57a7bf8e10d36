//! The motors of an island's joints.

use diorama_ir::JointKind;

use super::Island;
use super::joints::{Hold, Stage};
use super::mover::Mover;
use super::row::{Bound, Row, within};
use crate::rigid::joint::Link;

/// A motor with no `strength` can lift its bodies so many times, and start them so many times in a step. With no bound
/// at all, nothing could be solved once it stalls.
const UNLIMITED: (f64, f64) = (100.0, 4.0);
/// The share of that which it has for the loose bodies that it may push.
const FOR_LOOSE_BODIES: f64 = 0.03;

/// The reading that a joint's motor changes.
pub fn driven(link: &Link) -> f64 {
    if link.spec.kind == JointKind::Slider {
        link.offset
    } else {
        link.angle
    }
}

impl Hold<'_> {
    /// However slow a motor is, it runs until something stops it.
    pub fn is_running(&self, span: f64) -> bool {
        self.link.motor.is_some_and(|speed| {
            speed != 0.0 && (driven(&self.link) - self.started) / speed > span / 2.0
        })
    }

    /// The speed of its motor over some seconds, which ends at the limits.
    fn motor_speed(&self, value: f64, seconds: f64) -> f64 {
        let speed = self.link.motor.unwrap_or(0.0);
        let Some([least, most]) = self.link.spec.limits else {
            return speed;
        };
        let room = |to: f64| {
            if (to - value).abs() < 1e-7 {
                0.0
            } else {
                (to - value) / seconds
            }
        };
        within(speed, room(least).min(0.0), room(most).max(0.0))
    }
}

impl Island<'_, '_> {
    /// Makes a row that of a motor whose coordinate has some `value`, and says whether it takes part.
    pub(super) fn shape_motor(
        &self,
        row: &mut Row,
        hold: &Hold,
        value: f64,
        strength: Option<f64>,
        stage: Stage,
    ) -> bool {
        let (acting, ahead) = match stage {
            Stage::FirstHalf(part) => (part.seconds / 2.0, part.seconds),
            Stage::SecondHalf(part) => (part.seconds, 1e-9),
            // An impact takes no time, so a motor of some strength gives it nothing.
            Stage::Impact if strength.is_some() => return false,
            Stage::Easing => return false,
            Stage::Impact => (self.setting.span, 1e-9),
        };
        let most = acting * strength.unwrap_or_else(|| self.unlimited_strength(hold));
        row.bound = Bound::Between(-most, most);
        row.target = hold.motor_speed(value, ahead);
        true
    }

    fn unlimited_strength(&self, hold: &Hold) -> f64 {
        let at = hold.link.placement.position();
        let asked = hold.link.motor.unwrap_or(0.0).abs();
        let needed = |(place, mover): (usize, &Mover)| {
            let is_slider = hold.link.spec.kind == JointKind::Slider;
            let lever = if is_slider {
                1.0
            } else {
                mover.state.center.distance(at) + mover.radius
            };
            let speed = asked * lever
                + mover.state.velocity.length()
                + mover.state.spin.length() * mover.radius;
            let acceleration = UNLIMITED.0 * mover.acceleration().length()
                + UNLIMITED.1 * speed / self.setting.span;
            let share = if self.holds.iter().any(|hold| hold.ends.contains(&place)) {
                1.0
            } else {
                FOR_LOOSE_BODIES
            };
            share * mover.mass * acceleration * lever
        };
        self.movers[..self.members.len()]
            .iter()
            .enumerate()
            .map(needed)
            .sum()
    }
}
