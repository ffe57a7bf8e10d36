//! The narrow phase of islands: the points at which two bodies touch or soon may, and what those have borne.

use glam::DVec3;
use rapier3d_f64::math::Pose as Frame;
use rapier3d_f64::parry::utils::PoseOpt;
use rapier3d_f64::prelude::{ContactManifold, NarrowPhase};

use super::body::{Bodies, Body, BodyId, Moving};

/// The cosine of the angle within which two normals count as the same.
const ALIKE: f64 = 0.9999;
/// A load goes over to a point whose normal has at least this cosine with its own.
const RELATED: f64 = 0.7;
/// Surfaces touch within this share of the thinner body's thickness.
const TOUCHING: f64 = 1e-4;
/// A point adds to an outline if it lies this share of the outline's length outside it.
const BULGE: f64 = 0.02;
/// Bodies that touch are held so many times that far apart while their points are found.
const LIFT: f64 = 10.0;
const MAX_CORNERS: usize = 8;

/// A force or an impulse on the second body of a contact.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub normal: f64,
    pub friction: DVec3,
}

impl Load {
    pub fn plus(self, other: Load, times: f64) -> Load {
        Load {
            normal: self.normal + other.normal * times,
            friction: self.friction + other.friction * times,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// On the surface of either body, in the world.
    pub at: [DVec3; 2],
    /// From the first body to the second.
    pub normal: DVec3,
    /// It is negative where they overlap.
    pub gap: f64,
    /// What it bore last, which is the first guess at what it bears next.
    pub force: Load,
    /// What it has borne so far in this part of a step.
    pub impulse: Load,
    /// The place of its first row, in the system that is being solved.
    pub row: Option<usize>,
    /// Whether it is about to strike, and the part of a step will end then.
    pub is_landing: bool,
}

impl Point {
    pub fn is_pressed(&self) -> bool {
        self.force.normal > 0.0 || self.impulse.normal > 0.0
    }
}

/// Two bodies that are near each other.
#[derive(Clone)]
pub struct Contact {
    /// The second is free. If both are, it has the later slot.
    pub ends: [BodyId; 2],
    pub points: Vec<Point>,
    /// Where the shapes were when the points were found, and how far these were looked for.
    found: Option<([Frame; 2], f64)>,
}

/// How much nearer two bodies can come in a step, even if one of them is stopped.
pub fn reach(bodies: [&Body; 2], states: [&Moving; 2], gravity: DVec3, span: f64) -> f64 {
    let travel =
        (states[0].velocity.length() + states[1].velocity.length() + gravity.length() * span)
            * span;
    travel + bodies[0].sway(states[0].spin, span) + bodies[1].sway(states[1].spin, span)
}

/// The thickness of the thinner of those that are free.
pub fn thickness(bodies: [&Body; 2]) -> f64 {
    let of = |body: &Body| {
        if body.status.is_free() {
            body.form.thickness
        } else {
            f64::INFINITY
        }
    };
    of(bodies[0]).min(of(bodies[1]))
}

/// The gap within which two bodies touch.
pub fn slop(bodies: [&Body; 2]) -> f64 {
    TOUCHING * thickness(bodies)
}

fn in_order([one, other]: [&Body; 2]) -> [BodyId; 2] {
    let rank = |body: &Body| (body.status.is_free(), body.id);
    if rank(one) < rank(other) {
        [one.id, other.id]
    } else {
        [other.id, one.id]
    }
}

impl Contact {
    pub fn between(bodies: [&Body; 2]) -> Contact {
        Contact {
            ends: in_order(bodies),
            points: Vec::new(),
            found: None,
        }
    }

    /// Whether the two can touch in this step.
    pub fn is_in_reach(
        &mut self,
        bodies: &Bodies,
        detector: &Detector,
        gravity: DVec3,
        span: f64,
    ) -> bool {
        let ends = [&bodies[self.ends[0]], &bodies[self.ends[1]]];
        let states = [&ends[0].state, &ends[1].state];
        let reach = reach(ends, states, gravity, span);
        if ends[0].form.is_ball && ends[1].form.is_ball {
            return states[0].center.distance(states[1].center)
                < ends[0].form.radius + ends[1].form.radius + reach;
        }
        self.update(ends, states, reach, detector);
        !self.points.is_empty()
    }

    /// Finds the points within `reach`, unless that has been done. Each old point hands its load to the nearest new
    /// one.
    pub fn update(
        &mut self,
        bodies: [&Body; 2],
        states: [&Moving; 2],
        reach: f64,
        detector: &Detector,
    ) {
        let frames = [
            bodies[0].form.frame_at(states[0].center, states[0].turn),
            bodies[1].form.frame_at(states[1].center, states[1].turn),
        ];
        let before = match self.found {
            Some((before, looked)) if before == frames && looked >= reach => return,
            Some((before, _)) => before,
            None => frames,
        };
        // A little further, so that they still do for the start of the next step.
        let looked = 1.25 * reach;
        let has_ball = bodies[0].form.is_ball || bodies[1].form.is_ball;
        let touching = self
            .points
            .iter()
            .filter(|old| !has_ball && old.gap < LIFT * slop(bodies));
        let apart = touching
            .map(|old| old.normal)
            .sum::<DVec3>()
            .normalize_or_zero();
        let mut points = detector.find_apart(bodies, frames, looked, apart);
        let shift = frames[1].translation - before[1].translation;
        let widest_gap = thickness(bodies) / 20.0;
        for old in self.points.iter().filter(|old| old.is_pressed()) {
            let is_heir = |new: &&mut Point| {
                new.gap < old.gap.max(0.0) + widest_gap && new.normal.dot(old.normal) > RELATED
            };
            let distance = |new: &Point| new.at[1].distance_squared(old.at[1] + shift);
            let heir = points
                .iter_mut()
                .filter(is_heir)
                .min_by(|one, other| distance(one).total_cmp(&distance(other)));
            if let Some(heir) = heir {
                heir.force = heir.force.plus(old.force, 1.0);
                heir.impulse = heir.impulse.plus(old.impulse, 1.0);
            }
        }
        self.points = points;
        self.found = Some((frames, looked));
    }
}

/// The contacts of islands between steps, by the slot of their second body.
#[derive(Default)]
pub struct Contacts(Vec<Vec<Contact>>);

impl Contacts {
    /// The one that was kept, or a new one.
    pub fn take(&mut self, bodies: [&Body; 2]) -> Contact {
        let ends = in_order(bodies);
        let kept = self.0.get_mut(ends[1].index()).and_then(|kept| {
            let place = kept.iter().position(|contact| contact.ends == ends)?;
            Some(kept.swap_remove(place))
        });
        kept.unwrap_or_else(|| Contact::between(bodies))
    }

    pub fn keep(&mut self, contact: Contact) {
        let slot = contact.ends[1].index();
        if self.0.len() <= slot {
            self.0.resize_with(slot + 1, Vec::new);
        }
        self.0[slot].push(contact);
    }

    /// Drops those that are kept with a body.
    pub fn forget(&mut self, id: BodyId) {
        if let Some(kept) = self.0.get_mut(id.index()) {
            kept.clear();
        }
    }

    /// Whether two bodies bore on each other in their last step.
    pub fn is_pressed(&self, one: &Body, other: &Body) -> bool {
        let ends = in_order([one, other]);
        let kept = self
            .0
            .get(ends[1].index())
            .into_iter()
            .flatten()
            .filter(|contact| contact.ends == ends);
        kept.flat_map(|contact| &contact.points)
            .any(|point| point.force.normal > 0.0)
    }
}

/// Parry's narrow phase. It is taken from rapier, whose copy is optimised in debug builds too.
#[derive(Default)]
pub struct Detector(NarrowPhase);

impl Detector {
    /// The points at which two bodies are within `reach`. Of each face that they share, only the outline is kept.
    pub fn find(&self, bodies: [&Body; 2], frames: [Frame; 2], reach: f64) -> Vec<Point> {
        self.find_apart(bodies, frames, reach, DVec3::ZERO)
    }

    /// Between shapes that just touch, the search for the normal is rough or fails. So the second is lifted a little,
    /// in the direction `apart` if one is known.
    fn find_apart(
        &self,
        bodies: [&Body; 2],
        frames: [Frame; 2],
        reach: f64,
        apart: DVec3,
    ) -> Vec<Point> {
        let lift = LIFT * slop(bodies);
        let away = || {
            (frames[1].translation - frames[0].translation + DVec3::new(0.3, 0.2, 0.9) * lift)
                .normalize()
        };
        let faces = (self.faces(bodies, frames, reach, apart * lift))
            .or_else(|| self.faces(bodies, frames, reach, away() * lift))
            .or_else(|| self.faces(bodies, frames, reach, away() * -lift))
            .unwrap_or_default();
        let mut kept = Vec::new();
        for face in faces {
            add_outlines(face, slop(bodies), &mut kept);
        }
        kept
    }

    /// The points by their normals, as they are without the `lift` of the second body. There are none if parry fails.
    fn faces(
        &self,
        bodies: [&Body; 2],
        frames: [Frame; 2],
        reach: f64,
        lift: DVec3,
    ) -> Option<Vec<Vec<Point>>> {
        let mut manifolds: Vec<ContactManifold> = Vec::new();
        let between = frames[0].inv_mul(&Frame::from_parts(
            frames[1].translation + lift,
            frames[1].rotation,
        ));
        let shapes = [&*bodies[0].form.shape, &*bodies[1].form.shape];
        let dispatcher = self.0.query_dispatcher();
        let sight = reach + lift.length();
        dispatcher
            .contact_manifolds(
                &between,
                shapes[0],
                shapes[1],
                sight,
                &mut manifolds,
                &mut None,
            )
            .ok()?;
        let mut faces: Vec<Vec<Point>> = Vec::new();
        for manifold in manifolds
            .iter()
            .filter(|manifold| !manifold.points.is_empty())
        {
            let first = manifold.subshape_pos1().prepend_to(&frames[0]);
            let second = manifold.subshape_pos2().prepend_to(&frames[1]);
            let normal = first.rotation * manifold.local_n1;
            if !normal.is_normalized() || manifold.points.iter().any(|point| point.dist.is_nan()) {
                return None;
            }
            let raised = lift.dot(normal);
            let points = manifold
                .points
                .iter()
                .filter(|point| point.dist - raised <= reach)
                .map(|point| Point {
                    at: [first * point.local_p1, second * point.local_p2],
                    normal,
                    gap: point.dist - raised,
                    force: Load::default(),
                    impulse: Load::default(),
                    row: None,
                    is_landing: false,
                });
            let is_alike = |face: &&mut Vec<Point>| {
                face.first()
                    .is_some_and(|known| known.normal.dot(normal) > ALIKE)
            };
            match faces.iter_mut().find(is_alike) {
                Some(face) => face.extend(points),
                None => faces.push(points.collect()),
            }
        }
        Some(faces)
    }
}

/// Keeps the outline of the points of a face that are nearest, and that of all, on which the bodies may yet tip.
fn add_outlines(face: Vec<Point>, slop: f64, kept: &mut Vec<Point>) {
    if face.len() <= 1 {
        return kept.extend(face);
    }
    let least = face
        .iter()
        .map(|point| point.gap)
        .fold(f64::INFINITY, f64::min);
    let nearest: Vec<Point> = face
        .iter()
        .filter(|point| point.gap <= least + slop)
        .copied()
        .collect();
    let start = kept.len();
    kept.extend(outline(&nearest, 10.0 * slop));
    if nearest.len() < face.len() {
        for point in outline(&face, 10.0 * slop) {
            if kept[start..]
                .iter()
                .all(|known| known.at[1].distance(point.at[1]) > 10.0 * slop)
            {
                kept.push(point);
            }
        }
    }
}

/// The corners of the convex hull of points in a plane, by quickhull: the one that adds most comes first. Points that
/// lie within `least_length` of each other count as one.
fn outline(points: &[Point], least_length: f64) -> Vec<Point> {
    let Some(start) = points.first() else {
        return Vec::new();
    };
    let farthest_from = |from: &Point| {
        let distance = |point: &Point| point.at[1].distance_squared(from.at[1]);
        *points
            .iter()
            .max_by(|one, other| distance(one).total_cmp(&distance(other)))
            .unwrap_or(start)
    };
    let one = farthest_from(start);
    let other = farthest_from(&one);
    let length = one.at[1].distance(other.at[1]);
    if length <= least_length {
        return vec![if one.gap < other.gap { one } else { other }];
    }
    let mut corners = vec![one, other];
    while corners.len() < MAX_CORNERS.min(points.len()) {
        let mut widest = (BULGE * length, None);
        for side in 0..corners.len() {
            let from = corners[side].at[1];
            let outward = (corners[(side + 1) % corners.len()].at[1] - from)
                .cross(start.normal)
                .normalize_or_zero();
            for point in points {
                let outside = (point.at[1] - from).dot(outward);
                if outside > widest.0 {
                    widest = (outside, Some((side, point)));
                }
            }
        }
        let Some((side, point)) = widest.1 else { break };
        corners.insert(side + 1, *point);
    }
    corners
}
