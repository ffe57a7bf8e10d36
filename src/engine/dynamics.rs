//! The engines that go step by step, and the order in which they do.
//!
//! A step has two halves. First each engine that is due works out its formulas on the old state of all, and then each
//! moves on.

use super::formula::Facts;
use super::motion::{Motion, Scope};
use crate::diagnostic::Diagnostic;
use crate::geometry::Placement;
use crate::ir::{Model, Reading, ThingId, Time, Value};

/// Each engine is there only if the model needs it.
pub struct Dynamics<'a> {
    model: &'a Model,
    // Bodies and joints.

    // Springs and cloth.

    // Rigs and walkers.

    // Crowds.
}

impl<'a> Dynamics<'a> {
    /// Takes up the model as it is at time 0.
    pub fn start(
        &mut self,
        replication: u32,
        motion: &mut Motion<'a>,
        flow: &dyn Facts,
    ) -> Result<(), Box<Diagnostic>> {
        // An engine is made with `&mut Scope::new(motion, flow, self)`, and so sees those that were made before it.
        let _ = (replication, Scope::new(motion, flow, self), self.model);
        // Crowds.

        // Rigs and walkers.

        // Bodies and joints.

        // Springs and cloth.

        Ok(())
    }

    pub fn new(model: &'a Model) -> Dynamics<'a> {
        Dynamics {
            model,
            // Bodies and joints.

            // Springs and cloth.

            // Rigs and walkers.

            // Crowds.
        }
    }

    /// When some engine next wants a step. Never, while all is at rest.
    pub fn next_step(&self) -> Time {
        let wishes: &[Option<Time>] = &[
            // Bodies and joints.

            // Springs and cloth.

            // Rigs and walkers.

            // Crowds.
        ];
        wishes.iter().flatten().copied().min().unwrap_or(Time::NEVER)
    }

    /// Brings the engines that are due up to `now`. At the end of a run all that move are due, for a shorter step.
    pub fn step(
        &mut self,
        now: Time,
        is_last: bool,
        motion: &mut Motion<'a>,
        flow: &dyn Facts,
    ) -> Result<(), Box<Diagnostic>> {
        let scope = &mut Scope::new(motion, flow, self);
        let _ = (now, is_last, scope);
        // First half: bodies and joints.

        // First half: springs and cloth.

        // First half: rigs and walkers.

        // First half: crowds.

        // Second half: springs and cloth.

        // Second half: bodies and joints.

        // Second half: rigs and walkers.

        // Second half: crowds.

        Ok(())
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        let found: &[Option<&[Diagnostic]>] = &[
            // Bodies and joints.

            // Springs and cloth.

            // Rigs and walkers.

            // Crowds.
        ];
        found.iter().flatten().copied().flatten().cloned().collect()
    }

    /// Where an engine has put a thing, in the world.
    pub fn placement(&self, thing: ThingId) -> Option<Placement> {
        let _ = thing;
        // Bodies and joints.

        // Springs and cloth.

        // Rigs and walkers.

        // Crowds.

        None
    }

    pub fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        let _ = (thing, reading);
        // Bodies and joints.

        // Springs and cloth.

        // Rigs and walkers.

        // Crowds.

        None
    }
}
