//! The compiler: from the text of a model to a checked [`ir::Model`], or to diagnostics.
//!
//! ```
//! use std::path::Path;
//!
//! use diorama_base::source::MemoryFiles;
//! use diorama_compiler::{Overrides, compile};
//!
//! let text = "
//!     param places = 2
//!     source parts { every: 1 min }
//!     buffer store { capacity: 2 * places }
//!     sink out
//!     parts -> store -> out
//!     run { duration: 8 h }";
//! let files = MemoryFiles::default().with("line.flow", text);
//! let overrides = Overrides {
//!     params: vec![("places".into(), "5".into())],
//!     ..Overrides::default()
//! };
//! let model = compile(&files, Path::new("line.flow"), &overrides).model.unwrap();
//!
//! let diorama_ir::Kind::Buffer(store) = &model.elements[1].kind else { panic!() };
//! assert_eq!(store.capacity, Some(10));
//! assert_eq!(model.routes.len(), 2);
//! ```
//!
//! # Invariants
//!
//! - It never runs a simulation. What only a run can tell becomes a formula in the IR, whose type
//!   and dimension have been checked. The IR has SI numbers and no scopes.
//! - One compilation reports every error, each once. A value that failed causes no further errors.
//! - A name may be used before its declaration, and ids follow the written order.
//! - Time, memory and stack are bounded: a model that asks for too much is refused early.
//!
//! # Modules
//!
//! | module | job |
//! | --- | --- |
//! | `driver` | runs the whole front end on one model |
//! | `variants` | parses a model once for all the variants of a sweep |
//! | [`catalog`] | declares every kind, field, result and function of the language |
//! | [`eval`] | resolves names, expands loops and templates, and evaluates expressions on demand |
//! | `scene` | the part of the evaluator that places things, and builds them in the IR |
//! | [`lower`] | asks the evaluator for every field, and turns the values into the IR |

pub mod catalog;
mod driver;
pub mod eval;
pub mod lower;
mod scene;
mod variants;

use std::path::Path;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Files, Sources};
use diorama_ir as ir;

pub use self::driver::{Inquiry, Inspection, PROMPT_SOURCE_NAME, inspect, observe};
pub use self::lower::overrides::Overrides;
pub use self::variants::VariantCompiler;

/// The size of the compiler's stack: ten times what the deepest evaluation needs. Only what is used
/// is ever touched, but all counts against `ulimit -v`.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) {
    512 << 20
} else {
    128 << 20
};

/// The result of compiling a model.
pub struct Compiled {
    /// The texts that the spans point into.
    pub sources: Sources,
    /// The errors and warnings, in the order of their spans.
    pub diagnostics: Vec<Diagnostic>,
    /// The model, unless there is an error.
    pub model: Option<ir::Model>,
}

impl From<Inspection> for Compiled {
    fn from(observation: Inspection) -> Compiled {
        let Inspection {
            sources,
            diagnostics,
            model,
            ..
        } = observation;
        Compiled {
            model: model.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)),
            sources,
            diagnostics,
        }
    }
}

/// Compiles the model at `path`, on a thread with a large stack.
pub fn compile(files: &dyn Files, path: &Path, overrides: &Overrides) -> Compiled {
    on_large_stack(|| inspect(files, path, overrides, &Inquiry::default()))
        .unwrap_or_else(|failure| Inspection {
            diagnostics: vec![failure],
            ..Inspection::default()
        })
        .into()
}

/// Runs work that evaluates a model, which needs more stack than a thread usually has.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
    diorama_base::thread::run("compiler", STACK_BYTES, work)
}
