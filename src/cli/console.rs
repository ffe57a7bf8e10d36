//! Prints results to standard output, and everything else to standard error.

use std::io::{self, Write};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Sources;
use diorama_report::diagnostics::render;

use super::Failure;

/// Prints text for a person. Its colours are dropped in a pipe or with `NO_COLOR`.
pub fn print(text: &str) -> Result<(), Failure> {
    write_and_flush(anstream::stdout().lock(), text)
}

/// Prints data for a program, exactly as it is.
pub fn print_data(data: &str) -> Result<(), Failure> {
    write_and_flush(io::stdout().lock(), data)
}

/// Prints data for a program as `write` makes it, for what is too large to hold.
pub fn stream_data(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut output = io::stdout().lock();
    check_written(write(&mut output).and_then(|()| output.flush()))
}

fn write_and_flush(mut output: impl Write, text: &str) -> Result<(), Failure> {
    let written = output.write_all(text.as_bytes());
    check_written(written.and_then(|()| output.flush()))
}

fn check_written(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        // A reader such as `head` has seen enough, which changes nothing about how the command
        // went.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let message = format!("cannot write to standard output: {error}");
            Err(Diagnostic::error(Code::File, message).into())
        }
        _ => Ok(()),
    }
}

/// Draws diagnostics on standard error.
pub fn print_diagnostics(sources: &Sources, diagnostics: &[Diagnostic]) {
    print_to_stderr(&render(sources, diagnostics));
}

/// Prints to standard error. If that fails, there is nowhere left to say so.
pub fn print_to_stderr(text: &str) {
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}
