//! The equations of motion of the points, and the three explicit integrators.

use diorama_base::diagnostic::Diagnostic;
use diorama_ir::{Link, MassSpringSystem, Measured, Point};
use glam::{DMat3, DVec3};

/// The position and the velocity of each point.
#[derive(Clone, Debug, Default)]
pub struct PointState {
    pub positions: Vec<DVec3>,
    pub velocities: Vec<DVec3>,
}

impl PointState {
    /// Moves the points at their velocities.
    pub fn drift(&mut self, seconds: f64) {
        for (position, velocity) in self.positions.iter_mut().zip(&self.velocities) {
            *position += *velocity * seconds;
        }
    }

    /// Changes the velocities at these accelerations.
    fn kick(&mut self, accelerations: &[DVec3], seconds: f64) {
        for (velocity, change) in self.velocities.iter_mut().zip(accelerations) {
            *velocity += *change * seconds;
        }
    }

    /// This state, moved on at the rates of another.
    fn advanced(
        mut self,
        velocities: &[DVec3],
        accelerations: &[DVec3],
        seconds: f64,
    ) -> PointState {
        for (position, velocity) in self.positions.iter_mut().zip(velocities) {
            *position += *velocity * seconds;
        }
        self.kick(accelerations, seconds);
        self
    }
}

/// What acts on the points beside their links and their weight. Each gets its force, less its drag
/// times its velocity.
pub struct ExternalForces {
    pub forces: Vec<DVec3>,
    /// The drag tensor of each point. It is empty where there is no air.
    pub drags: Vec<DMat3>,
}

/// What an integrator asks for the external forces.
pub trait ForceSource {
    /// Evaluates the forces in a state, at a `time` in seconds from the start of the step.
    fn external_forces(
        &mut self,
        state: &PointState,
        time: f64,
    ) -> Result<ExternalForces, Box<Diagnostic>>;
    /// Like `external_forces`, where only the velocities have changed since the last call.
    fn external_forces_again(
        &mut self,
        state: &PointState,
        time: f64,
    ) -> Result<ExternalForces, Box<Diagnostic>>;
}

/// The equations of motion that an integrator solves.
pub struct Equations<'s> {
    pub mass_spring: &'s MassSpringSystem<'s>,
    /// The points of the mass-spring system, and then those that stand in for the bodies of inlets.
    pub points: &'s [Point],
    /// The acceleration of each point that comes from no external force or link: gravity, and the
    /// estimated reactions on bodies.
    pub base_accelerations: &'s [DVec3],
    /// Whether some force may depend on a velocity.
    pub is_damped: bool,
}

/// A step or a part of one, in seconds from the start of the step.
#[derive(Clone, Copy)]
pub struct Interval {
    pub start: f64,
    pub length: f64,
}

/// The result of integrating, which fails if a formula does.
type Stepped = Result<(), Box<Diagnostic>>;

impl Equations<'_> {
    /// Advances by semi-implicit (symplectic) Euler.
    pub fn euler(
        &self,
        state: &mut PointState,
        interval: Interval,
        source: &mut dyn ForceSource,
    ) -> Stepped {
        let accelerations =
            self.accelerations(state, source.external_forces(state, interval.start)?);
        state.kick(&accelerations, interval.length);
        state.drift(interval.length);
        Ok(())
    }

    /// Advances by position Verlet: drift, kick, drift.
    pub fn verlet(
        &self,
        state: &mut PointState,
        interval: Interval,
        source: &mut dyn ForceSource,
    ) -> Stepped {
        let half = interval.length / 2.0;
        state.drift(half);
        let mut accelerations =
            self.accelerations(state, source.external_forces(state, interval.start + half)?);
        // Damping is of the second order only with the velocities at the middle too.
        if self.is_damped {
            let mut middle = state.clone();
            middle.kick(&accelerations, half);
            accelerations = self.accelerations(
                &middle,
                source.external_forces_again(&middle, interval.start + half)?,
            );
        }
        state.kick(&accelerations, interval.length);
        state.drift(half);
        Ok(())
    }

    /// Advances by the classical Runge–Kutta method of the fourth order.
    pub fn rk4(
        &self,
        state: &mut PointState,
        interval: Interval,
        source: &mut dyn ForceSource,
    ) -> Stepped {
        let mut trial = state.clone();
        let mut end = state.clone();
        // Each stage has its time, its weight, and the time of the next stage.
        let stages = [
            (0.0, 1.0, 0.5),
            (0.5, 2.0, 0.5),
            (0.5, 2.0, 1.0),
            (1.0, 1.0, 0.0),
        ];
        for (at, weight, next) in stages {
            let external_forces =
                source.external_forces(&trial, interval.start + at * interval.length)?;
            let accelerations = self.accelerations(&trial, external_forces);
            end = end.advanced(
                &trial.velocities,
                &accelerations,
                weight * interval.length / 6.0,
            );
            trial =
                state
                    .clone()
                    .advanced(&trial.velocities, &accelerations, next * interval.length);
        }
        *state = end;
        Ok(())
    }

    fn accelerations(
        &self,
        state: &PointState,
        ExternalForces { mut forces, drags }: ExternalForces,
    ) -> Vec<DVec3> {
        pull(&self.mass_spring.springs, state, &mut forces);
        pull(&self.mass_spring.bends, state, &mut forces);
        pull(&self.mass_spring.folds, state, &mut forces);
        for ((force, drag), velocity) in forces.iter_mut().zip(&drags).zip(&state.velocities) {
            *force -= *drag * *velocity;
        }
        for ((force, point), base) in forces
            .iter_mut()
            .zip(self.points)
            .zip(self.base_accelerations)
        {
            *force = if point.mobility > 0.0 {
                *force * point.mobility + *base
            } else {
                DVec3::ZERO
            };
        }
        forces
    }
}

/// Adds the forces with which links pull on their points.
fn pull<const N: usize>(links: &[Link<N>], state: &PointState, forces: &mut [DVec3])
where
    Link<N>: Measured<N>,
{
    for link in links {
        let measure = link.measure(&state.positions);
        let tension = link.tension(&measure, &state.velocities);
        for end in 0..N {
            forces[link.points[end]] -= measure.slopes[end] * tension;
        }
    }
}
