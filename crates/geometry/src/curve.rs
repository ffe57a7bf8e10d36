//! Curves measured by arc length. Each is stored as a polyline, so that what is measured is what is
//! drawn and driven along.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use glam::{DVec2, DVec3};
use serde::Serialize;

use super::{GeometryError, Keys, MAX_CURVE_POINTS, Tcb};

/// The segments of a full turn, unless the model says how many.
const SEGMENTS_PER_TURN: f64 = 180.0;
/// The segments from one point of a spline to the next.
pub(super) const SEGMENTS_PER_SPAN: usize = 32;

/// An open or closed polyline with at least two points and a finite length.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Curve {
    /// The points in order. A closed curve ends with its first point.
    corners: Arc<[DVec3]>,
    /// The arc length from the start to each corner.
    #[serde(skip)]
    distances: Arc<[f64]>,
    closed: bool,
}

/// A position with a unit direction, such as a point of a curve and its tangent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Heading {
    pub position: DVec3,
    pub direction: DVec3,
}

impl Curve {
    /// The straight segments through the points. If `closed`, the last point joins the first.
    pub fn polyline(mut points: Vec<DVec3>, closed: bool) -> Result<Curve, GeometryError> {
        match points[..] {
            [] | [_] => return Err(GeometryError::TooFewPoints { least: 2 }),
            _ if points.len() > MAX_CURVE_POINTS => return Err(GeometryError::TooManyPoints),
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
            return Err(GeometryError::NotFinite);
        }
        Ok(Curve {
            corners: points.into(),
            distances,
            closed,
        })
    }

    /// A horizontal arc from the angle `from`, anticlockwise if `sweep` is positive.
    pub fn arc(
        center: DVec3,
        radius: f64,
        from: f64,
        sweep: f64,
        segments: Option<usize>,
    ) -> Result<Curve, GeometryError> {
        let default_segments = (sweep.abs() / TAU * SEGMENTS_PER_TURN - 1e-9).ceil() as usize;
        let segments = segments.unwrap_or(default_segments.max(1));
        Curve::polyline(arc_points(center, radius, from, sweep, segments, 1)?, false)
    }

    /// A horizontal circle, which runs anticlockwise from +X.
    pub fn circle(
        center: DVec3,
        radius: f64,
        segments: Option<usize>,
    ) -> Result<Curve, GeometryError> {
        let segments = segments.unwrap_or(SEGMENTS_PER_TURN as usize);
        let mut points = arc_points(center, radius, 0.0, TAU, segments, 3)?;
        points.pop();
        Curve::polyline(points, true)
    }

    /// The Kochanek–Bartels curve through the points. If the last is the first, it is closed, and
    /// smooth there too.
    pub fn spline(points: &[DVec3], shape: Tcb) -> Result<Curve, GeometryError> {
        let [first, .., last] = *points else {
            return Err(GeometryError::TooFewPoints { least: 2 });
        };
        let segments = (points.len() - 1) * SEGMENTS_PER_SPAN;
        if segments >= MAX_CURVE_POINTS {
            return Err(GeometryError::TooManyPoints);
        }
        let closed = first == last;
        let times = (0..points.len()).map(|key| key as f64).collect();
        let keys = Keys::new(times, Some(shape), closed)?;
        let point =
            |step: usize| keys.blend(step as f64 / SEGMENTS_PER_SPAN as f64, |key| points[key]);
        Curve::polyline((0..segments).map(point).chain([last]).collect(), closed)
    }

    /// The corners. A closed curve's first point is not repeated.
    pub fn points(&self) -> &[DVec3] {
        &self.corners[..self.corners.len() - usize::from(self.closed)]
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub fn length(&self) -> f64 {
        self.distances.last().copied().unwrap_or_default()
    }

    /// The point and tangent at a fraction of the length.
    pub fn along(&self, share: f64) -> Heading {
        self.at_distance(share * self.length())
    }

    /// The point and tangent at an arc length. An open curve clamps it to its ends, and a closed
    /// one wraps round. A curve of no length points along +X.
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
        // A segment of no length is never chosen, so there is always a direction.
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

    /// The arc length, within `window`, at which the curve is nearest to `point`; of two as near,
    /// the later. On a closed curve the window may wrap round. `axes` has 1 for each axis that
    /// counts toward the distance, and 0 for the others.
    pub fn nearest(&self, point: DVec3, window: Range<f64>, axes: DVec3) -> f64 {
        let length = self.length();
        let wrapped = (self.closed && window.end > length)
            .then(|| 0.0..(window.end - length).min(window.start));
        let mut best_distance = f64::INFINITY;
        let mut best_along = window.start.min(length);
        for window in [window].into_iter().chain(wrapped) {
            let first = self
                .distances
                .partition_point(|&reached| reached < window.start)
                .max(1);
            let segment_ends =
                (first..self.corners.len()).take_while(|end| self.distances[end - 1] <= window.end);
            for end in segment_ends {
                let from = self.distances[end - 1];
                let to = self.distances[end];
                let chord = (self.corners[end] - self.corners[end - 1]) * axes;
                let tangent = chord / (to - from).max(f64::MIN_POSITIVE);
                let offset = (point - self.corners[end - 1]) * axes;
                let projected = if tangent == DVec3::ZERO {
                    to - from
                } else {
                    offset.dot(tangent) / tangent.length_squared()
                };
                let along = (from + projected)
                    .max(from.max(window.start))
                    .min(to.min(window.end));
                let distance = offset.distance(tangent * (along - from));
                if distance <= best_distance + 1e-9 {
                    best_distance = distance;
                    best_along = along;
                }
            }
        }
        best_along
    }
}

/// The `segments + 1` points of a horizontal arc. Fewer than `least` segments are an error.
fn arc_points(
    center: DVec3,
    radius: f64,
    from: f64,
    sweep: f64,
    segments: usize,
    least: usize,
) -> Result<Vec<DVec3>, GeometryError> {
    if segments < least {
        return Err(GeometryError::TooFewSegments { least });
    }
    if segments >= MAX_CURVE_POINTS {
        return Err(GeometryError::TooManyPoints);
    }
    let angles = (0..=segments).map(|step| from + sweep * (step as f64 / segments as f64));
    Ok(angles
        .map(|angle| center + (on_unit_circle(angle) * radius).extend(0.0))
        .collect())
}

/// The cosine and sine of an angle, exact at the quarter turns.
pub(super) fn on_unit_circle(angle: f64) -> DVec2 {
    let (sin, cos) = libm::sincos(angle);
    DVec2::new(cos, sin).map(|part| if part.abs() < 1e-15 { 0.0 } else { part })
}
