//! Formulas that are evaluated again whenever something that they have read changes, or the clock
//! passes a moment at which their value may. Each subscribes to what it reads, so nothing polls.

use diorama_formula::Signal;
use diorama_formula::code::Code;
use diorama_formula::random::Stream;
use diorama_ir::{ElementId, Formula, Model, Value, VarId};

use crate::kernel::Kernel;
use crate::kernel::event_queue::{Phase, Timer, owner};
use crate::kernel::occupancy::Observed;

/// Whom a watched formula is for.
#[derive(Clone, Copy)]
pub enum Watched {
    /// A field of an element, such as a gate's `when`. The number tells the element which of its
    /// fields it is.
    Setting(ElementId, u32),
    /// A `when(…)` event, with its listener.
    Event(u32),
    /// The `until` of the run.
    Until,
}

/// What has come of looking at a watcher again.
pub enum WatchedChange<'a> {
    /// The formula has a new value.
    Value(Watched, &'a Formula, Value),
    /// A route's condition, or a target's key, that this sender's loads have tried may have changed.
    Routes(ElementId),
}

/// The watchers of a replication. Of those that are due at once, the one added first goes first.
pub struct Watchers<'a> {
    all: Vec<Watcher<'a>>,
    /// For each element and then each `var`, the watchers that have ever read it, in order.
    readers: Vec<Vec<u32>>,
    /// For each element, the watcher of the routes out of it.
    of_senders: Vec<Option<u32>>,
}

/// One subscription, with the timer for its next evaluation.
struct Watcher<'a> {
    interest: Interest<'a>,
    timer: Timer,
}

/// What a watcher looks at.
enum Interest<'a> {
    Formula {
        watched: Watched,
        formula: &'a Formula,
        code: Code,
        last: Value,
    },
    /// The conditions of a sender's routes. They matter only if it has tried one since it was last
    /// woken.
    Routes { sender: ElementId, has_tried: bool },
}

impl<'a> Watchers<'a> {
    pub fn new(model: &Model) -> Watchers<'a> {
        let elements = model.elements.len();
        Watchers {
            all: Vec::new(),
            readers: vec![Vec::new(); elements + model.vars.len()],
            of_senders: vec![None; elements],
        }
    }

    fn readers(&mut self, signal: Signal) -> &mut Vec<u32> {
        let index = match signal {
            Signal::Element(element) => element.index(),
            Signal::Var(var) => self.of_senders.len() + var.index(),
        };
        &mut self.readers[index]
    }

    /// Whether it will be looked at again, even if nothing that it reads but the clock changes.
    pub fn is_due(&self, number: u32) -> bool {
        self.all[number as usize].timer.is_set()
    }

    pub fn len(&self) -> u32 {
        self.all.len() as u32
    }

    fn push(&mut self, interest: Interest<'a>) -> u32 {
        let number = self.len();
        let timer = Timer::new(Phase::SWITCH, owner::WATCHER, number);
        self.all.push(Watcher { interest, timer });
        number
    }

    /// Watches a formula, which is first evaluated when the switches of this instant are due. Gives
    /// the watcher's number.
    pub fn add(&mut self, watched: Watched, formula: &'a Formula, kernel: &mut Kernel) -> u32 {
        let number = self.push(Interest::Formula {
            watched,
            formula,
            code: kernel.programs.of(&formula.node),
            last: Value::Missing,
        });
        self.all[number as usize]
            .timer
            .set(kernel.now, &mut kernel.events);
        number
    }

    /// Has a sender woken when the route condition or the key that has just been evaluated may have
    /// changed.
    pub fn watch_routes_of(&mut self, sender: ElementId, kernel: &mut Kernel) {
        let interest = || Interest::Routes {
            sender,
            has_tried: true,
        };
        let number = self.of_senders[sender.index()].unwrap_or_else(|| self.push(interest()));
        self.of_senders[sender.index()] = Some(number);
        if let Interest::Routes { has_tried, .. } = &mut self.all[number as usize].interest {
            *has_tried = true;
        }
        self.subscribe(number, kernel);
    }

    /// Subscribes a watcher to all that the last evaluation has read.
    fn subscribe(&mut self, number: u32, kernel: &mut Kernel) {
        let interpreter = kernel.interpreter.get_mut();
        for &signal in &interpreter.reads {
            let readers = self.readers(signal);
            if let Err(index) = readers.binary_search(&number) {
                readers.insert(index, number);
                if let Signal::Element(element) = signal {
                    kernel.occupancies[element.index()].observe(Observed::CONTENT);
                    kernel.status[element.index()].is_watched = true;
                }
            }
        }
        self.all[number as usize]
            .timer
            .set_if_sooner(interpreter.next_change, &mut kernel.events);
    }

    /// Makes those that have read something due now, because it has changed.
    #[inline]
    pub fn signal(&mut self, signal: Signal, kernel: &mut Kernel) {
        if !self.readers(signal).is_empty() {
            self.wake_readers(signal, kernel);
        }
    }

    #[inline(never)]
    fn wake_readers(&mut self, signal: Signal, kernel: &mut Kernel) {
        let readers = std::mem::take(self.readers(signal));
        for &number in &readers {
            let watcher = &mut self.all[number as usize];
            if !matches!(
                watcher.interest,
                Interest::Routes {
                    has_tried: false,
                    ..
                }
            ) {
                watcher.timer.set(kernel.now, &mut kernel.events);
            }
        }
        *self.readers(signal) = readers;
    }

    /// Gives a `var` a value, and signals if it is a new one.
    pub fn assign(&mut self, var: VarId, value: Value, kernel: &mut Kernel) {
        if kernel.vars[var.index()] != value {
            kernel.vars[var.index()] = value;
            self.signal(Signal::Var(var), kernel);
        }
    }

    /// Handles the event of a watcher's timer.
    pub fn on_event(&mut self, number: u32, kernel: &mut Kernel) -> Option<WatchedChange<'a>> {
        if !self.all[number as usize]
            .timer
            .fires(kernel.now, &mut kernel.events)
        {
            return None;
        }
        self.evaluate(number, kernel)
    }

    /// Looks at a watcher now, and gives what has changed.
    pub fn evaluate(&mut self, number: u32, kernel: &mut Kernel) -> Option<WatchedChange<'a>> {
        match &mut self.all[number as usize].interest {
            Interest::Routes { sender, has_tried } => {
                *has_tried = false;
                Some(WatchedChange::Routes(*sender))
            }
            Interest::Formula {
                watched,
                formula,
                code,
                last,
            } => {
                let formula = *formula;
                kernel.interpreter.get_mut().forget_reads();
                let value = kernel
                    .eval(formula, code, None.into(), &mut Stream::unused())
                    .into_value(kernel.symbols);
                let has_changed = std::mem::replace(last, value.clone()) != value;
                let change = has_changed.then_some(WatchedChange::Value(*watched, formula, value));
                self.subscribe(number, kernel);
                change
            }
        }
    }
}
