//! The REPL: a model that grows entry by entry, and questions about it and its runs.
//!
//! A session keeps its model as text and compiles it for each entry, so the prompt and a file can
//! never disagree.

mod commands;
mod draft;
mod entry;
mod histogram;
mod prompt;
mod questions;
mod redefine;
mod runs;
mod stepper;
mod text_edits;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{Sources, lines};
use diorama_report::diagnostics::render;
use diorama_report::text::printable;

use self::draft::Draft;
use self::entry::Entry;
pub use self::entry::Pending;
pub use self::prompt::Prompt;
use self::runs::Run;

/// A function that writes a whole file, or nothing. It refuses a path that leads to one of those in
/// the list.
pub type Writer = fn(&Path, &str, &[PathBuf]) -> Result<(), Diagnostic>;

/// What an entry gives, with ANSI styles.
#[derive(Default)]
pub struct Reply {
    /// The text for standard output.
    pub results: String,
    /// The errors, warnings and notes, for standard error.
    pub remarks: String,
    /// Whether the session ends.
    pub quits: bool,
}

/// The errors of an entry, ready to be shown. The entry that has them changes nothing.
struct Refusal(String);

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Refusal {
        Refusal(render(&Sources::default(), &[diagnostic]))
    }
}

fn refusal(message: impl Into<String>, help: impl Into<String>) -> Refusal {
    Diagnostic::error(Code::Call, message).help(help).into()
}

/// The entry before this one. The next line may go on with it.
#[derive(Default)]
struct LastEntry {
    text: String,
    has_changed_model: bool,
}

/// The state of a REPL. It does no input or output of its own, apart from files.
pub struct Session {
    draft: Draft,
    /// The drafts that `:undo` goes back to, the latest last.
    undo_stack: Vec<Draft>,
    run: Option<Run>,
    last: LastEntry,
    /// The reply to the entry in hand, as far as it has come.
    reply: Reply,
    write: Writer,
    /// The flag that stops the run under way.
    pub interrupt: Arc<AtomicBool>,
}

impl Session {
    pub fn new(write: Writer) -> Session {
        Session {
            draft: Draft::default(),
            undo_stack: Vec::new(),
            run: None,
            last: LastEntry::default(),
            reply: Reply::default(),
            write,
            interrupt: Arc::default(),
        }
    }

    /// Starts from a model file. One with mistakes is loaded too, so that it can be mended and
    /// reloaded.
    pub fn open(&mut self, path: &Path) -> Result<Reply, Diagnostic> {
        self.draft = Draft::load(path)?;
        self.report_diagnostics();
        Ok(std::mem::take(&mut self.reply))
    }

    /// Handles one whole entry.
    pub fn enter(&mut self, input: &str) -> Reply {
        self.interrupt.store(false, Ordering::Relaxed);
        let last = std::mem::take(&mut self.last);
        let goes_on = entry::goes_on(input) && !last.text.is_empty();
        let input = if goes_on {
            format!("{}\n{input}", last.text)
        } else {
            input.to_owned()
        };
        let input = lines(&input).collect::<Vec<_>>().join("\n");
        let outcome = match Entry::of(&input) {
            Entry::Nothing => {
                self.last = last;
                Ok(())
            }
            Entry::Command(name, argument) => self.command(name, argument),
            Entry::Expression => {
                self.last.text = input.clone();
                self.evaluate(&input)
            }
            Entry::Items => {
                // An entry that goes on is entered again whole, in the draft from before it.
                let base = match self.undo_stack.last() {
                    Some(before) if goes_on && last.has_changed_model => before,
                    _ => &self.draft,
                };
                let outcome = match base.define(&input) {
                    Ok((draft, remarks)) => {
                        self.reply.remarks += &remarks;
                        self.adopt(draft);
                        Ok(())
                    }
                    Err(refusal) => Err(refusal),
                };
                self.last = LastEntry {
                    text: input.clone(),
                    has_changed_model: outcome.is_ok(),
                };
                outcome
            }
        };
        if let Err(Refusal(errors)) = outcome {
            self.reply.remarks += &errors;
        }
        std::mem::take(&mut self.reply)
    }

    /// Makes a draft the model, and keeps the old one for `:undo`.
    fn adopt(&mut self, draft: Draft) {
        const MAX_UNDO_DEPTH: usize = 100;
        self.undo_stack
            .drain(..self.undo_stack.len().saturating_sub(MAX_UNDO_DEPTH - 1));
        self.undo_stack
            .push(std::mem::replace(&mut self.draft, draft));
        self.drop_outdated_run();
    }

    fn report_diagnostics(&mut self) {
        let compiled = self.draft.compile(None);
        self.reply.remarks += &render(&compiled.sources, &compiled.diagnostics);
    }

    /// Adds lines to the results of the reply.
    fn print(&mut self, text: impl AsRef<str>) {
        for line in lines(text.as_ref()) {
            self.reply.results += &(printable(line) + "\n");
        }
    }

    /// Adds a line to the remarks of the reply.
    fn note(&mut self, line: impl AsRef<str>) {
        self.reply.remarks += &(printable(line.as_ref()) + "\n");
    }
}
