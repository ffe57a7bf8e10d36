//! Backward Euler. The velocities at the end of a step are those that make an energy least, and Newton's method finds
//! them: so a step of any length is stable, also where a stiff spring turns.

use diorama_base::diagnostic::Diagnostic;
use diorama_ir::{Link, Measure, Measured};
use glam::{DMat3, DVec3};

use super::grip::Grip;
use super::matrix::{Hinge, Matrix, Tie, dot};
use super::system::{Loads, Outside, Piece, State, System};

const MAX_ROUNDS: usize = 40;
/// The rounds in which a point may still change between sticking, sliding and leaving a body.
const ROUNDS_FOR_GRIPS: usize = 6;
/// The error in a velocity that is good enough, as a share of what the loads alone would change it by.
const TOLERANCE: f64 = 0.01;

struct Problem<'p> {
    system: &'p System<'p>,
    start: &'p State,
    seconds: f64,
    mobilities: Vec<f64>,
    /// Where each velocity would go with no links and no drag, and the drag times the length of the step.
    unhindered: Vec<DVec3>,
    drags: Vec<DMat3>,
    /// At the start, of the springs, the bends and the folds in turn.
    measures: Vec<f64>,
}

/// The energy at some velocities, and its first two derivatives.
struct Trial {
    velocities: Vec<DVec3>,
    energy: f64,
    /// The impulses that are left over.
    residual: Vec<DVec3>,
    matrix: Matrix,
}

impl System<'_> {
    /// `trend` has the accelerations of the last step, which are a good guess at those of this one.
    pub fn implicit(
        &self,
        state: &mut State,
        piece: Piece,
        outside: &mut dyn Outside,
        (trend, grips): (&mut Vec<DVec3>, &mut [Grip]),
    ) -> Result<(), Box<Diagnostic>> {
        let mut ahead = state.clone();
        ahead.drift(piece.length);
        let problem = Problem::new(
            self,
            state,
            piece.length,
            outside.loads(&ahead, piece.start + piece.length)?,
        );
        trend.resize(self.points.len(), DVec3::ZERO);
        let guess = |change: &dyn Fn(usize) -> DVec3| {
            let free = |point: usize| {
                if problem.mobilities[point] > 0.0 {
                    change(point)
                } else {
                    DVec3::ZERO
                }
            };
            (0..trend.len())
                .map(|point| state.velocities[point] + free(point))
                .collect()
        };
        let (mut found, is_settled) =
            problem.solve(guess(&|point| trend[point] * piece.length), grips);
        // Whatever has less energy than standing still has gained none.
        if !is_settled {
            let still: Vec<DVec3> = guess(&|point| -state.velocities[point]);
            if problem.trial(still.clone(), grips).energy < found.energy {
                found = problem.solve(still, grips).0;
            }
        }
        for grip in grips.iter_mut() {
            grip.close(found.velocities[grip.point]);
        }
        *trend = found
            .velocities
            .iter()
            .zip(&state.velocities)
            .map(|(new, old)| (*new - *old) / piece.length)
            .collect();
        state.velocities = found.velocities;
        state.drift(piece.length);
        Ok(())
    }
}

