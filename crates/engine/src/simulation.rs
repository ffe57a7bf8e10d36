//! One replication of a whole model: the flow, the scene and the probes, on one clock.

use std::ops::{ControlFlow, Deref, DerefMut};
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_flow as flow;
use diorama_geometry::Shape;
use diorama_ir::{Model, ThingId, Time, Value};

use super::dynamics::{Dynamics, Simulated};
use super::motion::{Motion, Placed, Probes, Scope};
use super::{Observers, Outcome, Plan, Replication};

/// Runs one replication from start to end.
pub fn simulate(
    plan: &Plan,
    replication: u32,
    observers: Observers,
) -> Result<Outcome, Diagnostic> {
    let mut simulation = Simulation::for_results(plan, replication, observers);
    simulation.run_until(Time::NEVER)?;
    simulation.outcome()
}

/// Sets up the first replication of a model with bodies or crowds, and returns the problems that it
/// has at time 0, such as bodies that start inside each other.
pub fn check_initial_state(model: &Model) -> Vec<Diagnostic> {
    if model.physics.bodies.is_empty() && model.scene.crowds.is_empty() {
        return Vec::new();
    }
    let checked = super::in_own_pool(model, || {
        let plan = Plan::new(model);
        let mut simulation = Simulation::new(&plan, 0, Observers::default());
        simulation.start().map_err(|error| *error)?;
        Ok(simulation.dynamics.warnings())
    });
    checked.unwrap_or_else(|error| vec![error])
}

/// One replication in progress, which can be paused between instants.
///
/// The flow keeps the clock, and runs undisturbed up to the next time that a probe or a stepped
/// engine asks for. It dereferences to that flow.
pub struct Simulation<'a, 'w> {
    model: &'a Model,
    replication: u32,
    flow: flow::Simulation<'a, 'w>,
    motion: Motion<'a>,
    dynamics: Dynamics<'a>,
    /// Whether the stepped engines have been set up. That can fail, so `new` leaves it for later.
    has_started: bool,
    probes: Probes<'a>,
    /// The callback that is told of each step, and may cancel the run.
    progress: Option<&'w dyn Fn(Time) -> ControlFlow<()>>,
}

impl<'a, 'w> Simulation<'a, 'w> {
    /// Creates a replication at time 0.
    pub fn new(
        plan: &'a Plan<'a>,
        replication: u32,
        observers: Observers<'w>,
    ) -> Simulation<'a, 'w> {
        let model = plan.model;
        let progress = observers.progress;
        let mut flow = flow::Simulation::new(plan, replication, observers);
        flow.count_carried_loads();
        Simulation {
            model,
            replication,
            flow,
            motion: Motion::new(model, replication),
            dynamics: Dynamics::new(model, plan.threads),
            has_started: false,
            probes: Probes::new(model),
            progress,
        }
    }

    /// Creates a replication that is not recorded, so things that no result reads need not move.
    pub fn for_results(
        plan: &'a Plan<'a>,
        replication: u32,
        observers: Observers<'w>,
    ) -> Simulation<'a, 'w> {
        let mut simulation = Simulation::new(plan, replication, observers);
        if !plan.model.scene.is_read {
            simulation.motion.skip_frames();
        }
        simulation
    }

    /// The next instant at which an event or a step is due.
    pub fn next_instant(&mut self) -> Time {
        self.flow.next_instant().min(self.dynamics.next_step())
    }

    /// Whether any stepped engine wants another step.
    pub fn is_stepping(&self) -> bool {
        self.dynamics.next_step() < Time::NEVER
    }

    /// Runs through the next instant.
    pub fn step(&mut self) -> Result<(), Diagnostic> {
        self.start().map_err(|error| *error)?;
        let next = self.next_instant();
        self.run_until(next)
    }

    /// Runs until everything that is due at `until` has happened, or to the end of the run.
    pub fn run_until(&mut self, until: Time) -> Result<(), Diagnostic> {
        self.advance(until).map_err(|error| *error)
    }

    /// Sets up the stepped engines, the first time that it is called.
    fn start(&mut self) -> Result<(), Box<Diagnostic>> {
        if std::mem::replace(&mut self.has_started, true) {
            return Ok(());
        }
        self.dynamics
            .start(self.replication, &mut self.motion, &self.flow.env())?;
        if let Some(rigid) = &self.dynamics.rigid {
            self.flow.attach_bodies(rigid.clone());
        }
        Ok(())
    }

