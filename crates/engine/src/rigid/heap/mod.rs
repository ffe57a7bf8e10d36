//! Heaps: very many bodies that touch each other and have no joints. Rapier solves them, on several threads.
//!
//! Its world has their bodies, and a copy of all that is fixed or driven. It makes a step in `iterations` parts, with
//! one pass over the contacts for each.

mod bounce;
mod contact;
mod haste;
mod masks;
mod membership;
mod tuning;

use std::ops::Index;

use diorama_ir::{Model, Physics};
use glam::{DQuat, DVec3};
use rapier3d_f64::math::Pose as Frame;
use rapier3d_f64::prelude::{
    Aabb, ActiveHooks, CoefficientCombineRule, ColliderBuilder, ColliderHandle, PhysicsWorld,
    QueryFilter, RigidBody, RigidBodyBuilder, RigidBodyHandle, RigidBodyType,
};

use self::contact::Surfaces;
use self::haste::Haste;
use self::masks::Masks;
use self::tuning::Tuning;
use super::body::{Bodies, Body, BodyId, Moving, Status};
use super::sleep::RIDING;

/// How many metres a body looks ahead at most.
const SIGHT: f64 = 1e6;

pub struct Heaps {
    world: PhysicsWorld,
    members: Members,
    masks: Masks,
    tuning: Tuning,
    /// The bodies whose surfaces move, or have.
    conveyors: Vec<BodyId>,
    /// Whether any body has had a bounce.
    has_bounce: bool,
    /// Whether a body has come or gone since the last step.
    is_changed: bool,
}

/// A body in rapier's world.
struct Member {
    handle: RigidBodyHandle,
    collider: ColliderHandle,
    haste: Haste,
    /// Or it may be, unnoticed.
    is_turning: bool,
}

/// By the slots of their bodies.
#[derive(Default)]
struct Members(Vec<Option<Member>>);

impl Members {
    fn get(&self, id: BodyId) -> Option<&Member> {
        self.0.get(id.index())?.as_ref()
    }

    fn get_mut(&mut self, id: BodyId) -> Option<&mut Member> {
        self.0.get_mut(id.index())?.as_mut()
    }
}

impl Index<BodyId> for Members {
    type Output = Member;

    fn index(&self, id: BodyId) -> &Member {
        self.get(id)
            .expect("each body in rapier's world is a member")
    }
}

/// Our body that one of rapier's stands for.
fn id_of(body: &RigidBody) -> BodyId {
    BodyId(body.user_data as u32)
}

impl From<&RigidBody> for Moving {
    fn from(body: &RigidBody) -> Moving {
        Moving {
            center: body.center_of_mass(),
            turn: *body.rotation(),
            velocity: body.linvel(),
            spin: body.angvel(),
        }
    }
}

impl Heaps {
    fn new(model: &Model, bodies: &Bodies) -> Heaps {
        let mut world = PhysicsWorld::new();
        let mut heaps = Heaps {
            tuning: Tuning::new(&model.physics, &model.run, &mut world),
            world,
            members: Members::default(),
            masks: Masks::new(model.physics.lone_mask),
            conveyors: Vec::new(),
            has_bounce: false,
            is_changed: true,
        };
        for body in bodies.iter().filter(|body| !body.status.is_free()) {
            heaps.insert(body);
        }
        heaps
    }

