//! The prompt: a model that grows entry by entry, and questions about it and its runs.
//!
//! A session keeps its model as text and compiles it for each entry, so the prompt and a file can never disagree.

mod commands;
mod draft;
mod entry;
mod histogram;
mod prompt;
mod questions;
mod redefine;
mod runs;
mod stepper;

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

/// Writes a whole file, or nothing. It refuses a path that leads to one of those in the list.
pub type Writer = fn(&Path, &str, &[PathBuf]) -> Result<(), Diagnostic>;

/// What an entry gives, with ANSI styles.
#[derive(Default)]
pub struct Reply {
    pub results: String,
    /// Mistakes, warnings and notes.
    pub remarks: String,
    pub quits: bool,
}

/// Mistakes, ready to be shown. The entry that has them changes nothing.
struct Refusal(String);

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Refusal {
        Refusal(render(&Sources::default(), &[diagnostic]))
    }
}

fn refusal(message: impl Into<String>, help: impl Into<String>) -> Refusal {
    Diagnostic::error(Code::Call, message).help(help).into()
}

pub struct Session {
    draft: Draft,
    /// For `:undo`, the latest last.
    earlier: Vec<Draft>,
    run: Option<Run>,
    /// The last entry, and whether it changed the model. The next line may go on with it.
    last: (String, bool),
    reply: Reply,
    write: Writer,
    /// Set it to stop the run under way.
    pub interrupt: Arc<AtomicBool>,
}

impl Session {
    pub fn new(write: Writer) -> Session {
        let (draft, earlier, last, reply, interrupt) = Default::default();
        Session {
            draft,
            earlier,
            run: None,
            last,
            reply,
            write,
            interrupt,
        }
    }

    /// Starts from a model file. One with mistakes is loaded too, so that it can be mended and reloaded.
    pub fn open(&mut self, path: &Path) -> Result<Reply, Diagnostic> {
        self.draft = Draft::load(path)?;
        self.report_mistakes();
        Ok(std::mem::take(&mut self.reply))
    }

    pub fn enter(&mut self, input: &str) -> Reply {
        self.interrupt.store(false, Ordering::Relaxed);
        let (last, has_changed) = std::mem::take(&mut self.last);
        let goes_on = entry::goes_on(input) && !last.is_empty();
        let input = if goes_on {
            format!("{last}\n{input}")
        } else {
            input.to_owned()
        };
        let input = lines(&input).collect::<Vec<_>>().join("\n");
        let outcome = match Entry::of(&input) {
            Entry::Nothing => {
                self.last = (last, has_changed);
                Ok(())
            }
            Entry::Command(name, argument) => self.command(name, argument),
            Entry::Expression => {
                self.last = (input.clone(), false);
                self.evaluate(&input)
            }
            Entry::Items => {
                let base = self
                    .earlier
                    .last()
                    .filter(|_| goes_on && has_changed)
                    .unwrap_or(&self.draft);
                let outcome = base.clone().define(&input).map(|(draft, remarks)| {
                    self.reply.remarks += &remarks;
                    self.adopt(draft);
                });
                self.last = (input.clone(), outcome.is_ok());
                outcome
            }
        };
        if let Err(Refusal(mistakes)) = outcome {
            self.reply.remarks += &mistakes;
        }
        std::mem::take(&mut self.reply)
    }

    fn adopt(&mut self, draft: Draft) {
        const MAX_UNDONE: usize = 100;
        self.earlier
            .drain(..self.earlier.len().saturating_sub(MAX_UNDONE - 1));
        self.earlier.push(std::mem::replace(&mut self.draft, draft));
        self.drop_outdated_run();
    }

    fn report_mistakes(&mut self) {
        let compiled = self.draft.compile(None);
        self.reply.remarks += &render(&compiled.sources, &compiled.diagnostics);
    }

    fn say(&mut self, text: impl AsRef<str>) {
        for line in lines(text.as_ref()) {
            self.reply.results += &(printable(line) + "\n");
        }
    }

    fn note(&mut self, line: impl AsRef<str>) {
        self.reply.remarks += &(printable(line.as_ref()) + "\n");
    }
}
