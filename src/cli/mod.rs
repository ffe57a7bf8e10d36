//! The command line. Each command has a file with its `Arguments` and its `execute`.
//!
//! clap prints the doc comments of arguments and commands in `--help`, so those are text for users.

mod check;
mod completions;
mod console;
mod diff;
mod doc;
mod export;
mod files;
mod fmt;
mod ir;
mod lsp;
mod merge;
mod new;
mod options;
mod progress;
mod repl;
mod run;
mod suite;
mod sweep;
mod test;
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Sources;

/// A language and simulator for factories, warehouses and 3D scenes.
#[derive(Parser)]
#[command(name = "diorama", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// The last paragraph of `--help`.
const EXIT_STATUS: &str = "Exit status: 0 fine, 1 an `expect` failed or `diff` found a change, 2 a mistake in the model or the call, \
                           3 the run could not go on.";

#[derive(Subcommand)]
enum Command {
    /// Run a model and print its results
    Run(run::Arguments),
    /// Find the mistakes in models without running them
    Check(check::Arguments),
    /// Run models and check their `expect`s
    Test(test::Arguments),
    /// Run every variant of an experiment, and compare them
    Sweep(sweep::Arguments),
    /// Join the shards of a sweep, and print what the whole sweep would have
    Merge(merge::Arguments),
    /// Serve a model's report to your browser, and reload it on every save
    View(view::Arguments),
    /// List what another program has changed in an exported USD stage
    Diff(diff::Arguments),
    /// Print a model as the engine sees it, in JSON whose shape may change between releases
    Ir(ir::Arguments),
    /// Write a starter model
    New(new::Arguments),
    /// Rewrite models in the standard style
    Fmt(fmt::Arguments),
    /// Calculate, build a model entry by entry, and look inside its runs
    Repl(repl::Arguments),
    /// Serve an editor, by the language server protocol
    Lsp(lsp::Arguments),
    /// Explain a word of the language
    Doc(doc::Arguments),
    /// Print a script that completes these commands in a shell
    Completions(completions::Arguments),
}

/// How a command ended, as its exit status. Of two, the later one is the worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine = 0,
    /// An `expect` failed, or a comparison found a difference.
    Unmet = 1,
    /// The model or the call is wrong.
    Mistake = 2,
    /// The run could not go on.
    Stopped = 3,
    /// The user pressed Ctrl-C. This is the number that a shell reports for it.
    Interrupted = 130,
}

/// Why a command gave up.
#[derive(Debug)]
enum Failure {
    /// An error about a file or the call, with no place in a model. It has yet to be shown.
    NotShown(Diagnostic),
    /// The cause has been shown already.
    Shown(Status),
}

impl Failure {
    /// Shows the cause, unless that is done, and gives the exit status.
    fn show(self) -> Status {
        match self {
            Failure::Shown(status) => status,
            Failure::NotShown(diagnostic) => {
                console::print_diagnostics(&Sources::default(), &[diagnostic]);
                Status::Mistake
            }
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::NotShown(diagnostic)
    }
}

/// Runs the `diorama` command with the arguments of this process.
pub fn main() -> ExitCode {
    silence_usd_panics();
    let result = match Cli::parse().command {
        Command::Run(arguments) => run::execute(arguments),
        Command::Check(arguments) => check::execute(arguments),
        Command::Test(arguments) => test::execute(arguments),
        Command::Sweep(arguments) => sweep::execute(arguments),
        Command::Merge(arguments) => merge::execute(arguments),
        Command::View(arguments) => view::execute(arguments),
        Command::Diff(arguments) => diff::execute(arguments),
        Command::Ir(arguments) => ir::execute(arguments),
        Command::New(arguments) => new::execute(arguments),
        Command::Fmt(arguments) => fmt::execute(arguments),
        Command::Lsp(arguments) => lsp::execute(arguments),
        Command::Repl(arguments) => repl::execute(arguments),
        Command::Doc(arguments) => doc::execute(arguments),
        Command::Completions(arguments) => completions::execute(arguments),
    };
    ExitCode::from(result.unwrap_or_else(Failure::show) as u8)
}

/// Keeps a panic of the USD reader off the terminal. A damaged file gets an error that names it, so
/// the panic would only confuse.
fn silence_usd_panics() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |report| {
        if std::thread::current().name() != Some(diorama_import::usd::READER_THREAD) {
            usual(report);
        }
    }));
}
