//! What formulas do at each step: they drive bodies, conveyors and motors, and release bodies.

use glam::DVec3;
use rapier3d_f64::prelude::RigidBodyType;

use super::{Dial, Driven};
use crate::diagnostic::Diagnostic;
use crate::engine::motion::Scope;
use crate::engine::rigid::form::frame;
use crate::engine::rigid::{BodyId, Rigid};
use crate::geometry::Pose;
use crate::ir::{Changes, Time, Value};

/// What the formulas ask for in a step.
pub struct Orders {
    pub(in crate::engine::rigid) now: Time,
    /// The seconds of the step.
    pub(in crate::engine::rigid) span: f64,
    poses: Vec<Pose>,
    conveyors: Vec<DVec3>,
    motors: Vec<f64>,
    next_change: Time,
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

impl Rigid<'_> {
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
        let longest = Time::from_seconds(1.0 / self.model.run.step_rate()) + Time::TICK;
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

    pub(in crate::engine::rigid) fn obey(&mut self, orders: Orders) {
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
    pub(in crate::engine::rigid) fn release(&mut self, span: f64) {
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

    pub(super) fn free(&mut self, id: BodyId, [velocity, spin]: [DVec3; 2]) {
        let moved = &mut self.world.bodies[self.bodies[id].handle];
        moved.set_body_type(RigidBodyType::Dynamic, true);
        moved.set_linvel(velocity, true);
        moved.set_angvel(spin, true);
        self.is_awake = true;
    }
}
