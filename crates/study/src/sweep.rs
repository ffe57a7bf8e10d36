//! Runs the variants of an experiment. Shard files store these types, so their serde form is part of that format.

use std::fmt;
use std::num::NonZeroUsize;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Sources;
use diorama_compiler::lower::pooling::Basis;
use diorama_ir::{Experiment, Model};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::chance::draws;
use super::feasibility::{Constraint, Feasibility};
use super::figure::{Figures, Scale};
use super::findings::{Results, measure, most_tasks, params};
use super::measure::{Measure, finite};
use super::monitor::{Monitor, on_threads};
use super::pool::Outcomes;
use super::project::{Project, file_name};

/// For a model that draws, and does not say how many. With one, no difference could be told from noise.
const USUAL_REPLICATIONS: u32 = 10;

/// An experiment, and those of its variants that have been run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub design: Design,
    /// In the order of their numbers.
    pub variants: Vec<Variant>,
}

/// What all the shards of a sweep have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    /// The file, without its folder.
    pub model: String,
    pub experiment: Option<String>,
    /// Of the model's files and of the options that change results.
    pub fingerprint: String,
    pub variant_count: usize,
    pub goal: Option<Goal>,
    pub subject_to: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub text: String,
    pub maximize: bool,
    pub scale: Scale,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    /// From 0.
    pub number: usize,
    /// The params that the experiment sets.
    pub varied: Figures,
    /// All of them.
    pub params: Figures,
    pub warnings: Vec<String>,
    pub ending: VariantOutcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(
    clippy::large_enum_variant,
    reason = "the large variant is the usual one"
)]
pub enum VariantOutcome {
    Ran(Run),
    /// With these params the model has a mistake.
    Refused(String),
    /// The run could not go on.
    Stopped(String),
}

/// A variant that ran. Shard format 1 has only the first three fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    results: Results,
    /// For each replication, or for each group of them if the goal is pooled.
    pub(super) goals: Vec<Option<f64>>,
    feasible: bool,
    #[serde(default)]
    undecided: bool,
    /// The sides of the comparisons in `subject_to`, by their texts.
    #[serde(default)]
    pub sides: Figures,
    /// There is one if the goal reads a percentile or an extreme.
    #[serde(default)]
    pub(super) pooled_goal: Option<PooledGoal>,
    /// Whether the goal reads a time or the work in process, while that grows. Then the variant cannot win.
    #[serde(default)]
    pub goal_is_unsteady: bool,
    /// Whether it has one replication, and more would only repeat that.
    #[serde(default)]
    pub is_exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct PooledGoal {
    /// Of all replications together.
    pub value: Option<f64>,
    pub is_extreme: bool,
}

impl Variant {
    pub fn run(&self) -> Option<&Run> {
        if let VariantOutcome::Ran(run) = &self.ending {
            Some(run)
        } else {
            None
        }
    }

    pub fn results(&self) -> Option<&Results> {
        self.run().map(|run| &run.results)
    }

    pub fn error(&self) -> Option<&str> {
        if let VariantOutcome::Refused(error) | VariantOutcome::Stopped(error) = &self.ending {
            Some(error)
        } else {
            None
        }
    }

    pub fn is_feasible(&self) -> bool {
        self.feasibility() == Feasibility::Feasible
    }

    pub fn is_undecided(&self) -> bool {
        self.feasibility() == Feasibility::Undecided
    }

    fn feasibility(&self) -> Feasibility {
        match self.run() {
            Some(Run { feasible: true, .. }) => Feasibility::Feasible,
            Some(Run {
                undecided: true, ..
            }) => Feasibility::Undecided,
            _ => Feasibility::Infeasible,
        }
    }

    pub fn can_win(&self) -> bool {
        self.is_feasible() && self.run().is_some_and(|run| !run.goal_is_unsteady)
    }

    pub fn is_growing(&self) -> bool {
        self.results()
            .is_some_and(|results| results.growth.is_some())
    }
}

