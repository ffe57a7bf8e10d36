//! Crowds, which move by steering behaviours in the manner of Reynolds' boids.
//!
//! Once a frame, all members are steered from the same old state to the next. Between frames they
//! move in straight lines.
//!
//! [`flock`] and the modules that it uses know no formulas. [`instance`] joins them to the formulas
//! of a model.

mod collider;
mod desire;
mod flock;
mod force;
mod grid;
mod inputs;
mod instance;
mod measures;
mod member;
mod rules;
mod steering;
mod traits;
mod weighted_desire;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::Env;
use diorama_geometry::Placement;
use diorama_ir::{Model, Reading, ThingId, Time, Value, VarId};
use foldhash::HashMap;
use indexmap::IndexMap;

pub use self::force::{SteeredPoint, SteeringForce};
use self::inputs::StepInputs;
pub use self::instance::{Appearance, Crowd};
use super::dynamics::Dynamics;
use super::motion::{Motion, Scope};

/// What the rules of crowds have assigned to `var`s, and the flow has yet to take over.
pub type Assigned = IndexMap<VarId, Value>;

/// All the crowds of one replication.
pub struct Crowds<'a> {
    model: &'a Model,
    pub all: Vec<Crowd<'a>>,
    /// For the thing of a crowd, its index in `all`. For that of a named member, the member's index
    /// too.
    things: HashMap<ThingId, (usize, Option<u32>)>,
    /// The end of the last step.
    now: Time,
    /// How many frames have been begun.
    frames: u64,
    pub assigned: Assigned,
}

/// How many threads the crowds of a model can keep busy.
pub fn max_threads(model: &Model) -> usize {
    model
        .scene
        .crowds
        .iter()
        .map(|crowd| (crowd.count as usize).div_ceil(grid::CHUNK))
        .max()
        .unwrap_or(1)
}

/// Starts the crowds in three stages, since the formulas of each may read what the one before has
/// set.
pub fn start<'a>(
    dynamics: &mut Dynamics<'a>,
    model: &'a Model,
    replication: u32,
    motion: &mut Motion<'a>,
    flow: &dyn Env,
) -> Result<(), Box<Diagnostic>> {
    dynamics.crowds = Crowds::new(model, replication, &mut Scope::new(motion, flow, dynamics))?;
    let Some(crowds) = &dynamics.crowds else {
        return Ok(());
    };
    let inputs = crowds.capture_initial(&mut Scope::new(motion, flow, dynamics))?;
    if let Some(crowds) = &mut dynamics.crowds {
        crowds.draw(&inputs)?;
    }
    let Some(crowds) = &dynamics.crowds else {
        return Ok(());
    };
    let inputs = crowds.capture(&mut Scope::new(motion, flow, dynamics))?;
    if let Some(crowds) = &mut dynamics.crowds {
        crowds.settle(inputs)?;
    }
    Ok(())
}

impl<'a> Crowds<'a> {
    /// The first stage of the start: puts the members at their points. Returns none if the model
    /// has no crowd.
    fn new(
        model: &'a Model,
        replication: u32,
        scope: &mut Scope,
    ) -> Result<Option<Crowds<'a>>, Box<Diagnostic>> {
        let mut all = Vec::new();
        let mut things = HashMap::default();
        for (number, crowd) in model.scene.crowds.iter().enumerate() {
            all.push(Crowd::new(model, crowd, replication, scope)?);
            things.insert(crowd.thing, (number, None));
            for &(thing, index) in &crowd.named {
                things.insert(thing, (number, Some(index)));
            }
        }
        let assigned = Assigned::default();
        Ok((!all.is_empty()).then_some(Crowds {
            model,
            all,
            things,
            now: Time::ZERO,
            frames: 0,
            assigned,
        }))
    }

    /// Captures what each crowd's first velocities and attributes read.
    fn capture_initial(&self, scope: &mut Scope) -> Result<Vec<StepInputs>, Box<Diagnostic>> {
        self.all
            .iter()
            .map(|crowd| crowd.capture_initial(scope))
            .collect()
    }

    /// The second stage of the start: gives the members their velocities and attributes.
    fn draw(&mut self, all_inputs: &[StepInputs]) -> Result<(), Box<Diagnostic>> {
        for (crowd, inputs) in self.all.iter_mut().zip(all_inputs) {
            crowd.draw(inputs)?;
        }
        Ok(())
    }

    /// The third stage of the start: puts the members on the ground, and out of obstacles.
    fn settle(&mut self, all_inputs: Vec<StepInputs>) -> Result<(), Box<Diagnostic>> {
        for (crowd, inputs) in self.all.iter_mut().zip(all_inputs) {
            crowd.settle(inputs)?;
        }
        Ok(())
    }

    pub fn next_step(&self) -> Time {
        self.model.run.step_after(self.now)
    }

    /// The time at which a frame starts. It falls on a step, to the tick.
    fn start_of_frame(&self, frame: u64) -> Time {
        let steps = frame as f64 * f64::from(self.model.run.substeps);
        Time::from_seconds(steps / self.model.run.step_rate())
    }

    /// Captures what each crowd reads at the start of the next frame.
    fn capture(&self, scope: &mut Scope) -> Result<Vec<StepInputs>, Box<Diagnostic>> {
        let now = self.start_of_frame(self.frames);
        self.all
            .iter()
            .map(|crowd| crowd.capture(scope, now))
            .collect()
    }

    /// The first half of a step to `now`: captures each crowd's inputs, if that step begins a
    /// frame.
    pub fn plan(
        &self,
        now: Time,
        scope: &mut Scope,
    ) -> Result<Option<Vec<StepInputs>>, Box<Diagnostic>> {
        if now <= self.start_of_frame(self.frames) {
            return Ok(None);
        }
        Ok(Some(self.capture(scope)?))
    }

    /// The second half of a step: steers the members if a frame begins, and moves them on to `now`.
    pub fn advance(
        &mut self,
        now: Time,
        is_last: bool,
        all_inputs: Option<Vec<StepInputs>>,
    ) -> Result<(), Box<Diagnostic>> {
        if let Some(all_inputs) = all_inputs {
            for (crowd, mut inputs) in self.all.iter_mut().zip(all_inputs) {
                // A crowd sees what the rules of those before it have assigned.
                for (&var, value) in &self.assigned {
                    inputs.vars.insert(var, value.clone());
                }
                crowd.step(inputs, self.frames, &mut self.assigned)?;
            }
            self.frames += 1;
        }
        self.now = now;
        let fraction = self.fraction_at(now);
        for crowd in &mut self.all {
            crowd.move_to(fraction, is_last);
        }
        Ok(())
    }

    /// How far a time is through the frame under way, from 0 to 1.
    pub fn fraction_at(&self, time: Time) -> f64 {
        let from = self.start_of_frame(self.frames.saturating_sub(1));
        let to = self.start_of_frame(self.frames);
        if time >= to {
            1.0
        } else {
            (time - from).seconds() / (to - from).seconds()
        }
    }

    pub fn placement(&self, thing: ThingId) -> Option<Placement> {
        let &(number, index) = self.things.get(&thing)?;
        Some(self.all[number].placement(index))
    }

    pub fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        let &(number, index) = self.things.get(&thing)?;
        self.all[number].read(index, reading)
    }
}
