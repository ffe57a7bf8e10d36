//! `diorama diff`: lists what another program has changed in an exported USD stage.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use diorama_base::source::{Disk, MemoryFiles};
use diorama_import::usd::{self, changes};
use diorama_replay::{self as replay, Purpose};
use diorama_report as report;
use diorama_study::{self as study, Monitor};

use super::options::{ModelOptions, checked_model};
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
    let (model, sources) = checked_model(&compiled)?;
    let (other, exported) = usd::read_exported(&Disk, &arguments.stage)?;
    console::print_diagnostics(sources, &other.warnings);
    // An export starts after the warm-up, which only a run can find.
    let model = if model.run.finds_warmup {
        let study_result = study::run(model, None, None, &Monitor::default())
            .map_err(|stop| stopped(sources, stop))?;
        study_result.results.as_run(model)
    } else {
        Cow::Borrowed(model)
    };
    let recording =
        replay::record(&model, Purpose::Export).map_err(|stop| stopped(sources, stop))?;
    // Written and read back, so that both sides have been rounded alike.
    let path = Path::new("the model's own stage");
    let text = replay::export::usd(&recording, &model.scene.edited);
    let own = usd::read(&MemoryFiles::default().with(path, text), path)?;
    let changes = changes::between(own.stage, other.stage, &model.scene.edited);
    let names = exported
        .things
        .into_iter()
        .chain(exported.instancers)
        .collect();
    console::print_data(&report::changes::render(&changes, &names))?;
    Ok(if changes.is_empty() {
        Status::Fine
    } else {
        Status::Unmet
    })
}
