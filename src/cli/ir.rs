//! `diorama ir`

use diorama_report::json;

use super::options::{ModelOptions, sound};
use super::{Failure, Status, console};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelOptions,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let compiled = arguments.model.project().compile();
    let (model, _) = sound(&compiled)?;
    console::emit(&json::pretty(model))?;
    Ok(Status::Fine)
}
