//! Runs the variants of an experiment. Shard files store these types, so their serde form is part of that format.

use std::fmt;
use std::num::NonZeroUsize;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::figure::{Figures, Scale};
use super::findings::{Results, measure, most_tasks, params};
use super::monitor::{Monitor, on_threads};
use super::project::{Project, file_name};
use crate::diagnostic::Diagnostic;
use crate::engine::judge;
use crate::ir::{Experiment, Model};
use crate::source::Sources;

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
    pub ending: Ending,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "the large variant is the usual one")]
pub enum Ending {
    Ran {
        results: Results,
        /// For each replication.
        goals: Vec<Option<f64>>,
        feasible: bool,
    },
    /// With these params the model has a mistake.
    Refused(String),
    /// The run could not go on.
    Stopped(String),
}

impl Variant {
    pub fn results(&self) -> Option<&Results> {
        if let Ending::Ran { results, .. } = &self.ending { Some(results) } else { None }
    }

    pub fn error(&self) -> Option<&str> {
        if let Ending::Refused(error) | Ending::Stopped(error) = &self.ending { Some(error) } else { None }
    }

    pub fn is_feasible(&self) -> bool {
        matches!(self.ending, Ending::Ran { feasible: true, .. })
    }
}

/// Part `number` of `of`, from 1. Variants are dealt out in turn, because their cost often grows with their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub number: NonZeroUsize,
    pub of: NonZeroUsize,
}

impl Shard {
    pub const WHOLE: Shard = Shard { number: NonZeroUsize::MIN, of: NonZeroUsize::MIN };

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
        let run = |&number: &usize| variant(project, base, experiment, number, monitor);
        let tasks = numbers.len().saturating_mul(most_tasks(base));
        let variants = on_threads(jobs, tasks, || numbers.par_iter().with_max_len(1).filter_map(run).collect())?;
        Ok(Sweep { design, variants })
    }
}

impl Design {
    fn new(project: &Project, base: &Model, experiment: &Experiment) -> Design {
        let (run, overrides) = (&base.run, &project.overrides);
        let mut set = overrides.params.clone();
        set.sort_by(|a, b| a.0.cmp(&b.0));
        let settings = (set, &overrides.vary, run.duration, run.seed, run.replications, run.precision.is_some());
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
            subject_to: experiment.subject_to.as_ref().map(|condition| condition.text.clone()),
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
    project
        .overrides
        .params
        .extend(settings.iter().map(|setting| (setting.param.name.clone(), setting.source.clone())));
    let varied = params(base, settings.iter().map(|setting| &setting.param));
    let compiled = project.compile();
    let (errors, mut warnings): (Vec<_>, _) = compiled.diagnostics.into_iter().partition(Diagnostic::is_error);
    let describe = |diagnostic: &Diagnostic| describe(&compiled.sources, diagnostic);
    let (params, ending) = match &compiled.model {
        Some(model) => match ran(model, &experiment.name, &mut warnings, monitor) {
            Ok(ending) => (params(model, &model.params), ending),
            Err(_) if monitor.is_interrupted() => return None,
            Err(stop) => (params(model, &model.params), Ending::Stopped(describe(&stop))),
        },
        None => {
            monitor.advance(1.0);
            let errors: Vec<String> = errors.iter().map(describe).collect();
            (params(base, &base.params).into_iter().chain(varied.clone()).collect(), Ending::Refused(errors.join("; ")))
        }
    };
    Some(Variant { number, varied, params, warnings: warnings.iter().map(describe).collect(), ending })
}

fn ran(model: &Model, name: &str, warnings: &mut Vec<Diagnostic>, monitor: &Monitor) -> Result<Ending, Diagnostic> {
    // The goal must be this variant's own, because its elements may differ.
    let experiment = model.experiments.iter().find(|experiment| experiment.name == name);
    let goal = experiment.and_then(|experiment| experiment.goal.as_ref());
    let measured = measure(model, goal.map(|goal| &goal.measure), None, 1, monitor)?;
    warnings.extend(measured.warnings);
    let feasible = match experiment.and_then(|experiment| experiment.subject_to.as_ref()) {
        Some(condition) => judge(model, &measured.means, &condition.formula)?.is_true(),
        None => true,
    };
    Ok(Ending::Ran { results: measured.results, goals: measured.goals, feasible })
}

/// Without folders, which differ between the machines that share a sweep.
fn describe(sources: &Sources, diagnostic: &Diagnostic) -> String {
    match diagnostic.span() {
        Some(span) => {
            format!("{}:{}: {}", file_name(sources.path(span.file)), sources.line_number(span), diagnostic.message)
        }
        None => diagnostic.message.clone(),
    }
}
