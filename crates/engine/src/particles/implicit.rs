//! Backward Euler, posed as a minimization. The velocities at the end of a step are those of least
//! energy, and Newton's method with a line search finds them. So a step of any length is stable,
//! even where a stiff spring turns.

use diorama_base::diagnostic::Diagnostic;
use diorama_ir::{Link, Measure, Measured};
use glam::{DMat3, DVec3};

use super::equations::{Equations, ExternalForces, ForceSource, Interval, PointState};
use super::implicit_contact::ImplicitContact;
use super::matrix::{AngleTerm, Hessian, SpringTerm, dot};

/// The most iterations of Newton's method.
const MAX_ROUNDS: usize = 40;
/// The most step sizes that the line search tries.
const MAX_HALVINGS: usize = 12;
/// The iterations in which a point may still change between sticking, sliding and leaving a body.
const ROUNDS_FOR_CONTACTS: usize = 6;
/// The error in a velocity that is good enough, as a share of the mean change that links, drag and
/// contacts make.
const TOLERANCE: f64 = 0.01;

/// The minimization problem of one implicit step.
struct Minimization<'p> {
    equations: &'p Equations<'p>,
    start: &'p PointState,
    seconds: f64,
    /// The inverse mass of each point, which is 0 for one that is held.
    mobilities: Vec<f64>,
    /// The velocity that each point would reach with no links and no drag.
    unconstrained: Vec<DVec3>,
    /// The drag tensor of each point, times the length of the step.
    drags: Vec<DMat3>,
    /// The lengths and angles at the start: of the springs, the bends and the folds in turn.
    measures: Vec<f64>,
}

/// The energy at some velocities, and its first two derivatives.
struct Iterate {
    velocities: Vec<DVec3>,
    energy: f64,
    /// The impulses that are left over, which are the negative gradient.
    residual: Vec<DVec3>,
    matrix: Hessian,
}

impl Equations<'_> {
    /// Advances by backward Euler. `last_accelerations` are the first guess, and are replaced by
    /// those of this step.
    pub fn implicit(
        &self,
        state: &mut PointState,
        interval: Interval,
        source: &mut dyn ForceSource,
        last_accelerations: &mut Vec<DVec3>,
        implicit_contacts: &mut [ImplicitContact],
    ) -> Result<(), Box<Diagnostic>> {
        let mut ahead = state.clone();
        ahead.drift(interval.length);
        let external_forces = source.external_forces(&ahead, interval.start + interval.length)?;
        let problem = Minimization::new(self, state, interval.length, external_forces);
        last_accelerations.resize(self.points.len(), DVec3::ZERO);
        let guess = |change: &dyn Fn(usize) -> DVec3| {
            let free = |point: usize| {
                if problem.mobilities[point] > 0.0 {
                    change(point)
                } else {
                    DVec3::ZERO
                }
            };
            (0..last_accelerations.len())
                .map(|point| state.velocities[point] + free(point))
                .collect()
        };
        let (mut found, is_settled) = problem.solve(
            guess(&|point| last_accelerations[point] * interval.length),
            implicit_contacts,
        );
        // Whatever has less energy than standing still has gained none.
        if !is_settled {
            let still: Vec<DVec3> = guess(&|point| -state.velocities[point]);
            if problem.iterate(still.clone(), implicit_contacts).energy < found.energy {
                found = problem.solve(still, implicit_contacts).0;
            }
        }
        for contact in implicit_contacts.iter_mut() {
            contact.finish(found.velocities[contact.point]);
        }
        let changes = found.velocities.iter().zip(&state.velocities);
        *last_accelerations = changes
            .map(|(new, old)| (*new - *old) / interval.length)
            .collect();
        state.velocities = found.velocities;
        state.drift(interval.length);
        Ok(())
    }
}

