//! Standard output for results, and standard error for everything else.

use std::io::{self, Write};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Sources;
use diorama_report::diagnostics::render;

use super::Failure;

/// Prints text for a person. Its colours are dropped in a pipe or with `NO_COLOR`.
pub fn print(text: &str) -> Result<(), Failure> {
    finish(anstream::stdout().lock(), text)
}

/// Prints data for a program, exactly as it is.
pub fn emit(data: &str) -> Result<(), Failure> {
    finish(io::stdout().lock(), data)
}

fn finish(mut output: impl Write, text: &str) -> Result<(), Failure> {
    match output
        .write_all(text.as_bytes())
        .and_then(|()| output.flush())
    {
        // A reader such as `head` has seen enough, which changes nothing about how the command went.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Diagnostic::error(
            Code::File,
            format!("cannot write to standard output: {error}"),
        )
        .into()),
        _ => Ok(()),
    }
}

pub fn complain(sources: &Sources, diagnostics: &[Diagnostic]) {
    remark(&render(sources, diagnostics));
}

/// Prints to standard error. If that fails, there is nowhere left to say so.
pub fn remark(text: &str) {
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}