/// Part `number` of `of`, from 1. Variants are dealt out in turn, because their cost often grows with their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub number: NonZeroUsize,
    pub of: NonZeroUsize,
}

impl Shard {
    pub const WHOLE: Shard = Shard {
        number: NonZeroUsize::MIN,
        of: NonZeroUsize::MIN,
    };

    /// The numbers of its variants, of `count` in all.
    pub fn variants(self, count: usize) -> impl ExactSizeIterator<Item = usize> {
        (self.number.get() - 1..count).step_by(self.of.get())
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl Sweep {
    /// Runs a shard of the experiment of `base`, which `project` compiled to. If it is interrupted, it has the
    /// variants that were finished.
    pub fn run(
        project: &Project,
        base: &Model,
        experiment: &Experiment,
        shard: Shard,
        jobs: Option<NonZeroUsize>,
        monitor: &Monitor,
    ) -> Result<Sweep, Diagnostic> {
        let design = Design::new(project, base, experiment);
        let numbers: Vec<usize> = shard.variants(design.variant_count).collect();
        let mut project = project.clone();
        let mut tasks_each = most_tasks(base);
        if lacks_replications(base, &experiment.name) {
            project.overrides.replications = Some(USUAL_REPLICATIONS);
            tasks_each = tasks_each.saturating_mul(USUAL_REPLICATIONS as usize);
        }
        let run = |&number: &usize| variant(&project, base, experiment, number, monitor);
        let tasks = numbers.len().saturating_mul(tasks_each);
        let variants = on_threads(jobs, tasks, || {
            numbers.par_iter().with_max_len(1).filter_map(run).collect()
        })?;
        Ok(Sweep { design, variants })
    }
}

impl Design {
    fn new(project: &Project, base: &Model, experiment: &Experiment) -> Design {
        let run = &base.run;
        let overrides = &project.overrides;
        let mut set = overrides.params.clone();
        set.sort_by(|a, b| a.0.cmp(&b.0));
        let settings = (
            set,
            &overrides.vary,
            run.duration,
            run.seed,
            run.replications,
            run.precision.is_some(),
        );
        Design {
            model: project.name(),
            experiment: Some(experiment.name.clone()).filter(|name| !name.is_empty()),
            fingerprint: project.fingerprint(&serde_json::to_vec(&settings).unwrap_or_default()),
            variant_count: experiment.variant_count(),
            goal: experiment.goal.as_ref().map(|goal| Goal {
                text: goal.measure.text.clone(),
                maximize: goal.is_maximized,
                scale: Scale::of(&goal.measure.notation),
            }),
            subject_to: experiment
                .subject_to
                .as_ref()
                .map(|condition| condition.text.clone()),
        }
    }
}

/// Gives nothing if it is interrupted.
fn variant(
    project: &Project,
    base: &Model,
    experiment: &Experiment,
    number: usize,
    monitor: &Monitor,
) -> Option<Variant> {
    if monitor.is_interrupted() {
        return None;
    }
    let mut project = project.clone();
    let settings = experiment.variant(number);
    project.overrides.params.extend(
        settings
            .iter()
            .map(|setting| (setting.param.name.clone(), setting.source.clone())),
    );
    let varied = params(base, settings.iter().map(|setting| &setting.param));
    let mut compiled = project.compile();
    // A param may bring chance into a model that has none as it is written.
    if compiled
        .model
        .as_ref()
        .is_some_and(|model| lacks_replications(model, &experiment.name))
    {
        project.overrides.replications = Some(USUAL_REPLICATIONS);
        compiled = project.compile();
    }
    let (errors, mut warnings): (Vec<_>, _) = compiled
        .diagnostics
        .into_iter()
        .partition(Diagnostic::is_error);
    let describe = |diagnostic: &Diagnostic| describe(&compiled.sources, diagnostic);
    let (params, ending) = match &compiled.model {
        Some(model) => match ran(model, &experiment.name, &mut warnings, monitor) {
            Ok(ending) => (params(model, &model.params), ending),
            Err(_) if monitor.is_interrupted() => return None,
            Err(stop) => (
                params(model, &model.params),
                VariantOutcome::Stopped(describe(&stop)),
            ),
        },
        None => {
            monitor.advance(1.0);
            let errors: Vec<String> = errors.iter().map(describe).collect();
            (
                params(base, &base.params)
                    .into_iter()
                    .chain(varied.clone())
                    .collect(),
                VariantOutcome::Refused(errors.join("; ")),
            )
        }
    };
    Some(Variant {
        number,
        varied,
        params,
        warnings: warnings.iter().map(describe).collect(),
        ending,
    })
}

/// A variant has its own, because its elements may differ.
fn own_experiment<'m>(model: &'m Model, name: &str) -> Option<&'m Experiment> {
    model
        .experiments
        .iter()
        .find(|experiment| experiment.name == name)
}

