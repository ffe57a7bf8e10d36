//! The first half of a step: integrates where the points would go if no body were in their way.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::{fault, with_sim_time};
use diorama_ir::{Integrator, Lead, Point, StepDemand, ThingId, Time};
use glam::DVec3;

use super::Particles;
use super::equations::{Equations, Interval, PointState};
use super::forces::{StepForces, closest_encounter};
use super::implicit_contact::ImplicitContact;
use super::mounts::{self, BodyForce};
use crate::motion::Scope;

/// The most intervals that a step is cut into, where it is too long to be stable.
const MAX_INTERVALS: f64 = 1000.0;
/// The speed of light in m/s. A point that goes faster has blown up.
const SPEED_OF_LIGHT: f64 = 299_792_458.0;

/// The result of evaluating formulas, which may stop the run.
type EvalResult<T> = Result<T, Box<Diagnostic>>;

/// A step that has been integrated, and not yet committed.
pub struct ParticleStep {
    pub(super) end: Time,
    pub(super) seconds: f64,
    /// The state at the end, before collisions.
    pub(super) state: PointState,
    /// The forces on rigid bodies.
    pub(super) body_forces: Vec<BodyForce>,
    /// The contacts that an implicit step has solved for.
    pub(super) implicit_contacts: Vec<ImplicitContact>,
    pub(super) last_accelerations: Vec<DVec3>,
    pub(super) winds: Vec<DVec3>,
}

impl<'a> Particles<'a> {
    /// Integrates a step up to `end`, if one is due.
    pub fn plan(
        &self,
        end: Time,
        is_last: bool,
        scope: &mut Scope<'_, 'a>,
    ) -> EvalResult<Option<ParticleStep>> {
        let rigid = scope.dynamics.rigid();
        let rigid = rigid.as_deref();
        let start = match rigid {
            _ if !self.is_asleep() => self.clock,
            Some(rigid) if rigid.is_awake() => self.clock.max(rigid.clock()),
            _ => return Ok(None),
        };
        if end <= start || (!is_last && end < self.model.run.step_after(start)) {
            return Ok(None);
        }
        let seconds = (end - start).seconds();
        let mut points = self.mass_spring.points.clone();
        let mut state = self.state.clone();
        self.guide(&mut state, end, seconds, scope)?;
        let mut proxies = Vec::new();
        let mut implicit_contacts = Vec::new();
        if let Some(rigid) = rigid {
            proxies = mounts::prepare_proxies(
                self.model,
                &self.mass_spring,
                rigid,
                seconds,
                &mut points,
                &mut state,
            );
            if self.model.soft.integrator == Integrator::Implicit {
                implicit_contacts = self.contacts.implicit_contacts(
                    &self.mass_spring,
                    &self.stable_step,
                    rigid,
                    seconds,
                );
            }
        }
        let last_accelerations = self.last_accelerations.clone();
        let mut step = ParticleStep {
            end,
            seconds,
            state,
            body_forces: Vec::new(),
            implicit_contacts,
            last_accelerations,
            winds: Vec::new(),
        };

        let winds = self.winds.clone();
        let attractions = Vec::new();
        let mut source = StepForces {
            engine: self,
            scope,
            points: &points,
            start,
            winds,
            attractions,
            steering_forces: Vec::new(),
        };
        source.steer(&step.state, seconds)?;
        let base_accelerations = self.reaction_estimates.base_accelerations(
            &self.mass_spring,
            points.len(),
            self.model.physics.gravity,
        );
        let integrated = self.integrate(&mut step, &base_accelerations, &mut source);
        step.winds = source.winds;
        if self.trial.take().is_some() {
            scope.invalidate_placements();
        }
        integrated?;

        let is_passive = |point: usize| {
            let is_pulled = points[point]
                .owner
                .is_some_and(|owner| self.is_pulled[owner.index()]);
            let is_in_still_air = step
                .winds
                .get(point)
                .is_none_or(|wind| *wind == DVec3::ZERO);
            !is_pulled && !self.model.soft.attraction && is_in_still_air
        };
        let body_forces = proxies.iter().filter_map(|proxy| {
            proxy.push(
                &points,
                &step.state,
                &base_accelerations,
                seconds,
                is_passive,
            )
        });
        step.body_forces = body_forces.collect();
        step.state.positions.truncate(self.mass_spring.points.len());
        step.state
            .velocities
            .truncate(self.mass_spring.points.len());
        Ok(Some(step))
    }

