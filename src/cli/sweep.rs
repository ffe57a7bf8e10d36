//! `diorama sweep`: runs the variants of an experiment, or one shard of them.

use std::path::PathBuf;

use diorama_base::diagnostic::{Code, Diagnostic, did_you_mean};
use diorama_base::source::Sources;
use diorama_ir::{Experiment, Model};
use diorama_report::{csv, html, json, sweep_table};
use diorama_study::shard::ShardFile;
use diorama_study::{Monitor, Ranking, Shard, Sweep, VariantOutcome};

use super::files::{check_outputs, refuse_if_input, write_whole};
use super::options::{Format, ModelOptions, OutputFormat, Threads, assignment};
use super::progress::{catching_signals, with_progress_bar};
use super::{Failure, Status, console};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelOptions,
    /// The experiment, if the model has several
    experiment: Option<String>,
    /// Try these values of a param, as in --vary packers=1,2,4 or --vary packers=1..=6
    #[arg(long, value_name = "NAME=LIST", value_parser = assignment)]
    vary: Vec<(String, String)>,
    /// Run only part K of N, and print it for `diorama merge`
    #[arg(long, value_name = "K/N", value_parser = shard, conflicts_with_all = ["csv", "report"])]
    shard: Option<Shard>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    output: Output,
}

/// What becomes of a whole sweep.
#[derive(clap::Args)]
pub(super) struct Output {
    #[command(flatten)]
    format: Format,
    /// Write a report with charts
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let mut project = arguments.model.project();
    project.overrides.vary = arguments.vary;
    let compiled = project.compile();
    // Each variant gives its own warnings.
    let Some(base) = &compiled.model else {
        console::print_diagnostics(&compiled.sources, &compiled.diagnostics);
        return Ok(Status::Mistake);
    };
    let experiment = chosen_experiment(base, arguments.experiment.as_deref())?;
    refuse_overlap(experiment, &project.overrides.params)?;
    check_outputs(&[&arguments.output.report], &project.inputs())?;
    let shard = arguments.shard.unwrap_or(Shard::WHOLE);
    let dealt = shard.variants(experiment.variant_count()).len();
    let monitor = Monitor::default();
    let jobs = arguments.threads.jobs;
    let run = || Sweep::run(&project, &compiled, base, experiment, shard, jobs, &monitor);
    let sweep = catching_signals(&monitor, || with_progress_bar(&monitor, dealt, run))?;

    let finished = sweep.variants.len();
    let status = match arguments.shard {
        None => show(&sweep, &arguments.output, &project.inputs())?,
        Some(shard) => {
            console::print_diagnostics(
                &Sources::default(),
                &sweep_table::variant_diagnostics(&sweep),
            );
            let file = ShardFile::new(shard, sweep);
            console::stream_data(|output| file.write(output))?;
            Status::Fine
        }
    };
    if finished < dealt {
        let message =
            format!("interrupted; {finished} of {dealt} variants were finished, and are kept");
        console::print_diagnostics(
            &Sources::default(),
            &[Diagnostic::warning(Code::Interrupted, message)],
        );
        return Ok(Status::Interrupted);
    }
    Ok(status)
}

/// Prints a whole sweep and writes its report. A variant that fails is a result like any other;
/// only a sweep in which all do has itself failed.
pub(super) fn show(sweep: &Sweep, output: &Output, inputs: &[PathBuf]) -> Result<Status, Failure> {
    console::print_diagnostics(
        &Sources::default(),
        &sweep_table::variant_diagnostics(sweep),
    );
    let ranking = Ranking::of(sweep);
    match output.format.chosen() {
        OutputFormat::Json => console::stream_data(|output| json::sweep(sweep, &ranking, output))?,
        OutputFormat::Csv => console::stream_data(|output| csv::sweep(sweep, &ranking, output))?,
        OutputFormat::Table => console::print(&sweep_table::render(sweep, &ranking))?,
    }
    if let Some(path) = &output.report {
        // A variant may have read a file that the model as it is written does not.
        refuse_if_input(path, inputs)?;
        write_whole(path, html::sweep(sweep, &ranking))?;
    }
    let statuses = sweep.variants.iter().map(|variant| match variant.outcome {
        VariantOutcome::Ran(_) => Status::Fine,
        VariantOutcome::Refused(_) => Status::Mistake,
        VariantOutcome::Stopped(_) => Status::Stopped,
    });
    Ok(statuses.min().unwrap_or(Status::Fine))
}

/// The experiment that is named, or else the only one.
fn chosen_experiment<'a>(
    model: &'a Model,
    name: Option<&str>,
) -> Result<&'a Experiment, Diagnostic> {
    let names = || {
        model
            .experiments
            .iter()
            .map(|experiment| experiment.name.as_str())
            .filter(|name| !name.is_empty())
    };
    let call_error =
        |message: &str, help: String| Diagnostic::error(Code::Call, message).help(help);
    let listed = || {
        names()
            .map(|name| format!("`{name}`"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    match (name, model.experiments.as_slice()) {
        (None, [only]) => Ok(only),
        (None, []) => {
            let param = model.params.first().map_or("NAME", |param| &param.name);
            let help = format!("add one, or list values for a `param` with `--vary {param}=…`");
            Err(call_error(
                "there is nothing to sweep: the model has no `experiment`",
                help,
            ))
        }
        (None, _) => Err(call_error(
            "the model has several experiments",
            format!("name one after the file: {}", listed()),
        )),
        (Some(name), all) => {
            if let Some(named) = all.iter().find(|experiment| experiment.name == name) {
                return Ok(named);
            }
            let help = match did_you_mean(name, names()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None if names().next().is_none() => "it has none at all".to_owned(),
                None => format!("it has {}", listed()),
            };
            Err(call_error(
                &format!("the model has no experiment `{name}`"),
                help,
            ))
        }
    }
}

/// Refuses a param that is both set and varied, since the experiment would replace what `--set`
/// gave.
fn refuse_overlap(experiment: &Experiment, set: &[(String, String)]) -> Result<(), Diagnostic> {
    let mut varied = experiment
        .axes
        .iter()
        .flatten()
        .flatten()
        .map(|setting| &setting.param.name);
    let is_set = |varied: &&String| set.iter().any(|(name, _)| name == *varied);
    let Some(name) = varied.find(is_set) else {
        return Ok(());
    };
    let message = format!("`{name}` is both set and varied");
    let help = format!("to hold it at one value, use `--vary {name}=VALUE`");
    Err(Diagnostic::error(Code::Call, message).help(help))
}

/// Parses `K/N`.
fn shard(text: &str) -> Result<Shard, &'static str> {
    let parts = text
        .split_once('/')
        .and_then(|(number, of)| number.trim().parse().ok().zip(of.trim().parse().ok()));
    let shard = parts
        .map(|(number, of)| Shard { number, of })
        .filter(|shard| shard.number <= shard.of);
    shard.ok_or("write K/N with K from 1 to N, as in `2/8`")
}
