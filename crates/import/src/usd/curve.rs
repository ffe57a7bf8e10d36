//! The value of an attribute over time, as USD resolves it between samples.

use std::rc::Rc;

use super::transform::quaternion;

/// A function that interpolates: it gives the numbers that lie a share of the way from some to equally many others.
pub type Blend<T> = fn(&[T], &[T], f64) -> Vec<T>;

/// A time code, and the numbers or words from then on. A blocked sample has none.
pub type Key<T> = (f64, Option<Rc<[T]>>);

/// The samples of one attribute. The first holds before its time, and the last after.
#[derive(Clone)]
pub struct Curve<T> {
    /// The samples, by rising time codes. Two at one code make a jump. A value for all time is at 0.
    pub keys: Vec<Key<T>>,
    /// Whether the keys are time samples, and not one value for all time.
    pub is_sampled: bool,
    /// How values between two keys are found. Without it, each value holds until the next.
    pub blend: Option<Blend<T>>,
}

/// A time code, or the instant before it, which differs where a value jumps.
#[derive(Clone, Copy)]
pub enum SampleTime {
    Before(f64),
    At(f64),
}

impl SampleTime {
    pub fn code(self) -> f64 {
        match self {
            SampleTime::Before(code) | SampleTime::At(code) => code,
        }
    }
}

impl<T: PartialEq> Curve<T> {
    /// The time codes of its samples.
    pub fn codes(&self) -> impl Iterator<Item = f64> {
        self.keys
            .iter()
            .map(|(code, _)| *code)
            .filter(|_| self.is_sampled)
    }

    /// All that it ever holds.
    pub fn values(&self) -> impl Iterator<Item = &[T]> {
        self.keys.iter().filter_map(|(_, value)| value.as_deref())
    }

    /// Whether any two of its keys differ.
    pub fn changes(&self) -> bool {
        self.keys.windows(2).any(|pair| pair[0].1 != pair[1].1)
    }

    /// The key in force at a time, and the next if the time lies between two.
    pub fn bracket(&self, when: SampleTime) -> Option<(&Key<T>, Option<&Key<T>>)> {
        let next = self.keys.partition_point(|(code, _)| match when {
            SampleTime::Before(limit) => *code < limit,
            SampleTime::At(limit) => *code <= limit,
        });
        match next.checked_sub(1) {
            Some(last) => Some((self.keys.get(last)?, self.keys.get(next))),
            None => Some((self.keys.first()?, None)),
        }
    }

    /// The value of the key in force, with no interpolation.
    pub fn held(&self, when: SampleTime) -> Option<&[T]> {
        let ((_, value), _) = self.bracket(when)?;
        value.as_deref()
    }

    /// The interpolated value. A value is not blended with a block, nor with an array of another length.
    pub fn at(&self, when: SampleTime) -> Option<Rc<[T]>> {
        let ((start, from), next) = self.bracket(when)?;
        let from = from.as_ref()?;
        let code = when.code();
        match (self.blend, next) {
            (Some(blend), Some((end, Some(to))))
                if code > *start && from.len() == to.len() && from != to =>
            {
                Some(if code < *end {
                    blend(from, to, (code - start) / (end - start)).into()
                } else {
                    to.clone()
                })
            }
            _ => Some(from.clone()),
        }
    }

    /// Whether the value at a time code differs from that just before it.
    pub fn jumps_at(&self, code: f64) -> bool {
        self.has_key_at(code) && self.at(SampleTime::Before(code)) != self.at(SampleTime::At(code))
    }

    fn has_key_at(&self, code: f64) -> bool {
        self.keys
            .binary_search_by(|(own, _)| (own + 0.0).total_cmp(&(code + 0.0)))
            .is_ok()
    }
}

impl Curve<f64> {
    /// The one number at a time, or `fallback` while there is none.
    pub fn number(&self, when: SampleTime, fallback: f64) -> f64 {
        self.at(when)
            .and_then(|numbers| numbers.first().copied())
            .unwrap_or(fallback)
    }
}

/// The times at which to sample a result that is linear in each of some curves: those of their keys.
pub fn sample_times<T: PartialEq>(curves: &[&Curve<T>]) -> Vec<SampleTime> {
    sample_times_at(curves, codes_of_changes(curves))
}

/// The times at which to sample a result that is not linear in some curves: those of their keys, `more`, and the whole
/// time codes in between, thinned out to 10,000 at most.
pub fn frame_times<T: PartialEq>(curves: &[&Curve<T>], more: Vec<f64>) -> Vec<SampleTime> {
    const MAX_FRAMES: f64 = 10_000.0;
    let mut codes = in_order([codes_of_changes(curves), more].concat());
    if let (Some(&first), Some(&last)) = (codes.first(), codes.last()) {
        let stride = ((last - first) / MAX_FRAMES).ceil().max(1.0);
        let whole = (0..MAX_FRAMES as u32).map(|step| first.ceil() + stride * f64::from(step));
        codes.extend(whole.take_while(|code| *code < last));
    }
    sample_times_at(curves, codes)
}

/// Each of `codes`, and the instant before it where a curve jumps. There is at least one.
fn sample_times_at<T: PartialEq>(curves: &[&Curve<T>], codes: Vec<f64>) -> Vec<SampleTime> {
    let mut sample_times = Vec::new();
    for code in in_order(codes) {
        if curves.iter().any(|curve| curve.jumps_at(code)) {
            sample_times.push(SampleTime::Before(code));
        }
        sample_times.push(SampleTime::At(code));
    }
    if sample_times.is_empty() {
        sample_times.push(SampleTime::At(0.0));
    }
    sample_times
}

/// The time codes of the samples of those curves that change.
fn codes_of_changes<T: PartialEq>(curves: &[&Curve<T>]) -> Vec<f64> {
    curves
        .iter()
        .filter(|curve| curve.changes())
        .flat_map(|curve| curve.codes())
        .collect()
}

/// The time codes in rising order, each once.
pub fn in_order(mut codes: Vec<f64>) -> Vec<f64> {
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    codes
}

/// Linear interpolation of each number.
pub fn lerp(from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    from.iter()
        .zip(to)
        .map(|(from, to)| from + (to - from) * share)
        .collect()
}

/// Spherical linear interpolation of quaternions, whose real parts come first, as USD does it.
pub fn slerp(from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    let rotations = from
        .chunks(4)
        .zip(to.chunks(4))
        .map(|(from, to)| quaternion(from).slerp(quaternion(to), share));
    rotations
        .flat_map(|rotation| [rotation.w, rotation.x, rotation.y, rotation.z])
        .collect()
}
