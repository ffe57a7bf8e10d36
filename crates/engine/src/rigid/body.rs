//! The state of each body, and how bodies come and go.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

pub use diorama_flow::bodies::{BodyId, BodyView, NewBody, Unfit};
use diorama_geometry::{Pose, Shape, Solid};
use diorama_ir::{ElementId, Mask, ThingId};
use glam::{DMat3, DQuat, DVec3};
use rapier3d_f64::math::Pose as Frame;
use rapier3d_f64::parry::bounding_volume::Aabb;
use rapier3d_f64::parry::mass_properties::MassProperties;

use super::RigidWorld;
use super::declared::RemovedBody;
use super::geometry::BodyGeometry;

/// The least mass of a free body, in kg.
const MIN_MASS: f64 = 1e-12;
/// The greatest mass of a free body, in kg. Beyond it, rapier takes the inverse for zero.
const MAX_MASS: f64 = 1e18;
/// The share of a body's thickness within which contacts are looked for, even while it is at rest.
const SKIN: f64 = 0.02;

/// Where a body has come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BodyOrigin {
    Declared(ThingId),
    Inlet(ElementId),
}

/// What moves a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BodyStatus {
    /// Nothing moves it: it is static.
    Fixed,
    /// A formula moves it: it is kinematic.
    Driven,
    /// It is free, and solved in an island.
    Awake,
    /// It is free, and at rest outside any heap.
    Asleep,
    /// It is free, and rapier solves it or has it asleep.
    InHeap,
    /// It has left the world, and meets nothing.
    Stopped,
}

impl BodyStatus {
    /// Whether the body is dynamic, and so not fixed or driven.
    pub fn is_free(self) -> bool {
        !matches!(self, BodyStatus::Fixed | BodyStatus::Driven)
    }
}

/// A rigid body in the simulation.
pub(super) struct SimulatedBody {
    pub id: BodyId,
    pub origin: BodyOrigin,
    pub status: BodyStatus,
    /// Its state, which during a step is that of the step's start. A driven body has one velocity
    /// all through a step.
    pub state: BodyState,
    pub shape: Arc<Shape>,
    pub scale: DVec3,
    /// Its scaled shape, as it collides.
    pub geometry: BodyGeometry,
    pub mass: f64,
    pub inertia: MassProperties,
    pub mask: Mask,
    /// The coefficient of kinetic friction. This and the next two have the switches of `world`
    /// applied.
    pub friction: f64,
    pub static_friction: f64,
    /// The coefficient of restitution.
    pub bounce: f64,
    /// The velocity of its surface if it is a conveyor, in its own frame.
    pub surface_velocity: DVec3,
    /// The force on it in the next step, beside gravity.
    pub force: DVec3,
    pub torque: DVec3,
    /// The indices of its joints.
    pub joints: Vec<usize>,
    /// The bounds of its path in the next step. They are not kept up in a heap.
    pub bounds: Aabb,
    /// The last step in which it was put in a group.
    pub grouped: u64,
    /// The last step in which its neighbours were looked for.
    pub searched: u64,
    /// For how many seconds on end its island has not been solved to the tolerance. It keeps this
    /// value in a heap.
    pub unsolved_for: f64,
    /// For how many seconds it has been slow enough to sleep.
    pub slow_for: f64,
    /// The speed that it started with, or infinity if that was none. It sleeps only well below
    /// this.
    pub start_speed: f64,
    /// Whether it has been reported to have left the world.
    pub is_lost: bool,
}

/// Where a body's centre of mass is, how the body is turned, and how it moves.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BodyState {
    pub center: DVec3,
    pub turn: DQuat,
    pub velocity: DVec3,
    pub spin: DVec3,
}

impl BodyState {
    /// The velocity of the body's material at a point in the world.
    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(point - self.center)
    }

    pub fn is_still(&self) -> bool {
        self.velocity == DVec3::ZERO && self.spin == DVec3::ZERO
    }

    pub fn is_finite(&self) -> bool {
        let speeds = self.velocity.length_squared() + self.spin.length_squared();
        self.center.is_finite() && self.turn.is_finite() && speeds.is_finite()
    }
}

impl SimulatedBody {
    /// The pose of its origin in the world.
    pub fn frame(&self) -> Frame {
        let BodyState { center, turn, .. } = self.state;
        Frame::from_parts(center - turn * self.geometry.solid.center, turn)
    }

    /// The pose in the world of the shape that it collides as.
    pub fn shape_frame(&self) -> Frame {
        self.geometry.frame_at(self.state.center, self.state.turn)
    }

    /// The velocity of a conveyor's surface relative to its body, where the surface has this
    /// normal. A belt keeps its speed up a slope.
    pub fn conveyor_velocity(&self, turn: DQuat, normal: DVec3) -> DVec3 {
        if self.surface_velocity == DVec3::ZERO {
            return DVec3::ZERO;
        }
        let speed = self.surface_velocity.length();
        let along = (turn * self.surface_velocity).reject_from(normal);
        along * speed / along.length().max(speed / 2.0)
    }

