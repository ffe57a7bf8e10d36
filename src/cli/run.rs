//! `diorama run`

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{FileId, Sources};
use diorama_compiler::Compiled;
use diorama_ir::Model;
use diorama_replay::{self as film, Purpose};
use diorama_report::csv::Trace;
use diorama_report::{csv, diagnostics, expects, html, json, table};
use diorama_study::{self as study, History, Monitor, Project, StudyResult, Tracer};
use diorama_syntax::lexer::opening_comment;

use super::export::Export;
use super::files::{Draft, can_write, write_whole};
use super::options::{Format, ModelOptions, Threads, sound};
use super::progress::{catching_signals, with_bar};
use super::{Failure, Status, console};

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
    /// Write a report with charts and a 3D replay
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the first replication for other 3D programs, as .glb, .usda, .obj or .stl
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(Export::to))]
    export: Option<Export>,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let project = arguments.model.project();
    let compiled = project.compile();
    let (model, sources) = sound(&compiled)?;
    let exported = arguments.export.as_ref().map(|export| export.path.clone());
    can_write(
        &[&arguments.trace, &arguments.report, &exported],
        &project.inputs(),
    )?;
    let monitor = Monitor::default();
    let run = |tracer: Option<Tracer>| {
        with_bar(&monitor, 1, || {
            study::run(model, arguments.threads.jobs, tracer, &monitor)
        })
    };
    let (ending, traced) = match &arguments.trace {
        None => (run(None), Ok(())),
        Some(path) => catching_signals(&monitor, || {
            let mut draft = Draft::new(path)?;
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
            console::complain(sources, traced.err().as_slice());
            return Err(stopped(sources, stop));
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
    if let Some(path) = &arguments.report {
        let page = with_bar(&monitor, 1, || {
            report(
                &project,
                &compiled,
                model,
                &findings,
                arguments.threads.jobs,
                &monitor,
            )
        });
        write_whole(path, page.map_err(|stop| stopped(sources, stop))?)?;
    }
    if let Some(export) = &arguments.export {
        let film = study::replay_on(arguments.threads.jobs, model, || {
            film::record(&findings.results.as_run(model), Purpose::Export)
        });
        export.write(&film.map_err(|stop| stopped(sources, stop))?, model)?;
    }
    Ok(if findings.passed() {
        Status::Fine
    } else {
        Status::Unmet
    })
}

pub(super) fn stopped(sources: &Sources, stop: Diagnostic) -> Failure {
    console::complain(sources, &[stop]);
    Failure::Shown(Status::Stopped)
}

/// The HTML report. The first replication is run again for its charts and its replay.
pub(super) fn report(
    project: &Project,
    compiled: &Compiled,
    model: &Model,
    findings: &StudyResult,
    jobs: Option<NonZeroUsize>,
    monitor: &Monitor,
) -> Result<String, Diagnostic> {
    let model = &findings.results.as_run(model);
    let history = match findings.results.total() {
        Some(total) => History::record(model, total.mean_at("elapsed"), monitor)?,
        None => History::default(),
    };
    let mut warnings = [compiled.diagnostics.as_slice(), &findings.warnings].concat();
    let film = match study::replay_on(jobs, model, || film::record(model, Purpose::Replay)) {
        // A model that is too large to watch still has its figures.
        Err(limit) if limit.code == Code::Limit && model.run.record.is_none() => {
            warnings.push(Diagnostic::warning(
                Code::Limit,
                format!("there is no replay: {}", limit.message),
            ));
            None
        }
        film => Some(film?),
    };
    Ok(html::run(&html::RunReport {
        file: &project.name(),
        comment: &opening_comment(compiled.sources.text(FileId(0))),
        model,
        findings,
        warnings: &warnings,
        history: &history,
        film: film.as_ref(),
    }))
}
