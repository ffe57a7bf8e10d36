//! The first half of a step: where the points go, were no body in their way.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::{dated, fault};
use diorama_ir::{Demand, Integrator, Lead, Point, ThingId, Time};
use glam::DVec3;

use super::Particles;
use super::forces::{Surroundings, closest_encounter};
use super::grip::Grip;
use super::mounts::{self, Push};
use super::system::{Piece, State, System};
use crate::motion::Scope;

/// The most pieces that a step is cut into, where the run has made it too long.
const MAX_PIECES: f64 = 1000.0;
/// In m/s. What goes faster has blown up.
const SPEED_OF_LIGHT: f64 = 299_792_458.0;

type Planned<T> = Result<T, Box<Diagnostic>>;

pub struct Step {
    pub(super) end: Time,
    pub(super) seconds: f64,
    pub(super) state: State,
    pub(super) pushes: Vec<Push>,
    pub(super) grips: Vec<Grip>,
    pub(super) trend: Vec<DVec3>,
    pub(super) winds: Vec<DVec3>,
}

impl<'a> Particles<'a> {
    /// There is none unless one is due.
    pub fn plan(
        &self,
        end: Time,
        is_last: bool,
        scope: &mut Scope<'_, 'a>,
    ) -> Planned<Option<Step>> {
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
        let mut points = self.web.points.clone();
        let mut state = self.state.clone();
        self.guide(&mut state, end, seconds, scope)?;
        let stand_ins = rigid.map(|it| {
            mounts::stand_in(
                (self.model, &self.web),
                it,
                seconds,
                &mut points,
                &mut state,
            )
        });
        let is_gripped = self.model.soft.integrator == Integrator::Implicit;
        let grips = rigid
            .filter(|_| is_gripped)
            .map(|it| self.contacts.grips(&self.web, &self.pace, it, seconds));
        let grips = grips.unwrap_or_default();
        let trend = self.trend.clone();
        let mut step = Step {
            end,
            seconds,
            state,
            pushes: Vec::new(),
            grips,
            trend,
            winds: Vec::new(),
        };

        let winds = self.winds.clone();
        let pulls = Vec::new();
        let mut outside = Surroundings {
            engine: self,
            scope,
            points: &points,
            start,
            winds,
            pulls,
            urges: Vec::new(),
        };
        outside.steer(&step.state, seconds)?;
        let falls = self
            .hindrances
            .falls(&self.web, points.len(), self.model.physics.gravity);
        let integrated = self.integrate(&mut step, &falls, &mut outside);
        step.winds = outside.winds;
        if self.trial.take().is_some() {
            scope.forget_places();
        }
        integrated?;

        let is_passive = |point: usize| {
            let is_pulled = points[point]
                .owner
                .is_some_and(|owner| self.is_pulled[owner.index()]);
            !is_pulled
                && !self.model.soft.attraction
                && step
                    .winds
                    .get(point)
                    .is_none_or(|wind| *wind == DVec3::ZERO)
        };
        let pushes = stand_ins
            .iter()
            .flatten()
            .filter_map(|it| it.push(&points, &step.state, (&falls, seconds), is_passive));
        step.pushes = pushes.collect();
        step.state.positions.truncate(self.web.points.len());
        step.state.velocities.truncate(self.web.points.len());
        Ok(Some(step))
    }

    /// Sends each held point that moves to where it is to be at the end of the step.
    fn guide(&self, state: &mut State, end: Time, seconds: f64, scope: &mut Scope) -> Planned<()> {
        let has_things = self
            .web
            .guides
            .iter()
            .any(|guide| matches!(guide.lead, Lead::Thing(_)));
        let placed = if has_things {
            scope.placed(end)?.to_vec()
        } else {
            Vec::new()
        };
        for (guide, stream) in self.web.guides.iter().zip(&self.guide_streams) {
            let goal = match guide.lead {
                Lead::Thing(thing) => placed[thing.index()].world.position(),
                Lead::Anchor(anchor, ..) => {
                    let at = scope
                        .eval(&anchor.at, end, None, &mut stream.clone())?
                        .point();
                    anchor.base.point(at.ok_or_else(|| {
                        fault(anchor.at.span, format!("at {end}, this is no point"))
                    })?)
                }
            };
            state.velocities[guide.point] =
                (goal + guide.offset - state.positions[guide.point]) / seconds;
        }
        Ok(())
    }

