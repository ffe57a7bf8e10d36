//! `diorama new`: writes a starter model.

use std::path::PathBuf;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::is_model;

use super::files::write_whole;
use super::{Failure, Status, console};

/// The text of a new model.
const STARTER: &str = include_str!("starter.flow");

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of the file. `.flow` is added if it lacks a model's ending
    #[arg(default_value = "model")]
    name: PathBuf,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let mut path = arguments.name;
    if !is_model(&path) && !path.add_extension("flow") {
        path.push("model.flow");
    }
    if path.symlink_metadata().is_ok() {
        let message = format!("`{}` exists already", path.display());
        return Err(Diagnostic::error(Code::File, message)
            .help("choose another name")
            .into());
    }
    write_whole(&path, STARTER)?;
    let name = path.display().to_string();
    let argument = if name.contains(' ') {
        format!("\"{name}\"")
    } else {
        name.clone()
    };
    console::print(&format!(
        "Wrote {name}. Run it with: diorama run {argument}\n"
    ))?;
    Ok(Status::Fine)
}
