//! `diorama run`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::files::Draft;
use super::options::{Format, ModelOptions, Threads, sound};
use super::progress::{catching_signals, with_bar};
use super::{Failure, Status, console};
use crate::report::csv::Trace;
use crate::report::{csv, diagnostics, expects, json, table};
use crate::study::{self, Monitor, Tracer};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    format: Format,
    /// Show every element in the table, however many there are
    #[arg(long)]
    all: bool,
    /// Write a row for each event of the first replication
    #[arg(long, value_name = "FILE.csv")]
    trace: Option<PathBuf>,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let project = arguments.model.project();
    let compiled = project.compile();
    let (model, sources) = sound(&compiled)?;
    let monitor = Monitor::default();
    let run =
        |tracer: Option<Tracer>| with_bar(&monitor, 1, || study::run(model, arguments.threads.jobs, tracer, &monitor));
    let (ending, traced) = match &arguments.trace {
        None => (run(None), Ok(())),
        Some(path) => catching_signals(&monitor, || {
            let mut draft = Draft::new(path, &project.inputs())?;
            let mut trace = Trace::new(model, &mut draft);
            let ending = run(Some(&mut |row| trace.record(row)));
            let written = trace.finish();
            if monitor.is_interrupted() {
                return Err(Failure::Shown(Status::Interrupted));
            }
            // The trace of a run that could not go on is the one most needed.
            Ok((ending, draft.keep(written)))
        })?,
    };
    let findings = match ending {
        Ok(findings) => findings,
        Err(stop) => {
            console::complain(sources, &[stop].into_iter().chain(traced.err()).collect::<Vec<_>>());
            return Ok(Status::Stopped);
        }
    };

    console::complain(sources, &findings.warnings);
    let Format { json, csv } = arguments.format;
    if json {
        let warnings = compiled.diagnostics.iter().chain(&findings.warnings);
        let warnings = warnings.map(|warning| diagnostics::lsp(sources, &project.path, warning));
        console::emit(&json::run(&findings, warnings.collect()))?;
    } else if csv {
        console::emit(&csv::run(&findings))?;
    } else {
        console::print(&table::render(&project.name(), &findings, arguments.all))?;
    }
    // Whoever sees the table has seen the failures in it.
    if json || csv || !io::stdout().is_terminal() {
        console::complain(sources, &expects::failures(&findings.verdicts));
    }
    traced?;
    Ok(if findings.passed() { Status::Fine } else { Status::Unmet })
}
