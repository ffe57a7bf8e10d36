//! The value of an attribute over time, as USD resolves it between samples.

use std::rc::Rc;

use super::transform::turn;

/// Gives the numbers that lie a share of the way from some to equally many others.
pub type Blend<T> = fn(&[T], &[T], f64) -> Vec<T>;

/// A time code, and the numbers or words from then on. A blocked sample has none.
pub type Key<T> = (f64, Option<Rc<[T]>>);

/// The samples of one attribute. The first holds before its time, and the last after.
#[derive(Clone)]
pub struct Curve<T> {
    /// By rising time codes. Two at one code make a jump. A value for all time is at 0.
    pub keys: Vec<Key<T>>,
    /// Whether the keys are time samples, and not one value for all time.
    pub is_sampled: bool,
    /// Without one, each value holds until the next.
    pub blend: Option<Blend<T>>,
}

/// A time code, or the instant before it, which differs where a value jumps.
#[derive(Clone, Copy)]
pub enum Moment {
    Before(f64),
    At(f64),
}

impl Moment {
    pub fn code(self) -> f64 {
        let (Moment::Before(code) | Moment::At(code)) = self;
        code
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

    pub fn changes(&self) -> bool {
        self.keys.windows(2).any(|pair| pair[0].1 != pair[1].1)
    }

    /// The key in force at a moment, and the next if the moment lies between two.
    pub fn bracket(&self, moment: Moment) -> Option<(&Key<T>, Option<&Key<T>>)> {
        let next = self.keys.partition_point(|(code, _)| match moment {
            Moment::Before(limit) => *code < limit,
            Moment::At(limit) => *code <= limit,
        });
        match next.checked_sub(1) {
            Some(last) => Some((self.keys.get(last)?, self.keys.get(next))),
            None => Some((self.keys.first()?, None)),
        }
    }

    /// The value of the key in force.
    pub fn held(&self, moment: Moment) -> Option<&[T]> {
        let ((_, value), _) = self.bracket(moment)?;
        value.as_deref()
    }

    /// A value is not blended with a block, nor with an array of another length.
    pub fn at(&self, moment: Moment) -> Option<Rc<[T]>> {
        let ((start, from), next) = self.bracket(moment)?;
        let from = from.as_ref()?;
        let code = moment.code();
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

    pub fn jumps_at(&self, code: f64) -> bool {
        self.has_key_at(code) && self.at(Moment::Before(code)) != self.at(Moment::At(code))
    }

    fn has_key_at(&self, code: f64) -> bool {
        self.keys
            .binary_search_by(|(own, _)| (own + 0.0).total_cmp(&(code + 0.0)))
            .is_ok()
    }
}

impl Curve<f64> {
    /// The one number at a moment, or `fallback` while there is none.
    pub fn number(&self, moment: Moment, fallback: f64) -> f64 {
        self.at(moment)
            .and_then(|numbers| numbers.first().copied())
            .unwrap_or(fallback)
    }
}

/// The moments that tell all that some curves do, where the result is linear in each.
pub fn moments<T: PartialEq>(curves: &[&Curve<T>]) -> Vec<Moment> {
    moments_at(curves, codes_of_changes(curves))
}

/// The same with each whole time code in between, for a result that bends. `more` has the codes of other causes.
pub fn frames<T: PartialEq>(curves: &[&Curve<T>], more: Vec<f64>) -> Vec<Moment> {
    const MAX_FRAMES: f64 = 10_000.0;
    let mut codes = in_order([codes_of_changes(curves), more].concat());
    if let (Some(&first), Some(&last)) = (codes.first(), codes.last()) {
        let stride = ((last - first) / MAX_FRAMES).ceil().max(1.0);
        let whole = (0..MAX_FRAMES as u32).map(|step| first.ceil() + stride * f64::from(step));
        codes.extend(whole.take_while(|code| *code < last));
    }
    moments_at(curves, codes)
}

/// Each of `codes`, and the instant before it where a curve jumps. There is at least one.
fn moments_at<T: PartialEq>(curves: &[&Curve<T>], codes: Vec<f64>) -> Vec<Moment> {
    let mut moments = Vec::new();
    for code in in_order(codes) {
        if curves.iter().any(|curve| curve.jumps_at(code)) {
            moments.push(Moment::Before(code));
        }
        moments.push(Moment::At(code));
    }
    if moments.is_empty() {
        moments.push(Moment::At(0.0));
    }
    moments
}

/// The time codes of the samples of those curves that change.
fn codes_of_changes<T: PartialEq>(curves: &[&Curve<T>]) -> Vec<f64> {
    curves
        .iter()
        .filter(|curve| curve.changes())
        .flat_map(|curve| curve.codes())
        .collect()
}

/// Rising, and each once.
pub fn in_order(mut codes: Vec<f64>) -> Vec<f64> {
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    codes
}

pub fn lerp(from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    from.iter()
        .zip(to)
        .map(|(from, to)| from + (to - from) * share)
        .collect()
}

/// Blends quaternions, whose real parts come first.
pub fn slerp(from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    let turns = from
        .chunks(4)
        .zip(to.chunks(4))
        .map(|(from, to)| turn(from).slerp(turn(to), share));
    turns
        .flat_map(|turn| [turn.w, turn.x, turn.y, turn.z])
        .collect()
}
