//! What is kept of each body beside rapier's own state, and how bodies come and go.

use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use glam::{DMat3, DQuat, DVec3};
use rapier3d_f64::prelude::{
    ActiveHooks, CoefficientCombineRule, ColliderBuilder, ColliderHandle, MassProperties, RigidBody, RigidBodyBuilder,
    RigidBodyHandle, RigidBodyType,
};

use super::Rigid;
use super::form::frame;
use super::haste::Haste;
use crate::geometry::{Pose, Shape, Solid};
use crate::ir::{ElementId, Mask, Matter, ThingId};

/// Past these, rapier takes the inverse of a mass for zero.
const LEAST_MASS: f64 = 1e-12;
const MOST_MASS: f64 = 1e18;

/// A dense slot, which is used again once its body has been removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BodyId(u32);

impl BodyId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<RigidBodyHandle> for BodyId {
    fn from(handle: RigidBodyHandle) -> BodyId {
        BodyId(handle.into_raw_parts().0)
    }
}

#[derive(Clone, Debug)]
pub struct NewBody {
    pub shape: Arc<Shape>,
    pub pose: Pose,
    pub matter: Matter,
}

/// Why a body cannot move freely.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    NoVolume,
    NoMass,
    TooHeavy,
}

impl fmt::Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Unfit::NoVolume => "has no volume",
            Unfit::NoMass => "has a mass below the limit of 1e-12 kg",
            Unfit::TooHeavy => "has a mass past the limit of 1e18 kg",
        })
    }
}

/// A body as it is now.
#[derive(Clone, Copy, Debug)]
pub struct Loose<'r> {
    pub id: BodyId,
    /// Of one that is declared.
    pub thing: Option<ThingId>,
    pub shape: &'r Arc<Shape>,
    pub pose: Pose,
    /// Of its mass.
    pub center: DVec3,
    pub velocity: DVec3,
    pub spin: DVec3,
    pub mass: f64,
    pub volume: f64,
    pub mask: Mask,
    /// Neither fixed nor driven.
    pub is_free: bool,
    pub is_awake: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Declared(ThingId),
    Inlet(ElementId),
}

pub(super) struct Body {
    pub handle: RigidBodyHandle,
    pub collider: ColliderHandle,
    pub origin: Origin,
    pub shape: Arc<Shape>,
    pub scale: DVec3,
    pub solid: Solid,
    pub mass: f64,
    /// Of a ball about its centre of mass that holds it.
    pub radius: f64,
    /// Half of its least width.
    pub thickness: f64,
    /// A point deep inside it.
    pub core: DVec3,
    pub is_ball: bool,
    pub mask: Mask,
    /// These three have the switches of the world applied.
    pub friction: f64,
    pub static_friction: f64,
    pub bounce: f64,
    /// In its own frame.
    pub surface_velocity: DVec3,
    pub haste: Haste,
    /// Or it may be, unnoticed.
    pub is_turning: bool,
    pub is_joined: bool,
    /// It does not fall asleep at this speed, which it started with.
    pub least_speed: f64,
    /// At the start of the step.
    pub before: Moving,
    pub is_lost: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moving {
    pub center: DVec3,
    pub turn: DQuat,
    pub velocity: DVec3,
    pub spin: DVec3,
}

impl From<&RigidBody> for Moving {
    fn from(body: &RigidBody) -> Moving {
        Moving { center: body.center_of_mass(), turn: *body.rotation(), velocity: body.linvel(), spin: body.angvel() }
    }
}

impl Body {
    pub fn hooks(&self) -> ActiveHooks {
        // A ball has one point of contact, so there are none to pick.
        let is_hasty = self.haste == Haste::Fast || (self.haste == Haste::Brisk && !self.is_ball);
        // Without a hook, rapier keeps the normal of a pair that turns as one, for up to 11°.
        let is_plain = !is_hasty
            && !self.is_turning
            && self.static_friction == self.friction
            && self.surface_velocity == DVec3::ZERO;
        if is_plain { ActiveHooks::empty() } else { ActiveHooks::MODIFY_SOLVER_CONTACTS }
    }
}

#[derive(Default)]
pub(super) struct Bodies(Vec<Option<Body>>);

impl Bodies {
    pub fn get(&self, id: BodyId) -> Option<&Body> {
        self.0.get(id.index())?.as_ref()
    }