    /// Gives each guided point the velocity that brings it to its goal at the end of the step.
    fn guide(
        &self,
        state: &mut PointState,
        end: Time,
        seconds: f64,
        scope: &mut Scope,
    ) -> EvalResult<()> {
        let has_things = self
            .mass_spring
            .guides
            .iter()
            .any(|guide| matches!(guide.lead, Lead::Thing(_)));
        let placed = if has_things {
            scope.placed(end)?.to_vec()
        } else {
            Vec::new()
        };
        for (guide, stream) in self.mass_spring.guides.iter().zip(&self.guide_streams) {
            let goal = match guide.lead {
                Lead::Thing(thing) => placed[thing.index()].world.position(),
                Lead::Anchor(anchor, ..) => {
                    let value = scope.eval(&anchor.at, end, None, &mut stream.clone())?;
                    let Some(at) = value.point() else {
                        return Err(fault(anchor.at.span, format!("at {end}, this is no point")));
                    };
                    anchor.base.point(at)
                }
            };
            state.velocities[guide.point] =
                (goal + guide.offset - state.positions[guide.point]) / seconds;
        }
        Ok(())
    }

    /// Runs the model's integrator over a step, in as many intervals as stability needs.
    fn integrate(
        &self,
        step: &mut ParticleStep,
        base_accelerations: &[DVec3],
        source: &mut StepForces,
    ) -> EvalResult<()> {
        let points = source.points;
        let soft = &self.model.soft;
        let equations = Equations {
            mass_spring: &self.mass_spring,
            points,
            base_accelerations,
            is_damped: self.is_damped,
        };
        if self.has_feedback {
            source.check_step(&step.state, step.seconds)?;
        }
        let mut start = 0.0;
        let mut min_rate = 0.0_f64;
        loop {
            let left = step.seconds - start;
            let needed_rate = min_rate.max(self.rate(&step.state, left, source)?);
            let intervals = (left * needed_rate).ceil().max(1.0);
            let interval = Interval {
                start,
                length: left / intervals,
            };
            let before =
                (soft.air_density > 0.0 && soft.wind.is_some()).then(|| step.state.clone());
            let state = &mut step.state;
            match soft.integrator {
                Integrator::Verlet => equations.verlet(state, interval, source),
                Integrator::Euler => equations.euler(state, interval, source),
                Integrator::Rk4 => equations.rk4(state, interval, source),
                Integrator::Implicit => equations.implicit(
                    state,
                    interval,
                    source,
                    &mut step.last_accelerations,
                    &mut step.implicit_contacts,
                ),
            }?;
            // A gust shows only once the wind has been evaluated, so the interval may have to be
            // redone.
            if soft.integrator != Integrator::Implicit
                && let Some(before) = before
                && let rate = self.rate(&before, left, source)?
                && rate * interval.length > 1.0 + 1e-9
            {
                step.state = before;
                min_rate = rate;
                continue;
            }
            self.require_finite(points, &step.state, step.end)?;
            if intervals == 1.0 {
                return Ok(());
            }
            start += interval.length;
        }
    }

