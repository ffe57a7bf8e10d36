//! The loads from outside: `force` formulas, the air, and the attraction of masses.

use std::f64::consts::SQRT_2;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::fault;
use diorama_formula::random::Stream;
use diorama_geometry::{Placement, outer};
use diorama_ir::{Formula, Part, Point, Reading, ThingId, Time, Value};
use glam::{DMat3, DVec3};

use super::system::{Loads, Outside, State};
use super::{Particles, Pushed};
use crate::crowd::Steered;
use crate::dynamics::Simulated;
use crate::motion::Scope;

/// In m³/(kg·s²), after CODATA 2022.
const GRAVITATION: f64 = 6.674_30e-11;
/// The drag of air along a face of cloth, as a share of that across it.
const SKIN_FRICTION: f64 = 0.04;
/// Two masses get so many steps in the time that it takes them to swing round each other by a radian.
const STEPS_A_RADIAN: f64 = 10.0;

type EvalResult<T> = Result<T, Box<Diagnostic>>;

/// The outside of one step.
pub struct Surroundings<'r, 's, 'a> {
    pub engine: &'r Particles<'a>,
    pub scope: &'r mut Scope<'s, 'a>,
    pub points: &'r [Point],
    pub start: Time,
    /// At each point, as last worked out. Empty if the air does nothing.
    pub winds: Vec<DVec3>,
    /// The loads of attraction, as last worked out.
    pub pulls: Vec<DVec3>,
    /// The loads of desires, each with its point. They hold for the whole step.
    pub urges: Vec<(usize, DVec3)>,
}

/// What `self` is in a formula.
#[derive(Clone, Copy)]
struct Target {
    thing: Option<ThingId>,
    placement: Placement,
    velocity: DVec3,
    mass: f64,
}

impl Outside for Surroundings<'_, '_, '_> {
    fn loads(&mut self, state: &State, time: f64) -> EvalResult<Loads> {
        self.show(state);
        self.blow(state, self.start + Time::from_seconds(time))?;
        self.pulls = vec![DVec3::ZERO; self.points.len()];
        if self.engine.model.soft.attraction {
            attract(self.points, &state.positions, &mut self.pulls);
        }
        self.add_up(state, time)
    }

    fn loads_again(&mut self, state: &State, time: f64) -> EvalResult<Loads> {
        self.show(state);
        self.add_up(state, time)
    }
}

