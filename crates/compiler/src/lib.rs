//! The compiler.

pub mod catalog;
pub mod eval;
pub mod lower;

use std::path::Path;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Files, Sources};
use diorama_ir as ir;

pub use self::lower::{Inquiry, Observation, Overrides, QUESTION, inspect, observe};

/// Ten times what the deepest evaluation needs. Only what is used is ever touched, but all counts against `ulimit -v`.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) {
    512 << 20
} else {
    128 << 20
};

pub struct Compiled {
    pub sources: Sources,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
    /// There is one unless there is an error.
    pub model: Option<ir::Model>,
}

impl From<Observation> for Compiled {
    fn from(
        Observation {
            sources,
            diagnostics,
            model,
            ..
        }: Observation,
    ) -> Compiled {
        Compiled {
            model: model.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)),
            sources,
            diagnostics,
        }
    }
}

pub fn compile(files: &dyn Files, path: &Path, overrides: &Overrides) -> Compiled {
    on_large_stack(|| inspect(files, path, overrides, &Inquiry::default()))
        .unwrap_or_else(|failure| Observation {
            diagnostics: vec![failure],
            ..Observation::default()
        })
        .into()
}

/// Runs work that evaluates a model, which needs more stack than a thread usually has.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
    diorama_base::thread::run("compiler", STACK_BYTES, work)
}
