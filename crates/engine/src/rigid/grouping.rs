//! Groups the bodies by what they can touch in a step, and decides which groups are heaps.

use diorama_geometry::Shape;
use diorama_ir::{JointKind, Time};
use rapier3d_f64::parry::bounding_volume::BoundingVolume;

use super::Rigid;
use super::body::{Bodies, Body, BodyId, Origin, Status};
use super::broad_phase::overlap;
use super::manifold::{self, Contact};

/// A group with no joints is a heap from this many grains: balls, and bodies from inlets.
const HEAP_OF_GRAINS: usize = 64;
/// Or from this many bodies of any sort.
const HEAP_OF_BODIES: usize = 400;
/// Or from this many, if for so many seconds on end they have been too tangled to solve as an island.
const TANGLE: (usize, f64) = (24, 0.1);
/// From this ratio of masses on, passes over the contacts are too slow to carry a load.
const UNEVEN: f64 = 20.0;
/// How often the heaps are searched for bodies that have come loose.
const CENSUS: Time = Time(100_000_000);

/// Free bodies that can touch each other in a step, or are joined.
#[derive(Default)]
pub struct Group {
    /// In the order in which a breadth-first search finds them, so that neighbours are close in it.
    pub members: Vec<BodyId>,
    /// Among the members, and with what is fixed or driven.
    pub contacts: Vec<Contact>,
    /// Places among the links.
    pub links: Vec<usize>,
}

/// Whether one of the bodies is much heavier than another.
pub fn is_uneven(members: &[BodyId], bodies: &Bodies) -> bool {
    let masses = || members.iter().map(|&id| bodies[id].mass);
    masses().fold(0.0, f64::max) > UNEVEN * masses().fold(f64::INFINITY, f64::min)
}

