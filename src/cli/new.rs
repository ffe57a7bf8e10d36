//! `diorama new`.

use std::io::Write;
use std::path::PathBuf;

use super::files::Draft;
use super::{Failure, Status, console};
use crate::diagnostic::Diagnostic;

const STARTER: &str = include_str!("starter.flow");

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of the file. `.flow` is added if it lacks a model's ending
    #[arg(default_value = "model")]
    name: PathBuf,
}

pub fn execute(Arguments { name: mut path }: Arguments) -> Result<Status, Failure> {
    let is_model =
        path.extension().is_some_and(|its| ["flow", "scene"].iter().any(|one| its.eq_ignore_ascii_case(one)));
    if !is_model && !path.add_extension("flow") {
        path.push("model.flow");
    }
    if path.symlink_metadata().is_ok() {
        let message = format!("`{}` exists already", path.display());
        return Err(Diagnostic::error("file", message).help("choose another name").into());
    }
    let mut draft = Draft::new(&path, &[])?;
    let written = draft.write_all(STARTER.as_bytes());
    draft.keep(written)?;
    let name = path.display().to_string();
    let argument = if name.contains(' ') { format!("\"{name}\"") } else { name.clone() };
    console::print(&format!("Wrote {name}. Run it with: diorama run {argument}\n"))?;
    Ok(Status::Fine)
}
