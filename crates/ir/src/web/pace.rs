//! How short a step must be for the explicit integrators.
//!
//! They are stable while ω²h² + 2γh stays below 4, for the highest frequency ω and the highest rate of damping γ.
//! Gershgorin's theorem bounds both by sums at each point.

use std::f64::consts::PI;

use diorama_base::diagnostic::{Code, Diagnostic};
use glam::DVec3;

use super::{Link, MassSpringSystem, Measured, Part, Point};
use crate::{Integrator, Model, ThingId};

/// What a model must keep to at its start. Above it, a spring that swings and turns can resonate with the step.
const AT_THE_START: f64 = 2.0;
/// Past this, a step is cut into pieces as the run goes.
const AT_MOST: f64 = 3.0;
/// The springs at a point of cloth go all ways, so they never all pull along one line.
const SPREAD: f64 = 0.75;
const MAX_SUBSTEPS: f64 = 10_000.0;

/// What asks for short steps at one point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// ω²
    stiffness: f64,
    /// γ
    damping: f64,
    /// The greatest part, with the steps in a second that it would need alone.
    chief: Option<(f64, Option<ThingId>, &'static str)>,
}

impl Demand {
    /// `cause` names it in a message, as in "the `stiffness` of".
    pub fn add(
        &mut self,
        stiffness: f64,
        damping: f64,
        owner: Option<ThingId>,
        cause: &'static str,
    ) {
        self.stiffness += stiffness;
        self.damping += damping;
        let alone = (stiffness / 2.0).sqrt() + damping;
        if self.chief.is_none_or(|(most, ..)| alone > most) {
            self.chief = Some((alone, owner, cause));
        }
    }

    fn rate_for(&self, limit: f64) -> f64 {
        (self.damping + (self.damping * self.damping + limit * self.stiffness).sqrt()) / limit
    }

    /// The steps in a second below which the run is not safe.
    pub fn rate(&self) -> f64 {
        self.rate_for(AT_MOST)
    }

    /// How many times its own mass a point seems to have in an implicit step, for its links.
    pub fn stiffening(&self, seconds: f64) -> f64 {
        1.0 + seconds * (self.damping + seconds * self.stiffness)
    }

    /// ω²h² and γh
    pub fn in_a_step(&self, seconds: f64) -> (f64, f64) {
        (self.stiffness * seconds * seconds, self.damping * seconds)
    }

    pub fn too_long(&self, model: &Model) -> Diagnostic {
        let (_, owner, cause) = self.chief.unwrap_or((0.0, None, "the drag on"));
        let owner = owner.map(|owner| &model.scene.things[owner.index()]);
        let name = owner.map_or("the bodies of an inlet".to_owned(), |owner| {
            format!("`{}`", owner.name)
        });
        let needed = (self.rate_for(AT_THE_START) / model.run.fps).ceil();
        let message =
            format!("a step is too long for {cause} {name}, which needs `substeps: {needed:.0}`");
        let help = match needed <= MAX_SUBSTEPS {
            true => {
                "set that in `run`, or write `world { integrator: \"implicit\" }`, which takes steps of any length"
            }
            false => {
                "that is past the limit of 10,000: raise `fps`, or write `world { integrator: \"implicit\" }`"
            }
        };
        owner.iter().fold(
            Diagnostic::error(Code::Step, message).help(help),
            |mistake, owner| mistake.label(owner.span, ""),
        )
    }
}

/// The demand at each point.
#[derive(Clone, Debug)]
pub struct StableStep(pub Vec<Demand>);

impl StableStep {
    /// What holds however the points move.
    pub fn steady(web: &MassSpringSystem, viscosity: f64) -> StableStep {
        let mut pace = StableStep(Vec::new());
        pace.add_drag(&web.points, viscosity);
        for spring in &web.springs {
            match web.parts[spring.owner.index()] {
                Some(Part::Cloth(_)) => pace.add(
                    spring,
                    [SPREAD.sqrt(); 2],
                    &web.points,
                    "the `stiffness` of",
                ),
                _ => pace.add(spring, [1.0; 2], &web.points, "the `stiffness` of"),
            }
        }
        for fold in &web.folds {
            pace.add(
                fold,
                fold.measure(&web.positions).slopes.map(DVec3::length),
                &web.points,
                "the `bending` of",
            );
        }
        pace
    }

    /// For those of the points that it does not have yet.
    pub fn add_drag(&mut self, points: &[Point], viscosity: f64) {
        for point in &points[self.0.len()..] {
            let mut demand = Demand::default();
            demand.add(
                0.0,
                point.drag(viscosity) * point.mobility,
                point.owner,
                "the drag on",
            );
            self.0.push(demand);
        }
    }

    /// A bend is the stiffer, the shorter its arms and the further it is bent.
    pub fn add_bends(&mut self, web: &MassSpringSystem, positions: &[DVec3]) {
        for bend in &web.bends {
            let measure = bend.measure(positions);
            let strained = Link {
                stiffness: bend.stiffness * (1.0 + (measure.value - bend.rest).abs()),
                ..*bend
            };
            self.add(
                &strained,
                measure.slopes.map(DVec3::length),
                &web.points,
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

    pub fn highest(&self) -> Demand {
        self.highest_for(AT_MOST)
    }

    fn highest_for(&self, limit: f64) -> Demand {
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
    /// Refuses a step that is too long for the web as it starts.
    pub fn check_step(&self, model: &Model) -> Result<(), Box<Diagnostic>> {
        let is_still = model.run.duration.is_none() && model.routes.is_empty();
        if is_still || model.soft.integrator == Integrator::Implicit {
            return Ok(());
        }
        let mut pace = StableStep::steady(self, model.soft.viscosity);
        pace.add_bends(self, &self.positions);
        let demand = pace.highest_for(AT_THE_START);
        let is_short_enough =
            demand.rate_for(AT_THE_START) / model.run.fps <= f64::from(model.run.substeps);
        if is_short_enough {
            Ok(())
        } else {
            Err(demand.too_long(model).into())
        }
    }
}
