//! Whether the step is too long for a `force`. A formula has no `stiffness` to read, so it is tried at the place and at
//! the velocity that each point is about to have.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::Demand;
use glam::DVec3;

use super::forces::Surroundings;
use super::system::State;

/// A force that only jumps, as dry friction does, feeds no swing. So a stiff one is tried again so many times as far.
const FURTHER: f64 = 16.0;
/// The steps that are asked for are so many times as many as would just do, since the force may be stiffer elsewhere.
const SPARE: f64 = 2.0;

impl Surroundings<'_, '_, '_> {
    pub fn check_step(&mut self, state: &State, seconds: f64) -> Result<(), Box<Diagnostic>> {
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
        Err(self
            .engine
            .pointing(Diagnostic::error(Code::Step, message).help(help), &[owner]))
    }

    /// For each point, the steps in a second that it needs, judged over so many `steps` of its motion.
    fn needed_rates(
        &mut self,
        state: &State,
        forces: &[DVec3],
        seconds: f64,
        steps: f64,
    ) -> Vec<f64> {
        let gravity = self.engine.model.physics.gravity;
        let mut gains = vec![DVec3::ZERO; forces.len()];
        let mut ways = gains.clone();
        let mut moved = state.clone();
        let mut sped = state.clone();
        for (place, point) in self
            .points
            .iter()
            .enumerate()
            .filter(|(_, point)| point.mobility > 0.0)
        {
            let gain = (forces[place] * point.mobility + gravity) * seconds;
            gains[place] = gain * steps;
            ways[place] = (state.velocities[place] + gain) * seconds * steps;
            sped.velocities[place] += gains[place];
            moved.positions[place] += ways[place];
        }
        let stiffnesses = self.resistances(&moved, &ways, forces);
        let dampings = self.resistances(&sped, &gains, forces);
        let rate = |(stiffness, damping)| {
            let mut demand = Demand::default();
            demand.add(stiffness, damping, None, "");
            demand.rate()
        };
        stiffnesses.into_iter().zip(dampings).map(rate).collect()
    }

    /// For each point, the acceleration with which the forces oppose its change, for each unit of that.
    fn resistances(&mut self, changed: &State, changes: &[DVec3], forces: &[DVec3]) -> Vec<f64> {
        // The points have not got there, so a formula that fails there is no mistake yet.
        let Ok(tried) = self.formula_forces(changed) else {
            return vec![0.0; forces.len()];
        };
        // A force that reads other things may change with the one that moves most.
        let greatest = changes
            .iter()
            .map(|change| change.length())
            .fold(0.0, f64::max);
        let resistance = |place: usize| {
            let size = if self.engine.reads_others {
                greatest
            } else {
                changes[place].length()
            };
            let opposing = (forces[place] - tried[place]).dot(changes[place].normalize_or_zero());
            if opposing > 0.0 {
                opposing * self.points[place].mobility / size
            } else {
                0.0
            }
        };
        (0..forces.len()).map(resistance).collect()
    }
}
