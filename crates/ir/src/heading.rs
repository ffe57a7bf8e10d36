//! Which way a vehicle faces, and how far it has to turn.

use std::f64::consts::{PI, TAU};

use crate::Network;

/// The most by which a way may bend and still be straight: one degree, and a little for rounding.
const STRAIGHT: f64 = PI / 180.0 + 1e-9;
/// The metres across the floor below which a segment only leads up or down.
const UPRIGHT: f64 = 1e-6;

/// A direction on the floor, as its angle from +X.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heading(f64);

impl Heading {
    /// The angle of the shorter turn to `next`, to the left, unless that lies straight ahead.
    #[inline]
    pub fn bend_to(self, next: Heading) -> Option<f64> {
        let angle = next.0 - self.0;
        let angle = match angle {
            _ if angle > PI => angle - TAU,
            _ if angle <= -PI => angle + TAU,
            _ => angle,
        };
        (angle.abs() > STRAIGHT).then_some(angle)
    }

    /// The unit vector that lies this angle to the left of it.
    pub fn vector(self, angle: f64) -> [f64; 3] {
        let (sine, cosine) = libm::sincos(self.0 + angle);
        [cosine, sine, 0.0]
    }
}

impl Network {
    /// The heading of a vehicle that leaves a node by a segment, unless that is upright.
    pub fn heading(&self, node: u32, segment: u32) -> Option<Heading> {
        let next = self.segments[segment as usize].beyond(node);
        let [start, end] = [node, next].map(|node| self.nodes[node as usize].at);
        let [x, y] = [0, 1].map(|axis| end[axis] - start[axis]);
        (x.abs().max(y.abs()) > UPRIGHT).then(|| Heading(libm::atan2(y, x)))
    }
}