impl Rigid<'_> {
    /// The islands of this step. Other groups go to the heaps.
    pub(super) fn group(&mut self, span: f64) -> Vec<Group> {
        let mut seeds = std::mem::take(&mut self.awake);
        if let Some(heaps) = self.heaps.as_ref().filter(|heaps| heaps.awake_count() > 0) {
            let is_in_the_way = |body: &&Body| {
                body.status == Status::Asleep
                    && heaps.near(body.bounds).any(|other| heaps.is_awake(other))
            };
            seeds.extend(self.bodies.iter().filter(is_in_the_way).map(|body| body.id));
        }
        let mut islands = Vec::new();
        for seed in seeds {
            let is_due = |body: &Body| matches!(body.status, Status::Awake | Status::Asleep);
            if !self
                .bodies
                .get(seed)
                .is_some_and(|body| is_due(body) && body.grouped != self.steps)
            {
                continue;
            }
            let mut group = Group::default();
            self.enrol(seed, &mut group);
            let is_at_heap = self.spread(&mut group, span);
            if group.links.is_empty() && (is_at_heap || self.is_heap(&group.members, 1)) {
                self.join_heaps(&group.members);
            } else {
                self.leave_heaps(&group.members);
                self.add_walls_of_the_struck(&mut group, span);
                islands.push(group);
            }
        }
        islands
    }

    fn enrol(&mut self, id: BodyId, group: &mut Group) {
        if std::mem::replace(&mut self.bodies[id].grouped, self.steps) != self.steps {
            group.members.push(id);
        }
    }

    /// Adds all that the members lead to, and says whether they touch a heap. Only a group with joints takes one in.
    fn spread(&mut self, group: &mut Group, span: f64) -> bool {
        let mut at_heap = Vec::new();
        let mut searched = 0;
        while searched < group.members.len() {
            self.search_around(searched, group, &mut at_heap, span);
            searched += 1;
            if !group.links.is_empty() {
                for (id, contact) in at_heap.drain(..) {
                    self.enrol(id, group);
                    group.contacts.push(contact);
                }
            }
        }
        !at_heap.is_empty()
    }

    /// Adds the joints and contacts of one member, and the bodies that they lead to.
    fn search_around(
        &mut self,
        place: usize,
        group: &mut Group,
        at_heap: &mut Vec<(BodyId, Contact)>,
        span: f64,
    ) {
        let id = group.members[place];
        if self.bodies[id].status == Status::InHeap {
            self.bodies[id].bounds = self.bodies[id].swept_bounds(self.laws.gravity, span);
        }
        let body = &self.bodies[id];
        // It may glance off in any direction.
        let around = body.bounds.loosened(body.state.velocity.length() * span);
        let is_candidate = |other: &&Body| match other.status {
            _ if other.searched == self.steps || other.id == id => false,
            Status::InHeap => true,
            Status::Fixed | Status::Driven => {
                *other.shape == Shape::Plane || overlap(&other.bounds, &around)
            }
            _ => overlap(&other.bounds, &body.bounds),
        };
        let mut others: Vec<BodyId> = (self.near(around, body.mask).filter(is_candidate))
            .filter(|other| !self.are_joined(body, other))
            .map(|other| other.id)
            .collect();
        // The shape of the tree depends on far bodies, and must not show in the order of solving.
        others.sort_unstable();
        for other in others {
            let ends = [&self.bodies[id], &self.bodies[other]];
            let mut contact = self.contacts.take(ends);
            if !ends[1].status.is_free() {
                group.contacts.push(contact);
            } else if contact.is_in_reach(&self.bodies, &self.detector, self.laws.gravity, span) {
                if ends[1].status == Status::InHeap {
                    at_heap.push((other, contact));
                } else {
                    self.enrol(other, group);
                    group.contacts.push(contact);
                }
            }
        }
        self.contacts.forget(id);
        self.bodies[id].searched = self.steps;
        for link in self.bodies[id].links.clone() {
            let ends = self.links[link].ends.into_iter().flatten();
            let other = ends
                .filter(|&end| end != id)
                .find(|&end| self.bodies[end].status.is_free());
            if other.is_none_or(|other| self.bodies[other].searched != self.steps) {
                group.links.push(link);
            }
            if let Some(other) = other {
                self.enrol(other, group);
            }
        }
    }

    /// A slow body that a fast one strikes may go far in the rest of the step, and must not pass through a wall.
    fn add_walls_of_the_struck(&mut self, group: &mut Group, span: f64) {
        let travel =
            |body: &Body| body.state.velocity.length() * span + body.sway(body.state.spin, span);
        let touched = group.contacts.iter().flat_map(|contact| contact.ends);
        let farthest = 2.0
            * touched
                .map(|id| travel(&self.bodies[id]))
                .fold(0.0, f64::max);
        for &id in &group.members {
            let body = &self.bodies[id];
            if farthest < body.form.thickness || farthest <= 2.0 * travel(body) {
                continue;
            }
            let is_new = |wall: &&Body| {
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
    pub(super) fn are_joined(&self, one: &Body, other: &Body) -> bool {
        let mut links = one.links.iter().map(|&link| &self.links[link]);
        links.any(|link| link.spec.kind != JointKind::Rope && link.ends.contains(&Some(other.id)))
    }

    /// Whether two bodies can touch within a step.
    pub(super) fn may_touch(&self, one: &Body, other: &Body) -> bool {
        let span = 1.0 / self.model.run.step_rate();
        let reach = manifold::reach(
            [one, other],
            [&one.state, &other.state],
            self.laws.gravity,
            span,
        );
        !self
            .detector
            .find(
                [one, other],
                [one.shape_frame(), other.shape_frame()],
                reach,
            )
            .is_empty()
    }

    /// Whether so many `times` these bodies would be a heap.
    fn is_heap(&self, members: &[BodyId], times: usize) -> bool {
        let is_grain = |body: &Body| body.form.is_ball || matches!(body.origin, Origin::Inlet(_));
        let grains = members
            .iter()
            .filter(|&&id| is_grain(&self.bodies[id]))
            .count();
        let tangled = members
            .iter()
            .filter(|&&id| self.bodies[id].unsolved_for >= TANGLE.1)
            .count();
        // A heap would neither bear a heavy load on light bodies, nor hold still in a press.
        let is_loaded = || {
            is_uneven(members, &self.bodies) || members.iter().any(|&id| self.is_near_driven(id))
        };
        let is_tangle = times * tangled >= TANGLE.0 && (grains == members.len() || !is_loaded());
        is_tangle || times * grains >= HEAP_OF_GRAINS || times * members.len() >= HEAP_OF_BODIES
    }

    fn is_near_driven(&self, id: BodyId) -> bool {
        let body = &self.bodies[id];
        let bounds = body.swept_bounds(self.laws.gravity, 1.0 / self.model.run.step_rate());
        let mut near = self
            .broad_phase
            .near(bounds)
            .map(|other| &self.bodies[other]);
        near.any(|other| other.status == Status::Driven && overlap(&other.bounds, &bounds))
    }

    /// From time to time, makes islands of what has come loose from the heaps. A heap stays one down to half its size.
    pub(super) fn break_up_heaps(&mut self, last_step: Time) {
        let is_due = last_step.0 / CENSUS.0 != self.now.0 / CENSUS.0;
        let Some(heaps) = self.heaps.as_ref().filter(|_| is_due) else {
            return;
        };
        for members in heaps.groups_awake() {
            if !self.is_heap(&members, 2) {
                self.leave_heaps(&members);
            }
        }
    }
}