    fn integrate(
        &self,
        step: &mut Step,
        falls: &[DVec3],
        outside: &mut Surroundings,
    ) -> Planned<()> {
        let points = outside.points;
        let soft = &self.model.soft;
        let system = System {
            web: &self.web,
            points,
            falls,
            is_damped: self.is_damped,
        };
        if self.has_feedback {
            outside.check_step(&step.state, step.seconds)?;
        }
        let mut start = 0.0;
        let mut least_rate = 0.0_f64;
        loop {
            let left = step.seconds - start;
            let pieces = (left * least_rate.max(self.rate(&step.state, left, outside)?))
                .ceil()
                .max(1.0);
            let piece = Piece {
                start,
                length: left / pieces,
            };
            let before =
                (soft.air_density > 0.0 && soft.wind.is_some()).then(|| step.state.clone());
            let state = &mut step.state;
            match soft.integrator {
                Integrator::Verlet => system.verlet(state, piece, outside),
                Integrator::Euler => system.euler(state, piece, outside),
                Integrator::Rk4 => system.rk4(state, piece, outside),
                Integrator::Implicit => {
                    system.implicit(state, piece, outside, (&mut step.trend, &mut step.grips))
                }
            }?;
            // A gust shows only once it has been worked out.
            if let Some(before) = before.filter(|_| soft.integrator != Integrator::Implicit)
                && let rate = self.rate(&before, left, outside)?
                && rate * piece.length > 1.0 + 1e-9
            {
                step.state = before;
                least_rate = rate;
                continue;
            }
            self.require_finite(points, &step.state, step.end)?;
            if pieces == 1.0 {
                return Ok(());
            }
            start += piece.length;
        }
    }

    /// The steps in a second that are needed from here on, for some seconds.
    fn rate(&self, state: &State, seconds: f64, outside: &Surroundings) -> Planned<f64> {
        let run = &self.model.run;
        let points = outside.points;
        let now = outside.start;
        let most = MAX_PIECES * run.step_rate();
        let demand = self.demand(state, outside);
        if demand.rate() > most {
            return Err(dated(demand.too_long(self.model), now));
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
        if rate > most {
            let [one, other] = pair.map(|point| points[point].owner);
            let message = format!(
                "at {now}, {} and {} come too close",
                self.name(one),
                self.name(other)
            );
            let help = "the attraction of two points has no bound where they meet: give one a `radius`, or raise `fps`";
            return Err(self.pointing(
                Diagnostic::error(Code::Step, message).help(help),
                &[one, other],
            ));
        }
        Ok(rate.max(demand.rate()))
    }

    fn demand(&self, state: &State, outside: &Surroundings) -> Demand {
        let soft = &self.model.soft;
        if soft.integrator == Integrator::Implicit {
            return Demand::default();
        }
        let is_in_air = soft.air_density > 0.0 && !self.web.sheets.is_empty();
        if !is_in_air && self.web.bends.is_empty() && outside.points.len() == self.web.points.len()
        {
            return self.steady_demand;
        }
        let mut pace = self.pace.clone();
        pace.add_drag(outside.points, soft.viscosity);
        pace.add_bends(&self.web, &state.positions);
        for sheet in self.web.sheets.iter().filter(|_| is_in_air) {
            let corners = sheet
                .faces
                .iter()
                .map(|face| face.map(|corner| state.positions[corner]));
            let area: f64 = corners
                .map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
                .sum();
            for point in sheet
                .points
                .clone()
                .filter(|&point| self.web.points[point].mobility > 0.0)
            {
                let speed = state.velocities[point]
                    .distance(outside.winds.get(point).copied().unwrap_or_default());
                let damping = soft.air_density * speed * area / sheet.mass;
                pace.0[point].add(0.0, damping, self.web.points[point].owner, "the drag on");
            }
        }
        pace.highest()
    }

    fn require_finite(&self, points: &[Point], state: &State, now: Time) -> Planned<()> {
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
        Err(self.pointing(
            Diagnostic::error(Code::Physics, message).help(help),
            &[points[point].owner],
        ))
    }

    pub(super) fn name(&self, owner: Option<ThingId>) -> String {
        owner.map_or("a body of an inlet".into(), |owner| {
            format!("`{}`", self.model.scene.things[owner.index()].name)
        })
    }

    pub(super) fn pointing(
        &self,
        mistake: Diagnostic,
        owners: &[Option<ThingId>],
    ) -> Box<Diagnostic> {
        let spans = owners
            .iter()
            .flatten()
            .map(|owner| self.model.scene.things[owner.index()].span);
        spans
            .fold(mistake, |mistake, span| mistake.label(span, ""))
            .into()
    }
}
