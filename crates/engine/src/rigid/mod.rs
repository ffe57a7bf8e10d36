//! Rigid bodies and their joints. No other module sees rapier.
//!
//! Each step groups the bodies that are awake by what they can touch in it. A group is an
//! [`island`], which is solved by itself to a tolerance, so that no body depends on those that it
//! does not touch. A group of very many with no joints is a [`heap`], which rapier solves in a
//! fixed number of passes.
//!
//! Throughout, `turn` is an orientation, `spin` an angular velocity, and `dt` the seconds of a
//! step. A row's *mobility* is the inverse of its effective mass.

mod applied_forces;
mod body;
mod bridge;
mod broad_phase;
mod declared;
mod geometry;
mod grouping;
mod heap;
mod island;
mod joint;
mod manifold;
mod query;
mod sleep;
mod stretched;
mod warnings;

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_ir::{Model, Physics, Time};
use glam::DVec3;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::body::{Bodies, BodyStatus};
pub use self::body::{BodyId, BodyView};
use self::broad_phase::BroadPhase;
use self::declared::{Declared, RigidStep};
use self::geometry::GeometryCache;
use self::grouping::Group;
use self::heap::Heaps;
use self::island::{Island, IslandContext, IslandResult};
use self::joint::SimulatedJoint;
use self::manifold::{ContactCache, ContactDetector};
pub use self::query::SurfacePoint;
use self::warnings::Warnings;

/// The number of bodies awake from which a step is worth spreading over threads.
const MANY_BODIES: usize = 400;
/// The most threads for one step.
const MAX_THREADS: usize = 8;
/// The greatest speed at which overlaps are undone, in m/s.
const MAX_DEPENETRATION_SPEED: f64 = 3.0;
/// The speed of slip in m/s below which a contact has its static friction.
const STICKING_SPEED: f64 = 2e-3;

/// All the rigid bodies and joints of one replication.
pub struct RigidWorld<'a> {
    model: &'a Model,
    /// The settings of the model's `world`.
    physics: &'a Physics,
    bodies: Bodies,
    joints: Vec<SimulatedJoint<'a>>,
    broad_phase: BroadPhase,
    detector: ContactDetector,
    contacts: ContactCache,
    /// Rapier's world. There is none until the first heap forms.
    heaps: Option<Box<Heaps>>,
    declared: Declared<'a>,
    geometries: GeometryCache,
    warnings: Warnings,
    /// The bodies of islands that are due to move, and some that have gone or joined a heap since.
    awake: Vec<BodyId>,
    /// The bodies with a force on them for the next step.
    pushed: Vec<BodyId>,
    /// The time that the bodies have been brought up to.
    now: Time,
    /// How many steps have been made.
    steps: u64,
    is_awake: bool,
    /// How many threads a step may use.
    threads: usize,
    /// The pool of those threads, once a step has needed it.
    thread_pool: Option<Arc<ThreadPool>>,
}

