//! Walking: where a body and its feet are on the ground.
//!
//! A [`Stride`] says where they are as seen from above. Heights come from the ground only when someone asks.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DMat3, DVec3};
use serde::Serialize;

use super::{Curve, Placement, Shape};

/// The seconds in which a foot that is in the air comes down, once the body stands.
const SETTLING: f64 = 0.25;
/// Below so many cycles in a second, the body stands.
const STANDING: f64 = 0.005;

#[derive(Clone, Debug, Serialize)]
pub struct Gait {
    pub height: f64,
    /// The distance of one walk cycle.
    pub cycle: f64,
    pub lift: f64,
    pub legs: Vec<Swing>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Swing {
    /// Where the foot is, in the body's frame, half way through its stand.
    pub foot: DVec3,
    /// As shares of the cycle.
    pub start: f64,
    pub duration: f64,
}

impl Swing {
    /// The phase half way through the stand that follows the swing with this number.
    fn mid_stand(&self, count: f64) -> f64 {
        count + self.start + f64::midpoint(self.duration, 1.0)
    }

    fn foothold(&self, body: DVec3, heading: f64) -> DVec3 {
        body + self.foot.with_z(0.0).rotate_z(heading)
    }
}

#[derive(Clone, Debug)]
pub struct Stride {
    /// The point on the path, or of the leader.
    at: DVec3,
    heading: f64,
    /// The direction in which it last moved.
    course: f64,
    /// In cycles, and cycles a second.
    phase: f64,
    pace: f64,
    pub steps: Vec<Step>,
}

/// The swing that a foot is in, or has made last.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    count: f64,
    from: DVec3,
    to: DVec3,
    /// From 0 to 1, and beyond once it is over.
    share: f64,
    /// What it has gained on the cycle while the body stood.
    gained: f64,
    /// Shares a second.
    rate: f64,
}

impl Step {
    pub fn is_planted(&self) -> bool {
        self.share <= 0.0 || self.share >= 1.0
    }
}

/// A path, with a heading that turns smoothly round its corners.
#[derive(Clone, Debug, Serialize)]
pub struct Trail {
    curve: Curve,
    /// For each piece: where it starts, its heading, and the integral of the heading up to there. A closed path has
    /// three laps.
    #[serde(skip)]
    pieces: Vec<[f64; 3]>,
}

fn shortest(angle: f64) -> f64 {
    (angle + PI).rem_euclid(TAU) - PI
}

impl Trail {
    /// `None` if it gets nowhere on the level.
    pub fn new(curve: Curve) -> Option<Trail> {
        let count = if curve.is_closed() {
            3 * curve.points().len()
        } else {
            curve.points().len() - 1
        };
        let corners = curve.points().iter().cycle();
        let mut pieces = Vec::<[f64; 3]>::new();
        let mut distance = 0.0;
        for way in corners
            .clone()
            .zip(corners.skip(1))
            .take(count)
            .map(|(from, to)| *to - *from)
        {
            if way.truncate().length() > 1e-9 {
                let heading = libm::atan2(way.y, way.x);
                pieces.push(pieces.last().map_or(
                    [distance, heading, 0.0],
                    |&[start, before, sum]| {
                        [
                            distance,
                            before + shortest(heading - before),
                            sum + before * (distance - start),
                        ]
                    },
                ));
            }
            distance += way.length();
        }
        (!pieces.is_empty()).then_some(Trail { curve, pieces })
    }

    /// The point at a distance, and the mean heading within `radius` of it.
    fn at(&self, distance: f64, radius: f64) -> (DVec3, f64) {
        let length = self.curve.length();
        let (middle, radius) = match self.curve.is_closed() {
            true => (length + distance.rem_euclid(length), radius.min(length)),
            false => (distance.clamp(0.0, length), radius),
        };
        let integral = |distance: f64| {
            let [start, heading, sum] = self.pieces[self
                .pieces
                .partition_point(|piece| piece[0] <= distance)
                .max(1)
                - 1];
            sum + heading * (distance - start)
        };
        let heading = (integral(middle + radius) - integral(middle - radius)) / (2.0 * radius);
        (self.curve.at_distance(distance).position, heading)
    }
}

/// The shapes that are walked on. With none, the ground is as high as the path or the leader.
pub struct Ground<'g>(pub Vec<(Placement, &'g Shape)>);

impl Ground<'_> {
    /// The top of what lies under or round the point `headroom` above this one. Beyond the edge it goes on level.
    fn under(&self, point: DVec3, headroom: f64) -> DVec3 {
        let eye = point + DVec3::Z * headroom;
        let top = |(placement, shape): &(Placement, &Shape)| match shape.below(placement, eye)? {
            underside if underside.normal.z < 0.0 => {
                let top = shape.below(placement, underside.position + DVec3::Z * 1e-6)?;
                Some((false, top.position.z))
            }
            top => Some((true, top.position.z)),
        };
        // What hangs overhead counts only if there is nothing else.
        let highest = self
            .0
            .iter()
            .filter_map(top)
            .max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let edge = || {
            let spots = self
                .0
                .iter()
                .filter_map(|(placement, shape)| Some(shape.closest(placement, eye)?.position));
            spots
                .min_by(|a, b| a.distance(eye).total_cmp(&b.distance(eye)))
                .map(|spot| spot.z)
        };
        point.with_z(
            highest
                .map(|(_, height)| height)
                .or_else(edge)
                .unwrap_or(point.z),
        )
    }
}

impl Gait {
    /// How far its feet stand from its middle.
    fn radius(&self) -> f64 {
        self.legs
            .iter()
            .map(|leg| leg.foot.truncate().length())
            .fold(self.cycle / 2.0, f64::max)
    }

