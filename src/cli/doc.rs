//! `diorama doc`: explains a word of the language.

use diorama_ide::manual;

use super::{Failure, Status, console};

#[derive(clap::Args)]
pub struct Arguments {
    /// A kind, field, result, function, keyword, unit or module, such as `belt` or `belt.speed`. Without it, a list
    name: Option<String>,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let name = arguments.name.as_deref().unwrap_or_default();
    console::print(&manual::explain(name)?)?;
    Ok(Status::Fine)
}
