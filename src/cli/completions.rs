//! `diorama completions`: prints a completion script for a shell.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Failure, Status, console};

#[derive(clap::Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "diorama", &mut script);
    console::print_data(&String::from_utf8_lossy(&script))?;
    Ok(Status::Fine)
}
