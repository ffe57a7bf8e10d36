//! Particles and cloth against bodies. Once the bodies have moved, each point is put back on what it has sunk into,
//! and the body gets the opposite impulse in its next step.

use diorama_geometry::Shape;
use diorama_ir::{Mask, MassSpringSystem, Part, StableStep};
use glam::{DAffine3, DQuat, DVec3};
use indexmap::IndexMap;

use super::grip::{Grip, Hold};
use super::mounts::Push;
use super::system::State;
use crate::rigid::{BodyId, BodyView, Rigid, Touch};

/// How far the centre of a particle keeps from a surface at least, so that it is clearly on one side.
const SKIN: f64 = 1e-4;
const CLOTH_SKIN: f64 = 2e-3;
/// The most that a point of cloth is held further off, so that a round body does not show through its flat faces.
const MAX_PADDING: f64 = 0.015;
/// A point keeps track of the bodies that could reach it in a step at this many m/s. Faster ones look for the points.
const SWIFT: f64 = 15.0;
/// In a corner, the way out of one face leads into the next.
const ROUNDS: usize = 4;
/// How much heavier than a point a fixed surface is taken to be in an implicit step.
const IMMOVABLE: f64 = 1e5;

/// The surface nearest to a point, as of the last step.
#[derive(Clone, Copy)]
struct Near {
    touch: Touch,
    /// Between the surface and the point's own.
    gap: f64,
    hold: Hold,
}

/// What points have done to a free body.
#[derive(Clone, Copy, Default)]
struct Blow {
    impulse: DVec3,
    /// About its centre of mass.
    moment: DVec3,
}

impl Blow {
    fn add(&mut self, impulse: DVec3, lever: DVec3) {
        self.impulse += impulse;
        self.moment += lever.cross(impulse);
    }

    /// The velocity and the spin that it gives a body which nothing holds.
    fn effect(&self, rigid: &Rigid, body: BodyId) -> (DVec3, DVec3) {
        let (inverse_mass, inverse_inertia) = rigid.mobility(body);
        (self.impulse * inverse_mass, inverse_inertia * self.moment)
    }

    /// How much of a change in velocity and spin goes its way.
    fn along(&self, (velocity, spin): (DVec3, DVec3)) -> f64 {
        self.impulse.dot(velocity) + self.moment.dot(spin)
    }
}

#[derive(Default)]
pub struct Contacts {
    /// By point.
    near: Vec<Option<Near>>,
    /// By point: the bodies near it that can move, each with the point in its own frame.
    passing: Vec<Vec<(BodyId, DVec3)>>,
    /// The bodies that were swift in the last step.
    swift: Vec<BodyId>,
    /// By point: its longest edge, if it is of a cloth.
    edges: Vec<f64>,
    /// For the bodies' next step.
    owed: IndexMap<BodyId, Blow>,
    /// Those of the step under way, each with the velocity and spin that its body had.
    dealt: Vec<(BodyId, Blow, DVec3, DVec3)>,
    /// How far each body has given way to its last blow, from 0 to 1. One that stands on the floor does not, and can
    /// then carry a particle far heavier than itself.
    yielding: IndexMap<BodyId, f64>,
}

/// One point on its way through a step.
struct Mover {
    position: DVec3,
    velocity: DVec3,
    mobility: f64,
    radius: f64,
    edge: f64,
    mask: Mask,
    bounces: bool,
    /// The velocity that it has gained in the step, and the seconds of that.
    gained: DVec3,
    seconds: f64,
    /// How far the step has moved it for each m/s that it has gained.
    lead: f64,
}

impl Mover {
    /// How far above a surface it is and how fast it leaves, had it bounced as it reached that.
    fn rebound(&self, touch: &Touch, depth: f64, approach: f64) -> (f64, f64) {
        if !self.bounces || touch.bounce == 0.0 || approach <= 3.0 * self.gained.length() {
            return (0.0, 0.0);
        }
        // It has been beyond the surface for a step at most, however deep it is.
        let depth = depth.min(approach * self.seconds);
        let height = touch.bounce * depth;
        let pressing = -self.gained.dot(touch.normal) / self.seconds;
        let on_landing = approach * approach - 2.0 * pressing * depth;
        (
            height,
            (touch.bounce * touch.bounce * on_landing - 2.0 * pressing * height)
                .max(0.0)
                .sqrt(),
        )
    }
}

