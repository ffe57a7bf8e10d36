//! The longest stable step of the explicit integrators.
//!
//! A step h is stable while ω²h² + 2γh stays below 4, for the highest frequency ω and the highest
//! rate of damping γ. Gershgorin's theorem bounds both by sums at each point, so no eigenvalue need
//! be found.

use std::f64::consts::PI;

use diorama_base::diagnostic::{Code, Diagnostic};
use glam::DVec3;

use super::{Link, MassSpringSystem, Measured, Part, Point};
use crate::{Integrator, Model, ThingId};

/// The bound on ω²h² + 2γh that a model must keep at its start. Above it, a spring that swings and
/// turns can resonate with the step.
const START_LIMIT: f64 = 2.0;
/// The bound past which a step is cut into pieces during the run.
const RUN_LIMIT: f64 = 3.0;
/// The share of their stiffness that the springs at a point of cloth count for. They go all ways,
/// so they never all pull along one line.
const CLOTH_ALIGNMENT: f64 = 0.75;
/// The most `substeps` that a run may have.
const MAX_SUBSTEPS: f64 = 10_000.0;

/// The stiffness and damping at one point, which limit the length of a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepDemand {
    /// The bound on ω².
    stiffness: f64,
    /// The bound on γ.
    damping: f64,
    /// The part that needs the shortest steps.
    dominant: Option<Contribution>,
}

/// One part of a [`StepDemand`], kept so that a message can name the cause.
#[derive(Clone, Copy, Debug)]
struct Contribution {
    /// The steps per second that it would need alone.
    rate: f64,
    owner: Option<ThingId>,
    cause: &'static str,
}

impl StepDemand {
    /// Adds a part. `cause` names it in a message, as in "the `stiffness` of".
    pub fn add(
        &mut self,
        stiffness: f64,
        damping: f64,
        owner: Option<ThingId>,
        cause: &'static str,
    ) {
        self.stiffness += stiffness;
        self.damping += damping;
        let rate = (stiffness / 2.0).sqrt() + damping;
        if self.dominant.is_none_or(|dominant| rate > dominant.rate) {
            self.dominant = Some(Contribution { rate, owner, cause });
        }
    }

    /// The steps per second at which ω²h² + 2γh equals `limit`.
    fn rate_for(&self, limit: f64) -> f64 {
        (self.damping + (self.damping * self.damping + limit * self.stiffness).sqrt()) / limit
    }

    /// The steps in a second below which the run is not safe.
    pub fn rate(&self) -> f64 {
        self.rate_for(RUN_LIMIT)
    }

    /// How many times its own mass a point seems to have in an implicit step, for its links.
    pub fn stiffening(&self, seconds: f64) -> f64 {
        1.0 + seconds * (self.damping + seconds * self.stiffness)
    }

    /// ω²h² and γh, for a step of this length.
    pub fn in_a_step(&self, seconds: f64) -> (f64, f64) {
        (self.stiffness * seconds * seconds, self.damping * seconds)
    }

    /// The error that says how many `substeps` this needs.
    pub fn too_long(&self, model: &Model) -> Diagnostic {
        let cause = self
            .dominant
            .map_or("the drag on", |dominant| dominant.cause);
        let owner = self.dominant.and_then(|dominant| dominant.owner);
        let owner = owner.map(|owner| &model.scene.things[owner.index()]);
        let name = owner.map_or("the bodies of an inlet".to_owned(), |owner| {
            format!("`{}`", owner.name)
        });
        let needed = (self.rate_for(START_LIMIT) / model.run.fps).ceil();
        let message =
            format!("a step is too long for {cause} {name}, which needs `substeps: {needed:.0}`");
        let help = if needed <= MAX_SUBSTEPS {
            "set that in `run`, or write `world { integrator: \"implicit\" }`, \
             which takes steps of any length"
        } else {
            "that is past the limit of 10,000: raise `fps`, \
             or write `world { integrator: \"implicit\" }`"
        };
        let error = Diagnostic::error(Code::Step, message).help(help);
        match owner {
            Some(owner) => error.label(owner.span, ""),
            None => error,
        }
    }
}

