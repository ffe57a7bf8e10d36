//! `diorama ir`: prints the compiled model as JSON.

use diorama_report::json;

use super::options::{ModelOptions, checked_model};
use super::{Failure, Status, console};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelOptions,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let compiled = arguments.model.project().compile();
    let (model, _) = checked_model(&compiled)?;
    console::print_data(&json::pretty(model))?;
    Ok(Status::Fine)
}