    fn insert(&mut self, body: &Body) {
        let kind = match body.status {
            Status::Fixed => RigidBodyType::Fixed,
            Status::Driven => RigidBodyType::KinematicPositionBased,
            _ => RigidBodyType::Dynamic,
        };
        let moments = body.inertia.principal_inertia();
        let moved = RigidBodyBuilder::new(kind)
            .user_data(body.id.0.into())
            .pose(body.frame())
            .linvel(body.state.velocity)
            .angvel(body.state.spin)
            .allow_fast_rotation(true)
            .gyroscopic_forces_enabled(moments.min_element() != moments.max_element());
        let collider = ColliderBuilder::new(body.form.shape.clone())
            .user_data(body.id.0.into())
            .position(body.form.offset)
            .mass_properties(body.inertia.transform_by(&body.form.offset.inverse()))
            .friction(body.friction)
            .friction_combine_rule(CoefficientCombineRule::Min)
            .collision_groups(self.masks.groups(body.mask));
        let (handle, collider) = self.world.insert(moved, collider);
        if self.members.0.len() <= body.id.index() {
            self.members.0.resize_with(body.id.index() + 1, || None);
        }
        self.members.0[body.id.index()] = Some(Member {
            handle,
            collider,
            haste: Haste::Slow,
            is_turning: false,
        });
        self.has_bounce |= body.bounce > 0.0;
        self.is_changed = true;
        self.grade(body);
        self.equip(body);
    }

    /// It does nothing to a body that is in no heap. Rapier wakes what lay on it.
    pub fn remove(&mut self, id: BodyId) {
        if let Some(member) = self.members.0.get_mut(id.index()).and_then(Option::take) {
            self.world.remove_body(member.handle);
            self.conveyors.retain(|&conveyor| conveyor != id);
            self.is_changed = true;
        }
    }

    /// For a body whose mask or surface has changed.
    pub fn note_change(&mut self, body: &Body) {
        let Some(&Member { collider, .. }) = self.members.get(body.id) else {
            return;
        };
        self.world.colliders[collider].set_collision_groups(self.masks.groups(body.mask));
        self.equip(body);
        let ends = self
            .world
            .contact_pairs_with(collider)
            .flat_map(|pair| [pair.collider1, pair.collider2]);
        let woken: Vec<_> = ends
            .filter_map(|end| self.world.colliders.get(end)?.parent())
            .collect();
        for handle in woken {
            self.world.wake_up(handle, true);
        }
    }

    /// Sends a driven body to where it is to be after the step.
    pub fn steer(&mut self, body: &Body, (center, turn): (DVec3, DQuat)) {
        let moved = &mut self.world.bodies[self.members[body.id].handle];
        let mut goal = Frame::from_parts(center - turn * body.form.solid.center, turn);
        if goal.rotation.dot(*moved.rotation()) < 0.0 {
            goal.rotation = -goal.rotation;
        }
        moved.set_next_kinematic_position(goal);
        self.is_changed = true;
    }

    pub fn wake(&mut self, id: BodyId) {
        self.world.wake_up(self.members[id].handle, true);
    }

    pub fn is_awake(&self, id: BodyId) -> bool {
        !self.world.bodies[self.members[id].handle].is_sleeping()
    }

    pub fn awake_count(&self) -> usize {
        self.world.islands.num_active_bodies()
    }

    /// The free bodies that may be within the bounds now or in the next step.
    pub fn near(&self, bounds: Aabb) -> impl Iterator<Item = BodyId> {
        let found = self
            .world
            .intersect_aabb_conservative(bounds, QueryFilter::only_dynamic());
        found.map(|(_, collider)| BodyId(collider.user_data as u32))
    }

    /// Tells rapier what the body's haste, mask and surface call for.
    fn equip(&mut self, body: &Body) {
        let member = &self.members[body.id];
        self.world.bodies[member.handle].set_soft_ccd_prediction(if member.haste == Haste::Slow {
            0.0
        } else {
            SIGHT
        });
        let hooks = member.hooks(body) | self.masks.hooks(body.mask);
        if self.world.colliders[member.collider].active_hooks() != hooks {
            self.world.colliders[member.collider].set_active_hooks(hooks);
        }
        if body.surface_velocity != DVec3::ZERO && !self.conveyors.contains(&body.id) {
            self.conveyors.push(body.id);
        }
        self.renew_bounds(body.id);
    }

