//! A placement that another program has recorded over time.

use diorama_geometry::Placement;
use glam::{DAffine3, DQuat, DVec3};
use serde::Serialize;

/// An animated transform: the product of its steps, the outermost first. Each step is interpolated
/// on its own, as USD does it, so that two samples of an angle can make a whole turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Track(Vec<Step>);

/// One animated operation of a [`Track`], like a USD `xformOp`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Step {
    /// A translation.
    Shift(Samples<DVec3>),
    Scale(Samples<DVec3>),
    /// Angles about X, Y and Z, turned through in the order of these axes.
    Angles([usize; 3], Samples<DVec3>),
    Turn(Samples<DQuat>),
    Matrix(Samples<Placement>),
    Inverse(Track),
    /// A translation that is extrapolated from each sample until the next.
    Drift(Samples<Drift>),
    /// A scale that is extrapolated likewise.
    Growth(Samples<Drift>),
    /// A rotation that is extrapolated likewise.
    Spin(Samples<Spin>),
}

/// A vector that changes with a steady acceleration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Drift {
    /// The seconds at which it has `value` and `rate`.
    since: f64,
    value: DVec3,
    rate: DVec3,
    acceleration: DVec3,
}

/// A turn that goes on about one axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spin {
    /// The seconds at which it is `turn`.
    since: f64,
    turn: DQuat,
    /// The angular velocity, in radians per second.
    rate: DVec3,
}

/// The seconds by which a sample may lie ahead and still count. The clock is rounded, and must not
/// miss the sample of the frame that it stands for.
const CLOCK_TOLERANCE: f64 = 1e-6;

/// The time samples of a value: at least one, by rising seconds. The first holds before its time,
/// and the last after. Two at one time make a jump.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Samples<T>(Vec<(f64, T)>);

impl Track {
    /// A track that never moves.
    pub fn still(placement: Placement) -> Track {
        Track::default().then(Step::Matrix(Samples::steady(placement)))
    }

    /// Adds a step inside the others. Steps that never change are merged into one matrix.
    pub fn then(mut self, step: Step) -> Track {
        if !step.is_still() {
            self.0.push(step);
            return self;
        }
        let mut placement = step.at(0.0);
        if let Some(last) = self.0.pop_if(|last| last.is_still()) {
            placement = last.at(0.0) * placement;
        }
        if placement != Placement::IDENTITY {
            self.0.push(Step::Matrix(Samples::steady(placement)));
        }
        self
    }

    /// Adds another track inside this one.
    pub fn around(self, inner: &Track) -> Track {
        inner.0.iter().cloned().fold(self, Track::then)
    }

    pub fn at(&self, seconds: f64) -> Placement {
        self.0
            .iter()
            .map(|step| step.at(seconds))
            .reduce(|outer, inner| outer * inner)
            .unwrap_or(Placement::IDENTITY)
    }

    pub fn is_still(&self) -> bool {
        self.0.iter().all(Step::is_still)
    }

    /// The times of all samples of the steps that change, in no order.
    pub fn times(&self) -> Vec<f64> {
        self.0
            .iter()
            .filter(|step| !step.is_still())
            .flat_map(Step::times)
            .collect()
    }
}

impl Step {
    fn at(&self, seconds: f64) -> Placement {
        let turned = |turn| Placement::new(DVec3::ZERO, turn, DVec3::ONE);
        match self {
            Step::Shift(shift) => Placement(DAffine3::from_translation(
                shift.blended(seconds, DVec3::lerp),
            )),
            Step::Scale(scale) => {
                Placement(DAffine3::from_scale(scale.blended(seconds, DVec3::lerp)))
            }
            Step::Angles(order, angles) => {
                let angles = angles.blended(seconds, DVec3::lerp);
                let about = |axis: usize| DQuat::from_axis_angle(DVec3::AXES[axis], angles[axis]);
                let turn = order
                    .iter()
                    .fold(DQuat::IDENTITY, |turn, &axis| about(axis) * turn);
                turned(turn)
            }
            Step::Turn(turn) => turned(turn.blended(seconds, DQuat::slerp)),
            Step::Matrix(matrix) => {
                matrix.blended(seconds, |Placement(from), Placement(to), share| {
                    let axes = from.matrix3 * (1.0 - share) + to.matrix3 * share;
                    Placement(DAffine3::from_mat3_translation(
                        axes,
                        from.translation.lerp(to.translation, share),
                    ))
                })
            }
            Step::Drift(shift) => {
                Placement(DAffine3::from_translation(shift.held(seconds).at(seconds)))
            }
            Step::Growth(scale) => Placement(DAffine3::from_scale(scale.held(seconds).at(seconds))),
            Step::Spin(turn) => turned(turn.held(seconds).at(seconds)),
            Step::Inverse(track) => track.at(seconds).inverse().unwrap_or(Placement::IDENTITY),
        }
    }

    fn is_still(&self) -> bool {
        match self {
            Step::Shift(vectors) | Step::Scale(vectors) | Step::Angles(_, vectors) => {
                vectors.is_steady()
            }
            Step::Turn(turns) => turns.is_steady(),
            Step::Matrix(matrices) => matrices.is_steady(),
            Step::Inverse(track) => track.is_still(),
            Step::Drift(drifts) | Step::Growth(drifts) => {
                drifts.is_steady() && drifts.first().is_still()
            }
            Step::Spin(spins) => spins.is_steady() && spins.first().rate == DVec3::ZERO,
        }
    }

