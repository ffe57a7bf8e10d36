//! What a Rust program can do with a model. Everything public here stays for good.

mod labels;
mod problems;
mod results;
#[cfg(test)]
mod tests;

use std::fmt;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{Disk, MemoryFiles, Sources};
use diorama_compiler::{Compiled, Overrides, compile};
use diorama_ir as ir;
use diorama_study::{self as study, Monitor, Project};

pub use self::problems::{Error, ErrorKind, Problem};
pub use self::results::Results;

/// All the errors and warnings of the model in a file, without running it.
pub fn check(path: impl AsRef<Path>) -> Vec<Problem> {
    let mut compiled = compile(&Disk, path.as_ref(), &Overrides::default());
    if let Some(model) = &compiled.model {
        compiled
            .diagnostics
            .extend(study::check_initial_state(model));
    }
    Problem::all(&compiled.sources, &compiled.diagnostics)
}

/// A model that has been checked, and is ready to run.
///
/// It reads each of its files once. A setter that fails leaves it as it was.
#[derive(Clone)]
pub struct Model {
    project: Project,
    sources: Sources,
    warnings: Vec<Diagnostic>,
    compiled: ir::Model,
    jobs: Option<NonZeroUsize>,
}

impl Model {
    /// Reads and checks the model in a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Model, Error> {
        let project = Project::new(Disk, path.as_ref(), Overrides::default());
        Model::compile(project, None)
    }

    /// Checks a model that is given as text. It can `use` the standard library, but can read no
    /// file.
    pub fn from_text(text: &str) -> Result<Model, Error> {
        let path = Path::new("model.flow");
        let files = MemoryFiles::default().with(path, text);
        Model::compile(Project::new(files, path, Overrides::default()), None)
    }

    fn compile(project: Project, jobs: Option<NonZeroUsize>) -> Result<Model, Error> {
        let Compiled {
            sources,
            diagnostics,
            model,
            ..
        } = project.compile();
        match model {
            Some(compiled) => Ok(Model {
                project,
                sources,
                warnings: diagnostics,
                compiled,
                jobs,
            }),
            None => Err(Error::new(ErrorKind::Mistake, &sources, &diagnostics)),
        }
    }

    /// Compiles the model again with other overrides, and keeps them only if that succeeds.
    fn change(&mut self, edit: impl FnOnce(&mut Overrides)) -> Result<(), Error> {
        let mut project = self.project.clone();
        edit(&mut project.overrides);
        *self = Model::compile(project, self.jobs)?;
        Ok(())
    }

    /// Replaces a `param`. The value prints as a model would write it: `3`, or `"0.5 m/s"`.
    pub fn set(&mut self, name: &str, value: impl fmt::Display) -> Result<(), Error> {
        self.change(|overrides| {
            overrides.params.retain(|(earlier, _)| earlier != name);
            overrides.params.push((name.to_owned(), value.to_string()));
        })
    }

    /// Chooses the random numbers.
    pub fn set_seed(&mut self, seed: u64) -> Result<(), Error> {
        self.change(|overrides| overrides.seed = Some(seed))
    }

    /// Averages this many independent runs, whatever `precision` the model asks for.
    pub fn set_replications(&mut self, replications: u32) -> Result<(), Error> {
        if replications == 0 {
            let mistake = Diagnostic::error(Code::Call, "a run needs at least one replication");
            return Err(Error::new(ErrorKind::Mistake, &self.sources, &[mistake]));
        }
        self.change(|overrides| overrides.replications = Some(replications))
    }

    /// Measures for this much simulated time, after the warm-up.
    pub fn set_duration(&mut self, duration: Duration) -> Result<(), Error> {
        let text = format!("{}.{:09} s", duration.as_secs(), duration.subsec_nanos());
        self.change(|overrides| overrides.duration = Some(text))
    }

    /// Runs on this many threads; 0, as at first, means one for each core. The results are the same
    /// for any number.
    pub fn set_jobs(&mut self, jobs: usize) {
        self.jobs = NonZeroUsize::new(jobs);
    }

    /// What looks wrong with the model, but does not keep it from running.
    pub fn warnings(&self) -> Vec<Problem> {
        Problem::all(&self.sources, &self.warnings)
    }

    /// Runs all replications. A failed `expect` is no error: see [`Results::passed`].
    pub fn run(&self) -> Result<Results, Error> {
        match study::run(&self.compiled, self.jobs, None, &Monitor::default()) {
            Ok(study_result) => Ok(Results::new(self, study_result)),
            Err(stop) => Err(Error::new(ErrorKind::Stopped, &self.sources, &[stop])),
        }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Model")
            .field("path", &self.project.path)
            .finish_non_exhaustive()
    }
}
