//! A placement that another program has recorded over time.

use glam::{DAffine3, DQuat, DVec3};
use serde::Serialize;

use crate::geometry::Placement;

/// The product of its steps, the outermost first. Each step is blended on its own, as USD does it, so that two
/// samples of an angle can make a whole turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Track(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Step {
    Shift(Samples<DVec3>),
    Scale(Samples<DVec3>),
    /// Angles about X, Y and Z, turned through in the order of these axes.
    Angles([usize; 3], Samples<DVec3>),
    Turn(Samples<DQuat>),
    Matrix(Samples<Placement>),
    Inverse(Track),
}

/// At least one value, by rising seconds. The first holds before its time, and the last after.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Samples<T>(Vec<(f64, T)>);

impl Track {
    pub fn still(placement: Placement) -> Track {
        Track::default().then(Step::Matrix(Samples::steady(placement)))
    }

    /// With one more step inside the others.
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

    /// With another track inside it.
    pub fn around(self, inner: &Track) -> Track {
        inner.0.iter().cloned().fold(self, Track::then)
    }

    pub fn at(&self, seconds: f64) -> Placement {
        self.0.iter().map(|step| step.at(seconds)).reduce(|outer, inner| outer * inner).unwrap_or(Placement::IDENTITY)
    }

    pub fn is_still(&self) -> bool {
        self.0.iter().all(Step::is_still)
    }

    /// The times of all samples of the steps that change, in no order.
    pub fn times(&self) -> Vec<f64> {
        self.0.iter().filter(|step| !step.is_still()).flat_map(Step::times).collect()
    }
}

impl Step {
    fn at(&self, seconds: f64) -> Placement {
        let turned = |turn| Placement::new(DVec3::ZERO, turn, DVec3::ONE);
        match self {
            Step::Shift(shift) => Placement(DAffine3::from_translation(shift.blended(seconds, DVec3::lerp))),
            Step::Scale(scale) => Placement(DAffine3::from_scale(scale.blended(seconds, DVec3::lerp))),
            Step::Angles(order, angles) => {
                let angles = angles.blended(seconds, DVec3::lerp);
                let about = |axis: usize| DQuat::from_axis_angle(DVec3::AXES[axis], angles[axis]);
                turned(order.iter().fold(DQuat::IDENTITY, |turn, &axis| about(axis) * turn))
            }
            Step::Turn(turn) => turned(turn.blended(seconds, DQuat::slerp)),
            Step::Matrix(matrix) => matrix.blended(seconds, |Placement(from), Placement(to), share| {
                let axes = from.matrix3 * (1.0 - share) + to.matrix3 * share;
                Placement(DAffine3::from_mat3_translation(axes, from.translation.lerp(to.translation, share)))
            }),
            Step::Inverse(track) => track.at(seconds).inverse().unwrap_or(Placement::IDENTITY),
        }
    }

    fn is_still(&self) -> bool {
        match self {
            Step::Shift(vectors) | Step::Scale(vectors) | Step::Angles(_, vectors) => vectors.is_steady(),
            Step::Turn(turns) => turns.is_steady(),
            Step::Matrix(matrices) => matrices.is_steady(),
            Step::Inverse(track) => track.is_still(),
        }
    }

    fn times(&self) -> Vec<f64> {
        match self {
            Step::Shift(vectors) | Step::Scale(vectors) | Step::Angles(_, vectors) => vectors.times().collect(),
            Step::Turn(turns) => turns.times().collect(),
            Step::Matrix(matrices) => matrices.times().collect(),
            Step::Inverse(track) => track.times(),
        }
    }
}

impl<T: PartialEq> Samples<T> {
    pub fn steady(value: T) -> Samples<T> {
        Samples(vec![(0.0, value)])
    }

    /// There are none without a value.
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

    /// The last value up to then.
    pub fn held(&self, seconds: f64) -> &T {
        // The clock is rounded, and must not miss the frame that it stands for.
        const ROUNDING: f64 = 1e-6;
        &self.0[self.0.partition_point(|(time, _)| *time <= seconds + ROUNDING).saturating_sub(1)].1
    }

    fn blended(&self, seconds: f64, blend: impl Fn(T, T, f64) -> T) -> T
    where
        T: Copy,
    {
        let next = self.0.partition_point(|(time, _)| *time <= seconds);
        let (start, from) = self.0[next.saturating_sub(1)];
        match self.0.get(next) {
            Some(&(end, to)) if start < seconds => blend(from, to, (seconds - start) / (end - start)),
            _ => from,
        }
    }
}

impl Samples<bool> {
    pub fn is_ever(&self) -> bool {
        self.0.iter().any(|(_, holds)| *holds)
    }
}
