//! What formulas do at each step: they drive bodies, conveyors and motors, and release bodies.

use diorama_base::diagnostic::Diagnostic;
use diorama_geometry::Pose;
use diorama_ir::{Changes, Time, Value};
use glam::{DQuat, DVec3};

use super::{Controller, Driven};
use crate::motion::Scope;
use crate::rigid::body::BodyStatus;
use crate::rigid::joint::rotation_vector;
use crate::rigid::{BodyId, RigidWorld};

/// What the formulas ask of the bodies in one step.
pub struct RigidStep {
    /// The end of the step.
    pub(in crate::rigid) now: Time,
    /// The seconds of the step.
    pub(in crate::rigid) dt: f64,
    /// The pose of each driven body at the end of the step.
    poses: Vec<Pose>,
    /// The surface velocity of each conveyor.
    conveyors: Vec<DVec3>,
    /// The speed of each motor.
    motors: Vec<f64>,
    /// When one of the formulas may next give something new.
    next_change: Time,
}

impl RigidStep {
    /// Notes when a formula may next change. `next_jump` counts for one that changes only in jumps.
    fn expect(&mut self, changes: Changes, next_jump: Time) {
        let next_change = match changes {
            Changes::Never => Time::NEVER,
            Changes::AtStrokes => next_jump,
            Changes::Always => self.now,
        };
        self.next_change = self.next_change.min(next_change);
    }

    /// Evaluates the formula of a conveyor or a motor.
    fn read<T>(
        &mut self,
        controller: &Controller<T>,
        time: Time,
        scope: &mut Scope,
    ) -> Result<Value, Box<Diagnostic>> {
        let value = scope.eval(
            &controller.control.formula,
            time,
            None,
            &mut controller.stream.clone(),
        )?;
        if controller.control.changes != Changes::Never {
            let next_jump = scope.next_change().min(scope.place(time)?);
            self.expect(controller.control.changes, next_jump);
        }
        Ok(value)
    }
}

impl RigidWorld<'_> {
    /// Whether an event of the flow may change one of the formulas. Then each event calls for
    /// [`RigidWorld::recheck_formulas`].
    pub fn reads_flow(&self) -> bool {
        self.declared.reads_flow
    }

    /// Has the formulas evaluated again, in the step at `now` or the one after.
    pub fn recheck_formulas(&mut self, now: Time) {
        self.declared.next_change = Some(self.declared.next_change().min(now));
    }

    /// The first half of a step: evaluates the formulas, if a step is due.
    pub fn plan(
        &self,
        now: Time,
        is_last: bool,
        scope: &mut Scope,
    ) -> Result<Option<RigidStep>, Box<Diagnostic>> {
        let is_due = now >= self.next_step() || (is_last && self.is_awake);
        if now <= self.now || (self.is_awake && !is_due) {
            return Ok(None);
        }
        let longest = Time::from_seconds(1.0 / self.model.run.step_rate()) + Time::TICK;
        let length = (now - self.now).min(longest);
        let mut step = RigidStep {
            now,
            dt: length.seconds(),
            poses: Vec::new(),
            conveyors: Vec::new(),
            motors: Vec::new(),
            next_change: Time::NEVER,
        };
        if !self.declared.driven.is_empty() {
            let next_change = scope.place(now)?;
            let placed = scope.placed(now)?;
            for driven in &self.declared.driven {
                step.poses.push(placed[driven.thing.index()].world.pose());
                step.expect(driven.changes, next_change);
                step.next_change = step.next_change.min(driven.release);
            }
        }
        // In the middle of the step, a speed is its mean over the step.
        let middle = now - Time(length.0 / 2);
        for controller in &self.declared.conveyors {
            let velocity = step.read(controller, middle, scope)?.point();
            step.conveyors.push(velocity.unwrap_or_default());
        }
        for controller in &self.declared.motors {
            let speed = step.read(controller, middle, scope)?.number();
            step.motors.push(speed.unwrap_or_default());
        }
        Ok(Some(step))
    }

    /// Sets the driven bodies, the conveyors and the motors as the formulas ask, and wakes what
    /// that affects.
    pub(in crate::rigid) fn apply_controls(&mut self, step: RigidStep) {
        self.declared.next_change = Some(step.next_change);
        for (index, pose) in step.poses.iter().enumerate() {
            self.steer(index, pose, step.dt);
        }
        for (index, velocity) in step.conveyors.into_iter().enumerate() {
            let id = self.declared.conveyors[index].target;
            let Some(body) = self.bodies.get_mut(id) else {
                continue;
            };
            if std::mem::replace(&mut body.surface_velocity, velocity) != velocity {
                self.note_change(id);
            }
        }
        for (index, speed) in step.motors.into_iter().enumerate() {
            let joint = &mut self.joints[self.declared.motors[index].target];
            if joint.motor.replace(speed) != Some(speed) {
                self.wake_ends(self.declared.motors[index].target);
            }
        }
    }

    /// Gives a driven body the velocity and the spin that bring it to a pose in this step.
    fn steer(&mut self, index: usize, pose: &Pose, dt: f64) {
        let driven = &mut self.declared.driven[index];
        let id = driven.id;
        let body = &mut self.bodies[id];
        let was_still = body.state.is_still();
        driven.earlier =
            (self.now.seconds() > 1.5 * dt).then_some([body.state.velocity, body.state.spin]);
        driven.goal = (pose.at + pose.turn * body.geometry.solid.center, pose.turn);
        body.state.velocity = (driven.goal.0 - body.state.center) / dt;
        body.state.spin = turn_between(body.state.turn, pose.turn) / dt;
        if !(was_still && body.state.is_still()) {
            self.update_bounds(id);
            self.wake_neighbours(id);
        }
    }

    /// Tells the heaps where the driven bodies go in this step.
    pub(in crate::rigid) fn steer_in_heaps(&mut self) {
        let Some(heaps) = &mut self.heaps else { return };
        for driven in &self.declared.driven {
            let body = &self.bodies[driven.id];
            if !body.state.is_still() {
                heaps.steer(body, driven.goal);
            }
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
        if has_moved {
            for joint in &mut self.joints {
                joint.follow_driven(&self.bodies);
            }
        }
        has_moved
    }

    /// Frees the driven bodies whose `release` is nearer to now than to the next step.
    pub(in crate::rigid) fn release(&mut self, dt: f64) {
        let due = self.now + Time::from_seconds(dt / 2.0);
        let released: Vec<_> = self
            .declared
            .driven
            .extract_if(.., |driven| driven.release < due)
            .collect();
        for Driven { id, earlier, .. } in released {
            let last = [self.bodies[id].state.velocity, self.bodies[id].state.spin];
            // That is the mean over the last step. On a smooth path it is half a step old, so
            // extrapolate.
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

    /// Makes a driven body free, with a velocity and a spin.
    pub(super) fn free(&mut self, id: BodyId, [velocity, spin]: [DVec3; 2]) {
        let body = &mut self.bodies[id];
        body.status = BodyStatus::Asleep;
        body.state.velocity = velocity;
        body.state.spin = spin;
        if let Some(heaps) = &mut self.heaps {
            heaps.remove(id);
        }
        self.update_bounds(id);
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
