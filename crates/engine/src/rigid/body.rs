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

use super::Rigid;
use super::form::Form;

/// Past these, rapier takes the inverse of a mass for zero.
const MIN_MASS: f64 = 1e-12;
const MAX_MASS: f64 = 1e18;
/// Contacts are looked for within this share of a body's thickness, even while it is at rest.
const SKIN: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Declared(ThingId),
    Inlet(ElementId),
}

/// What moves a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Fixed,
    /// By a formula.
    Driven,
    /// It is solved in an island.
    Awake,
    Asleep,
    /// Rapier solves it, or has it asleep.
    InHeap,
    /// It has left the world, and meets nothing.
    Stopped,
}

impl Status {
    pub fn is_free(self) -> bool {
        !matches!(self, Status::Fixed | Status::Driven)
    }
}

pub(super) struct Body {
    pub id: BodyId,
    pub origin: Origin,
    pub status: Status,
    /// Within a step, as at its start. A driven body has one velocity all through a step.
    pub state: Moving,
    pub shape: Arc<Shape>,
    pub scale: DVec3,
    pub form: Form,
    pub mass: f64,
    pub inertia: MassProperties,
    pub mask: Mask,
    /// These three have the switches of the world applied.
    pub friction: f64,
    pub static_friction: f64,
    pub bounce: f64,
    /// In its own frame.
    pub surface_velocity: DVec3,
    /// Beside gravity, for the next step.
    pub force: DVec3,
    pub torque: DVec3,
    /// The places of its joints among the links.
    pub links: Vec<usize>,
    /// Of its way in the next step. They are not kept up in a heap.
    pub bounds: Aabb,
    /// The last step in which it was put in a group.
    pub grouped: u64,
    /// The last step in which its neighbours were looked for.
    pub searched: u64,
    /// For how many seconds on end its island has not been solved to the tolerance. It stays so in a heap.
    pub unsolved_for: f64,
    /// For how many seconds it has been slow enough to sleep.
    pub calm_for: f64,
    /// It does not fall asleep at this speed, which it started with.
    pub least_speed: f64,
    pub is_lost: bool,
}

/// Where a body's centre of mass is, how the body is turned, and how it moves.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moving {
    pub center: DVec3,
    pub turn: DQuat,
    pub velocity: DVec3,
    pub spin: DVec3,
}

impl Moving {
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

impl Body {
    /// Of its origin.
    pub fn frame(&self) -> Frame {
        Frame::from_parts(
            self.state.center - self.state.turn * self.form.solid.center,
            self.state.turn,
        )
    }

    /// Of the shape that it collides as.
    pub fn shape_frame(&self) -> Frame {
        self.form.frame_at(self.state.center, self.state.turn)
    }

    /// The velocity of its surface against itself, where that has this normal. A belt keeps its speed up a slope.
    pub fn conveying(&self, turn: DQuat, normal: DVec3) -> DVec3 {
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
        (
            1.0 / self.mass,
            axes * self.form.solid.inertia(1.0).inverse() * axes.transpose() / self.mass,
        )
    }

    /// How far a turn at `spin` can bring its surface nearer to another in a step, and its skin.
    pub fn sway(&self, spin: DVec3, span: f64) -> f64 {
        if *self.shape == Shape::Plane {
            return 0.0;
        }
        let angle = if self.form.is_ball {
            0.0
        } else {
            (spin.length() * span).min(1.0)
        };
        let skin = if self.status.is_free() {
            SKIN * self.form.thickness
        } else {
            0.0
        };
        angle * self.form.radius + skin
    }

    /// The box that holds it all through a step, unless it is struck.
    pub fn swept_bounds(&self, gravity: DVec3, span: f64) -> Aabb {
        let now = self.form.shape.compute_aabb(&self.shape_frame());
        let way = self.state.velocity * span;
        let margin = self.sway(self.state.spin, span) + gravity.length() * span * span;
        Aabb::new(
            now.mins + way.min(DVec3::ZERO) - margin,
            now.maxs + way.max(DVec3::ZERO) + margin,
        )
    }
}

#[derive(Default)]
pub(super) struct Bodies {
    slots: Vec<Option<Body>>,
    vacant: Vec<BodyId>,
}

impl Bodies {
    pub fn get(&self, id: BodyId) -> Option<&Body> {
        self.slots.get(id.index())?.as_ref()
    }

