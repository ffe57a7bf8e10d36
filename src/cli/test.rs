//! `diorama test`: runs models and checks their `expect`s.

use std::path::PathBuf;

use diorama_base::diagnostic::Diagnostic;
use diorama_compiler::Compiled;
use diorama_report::text::{BAD, FAINT, GOOD, printable, styled};
use diorama_report::{diagnostics, expects};
use diorama_study::{self as study, Monitor};

use super::options::Threads;
use super::progress::with_progress_bar;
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

/// How the test of one model went.
enum TestOutcome {
    Passed,
    /// It has no `expect`, or is only a part of another model.
    Skipped,
    /// It failed, with this status. The text is that of the `expect`s that do not hold.
    Failed(Status, String),
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let mut passed = 0;
    let mut failed = 0;
    let mut skipped = 0;
    let mut worst = Status::Fine;
    let suite = Suite::below(&arguments.paths)?;
    for path in &suite.paths {
        let (count, word, details) = match run_test(&suite.compile(path), &arguments.threads) {
            TestOutcome::Passed => (&mut passed, styled(GOOD, "ok  "), String::new()),
            TestOutcome::Skipped => (&mut skipped, styled(FAINT, "skip"), String::new()),
            TestOutcome::Failed(status, details) => {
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

/// Runs one model, if it has anything to check.
fn run_test(compiled: &Compiled, threads: &Threads) -> TestOutcome {
    let Compiled {
        sources,
        diagnostics: found,
        model,
    } = compiled;
    console::print_diagnostics(sources, found);
    if found.iter().any(Diagnostic::is_error) {
        return TestOutcome::Failed(Status::Mistake, String::new());
    }
    let Some(model) = model.as_ref().filter(|model| !model.expects.is_empty()) else {
        return TestOutcome::Skipped;
    };
    let monitor = Monitor::default();
    let run = || study::run(model, threads.jobs, None, &monitor);
    match with_progress_bar(&monitor, 1, run) {
        Ok(study_result) => {
            console::print_diagnostics(sources, &study_result.warnings);
            match expects::failures(&study_result.verdicts).as_slice() {
                [] => TestOutcome::Passed,
                failures => {
                    TestOutcome::Failed(Status::Unmet, diagnostics::render(sources, failures))
                }
            }
        }
        Err(stop) => {
            console::print_diagnostics(sources, &[stop]);
            TestOutcome::Failed(Status::Stopped, String::new())
        }
    }
}
