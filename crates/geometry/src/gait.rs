//! Procedural walking: where a legged figure's body and feet are.
//!
//! Each leg swings once in a walk cycle, and stands for the rest of it. The cycle advances with the
//! distance walked and not with time, so a planted foot never slides. A [`Stride`] is the state as
//! seen from above; heights are taken from the [`Ground`] only when they are asked for.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DMat3, DVec3};
use serde::Serialize;

use super::{Curve, Placement, Shape};

/// The time in which a foot that is in the air comes down, once the body stands still.
const SETTLING_SECONDS: f64 = 0.25;
/// The cycles a second below which the body counts as standing still.
const STANDING_CADENCE: f64 = 0.005;

/// The way in which a figure walks.
#[derive(Clone, Debug, Serialize)]
pub struct Gait {
    /// The height of the body above the ground.
    pub height: f64,
    /// The distance that one walk cycle covers.
    pub cycle: f64,
    /// The height of a foot above the ground in mid-swing.
    pub lift: f64,
    pub legs: Vec<Swing>,
}

/// When one leg swings, and where its foot lands.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Swing {
    /// The foot's position in the body's frame, halfway through its stance.
    pub foot: DVec3,
    /// The start of the swing, as a fraction of the cycle.
    pub start: f64,
    /// The length of the swing, as a fraction of the cycle.
    pub duration: f64,
}

impl Swing {
    /// The phase halfway through the stance that follows swing number `count`.
    fn mid_stance(&self, count: f64) -> f64 {
        count + self.start + f64::midpoint(self.duration, 1.0)
    }

    /// Where the foot stands, given the body's position and heading in mid-stance.
    fn foothold(&self, body: DVec3, heading: f64) -> DVec3 {
        body + self.foot.with_z(0.0).rotate_z(heading)
    }
}

/// The state of a walker at one moment, as seen from above.
#[derive(Clone, Debug)]
pub struct Stride {
    /// The point on the path, or the position of the leader.
    at: DVec3,
    /// The angle about Z at which the body faces.
    heading: f64,
    /// The angle about Z in which it last moved.
    course: f64,
    /// The cycles walked so far.
    phase: f64,
    /// The cycles walked in a second.
    cadence: f64,
    /// The state of each leg's foot.
    pub steps: Vec<Footstep>,
}

/// The swing that a foot is in, or has made last.
#[derive(Clone, Copy, Debug)]
pub struct Footstep {
    /// The number of the swing: a whole number that rises by one in each cycle.
    count: f64,
    from: DVec3,
    to: DVec3,
    /// The progress of the swing: from 0 to 1, and beyond once it is over.
    share: f64,
    /// The part of `share` that is ahead of the cycle, from settling while the body stood still.
    gained: f64,
    /// The growth of `share` in a second.
    rate: f64,
}

impl Footstep {
    /// Whether the foot is on the ground.
    pub fn is_planted(&self) -> bool {
        self.share <= 0.0 || self.share >= 1.0
    }
}

/// A path to walk along, with a heading that turns smoothly round its corners.
#[derive(Clone, Debug, Serialize)]
pub struct Trail {
    curve: Curve,
    /// The segments that are not vertical. A closed path has three laps of them, so that a window
    /// round a point of the middle lap needs no wrapping.
    #[serde(skip)]
    segments: Vec<Segment>,
}

/// A straight part of a [`Trail`].
#[derive(Clone, Copy, Debug)]
struct Segment {
    /// The distance along the path at which it starts.
    start: f64,
    /// Its angle about Z, unwrapped to be within half a turn of the segment before.
    heading: f64,
    /// The integral of the heading over the distance up to `start`.
    integral: f64,
}

impl Segment {
    /// The integral of the heading up to a distance, if this segment lasts that far.
    fn integral_to(&self, distance: f64) -> f64 {
        self.integral + self.heading * (distance - self.start)
    }
}

/// The same angle in the range from −π to π.
fn wrap_angle(angle: f64) -> f64 {
    (angle + PI).rem_euclid(TAU) - PI
}

impl Trail {
    /// The trail along a curve, or `None` if the curve never moves horizontally.
    pub fn new(curve: Curve) -> Option<Trail> {
        let count = if curve.is_closed() {
            3 * curve.points().len()
        } else {
            curve.points().len() - 1
        };
        let corners = curve.points().iter().cycle();
        let mut segments: Vec<Segment> = Vec::new();
        let mut distance = 0.0;
        for (from, to) in corners.clone().zip(corners.skip(1)).take(count) {
            let chord = *to - *from;
            if chord.truncate().length() > 1e-9 {
                let heading = libm::atan2(chord.y, chord.x);
                let segment = match segments.last() {
                    None => Segment {
                        start: distance,
                        heading,
                        integral: 0.0,
                    },
                    Some(before) => Segment {
                        start: distance,
                        heading: before.heading + wrap_angle(heading - before.heading),
                        integral: before.integral_to(distance),
                    },
                };
                segments.push(segment);
            }
            distance += chord.length();
        }
        (!segments.is_empty()).then_some(Trail { curve, segments })
    }

