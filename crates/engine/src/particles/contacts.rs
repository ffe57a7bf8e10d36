//! Collisions of particles and cloth with rigid bodies.
//!
//! Once the bodies have moved, each point is projected back onto what it has sunk into, and the
//! body gets the opposite impulse in its next step. A ray cast along the point's path keeps it from
//! tunnelling.

use diorama_geometry::Shape;
use diorama_ir::{Mask, MassSpringSystem, Part, StableStep};
use glam::{DAffine3, DQuat, DVec3};
use indexmap::IndexMap;

use super::collision::{BodyImpulse, MovingPoint, mobility};
use super::equations::PointState;
use super::implicit_contact::{ContactMode, ImplicitContact};
use super::mounts::BodyForce;
use crate::rigid::{BodyId, BodyView, RigidWorld, SurfacePoint};

/// The least distance in metres between the centre of a particle and a surface, so that it is
/// clearly on one side.
const SKIN: f64 = 1e-4;
/// The least distance in metres between a point of cloth and a surface.
const CLOTH_SKIN: f64 = 2e-3;
/// The most that a point of cloth is held further off, so that a round body does not show through
/// its flat faces.
const MAX_PADDING: f64 = 0.015;
/// The speed in m/s above which a body is fast. A point keeps track of the slower bodies that could
/// reach it in a step, and each fast one is tested against all points.
const FAST_SPEED: f64 = 15.0;
/// The most times that a point is corrected in turn. In a corner, the way out of one face leads
/// into the next.
const ROUNDS: usize = 4;
/// How much heavier than a point a fixed surface is taken to be in an implicit step.
const IMMOVABLE: f64 = 1e5;

/// The surface nearest to a point, as of the last step.
#[derive(Clone, Copy)]
struct NearestSurface {
    touch: SurfacePoint,
    /// The distance from the surface to the point's own surface.
    gap: f64,
    /// How the surface held the point in the last implicit step.
    mode: ContactMode,
}

/// What is kept from step to step about the contacts between points and bodies.
#[derive(Default)]
pub struct PointContacts {
    /// The nearest surface to each point.
    near: Vec<Option<NearestSurface>>,
    /// The moving bodies near each point. Each comes with the point's position in the body's frame.
    passing: Vec<Vec<(BodyId, DVec3)>>,
    /// The bodies that were fast in the last step.
    fast: Vec<BodyId>,
    /// The longest edge at each point of a cloth, and 0 for other points.
    edges: Vec<f64>,
    /// The impulses that the bodies get in their next step.
    owed: IndexMap<BodyId, BodyImpulse>,
    /// The impulses that the bodies get in the step under way.
    delivered: Vec<Delivery>,
    /// How far each body has given way to its last blow, from 0 to 1. One that stands on the floor
    /// does not, and can then carry a particle far heavier than itself.
    yielding: IndexMap<BodyId, f64>,
}

/// An impulse that has been handed to a body, with the motion that the body had before.
struct Delivery {
    body: BodyId,
    body_impulse: BodyImpulse,
    velocity: DVec3,
    spin: DVec3,
}

/// The transform from a body's frame to the world.
fn frame(body: &BodyView) -> DAffine3 {
    DAffine3::from_rotation_translation(body.pose.turn, body.pose.at)
}

/// The transform that a body had some seconds ago, had it moved as it does now.
fn frame_before(body: &BodyView, seconds: f64) -> DAffine3 {
    let back = DQuat::from_scaled_axis(-body.spin * seconds);
    let at = body.center - body.velocity * seconds + back * (body.pose.at - body.center);
    DAffine3::from_rotation_translation(back * body.pose.turn, at)
}

/// Whether a point of a body may be faster than [`FAST_SPEED`].
fn is_fast(body: &BodyView) -> bool {
    let turning = if body.spin == DVec3::ZERO {
        0.0
    } else {
        body.spin.length() * body.radius
    };
    body.velocity.length() + turning > FAST_SPEED
}

impl PointContacts {
    fn yielding(&self, body: BodyId) -> f64 {
        self.yielding.get(&body).copied().unwrap_or(1.0)
    }

