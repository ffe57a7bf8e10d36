//! Runs and judges one variant of an experiment. The serde form of these types is part of the shard
//! format.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Sources, Span};
use diorama_compiler::lower::pooling::Basis;
use diorama_compiler::{Compiled, VariantCompiler};
use diorama_ir::{Experiment, Model, Setting};
use serde::{Deserialize, Serialize};

use super::feasibility::{Constraint, Feasibility};
use super::figure::Figures;
use super::metric::{Metric, finite};
use super::monitor::Monitor;
use super::packed::PackedResults;
use super::pool::PooledOutcomes;
use super::project::{Project, file_name};
use super::randomness::is_stochastic;
use super::replicate::Onlookers;
use super::results::{Results, param_figures};
use super::run::run_pooled;

/// The replications of a model that draws, and does not say how many. With one, no difference could
/// be told from noise.
pub(super) const DEFAULT_REPLICATIONS: u32 = 10;

/// One combination of params, and what came of running it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    /// Its number in the experiment, from 0.
    pub number: usize,
    /// The params that the experiment sets.
    pub varied: Figures,
    /// All params of the model.
    pub params: Figures,
    pub warnings: Vec<String>,
    #[serde(rename = "ending")]
    pub outcome: VariantOutcome,
}

/// How a variant ended.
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

/// The results of a variant that ran. Shard format 1 has only the first three fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    results: PackedResults,
    /// The goal in each replication, or in each group of them if it is pooled.
    pub(super) goals: Vec<Option<f64>>,
    /// With `undecided`, the stored form of a [`Feasibility`].
    feasible: bool,
    #[serde(default)]
    undecided: bool,
    /// The sides of the comparisons in `subject_to`, by their texts.
    #[serde(default)]
    pub sides: Figures,
    /// The goal of the whole run, if it reads a percentile or an extreme.
    #[serde(default)]
    pub(super) pooled_goal: Option<PooledGoal>,
    /// Whether the goal reads a time or the work in process, while that grows. Then the variant
    /// cannot win.
    #[serde(default)]
    pub goal_is_unsteady: bool,
    /// Whether it has one replication, and more would only repeat that.
    #[serde(default)]
    pub is_exact: bool,
}

/// A goal that reads a percentile or an extreme.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct PooledGoal {
    /// Its value for all replications together.
    pub value: Option<f64>,
    pub is_extreme: bool,
}

impl Variant {
    pub fn run(&self) -> Option<&Run> {
        if let VariantOutcome::Ran(run) = &self.outcome {
            Some(run)
        } else {
            None
        }
    }

    /// Its results, with only those elements that a headline reads.
    pub fn summary(&self) -> Option<&Results> {
        self.run().map(|run| run.results.summary())
    }

    /// All its results. They take ten times the memory of the variant, so they are not to be kept.
    pub fn results(&self) -> Option<Results> {
        self.run().map(|run| run.results.unpack())
    }

    /// Why it was refused or stopped.
    pub fn error(&self) -> Option<&str> {
        if let VariantOutcome::Refused(error) | VariantOutcome::Stopped(error) = &self.outcome {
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

    /// Whether it may be ranked best: it is feasible, and its goal has a steady value.
    pub fn can_win(&self) -> bool {
        self.is_feasible() && self.run().is_some_and(|run| !run.goal_is_unsteady)
    }

    /// Whether its work in process keeps rising.
    pub fn is_growing(&self) -> bool {
        self.summary()
            .is_some_and(|results| results.growth.is_some())
    }
}

/// What the variants of a sweep share.
pub(super) struct VariantRunner<'a> {
    project: Project,
    compiler: VariantCompiler,
    base: &'a Model,
    experiment: &'a Experiment,
    /// The warnings about the axes, which every variant has, each with its place.
    axis_warnings: Vec<(Option<Span>, String)>,
    monitor: &'a Monitor,
}

impl<'a> VariantRunner<'a> {
    /// `compiled` is what `project` compiled to, and `base` its model.
    pub fn new(
        mut project: Project,
        compiled: &Compiled,
        base: &'a Model,
        experiment: &'a Experiment,
        monitor: &'a Monitor,
    ) -> Result<VariantRunner<'a>, Diagnostic> {
        let compiler = VariantCompiler::new(
            project.files(),
            &project.path,
            &project.overrides,
            experiment,
        )?;
        project.overrides.vary.clear();
        let axis_warnings = compiler
            .axis_warnings(compiled)
            .map(|warning| (warning.span(), describe(&compiled.sources, warning)))
            .collect();
        Ok(VariantRunner {
            project,
            compiler,
            base,
            experiment,
            axis_warnings,
            monitor,
        })
    }

