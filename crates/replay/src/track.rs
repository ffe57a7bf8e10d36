//! Values that change from frame to frame, kept as few keys.

use diorama_geometry::Placement;

/// Keys at rising frames, at least one. Between two, it goes straight and turns the shortest way. It holds its ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    keys: Vec<(u32, Placement)>,
}

impl Track {
    #[cfg(test)]
    pub fn new(keys: Vec<(u32, Placement)>) -> Track {
        Track { keys }
    }

    pub fn still(placement: Placement) -> Track {
        Track {
            keys: vec![(0, placement)],
        }
    }

    pub fn keys(&self) -> &[(u32, Placement)] {
        &self.keys
    }

    pub fn first_frame(&self) -> u32 {
        self.keys[0].0
    }

    pub fn last_frame(&self) -> u32 {
        self.keys[self.keys.len() - 1].0
    }

    pub fn at(&self, frame: u32) -> Placement {
        let place = self
            .keys
            .partition_point(|(key, _)| *key <= frame)
            .saturating_sub(1);
        let (from, placement) = self.keys[place];
        let Some((to, next)) = self.keys.get(place + 1).filter(|_| frame > from) else {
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

/// A value from each of these rising frames on.
#[derive(Clone, Debug, PartialEq)]
pub struct Steps<T>(Vec<(u32, T)>);

impl<T> Default for Steps<T> {
    fn default() -> Steps<T> {
        Steps(Vec::new())
    }
}

impl<T: PartialEq> Steps<T> {
    pub fn steps(&self) -> &[(u32, T)] {
        &self.0
    }

    /// Says whether that is a change. Of two values at one frame, the later holds.
    pub(super) fn set(&mut self, frame: u32, value: T) -> bool {
        self.0.pop_if(|(last, _)| *last == frame);
        let is_new = self.0.last().is_none_or(|(_, last)| *last != value);
        self.0.extend(is_new.then_some((frame, value)));
        is_new
    }
}

/// How far a track may stray from what it was given.
#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    pub metres: f64,
    /// Of the turn and the scale.
    pub share: f64,
}

/// Makes a track of placements as they come, and keeps only those that a straight line would miss.
pub(super) struct Cutter {
    keys: Vec<(u32, Placement)>,
    latest: (u32, Placement),
    /// For each entry of the matrix, the slopes from the last key that pass near enough to all that came since.
    slopes: [[f64; 2]; 12],
}

const ANY_SLOPE: [[f64; 2]; 12] = [[f64::NEG_INFINITY, f64::INFINITY]; 12];

impl Cutter {
    pub fn new(frame: u32, placement: Placement) -> Cutter {
        Cutter {
            keys: vec![(frame, placement)],
            latest: (frame, placement),
            slopes: ANY_SLOPE,
        }
    }

    /// Takes the placement at a later frame, and says whether that has cost a key.
    pub fn push(&mut self, frame: u32, placement: Placement, tolerance: Tolerance) -> bool {
        let entries = placement.0.to_cols_array();
        let slopes_from = |(since, key): &(u32, Placement)| {
            let key = key.0.to_cols_array();
            let per_frame = 1.0 / f64::from(frame - since);
            (
                std::array::from_fn::<f64, 12, _>(|entry| {
                    (entries[entry] - key[entry]) * per_frame
                }),
                per_frame,
            )
        };
        let (mut slopes, mut per_frame) = slopes_from(&self.keys[self.keys.len() - 1]);
        let (since, key) = &self.keys[self.keys.len() - 1];
        let bends = slopes
            .iter()
            .zip(&self.slopes)
            .any(|(slope, [low, high])| slope < low || slope > high)
            || (self.latest.0 > *since
                && (collapses(key, &self.latest.1) || collapses(key, &placement)));
        if bends {
            self.keys.push(self.latest);
            (slopes, per_frame) = slopes_from(&self.latest);
            self.slopes = ANY_SLOPE;
        }
        let size = placement.0.matrix3.x_axis.length();
        for (entry, [low, high]) in self.slopes.iter_mut().enumerate() {
            let slack = per_frame
                * if entry < 9 {
                    tolerance.share * size
                } else {
                    tolerance.metres
                };
            *low = low.max(slopes[entry] - slack);
            *high = high.min(slopes[entry] + slack);
        }
        self.latest = (frame, placement);
        bends
    }

    /// With a key at the last frame that it was given, as a member of a swarm needs.
    pub fn finish(mut self) -> Track {
        self.keys
            .extend((self.keys[self.keys.len() - 1].0 < self.latest.0).then_some(self.latest));
        Track { keys: self.keys }
    }

    /// With no key that only repeats the one before it at the end, so what never moves has one key.
    pub fn settle(self) -> Track {
        let mut track = self.finish();
        if let [.., (_, before), (_, last)] = track.keys[..]
            && before == last
        {
            track.keys.pop();
        }
        track
    }
}

/// Whether a scale is 0 on the straight way between two placements. A blend of their poses would turn instead.
fn collapses(from: &Placement, to: &Placement) -> bool {
    let from = &from.0.matrix3;
    let to = &to.0.matrix3;
    from != to && (0..3).any(|axis| from.col(axis).dot(to.col(axis)) <= 0.0)
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, DVec3};

    use super::*;

    const TOLERANCE: Tolerance = Tolerance {
        metres: 1e-3,
        share: 1e-3,
    };

    fn cut(frames: u32, placement: impl Fn(f64) -> Placement) -> Track {
        let mut cutter = Cutter::new(0, placement(0.0));
        for frame in 1..frames {
            _ = cutter.push(frame, placement(frame.into()), TOLERANCE);
        }
        cutter.settle()
    }

    #[test]
    fn a_straight_motion_has_keys_only_where_it_starts_and_stops() {
        let track = cut(100, |frame| {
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
    fn a_curve_stays_within_the_tolerance() {
        let round = |frame: f64| {
            let turn = DQuat::from_rotation_z(frame / 100.0);
            Placement::new(turn * DVec3::X * 2.0, turn, DVec3::ONE)
        };
        let track = cut(1000, round);
        assert!(track.keys().len() < 250);
        assert!((0..1000).all(|frame| {
            track
                .at(frame)
                .0
                .abs_diff_eq(round(frame.into()).0, 1.001e-3)
        }));
    }
}
