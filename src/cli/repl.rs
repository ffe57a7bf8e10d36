//! `diorama repl`.

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;

use signal_hook::consts::SIGINT;

use super::files::write_whole;
use super::{Failure, Status, console};
use crate::diagnostic::Diagnostic;
use crate::lower::on_large_stack;
use crate::repl::{Pending, Prompt, Reply, Session};
use crate::source::MAX_MODEL_BYTES;

#[derive(clap::Args)]
pub struct Arguments {
    /// A model to start from
    file: Option<PathBuf>,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    on_large_stack(|| {
        let mut session = Session::new(|path, text| write_whole(path, text));
        if let Some(path) = &arguments.file {
            show(&session.open(path)?)?;
        }
        if io::stdin().is_terminal() { converse(session) } else { obey(session) }
    })?
}

fn show(reply: &Reply) -> Result<(), Failure> {
    console::remark(&reply.remarks);
    console::print(&reply.results)
}

fn unreadable(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("file", format!("cannot read the input: {error}"))
}

fn converse(mut session: Session) -> Result<Status, Failure> {
    let mut prompt = Prompt::new().map_err(unreadable)?;
    // Where no handler can be set, Ctrl-C during a run ends the process.
    let _ = signal_hook::flag::register(SIGINT, session.interrupt.clone());
    console::remark(&format!("Diorama {}. Type :help for the commands.\n", env!("CARGO_PKG_VERSION")));
    while let Some(entry) = prompt.read(&session).map_err(unreadable)? {
        let reply = session.enter(&entry);
        show(&reply)?;
        if reply.quits {
            break;
        }
    }
    Ok(Status::Fine)
}

/// Takes its entries from a pipe or a file, and answers each as soon as it is whole.
fn obey(mut session: Session) -> Result<Status, Failure> {
    let mut input = io::stdin().lock();
    let mut pending = Pending::default();
    loop {
        let mut line = String::new();
        let is_over = input.by_ref().take(MAX_MODEL_BYTES + 1).read_line(&mut line).map_err(unreadable)? == 0;
        if (pending.bytes() + line.len()) as u64 > MAX_MODEL_BYTES {
            return Err(unreadable("an entry is longer than the limit of 32 MiB").into());
        }
        for entry in pending.add(&line, is_over) {
            let reply = session.enter(&entry);
            show(&reply)?;
            if reply.quits {
                return Ok(Status::Fine);
            }
        }
        if is_over {
            return Ok(Status::Fine);
        }
    }
}
