//! Values that change from frame to frame, stored as few keyframes.

use diorama_geometry::Placement;
use glam::DVec3;

/// A placement over time, as one or more keys at rising frames.
///
/// Between two keys it goes straight and turns the shortest way. Before the first and after the
/// last it stands still.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    keys: Vec<(u32, Placement)>,
}

impl Track {
    #[cfg(test)]
    pub(crate) fn new(keys: Vec<(u32, Placement)>) -> Track {
        Track { keys }
    }

    /// The track of a thing that never moves.
    pub(crate) fn still(placement: Placement) -> Track {
        Track {
            keys: vec![(0, placement)],
        }
    }

    /// The keys, each a frame and the placement there.
    pub fn keys(&self) -> &[(u32, Placement)] {
        &self.keys
    }

    pub(crate) fn first_frame(&self) -> u32 {
        self.keys[0].0
    }

    pub(crate) fn last_frame(&self) -> u32 {
        self.keys[self.keys.len() - 1].0
    }

    /// The placement at any frame, interpolated between the keys.
    pub fn at(&self, frame: u32) -> Placement {
        let keys_so_far = self.keys.partition_point(|(key, _)| *key <= frame);
        let index = keys_so_far.saturating_sub(1);
        let (from, placement) = self.keys[index];
        if frame <= from {
            return placement;
        }
        let Some((to, next)) = self.keys.get(index + 1) else {
            return placement;
        };
        let share = f64::from(frame - from) / f64::from(to - from);
        if next.0.matrix3 != placement.0.matrix3 {
            return placement.pose().blend(next.pose(), share).placement();
        }
        let mut moved = placement;
        moved.0.translation = placement.position().lerp(next.position(), share);
        moved
    }
}

/// A value that changes in steps, such as a state or a count.
#[derive(Clone, Debug, PartialEq)]
pub struct StepSeries<T>(Vec<(u32, T)>);

impl<T> Default for StepSeries<T> {
    fn default() -> StepSeries<T> {
        StepSeries(Vec::new())
    }
}

impl<T: PartialEq> StepSeries<T> {
    /// The steps in rising order, each a frame and the value from then on.
    pub fn steps(&self) -> &[(u32, T)] {
        &self.0
    }

    /// Sets the value from this frame on, and says whether that is a change. Of two values at one
    /// frame, the later holds.
    pub(crate) fn set(&mut self, frame: u32, value: T) -> bool {
        self.0.pop_if(|(last, _)| *last == frame);
        let is_change = self.0.last().is_none_or(|(_, last)| *last != value);
        if is_change {
            self.0.push((frame, value));
        }
        is_change
    }
}

/// How far a track may stray from the placements that it was given.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// The error in each coordinate of the position.
    pub metres: f64,
    /// The error in each entry of the rotation and scale, as a share of the scale along X.
    pub relative: f64,
}

/// The number of entries in the matrix of a placement.
const ENTRIES: usize = 12;
/// The number of those that hold the rotation and scale. They come before the position.
const LINEAR_ENTRIES: usize = 9;
/// The difference between two rotations that is taken for an error of rounding.
const ROUNDING: f64 = 1e-11;
/// The slope ranges just after a key, which allow any line.
const ANY_SLOPE: [[f64; 2]; ENTRIES] = [[f64::NEG_INFINITY, f64::INFINITY]; ENTRIES];

/// A [`Track`] in the making, which keeps only the placements that a straight line would miss.
///
/// This is swinging-door compression, on each entry of the matrix. It bounds the error as
/// Douglas–Peucker does, but takes constant time for a sample and need not store the samples.
pub struct TrackBuilder {
    keys: Vec<(u32, Placement)>,
    /// The last sample, which becomes a key if the next one bends the line.
    latest: (u32, Placement),
    /// For each entry, the least and the greatest slope of a line from the last key that passes
    /// near enough to all the samples since.
    slope_ranges: [[f64; 2]; ENTRIES],
    /// Whether the last sample has the rotation and scale of the last key.
    is_unturned: bool,
    /// Whether some ranges have yet to be narrowed for the last sample. Of several samples in which
    /// an entry is as at the key, the last narrows its range most, so the others can be passed over.
    has_stale_ranges: bool,
}