    /// The contacts that an implicit step must solve for: those of the points that have springs and
    /// are near a body.
    pub fn implicit_contacts(
        &self,
        mass_spring: &MassSpringSystem,
        stable_step: &StableStep,
        rigid: &RigidWorld,
        seconds: f64,
    ) -> Vec<ImplicitContact> {
        let mut near: Vec<(usize, &NearestSurface)> = Vec::new();
        for (point, surface) in self.near.iter().enumerate() {
            if stable_step.0[point].stiffening(seconds) > 1.0
                && let Some(surface) = surface
            {
                near.push((point, surface));
            }
        }
        // How many points press on each body, and so share its mass.
        let mut sharers = IndexMap::<BodyId, f64>::new();
        for (_, near) in near
            .iter()
            .filter(|(_, near)| near.mode != ContactMode::Separated)
        {
            *sharers.entry(near.touch.body).or_default() += 1.0;
        }
        let contact = |&(point, near): &(usize, &NearestSurface)| {
            let NearestSurface { touch, gap, mode } = *near;
            let body = rigid.get(touch.body)?;
            // A particle that is yet to bounce is left to `resolve_collisions`.
            let is_held = !is_particle(mass_spring, point) || touch.bounce == 0.0 || gap < 1e-6;
            if !is_held {
                return None;
            }
            let share = self.yielding(touch.body)
                * sharers.get(&touch.body).map_or(1.0, |count| count + 1.0);
            let immovable = IMMOVABLE
                * mass_spring.points[point].mass
                * stable_step.0[point].stiffening(seconds);
            let body_mobility = mobility(rigid, &body, touch.position, touch.normal);
            Some(ImplicitContact {
                point,
                normal: touch.normal,
                landing: touch.velocity - touch.normal * (gap.max(0.0) / seconds),
                mass: immovable.min(1.0 / (share * body_mobility)),
                friction: touch.friction,
                static_friction: touch.static_friction,
                mode,
                impulse: DVec3::ZERO,
            })
        };
        near.iter().filter_map(contact).collect()
    }

    /// Returns the forces on the bodies in this step: the impulses that they are owed, and the
    /// reactions to the contacts of an implicit step.
    pub fn take_body_forces(
        &mut self,
        implicit_contacts: &[ImplicitContact],
        rigid: &RigidWorld,
        seconds: f64,
    ) -> Vec<BodyForce> {
        for contact in implicit_contacts {
            let Some(near) = &mut self.near[contact.point] else {
                continue;
            };
            near.mode = contact.mode;
            if near.touch.is_free
                && contact.mode != ContactMode::Separated
                && let Some(body) = rigid.get(near.touch.body)
            {
                let owed = self.owed.entry(body.id).or_default();
                owed.add(-contact.impulse, near.touch.position - body.center);
            }
        }
        self.delivered.clear();
        for (id, body_impulse) in self.owed.drain(..) {
            if let Some(body) = rigid.get(id) {
                self.delivered.push(Delivery {
                    body: id,
                    body_impulse,
                    velocity: body.velocity,
                    spin: body.spin,
                });
            }
        }
        let push = |delivery: &Delivery| BodyForce {
            body: delivery.body,
            force: delivery.body_impulse.impulse / seconds,
            torque: delivery.body_impulse.moment / seconds,
            is_passive: false,
        };
        self.delivered.iter().map(push).collect()
    }

