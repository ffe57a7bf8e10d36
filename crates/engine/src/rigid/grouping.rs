//! Groups the bodies by what they can touch in a step, and decides which groups are heaps.

use diorama_geometry::Shape;
use diorama_ir::{JointKind, Time};
use rapier3d_f64::parry::bounding_volume::BoundingVolume;

use super::RigidWorld;
use super::body::{Bodies, BodyId, BodyOrigin, BodyStatus, SimulatedBody};
use super::broad_phase::overlap;
use super::manifold::{self, Contact};

/// The number of grains (balls, and bodies from inlets) from which a group with no joints is a
/// heap.
const HEAP_OF_GRAINS: usize = 64;
/// The number of bodies of any sort from which such a group is a heap.
const HEAP_OF_BODIES: usize = 400;
/// The number of tangled bodies from which such a group is a heap.
const HEAP_OF_TANGLED: usize = 24;
/// A body is tangled once its island has gone unsolved for this many seconds on end.
const TANGLED_AFTER: f64 = 0.1;
/// The ratio of masses from which passes over the contacts are too slow to carry a load.
const UNEVEN_MASS_RATIO: f64 = 20.0;
/// How often the heaps are searched for bodies that have come loose.
const BREAK_UP_INTERVAL: Time = Time(100_000_000);

/// Free bodies that can touch each other in a step, or are joined.
#[derive(Default)]
pub struct Group {
    /// The bodies, in the order in which a breadth-first search finds them, so that neighbours are
    /// close in it.
    pub members: Vec<BodyId>,
    /// The contacts among the members, and with what is fixed or driven.
    pub contacts: Vec<Contact>,
    /// The indices of the members' joints.
    pub joints: Vec<usize>,
}

/// Whether one of the bodies is much heavier than another.
pub fn is_uneven(members: &[BodyId], bodies: &Bodies) -> bool {
    let masses = || members.iter().map(|&id| bodies[id].mass);
    masses().fold(0.0, f64::max) > UNEVEN_MASS_RATIO * masses().fold(f64::INFINITY, f64::min)
}