impl TrackBuilder {
    pub fn new(frame: u32, placement: Placement) -> TrackBuilder {
        TrackBuilder {
            keys: vec![(frame, placement)],
            latest: (frame, placement),
            slope_ranges: ANY_SLOPE,
            is_unturned: true,
            has_stale_ranges: false,
        }
    }

    fn last_key(&self) -> &(u32, Placement) {
        &self.keys[self.keys.len() - 1]
    }

    /// Takes the placement at a later frame, and says whether that has cost a key.
    pub fn push(&mut self, frame: u32, placement: Placement, tolerance: Tolerance) -> bool {
        if std::mem::take(&mut self.has_stale_ranges) {
            let (frame, latest) = &self.latest;
            self.narrow_ranges(&Line::between(self.last_key(), *frame, latest), tolerance);
        }
        let mut line = Line::between(self.last_key(), frame, &placement);
        let (key_frame, key) = self.last_key();
        let leaves_range = line
            .slopes
            .iter()
            .zip(&self.slope_ranges)
            .any(|(slope, [low, high])| slope < low || slope > high);
        let (latest_frame, latest) = &self.latest;
        let needs_key = leaves_range
            || (latest_frame > key_frame && (collapses(key, latest) || collapses(key, &placement)));
        if needs_key {
            self.keys.push(self.latest);
            line = Line::between(&self.latest, frame, &placement);
            self.slope_ranges = ANY_SLOPE;
        }
        self.latest = (frame, placement);
        self.narrow_ranges(&line, tolerance);
        let key = &self.last_key().1.0.matrix3;
        self.is_unturned = placement.0.matrix3.abs_diff_eq(*key, ROUNDING);
        needs_key
    }

    /// Does what [`TrackBuilder::push`] does, in a fraction of the time, for a sample that differs
    /// from the last in its position at most.
    #[inline]
    pub fn push_position(&mut self, frame: u32, position: DVec3, tolerance: Tolerance) -> bool {
        if self.is_unturned && self.goes_straight_to(frame, position, tolerance) {
            self.latest.0 = frame;
            self.latest.1.0.translation = position;
            self.has_stale_ranges = true;
            return false;
        }
        let mut placement = self.latest.1;
        placement.0.translation = position;
        self.push(frame, placement, tolerance)
    }

    /// Whether a position needs no key. If so, its ranges are narrowed for it.
    #[inline]
    fn goes_straight_to(&mut self, frame: u32, position: DVec3, tolerance: Tolerance) -> bool {
        let (key_frame, key) = self.last_key();
        if frame <= *key_frame {
            return false;
        }
        // A rest at the key leaves all ranges stale, so its end takes the long way.
        if self.latest.1.position() == key.position() {
            return position == key.position();
        }
        let per_frame = 1.0 / f64::from(frame - key_frame);
        let slopes = ((position - key.position()) * per_frame).to_array();
        let slack = per_frame * tolerance.metres;
        let ranges = &mut self.slope_ranges[LINEAR_ENTRIES..];
        let mut pairs = slopes.iter().zip(ranges.iter());
        if pairs.any(|(slope, [low, high])| slope < low || slope > high) {
            return false;
        }
        for (slope, [low, high]) in slopes.into_iter().zip(ranges) {
            *low = low.max(slope - slack);
            *high = high.min(slope + slack);
        }
        true
    }

    /// Narrows the ranges to the slopes that pass near the last sample, to which `line` leads.
    fn narrow_ranges(&mut self, line: &Line, tolerance: Tolerance) {
        let scale = self.latest.1.0.matrix3.x_axis.length();
        for (entry, [low, high]) in self.slope_ranges.iter_mut().enumerate() {
            let error = if entry < LINEAR_ENTRIES {
                tolerance.relative * scale
            } else {
                tolerance.metres
            };
            let slack = line.per_frame * error;
            *low = low.max(line.slopes[entry] - slack);
            *high = high.min(line.slopes[entry] + slack);
        }
    }

    /// The track with a key at the last frame that was sampled, which is how a member of an
    /// instance set tells when it goes.
    pub fn finish(mut self) -> Track {
        if self.last_key().0 < self.latest.0 {
            self.keys.push(self.latest);
        }
        Track { keys: self.keys }
    }

