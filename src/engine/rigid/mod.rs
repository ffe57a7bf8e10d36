//! Rigid bodies and their joints. No other module sees rapier.

mod body;
mod bounce;
mod contact;
mod declared;
mod form;
mod haste;
mod joint;
mod masks;
mod outside;
mod query;
mod stretched;
mod tuning;
mod watch;

use std::sync::Arc;

use glam::DVec3;
use rapier3d_f64::prelude::PhysicsWorld;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::body::Bodies;
pub use self::body::{BodyId, Loose, NewBody};
use self::contact::Surfaces;
use self::declared::{Declared, Orders};
use self::form::Forms;
use self::haste::Haste;
use self::joint::Link;
use self::masks::Masks;
pub use self::query::Touch;
use self::tuning::Tuning;
use self::watch::Watch;
use crate::diagnostic::Diagnostic;
use crate::ir::{Model, Physics, Time};

/// With fewer bodies awake, handing work to other threads costs more than it saves.
const MANY_BODIES: usize = 400;
const MOST_THREADS: usize = 8;
/// How many metres a body looks ahead at most.
const SIGHT: f64 = 1e6;

pub struct Rigid<'a> {
    model: &'a Model,
    laws: &'a Physics,
    world: PhysicsWorld,
    bodies: Bodies,
    links: Vec<Link<'a>>,
    declared: Declared<'a>,
    forms: Forms,
    masks: Masks,
    tuning: Tuning,
    watch: Watch,
    /// Those with a force on them for the next step.
    pushed: Vec<BodyId>,
    /// The time that the bodies have been brought up to.
    now: Time,
    is_awake: bool,
    /// Whether any body has had a bounce.
    has_bounce: bool,
    threads: usize,
    crew: Option<Arc<ThreadPool>>,
}

impl<'a> Rigid<'a> {
    fn empty(model: &'a Model, threads: usize) -> Rigid<'a> {
        let (laws, mut world) = (&model.physics, PhysicsWorld::new());
        let tuning = Tuning::new(laws, &model.run, &mut world);
        Rigid {
            model,
            laws,
            world,
            bodies: Bodies::default(),
            links: Vec::new(),
            declared: Declared::default(),
            forms: Forms::default(),
            masks: Masks::new(laws.lone_mask),
            tuning,
            watch: Watch::default(),
            pushed: Vec::new(),
            now: Time::ZERO,
            is_awake: false,
            has_bounce: false,
            threads: threads.min(MOST_THREADS),
            crew: None,
        }
    }

    /// Whether anything moves, or has been added or pushed.
    pub fn is_awake(&self) -> bool {
        self.is_awake
    }

    pub fn next_step(&self) -> Time {
        let due = if self.is_awake { self.now } else { self.declared.next_change() };
        match due {
            Time::NEVER => Time::NEVER,
            _ => self.model.run.step_after(self.now.max(due.max(Time::TICK) - Time::TICK)),
        }
    }

    /// Call it before adding to a world that may have slept, so that the next step is the one after `now`.
    pub fn rouse(&mut self, now: Time) {
        let next = self.model.run.step_after(now);
        if !self.is_awake && self.next_step() >= next {
            // The steps are a tick longer or shorter by turns.
            let step = self.model.run.step_after(Time::ZERO);
            self.now = self.now.max(now.min(next + Time(2) - step));
        }
    }

    /// A force through the centre of mass and a torque, for the next step only. They keep a free body awake.
    pub fn push(&mut self, id: BodyId, force: DVec3, torque: DVec3) {
        let Some(body) = self.bodies.get(id).filter(|_| force != DVec3::ZERO || torque != DVec3::ZERO) else { return };
        if self.world.bodies[body.handle].is_dynamic() {
            let moved = &mut self.world.bodies[body.handle];
            moved.add_force(force, true);
            moved.add_torque(torque, true);
            self.pushed.push(id);
            self.is_awake = true;
        }
    }

    /// The c in x += v h + c a h², for a step of length h.
    pub fn lead_share(&self) -> f64 {
        let parts = f64::from(self.laws.iterations);
        (parts + 1.0) / (2.0 * parts)
    }

    /// The second half of a step.
    pub fn advance(&mut self, orders: Orders) -> Result<(), Box<Diagnostic>> {
        let (now, span) = (orders.now, orders.span);
        self.obey(orders);
        self.now = now;
        if self.is_awake {
            self.step(span)?;
        }
        self.release(span);
        Ok(())
    }

    fn step(&mut self, span: f64) -> Result<(), Box<Diagnostic>> {
        self.world.integration_parameters.dt = span;
        let awake = self.look_ahead(span);
        let crew = if awake >= MANY_BODIES { self.crew() } else { None };
        self.world.set_thread_pool(crew);
        let surfaces =
            Surfaces { bodies: &self.bodies, lone_mask: self.laws.lone_mask, span, near: self.tuning.near() };
        self.world.step_with_events(&surfaces, &());
        self.refuse_what_is_not_finite()?;
        for body in self.pushed.drain(..).filter_map(|id| self.bodies.get(id)) {
            self.world.bodies[body.handle].reset_forces(false);
            self.world.bodies[body.handle].reset_torques(false);
        }
        if self.has_bounce {
            self.bounce(span);
        }
        self.catch_tunnelling(span);
        self.links.iter_mut().for_each(|link| link.follow(&mut self.world, span));
        self.note_the_lost();
        self.is_awake = self.world.active_bodies().any(|(_, body)| !body.is_sleeping());
        Ok(())
    }

    /// Tells rapier what the body's haste, mask and surface call for.
    fn equip(&mut self, id: BodyId) {
        let Some(body) = self.bodies.get(id) else { return };
        self.world.bodies[body.handle].set_soft_ccd_prediction(if body.haste == Haste::Slow { 0.0 } else { SIGHT });
        let hooks = body.hooks() | self.masks.hooks(body.mask);
        if self.world.colliders[body.collider].active_hooks() != hooks {
            self.world.colliders[body.collider].set_active_hooks(hooks);
        }
        if body.haste != Haste::Slow {
            self.renew_bounds(id);
        }
    }

    /// Rapier works them out at the end of a step, from the velocity that the body has then.
    fn renew_bounds(&mut self, id: BodyId) {
        let Some(body) = self.bodies.get(id) else { return };
        let PhysicsWorld { colliders, bodies, broad_phase, integration_parameters, .. } = &mut self.world;
        let bounds = colliders[body.collider].compute_broad_phase_aabb(integration_parameters, bodies);
        if bounds.mins.is_finite() && bounds.maxs.is_finite() {
            broad_phase.set_aabb(integration_parameters, body.collider, bounds);
        }
    }

    /// The threads for a step of many bodies, which give the same result as one.
    fn crew(&mut self) -> Option<Arc<ThreadPool>> {
        if self.crew.is_none() && self.threads > 1 {
            self.crew = ThreadPoolBuilder::new().num_threads(self.threads).build().ok().map(Arc::new);
        }
        self.crew.clone()
    }
}
