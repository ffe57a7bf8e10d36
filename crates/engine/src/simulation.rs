//! One replication of a whole model: the flow, the scene and the probes, on one clock.

use std::ops::{ControlFlow, Deref, DerefMut};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_flow as flow;
use diorama_ir::{Model, ThingId, Time, Value};

use super::dynamics::{Dynamics, Simulated};
use super::motion::{Motion, Placed, Probes, Scope};
use super::{Observers, Outcome, Plan, Replication};

/// Runs one replication from start to end.
pub fn simulate(plan: &Plan, replication: u32, watch: Observers) -> Result<Outcome, Diagnostic> {
    let mut simulation = Simulation::for_results(plan, replication, watch);
    simulation.run_until(Time::NEVER)?;
    simulation.outcome()
}

/// Sets up the first replication of a model with bodies or crowds, and gives what is amiss at time 0.
pub fn check_initial_state(model: &Model) -> Vec<Diagnostic> {
    if model.physics.bodies.is_empty() && model.scene.crowds.is_empty() {
        return Vec::new();
    }
    let found = super::in_own_pool(model, || {
        let plan = Plan::new(model);
        let mut simulation = Simulation::new(&plan, 0, Observers::default());
        simulation.start().map_err(|stop| *stop)?;
        Ok(simulation.dynamics.warnings())
    });
    found.unwrap_or_else(|stop| vec![stop])
}

/// It can be paused between instants. The flow keeps the clock, and runs undisturbed up to the next moment that
/// something else asks for.
pub struct Simulation<'a, 'w> {
    model: &'a Model,
    replication: u32,
    flow: flow::Simulation<'a, 'w>,
    motion: Motion<'a>,
    dynamics: Dynamics<'a>,
    has_started: bool,
    probes: Probes<'a>,
    progress: Option<&'w dyn Fn(Time) -> ControlFlow<()>>,
}

