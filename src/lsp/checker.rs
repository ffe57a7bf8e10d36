//! Checks the open models on a thread of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use diorama_ide::{self as ide, ModelDiagnostics};

use super::Event;
use super::documents::Documents;

/// How long requests wait for a check, so that with most models the diagnostics of an edit come
/// before later answers.
const MAX_WAIT: Duration = Duration::from_millis(200);

/// The server's end of the thread that checks.
pub struct Checker {
    jobs: Sender<Documents>,
    /// The diagnostics of each check, with the revision of the documents that it read.
    results: Receiver<(u64, Vec<ModelDiagnostics>)>,
    /// The revision that was last handed over.
    submitted: u64,
    /// When the server began to wait for the check.
    waiting_since: Instant,
    /// The revision that was last collected.
    collected: u64,
}

impl Checker {
    /// Starts the thread. It is not scoped, so that the server can exit in the middle of a slow
    /// check.
    pub fn start(events: Sender<Event>) -> io::Result<Checker> {
        let (jobs, waiting) = mpsc::channel::<Documents>();
        let (finished, results) = mpsc::channel();
        thread::Builder::new()
            .stack_size(ide::STACK_BYTES)
            .spawn(move || {
                while let Ok(oldest) = waiting.recv() {
                    // Only the latest revision is worth checking.
                    let documents = waiting.try_iter().last().unwrap_or(oldest);
                    let checked = catch_unwind(AssertUnwindSafe(|| {
                        ide::diagnose(&documents.files(), &documents.paths())
                    }));
                    let _ = finished.send((documents.revision, checked.unwrap_or_default()));
                    let _ = events.send(Event::Checked);
                }
            })?;
        Ok(Checker {
            jobs,
            results,
            submitted: 0,
            waiting_since: Instant::now(),
            collected: 0,
        })
    }

    /// The diagnostics of the documents as they are now. They are given once, when they are ready.
    pub fn collect(&mut self, documents: &Documents) -> Option<Vec<ModelDiagnostics>> {
        if self.submitted != documents.revision {
            // While an earlier check is overdue, there is no point in waiting for this one.
            if self.collected == self.submitted {
                self.waiting_since = Instant::now();
            }
            self.submitted = documents.revision;
            self.jobs.send(documents.clone()).ok()?;
        }
        while self.collected != documents.revision {
            let timeout = MAX_WAIT.saturating_sub(self.waiting_since.elapsed());
            let (revision, checked) = self.results.recv_timeout(timeout).ok()?;
            self.collected = revision;
            if revision == documents.revision {
                return Some(checked);
            }
        }
        None
    }
}
