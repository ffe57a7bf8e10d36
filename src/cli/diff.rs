//! `diorama diff`

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use diorama_base::source::{Disk, Memory};
use diorama_import::usd::{self, changes};
use diorama_replay::{self as film, Purpose};
use diorama_report as report;
use diorama_study::{self as study, Monitor};

use super::options::{ModelOptions, sound};
use super::run::stopped;
use super::{Failure, Status, console};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelOptions,
    /// A USD stage that was exported from the model
    stage: PathBuf,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let compiled = arguments.model.project().compile();
    let (model, sources) = sound(&compiled)?;
    let (other, exported) = usd::read_exported(&Disk, &arguments.stage)?;
    console::complain(sources, &other.warnings);
    // An export starts after the warm-up, which only a run can find.
    let findings = model
        .run
        .finds_warmup
        .then(|| study::run(model, None, None, &Monitor::default()))
        .transpose();
    let findings = findings.map_err(|stop| stopped(sources, stop))?;
    let model = findings.map_or(Cow::Borrowed(model), |findings| {
        findings.results.as_run(model)
    });
    let film = film::record(&model, Purpose::Export).map_err(|stop| stopped(sources, stop))?;
    // Written and read back, so that both sides have been rounded alike.
    let path = Path::new("the model's own stage");
    let own = usd::read(
        &Memory::default().with(
            path,
            diorama_replay::export::usd(&film, &model.scene.edited),
        ),
        path,
    )?;
    let changes = changes::between(own.stage, other.stage, &model.scene.edited);
    let names = exported.things.into_iter().chain(exported.swarms).collect();
    console::emit(&report::changes::render(&changes, &names))?;
    Ok(if changes.is_empty() {
        Status::Fine
    } else {
        Status::Unmet
    })
}
