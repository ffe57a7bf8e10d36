//! Rigid bodies and their joints. No other module sees rapier.
//!
//! Each step groups the bodies that are awake by what they can touch in it. A group is an [`island`], which is solved
//! by itself to a tolerance, so that no body depends on those that it does not touch. A group of very many with no
//! joints is a [`heap`], which rapier solves in a fixed number of passes.

mod body;
mod bridge;
mod broad_phase;
mod declared;
mod form;
mod grouping;
mod heap;
mod island;
mod joint;
mod manifold;
mod outside;
mod query;
mod sleep;
mod stretched;
mod watch;

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_ir::{Model, Physics, Time};
use glam::DVec3;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::body::{Bodies, Status};
pub use self::body::{BodyId, BodyView};
use self::broad_phase::BroadPhase;
use self::declared::{Declared, Orders};
use self::form::Forms;
use self::grouping::Group;
use self::heap::Heaps;
use self::island::{Island, Outcome, Setting};
use self::joint::Link;
use self::manifold::{Contacts, Detector};
pub use self::query::Touch;
use self::watch::Watch;

/// With fewer bodies awake, handing work to other threads costs more than it saves.
const MANY_BODIES: usize = 400;
const MAX_THREADS: usize = 8;
/// The speed at which overlaps are undone at most, in m/s.
const PARTING: f64 = 3.0;
/// A contact that slips slower than this many m/s has its static friction.
const STUCK: f64 = 2e-3;

pub struct Rigid<'a> {
    model: &'a Model,
    laws: &'a Physics,
    bodies: Bodies,
    links: Vec<Link<'a>>,
    broad_phase: BroadPhase,
    detector: Detector,
    contacts: Contacts,
    /// There are none until the first one forms.
    heaps: Option<Box<Heaps>>,
    declared: Declared<'a>,
    forms: Forms,
    watch: Watch,
    /// The bodies of islands that are due to move, and some that have gone or joined a heap since.
    awake: Vec<BodyId>,
    /// Those with a force on them for the next step.
    pushed: Vec<BodyId>,
    /// The time that the bodies have been brought up to.
    now: Time,
    /// How many steps have been made.
    steps: u64,
    is_awake: bool,
    threads: usize,
    crew: Option<Arc<ThreadPool>>,
}