    /// Compiles and runs the variant with this number. Gives nothing if it is interrupted.
    pub fn run(&self, number: usize) -> Option<Variant> {
        let monitor = self.monitor;
        if monitor.is_interrupted() {
            return None;
        }
        let settings = self.experiment.variant(number);
        let varied = param_figures(self.base, settings.iter().map(|setting| &setting.param));
        let compiled = self.compile(&settings);
        let describe = |diagnostic: &Diagnostic| describe(&compiled.sources, diagnostic);
        let mut run_warnings = Vec::new();
        let (params, outcome) = match &compiled.model {
            Some(model) => {
                let name = &self.experiment.name;
                let outcome = match run_and_judge(model, name, &mut run_warnings, monitor) {
                    Ok(run) => VariantOutcome::Ran(run),
                    Err(_) if monitor.is_interrupted() => return None,
                    Err(stop) => VariantOutcome::Stopped(describe(&stop)),
                };
                (param_figures(model, &model.params), outcome)
            }
            None => {
                monitor.advance(1.0);
                let mut params = param_figures(self.base, &self.base.params);
                params.extend(varied.clone());
                let errors = compiled.diagnostics.iter().filter(|found| found.is_error());
                let errors: Vec<String> = errors.map(describe).collect();
                (params, VariantOutcome::Refused(errors.join("; ")))
            }
        };
        let mut warnings = self.compiler_warnings(&compiled);
        warnings.extend(run_warnings.iter().map(describe));
        Some(Variant {
            number,
            varied,
            params,
            warnings,
            outcome,
        })
    }

    fn compile(&self, settings: &[&Setting]) -> Compiled {
        let files = self.project.files();
        let mut overrides = self.project.overrides.clone();
        for setting in settings {
            let assignment = (setting.param.name.clone(), setting.source.clone());
            overrides.params.push(assignment);
        }
        let compiled = self.compiler.compile(files, &overrides);
        // A param may bring chance into a model that has none as it is written.
        if let Some(model) = &compiled.model
            && lacks_replications(model, &self.experiment.name)
        {
            overrides.replications = Some(DEFAULT_REPLICATIONS);
            return self.compiler.compile(files, &overrides);
        }
        compiled
    }

    /// The warnings of a variant's model and of the axes, in the order of their places.
    fn compiler_warnings(&self, compiled: &Compiled) -> Vec<String> {
        let own = compiled
            .diagnostics
            .iter()
            .filter(|found| !found.is_error());
        let mut warnings: Vec<_> = own
            .map(|warning| (warning.span(), describe(&compiled.sources, warning)))
            .collect();
        warnings.extend_from_slice(&self.axis_warnings);
        warnings.sort_by_key(|(span, _)| *span);
        warnings.into_iter().map(|(_, text)| text).collect()
    }
}

/// The experiment as a variant's model has it. Each has its own, because their elements may differ.
fn own_experiment<'m>(model: &'m Model, name: &str) -> Option<&'m Experiment> {
    model
        .experiments
        .iter()
        .find(|experiment| experiment.name == name)
}

/// Whether a model draws, but says neither how many replications to make nor a precision.
pub(super) fn lacks_replications(model: &Model, experiment: &str) -> bool {
    let is_unsaid =
        own_experiment(model, experiment).is_some_and(|experiment| !experiment.has_replications);
    is_unsaid && model.run.precision.is_none() && is_stochastic(model)
}

/// Runs the model of a variant, and evaluates the goal and `subject_to` of its experiment `name`.
fn run_and_judge(
    model: &Model,
    name: &str,
    warnings: &mut Vec<Diagnostic>,
    monitor: &Monitor,
) -> Result<Run, Diagnostic> {
    let experiment = own_experiment(model, name);
    let goal = experiment.and_then(|experiment| experiment.goal.as_ref());
    let mut goal = goal.map(|goal| Metric::new(model, goal.measure.formula.clone()));
    let subject_to = experiment.and_then(|experiment| experiment.subject_to.as_ref());
    let mut constraint = subject_to.map(|subject_to| Constraint::new(model, subject_to));
    let mut metrics: Vec<_> = goal
        .iter_mut()
        .chain(constraint.iter_mut().flat_map(Constraint::metrics))
        .collect();
    let pooled = run_pooled(model, &mut metrics, Onlookers::default(), 1, monitor)?;
    warnings.extend(pooled.warnings);

    let outcomes = &pooled.outcomes;
    let replications = pooled.results.run.replications;
    let feasibility = match &constraint {
        Some(constraint) => constraint.judge(outcomes, replications)?,
        None => Feasibility::Feasible,
    };
    let mut run = Run {
        results: pooled.results.into(),
        goals: Vec::new(),
        feasible: feasibility == Feasibility::Feasible,
        undecided: feasibility == Feasibility::Undecided,
        sides: Figures::default(),
        pooled_goal: None,
        goal_is_unsteady: false,
        is_exact: replications == 1 && !is_stochastic(model),
    };
    if let Some(constraint) = &constraint {
        run.sides = constraint.sides(outcomes);
    }
    if let Some(goal) = &goal {
        run.goals = goal.parts(model, outcomes);
        run.pooled_goal = pooled_goal(model, goal, outcomes)?;
        run.goal_is_unsteady = goal.is_unsteady(model, outcomes);
    }
    Ok(run)
}

/// The goal of the whole run, if it is pooled. One that cannot be evaluated stops the variant.
fn pooled_goal(
    model: &Model,
    goal: &Metric,
    outcomes: &PooledOutcomes,
) -> Result<Option<PooledGoal>, Diagnostic> {
    if goal.over_replications()?.is_some() {
        return Ok(None);
    }
    Ok(Some(PooledGoal {
        value: finite(&goal.value(model, outcomes)?),
        is_extreme: goal.basis == Basis::Extremes,
    }))
}

/// A diagnostic on one line. It names no folders, which differ between the machines that share a
/// sweep.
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
