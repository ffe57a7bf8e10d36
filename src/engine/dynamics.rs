//! The engines that go step by step, and the order in which they do.
//!
//! A step has two halves. First each engine that is due works out its formulas on the old state of all, and then each
//! moves on.

use std::sync::Arc;

use super::crowd::Crowds;
use super::formula::Facts;
use super::motion::{Motion, Scope};
use super::particles::Particles;
use super::rigid::Rigid;
use crate::diagnostic::Diagnostic;
use crate::geometry::{Placement, Shape};
use crate::ir::{Model, Reading, ThingId, Time, Value};

/// Each engine is there only if the model needs it.
pub struct Dynamics<'a> {
    model: &'a Model,
    // Bodies and joints.
    pub rigid: Option<Rigid<'a>>,
    /// How many threads a step of many bodies may use.
    threads: usize,
    // Springs and cloth.
    particles: Option<Particles<'a>>,
    // Rigs and walkers.
    /// When rigs and walkers next keep their poses.
    next_frame: Option<Time>,
    // Crowds.
    pub crowds: Option<Crowds<'a>>,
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
        super::crowd::start(self, self.model, replication, motion, flow)?;

        // Rigs and walkers.
        self.next_frame = Scope::new(motion, flow, self).remember(Time::ZERO)?;

        // Bodies and joints.
        if self.model.physics.is_needed {
            self.rigid = Some(Rigid::new(self.model, replication, self.threads, &mut Scope::new(motion, flow, self))?);
        }

        // Springs and cloth.
        self.particles = Particles::new(self.model, replication, &mut Scope::new(motion, flow, self))?;

        Ok(())
    }

    pub fn new(model: &'a Model, threads: usize) -> Dynamics<'a> {
        Dynamics {
            model,
            // Bodies and joints.
            rigid: None,
            threads,
            // Springs and cloth.
            particles: None,
            // Rigs and walkers.
            next_frame: None,
            // Crowds.
            crowds: None,
        }
    }

    /// When some engine next wants a step. Never, while all is at rest.
    pub fn next_step(&self) -> Time {
        let wishes: &[Option<Time>] = &[
            // Bodies and joints.
            self.rigid.as_ref().map(Rigid::next_step),
            // Springs and cloth.
            self.particles.as_ref().and_then(Particles::next_step),
            // Rigs and walkers.
            self.next_frame,
            // Crowds.
            self.crowds.as_ref().map(Crowds::next_step),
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
        // First half: bodies and joints.
        let orders = self.rigid.as_ref().map(|rigid| rigid.orders(now, is_last, scope)).transpose()?.flatten();

        // First half: springs and cloth.
        let soft_step = self.particles.as_ref().map(|it| it.plan(now, is_last, scope)).transpose()?.flatten();

        // First half: rigs and walkers.

        // First half: crowds.
        let outlooks = self.crowds.as_ref().map(|crowds| crowds.prepare(now, scope)).transpose()?.flatten();

        // Second half: springs and cloth.
        if let (Some(particles), Some(step), Some(rigid)) = (&mut self.particles, &soft_step, &mut self.rigid) {
            particles.push(step, rigid);
        }

        // Second half: bodies and joints.
        if let (Some(rigid), Some(orders)) = (&mut self.rigid, orders) {
            rigid.advance(orders)?;
        }

        // Particles come to rest on the bodies where those are now.
        if let (Some(particles), Some(step)) = (&mut self.particles, soft_step) {
            particles.advance(step, self.rigid.as_ref());
        }

        // Second half: rigs and walkers.

        // Second half: crowds.
        self.crowds.as_mut().map(|crowds| crowds.advance(now, is_last, outlooks)).transpose()?;

        // Last, since rigs and walkers go by where all else has come to.
        if self.next_frame.is_some_and(|frame| frame <= now) {
            self.next_frame = Scope::new(motion, flow, self).remember(now)?;
        }
        Ok(())
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        let found: &[Option<&[Diagnostic]>] = &[
            // Bodies and joints.
            self.rigid.as_ref().map(Rigid::warnings),
            // Springs and cloth.

            // Rigs and walkers.

            // Crowds.
        ];
        found.iter().flatten().copied().flatten().cloned().collect()
    }

    /// Where an engine has put a thing, in the world.
    pub fn placement(&self, thing: ThingId) -> Option<Placement> {
        // Before the bodies, since a step of particles also tries those out at other places.
        if let Some(placement) = self.particles.as_ref().and_then(|it| it.placement(thing, self.rigid.as_ref())) {
            return Some(placement);
        }
        // Bodies and joints.
        if let Some(placement) = self.rigid.as_ref().and_then(|rigid| rigid.placement(thing)) {
            return Some(placement);
        }

        // Springs and cloth.

        // Rigs and walkers.

        // Crowds.
        if let Some(placement) = self.crowds.as_ref().and_then(|crowds| crowds.placement(thing)) {
            return Some(placement);
        }

        None
    }

    /// The shape that an engine has given a thing, in place of its own.
    pub fn shape(&self, thing: ThingId) -> Option<Arc<Shape>> {
        self.particles.as_ref()?.shape(thing)
    }

    pub fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        if let Some(value) = self.particles.as_ref().and_then(|it| it.read(thing, reading)) {
            return Some(value);
        }
        // Bodies and joints.
        if let Some(value) = self.rigid.as_ref().and_then(|rigid| rigid.read(thing, reading)) {
            return Some(value);
        }

        // Springs and cloth.

        // Rigs and walkers.

        // Crowds.
        if let Some(value) = self.crowds.as_ref().and_then(|crowds| crowds.read(thing, reading)) {
            return Some(value);
        }

        None
    }
}
