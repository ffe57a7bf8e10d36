//! What an integrator works on, and the three explicit ones.

use diorama_base::diagnostic::Diagnostic;
use diorama_ir::{Link, MassSpringSystem, Measured, Point};
use glam::{DMat3, DVec3};

#[derive(Clone, Debug, Default)]
pub struct State {
    pub positions: Vec<DVec3>,
    pub velocities: Vec<DVec3>,
}

impl State {
    pub fn drift(&mut self, seconds: f64) {
        for (position, velocity) in self.positions.iter_mut().zip(&self.velocities) {
            *position += *velocity * seconds;
        }
    }

    fn kick(&mut self, accelerations: &[DVec3], seconds: f64) {
        for (velocity, change) in self.velocities.iter_mut().zip(accelerations) {
            *velocity += *change * seconds;
        }
    }

    /// Moved on at the rates of another state.
    fn advanced(mut self, velocities: &[DVec3], accelerations: &[DVec3], seconds: f64) -> State {
        for (position, velocity) in self.positions.iter_mut().zip(velocities) {
            *position += *velocity * seconds;
        }
        self.kick(accelerations, seconds);
        self
    }
}

/// What acts on each point beside its links and its weight: its force, less its drag times its velocity.
pub struct Loads {
    pub forces: Vec<DVec3>,
    /// Empty where there is no air.
    pub drags: Vec<DMat3>,
}

pub trait Outside {
    /// At a time within the step, in seconds from its start.
    fn loads(&mut self, state: &State, time: f64) -> Result<Loads, Box<Diagnostic>>;
    /// The same where only the velocities have changed since the last call.
    fn loads_again(&mut self, state: &State, time: f64) -> Result<Loads, Box<Diagnostic>>;
}

pub struct System<'s> {
    pub web: &'s MassSpringSystem<'s>,
    /// Those of the web, and then the bodies of inlets.
    pub points: &'s [Point],
    /// The acceleration of each point that is due to no load or link.
    pub falls: &'s [DVec3],
    /// Whether some force may depend on a velocity.
    pub is_damped: bool,
}

/// A step, or a piece of one, in seconds from the start of the step.
#[derive(Clone, Copy)]
pub struct Piece {
    pub start: f64,
    pub length: f64,
}

type Stepped = Result<(), Box<Diagnostic>>;

impl System<'_> {
    pub fn euler(&self, state: &mut State, piece: Piece, outside: &mut dyn Outside) -> Stepped {
        let accelerations = self.accelerations(state, outside.loads(state, piece.start)?);
        state.kick(&accelerations, piece.length);
        state.drift(piece.length);
        Ok(())
    }

    pub fn verlet(&self, state: &mut State, piece: Piece, outside: &mut dyn Outside) -> Stepped {
        let half = piece.length / 2.0;
        state.drift(half);
        let mut accelerations =
            self.accelerations(state, outside.loads(state, piece.start + half)?);
        // Damping is of the second order only with the velocities at the middle too.
        if self.is_damped {
            let mut middle = state.clone();
            middle.kick(&accelerations, half);
            accelerations =
                self.accelerations(&middle, outside.loads_again(&middle, piece.start + half)?);
        }
        state.kick(&accelerations, piece.length);
        state.drift(half);
        Ok(())
    }

    pub fn rk4(&self, state: &mut State, piece: Piece, outside: &mut dyn Outside) -> Stepped {
        let mut trial = state.clone();
        let mut end = state.clone();
        for (at, weight, next) in [
            (0.0, 1.0, 0.5),
            (0.5, 2.0, 0.5),
            (0.5, 2.0, 1.0),
            (1.0, 1.0, 0.0),
        ] {
            let accelerations = self.accelerations(
                &trial,
                outside.loads(&trial, piece.start + at * piece.length)?,
            );
            end = end.advanced(
                &trial.velocities,
                &accelerations,
                weight * piece.length / 6.0,
            );
            trial = state
                .clone()
                .advanced(&trial.velocities, &accelerations, next * piece.length);
        }
        *state = end;
        Ok(())
    }

    fn accelerations(&self, state: &State, Loads { mut forces, drags }: Loads) -> Vec<DVec3> {
        pull(&self.web.springs, state, &mut forces);
        pull(&self.web.bends, state, &mut forces);
        pull(&self.web.folds, state, &mut forces);
        for ((force, drag), velocity) in forces.iter_mut().zip(&drags).zip(&state.velocities) {
            *force -= *drag * *velocity;
        }
        for ((force, point), fall) in forces.iter_mut().zip(self.points).zip(self.falls) {
            *force = if point.mobility > 0.0 {
                *force * point.mobility + *fall
            } else {
                DVec3::ZERO
            };
        }
        forces
    }
}

fn pull<const N: usize>(links: &[Link<N>], state: &State, forces: &mut [DVec3])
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