    /// At the end of an open path, the swings that are under way are finished, and no other starts.
    pub fn along(&self, trail: &Trail, speed: f64, seconds: f64) -> Stride {
        let radius = self.radius();
        let pace = speed / self.cycle;
        let end = if trail.curve.is_closed() {
            f64::INFINITY
        } else {
            trail.curve.length() / self.cycle
        };
        let phase = pace * seconds;
        let (at, heading) = trail.at(speed * seconds, radius);
        let step = |leg: &Swing| {
            let foothold = |count| {
                let (body, heading) = trail.at(leg.mid_stand(count) * self.cycle, radius);
                leg.foothold(body, heading)
            };
            let count = (phase - leg.start)
                .floor()
                .min((end - leg.start - 1e-9).floor());
            let share = if speed > 0.0 {
                (phase - leg.start - count) / leg.duration
            } else {
                1.0
            };
            let from = foothold(count - 1.0);
            let to = foothold(count);
            Step {
                count,
                from,
                to,
                share,
                gained: 0.0,
                rate: pace / leg.duration,
            }
        };
        Stride {
            at,
            heading,
            course: heading,
            phase,
            pace,
            steps: self.legs.iter().map(step).collect(),
        }
    }

    /// `last` is the stride before, and how many seconds ago that was.
    pub fn behind(&self, leader: &Placement, last: Option<(&Stride, f64)>) -> Stride {
        let at = leader.position();
        let radius = self.radius();
        // It turns to where it goes no faster than its feet can carry it round.
        let turned = |heading: f64, course: f64, distance: f64| {
            heading
                + shortest(course - heading)
                    .clamp(-1.5 * distance / radius, 1.5 * distance / radius)
        };
        let facing = libm::atan2(leader.forward().y, leader.forward().x);
        let mut stride = Stride {
            at,
            heading: facing,
            course: facing,
            phase: 0.0,
            pace: 0.0,
            steps: Vec::new(),
        };
        let mut stood = 0.0;
        if let Some((last, seconds)) = last {
            let way = (at - last.at).truncate();
            stride.course = if way.length() > 1e-9 {
                libm::atan2(way.y, way.x)
            } else {
                last.course
            };
            stride.heading = turned(last.heading, stride.course, way.length());
            let cycles = way
                .length()
                .max((stride.heading - last.heading).abs() * radius)
                / self.cycle;
            stride.phase = last.phase + cycles;
            stride.pace = if seconds > 0.0 {
                cycles / seconds
            } else {
                last.pace
            };
            stood = if stride.pace < STANDING { seconds } else { 0.0 };
        }
        let Stride {
            heading,
            course,
            phase,
            pace,
            ..
        } = stride;
        let step = |(place, leg): (usize, &Swing)| {
            let foothold = |count| {
                let ahead = (leg.mid_stand(count) - phase) * self.cycle;
                leg.foothold(
                    at + DVec3::X.rotate_z(course) * ahead,
                    turned(heading, course, ahead.max(0.0)),
                )
            };
            let count = (phase - leg.start).floor();
            let share = (phase - leg.start - count) / leg.duration;
            let (from, aimed, gained) = match last.map(|(last, _)| last.steps[place]) {
                Some(last) if last.count == count => (last.from, Some(last.to), last.gained),
                Some(last) if last.count + 1.0 == count => (last.to, None, 0.0),
                // A swing that would be under way at the start is taken as made.
                _ => (
                    foothold(count - 1.0),
                    None,
                    if last.is_none() && share > 0.0 {
                        1.0
                    } else {
                        0.0
                    },
                ),
            };
            let settles = stood > 0.0 && share > 0.0;
            let gained = gained + if settles { stood / SETTLING } else { 0.0 };
            let to = aimed
                .filter(|_| share + gained >= 1.0)
                .unwrap_or_else(|| foothold(count));
            let rate = if settles {
                1.0 / SETTLING
            } else {
                pace / leg.duration
            };
            Step {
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

    /// It leans as the ground does across the spread of its feet.
    pub fn body(&self, stride: &Stride, ground: &Ground) -> Placement {
        let across = |way: DVec3| {
            let way = way.rotate_z(stride.heading) * self.radius() * 0.75;
            (ground.under(stride.at + way, self.height)
                - ground.under(stride.at - way, self.height))
            .normalize_or(way)
        };
        let forward = across(DVec3::X);
        let up = forward.cross(across(DVec3::Y)).normalize_or(DVec3::Z);
        let at = ground.under(stride.at, self.height) + DVec3::Z * self.height;
        Placement(DAffine3::from_mat3_translation(
            DMat3::from_cols(forward, up.cross(forward), up),
            at,
        ))
    }

    pub fn foot(&self, step: &Step, ground: &Ground) -> DVec3 {
        let under = |point| ground.under(point, self.height);
        if step.is_planted() {
            return under(if step.share <= 0.0 {
                step.from
            } else {
                step.to
            });
        }
        // Hermite's cubic with both slopes 0, so that the foot leaves and lands at rest.
        let ease = |share: f64| share * share * (3.0 - 2.0 * share);
        let below = under(step.from.lerp(step.to, ease(step.share)));
        let top = under(step.from.midpoint(step.to)).z + self.lift;
        let end = under(if step.share < 0.5 { step.from } else { step.to }).z;
        below.with_z(
            below
                .z
                .max(end + (top - end) * ease(1.0 - (2.0 * step.share - 1.0).abs())),
        )
    }

    pub fn foot_velocity(&self, step: &Step, ground: &Ground) -> DVec3 {
        const NUDGE: f64 = 1e-5;
        let at = |nudge: f64| {
            self.foot(
                &Step {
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
