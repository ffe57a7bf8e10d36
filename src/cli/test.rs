//! `diorama test`

use std::path::{Path, PathBuf};

use super::files::models_below;
use super::options::{Threads, sound};
use super::progress::with_bar;
use super::{Failure, Status, console};
use crate::lower::{Overrides, compile};
use crate::report::text::{BAD, FAINT, GOOD, printable, styled};
use crate::report::{diagnostics, expects};
use crate::source::Disk;
use crate::study::{self, Monitor};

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
    let (mut passed, mut failed, mut skipped, mut worst) = (0, 0, 0, Status::Fine);
    for path in models_below(&arguments.paths)? {
        let (count, word, details) = match mark(&path, &arguments.threads) {
            Mark::Passed => (&mut passed, styled(GOOD, "ok  "), String::new()),
            Mark::Skipped => (&mut skipped, styled(FAINT, "skip"), String::new()),
            Mark::Failed(status, details) => {
                worst = worst.max(status);
                (&mut failed, styled(BAD, "FAIL"), details)
            }
        };
        *count += 1;
        console::print(&format!("{word}  {}\n{details}", printable(&path.to_string_lossy())))?;
    }
    let skipped = if skipped > 0 { format!("{skipped} skipped, for want of an `expect`\n") } else { String::new() };
    console::print(&format!("\n{skipped}{passed} passed, {failed} failed\n"))?;
    Ok(worst)
}

fn mark(path: &Path, threads: &Threads) -> Mark {
    let compiled = compile(&Disk, path, &Overrides::default());
    let Ok((model, sources)) = sound(&compiled) else { return Mark::Failed(Status::Mistake, String::new()) };
    if model.expects.is_empty() {
        return Mark::Skipped;
    }
    let monitor = Monitor::default();
    match with_bar(&monitor, 1, || study::run(model, threads.jobs, None, &monitor)) {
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