    /// The track without a last key that only repeats the one before, so that a thing that never
    /// moves has one key.
    pub fn finish_trimmed(self) -> Track {
        let mut track = self.finish();
        if let [.., (_, before), (_, last)] = track.keys[..]
            && before == last
        {
            track.keys.pop();
        }
        track
    }
}

/// The straight line from a key to a later sample.
struct Line {
    /// The change of each entry in one frame.
    slopes: [f64; ENTRIES],
    /// The share of the line that one frame takes.
    per_frame: f64,
}

impl Line {
    fn between((key_frame, key): &(u32, Placement), frame: u32, sample: &Placement) -> Line {
        let from = key.0.to_cols_array();
        let to = sample.0.to_cols_array();
        let per_frame = 1.0 / f64::from(frame - key_frame);
        Line {
            slopes: std::array::from_fn(|entry| (to[entry] - from[entry]) * per_frame),
            per_frame,
        }
    }
}

/// Whether a scale may be 0 on the straight way between two placements. That needs a key, because
/// a blend of their poses would turn instead.
fn collapses(from: &Placement, to: &Placement) -> bool {
    let from = &from.0.matrix3;
    let to = &to.0.matrix3;
    from != to && (0..3).any(|axis| from.col(axis).dot(to.col(axis)) <= 0.0)
}

#[cfg(test)]
mod tests {
    use glam::DQuat;

    use super::*;

    const TOLERANCE: Tolerance = Tolerance {
        metres: 1e-3,
        relative: 1e-3,
    };

    fn compressed(frames: u32, placement: impl Fn(f64) -> Placement) -> Track {
        let mut builder = TrackBuilder::new(0, placement(0.0));
        for frame in 1..frames {
            builder.push(frame, placement(frame.into()), TOLERANCE);
        }
        builder.finish_trimmed()
    }

    #[test]
    fn a_straight_motion_has_keys_only_where_it_starts_and_stops() {
        let track = compressed(100, |frame| {
            Placement::new(
                DVec3::X * frame.clamp(20.0, 60.0),
                DQuat::IDENTITY,
                DVec3::ONE,
            )
        });
        assert_eq!(
            track
                .keys()
                .iter()
                .map(|(frame, _)| *frame)
                .collect::<Vec<_>>(),
            [0, 20, 60]
        );
        assert_eq!(track.at(30).position().x, 30.0);
        assert_eq!(track.at(99).position().x, 60.0);
    }

    #[test]
    fn pushing_only_positions_gives_the_same_keys() {
        // It rests, creeps, goes straight and curves in turn, and now and then it turns a little.
        let mut whole = TrackBuilder::new(0, Placement::IDENTITY);
        let mut quick = TrackBuilder::new(0, Placement::IDENTITY);
        let mut placement = Placement::IDENTITY;
        for frame in 1..2000 {
            let bend = libm::sin(f64::from(frame) / 9.0);
            placement.0.translation += match frame / 37 % 5 {
                0 | 3 => DVec3::ZERO,
                1 => DVec3::Y * 1e-4,
                2 => DVec3::X * 0.1,
                _ => DVec3::new(0.1, 0.01 * bend, 0.0),
            };
            let cost = if frame % 53 == 0 {
                placement.0.matrix3 *= glam::DMat3::from_rotation_z(3e-3 * bend);
                quick.push(frame, placement, TOLERANCE)
            } else {
                quick.push_position(frame, placement.position(), TOLERANCE)
            };
            assert_eq!(cost, whole.push(frame, placement, TOLERANCE));
        }
        assert_eq!(quick.finish(), whole.finish());
    }

    #[test]
    fn a_curve_stays_within_the_tolerance() {
        let round = |frame: f64| {
            let turn = DQuat::from_rotation_z(frame / 100.0);
            Placement::new(turn * DVec3::X * 2.0, turn, DVec3::ONE)
        };
        let track = compressed(1000, round);
        assert!(track.keys().len() < 250);
        assert!((0..1000).all(|frame| {
            track
                .at(frame)
                .0
                .abs_diff_eq(round(frame.into()).0, 1.001e-3)
        }));
    }
}
