//! The errors and warnings of the files that are open in an editor.

use std::path::{Path, PathBuf};

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Files, Sources, Span};
use diorama_compiler as compiler;
use diorama_compiler::eval::modules::LIBRARY;

/// The diagnostics of one model, with the files that their spans point into.
pub struct ModelDiagnostics {
    /// The path of the model's main file.
    pub model: PathBuf,
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

/// Checks each open file that no other open file uses. A file that is used is checked within its
/// model, since alone it may lack routes.
pub fn diagnose(files: &dyn Files, open: &[PathBuf]) -> Vec<ModelDiagnostics> {
    let covers = |checked: &ModelDiagnostics, path: &PathBuf| {
        let identity = files.identity(path);
        checked
            .sources
            .paths()
            .any(|used| files.identity(used) == identity)
    };
    let mut all: Vec<ModelDiagnostics> = Vec::new();
    for path in open {
        if all.iter().any(|checked| covers(checked, path)) {
            continue;
        }
        let checked = check(files, path);
        all.retain(|earlier| !covers(&checked, &earlier.model));
        all.push(checked);
    }
    all
}

/// The diagnostics of the model at `path`.
fn check(files: &dyn Files, path: &Path) -> ModelDiagnostics {
    let compiler::Inspection {
        sources,
        mut diagnostics,
        ..
    } = compiler::observe(files, path, &[]);
    // An editor cannot show a place in the standard library, so such a diagnostic goes to its next
    // place, or to the top of the file.
    let is_built_in = |span: Span| {
        LIBRARY
            .iter()
            .any(|(name, _)| *sources.path(span.file) == *format!("std.{name}"))
    };
    for diagnostic in &mut diagnostics {
        diagnostic.labels.retain(|label| !is_built_in(label.span));
        diagnostic.fix.take_if(|fix| is_built_in(fix.span));
    }
    ModelDiagnostics {
        model: path.to_owned(),
        sources,
        diagnostics,
    }
}
