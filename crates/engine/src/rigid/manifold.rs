//! The narrow phase of islands: the points at which two bodies touch or soon may, and the forces
//! that those have borne.

use glam::DVec3;
use rapier3d_f64::math::Pose as Frame;
use rapier3d_f64::parry::utils::PoseOpt;
use rapier3d_f64::prelude::{ContactManifold, NarrowPhase};

use super::body::{Bodies, BodyId, BodyState, SimulatedBody};

/// The cosine of the angle within which two normals count as the same.
const ALIKE: f64 = 0.9999;
/// The least cosine between the normals of an old point and the new one that inherits its force.
const RELATED: f64 = 0.7;
/// The share of the thinner body's thickness within which surfaces touch.
const TOUCHING: f64 = 1e-4;
/// How far outside an outline a point must lie to be added to it, as a share of the outline's
/// length.
const BULGE: f64 = 0.02;
/// How far apart bodies that touch are held while their points are found, in multiples of their
/// [`slop`].
const LIFT: f64 = 10.0;
/// The most points in an outline.
const MAX_CORNERS: usize = 8;

/// A force or an impulse on the second body of a contact.
#[derive(Clone, Copy, Debug, Default)]
pub struct ContactLoad {
    pub normal: f64,
    pub friction: DVec3,
}

impl ContactLoad {
    /// This load, plus so many `times` another.
    pub fn plus(self, other: ContactLoad, times: f64) -> ContactLoad {
        ContactLoad {
            normal: self.normal + other.normal * times,
            friction: self.friction + other.friction * times,
        }
    }
}

/// One point of a contact manifold.
#[derive(Clone, Copy, Debug)]
pub struct ContactPoint {
    /// The point on the surface of either body, in the world.
    pub at: [DVec3; 2],
    /// The unit vector from the first body to the second.
    pub normal: DVec3,
    /// The distance between the surfaces, which is negative where they overlap.
    pub gap: f64,
    /// The force that it bore last, from which the next solution is warm-started.
    pub force: ContactLoad,
    /// The impulse that it has borne so far in this slice of a step.
    pub impulse: ContactLoad,
    /// The index of its first row, in the system that is being solved.
    pub row: Option<usize>,
    /// Whether it is about to strike, and the slice of the step will end then.
    pub is_landing: bool,
}

impl ContactPoint {
    /// Whether it bore a load last, or has in this slice.
    pub fn is_pressed(&self) -> bool {
        self.force.normal > 0.0 || self.impulse.normal > 0.0
    }
}

/// The contact manifold of two bodies that are near each other.
#[derive(Clone)]
pub struct Contact {
    /// The two bodies. The second is free, and if both are it has the later slot.
    pub ends: [BodyId; 2],
    pub points: Vec<ContactPoint>,
    /// Where the shapes were when the points were found, and how far these were looked for.
    found: Option<([Frame; 2], f64)>,
}

/// How much nearer two bodies can come in a step, even if one of them is stopped.
pub fn reach(bodies: [&SimulatedBody; 2], states: [&BodyState; 2], gravity: DVec3, dt: f64) -> f64 {
    let travel =
        (states[0].velocity.length() + states[1].velocity.length() + gravity.length() * dt) * dt;
    travel
        + bodies[0].turning_margin(states[0].spin, dt)
        + bodies[1].turning_margin(states[1].spin, dt)
}

/// The thickness of the thinner of two bodies, counting only free ones.
pub fn thickness(bodies: [&SimulatedBody; 2]) -> f64 {
    let of = |body: &SimulatedBody| {
        if body.status.is_free() {
            body.geometry.thickness
        } else {
            f64::INFINITY
        }
    };
    of(bodies[0]).min(of(bodies[1]))
}

/// The gap within which two bodies touch.
pub fn slop(bodies: [&SimulatedBody; 2]) -> f64 {
    TOUCHING * thickness(bodies)
}

/// The ids of two bodies, in the order of [`Contact::ends`].
fn in_order([one, other]: [&SimulatedBody; 2]) -> [BodyId; 2] {
    let rank = |body: &SimulatedBody| (body.status.is_free(), body.id);
    if rank(one) < rank(other) {
        [one.id, other.id]
    } else {
        [other.id, one.id]
    }
}

