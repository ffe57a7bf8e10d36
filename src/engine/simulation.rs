//! One replication of a whole model: the flow, the scene and the probes, on one clock.

use std::ops::{Deref, DerefMut};

use super::motion::{Motion, Placed, Probes};
use super::{Outcome, Plan, Watch, flow};
use crate::diagnostic::Diagnostic;
use crate::ir::{Model, Time};

/// Runs one replication from start to end.
pub fn simulate(plan: &Plan, replication: u32, watch: Watch) -> Result<Outcome, Diagnostic> {
    let mut simulation = Simulation::new(plan, replication, watch);
    simulation.run_until(Time::NEVER)?;
    simulation.outcome()
}

/// It can be paused between instants. The flow keeps the clock, and runs undisturbed up to the next moment that
/// something else asks for.
pub struct Simulation<'a, 'w> {
    model: &'a Model,
    replication: u32,
    flow: flow::Simulation<'a, 'w>,
    motion: Motion<'a>,
    probes: Probes<'a>,
}

impl<'a, 'w> Simulation<'a, 'w> {
    pub fn new(plan: &'a Plan<'a>, replication: u32, watch: Watch<'w>) -> Simulation<'a, 'w> {
        let (model, flow) = (plan.model, flow::Simulation::new(plan, replication, watch));
        let motion = Motion::new(model, replication);
        Simulation { model, replication, flow, probes: Probes::new(model), motion }
    }

    /// Runs through the next instant at which something is due.
    pub fn step(&mut self) -> Result<(), Diagnostic> {
        let next = self.flow.next_instant();
        self.run_until(next)
    }

    /// Runs until everything that is due at `until` has happened, or to the end of the run.
    pub fn run_until(&mut self, until: Time) -> Result<(), Diagnostic> {
        let run = &self.model.run;
        let end = run.duration.map_or(Time::NEVER, |duration| run.warmup + duration);
        while !self.flow.has_ended() {
            let (look, may_jump) = self.probes.next_look(self.flow.now(), self.flow.next_instant());
            // A pause between two looks adds none, so it changes no result.
            let goal = look.min(end);
            if until < goal {
                self.flow.run_until(until)?;
                if !self.flow.has_ended() {
                    return Ok(());
                }
            } else {
                if may_jump && look == goal && goal > self.flow.now() {
                    self.probes.look_before(goal, &mut self.motion, &self.flow.facts()).map_err(|stop| *stop)?;
                }
                self.flow.run_until(goal)?;
            }
            self.probes.look(&mut self.motion, &self.flow.facts()).map_err(|stop| *stop)?;
        }
        Ok(())
    }

    /// Where each thing is now.
    pub fn placements(&mut self) -> Result<&[Placed], Diagnostic> {
        self.motion.update(&self.flow.facts(), self.flow.now()).map_err(|stop| *stop)?;
        Ok(self.motion.placed())
    }

    /// The results up to now.
    pub fn outcome(&mut self) -> Result<Outcome, Diagnostic> {
        let flow = self.flow.outcome()?;
        self.placements()?;
        let mut outcome = Outcome { things: self.motion.values(), probes: self.probes.values(), ..flow };
        outcome.add_reports(self.model, self.replication)?;
        Ok(outcome)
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
