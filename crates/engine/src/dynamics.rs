//! The engines that advance in time steps (rigid bodies, particles and crowds), and their order.
//!
//! A step has two halves. First each engine that is due evaluates its formulas on the old state of
//! all the engines. Then each advances.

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
use super::rigid::RigidWorld;

/// What formulas read of the things that engines move, as of the last step.
pub trait Simulated {
    /// Where an engine has put a thing, in the world.
    fn placement(&self, thing: ThingId) -> Option<Placement>;

    /// The shape that an engine has given a thing, in place of its own.
    fn shape(&self, thing: ThingId) -> Option<Arc<Shape>>;

    /// A reading, such as a velocity, of a thing that an engine simulates.
    fn read(&self, thing: ThingId, reading: Reading) -> Option<Value>;
}

/// The stepped engines of one replication. Each exists only if the model needs it.
pub struct Dynamics<'a> {
    model: &'a Model,
    /// The rigid bodies. They are shared with the flow, whose inlets and outlets add and remove
    /// bodies between steps.
    pub rigid: Option<Rc<RefCell<RigidWorld<'a>>>>,
    /// How many threads a step of many bodies may use.
    threads: usize,
    particles: Option<Particles<'a>>,
    /// The time of the next frame, at which rigs and walkers commit their poses.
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

    /// Creates the engines, from the model as it is at time 0.
    pub fn start(
        &mut self,
        replication: u32,
        motion: &mut Motion<'a>,
        flow: &dyn Env,
    ) -> Result<(), Box<Diagnostic>> {
        // Each engine sees those that were made before it.
        super::crowd::start(self, self.model, replication, motion, flow)?;
        self.next_frame = Scope::new(motion, flow, self).commit_frame(Time::ZERO)?;
        if self.model.physics.is_needed {
            let mut scope = Scope::new(motion, flow, self);
            let rigid = RigidWorld::new(self.model, replication, self.threads, &mut scope)?;
            self.rigid = Some(Rc::new(RefCell::new(rigid)));
        }

        self.particles =
            Particles::new(self.model, replication, &mut Scope::new(motion, flow, self))?;
        Ok(())
    }

    pub fn rigid(&self) -> Option<Ref<'_, RigidWorld<'a>>> {
        self.rigid.as_ref().map(|rigid| rigid.borrow())
    }

    /// The time at which some engine next wants a step. It is `NEVER` while all are at rest.
    pub fn next_step(&self) -> Time {
        let requests = [
            self.rigid().map(|rigid| rigid.next_step()),
            self.particles.as_ref().and_then(Particles::next_step),
            self.next_frame,
            self.crowds.as_ref().map(Crowds::next_step),
        ];
        requests.into_iter().flatten().min().unwrap_or(Time::NEVER)
    }

    /// Brings the engines that are due up to `now`. At the end of a run all that move are due, for
    /// a shorter step.
    pub fn step(
        &mut self,
        now: Time,
        is_last: bool,
        motion: &mut Motion<'a>,
        flow: &dyn Env,
    ) -> Result<(), Box<Diagnostic>> {
        let scope = &mut Scope::new(motion, flow, self);
        let rigid_step = match self.rigid() {
            Some(rigid) => rigid.plan(now, is_last, scope)?,
            None => None,
        };
        let particle_step = match &self.particles {
            Some(particles) => particles.plan(now, is_last, scope)?,
            None => None,
        };
        let crowd_inputs = match &self.crowds {
            Some(crowds) => crowds.plan(now, scope)?,
            None => None,
        };

        if let (Some(particles), Some(step), Some(rigid)) =
            (&mut self.particles, &particle_step, &self.rigid)
        {
            particles.push_bodies(step, &mut rigid.borrow_mut());
        }

        if let (Some(rigid), Some(step)) = (&self.rigid, rigid_step) {
            rigid.borrow_mut().advance(step)?;
        }

        // Particles come to rest on the bodies where those are now.
        if let (Some(particles), Some(step)) = (&mut self.particles, particle_step) {
            let rigid = self.rigid.as_ref().map(|rigid| rigid.borrow());
            particles.advance(step, rigid.as_deref());
        }

        if let Some(crowds) = &mut self.crowds {
            crowds.advance(now, is_last, crowd_inputs)?;
        }

        // This comes last, since rigs and walkers follow where all else has moved to.
        if self.next_frame.is_some_and(|frame| frame <= now) {
            self.next_frame = Scope::new(motion, flow, self).commit_frame(now)?;
        }
        Ok(())
    }

    /// What the engines have found amiss so far.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.rigid()
            .map_or(Vec::new(), |rigid| rigid.warnings().to_vec())
    }
}

impl Simulated for Dynamics<'_> {
    fn placement(&self, thing: ThingId) -> Option<Placement> {
        // Particles are asked first, since within their step they put bodies at trial positions.
        let particles = self.particles.as_ref();
        particles
            .and_then(|particles| particles.placement(thing, self.rigid().as_deref()))
            .or_else(|| self.rigid()?.placement(thing))
            .or_else(|| self.crowds.as_ref()?.placement(thing))
    }

    fn shape(&self, thing: ThingId) -> Option<Arc<Shape>> {
        self.particles.as_ref()?.shape(thing)
    }

    fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        let particles = self.particles.as_ref();
        particles
            .and_then(|particles| particles.read(thing, reading))
            .or_else(|| self.rigid()?.read(thing, reading))
            .or_else(|| self.crowds.as_ref()?.read(thing, reading))
    }
}