fn frame(body: &BodyView) -> DAffine3 {
    DAffine3::from_rotation_translation(body.pose.turn, body.pose.at)
}

/// Where it was some seconds ago, had it moved as it does now.
fn frame_before(body: &BodyView, seconds: f64) -> DAffine3 {
    let back = DQuat::from_scaled_axis(-body.spin * seconds);
    let at = body.center - body.velocity * seconds + back * (body.pose.at - body.center);
    DAffine3::from_rotation_translation(back * body.pose.turn, at)
}

fn is_swift(body: &BodyView) -> bool {
    let turning = if body.spin == DVec3::ZERO {
        0.0
    } else {
        body.spin.length() * body.radius
    };
    body.velocity.length() + turning > SWIFT
}

/// How readily a point of a body moves along a unit vector.
fn mobility(rigid: &Rigid, body: &BodyView, at: DVec3, way: DVec3) -> f64 {
    let blow = Blow {
        impulse: way,
        moment: (at - body.center).cross(way),
    };
    blow.along(blow.effect(rigid, body.id))
}

impl Contacts {
    fn yielding(&self, body: BodyId) -> f64 {
        self.yielding.get(&body).copied().unwrap_or(1.0)
    }

    /// For the points with links that are near a body.
    pub fn grips(
        &self,
        web: &MassSpringSystem,
        pace: &StableStep,
        rigid: &Rigid,
        seconds: f64,
    ) -> Vec<Grip> {
        let linked = self
            .near
            .iter()
            .enumerate()
            .filter(|(point, _)| pace.0[*point].stiffening(seconds) > 1.0);
        let near: Vec<(usize, &Near)> = linked
            .filter_map(|(point, near)| Some((point, near.as_ref()?)))
            .collect();
        let mut sharers = IndexMap::<BodyId, f64>::new();
        for (_, near) in near.iter().filter(|(_, near)| near.hold != Hold::Clear) {
            *sharers.entry(near.touch.body).or_default() += 1.0;
        }
        let grip = |&(
            point,
            &Near {
                touch, gap, hold, ..
            },
        ): &(usize, &Near)| {
            let body = rigid
                .get(touch.body)
                .filter(|_| !is_particle(web, point) || touch.bounce == 0.0 || gap < 1e-6)?;
            let share = self.yielding(touch.body)
                * sharers.get(&touch.body).map_or(1.0, |count| count + 1.0);
            let immovable = IMMOVABLE * web.points[point].mass * pace.0[point].stiffening(seconds);
            Some(Grip {
                point,
                normal: touch.normal,
                landing: touch.velocity - touch.normal * (gap.max(0.0) / seconds),
                mass: immovable
                    .min(1.0 / (share * mobility(rigid, &body, touch.position, touch.normal))),
                friction: touch.friction,
                static_friction: touch.static_friction,
                hold,
                impulse: DVec3::ZERO,
            })
        };
        near.iter().filter_map(grip).collect()
    }

    /// What the bodies get in this step: what they are owed, and what has held the points of an implicit step.
    pub fn deal(&mut self, grips: &[Grip], rigid: &Rigid, seconds: f64) -> Vec<Push> {
        for grip in grips {
            let Some(near) = &mut self.near[grip.point] else {
                continue;
            };
            near.hold = grip.hold;
            if let Some(body) = rigid
                .get(near.touch.body)
                .filter(|_| near.touch.is_free && grip.hold != Hold::Clear)
            {
                self.owed
                    .entry(body.id)
                    .or_default()
                    .add(-grip.impulse, near.touch.position - body.center);
            }
        }
        let dealt = self
            .owed
            .drain(..)
            .filter_map(|(id, blow)| rigid.get(id).map(|it| (id, blow, it.velocity, it.spin)));
        self.dealt = dealt.collect();
        let push = |&(body, Blow { impulse, moment }, ..): &(BodyId, Blow, DVec3, DVec3)| Push {
            body,
            force: impulse / seconds,
            torque: moment / seconds,
            is_passive: false,
        };
        self.dealt.iter().map(push).collect()
    }

