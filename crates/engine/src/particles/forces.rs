//! The external forces on points: `force` formulas, the drag of the air, and gravitational
//! attraction.

use std::f64::consts::SQRT_2;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::fault;
use diorama_formula::random::Stream;
use diorama_geometry::{Placement, outer};
use diorama_ir::{Formula, Part, Point, Reading, ThingId, Time, Value};
use glam::{DMat3, DVec3};

use super::equations::{ExternalForces, ForceSource, PointState};
use super::{AppliedForce, Particles};
use crate::crowd::SteeredPoint;
use crate::dynamics::Simulated;
use crate::motion::Scope;

/// The gravitational constant in m³/(kg·s²), after CODATA 2022.
const GRAVITATION: f64 = 6.674_30e-11;
/// The drag of air along a face of cloth, as a share of that across it.
const SKIN_FRICTION: f64 = 0.04;
/// How many steps two masses get in the time that they take to swing round each other by a radian.
const STEPS_A_RADIAN: f64 = 10.0;

/// The result of evaluating formulas, which may stop the run.
type EvalResult<T> = Result<T, Box<Diagnostic>>;

/// The source of the external forces during one step.
pub struct StepForces<'r, 's, 'a> {
    pub engine: &'r Particles<'a>,
    pub scope: &'r mut Scope<'s, 'a>,
    pub points: &'r [Point],
    /// The time at which the step starts.
    pub start: Time,
    /// The wind at each point, as last evaluated. It is empty if the air does nothing.
    pub winds: Vec<DVec3>,
    /// The force of attraction on each point, as last evaluated.
    pub attractions: Vec<DVec3>,
    /// The forces of desires, each with its point. They hold for the whole step.
    pub steering_forces: Vec<(usize, DVec3)>,
}

/// The point that a force is evaluated for, which is `self` in its formula.
#[derive(Clone, Copy)]
struct Target {
    thing: Option<ThingId>,
    placement: Placement,
    velocity: DVec3,
    mass: f64,
}

impl ForceSource for StepForces<'_, '_, '_> {
    fn external_forces(&mut self, state: &PointState, time: f64) -> EvalResult<ExternalForces> {
        self.expose_trial(state);
        self.evaluate_wind(state, self.start + Time::from_seconds(time))?;
        self.attractions = vec![DVec3::ZERO; self.points.len()];
        if self.engine.model.soft.attraction {
            attract(self.points, &state.positions, &mut self.attractions);
        }
        self.sum_forces(state, time)
    }

    fn external_forces_again(
        &mut self,
        state: &PointState,
        time: f64,
    ) -> EvalResult<ExternalForces> {
        self.expose_trial(state);
        self.sum_forces(state, time)
    }
}