    /// The main loop: runs the flow up to the next sample or step, takes that, and repeats.
    fn advance(&mut self, until: Time) -> Result<(), Box<Diagnostic>> {
        self.start()?;
        let run = &self.model.run;
        let end = run
            .duration
            .map_or(Time::NEVER, |duration| run.warmup + duration);
        while !self.flow.has_ended() {
            let event = self.flow.next_instant();
            let step = self.dynamics.next_step();
            // With inlets or outlets, any event may wake the bodies, and any step may change the
            // flow.
            let handover = if self.flow.has_bulk() {
                event.min(step)
            } else {
                Time::NEVER
            };
            let (sample, may_jump) = self
                .probes
                .next_sample(self.flow.now(), event.min(handover));
            // An event may change a formula that drives a body, a conveyor or a motor.
            let rigid_reads_flow = self
                .dynamics
                .rigid()
                .is_some_and(|rigid| rigid.reads_flow());
            let recheck = if rigid_reads_flow { event } else { Time::NEVER };
            // A pause between two samples or steps adds neither, so it changes no result.
            let goal = sample.min(step).min(handover).min(recheck).min(end);
            if may_jump && sample == goal && goal > self.flow.now() && goal <= until {
                let flow = self.flow.env();
                let mut scope = Scope::new(&mut self.motion, &flow, &self.dynamics);
                self.probes.sample_before(goal, &mut scope)?;
            }
            self.flow.run_until(goal.min(until))?;
            let now = self.flow.now();
            let has_ended = self.flow.has_ended();
            if until < goal && !has_ended {
                break;
            }
            if let Some(rigid) = &self.dynamics.rigid
                && now >= recheck
            {
                rigid.borrow_mut().recheck_formulas(now);
            }
            if now >= step || (has_ended && step < Time::NEVER) {
                self.dynamics
                    .step(now, has_ended, &mut self.motion, &self.flow.env())?;
                self.apply_assignments()?;
                if self.flow.has_bulk() {
                    self.flow.follow_bodies()?;
                }
                if let Some(progress) = self.progress
                    && progress(now).is_break()
                {
                    return Err(Diagnostic::error(Code::Cancelled, "the run was cancelled").into());
                }
            }
            if now >= sample || self.flow.has_ended() {
                let flow = self.flow.env();
                let mut scope = Scope::new(&mut self.motion, &flow, &self.dynamics);
                self.probes.sample(&mut scope)?;
            }
        }
        Ok(())
    }

    /// Passes what the rules of crowds have assigned to `var`s on to the flow, and lets it react.
    fn apply_assignments(&mut self) -> Result<(), Diagnostic> {
        let Some(crowds) = &mut self.dynamics.crowds else {
            return Ok(());
        };
        if crowds.assigned.is_empty() {
            return Ok(());
        }
        for (var, value) in crowds.assigned.drain(..) {
            self.flow.assign(var, value);
        }
        self.flow.run_until(self.flow.now())
    }

    /// How the members of each crowd look now.
    pub fn crowds(&self) -> Result<Vec<Vec<super::Appearance>>, Diagnostic> {
        let Some(crowds) = &self.dynamics.crowds else {
            return Ok(Vec::new());
        };
        let fraction = crowds.fraction_at(self.flow.now());
        crowds
            .all
            .iter()
            .map(|crowd| crowd.appearances(fraction).map_err(|error| *error))
            .collect()
    }

    /// Evaluates where each thing is now. The result is indexed by thing.
    pub fn placements(&mut self) -> Result<&[Placed], Diagnostic> {
        self.start().map_err(|error| *error)?;
        let flow = self.flow.env();
        Scope::new(&mut self.motion, &flow, &self.dynamics)
            .place(self.flow.now())
            .map_err(|error| *error)?;
        Ok(self.motion.placed())
    }

    /// Where each thing was at the last call of [`Simulation::placements`].
    pub fn placed(&self) -> &[Placed] {
        self.motion.placed()
    }

    /// The shape that a thing has now, if an engine has changed it.
    pub fn shape(&self, thing: ThingId) -> Option<Arc<Shape>> {
        self.dynamics.shape(thing)
    }

    /// The declared bodies that outlets have removed.
    pub fn removed(&self) -> impl Iterator<Item = ThingId> {
        let things = self.model.physics.bodies.iter().map(|body| body.thing);
        things.filter(|&thing| {
            self.dynamics
                .rigid()
                .is_some_and(|rigid| rigid.is_removed(thing))
        })
    }

    /// The results up to now.
    pub fn outcome(&mut self) -> Result<Outcome, Diagnostic> {
        let mut outcome = self.outcome_without_reports()?;
        for report in 0..self.model.reports.len() {
            outcome.eval_report(self.model, report, self.replication)?;
        }
        Ok(outcome)
    }

    /// Runs to the end, and returns what a study pools. The reports are left to be evaluated there.
    pub fn finish(mut self) -> Result<Replication, Diagnostic> {
        self.run_until(Time::NEVER)?;
        let outcome = self.outcome_without_reports()?;
        Ok(Replication {
            outcome,
            servers: self.flow.server_shares(),
            observations: self.flow.take_observations(),
        })
    }

    fn outcome_without_reports(&mut self) -> Result<Outcome, Diagnostic> {
        self.start().map_err(|error| *error)?;
        let of_flow = self.flow.outcome()?;
        let flow = self.flow.env();
        let mut scope = Scope::new(&mut self.motion, &flow, &self.dynamics);
        let (things, readings) = scope.values(self.flow.now()).map_err(|error| *error)?;
        let probes = self.probes.values();
        let warnings = self.dynamics.warnings();
        let reports = vec![Value::Missing; self.model.reports.len()];
        Ok(Outcome {
            things,
            readings,
            probes,
            reports,
            warnings,
            ..of_flow
        })
    }
}

impl<'a, 'w> Deref for Simulation<'a, 'w> {
    type Target = flow::Simulation<'a, 'w>;

    fn deref(&self) -> &Self::Target {
        &self.flow
    }
}

impl DerefMut for Simulation<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.flow
    }
}