/// The [`StepDemand`] at each point of a system.
#[derive(Clone, Debug)]
pub struct StableStep(pub Vec<StepDemand>);

impl StableStep {
    /// The demands that hold however the points move: drag, springs and folds.
    pub fn steady(system: &MassSpringSystem, viscosity: f64) -> StableStep {
        let mut stable_step = StableStep(Vec::new());
        stable_step.add_drag(&system.points, viscosity);
        for spring in &system.springs {
            let is_in_cloth = matches!(system.parts[spring.owner.index()], Some(Part::Cloth(_)));
            let slope = if is_in_cloth {
                CLOTH_ALIGNMENT.sqrt()
            } else {
                1.0
            };
            stable_step.add(spring, [slope; 2], &system.points, "the `stiffness` of");
        }
        for fold in &system.folds {
            stable_step.add(
                fold,
                fold.measure(&system.positions).slopes.map(DVec3::length),
                &system.points,
                "the `bending` of",
            );
        }
        stable_step
    }

    /// Adds a demand, with its drag, for each point that has none yet.
    pub fn add_drag(&mut self, points: &[Point], viscosity: f64) {
        for point in &points[self.0.len()..] {
            let mut demand = StepDemand::default();
            demand.add(
                0.0,
                point.drag(viscosity) * point.mobility,
                point.owner,
                "the drag on",
            );
            self.0.push(demand);
        }
    }

    /// Adds the bends at these positions. A bend is the stiffer, the shorter its arms and the
    /// further it is bent.
    pub fn add_bends(&mut self, system: &MassSpringSystem, positions: &[DVec3]) {
        for bend in &system.bends {
            let measure = bend.measure(positions);
            let strained = Link {
                stiffness: bend.stiffness * (1.0 + (measure.value - bend.rest).abs()),
                ..*bend
            };
            self.add(
                &strained,
                measure.slopes.map(DVec3::length),
                &system.points,
                "the `stiffness` of",
            );
        }
    }

    fn add<const N: usize>(
        &mut self,
        link: &Link<N>,
        slopes: [f64; N],
        points: &[Point],
        cause: &'static str,
    ) {
        let weights: [f64; N] =
            std::array::from_fn(|end| slopes[end] * points[link.points[end]].mobility.sqrt());
        let all: f64 = weights.iter().sum();
        for (point, weight) in link.points.into_iter().zip(weights) {
            self.0[point].add(link.stiffness * weight * all, 0.0, Some(link.owner), cause);
            self.0[point].add(
                0.0,
                link.damping * weight * all,
                Some(link.owner),
                "the `damping` of",
            );
        }
    }

    /// The demand that needs the shortest steps.
    pub fn highest(&self) -> StepDemand {
        self.highest_for(RUN_LIMIT)
    }

    fn highest_for(&self, limit: f64) -> StepDemand {
        let rated = self.0.iter().map(|demand| (demand.rate_for(limit), demand));
        rated
            .max_by(|(one, _), (other, _)| one.total_cmp(other))
            .map(|(_, demand)| *demand)
            .unwrap_or_default()
    }
}

impl Point {
    /// Stokes's drag, for each m/s against the wind.
    pub fn drag(&self, viscosity: f64) -> f64 {
        6.0 * PI * viscosity * self.radius
    }
}

impl MassSpringSystem<'_> {
    /// Refuses a step that is too long for the system as it starts.
    pub fn check_step(&self, model: &Model) -> Result<(), Box<Diagnostic>> {
        let is_still = model.run.duration.is_none() && model.routes.is_empty();
        if is_still || model.soft.integrator == Integrator::Implicit {
            return Ok(());
        }
        let mut stable_step = StableStep::steady(self, model.soft.viscosity);
        stable_step.add_bends(self, &self.positions);
        let demand = stable_step.highest_for(START_LIMIT);
        let is_short_enough =
            demand.rate_for(START_LIMIT) / model.run.fps <= f64::from(model.run.substeps);
        if is_short_enough {
            Ok(())
        } else {
            Err(demand.too_long(model).into())
        }
    }
}