    /// Corrects a step from `old` to `new`. `lead` is the share of the step for which a change of velocity has acted.
    pub fn settle(
        &mut self,
        web: &MassSpringSystem,
        rigid: &Rigid,
        (old, new): (&State, &mut State),
        seconds: f64,
        lead: f64,
    ) {
        self.weigh_bodies(rigid);
        let is_first = self.near.is_empty();
        if is_first {
            let count = web.points.len();
            self.near = vec![None; count];
            self.passing = vec![Vec::new(); count];
            self.edges = longest_edges(web);
        }
        let margin = SWIFT * seconds + MAX_PADDING;
        let mut touches = Vec::new();
        let swift: Vec<BodyView> = rigid.all().filter(is_swift).collect();
        let were_swift =
            std::mem::replace(&mut self.swift, swift.iter().map(|body| body.id).collect());
        for (place, point) in web.points.iter().enumerate() {
            let Some(mask) = point.mask else { continue };
            let near = self.near[place];
            let bounces = is_particle(web, place);
            let from = old.positions[place];
            let mut mover = Mover {
                position: new.positions[place],
                velocity: new.velocities[place],
                mobility: point.mobility,
                radius: point.radius.max(if bounces { SKIN } else { CLOTH_SKIN }),
                edge: self.edges[place],
                mask,
                bounces,
                gained: new.velocities[place] - old.velocities[place],
                seconds,
                lead: lead * seconds,
            };
            let mut passing = std::mem::take(&mut self.passing[place]);
            let clear = near.map_or(0.0, |it| it.touch.distance);
            for body in &swift {
                let reach =
                    body.radius + body.velocity.length() * seconds + from.distance(mover.position);
                if from.distance(body.center) < reach
                    && passing.iter().all(|(id, _)| *id != body.id)
                {
                    passing.push((
                        body.id,
                        frame_before(body, seconds).inverse().transform_point3(from),
                    ));
                }
            }
            // Against a body that moves, the way starts where that has taken the old place.
            for &(id, within) in &passing {
                let carried = rigid
                    .get(id)
                    .map(|body| frame(&body).transform_point3(within));
                // One that has jumped, or whose slot another has taken, has swept nothing.
                let has_flown = (is_first || were_swift.contains(&id)) && self.swift.contains(&id);
                if let Some(carried) =
                    carried.filter(|carried| has_flown || carried.distance(from) <= 4.0 * margin)
                {
                    let clear = if self.swift.contains(&id) { 0.0 } else { clear };
                    self.sweep(&mut mover, (carried, clear), rigid, |body| body == id);
                }
            }
            let from = if is_first {
                clear_of_surfaces(from, mask, rigid)
            } else {
                from
            };
            self.sweep(&mut mover, (from, clear), rigid, |body| {
                passing.iter().all(|(id, _)| *id != body)
            });
            self.lift(&mut mover, rigid, margin, &mut touches);

            passing.clear();
            let moving = touches
                .iter()
                .map(|touch| rigid.body(touch.body))
                .filter(|body| body.is_awake);
            passing.extend(moving.map(|body| {
                (
                    body.id,
                    frame(&body).inverse().transform_point3(mover.position),
                )
            }));
            self.passing[place] = passing;
            let nearest = touches
                .iter()
                .min_by(|one, other| one.distance.total_cmp(&other.distance));
            self.near[place] = nearest.map(|&touch| Near {
                touch,
                gap: touch.distance - mover.radius,
                hold: near
                    .filter(|near| near.touch.body == touch.body)
                    .map_or(Hold::Clear, |near| near.hold),
            });
            new.positions[place] = mover.position;
            new.velocities[place] = mover.velocity;
        }
    }

    fn weigh_bodies(&mut self, rigid: &Rigid) {
        let weigh = |&(id, blow, velocity, spin): &(BodyId, Blow, DVec3, DVec3)| {
            let body = rigid.get(id)?;
            let if_free = blow.along(blow.effect(rigid, id));
            let found = blow.along((body.velocity - velocity, body.spin - spin));
            // It is trusted to stand firm only by degrees.
            Some((
                id,
                (found / if_free)
                    .min(1.0)
                    .max(self.yielding(id) / 2.0)
                    .max(1e-12),
            ))
        };
        self.yielding = self.dealt.iter().filter_map(weigh).collect();
    }

    /// Stops a point at the surfaces that it would pass through, and lets it slide along them. None is within `clear`.
    fn sweep(
        &mut self,
        mover: &mut Mover,
        (mut from, clear): (DVec3, f64),
        rigid: &Rigid,
        counts: impl Fn(BodyId) -> bool,
    ) {
        if from.distance(mover.position) < clear {
            return;
        }
        for _ in 0..ROUNDS {
            let hit = rigid.cast(from, mover.position, mover.mask, &counts);
            let Some(touch) = hit.filter(|touch| touch.distance > 0.0) else {
                return;
            };
            self.meet(mover, &touch, rigid);
            from = touch.position + touch.normal * SKIN.min(touch.distance);
        }
        mover.position = from;
    }

