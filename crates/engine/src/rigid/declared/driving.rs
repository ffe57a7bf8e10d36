//! What formulas do at each step: they drive bodies, conveyors and motors, and release bodies.

use diorama_base::diagnostic::Diagnostic;
use diorama_geometry::Pose;
use diorama_ir::{Changes, Time, Value};
use glam::{DQuat, DVec3};

use super::{Dial, Driven};
use crate::motion::Scope;
use crate::rigid::body::Status;
use crate::rigid::joint::rotation_vector;
use crate::rigid::{BodyId, Rigid};

/// What the formulas ask for in a step.
pub struct Orders {
    pub(in crate::rigid) now: Time,
    /// The seconds of the step.
    pub(in crate::rigid) span: f64,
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

    fn read<T>(
        &mut self,
        dial: &Dial<T>,
        time: Time,
        scope: &mut Scope,
    ) -> Result<Value, Box<Diagnostic>> {
        let value = scope.eval(&dial.control.formula, time, None, &mut dial.stream.clone())?;
        if dial.control.changes != Changes::Never {
            self.expect(
                dial.control.changes,
                scope.next_change().min(scope.place(time)?),
            );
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
    pub fn orders(
        &self,
        now: Time,
        is_last: bool,
        scope: &mut Scope,
    ) -> Result<Option<Orders>, Box<Diagnostic>> {
        let is_due = now >= self.next_step() || (is_last && self.is_awake);
        if now <= self.now || (self.is_awake && !is_due) {
            return Ok(None);
        }
        let longest = Time::from_seconds(1.0 / self.model.run.step_rate()) + Time::TICK;
        let span = (now - self.now).min(longest);
        let (poses, conveyors, motors) = Default::default();
        let mut orders = Orders {
            now,
            span: span.seconds(),
            poses,
            conveyors,
            motors,
            next_change: Time::NEVER,
        };
        if !self.declared.driven.is_empty() {
            let next_change = scope.place(now)?;
            let placed = scope.placed(now)?;
            for driven in &self.declared.driven {
                orders.poses.push(placed[driven.thing.index()].world.pose());
                orders.expect(driven.changes, next_change);
                orders.next_change = orders.next_change.min(driven.release);
            }
        }
        // In the middle of the step, a speed is its mean over the step.
        let middle = now - Time(span.0 / 2);
        for dial in &self.declared.conveyors {
            let velocity = orders
                .read(dial, middle, scope)?
                .point()
                .unwrap_or_default();
            orders.conveyors.push(velocity);
        }
        for dial in &self.declared.motors {
            let speed = orders
                .read(dial, middle, scope)?
                .number()
                .unwrap_or_default();
            orders.motors.push(speed);
        }
        Ok(Some(orders))
    }

    pub(in crate::rigid) fn obey(&mut self, orders: Orders) {
        self.declared.next_change = Some(orders.next_change);
        for (place, pose) in orders.poses.iter().enumerate() {
            self.steer(place, pose, orders.span);
        }
        for (place, velocity) in orders.conveyors.into_iter().enumerate() {
            let id = self.declared.conveyors[place].of;
            let Some(body) = self.bodies.get_mut(id) else {
                continue;
            };
            if std::mem::replace(&mut body.surface_velocity, velocity) != velocity {
                self.note_change(id);
            }
        }
        for (place, speed) in orders.motors.into_iter().enumerate() {
            let link = &mut self.links[self.declared.motors[place].of];
            if link.motor.replace(speed) != Some(speed) {
                self.wake_ends(self.declared.motors[place].of);
            }
        }
    }

    /// Gives a driven body the velocity and the spin that bring it to a pose in this step.
    fn steer(&mut self, place: usize, pose: &Pose, span: f64) {
        let driven = &mut self.declared.driven[place];
        let id = driven.id;
        let body = &mut self.bodies[id];
        let was_still = body.state.is_still();
        driven.earlier =
            (self.now.seconds() > 1.5 * span).then_some([body.state.velocity, body.state.spin]);
        driven.goal = (pose.at + pose.turn * body.form.solid.center, pose.turn);
        body.state.velocity = (driven.goal.0 - body.state.center) / span;
        body.state.spin = turn_between(body.state.turn, pose.turn) / span;
        if !(was_still && body.state.is_still()) {
            self.renew_bounds(id);
            self.wake_neighbours(id);
        }
    }

    /// Tells the heaps where the driven bodies go in this step.
    pub(in crate::rigid) fn steer_in_heaps(&mut self) {
        let Some(heaps) = &mut self.heaps else { return };
        for driven in self
            .declared
            .driven
            .iter()
            .filter(|driven| !self.bodies[driven.id].state.is_still())
        {
            heaps.steer(&self.bodies[driven.id], driven.goal);
        }
    }

    /// Puts the driven bodies where the step has brought them, and says whether any has moved.
    pub(in crate::rigid) fn finish_driving(&mut self) -> bool {
        let mut has_moved = false;
        for driven in &self.declared.driven {
            let state = &mut self.bodies[driven.id].state;
            (state.center, state.turn) = driven.goal;
            has_moved |= !state.is_still();
        }
        // A joint with no free body is in no island.
        for link in self.links.iter_mut().filter(|_| has_moved) {
            link.follow_driven(&self.bodies);
        }
        has_moved
    }

    /// Frees the bodies whose time is nearer to now than to the next step.
    pub(in crate::rigid) fn release(&mut self, span: f64) {
        let due = self.now + Time::from_seconds(span / 2.0);
        let released: Vec<_> = self
            .declared
            .driven
            .extract_if(.., |driven| driven.release < due)
            .collect();
        for Driven { id, earlier, .. } in released {
            let last = [self.bodies[id].state.velocity, self.bodies[id].state.spin];
            // That is the mean over the last step, which on a smooth way is half a step old.
            let velocities = [0, 1].map(|part| {
                let change = earlier.map_or(DVec3::ZERO, |earlier| last[part] - earlier[part]);
                if change.length() < last[part].length() / 4.0 {
                    last[part] + change / 2.0
                } else {
                    last[part]
                }
            });
            self.free(id, velocities);
        }
    }

    pub(super) fn free(&mut self, id: BodyId, [velocity, spin]: [DVec3; 2]) {
        let body = &mut self.bodies[id];
        body.status = Status::Asleep;
        body.state.velocity = velocity;
        body.state.spin = spin;
        if let Some(heaps) = &mut self.heaps {
            heaps.remove(id);
        }
        self.renew_bounds(id);
        self.wake(id);
    }
}

/// The shortest turn from one attitude to another, as its axis times its angle.
fn turn_between(from: DQuat, to: DQuat) -> DVec3 {
    if from == to {
        DVec3::ZERO
    } else {
        rotation_vector(to * from.conjugate())
    }
}
