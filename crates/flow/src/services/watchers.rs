//! Formulas that are evaluated again whenever something that they have read changes, or the clock
//! passes a moment at which their value may. Each subscribes to what it reads, so nothing polls.

use diorama_formula::Signal;
use diorama_formula::code::Code;
use diorama_formula::random::Stream;
use diorama_ir::{ElementId, Formula, Model, Time, Value, VarId};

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
    /// What this element has tried may have changed.
    Retry(ElementId, Attempt),
}

/// What an element tries with formulas of its loads, and must try again when those may have changed.
#[derive(Clone, Copy)]
pub enum Attempt {
    /// To send a load on, by the conditions of its routes and the keys of its targets.
    Move,
    /// To give a load a server, by `fits`, `batch` and `order`. For a fleet, to begin a stop.
    Choice,
}

/// The watchers of a replication. Of those that are due at once, the one added first goes first.
pub struct Watchers<'a> {
    all: Vec<Watcher<'a>>,
    /// For each element and then each `var`, the watchers that have ever read it, in order.
    readers: Vec<Vec<u32>>,
    /// For each element, the watcher of each kind of [`Attempt`].
    of_attempts: Vec<[Option<u32>; 2]>,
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
    /// The formulas of an element's attempts. They matter only if it has made one since it was last
    /// told.
    Attempts {
        element: ElementId,
        attempt: Attempt,
        has_tried: bool,
    },
}

impl<'a> Watchers<'a> {
    pub fn new(model: &Model) -> Watchers<'a> {
        let elements = model.elements.len();
        Watchers {
            all: Vec::new(),
            readers: vec![Vec::new(); elements + model.vars.len()],
            of_attempts: vec![[None; 2]; elements],
        }
    }

    fn readers(&mut self, signal: Signal) -> &mut Vec<u32> {
        let index = match signal {
            Signal::Element(element) => element.index(),
            Signal::Var(var) => self.of_attempts.len() + var.index(),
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

    /// Has an element try again when the formula that has just been evaluated may have changed, and
    /// says whether it can. The interpreter must have forgotten what was read before.
    #[inline]
    pub fn watch(&mut self, element: ElementId, attempt: Attempt, kernel: &mut Kernel) -> bool {
        let interpreter = kernel.interpreter.get_mut();
        let may_change = !interpreter.reads.is_empty() || interpreter.next_change < Time::NEVER;
        if may_change {
            self.note_attempt(element, attempt, kernel);
        }
        may_change
    }

    /// The number of the watcher of an element's attempts, which is added if it has none.
    pub fn of_attempt(&mut self, element: ElementId, attempt: Attempt) -> u32 {
        let known = self.of_attempts[element.index()][attempt as usize];
        let number = known.unwrap_or_else(|| {
            self.push(Interest::Attempts {
                element,
                attempt,
                has_tried: false,
            })
        });
        self.of_attempts[element.index()][attempt as usize] = Some(number);
        number
    }

    /// Has an element try again in this instant, whatever has changed.
    pub fn retry(&mut self, element: ElementId, attempt: Attempt, kernel: &mut Kernel) {
        let number = self.of_attempt(element, attempt);
        let timer = &mut self.all[number as usize].timer;
        timer.set(kernel.now, &mut kernel.events);
    }

    fn note_attempt(&mut self, element: ElementId, attempt: Attempt, kernel: &mut Kernel) {
        let number = self.of_attempt(element, attempt);
        if let Interest::Attempts { has_tried, .. } = &mut self.all[number as usize].interest {
            *has_tried = true;
        }
        self.subscribe(number, kernel);
    }

    /// Whether an element is to try again in this instant, and has yet to be told.
    pub fn is_retry_due(&self, element: ElementId, attempt: Attempt, now: Time) -> bool {
        let number = self.of_attempts[element.index()][attempt as usize];
        number.is_some_and(|number| self.all[number as usize].timer.due() == now)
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
                Interest::Attempts {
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
            Interest::Attempts {
                element,
                attempt,
                has_tried,
            } => {
                *has_tried = false;
                Some(WatchedChange::Retry(*element, *attempt))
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
