//! The mistakes in the files that are open.

use std::path::PathBuf;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Files, Sources, Span};
use diorama_compiler as lower;
use diorama_compiler::eval::modules::LIBRARY;

/// What is wrong with one model.
pub struct Findings {
    pub model: PathBuf,
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

/// Checks each of the files that no other of them uses. A part is judged within its model, since alone it lacks routes.
pub fn diagnose(files: &dyn Files, open: &[PathBuf]) -> Vec<Findings> {
    let covers = |findings: &Findings, path: &PathBuf| {
        let identity = files.identity(path);
        findings
            .sources
            .paths()
            .any(|used| files.identity(used) == identity)
    };
    let mut all: Vec<Findings> = Vec::new();
    for path in open {
        if !all.iter().any(|findings| covers(findings, path)) {
            let lower::Observation {
                sources,
                mut diagnostics,
                ..
            } = lower::observe(files, path, &[]);
            // An editor cannot show a place in the library, so such a mistake goes to its next place, or to the top.
            let is_built_in = |span: Span| {
                LIBRARY
                    .iter()
                    .any(|(name, _)| *sources.path(span.file) == *format!("std.{name}"))
            };
            for diagnostic in &mut diagnostics {
                diagnostic.labels.retain(|label| !is_built_in(label.span));
                diagnostic.fix.take_if(|fix| is_built_in(fix.span));
            }
            let findings = Findings {
                model: path.clone(),
                sources,
                diagnostics,
            };
            all.retain(|earlier| !covers(&findings, &earlier.model));
            all.push(findings);
        }
    }
    all
}