    pub fn get_mut(&mut self, id: BodyId) -> Option<&mut Body> {
        self.0.get_mut(id.index())?.as_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Body> {
        self.0.iter().flatten()
    }
}

impl Index<BodyId> for Bodies {
    type Output = Body;

    fn index(&self, id: BodyId) -> &Body {
        self.get(id).expect("the id of a body that has been removed is not used")
    }
}

impl Rigid<'_> {
    pub fn add(&mut self, new: NewBody, inlet: ElementId) -> Result<BodyId, Unfit> {
        check_free(&new)?;
        let id = self.insert(&new, Origin::Inlet(inlet), RigidBodyType::Dynamic, true, Mask::MOVING);
        self.admit(id);
        // So that `has_room` sees it before the next step.
        self.renew_bounds(id);
        Ok(id)
    }

    /// It wakes what lay on the body, and takes its joints away.
    pub fn remove(&mut self, id: BodyId) {
        let Some(body) = self.bodies.get(id) else { return };
        if let Origin::Declared(thing) = body.origin {
            self.declared.leave(thing, self.body(id).pose.placement(), body.mass, self.moments(id));
        }
        self.world.remove_body(body.handle);
        self.bodies.0[id.index()] = None;
        self.is_awake = true;
    }

    pub fn set_mask(&mut self, id: BodyId, mask: Mask) {
        let Some(body) = self.bodies.get_mut(id).filter(|body| body.mask != mask) else { return };
        body.mask = mask;
        self.world.colliders[body.collider].set_collision_groups(self.masks.groups(mask));
        self.wake_with_neighbours(id);
        self.equip(id);
    }

    pub(super) fn wake_with_neighbours(&mut self, id: BodyId) {
        let (body, world) = (&self.bodies[id], &mut self.world);
        let ends = world.contact_pairs_with(body.collider).flat_map(|pair| [pair.collider1, pair.collider2]);
        let woken: Vec<_> = ends.filter_map(|end| world.colliders.get(end)?.parent()).chain([body.handle]).collect();
        woken.into_iter().for_each(|handle| world.wake_up(handle, true));
        self.is_awake = true;
    }

    /// The free bodies, declared or added, in the order of their slots.
    pub fn loose(&self) -> impl Iterator<Item = Loose<'_>> {
        self.all().filter(|body| body.is_free)
    }

