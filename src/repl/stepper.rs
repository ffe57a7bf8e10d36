//! One replication that waits between orders. It borrows its model, so both live on a thread of their own.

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

/// An instant may hold any number of events, and nobody reads more than these.
pub const MAX_EVENTS: usize = 1000;

#[derive(Clone, Copy)]
pub struct Order {
    /// First the run goes on to this time.
    pub until: Option<Time>,
    /// Then through so many instants with events, which are listed.
    pub steps: usize,
}

pub struct Pause {
    pub outcome: Outcome,
    pub events: Vec<TraceRow>,
    pub has_ended: bool,
}

pub struct Stepper {
    orders: Sender<Order>,
    pauses: Receiver<Result<Pause, Diagnostic>>,
}

impl Stepper {
    pub fn start(model: &Model, interrupt: Arc<AtomicBool>) -> Result<Stepper, Diagnostic> {
        // Early in a run, a report may well divide by zero. It is worked out only when it is asked for.
        let model = Model {
            reports: Vec::new(),
            ..model.clone()
        };
        let (orders, ordered) = mpsc::channel();
        let (paused, pauses) = mpsc::channel();
        let spawned = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || {
                in_own_pool(&model, || {
                    serve(&model, &interrupt, ordered, paused);
                    Ok(())
                })
            });
        spawned.map_err(|error| {
            Diagnostic::error(Code::Machine, format!("cannot start a thread: {error}"))
        })?;
        Ok(Stepper { orders, pauses })
    }

    /// After an error it is of no more use.
    pub fn obey(&self, order: Order) -> Result<Pause, Diagnostic> {
        let pause = self
            .orders
            .send(order)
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

fn serve(
    model: &Model,
    interrupt: &AtomicBool,
    orders: Receiver<Order>,
    pauses: Sender<Result<Pause, Diagnostic>>,
) {
    // The events so far, and how many more the instant in hand has had. With none, nobody listens.
    let heard: RefCell<Option<(Vec<TraceRow>, usize)>> = RefCell::default();
    let mut trace = |row| {
        if let Some((events, count)) = &mut *heard.borrow_mut() {
            events.extend((events.len() < MAX_EVENTS).then_some(row));
            *count += 1;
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
    heard.replace(Some(Default::default()));
    let mut simulation = Simulation::new(
        &plan,
        0,
        Observers {
            trace: Some(&mut trace),
            progress: Some(&progress),
            claim_memory: None,
        },
    );
    let mut obey = |Order { until, mut steps }| {
        if let Some(until) = until {
            heard.take();
            simulation.run_until(until)?;
        }
        heard.borrow_mut().get_or_insert_default();
        while steps > 0 && !simulation.has_ended() && !is_interrupted() {
            simulation.step()?;
            steps -= heard
                .borrow_mut()
                .as_mut()
                .map_or(0, |(_, count)| std::mem::take(count).min(1));
        }
        let (events, _) = heard.take().unwrap_or_default();
        Ok(Pause {
            outcome: simulation.outcome()?,
            events,
            has_ended: simulation.has_ended(),
        })
    };
    for order in orders {
        _ = pauses.send(obey(order));
    }
}
