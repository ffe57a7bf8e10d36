//! Runs the variants of an experiment side by side. The serde form of these types is part of the
//! shard format.

use std::fmt;
use std::num::NonZeroUsize;

use diorama_base::diagnostic::Diagnostic;
use diorama_compiler::Compiled;
use diorama_ir::{Experiment, Model};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::figure::Scale;
use super::monitor::{Monitor, on_threads};
use super::project::Project;
use super::run::max_tasks;
use super::variant::{DEFAULT_REPLICATIONS, Variant, VariantRunner, lacks_replications};

/// An experiment, and those of its variants that have been run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub design: Design,
    /// The variants, in the order of their numbers.
    pub variants: Vec<Variant>,
}

/// What all the shards of a sweep have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    /// The name of the model's file, without its folder.
    pub model: String,
    pub experiment: Option<String>,
    /// A hash of the model's files and of the options that change results.
    pub fingerprint: String,
    pub variant_count: usize,
    pub goal: Option<Goal>,
    /// The constraint, as it is written.
    pub subject_to: Option<String>,
}

/// What an experiment minimizes or maximizes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub text: String,
    pub maximize: bool,
    pub scale: Scale,
}

/// Part `number` of `of`, from 1. Variants are dealt out in turn, because their cost often grows
/// with their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub number: NonZeroUsize,
    pub of: NonZeroUsize,
}

impl Shard {
    /// The shard that has every variant.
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
    /// Runs a shard of an experiment. `compiled` is what `project` compiled to, and `base` its model.
    /// If it is interrupted, it has the variants that were finished.
    pub fn run(
        project: &Project,
        compiled: &Compiled,
        base: &Model,
        experiment: &Experiment,
        shard: Shard,
        jobs: Option<NonZeroUsize>,
        monitor: &Monitor,
    ) -> Result<Sweep, Diagnostic> {
        let design = Design::new(project, base, experiment);
        let numbers: Vec<usize> = shard.variants(design.variant_count).collect();
        let mut project = project.clone();
        let mut tasks_each = max_tasks(base);
        if lacks_replications(base, &experiment.name) {
            project.overrides.replications = Some(DEFAULT_REPLICATIONS);
            tasks_each = tasks_each.saturating_mul(DEFAULT_REPLICATIONS as usize);
        }
        let runner = VariantRunner::new(project, compiled, base, experiment, monitor)?;
        let run = |&number: &usize| runner.run(number);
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
