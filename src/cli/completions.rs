//! `diorama completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Call, Failure, Status, console};

#[derive(clap::Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut Call::command(),
        "diorama",
        &mut script,
    );
    console::emit(&String::from_utf8_lossy(&script))?;
    Ok(Status::Fine)
}
