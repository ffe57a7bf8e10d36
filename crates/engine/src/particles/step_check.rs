//! Checks that the step is not too long for a `force`.
//!
//! A formula has no `stiffness` to read, so that is estimated by finite differences: the formula is
//! evaluated at the position and at the velocity that each point is about to have.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::StepDemand;
use glam::DVec3;

use super::equations::PointState;
use super::forces::StepForces;

/// How many times as far a force that seems stiff is tried again. One that only jumps, as dry
/// friction does, feeds no oscillation.
const FURTHER: f64 = 16.0;
/// The safety factor on the `substeps` that an error asks for, since the force may be stiffer
/// elsewhere.
const SPARE: f64 = 2.0;

impl StepForces<'_, '_, '_> {
    /// Fails if a step of `seconds` is too long for the `force` formulas in this state.
    pub fn check_step(&mut self, state: &PointState, seconds: f64) -> Result<(), Box<Diagnostic>> {
        let forces = self.formula_forces(state)?;
        let run = &self.engine.model.run;
        let near = self.needed_rates(state, &forces, seconds, 1.0);
        if near.iter().all(|&rate| rate <= run.step_rate()) {
            return Ok(());
        }
        let far = self.needed_rates(state, &forces, seconds, FURTHER);
        let rates = near
            .iter()
            .zip(far)
            .map(|(near, far)| near.min(far))
            .enumerate();
        let highest = rates.max_by(|one, other| one.1.total_cmp(&other.1));
        let Some((point, rate)) = highest.filter(|&(_, rate)| rate > run.step_rate()) else {
            return Ok(());
        };
        let owner = self.points[point].owner;
        let message = format!(
            "at {}, a step is too long for the force on {}, which needs `substeps: {}`",
            self.start,
            self.engine.name(owner),
            (SPARE * rate / run.fps).ceil()
        );
        let help = "set that in `run`, or make the force a `spring`";
        let error = Diagnostic::error(Code::Step, message).help(help);
        Err(self.engine.with_labels(error, &[owner]))
    }

    /// The steps in a second that each point needs, judged over so many `steps` of its motion.
    fn needed_rates(
        &mut self,
        state: &PointState,
        forces: &[DVec3],
        seconds: f64,
        steps: f64,
    ) -> Vec<f64> {
        let gravity = self.engine.model.physics.gravity;
        let mut gains = vec![DVec3::ZERO; forces.len()];
        let mut displacements = gains.clone();
        let mut moved = state.clone();
        let mut accelerated = state.clone();
        let points = self.points.iter().enumerate();
        for (index, point) in points.filter(|(_, point)| point.mobility > 0.0) {
            let gain = (forces[index] * point.mobility + gravity) * seconds;
            gains[index] = gain * steps;
            displacements[index] = (state.velocities[index] + gain) * seconds * steps;
            accelerated.velocities[index] += gains[index];
            moved.positions[index] += displacements[index];
        }
        let stiffnesses = self.resistances(&moved, &displacements, forces);
        let dampings = self.resistances(&accelerated, &gains, forces);
        let rate = |(stiffness, damping)| {
            let mut demand = StepDemand::default();
            demand.add(stiffness, damping, None, "");
            demand.rate()
        };
        stiffnesses.into_iter().zip(dampings).map(rate).collect()
    }

    /// The acceleration with which the forces oppose each point's change, for each unit of that
    /// change.
    fn resistances(
        &mut self,
        changed: &PointState,
        changes: &[DVec3],
        forces: &[DVec3],
    ) -> Vec<f64> {
        // The points have not got there, so a formula that fails there is no mistake yet.
        let Ok(tried) = self.formula_forces(changed) else {
            return vec![0.0; forces.len()];
        };
        // A force that reads other things may change with the one that moves most.
        let greatest = changes
            .iter()
            .map(|change| change.length())
            .fold(0.0, f64::max);
        let resistance = |index: usize| {
            let size = if self.engine.reads_others {
                greatest
            } else {
                changes[index].length()
            };
            let opposing = (forces[index] - tried[index]).dot(changes[index].normalize_or_zero());
            if opposing > 0.0 {
                opposing * self.points[index].mobility / size
            } else {
                0.0
            }
        };
        (0..forces.len()).map(resistance).collect()
    }
}