impl<'a> RigidWorld<'a> {
    fn empty(model: &'a Model, threads: usize) -> RigidWorld<'a> {
        RigidWorld {
            model,
            physics: &model.physics,
            bodies: Bodies::default(),
            joints: Vec::new(),
            broad_phase: BroadPhase::default(),
            detector: ContactDetector::default(),
            contacts: ContactCache::default(),
            heaps: None,
            declared: Declared::default(),
            geometries: GeometryCache::default(),
            warnings: Warnings::default(),
            awake: Vec::new(),
            pushed: Vec::new(),
            now: Time::ZERO,
            steps: 0,
            is_awake: false,
            threads: threads.min(MAX_THREADS),
            thread_pool: None,
        }
    }

    /// Whether anything moves, or has been added or pushed.
    pub fn is_awake(&self) -> bool {
        self.is_awake
    }

    /// The time that the bodies have been brought up to.
    pub fn clock(&self) -> Time {
        self.now
    }

    /// The end of the next step. While all sleep, that is the first step at or after the next
    /// change of a formula.
    pub fn next_step(&self) -> Time {
        let due = if self.is_awake {
            self.now
        } else {
            self.declared.next_change()
        };
        if due == Time::NEVER {
            return Time::NEVER;
        }
        let just_before = due.max(Time::TICK) - Time::TICK;
        self.model.run.step_after(self.now.max(just_before))
    }

    /// Brings the clock of a sleeping world forward, so that its next step is the one after `now`.
    /// Call it before adding or removing a body.
    pub fn catch_up_clock(&mut self, now: Time) {
        let next = self.model.run.step_after(now);
        if !self.is_awake && self.next_step() >= next {
            // The steps are a tick longer or shorter by turns.
            let step = self.model.run.step_after(Time::ZERO);
            self.now = self.now.max(now.min(next + Time(2) - step));
        }
    }

    /// The second half of a step: moves the bodies.
    pub fn advance(&mut self, step: RigidStep) -> Result<(), Box<Diagnostic>> {
        let dt = step.dt;
        let start = std::mem::replace(&mut self.now, step.now);
        self.apply_controls(step);
        if self.is_awake {
            self.break_up_heaps(start);
            self.step(dt)?;
        }
        self.release(dt);
        Ok(())
    }

    /// Solves the islands, and then the heaps.
    fn step(&mut self, dt: f64) -> Result<(), Box<Diagnostic>> {
        self.steps += 1;
        let groups = self.group(dt);
        let mut moved: Vec<BodyId> = groups
            .iter()
            .flat_map(|group| &group.members)
            .copied()
            .collect();
        let in_heaps = self.heaps.as_ref().map_or(0, |heaps| heaps.awake_count());
        let thread_pool = if moved.len() + in_heaps >= MANY_BODIES {
            self.thread_pool()
        } else {
            None
        };
        for result in self.solve(groups, dt, thread_pool.as_deref()) {
            self.store_result(result, dt)?;
        }
        self.steer_in_heaps();
        moved.extend(self.step_heaps(dt, thread_pool)?);
        let is_driving = self.finish_driving();
        self.clear_forces();
        self.check_for_lost(&moved);
        let is_heap_awake = self
            .heaps
            .as_ref()
            .is_some_and(|heaps| heaps.awake_count() > 0);
        self.is_awake = is_driving || is_heap_awake || !self.awake.is_empty();
        Ok(())
    }

    /// Solves each group as an island, in parallel if there is a pool.
    fn solve(
        &self,
        groups: Vec<Group>,
        dt: f64,
        thread_pool: Option<&ThreadPool>,
    ) -> Vec<IslandResult<'a>> {
        let context = IslandContext {
            physics: self.physics,
            dt,
            detector: &self.detector,
        };
        let bodies = &self.bodies;
        let joints = &self.joints;
        let solve = |group| Island::new(group, bodies, joints, &context).solve();
        match thread_pool {
            Some(thread_pool) => {
                thread_pool.install(|| groups.into_par_iter().map(solve).collect())
            }
            None => groups.into_iter().map(solve).collect(),
        }
    }

    /// Stores the result of an island, or returns why it has none.
    fn store_result(&mut self, result: IslandResult<'a>, dt: f64) -> Result<(), Box<Diagnostic>> {
        if let Some(&(id, _)) = result.states.iter().find(|(_, state)| !state.is_finite()) {
            return Err(self.not_finite(id));
        }
        if let Some(failure) = result.failure {
            return Err(self.joint_error(failure));
        }
        for &(id, state) in &result.states {
            let body = &mut self.bodies[id];
            body.state = state;
            body.unsolved_for = if result.is_solved {
                0.0
            } else {
                body.unsolved_for + dt
            };
        }
        self.sleep_or_go_on(&result, dt);
        for &(id, _) in &result.states {
            self.update_bounds(id);
        }
        for (index, joint) in result.joints {
            self.joints[index] = joint;
        }
        for contact in result.contacts {
            self.contacts.keep(contact);
        }
        Ok(())
    }

    /// Tells the broad phase where a body outside the heaps can be in the next step.
    fn update_bounds(&mut self, id: BodyId) {
        let body = &mut self.bodies[id];
        let gravity = if body.status.is_free() {
            self.physics.gravity
        } else {
            DVec3::ZERO
        };
        body.bounds = body.swept_bounds(gravity, 1.0 / self.model.run.step_rate());
        if body.status != BodyStatus::Stopped {
            self.broad_phase.update(id, body);
        }
    }

    /// The thread pool for a step of many bodies. It gives the same result as one thread.
    fn thread_pool(&mut self) -> Option<Arc<ThreadPool>> {
        if self.thread_pool.is_none() && self.threads > 1 {
            self.thread_pool = ThreadPoolBuilder::new()
                .num_threads(self.threads)
                .build()
                .ok()
                .map(Arc::new);
        }
        self.thread_pool.clone()
    }
}
