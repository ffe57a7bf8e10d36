//! `diorama test`

use std::path::PathBuf;

use diorama_base::diagnostic::Diagnostic;
use diorama_compiler::Compiled;
use diorama_report::text::{BAD, FAINT, GOOD, printable, styled};
use diorama_report::{diagnostics, expects};
use diorama_study::{self as study, Monitor};

use super::options::Threads;
use super::progress::with_bar;
use super::suite::Suite;
use super::{Failure, Status, console};

#[derive(clap::Args)]
pub struct Arguments {
    /// Models, or folders of them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

enum Mark {
    Passed,
    Skipped,
    /// With the failed `expect`s, drawn.
    Failed(Status, String),
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let mut passed = 0;
    let mut failed = 0;
    let mut skipped = 0;
    let mut worst = Status::Fine;
    let suite = Suite::below(&arguments.paths)?;
    for path in &suite.paths {
        let (count, word, details) = match mark(&suite.compile(path), &arguments.threads) {
            Mark::Passed => (&mut passed, styled(GOOD, "ok  "), String::new()),
            Mark::Skipped => (&mut skipped, styled(FAINT, "skip"), String::new()),
            Mark::Failed(status, details) => {
                worst = worst.max(status);
                (&mut failed, styled(BAD, "FAIL"), details)
            }
        };
        *count += 1;
        console::print(&format!(
            "{word}  {}\n{details}",
            printable(&path.to_string_lossy())
        ))?;
    }
    let skipped = if skipped > 0 {
        format!("{skipped} skipped, for want of an `expect`\n")
    } else {
        String::new()
    };
    console::print(&format!("\n{skipped}{passed} passed, {failed} failed\n"))?;
    Ok(worst)
}

fn mark(
    Compiled {
        sources,
        diagnostics: found,
        model,
    }: &Compiled,
    threads: &Threads,
) -> Mark {
    console::complain(sources, found);
    if found.iter().any(Diagnostic::is_error) {
        return Mark::Failed(Status::Mistake, String::new());
    }
    let Some(model) = model.as_ref().filter(|model| !model.expects.is_empty()) else {
        return Mark::Skipped;
    };
    let monitor = Monitor::default();
    match with_bar(&monitor, 1, || {
        study::run(model, threads.jobs, None, &monitor)
    }) {
        Ok(findings) => {
            console::complain(sources, &findings.warnings);
            match expects::failures(&findings.verdicts).as_slice() {
                [] => Mark::Passed,
                failures => Mark::Failed(Status::Unmet, diagnostics::render(sources, failures)),
            }
        }
        Err(stop) => {
            console::complain(sources, &[stop]);
            Mark::Failed(Status::Stopped, String::new())
        }
    }
}