    fn times(&self) -> Vec<f64> {
        match self {
            Step::Shift(vectors) | Step::Scale(vectors) | Step::Angles(_, vectors) => {
                vectors.times().collect()
            }
            Step::Turn(turns) => turns.times().collect(),
            Step::Matrix(matrices) => matrices.times().collect(),
            Step::Inverse(track) => track.times(),
            Step::Drift(drifts) | Step::Growth(drifts) => drifts.times().collect(),
            Step::Spin(spins) => spins.times().collect(),
        }
    }
}

impl Drift {
    pub fn new(since: f64, value: DVec3, rate: DVec3, acceleration: DVec3) -> Drift {
        let drift = Drift {
            since,
            value,
            rate,
            acceleration,
        };
        if drift.is_still() {
            Drift::still(value)
        } else {
            drift
        }
    }

    pub fn still(value: DVec3) -> Drift {
        Drift {
            since: 0.0,
            value,
            rate: DVec3::ZERO,
            acceleration: DVec3::ZERO,
        }
    }

    pub fn at(&self, seconds: f64) -> DVec3 {
        let elapsed = seconds - self.since;
        self.value + (self.rate + self.acceleration * (elapsed / 2.0)) * elapsed
    }

    fn is_still(&self) -> bool {
        self.rate == DVec3::ZERO && self.acceleration == DVec3::ZERO
    }
}

impl Spin {
    pub fn new(since: f64, turn: DQuat, rate: DVec3) -> Spin {
        if rate == DVec3::ZERO {
            Spin::still(turn)
        } else {
            Spin { since, turn, rate }
        }
    }

    pub fn still(turn: DQuat) -> Spin {
        Spin {
            since: 0.0,
            turn,
            rate: DVec3::ZERO,
        }
    }

    pub fn at(&self, seconds: f64) -> DQuat {
        DQuat::from_scaled_axis(self.rate * (seconds - self.since)) * self.turn
    }
}

impl<T: PartialEq> Samples<T> {
    pub fn steady(value: T) -> Samples<T> {
        Samples(vec![(0.0, value)])
    }

    /// Sorts the samples, and keeps just one if all are equal. `None` if there are none.
    pub fn new(mut samples: Vec<(f64, T)>) -> Option<Samples<T>> {
        samples.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        let (_, first) = samples.first()?;
        if samples.iter().all(|(_, value)| value == first) {
            return samples.pop().map(|(_, value)| Samples::steady(value));
        }
        Some(Samples(samples))
    }

    pub fn is_steady(&self) -> bool {
        self.0.len() == 1
    }

    pub fn all(&self) -> &[(f64, T)] {
        &self.0
    }

    pub fn times(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|(time, _)| *time)
    }

    pub fn first(&self) -> &T {
        &self.0[0].1
    }

    /// The samples with each value replaced.
    pub fn map<U: PartialEq>(&self, mut make: impl FnMut(&T) -> U) -> Samples<U> {
        Samples(
            self.0
                .iter()
                .map(|(time, value)| (*time, make(value)))
                .collect(),
        )
    }

    /// The samples so many seconds later.
    pub fn delayed(&self, seconds: f64) -> Samples<T>
    where
        T: Clone,
    {
        let delay = if self.is_steady() { 0.0 } else { seconds };
        Samples(
            self.0
                .iter()
                .map(|(time, value)| (time + delay, value.clone()))
                .collect(),
        )
    }

    /// The last value up to then.
    pub fn held(&self, seconds: f64) -> &T {
        self.bracket(seconds).0
    }

    /// The last value up to then and, between two samples, the next with the share of the way to
    /// it.
    pub fn bracket(&self, seconds: f64) -> (&T, Option<(&T, f64)>) {
        let next = self
            .0
            .partition_point(|(time, _)| *time <= seconds + CLOCK_TOLERANCE);
        let (start, from) = &self.0[next.saturating_sub(1)];
        let later = self.0.get(next).filter(|_| *start < seconds);
        (
            from,
            later.map(|(end, to)| (to, (seconds - start) / (end - start))),
        )
    }

    fn blended(&self, seconds: f64, blend: impl Fn(T, T, f64) -> T) -> T
    where
        T: Copy,
    {
        match self.bracket(seconds) {
            (&from, Some((&to, share))) => blend(from, to, share),
            (&from, None) => from,
        }
    }
}

impl Samples<bool> {
    pub fn is_ever(&self) -> bool {
        self.0.iter().any(|(_, holds)| *holds)
    }

    /// The samples that hold when both of these do.
    pub fn and(&self, other: &Samples<bool>) -> Samples<bool> {
        let changing = [self, other]
            .into_iter()
            .filter(|samples| !samples.is_steady());
        let mut times: Vec<f64> = changing.flat_map(Samples::times).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        let first = (
            times.first().copied().unwrap_or(0.0),
            *self.first() && *other.first(),
        );
        let later = times
            .into_iter()
            .map(|time| (time, *self.held(time) && *other.held(time)));
        let mut samples: Vec<(f64, bool)> = [first].into_iter().chain(later).collect();
        samples.dedup_by_key(|(_, holds)| *holds);
        Samples::new(samples).unwrap_or(Samples::steady(false))
    }
}
