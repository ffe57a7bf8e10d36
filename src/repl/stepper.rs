//! Steps through one replication, and pauses it between requests. A simulation borrows its model,
//! so both live on a thread of their own.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_engine::{Observers, Outcome, Plan, Simulation, TraceRow, in_own_pool};
use diorama_ide::STACK_BYTES;
use diorama_ir::{Model, Time};

/// The most events that one request lists. An instant may hold any number, and nobody reads more
/// than these.
pub const MAX_EVENTS: usize = 1000;

/// How far to go on.
#[derive(Clone, Copy)]
pub struct StepRequest {
    /// The time to run to first.
    pub until: Option<Time>,
    /// How many instants with events to go through after that. Their events are listed.
    pub steps: usize,
}

/// The state of the replication after a request.
pub struct Pause {
    pub outcome: Outcome,
    pub events: Vec<TraceRow>,
    pub has_ended: bool,
}

/// The session's end of the thread. Dropping it ends the thread.
pub struct Stepper {
    requests: Sender<StepRequest>,
    pauses: Receiver<Result<Pause, Diagnostic>>,
}

impl Stepper {
    pub fn start(model: &Model, interrupt: Arc<AtomicBool>) -> Result<Stepper, Diagnostic> {
        // Early in a run, a report may well divide by zero. It is evaluated only when it is asked
        // for.
        let model = Model {
            reports: Vec::new(),
            ..model.clone()
        };
        let (requests, incoming) = mpsc::channel();
        let (paused, pauses) = mpsc::channel();
        // The thread outlives this call, so it cannot be a scoped one.
        let spawned = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || {
                in_own_pool(&model, || {
                    serve(&model, &interrupt, incoming, paused);
                    Ok(())
                })
            });
        spawned.map_err(|error| {
            Diagnostic::error(Code::Machine, format!("cannot start a thread: {error}"))
        })?;
        Ok(Stepper { requests, pauses })
    }

    /// Goes on as asked, and waits for the pause. After an error the stepper is of no more use.
    pub fn advance(&self, request: StepRequest) -> Result<Pause, Diagnostic> {
        let pause = self
            .requests
            .send(request)
            .ok()
            .and_then(|()| self.pauses.recv().ok());
        pause.unwrap_or_else(|| {
            Err(Diagnostic::error(
                Code::Machine,
                "the run ended for a bug in Diorama",
            ))
        })
    }
}

/// The events that a request will list.
#[derive(Default)]
struct EventLog {
    events: Vec<TraceRow>,
    /// Whether the instant in hand has had any, even past [`MAX_EVENTS`].
    has_new: bool,
}

/// Runs the replication on the stepper's thread, until no more requests can come.
fn serve(
    model: &Model,
    interrupt: &AtomicBool,
    requests: Receiver<StepRequest>,
    pauses: Sender<Result<Pause, Diagnostic>>,
) {
    // While there is no log, events are passed over.
    let log: RefCell<Option<EventLog>> = RefCell::default();
    let mut trace = |row| {
        if let Some(log) = &mut *log.borrow_mut() {
            if log.events.len() < MAX_EVENTS {
                log.events.push(row);
            }
            log.has_new = true;
        }
    };
    let is_interrupted = || interrupt.load(Ordering::Relaxed);
    let progress = |_| {
        if is_interrupted() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let plan = Plan::new(model);
    // Initial loads are created as the simulation is set up, and belong to its first step.
    log.replace(Some(EventLog::default()));
    let mut simulation = Simulation::new(
        &plan,
        0,
        Observers {
            trace: Some(&mut trace),
            progress: Some(&progress),
            ..Observers::default()
        },
    );
    let mut advance = |StepRequest { until, mut steps }| {
        if let Some(until) = until {
            log.take();
            simulation.run_until(until)?;
        }
        log.borrow_mut().get_or_insert_default();
        while steps > 0 && !simulation.has_ended() && !is_interrupted() {
            simulation.step()?;
            if let Some(log) = &mut *log.borrow_mut()
                && log.has_new
            {
                log.has_new = false;
                steps -= 1;
            }
        }
        let events = log.take().unwrap_or_default().events;
        Ok(Pause {
            outcome: simulation.outcome()?,
            events,
            has_ended: simulation.has_ended(),
        })
    };
    for request in requests {
        let _ = pauses.send(advance(request));
    }
}