    /// The point at a distance, and the mean heading within `radius` of it.
    fn at(&self, distance: f64, radius: f64) -> (DVec3, f64) {
        let length = self.curve.length();
        let (middle, radius) = if self.curve.is_closed() {
            (length + distance.rem_euclid(length), radius.min(length))
        } else {
            (distance.clamp(0.0, length), radius)
        };
        let integral = |distance: f64| {
            let started = self
                .segments
                .partition_point(|segment| segment.start <= distance);
            self.segments[started.saturating_sub(1)].integral_to(distance)
        };
        let heading = (integral(middle + radius) - integral(middle - radius)) / (2.0 * radius);
        (self.curve.at_distance(distance).position, heading)
    }
}

/// The shapes that are walked on. With none, the ground is as high as the path or the leader.
pub struct Ground<'g>(pub Vec<(Placement, &'g Shape)>);

impl Ground<'_> {
    /// The point moved up or down onto the ground, as seen from `headroom` above it. Beyond its
    /// edge the ground continues level.
    fn under(&self, point: DVec3, headroom: f64) -> DVec3 {
        let eye = point + DVec3::Z * headroom;
        // The height of a shape's top, and whether that is underfoot and not overhead.
        let top = |(placement, shape): &(Placement, &Shape)| {
            let hit = shape.below(placement, eye)?;
            let is_underside = hit.normal.z < 0.0;
            if is_underside {
                let top = shape.below(placement, hit.position + DVec3::Z * 1e-6)?;
                Some((false, top.position.z))
            } else {
                Some((true, hit.position.z))
            }
        };
        // What hangs overhead counts only if there is nothing else.
        let highest = self
            .0
            .iter()
            .filter_map(top)
            .max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let nearest_edge = || {
            self.0
                .iter()
                .filter_map(|(placement, shape)| Some(shape.closest(placement, eye)?.position))
                .min_by(|a, b| a.distance(eye).total_cmp(&b.distance(eye)))
                .map(|position| position.z)
        };
        let height = highest.map(|(_, height)| height).or_else(nearest_edge);
        point.with_z(height.unwrap_or(point.z))
    }
}

impl Gait {
    /// How far the outermost foot stands from the body's centre, and at least half a cycle.
    fn radius(&self) -> f64 {
        self.legs
            .iter()
            .map(|leg| leg.foot.truncate().length())
            .fold(self.cycle / 2.0, f64::max)
    }

    /// The stride after walking a trail for `seconds` at a constant speed. At the end of an open
    /// path, the swings that are under way are finished, and no other starts.
    pub fn along(&self, trail: &Trail, speed: f64, seconds: f64) -> Stride {
        let radius = self.radius();
        let cadence = speed / self.cycle;
        let end_phase = if trail.curve.is_closed() {
            f64::INFINITY
        } else {
            trail.curve.length() / self.cycle
        };
        let phase = cadence * seconds;
        let (at, heading) = trail.at(speed * seconds, radius);
        let step = |leg: &Swing| {
            let foothold = |count| {
                let (body, heading) = trail.at(leg.mid_stance(count) * self.cycle, radius);
                leg.foothold(body, heading)
            };
            let count = (phase - leg.start)
                .floor()
                .min((end_phase - leg.start - 1e-9).floor());
            let share = if speed > 0.0 {
                (phase - leg.start - count) / leg.duration
            } else {
                1.0
            };
            let from = foothold(count - 1.0);
            let to = foothold(count);
            Footstep {
                count,
                from,
                to,
                share,
                gained: 0.0,
                rate: cadence / leg.duration,
            }
        };
        Stride {
            at,
            heading,
            course: heading,
            phase,
            cadence,
            steps: self.legs.iter().map(step).collect(),
        }
    }