    /// Puts a point back on the surfaces that it is too near to, and then gives all within a margin.
    fn lift(&mut self, mover: &mut Mover, rigid: &Rigid, margin: f64, touches: &mut Vec<Touch>) {
        for round in 0..=ROUNDS {
            touches.clear();
            rigid.touches(mover.position, mover.radius + margin, mover.mask, |touch| {
                touches.push(if mover.edge > 0.0 {
                    padded(touch, &rigid.body(touch.body), mover.edge)
                } else {
                    touch
                });
            });
            let depth = if round == 0 { 0.0 } else { 1e-7 };
            if round == ROUNDS
                || touches
                    .iter()
                    .all(|touch| touch.distance >= mover.radius - depth)
            {
                break;
            }
            // What cannot give way has the last word.
            touches.sort_by_key(|touch| (!touch.is_free, touch.body.index()));
            for touch in touches.iter() {
                self.meet(mover, touch, rigid);
            }
        }
    }

    fn meet(&mut self, mover: &mut Mover, touch: &Touch, rigid: &Rigid) {
        let Touch {
            normal, position, ..
        } = *touch;
        let depth = mover.radius - normal.dot(mover.position - position);
        if depth <= 0.0 {
            return;
        }
        let body = touch.is_free.then(|| rigid.body(touch.body));
        let yielding = self.yielding(touch.body);
        let mut relative = mover.velocity - touch.velocity;
        if let Some((body, blow)) = body.as_ref().zip(self.owed.get(&touch.body)) {
            let (velocity, spin) = blow.effect(rigid, body.id);
            relative -= (velocity + spin.cross(position - body.center)) * yielding;
        }
        let approach = -relative.dot(normal);
        let slip = relative.reject_from_normalized(normal);
        let (height, leaving) = mover.rebound(touch, depth, approach);
        mover.position += normal * (depth + height);
        if approach <= 0.0 {
            return;
        }
        let giving = |way: DVec3| {
            body.as_ref()
                .map_or(0.0, |body| mobility(rigid, body, position, way))
        };
        let pressure = (approach + leaving) / (mover.mobility + yielding * giving(normal));
        let way = slip.normalize_or_zero();
        // A body that stands firm may still slide, and one lighter than the point would then be flung.
        let sideways = giving(way) * yielding.max((giving(way) / mover.mobility).min(1.0));
        let to_stick = slip.length() / (mover.mobility + sideways);
        let rub = if to_stick <= touch.static_friction * pressure {
            to_stick
        } else {
            touch.friction * pressure
        };
        let impulse = normal * pressure - way * rub.min(to_stick);
        mover.velocity += impulse * mover.mobility;
        mover.position -= way * (rub.min(to_stick) * mover.mobility * mover.lead);
        if let Some(body) = body {
            self.owed
                .entry(body.id)
                .or_default()
                .add(-impulse, position - body.center);
        }
    }
}

/// A point that starts right on a thin wall is on neither side of it, so it is put on top.
fn clear_of_surfaces(point: DVec3, mask: Mask, rigid: &Rigid) -> DVec3 {
    let mut clear = point;
    rigid.touches(point, 1e-9, mask, |touch| {
        clear = point + touch.normal * SKIN
    });
    clear
}

fn longest_edges(web: &MassSpringSystem) -> Vec<f64> {
    let mut edges = vec![0.0; web.points.len()];
    for spring in web
        .springs
        .iter()
        .filter(|spring| matches!(web.parts[spring.owner.index()], Some(Part::Cloth(_))))
    {
        for &point in spring.points.iter() {
            edges[point] = spring.rest.max(edges[point]);
        }
    }
    edges
}

/// Further out by as much as the body bulges under a face with such an edge.
fn padded(touch: Touch, body: &BodyView, edge: f64) -> Touch {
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
    Touch {
        position: touch.position + touch.normal * padding,
        distance: touch.distance - padding,
        ..touch
    }
}

fn is_particle(web: &MassSpringSystem, point: usize) -> bool {
    matches!(
        web.points[point]
            .owner
            .and_then(|owner| web.parts[owner.index()]),
        Some(Part::Particle(_))
    )
}
