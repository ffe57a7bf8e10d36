//! The measures of a belt: the line that it follows, and where routes meet it.

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::Range;

use diorama_geometry::{Bounds, Curve, Heading};
use diorama_ir::Belt;
use glam::DVec3;

/// The centre line of a belt in its own frame, at the height of the floor, and its width.
pub struct BeltPath {
    pub curve: Curve,
    pub width: f64,
    /// For each segment, the distance of its end from the start of the line, and its direction.
    ends: Vec<(f64, DVec3)>,
}

/// A stretch of a belt on which a load does not turn.
pub struct Straight {
    /// The distances at which the tail of the load may be.
    pub tails: Range<f64>,
    pub direction: DVec3,
}

impl BeltPath {
    /// A belt follows its `path`, or else is straight or an oval. `origin` is its `at`, and `load`
    /// a size that holds every load that comes to it. It is `None` if the points make no curve.
    pub(super) fn new(belt: &Belt, origin: DVec3, load: DVec3) -> Option<BeltPath> {
        let length = belt.length.metres();
        let points = match &belt.path {
            Some(path) => path
                .iter()
                .map(|point| DVec3::from(*point) - origin)
                .collect(),
            None if belt.closed => oval(length),
            None => vec![DVec3::ZERO, DVec3::X * length],
        };
        let is_closed = points.len() > 3 && points.first() == points.last();
        let mut path = BeltPath {
            curve: Curve::polyline(points, is_closed).ok()?,
            width: belt.width.unwrap_or(load.y * 1.15 + 0.1),
            ends: Vec::new(),
        };
        let mut distance = 0.0;
        let end_of = |[from, to]: [DVec3; 2]| {
            distance += from.distance(to);
            (distance, (to - from).normalize_or(DVec3::X))
        };
        path.ends = path.segments().map(end_of).collect();
        Some(path)
    }

    /// The straight under a load of this length whose tail is at this distance, unless it lies
    /// across a corner.
    pub fn straight_under(&self, tail: f64, length: f64) -> Option<Straight> {
        let last = self.ends.len().checked_sub(1)?;
        let index = self.ends.partition_point(|(end, _)| *end <= tail).min(last);
        let (end, direction) = self.ends[index];
        let start = index
            .checked_sub(1)
            .map_or(0.0, |before| self.ends[before].0);
        let mut tails = start..end - length;
        // Beyond an open end, the line goes straight on.
        if !self.curve.is_closed() && index == 0 {
            tails.start = f64::NEG_INFINITY;
        }
        if !self.curve.is_closed() && index == last {
            tails.end = f64::INFINITY;
        }
        tails
            .contains(&tail)
            .then_some(Straight { tails, direction })
    }

    /// The ends of each straight segment that has a length.
    fn segments(&self) -> impl Iterator<Item = [DVec3; 2]> {
        let points = self.curve.points();
        let closing = points.first().filter(|_| self.curve.is_closed());
        let ends = points.iter().skip(1).chain(closing);
        points
            .iter()
            .zip(ends)
            .map(|(from, to)| [*from, *to])
            .filter(|[from, to]| from != to)
    }

    /// The corners of the line, with no point twice in a row. A loop ends with its first point.
    pub fn corners(&self) -> Vec<DVec3> {
        let start = self.segments().next().map(|[from, _]| from);
        let ends = self.segments().map(|[_, to]| to);
        start.into_iter().chain(ends).collect()
    }

    /// A box round each segment.
    pub(super) fn boxes(&self) -> Vec<Bounds> {
        let half_width = self.width / 2.0 + 0.05;
        let around = |[from, to]: [DVec3; 2]| {
            let side = (to - from).cross(DVec3::Z).normalize_or_zero() * half_width;
            Bounds::of([from - side, from + side, to - side, to + side])
        };
        self.segments().map(around).collect()
    }

    /// The point at a distance from the start. Beyond an open end, the line goes straight on.
    pub fn point(&self, distance: f64) -> DVec3 {
        let beyond = if self.curve.is_closed() {
            0.0
        } else {
            distance - distance.clamp(0.0, self.curve.length())
        };
        let nearest = self.curve.at_distance(distance);
        nearest.position + nearest.direction * beyond
    }

    /// Where a route joins it: at this distance, or else at the start.
    pub(super) fn entry(&self, distance: Option<f64>) -> Heading {
        self.port(distance.unwrap_or(0.0), -1.0)
    }

    /// Where a route leaves it: at this distance, or else at the end.
    pub(super) fn exit(&self, distance: Option<f64>) -> Heading {
        self.port(distance.unwrap_or(self.curve.length()), 1.0)
    }

    /// At an end, a route runs along the belt. Elsewhere it meets the belt's right side, and
    /// `outward` is 1 if it leaves there and −1 if it joins.
    fn port(&self, distance: f64, outward: f64) -> Heading {
        let on_line = self.curve.at_distance(distance);
        let is_at_end = distance <= 0.0 || distance >= self.curve.length() - 1e-6;
        if is_at_end && !self.curve.is_closed() {
            return on_line;
        }
        let right = on_line.direction.cross(DVec3::Z).normalize_or(DVec3::NEG_Y);
        Heading {
            position: on_line.position + right * self.width / 2.0,
            direction: outward * right,
        }
    }
}

/// The points of a loop of exactly this length, which starts along +X and turns left.
fn oval(length: f64) -> Vec<DVec3> {
    /// The number of chords in each of the two bends.
    const CHORDS: u32 = 12;
    let radius = (length / 12.0).min(1.5);
    let bend_length = f64::from(2 * CHORDS) * radius * libm::sin(FRAC_PI_2 / f64::from(CHORDS));
    let straight_length = length / 2.0 - bend_length;
    let bend = |centre_x: f64, start_angle: f64| {
        (0..=CHORDS).map(move |step| {
            let (sin, cos) = libm::sincos(start_angle + PI * f64::from(step) / f64::from(CHORDS));
            DVec3::new(centre_x + radius * cos, radius * (1.0 + sin), 0.0)
        })
    };
    let mut points = vec![DVec3::ZERO];
    points.extend(bend(straight_length, -FRAC_PI_2));
    // The loop must close exactly, so the origin takes the place of the last point.
    points.extend(bend(0.0, FRAC_PI_2).take(CHORDS as usize));
    points.push(DVec3::ZERO);
    points
}