impl Contact {
    pub fn between(bodies: [&SimulatedBody; 2]) -> Contact {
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
        detector: &ContactDetector,
        gravity: DVec3,
        dt: f64,
    ) -> bool {
        let ends = [&bodies[self.ends[0]], &bodies[self.ends[1]]];
        let states = [&ends[0].state, &ends[1].state];
        let reach = reach(ends, states, gravity, dt);
        if ends[0].geometry.is_ball && ends[1].geometry.is_ball {
            return states[0].center.distance(states[1].center)
                < ends[0].geometry.radius + ends[1].geometry.radius + reach;
        }
        self.update(ends, states, reach, detector);
        !self.points.is_empty()
    }

    /// Finds the points within `reach`, unless that has been done. Each old point hands its force
    /// and impulse to the nearest new one.
    pub fn update(
        &mut self,
        bodies: [&SimulatedBody; 2],
        states: [&BodyState; 2],
        reach: f64,
        detector: &ContactDetector,
    ) {
        let frames = [0, 1].map(|end| {
            bodies[end]
                .geometry
                .frame_at(states[end].center, states[end].turn)
        });
        let before = match self.found {
            Some((before, looked)) if before == frames && looked >= reach => return,
            Some((before, _)) => before,
            None => frames,
        };
        // A little further, so that they still do for the start of the next step.
        let looked = 1.25 * reach;
        let has_ball = bodies[0].geometry.is_ball || bodies[1].geometry.is_ball;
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
            let is_heir = |new: &&mut ContactPoint| {
                new.gap < old.gap.max(0.0) + widest_gap && new.normal.dot(old.normal) > RELATED
            };
            let distance = |new: &ContactPoint| new.at[1].distance_squared(old.at[1] + shift);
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

/// The contacts of islands between steps, by the slot of their second body. They are kept for warm
/// starting.
#[derive(Default)]
pub struct ContactCache(Vec<Vec<Contact>>);

impl ContactCache {
    /// Takes out the contact of two bodies, or makes a new one.
    pub fn take(&mut self, bodies: [&SimulatedBody; 2]) -> Contact {
        let ends = in_order(bodies);
        let kept = self.0.get_mut(ends[1].index()).and_then(|kept| {
            let index = kept.iter().position(|contact| contact.ends == ends)?;
            Some(kept.swap_remove(index))
        });
        kept.unwrap_or_else(|| Contact::between(bodies))
    }

    /// Stores a contact for the next step.
    pub fn keep(&mut self, contact: Contact) {
        let slot = contact.ends[1].index();
        if self.0.len() <= slot {
            self.0.resize_with(slot + 1, Vec::new);
        }
        self.0[slot].push(contact);
    }

    /// Drops the contacts that have this body as their second.
    pub fn forget(&mut self, id: BodyId) {
        if let Some(kept) = self.0.get_mut(id.index()) {
            kept.clear();
        }
    }

    /// Whether two bodies bore on each other in their last step.
    pub fn is_pressed(&self, one: &SimulatedBody, other: &SimulatedBody) -> bool {
        let ends = in_order([one, other]);
        let Some(kept) = self.0.get(ends[1].index()) else {
            return false;
        };
        kept.iter()
            .filter(|contact| contact.ends == ends)
            .flat_map(|contact| &contact.points)
            .any(|point| point.force.normal > 0.0)
    }
}

/// Parry's narrow phase. It is taken from rapier, whose copy is optimised in debug builds too.
#[derive(Default)]
pub struct ContactDetector(NarrowPhase);

impl ContactDetector {
    /// The points at which two bodies are within `reach`. Of each face that they share, only the
    /// outline is kept.
    pub fn find(
        &self,
        bodies: [&SimulatedBody; 2],
        frames: [Frame; 2],
        reach: f64,
    ) -> Vec<ContactPoint> {
        self.find_apart(bodies, frames, reach, DVec3::ZERO)
    }

    /// Finds the points with the second body lifted a little, in the direction `apart` if one is
    /// known. Between shapes that just touch, the search for the normal is rough or fails.
    fn find_apart(
        &self,
        bodies: [&SimulatedBody; 2],
        frames: [Frame; 2],
        reach: f64,
        apart: DVec3,
    ) -> Vec<ContactPoint> {
        let lift = LIFT * slop(bodies);
        let away = || {
            (frames[1].translation - frames[0].translation + DVec3::new(0.3, 0.2, 0.9) * lift)
                .normalize()
        };
        let faces = self
            .faces(bodies, frames, reach, apart * lift)
            .or_else(|| self.faces(bodies, frames, reach, away() * lift))
            .or_else(|| self.faces(bodies, frames, reach, away() * -lift))
            .unwrap_or_default();
        let mut kept = Vec::new();
        for face in faces {
            add_outlines(face, slop(bodies), &mut kept);
        }
        kept
    }

    /// The contact points, grouped by their normals and corrected for the `lift` of the second
    /// body. Returns none if parry fails.
    fn faces(
        &self,
        bodies: [&SimulatedBody; 2],
        frames: [Frame; 2],
        reach: f64,
        lift: DVec3,
    ) -> Option<Vec<Vec<ContactPoint>>> {
        let mut manifolds: Vec<ContactManifold> = Vec::new();
        let lifted = Frame::from_parts(frames[1].translation + lift, frames[1].rotation);
        let between = frames[0].inv_mul(&lifted);
        let shapes = [&*bodies[0].geometry.shape, &*bodies[1].geometry.shape];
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
        let mut faces: Vec<Vec<ContactPoint>> = Vec::new();
        for manifold in &manifolds {
            if manifold.points.is_empty() {
                continue;
            }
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
                .map(|point| ContactPoint {
                    at: [first * point.local_p1, second * point.local_p2],
                    normal,
                    gap: point.dist - raised,
                    force: ContactLoad::default(),
                    impulse: ContactLoad::default(),
                    row: None,
                    is_landing: false,
                });
            let is_alike = |face: &&mut Vec<ContactPoint>| {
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

/// Reduces a face to two outlines: that of its nearest points, and that of all, on which the bodies
/// may yet tip.
fn add_outlines(face: Vec<ContactPoint>, slop: f64, kept: &mut Vec<ContactPoint>) {
    if face.len() <= 1 {
        kept.extend(face);
        return;
    }
    let least = face
        .iter()
        .map(|point| point.gap)
        .fold(f64::INFINITY, f64::min);
    let nearest: Vec<ContactPoint> = face
        .iter()
        .filter(|point| point.gap <= least + slop)
        .copied()
        .collect();
    let start = kept.len();
    kept.extend(outline(&nearest, 10.0 * slop));
    if nearest.len() < face.len() {
        for point in outline(&face, 10.0 * slop) {
            let is_apart = |known: &ContactPoint| known.at[1].distance(point.at[1]) > 10.0 * slop;
            if kept[start..].iter().all(is_apart) {
                kept.push(point);
            }
        }
    }
}

/// The corners of the convex hull of points in a plane, by quickhull: the one that adds most comes
/// first. Points that lie within `least_length` of each other count as one.
fn outline(points: &[ContactPoint], least_length: f64) -> Vec<ContactPoint> {
    let Some(start) = points.first() else {
        return Vec::new();
    };
    let farthest_from = |from: &ContactPoint| {
        let distance = |point: &ContactPoint| point.at[1].distance_squared(from.at[1]);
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
        let mut widest = BULGE * length;
        let mut best = None;
        for side in 0..corners.len() {
            let from = corners[side].at[1];
            let to = corners[(side + 1) % corners.len()].at[1];
            let outward = (to - from).cross(start.normal).normalize_or_zero();
            for point in points {
                let outside = (point.at[1] - from).dot(outward);
                if outside > widest {
                    widest = outside;
                    best = Some((side, point));
                }
            }
        }
        let Some((side, point)) = best else { break };
        corners.insert(side + 1, *point);
    }
    corners
}