impl Surroundings<'_, '_, '_> {
    /// Lets formulas see the points where they are on trial. A force that read them a step late would feed a swing.
    fn show(&mut self, state: &State) {
        if self.engine.reads_others {
            self.engine.trial.replace(Some(state.clone()));
            self.scope.forget_places();
        }
    }

    fn add_up(&mut self, state: &State, time: f64) -> EvalResult<Loads> {
        let mut forces = self.pulls.clone();
        for &(point, urge) in self.urges.iter() {
            forces[point] += urge;
        }
        self.add_formulas(state, time, &mut forces)?;
        let drags = self.drags(state);
        for ((force, drag), wind) in forces.iter_mut().zip(&drags).zip(&self.winds) {
            *force += *drag * *wind;
        }
        Ok(Loads { forces, drags })
    }

    /// Those of the `force` formulas alone, on each point at the start of the step.
    pub fn formula_forces(&mut self, state: &State) -> EvalResult<Vec<DVec3>> {
        self.show(state);
        let mut forces = vec![DVec3::ZERO; self.points.len()];
        self.add_formulas(state, 0.0, &mut forces)?;
        Ok(forces)
    }

    fn add_formulas(&mut self, state: &State, time: f64, forces: &mut [DVec3]) -> EvalResult<()> {
        let engine = self.engine;
        let now = self.start + Time::from_seconds(time);
        for pushed in engine
            .pushed
            .iter()
            .filter(|pushed| pushed.force.steering.is_none())
        {
            match engine.web.parts[pushed.thing.index()] {
                Some(Part::Particle(point) | Part::Body(point))
                    if self.points[point].mobility > 0.0 =>
                {
                    forces[point] += self.force(pushed, self.target(point, state), now)?;
                }
                Some(Part::Cloth(sheet)) => {
                    let sheet = &engine.web.sheets[sheet];
                    let mut known = None;
                    for point in sheet.points.clone() {
                        let whole = match known.filter(|_| !pushed.reads_self) {
                            Some(whole) => whole,
                            None => {
                                *known.insert(self.force(pushed, self.target(point, state), now)?)
                            }
                        };
                        forces[point] += whole * (self.points[point].mass / sheet.mass);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Works out the forces that are desires, as a step begins. Each point of a cloth steers for itself.
    pub fn steer(&mut self, state: &State, seconds: f64) -> EvalResult<()> {
        let engine = self.engine;
        for (range, steerer) in engine.steerers.borrow_mut().iter_mut() {
            let mut points = Vec::new();
            let mut things = Vec::new();
            for pushed in &engine.pushed[range.clone()] {
                let own = match engine.web.parts[pushed.thing.index()] {
                    Some(Part::Particle(point) | Part::Body(point)) => point..point + 1,
                    Some(Part::Cloth(sheet)) => engine.web.sheets[sheet].points.clone(),
                    _ => 0..0,
                };
                for point in own {
                    let target = Some(self.target(point, state));
                    let desires =
                        self.value(&pushed.force.value, target, self.start, &pushed.stream)?;
                    let position = state.positions[point];
                    let velocity = state.velocities[point];
                    things.push(Steered {
                        position,
                        velocity,
                        radius: self.points[point].radius,
                        desires,
                    });
                    points.push(point);
                }
            }
            let accelerations = points
                .into_iter()
                .zip(steerer.accelerations(&things, self.start, seconds)?);
            let free = accelerations.filter(|&(point, _)| self.points[point].mobility > 0.0);
            self.urges.extend(
                free.map(|(point, acceleration)| (point, acceleration * self.points[point].mass)),
            );
        }
        Ok(())
    }

    /// In newtons.
    fn force(&mut self, pushed: &Pushed, target: Target, now: Time) -> EvalResult<DVec3> {
        self.vector(&pushed.force.value, Some(target), now, &pushed.stream)
    }

    /// A point of cloth has the mass of the whole, as the force that it is asked for is on the whole.
    fn target(&self, point: usize, state: &State) -> Target {
        let Point { mass, owner, .. } = self.points[point];
        let placement = self.engine.carried(
            owner,
            state.positions[point],
            self.scope.dynamics.rigid().as_deref(),
        );
        let mass = match owner.and_then(|owner| self.engine.web.parts[owner.index()]) {
            Some(Part::Cloth(sheet)) => self.engine.web.sheets[sheet].mass,
            _ => mass,
        };
        Target {
            thing: owner,
            placement,
            velocity: state.velocities[point],
            mass,
        }
    }

    fn vector(
        &mut self,
        formula: &Formula,
        target: Option<Target>,
        now: Time,
        stream: &Stream,
    ) -> EvalResult<DVec3> {
        let vector = self
            .value(formula, target, now, stream)?
            .point()
            .filter(|vector| vector.is_finite());
        vector.ok_or_else(|| {
            fault(
                formula.span,
                format!("at {now}, this is not a finite vector"),
            )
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
                Reading::Placed => Some(Value::placed(
                    &placement,
                    thing.and_then(|it| things[it.index()].role.shape()),
                )),
                Reading::Velocity => Some(velocity.into()),
                Reading::Mass => Some(Value::Number(mass)),
                other => dynamics.read(thing?, other),
            }
        };
        self.scope
            .eval(formula, now, Some(&own), &mut stream.clone())
    }

    fn blow(&mut self, state: &State, now: Time) -> EvalResult<()> {
        let engine = self.engine;
        let soft = &self.engine.model.soft;
        if soft.viscosity == 0.0 && soft.air_density == 0.0 {
            return Ok(());
        }
        let stream = &engine.wind_stream;
        let mut winds = vec![DVec3::ZERO; self.points.len()];
        match &soft.wind {
            Some(wind) if engine.wind_reads_self => {
                for (place, point) in self
                    .points
                    .iter()
                    .enumerate()
                    .filter(|(_, point)| point.mobility > 0.0)
                {
                    let is_cloth = engine
                        .web
                        .sheets
                        .iter()
                        .any(|sheet| sheet.points.contains(&place));
                    if is_cloth || point.drag(soft.viscosity) > 0.0 {
                        winds[place] =
                            self.vector(wind, Some(self.target(place, state)), now, stream)?;
                    }
                }
            }
            Some(wind) => winds.fill(self.vector(wind, None, now, stream)?),
            None => {}
        }
        self.winds = winds;
        Ok(())
    }

    /// The force on each point for each m/s that it goes against the wind.
    fn drags(&self, state: &State) -> Vec<DMat3> {
        let soft = &self.engine.model.soft;
        let stokes = |point: &Point| DMat3::from_diagonal(DVec3::splat(point.drag(soft.viscosity)));
        let mut drags: Vec<DMat3> = self.points[..self.winds.len()].iter().map(stokes).collect();
        for sheet in self
            .engine
            .web
            .sheets
            .iter()
            .filter(|_| soft.air_density > 0.0)
        {
            for face in &sheet.faces {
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
            for point in sheet.points.clone() {
                drags[point] *=
                    soft.air_density / 12.0 * self.winds[point].distance(state.velocities[point]);
            }
        }
        drags
    }
}

/// Each pair of masses that are not both held.
fn pairs(points: &[Point]) -> impl Iterator<Item = (usize, usize)> {
    let masses = move |from: usize| (from..points.len()).filter(|&point| points[point].mass > 0.0);
    let is_free = |point: usize| points[point].mobility > 0.0;
    masses(0)
        .flat_map(move |one| masses(one + 1).map(move |other| (one, other)))
        .filter(move |&(one, other)| is_free(one) || is_free(other))
}

/// Within the larger of two, the pull falls to nothing at the centre, as it does in a solid ball.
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

/// The two masses that need the most steps in a second, if all go straight on for some seconds.
pub fn closest_encounter(
    points: &[Point],
    state: &State,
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
        (
            GRAVITATION * (pulling(one, other) + pulling(other, one)) / (reach * reach * reach),
            [one, other],
        )
    });
    let (tide, pair) = rates.max_by(|(one, _), (other, _)| one.total_cmp(other))?;
    Some((STEPS_A_RADIAN * SQRT_2 * tide.sqrt(), pair))
}
