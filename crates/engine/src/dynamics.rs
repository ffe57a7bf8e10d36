//! The engines that go step by step, and the order in which they do.
//!
//! A step has two halves. First each engine that is due works out its formulas on the old state of all, and then each
//! moves on.

use std::cell::{Ref, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::Env;
use diorama_geometry::{Placement, Shape};
use diorama_ir::{Model, Reading, ThingId, Time, Value};

use super::crowd::Crowds;
use super::motion::{Motion, Scope};
use super::particles::Particles;
use super::rigid::Rigid;

/// What formulas read of the things that engines move, as of the last step.
pub trait Simulated {
    /// Where an engine has put a thing, in the world.
    fn placement(&self, thing: ThingId) -> Option<Placement>;

    /// The shape that an engine has given a thing, in place of its own.
    fn shape(&self, thing: ThingId) -> Option<Arc<Shape>>;

    fn read(&self, thing: ThingId, reading: Reading) -> Option<Value>;
}

/// Each engine is there only if the model needs it.
pub struct Dynamics<'a> {
    model: &'a Model,
    /// Shared with the flow, whose inlets and outlets add and remove bodies between steps.
    pub rigid: Option<Rc<RefCell<Rigid<'a>>>>,
    /// How many threads a step of many bodies may use.
    threads: usize,
    particles: Option<Particles<'a>>,
    /// When rigs and walkers next keep their poses.
    next_frame: Option<Time>,
    pub crowds: Option<Crowds<'a>>,
}

impl<'a> Dynamics<'a> {
    pub fn new(model: &'a Model, threads: usize) -> Dynamics<'a> {
        Dynamics {
            model,
            rigid: None,
            threads,
            particles: None,
            next_frame: None,
            crowds: None,
        }
    }

    /// Takes up the model as it is at time 0.
    pub fn start(
        &mut self,
        replication: u32,
        motion: &mut Motion<'a>,
        flow: &dyn Env,
    ) -> Result<(), Box<Diagnostic>> {
        // Each engine sees those that were made before it.
        super::crowd::start(self, self.model, replication, motion, flow)?;
        self.next_frame = Scope::new(motion, flow, self).remember(Time::ZERO)?;
        if self.model.physics.is_needed {
            let rigid = Rigid::new(
                self.model,
                replication,
                self.threads,
                &mut Scope::new(motion, flow, self),
            )?;
            self.rigid = Some(Rc::new(RefCell::new(rigid)));
        }

        self.particles =
            Particles::new(self.model, replication, &mut Scope::new(motion, flow, self))?;
        Ok(())
    }

    pub fn rigid(&self) -> Option<Ref<'_, Rigid<'a>>> {
        self.rigid.as_ref().map(|rigid| rigid.borrow())
    }

    /// When some engine next wants a step. Never, while all is at rest.
    pub fn next_step(&self) -> Time {
        let wishes = [
            self.rigid().map(|rigid| rigid.next_step()),
            self.particles.as_ref().and_then(Particles::next_step),
            self.next_frame,
            self.crowds.as_ref().map(Crowds::next_step),
        ];
        wishes.into_iter().flatten().min().unwrap_or(Time::NEVER)
    }

    /// Brings the engines that are due up to `now`. At the end of a run all that move are due, for a shorter step.
    pub fn step(
        &mut self,
        now: Time,
        is_last: bool,
        motion: &mut Motion<'a>,
        flow: &dyn Env,
    ) -> Result<(), Box<Diagnostic>> {
        let scope = &mut Scope::new(motion, flow, self);
        let orders = self
            .rigid()
            .map(|rigid| rigid.orders(now, is_last, scope))
            .transpose()?
            .flatten();
        let soft_step = self
            .particles
            .as_ref()
            .map(|it| it.plan(now, is_last, scope))
            .transpose()?
            .flatten();
        let outlooks = self
            .crowds
            .as_ref()
            .map(|crowds| crowds.prepare(now, scope))
            .transpose()?
            .flatten();

        if let (Some(particles), Some(step), Some(rigid)) =
            (&mut self.particles, &soft_step, &self.rigid)
        {
            particles.push(step, &mut rigid.borrow_mut());
        }

        if let (Some(rigid), Some(orders)) = (&self.rigid, orders) {
            rigid.borrow_mut().advance(orders)?;
        }

        // Particles come to rest on the bodies where those are now.
        if let (Some(particles), Some(step)) = (&mut self.particles, soft_step) {
            let rigid = self.rigid.as_ref().map(|rigid| rigid.borrow());
            particles.advance(step, rigid.as_deref());
        }

        self.crowds
            .as_mut()
            .map(|crowds| crowds.advance(now, is_last, outlooks))
            .transpose()?;

        // Last, since rigs and walkers go by where all else has come to.
        if self.next_frame.is_some_and(|frame| frame <= now) {
            self.next_frame = Scope::new(motion, flow, self).remember(now)?;
        }
        Ok(())
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.rigid()
            .map_or(Vec::new(), |rigid| rigid.warnings().to_vec())
    }
}

impl Simulated for Dynamics<'_> {
    fn placement(&self, thing: ThingId) -> Option<Placement> {
        // Particles go first, since a step of theirs also tries bodies out at other places.
        (self
            .particles
            .as_ref()
            .and_then(|particles| particles.placement(thing, self.rigid().as_deref())))
        .or_else(|| self.rigid()?.placement(thing))
        .or_else(|| self.crowds.as_ref()?.placement(thing))
    }

    fn shape(&self, thing: ThingId) -> Option<Arc<Shape>> {
        self.particles.as_ref()?.shape(thing)
    }

    fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        (self
            .particles
            .as_ref()
            .and_then(|particles| particles.read(thing, reading)))
        .or_else(|| self.rigid()?.read(thing, reading))
        .or_else(|| self.crowds.as_ref()?.read(thing, reading))
    }
}
