//! `diorama check`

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
    let mut said = HashSet::new();
    let mut errors = 0;
    for path in &suite.paths {
        let Compiled {
            sources,
            diagnostics: mut found,
            model,
        } = suite.compile(path);
        found.extend(model.iter().flat_map(diorama_study::check_initial_state));
        // A file that several models use has its mistakes shown once.
        let line = |diagnostic: &Diagnostic| diagnostics::one_line(&sources, diagnostic);
        found.retain(|diagnostic| said.insert(line(diagnostic)));
        errors += found
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
            .count();
        if arguments.json {
            listed.extend(
                found
                    .iter()
                    .map(|diagnostic| diagnostics::lsp(&sources, path, diagnostic)),
            );
        } else {
            console::complain(&sources, &found);
        }
    }
    if arguments.json {
        console::emit(&json::pretty(&listed))?;
    } else {
        let counts = [(errors, "error"), (said.len() - errors, "warning")];
        let counts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(*count, noun))
            .collect();
        let found = if counts.is_empty() {
            "no mistakes".to_owned()
        } else {
            counts.join(" and ")
        };
        console::print(&format!(
            "{} checked: {found}\n",
            counted(suite.paths.len(), "model")
        ))?;
    }
    Ok(if errors > 0 {
        Status::Mistake
    } else {
        Status::Fine
    })
}
