//! Conditions that are looked at again whenever something that they have read changes.

use diorama_formula::{Bindings, Signal};
use diorama_ir::{ElementId, Formula, Model, Value};

use super::world::{World, owner};
use crate::agenda::{Alarm, Phase, Timer};

#[derive(Clone, Copy)]
pub enum Watched {
    Gate(ElementId),
    Running(ElementId),
    Speed(ElementId),
    Count(ElementId),
    /// Of an inlet.
    Rate(ElementId),
    /// A `when(…)` event, with its listener.
    Event(u32),
    /// The conditions of the routes that this element's loads have tried.
    Sender(ElementId),
}

pub struct Watchers<'a> {
    all: Vec<Watcher<'a>>,
    /// For each element and then each `var`, the watchers that have ever read it, in order.
    readers: Vec<Vec<u32>>,
    /// For each element, its watcher as a sender.
    of_senders: Vec<Option<u32>>,
}

struct Watcher<'a> {
    watched: Watched,
    formula: Option<&'a Formula>,
    timer: Timer,
    last: Value,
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

    fn add(&mut self, watched: Watched, formula: Option<&'a Formula>) -> u32 {
        let number = self.all.len() as u32;
        self.all.push(Watcher {
            watched,
            formula,
            timer: Timer::new(Phase::SWITCH, owner::WATCHER, number),
            last: Value::Missing,
        });
        number
    }

    fn readers(&mut self, signal: Signal) -> &mut Vec<u32> {
        let place = match signal {
            Signal::Element(element) => element.index(),
            Signal::Var(var) => self.of_senders.len() + var.index(),
        };
        &mut self.readers[place]
    }

    /// Whether it will be looked at again, even if nothing that it reads but the clock changes.
    pub fn is_due(&self, number: u32) -> bool {
        self.all[number as usize].timer.is_set()
    }

    pub fn len(&self) -> u32 {
        self.all.len() as u32
    }
}

impl<'a> World<'a, '_> {
    /// It is first looked at when the switches of time 0 are due. Gives its number.
    pub fn add_watcher(&mut self, watched: Watched, formula: &'a Formula) -> u32 {
        let number = self.watchers.add(watched, Some(formula));
        self.watchers.all[number as usize]
            .timer
            .set(self.now, &mut self.agenda);
        number
    }

    /// Wakes a sender when the route condition that has just been worked out may have changed.
    pub fn watch_for_sender(&mut self, sender: ElementId) {
        let known = self.watchers.of_senders[sender.index()];
        let number = known.unwrap_or_else(|| self.watchers.add(Watched::Sender(sender), None));
        self.watchers.of_senders[sender.index()] = Some(number);
        self.watchers.all[number as usize].last = Value::Bool(true);
        self.subscribe(number);
    }

    fn subscribe(&mut self, number: u32) {
        for &signal in &self.machine.reads {
            let readers = self.watchers.readers(signal);
            if let Err(place) = readers.binary_search(&number) {
                readers.insert(place, number);
                if let Signal::Element(element) = signal {
                    self.passages[element.index()].is_observed = true;
                }
            }
        }
        self.watchers.all[number as usize]
            .timer
            .hasten(self.machine.next_change, &mut self.agenda);
    }

    pub fn signal(&mut self, signal: Signal) {
        let readers = std::mem::take(self.watchers.readers(signal));
        for &number in &readers {
            let watcher = &mut self.watchers.all[number as usize];
            // A sender that has tried no condition since it was last woken has no interest.
            if watcher.formula.is_some() || watcher.last.is_true() {
                watcher.timer.set(self.now, &mut self.agenda);
            }
        }
        *self.watchers.readers(signal) = readers;
    }

    pub fn ring_watcher(&mut self, alarm: Alarm) -> Option<(Watched, &'a Formula, Value)> {
        self.watchers.all[alarm.slot() as usize]
            .timer
            .rings(self.now, &mut self.agenda)
            .then(|| self.look_again(alarm.slot()))?
    }

    /// Gives the new value, if it has changed.
    pub fn look_again(&mut self, number: u32) -> Option<(Watched, &'a Formula, Value)> {
        let watcher = &mut self.watchers.all[number as usize];
        let watched = watcher.watched;
        if let Watched::Sender(sender) = watched {
            watcher.last = Value::Missing;
            self.wake(sender);
            return None;
        }
        let formula = watcher.formula?;
        let value = self.eval(
            &formula.node,
            formula.span,
            Bindings::default(),
            &mut diorama_formula::random::Stream::unused(),
        );
        self.subscribe(number);
        let last = std::mem::replace(&mut self.watchers.all[number as usize].last, value.clone());
        (last != value).then_some((watched, formula, value))
    }
}