impl<'p> Problem<'p> {
    fn new(
        system: &'p System,
        start: &'p State,
        seconds: f64,
        Loads { forces, drags }: Loads,
    ) -> Problem<'p> {
        let mobilities: Vec<f64> = system.points.iter().map(|point| point.mobility).collect();
        let change =
            |point: usize| (forces[point] * mobilities[point] + system.falls[point]) * seconds;
        let unhindered = (0..forces.len())
            .map(|point| start.velocities[point] + change(point))
            .collect();
        let web = system.web;
        let measures = values(&web.springs, start)
            .chain(values(&web.bends, start))
            .chain(values(&web.folds, start));
        let drags = drags.into_iter().map(|drag| drag * seconds).collect();
        Problem {
            system,
            start,
            seconds,
            mobilities,
            unhindered,
            drags,
            measures: measures.collect(),
        }
    }

    /// Also says whether it has come within the tolerance.
    fn solve(&self, guess: Vec<DVec3>, grips: &mut [Grip]) -> (Trial, bool) {
        let mut trial = self.trial(guess, grips);
        for round in 0..MAX_ROUNDS {
            let error = self.error(&trial);
            let tolerance = self.tolerance(&trial);
            let is_near = round > 0 && error <= tolerance;
            if is_near || error == 0.0 || !error.is_finite() {
                return (trial, true);
            }
            let goal = (0.3 * tolerance).clamp(1e-3 * error, 0.1 * error);
            let way = trial
                .matrix
                .solve(trial.residual.clone(), &self.mobilities, goal);
            let Some(better) = self.search(&trial, &way, grips) else {
                return (trial, false);
            };
            trial = better;
            if round < ROUNDS_FOR_GRIPS && !grips.is_empty() {
                for grip in grips.iter_mut() {
                    grip.review(trial.velocities[grip.point]);
                }
                trial = self.trial(trial.velocities, grips);
            }
        }
        (trial, false)
    }

    fn error(&self, trial: &Trial) -> f64 {
        let errors = trial
            .residual
            .iter()
            .zip(&self.mobilities)
            .map(|(left, mobility)| *left * *mobility);
        errors.map(DVec3::length_squared).fold(0.0, f64::max).sqrt()
    }

    fn tolerance(&self, trial: &Trial) -> f64 {
        let free = (0..self.mobilities.len()).filter(|&point| self.mobilities[point] > 0.0);
        let (count, sum) = free.fold((0.0_f64, 0.0), |(count, sum), point| {
            (
                count + 1.0,
                sum + trial.velocities[point].distance(self.unhindered[point]),
            )
        });
        (TOLERANCE * sum / count.max(1.0)).max(1e-13)
    }

    /// Goes as far along a way as lessens the energy.
    fn search(&self, from: &Trial, way: &[DVec3], grips: &[Grip]) -> Option<Trial> {
        let is_within_rounding = dot(way, &from.residual) <= 1e-9 * from.energy.abs();
        std::iter::successors(Some(1.0), |reach| Some(reach / 2.0))
            .take(12)
            .find_map(|reach: f64| {
                let velocities = from
                    .velocities
                    .iter()
                    .zip(way)
                    .map(|(velocity, way)| *velocity + *way * reach);
                Some(self.trial(velocities.collect(), grips))
                    .filter(|to| to.energy <= from.energy || is_within_rounding)
            })
    }

    fn trial(&self, velocities: Vec<DVec3>, grips: &[Grip]) -> Trial {
        let mut end = State {
            positions: self.start.positions.clone(),
            velocities,
        };
        end.drift(self.seconds);
        let State {
            positions,
            velocities,
        } = end;
        let mut trial = Trial {
            velocities,
            energy: 0.0,
            residual: Vec::new(),
            matrix: Matrix::default(),
        };
        for (point, &mobility) in self.mobilities.iter().enumerate() {
            let mass = if mobility > 0.0 { 1.0 / mobility } else { 0.0 };
            let velocity = trial.velocities[point];
            let mut block = DMat3::from_diagonal(DVec3::splat(mass));
            let mut impulse = (self.unhindered[point] - velocity) * mass;
            trial.energy += impulse.length_squared() * mobility / 2.0;
            if let Some(&drag) = self.drags.get(point).filter(|_| mobility > 0.0) {
                let resisted = drag * velocity;
                trial.energy += resisted.dot(velocity) / 2.0;
                impulse -= resisted;
                block += drag;
            }
            trial.residual.push(impulse);
            trial.matrix.blocks.push(block);
        }
        for grip in grips {
            let (energy, impulse, block) = grip.resistance(trial.velocities[grip.point]);
            trial.energy += energy;
            trial.residual[grip.point] += impulse;
            trial.matrix.blocks[grip.point] += block;
        }
        self.add_links(&positions, &mut trial);
        trial
    }

    fn add_links(&self, positions: &[DVec3], trial: &mut Trial) {
        let web = self.system.web;
        let squared = self.seconds * self.seconds;
        let mut before = self.measures.iter();
        for (spring, &before) in web.springs.iter().zip(&mut before) {
            let (measure, tension, stiffness) = self.add_link(spring, before, positions, trial);
            // What is pressed together would buckle, and that must stay out of a positive matrix.
            let across = if measure.value > 0.0 {
                (tension / measure.value).max(0.0)
            } else {
                spring.stiffness
            };
            let (across, further) = (across * squared, (stiffness - across) * squared);
            trial.matrix.ties.push(Tie {
                points: spring.points,
                way: measure.slopes[1],
                across,
                further,
            });
        }
        for (bend, &before) in web.bends.iter().zip(&mut before) {
            let (measure, torque, stiffness) = self.add_link(bend, before, positions, trial);
            let [one, middle, other] = bend.points;
            let (_, normal) = bend.arms(positions);
            let mut add = |[first, last]: [DVec3; 2], stiffness: f64| {
                let slopes = [first, -first - last, last, DVec3::ZERO]
                    .map(|it| it * stiffness.sqrt() * self.seconds);
                trial.matrix.hinges.push(Hinge {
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
            add(
                [
                    normal * first.length(),
                    normal * last.length().copysign(-cosine),
                ],
                sideways,
            );
        }
        for (fold, &before) in web.folds.iter().zip(&mut before) {
            let (measure, _, stiffness) = self.add_link(fold, before, positions, trial);
            let slopes = measure
                .slopes
                .map(|slope| slope * (stiffness * squared).sqrt());
            trial.matrix.hinges.push(Hinge {
                points: fold.points,
                slopes,
            });
        }
    }

    /// Over one step, a damper is a spring whose rest is where it was `before`. Gives the tension and stiffness of both.
    fn add_link<const N: usize>(
        &self,
        link: &Link<N>,
        before: f64,
        positions: &[DVec3],
        trial: &mut Trial,
    ) -> (Measure<N>, f64, f64)
    where
        Link<N>: Measured<N>,
    {
        let measure = link.measure(positions);
        let damping = link.damping / self.seconds;
        let strain = measure.value - link.rest;
        let change = measure.value - before;
        let tension = link.stiffness * strain + damping * change;
        trial.energy += (link.stiffness * strain * strain + damping * change * change) / 2.0;
        for end in 0..N {
            trial.residual[link.points[end]] -= measure.slopes[end] * (tension * self.seconds);
        }
        (measure, tension, link.stiffness + damping)
    }
}

fn values<const N: usize>(links: &[Link<N>], state: &State) -> impl Iterator<Item = f64>
where
    Link<N>: Measured<N>,
{
    links
        .iter()
        .map(|link| link.measure(&state.positions).value)
}
