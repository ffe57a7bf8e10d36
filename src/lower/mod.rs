//! From a model's text to its IR: evaluates it, turns the values into plain data, and checks the whole.

mod arrivals;
mod belt;
pub mod checks;
mod control;
mod element;
mod experiment;
mod fields;
mod load;
mod model;
mod overrides;
mod people;
mod route;
mod run;
mod source;
mod station;
mod vehicle;

use std::path::Path;

pub use overrides::Overrides;
use overrides::Parsed;

use crate::diagnostic::Diagnostic;
use crate::eval::mistakes::Mistakes;
use crate::eval::modules::Modules;
use crate::eval::{Evaluator, Program};
use crate::ir;
use crate::source::{Files, Sources};

/// Room for the deepest evaluation that the limits allow. Only what is used is ever touched.
const STACK_BYTES: usize = 512 << 20;

pub struct Compiled {
    pub sources: Sources,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
    /// There is one unless there is an error.
    pub model: Option<ir::Model>,
}

pub fn compile(files: &dyn Files, path: &Path, overrides: &Overrides) -> Compiled {
    on_large_stack(|| compile_here(files, path, overrides)).unwrap_or_else(|failure| Compiled {
        sources: Sources::default(),
        diagnostics: vec![failure],
        model: None,
    })
}

/// Runs work that evaluates a model, which needs more stack than a thread usually has.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Diagnostic::error("machine", format!("cannot start a thread: {error}")))?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn compile_here(files: &dyn Files, path: &Path, overrides: &Overrides) -> Compiled {
    let (mut sources, mut mistakes) = (Sources::default(), Mistakes::default());
    let Some(modules) = Modules::load(files, path, &mut sources, &mut mistakes) else {
        return Compiled { sources, diagnostics: mistakes.into_sorted(), model: None };
    };
    if sources.text(modules.all[modules.main().0].file).trim().is_empty() {
        let empty = Diagnostic::error("file", format!("`{}` is empty", path.display()));
        mistakes.add(empty.help("a model needs at least one item, such as `source parts { every: 10 s }`"));
    }
    let parsed = Parsed::new(overrides, &mut sources);
    let mut program = Program::new(files, &sources, &modules, &mut mistakes);
    let asked = parsed.apply(&mut program, &mut mistakes);
    let (mut evaluator, products) = Evaluator::expanded(&program, mistakes);
    let model = model::lower(&mut evaluator, &products, &asked);
    let mistakes = std::mem::take(&mut evaluator.mistakes);
    drop((evaluator, products));
    Compiled { model: model.filter(|_| !mistakes.has_errors()), diagnostics: mistakes.into_sorted(), sources }
}