    pub fn get_mut(&mut self, id: BodyId) -> Option<&mut Body> {
        self.slots.get_mut(id.index())?.as_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Body> {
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
    type Output = Body;

    fn index(&self, id: BodyId) -> &Body {
        self.get(id)
            .expect("the id of a body that has been removed is not used")
    }
}

impl IndexMut<BodyId> for Bodies {
    fn index_mut(&mut self, id: BodyId) -> &mut Body {
        self.get_mut(id)
            .expect("the id of a body that has been removed is not used")
    }
}

impl Rigid<'_> {
    pub fn add(&mut self, new: NewBody, inlet: ElementId) -> Result<BodyId, Unfit> {
        check_free(&new)?;
        Ok(self.insert(
            &new,
            Origin::Inlet(inlet),
            Status::Awake,
            true,
            Mask::MOVING,
        ))
    }

    /// It wakes what lay on the body, and takes its joints away.
    pub fn remove(&mut self, id: BodyId) {
        let Some(body) = self.bodies.get(id) else {
            return;
        };
        if let Origin::Declared(thing) = body.origin {
            self.declared.leave(
                thing,
                self.body(id).pose.placement(),
                body.mass,
                self.moments(id),
            );
        }
        self.withdraw(id);
        self.bodies.slots[id.index()] = None;
        self.bodies.vacant.push(id);
    }

    /// Takes a body out of all that it could meet or be joined to.
    pub(super) fn withdraw(&mut self, id: BodyId) {
        self.wake_neighbours(id);
        for place in std::mem::take(&mut self.bodies[id].links) {
            for end in self.links[place].ends.into_iter().flatten() {
                self.bodies[end].links.retain(|&other| other != place);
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
        // Those that it has met so far, and those that it meets from now on.
        self.wake_neighbours(id);
        self.bodies[id].mask = mask;
        self.note_change(id);
    }

    /// For a body whose mask or surface has changed.
    pub(super) fn note_change(&mut self, id: BodyId) {
        self.wake(id);
        self.wake_neighbours(id);
        if let Some(heaps) = &mut self.heaps {
            heaps.note_change(&self.bodies[id]);
        }
    }

    /// The free bodies, declared or added, in the order of their slots.
    pub fn loose(&self) -> impl Iterator<Item = BodyView<'_>> {
        self.all().filter(|body| body.is_free)
    }

    pub fn all(&self) -> impl Iterator<Item = BodyView<'_>> {
        self.bodies.iter().map(|body| self.body(body.id))
    }

    pub fn body(&self, id: BodyId) -> BodyView<'_> {
        let body = &self.bodies[id];
        let thing = if let Origin::Declared(thing) = body.origin {
            Some(thing)
        } else {
            None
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
            volume: body.form.solid.volume,
            radius: body.form.radius,
            mask: body.mask,
            is_free: body.status.is_free(),
            is_awake: match body.status {
                Status::Awake => true,
                Status::Driven => !body.state.is_still(),
                Status::InHeap => self.heaps.as_ref().is_some_and(|heaps| heaps.is_awake(id)),
                Status::Fixed | Status::Asleep | Status::Stopped => false,
            },
        }
    }

    /// The inverses of its mass and of its inertia in the world, which are zero unless it is free.
    pub fn mobility(&self, id: BodyId) -> (f64, DMat3) {
        self.bodies[id].mobility()
    }

    /// Of inertia, about its own axes.
    pub(super) fn moments(&self, id: BodyId) -> DVec3 {
        self.bodies[id]
            .form
            .solid
            .inertia(self.bodies[id].mass)
            .diagonal()
    }

    pub(super) fn insert(
        &mut self,
        new: &NewBody,
        origin: Origin,
        status: Status,
        is_ever_free: bool,
        usual: Mask,
    ) -> BodyId {
        let NewBody {
            shape,
            pose,
            matter,
            ..
        } = new;
        let form = self.forms.of(shape, pose.scale, is_ever_free);
        let mass = matter.mass_of(shape, pose.scale);
        let grip = f64::from(u8::from(self.laws.friction));
        let [velocity, spin] = [matter.velocity, matter.spin]
            .map(|start| if status.is_free() { start } else { DVec3::ZERO });
        let started = velocity.length() + spin.length() * form.thickness;
        let id = self.bodies.vacant_slot();
        self.bodies.slots[id.index()] = Some(Body {
            id,
            origin,
            status,
            state: Moving {
                center: pose.at + pose.turn * form.solid.center,
                turn: pose.turn,
                velocity,
                spin,
            },
            shape: shape.clone(),
            scale: pose.scale,
            mass,
            inertia: if form.solid.volume > 0.0 {
                mass_properties(&form.solid, mass)
            } else {
                Default::default()
            },
            form,
            mask: matter.mask.unwrap_or(usual),
            friction: matter.friction * grip,
            static_friction: matter.static_friction * grip,
            bounce: if self.laws.bounce { matter.bounce } else { 0.0 },
            surface_velocity: DVec3::ZERO,
            force: DVec3::ZERO,
            torque: DVec3::ZERO,
            links: Vec::new(),
            bounds: Aabb::new_invalid(),
            grouped: 0,
            searched: 0,
            unsolved_for: 0.0,
            calm_for: 0.0,
            least_speed: if started > 0.0 {
                started
            } else {
                f64::INFINITY
            },
            is_lost: false,
        });
        self.renew_bounds(id);
        if status == Status::Awake {
            self.awake.push(id);
            self.is_awake = true;
        }
        id
    }
}

pub(super) fn check_free(new: &NewBody) -> Result<(), Unfit> {
    let volume = new.shape.volume() * new.pose.scale.element_product().abs();
    match new.matter.mass_of(&new.shape, new.pose.scale) {
        _ if volume == 0.0 => Err(Unfit::NoVolume),
        MIN_MASS..=MAX_MASS => Ok(()),
        MAX_MASS.. => Err(Unfit::TooHeavy),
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
    MassProperties::with_principal_inertia_frame(
        solid.center,
        mass,
        axes.principal_inertia() * size,
        turn,
    )
}