    /// The steps in a second that stability needs over the coming `seconds`. It is an error if that
    /// is too many.
    fn rate(&self, state: &PointState, seconds: f64, source: &StepForces) -> EvalResult<f64> {
        let run = &self.model.run;
        let points = source.points;
        let now = source.start;
        let max_rate = MAX_INTERVALS * run.step_rate();
        let demand = self.demand(state, source);
        if demand.rate() > max_rate {
            return Err(with_sim_time(demand.too_long(self.model), now));
        }
        let encounter = self
            .model
            .soft
            .attraction
            .then(|| closest_encounter(points, state, seconds))
            .flatten();
        let Some((rate, pair)) = encounter else {
            return Ok(demand.rate());
        };
        if rate > max_rate {
            let [one, other] = pair.map(|point| points[point].owner);
            let message = format!(
                "at {now}, {} and {} come too close",
                self.name(one),
                self.name(other)
            );
            let help = "the attraction of two points has no bound where they meet: give one a `radius`, or raise `fps`";
            let error = Diagnostic::error(Code::Step, message).help(help);
            return Err(self.with_labels(error, &[one, other]));
        }
        Ok(rate.max(demand.rate()))
    }

    /// The tightest bound on an explicit step in this state, from stiffness, damping and drag.
    fn demand(&self, state: &PointState, source: &StepForces) -> StepDemand {
        let soft = &self.model.soft;
        if soft.integrator == Integrator::Implicit {
            return StepDemand::default();
        }
        let is_in_air = soft.air_density > 0.0 && !self.mass_spring.cloth_meshes.is_empty();
        if !is_in_air
            && self.mass_spring.bends.is_empty()
            && source.points.len() == self.mass_spring.points.len()
        {
            return self.steady_demand;
        }
        let mut stable_step = self.stable_step.clone();
        stable_step.add_drag(source.points, soft.viscosity);
        stable_step.add_bends(&self.mass_spring, &state.positions);
        if !is_in_air {
            return stable_step.highest();
        }
        for cloth in &self.mass_spring.cloth_meshes {
            let corners = cloth
                .faces
                .iter()
                .map(|face| face.map(|corner| state.positions[corner]));
            let area: f64 = corners
                .map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
                .sum();
            let is_free = |&point: &usize| self.mass_spring.points[point].mobility > 0.0;
            for point in cloth.points.clone().filter(is_free) {
                let wind = source.winds.get(point).copied().unwrap_or_default();
                let speed = state.velocities[point].distance(wind);
                let damping = soft.air_density * speed * area / cloth.mass;
                stable_step.0[point].add(
                    0.0,
                    damping,
                    self.mass_spring.points[point].owner,
                    "the drag on",
                );
            }
        }
        stable_step.highest()
    }

    /// Fails if the speed of a point has blown up.
    fn require_finite(&self, points: &[Point], state: &PointState, now: Time) -> EvalResult<()> {
        let is_sound = |&point: &usize| {
            state.velocities[point].length_squared() < SPEED_OF_LIGHT * SPEED_OF_LIGHT
        };
        let Some(point) = (0..points.len()).find(|point| !is_sound(point)) else {
            return Ok(());
        };
        let fate = if state.velocities[point].is_nan() {
            "is NaN"
        } else {
            "has passed that of light"
        };
        let message = format!(
            "at {now}, the speed of {} {fate}",
            self.name(points[point].owner)
        );
        let help = "a `force` that grows fast with place or speed needs more `substeps` in `run`; or make it a `spring`";
        let error = Diagnostic::error(Code::Physics, message).help(help);
        Err(self.with_labels(error, &[points[point].owner]))
    }

    /// The owner of a point, as a message names it.
    pub(super) fn name(&self, owner: Option<ThingId>) -> String {
        owner.map_or("a body of an inlet".into(), |owner| {
            format!("`{}`", self.model.scene.things[owner.index()].name)
        })
    }

    /// Labels an error with where these things are declared.
    pub(super) fn with_labels(
        &self,
        mut error: Diagnostic,
        owners: &[Option<ThingId>],
    ) -> Box<Diagnostic> {
        for owner in owners.iter().flatten() {
            error = error.label(self.model.scene.things[owner.index()].span, "");
        }
        error.into()
    }
}
