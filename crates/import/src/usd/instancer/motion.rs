//! Turns the arrays of a point instancer, span by span, into a track for each instance.

use diorama_ir::{Drift, Samples, Spin, Step, Track};
use glam::{DQuat, DVec3};

use super::{Instance, Span};
use crate::usd::curve::SampleTime;
use crate::usd::transform::quaternion;

/// The values of one array in a span.
#[derive(Clone, Copy)]
pub struct ArrayInSpan<'c> {
    pub values: &'c [f64],
    /// The second of their sample.
    pub since: f64,
    /// The values that they are blended toward, and the seconds until then.
    pub next: Option<(&'c [f64], f64)>,
}

/// All that moves the instances in a span.
pub struct SpanMotion<'c> {
    pub positions: ArrayInSpan<'c>,
    pub velocities: Option<&'c [f64]>,
    pub accelerations: Option<&'c [f64]>,
    pub orientations: Option<ArrayInSpan<'c>>,
    pub angular_velocities: Option<&'c [f64]>,
    pub scales: Option<ArrayInSpan<'c>>,
}

/// What one instance has done so far, by seconds.
#[derive(Default)]
pub struct InstanceHistory {
    /// Its index in the arrays when it first appears.
    index: usize,
    shifts: Vec<(f64, Drift)>,
    turns: Vec<(f64, Spin)>,
    scales: Vec<(f64, Drift)>,
    is_shown: Vec<(f64, bool)>,
}

/// The vector at an index of a flat list of coordinates.
fn vector(numbers: &[f64], index: usize) -> DVec3 {
    numbers
        .as_chunks()
        .0
        .get(index)
        .map_or(DVec3::ZERO, |&parts| DVec3::from(parts))
}

/// How one instance moves in a span.
struct InstanceMotion {
    shift: Drift,
    turn: Spin,
    scale: Drift,
}

impl SpanMotion<'_> {
    /// The motion of the instance at an index of the arrays.
    fn of(&self, index: usize) -> InstanceMotion {
        let turn = self
            .orientations
            .map(|column| column.spin(index, self.angular_velocities));
        let scale = self.scales.map(|column| column.drift(index, None, None));
        InstanceMotion {
            shift: self
                .positions
                .drift(index, self.velocities, self.accelerations),
            turn: turn.unwrap_or(Spin::still(DQuat::IDENTITY)),
            scale: scale.unwrap_or(Drift::still(DVec3::ONE)),
        }
    }
}

impl ArrayInSpan<'_> {
    /// How one vector of the array changes: at its velocity if it has one, and else linearly toward the next sample.
    fn drift(
        self,
        index: usize,
        velocities: Option<&[f64]>,
        accelerations: Option<&[f64]>,
    ) -> Drift {
        let value = vector(self.values, index);
        let rate = match (velocities, self.next) {
            (Some(velocities), _) => vector(velocities, index),
            (None, Some((later, seconds))) => (vector(later, index) - value) / seconds,
            (None, None) => DVec3::ZERO,
        };
        Drift::new(
            self.since,
            value,
            rate,
            accelerations.map_or(DVec3::ZERO, |all| vector(all, index)),
        )
    }

    /// How one orientation changes: at its angular velocity if it has one, and else the short way to the next sample.
    fn spin(self, index: usize, angular_velocities: Option<&[f64]>) -> Spin {
        let turn_in = |numbers: &[f64]| {
            numbers
                .chunks(4)
                .nth(index)
                .map_or(DQuat::IDENTITY, quaternion)
        };
        let own = turn_in(self.values);
        let rate = match (angular_velocities, self.next) {
            (Some(degrees), _) => vector(degrees, index).map(f64::to_radians),
            (None, Some((later, seconds))) if turn_in(later) != own => {
                let change = turn_in(later) * own.inverse();
                let shortest = if change.w < 0.0 { -change } else { change };
                shortest.to_scaled_axis() / seconds
            }
            _ => DVec3::ZERO,
        };
        Spin::new(self.since, own, rate)
    }
}

impl InstanceHistory {
    /// The history of an instance that first appears in `span`. Unless that is the first, it waits unseen where it will
    /// appear.
    pub(super) fn new(
        index: usize,
        span: Span,
        seconds: f64,
        motion: &SpanMotion,
    ) -> InstanceHistory {
        let mut history = InstanceHistory {
            index,
            ..InstanceHistory::default()
        };
        if let SampleTime::At(_) = span.when {
            let InstanceMotion { shift, turn, scale } = motion.of(index);
            history
                .shifts
                .push((seconds, Drift::still(shift.at(seconds))));
            history.turns.push((seconds, Spin::still(turn.at(seconds))));
            history
                .scales
                .push((seconds, Drift::still(scale.at(seconds))));
            history.is_shown.push((seconds, false));
        }
        history
    }

    /// Notes how the instance, now at this index of the arrays, moves from `seconds` on.
    pub fn follow(&mut self, seconds: f64, motion: &SpanMotion, index: usize, is_shown: bool) {
        let InstanceMotion { shift, turn, scale } = motion.of(index);
        push_change(&mut self.shifts, seconds, shift);
        push_change(&mut self.turns, seconds, turn);
        push_change(&mut self.scales, seconds, scale);
        push_change(&mut self.is_shown, seconds, is_shown);
    }

    /// Notes that the instance has gone from the arrays. It stays unseen where it was last.
    pub fn leave(&mut self, seconds: f64) {
        push_change(&mut self.is_shown, seconds, false);
        for drifts in [&mut self.shifts, &mut self.scales] {
            if let Some((_, last)) = drifts.last() {
                let still = Drift::still(last.at(seconds));
                drifts.push((seconds, still));
            }
        }
        if let Some((_, last)) = self.turns.last() {
            let still = Spin::still(last.at(seconds));
            self.turns.push((seconds, still));
        }
    }

    pub fn finish(self, key: String, prototype: usize) -> Option<Instance> {
        let track = Track::default()
            .then(Step::Drift(Samples::new(self.shifts)?))
            .then(Step::Spin(Samples::new(self.turns)?))
            .then(Step::Growth(Samples::new(self.scales)?));
        Some(Instance {
            key,
            prototype,
            index: self.index,
            track,
            is_shown: Samples::new(self.is_shown)?,
        })
    }
}

/// Adds a sample, unless it repeats the last.
fn push_change<T: PartialEq>(samples: &mut Vec<(f64, T)>, seconds: f64, value: T) {
    if samples.last().is_none_or(|(_, last)| *last != value) {
        samples.push((seconds, value));
    }
}
