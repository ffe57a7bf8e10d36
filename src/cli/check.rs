//! `diorama check`: finds the mistakes in models without running them.

use std::collections::HashSet;
use std::path::PathBuf;

use diorama_base::diagnostic::Diagnostic;
use diorama_compiler::Compiled;
use diorama_report::text::counted;
use diorama_report::{diagnostics, json};

use super::suite::Suite;
use super::{Failure, Status, console};

#[derive(clap::Args)]
pub struct Arguments {
    /// Models, or folders of them
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
    /// Print a list of diagnostics in the shape of the language server protocol
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let suite = Suite::below(&arguments.paths)?;
    let mut listed = Vec::new();
    let mut seen = HashSet::new();
    let mut errors = 0;
    for path in &suite.paths {
        let Compiled {
            sources,
            diagnostics: mut found,
            model,
        } = suite.compile(path);
        if let Some(model) = &model {
            found.extend(diorama_study::check_initial_state(model));
        }
        // A file that several models use has its mistakes shown once.
        let line = |diagnostic: &Diagnostic| diagnostics::one_line(&sources, diagnostic);
        found.retain(|diagnostic| seen.insert(line(diagnostic)));
        errors += found
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
            .count();
        if arguments.json {
            for diagnostic in &found {
                listed.push(diagnostics::lsp_json(&sources, path, diagnostic));
            }
        } else {
            console::print_diagnostics(&sources, &found);
        }
    }
    if arguments.json {
        console::print_data(&json::pretty(&listed))?;
    } else {
        let models = counted(suite.paths.len(), "model");
        let summary = summary(errors, seen.len() - errors);
        console::print(&format!("{models} checked: {summary}\n"))?;
    }
    Ok(if errors > 0 {
        Status::Mistake
    } else {
        Status::Fine
    })
}

/// The counts in words, as in `2 errors and 1 warning`.
fn summary(errors: usize, warnings: usize) -> String {
    let counts: Vec<_> = [(errors, "error"), (warnings, "warning")]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count, noun))
        .collect();
    if counts.is_empty() {
        "no mistakes".to_owned()
    } else {
        counts.join(" and ")
    }
}
