//! The bodies and joints that a model declares: how they start, what drives them, and what formulas read of them.

use std::collections::HashMap;

use glam::DVec3;
use rapier3d_f64::prelude::{RigidBodyBuilder, RigidBodyHandle, RigidBodyType};

use super::Rigid;
use super::body::{BodyId, NewBody, Origin, check_free};
use super::form::frame;
use super::joint::{Drawn, Link, Spring};
use crate::diagnostic::Diagnostic;
use crate::engine::motion::Scope;
use crate::engine::random::Stream;
use crate::geometry::{Placement, Pose};
use crate::ir::{self, Allowed, Changes, Control, Formula, Mask, Model, Reading, Springing, ThingId, Time, Value};
use crate::units::Dimension;

#[derive(Default)]
pub struct Declared<'a> {
    /// By thing.
    parts: Vec<Part>,
    /// Those that an outlet has taken, as they were last.
    gone: HashMap<ThingId, (Placement, f64, DVec3)>,
    driven: Vec<Driven>,
    conveyors: Vec<Dial<'a, BodyId>>,
    /// Each with its place among the links.
    motors: Vec<Dial<'a, usize>>,
    /// When one of the formulas may next give something new.
    next_change: Option<Time>,
    /// Whether an event of the flow may make one of them give something new.
    heeds_flow: bool,
}

#[derive(Clone, Copy)]
enum Part {
    None,
    Body(BodyId),
    Link(usize),
}

struct Driven {
    id: BodyId,
    thing: ThingId,
    changes: Changes,
    release: Time,
    /// Its velocity and spin in the step before the last.
    earlier: Option<[DVec3; 2]>,
}

/// A formula that sets something at each step.
struct Dial<'a, T> {
    of: T,
    control: &'a Control,
    stream: Stream,
}

/// What the formulas ask for in a step.
pub struct Orders {
    pub(super) now: Time,
    /// The seconds of the step.
    pub(super) span: f64,
    poses: Vec<Pose>,
    conveyors: Vec<DVec3>,
    motors: Vec<f64>,
    next_change: Time,
}

impl Declared<'_> {
    pub fn next_change(&self) -> Time {
        self.next_change.unwrap_or(Time::NEVER)
    }

    pub fn leave(&mut self, thing: ThingId, placement: Placement, mass: f64, moments: DVec3) {
        if let Part::Body(id) = std::mem::replace(&mut self.parts[thing.index()], Part::None) {
            self.conveyors.retain(|conveyor| conveyor.of != id);
        }
        self.gone.insert(thing, (placement, mass, moments));
    }
}

/// Works out the fields of one body or joint at time 0.
struct Start<'s, 'v, 'a> {
    scope: &'s mut Scope<'v, 'a>,
    thing: &'a ir::Thing,
    seed: u64,
    replication: u32,
}

impl Start<'_, '_, '_> {
    fn stream(&self, field: &str) -> Stream {
        Stream::new(self.seed, self.replication, &[&self.thing.name, field])
    }

    fn value(&mut self, field: &str, formula: &Formula) -> Result<Value, Box<Diagnostic>> {
        match formula.constant() {
            Some(value) => Ok(value.clone()),
            None => self.scope.work_out(formula, Time::ZERO, None, &mut self.stream(field)),
        }
    }

    fn vector(&mut self, field: &str, formula: &Option<Formula>) -> Result<Option<DVec3>, Box<Diagnostic>> {
        Ok(formula.as_ref().map(|formula| self.value(field, formula)).transpose()?.and_then(|value| value.point()))
    }

    fn number(
        &mut self,
        field: &str,
        formula: &Option<Formula>,
        allowed: Allowed,
    ) -> Result<Option<f64>, Box<Diagnostic>> {
        let checked = |formula| allowed.check(field, formula, &self.value(field, formula)?, Dimension::NONE);
        formula.as_ref().map(checked).transpose()
    }

    fn spring(&mut self, fields: &Springing) -> Result<Spring, Box<Diagnostic>> {
        Ok(Spring {
            stiffness: self.number("stiffness", &fields.stiffness, Allowed::Positive)?.filter(|k| k.is_finite()),
            damping: self.number("damping", &fields.damping, Allowed::NotNegative)?,
        })
    }

    fn refuse(&self, what: impl std::fmt::Display, help: &str) -> Box<Diagnostic> {
        Diagnostic::error("value", format!("`{}` {what}", self.thing.name)).label(self.thing.span, "").help(help).into()
    }
}