impl RigidWorld<'_> {
    /// Finds the islands of this step. The other groups go to the heaps.
    pub(super) fn group(&mut self, dt: f64) -> Vec<Group> {
        let mut seeds = std::mem::take(&mut self.awake);
        if let Some(heaps) = self.heaps.as_ref().filter(|heaps| heaps.awake_count() > 0) {
            let is_in_the_way = |body: &&SimulatedBody| {
                body.status == BodyStatus::Asleep
                    && heaps.near(body.bounds).any(|other| heaps.is_awake(other))
            };
            seeds.extend(self.bodies.iter().filter(is_in_the_way).map(|body| body.id));
        }
        let mut islands = Vec::new();
        for seed in seeds {
            let is_due = |body: &SimulatedBody| {
                matches!(body.status, BodyStatus::Awake | BodyStatus::Asleep)
            };
            let is_new = |body: &SimulatedBody| is_due(body) && body.grouped != self.steps;
            if !self.bodies.get(seed).is_some_and(is_new) {
                continue;
            }
            let mut group = Group::default();
            self.add_to_group(seed, &mut group);
            let is_at_heap = self.grow_group(&mut group, dt);
            if group.joints.is_empty() && (is_at_heap || self.is_heap(&group.members, 1)) {
                self.join_heaps(&group.members);
            } else {
                self.leave_heaps(&group.members);
                self.add_walls_of_the_struck(&mut group, dt);
                islands.push(group);
            }
        }
        islands
    }

    /// Adds a body to a group, unless it is in one already.
    fn add_to_group(&mut self, id: BodyId, group: &mut Group) {
        if std::mem::replace(&mut self.bodies[id].grouped, self.steps) != self.steps {
            group.members.push(id);
        }
    }

    /// Adds all that the members lead to, by breadth-first search, and returns whether they touch a
    /// heap. Only a group with joints takes in the bodies of a heap.
    fn grow_group(&mut self, group: &mut Group, dt: f64) -> bool {
        let mut at_heap = Vec::new();
        let mut searched = 0;
        while searched < group.members.len() {
            self.search_around(searched, group, &mut at_heap, dt);
            searched += 1;
            if !group.joints.is_empty() {
                for (id, contact) in at_heap.drain(..) {
                    self.add_to_group(id, group);
                    group.contacts.push(contact);
                }
            }
        }
        !at_heap.is_empty()
    }

    /// Adds the joints and contacts of one member, and the bodies that they lead to.
    fn search_around(
        &mut self,
        index: usize,
        group: &mut Group,
        at_heap: &mut Vec<(BodyId, Contact)>,
        dt: f64,
    ) {
        let id = group.members[index];
        if self.bodies[id].status == BodyStatus::InHeap {
            self.bodies[id].bounds = self.bodies[id].swept_bounds(self.physics.gravity, dt);
        }
        let body = &self.bodies[id];
        // It may glance off in any direction.
        let around = body.bounds.loosened(body.state.velocity.length() * dt);
        let is_candidate = |other: &SimulatedBody| {
            if other.searched == self.steps || other.id == id {
                return false;
            }
            match other.status {
                BodyStatus::InHeap => true,
                BodyStatus::Fixed | BodyStatus::Driven => {
                    *other.shape == Shape::Plane || overlap(&other.bounds, &around)
                }
                BodyStatus::Awake | BodyStatus::Asleep | BodyStatus::Stopped => {
                    overlap(&other.bounds, &body.bounds)
                }
            }
        };
        let mut others = Vec::new();
        let mut consider = |other: BodyId| {
            let other = &self.bodies[other];
            if is_candidate(other)
                && other.mask.meets(body.mask, self.physics.lone_mask)
                && !self.are_joined(body, other)
            {
                others.push(other.id);
            }
        };
        self.broad_phase.visit_near(around, &mut consider);
        if let Some(heaps) = &self.heaps {
            heaps.near(around).for_each(consider);
        }
        // The shape of the tree depends on far bodies, and must not show in the order of solving.
        others.sort_unstable();
        for other in others {
            let ends = [&self.bodies[id], &self.bodies[other]];
            let mut contact = self.contacts.take(ends);
            if !ends[1].status.is_free() {
                group.contacts.push(contact);
            } else if contact.is_in_reach(&self.bodies, &self.detector, self.physics.gravity, dt) {
                if ends[1].status == BodyStatus::InHeap {
                    at_heap.push((other, contact));
                } else {
                    self.add_to_group(other, group);
                    group.contacts.push(contact);
                }
            }
        }
        self.contacts.forget(id);
        self.bodies[id].searched = self.steps;
        for joint in self.bodies[id].joints.clone() {
            let ends = self.joints[joint].ends.into_iter().flatten();
            let other = ends
                .filter(|&end| end != id)
                .find(|&end| self.bodies[end].status.is_free());
            if other.is_none_or(|other| self.bodies[other].searched != self.steps) {
                group.joints.push(joint);
            }
            if let Some(other) = other {
                self.add_to_group(other, group);
            }
        }
    }

    /// Adds contacts with the walls that a slow body could reach if a fast one struck it. It may go
    /// far in the rest of the step, and must not pass through them.
    fn add_walls_of_the_struck(&mut self, group: &mut Group, dt: f64) {
        let travel = |body: &SimulatedBody| {
            body.state.velocity.length() * dt + body.turning_margin(body.state.spin, dt)
        };
        let touched = group.contacts.iter().flat_map(|contact| contact.ends);
        let travels = touched.map(|id| travel(&self.bodies[id]));
        let farthest = 2.0 * travels.fold(0.0, f64::max);
        for &id in &group.members {
            let body = &self.bodies[id];
            if farthest < body.geometry.thickness || farthest <= 2.0 * travel(body) {
                continue;
            }
            let is_new = |wall: &&SimulatedBody| {
                group
                    .contacts
                    .iter()
                    .all(|contact| contact.ends != [wall.id, id])
            };
            let near = self.near(body.bounds.loosened(farthest), body.mask);
            let walls = near
                .filter(|other| !other.status.is_free() && !self.are_joined(body, other))
                .filter(is_new);
            let mut added: Vec<Contact> =
                walls.map(|wall| Contact::between([wall, body])).collect();
            added.sort_by_key(|contact| contact.ends);
            group.contacts.append(&mut added);
        }
    }

    /// Whether a joint keeps two bodies from colliding. They mostly overlap at it.
    pub(super) fn are_joined(&self, one: &SimulatedBody, other: &SimulatedBody) -> bool {
        let mut joints = one.joints.iter().map(|&joint| &self.joints[joint]);
        joints
            .any(|joint| joint.spec.kind != JointKind::Rope && joint.ends.contains(&Some(other.id)))
    }

    /// Whether two bodies can touch within a step.
    pub(super) fn may_touch(&self, one: &SimulatedBody, other: &SimulatedBody) -> bool {
        let dt = 1.0 / self.model.run.step_rate();
        let reach = manifold::reach(
            [one, other],
            [&one.state, &other.state],
            self.physics.gravity,
            dt,
        );
        let frames = [one.shape_frame(), other.shape_frame()];
        let points = self.detector.find([one, other], frames, reach);
        !points.is_empty()
    }

    /// Whether so many `times` these bodies would be a heap.
    fn is_heap(&self, members: &[BodyId], times: usize) -> bool {
        let is_grain = |body: &SimulatedBody| {
            body.geometry.is_ball || matches!(body.origin, BodyOrigin::Inlet(_))
        };
        let grains = members
            .iter()
            .filter(|&&id| is_grain(&self.bodies[id]))
            .count();
        let tangled = members
            .iter()
            .filter(|&&id| self.bodies[id].unsolved_for >= TANGLED_AFTER)
            .count();
        // A heap would neither bear a heavy load on light bodies, nor hold still in a press.
        let is_loaded = || {
            is_uneven(members, &self.bodies) || members.iter().any(|&id| self.is_near_driven(id))
        };
        let is_tangle =
            times * tangled >= HEAP_OF_TANGLED && (grains == members.len() || !is_loaded());
        is_tangle || times * grains >= HEAP_OF_GRAINS || times * members.len() >= HEAP_OF_BODIES
    }

    fn is_near_driven(&self, id: BodyId) -> bool {
        let body = &self.bodies[id];
        let bounds = body.swept_bounds(self.physics.gravity, 1.0 / self.model.run.step_rate());
        let mut near = self
            .broad_phase
            .near(bounds)
            .map(|other| &self.bodies[other]);
        near.any(|other| other.status == BodyStatus::Driven && overlap(&other.bounds, &bounds))
    }

    /// From time to time, makes islands of what has come loose from the heaps. A heap stays one
    /// down to half its size.
    pub(super) fn break_up_heaps(&mut self, last_step: Time) {
        let is_due = last_step.0 / BREAK_UP_INTERVAL.0 != self.now.0 / BREAK_UP_INTERVAL.0;
        if !is_due {
            return;
        }
        let Some(heaps) = &self.heaps else { return };
        for members in heaps.groups_awake() {
            if !self.is_heap(&members, 2) {
                self.leave_heaps(&members);
            }
        }
    }
}
