//! `diorama repl`: connects a session to a terminal or a pipe.

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::MAX_MODEL_BYTES;
use diorama_compiler::on_large_stack;
use signal_hook::consts::SIGINT;

use super::files::{refuse_if_input, write_whole};
use super::{Failure, Status, console};
use crate::repl::{Pending, Prompt, Reply, Session};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model to start from
    file: Option<PathBuf>,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    on_large_stack(|| {
        let mut session = Session::new(save);
        if let Some(path) = &arguments.file {
            show(&session.open(path)?)?;
        }
        if io::stdin().is_terminal() {
            run_interactive(session)
        } else {
            run_piped(session)
        }
    })?
}

fn save(path: &Path, text: &str, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    refuse_if_input(path, inputs)?;
    write_whole(path, text)
}

fn show(reply: &Reply) -> Result<(), Failure> {
    console::print_to_stderr(&reply.remarks);
    console::print(&reply.results)
}

fn unreadable(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::File, format!("cannot read the input: {error}"))
}

/// Takes its entries from a terminal, with line editing.
fn run_interactive(mut session: Session) -> Result<Status, Failure> {
    let mut prompt = Prompt::new().map_err(unreadable)?;
    // Where no handler can be set, Ctrl-C during a run ends the process.
    let _ = signal_hook::flag::register(SIGINT, session.interrupt.clone());
    console::print_to_stderr(&format!(
        "Diorama {}. Type :help for the commands.\n",
        env!("CARGO_PKG_VERSION")
    ));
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
fn run_piped(mut session: Session) -> Result<Status, Failure> {
    let mut lines = LineReader {
        input: io::stdin().lock(),
        follows_return: false,
    };
    let mut pending = Pending::default();
    loop {
        let line = lines.read().map_err(unreadable)?;
        let is_over = line.is_empty();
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

/// A reader of lines that end in LF, CRLF or a lone CR.
struct LineReader<R> {
    input: R,
    /// Whether the last byte was CR. Waiting to see whether LF follows would hold back the answer
    /// to its line.
    follows_return: bool,
}

impl<R: BufRead> LineReader<R> {
    /// The next line, with LF for its end. It is empty when the input is over, and cut off past the
    /// limit of a model.
    fn read(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        for byte in self.input.by_ref().bytes() {
            let byte = byte?;
            let follows_return = std::mem::replace(&mut self.follows_return, byte == b'\r');
            match byte {
                b'\n' if follows_return => continue,
                b'\n' | b'\r' => line.push(b'\n'),
                _ => line.push(byte),
            }
            if line.ends_with(b"\n") || line.len() as u64 > MAX_MODEL_BYTES {
                break;
            }
        }
        String::from_utf8(line).map_err(|_| io::Error::other("it is not valid UTF-8"))
    }
}