impl<'a> Rigid<'a> {
    /// The world at time 0. A step of many bodies is spread over `threads`.
    pub fn new(
        model: &'a Model,
        replication: u32,
        threads: usize,
        scope: &mut Scope<'_, 'a>,
    ) -> Result<Rigid<'a>, Box<Diagnostic>> {
        let (mut rigid, things, seed) = (Rigid::empty(model, threads), &model.scene.things, model.run.seed);
        rigid.declared.parts = vec![Part::None; things.len()];
        let placed = scope.placed(Time::ZERO)?;
        let starts: Vec<_> = model.physics.bodies.iter().map(|body| placed[body.thing.index()].world).collect();
        for (body, placement) in model.physics.bodies.iter().zip(starts) {
            rigid.declare_body(
                body,
                placement,
                &mut Start { scope, thing: &things[body.thing.index()], seed, replication },
            )?;
        }
        let mut ground = None;
        for joint in &model.physics.joints {
            let ground = *ground.get_or_insert_with(|| rigid.world.insert_body(RigidBodyBuilder::fixed()));
            let start = &mut Start { scope, thing: &things[joint.thing.index()], seed, replication };
            rigid.declare_joint(joint, ground, start)?;
        }
        rigid.throw(scope)?;
        let Declared { driven, conveyors, motors, .. } = &rigid.declared;
        let controls = conveyors.iter().map(|dial| dial.control).chain(motors.iter().map(|dial| dial.control));
        let changes: Vec<_> =
            controls.map(|control| control.changes).chain(driven.iter().map(|body| body.changes)).collect();
        rigid.declared.next_change = (!changes.is_empty()).then_some(Time::ZERO);
        rigid.declared.heeds_flow = changes.contains(&Changes::AtStrokes);
        // A step of no time finds the contacts, and lets queries see the bodies.
        let step = std::mem::replace(&mut rigid.world.integration_parameters.dt, 0.0);
        let surfaces = super::Surfaces { bodies: &rigid.bodies, lone_mask: rigid.laws.lone_mask, span: 0.0, near: 0.0 };
        rigid.world.step_with_events(&surfaces, &());
        rigid.world.integration_parameters.dt = step;
        rigid.survey();
        Ok(rigid)
    }

    fn declare_body(
        &mut self,
        body: &'a ir::Body,
        placement: Placement,
        start: &mut Start<'_, '_, 'a>,
    ) -> Result<(), Box<Diagnostic>> {
        let Some(shape) = start.thing.role.shape() else { return Ok(()) };
        if placement.shears() || placement.inverse().is_none() {
            let what = if placement.shears() { "is sheared by the `scale` of its parent" } else { "has no size" };
            return Err(start.refuse(what, "scale the body itself, by numbers other than 0"));
        }
        let mut matter = body.matter.draw(|field, formula| start.value(field, formula))?;
        (matter.velocity, matter.spin) = (body.base * matter.velocity, body.base * matter.spin);
        let new = NewBody { shape: shape.clone(), pose: evened(placement.pose()), matter, tag: 0 };
        let release = start.number("release", &body.release, Allowed::NotNegative)?.map(Time::from_seconds);
        let kind = match body.drive {
            Changes::Never if body.is_fixed => RigidBodyType::Fixed,
            Changes::Never if release.is_none_or(|release| release == Time::ZERO) => RigidBodyType::Dynamic,
            _ => RigidBodyType::KinematicPositionBased,
        };
        if body.is_ever_free() {
            check_free(&new).map_err(|unfit| start.refuse(unfit, "check the units of its shape and its mass"))?;
        }
        let mask = if body.is_fixed { Mask::FIXED } else { Mask::MOVING };
        let id = self.insert(&new, Origin::Declared(body.thing), kind, body.is_ever_free(), mask);
        self.declared.parts[body.thing.index()] = Part::Body(id);
        if body.is_ever_free() {
            self.admit(id);
        }
        if kind == RigidBodyType::KinematicPositionBased {
            let release = release.unwrap_or(Time::NEVER);
            self.declared.driven.push(Driven { id, thing: body.thing, changes: body.drive, release, earlier: None });
        }
        if let Some(control) = &body.surface_velocity {
            self.declared.conveyors.push(Dial { of: id, control, stream: start.stream("surface_velocity") });
        }
        Ok(())
    }

    /// Frees the driven bodies that are released at time 0, with the velocity that they would have set off at.
    fn throw(&mut self, scope: &mut Scope) -> Result<(), Box<Diagnostic>> {
        const MOMENT: Time = Time(1000);
        let thrown: Vec<_> = self.declared.driven.extract_if(.., |driven| driven.release == Time::ZERO).collect();
        if thrown.is_empty() {
            return Ok(());
        }
        let placed = scope.placed(MOMENT)?;
        for Driven { id, thing, .. } in thrown {
            let (from, to) = (self.body(id), placed[thing.index()].world.pose());
            let way = frame(&to).transform_point(self.bodies[id].solid.center) - from.center;
            let turn = to.turn * from.pose.turn.inverse();
            self.free(id, [way, 2.0 * turn.xyz() * turn.w.signum()].map(|change| change / MOMENT.seconds()));
        }
        Ok(())
    }

    fn free(&mut self, id: BodyId, [velocity, spin]: [DVec3; 2]) {
        let moved = &mut self.world.bodies[self.bodies[id].handle];
        moved.set_body_type(RigidBodyType::Dynamic, true);
        moved.set_linvel(velocity, true);
        moved.set_angvel(spin, true);
        self.is_awake = true;
    }

    fn declare_joint(
        &mut self,
        joint: &'a ir::Joint,
        ground: RigidBodyHandle,
        start: &mut Start<'_, '_, 'a>,
    ) -> Result<(), Box<Diagnostic>> {
        let axis = start.vector("axis", &joint.axis)?.unwrap_or(DVec3::Z);
        let axis = joint.base.0.transform_vector3(axis).try_normalize();
        let drawn = Drawn {
            at: start.vector("at", &joint.at)?.map(|at| joint.base.point(at)),
            axis: axis
                .ok_or_else(|| start.refuse("has an `axis` with no direction", "give one such as `(0, 1, 0)`"))?,
            strength: start.number("strength", &joint.strength, Allowed::NotNegative)?,
            linear: start.spring(&joint.linear)?,
            angular: start.spring(&joint.angular)?,
            length: start.number("length", &joint.length, Allowed::Positive)?,
        };
        let handle = |thing: Option<ThingId>| Some(self.bodies[self.of_thing(thing?)?].handle);
        let ends = [joint.first, Some(joint.second)].map(|end| handle(end).unwrap_or(ground));
        for end in ends {
            self.bodies.get_mut(end.into()).into_iter().for_each(|body| body.is_joined = true);
        }
        let place = self.links.len();
        self.links.push(Link::new(joint, &drawn, ends, self.tuning.joints, &mut self.world));
        self.declared.parts[joint.thing.index()] = Part::Link(place);
        if let Some(control) = &joint.motor {
            self.declared.motors.push(Dial { of: place, control, stream: start.stream("motor") });
        }
        Ok(())
    }

    /// Whether it must be told of the events of the flow.
    pub fn heeds_flow(&self) -> bool {
        self.declared.heeds_flow
    }

    /// Has the formulas looked at again, in the step at `now` or the one after.
    pub fn stir(&mut self, now: Time) {
        self.declared.next_change = Some(self.declared.next_change().min(now));
    }

    /// The first half of a step. There are no orders if none is due.
    pub fn orders(&self, now: Time, is_last: bool, scope: &mut Scope) -> Result<Option<Orders>, Box<Diagnostic>> {
        let is_due = now >= self.next_step() || (is_last && self.is_awake);
        if now <= self.now || (self.is_awake && !is_due) {
            return Ok(None);
        }
        let run = &self.model.run;
        let longest = Time::from_seconds(1.0 / run.fps / f64::from(run.substeps)) + Time::TICK;
        let span = (now - self.now).min(longest);
        let (poses, conveyors, motors) = Default::default();
        let mut orders = Orders { now, span: span.seconds(), poses, conveyors, motors, next_change: Time::NEVER };
        if !self.declared.driven.is_empty() {
            let (next_change, placed) = (scope.place(now)?, scope.placed(now)?);
            for driven in &self.declared.driven {
                orders.poses.push(placed[driven.thing.index()].world.pose());
                orders.expect(driven.changes, next_change);
                orders.next_change = orders.next_change.min(driven.release);
            }
        }
        // In the middle of the step, a speed is its mean over the step.
        let middle = now - Time(span.0 / 2);
        for dial in &self.declared.conveyors {
            let velocity = orders.read(dial, middle, scope)?.point().unwrap_or_default();
            orders.conveyors.push(velocity);
        }
        for dial in &self.declared.motors {
            let speed = orders.read(dial, middle, scope)?.number().unwrap_or_default();
            orders.motors.push(speed);
        }
        Ok(Some(orders))
    }

    pub(super) fn obey(&mut self, orders: Orders) {
        self.declared.next_change = Some(orders.next_change);
        for (driven, pose) in self.declared.driven.iter_mut().zip(&orders.poses) {
            let handle = self.bodies[driven.id].handle;
            let (moved, mut goal) = (&self.world.bodies[handle], frame(pose));
            driven.earlier = (self.now > Time::ZERO).then(|| [moved.linvel(), moved.angvel()]);
            if goal.rotation.dot(*moved.rotation()) < 0.0 {
                goal.rotation = -goal.rotation;
            }
            if goal != *moved.position() {
                self.world.bodies[handle].set_next_kinematic_position(goal);
                self.is_awake = true;
            }
        }
        let speeds = orders.conveyors.iter().map(|velocity| velocity.length());
        self.heed_conveyor(speeds.filter(|&speed| speed > 0.0).fold(f64::INFINITY, f64::min));
        for (place, velocity) in orders.conveyors.into_iter().enumerate() {
            let id = self.declared.conveyors[place].of;
            let Some(body) = self.bodies.get_mut(id) else { continue };
            if std::mem::replace(&mut body.surface_velocity, velocity) != velocity {
                self.equip(id);
                self.wake_with_neighbours(id);
            }
        }
        for (dial, speed) in self.declared.motors.iter().zip(orders.motors) {
            self.is_awake |= self.links[dial.of].drive(speed, &mut self.world);
        }
    }

    /// Frees the bodies whose time is nearer to now than to the next step.
    pub(super) fn release(&mut self, span: f64) {
        let due = self.now + Time::from_seconds(span / 2.0);
        let released: Vec<_> = self.declared.driven.extract_if(.., |driven| driven.release < due).collect();
        for Driven { id, earlier, .. } in released {
            let moved = &self.world.bodies[self.bodies[id].handle];
            let last = [moved.linvel(), moved.angvel()];
            // That is the mean over the last step, which on a smooth way is half a step old.
            let velocities = [0, 1].map(|part| {
                let change = earlier.map_or(DVec3::ZERO, |earlier| last[part] - earlier[part]);
                if change.length() < last[part].length() / 4.0 { last[part] + change / 2.0 } else { last[part] }
            });
            self.free(id, velocities);
        }
    }

    pub fn of_thing(&self, thing: ThingId) -> Option<BodyId> {
        if let Part::Body(id) = self.declared.parts.get(thing.index())? { Some(*id) } else { None }
    }

    /// Whether it is a body that has been removed.
    pub fn is_gone(&self, thing: ThingId) -> bool {
        self.declared.gone.contains_key(&thing)
    }

    /// There is none for a body that its own fields still place.
    pub fn placement(&self, thing: ThingId) -> Option<Placement> {
        match *self.declared.parts.get(thing.index())? {
            Part::Body(id) => Some(self.body(id)).filter(|body| body.is_free).map(|body| body.pose.placement()),
            Part::Link(place) => Some(self.links[place].placement),
            Part::None => self.declared.gone.get(&thing).map(|gone| gone.0),
        }
    }

    pub fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        let (mass, moments, velocity, spin, energy) = match *self.declared.parts.get(thing.index())? {
            Part::Link(place) if reading == Reading::Turned => return Some(Value::Number(self.links[place].angle)),
            Part::Link(place) if reading == Reading::Offset => return Some(Value::Number(self.links[place].offset)),
            Part::Link(_) => return None,
            Part::Body(id) => {
                let body = self.body(id);
                let own = body.pose.turn.inverse() * body.spin;
                let turning = own.dot(self.bodies[id].solid.inertia(body.mass) * own);
                let energy = (body.mass * body.velocity.length_squared() + turning) / 2.0;
                (body.mass, self.moments(id), body.velocity, body.spin, energy)
            }
            Part::None => {
                let &(_, mass, moments) = self.declared.gone.get(&thing)?;
                (mass, moments, DVec3::ZERO, DVec3::ZERO, 0.0)
            }
        };
        match reading {
            Reading::Velocity => Some(velocity.into()),
            Reading::Spin => Some(spin.into()),
            Reading::Mass => Some(Value::Number(mass)),
            Reading::Inertia => Some(moments.into()),
            Reading::Energy => Some(Value::Number(energy)),
            _ => None,
        }
    }
}

impl Orders {
    fn expect(&mut self, changes: Changes, next_stroke: Time) {
        self.next_change = self.next_change.min(match changes {
            Changes::Never => Time::NEVER,
            Changes::AtStrokes => next_stroke,
            Changes::Always => self.now,
        });
    }

    fn read<T>(&mut self, dial: &Dial<T>, time: Time, scope: &mut Scope) -> Result<Value, Box<Diagnostic>> {
        let value = scope.work_out(&dial.control.formula, time, None, &mut dial.stream.clone())?;
        if dial.control.changes != Changes::Never {
            self.expect(dial.control.changes, scope.next_change().min(scope.place(time)?));
        }
        Ok(value)
    }
}

/// Rounding in a turned placement leaves the parts of an even scale a little apart, and a ball would be an ellipsoid.
fn evened(pose: Pose) -> Pose {
    Pose { scale: pose.scale.map(|part| f64::from_bits((part.to_bits() + 0x200) & !0x3ff)), ..pose }
}