impl<'a> Rigid<'a> {
    fn empty(model: &'a Model, threads: usize) -> Rigid<'a> {
        Rigid {
            model,
            laws: &model.physics,
            bodies: Bodies::default(),
            links: Vec::new(),
            broad_phase: BroadPhase::default(),
            detector: Detector::default(),
            contacts: Contacts::default(),
            heaps: None,
            declared: Declared::default(),
            forms: Forms::default(),
            watch: Watch::default(),
            awake: Vec::new(),
            pushed: Vec::new(),
            now: Time::ZERO,
            steps: 0,
            is_awake: false,
            threads: threads.min(MAX_THREADS),
            crew: None,
        }
    }

    /// Whether anything moves, or has been added or pushed.
    pub fn is_awake(&self) -> bool {
        self.is_awake
    }

    pub fn next_step(&self) -> Time {
        let due = if self.is_awake {
            self.now
        } else {
            self.declared.next_change()
        };
        match due {
            Time::NEVER => Time::NEVER,
            _ => self
                .model
                .run
                .step_after(self.now.max(due.max(Time::TICK) - Time::TICK)),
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
        let is_free = self
            .bodies
            .get(id)
            .is_some_and(|body| body.status.is_free());
        if is_free && (force != DVec3::ZERO || torque != DVec3::ZERO) {
            self.add_force(id, force, torque);
            self.wake(id);
        }
    }

    fn add_force(&mut self, id: BodyId, force: DVec3, torque: DVec3) {
        self.bodies[id].force += force;
        self.bodies[id].torque += torque;
        self.pushed.push(id);
    }

    /// The second half of a step.
    pub fn advance(&mut self, orders: Orders) -> Result<(), Box<Diagnostic>> {
        let span = orders.span;
        let start = std::mem::replace(&mut self.now, orders.now);
        self.obey(orders);
        if self.is_awake {
            self.break_up_heaps(start);
            self.step(span)?;
        }
        self.release(span);
        Ok(())
    }

    fn step(&mut self, span: f64) -> Result<(), Box<Diagnostic>> {
        self.steps += 1;
        let groups = self.group(span);
        let mut moved: Vec<BodyId> = groups
            .iter()
            .flat_map(|group| &group.members)
            .copied()
            .collect();
        let in_heaps = self.heaps.as_ref().map_or(0, |heaps| heaps.awake_count());
        let crew = if moved.len() + in_heaps >= MANY_BODIES {
            self.crew()
        } else {
            None
        };
        for outcome in self.solve(groups, span, crew.as_deref()) {
            self.take_up(outcome, span)?;
        }
        self.steer_in_heaps();
        moved.extend(self.step_heaps(span, crew)?);
        let is_driving = self.finish_driving();
        for id in self.pushed.drain(..) {
            if let Some(body) = self.bodies.get_mut(id) {
                body.force = DVec3::ZERO;
                body.torque = DVec3::ZERO;
            }
        }
        self.note_the_lost(&moved);
        let is_heap_awake = self
            .heaps
            .as_ref()
            .is_some_and(|heaps| heaps.awake_count() > 0);
        self.is_awake = is_driving || is_heap_awake || !self.awake.is_empty();
        Ok(())
    }

    fn solve(&self, groups: Vec<Group>, span: f64, crew: Option<&ThreadPool>) -> Vec<Outcome<'a>> {
        let setting = Setting {
            laws: self.laws,
            span,
            detector: &self.detector,
        };
        let bodies = &self.bodies;
        let links = &self.links;
        let solve = |group| Island::new(group, bodies, links, &setting).solve();
        match crew {
            Some(crew) => crew.install(|| groups.into_par_iter().map(solve).collect()),
            None => groups.into_iter().map(solve).collect(),
        }
    }

    /// Keeps what an island has come to.
    fn take_up(&mut self, outcome: Outcome<'a>, span: f64) -> Result<(), Box<Diagnostic>> {
        if let Some(&(id, _)) = outcome.states.iter().find(|(_, state)| !state.is_finite()) {
            return Err(self.not_finite(id));
        }
        if let Some(failure) = outcome.failure {
            return Err(self.explain(failure));
        }
        for &(id, state) in &outcome.states {
            let body = &mut self.bodies[id];
            body.state = state;
            body.unsolved_for = if outcome.is_solved {
                0.0
            } else {
                body.unsolved_for + span
            };
        }
        self.sleep_or_go_on(&outcome, span);
        for &(id, _) in &outcome.states {
            self.renew_bounds(id);
        }
        for (place, link) in outcome.links {
            self.links[place] = link;
        }
        for contact in outcome.contacts {
            self.contacts.keep(contact);
        }
        Ok(())
    }

    /// Tells the broad phase where a body outside the heaps can be in the next step.
    fn renew_bounds(&mut self, id: BodyId) {
        let body = &mut self.bodies[id];
        let gravity = if body.status.is_free() {
            self.laws.gravity
        } else {
            DVec3::ZERO
        };
        body.bounds = body.swept_bounds(gravity, 1.0 / self.model.run.step_rate());
        if body.status != Status::Stopped {
            self.broad_phase.update(id, body);
        }
    }

    /// The threads for a step of many bodies, which give the same result as one.
    fn crew(&mut self) -> Option<Arc<ThreadPool>> {
        if self.crew.is_none() && self.threads > 1 {
            self.crew = ThreadPoolBuilder::new()
                .num_threads(self.threads)
                .build()
                .ok()
                .map(Arc::new);
        }
        self.crew.clone()
    }
}
