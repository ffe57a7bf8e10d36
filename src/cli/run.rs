//! `diorama run`: runs a model, prints its results, and writes its trace, report and export.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{FileId, Sources};
use diorama_compiler::Compiled;
use diorama_ir::Model;
use diorama_replay::{self as replay, Purpose};
use diorama_report::csv::Trace;
use diorama_report::{csv, diagnostics, expects, html, json, table};
use diorama_study::{self as study, History, Monitor, Onlookers, Project, StudyResult, Tracer};
use diorama_syntax::lexer::opening_comment;

use super::export::Export;
use super::files::{AtomicFile, check_outputs, write_whole};
use super::options::{Format, ModelOptions, OutputFormat, Threads, checked_model};
use super::progress::{catching_signals, with_progress_bar};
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
    // The process ends after this command, which frees a large model far faster than dropping it.
    let compiled = ManuallyDrop::new(project.compile());
    let (model, sources) = checked_model(&compiled)?;
    let exported = arguments.export.as_ref().map(|export| export.path.clone());
    check_outputs(
        &[&arguments.trace, &arguments.report, &exported],
        &project.inputs(),
    )?;
    let jobs = arguments.threads.jobs;
    let monitor = Monitor::default();
    let mut history = History::default();
    let mut run = |tracer: Option<Tracer>| {
        let onlookers = Onlookers {
            tracer: tracer.map(|tracer| tracer as Tracer),
            history: arguments.report.is_some().then_some(&mut history),
        };
        with_progress_bar(&monitor, 1, || {
            study::run_observed(model, jobs, onlookers, &monitor)
        })
    };
    let (result, traced) = match &arguments.trace {
        None => (run(None), Ok(())),
        Some(path) => catching_signals(&monitor, || {
            let mut file = AtomicFile::new(path)?;
            let mut trace = Trace::new(model, &mut file);
            let result = run(Some(&mut |row| trace.record(row)));
            let written = trace.finish();
            if monitor.is_interrupted() {
                return Err(Failure::Shown(Status::Interrupted));
            }
            // The trace of a run that could not go on is the one most needed.
            Ok((result, file.commit(written)))
        })?,
    };
    let study_result = match result {
        Ok(study_result) => ManuallyDrop::new(study_result),
        Err(stop) => {
            console::print_diagnostics(sources, traced.err().as_slice());
            return Err(stopped(sources, stop));
        }
    };

    console::print_diagnostics(sources, &study_result.warnings);
    let format = arguments.format.chosen();
    match format {
        OutputFormat::Json => {
            let warnings = compiled.diagnostics.iter().chain(&study_result.warnings);
            let warnings =
                warnings.map(|warning| diagnostics::lsp_json(sources, &project.path, warning));
            console::print_data(&json::run(&study_result, warnings.collect()))?;
        }
        OutputFormat::Csv => console::print_data(&csv::run(&study_result))?,
        OutputFormat::Table => console::print(&table::render(
            &project.name(),
            &study_result,
            arguments.all,
        ))?,
    }
    // Whoever sees the table has seen the failures in it.
    if format != OutputFormat::Table || !io::stdout().is_terminal() {
        console::print_diagnostics(sources, &expects::failures(&study_result.verdicts));
    }
    traced?;
    if let Some(path) = &arguments.report {
        let page = with_progress_bar(&monitor, 1, || {
            report(&project, &compiled, model, &study_result, &history, jobs)
        });
        write_whole(path, page.map_err(|stop| stopped(sources, stop))?)?;
    }
    if let Some(export) = &arguments.export {
        let record = || replay::record(&study_result.results.as_run(model), Purpose::Export);
        let recording =
            study::on_replay_threads(jobs, model, record).map_err(|stop| stopped(sources, stop))?;
        export.write(&recording, model)?;
    }
    Ok(if study_result.passed() {
        Status::Fine
    } else {
        Status::Unmet
    })
}

/// Shows why a run could not go on.
pub(super) fn stopped(sources: &Sources, stop: Diagnostic) -> Failure {
    console::print_diagnostics(sources, &[stop]);
    Failure::Shown(Status::Stopped)
}

/// Makes the HTML report. The first replication is run again, as far as its replay goes.
pub(super) fn report(
    project: &Project,
    compiled: &Compiled,
    model: &Model,
    study_result: &StudyResult,
    history: &History,
    jobs: Option<NonZeroUsize>,
) -> Result<String, Diagnostic> {
    let model = &study_result.results.as_run(model);
    let mut warnings = [compiled.diagnostics.as_slice(), &study_result.warnings].concat();
    let record = || replay::record_from(model, Purpose::Replay, history.first_activity);
    let recording = match study::on_replay_threads(jobs, model, record) {
        // A model that is too large to watch still has its figures.
        Err(limit) if limit.code == Code::Limit && model.run.record.is_none() => {
            warnings.push(Diagnostic::warning(
                Code::Limit,
                format!("there is no replay: {}", limit.message),
            ));
            None
        }
        recording => Some(recording?),
    };
    Ok(html::run(&html::RunReport {
        file: &project.name(),
        comment: &opening_comment(compiled.sources.text(FileId(0))),
        model,
        study_result,
        warnings: &warnings,
        history,
        recording: recording.as_ref(),
    }))
}
