//! Curves. Each is kept as straight pieces, so that what is measured is what is drawn and driven along.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use glam::{DVec2, DVec3};
use serde::Serialize;

use super::{Flaw, Keys, MAX_CURVE_POINTS, Tcb};

/// The segments of a full turn, unless the model says how many.
const SEGMENTS_A_TURN: f64 = 180.0;
/// The segments from one point of a spline to the next.
const SEGMENTS_A_SPAN: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Curve {
    /// A closed curve ends with its first point.
    corners: Arc<[DVec3]>,
    /// From the start to each corner.
    #[serde(skip)]
    distances: Arc<[f64]>,
    closed: bool,
}

/// A point, and the unit vector along which the way goes on from it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Heading {
    pub position: DVec3,
    pub direction: DVec3,
}

impl Curve {
    pub fn polyline(mut points: Vec<DVec3>, closed: bool) -> Result<Curve, Flaw> {
        match points[..] {
            [] | [_] => return Err(Flaw::TooFewPoints { least: 2 }),
            _ if points.len() > MAX_CURVE_POINTS => return Err(Flaw::TooManyPoints),
            [first, .., last] if closed && first != last => points.push(first),
            [first, _] if closed => points.push(first),
            _ => {}
        }
        let mut length = 0.0;
        let steps = points.windows(2).map(|pair| {
            length += pair[0].distance(pair[1]);
            length
        });
        let distances = std::iter::once(0.0).chain(steps).collect();
        if !length.is_finite() {
            return Err(Flaw::NotFinite);
        }
        Ok(Curve {
            corners: points.into(),
            distances,
            closed,
        })
    }

    /// Level, and anticlockwise from the angle `from` if `sweep` is positive.
    pub fn arc(
        center: DVec3,
        radius: f64,
        from: f64,
        sweep: f64,
        segments: Option<usize>,
    ) -> Result<Curve, Flaw> {
        let segments = segments
            .unwrap_or(((sweep.abs() / TAU * SEGMENTS_A_TURN - 1e-9).ceil() as usize).max(1));
        Curve::polyline(rim(center, radius, from, sweep, segments, 1)?, false)
    }

    pub fn circle(center: DVec3, radius: f64, segments: Option<usize>) -> Result<Curve, Flaw> {
        let mut points = rim(
            center,
            radius,
            0.0,
            TAU,
            segments.unwrap_or(SEGMENTS_A_TURN as usize),
            3,
        )?;
        points.pop();
        Curve::polyline(points, true)
    }

    /// The Kochanek–Bartels curve through the points. If the last is the first, it is closed, and smooth there too.
    pub fn spline(points: &[DVec3], shape: Tcb) -> Result<Curve, Flaw> {
        let [first, .., last] = *points else {
            return Err(Flaw::TooFewPoints { least: 2 });
        };
        let segments = (points.len() - 1) * SEGMENTS_A_SPAN;
        if segments >= MAX_CURVE_POINTS {
            return Err(Flaw::TooManyPoints);
        }
        let keys = Keys::new(
            (0..points.len()).map(|key| key as f64).collect(),
            Some(shape),
            first == last,
        )?;
        let point =
            |step: usize| keys.blend(step as f64 / SEGMENTS_A_SPAN as f64, |key| points[key]);
        Curve::polyline(
            (0..segments).map(point).chain([last]).collect(),
            first == last,
        )
    }

    /// A closed curve's first point is not repeated.
    pub fn points(&self) -> &[DVec3] {
        &self.corners[..self.corners.len() - usize::from(self.closed)]
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub fn length(&self) -> f64 {
        self.distances.last().copied().unwrap_or_default()
    }

    /// At a share of the length.
    pub fn along(&self, share: f64) -> Heading {
        self.at_distance(share * self.length())
    }

    /// An open curve holds its ends, and a closed one goes round. One of no length points along +X.
    pub fn at_distance(&self, distance: f64) -> Heading {
        let length = self.length();
        if length == 0.0 {
            return Heading {
                position: self.corners[0],
                direction: DVec3::X,
            };
        }
        let distance = if self.closed {
            distance.rem_euclid(length)
        } else {
            distance
        };
        let distance = if distance > 0.0 {
            distance.min(length)
        } else {
            0.0
        };
        // A piece of no length is never chosen, so there is always a direction.
        let end = self
            .distances
            .partition_point(|&reached| reached <= distance && reached < length);
        let from = self.corners[end - 1];
        let to = self.corners[end];
        let direction = (to - from).normalize_or(DVec3::X);
        let position = if distance == length {
            to
        } else {
            from + direction * (distance - self.distances[end - 1])
        };
        Heading {
            position,
            direction,
        }
    }

    /// The distance along it, within a stretch, at which it is nearest to a point; of two as near, the later. On a
    /// closed curve the stretch may go round. `axes` has 1 for each axis that counts, and otherwise 0.
    pub fn nearest(&self, point: DVec3, stretch: Range<f64>, axes: DVec3) -> f64 {
        let length = self.length();
        let wrapped = (self.closed && stretch.end > length)
            .then(|| 0.0..(stretch.end - length).min(stretch.start));
        let mut best = (f64::INFINITY, stretch.start.min(length));
        for stretch in [stretch].into_iter().chain(wrapped) {
            let first = self
                .distances
                .partition_point(|&reached| reached < stretch.start)
                .max(1);
            for end in
                (first..self.corners.len()).take_while(|end| self.distances[end - 1] <= stretch.end)
            {
                let from = self.distances[end - 1];
                let to = self.distances[end];
                let way = (self.corners[end] - self.corners[end - 1]) * axes
                    / (to - from).max(f64::MIN_POSITIVE);
                let offset = (point - self.corners[end - 1]) * axes;
                let gone = if way == DVec3::ZERO {
                    to - from
                } else {
                    offset.dot(way) / way.length_squared()
                };
                let along = (from + gone)
                    .max(from.max(stretch.start))
                    .min(to.min(stretch.end));
                let distance = offset.distance(way * (along - from));
                if distance <= best.0 + 1e-9 {
                    best = (distance, along);
                }
            }
        }
        best.1
    }
}

fn rim(
    center: DVec3,
    radius: f64,
    from: f64,
    sweep: f64,
    segments: usize,
    least: usize,
) -> Result<Vec<DVec3>, Flaw> {
    if segments < least {
        return Err(Flaw::TooFewSegments { least });
    }
    if segments >= MAX_CURVE_POINTS {
        return Err(Flaw::TooManyPoints);
    }
    let angles = (0..=segments).map(|step| from + sweep * (step as f64 / segments as f64));
    Ok(angles
        .map(|angle| center + (on_unit_circle(angle) * radius).extend(0.0))
        .collect())
}

/// Exact at the quarter turns.
pub(super) fn on_unit_circle(angle: f64) -> DVec2 {
    let (sin, cos) = libm::sincos(angle);
    DVec2::new(cos, sin).map(|part| if part.abs() < 1e-15 { 0.0 } else { part })
}