    /// The inverses of its mass and of its inertia in the world, which are zero unless it is free.
    pub fn mobility(&self) -> (f64, DMat3) {
        if !self.status.is_free() {
            return (0.0, DMat3::ZERO);
        }
        let axes = DMat3::from_quat(self.state.turn);
        let of_unit_mass = axes * self.geometry.solid.inertia(1.0).inverse() * axes.transpose();
        (1.0 / self.mass, of_unit_mass / self.mass)
    }

    /// How much nearer to another its surface can come in a step by turning at `spin`, plus its
    /// skin.
    pub fn turning_margin(&self, spin: DVec3, dt: f64) -> f64 {
        if *self.shape == Shape::Plane {
            return 0.0;
        }
        let angle = if self.geometry.is_ball {
            0.0
        } else {
            (spin.length() * dt).min(1.0)
        };
        let skin = if self.status.is_free() {
            SKIN * self.geometry.thickness
        } else {
            0.0
        };
        angle * self.geometry.radius + skin
    }

    /// The box that holds it all through a step, unless it is struck.
    pub fn swept_bounds(&self, gravity: DVec3, dt: f64) -> Aabb {
        let now = self.geometry.shape.compute_aabb(&self.shape_frame());
        let travel = self.state.velocity * dt;
        let margin = self.turning_margin(self.state.spin, dt) + gravity.length() * dt * dt;
        Aabb::new(
            now.mins + travel.min(DVec3::ZERO) - margin,
            now.maxs + travel.max(DVec3::ZERO) + margin,
        )
    }
}

/// A slab of all bodies, indexed by [`BodyId`]. The slot of a removed body is used again.
#[derive(Default)]
pub(super) struct Bodies {
    slots: Vec<Option<SimulatedBody>>,
    vacant: Vec<BodyId>,
}

impl Bodies {
    pub fn get(&self, id: BodyId) -> Option<&SimulatedBody> {
        self.slots.get(id.index())?.as_ref()
    }

    pub fn get_mut(&mut self, id: BodyId) -> Option<&mut SimulatedBody> {
        self.slots.get_mut(id.index())?.as_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = &SimulatedBody> {
        self.slots.iter().flatten()
    }

    fn vacant_slot(&mut self) -> BodyId {
        self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            BodyId(self.slots.len() as u32 - 1)
        })
    }
}

impl Index<BodyId> for Bodies {
    type Output = SimulatedBody;

    fn index(&self, id: BodyId) -> &SimulatedBody {
        self.get(id)
            .expect("the id of a body that has been removed is not used")
    }
}

impl IndexMut<BodyId> for Bodies {
    fn index_mut(&mut self, id: BodyId) -> &mut SimulatedBody {
        self.get_mut(id)
            .expect("the id of a body that has been removed is not used")
    }
}