    /// Resolves the collisions in a step from `old` to `new`. `lead` is the fraction of the step
    /// for which the integrator lets a change of velocity act.
    pub fn resolve_collisions(
        &mut self,
        mass_spring: &MassSpringSystem,
        rigid: &RigidWorld,
        old: &PointState,
        new: &mut PointState,
        seconds: f64,
        lead: f64,
    ) {
        self.update_yielding(rigid);
        let is_first = self.near.is_empty();
        if is_first {
            let count = mass_spring.points.len();
            self.near = vec![None; count];
            self.passing = vec![Vec::new(); count];
            self.edges = longest_edges(mass_spring);
        }
        let margin = FAST_SPEED * seconds + MAX_PADDING;
        let mut touches = Vec::new();
        let fast: Vec<BodyView> = rigid.all().filter(is_fast).collect();
        let were_fast =
            std::mem::replace(&mut self.fast, fast.iter().map(|body| body.id).collect());
        for (index, point) in mass_spring.points.iter().enumerate() {
            let Some(mask) = point.mask else { continue };
            let near = self.near[index];
            let bounces = is_particle(mass_spring, index);
            let from = old.positions[index];
            let mut moving = MovingPoint {
                position: new.positions[index],
                velocity: new.velocities[index],
                mobility: point.mobility,
                radius: point.radius.max(if bounces { SKIN } else { CLOTH_SKIN }),
                edge: self.edges[index],
                mask,
                bounces,
                gained: new.velocities[index] - old.velocities[index],
                seconds,
                lead: lead * seconds,
            };
            let mut passing = std::mem::take(&mut self.passing[index]);
            let clear = near.map_or(0.0, |near| near.touch.distance);
            for body in &fast {
                let reach =
                    body.radius + body.velocity.length() * seconds + from.distance(moving.position);
                if from.distance(body.center) < reach
                    && passing.iter().all(|(id, _)| *id != body.id)
                {
                    let within = frame_before(body, seconds).inverse().transform_point3(from);
                    passing.push((body.id, within));
                }
            }
            // Against a body that moves, the path starts where that has carried the old position.
            for &(id, within) in &passing {
                let carried = rigid
                    .get(id)
                    .map(|body| frame(&body).transform_point3(within));
                // One that has jumped, or whose slot another has taken, has swept nothing.
                let has_flown = (is_first || were_fast.contains(&id)) && self.fast.contains(&id);
                if let Some(carried) =
                    carried.filter(|carried| has_flown || carried.distance(from) <= 4.0 * margin)
                {
                    let clear = if self.fast.contains(&id) { 0.0 } else { clear };
                    self.sweep(&mut moving, carried, clear, rigid, |body| body == id);
                }
            }
            let from = if is_first {
                clear_of_surfaces(from, mask, rigid)
            } else {
                from
            };
            self.sweep(&mut moving, from, clear, rigid, |body| {
                passing.iter().all(|(id, _)| *id != body)
            });
            self.push_out(&mut moving, rigid, margin, &mut touches);

            passing.clear();
            for touch in &touches {
                let body = rigid.body(touch.body);
                if body.is_awake {
                    let within = frame(&body).inverse().transform_point3(moving.position);
                    passing.push((body.id, within));
                }
            }
            self.passing[index] = passing;
            let nearest = touches
                .iter()
                .min_by(|one, other| one.distance.total_cmp(&other.distance));
            self.near[index] = nearest.map(|&touch| NearestSurface {
                touch,
                gap: touch.distance - moving.radius,
                mode: near
                    .filter(|near| near.touch.body == touch.body)
                    .map_or(ContactMode::Separated, |near| near.mode),
            });
            new.positions[index] = moving.position;
            new.velocities[index] = moving.velocity;
        }
    }

    /// Updates `yielding`, by comparing how each body's motion has changed with how that of an
    /// unsupported one would.
    fn update_yielding(&mut self, rigid: &RigidWorld) {
        let weigh = |delivery: &Delivery| {
            let Delivery {
                body: id,
                body_impulse,
                velocity,
                spin,
            } = *delivery;
            let body = rigid.get(id)?;
            let if_free = body_impulse.along(body_impulse.effect(rigid, id));
            let found = body_impulse.along((body.velocity - velocity, body.spin - spin));
            // It is trusted to stand firm only by degrees.
            let yielding = (found / if_free).min(1.0).max(self.yielding(id) / 2.0);
            Some((id, yielding.max(1e-12)))
        };
        self.yielding = self.delivered.iter().filter_map(weigh).collect();
    }

    /// Stops a point at the surfaces that it would pass through, and lets it slide along them. No
    /// surface is within `clear` of `from`, and only the bodies that `counts` accepts are tested.
    fn sweep(
        &mut self,
        moving: &mut MovingPoint,
        mut from: DVec3,
        clear: f64,
        rigid: &RigidWorld,
        counts: impl Fn(BodyId) -> bool,
    ) {
        if from.distance(moving.position) < clear {
            return;
        }
        for _ in 0..ROUNDS {
            let hit = rigid.cast(from, moving.position, moving.mask, &counts);
            let Some(touch) = hit.filter(|touch| touch.distance > 0.0) else {
                return;
            };
            self.resolve_contact(moving, &touch, rigid);
            from = touch.position + touch.normal * SKIN.min(touch.distance);
        }
        moving.position = from;
    }

    /// Pushes a point out of the surfaces that it is too near to. Leaves all surfaces within
    /// `margin` in `touches`.
    fn push_out(
        &mut self,
        moving: &mut MovingPoint,
        rigid: &RigidWorld,
        margin: f64,
        touches: &mut Vec<SurfacePoint>,
    ) {
        for round in 0..=ROUNDS {
            touches.clear();
            rigid.touches(
                moving.position,
                moving.radius + margin,
                moving.mask,
                |touch| {
                    touches.push(if moving.edge > 0.0 {
                        padded(touch, &rigid.body(touch.body), moving.edge)
                    } else {
                        touch
                    });
                },
            );
            let depth = if round == 0 { 0.0 } else { 1e-7 };
            let is_clear = |touch: &SurfacePoint| touch.distance >= moving.radius - depth;
            if round == ROUNDS || touches.iter().all(is_clear) {
                break;
            }
            // What cannot give way has the last word.
            touches.sort_by_key(|touch| (!touch.is_free, touch.body.index()));
            for touch in touches.iter() {
                self.resolve_contact(moving, touch, rigid);
            }
        }
    }

