//! Checks the open models on a thread of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use diorama_ide::{self as ide, Findings};

use super::Event;
use super::documents::Documents;

/// Requests wait this long for a check, so that with most models the diagnostics of an edit come before later answers.
const PATIENCE: Duration = Duration::from_millis(200);

pub struct Checker {
    jobs: Sender<Documents>,
    results: Receiver<(u64, Vec<Findings>)>,
    /// The revision that was last handed over, and when.
    started: (u64, Instant),
    /// The revision that was last collected.
    collected: u64,
}

impl Checker {
    pub fn start(events: Sender<Event>) -> io::Result<Checker> {
        let (jobs, waiting) = mpsc::channel::<Documents>();
        let (finished, results) = mpsc::channel();
        thread::Builder::new()
            .stack_size(ide::STACK_BYTES)
            .spawn(move || {
                while let Ok(oldest) = waiting.recv() {
                    let documents = waiting.try_iter().last().unwrap_or(oldest);
                    let findings = catch_unwind(AssertUnwindSafe(|| {
                        ide::diagnose(&documents.files(), &documents.paths())
                    }));
                    let _ = finished.send((documents.revision, findings.unwrap_or_default()));
                    let _ = events.send(Event::Checked);
                }
            })?;
        Ok(Checker {
            jobs,
            results,
            started: (0, Instant::now()),
            collected: 0,
        })
    }

    /// The findings for the documents as they are now, once, when they are ready.
    pub fn collect(&mut self, documents: &Documents) -> Option<Vec<Findings>> {
        if self.started.0 != documents.revision {
            // While an earlier check is overdue, there is no point in waiting for this one.
            let is_behind = self.collected != self.started.0;
            self.started = (
                documents.revision,
                if is_behind {
                    self.started.1
                } else {
                    Instant::now()
                },
            );
            self.jobs.send(documents.clone()).ok()?;
        }
        while self.collected != documents.revision {
            let (revision, findings) = self
                .results
                .recv_timeout(PATIENCE.saturating_sub(self.started.1.elapsed()))
                .ok()?;
            self.collected = revision;
            if revision == documents.revision {
                return Some(findings);
            }
        }
        None
    }
}
