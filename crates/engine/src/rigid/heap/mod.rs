//! Heaps: very many bodies that touch each other and have no joints. Rapier solves them, on several
//! threads.
//!
//! Its world has their bodies, and a copy of all that is fixed or driven. It makes a step in
//! `iterations` parts, with one pass over the contacts for each.

mod bounce;
mod ccd;
mod contact;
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

use self::ccd::CcdMode;
use self::contact::ContactHooks;
use self::masks::Masks;
use self::tuning::Tuning;
use super::body::{Bodies, BodyId, BodyState, BodyStatus, SimulatedBody};
use super::sleep::RIDING_SHARE;

/// The furthest that a body with CCD looks ahead, in metres.
const MAX_PREDICTION: f64 = 1e6;

/// All the heaps of a replication, in one world of rapier's.
pub struct Heaps {
    world: PhysicsWorld,
    members: HeapMembers,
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
struct HeapMember {
    handle: RigidBodyHandle,
    collider: ColliderHandle,
    ccd: CcdMode,
    /// Whether it turns, or may do so unnoticed.
    is_turning: bool,
}

/// The members of rapier's world, by the slots of their bodies.
#[derive(Default)]
struct HeapMembers(Vec<Option<HeapMember>>);

impl HeapMembers {
    fn get(&self, id: BodyId) -> Option<&HeapMember> {
        self.0.get(id.index())?.as_ref()
    }

    fn get_mut(&mut self, id: BodyId) -> Option<&mut HeapMember> {
        self.0.get_mut(id.index())?.as_mut()
    }
}

impl Index<BodyId> for HeapMembers {
    type Output = HeapMember;