    /// Of a body that looks ahead. Rapier works them out at the end of a step, from the velocity that it has then.
    fn renew_bounds(&mut self, id: BodyId) {
        let member = &self.members[id];
        if member.haste == Haste::Slow {
            return;
        }
        let PhysicsWorld {
            colliders,
            bodies,
            broad_phase,
            integration_parameters,
            ..
        } = &mut self.world;
        let bounds =
            colliders[member.collider].compute_broad_phase_aabb(integration_parameters, bodies);
        if bounds.mins.is_finite() && bounds.maxs.is_finite() {
            broad_phase.set_aabb(integration_parameters, member.collider, bounds);
        }
    }

    /// The states of `bodies` are those at the start of the step. The error is a body whose motion is no number.
    fn step(&mut self, bodies: &Bodies, pushed: &[BodyId], laws: &Physics) -> Result<(), BodyId> {
        self.is_changed = false;
        self.look_ahead(bodies);
        let pushed: Vec<_> = pushed
            .iter()
            .filter_map(|&id| Some((self.members.get(id)?.handle, &bodies[id])))
            .collect();
        for &(handle, body) in &pushed {
            // A body is listed once for each push, and has their sum.
            let moved = &mut self.world.bodies[handle];
            moved.reset_forces(false);
            moved.reset_torques(false);
            moved.add_force(body.force, false);
            moved.add_torque(body.torque, false);
        }
        let span = self.world.integration_parameters.dt;
        let surfaces = Surfaces {
            bodies,
            members: &self.members,
            lone_mask: laws.lone_mask,
            span,
            near: self.tuning.near(),
        };
        self.world.step_with_events(&surfaces, &());
        if let Some(id) = self.first_not_finite() {
            return Err(id);
        }
        for (handle, _) in pushed {
            self.world.bodies[handle].reset_forces(false);
            self.world.bodies[handle].reset_torques(false);
        }
        if self.has_bounce {
            self.bounce(bodies, laws);
        }
        self.catch_tunnelling(bodies, laws);
        self.keep_riders_awake(bodies, laws);
        Ok(())
    }

    fn first_not_finite(&self) -> Option<BodyId> {
        let quarantine = self.world.quarantine();
        let parents = quarantine
            .colliders()
            .iter()
            .filter_map(|&it| self.world.colliders.get(it)?.parent());
        let handles = quarantine.bodies().iter().copied().chain(parents);
        handles
            .filter_map(|handle| self.world.bodies.get(handle))
            .map(id_of)
            .min()
    }

    /// What rides on a slow conveyor would pass for calm.
    fn keep_riders_awake(&mut self, bodies: &Bodies, laws: &Physics) {
        let mut riders = Vec::new();
        for conveyor in self.conveyors.iter().map(|&id| &bodies[id]) {
            let least = RIDING * conveyor.surface_velocity.length();
            if least == 0.0 || least >= Body::usual_calm(laws) {
                continue;
            }
            let pairs = self
                .world
                .contact_pairs_with(self.members[conveyor.id].collider);
            let ends = pairs
                .filter(|pair| pair.has_any_active_contact())
                .flat_map(|it| [it.collider1, it.collider2]);
            let handles = ends.filter_map(|end| self.world.colliders.get(end)?.parent());
            riders.extend(
                handles.filter(|&handle| self.world.bodies[handle].linvel().length() > least),
            );
        }
        for handle in riders {
            self.world.wake_up(handle, true);
        }
    }

    fn awake(&self) -> impl Iterator<Item = &RigidBody> {
        self.world
            .active_bodies()
            .map(|(_, moved)| moved)
            .filter(|moved| moved.is_dynamic())
    }
}

impl Member {
    fn hooks(&self, body: &Body) -> ActiveHooks {
        // A ball has one point of contact, so there are none to pick.
        let is_hasty =
            self.haste == Haste::Fast || (self.haste == Haste::Brisk && !body.form.is_ball);
        // Without a hook, rapier keeps the normal of a pair that turns as one, for up to 11°.
        let is_plain = !is_hasty
            && !self.is_turning
            && body.static_friction == body.friction
            && body.surface_velocity == DVec3::ZERO;
        if is_plain {
            ActiveHooks::empty()
        } else {
            ActiveHooks::MODIFY_SOLVER_CONTACTS
        }
    }
}