    pub fn all(&self) -> impl Iterator<Item = Loose<'_>> {
        self.bodies.iter().map(|body| self.body(body.handle.into()))
    }

    pub fn body(&self, id: BodyId) -> Loose<'_> {
        let body = &self.bodies[id];
        let moved = &self.world.bodies[body.handle];
        let thing = if let Origin::Declared(thing) = body.origin { Some(thing) } else { None };
        Loose {
            id,
            thing,
            shape: &body.shape,
            pose: Pose { at: moved.translation(), turn: *moved.rotation(), scale: body.scale },
            center: moved.position().transform_point(body.solid.center),
            velocity: moved.linvel(),
            spin: moved.angvel(),
            mass: body.mass,
            volume: body.solid.volume,
            mask: body.mask,
            is_free: moved.is_dynamic(),
            is_awake: !moved.is_fixed() && !moved.is_sleeping() && moved.is_enabled(),
        }
    }

    /// The inverses of its mass and of its inertia in the world, which are zero unless it is free.
    pub fn mobility(&self, id: BodyId) -> (f64, DMat3) {
        let body = &self.bodies[id];
        let moved = &self.world.bodies[body.handle];
        if !moved.is_dynamic() {
            return (0.0, DMat3::ZERO);
        }
        let axes = DMat3::from_quat(*moved.rotation());
        (1.0 / body.mass, axes * body.solid.inertia(1.0).inverse() * axes.transpose() / body.mass)
    }

    /// Of inertia, about its own axes.
    pub(super) fn moments(&self, id: BodyId) -> DVec3 {
        self.bodies[id].solid.inertia(self.bodies[id].mass).diagonal()
    }

    pub(super) fn insert(
        &mut self,
        new: &NewBody,
        origin: Origin,
        kind: RigidBodyType,
        is_ever_free: bool,
        usual: Mask,
    ) -> BodyId {
        let NewBody { shape, pose, matter, .. } = new;
        let (form, mask) = (self.forms.of(shape, pose.scale, is_ever_free), matter.mask.unwrap_or(usual));
        let (solid, mass) = (form.solid, matter.mass_of(shape, pose.scale));
        let grip = f64::from(u8::from(self.laws.friction));
        let is_free = kind == RigidBodyType::Dynamic;
        let [velocity, spin] = [matter.velocity, matter.spin].map(|start| if is_free { start } else { DVec3::ZERO });
        let inertia = if solid.volume > 0.0 { mass_properties(&solid, mass) } else { MassProperties::default() };
        let moments = inertia.principal_inertia();
        let moved = RigidBodyBuilder::new(kind)
            .pose(frame(pose))
            .linvel(velocity)
            .angvel(spin)
            .allow_fast_rotation(true)
            .gyroscopic_forces_enabled(moments.min_element() != moments.max_element());
        let collider = ColliderBuilder::new(form.shape.clone())
            .position(form.offset)
            .mass_properties(inertia.transform_by(&form.offset.inverse()))
            .friction(matter.friction * grip)
            .friction_combine_rule(CoefficientCombineRule::Min)
            .collision_groups(self.masks.groups(mask));
        let (handle, collider) = self.world.insert(moved, collider);
        let started = velocity.length() + spin.length() * form.thickness;
        let body = Body {
            handle,
            collider,
            origin,
            shape: shape.clone(),
            scale: pose.scale,
            solid,
            mass,
            radius: form.radius,
            thickness: form.thickness,
            core: form.core,
            is_ball: form.shape.as_ball().is_some(),
            mask,
            friction: matter.friction * grip,
            static_friction: matter.static_friction * grip,
            bounce: if self.laws.bounce { matter.bounce } else { 0.0 },
            surface_velocity: DVec3::ZERO,
            haste: Haste::Slow,
            is_turning: false,
            is_joined: false,
            least_speed: if started > 0.0 { started } else { f64::INFINITY },
            before: Moving { center: frame(pose).transform_point(solid.center), turn: pose.turn, velocity, spin },
            is_lost: false,
        };
        self.has_bounce |= body.bounce > 0.0;
        self.is_awake |= is_free;
        let id = BodyId::from(handle);
        self.bodies.0.resize_with(self.bodies.0.len().max(id.index() + 1), || None);
        self.bodies.0[id.index()] = Some(body);
        self.equip(id);
        id
    }
}

pub(super) fn check_free(new: &NewBody) -> Result<(), Unfit> {
    let volume = new.shape.volume() * new.pose.scale.element_product().abs();
    match new.matter.mass_of(&new.shape, new.pose.scale) {
        _ if volume == 0.0 => Err(Unfit::NoVolume),
        LEAST_MASS..=MOST_MASS => Ok(()),
        MOST_MASS.. => Err(Unfit::TooHeavy),
        _ => Err(Unfit::NoMass),
    }
}

fn mass_properties(solid: &Solid, mass: f64) -> MassProperties {
    let tensor = solid.inertia(mass);
    let moments = tensor.diagonal();
    if tensor.abs_diff_eq(DMat3::from_diagonal(moments), 1e-12 * moments.min_element()) {
        return MassProperties::new(solid.center, mass, moments);
    }
    // The search for the principal axes has thresholds that suit numbers near 1.
    let size = moments.max_element();
    let axes = MassProperties::with_inertia_matrix(solid.center, mass, tensor / size);
    let turn = axes.principal_inertia_local_frame;
    MassProperties::with_principal_inertia_frame(solid.center, mass, axes.principal_inertia() * size, turn)
}