impl<'a, 'w> Simulation<'a, 'w> {
    pub fn new(plan: &'a Plan<'a>, replication: u32, watch: Observers<'w>) -> Simulation<'a, 'w> {
        let model = plan.model;
        let progress = watch.progress;
        let mut flow = flow::Simulation::new(plan, replication, watch);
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

    /// One that nobody watches, so that things which no result reads need not move.
    pub fn for_results(
        plan: &'a Plan<'a>,
        replication: u32,
        watch: Observers<'w>,
    ) -> Simulation<'a, 'w> {
        let mut simulation = Simulation::new(plan, replication, watch);
        if !plan.model.scene.is_read {
            simulation.motion.skip_frames();
        }
        simulation
    }

    /// The next instant at which an event or a step is due.
    pub fn next_instant(&mut self) -> Time {
        self.flow.next_instant().min(self.dynamics.next_step())
    }

    /// Whether some engine wants another step.
    pub fn is_stepping(&self) -> bool {
        self.dynamics.next_step() < Time::NEVER
    }

    /// Runs through that instant.
    pub fn step(&mut self) -> Result<(), Diagnostic> {
        self.start().map_err(|stop| *stop)?;
        let next = self.next_instant();
        self.run_until(next)
    }

    /// Runs until everything that is due at `until` has happened, or to the end of the run.
    pub fn run_until(&mut self, until: Time) -> Result<(), Diagnostic> {
        self.advance(until).map_err(|stop| *stop)
    }

    fn start(&mut self) -> Result<(), Box<Diagnostic>> {
        if std::mem::replace(&mut self.has_started, true) {
            return Ok(());
        }
        self.dynamics
            .start(self.replication, &mut self.motion, &self.flow.facts())?;
        if let Some(rigid) = &self.dynamics.rigid {
            self.flow.attach_bodies(rigid.clone());
        }
        Ok(())
    }

    fn advance(&mut self, until: Time) -> Result<(), Box<Diagnostic>> {
        self.start()?;
        let run = &self.model.run;
        let end = run
            .duration
            .map_or(Time::NEVER, |duration| run.warmup + duration);
        while !self.flow.has_ended() {
            let event = self.flow.next_instant();
            let step = self.dynamics.next_step();
            // With inlets or outlets, any event may wake the bodies, and any step may change the flow.
            let handover = if self.flow.has_bulk() {
                event.min(step)
            } else {
                Time::NEVER
            };
            let (look, may_jump) = self.probes.next_look(self.flow.now(), event.min(handover));
            let is_heeded = self
                .dynamics
                .rigid
                .as_ref()
                .is_some_and(|rigid| rigid.borrow().heeds_flow());
            let stir = if is_heeded { event } else { Time::NEVER };
            // A pause between two looks or steps adds none, so it changes no result.
            let goal = look.min(step).min(handover).min(stir).min(end);
            if may_jump && look == goal && goal > self.flow.now() && goal <= until {
                let flow = self.flow.facts();
                self.probes.look_before(
                    goal,
                    &mut Scope::new(&mut self.motion, &flow, &self.dynamics),
                )?;
            }
            self.flow.run_until(goal.min(until))?;
            let now = self.flow.now();
            let has_ended = self.flow.has_ended();
            if until < goal && !has_ended {
                break;
            }
            if let Some(rigid) = &self.dynamics.rigid
                && now >= stir
            {
                rigid.borrow_mut().stir(now);
            }
            if now >= step || (has_ended && step < Time::NEVER) {
                self.dynamics
                    .step(now, has_ended, &mut self.motion, &self.flow.facts())?;
                self.take_over_assignments()?;
                if self.flow.has_bulk() {
                    self.flow.follow_bodies()?;
                }
                if self
                    .progress
                    .is_some_and(|progress| progress(now).is_break())
                {
                    return Err(Diagnostic::error(Code::Cancelled, "the run was cancelled").into());
                }
            }
            if now >= look || self.flow.has_ended() {
                self.probes.look(&mut Scope::new(
                    &mut self.motion,
                    &self.flow.facts(),
                    &self.dynamics,
                ))?;
            }
        }
        Ok(())
    }

    /// Lets the flow answer to what the rules of crowds have put into `var`s.
    fn take_over_assignments(&mut self) -> Result<(), Diagnostic> {
        let Some(crowds) = self
            .dynamics
            .crowds
            .as_mut()
            .filter(|crowds| !crowds.assigned.is_empty())
        else {
            return Ok(());
        };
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
        let share = crowds.share_at(self.flow.now());
        crowds
            .all
            .iter()
            .map(|crowd| crowd.appearances(share).map_err(|stop| *stop))
            .collect()
    }

    /// Where each thing is now.
    pub fn placements(&mut self) -> Result<&[Placed], Diagnostic> {
        self.start().map_err(|stop| *stop)?;
        let flow = self.flow.facts();
        Scope::new(&mut self.motion, &flow, &self.dynamics)
            .place(self.flow.now())
            .map_err(|stop| *stop)?;
        Ok(self.motion.placed())
    }

    /// As of the last call of [`Simulation::placements`].
    pub fn placed(&self) -> &[Placed] {
        self.motion.placed()
    }

    /// The shape that a thing has now, if an engine has changed it.
    pub fn shape(
        &self,
        thing: diorama_ir::ThingId,
    ) -> Option<std::sync::Arc<diorama_geometry::Shape>> {
        self.dynamics.shape(thing)
    }

    /// The declared bodies that outlets have removed.
    pub fn removed(&self) -> impl Iterator<Item = ThingId> {
        let things = self.model.physics.bodies.iter().map(|body| body.thing);
        things.filter(|thing| {
            self.dynamics
                .rigid
                .as_ref()
                .is_some_and(|rigid| rigid.borrow().is_gone(*thing))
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

    /// Runs to the end.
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
        self.start().map_err(|stop| *stop)?;
        let of_flow = self.flow.outcome()?;
        let flow = self.flow.facts();
        let values = Scope::new(&mut self.motion, &flow, &self.dynamics).values(self.flow.now());
        let (things, readings) = values.map_err(|stop| *stop)?;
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