impl StepForces<'_, '_, '_> {
    /// Lets formulas read the integrator's trial state. A force that read the points a step late
    /// would feed an oscillation.
    fn expose_trial(&mut self, state: &PointState) {
        if self.engine.reads_others {
            self.engine.trial.replace(Some(state.clone()));
            self.scope.invalidate_placements();
        }
    }

    /// Sums the external forces, with the winds and attractions as last evaluated.
    fn sum_forces(&mut self, state: &PointState, time: f64) -> EvalResult<ExternalForces> {
        let mut forces = self.attractions.clone();
        for &(point, force) in self.steering_forces.iter() {
            forces[point] += force;
        }
        self.add_formulas(state, time, &mut forces)?;
        let drags = self.drags(state);
        for ((force, drag), wind) in forces.iter_mut().zip(&drags).zip(&self.winds) {
            *force += *drag * *wind;
        }
        Ok(ExternalForces { forces, drags })
    }

    /// The sum of the `force` formulas alone on each point, at the start of the step.
    pub fn formula_forces(&mut self, state: &PointState) -> EvalResult<Vec<DVec3>> {
        self.expose_trial(state);
        let mut forces = vec![DVec3::ZERO; self.points.len()];
        self.add_formulas(state, 0.0, &mut forces)?;
        Ok(forces)
    }

    /// Adds the `force` formulas that are not desires. The force on a cloth is spread over its
    /// points by mass.
    fn add_formulas(
        &mut self,
        state: &PointState,
        time: f64,
        forces: &mut [DVec3],
    ) -> EvalResult<()> {
        let engine = self.engine;
        let now = self.start + Time::from_seconds(time);
        for applied in &engine.applied {
            if applied.force.steering.is_some() {
                continue;
            }
            match engine.mass_spring.parts[applied.thing.index()] {
                Some(Part::Particle(point) | Part::Body(point))
                    if self.points[point].mobility > 0.0 =>
                {
                    forces[point] += self.force(applied, self.target(point, state), now)?;
                }
                Some(Part::Cloth(cloth)) => {
                    let cloth = &engine.mass_spring.cloth_meshes[cloth];
                    let mut known = None;
                    for point in cloth.points.clone() {
                        let whole = match known {
                            Some(whole) if !applied.reads_self => whole,
                            _ => self.force(applied, self.target(point, state), now)?,
                        };
                        known = Some(whole);
                        forces[point] += whole * (self.points[point].mass / cloth.mass);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Evaluates the forces that are desires, as a step begins. Each point of a cloth steers for
    /// itself.
    pub fn steer(&mut self, state: &PointState, seconds: f64) -> EvalResult<()> {
        let engine = self.engine;
        for (range, steering) in engine.steering_forces.borrow_mut().iter_mut() {
            let mut points = Vec::new();
            let mut things = Vec::new();
            for applied in &engine.applied[range.clone()] {
                let own = match engine.mass_spring.parts[applied.thing.index()] {
                    Some(Part::Particle(point) | Part::Body(point)) => point..point + 1,
                    Some(Part::Cloth(cloth)) => {
                        engine.mass_spring.cloth_meshes[cloth].points.clone()
                    }
                    _ => 0..0,
                };
                for point in own {
                    let target = Some(self.target(point, state));
                    let desires =
                        self.value(&applied.force.value, target, self.start, &applied.stream)?;
                    let position = state.positions[point];
                    let velocity = state.velocities[point];
                    things.push(SteeredPoint {
                        position,
                        velocity,
                        radius: self.points[point].radius,
                        desires,
                    });
                    points.push(point);
                }
            }
            let accelerations = steering.accelerations(&things, self.start, seconds)?;
            for (point, acceleration) in points.into_iter().zip(accelerations) {
                let Point { mass, mobility, .. } = self.points[point];
                if mobility > 0.0 {
                    self.steering_forces.push((point, acceleration * mass));
                }
            }
        }
        Ok(())
    }

    /// Evaluates a `force` for one point, in newtons.
    fn force(&mut self, applied: &AppliedForce, target: Target, now: Time) -> EvalResult<DVec3> {
        self.vector(&applied.force.value, Some(target), now, &applied.stream)
    }

    /// A point as `self`. A point of cloth has the mass of the whole cloth, since the formula gives
    /// the force on the whole.
    fn target(&self, point: usize, state: &PointState) -> Target {
        let Point { mass, owner, .. } = self.points[point];
        let placement = self.engine.placement_at(
            owner,
            state.positions[point],
            self.scope.dynamics.rigid().as_deref(),
        );
        let mass = match owner.and_then(|owner| self.engine.mass_spring.parts[owner.index()]) {
            Some(Part::Cloth(cloth)) => self.engine.mass_spring.cloth_meshes[cloth].mass,
            _ => mass,
        };
        Target {
            thing: owner,
            placement,
            velocity: state.velocities[point],
            mass,
        }
    }

    /// Evaluates a formula that must give a finite vector.
    fn vector(
        &mut self,
        formula: &Formula,
        target: Option<Target>,
        now: Time,
        stream: &Stream,
    ) -> EvalResult<DVec3> {
        let vector = self.value(formula, target, now, stream)?.point();
        vector.filter(|vector| vector.is_finite()).ok_or_else(|| {
            let message = format!("at {now}, this is not a finite vector");
            fault(formula.span, message)
        })
    }

    fn value(
        &mut self,
        formula: &Formula,
        target: Option<Target>,
        now: Time,
        stream: &Stream,
    ) -> EvalResult<Value> {
        let dynamics = self.scope.dynamics;
        let things = &self.engine.model.scene.things;
        let own = |reading| {
            let Target {
                thing,
                placement,
                velocity,
                mass,
            } = target?;
            match reading {
                Reading::Placed => {
                    let shape = thing.and_then(|thing| things[thing.index()].role.shape());
                    Some(Value::placed(&placement, shape))
                }
                Reading::Velocity => Some(velocity.into()),
                Reading::Mass => Some(Value::Number(mass)),
                other => dynamics.read(thing?, other),
            }
        };
        self.scope
            .eval(formula, now, Some(&own), &mut stream.clone())
    }

    /// Evaluates the wind at each point that it can act on.
    fn evaluate_wind(&mut self, state: &PointState, now: Time) -> EvalResult<()> {
        let engine = self.engine;
        let soft = &self.engine.model.soft;
        if soft.viscosity == 0.0 && soft.air_density == 0.0 {
            return Ok(());
        }
        let stream = &engine.wind_stream;
        let mut winds = vec![DVec3::ZERO; self.points.len()];
        match &soft.wind {
            Some(wind) if engine.wind_reads_self => {
                for (index, point) in self.points.iter().enumerate() {
                    let is_free = point.mobility > 0.0;
                    if !is_free {
                        continue;
                    }
                    let mut cloths = engine.mass_spring.cloth_meshes.iter();
                    let is_cloth = cloths.any(|cloth| cloth.points.contains(&index));
                    if is_cloth || point.drag(soft.viscosity) > 0.0 {
                        winds[index] =
                            self.vector(wind, Some(self.target(index, state)), now, stream)?;
                    }
                }
            }
            Some(wind) => winds.fill(self.vector(wind, None, now, stream)?),
            None => {}
        }
        self.winds = winds;
        Ok(())
    }

    /// The drag tensor of each point: the force on it for each m/s that it goes against the wind.
    /// It is Stokes drag, and for cloth quadratic drag too.
    fn drags(&self, state: &PointState) -> Vec<DMat3> {
        let soft = &self.engine.model.soft;
        let stokes = |point: &Point| DMat3::from_diagonal(DVec3::splat(point.drag(soft.viscosity)));
        let mut drags: Vec<DMat3> = self.points[..self.winds.len()].iter().map(stokes).collect();
        let has_air = soft.air_density > 0.0;
        if !has_air {
            return drags;
        }
        for cloth in &self.engine.mass_spring.cloth_meshes {
            for face in &cloth.faces {
                let [a, b, c] = face.map(|corner| state.positions[corner]);
                let facing = (b - a).cross(c - a);
                let twice_area = facing.length();
                if twice_area > 0.0 {
                    let across = outer(facing, facing * ((1.0 - SKIN_FRICTION) / twice_area));
                    let drag =
                        across + DMat3::from_diagonal(DVec3::splat(SKIN_FRICTION * twice_area));
                    for &corner in face.iter() {
                        drags[corner] += drag;
                    }
                }
            }
            // Each corner has a third of ½ρ × the area × the speed.
            for point in cloth.points.clone() {
                drags[point] *=
                    soft.air_density / 12.0 * self.winds[point].distance(state.velocities[point]);
            }
        }
        drags
    }
}

/// The pairs of masses that are not both held.
fn pairs(points: &[Point]) -> impl Iterator<Item = (usize, usize)> {
    let masses = move |from: usize| (from..points.len()).filter(|&point| points[point].mass > 0.0);
    let is_free = |point: usize| points[point].mobility > 0.0;
    masses(0)
        .flat_map(move |one| masses(one + 1).map(move |other| (one, other)))
        .filter(move |&(one, other)| is_free(one) || is_free(other))
}

/// Adds Newton's attraction between all pairs. Inside the larger of two, it falls to nothing at the
/// centre, as it does in a solid ball.
fn attract(points: &[Point], positions: &[DVec3], forces: &mut [DVec3]) {
    for (one, other) in pairs(points) {
        let span = positions[other] - positions[one];
        let reach = span
            .length()
            .max(points[one].radius)
            .max(points[other].radius);
        let pull =
            span * (GRAVITATION * points[one].mass * points[other].mass / (reach * reach * reach));
        forces[one] += pull;
        forces[other] -= pull;
    }
}

/// Finds the two masses that need the most steps in a second, if all go straight on for some
/// seconds. Returns that rate, and their points.
pub fn closest_encounter(
    points: &[Point],
    state: &PointState,
    seconds: f64,
) -> Option<(f64, [usize; 2])> {
    let rates = pairs(points).map(|(one, other)| {
        let span = state.positions[other] - state.positions[one];
        let closing = state.velocities[one] - state.velocities[other];
        let soonest = (span.dot(closing) / closing.length_squared())
            .max(0.0)
            .min(seconds);
        let reach = (span - closing * soonest)
            .length()
            .max(points[one].radius)
            .max(points[other].radius);
        let pulling = |of: usize, on: usize| {
            if points[on].mobility > 0.0 {
                points[of].mass
            } else {
                0.0
            }
        };
        let mass = pulling(one, other) + pulling(other, one);
        let tide = GRAVITATION * mass / (reach * reach * reach);
        (tide, [one, other])
    });
    let (tide, pair) = rates.max_by(|(one, _), (other, _)| one.total_cmp(other))?;
    Some((STEPS_A_RADIAN * SQRT_2 * tide.sqrt(), pair))
}