impl RigidWorld<'_> {
    /// Adds a free body from an inlet.
    pub fn add(&mut self, new: NewBody, inlet: ElementId) -> Result<BodyId, Unfit> {
        check_free(&new)?;
        Ok(self.insert(
            &new,
            BodyOrigin::Inlet(inlet),
            BodyStatus::Awake,
            true,
            Mask::MOVING,
        ))
    }

    /// Removes a body. That wakes what lay on it, and takes its joints away.
    pub fn remove(&mut self, id: BodyId) {
        let Some(body) = self.bodies.get(id) else {
            return;
        };
        if let BodyOrigin::Declared(thing) = body.origin {
            let last = RemovedBody {
                placement: self.body(id).pose.placement(),
                mass: body.mass,
                moments: self.moments(id),
            };
            self.declared.note_removed(thing, last);
        }
        self.withdraw(id);
        self.bodies.slots[id.index()] = None;
        self.bodies.vacant.push(id);
    }

    /// Takes a body out of all that it could meet or be joined to.
    pub(super) fn withdraw(&mut self, id: BodyId) {
        self.wake_neighbours(id);
        for index in std::mem::take(&mut self.bodies[id].joints) {
            for end in self.joints[index].ends.into_iter().flatten() {
                self.bodies[end].joints.retain(|&other| other != index);
            }
        }
        self.broad_phase.remove(id);
        self.contacts.forget(id);
        if let Some(heaps) = &mut self.heaps {
            heaps.remove(id);
        }
    }

    pub fn set_mask(&mut self, id: BodyId, mask: Mask) {
        if self.bodies.get(id).is_none_or(|body| body.mask == mask) {
            return;
        }
        // Wake both those that it has met so far, and those that it meets from now on.
        self.wake_neighbours(id);
        self.bodies[id].mask = mask;
        self.note_change(id);
    }

    /// Wakes a body whose mask or surface has changed, and its neighbours.
    pub(super) fn note_change(&mut self, id: BodyId) {
        self.wake(id);
        self.wake_neighbours(id);
        if let Some(heaps) = &mut self.heaps {
            heaps.note_change(&self.bodies[id]);
        }
    }

    /// The free bodies, declared or added, in the order of their slots.
    pub fn free_bodies(&self) -> impl Iterator<Item = BodyView<'_>> {
        self.all().filter(|body| body.is_free)
    }

    pub fn all(&self) -> impl Iterator<Item = BodyView<'_>> {
        self.bodies.iter().map(|body| self.body(body.id))
    }

    /// A view of a body, or none if it has been removed.
    pub fn get(&self, id: BodyId) -> Option<BodyView<'_>> {
        self.bodies.get(id).map(|_| self.body(id))
    }

    /// A view of a body that has not been removed.
    pub fn body(&self, id: BodyId) -> BodyView<'_> {
        let body = &self.bodies[id];
        let thing = match body.origin {
            BodyOrigin::Declared(thing) => Some(thing),
            BodyOrigin::Inlet(_) => None,
        };
        BodyView {
            id,
            thing,
            shape: &body.shape,
            pose: Pose {
                at: body.frame().translation,
                turn: body.state.turn,
                scale: body.scale,
            },
            center: body.state.center,
            velocity: body.state.velocity,
            spin: body.state.spin,
            mass: body.mass,
            volume: body.geometry.solid.volume,
            radius: body.geometry.radius,
            mask: body.mask,
            is_free: body.status.is_free(),
            is_awake: match body.status {
                BodyStatus::Awake => true,
                BodyStatus::Driven => !body.state.is_still(),
                BodyStatus::InHeap => self.heaps.as_ref().is_some_and(|heaps| heaps.is_awake(id)),
                BodyStatus::Fixed | BodyStatus::Asleep | BodyStatus::Stopped => false,
            },
        }
    }

    /// The inverses of its mass and of its inertia in the world, which are zero unless it is free.
    pub fn mobility(&self, id: BodyId) -> (f64, DMat3) {
        self.bodies[id].mobility()
    }

    /// The moments of inertia of a body about its own axes.
    pub(super) fn moments(&self, id: BodyId) -> DVec3 {
        let body = &self.bodies[id];
        body.geometry.solid.inertia(body.mass).diagonal()
    }

    /// Puts a body into the world. It gets `default_mask` unless it has a mask of its own.
    pub(super) fn insert(
        &mut self,
        new: &NewBody,
        origin: BodyOrigin,
        status: BodyStatus,
        is_ever_free: bool,
        default_mask: Mask,
    ) -> BodyId {
        let NewBody {
            shape,
            pose,
            matter,
            ..
        } = new;
        let geometry = self.geometries.of(shape, pose.scale, is_ever_free);
        let mass = matter.mass_of(shape, pose.scale);
        let friction_switch = f64::from(u8::from(self.physics.friction));
        let velocity = if status.is_free() {
            matter.velocity
        } else {
            DVec3::ZERO
        };
        let spin = if status.is_free() {
            matter.spin
        } else {
            DVec3::ZERO
        };
        let started = velocity.length() + spin.length() * geometry.thickness;
        let id = self.bodies.vacant_slot();
        self.bodies.slots[id.index()] = Some(SimulatedBody {
            id,
            origin,
            status,
            state: BodyState {
                center: pose.at + pose.turn * geometry.solid.center,
                turn: pose.turn,
                velocity,
                spin,
            },
            shape: shape.clone(),
            scale: pose.scale,
            mass,
            inertia: if geometry.solid.volume > 0.0 {
                mass_properties(&geometry.solid, mass)
            } else {
                Default::default()
            },
            geometry,
            mask: matter.mask.unwrap_or(default_mask),
            friction: matter.friction * friction_switch,
            static_friction: matter.static_friction * friction_switch,
            bounce: if self.physics.bounce {
                matter.bounce
            } else {
                0.0
            },
            surface_velocity: DVec3::ZERO,
            force: DVec3::ZERO,
            torque: DVec3::ZERO,
            joints: Vec::new(),
            bounds: Aabb::new_invalid(),
            grouped: 0,
            searched: 0,
            unsolved_for: 0.0,
            slow_for: 0.0,
            start_speed: if started > 0.0 {
                started
            } else {
                f64::INFINITY
            },
            is_lost: false,
        });
        self.update_bounds(id);
        if status == BodyStatus::Awake {
            self.awake.push(id);
            self.is_awake = true;
        }
        id
    }
}

/// Checks that a body has the volume and the mass that a free one needs.
pub(super) fn check_free(new: &NewBody) -> Result<(), Unfit> {
    let volume = new.shape.volume() * new.pose.scale.element_product().abs();
    if volume == 0.0 {
        return Err(Unfit::NoVolume);
    }
    match new.matter.mass_of(&new.shape, new.pose.scale) {
        MIN_MASS..=MAX_MASS => Ok(()),
        MAX_MASS.. => Err(Unfit::TooHeavy),
        _ => Err(Unfit::NoMass),
    }
}

/// The mass, the principal moments and the principal axes of a solid.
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
    MassProperties::with_principal_inertia_frame(
        solid.center,
        mass,
        axes.principal_inertia() * size,
        turn,
    )
}