    /// Resolves one contact: moves the point out of the surface, and exchanges the normal impulse
    /// and that of Coulomb friction with the body.
    fn resolve_contact(
        &mut self,
        moving: &mut MovingPoint,
        touch: &SurfacePoint,
        rigid: &RigidWorld,
    ) {
        let SurfacePoint {
            normal, position, ..
        } = *touch;
        let depth = moving.radius - normal.dot(moving.position - position);
        if depth <= 0.0 {
            return;
        }
        let body = touch.is_free.then(|| rigid.body(touch.body));
        let yielding = self.yielding(touch.body);
        let mut relative = moving.velocity - touch.velocity;
        if let Some((body, body_impulse)) = body.as_ref().zip(self.owed.get(&touch.body)) {
            let (velocity, spin) = body_impulse.effect(rigid, body.id);
            relative -= (velocity + spin.cross(position - body.center)) * yielding;
        }
        let approach = -relative.dot(normal);
        let slip = relative.reject_from_normalized(normal);
        let (height, leaving) = moving.rebound(touch, depth, approach);
        moving.position += normal * (depth + height);
        if approach <= 0.0 {
            return;
        }
        let giving = |direction: DVec3| {
            body.as_ref()
                .map_or(0.0, |body| mobility(rigid, body, position, direction))
        };
        let pressure = (approach + leaving) / (moving.mobility + yielding * giving(normal));
        let direction = slip.normalize_or_zero();
        // A body that stands firm may still slide, and one lighter than the point would then be
        // flung.
        let sideways =
            giving(direction) * yielding.max((giving(direction) / moving.mobility).min(1.0));
        let to_stick = slip.length() / (moving.mobility + sideways);
        let friction_impulse = if to_stick <= touch.static_friction * pressure {
            to_stick
        } else {
            touch.friction * pressure
        };
        let impulse = normal * pressure - direction * friction_impulse.min(to_stick);
        moving.velocity += impulse * moving.mobility;
        moving.position -=
            direction * (friction_impulse.min(to_stick) * moving.mobility * moving.lead);
        if let Some(body) = body {
            let owed = self.owed.entry(body.id).or_default();
            owed.add(-impulse, position - body.center);
        }
    }
}

/// Lifts a point off a surface that it starts exactly on, since it would be on neither side of a
/// thin wall.
fn clear_of_surfaces(point: DVec3, mask: Mask, rigid: &RigidWorld) -> DVec3 {
    let mut clear = point;
    rigid.touches(point, 1e-9, mask, |touch| {
        clear = point + touch.normal * SKIN
    });
    clear
}

/// The longest edge at each point of a cloth, and 0 for other points.
fn longest_edges(mass_spring: &MassSpringSystem) -> Vec<f64> {
    let mut edges = vec![0.0; mass_spring.points.len()];
    for spring in &mass_spring.springs {
        if let Some(Part::Cloth(_)) = mass_spring.parts[spring.owner.index()] {
            for point in spring.points {
                edges[point] = spring.rest.max(edges[point]);
            }
        }
    }
    edges
}

/// Moves a surface out by as much as a round body bulges through a flat face of cloth with this
/// edge.
fn padded(touch: SurfacePoint, body: &BodyView, edge: f64) -> SurfacePoint {
    let radius = match **body.shape {
        Shape::Sphere { radius } | Shape::Capsule { radius, .. } => radius,
        Shape::Ellipsoid { radii } => radii.element_sum() / 3.0,
        Shape::Cylinder { radius, .. }
            if touch.normal.dot(body.pose.turn * DVec3::Z).abs() < 0.5 =>
        {
            radius
        }
        _ => return touch,
    };
    let padding = (edge * edge / (6.0 * radius * body.pose.scale.x.abs())).min(MAX_PADDING);
    SurfacePoint {
        position: touch.position + touch.normal * padding,
        distance: touch.distance - padding,
        ..touch
    }
}

fn is_particle(mass_spring: &MassSpringSystem, point: usize) -> bool {
    let owner = mass_spring.points[point].owner;
    let part = owner.and_then(|owner| mass_spring.parts[owner.index()]);
    matches!(part, Some(Part::Particle(_)))
}