impl<'p> Minimization<'p> {
    fn new(
        equations: &'p Equations,
        start: &'p PointState,
        seconds: f64,
        ExternalForces { forces, drags }: ExternalForces,
    ) -> Minimization<'p> {
        let mobilities: Vec<f64> = equations
            .points
            .iter()
            .map(|point| point.mobility)
            .collect();
        let change = |point: usize| {
            (forces[point] * mobilities[point] + equations.base_accelerations[point]) * seconds
        };
        let unconstrained = (0..forces.len())
            .map(|point| start.velocities[point] + change(point))
            .collect();
        let mass_spring = equations.mass_spring;
        let measures = values(&mass_spring.springs, start)
            .chain(values(&mass_spring.bends, start))
            .chain(values(&mass_spring.folds, start));
        let drags = drags.into_iter().map(|drag| drag * seconds).collect();
        Minimization {
            equations,
            start,
            seconds,
            mobilities,
            unconstrained,
            drags,
            measures: measures.collect(),
        }
    }

    /// Runs Newton's method from a guess. Also returns whether it has converged.
    fn solve(
        &self,
        guess: Vec<DVec3>,
        implicit_contacts: &mut [ImplicitContact],
    ) -> (Iterate, bool) {
        let mut iterate = self.iterate(guess, implicit_contacts);
        for round in 0..MAX_ROUNDS {
            let error = self.error(&iterate);
            let tolerance = self.tolerance(&iterate);
            let is_near = round > 0 && error <= tolerance;
            if is_near || error == 0.0 || !error.is_finite() {
                return (iterate, true);
            }
            let goal = (0.3 * tolerance).clamp(1e-3 * error, 0.1 * error);
            let direction = iterate
                .matrix
                .solve(iterate.residual.clone(), &self.mobilities, goal);
            let Some(better) = self.line_search(&iterate, &direction, implicit_contacts) else {
                return (iterate, false);
            };
            iterate = better;
            if round < ROUNDS_FOR_CONTACTS && !implicit_contacts.is_empty() {
                for contact in implicit_contacts.iter_mut() {
                    contact.update_mode(iterate.velocities[contact.point]);
                }
                iterate = self.iterate(iterate.velocities, implicit_contacts);
            }
        }
        (iterate, false)
    }

    /// The greatest error in the velocity of a point.
    fn error(&self, iterate: &Iterate) -> f64 {
        let errors = iterate
            .residual
            .iter()
            .zip(&self.mobilities)
            .map(|(left, mobility)| *left * *mobility);
        errors.map(DVec3::length_squared).fold(0.0, f64::max).sqrt()
    }

    /// The error in a velocity that is good enough at an iterate.
    fn tolerance(&self, iterate: &Iterate) -> f64 {
        let free = (0..self.mobilities.len()).filter(|&point| self.mobilities[point] > 0.0);
        let mut count = 0.0_f64;
        let mut sum = 0.0;
        for point in free {
            count += 1.0;
            sum += iterate.velocities[point].distance(self.unconstrained[point]);
        }
        (TOLERANCE * sum / count.max(1.0)).max(1e-13)
    }

    /// A backtracking line search: halves the step along a direction until the energy does not
    /// rise.
    fn line_search(
        &self,
        from: &Iterate,
        direction: &[DVec3],
        implicit_contacts: &[ImplicitContact],
    ) -> Option<Iterate> {
        let is_within_rounding = dot(direction, &from.residual) <= 1e-9 * from.energy.abs();
        let mut step_size = 1.0;
        for _ in 0..MAX_HALVINGS {
            let pairs = from.velocities.iter().zip(direction);
            let velocities = pairs.map(|(velocity, direction)| *velocity + *direction * step_size);
            let to = self.iterate(velocities.collect(), implicit_contacts);
            if to.energy <= from.energy || is_within_rounding {
                return Some(to);
            }
            step_size /= 2.0;
        }
        None
    }

    /// Evaluates the energy, its gradient and its Hessian at these velocities.
    fn iterate(&self, velocities: Vec<DVec3>, implicit_contacts: &[ImplicitContact]) -> Iterate {
        let mut end = PointState {
            positions: self.start.positions.clone(),
            velocities,
        };
        end.drift(self.seconds);
        let PointState {
            positions,
            velocities,
        } = end;
        let mut iterate = Iterate {
            velocities,
            energy: 0.0,
            residual: Vec::new(),
            matrix: Hessian::default(),
        };
        for (point, &mobility) in self.mobilities.iter().enumerate() {
            let mass = if mobility > 0.0 { 1.0 / mobility } else { 0.0 };
            let velocity = iterate.velocities[point];
            let mut block = DMat3::from_diagonal(DVec3::splat(mass));
            let mut impulse = (self.unconstrained[point] - velocity) * mass;
            iterate.energy += impulse.length_squared() * mobility / 2.0;
            if mobility > 0.0
                && let Some(&drag) = self.drags.get(point)
            {
                let resisted = drag * velocity;
                iterate.energy += resisted.dot(velocity) / 2.0;
                impulse -= resisted;
                block += drag;
            }
            iterate.residual.push(impulse);
            iterate.matrix.blocks.push(block);
        }
        for contact in implicit_contacts {
            let (energy, impulse, block) = contact.resistance(iterate.velocities[contact.point]);
            iterate.energy += energy;
            iterate.residual[contact.point] += impulse;
            iterate.matrix.blocks[contact.point] += block;
        }
        self.add_links(&positions, &mut iterate);
        iterate
    }

    /// Adds the terms of all springs, bends and folds.
    fn add_links(&self, positions: &[DVec3], iterate: &mut Iterate) {
        let mass_spring = self.equations.mass_spring;
        let squared = self.seconds * self.seconds;
        let mut before = self.measures.iter();
        for (spring, &before) in mass_spring.springs.iter().zip(&mut before) {
            let (measure, tension, stiffness) = self.add_link(spring, before, positions, iterate);
            // What is pressed together would buckle, and that must stay out of a positive matrix.
            let across = if measure.value > 0.0 {
                (tension / measure.value).max(0.0)
            } else {
                spring.stiffness
            };

            iterate.matrix.springs.push(SpringTerm {
                points: spring.points,
                direction: measure.slopes[1],
                across: across * squared,
                further: (stiffness - across) * squared,
            });
        }
        for (bend, &before) in mass_spring.bends.iter().zip(&mut before) {
            let (measure, torque, stiffness) = self.add_link(bend, before, positions, iterate);
            let [one, middle, other] = bend.points;
            let (_, normal) = bend.arms(positions);
            let mut add = |[first, last]: [DVec3; 2], stiffness: f64| {
                let slopes = [first, -first - last, last, DVec3::ZERO]
                    .map(|slope| slope * stiffness.sqrt() * self.seconds);
                iterate.matrix.angles.push(AngleTerm {
                    points: [one, middle, other, other],
                    slopes,
                });
            };
            let [first, _, last] = measure.slopes;
            add([first, last], stiffness);
            // Near a straight line it is as stiff out of its plane as in it.
            let (sine, cosine) = libm::sincos(measure.value);
            let sideways = if sine > 1e-6 {
                (torque * cosine / sine).max(0.0).min(stiffness)
            } else {
                stiffness
            };
            let out_of_plane = [
                normal * first.length(),
                normal * last.length().copysign(-cosine),
            ];
            add(out_of_plane, sideways);
        }
        for (fold, &before) in mass_spring.folds.iter().zip(&mut before) {
            let (measure, _, stiffness) = self.add_link(fold, before, positions, iterate);
            let slopes = measure
                .slopes
                .map(|slope| slope * (stiffness * squared).sqrt());
            iterate.matrix.angles.push(AngleTerm {
                points: fold.points,
                slopes,
            });
        }
    }

    /// Adds the energy and the impulses of one link. Over one step, its damper is a spring whose
    /// rest is where the link was `before`. Returns its measure, and the tension and stiffness of
    /// both together.
    fn add_link<const N: usize>(
        &self,
        link: &Link<N>,
        before: f64,
        positions: &[DVec3],
        iterate: &mut Iterate,
    ) -> (Measure<N>, f64, f64)
    where
        Link<N>: Measured<N>,
    {
        let measure = link.measure(positions);
        let damping = link.damping / self.seconds;
        let strain = measure.value - link.rest;
        let change = measure.value - before;
        let tension = link.stiffness * strain + damping * change;
        iterate.energy += (link.stiffness * strain * strain + damping * change * change) / 2.0;
        for end in 0..N {
            iterate.residual[link.points[end]] -= measure.slopes[end] * (tension * self.seconds);
        }
        (measure, tension, link.stiffness + damping)
    }
}

/// The length or the angle of each link.
fn values<const N: usize>(links: &[Link<N>], state: &PointState) -> impl Iterator<Item = f64>
where
    Link<N>: Measured<N>,
{
    links
        .iter()
        .map(|link| link.measure(&state.positions).value)
}
