//! `diorama lsp`: serves an editor on standard input and output.

use std::io::{self, BufReader};

use diorama_base::diagnostic::{Code, Diagnostic};

use super::{Failure, Status};
use crate::lsp::{self, Exit};

#[derive(clap::Args)]
pub struct Arguments {
    /// Some editors pass this. The server always speaks on standard input and output
    #[arg(long)]
    stdio: bool,
}

pub fn execute(_: Arguments) -> Result<Status, Failure> {
    match lsp::serve(BufReader::new(io::stdin()), io::stdout()) {
        Ok(Exit::AfterShutdown) => Ok(Status::Fine),
        // The protocol asks for 1 where `exit` comes without `shutdown`.
        Ok(Exit::WithoutShutdown) => Ok(Status::Unmet),
        Err(error) => {
            Err(Diagnostic::error(Code::File, format!("cannot talk to the editor: {error}")).into())
        }
    }
}