fn lacks_replications(model: &Model, experiment: &str) -> bool {
    let is_unsaid =
        own_experiment(model, experiment).is_some_and(|experiment| !experiment.has_replications);
    is_unsaid && model.run.precision.is_none() && draws(model)
}

fn ran(
    model: &Model,
    name: &str,
    warnings: &mut Vec<Diagnostic>,
    monitor: &Monitor,
) -> Result<VariantOutcome, Diagnostic> {
    let experiment = own_experiment(model, name);
    let goal = experiment.and_then(|experiment| experiment.goal.as_ref());
    let mut goal = goal.map(|goal| Measure::new(model, goal.measure.formula.clone()));
    let subject_to = experiment.and_then(|experiment| experiment.subject_to.as_ref());
    let mut constraint = subject_to.map(|subject_to| Constraint::new(model, subject_to));
    let mut measures: Vec<_> = goal
        .iter_mut()
        .chain(constraint.iter_mut().flat_map(Constraint::measures))
        .collect();
    let measured = measure(model, &mut measures, None, 1, monitor)?;
    warnings.extend(measured.warnings);

    let outcomes = &measured.outcomes;
    let replications = measured.results.run.replications;
    let feasibility = match &constraint {
        Some(constraint) => constraint.judge(outcomes, replications)?,
        None => Feasibility::Feasible,
    };
    Ok(VariantOutcome::Ran(Run {
        results: measured.results,
        goals: goal
            .as_ref()
            .map(|goal| goal.parts(model, outcomes))
            .unwrap_or_default(),
        feasible: feasibility == Feasibility::Feasible,
        undecided: feasibility == Feasibility::Undecided,
        sides: constraint
            .map(|constraint| constraint.sides(outcomes))
            .unwrap_or_default(),
        pooled_goal: goal
            .as_ref()
            .map(|goal| pooled_goal(model, goal, outcomes))
            .transpose()?
            .flatten(),
        goal_is_unsteady: goal.is_some_and(|goal| goal.is_unsteady(model, outcomes)),
        is_exact: replications == 1 && !draws(model),
    }))
}

/// A goal that cannot be worked out stops the variant.
fn pooled_goal(
    model: &Model,
    goal: &Measure,
    outcomes: &Outcomes,
) -> Result<Option<PooledGoal>, Diagnostic> {
    if goal.over_replications()?.is_some() {
        return Ok(None);
    }
    Ok(Some(PooledGoal {
        value: finite(&goal.value(model, outcomes)?),
        is_extreme: goal.basis == Basis::Extremes,
    }))
}

/// Without folders, which differ between the machines that share a sweep.
fn describe(sources: &Sources, diagnostic: &Diagnostic) -> String {
    match diagnostic.span() {
        Some(span) => {
            format!(
                "{}:{}: {}",
                file_name(sources.path(span.file)),
                sources.line_number(span),
                diagnostic.message
            )
        }
        None => diagnostic.message.clone(),
    }
}