    fn index(&self, id: BodyId) -> &HeapMember {
        self.get(id)
            .expect("each body in rapier's world is a member")
    }
}

/// Our body that one of rapier's stands for.
fn id_of(body: &RigidBody) -> BodyId {
    BodyId(body.user_data as u32)
}

impl From<&RigidBody> for BodyState {
    fn from(body: &RigidBody) -> BodyState {
        BodyState {
            center: body.center_of_mass(),
            turn: *body.rotation(),
            velocity: body.linvel(),
            spin: body.angvel(),
        }
    }
}

impl Heaps {
    /// Creates rapier's world, with a copy of each fixed and driven body.
    fn new(model: &Model, bodies: &Bodies) -> Heaps {
        let mut world = PhysicsWorld::new();
        let mut heaps = Heaps {
            tuning: Tuning::new(&model.physics, &model.run, &mut world),
            world,
            members: HeapMembers::default(),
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

    /// Adds a body to rapier's world, with its collider.
    fn insert(&mut self, body: &SimulatedBody) {
        let kind = match body.status {
            BodyStatus::Fixed => RigidBodyType::Fixed,
            BodyStatus::Driven => RigidBodyType::KinematicPositionBased,
            BodyStatus::Awake | BodyStatus::Asleep | BodyStatus::InHeap | BodyStatus::Stopped => {
                RigidBodyType::Dynamic
            }
        };
        let moments = body.inertia.principal_inertia();
        let rapier_body = RigidBodyBuilder::new(kind)
            .user_data(body.id.0.into())
            .pose(body.frame())
            .linvel(body.state.velocity)
            .angvel(body.state.spin)
            .allow_fast_rotation(true)
            .gyroscopic_forces_enabled(moments.min_element() != moments.max_element());
        let collider = ColliderBuilder::new(body.geometry.shape.clone())
            .user_data(body.id.0.into())
            .position(body.geometry.offset)
            .mass_properties(body.inertia.transform_by(&body.geometry.offset.inverse()))
            .friction(body.friction)
            .friction_combine_rule(CoefficientCombineRule::Min)
            .collision_groups(self.masks.groups(body.mask));
        let (handle, collider) = self.world.insert(rapier_body, collider);
        if self.members.0.len() <= body.id.index() {
            self.members.0.resize_with(body.id.index() + 1, || None);
        }
        self.members.0[body.id.index()] = Some(HeapMember {
            handle,
            collider,
            ccd: CcdMode::Off,
            is_turning: false,
        });
        self.has_bounce |= body.bounce > 0.0;
        self.is_changed = true;
        self.choose_ccd_mode(body);
        self.configure(body);
    }

    /// Removes a body, if it is here. Rapier wakes what lay on it.
    pub fn remove(&mut self, id: BodyId) {
        if let Some(member) = self.members.0.get_mut(id.index()).and_then(Option::take) {
            self.world.remove_body(member.handle);
            self.conveyors.retain(|&conveyor| conveyor != id);
            self.is_changed = true;
        }
    }

    /// Updates a body whose mask or surface has changed, and wakes what it touches.
    pub fn note_change(&mut self, body: &SimulatedBody) {
        let Some(&HeapMember { collider, .. }) = self.members.get(body.id) else {
            return;
        };
        self.world.colliders[collider].set_collision_groups(self.masks.groups(body.mask));
        self.configure(body);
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
    pub fn steer(&mut self, body: &SimulatedBody, (center, turn): (DVec3, DQuat)) {
        let rapier_body = &mut self.world.bodies[self.members[body.id].handle];
        let mut goal = Frame::from_parts(center - turn * body.geometry.solid.center, turn);
        if goal.rotation.dot(*rapier_body.rotation()) < 0.0 {
            goal.rotation = -goal.rotation;
        }
        rapier_body.set_next_kinematic_position(goal);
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

    /// Tells rapier what the body's CCD mode, mask and surface call for.
    fn configure(&mut self, body: &SimulatedBody) {
        let member = &self.members[body.id];
        let prediction = if member.ccd == CcdMode::Off {
            0.0
        } else {
            MAX_PREDICTION
        };
        self.world.bodies[member.handle].set_soft_ccd_prediction(prediction);
        let hooks = member.hooks(body) | self.masks.hooks(body.mask);
        if self.world.colliders[member.collider].active_hooks() != hooks {
            self.world.colliders[member.collider].set_active_hooks(hooks);
        }
        if body.surface_velocity != DVec3::ZERO && !self.conveyors.contains(&body.id) {
            self.conveyors.push(body.id);
        }
        self.update_bounds(body.id);
    }

    /// Updates the bounds of a body with CCD. Rapier computes them only at the end of a step, from
    /// the velocity that it has then.
    fn update_bounds(&mut self, id: BodyId) {
        let member = &self.members[id];
        if member.ccd == CcdMode::Off {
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

    /// Makes one step. The states of `bodies` are those at its start. The error is a body whose
    /// motion is not finite.
    fn step(
        &mut self,
        bodies: &Bodies,
        pushed: &[BodyId],
        physics: &Physics,
    ) -> Result<(), BodyId> {
        self.is_changed = false;
        self.update_ccd_modes(bodies);
        let pushed: Vec<_> = pushed
            .iter()
            .filter_map(|&id| Some((self.members.get(id)?.handle, &bodies[id])))
            .collect();
        for &(handle, body) in &pushed {
            // A body is listed once for each push, and has their sum.
            let rapier_body = &mut self.world.bodies[handle];
            rapier_body.reset_forces(false);
            rapier_body.reset_torques(false);
            rapier_body.add_force(body.force, false);
            rapier_body.add_torque(body.torque, false);
        }
        let dt = self.world.integration_parameters.dt;
        let hooks = ContactHooks {
            bodies,
            members: &self.members,
            lone_mask: physics.lone_mask,
            dt,
            near: self.tuning.near(),
        };
        self.world.step_with_events(&hooks, &());
        if let Some(id) = self.first_not_finite() {
            return Err(id);
        }
        for (handle, _) in pushed {
            self.world.bodies[handle].reset_forces(false);
            self.world.bodies[handle].reset_torques(false);
        }
        if self.has_bounce {
            self.bounce(bodies, physics);
        }
        self.catch_tunnelling(bodies, physics);
        self.keep_riders_awake(bodies, physics);
        Ok(())
    }

    /// The lowest of the bodies that rapier has set aside because their motion is not finite.
    fn first_not_finite(&self) -> Option<BodyId> {
        let quarantine = self.world.quarantine();
        let parents = quarantine
            .colliders()
            .iter()
            .filter_map(|&collider| self.world.colliders.get(collider)?.parent());
        let handles = quarantine.bodies().iter().copied().chain(parents);
        handles
            .filter_map(|handle| self.world.bodies.get(handle))
            .map(id_of)
            .min()
    }

    /// Wakes what rides on a slow conveyor, which would otherwise pass for being at rest.
    fn keep_riders_awake(&mut self, bodies: &Bodies, physics: &Physics) {
        let mut riders = Vec::new();
        for conveyor in self.conveyors.iter().map(|&id| &bodies[id]) {
            let least = RIDING_SHARE * conveyor.surface_velocity.length();
            if least == 0.0 || least >= SimulatedBody::usual_sleep_speed(physics) {
                continue;
            }
            let pairs = self
                .world
                .contact_pairs_with(self.members[conveyor.id].collider);
            let ends = pairs
                .filter(|pair| pair.has_any_active_contact())
                .flat_map(|pair| [pair.collider1, pair.collider2]);
            let handles = ends.filter_map(|end| self.world.colliders.get(end)?.parent());
            riders.extend(
                handles.filter(|&handle| self.world.bodies[handle].linvel().length() > least),
            );
        }
        for handle in riders {
            self.world.wake_up(handle, true);
        }
    }

    /// The free bodies that are awake.
    fn awake(&self) -> impl Iterator<Item = &RigidBody> {
        self.world
            .active_bodies()
            .map(|(_, rapier_body)| rapier_body)
            .filter(|rapier_body| rapier_body.is_dynamic())
    }
}

impl HeapMember {
    /// Whether this body's contacts must go through [`ContactHooks`].
    fn hooks(&self, body: &SimulatedBody) -> ActiveHooks {
        // A ball has one point of contact, so there are none to pick.
        let needs_ccd_hook = self.ccd == CcdMode::Swept
            || (self.ccd == CcdMode::Speculative && !body.geometry.is_ball);
        // Without a hook, rapier keeps the normal of a pair that turns as one, for up to 11°.
        let is_plain = !needs_ccd_hook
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