    /// The stride of a walker that follows `leader`. `last` is the stride before, and how many
    /// seconds ago that was.
    pub fn behind(&self, leader: &Placement, last: Option<(&Stride, f64)>) -> Stride {
        let at = leader.position();
        let radius = self.radius();
        // It turns to where it goes no faster than its feet can carry it round.
        let turned = |heading: f64, course: f64, distance: f64| {
            heading
                + wrap_angle(course - heading)
                    .clamp(-1.5 * distance / radius, 1.5 * distance / radius)
        };
        let facing = libm::atan2(leader.forward().y, leader.forward().x);
        let mut stride = Stride {
            at,
            heading: facing,
            course: facing,
            phase: 0.0,
            cadence: 0.0,
            steps: Vec::new(),
        };
        let mut seconds_standing = 0.0;
        if let Some((last, seconds)) = last {
            let moved = (at - last.at).truncate();
            stride.course = if moved.length() > 1e-9 {
                libm::atan2(moved.y, moved.x)
            } else {
                last.course
            };
            stride.heading = turned(last.heading, stride.course, moved.length());
            let cycles = moved
                .length()
                .max((stride.heading - last.heading).abs() * radius)
                / self.cycle;
            stride.phase = last.phase + cycles;
            stride.cadence = if seconds > 0.0 {
                cycles / seconds
            } else {
                last.cadence
            };
            seconds_standing = if stride.cadence < STANDING_CADENCE {
                seconds
            } else {
                0.0
            };
        }
        let Stride {
            heading,
            course,
            phase,
            cadence,
            ..
        } = stride;
        let step = |(index, leg): (usize, &Swing)| {
            let foothold = |count| {
                let ahead = (leg.mid_stance(count) - phase) * self.cycle;
                leg.foothold(
                    at + DVec3::X.rotate_z(course) * ahead,
                    turned(heading, course, ahead.max(0.0)),
                )
            };
            let count = (phase - leg.start).floor();
            let share = (phase - leg.start - count) / leg.duration;
            let (from, aimed, gained) = match last.map(|(last, _)| last.steps[index]) {
                Some(last) if last.count == count => (last.from, Some(last.to), last.gained),
                Some(last) if last.count + 1.0 == count => (last.to, None, 0.0),
                // A swing that would be under way at the start is taken as made.
                None if share > 0.0 => (foothold(count - 1.0), None, 1.0),
                _ => (foothold(count - 1.0), None, 0.0),
            };
            let settles = seconds_standing > 0.0 && share > 0.0;
            let gained = gained
                + if settles {
                    seconds_standing / SETTLING_SECONDS
                } else {
                    0.0
                };
            // A foot that has landed stays where it is. One in the air is aimed afresh.
            let to = aimed
                .filter(|_| share + gained >= 1.0)
                .unwrap_or_else(|| foothold(count));
            let rate = if settles {
                1.0 / SETTLING_SECONDS
            } else {
                cadence / leg.duration
            };
            Footstep {
                count,
                from,
                to,
                share: share + gained,
                gained,
                rate,
            }
        };
        Stride {
            steps: self.legs.iter().enumerate().map(step).collect(),
            ..stride
        }
    }

    /// The placement of the body. It leans as the ground does across the spread of its feet.
    pub fn body(&self, stride: &Stride, ground: &Ground) -> Placement {
        let slope_along = |axis: DVec3| {
            let offset = axis.rotate_z(stride.heading) * self.radius() * 0.75;
            let ahead = ground.under(stride.at + offset, self.height);
            let behind = ground.under(stride.at - offset, self.height);
            (ahead - behind).normalize_or(offset)
        };
        let forward = slope_along(DVec3::X);
        let up = forward.cross(slope_along(DVec3::Y)).normalize_or(DVec3::Z);
        let at = ground.under(stride.at, self.height) + DVec3::Z * self.height;
        Placement(DAffine3::from_mat3_translation(
            DMat3::from_cols(forward, up.cross(forward), up),
            at,
        ))
    }

    /// The position of a foot: on the ground, or on its arc from one foothold to the next.
    pub fn foot(&self, step: &Footstep, ground: &Ground) -> DVec3 {
        let under = |point| ground.under(point, self.height);
        if step.is_planted() {
            return under(if step.share <= 0.0 {
                step.from
            } else {
                step.to
            });
        }
        // Smoothstep, so that the foot leaves and lands at rest.
        let ease = |share: f64| share * share * (3.0 - 2.0 * share);
        let below = under(step.from.lerp(step.to, ease(step.share)));
        let top = under(step.from.midpoint(step.to)).z + self.lift;
        let end = under(if step.share < 0.5 { step.from } else { step.to }).z;
        let rise = ease(1.0 - (2.0 * step.share - 1.0).abs());
        let height = end + (top - end) * rise;
        below.with_z(below.z.max(height))
    }

    /// The velocity of a foot, by a central difference.
    pub fn foot_velocity(&self, step: &Footstep, ground: &Ground) -> DVec3 {
        const NUDGE: f64 = 1e-5;
        let at = |nudge: f64| {
            self.foot(
                &Footstep {
                    share: step.share + nudge,
                    ..*step
                },
                ground,
            )
        };
        if step.is_planted() {
            DVec3::ZERO
        } else {
            (at(NUDGE) - at(-NUDGE)) / (2.0 * NUDGE) * step.rate
        }
    }
}
